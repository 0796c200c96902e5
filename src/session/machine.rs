//! A session's state machine. It follows events and the clock, and decides when each waiting call
//! gets its reply.

use std::time::{Duration, Instant};

use crate::output::Exit;

/// The bounds on the time between polls of the session's processes. The interval is shortest just
/// after input or output, and then grows.
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(15);
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(400);

/// A flood is not polled more often than it must be: only once it has paused for this long.
const OUTPUT_PAUSE: Duration = Duration::from_millis(3);

/// How long a program must be seen waiting, with no output, before it counts as being at a prompt.
/// The weaker the evidence, the longer the time.
const SHORT_SETTLE: Duration = Duration::from_millis(15);
const MEDIUM_SETTLE: Duration = Duration::from_millis(150);
const LONG_SETTLE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The shell is at its prompt.
    Prompt,
    /// The line that starts a command has been typed, and what comes now is only its echo.
    Starting,
    Running,
    /// The shell or the program has ended.
    Exited,
}

/// What a poll of the terminal and its foreground processes found the program to be doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Busy,
    /// The program waits for a line from the terminal and also for other things, as `ssh host make`
    /// does.
    Listening,
    /// The program has asked for single keys, and waits for them and also for other things, as an
    /// event loop does.
    TakingKeys,
    /// Like `TakingKeys`, but the program is on the alternate screen, which it may redraw at any
    /// time.
    FullScreen,
    /// The program waits for the terminal and for nothing else.
    Reading,
    /// The program is reading a line with echo turned off.
    Password,
    /// The text before the cursor asks for a password, behind a program that only passes keys on.
    AsksPassword,
}

