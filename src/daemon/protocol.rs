//! The messages on the socket: one JSON object a line. `docs/protocol.md` describes them for
//! clients. Every field may be missing or unknown, so that either side can be the newer one.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::output::{Limits, Reply, Report};
use crate::sys::spill::SpillConfig;
use crate::term::Size;
use crate::tools::Failure;
use crate::tools::capture::Shaping;
use crate::tools::file_request::{FileRequest, FindRequest, GrepRequest, ReadRequest};
use crate::tools::os_text::OsText;

pub const VERSION: u32 = 1;

/// The longest line that a client may send.
pub const MAX_REQUEST_BYTES: usize = 1 << 20;

pub const DEFAULT_WAIT: Duration = Duration::from_secs(30);

/// The daemon's first line.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Greeting {
    pub protocol: u32,
    pub tailcap: String,
    pub pid: u32,
    /// It is a sandbox: send it no environment unasked.
    pub confined: bool,
    /// In place of all the above, when the connection is refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

/// The client's first line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub protocol: u32,
    #[serde(flatten)]
    pub op: Op,
    #[serde(flatten)]
    pub caller: Caller,
    #[serde(default)]
    pub limits: Limits,
    pub spill: Option<SpillConfig>,
    #[serde(default)]
    pub raw: bool,
    pub error_notes: Option<bool>,
    #[serde(default)]
    pub state_status: bool,
    /// The client will send `received` once it has passed a session's reply on.
    #[serde(default)]
    pub acknowledges: bool,
}

/// What a new process would have inherited from the client.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Caller {
    pub cwd: Option<OsText>,
    pub env: Option<BTreeMap<String, OsText>>,
    pub umask: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Op {
    Run(Run),
    Read(ReadRequest),
    Grep(GrepRequest),
    Find(FindRequest),
    Start(Start),
    List,
    Exec {
        name: String,
        command: OsText,
        wait: Option<f64>,
        until: Option<String>,
    },
    Send {
        name: String,
        text: Option<OsText>,
        keys: Option<Vec<String>>,
        wait: Option<f64>,
        until: Option<String>,
    },
    Wait {
        name: String,
        wait: Option<f64>,
        until: Option<String>,
    },
    Screen {
        name: String,
    },
    Signal {
        name: String,
        signal: String,
    },
    Resize {
        name: String,
        size: String,
    },
    Attach {
        name: String,
        read_only: Option<bool>,
    },
    Stop {
        name: String,
    },
}

/// A one-shot command: `command` for the shell, all of the shell's `shell_args`, or `argv`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub command: Option<OsText>,
    pub shell_args: Option<Vec<OsText>>,
    pub argv: Option<Vec<OsText>>,
    pub shell: Option<OsText>,
    pub timeout: Option<f64>,
    pub pipe: bool,
    pub size: Option<String>,
    /// `input` messages follow. Otherwise the command reads /dev/null.
    pub stdin: bool,
    /// Send a `notice` with the live log's path when the command takes long.
    pub notices: bool,
    /// What the command leaves running ends with the connection.
    pub tied: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Start {
    pub name: String,
    pub argv: Option<Vec<OsText>>,
    pub shell: Option<OsText>,
    pub size: Option<String>,
    /// The session ends with the connection.
    #[serde(default)]
    pub tied: bool,
}

/// The client's later lines.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FollowUp {
    /// For `run`, send the next only after `input_taken`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<OsText>,
    #[serde(skip_serializing_if = "is_false")]
    pub input_end: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    /// End the command and all its processes, then reply.
    #[serde(skip_serializing_if = "is_false")]
    pub end: bool,
    /// Reply with the output so far and this note, and go on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resize: Option<String>,
    #[serde(skip_serializing_if = "is_false")]
    pub received: bool,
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
        Self { reply: None, details: None, error: None, notice: None, input_taken: false, terminal: None }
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
    pub fn take_answer(&mut self, shaping: &Shaping) -> Option<Result<Reply, Failure>> {
        let reply = self.reply.take().map(|report| Ok(Reply::received(report, &shaping.limits, shaping.raw)));
        self.error.take().map(Err).or(reply)
    }
}

impl Request {
    pub fn new(op: Op, shaping: &Shaping, caller: Caller) -> Self {
        let Shaping { limits, spill, raw, error_notes, state_status } = shaping.clone();
        let (spill, error_notes) = (Some(spill), Some(error_notes));
        Self {
            protocol: VERSION,
            op,
            caller,
            limits,
            spill,
            raw,
            error_notes,
            state_status,
            acknowledges: false,
        }
    }

    /// The version is looked at first, since another version's request may not parse as ours.
    pub fn parse(line: &[u8]) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Versioned {
            protocol: u64,
        }
        let malformed = |error| Failure::own(format!("malformed request: {error}"));
        let Versioned { protocol } = serde_json::from_slice(line).map_err(malformed)?;
        if protocol != u64::from(VERSION) {
            return Err(Failure::own(format!(
                "this daemon (tailcap {}) serves protocol {VERSION}, not {protocol}; restart it with the client's version",
                env!("CARGO_PKG_VERSION")
            )));
        }
        serde_json::from_slice(line).map_err(malformed)
    }

    pub fn shaping(&self) -> Shaping {
        Shaping {
            limits: self.limits.clone(),
            spill: self.spill.clone().unwrap_or_default(),
            raw: self.raw,
            error_notes: self.error_notes.unwrap_or(true),
            state_status: self.state_status,
        }
    }
}

impl Op {
    /// Whether a worker serves it.
    pub fn is_one_shot(&self) -> bool {
        matches!(self, Self::Run(_) | Self::Read(_) | Self::Grep(_) | Self::Find(_))
    }

    /// The session that it is about.
    pub fn session_name(&self) -> Option<&str> {
        match self {
            Self::Run(_) | Self::Read(_) | Self::Grep(_) | Self::Find(_) | Self::List => None,
            Self::Start(Start { name, .. })
            | Self::Exec { name, .. }
            | Self::Send { name, .. }
            | Self::Wait { name, .. }
            | Self::Screen { name }
            | Self::Signal { name, .. }
            | Self::Resize { name, .. }
            | Self::Attach { name, .. }
            | Self::Stop { name } => Some(name),
        }
    }
}

impl From<FileRequest> for Op {
    fn from(request: FileRequest) -> Self {
        match request {
            FileRequest::Read(read) => Self::Read(read),
            FileRequest::Grep(grep) => Self::Grep(grep),
            FileRequest::Find(find) => Self::Find(find),
        }
    }
}

pub fn parse_size(size: Option<&str>) -> Result<Size, Failure> {
    size.map_or(Ok(Size::default()), |size| {
        size.parse().map_err(|problem| Failure::own(format!("bad size: {problem}")))
    })
}

/// A time in a request. One that is longer than a year counts as a year, so that sums cannot overflow.
pub fn parse_seconds(seconds: f64) -> Result<Duration, Failure> {
    const YEAR: f64 = 365.0 * 86_400.0;
    Duration::try_from_secs_f64(seconds.min(YEAR))
        .map_err(|_| Failure::own("a time must be 0 seconds or more"))
}
