//! Answering the calls that wait on a session. Output counts as read only once it is delivered.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use super::handle::{Answer, Responder};
use super::search::Output;
use super::state::{Hint, Session, StopReason, Waiter};
use crate::capture::{FilePipeline, sweep};

use crate::options::Settings;
use crate::output::notes::{CommandNote, Finding, Note, SessionNote};
use crate::output::{Context, Draft, Exit, Outcome, Reply, State};
use crate::session::marks::Redirected;
use crate::session::{Activity, Call, Decision, Event, Phase, Status};
use crate::sys::{input_wait, signals, tree};

/// How long replies that are ready wait for their searches to finish.
const LAST_SEARCH_TIME: Duration = Duration::from_millis(500);

/// How often a session checks its waiting calls for a search that was behind, and for a client that
/// has left.
const SEARCH_RECHECK: Duration = Duration::from_millis(5);
const CLIENT_RECHECK: Duration = Duration::from_millis(400);

impl Session {
    /// Replies to each waiting call that is ready, the oldest first. Returns when to check the
    /// others again.
    pub(super) async fn answer_waiters(&mut self) -> Option<Instant> {
        // A stopping daemon signals the keepers itself. Only the last replies say that this ended
        // the command.
        if *self.daemon.stopping.borrow() && !self.is_stopped {
            return None;
        }
        let mut wake_at = None::<Instant>;
        let searches_end = Instant::now() + LAST_SEARCH_TIME;
        for mut waiter in std::mem::take(&mut self.waiters) {
            if waiter.responder.is_closed() {
                continue;
            }
            match self.decide(&mut waiter) {
                Ok(status) => {
                    self.answer(waiter, status, searches_end).await;
                }
                Err(later) => {
                    wake_at = Some(wake_at.map_or(later, |earlier| earlier.min(later)));
                    self.waiters.push(waiter);
                }
            }
        }
        self.drop_pending_without_call();
        wake_at
    }

    async fn answer(&mut self, mut waiter: Waiter, status: Status, searches_end: Instant) {
        let is_news = match status {
            Status::Ended(_) | Status::WaitingForInput { .. } => true,
            Status::Idle(_) | Status::Running => false,
        };
        if waiter.wants_news && !is_news && waiter.condition.goal_met != Some(true) {
            let running =
                Vec::from_iter((status == Status::Running).then(|| self.launch.name.clone()));
            let last_status = self.machine.last_end().map_or(0, |end| end.exit.status());
            let reply = no_news(running, last_status, !waiter.goals.is_empty(), &waiter.settings);
            return drop(waiter.responder.send(Ok(Answer::unconfirmed(Ok(reply).into()))));
        }
        let hint = match status {
            Status::Running => Hint::Wait,
            Status::WaitingForInput { password: false, .. }
                if self.prompt(Activity::Reading).is_some() =>
            {
                Hint::TypeAtPrompt
            }
            Status::WaitingForInput { password: false, .. } => Hint::Answer,
            Status::WaitingForInput { password: true, .. } | Status::Ended(_) | Status::Idle(_) => {
                Hint::Other
            }
        };
        if matches!(status, Status::WaitingForInput { .. }) {
            self.stop_typing();
        }
        self.mask_variables_of_processes();
        let finding = waiter
            .goals
            .search
            .as_mut()
            .map(|search| search.search_until(searches_end, &mut self.output()));
        if self.far.as_mut().is_some_and(|far| far.pending.take().is_some()) {
            self.notes.push(SessionNote::NotRun.into());
        }
        if self.has_failed_to_start() {
            self.notes
                .retain(|note| !matches!(note, Note::Session(SessionNote::StartedForCall(_))));
            self.unregister();
        }
        let mut context = self.context(status, hint);
        self.report_goals(&waiter, finding, &mut context);
        let Waiter { settings, responder, wants_news, .. } = waiter;
        if self.deliver(&settings, context, wants_news, responder).await {
            self.last_hint = Some(hint);
            match status {
                Status::Ended(_) => self.note_event(Event::EndReported),
                Status::WaitingForInput { .. } => self.note_event(Event::PromptReported),
                Status::Idle(_) | Status::Running => {}
            }
        }
    }

