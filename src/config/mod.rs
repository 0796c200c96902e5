//! Configuration. A flag beats a variable, which beats the file; within each, a value for one tool
//! beats a value for all.

pub mod describe;
pub mod directories;
mod error;
pub mod explain;
pub mod file;
pub mod formats;
pub mod hosts;
mod load;
mod log;
mod origin;
mod slips;

use std::ffi::OsString;

use self::hosts::{Caps, Host};
use self::origin::Entry;
pub use self::origin::Origin;
use self::slips::{Risk, Slip};
use crate::command::Shell;
use crate::digest::RuleFile;
use crate::failure::Failure;
use crate::mask::Mask;
use crate::options::paths::expand_home;
use crate::options::{
    Key, OsText, Preset, Setting, Settings, SpillConfig, Target, Tool, suggestion,
};
use crate::output::notes::CallNote;
use crate::output::{CapUnit, Hints, Keep, Limits};
use crate::run::environment;
use crate::run::nesting::{self, Between, OuterCall};
use crate::text::{BadValue, expected, quote, shorten};

/// Settings from the command line, in order.
pub type Flags = Vec<(&'static Setting, OsString)>;

/// How replies reach the agent.
#[derive(Clone, Copy, Debug)]
pub enum Via<'a> {
    Shell,
    /// Like `Shell`, but for describing the limits. Inside another tailcap call, the outer call's
    /// limits are the ones that cut a command, so those are described.
    Description,
    Mcp {
        client_name: &'a str,
    },
}

/// Every value that the user gave, in order of rising precedence. [`Config::load`] validates them.
#[derive(Clone, Debug)]
pub struct Config {
    entries: Vec<Entry>,
    hosts: Vec<Host>,
    own_rules: RuleFile,
    sandboxes: Vec<(String, String)>,
    /// What was wrong in the file and in variables, and has been left out.
    slips: Vec<Slip>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            hosts: hosts::built_in(),
            own_rules: RuleFile::default(),
            sandboxes: Vec::new(),
            slips: Vec::new(),
        }
    }
}

impl Config {
    /// The variables by which the hosts show themselves.
    pub fn host_variables(&self) -> Vec<String> {
        self.hosts.iter().map(|host| host.variable.clone()).collect()
    }

    /// The keys of the table `[sandboxes]`, each with its values, one on a line.
    pub fn sandbox_defaults(&self) -> &[(String, String)] {
        &self.sandboxes
    }

    /// What has come between this process and a tailcap call that it runs under, if there is one.
    pub fn between(&self) -> Option<Between> {
        nesting::between(self.hosts.iter().map(Host::as_agent))
    }

    /// The call that this process is nested in.
    pub fn outer_call(&self) -> Option<OuterCall> {
        OuterCall::read().filter(|_| self.between() == Some(Between::Nothing))
    }

