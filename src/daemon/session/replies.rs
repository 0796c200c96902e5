//! Answering the calls that wait on a session. Output counts as read only once it is delivered.

use std::path::PathBuf;
use std::time::Instant;

use tokio::sync::oneshot;

use super::task::{Farewell, Session, new_capture, roomy};
use super::{Answer, Answerer};
use crate::output::session_notes::{self, SessionNotes};
use crate::output::{Context, Exit, Outcome, Reply, State, notes};
use crate::session::pattern::Pattern;
use crate::session::{Event, Goal, Phase, Standing, Verdict};
use crate::sys::{signals, sweep};
use crate::tools::capture::{Capture, Shaping};

/// A reply may read its file again, for errors or for a wider limit. With more output than this,
/// it is made off the thread that serves every session.
const REPLIED_IN_PLACE: u64 = 1 << 20;

pub(super) struct Waiter {
    pub goal: Goal,
    pub pattern: Option<Pattern>,
    pub shaping: Shaping,
    pub answerer: Answerer,
}

impl Session {
    /// Replies to each waiter whose time has come, the oldest first, and says when to ask again.
    pub(super) async fn answer_waiters(&mut self) -> Option<Instant> {
        let mut wake_at: Option<Instant> = None;
        for mut waiter in std::mem::take(&mut self.waiters) {
            if waiter.answerer.is_closed() {
                continue;
            }
            match self.judge(&mut waiter) {
                Ok(standing) => {
                    let context = self.context(standing, &waiter);
                    match (self.deliver(&waiter.shaping, context, waiter.answerer).await, standing) {
                        (true, Standing::Ended(_)) => self.note_event(Event::EndReported),
                        (true, Standing::WaitingForInput { .. }) => self.note_event(Event::PromptReported),
                        _ => {}
                    }
                }
                Err(later) => {
                    wake_at = Some(wake_at.map_or(later, |earlier| earlier.min(later)));
                    self.waiters.push(waiter);
                }
            }
        }
        wake_at
    }

    /// What to reply, or when to ask again.
    fn judge(&mut self, waiter: &mut Waiter) -> Result<Standing, Instant> {
        let now = Instant::now();
        loop {
            if let Some(pattern) = waiter.pattern.as_mut().filter(|_| waiter.goal.pattern_found != Some(true))
            {
                let is_on_screen =
                    self.screen.is_full_screen() && pattern.is_in(&self.screen.lines().join("\n"));
                waiter.goal.pattern_found =
                    Some(is_on_screen || pattern.is_found(&self.unread, &self.capture.pending()));
            }
            match self.machine.judge(&waiter.goal, now) {
                // A shell at an empty prompt reads the terminal, but has nothing to answer or interrupt.
                Verdict::Reply(Standing::WaitingForInput { .. })
                    if self.machine.phase() == Phase::Prompt && !self.terminal.has_open_line() =>
                {
                    return Ok(Standing::Idle(self.machine.last_end()));
                }
                Verdict::Reply(standing) => return Ok(standing),
                Verdict::AskAgainAt(later) => return Err(later),
                Verdict::Look => {
                    // In this order: what was printed before the program began to wait is in the reply.
                    let sighting = self.terminal.look(self.screen.is_full_screen());
                    self.catch_up();
                    self.machine.handle(Event::Looked(sighting), now);
                }
            }
        }
    }

