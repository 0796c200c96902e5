//! Notes on a command: how it ended, and what happened around it.

use std::path::PathBuf;
use std::time::Duration;

use super::output::way_to_spill;
use super::words::{Words, say, status};
use crate::output::hints::Hints;
use crate::output::spill::{NotSaved, Saved};
use crate::text::{count, quote, seconds, size};

#[derive(Clone, Debug, PartialEq)]
pub enum CommandNote {
    ExitStatus(u8),
    Killed {
        signal: String,
        status: u8,
    },
    TimedOut {
        after: Duration,
        are_all_ended: bool,
    },
    MayHaveEscaped,
    /// This many processes outlasted their termination.
    Survivors(usize),
    SignalForwarded(&'static str),
    DaemonStopped,
    #[cfg_attr(portable, allow(dead_code, reason = "only a sandbox has this limit"))]
    OutOfMemory {
        limit: Option<u64>,
    },
    #[cfg_attr(portable, allow(dead_code, reason = "only a sandbox has this limit"))]
    OutOfTasks {
        limit: Option<u64>,
    },
    /// The command wrote to a pipe, and did not end by itself.
    HeldBack,
    PipeWouldHelp(Symptom),
    /// This program waited for keys.
    NeedsTerminal(String),
    /// The log to which background processes now write.
    Background(Result<PathBuf, NotSaved>),
    /// As many earlier calls as this have left processes in the background.
    BackgroundEnded(u64),
    LogEnds(NotSaved),
    LiveLog {
        elapsed: Duration,
        log: Result<PathBuf, NotSaved>,
    },
    Heartbeat {
        elapsed: Duration,
        lines: u64,
    },
    /// What a client of the socket asked to have said in a report.
    FromClient(String),
    InputFailed(&'static str),
    InputInterrupted(&'static str),
    InputTimedOut(Duration),
    /// On a command behind a filter. `saved` is `None` if it printed nothing.
    Upstream {
        end: UpstreamEnd,
        lines: u64,
        saved: Option<Saved>,
    },
}

/// How a command behind a filter ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpstreamEnd {
    Status(u8),
    /// The filter closed the pipe.
    CutShort,
    /// The filter closed the pipe, and nothing in the output gives another reason for this status.
    ProbablyCutShort(u8),
    /// The filter closed the pipe, but the output has errors too.
    PerhapsCutShort(u8),
    Interrupted,
}

impl UpstreamEnd {
    fn words(self, lines: u64, saved: Option<&Saved>) -> Words {
        let lines = count(lines, "line");
        let facts = match self {
            Self::Status(status) => format!("status {status}, {lines}."),
            Self::CutShort => format!(
                "cut short after {lines}, since the filter closed the pipe. That is no failure."
            ),
            Self::ProbablyCutShort(status) => format!(
                "probably cut short after {lines}, since the filter closed the pipe. Its status \
                 {status} is then no failure."
            ),
            Self::PerhapsCutShort(status) => format!(
                "status {status}, {lines}. The filter closed the pipe, so it may have been cut short."
            ),
            Self::Interrupted => format!("ended from outside after {lines}."),
        };
        let way = match saved {
            Some(Saved::Whole { path }) if !matches!(self, Self::Status(_)) => {
                format!("Output so far: {}", path.display())
            }
            saved => way_to_spill(saved),
        };
        status(format!("Before the filter: {facts}")).and(way)
    }
}

/// Something that a terminal cost a command.
#[derive(Clone, Debug, PartialEq)]
pub enum Symptom {
    RefusedBinary,
    CurlGaveUp,
    GdbPaged,
    WentToNohup { file: String },
    LinesCut { columns: u16 },
    HeadingsCut { program: String },
    Pages { program: String },
}

impl CommandNote {
    pub fn words(&self, hints: &Hints) -> Words {
        match self {
            Self::Upstream { end, lines, saved } => end.words(*lines, saved.as_ref()),
            Self::ExitStatus(code) => status(format!("Exit status {code}.")),
            Self::Killed { signal, status: code } => {
                status(format!("Killed by {signal} (status {code})."))
            }
            Self::TimedOut { after, are_all_ended } => {
                let claim =
                    if *are_all_ended { "All the command's processes were ended." } else { "" };
                status(format!("Timed out after {} (status 124).", seconds(*after))).and(claim)
            }
            Self::MayHaveEscaped => say("The processes that could be found were ended.")
                .and("On this system one that detached may still be running."),
            Self::Survivors(number) => {
                say(format!("{number} of its processes could not be ended."))
            }
            Self::SignalForwarded(signal) => say(format!("tailcap got {signal} and passed it on.")),
            Self::DaemonStopped => say("The daemon stopped, and ended the command."),
            Self::OutOfMemory { limit } => say(format!(
                "Out of memory: a process was killed at the memory limit{} while this ran.",
                of(limit.map(size::exact))
            )),
            Self::OutOfTasks { limit } => say(format!(
                "Out of tasks: a new process or thread was refused at the task limit{} while this \
                 ran.",
                of(*limit)
            )),
            Self::HeldBack => say("Output may be missing, since programs hold it back on a pipe.")
                .and(format!("For a terminal, use {}", hints.with_terminal())),
            Self::PipeWouldHelp(symptom) => {
                say(symptom.statement()).and(format!("For a pipe, use {}", hints.with_pipe()))
            }
            Self::NeedsTerminal(program) => {
                let start = hints.session(
                    "start",
                    "tty",
                    [" -- PROGRAM ARG...", " command=\"PROGRAM ARG...\""],
                );
                say(format!("{program} waited for keys at a terminal and was ended."))
                    .and(format!("Run interactive programs in a session: {start}"))
            }
            Self::Background(Ok(log)) => {
                say(format!("{BACKGROUND}, which now goes to {}", log.display()))
            }
            Self::Background(Err(reason)) => {
                say(format!("{BACKGROUND}, which is now lost: {reason}"))
            }
            Self::BackgroundEnded(limit) => say(format!(
                "What it left in the background is being ended: {limit} earlier calls, the limit, \
                 still have processes there."
            ))
            .and("End some of those with kill, and run it again."),
            Self::LogEnds(reason) => say(format!("the log ends here ({reason}).")),
            Self::LiveLog { elapsed, log } => {
                status(format!("Still running after {}s.", elapsed.as_secs())).and(match log {
                    Ok(path) => format!("Live log: {}", path.display()),
                    Err(reason) => format!("No live log: {reason}"),
                })
            }
            Self::Heartbeat { elapsed, lines } => status(format!(
                "Still running after {}s, {}.",
                elapsed.as_secs(),
                count(*lines, "line")
            )),
            Self::FromClient(text) => status(text),
            Self::InputFailed(reason) => status(format!("{STOPPED_READING}: {reason}.")),
            Self::InputInterrupted(signal) => {
                status(format!("{STOPPED_READING}: tailcap got {signal}."))
            }
            Self::InputTimedOut(after) => {
                status(format!("{STOPPED_READING}: timed out after {}.", seconds(*after)))
            }
        }
    }
}

const BACKGROUND: &str = "A background process still holds the output";
const STOPPED_READING: &str = "Stopped reading before the end of the input";

fn of(limit: Option<impl std::fmt::Display>) -> String {
    limit.map(|limit| format!(" of {limit}")).unwrap_or_default()
}

impl Symptom {
    fn statement(&self) -> String {
        match self {
            Self::RefusedBinary => "A program refused to write binary data to a terminal.".into(),
            Self::CurlGaveUp => {
                "curl gives status 23 when it will not write binary data to a terminal.".into()
            }
            Self::GdbPaged => {
                "On a terminal gdb pages, and takes lines of its input as the answers.".into()
            }
            Self::WentToNohup { file } => {
                format!("On a terminal nohup sends the output to {}.", quote(file))
            }
            Self::LinesCut { columns } => {
                format!("Lines may have been cut at the terminal's {columns} columns.")
            }
            Self::HeadingsCut { program } => format!(
                "On a terminal {program} names a file only above its matches, so a name may have \
                 been cut off."
            ),
            Self::Pages { program } => {
                format!("On a terminal {program} shows only a page at a time.")
            }
        }
    }
}

/// A note as it stands at the end of a background log.
pub fn in_log(words: &Words) -> String {
    format!("\n[tailcap: {words}]\n")
}
