//! Why the MCP server can refuse a call, or stop.

use crate::failure::Reason;
use crate::text::BadValue;

#[derive(Debug, thiserror::Error)]
pub enum McpError {
    #[error("unknown argument `{name}`, so nothing was done; there are {known}")]
    UnknownArgument { name: String, known: String },
    #[error("`{0}` is given twice, under two names, so nothing was done")]
    GivenTwice(&'static str),
    #[error("`{name}` must be one of {choices}")]
    NotAChoice { name: String, choices: String },
    #[error("bad {name}: {problem}")]
    BadValue { name: String, problem: BadValue },
    #[error("`{name}` is missing")]
    Missing { name: String },
    #[error("`{name}` must be {expected}")]
    WrongType { name: String, expected: String },
    #[error(
        "the client has named no project directory that exists here, so nothing was run; give \
         `cwd` as an absolute path"
    )]
    NoProject,
    #[error("{handle} is a bash call, and only a session takes `until`, `port` or `settle`")]
    GoalForJob { handle: String },
    #[error(
        "{handle} is a bash call with no input or screen: it takes wait, signal, restart and stop. Start a \
         session for more"
    )]
    NotForJob { handle: String },
    #[error(
        "the limit of {limit} commands at a time is reached; wait for or stop a handle from \
         `session action=\"list\"`, or let a call end"
    )]
    TooManyCalls { limit: usize },
    #[error("no bash call is running as {handle}, and a session cannot have such a name")]
    UnknownJob { handle: String },
    #[error(
        "only a new session takes `cwd`, so nothing was run; leave it out, and `cd` in the command"
    )]
    DirectoryForOldSession,
    #[error("the MCP connection failed: {problem}")]
    Connection { problem: String },
    #[error("the call was cancelled")]
    Cancelled,
}

impl Reason for McpError {}
