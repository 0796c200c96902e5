//! A session's state, as events and the time give it, and the verdict on each waiting call.

use std::time::{Duration, Instant};

use crate::output::Exit;

/// The first look at the processes comes this soon after typing, and later ones ever more rarely.
const FIRST_LOOK: Duration = Duration::from_millis(15);
const RAREST_LOOK: Duration = Duration::from_millis(200);

/// How long a sighting must last, in silence, to count as a prompt: the less sure, the longer.
const SURE: Duration = Duration::from_millis(15);
const LIKELY: Duration = Duration::from_millis(150);
const DOUBTFUL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The shell is at its prompt.
    Prompt,
    /// The line that starts a command has been typed, and what comes now is only its echo.
    Starting,
    Running,
    /// The shell or the program has ended.
    Gone,
}

/// What a look at the terminal and its foreground processes found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sighting {
    Busy,
    /// It listens to the terminal by lines while it waits for other things, as `ssh host make` does.
    Listening,
    /// It has asked for single keys, and waits for them among other things, as an event loop does.
    TakingKeys,
    /// Likewise, and it has the whole screen, which it may redraw at any time.
    FullScreen,
    /// It waits for the terminal and for nothing else.
    Reading,
    /// It reads a line with the echo off.
    Password,
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    CommandTyped,
    CommandBegan,
    CommandEnded(u8),
    ProgramEnded(Exit),
    Output,
    Input,
    Looked(Sighting),
    /// A reply has told the caller how the last command ended.
    EndReported,
    /// A reply has told the caller that input is wanted.
    PromptReported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    pub exit: Exit,
    pub took: Duration,
    at: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Exec,
    Send,
    Wait,
}

/// What one call waits for.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    call: Call,
    deadline: Instant,
    /// Ends up to this count are no news to it.
    ends_known: u64,
    /// `None` without `--until`.
    pub pattern_found: Option<bool>,
}

/// What a reply says of the session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Ended(End),
    /// Nothing runs, and the last end, if any, is old news.
    Idle(Option<End>),
    Running,
    WaitingForInput {
        password: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Reply(Standing),
    /// Look at the processes, tell the machine, and ask again.
    Look,
    AskAgainAt(Instant),
}

#[derive(Debug)]
pub struct Machine {
    phase: Phase,
    began: Instant,
    last_end: Option<End>,
    ends: u64,
    ends_reported: u64,
    last_input: Instant,
    last_output: Instant,
    last_look: Instant,
    /// With the first of the looks in a row that found it.
    sighting: (Sighting, Instant),
    /// Nothing has been typed or printed since a reply said that input is wanted.
    is_prompt_known: bool,
}

