//! What can go wrong in `setup`.

use crate::failure::Failure;
use crate::failure::Reason;
use crate::options::Preset;

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("cannot parse {path}, so it is left as it is; correct it and try again: {problem}")]
    Unparsable { path: String, problem: String },
    #[error("{path} changed meanwhile; try again")]
    ChangedMeanwhile { path: String },
    #[error("cannot find {name}, which the agent's shell needs")]
    NoShell { name: String },
    #[error("{path} is read-only; make it writable, or edit it by hand")]
    ReadOnly { path: String },
    #[error("{path} is damaged; remove it, and setup will find its changes by their look")]
    DamagedRecord { path: String },
    #[error(
        "{path} has version {version}, and this tailcap knows {known}; use the one that wrote it"
    )]
    OtherVersion { path: String, version: String, known: String },
    #[error("another `tailcap setup` is running; try again when it has ended")]
    Locked,
    #[error("cannot find the home directory; set HOME to an absolute path")]
    NoHome,
    #[error("{word} cannot go into the settings of {agent}: {why}; use another path")]
    Unwritable { word: String, agent: String, why: String },
    #[error(
        "{name} reads {borrowed} only while there is no {new}, so setup does not create that file; \
         make it as a copy, as a link or empty, and try again"
    )]
    WouldHide { name: String, borrowed: String, new: String },
    #[error("{path} is left as it is: {problem}")]
    BadMarkers { path: String, problem: UnpairedMarkers },
    #[error("{agent} {objection}; use --via mcp")]
    NoShellRoute { agent: &'static str, objection: Objection },
    #[error("{cause}\nThe line to put at the top of it is: hosts.{agent}.preset = \"{preset}\"")]
    PresetNotWritten { cause: Failure, agent: &'static str, preset: Preset },
    #[error("it is set up with{0}, which this would drop.")]
    WouldDrop(String),
    #[error(
        "its own shell tool cannot go through tailcap. It can have tailcap as a second shell, \
         over MCP, which the model may ignore. {caution}\nTo add that: {command}"
    )]
    OnlyMcp { caution: &'static str, command: String },
    #[error(
        "with its sandbox on, {agent} cannot start a shell whose path needs quotes, as {path} \
         does; run setup with XDG_DATA_HOME set to a plainer path"
    )]
    NeedsPlainPath { agent: &'static str, path: String },
    #[error(
        "{agent} cannot reach a sandbox or socket from inside its own sandbox; turn off \
                 {key} in its settings, or use --via mcp"
    )]
    TwoSandboxes { agent: &'static str, key: String },
    #[error("unknown agent `{0}`")]
    UnknownAgent(String),
}

impl Reason for SetupError {}

/// Why tailcap cannot be an agent's shell.
#[derive(Debug, thiserror::Error)]
pub enum Objection {
    #[error("has no safe way into its own shell tool")]
    NoSetting,
    /// The host's record says why.
    #[error("{0}")]
    OnlyLocal(&'static str),
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "tailcap's markers ({}) are not one pair; keep one `{begin}` with one `{end}` as the next \
     marker, or remove them, and try again",
    lines.iter().map(|line| format!("line {line}")).collect::<Vec<_>>().join(", ")
)]
pub struct UnpairedMarkers {
    pub lines: Vec<usize>,
    pub begin: String,
    pub end: String,
}

pub fn no_home() -> Failure {
    Failure::from(SetupError::NoHome)
}
