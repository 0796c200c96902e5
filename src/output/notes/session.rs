//! Notes on a session.

use std::path::PathBuf;
use std::time::Duration;

use super::command::CommandNote;
use super::words::{Words, say, status};
use crate::command::Shell;
use crate::output::hints::Hints;
use crate::output::spill::NotSaved;
use crate::text::{count, quote, shorten};

/// A field `name` is the session's. `is_repeat` says that the caller has had the whole hint
/// already.
#[derive(Clone, Debug, PartialEq)]
pub enum SessionNote {
    Started {
        name: String,
        is_shell: bool,
    },
    /// An `exec`, or a `start` that waits, has begun this session.
    StartedForCall(String),
    BashInPlaceOf(PathBuf),
    Running {
        name: String,
        elapsed: Duration,
        is_repeat: bool,
    },
    /// A one-shot command is still running when its MCP call returns.
    JobRunning {
        handle: String,
        elapsed: Duration,
        is_repeat: bool,
    },
    JobTaken,
    Waiting {
        name: String,
        is_repeat: bool,
        is_guess: bool,
    },
    WaitingForPassword {
        name: String,
        is_guess: bool,
    },
    /// An interpreter or a debugger is at its prompt.
    AtPrompt {
        name: String,
        is_repeat: bool,
        is_guess: bool,
    },
    PromptsUnseen,
    FullScreen {
        name: String,
    },
    Idle {
        last_status: Option<u8>,
    },
    ShellEnded(u8),
    ProgramEnded(u8),
    NewShell {
        directory: PathBuf,
    },
    /// The shell's own output, its errors, or both.
    Redirected {
        output: bool,
        errors: bool,
    },
    Pattern(Finding),
    /// The output goes on, after a pause, from where the pattern first matched.
    NewerOutput,
    /// The call has run out of time before the program fell silent.
    NotSettled,
    /// `is_owner_known` is false where processes cannot be inspected.
    Port {
        port: u16,
        is_listening: bool,
        is_owner_known: bool,
    },
    NotTyped {
        lines: usize,
        reason: Option<String>,
    },
    UnreportedStatus(u8),
    UnreadText(String),
    UnreadOutput {
        lines: u64,
        saved: Result<PathBuf, NotSaved>,
    },
    DroppedUnmasked,
    Screen {
        size: String,
        row: usize,
        column: usize,
    },
    Stopped {
        name: String,
        are_all_ended: bool,
    },
    /// For the other calls that were waiting on the session.
    WasStopped,
    /// The processes that outlasted the end of a session or of its shell.
    Survivors(Vec<i32>),
    MayHaveEscaped,
    KeeperKilled,
    DaemonLost,
    NoSessions,
    /// A wait on several has no end and no prompt to tell of. These are still running.
    NoNews(Vec<String>),
    /// `stop --all` has passed over this many sessions.
    OthersLeft(usize),
    Restarted,
    /// A far command has outlasted every key that could end it.
    HungUp,
    NoneMatched,
    /// `has_session` says that an earlier connection worked, so the session stays.
    NotConnected {
        has_session: bool,
    },
    Connecting,
    Connected(String),
    /// The command waited for a connection, and its call returns without one.
    NotRun,
    /// The far shell has not begun a command that was sent to it.
    Unanswered,
    Dropped {
        was_running: bool,
    },
}

/// What the search for an `--until` pattern has come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    Found,
    /// All the output was searched.
    Absent,
    /// Some output is still to be searched.
    Behind,
    /// Some output was not saved, and cannot be searched.
    Incomplete,
}

