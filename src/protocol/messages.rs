//! Every message but the request: the greeting, the client's later lines, and the daemon's answers.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::options::{OsText, Settings};
use crate::output::notes::{CommandNote, Note, SessionNote};
use crate::output::{Reply, Report};

/// The daemon's first line.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Greeting {
    pub protocol: u32,
    pub tailcap: String,
    pub pid: u32,
    /// The daemon is a sandbox, and should be sent only the variables that the user names.
    pub confined: bool,
    /// Differs between daemons that were built from different source.
    pub build: String,
    /// Why the connection is refused. The other fields then mean nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

/// The client's later lines.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FollowUp {
    /// Input for the command or session. For `run`, the next chunk may be sent only after
    /// `input_taken`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<OsText>,
    #[serde(skip_serializing_if = "is_false")]
    pub input_end: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    /// End the command and all its processes, then reply.
    #[serde(skip_serializing_if = "is_false")]
    pub end: bool,
    /// Reply with the output so far and this note, and leave the command running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<Progress>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resize: Option<String>,
    #[serde(skip_serializing_if = "is_false")]
    pub received: bool,
}

/// What a report on a running command says.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Progress {
    Text(String),
    /// The command has become a job of an MCP server.
    Job {
        handle: String,
        is_repeat: bool,
    },
}

impl Progress {
    pub fn note(self, elapsed: Duration) -> Note {
        match self {
            Self::Text(text) => CommandNote::FromClient(text).into(),
            Self::Job { handle, is_repeat } => {
                SessionNote::JobRunning { handle, elapsed, is_repeat }.into()
            }
        }
    }
}

/// The daemon's later lines. It sends a [`Reply`]; a client gets a [`Report`], which it must check.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "R: Deserialize<'de>"))]
pub struct Message<R> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<R>,
    /// Beside a reply: more fields for `--json`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<R>,
    #[serde(skip_serializing_if = "is_false")]
    pub input_taken: bool,
    /// Bytes for an attached viewer's terminal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminal: Option<OsText>,
}

pub type Sent = Message<Reply>;
pub type Received = Message<Report>;

fn is_false(value: &bool) -> bool {
    !value
}

impl<R> Default for Message<R> {
    fn default() -> Self {
        Self {
            reply: None,
            details: None,
            error: None,
            notice: None,
            input_taken: false,
            terminal: None,
        }
    }
}

impl From<Result<Reply, Failure>> for Sent {
    fn from(result: Result<Reply, Failure>) -> Self {
        match result {
            Ok(reply) => Self { reply: Some(reply), ..Self::default() },
            Err(error) => Self { error: Some(error.bounded()), ..Self::default() },
        }
    }
}

impl Received {
    /// The reply or the error, if this message holds one.
    pub fn take_answer(&mut self, settings: &Settings) -> Option<Result<Reply, Failure>> {
        let reply = self.reply.take().map(|report| Ok(checked(report, settings)));
        self.error.take().map(Err).or(reply)
    }

    /// What is to be printed ahead of the reply, if this message holds that.
    pub fn take_notice(&mut self, settings: &Settings) -> Option<Reply> {
        self.notice.take().map(|report| checked(report, settings))
    }
}

fn checked(mut report: Report, settings: &Settings) -> Reply {
    if let Some(secrets) = settings.secrets(std::env::vars_os()) {
        report.mask_values(&secrets, &settings.limits);
    }
    Reply::received(report, &settings.limits, settings.raw)
}
