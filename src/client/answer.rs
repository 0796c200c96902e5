//! What a call gives back, and what its caller sees meanwhile.

use std::time::Instant;

use serde_json::{Value, json};

use super::connect::lost;
use crate::capture::{FilePipeline, sweep};
use crate::daemon::SessionError;
use crate::failure::Failure;
use crate::options::{ListRequest, Op, Settings, StopRequest, Subject};
use crate::output::notes::{SessionCalls, SessionNote};
use crate::output::{Context, Reply};
use crate::protocol::FollowUp;
use crate::protocol::wire::Wire;

/// What the caller shows while a one-shot command runs.
pub trait Observer {
    /// Text to print ahead of the reply.
    fn notice(&mut self, notice: &Reply);

    /// Called after every event, and at the time that the previous call returned. `totals` gives
    /// the lines and bytes so far, where they are known.
    fn tick(&mut self, totals: &mut dyn FnMut() -> Option<(u64, u64)>) -> Option<Instant>;
}

pub struct Answer {
    pub reply: Reply,
    /// More fields for `--json`.
    pub details: Option<Value>,
    /// Ctrl-C was pressed while the command ran.
    pub was_interrupted: bool,
    pub source: Source,
}

pub enum Source {
    ThisProcess,
    Daemon(Wire),
}

impl Answer {
    pub fn new(reply: Reply, source: Source) -> Self {
        Self { reply, details: None, was_interrupted: false, source }
    }

    /// Call this once the reply has been passed on. It does the work that can wait until then.
    pub fn confirm(&mut self, settings: &Settings) {
        match &mut self.source {
            Source::ThisProcess => sweep::after_reply(&settings.spill, &self.reply),
            // Without this acknowledgement, a session's next reply would repeat the output. No
            // sweep is needed here, since a daemon sweeps its own files.
            Source::Daemon(wire) => {
                drop(wire.send(&FollowUp { received: true, ..FollowUp::default() }))
            }
        }
    }
}

/// Returns what a daemon with no sessions would answer, which saves starting one.
pub fn answer_without_daemon(op: &Op, settings: &Settings) -> Result<Answer, Failure> {
    match op.subject() {
        Subject::Session { name, .. } => {
            Err(SessionError::Unknown(SessionCalls { name, hints: &settings.limits.hints }).into())
        }
        Subject::AllSessions => {
            let reply = if let Op::List(ListRequest { first_rows, .. })
            | Op::Stop(StopRequest { first_rows, .. }) = op
                && !first_rows.is_empty()
            {
                FilePipeline::reply_to_text(&first_rows.concat(), settings, Context::default())
            } else {
                Reply::notice(&settings.limits, [SessionNote::NoSessions])
            };
            let answer = Answer::new(reply, Source::ThisProcess);
            Ok(Answer { details: Some(json!({ "sessions": [] })), ..answer })
        }
        Subject::OneShot(_) | Subject::NewSession(_) => {
            Err(lost(std::io::ErrorKind::NotFound.into()))
        }
    }
}
