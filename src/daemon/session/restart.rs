//! `restart`: ending what runs in a session, and running it again.

use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::time::{Instant, timeout_at};

use super::port::PortWatch;
use super::state::{Connection, Session};
use crate::command::CommandLine;
use crate::daemon::SessionError;
use crate::daemon::keeper::Program;
use crate::failure::Failure;
use crate::options::Settings;
use crate::output::notes::SessionNote;
use crate::session::{Event, Phase};
use crate::sys::tree::RECHECK;

/// How long a command has to act on one signal before it gets the next.
const GRACE: Duration = Duration::from_secs(2);

impl Session {
    pub(super) async fn restart(
        &mut self,
        port: Option<u64>,
        settings: &Settings,
    ) -> Result<(), Failure> {
        self.catch_up();
        if let Program::Other(argv) = self.launch.program.clone() {
            self.end_processes().await;
            self.answer_waiters().await;
            self.note_event(Event::EndReported);
            self.replace_program().await?;
            self.begin_turn(CommandLine::of_program(argv, settings.shell.as_path()), settings);
            self.note_event(Event::CommandBegan);
        } else {
            let last = self
                .last_command
                .clone()
                .ok_or(SessionError::NothingToRestart(self.named(settings)))?;
            if self.is_command_running() && !self.is_connecting() {
                self.end_command().await;
                self.answer_waiters().await;
                self.note_event(Event::EndReported);
                self.drop_echo_of_interrupt(settings);
            }
            if let Some(mut watch) = port.map(PortWatch::new).transpose()? {
                // The call would take the old server for the new one.
                watch.look(&self.terminal);
                if watch.is_listening {
                    return Err(SessionError::PortStillHeld(watch.port).into());
                }
            }
            let settings = Settings { upstream: last.upstream, ..settings.clone() };
            self.run_in_shell(&last.text, last.directory.as_deref(), &settings).await?;
        }
        self.notes.push(SessionNote::Restarted.into());
        Ok(())
    }

    /// The echo of our own Ctrl-C is not worth a note.
    fn drop_echo_of_interrupt(&mut self, settings: &Settings) {
        if self.pipeline.short_text(8).is_some_and(|text| matches!(text.trim(), "" | "^C")) {
            self.restart_pipeline(settings);
        }
    }

    fn is_command_running(&self) -> bool {
        matches!(self.machine.phase(), Phase::Starting | Phase::Running)
    }

    /// Asks as Ctrl-C does, and then more firmly. If no signal ends it, the shell goes too.
    async fn end_command(&mut self) {
        let is_far = self.connection() == Some(Connection::Open);
        let signals: &[_] = if is_far {
            &[Signal::SIGINT, Signal::SIGQUIT]
        } else {
            &[Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL]
        };
        let group = self.terminal.command_group().filter(|_| !is_far);
        if !is_far {
            // Otherwise the shell would go on to the next command of a list.
            self.terminal.interrupt_shell();
        }
        for signal in signals {
            match group {
                // A server may outlast the `npm` that started it, and would keep its port.
                Some(group) if !self.is_command_running() => _ = killpg(group, *signal),
                _ if self.terminal.command_group().is_none()
                    && !is_far
                    && *signal != Signal::SIGINT => {}
                _ => _ = self.signal_command(*signal),
            }
            if self.ends_within_grace(group).await {
                return;
            }
        }
        if self.is_command_running() {
            self.notes.extend(is_far.then(|| SessionNote::HungUp.into()));
            self.end_processes().await;
        }
    }

    async fn ends_within_grace(&mut self, group: Option<Pid>) -> bool {
        let deadline = Instant::now() + GRACE;
        while self.is_command_running() || group.is_some_and(|group| self.terminal.has_group(group))
        {
            if Instant::now() >= deadline {
                return false;
            }
            if let Ok(event) = timeout_at(Instant::now() + RECHECK, self.terminal.next()).await {
                self.handle_event(event).await;
            }
        }
        true
    }
}
