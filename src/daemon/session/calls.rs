//! What each call does to a session, before any waiting.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use tokio::sync::oneshot;

use super::handle::{Action, Answer, Responder};
use super::state::{Session, StopReason, Waiter};
use super::task::new_pipeline;
use super::terminal::Terminal;
use crate::command::CommandLine;
use crate::daemon::SessionError;
use crate::failure::Failure;
use crate::options::{OsText, SendRequest, Settings, Waiting};
use crate::output::Reply;
use crate::output::notes::{Note, SessionCalls, SessionNote};
use crate::protocol::Sent;
use crate::session::{Call, Event, Phase};
use crate::sys::signals;
use crate::term::Key;
use crate::text::shorten;
use crate::upstream::Taps;

const MAX_WAITERS: usize = 16;

/// A viewer sees this much of each command that the agent runs.
const COMMAND_SHOWN: usize = 2000;

/// How far a call has got once the session has acted on it.
enum Progress {
    Answered(Box<Sent>),
    /// It waits for the command's end, a prompt or its pattern, until the deadline.
    Waiting(Call, Instant),
    Stopping,
}

impl Session {
    pub(super) async fn serve_call(
        &mut self,
        super::Call { action, goals, settings, caller, notes, .. }: super::Call,
        responder: Responder,
    ) -> Option<StopReason> {
        self.notes.extend(notes.into_iter().map(Note::from));
        self.frame_finders
            .extend(goals.search.as_ref().map(|search| Arc::downgrade(&search.frames)));
        let progress = match self.mask_for(&settings, &caller) {
            Ok(()) => self.act(&action, &settings).await,
            Err(failure) => Err(failure),
        };
        match progress {
            Ok(Progress::Stopping) => return Some(StopReason::Stop(settings.into(), responder)),
            Ok(Progress::Answered(message)) => {
                drop(
                    responder
                        .send(Ok(Answer { message: *message, delivered: oneshot::channel().0 })),
                );
            }
            Ok(Progress::Waiting(call, deadline)) => {
                let condition = self.machine.condition(call, deadline, !goals.is_empty());
                self.waiters.push(Waiter { condition, goals, settings, responder });
            }
            Err(failure) => drop(responder.send(Err(failure))),
        }
        None
    }

    async fn act(&mut self, action: &Action, settings: &Settings) -> Result<Progress, Failure> {
        let wait =
            |call, waiting: &Waiting| Progress::Waiting(call, Instant::now() + waiting.longest());
        Ok(match action {
            Action::Exec(exec) => {
                self.admit_waiter()?;
                self.masking.refuse_markers(&CommandLine::of_script(&exec.command))?;
                self.exec(&exec.command, settings).await?;
                wait(Call::Exec, &exec.waiting)
            }
            Action::Send(send) => {
                self.admit_waiter()?;
                self.masking.refuse_markers(&CommandLine::of_script(
                    send.text.clone().unwrap_or_default(),
                ))?;
                self.adopt_settings(settings);
                self.send(send, settings)?;
                wait(Call::Send, &send.waiting)
            }
            Action::Wait(request) => {
                self.admit_waiter()?;
                self.adopt_settings(settings);
                wait(Call::Wait, &request.waiting)
            }
            Action::Screen => Progress::Answered(self.show_screen(settings).into()),
            Action::Signal(request) => {
                self.check_alive(settings)?;
                self.terminal.signal_foreground(signals::parse(&request.signal)?)?;
                self.stop_typing();
                self.empty_answer(settings)
            }
            Action::Resize(request) => {
                self.own_size =
                    request.size.parse().map_err(|problem| SessionError::BadSize { problem })?;
                self.resize(self.own_size)?;
                self.empty_answer(settings)
            }
            Action::Stop => Progress::Stopping,
        })
    }

    /// Checks, before anything is typed, that one more call can wait.
    fn admit_waiter(&mut self) -> Result<(), Failure> {
        self.waiters.retain(|waiter| !waiter.responder.is_closed());
        if self.waiters.len() >= MAX_WAITERS {
            return Err(SessionError::TooManyWaiters { limit: MAX_WAITERS }.into());
        }
        Ok(())
    }

    /// Applies this call's limits and spill settings to the coming output, unless there is unread
    /// output already.
    fn adopt_settings(&mut self, settings: &Settings) {
        if self.pipeline.is_empty() {
            self.restart_pipeline(settings);
        }
    }

    /// Makes the empty reply to a signal or a resize. Either counts as input, since the program may
    /// react to it.
    fn empty_answer(&mut self, settings: &Settings) -> Progress {
        self.note_event(Event::Input);
        Progress::Answered(Box::new(
            Ok(Reply::notice(&settings.limits, None::<SessionNote>)).into(),
        ))
    }

    fn named<'a>(&'a self, settings: &'a Settings) -> SessionCalls<'a> {
        SessionCalls { name: &self.launch.name, hints: &settings.limits.hints }
    }

