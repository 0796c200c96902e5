//! A session whose shell is behind `--via`: connecting, judging by the screen, and a connection's
//! end.

use std::time::Instant;

use nix::sys::signal::Signal;

use super::state::{Connection, Session};
use crate::daemon::SessionError;
use crate::failure::Failure;
use crate::output::Exit;
use crate::output::notes::{Note, SessionNote};
use crate::session::marks::Segment;
use crate::session::question::OpenLine;
use crate::session::{Activity, Event, Phase};

/// The status of a command whose connection ended with none, or with 0. It is ssh's own.
const DROPPED: Exit = Exit::Code(255);

impl Session {
    /// `None` for a shell on this machine.
    pub(super) fn connection(&self) -> Option<Connection> {
        self.far.as_ref().map(|far| far.connection)
    }

    pub(super) fn is_connecting(&self) -> bool {
        matches!(self.connection(), Some(Connection::Opening | Connection::SettingUp))
    }

    pub(super) fn is_at_far_prompt(&self) -> bool {
        self.far.is_some() && self.machine.phase() == Phase::Prompt
    }

    /// Whether its first connection has failed, so that there is nothing to keep.
    pub(super) fn has_failed_to_start(&self) -> bool {
        self.far
            .as_ref()
            .is_some_and(|far| far.connection == Connection::Failed && !far.has_connected)
    }

    /// Takes what concerns the connection, and gives back any other piece of the output.
    pub(super) fn take_far_piece(&mut self, piece: Segment) -> Option<Segment> {
        let Some(far) = &mut self.far else { return Some(piece) };
        match (piece, far.connection) {
            (Segment::Report(part), _) => self.terminal.reports.as_mut()?.push(part),
            (piece @ Segment::Output(_), Connection::Opening) => return Some(piece),
            (Segment::Prompt(_), Connection::Opening) => {
                far.connection = Connection::SettingUp;
                self.terminal.set_up_far_shell();
            }
            (end @ Segment::End(_), Connection::SettingUp) => {
                far.connection = Connection::Open;
                if std::mem::replace(&mut far.has_connected, true) {
                    self.note_new_shell();
                }
                if self.run_pending() {
                    return None;
                }
                self.notes.push(SessionNote::Connected(self.launch.name.clone()).into());
                return Some(end);
            }
            (Segment::Leaving(status), Connection::Open) => {
                far.connection = Connection::Left(status)
            }
            // Ctrl-C has thrown the typed line away.
            (end @ Segment::End(_), Connection::Open)
                if far.is_start_disturbed && self.machine.phase() == Phase::Starting =>
            {
                self.before_begin.clear();
                self.note_event(Event::CommandBegan);
                return Some(end);
            }
            (piece, Connection::Open | Connection::Closing) => return Some(piece),
            // The echo of the set-up, and what ssh says after the shell has left.
            (_, _) => {}
        }
        None
    }

    /// A command must not run after its call has gone.
    pub(super) fn drop_pending_without_call(&mut self) {
        if let Some(far) = self.far.as_mut().filter(|_| self.waiters.is_empty()) {
            far.pending = None;
        }
    }

    /// Once a command follows, the connection's having opened is no news.
    pub(super) fn forget_connecting(&mut self) {
        let is_of_connection =
            |note: &mut Note| matches!(note, Note::Session(SessionNote::Connected(_)));
        if self.notes.extract_if(.., is_of_connection).count() > 0 {
            self.note_event(Event::EndReported);
        }
    }

    /// Runs the command that waited for the connection, if there is one. Returns whether it ran.
    fn run_pending(&mut self) -> bool {
        let Some((command, settings)) = self.far.as_mut().and_then(|far| far.pending.take()) else {
            return false;
        };

        let ran = self.run_command(&command.text, command.directory.as_deref(), &settings);
        if ran.is_err() {
            self.notes.push(SessionNote::NotRun.into());
        }
        ran.is_ok()
    }

    /// How the command ended, given that the local end of the connection ended with `exit`.
    pub(super) fn end_connection(&mut self, exit: Exit) -> Exit {
        let Some(far) = &mut self.far else { return exit };
        far.connection = match far.connection {
            Connection::Left(status) => return Exit::Code(status),
            Connection::Closing | Connection::Dropped | Connection::Failed => return exit,
            Connection::Opening | Connection::SettingUp => Connection::Failed,
            Connection::Open => Connection::Dropped,
        };
        far.was_running = self.machine.phase() != Phase::Prompt;
        if matches!(exit, Exit::Code(1..)) { exit } else { DROPPED }
    }

    /// The note on a connection that has ended by itself.
    pub(super) fn note_on_connection(&self) -> Option<SessionNote> {
        let far = self.far.as_ref()?;
        match far.connection {
            Connection::Failed => {
                Some(SessionNote::NotConnected { has_session: far.has_connected })
            }
            Connection::Dropped => Some(SessionNote::Dropped { was_running: far.was_running }),
            Connection::Opening
            | Connection::SettingUp
            | Connection::Open
            | Connection::Closing
            | Connection::Left(_) => None,
        }
    }

    /// What the far side is doing. The local program always watches the keys, so only the screen
    /// can tell.
    pub(super) fn far_activity(&self) -> Activity {
        let is_answered =
            self.terminal.has_typed_all() && !self.machine.awaits_echo(Instant::now());
        match self.machine.phase() {
            _ if !is_answered || self.connection() == Some(Connection::SettingUp) => Activity::Busy,
            Phase::Starting | Phase::Exited => Activity::Busy,
            Phase::Prompt => Activity::Reading,
            Phase::Running if self.screen.is_full_screen() => Activity::FullScreen,
            Phase::Running if self.shown_prompt().is_some() => Activity::TakingKeys,
            Phase::Running => match OpenLine::of(&self.screen.before_cursor()) {
                OpenLine::Password => Activity::AsksPassword,
                OpenLine::Question => Activity::Listening,
                OpenLine::Progress | OpenLine::Other => Activity::Busy,
            },
        }
    }

    /// Signals the foreground processes. Behind a connection, only a key can do that.
    pub(super) fn signal_command(&mut self, signal: Signal) -> Result<(), Failure> {
        if self.connection() != Some(Connection::Open) {
            return self.terminal.signal_foreground(signal);
        }
        let keys = [(Signal::SIGINT, "\x03"), (Signal::SIGQUIT, "\x1c"), (Signal::SIGTSTP, "\x1a")];
        let (_, key) =
            keys.into_iter().find(|(own, _)| *own == signal).ok_or(SessionError::NoKeyForSignal)?;
        self.type_in(vec![key.into()])
    }
}