    /// Returns the status to reply with, or as the error the time at which to check again.
    fn decide(
        &mut self,
        Waiter { goals, condition, began, .. }: &mut Waiter,
    ) -> Result<Status, Instant> {
        let now = Instant::now();
        let has_goal = !goals.is_empty();
        let mut is_port_fresh = false;
        loop {
            let finding = goals.search.as_mut().map(|search| search.keep_up(&mut self.output()));
            if let Some(port) =
                goals.port.as_mut().filter(|port| is_port_fresh || now >= port.next_look)
            {
                port.look(&self.terminal);
                condition.outlasts_command = port.has_candidates;
                is_port_fresh = true;
            }
            let is_met = finding == Some(Finding::Found)
                || goals.port.as_ref().is_some_and(|port| port.is_listening);
            let has_only_settle = goals.search.is_none() && goals.port.is_none();
            let is_met = is_met
                || (has_only_settle
                    && has_goal
                    && (self.machine.last_output() > *began || !self.pipeline.is_empty()));
            // A silence from before the call does not count, since a watcher may be about to run.
            let settled_at = goals
                .settle
                .and_then(|settle| self.machine.last_output().max(*began).checked_add(settle));
            condition.unsettled_until = settled_at.filter(|settled_at| now < *settled_at);
            condition.goal_met = has_goal.then_some(
                is_met && condition.unsettled_until.is_none() && !self.has_lines_to_type(),
            );
            match self.machine.decide(condition, now) {
                Decision::Reply(_) if goals.port.is_some() && !is_port_fresh => {
                    is_port_fresh = true
                }
                // A shell at an empty prompt is reading the terminal, but it is idle and not
                // waiting for an answer.
                Decision::Reply(Status::WaitingForInput { .. })
                    if self.machine.phase() == Phase::Prompt && !self.terminal.has_open_line() =>
                {
                    return Ok(Status::Idle(self.machine.last_end()));
                }
                Decision::Reply(status) => return Ok(status),
                Decision::AskAgainAt(later) => {
                    let pause = if finding == Some(Finding::Behind) {
                        SEARCH_RECHECK
                    } else {
                        CLIENT_RECHECK
                    };
                    let next_look = goals
                        .port
                        .as_ref()
                        .map_or(later, |port| port.next_look.max(now + SEARCH_RECHECK));
                    return Err(later
                        .min(now + pause)
                        .min(next_look)
                        .min(condition.unsettled_until.unwrap_or(later)));
                }
                Decision::Poll => {
                    let activity = self.look();
                    let activity =
                        self.judge_for_prompt(activity, condition.call == Call::Exec && !has_goal);
                    self.machine.handle(Event::Polled(activity), now);
                }
            }
        }
    }

