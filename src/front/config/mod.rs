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
use super::hosts::{self, Caps, Host};
use crate::output::{Hints, quote, shorten};
use crate::tools::Failure;
use crate::tools::run::environment;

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
    Mcp { client_name: &'a str },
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
        config.entries.extend(variables());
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
            (None, Via::Shell) => host.is_in_environment(),
            (None, Via::Mcp { client_name }) => !client_name.is_empty() && host.client_name == client_name,
        };
        settings.host = self.hosts.iter().find(is_the_host).cloned();
        fit_to_caller(&mut settings, via, matches!(route_origin, Some(Origin::Flag(_))));
        settings
    }
}

/// Adds the caps and the hints that depend on who reads the reply.
fn fit_to_caller(settings: &mut Settings, via: Via, routed_by_flag: bool) {
    let (by_hand, shaping) = (settings.reply_caps, &mut settings.run.shaping);
    let caps = &mut shaping.limits.reply_caps;
    caps.extend(by_hand.reply_caps(""));
    if let Some(host) = &settings.host {
        let own = if matches!(via, Via::Shell) { host.shell } else { host.mcp };
        let not_by_hand = Caps {
            max_bytes: own.max_bytes.filter(|_| by_hand.max_bytes.is_none()),
            max_bytes_on_failure: own.max_bytes_on_failure.filter(|_| by_hand.max_bytes.is_none()),
            max_lines: own.max_lines.filter(|_| by_hand.max_lines.is_none()),
        };
        caps.extend(not_by_hand.reply_caps(&host.name));
        shaping.state_status = host.hides_status;
    }
    match via {
        Via::Shell => {
            settings.run.notices = settings.host.is_some() && !settings.json;
            caps.extend(environment::outer_caps().into_iter().flatten());
            let route = if routed_by_flag { settings.route.as_flag() } else { String::new() };
            shaping.limits.hints = Hints::Shell { program: quote(crate::sys::program::own_name()), route };
        }
        Via::Mcp { .. } => (shaping.limits.hints, shaping.state_status) = (Hints::Mcp, true),
    }
}

/// `TAILCAP_MAX_LINES` for all tools, then `TAILCAP_READ_MAX_LINES` for one. Empty is unset.
fn variables() -> Vec<Entry> {
    let entry = |(name, value): (OsString, OsString)| {
        let name = name.to_str()?;
        let rest = name.strip_prefix("TAILCAP_").filter(|_| !value.is_empty())?;
        let (tool, setting) = Setting::named(rest).map(|setting| (None, setting)).or_else(|| {
            let (tool, rest) = rest.split_once('_')?;
            Some((Some(Tool::named(&tool.to_ascii_lowercase())?), Setting::named(rest)?))
        })?;
        Some(Entry { setting, tool, value, origin: Origin::Variable(name.to_owned()) })
    };
    let mut entries: Vec<_> = std::env::vars_os().filter_map(entry).collect();
    // The environment has no order, so where it names both, the sandbox wins over the socket.
    entries.sort_by_key(|entry| (entry.tool.is_some(), entry.setting.key == Key::Sandbox));
    entries
}
