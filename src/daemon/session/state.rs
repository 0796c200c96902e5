//! All that a session holds. The other files here give it its methods.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use bytes::Bytes;
use tokio::sync::broadcast;

use super::handle::{Goals, Responder};
use super::printed::Printed;
use super::search::FrameFinder;
use super::secrets::Masking;
use super::terminal::{Launch, Terminal};
use crate::capture::FilePipeline;
use crate::daemon::shared::Daemon;
use crate::inside::Cursor;
use crate::options::{OsText, Settings};
use crate::output::notes::Note;
use crate::session::marks::Redirected;
use crate::session::repl::Typist;
use crate::session::{StateMachine, WaitCondition};
use crate::sys::resource_limits::LimitHits;
use crate::term::{QueryFilter, Screen, Size};
use crate::upstream::Taps;

pub struct Session {
    pub daemon: Arc<Daemon>,
    pub launch: Launch,
    pub terminal: Terminal,
    pub machine: StateMachine,
    pub pipeline: FilePipeline,
    /// Those of the latest command, until its end is reported.
    pub taps: Taps,
    pub printed: Printed,
    pub masking: Masking,
    pub screen: Screen,
    /// The size that the agent chose, and the one in force, which may be a viewer's.
    pub own_size: Size,
    pub size: Size,
    pub waiters: Vec<Waiter>,
    /// One for each waiting call that has a pattern.
    pub frame_finders: Vec<Weak<Mutex<FrameFinder>>>,
    pub typing: Option<Typing>,
    /// The hint that the last reply gave, or `None` if there has been no reply since the command
    /// began.
    pub last_hint: Option<Hint>,
    /// Notes to add to the next reply that is delivered.
    pub notes: Vec<Note>,
    pub limit_hits: Option<LimitHits>,
    /// How much of a sandbox's news its replies have told.
    pub cursor: Cursor,
    /// Which of the shell's own streams did not lead to the terminal at its last prompt.
    pub redirected: Redirected,
    /// Whether the session has been stopped, so that only its last replies are left to send.
    pub is_stopped: bool,
    /// The output between typing a command and its start: its echo, and perhaps a background job's
    /// output.
    pub before_begin: Vec<u8>,
    /// Whether the prompt hook has reported an end that the mark in the prompt will repeat.
    pub expects_prompt: bool,
    pub viewers: Option<(broadcast::Sender<Bytes>, QueryFilter)>,
    pub started: Instant,
    pub last_command: Option<LastCommand>,
    /// `None` unless the shell is behind `--via`.
    pub far: Option<Far>,
    /// Whether the last reply was made while a program drew on the screen.
    pub has_shown_screen: bool,
    /// Whether its name is free again.
    pub is_unregistered: bool,
}

/// What `list` shows, and `restart` runs again.
#[derive(Clone)]
pub struct LastCommand {
    pub text: OsText,
    /// Where the shell was when it began.
    pub directory: Option<PathBuf>,
    pub upstream: bool,
}

#[derive(Default)]
pub struct Far {
    pub connection: Connection,
    pub has_connected: bool,
    /// Whether a command was running when the connection ended.
    pub was_running: bool,
    /// The command to run once the connection is open.
    pub pending: Option<(LastCommand, Settings)>,
    /// The line that started the last command. It is empty if that took several lines, whose echo
    /// cannot be told from other output.
    pub typed: String,
    /// Whether keys have been typed since the last command was.
    pub is_start_disturbed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Connection {
    /// No shell has answered yet. The output is that of `ssh` or its like, which may ask questions.
    #[default]
    Opening,
    SettingUp,
    Open,
    /// The shell has exited, with this status.
    Left(u8),
    /// tailcap is ending it.
    Closing,
    Dropped,
    /// It ended before a shell was ready.
    Failed,
}

/// Why the task ends.
pub enum StopReason {
    Stop(Box<Settings>, Responder),
    Abandoned,
    DaemonStops,
}

pub struct Waiter {
    pub condition: WaitCondition,
    pub goals: Goals,
    pub settings: Settings,
    pub responder: Responder,
    pub began: Instant,
    /// Whether it is one of several, and wants only an end, a prompt or its goal.
    pub wants_news: bool,
}

/// Which next step a reply suggested.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    Wait,
    Answer,
    TypeAtPrompt,
    Other,
}

/// An `exec` whose text is being typed, or has been typed and not yet answered.
pub struct Typing {
    pub typist: Typist,
    pub typed_at: Instant,
    pub next_look: Instant,
    /// Until the program has taken the last line, the prompt on the screen is the old one.
    pub has_new_line: bool,
}
