//! The variables that a command gets from tailcap.

use std::process::Command;

use crate::output::{CapUnit, Limits, ReplyCap};

/// Marks a command as running inside tailcap, and holds the lines and bytes that it may print.
pub const OUTER: &str = "TAILCAP_OUTER";

/// Marks a command as started by a daemon.
pub const SERVED: &str = "TAILCAP_SERVED";

/// Holds the name of the session that a command runs in.
pub const SESSION: &str = "TAILCAP_IN_SESSION";

/// Room for the notes that the outer call may add to an inner reply.
const OUTER_NOTE_LINES: usize = 3;
const OUTER_NOTE_BYTES: usize = 256;

const PAGERS: [&str; 7] =
    ["PAGER", "GIT_PAGER", "MANPAGER", "SYSTEMD_PAGER", "GH_PAGER", "PSQL_PAGER", "AWS_PAGER"];

/// For a command that nobody can answer.
pub fn for_one_shot(command: &mut Command, limits: &Limits, on_terminal: bool) {
    command.env(OUTER, outer_value(limits));
    if on_terminal {
        command.env("TERM", "dumb").env("NO_COLOR", "1").envs(PAGERS.map(|pager| (pager, "cat")));
    }
    // A caller who set one of these has a script in mind.
    for (name, value) in [("GIT_EDITOR", "true"), ("GIT_TERMINAL_PROMPT", "0")] {
        if std::env::var_os(name).is_none() {
            command.env(name, value);
        }
    }
}

/// For a session, whose terminal is a real one. Pagers are off, since replies page themselves.
pub fn for_session(command: &mut Command, name: &str, limits: &Limits) {
    command.env(SESSION, name);
    command
        .env(OUTER, outer_value(limits))
        .env("TERM", "xterm-256color")
        .envs(PAGERS.map(|pager| (pager, "cat")));
    for stale in ["COLUMNS", "LINES", "TMUX", "TMUX_PANE", "STY"] {
        command.env_remove(stale);
    }
}

pub fn outer_value(limits: &Limits) -> String {
    let within = |max: usize, unit, notes: usize| {
        let cap = limits.cap_left(unit, false);
        max.min(cap - notes.min(cap / 4))
    };
    let lines = within(limits.max_lines, CapUnit::Lines, OUTER_NOTE_LINES);
    format!("{lines},{}", within(limits.max_bytes, CapUnit::Bytes, OUTER_NOTE_BYTES))
}

pub fn is_nested() -> bool {
    std::env::var_os(OUTER).is_some_and(|value| !value.is_empty())
}

pub fn is_served() -> bool {
    std::env::var_os(SERVED).is_some()
}

/// The caps that an enclosing tailcap puts on our whole reply, so that nothing is cut twice.
pub fn outer_caps() -> Option<[ReplyCap; 2]> {
    let value = std::env::var(OUTER).ok()?;
    let (lines, bytes) = value.split_once(',')?;
    let cap = |unit, max: &str| Some(ReplyCap::new("outer", unit, max.parse().ok()?));
    Some([cap(CapUnit::Lines, lines)?, cap(CapUnit::Bytes, bytes)?])
}
