//! What can go wrong in the daemon, apart from its sessions.

use crate::failure::Kind;
use crate::failure::Reason;
use crate::output::Hints;
use crate::output::notes::CommandNote;
use crate::text::BadValue;

#[derive(Debug, thiserror::Error)]
pub enum DaemonError {
    #[error("another daemon is running at {0}")]
    AlreadyServed(String),
    #[error("{path} exists and is not a socket; choose another path")]
    NotASocket { path: String },
    #[error(
        "the socket's directory {directory} belongs to user {owner}, not to you; choose a \
         directory of your own"
    )]
    ForeignDirectory { directory: String, owner: u32 },
    #[error(
        "the socket's directory {directory} is not private (mode {mode:o}); choose one of your own \
         with mode 700"
    )]
    SharedDirectory { directory: String, mode: u32 },
    #[error("this daemon serves user {own} alone, not user {client}")]
    ForeignClient { own: String, client: String },
    #[error("{socket} is served by user {user}, not by you; nothing was sent")]
    ForeignDaemon { socket: String, user: String },
    #[error("no whole request came within the limit of {seconds} seconds")]
    RequestTimedOut { seconds: u64 },
    #[error("the limit of {limit} one-shot calls at a time is reached; try again")]
    TooManyWorkers { limit: usize },
    #[error("over 1MB of input is queued; wait for input_taken")]
    TooMuchInput,
    #[error("bad spill.dir: {problem}")]
    BadSpillDirectory { problem: BadValue },
    #[error(
        "the sandbox cannot see the working directory {cwd} ({reason}); work inside its workspace"
    )]
    HiddenDirectory { cwd: String, reason: String },
    #[error("cannot enter the working directory {cwd}: {reason}")]
    CannotEnter { cwd: String, reason: String },
    #[error("the limit of {0} connections is reached; try again")]
    TooManyConnections(usize),
    #[error("the daemon cannot take a connection: {0}; stop a session or raise ulimit -n")]
    CannotAccept(String),
    /// A worker in a sandbox ended without a reply, and a limit was hit meanwhile.
    #[error("{}", .0.words(&Hints::default()))]
    LimitHit(CommandNote),
}

impl Reason for DaemonError {
    fn kind(&self) -> Option<Kind> {
        matches!(self, Self::AlreadyServed(_)).then_some(Kind::AlreadyServed)
    }
}
