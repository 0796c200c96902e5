//! Every setting, once: its flag, variable and config key all come from this table.

/// A tool that can have settings of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// `-c`, `run` and the MCP tool `bash`.
    Bash,
    Filter,
    Read,
    Grep,
    Find,
    Session,
}

impl Tool {
    pub const ALL: [Self; 6] = [Self::Bash, Self::Filter, Self::Read, Self::Grep, Self::Find, Self::Session];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Filter => "filter",
            Self::Read => "read",
            Self::Grep => "grep",
            Self::Find => "find",
            Self::Session => "session",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let name = if name == "run" { "bash" } else { name };
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }
}

/// Bits that say which commands take a setting as a flag.
pub mod group {
    pub const LIMITS: u8 = 1;
    pub const OUTPUT: u8 = 1 << 1;
    pub const COMMAND: u8 = 1 << 2;
    pub const SPILL: u8 = 1 << 3;
    pub const ROUTE: u8 = 1 << 4;
    pub const COUNT: u8 = 1 << 5;
    pub const JSON: u8 = 1 << 6;
    pub const TERMINAL: u8 = 1 << 7;
    /// What a command that is run for its output takes.
    pub const RUN: u8 = !COUNT;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    MaxLines,
    MaxBytes,
    Limit,
    Keep,
    Host,
    ReplyMaxBytes,
    ReplyMaxLines,
    Timeout,
    Pipe,
    Shell,
    Size,
    Raw,
    Json,
    ErrorNotes,
    Stats,
    SpillDir,
    SpillMax,
    SpillQuota,
    SpillExpiry,
    Socket,
    Sandbox,
    Env,
}

#[derive(Debug)]
pub struct Setting {
    pub key: Key,
    /// The flag without its dashes.
    pub flag: &'static str,
    /// `None` for a switch, which takes a value only as `--switch=false`.
    pub value_name: Option<&'static str>,
    pub group: u8,
    pub help: &'static str,
}

const fn valued(key: Key, flag: &'static str, value: &'static str, group: u8, help: &'static str) -> Setting {
    Setting { key, flag, value_name: Some(value), group, help }
}

const fn switch(key: Key, flag: &'static str, group: u8, help: &'static str) -> Setting {
    Setting { key, flag, value_name: None, group, help }
}

use group::{COMMAND, COUNT, JSON, LIMITS, OUTPUT, ROUTE, SPILL, TERMINAL};

#[rustfmt::skip]
pub static SETTINGS: [Setting; 22] = [
    valued(Key::MaxLines, "max-lines", "N", LIMITS, "Most lines of output shown [default: 2000]"),
    valued(Key::MaxBytes, "max-bytes", "SIZE", LIMITS, "Most bytes of output shown [default: 50KB]"),
    valued(Key::Limit, "limit", "N", COUNT, "Most lines for read, matches for grep (100) or results for find (1000)"),
    valued(Key::Keep, "keep", "tail|head|both", OUTPUT, "Which part of the output is shown [default: tail]"),
    valued(Key::Host, "host", "NAME|none", LIMITS, "The agent whose cap the whole reply must fit [default: detected]"),
    valued(Key::ReplyMaxBytes, "reply-max-bytes", "SIZE", LIMITS, "Cap on the whole reply, notes included [default: the host's]"),
    valued(Key::ReplyMaxLines, "reply-max-lines", "N", LIMITS, "Cap on the whole reply's lines [default: the host's]"),
    valued(Key::Timeout, "timeout", "SECS", COMMAND, "Then TERM to the whole process tree, and KILL 2 seconds later"),
    switch(Key::Pipe, "pipe", COMMAND, "Give the command a pipe in place of a PTY"),
    valued(Key::Shell, "shell", "PATH", TERMINAL, "The real shell [default: bash]"),
    valued(Key::Size, "size", "COLSxROWS", TERMINAL, "The terminal's size [default: 120x40]"),
    switch(Key::Raw, "raw", OUTPUT, "No terminal clean-up: keep the output byte for byte"),
    switch(Key::Json, "json", JSON, "Print one JSON object in place of the text"),
    switch(Key::ErrorNotes, "error-notes", OUTPUT, "Point at errors in the hidden output of a failed command [default: true]"),
    switch(Key::Stats, "stats", LIMITS, "Count the call in the local statistics [default: true]"),
    valued(Key::SpillDir, "spill-dir", "DIR", SPILL, "Where overflow goes [default: $TMPDIR or /tmp]"),
    valued(Key::SpillMax, "spill-max", "SIZE", SPILL, "Most bytes in one spill file [default: 1GB]"),
    valued(Key::SpillQuota, "spill-quota", "SIZE", SPILL, "Most bytes in all finished spill files [default: 4GB]"),
    valued(Key::SpillExpiry, "spill-expiry", "TIME", SPILL, "The age at which a spill file is removed [default: 7d]"),
    valued(Key::Socket, "socket", "PATH", ROUTE, "Use the daemon at this socket, or fail"),
    valued(Key::Sandbox, "sandbox", "NAME", ROUTE, "Use this sandbox, or fail"),
    valued(Key::Env, "env", "NAME,...", ROUTE, "Variables to send into a sandbox"),
];

impl Setting {
    pub fn with_flag(flag: &str) -> Option<&'static Self> {
        SETTINGS.iter().find(|setting| setting.flag == flag)
    }

    /// Finds `max_lines`, `max-lines` or `MAX_LINES`.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::with_flag(&name.to_ascii_lowercase().replace('_', "-"))
    }

    /// The setting that `name` misses by one keystroke. Short names are too easily missed by chance.
    pub fn one_slip_from(name: &str) -> Option<&'static Self> {
        let name = name.to_ascii_lowercase();
        SETTINGS
            .iter()
            .find(|setting| setting.flag.len() > 5 && strsim::osa_distance(&setting.config_key(), &name) == 1)
    }

    pub fn config_key(&self) -> String {
        self.flag.replace('-', "_")
    }
}

/// `; did you mean `x`?` if one of `known` is close to `typed`.
pub fn suggestion<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> String {
    /// Comparing takes time in proportion to the length, and no name is long.
    const LONGEST: usize = 64;
    let typed = typed.chars().take(LONGEST).collect::<String>().to_ascii_lowercase();
    let likeness = |name: &S| {
        let contains = typed.len() > 3 && name.as_ref().contains(&typed);
        strsim::jaro(&typed, name.as_ref()).max(if contains { 0.8 } else { 0.0 })
    };
    let scored = known.into_iter().map(|name| (likeness(&name), name)).filter(|(score, _)| *score > 0.7);
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best });
    best.map(|(_, name)| format!("; did you mean `{}`?", name.as_ref())).unwrap_or_default()
}
