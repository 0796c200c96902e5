//! The table of settings. To add one, add a row here and read its field where it is needed.

use serde_json::Value;

use std::ffi::OsStr;

use super::Scope::{
    self, Attach, Clean, Daemon, Filter, Find, Grep, McpServer, Read, Report, Run, SessionCall,
    SessionStart, Setup,
};
use super::setting::{About, append, one_of, replace, settings, switch, valued};
use super::values::{self, Timeout, optional, text};
use super::{Kind, OsText, Preset, SpillConfig, Target, Transport};
use crate::digest::RuleFile;
use crate::mask::{Mask, Pattern};
use crate::output::{Keep, Limits};
use crate::term::Size;
use crate::text::{BadValue, size};

/// Every command that makes a reply.
const REPLIES: &[Scope] = &[Run, Filter, Read, Grep, Find, SessionStart, SessionCall, Attach];
/// The commands whose output goes through the pipeline.
const STREAMS: &[Scope] = &[Run, Filter, SessionStart, SessionCall];
const FILES: &[Scope] = &[Read, Grep, Find];
const MASKS: &[Scope] = &[Run, Filter, Read, Grep, Find, SessionStart, SessionCall];
const SPILLS: &[Scope] = &[Run, Filter, SessionStart, SessionCall, Daemon, Clean];
const REMOTE: &[Scope] = &[Run, Read, Grep, Find, SessionStart, SessionCall, Attach, Setup];
const PRINTS_JSON: &[Scope] =
    &[Run, Filter, Read, Grep, Find, SessionStart, SessionCall, Clean, Report];

