//! What each call does to a session, before any waiting.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;

use super::handle::{Action, Answer, Responder};
use super::state::{Session, StopReason, Waiter};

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

const MAX_WAITERS: usize = 16;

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
            Ok(()) if goals.port.is_some() && self.far.is_some() => {
                Err(SessionError::PortOfFarShell.into())
            }
            Ok(()) => self.act(&action, &settings).await,
            Err(failure) => Err(failure),
        };
        match progress {
            Ok(Progress::Stopping) => return Some(StopReason::Stop(settings.into(), responder)),
            Ok(Progress::Answered(message)) => {
                drop(responder.send(Ok(Answer::unconfirmed(*message))));
            }
            Ok(Progress::Waiting(call, deadline)) => {
                let condition = self.machine.condition(call, deadline, !goals.is_empty());
                self.waiters.push(Waiter {
                    condition,
                    goals,
                    settings,
                    responder,
                    began: Instant::now(),
                    wants_news: matches!(action, Action::WaitForNews(_)),
                });
            }
            Err(failure) => drop(responder.send(Err(failure))),
        }
        None
    }

    async fn act(&mut self, action: &Action, settings: &Settings) -> Result<Progress, Failure> {
        let wait =
            |call, waiting: &Waiting| Progress::Waiting(call, Instant::now() + waiting.longest());
        Ok(match action {
            Action::Exec(exec) if exec.via.is_some() && exec.via != self.launch.via => {
                return Err(SessionError::OtherVia.into());
            }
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
            Action::Wait(waiting) | Action::WaitForNews(waiting) => {
                self.admit_waiter()?;
                self.adopt_settings(settings);
                wait(Call::Wait, waiting)
            }
            Action::Restart(waiting) => {
                self.admit_waiter()?;
                self.restart(waiting.port, settings).await?;
                wait(Call::Exec, waiting)
            }
            Action::Screen => Progress::Answered(self.show_screen(settings).into()),
            Action::Signal(request) => {
                self.check_alive(settings)?;
                self.signal_command(signals::parse(&request.signal)?)?;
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

    pub(super) fn named<'a>(&'a self, settings: &'a Settings) -> SessionCalls<'a> {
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
            self.remember(line, None, false);
        }
        self.type_in(typed)
    }

    async fn exec(&mut self, command: &OsText, settings: &Settings) -> Result<(), Failure> {
        if command.as_bytes().contains(&0) {
            return Err(SessionError::NulInCommand.into());
        }
        self.catch_up();
        self.answer_waiters().await;
        if self.machine.phase() == Phase::Running && !self.is_connecting() {
            self.adopt_settings(settings);
            if self.type_at_prompt(command.as_bytes()).await? {
                return Ok(());
            }
        }
        if !self.is_shell() {
            return Err(SessionError::NotAShell(self.named(settings)).into());
        }
        self.run_in_shell(command, None, settings).await
    }
}