impl Activity {
    /// Whether the program surely waits for input.
    pub fn is_certain(self) -> bool {
        matches!(self, Self::Reading | Self::Password)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    CommandTyped,
    CommandBegan,
    CommandEnded(u8),
    ProgramEnded(Exit),
    Output,
    Input,
    Polled(Activity),
    /// A reply has told the caller how the last command ended.
    EndReported,
    /// A reply has told the caller that input is wanted.
    PromptReported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    pub exit: Exit,
    pub took: Duration,
    pub at: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Exec,
    Send,
    Wait,
}

/// What one call waits for.
#[derive(Clone, Copy, Debug)]
pub struct WaitCondition {
    pub call: Call,
    deadline: Instant,
    /// How many command ends the caller already knows of. Only a later one completes this call.
    ends_known: u64,
    /// Whether the `--until` pattern has appeared or the `--port` listens, or `None` if the call
    /// has neither.
    pub goal_met: Option<bool>,
    /// Whether the goal may still be met after the command has succeeded, by a process that it left
    /// running.
    pub outlasts_command: bool,
    /// No prompt ends the call before this time, since the program has not been silent for long
    /// enough.
    pub unsettled_until: Option<Instant>,
}

/// The state of the session, as a reply reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ended(End),
    /// Nothing is running. This holds the last command's end, if any, which is not new to the
    /// caller.
    Idle(Option<End>),
    Running,
    WaitingForInput {
        password: bool,
        is_guess: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Reply(Status),
    /// The caller should poll the processes, report the result as `Event::Polled`, and ask again.
    Poll,
    AskAgainAt(Instant),
}

#[derive(Debug)]
pub struct StateMachine {
    phase: Phase,
    began: Instant,
    last_end: Option<End>,
    ends: u64,
    ends_reported: u64,
    last_input: Instant,
    last_output: Instant,
    last_poll: Instant,
    /// The result of the latest poll, and the time since which every poll has given that result.
    activity: (Activity, Instant),
    /// Whether a reply has said that input is wanted, and nothing has been typed or printed since.
    is_prompt_known: bool,
}

impl StateMachine {
    pub fn new(phase: Phase, now: Instant) -> Self {
        Self {
            phase,
            began: now,
            last_end: None,
            ends: 0,
            ends_reported: 0,
            last_input: now,
            last_output: now,
            last_poll: now,
            activity: (Activity::Busy, now),
            is_prompt_known: false,
        }
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn running_for(&self, now: Instant) -> Duration {
        now - self.began
    }

    pub fn last_output(&self) -> Instant {
        self.last_output
    }

    /// Whether keys have just been typed, and the screen cannot show their effect yet.
    pub fn awaits_echo(&self, now: Instant) -> bool {
        self.last_output < self.last_input && now - self.last_input < LONG_SETTLE
    }

    pub fn last_end(&self) -> Option<End> {
        self.last_end
    }

    pub fn unreported_end(&self) -> Option<End> {
        self.last_end.filter(|_| self.ends > self.ends_reported)
    }

    pub fn handle(&mut self, event: Event, now: Instant) {
        self.is_prompt_known &= matches!(event, Event::Polled(_));
        match (event, self.phase) {
            (Event::PromptReported, _) => self.is_prompt_known = true,
            (Event::CommandTyped, _) => {
                self.phase = Phase::Starting;
                self.began = now;
                self.ends_reported = self.ends;
                self.handle(Event::Input, now);
            }
            (Event::CommandBegan, Phase::Prompt | Phase::Starting) => {
                (self.phase, self.began) = (Phase::Running, now)
            }
            (Event::CommandEnded(status), Phase::Running) => {
                self.end(Phase::Prompt, Exit::Code(status), now)
            }
            (Event::ProgramEnded(exit), Phase::Prompt | Phase::Starting | Phase::Running) => {
                self.end(Phase::Exited, exit, now)
            }
            (Event::Output, _) => self.last_output = now,
            (Event::Input, _) => {
                (self.last_input, self.last_poll, self.activity) = (now, now, (Activity::Busy, now))
            }
            (Event::Polled(activity), _) => {
                self.last_poll = now;
                if activity != self.activity.0 {
                    self.activity = (activity, now);
                } else if self.phase == Phase::Starting
                    && activity == Activity::Reading
                    && now - self.activity.1 >= LONG_SETTLE
                {
                    // The shell is reading again but the command never began: Ctrl-C discarded the
                    // typed line, or another process read it.
                    self.phase = Phase::Prompt;
                }
            }
            (Event::EndReported, _) => self.ends_reported = self.ends,
            // In any other phase these events change nothing. For example, the prompt after an
            // empty line does not end a command.
            (Event::CommandBegan | Event::CommandEnded(_) | Event::ProgramEnded(_), _) => {}
        }
    }

    fn end(&mut self, phase: Phase, exit: Exit, now: Instant) {
        let took = if self.phase == Phase::Prompt { Duration::ZERO } else { now - self.began };
        self.phase = phase;
        self.last_end = Some(End { exit, took, at: now });
        self.ends += 1;
        self.activity = (Activity::Busy, now);
    }

    pub fn condition(&self, call: Call, deadline: Instant, has_goal: bool) -> WaitCondition {
        let ends_known = if call == Call::Wait { self.ends_reported } else { self.ends };
        WaitCondition {
            call,
            deadline,
            ends_known,
            goal_met: has_goal.then_some(false),
            outlasts_command: false,
            unsettled_until: None,
        }
    }

    pub fn decide(&self, condition: &WaitCondition, now: Instant) -> Decision {
        let is_due = now >= condition.deadline || condition.goal_met == Some(true);
        let new_end = self.last_end.filter(|_| self.ends > condition.ends_known);
        match (self.phase, new_end) {
            // If several lines were sent at once, they run one after another, so wait briefly in
            // case another starts.
            (Phase::Prompt, Some(end))
                if condition.call == Call::Send && !is_due && now < end.at + SHORT_SETTLE =>
            {
                return Decision::AskAgainAt(end.at + SHORT_SETTLE);
            }
            (Phase::Prompt, Some(End { exit: Exit::Code(0), .. }))
                if condition.outlasts_command && !is_due =>
            {
                return Decision::AskAgainAt(condition.deadline);
            }
            (Phase::Prompt | Phase::Exited, Some(end)) => {
                return Decision::Reply(Status::Ended(end));
            }
            (Phase::Exited, None) => return Decision::Reply(Status::Idle(self.last_end)),
            // A background job may still print the pattern.
            (Phase::Prompt, None) if condition.goal_met.is_some() && !is_due => {
                return Decision::AskAgainAt(condition.deadline);
            }
            (Phase::Prompt, None) if condition.call == Call::Wait => {
                return Decision::Reply(Status::Idle(self.last_end));
            }
            _ => {}
        }
        // A decision is never based on a stale poll: poll at intervals, and once more just before
        // replying.
        let next_poll = self.next_poll();
        if now >= next_poll || (is_due && now > self.last_poll) {
            return Decision::Poll;
        }
        let password = matches!(self.activity.0, Activity::Password | Activity::AsksPassword);
        let waiting = Status::WaitingForInput { password, is_guess: !self.activity.0.is_certain() };
        match self.activity.0 {
            _ if self.phase == Phase::Starting && is_due => Decision::Reply(Status::Running),
            Activity::Busy | Activity::Listening if is_due => Decision::Reply(Status::Running),
            _ if is_due || (now == self.last_poll && self.is_at_prompt(condition)) => {
                Decision::Reply(waiting)
            }
            Activity::Busy
            | Activity::Listening
            | Activity::TakingKeys
            | Activity::FullScreen
            | Activity::Reading
            | Activity::Password
            | Activity::AsksPassword => Decision::AskAgainAt(next_poll.min(condition.deadline)),
        }
    }

    fn next_poll(&self) -> Instant {
        let quiet = self.last_poll.saturating_duration_since(self.last_input.max(self.last_output));
        let interval = (quiet / 4).clamp(MIN_POLL_INTERVAL, MAX_POLL_INTERVAL);
        let (activity, since) = self.activity;
        let is_settling = activity != Activity::Busy && self.last_poll < since + 2 * LONG_SETTLE;
        let interval = if is_settling {
            interval.min(MIN_POLL_INTERVAL.max((self.last_poll - since) / 4))
        } else {
            interval
        };
        (self.last_poll + interval)
            .max(self.last_output + OUTPUT_PAUSE)
            .min(self.last_poll + MAX_POLL_INTERVAL)
    }

    fn is_at_prompt(&self, condition: &WaitCondition) -> bool {
        let (activity, since) = self.activity;
        let needed = match activity {
            _ if self.phase == Phase::Starting => return false,
            Activity::Busy => return false,
            _ if condition.unsettled_until.is_some_and(|until| self.last_poll < until) => {
                return false;
            }
            // A caller that knows of the prompt and still waits for a pattern expects a person to
            // answer the prompt.
            _ if self.is_prompt_known && condition.goal_met.is_some() => return false,
            Activity::Reading | Activity::Password => SHORT_SETTLE,
            Activity::AsksPassword => MEDIUM_SETTLE,
            // A caller that was told of this uncertain prompt and waits again has decided that the
            // program is still working.
            _ if self.is_prompt_known => return false,
            // A program that also waits for other things may still print the pattern.
            _ if condition.goal_met.is_some() => return false,
            Activity::TakingKeys | Activity::FullScreen => MEDIUM_SETTLE,
            Activity::Listening => LONG_SETTLE,
        };
        let ignores_output = !matches!(
            activity,
            Activity::TakingKeys | Activity::Listening | Activity::AsksPassword
        );
        let lasted = |from: Instant| self.last_poll.saturating_duration_since(from);
        lasted(since.max(self.last_output)) >= needed
            || (ignores_output && lasted(since) >= LONG_SETTLE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WAIT: Duration = Duration::from_secs(30);

    /// Runs a call on a simulated clock, with the same result from every poll.
    fn outcome(
        machine: &mut StateMachine,
        condition: &WaitCondition,
        activity: Activity,
        start: Instant,
    ) -> (Status, Duration) {
        let mut now = start;
        loop {
            match machine.decide(condition, now) {
                Decision::Reply(status) => return (status, now - start),
                Decision::Poll => machine.handle(Event::Polled(activity), now),
                Decision::AskAgainAt(later) => now = later,
            }
        }
    }

    #[test]
    fn the_surer_the_activity_the_sooner_the_reply() {
        let waiting = |password| Status::WaitingForInput { password, is_guess: false };
        let guess = Status::WaitingForInput { password: false, is_guess: true };
        for (activity, has_pattern, status, within) in [
            (Activity::Reading, true, waiting(false), SHORT_SETTLE..MEDIUM_SETTLE),
            (Activity::Password, false, waiting(true), SHORT_SETTLE..MEDIUM_SETTLE),
            (Activity::TakingKeys, false, guess, MEDIUM_SETTLE..LONG_SETTLE),
            (Activity::TakingKeys, true, guess, WAIT..WAIT + SHORT_SETTLE),
            (Activity::Listening, false, guess, LONG_SETTLE..WAIT),
            (Activity::Busy, false, Status::Running, WAIT..WAIT + SHORT_SETTLE),
        ] {
            let start = Instant::now();
            let mut machine = StateMachine::new(Phase::Running, start);
            let condition = machine.condition(Call::Wait, start + WAIT, has_pattern);
            let (replied, after) = outcome(&mut machine, &condition, activity, start);
            assert!(
                replied == status && within.contains(&after),
                "{activity:?}: {replied:?} after {after:?}"
            );
        }
    }

    #[test]
    fn a_doubtful_prompt_ends_only_the_first_wait() {
        let start = Instant::now();
        let mut machine = StateMachine::new(Phase::Running, start);
        machine.handle(Event::PromptReported, start);
        let condition = machine.condition(Call::Wait, start + WAIT, false);
        assert_eq!(outcome(&mut machine, &condition, Activity::TakingKeys, start).1, WAIT);
    }

    #[test]
    fn an_end_is_news_until_a_reply_has_delivered_it() {
        let now = Instant::now();
        let mut machine = StateMachine::new(Phase::Prompt, now);
        for event in [
            Event::CommandTyped,
            Event::CommandEnded(130),
            Event::CommandBegan,
            Event::CommandEnded(3),
        ] {
            machine.handle(event, now);
        }
        let wait = |machine: &StateMachine| {
            machine.decide(&machine.condition(Call::Wait, now + WAIT, false), now)
        };
        let end = End { exit: Exit::Code(3), took: Duration::ZERO, at: now };
        assert_eq!(wait(&machine), Decision::Reply(Status::Ended(end)));
        machine.handle(Event::EndReported, now);
        assert_eq!(wait(&machine), Decision::Reply(Status::Idle(Some(end))));
    }

    #[test]
    fn a_line_that_was_thrown_away_does_not_block_the_session() {
        let start = Instant::now();
        let mut machine = StateMachine::new(Phase::Prompt, start);
        machine.handle(Event::CommandTyped, start);
        let condition = machine.condition(Call::Exec, start + WAIT, false);
        assert!(outcome(&mut machine, &condition, Activity::Reading, start).1 < WAIT);
        assert_eq!(machine.phase(), Phase::Prompt);
    }
}