impl SessionNote {
    pub fn words(&self, hints: &Hints) -> Words {
        match self {
            Self::Started { name, is_shell } => {
                let calls = SessionCalls { name, hints };
                let next = if *is_shell {
                    format!("Run a command: `{}`.", calls.exec())
                } else {
                    calls.next_steps()
                };
                Self::StartedForCall(name.clone()).words(hints).and(next)
            }
            Self::StartedForCall(name) => say(format!("Started session {}.", quote(name))),
            Self::BashInPlaceOf(shell) => bash_in_place_of(shell),
            Self::Running { name, elapsed, is_repeat } => {
                let calls = SessionCalls { name, hints };
                let next = if *is_repeat {
                    format!("Wait: `{}`.", calls.plain("wait"))
                } else {
                    calls.next_steps()
                };
                status(format!("Still running after {}s.", elapsed.as_secs())).and(next)
            }
            Self::JobRunning { handle, elapsed, is_repeat } => {
                let running =
                    status(format!("Still running as {handle} after {}s.", elapsed.as_secs()));
                if *is_repeat {
                    return running;
                }
                let calls = SessionCalls { name: handle, hints };
                running.and(format!(
                    "Wait: `{}`. End it: `{}`.",
                    calls.plain("wait"),
                    calls.plain("stop")
                ))
            }
            Self::JobTaken => {
                status("Another call is waiting on this command, and gets its output and status.")
            }
            Self::Waiting { name, is_repeat, is_guess } => {
                let calls = SessionCalls { name, hints };
                let next = if *is_repeat {
                    format!("Answer: `{}`.", calls.send())
                } else {
                    calls.ways_to_answer()
                };
                waiting(*is_guess).and(next)
            }
            Self::WaitingForPassword { name, is_guess } => {
                let attach = hints.for_a_person().session("attach", name, ["", ""]);
                let others = SessionCalls { name, hints }.ways_to_answer();
                status(if *is_guess {
                    "It seems to ask for a password."
                } else {
                    "Waiting for a password."
                })
                .and(format!("A person can type it: `{attach}`. {others}"))
            }
            Self::AtPrompt { is_repeat: true, is_guess, .. } => waiting(*is_guess),
            Self::AtPrompt { name, is_guess, .. } => waiting(*is_guess)
                .and(format!("Type at this prompt: `{}`.", SessionCalls { name, hints }.exec())),
            Self::PromptsUnseen => {
                say("On this system tailcap cannot tell whether it is waiting for input.")
            }
            Self::FullScreen { name } => say("A full-screen program is running.")
                .and(format!("See it: `{}`.", SessionCalls { name, hints }.plain("screen"))),
            Self::Idle { last_status } => {
                let last =
                    last_status.map(|code| format!("The last command ended with status {code}."));
                status("Nothing is running.").and(last.unwrap_or_default())
            }
            Self::ShellEnded(code) => {
                status(format!("The shell itself ended, with status {code}."))
                    .and("The next command gets a new one.")
            }
            Self::ProgramEnded(code) => status(format!("The program ended with status {code}.")),
            Self::NewShell { directory } => say(format!(
                "This is a new shell, in {}: it has the last one's exported variables, but its \
                 other variables, functions, aliases, traps, jobs and options such as `set -e` are \
                 lost.",
                quote(directory)
            )),
            Self::Redirected { output, errors } => redirected(*output, *errors),
            Self::Pattern(finding) => finding.words(),
            Self::Port { port, is_listening: false, .. } => {
                say(format!("No process of this session listens on port {port}."))
            }
            Self::Port { port, is_owner_known: true, .. } => {
                say(format!("Listening on port {port}."))
            }
            Self::Port { port, .. } => say(format!(
                "Listening on port {port}, though tailcap cannot tell here which process is."
            )),
            Self::NotTyped { lines, reason } => {
                let reason = reason.as_ref().map(|reason| format!("The reason: {reason}."));
                say(format!(
                    "The last {} of the command went untyped.",
                    count(*lines as u64, "line")
                ))
                .and(reason.unwrap_or_default())
            }
            Self::UnreportedStatus(code) => {
                say(format!("The command before this one ended with status {code}."))
            }
            Self::UnreadText(text) => say(format!("{UNREAD}: {}", serde_json::json!(text))),
            Self::UnreadOutput { lines, saved: Ok(path) } => {
                say(format!("{UNREAD} ({}): {}", count(*lines, "line"), path.display()))
            }
            Self::UnreadOutput { lines, saved: Err(reason) } => {
                say(format!("{UNREAD} ({}), and is lost: {reason}", count(*lines, "line")))
            }
            Self::DroppedUnmasked => say(
                "Earlier output held a secret and was not all saved, so it could not be masked and \
                 is left out.",
            ),
            Self::Screen { size, row, column } => {
                status(format!("Screen {size}, cursor at row {row}, column {column}."))
            }
            Self::Stopped { name, are_all_ended } => {
                let claim = if *are_all_ended { ", and all its processes" } else { "" };
                status(format!("Stopped session {}{claim}.", quote(name)))
            }
            Self::WasStopped => say("The session was stopped."),
            Self::Survivors(pids) => {
                CommandNote::Survivors(pids.len()).words(hints).and(list_of_pids(pids))
            }
            Self::MayHaveEscaped => {
                say("tailcap could not follow all its processes, so some may still be running.")
            }
            Self::KeeperKilled => say(
                "The tailcap process that held this session was killed, so the session's processes \
                 that could be found were ended.",
            ),
            Self::DaemonLost => say(
                "The last daemon was stopped or killed, and its sessions are gone; spill files \
                 remain.",
            ),
            Self::NoSessions => say("No sessions."),
            Self::NewerOutput => say("Newer output follows the first match, so go by the end.")
                .and(format!("To wait until it stops, add {}.", hints.argument("settle", 1))),
            Self::NotSettled => say("It has not been silent for long enough, so more may follow."),
            Self::NoNews(running) if running.is_empty() => {
                status("Nothing is running in any of them.")
            }
            Self::NoNews(running) => {
                let names: Vec<_> = running.iter().map(quote).collect();
                status(format!("Still running: {}.", shorten(&names.join(", "), 500)))
                    .and("Their output is still unread.")
            }
            Self::OthersLeft(number) => say(format!(
                "Left running, in other projects: {}.",
                count(*number as u64, "session")
            )),
            Self::NoneMatched => say("None has shown what you waited for."),
            Self::HungUp => status(
                "The old command did not end, so its connection was closed. It may still be \
                 running there.",
            ),
            Self::Restarted => say("Restarted."),
            Self::NotConnected { has_session: false } => {
                status("No shell was reached, so there is no session.")
            }
            Self::NotConnected { has_session: true } => {
                status("No shell was reached.").and(RECONNECTS)
            }
            Self::Connecting => status("Not connected yet."),
            Self::Connected(name) => say("Connected.")
                .and(format!("Run a command: `{}`.", SessionCalls { name, hints }.exec())),
            Self::NotRun => status("The command was not run."),
            Self::Unanswered => status(
                "The far shell has not begun the command yet, so the connection may be down.",
            ),
            Self::Dropped { was_running: true } => status(
                "The connection dropped before the command ended, so its real status is not \
                 known. It may have finished or still be running, and is not run again.",
            )
            .and(RECONNECTS),
            Self::Dropped { was_running: false } => {
                status("The connection dropped while nothing was running.").and(RECONNECTS)
            }
        }
    }
}

