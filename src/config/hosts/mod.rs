//! The agents (hosts) that may call tailcap, and how much output each passes on to its model.

mod caps;
pub mod changed_caps;
mod known;
pub mod location;
mod probes;
pub mod readable;
pub mod record;
pub mod variables;

use std::sync::OnceLock;
use std::time::Duration;

pub use self::caps::{Caps, Slot};
use self::changed_caps::ChangedCap;
pub use self::known::{KNOWN_HOSTS, is_directory_file};
pub use self::probes::{is_parsed_by_host, is_set};
use self::record::KnownHost;
use super::Origin;
use crate::options::{Preset, Settings};
use crate::output::CapUnit;
use crate::run::nesting::Agent;

/// A host's profile: one of [`KNOWN_HOSTS`] as the config file has changed it, or one that the file
/// adds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Host {
    pub name: String,
    /// `NAME` or `NAME=VALUE`: what the host sets in its commands' environment.
    pub variable: String,
    /// Its `clientInfo.name` over MCP.
    pub client_names: Vec<String>,
    /// The caps that the config file gives it.
    pub shell: Caps,
    pub mcp: Caps,
    /// The caps that its own settings give it. They are read only for a host that is in force.
    changed: OnceLock<Vec<ChangedCap>>,
    /// Whether the host never shows the model a command's exit status.
    pub hides_status: bool,
    pub preset: Option<Preset>,
}

/// Where one of a host's caps came from.
pub enum CapSource<'a> {
    BuiltIn,
    ConfigFile,
    Host(&'a Origin),
}

/// The profiles of the known hosts, in the order in which they are tried. An agent that was started
/// by another has the variables of both. Its replies fit both, and it gets the preset of the
/// stricter.
pub fn built_in() -> Vec<Host> {
    let profile = |known: &&KnownHost| Host {
        name: known.name.to_owned(),
        variable: known.variable.to_owned(),
        client_names: known.client_names.iter().map(|&name| name.to_owned()).collect(),
        hides_status: known.hides_status,
        ..Host::default()
    };
    let mut hosts: Vec<_> = KNOWN_HOSTS.iter().collect();
    hosts.sort_by_key(|host| (host.shell_caps.max_bytes.unwrap_or(usize::MAX), !host.hides_status));
    hosts.iter().map(profile).collect()
}

/// The known host that has this name or alias, in any case.
pub fn known(name: &str) -> Option<&'static KnownHost> {
    let is_it = |known: &&str| known.eq_ignore_ascii_case(name);
    KNOWN_HOSTS.iter().find(|host| is_it(&host.name) || host.aliases.iter().any(is_it))
}

/// The name that profiles use for what a person may have typed.
pub fn canonical_name(name: &str) -> String {
    known(name).map_or_else(|| name.to_ascii_lowercase(), |host| host.name.to_owned())
}

/// Whether this process was started by the script that `setup` made for that host. An inherited
/// value can hide a variable that several hosts use, such as `AI_AGENT`.
pub fn is_started_by_launcher_of(name: &str) -> bool {
    let called = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    called
        .parent()
        .is_some_and(|directory| directory.ends_with(std::path::Path::new("tailcap").join(name)))
}

/// The key and the value by which an MCP tool tells the host how long a result may be, if the host
/// takes that.
pub fn declared_size(settings: &Settings) -> Option<(&'static str, usize)> {
    let key = known(settings.host.as_deref()?)?.mcp.size_key?;
    Some((key, settings.limits.cap(CapUnit::Bytes, false)?.max))
}

/// How long an MCP call may take before it must be answered.
pub fn longest_wait(settings: &Settings) -> Duration {
    /// A host that is not known usually allows a minute.
    const USUAL: Duration = Duration::from_secs(45);
    /// A command that never ends, such as a server, must not hold the agent for longer.
    const LONGEST: Duration = Duration::from_secs(600);
    let Some(allowed) =
        settings.host.as_deref().and_then(known).and_then(changed_caps::mcp_timeout)
    else {
        return USUAL;
    };
    let margin = (allowed / 4).min(Duration::from_secs(10));
    (allowed - margin).min(LONGEST)
}

/// Whether the host would fail a call for its text, such as the `7` from `wc -l`, unless it also
/// gets a structured result.
pub fn would_reject(settings: &Settings, text: &str) -> bool {
    settings.host.as_deref().and_then(known).is_some_and(|host| host.mcp.parses_text)
        && !text.trim_start().starts_with('{')
        && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

impl Host {
    pub fn named(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    /// This profile without the caps that are set for the project in the working directory.
    /// `is_raised` says that setup is raising its caps.
    pub fn in_any_project(&self, is_raised: bool) -> Self {
        let changed = known(&self.name).map(|known| {
            if is_raised {
                changed_caps::when_raised(known)
            } else {
                changed_caps::read(known, None)
            }
        });
        Self { changed: changed.unwrap_or_default().into(), ..self.clone() }
    }

    pub fn caps(&self, over_mcp: bool) -> Caps {
        let max = |slot| self.cap(Slot { over_mcp, ..slot }).0;
        Caps {
            max_bytes: max(Slot::SHELL_BYTES),
            max_bytes_on_failure: max(Slot::SHELL_BYTES_ON_FAILURE),
            max_lines: max(Slot::SHELL_LINES),
        }
    }

    /// If both the config file and the host's settings give this cap, the smaller one is safe.
    pub fn cap(&self, slot: Slot) -> (Option<usize>, CapSource<'_>) {
        let known = known(&self.name);
        let read = |known| changed_caps::read(known, std::env::current_dir().ok().as_deref());
        let changed = self.changed.get_or_init(|| known.map(read).unwrap_or_default());
        match (slot.among(self.shell, self.mcp), changed.iter().find(|cap| cap.slot == slot)) {
            (Some(own), changed)
                if changed.and_then(|cap| cap.max).is_none_or(|max| own <= max) =>
            {
                (Some(own), CapSource::ConfigFile)
            }
            (_, Some(changed)) => (changed.max, CapSource::Host(&changed.origin)),
            (_, None) => {
                (known.and_then(|it| slot.among(it.shell_caps, it.mcp_caps)), CapSource::BuiltIn)
            }
        }
    }

    pub fn as_agent(&self) -> Agent {
        let aliases = known(&self.name)
            .into_iter()
            .flat_map(|known| known.aliases)
            .map(|&alias| alias.to_owned());
        Agent {
            variable: self.variable.clone(),
            programs: aliases.chain([self.name.clone()]).collect(),
        }
    }
}