    fn check_alive(&self, settings: &Settings) -> Result<(), Failure> {
        if self.machine.phase() == Phase::Exited {
            let session = self.named(settings);
            let ended = if self.is_shell() {
                SessionError::ShellEnded(session)
            } else {
                SessionError::ProgramEnded(session)
            };
            return Err(ended.into());
        }
        Ok(())
    }

    fn send(
        &mut self,
        SendRequest { text, keys, .. }: &SendRequest,
        settings: &Settings,
    ) -> Result<(), Failure> {
        self.check_alive(settings)?;
        let mut typed =
            Vec::from_iter(text.as_ref().map(|text| Bytes::copy_from_slice(text.as_bytes())));
        for key in keys {
            typed.push(key.parse::<Key>()?.bytes(self.screen.application_cursor_keys()).into());
        }
        if let Some(line) =
            text.as_ref().filter(|_| self.is_shell() && self.machine.phase() == Phase::Prompt)
        {
            self.begin_command(CommandLine::of_script(line));
        }
        self.type_in(typed)
    }

    async fn exec(&mut self, command: &OsText, settings: &Settings) -> Result<(), Failure> {
        if command.as_bytes().contains(&0) {
            return Err(SessionError::NulInCommand.into());
        }
        self.catch_up();
        self.answer_waiters().await;
        if self.machine.phase() == Phase::Running {
            self.adopt_settings(settings);
            if self.type_at_prompt(command.as_bytes()).await? {
                return Ok(());
            }
        }
        let Some(shell) = self.launch.program.shell() else {
            return Err(SessionError::NotAShell(self.named(settings)).into());
        };
        let unreported = self.machine.unreported_end();
        match self.machine.phase() {
            Phase::Starting | Phase::Running => {
                return Err(SessionError::Busy(self.named(settings)).into());
            }
            Phase::Exited => self.replace_shell().await?,
            Phase::Prompt => {}
        }
        let (script, taps) = Taps::open(&command.0, settings);
        self.terminal.run_script(script.as_encoded_bytes(), |path| shell.line_to_run(path))?;
        self.last_hint = None;
        self.note_event(Event::CommandTyped);
        self.limit_hits = self.daemon.policy.limit_hits();
        self.notes
            .extend(unreported.map(|end| SessionNote::UnreportedStatus(end.exit.status()).into()));
        self.set_unread_aside();
        let mut earlier = std::mem::replace(&mut self.pipeline, new_pipeline(settings, self.size));
        self.pipeline.count_masked_in(&mut earlier);
        if let Some(secrets) = self.masking.secrets() {
            self.pipeline.set_secrets(secrets);
        }
        self.begin_command(CommandLine::of_script(command));
        self.taps = taps;
        self.taps.start(settings, self.masking.secrets());
        let shown = shorten(&command.0.to_string_lossy(), COMMAND_SHOWN);
        let shown = shown
            .replace(|c: char| c.is_control() && !"\t\n".contains(c), "?")
            .replace('\n', "\r\n");
        self.draw(format!("\r\x1b[K{}$ {shown}\r\n", self.launch.name).as_bytes());
        Ok(())
    }

    async fn replace_shell(&mut self) -> Result<(), Failure> {
        self.end_processes().await;
        let remains = self.terminal.remains.clone().unwrap_or_default();
        if !remains.survivors.is_empty() {
            self.notes.push(SessionNote::Survivors(remains.survivors).into());
        }
        self.launch.caller.cwd.take_if(|cwd| !cwd.as_path().is_dir());
        let restore = self.terminal.reports.as_ref().map(|reports| reports.commands_to_restore());
        let restore = restore.unwrap_or_default();
        self.terminal =
            Terminal::launch(&self.launch, &restore, self.size, &self.daemon.policy).await?;
        self.mask_exports();
        let state = self.terminal.reports.as_ref().map(|reports| reports.latest());
        self.notes.extend(
            state.map(|state| SessionNote::NewShell { directory: state.directory.clone() }.into()),
        );
        // Reset the screen, so that the new shell does not inherit modes that the last program left
        // on.
        self.draw(b"\x1bc");
        Ok(())
    }

    /// Moves unread output into a note or a file, because `exec` returns only its own command's
    /// output.
    pub(super) fn set_unread_aside(&mut self) {
        /// The most notes kept, so that they do not pile up when replies are never delivered.
        const NOTES_KEPT: usize = 6;
        /// Output up to this length, such as bash's message that a job has ended, is quoted in the
        /// note. It is not worth a file and another call.
        const QUOTED_WHOLE: usize = 160;
        self.pipeline.finish(|text| self.printed.push(text));
        self.printed.history.end_line();
        self.printed.mark_all_read();
        if let Some(text) = self.pipeline.short_text(QUOTED_WHOLE).filter(|text| !text.is_empty()) {
            self.notes.push(SessionNote::UnreadText(text).into());
        } else if !self.pipeline.is_empty() {
            let lines = self.pipeline.totals().0;
            let saved = self.pipeline.save();
            self.notes.push(SessionNote::UnreadOutput { lines, saved: saved.clone() }.into());
            self.sweep_after(saved.ok());
        }
        self.notes.drain(..self.notes.len().saturating_sub(NOTES_KEPT));
    }
}
