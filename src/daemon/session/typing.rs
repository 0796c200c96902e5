//! `exec` while an interpreter or a debugger is at its prompt.

use std::time::{Duration, Instant};

use tokio::time::timeout;

use super::state::{Connection, Session, Typing};
use crate::command::CommandLine;
use crate::failure::Failure;
use crate::output::notes::SessionNote;
use crate::session::question::OpenLine;
use crate::session::repl::{Editor, Prompt, Typist};
use crate::session::{Activity, Phase};

/// The bounds on the time between two looks for the next prompt.
const SOONEST_LOOK: Duration = Duration::from_millis(2);
const LATEST_LOOK: Duration = Duration::from_millis(100);

/// How long `exec` waits for the first prompt of a program that has just been started.
const START_TIME: Duration = Duration::from_secs(10);

impl Session {
    /// The prompt at which a program other than the session's shell is waiting, given what a poll
    /// has found.
    pub(super) fn prompt(&self, activity: Activity) -> Option<Prompt> {
        let is_waiting = match activity {
            Activity::Reading | Activity::TakingKeys => true,
            Activity::Listening => !self.terminal.reads_by_line(),
            Activity::Busy | Activity::FullScreen | Activity::Password | Activity::AsksPassword => {
                false
            }
        };
        let is_own_read = self.is_shell()
            && self.terminal.is_leader_in_foreground()
            && self.terminal.reads_by_line();
        let is_old = self.typing.as_ref().is_some_and(|typing| !typing.has_new_line);
        let is_possible = self.machine.phase() == Phase::Running && !self.screen.is_full_screen();
        if is_waiting && is_possible && !is_own_read && !is_old {
            self.shown_prompt()
        } else {
            None
        }
    }

    pub(super) fn shown_prompt(&self) -> Option<Prompt> {
        Prompt::shown(&self.screen.before_cursor(), self.screen.takes_pastes())
    }

    /// Polls first and reads afterwards, so that all that the program printed before it began to
    /// wait is known.
    pub(super) fn look(&mut self) -> Activity {
        // Until ssh has a connection, it asks its own questions here, by whole lines.
        let is_local = self.far.is_none()
            || (self.connection() == Some(Connection::Opening) && self.terminal.reads_by_line());
        let polled =
            if is_local { Some(self.terminal.poll(self.screen.is_full_screen())) } else { None };
        self.catch_up();
        let Some(activity) = polled else { return self.far_activity() };
        // Such a program may only be passing keys on, as ssh does.
        if !matches!(activity, Activity::TakingKeys | Activity::Listening)
            || self.shown_prompt().is_some()
        {
            return activity;
        }
        match OpenLine::of(&self.screen.before_cursor()) {
            OpenLine::Password if !self.machine.awaits_echo(Instant::now()) => {
                Activity::AsksPassword
            }
            OpenLine::Password | OpenLine::Progress => Activity::Busy,
            OpenLine::Other if self.is_connecting() => Activity::Busy,
            OpenLine::Other if self.typing.is_some() => Activity::Listening,
            OpenLine::Question | OpenLine::Other => activity,
        }
    }

    /// Starts to type `text` if a program is at its prompt, and returns whether one is.
    pub(super) async fn type_at_prompt(&mut self, text: &[u8]) -> Result<bool, Failure> {
        let began = Instant::now();
        let mut questions = 0;
        let prompt = loop {
            let activity = self.look();
            if let Some(prompt) = self.prompt(activity).filter(|_| !self.has_lines_to_type()) {
                break prompt;
            }
            // A program at its prompt may wake for a moment, and one that is starting has none yet.
            let shows_prompt = self.shown_prompt().is_some();
            let is_starting = !self.is_shell() && self.last_hint.is_none();
            let patience =
                if is_starting { START_TIME } else { u32::from(shows_prompt) * 5 * LATEST_LOOK };
            let is_asking = matches!(
                activity,
                Activity::Reading
                    | Activity::Password
                    | Activity::AsksPassword
                    | Activity::FullScreen
            );
            questions = if is_asking { questions + 1 } else { 0 };
            if self.machine.phase() != Phase::Running
                || questions > 2
                || began.elapsed() >= patience
            {
                return Ok(false);
            }
            if let Ok(event) = timeout(LATEST_LOOK / 4, self.terminal.next()).await {
                self.handle_event(event).await;
            }
        };
        self.pipeline.set_command(CommandLine::default(), None);
        let now = Instant::now();
        let typing = Typing {
            typist: Typist::new(text, prompt),
            typed_at: now,
            next_look: now,
            has_new_line: false,
        };
        self.type_line(typing, prompt).map(|()| true)
    }

    fn type_line(&mut self, mut typing: Typing, prompt: Prompt) -> Result<(), Failure> {
        let editor = Editor {
            is_absent: self.terminal.reads_by_line(),
            takes_pastes: self.screen.takes_pastes(),
        };
        self.typing = None;
        self.type_in(vec![typing.typist.next_keys(prompt, editor).into()])?;
        let now = Instant::now();
        self.typing = Some(Typing {
            typed_at: now,
            next_look: now + SOONEST_LOOK,
            has_new_line: false,
            ..typing
        });
        Ok(())
    }

    pub(super) fn has_lines_to_type(&self) -> bool {
        self.typing.as_ref().is_some_and(|typing| typing.typist.lines_left() > 0)
    }

    /// Types the next line if the program is ready for it. Returns when to look again.
    pub(super) fn go_on_typing(&mut self) -> Option<Instant> {
        let now = Instant::now();
        let is_over = !self.has_lines_to_type() && self.waiters.is_empty();
        // The last line may have started something that runs for days.
        self.typing.take_if(|typing| is_over && now - typing.typed_at > START_TIME);
        let typing = self.typing.as_mut()?;
        if now >= typing.next_look {
            typing.next_look = now + ((now - typing.typed_at) / 4).clamp(SOONEST_LOOK, LATEST_LOOK);
            let activity = self.look();
            if let Some(prompt) = self.prompt(activity)
                && let Some(typing) =
                    self.typing.take().filter(|typing| typing.typist.has_more(prompt))
            {
                let left = typing.typist.lines_left();
                if let Err(failure) = self.type_line(typing, prompt) {
                    self.notes.push(
                        SessionNote::NotTyped { lines: left, reason: Some(failure.message) }.into(),
                    );
                }
            }
        }
        self.typing.as_ref().map(|typing| typing.next_look)
    }

    /// Gives up the lines that are left, because the program has ended, asks a question, or gets
    /// other input.
    pub(super) fn stop_typing(&mut self) {
        let left = self.typing.take().map_or(0, |typing| typing.typist.lines_left());
        if left > 0 {
            self.notes.push(SessionNote::NotTyped { lines: left, reason: None }.into());
        }
    }

    /// Corrects what a poll has found by what the screen shows. `ends_at_prompt` is true for a call
    /// that waits for nothing but the next prompt.
    pub(super) fn judge_for_prompt(&self, activity: Activity, ends_at_prompt: bool) -> Activity {
        match (self.prompt(activity), &self.typing) {
            (Some(prompt), Some(typing)) if typing.typist.has_more(prompt) => Activity::Busy,
            (Some(_), _) if ends_at_prompt => Activity::Reading,
            // An event loop watches the terminal while it works, but then it asks for nothing.
            (None, Some(typing))
                if matches!(activity, Activity::TakingKeys | Activity::Listening)
                    && (!typing.has_new_line || self.screen.before_cursor().is_empty()) =>
            {
                Activity::Busy
            }
            _ => activity,
        }
    }
}
