//! Configuration. A flag beats a variable, which beats the file; within each, a value for one tool
//! beats a value for all.

pub mod file;
pub mod keys;
mod settings;
pub mod values;

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

pub use keys::{Key, Tool};
pub use settings::{Route, Settings};

use self::keys::{Setting, suggestion};
use super::directories;
use super::hosts::{self, Caps, Host};
use crate::output::{Hints, Limits, quote, shorten};
use crate::tools::Failure;
use crate::tools::run::environment;

/// The length of an ordinary footer, less the spill directory's.
const FOOTER_BESIDE_DIRECTORY: usize = 110;

/// Settings from the command line, in order.
pub type Flags = Vec<(&'static Setting, OsString)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    File { path: PathBuf, key: String },
    Variable(String),
    Flag(&'static str),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, key } => write!(f, "`{key}` in {}", path.display()),
            Self::Variable(name) => f.write_str(name),
            Self::Flag(flag) => write!(f, "--{flag}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    setting: &'static Setting,
    tool: Option<Tool>,
    value: OsString,
    origin: Origin,
}

/// How replies reach the agent.
#[derive(Clone, Copy, Debug)]
pub enum Via<'a> {
    Shell,
    /// As for a shell, but for telling of the limits, where an outer call's are those that cut commands.
    Description,
    Mcp {
        client_name: &'a str,
    },
}

/// Every value that the user gave, checked, the weakest first.
#[derive(Clone, Debug)]
pub struct Config {
    entries: Vec<Entry>,
    hosts: Vec<Host>,
}

impl Config {
    pub fn load(flags: Flags) -> Result<Self, Failure> {
        let mut config = Self { entries: Vec::new(), hosts: hosts::built_in() };
        if let Some(path) = file::path() {
            let in_file = |problem| Failure::own(format!("{}: {problem}", path.display()));
            if let Some(text) = file::read(&path).map_err(in_file)? {
                config.entries = file::parse(&text, &path, &mut config.hosts).map_err(in_file)?;
            }
        }
        config.entries.extend(variables()?);
        let from_flag = |(setting, value): (&'static Setting, _)| Entry {
            setting,
            tool: None,
            value,
            origin: Origin::Flag(setting.flag),
        };
        config.entries.extend(flags.into_iter().map(from_flag));
        config.check()?;
        Ok(config)
    }

    fn check(&self) -> Result<(), Failure> {
        for Entry { setting, value, origin, .. } in &self.entries {
            let mut scratch = Settings::default();
            let checked = scratch.set(setting.key, value).and_then(|()| match &scratch.host_name {
                Some(name) if name != "none" => self.host_named(name).map(drop),
                _ => Ok(()),
            });
            let value = shorten(&value.to_string_lossy(), 200);
            checked
                .map_err(|problem| Failure::own(format!("bad value `{value}` for {origin}: {problem}")))?;
        }
        let Some(origin) = self.origin(Tool::Bash, Key::ReplyMaxBytes) else { return Ok(()) };
        let settings = self.settings(Tool::Bash, Via::Shell);
        let (dir, cap) = (&settings.shaping().spill.dir, settings.reply_caps.max_bytes.unwrap_or_default());
        let needed = FOOTER_BESIDE_DIRECTORY + dir.as_os_str().len();
        if cap < needed {
            let dir = dir.display();
            return Err(Failure::own(format!(
                "{origin} must be at least {needed}, to hold a footer that names a file in {dir}"
            )));
        }
        Ok(())
    }

    pub fn host_named(&self, name: &str) -> Result<&Host, String> {
        self.hosts.iter().find(|host| host.name == hosts::canonical_name(name)).ok_or_else(|| {
            let known: Vec<_> = self.hosts.iter().map(|host| host.name.as_str()).chain(["none"]).collect();
            format!("expected one of {}{}", known.join(", "), suggestion(name, &known))
        })
    }

    fn entries_for(&self, tool: Tool) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.tool.is_none_or(|only| only == tool))
    }

    /// Where the value in force came from. `None` for a default.
    pub fn origin(&self, tool: Tool, key: Key) -> Option<&Origin> {
        self.entries_for(tool).filter(|entry| entry.setting.key == key).last().map(|entry| &entry.origin)
    }

    pub fn settings(&self, tool: Tool, via: Via) -> Settings {
        let mut settings = Settings::default();
        let mut route_origin = None;
        for entry in self.entries_for(tool) {
            // Every value was checked when it was loaded.
            let _ = settings.set(entry.setting.key, &entry.value);
            if matches!(entry.setting.key, Key::Socket | Key::Sandbox) {
                route_origin = Some(&entry.origin);
            }
        }
        // Inside a command of the daemon that the file names, we are there already.
        if matches!(route_origin, Some(Origin::File { .. })) && environment::is_served() {
            settings.route = Route::Local;
        }
        let is_the_host = |host: &&Host| match (&settings.host_name, via) {
            (Some(name), _) => host.name == *name,
            (None, Via::Shell | Via::Description) => host.is_in_environment(),
            (None, Via::Mcp { client_name }) => !client_name.is_empty() && host.client_name == client_name,
        };
        settings.host = self.hosts.iter().find(is_the_host).cloned();
        add_caps(&mut settings, via);
        let shaping = &mut settings.run.shaping;
        let program = || quote(crate::sys::program::own_name());
        shaping.limits.hints = match via {
            Via::Shell => Hints::Shell { program: program(), route: self.flags_for_hints() },
            Via::Description => Hints::Shell { program: program(), route: settings.route.as_flag() },
            Via::Mcp { .. } => Hints::Mcp { route: settings.route.as_flag() },
        };
        match (via, environment::outer_limits()) {
            (Via::Mcp { .. }, _) => shaping.state_status = true,
            (Via::Description, Some(outer)) if tool == Tool::Bash => {
                shaping.limits = Limits { hints: shaping.limits.hints.clone(), ..outer };
            }
            (_, Some(outer)) => {
                shaping.limits.reply_caps.extend(outer.caps_for_inner_reply());
                // JSON escapes every control character.
                shaping.limits.is_cleaned_again = !settings.json && !shaping.raw;
            }
            (_, None) => {}
        }
        settings.run.notices = matches!(via, Via::Shell) && settings.host.is_some() && !settings.json;
        settings
    }

    /// A hinted command inherits variables and the file, but must be given these flags again.
    fn flags_for_hints(&self) -> String {
        const CARRIED: [Key; 5] =
            [Key::Socket, Key::Sandbox, Key::Host, Key::ReplyMaxBytes, Key::ReplyMaxLines];
        let is_carried =
            |entry: &&Entry| matches!(entry.origin, Origin::Flag(_)) && CARRIED.contains(&entry.setting.key);
        let spell = |Entry { setting, value, .. }: &Entry| {
            // The hint may be followed from another directory.
            let path = (setting.key == Key::Socket)
                .then(|| std::path::absolute(directories::expand_home(value.as_ref())).ok())
                .flatten();
            format!(" --{}={}", setting.flag, path.map_or_else(|| quote(value), quote))
        };
        self.entries.iter().filter(is_carried).map(spell).collect()
    }
}

