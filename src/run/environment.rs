//! The variables that a command gets from tailcap.

use std::collections::HashMap;
use std::process::Command;

use super::editor;
use super::nesting;
use crate::options::{Preset, Settings};
use crate::sys::channel::Channel;

/// Marks a command as started by a daemon.
pub const SERVED: &str = "TAILCAP_SERVED";

/// Holds the name of the session that a command runs in.
pub const SESSION: &str = "TAILCAP_IN_SESSION";

pub const PAGERS: [&str; 7] =
    ["PAGER", "GIT_PAGER", "MANPAGER", "SYSTEMD_PAGER", "GH_PAGER", "PSQL_PAGER", "AWS_PAGER"];

/// Sets the variables for a one-shot command, whose prompts nobody can answer.
pub fn for_one_shot(command: &mut Command, settings: &Settings, channel: &Channel) {
    let on_terminal = channel.is_terminal;
    let pipe = channel.writer_id.as_deref().copied().filter(|_| !on_terminal);
    nesting::mark(command, settings, pipe, nesting::own_variable);
    if on_terminal {
        for_terminal(command);
    }
    // Keep git from waiting for a person, and Python from holding its output back. If the caller
    // set one of these, they probably did so for use in a script, so their value is kept.
    let is_unset = |name| std::env::var_os(name).is_none();
    if is_unset("GIT_EDITOR") {
        command.env("GIT_EDITOR", editor::stand_in());
    }
    if is_unset("GIT_TERMINAL_PROMPT") {
        command.env("GIT_TERMINAL_PROMPT", "0");
    }
    if settings.preset == Preset::Agent && !on_terminal && is_unset("PYTHONUNBUFFERED") {
        command.env("PYTHONUNBUFFERED", "1");
    }
}

/// Sets the variables for a session.
pub fn for_session(command: &mut Command, name: &str, settings: &Settings) {
    for_terminal(command.env(SESSION, name));
    for stale in ["COLUMNS", "LINES", "TMUX", "TMUX_PANE", "STY"] {
        command.env_remove(stale);
    }
    let given: HashMap<_, _> = command
        .get_envs()
        .map(|(name, value)| (name.to_owned(), value.map(ToOwned::to_owned)))
        .collect();
    // A client that sends its environment sends `PATH`, and its session then inherits nothing from
    // ours.
    let inherits = !given.contains_key(std::ffi::OsStr::new("PATH"));
    nesting::mark(command, settings, None, |name| match given.get(std::ffi::OsStr::new(name)) {
        Some(value) => value.clone(),
        None => nesting::own_variable(name).filter(|_| inherits),
    });
}

/// The terminal is one that `tput` knows, and clean-up removes the colours. Pagers are off, since
/// replies are paged anyway.
fn for_terminal(command: &mut Command) {
    command.env("TERM", "xterm-256color").envs(PAGERS.map(|pager| (pager, "cat")));
}

pub fn is_served() -> bool {
    std::env::var_os(SERVED).is_some()
}
