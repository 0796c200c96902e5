//! `--keep digest`: an output without what is shown to be redundant, with a marker for each gap.
//!
//! `sample` holds the lines to choose from, `lines` gives each a kind, and `genre` decides whether
//! they are a log. `plan` then takes three steps, and stops at the first that is enough:
//!
//! 1. `redundant` and `repeats` find the lines that tell a reader nothing.
//! 2. `runs` finds the insides of runs of like lines, by `likeness`.
//! 3. `headlines` and `need` put the rest in order, and the `picker` takes what has room.
//!
//! A file or a diff is not judged by its lines: `start` shows its start.

mod blocks;
pub(crate) mod causes;
mod explain;
mod gaps;
mod genre;
mod headlines;
mod likeness;
mod lines;
mod log;
mod need;
mod own_rules;
mod passes;
mod pattern;
mod picker;
mod plan;
mod redundant;
mod repeats;
mod runs;
mod sample;
mod search;
mod shapes;
mod signatures;
mod standing;
mod start;
#[cfg(test)]
mod tests;
mod ties;

use self::explain::Judgement;
pub(crate) use self::explain::{NoDigest, explain};
use self::gaps::Gaps;
use self::genre::Genre;
use self::own_rules::OwnRules;
pub(crate) use self::own_rules::{BadPattern, COMPILED_BYTES, OwnPattern, OwnRule, RuleFile};
use self::picker::Picker;
use self::plan::Plan;
use self::sample::Sample;
pub(crate) use self::sample::{Output, Subject};
use self::search::Remarkable;

use self::start::StartPlan;
use crate::command::Source;
use crate::output::framing::Framing;
use crate::output::notes::{Note, OutputNote};
use crate::output::selection::is_binary_line;
use crate::output::{Draft, Excerpt, Limit, Limits, Room};

enum Choice {
    Steps(Box<Plan>),
    Start(StartPlan),
}

pub(crate) struct Digest {
    sample: Sample,
    gaps: Gaps,
    choice: Choice,
    is_data: bool,
    /// Where each pattern of the user's own rules comes from.
    own_patterns: Vec<String>,
    notes: Vec<OutputNote>,
}

impl Digest {
    /// Output of up to this size is shown whole: a digest of it could save next to nothing.
    pub const SMALL_BYTES: u64 = 2048;

    pub fn of(subject: &Subject, room: &Room) -> Result<Self, NoDigest> {
        let Subject { output, command, fits, .. } = subject;
        let source = command.source();
        let is_data = source.is_viewer() || genre::has_form_of_data(output, source);
        let own_rules = if is_data || subject.own_rules.is_empty() || command.has_viewer() {
            OwnRules::default()
        } else {
            OwnRules::for_commands(subject.own_rules, &command.simple_commands())
        };
        if *fits && (is_data || (source == Source::Mixed && !own_rules.names_command)) {
            return Err(NoDigest::Data);
        }
        // The plain reply knows how to show the text around binary output.
        if output.window.tail().take(20).filter(is_binary_line).count() > 4 {
            return Err(NoDigest::Binary);
        }
        let header = start::part_header(output).filter(|_| is_data);
        if source == Source::File || header.is_some() {
            tracing::debug!(?source, "digest: data, a file or a diff, so its start is shown");
            let (sample, plan) = StartPlan::new(subject, header, room);
            let gaps = Gaps::of_data(&sample, output.total_lines);
            return Ok(Self::new(sample, gaps, Choice::Start(plan), true));
        }
        let mut search = Remarkable::new(subject.rules, &own_rules, output.total_bytes);
        let sample = Sample::of_saved(subject.saved, output, &mut search, room);
        drop(search);
        let log = lines::classify(subject.rules, &sample, source);
        let genre = if is_data { Genre::Data } else { genre::of(&log, subject, &own_rules) };
        if genre == Genre::Data && *fits {
            return Err(NoDigest::NotALog);
        }
        let plan = Plan::new(&log, genre, &own_rules, subject);
        let gaps = if genre == Genre::Data {
            Gaps::of_data(&sample, output.total_lines)
        } else {
            Gaps::of_log(&log, &plan.standings, plan.repeats.clone(), output.total_lines)
        };
        let mut digest =
            Self::new(sample, gaps, Choice::Steps(Box::new(plan)), genre == Genre::Data);
        digest.own_patterns = own_rules.descriptions();
        digest.notes.extend(own_rules.costly_file().map(OutputNote::CostlyRules));
        if let Some((first, last)) = digest.sample.unsearched {
            digest.notes.push(OutputNote::NotSearched { first, last });
        }
        Ok(digest)
    }

    fn new(sample: Sample, gaps: Gaps, choice: Choice, is_data: bool) -> Self {
        Self { sample, gaps, choice, is_data, own_patterns: Vec::new(), notes: Vec::new() }
    }

    /// The digest as something that can be fitted to the limits.
    pub fn excerpt<'a>(&'a self, framing: Framing<'a>) -> impl Excerpt + 'a {
        DigestExcerpt { digest: self, framing }
    }

    /// Whether the lines after this one are all passing tests or steps of progress, and complete.
    pub fn is_routine_after(&self, number: u64) -> bool {
        let Choice::Steps(plan) = &self.choice else { return false };
        let first = self.sample.index_of(number + 1).unwrap_or_else(|next| next);
        let is_routine =
            |index: usize| plan.is_routine(index) && self.sample.line(index).has_newline;
        first < self.sample.len() && (first..self.sample.len()).all(is_routine)
    }

    pub fn judgement(&self) -> Judgement<'_> {
        let standings = match &self.choice {
            Choice::Steps(plan) => plan.standings.as_slice(),
            Choice::Start(_) => &[],
        };
        Judgement { sample: &self.sample, standings, own_patterns: &self.own_patterns }
    }
}

struct DigestExcerpt<'a> {
    digest: &'a Digest,
    framing: Framing<'a>,
}

impl Excerpt for DigestExcerpt<'_> {
    fn draft(&self, room: &Room, _: &Limits) -> Draft {
        let Self { digest, framing } = self;
        let Digest { sample, gaps, choice, .. } = digest;
        let mut picker = Picker::new(sample, gaps, room, framing.keep_escapes);
        let mut notes = Vec::new();
        match choice {
            Choice::Steps(plan) => plan.pick(sample, &mut picker, room),
            Choice::Start(plan) => {
                plan.pick(sample, &mut picker, room);
                notes.extend(plan.missing_headers(sample, &picker));
            }
        }
        let limit = Limit::Digest(picker.refused_by.take().map(Box::new));
        let ranges = picker.finish(framing.total_lines);
        if digest.is_data {
            notes.extend(start::next_part(&ranges, framing.saved));
        }
        notes.extend(digest.notes.iter().cloned());
        framing.draft(&ranges, Some(limit), notes.into_iter().map(Note::from).collect())
    }
}