settings! {
    /// The values in force for one call. The same struct reaches the caller, the worker, the
    /// drainer and a session, so a setting can be read wherever it is needed.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Settings {
        pub limits: Limits,
        pub spill: SpillConfig,
        pub target: Target,
        /// State a failing status in a note, because the caller's model sees only the text.
        pub state_status: bool,
        /// While a command takes long, print the path of its live log and signs of life.
        pub notices: bool,
        /// While a command runs, print a bounded part of its output ahead of the reply.
        pub live: bool,
        /// The zsh that the user chose for sessions in particular. `shell` alone never gives a
        /// session one.
        pub session_zsh: Option<OsText>,
        /// The variables by which the hosts show themselves. A nested call is told which of them
        /// were set.
        pub host_variables: Vec<String>,
        /// Whether this call runs inside another, which will read what it prints.
        pub is_nested: bool,
        /// The rules for the digest in the user's config file.
        pub own_rules: RuleFile,
    }

    preset: Preset = Preset::Classic => replace(text(str::parse)),
        one_of("classic|agent", &[Run, Filter, Read, Grep, Find, SessionStart, SessionCall, Attach, Setup], "A set of defaults")
            .default("classic").repeated_in_hints_of(FILES)
            .details("`agent` stands for `--keep digest`, `--upstream`, `--pipe` and `--mask=env`. \
                      Any flag, variable or key beats a preset.");

    max_lines, in limits.max_lines => replace(text(values::count)),
        valued("N", REPLIES, "Most lines of output shown").default("2000")
            .details("Output is cut at this limit or at the byte limit, whichever it reaches first.")
            .mcp(Kind::POSITION, &[(Run, "Most lines shown")]);

    max_bytes, in limits.max_bytes => replace(text(values::output_size)),
        valued("SIZE", REPLIES, "Most bytes of output shown").default("50KB")
            .details("It can be at most 64MB.")
            .mcp(Kind::Size, &[(Run, "Most bytes shown")]);

    limit: Option<u64> = None => replace(optional(values::position)),
        valued("N", FILES, "Most lines for read, matches for grep or results for find")
            .default("100 for grep, 1000 for find")
            .mcp(Kind::POSITION, &[(Read, "Most lines"), (Grep, "Most matches"), (Find, "Most results")]);

    keep, in limits.keep => replace(text(values::keep)),
        one_of("tail|head|both|digest", STREAMS, "Which part of the output is shown").default("tail")
            .details("`digest` leaves out what is redundant in a log, and leaves data as it is.")
            .mcp(Kind::Text, &[(Run, "digest drops a log's noise; the others give plain text")]);

    upstream: bool = false => replace(text(values::boolean)),
        switch(&[Run, SessionStart], "Report the status and save the output of a build that is piped into tail, head or grep");

    explain: bool = false => replace(text(values::boolean)),
        switch(&[Run, Filter], "In place of the reply, say why each line is shown or left out")
            .details("It turns `--keep digest` on, unless `--keep` is set.");

    host: Option<String> = None => replace(text(values::host)),
        valued("NAME|none", REPLIES, "The agent whose cap the whole reply must fit").default("detected")
            .details("It is detected from the agent's variables, or from its client name over MCP.")
            .client_only().repeated_in_hints();

    reply_max_bytes: Option<usize> = None => replace(optional(values::reply_size)),
        valued("SIZE", REPLIES, "Cap on the whole reply, notes included").default("the host's")
            .details("It must be at least 150 bytes, to hold a footer.")
            .client_only().repeated_in_hints();

    reply_max_lines: Option<usize> = None => replace(optional(values::reply_lines)),
        valued("N", REPLIES, "Cap on the whole reply's lines").default("the host's")
            .details("It must be at least 3.")
            .client_only().repeated_in_hints();

    timeout: Timeout = Timeout(None) => replace(text(values::timeout)),
        valued("SECS", &[Run, Filter], "End the command and all its processes after this long")
            .details("They get TERM, and KILL 2 seconds later. 0 means no timeout, which is the \
                      default. `filter` stops reading its input after this time.")
            .mcp(Kind::Seconds, &[(Run, "Seconds until all its processes are ended")]);

    pipe: bool = false => replace(text(values::boolean)),
        switch(&[Run, Filter], "Give the command a pipe in place of a PTY")
            .details("A pipe is also used where no PTY can be opened.")
            .mcp(Kind::Switch, &[(Run, "Use a terminal, so that programs do not hold output back")])
            .mcp_opposite("tty");

    shell: OsText = OsText::of("bash") => replace(values::program),
        valued("PATH", &[Run, Filter, SessionStart], "The real shell").default("bash")
            .details("A session's own shell is a bash, unless this flag or `[session] shell` names \
                      a zsh.");

    size: Size = Size::default() => replace(text(str::parse)),
        valued("COLSxROWS", &[Run, Filter, SessionStart], "The terminal's size").default("120x40")
            .details("Lines in a reply are never wrapped, whatever the width.")
            .mcp(Kind::Text, &[(SessionStart, "COLSxROWS")]);

    raw: bool = false => replace(text(values::boolean)),
        switch(STREAMS, "No terminal clean-up: keep the output byte for byte");

    mask: Mask = Mask::Off => replace(text(values::mask)),
        one_of("off|env|all", MASKS, "Replace secrets with a marker; --mask alone means all").default("off")
            .details("`env` masks the values of secret variables, and `all` also whatever looks \
                      like a secret.")
            .alone_means("all").repeated_in_hints_of(FILES);

    mask_env: Vec<String> = Vec::new() => append(text(values::variable_names)),
        valued("NAME,...", MASKS, "More variables whose values are masked").repeated_in_hints_of(FILES)
            .details("It turns `--mask=env` on, unless `--mask` is set.");

    mask_pattern: Vec<Pattern> = Vec::new() => append(text(values::mask_patterns)),
        valued("REGEX", MASKS, "Also mask what matches, within a line").repeated_in_hints_of(FILES)
            .details("It can be repeated. It turns `--mask=env` on, unless `--mask` is set.");

    read_paths: Vec<OsText> = Vec::new() => append(values::absolute_paths),
        valued("PATH", &[McpServer], "Another file or directory that the MCP tools read, grep and find may reach")
            .details("It can be repeated. In a variable, put a colon between paths.")
            .client_only();

    json: bool = false => replace(text(values::boolean)),
        switch(PRINTS_JSON, "Print one JSON object in place of the text").client_only();

    error_notes: bool = true => replace(text(values::boolean)),
        switch(STREAMS, "Point at errors in the hidden output of a failed command").default("true");

    stats: bool = true => replace(text(values::boolean)),
        switch(REPLIES, "Count the call in the local statistics").default("true").client_only();

    spill_dir, in spill.dir => replace(values::spill_directory),
        valued("DIR", SPILLS, "The directory for the files that hold full outputs").default("$TMPDIR or /tmp");

    spill_max, in spill.max_bytes => replace(text(size::parse)),
        valued("SIZE", SPILLS, "Most bytes in one spill file").default("1GB");

    spill_quota, in spill.quota_bytes => replace(text(size::parse)),
        valued("SIZE", SPILLS, "Most bytes in all finished spill files").default("4GB")
            .details("The oldest files are removed first. A call never removes the file that it \
                      has just made.");

    spill_expiry, in spill.expiry_secs => replace(text(values::whole_seconds)),
        valued("TIME", SPILLS, "The age at which a spill file is removed").default("7d")
            .details("With 0, each call that spills removes all other finished files.");

    socket, in target => replace(values::socket),
        valued("PATH", REMOTE, "Use the daemon at this socket, or fail")
            .details("If the daemon cannot be reached, nothing runs.")
            .client_only().repeated_in_hints();

    sandbox, in target => replace(text(values::sandbox)),
        valued("NAME", REMOTE, "Use this sandbox, or fail")
            .details("`auto` is the one of this repository or directory, which starts by itself. If the sandbox cannot be reached, nothing runs.")
            .client_only().repeated_in_hints();

    env: Vec<String> = Vec::new() => append(text(values::variable_names)),
        valued("NAME,...", REMOTE, "Variables to send into a sandbox")
            .details("A sandbox gets none of your other variables.")
            .client_only();
}

