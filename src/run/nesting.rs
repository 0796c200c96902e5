//! Telling whether this process runs inside another tailcap call, which will then cap what it
//! prints.
//!
//! Every descendant of a command inherits [`OUTER`]. That includes an agent or a tmux, whose calls
//! print to readers of their own and so are not nested.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::mask::Mask;
use crate::options::Settings;
use crate::output::Limits;
use crate::sys::{self, FileId};

/// Marks a command as running inside tailcap, and holds the limits on what it prints.
pub const OUTER: &str = "TAILCAP_OUTER";

/// What terminal multiplexers set in their windows.
const MULTIPLEXER_VARIABLES: [&str; 3] = ["TMUX", "STY", "ZELLIJ"];

/// How a host shows itself to the calls that it makes.
pub struct Agent {
    /// As `NAME` or `NAME=VALUE`.
    pub variable: String,
    /// What its process may be called.
    pub programs: Vec<String>,
}

/// The value of `variable`, which is written as `NAME`, or as `NAME=VALUE` if only that value
/// counts.
pub fn value_of(variable: &str, look_up: impl Fn(&str) -> Option<OsString>) -> Option<OsString> {
    let (name, wanted) =
        variable.split_once('=').map_or((variable, None), |(name, value)| (name, Some(value)));
    look_up(name).filter(|value| wanted.map_or(!value.is_empty(), |wanted| value == wanted))
}

pub fn own_variable(name: &str) -> Option<OsString> {
    std::env::var_os(name)
}

/// Stands for a variable and its value, which may be a secret.
fn fingerprint(variable: &str, value: &OsStr) -> u32 {
    crc32fast::hash(&[variable.as_bytes(), b"\0", value.as_bytes()].concat())
}

/// What a call does with the output of its command.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    pub mask: Mask,
    /// The pipe that it reads. `None` for a terminal.
    pub pipe: Option<FileId>,
}

/// The value of [`OUTER`].
#[derive(Serialize, Deserialize)]
pub struct OuterCall {
    #[serde(flatten)]
    pub limits: Limits,
    #[serde(flatten)]
    pub reading: Reading,
    /// The fingerprints of the hosts' and multiplexers' variables that were set for the command.
    #[serde(default)]
    seen: Vec<u32>,
}

impl OuterCall {
    /// The call among this process's ancestors, if there is one. It need not be what reads our
    /// output.
    pub fn read() -> Option<Self> {
        serde_json::from_slice(own_variable(OUTER)?.as_bytes()).ok()
    }

    /// Whether `variable` is set here, to a value that the call's command did not get.
    fn has_not_seen(&self, variable: &str) -> bool {
        value_of(variable, own_variable)
            .is_some_and(|value| !self.seen.contains(&fingerprint(variable, &value)))
    }
}

/// Sets [`OUTER`] for a command. `look_up` gives the other variables that it will have.
pub fn mark(
    command: &mut Command,
    settings: &Settings,
    pipe: Option<FileId>,
    look_up: impl Fn(&str) -> Option<OsString>,
) {
    let watched = settings.host_variables.iter().map(String::as_str).chain(MULTIPLEXER_VARIABLES);
    let seen =
        watched.filter_map(|variable| Some(fingerprint(variable, &value_of(variable, &look_up)?)));
    let mut limits = Limits::new(settings.limits.max_lines, settings.limits.max_bytes)
        .keeping(settings.limits.keep);
    limits.reply_caps.clone_from(&settings.limits.reply_caps);
    let outer =
        OuterCall { limits, reading: Reading { mask: settings.mask, pipe }, seen: seen.collect() };
    command.env(OUTER, serde_json::to_string(&outer).unwrap_or_default());
}

/// What has come between the outer call and this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Between {
    /// Only scripts and other ordinary programs.
    Nothing,
    Multiplexer,
    Agent,
}

/// `None` if no tailcap command is among this process's ancestors.
pub fn between(agents: impl Iterator<Item = Agent>) -> Option<Between> {
    let outer = OuterCall::read()?;
    let present: Vec<_> =
        agents.filter(|agent| value_of(&agent.variable, own_variable).is_some()).collect();
    if present.iter().any(|agent| outer.has_not_seen(&agent.variable))
        || is_called_by_one_of(&present)
    {
        Some(Between::Agent)
    } else if MULTIPLEXER_VARIABLES.iter().any(|variable| outer.has_not_seen(variable)) {
        Some(Between::Multiplexer)
    } else {
        Some(Between::Nothing)
    }
}

/// An agent that was started by one of its own kind sets no new variable, so this looks at the
/// caller itself.
fn is_called_by_one_of(agents: &[Agent]) -> bool {
    let programs: Vec<_> = agents.iter().flat_map(|agent| &agent.programs).collect();
    !programs.is_empty()
        && (sys::process::is_detached_with_socket()
            || sys::tree::parent_name().is_some_and(|parent| programs.contains(&&parent)))
}