    fn context(&self, standing: Standing, waiter: &Waiter) -> Context {
        let about = SessionNotes { name: &self.launch.name, hints: &waiter.shaping.limits.hints };
        let (elapsed, mut notes) = (self.machine.running_for(Instant::now()), Vec::new());
        let outcome = match standing {
            Standing::Running => {
                notes.push(about.running(elapsed));
                Outcome::in_state(State::Running).after(elapsed)
            }
            Standing::WaitingForInput { password } => {
                notes.push(about.waiting(password));
                Outcome::in_state(State::WaitingForInput).after(elapsed)
            }
            Standing::Ended(end) => {
                if let Exit::Signal(signal) = end.exit {
                    notes.push(notes::killed(&signals::name(signal), end.exit.status()));
                }
                if self.machine.phase() == Phase::Gone {
                    notes.push(session_notes::program_ended(self.is_shell(), end.exit.status()));
                }
                Outcome::exited(end.exit).after(end.took)
            }
            Standing::Idle(end) => {
                notes.push(session_notes::idle(end.map(|end| end.exit.status())));
                Outcome::exited(end.map_or(Exit::Code(0), |end| end.exit))
            }
        };
        if outcome.is_unfinished() && self.screen.is_full_screen() {
            notes.push(about.full_screen());
        }
        if waiter.goal.pattern_found == Some(false) {
            notes.push(session_notes::PATTERN_NOT_FOUND.to_owned());
        }
        notes.extend(self.pressure.iter().flat_map(|pressure| pressure.notes_since()));
        Context { outcome, notes }
    }

    /// The terminal is not read until the client has the reply or has failed to take it, so that
    /// nothing can fall between this reply and the next.
    async fn deliver(&mut self, shaping: &Shaping, mut context: Context, answerer: Answerer) -> bool {
        context.notes.extend(self.notes.iter().cloned());
        self.capture.flush(|text| self.unread.push(text));
        let reply = self.make_reply(shaping, context).await;
        let made = reply.extent().spill_path.as_ref().map(PathBuf::from);
        let (delivered, confirmation) = oneshot::channel();
        let answer = Answer { message: Ok(reply).into(), delivered };
        if answerer.send(Ok(answer)).is_err() || confirmation.await.is_err() {
            return false;
        }
        self.sweep_after(made);
        self.capture.restart(&roomy(shaping.clone()));
        self.unread.clear();
        self.notes.clear();
        self.pressure = self.daemon.policy.pressure();
        true
    }

    async fn make_reply(&mut self, shaping: &Shaping, context: Context) -> Reply {
        if self.capture.totals().1 <= REPLIED_IN_PLACE {
            return self.capture.reply(shaping, context);
        }
        let stand_in = new_capture(shaping.clone(), self.size);
        let (work, job) = std::sync::mpsc::channel::<(Capture, Shaping, Context)>();
        let (done, result) = oneshot::channel();
        let thread = std::thread::Builder::new().spawn(move || {
            if let Ok((mut capture, shaping, context)) = job.recv() {
                drop(done.send((capture.reply(&shaping, context), capture)));
            }
        });
        // Where tasks have run out, the others wait after all.
        if thread.is_ok()
            && work
                .send((std::mem::replace(&mut self.capture, stand_in), shaping.clone(), context.clone()))
                .is_ok()
            && let Ok((reply, capture)) = result.await
        {
            self.capture = capture;
            return reply;
        }
        self.capture.reply(shaping, context)
    }

    pub(super) fn sweep_after(&self, made: Option<PathBuf>) {
        if let Some(made) = made {
            let spill = self.capture.spill().clone();
            // Where no thread can be had, the next spill tries again.
            let _ = std::thread::Builder::new().spawn(move || sweep::sweep(&spill, Some(&made), None));
        }
    }

    /// The last replies, once every process has ended.
    pub(super) async fn say_farewell(&mut self, farewell: Farewell) {
        if !matches!(farewell, Farewell::Abandoned) {
            let stopped_by = if let Farewell::DaemonStops = farewell {
                notes::DAEMON_STOPPED
            } else {
                session_notes::STOPPED
            };
            self.notes.extend(self.waiters.first().map(|_| stopped_by.to_owned()));
        }
        self.answer_waiters().await;
        match farewell {
            Farewell::Stop(request, answerer) => {
                let stopped =
                    SessionNotes { name: &self.launch.name, hints: &request.limits.hints }.stopped();
                self.deliver(
                    &request.shaping(),
                    Context { notes: vec![stopped], ..Context::default() },
                    answerer,
                )
                .await;
            }
            Farewell::DaemonStops if !self.capture.is_empty() => {
                tracing::info!(session = self.launch.name, file = ?self.capture.save().ok(), "saved its unread output");
            }
            Farewell::DaemonStops | Farewell::Abandoned => {}
        }
    }
}