impl Machine {
    pub fn new(phase: Phase, now: Instant) -> Self {
        Self {
            phase,
            began: now,
            last_end: None,
            ends: 0,
            ends_reported: 0,
            last_input: now,
            last_output: now,
            last_look: now,
            sighting: (Sighting::Busy, now),
            is_prompt_known: false,
        }
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn running_for(&self, now: Instant) -> Duration {
        now - self.began
    }

    pub fn last_end(&self) -> Option<End> {
        self.last_end
    }

    pub fn unreported_end(&self) -> Option<End> {
        self.last_end.filter(|_| self.ends > self.ends_reported)
    }

    pub fn handle(&mut self, event: Event, now: Instant) {
        self.is_prompt_known &= matches!(event, Event::Looked(_));
        match (event, self.phase) {
            (Event::PromptReported, _) => self.is_prompt_known = true,
            (Event::CommandTyped, _) => {
                (self.phase, self.began, self.ends_reported) = (Phase::Starting, now, self.ends);
                self.handle(Event::Input, now);
            }
            (Event::CommandBegan, Phase::Prompt | Phase::Starting) => {
                (self.phase, self.began) = (Phase::Running, now)
            }
            (Event::CommandEnded(status), Phase::Running) => self.end(Phase::Prompt, Exit::Code(status), now),
            (Event::ProgramEnded(exit), Phase::Prompt | Phase::Starting | Phase::Running) => {
                self.end(Phase::Gone, exit, now)
            }
            (Event::Output, _) => self.last_output = now,
            (Event::Input, _) => {
                (self.last_input, self.last_look, self.sighting) = (now, now, (Sighting::Busy, now))
            }
            (Event::Looked(sighting), _) => {
                self.last_look = now;
                if sighting != self.sighting.0 {
                    self.sighting = (sighting, now);
                } else if self.phase == Phase::Starting
                    && sighting == Sighting::Reading
                    && now - self.sighting.1 >= DOUBTFUL
                {
                    // A Ctrl-C threw the line away, or something else read it.
                    self.phase = Phase::Prompt;
                }
            }
            (Event::EndReported, _) => self.ends_reported = self.ends,
            // A prompt after an empty line ends nothing.
            (Event::CommandBegan | Event::CommandEnded(_) | Event::ProgramEnded(_), _) => {}
        }
    }

    fn end(&mut self, phase: Phase, exit: Exit, now: Instant) {
        let took = if self.phase == Phase::Prompt { Duration::ZERO } else { now - self.began };
        (self.phase, self.last_end, self.ends) = (phase, Some(End { exit, took, at: now }), self.ends + 1);
        self.sighting = (Sighting::Busy, now);
    }

    pub fn goal(&self, call: Call, deadline: Instant, has_pattern: bool) -> Goal {
        let ends_known = if call == Call::Wait { self.ends_reported } else { self.ends };
        Goal { call, deadline, ends_known, pattern_found: has_pattern.then_some(false) }
    }

    pub fn judge(&self, goal: &Goal, now: Instant) -> Verdict {
        let is_due = now >= goal.deadline || goal.pattern_found == Some(true);
        let news = self.last_end.filter(|_| self.ends > goal.ends_known);
        match (self.phase, news) {
            // Several lines that were sent at once end one after another.
            (Phase::Prompt, Some(end)) if goal.call == Call::Send && !is_due && now < end.at + SURE => {
                return Verdict::AskAgainAt(end.at + SURE);
            }
            (Phase::Prompt | Phase::Gone, Some(end)) => return Verdict::Reply(Standing::Ended(end)),
            (Phase::Gone, None) => return Verdict::Reply(Standing::Idle(self.last_end)),
            // A background job may still print what is looked for.
            (Phase::Prompt, None) if goal.pattern_found.is_some() && !is_due => {
                return Verdict::AskAgainAt(goal.deadline);
            }
            (Phase::Prompt, None) if goal.call == Call::Wait => {
                return Verdict::Reply(Standing::Idle(self.last_end));
            }
            _ => {}
        }
        // A call never goes by a look that is older than a moment, and its last look is just before the reply.
        let interval = ((now - self.last_input) / 4).clamp(FIRST_LOOK, RAREST_LOOK);
        let is_seen_waiting = self.sighting.0 != Sighting::Busy;
        let next_look = self.last_look + if is_seen_waiting { interval.min(LIKELY / 3) } else { interval };
        if now >= next_look || (is_due && now > self.last_look) {
            return Verdict::Look;
        }
        let waiting = Standing::WaitingForInput { password: self.sighting.0 == Sighting::Password };
        match self.sighting.0 {
            _ if self.phase == Phase::Starting && is_due => Verdict::Reply(Standing::Running),
            Sighting::Busy | Sighting::Listening if is_due => Verdict::Reply(Standing::Running),
            _ if is_due || (now == self.last_look && self.is_at_prompt(goal)) => Verdict::Reply(waiting),
            _ => Verdict::AskAgainAt(next_look.min(goal.deadline)),
        }
    }

    fn is_at_prompt(&self, goal: &Goal) -> bool {
        let (sighting, since) = self.sighting;
        let needed = match sighting {
            _ if self.phase == Phase::Starting => return false,
            Sighting::Busy => return false,
            // Whoever waits for a pattern at a known prompt expects a person to answer it.
            _ if self.is_prompt_known && goal.pattern_found.is_some() => return false,
            Sighting::Reading | Sighting::Password => SURE,
            // A caller who waits again has judged that the program is at work after all.
            _ if self.is_prompt_known => return false,
            // What waits for other things too may yet print the pattern.
            _ if goal.pattern_found.is_some() => return false,
            Sighting::TakingKeys | Sighting::FullScreen => LIKELY,
            Sighting::Listening => DOUBTFUL,
        };
        let ignores_chatter = !matches!(sighting, Sighting::TakingKeys | Sighting::Listening);
        let lasted = |from: Instant| self.last_look.saturating_duration_since(from);
        lasted(since.max(self.last_output)) >= needed || (ignores_chatter && lasted(since) >= DOUBTFUL)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WAIT: Duration = Duration::from_secs(30);

    /// Runs a call on a simulated clock, with every look finding `sighting`.
    fn outcome(
        machine: &mut Machine,
        goal: &Goal,
        sighting: Sighting,
        start: Instant,
    ) -> (Standing, Duration) {
        let mut now = start;
        loop {
            match machine.judge(goal, now) {
                Verdict::Reply(standing) => return (standing, now - start),
                Verdict::Look => machine.handle(Event::Looked(sighting), now),
                Verdict::AskAgainAt(later) => now = later,
            }
        }
    }

    #[test]
    fn the_surer_the_sighting_the_sooner_the_reply() {
        let waiting = |password| Standing::WaitingForInput { password };
        for (sighting, has_pattern, standing, within) in [
            (Sighting::Reading, true, waiting(false), SURE..LIKELY),
            (Sighting::Password, false, waiting(true), SURE..LIKELY),
            (Sighting::TakingKeys, false, waiting(false), LIKELY..DOUBTFUL),
            (Sighting::TakingKeys, true, waiting(false), WAIT..WAIT + SURE),
            (Sighting::Listening, false, waiting(false), DOUBTFUL..WAIT),
            (Sighting::Busy, false, Standing::Running, WAIT..WAIT + SURE),
        ] {
            let start = Instant::now();
            let mut machine = Machine::new(Phase::Running, start);
            let goal = machine.goal(Call::Wait, start + WAIT, has_pattern);
            let (replied, after) = outcome(&mut machine, &goal, sighting, start);
            assert!(
                replied == standing && within.contains(&after),
                "{sighting:?}: {replied:?} after {after:?}"
            );
        }
    }

    #[test]
    fn a_doubtful_prompt_ends_only_the_first_wait() {
        let start = Instant::now();
        let mut machine = Machine::new(Phase::Running, start);
        machine.handle(Event::PromptReported, start);
        let goal = machine.goal(Call::Wait, start + WAIT, false);
        assert_eq!(outcome(&mut machine, &goal, Sighting::TakingKeys, start).1, WAIT);
    }

    #[test]
    fn an_end_is_news_until_a_reply_has_delivered_it() {
        let now = Instant::now();
        let mut machine = Machine::new(Phase::Prompt, now);
        for event in
            [Event::CommandTyped, Event::CommandEnded(130), Event::CommandBegan, Event::CommandEnded(3)]
        {
            machine.handle(event, now);
        }
        let wait = |machine: &Machine| machine.judge(&machine.goal(Call::Wait, now + WAIT, false), now);
        let end = End { exit: Exit::Code(3), took: Duration::ZERO, at: now };
        assert_eq!(wait(&machine), Verdict::Reply(Standing::Ended(end)));
        machine.handle(Event::EndReported, now);
        assert_eq!(wait(&machine), Verdict::Reply(Standing::Idle(Some(end))));
    }

    #[test]
    fn a_line_that_was_thrown_away_does_not_block_the_session() {
        let start = Instant::now();
        let mut machine = Machine::new(Phase::Prompt, start);
        machine.handle(Event::CommandTyped, start);
        let goal = machine.goal(Call::Exec, start + WAIT, false);
        assert!(outcome(&mut machine, &goal, Sighting::Reading, start).1 < WAIT);
        assert_eq!(machine.phase(), Phase::Prompt);
    }
}