fn waiting(is_guess: bool) -> Words {
    status(if is_guess { "Still running, and it may want input." } else { "Waiting for input." })
}

const RECONNECTS: &str = "The next command connects anew.";
const UNREAD: &str = "Output from before this command was still unread";

fn bash_in_place_of(shell: &std::path::Path) -> Words {
    let name = quote(shell.file_name().unwrap_or(shell.as_os_str()));
    let is_zsh = Shell::of(shell) == Some(Shell::Zsh);
    say(format!("The session's shell is bash, not {name}.")).and(if is_zsh {
        "For zsh, set `shell` in the table [session] of tailcap's config.toml."
    } else {
        "Another shell can be the program that a session starts with."
    })
}

fn redirected(output: bool, errors: bool) -> Words {
    let (streams, undo) = match (output, errors) {
        (true, false) => ("output is", ">/dev/tty"),
        (false, _) => ("error is", "2>/dev/tty"),
        (true, true) => ("output and error are", "&>/dev/tty"),
    };
    say(format!("The shell's standard {streams} redirected."))
        .and(format!("To undo that, run `exec {undo}`."))
}

fn list_of_pids(pids: &[i32]) -> String {
    const SHOWN: usize = 10;
    let shown: Vec<_> = pids.iter().take(SHOWN).map(i32::to_string).collect();
    let more = if pids.len() > SHOWN { " ..." } else { "" };
    format!("Pids: {}{more}", shown.join(" "))
}

impl Finding {
    fn words(self) -> Words {
        match self {
            Self::Found => say("Matched the pattern."),
            Self::Absent => say("The pattern has not appeared."),
            Self::Behind => {
                say("The pattern may have appeared: there was no time to search all the output.")
                    .and("A simpler pattern is quicker.")
            }
            Self::Incomplete => say(
                "The pattern may have appeared: some output was not saved, and so could not be \
                 searched.",
            ),
        }
    }
}

/// The calls on one session that notes and errors suggest.
#[derive(Clone, Copy, Debug)]
pub struct SessionCalls<'a> {
    pub name: &'a str,
    pub hints: &'a Hints,
}

impl SessionCalls<'_> {
    /// A call that takes only the session's name.
    pub fn plain(self, action: &str) -> String {
        self.hints.session(action, self.name, ["", ""])
    }

    pub fn exec(self) -> String {
        self.hints.session("exec", self.name, [" COMMAND", " command=\"...\""])
    }

    pub fn send(self) -> String {
        self.hints.session(
            "send",
            self.name,
            [" TEXT --key Enter", " text=\"...\" keys=[\"Enter\"]"],
        )
    }

    fn ways_to_answer(self) -> String {
        let interrupt = self.hints.session("send", self.name, [" --key C-c", " keys=[\"C-c\"]"]);
        format!("Answer: `{}`. Interrupt: `{interrupt}`.", self.send())
    }

    pub fn next_steps(self) -> String {
        format!("Wait: `{}`. {}", self.plain("wait"), self.ways_to_answer())
    }
}