    /// This configuration as if `--host` had named that host.
    pub fn for_host(&self, name: &str) -> Self {
        let flag = |setting: &'static Setting| Entry {
            setting,
            tool: None,
            value: name.into(),
            origin: Origin::Flag(setting.flag()),
        };
        let mut config = self.clone();
        config.entries.extend(Setting::named("host").map(flag));
        config
    }

    /// The note that each reply gets while there are slips, unless it would crowd the output out of
    /// a small one.
    fn note_on_slips(&self, settings: &Settings) -> Option<CallNote> {
        let first = Failure::from(&self.slips.first()?.mistake).masked(settings).bounded();
        let note =
            CallNote::Slips { first: shorten(&first.message, 300), others: self.slips.len() - 1 };
        let limits = &settings.limits;
        let len = note.words(&limits.hints).to_string().len();
        let has_room = limits.cap_left(CapUnit::Bytes, true) >= 3 * len
            && limits.cap_left(CapUnit::Lines, true) >= 8;
        has_room.then_some(note)
    }

    /// The strongest masking that the user can have meant. Whichever agent reads the reply, each of
    /// those that have left a sign may be the one.
    fn strongest_mask(&self, tool: Tool, via: Via) -> Mask {
        let is_off = self
            .given_value(tool, Key::host)
            .is_some_and(|given| given.host.as_deref() == Some("none"));
        let is_there = |host: &&Host| {
            hosts::is_set(&host.variable) || hosts::is_started_by_launcher_of(&host.name)
        };
        let detected = self
            .hosts
            .iter()
            .filter(|host| host.preset.is_some() && !is_off && !matches!(via, Via::Mcp { .. }));
        let mut presets: Vec<_> =
            detected.filter(is_there).map(|host| self.preset_behind(Some(host), tool)).collect();
        if self.slips.iter().any(|slip| slip.risk >= Risk::Preset) {
            presets.push(Preset::Agent);
        }
        presets
            .into_iter()
            .map(|preset| self.given_values(tool, preset).mask)
            .max()
            .unwrap_or_default()
    }

    pub fn host_named(&self, name: &str) -> Result<&Host, BadValue> {
        self.hosts.iter().find(|host| host.name == hosts::canonical_name(name)).ok_or_else(|| {
            let known: Vec<_> =
                self.hosts.iter().map(|host| host.name.as_str()).chain(["none"]).collect();
            expected(format!("one of {}{}", known.join(", "), suggestion(name, &known)))
        })
    }

    fn entries_for(&self, tool: Tool) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.tool.is_none_or(|only| only == tool))
    }

    /// Where the value in force came from. `None` for a default.
    pub fn origin(&self, tool: Tool, key: Key) -> Option<&Origin> {
        self.entries_for(tool)
            .filter(|entry| entry.setting.key == key)
            .last()
            .map(|entry| &entry.origin)
    }

    /// The values in force for one tool. Its `host` is the name of the host that applies, or
    /// `None`.
    pub fn settings(&self, tool: Tool, via: Via) -> Settings {
        let hosts = self.hosts_in_force(tool, via);
        let host = hosts.first().copied();
        let mut settings = self.settings_behind(host, tool, via);
        for other in hosts.iter().skip(1) {
            add_caps_of_host(&mut settings, other, via);
        }
        settings.mask = settings.mask.max(self.strongest_mask(tool, via));
        settings.spill = self.spill_of_host(&settings, tool).unwrap_or(settings.spill);
        settings.host_variables = self.host_variables();
        settings.own_rules = self.own_rules.clone();
        let outer = self.outer_call();
        settings.is_nested = outer.is_some();
        match (via, outer.map(|outer| outer.limits)) {
            (Via::Mcp { .. }, _) => settings.state_status = true,
            (Via::Description, Some(outer)) if tool == Tool::Bash => {
                settings.limits = Limits { hints: settings.limits.hints.clone(), ..outer };
            }
            (Via::Shell | Via::Description, Some(outer)) => {
                settings.limits.reply_caps.extend(outer.caps_for_inner_reply());
                // JSON output is safe from the outer call's clean-up, since it escapes every
                // control character.
                settings.limits.is_cleaned_again = !settings.json && !settings.raw;
            }
            (Via::Shell | Via::Description, None) => {}
        }
        let note = self.note_on_slips(&settings);
        settings.limits.call_notes.extend(note);
        settings.notices = matches!(via, Via::Shell) && host.is_some() && !settings.json;
        let is_plain_text = !settings.raw && !settings.explain && !settings.is_nested;
        settings.live = settings.notices && settings.preset == Preset::Agent && is_plain_text;
        if tracing::enabled!(tracing::Level::DEBUG) {
            self.log(tool, via, &settings, &hosts);
        }
        settings
    }

    /// Under the preset, spill files go where the host reads without asking, unless the user has
    /// chosen a directory.
    fn spill_of_host(&self, settings: &Settings, tool: Tool) -> Option<SpillConfig> {
        let is_free = settings.preset == Preset::Agent
            && settings.target == Target::Local
            && self.origin(tool, Key::spill_dir).is_none();
        let host = hosts::known(settings.host.as_deref().filter(|_| is_free)?)?;
        host.readable.as_ref()?.for_spilling(&settings.spill)
    }

    /// The values that one tool has behind `host`, whichever host or outer call this process runs
    /// under.
    pub fn settings_behind(&self, host: Option<&Host>, tool: Tool, via: Via) -> Settings {
        let preset = self.preset_behind(host, tool);
        let mut settings = Settings { preset, ..self.given_values(tool, preset) };
        settings.host = host.map(|host| host.name.clone());
        settings.session_zsh = self.session_zsh(via).filter(|_| tool == Tool::Session);
        let from_user = Caps {
            max_bytes: settings.reply_max_bytes,
            max_lines: settings.reply_max_lines,
            ..Caps::default()
        };
        settings.limits.reply_caps.extend(from_user.reply_caps(""));
        if let Some(host) = host {
            add_caps_of_host(&mut settings, host, via);
        }
        let program = || quote(crate::sys::program::own_name());
        settings.limits.hints = match via {
            Via::Shell => Hints::Shell { program: program(), flags: self.flags_for_hints(tool) },
            Via::Description => {
                Hints::Shell { program: program(), flags: settings.target.as_flag() }
            }
            Via::Mcp { .. } => Hints::Mcp { flags: settings.target.as_flag() },
        };
        settings
    }

    /// The general key and variable, and the flag of an MCP server, name the shell of one-shot
    /// commands.
    fn session_zsh(&self, via: Via) -> Option<OsText> {
        let is_for_sessions = |entry: &&Entry| {
            entry.tool.is_some()
                || (matches!(entry.origin, Origin::Flag(_)) && matches!(via, Via::Shell))
        };
        let entries =
            self.entries_for(Tool::Session).filter(|entry| entry.setting.key == Key::shell);
        let entry = entries.filter(is_for_sessions).last()?;
        let mut given = Settings::default();
        (entry.setting.set)(&mut given, &entry.value).ok()?;
        (Shell::of(&given.shell) == Some(Shell::Zsh)).then_some(given.shell)
    }

    pub fn preset_behind(&self, host: Option<&Host>, tool: Tool) -> Preset {
        match self.host_with_preset(host, tool) {
            Some((_, preset)) => preset,
            None => self
                .given_value(tool, Key::preset)
                .map_or_else(Preset::default, |given| given.preset),
        }
    }

    /// Where [`Config::preset_behind`] came from. `None` for the default.
    pub fn preset_origin(&self, host: Option<&Host>, tool: Tool) -> Option<Origin> {
        let of_host = self.host_with_preset(host, tool).map(|(host, _)| Origin::File {
            path: file::path().unwrap_or_default(),
            key: format!("hosts.{}.preset", host.name),
        });
        of_host.or_else(|| self.origin(tool, Key::preset).cloned())
    }

    /// The host and its own preset, if that is the one in force. It beats the file's key for all
    /// hosts, but not a variable or a flag.
    fn host_with_preset<'a>(
        &self,
        host: Option<&'a Host>,
        tool: Tool,
    ) -> Option<(&'a Host, Preset)> {
        match self.origin(tool, Key::preset) {
            Some(Origin::Variable(_) | Origin::Flag(_)) => None,
            Some(Origin::File { .. }) | None => host.zip(host?.preset),
        }
    }

    /// Settings from which to read one key, if the user gave it.
    pub fn given_value(&self, tool: Tool, key: Key) -> Option<Settings> {
        self.origin(tool, key).map(|_| self.given_values(tool, Preset::Classic))
    }

    /// The preset's defaults, with every other value that the user gave for this tool.
    fn given_values(&self, tool: Tool, preset: Preset) -> Settings {
        let mut settings = preset.defaults();
        let mut target_origin = None;
        for entry in self.entries_for(tool) {
            // Every value was checked when it was loaded.
            let _ = (entry.setting.set)(&mut settings, &entry.value);
            if matches!(entry.setting.key, Key::socket | Key::sandbox) {
                target_origin = Some(&entry.origin);
            }
        }
        // Whoever says what to mask means it to be masked.
        let has_secrets = !settings.mask_env.is_empty() || !settings.mask_pattern.is_empty();
        if has_secrets && self.origin(tool, Key::mask).is_none() {
            settings.mask = Mask::Env;
        }
        if settings.explain && self.origin(tool, Key::keep).is_none() {
            settings.limits.keep = Keep::Digest;
        }
        // If the config file names a daemon, a command that runs in that daemon reads the same
        // file, and must not send its own calls back there.
        if matches!(target_origin, Some(Origin::File { .. })) && environment::is_served() {
            settings.target = Target::Local;
        }
        settings
    }

    /// The host that the user named, or else all that are detected: one agent may run inside
    /// another, and there is no telling which of them reads the reply.
    pub fn hosts_in_force(&self, tool: Tool, via: Via) -> Vec<&Host> {
        let named = self.given_value(tool, Key::host).and_then(|given| given.host);
        let named = named.as_deref().map(hosts::canonical_name);
        let is_in_force = |host: &&Host| match (&named, via) {
            (Some(name), _) => host.name == *name,
            (None, Via::Shell | Via::Description) => hosts::is_set(&host.variable),
            (None, Via::Mcp { client_name }) => {
                !client_name.is_empty() && host.client_names.iter().any(|name| name == client_name)
            }
        };
        self.hosts.iter().filter(is_in_force).collect()
    }

    /// Returns the flags that a command in a hint must repeat. It inherits the variables and reads
    /// the config file, but would not otherwise get this call's flags.
    fn flags_for_hints(&self, tool: Tool) -> String {
        let mut flags = String::new();
        for Entry { setting, value, origin, .. } in &self.entries {
            let is_repeated = setting.about.repeated_by.iter().any(|scope| scope.tool() == tool);
            if !is_repeated || !matches!(origin, Origin::Flag(_)) {
                continue;
            }
            // The hinted command may run in another directory.
            let word = if setting.key == Key::socket
                && let Ok(path) = std::path::absolute(expand_home(value.as_ref()))
            {
                quote(path)
            } else {
                quote(value)
            };
            flags += &format!(" --{}={word}", setting.flag());
        }
        flags
    }
}

/// A cap that the user set replaces the host's cap in the same unit.
fn add_caps_of_host(settings: &mut Settings, host: &Host, via: Via) {
    let own = host.caps(matches!(via, Via::Mcp { .. }));
    let caps = Caps {
        max_bytes: own.max_bytes.filter(|_| settings.reply_max_bytes.is_none()),
        max_bytes_on_failure: own
            .max_bytes_on_failure
            .filter(|_| settings.reply_max_bytes.is_none()),
        max_lines: own.max_lines.filter(|_| settings.reply_max_lines.is_none()),
    };
    settings.limits.reply_caps.extend(caps.reply_caps(&host.name));
    settings.state_status |= host.hides_status;
}
