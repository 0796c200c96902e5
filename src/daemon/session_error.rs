//! Why a call on a session can be refused.

use crate::failure::Kind;
use crate::failure::Reason;
use crate::output::notes::{SessionCalls, SessionNote};
use crate::text::{BadValue, quote};

#[derive(Debug, thiserror::Error)]
pub enum SessionError<'a> {
    #[error("there is no session {}. Start one: `{}`", quote(.0.name), .0.plain("start"))]
    Unknown(SessionCalls<'a>),
    #[error("there is no session {}. {} Start one: `{}`", quote(.0.name), SessionNote::DaemonLost.words(.0.hints), .0.plain("start"))]
    Lost(SessionCalls<'a>),
    #[error("session {} exists already. Use it, or end it: `{}`", quote(.0.name), .0.plain("stop"))]
    Exists(SessionCalls<'a>),
    /// `roots` are the projects that have a session of this name.
    #[error("session {} belongs to another project, so nothing was done. To use it, call from {}. \
             Or start one here: `{}`", quote(session.name), roots.join(" or "), session.plain("start"))]
    OfOtherProjects { session: SessionCalls<'a>, roots: Vec<String> },
    #[error("a command is still running in session {}, so nothing was run. {}", quote(.0.name), .0.next_steps())]
    Busy(SessionCalls<'a>),
    #[error("session {} runs a program, not a shell. Type to it: `{}`", quote(.0.name), .0.send())]
    NotAShell(SessionCalls<'a>),
    #[error("the shell of session {} has ended. Use `{}` or `{}`", quote(.0.name), .0.exec(), .0.plain("stop"))]
    ShellEnded(SessionCalls<'a>),
    #[error("the program of session {} has ended. Use `{}` or `{}`", quote(.0.name), .0.plain("wait"), .0.plain("stop"))]
    ProgramEnded(SessionCalls<'a>),
    #[error(
        "a session's name has 1 to {longest} bytes and no control characters, and does not start \
         with -"
    )]
    BadName { longest: usize },
    #[error("the limit of {limit} sessions is reached; stop one first")]
    TooMany { limit: usize },
    #[error(
        "a new shell runs nothing to wait for, so none was started; name a program, or use exec \
         with --start"
    )]
    NothingToWaitFor,
    #[error("bad size: {problem}")]
    BadSize { problem: BadValue },
    #[error("the limit of {limit} calls waiting on one session is reached")]
    TooManyWaiters { limit: usize },
    #[error("a command cannot hold a NUL byte")]
    NulInCommand,
    #[error("the limit of {limit} patterns waited for at a time is reached")]
    TooManySearches { limit: usize },
    #[error("bad pattern to wait for: {problem}")]
    BadGoal { problem: BadValue },
    #[error(
        "the limit on processes or memory leaves no room to search for a pattern; make the call \
         without one"
    )]
    NoThread,
    #[error("bad pattern: {problem}")]
    BadPattern { problem: BadValue },
    #[error("{offset} is past the end: the session has printed {lines}")]
    PastHistory { offset: String, lines: String },
    #[error("the session was stopped")]
    Stopped,
    #[error("a session can mask at most {limit} names and patterns")]
    TooManyMaskRules { limit: usize },
    #[error("a port is a number from 1 to 65535, so nothing was run")]
    BadPort,
    #[error("the program is not reading, and at most {limit} of input can wait for it")]
    NotReading { limit: String },
    #[error(
        "the terminal would cut a line at {limit} bytes, so nothing was sent; use shorter lines or \
         a file"
    )]
    LineTooLong { limit: usize },
    #[error("the session did not start within {seconds} seconds")]
    StartTimedOut { seconds: u64 },
    #[error("the shell ended at once{cause}: {output}")]
    EndedAtOnce { cause: String, output: String },
    #[error("session {} has run no command yet. Run one: `{}`", quote(.0.name), .0.exec())]
    NothingToRestart(SessionCalls<'a>),
    #[error(
        "only INT, QUIT and TSTP reach a shell behind `via`; for another signal, run `kill` there"
    )]
    NoKeyForSignal,
    #[error(
        "the ports of a shell behind `via` cannot be seen, so nothing was done; wait for a pattern"
    )]
    PortOfFarShell,
    #[error(
        "this session exists, and its shell is not behind that `via`, so nothing was run; use \
         another name, or stop it first"
    )]
    OtherVia,
    #[error(
        "a process in the background still listens on port {0}, so the command was ended and not \
         run again; end that process with kill, and run the command"
    )]
    PortStillHeld(u16),
    #[error("nothing is in the terminal's foreground")]
    NoForeground,
}

impl Reason for SessionError<'_> {
    fn kind(&self) -> Option<Kind> {
        if let Self::Unknown(_) = self {
            Some(Kind::NoSession)
        } else if let Self::Lost(_) = self {
            Some(Kind::SessionLost)
        } else if let Self::Exists(_) = self {
            Some(Kind::SessionExists)
        } else {
            None
        }
    }
}
