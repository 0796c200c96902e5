//! All that a session holds. The other files here give it its methods.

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
use crate::options::Settings;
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