/// An option that is a flag, a variable and a config key.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub key: Key,
    /// The config key. The flag has `-` for `_`, and the variable is `TAILCAP_` and the key in
    /// capitals.
    pub name: &'static str,
    pub about: About,
    pub transport: Transport,
    /// Parses text that a user wrote, and stores the value.
    pub set: fn(&mut Settings, &OsStr) -> Result<(), BadValue>,
    pub to_json: fn(&Settings) -> Value,
    /// Stores the value of a request's field. `None` for a setting that has no field of its own.
    pub set_from_json: Option<fn(&mut Settings, &Value) -> serde_json::Result<()>>,
}

impl Preset {
    /// The settings before any flag, variable or key is applied.
    pub fn defaults(self) -> Settings {
        let mut settings = Settings { preset: self, ..Settings::default() };
        match self {
            Self::Classic => {}
            Self::Agent => {
                settings.pipe = true;
                settings.upstream = true;
                settings.limits.keep = Keep::Digest;
                settings.mask = Mask::Env;
            }
        }
        settings
    }
}

impl Setting {
    /// The flag without its leading dashes.
    pub fn flag(&self) -> String {
        self.name.replace('_', "-")
    }

    pub fn with_flag(flag: &str) -> Option<&'static Self> {
        let as_in_flag = |byte| if byte == b'_' { b'-' } else { byte };
        SETTINGS.iter().find(|setting| setting.name.bytes().map(as_in_flag).eq(flag.bytes()))
    }

    /// Finds a setting by `max_lines`, `max-lines` or `MAX_LINES`.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::with_flag(&name.to_ascii_lowercase().replace('_', "-"))
    }

    /// The setting whose name is one keystroke away from `name`. Short names are left out, because
    /// an unrelated word is too often that close to one.
    pub fn one_typo_from(name: &str) -> Option<&'static Self> {
        let name = name.to_ascii_lowercase();
        SETTINGS.iter().find(|setting| {
            setting.name.len() > 5 && strsim::osa_distance(setting.name, &name) == 1
        })
    }

    pub fn applies_to(&self, scope: Scope) -> bool {
        self.about.scopes.contains(&scope)
    }

    /// Whether commands of this scope accept the setting as a flag.
    pub fn is_flag_of(&self, scope: Scope) -> bool {
        if scope == Scope::McpServer {
            return self.applies_to(scope)
                || (self.key != Key::json && self.is_flag_of(Scope::Run));
        }
        self.applies_to(scope)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_documented_default_is_the_real_one() {
        let defaults = Settings::default();
        let mut checked = 0;
        for setting in SETTINGS.iter().filter(|setting| setting.key != Key::host) {
            // A default such as "the host's" is a description and not a value.
            let Some(text) = setting.about.default.filter(|text| !text.contains(' ')) else {
                continue;
            };
            let mut settings = Settings::default();
            (setting.set)(&mut settings, text.as_ref()).unwrap();
            assert_eq!(
                (setting.to_json)(&settings),
                (setting.to_json)(&defaults),
                "{}",
                setting.name
            );
            checked += 1;
        }
        assert!(checked >= 10);
    }

    #[test]
    fn every_listed_choice_is_accepted() {
        let choices: Vec<_> = SETTINGS
            .iter()
            .flat_map(|setting| setting.about.choices().map(move |it| (setting, it)))
            .collect();
        assert!(!choices.is_empty());
        for (setting, choice) in choices {
            let mut settings = Settings::default();
            (setting.set)(&mut settings, choice.as_ref()).unwrap();
            assert_eq!((setting.to_json)(&settings), choice);
        }
    }
}
