//! How a call ended, and the exit status that says so.

use serde::{Deserialize, Serialize};

/// The exit statuses that come from tailcap itself, and not from the command.
pub(crate) mod status {
    pub const NO_MATCH: u8 = 1;
    pub const TOOL_ERROR: u8 = 2;
    pub const STILL_RUNNING: u8 = 75;
    pub const TIMED_OUT: u8 = 124;
    pub const OWN_FAILURE: u8 = 125;
    pub const NOT_EXECUTABLE: u8 = 126;
    pub const NOT_FOUND: u8 = 127;
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Exit {
    Code(u8),
    Signal(u8),
}

impl Exit {
    pub fn status(self) -> u8 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => signal.saturating_add(128),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Exited,
    TimedOut,
    Running,
    WaitingForInput,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Exited => "exited",
            Self::TimedOut => "timed_out",
            Self::Running => "running",
            Self::WaitingForInput => "waiting_for_input",
        }
    }
}

/// The JSON fields that describe the command rather than its output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub state: Option<State>,
    pub exit_code: Option<u8>,
    pub signal: Option<u8>,
    pub duration_ms: Option<u64>,
    /// For a call with `--until`, `--port` or `--settle`: whether that was met.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matched: Option<bool>,
    /// Whether the state `waiting_for_input` is only a guess.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guess: bool,
}

impl Outcome {
    pub fn exited(exit: Exit) -> Self {
        let signal = match exit {
            Exit::Signal(signal) => Some(signal),
            Exit::Code(_) => None,
        };
        Self {
            state: Some(State::Exited),
            exit_code: Some(exit.status()),
            signal,
            ..Self::default()
        }
    }

    pub fn timed_out() -> Self {
        Self { exit_code: Some(status::TIMED_OUT), ..Self::in_state(State::TimedOut) }
    }

    pub fn in_state(state: State) -> Self {
        Self { state: Some(state), ..Self::default() }
    }

    pub fn after(self, elapsed: std::time::Duration) -> Self {
        Self { duration_ms: elapsed.as_millis().try_into().ok(), ..self }
    }

    /// Whether the command exited by itself. A signal or a timeout does not count, since those have
    /// notes of their own.
    pub fn is_plain_exit(&self) -> bool {
        self.state == Some(State::Exited) && self.signal.is_none()
    }

    /// Whether the command may not have had the chance to flush its buffers. A shell reports a
    /// child's death by a signal as 128 and the signal's number.
    pub fn is_cut_short(&self) -> bool {
        // Left out are the signals that end no process, SIGPIPE, which only says that a reader had
        // enough, and SIGHUP, whose 129 is also how git answers a bad option.
        let is_fatal_signal = |code| matches!(code, 130..=140 | 142 | 143 | 152 | 153 | 159);
        !self.is_plain_exit() || self.exit_code.is_some_and(is_fatal_signal)
    }

    pub fn is_unfinished(&self) -> bool {
        matches!(self.state, Some(State::Running | State::WaitingForInput))
    }

    /// The status with which the client process exits.
    pub fn status(&self) -> u8 {
        if self.is_unfinished() { status::STILL_RUNNING } else { self.exit_code.unwrap_or(0) }
    }
}