/// The caps that were set by hand, and the host's in any other unit.
fn add_caps(settings: &mut Settings, via: Via) {
    let (by_hand, shaping) = (settings.reply_caps, &mut settings.run.shaping);
    shaping.limits.reply_caps.extend(by_hand.reply_caps(""));
    if let Some(host) = &settings.host {
        let own = if matches!(via, Via::Mcp { .. }) { host.mcp } else { host.shell };
        let not_by_hand = Caps {
            max_bytes: own.max_bytes.filter(|_| by_hand.max_bytes.is_none()),
            max_bytes_on_failure: own.max_bytes_on_failure.filter(|_| by_hand.max_bytes.is_none()),
            max_lines: own.max_lines.filter(|_| by_hand.max_lines.is_none()),
        };
        shaping.limits.reply_caps.extend(not_by_hand.reply_caps(&host.name));
        shaping.state_status = host.hides_status;
    }
}

/// `TAILCAP_MAX_LINES` for all tools, then `TAILCAP_READ_MAX_LINES` for one. Empty is unset.
fn variables() -> Result<Vec<Entry>, Failure> {
    let mut entries = Vec::new();
    for (name, value) in std::env::vars_os().filter(|(_, value)| !value.is_empty()) {
        let Some((name, rest)) = name.to_str().and_then(|name| Some((name, name.strip_prefix("TAILCAP_")?)))
        else {
            continue;
        };
        let for_one = rest
            .split_once('_')
            .and_then(|(tool, rest)| Some((Tool::named(&tool.to_ascii_lowercase())?, rest)));
        let (tool, key) = for_one.map_or((None, rest), |(tool, key)| (Some(tool), key));
        if let Some(setting) = Setting::named(key) {
            entries.push(Entry { setting, tool, value, origin: Origin::Variable(name.to_owned()) });
        } else if let Some(meant) = Setting::one_slip_from(key) {
            // Any other name may be a script's own.
            let meant = name.replace(key, &meant.config_key().to_ascii_uppercase());
            return Err(Failure::own(format!("unknown variable {name}; did you mean {meant}?")));
        }
    }
    // The environment has no order, so where it names both, the sandbox wins over the socket.
    entries.sort_by_key(|entry| (entry.tool.is_some(), entry.setting.key == Key::Sandbox));
    Ok(entries)
}