    fn output(&mut self) -> Output<'_> {
        let screen =
            if self.screen.is_drawn_on() { Some(self.screen.lines().join("\n")) } else { None };
        Output { unread: &self.printed.unread, pipeline: &mut self.pipeline, screen }
    }

    fn context(&self, status: Status, hint: Hint) -> Context<'static> {
        let elapsed = self.machine.running_for(Instant::now());
        let name = self.launch.name.clone();
        let is_known = self.last_hint == Some(hint);
        let is_no_news = is_known && self.pipeline.is_empty();
        let is_far = self.far.is_some() && !self.is_connecting();
        let mut context = Context::default();
        context.outcome = match status {
            Status::Running => {
                context.add(SessionNote::Running { name, elapsed, is_repeat: is_no_news });
                if is_far
                    && self.machine.phase() == Phase::Starting
                    && elapsed >= Duration::from_secs(1)
                {
                    context.add(SessionNote::Unanswered);
                }
                if !is_no_news && !is_far && !input_wait::is_visible() {
                    context.add(SessionNote::PromptsUnseen);
                }
                Outcome::in_state(State::Running).after(elapsed)
            }
            Status::WaitingForInput { password, is_guess } => {
                // A prompt that is recognised, of a program that is seen to watch the keys, leaves
                // no doubt.
                let is_guess = (is_guess && hint != Hint::TypeAtPrompt)
                    || (is_far && self.machine.phase() == Phase::Running);
                context.add(match hint {
                    _ if password => SessionNote::WaitingForPassword { name, is_guess },
                    Hint::TypeAtPrompt => {
                        SessionNote::AtPrompt { name, is_repeat: is_known, is_guess }
                    }
                    Hint::Answer | Hint::Wait | Hint::Other => {
                        SessionNote::Waiting { name, is_repeat: is_no_news, is_guess }
                    }
                });
                Outcome {
                    guess: is_guess,
                    ..Outcome::in_state(State::WaitingForInput).after(elapsed)
                }
            }
            Status::Ended(end) => {
                self.note_end(end.exit, &mut context);
                Outcome::exited(end.exit).after(end.took)
            }
            Status::Idle(end) => {
                context.add(SessionNote::Idle { last_status: end.map(|end| end.exit.status()) });
                Outcome::exited(end.map_or(Exit::Code(0), |end| end.exit))
            }
        };
        if self.is_connecting() {
            context.add(SessionNote::Connecting);
        }
        if self.machine.phase() == Phase::Exited {
            context.notes.extend(self.note_on_connection().map(Note::from));
        }
        let Redirected { output, errors } = self.redirected;
        if output || errors {
            context.add(SessionNote::Redirected { output, errors });
        }
        for note in self.limit_hits.iter().flat_map(|limit_hits| limit_hits.notes_since()) {
            context.add(note);
        }
        context
    }

    fn note_end(&self, exit: Exit, context: &mut Context) {
        if let Exit::Signal(signal) = exit {
            context
                .add(CommandNote::Killed { signal: signals::name(signal), status: exit.status() });
        }
        if self.machine.phase() != Phase::Exited || self.note_on_connection().is_some() {
            return;
        }
        if !self.is_shell() {
            context.add(SessionNote::ProgramEnded(exit.status()));
        } else if !self.is_stopped {
            // This promises a new shell, which a stopped session does not get.
            context.add(SessionNote::ShellEnded(exit.status()));
        }
    }

    /// Sends a reply, and returns whether the client took it. The terminal is not read in the
    /// meantime, so that no output is lost between this reply and the next.
    async fn deliver(
        &mut self,
        settings: &Settings,
        mut context: Context<'_>,
        is_named: bool,
        responder: Responder,
    ) -> bool {
        self.notes.extend(self.daemon.news_since(&mut self.cursor).into_iter().map(Note::from));
        context.notes.extend(self.notes.iter().cloned());
        self.pipeline.flush(|text| self.printed.push(text));
        let has_ended = matches!(self.machine.phase(), Phase::Prompt | Phase::Exited);
        if has_ended {
            self.taps.report(&mut self.pipeline, self.masking.secrets(), settings, &mut context);
        }
        let is_drawn_on = context.outcome.is_unfinished() && self.screen.is_drawn_on();
        // On the main screen, the first output is the screen, and the later is only changes to it.
        let reply = if is_drawn_on && (self.screen.is_full_screen() || self.has_shown_screen) {
            self.reply_with_screen(settings, context)
        } else {
            let (walls, directory) = (
                self.daemon.policy.walls.as_ref().filter(|_| self.far.is_none()),
                self.directory().map(Path::to_owned),
            );
            let refusals = |draft: &Draft| {
                Vec::from_iter(
                    walls
                        .iter()
                        .flat_map(|walls| walls.explain(&draft.output, directory.as_deref()))
                        .map(Note::from),
                )
            };
            self.pipeline.reply(settings, Context { examiner: Some(&refusals), ..context })
        };
        let reply = if is_named { reply.about(&self.launch.name) } else { reply };
        let made = sweep::named_by(&reply);
        let (delivered, confirmation) = oneshot::channel();
        let answer = Answer { message: Ok(reply).into(), delivered };
        if responder.send(Ok(answer)).is_err() || confirmation.await.is_err() {
            return false;
        }
        self.sweep_after(made);
        self.restart_pipeline(settings);
        self.printed.mark_all_read();
        self.notes.clear();
        self.has_shown_screen = is_drawn_on;
        if has_ended {
            self.taps = Default::default();
        }
        self.limit_hits = self.daemon.policy.limit_hits();
        true
    }

    pub(super) fn sweep_after(&self, made: impl IntoIterator<Item = PathBuf>) {
        let made = Vec::from_iter(made);
        if !made.is_empty() {
            let spill = self.pipeline.spill().config().clone();
            // If no thread can be started, the next spill tries again.
            let _ = std::thread::Builder::new().spawn(move || sweep::sweep(&spill, &made, None));
        }
    }

    /// Sends the final replies, once every process has ended.
    pub(super) async fn send_last_replies(&mut self, reason: StopReason) {
        self.is_stopped = true;
        match reason {
            _ if self.waiters.is_empty() => {}
            StopReason::DaemonStops => self.notes.push(CommandNote::DaemonStopped.into()),
            StopReason::Stop(..) => self.notes.push(SessionNote::WasStopped.into()),
            StopReason::Abandoned => {}
        }
        self.answer_waiters().await;
        match reason {
            StopReason::Stop(settings, responder) => {
                let remains = self.terminal.remains.clone().unwrap_or_default();
                let name = self.launch.name.clone();
                // What the far side has left running cannot be seen from here.
                let are_all_ended =
                    remains.is_complete && remains.survivors.is_empty() && self.far.is_none();
                let mut context =
                    Context::with_notes([SessionNote::Stopped { name, are_all_ended }]);
                if !remains.survivors.is_empty() {
                    context.add(SessionNote::Survivors(remains.survivors));
                }
                if !remains.is_complete {
                    context.add(SessionNote::MayHaveEscaped);
                }
                self.deliver(&settings, context, false, responder).await;
            }
            StopReason::DaemonStops if !self.pipeline.is_empty() => {
                tracing::info!(session = self.launch.name, file = ?self.pipeline.save().ok(), "saved its unread output");
            }
            StopReason::DaemonStops | StopReason::Abandoned => {}
        }
    }

    /// Says what became of a call's pattern, its port and its wait for silence.
    fn report_goals(
        &mut self,
        Waiter { goals, condition, .. }: &Waiter,
        finding: Option<Finding>,
        context: &mut Context,
    ) {
        context.notes.extend(finding.map(|finding| SessionNote::Pattern(finding).into()));
        if let Some(watch) = &goals.port {
            context.add(SessionNote::Port {
                port: watch.port,
                is_listening: watch.is_listening,
                is_owner_known: tree::can_list_processes(),
            });
        }
        let is_listening = goals.port.as_ref().map(|watch| watch.is_listening);
        context.outcome.matched =
            finding.map(|it| it == Finding::Found).max(is_listening).or(condition.goal_met);
        if !context.outcome.is_unfinished() {
            return;
        }
        let after_pause = self.printed.unread.after_pause;
        let found_at = goals.search.as_ref().and_then(|search| search.found_at);
        let is_outdated = found_at.is_some_and(|end| end <= after_pause)
            && self.printed.unread.range().start + self.pipeline.totals().1 > after_pause;
        if condition.unsettled_until.is_some() {
            context.add(SessionNote::NotSettled);
        } else if is_outdated && goals.settle.is_none() {
            context.add(SessionNote::NewerOutput);
        }
    }
}

/// The reply to a wait on several, where none has ended or asks for input.
///
/// `status` counts if nothing is running.
pub fn no_news(running: Vec<String>, status: u8, has_goal: bool, settings: &Settings) -> Reply {
    let mut context = Context::of_status(status);
    if !running.is_empty() {
        context.outcome = Outcome::in_state(State::Running);
    }
    context.add(SessionNote::NoNews(running.clone()));
    if has_goal {
        context.outcome.matched = Some(false);
        context.add(SessionNote::NoneMatched);
    }
    FilePipeline::reply_to_text("", settings, context).with_running(running)
}
