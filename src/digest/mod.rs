//! `--keep digest`: the lines of an output that a reader needs, unchanged, with a marker for each
//! gap.
//!
//! `command` says what the command line suggests, and `sample` holds the lines to choose from.
//! `lines` gives each a kind, by `shapes` and by the error rules of `causes`, and `blocks` groups
//! them into failures and warnings. `plan` decides whether this is a log. If so, `noise` or
//! `weights` says which lines are wanted. Those lines, or the ends of `data`, are handed to the
//! `picker` until the room is used.

mod blocks;
pub(crate) mod causes;
mod context;
mod data;
mod emphasis;
mod facts;
mod gaps;
mod lines;
mod noise;
mod passes;
mod pattern;
mod picker;
mod plan;
mod sample;
mod search;
mod shapes;
#[cfg(test)]
mod tests;
mod weights;

use tracing::debug;

use self::data::StartPlan;
use self::gaps::Gaps;
use self::picker::Picker;
use self::plan::{LogPlan, USUAL_BYTES};
pub(crate) use self::sample::Output;
use self::sample::Sample;
pub(crate) use self::sample::Subject;
use self::search::NewErrors;
use crate::command::Source;
use crate::output::framing::Framing;
use crate::output::notes::{Note, OutputNote};
use crate::output::selection::is_binary_line;
use crate::output::{Draft, Excerpt, Limit, Limits, Room};

/// In a log, a longer line is clipped to this.
const LOG_LINE_BYTES: usize = 1000;

enum Plan {
    Log(LogPlan),
    Start(StartPlan),
    /// The output of a failure in which nothing was recognised.
    End,
}

pub(crate) struct Digest {
    sample: Sample,
    gaps: Gaps,
    plan: Plan,
    /// The lines that were not searched for errors or headers.
    unsearched: Option<(u64, u64)>,
}

impl Digest {
    /// Output of up to this size is shown whole: a digest of it could save next to nothing.
    pub const SMALL_BYTES: u64 = 2048;

    /// `None` where the plain reply is the right one.
    pub fn of(subject: &Subject, room: &Room) -> Option<Self> {
        let Subject { output, source, outcome, fits, .. } = subject;
        let is_data = source.is_viewer() || data::is_known_form(output);
        if *fits && (is_data || *source == Source::Mixed) {
            debug!(
                ?source,
                "digest: data that fits, by the command or by the output's form, so it is shown \
                 whole"
            );
            return None;
        }
        // The plain reply knows how to show the text around binary output.
        if output.window.tail().take(20).filter(is_binary_line).count() > 4 {
            debug!("digest: none, since the output ends in binary data");
            return None;
        }
        let has_failed = outcome.status() != 0 && !outcome.is_unfinished();
        let budget = if *source == Source::File { usize::MAX } else { USUAL_BYTES };
        let header = data::part_header(output).filter(|_| is_data);
        // A failure's errors are worth a search even in data, but the status of a diff says only
        // that it differs.
        if is_data && (header.is_some() || !has_failed) {
            debug!(
                ?source,
                "digest: data, by the command or by the output's form, so its start is shown"
            );
            let (sample, plan) = StartPlan::with_headers(subject, header, budget, room);
            let gaps = Gaps::new(&sample, &[], output.total_lines);
            return Some(Self { sample, gaps, plan: Plan::Start(plan), unsearched: None });
        }
        let sample =
            Sample::of_saved(subject.saved, output, &mut NewErrors::new(subject.rules), room);
        let mut facts = lines::classify(subject.rules, &sample, *source);
        let log_plan = if is_data { None } else { plan::for_log(&facts, *source, outcome, *fits) };
        let plan = match log_plan {
            Some(plan) => Plan::Log(plan),
            None if *fits => return None,
            None if has_failed && !is_data => Plan::End,
            None => Plan::Start(StartPlan::with_errors(plan::distinct_errors(&facts), budget)),
        };
        if !matches!(plan, Plan::Log(_)) {
            facts.clear();
        }
        let gaps = Gaps::new(&sample, &facts, output.total_lines);
        Some(Self { unsearched: sample.unsearched, sample, gaps, plan })
    }

    /// The digest as something that can be fitted to the limits.
    pub fn excerpt<'a>(&'a self, framing: Framing<'a>) -> impl Excerpt + 'a {
        DigestExcerpt { digest: self, framing }
    }

    fn pick(&self, picker: &mut Picker, room: &Room) {
        let clip = LOG_LINE_BYTES.min(room.bytes / 3);
        match &self.plan {
            Plan::Log(LogPlan::Exactly(lines)) => {
                // From the end, so that the verdict stays if a cap has no room for the gaps'
                // markers.
                for index in lines.iter().rev() {
                    _ = picker.pick(*index, room.bytes, usize::MAX);
                }
            }
            Plan::Log(LogPlan::ByWeight { lines, threshold }) => {
                for &(index, weight) in lines {
                    if !LogPlan::is_worth(weight, *threshold, picker.used_bytes()) {
                        break;
                    }
                    picker.pick(index, clip, USUAL_BYTES - NOTES_BYTES);
                }
            }
            Plan::Start(plan) => plan.pick(&self.sample, picker, room, clip),
            Plan::End => data::pick_end(&self.sample, picker, room),
        }
    }
}

/// Room for the footer and notes, so that the whole reply for a log stays within 16KB.
const NOTES_BYTES: usize = 600;

struct DigestExcerpt<'a> {
    digest: &'a Digest,
    framing: Framing<'a>,
}

impl Excerpt for DigestExcerpt<'_> {
    fn draft(&self, room: &Room, _: &Limits) -> Draft {
        let Self { digest, framing } = self;
        let mut picker = Picker::new(&digest.sample, &digest.gaps, room, framing.keep_escapes);
        digest.pick(&mut picker, room);
        let limit = Limit::Digest(picker.refused_by.take().map(Box::new));
        let start = if let Plan::Start(plan) = &digest.plan { Some(plan) } else { None };
        let mut notes =
            Vec::from_iter(start.and_then(|plan| plan.missing_headers(&digest.sample, &picker)));
        let (ranges, output) = picker.finish(framing.total_lines);
        notes.extend(start.and_then(|_| data::next_part(&ranges, framing.saved)));
        notes
            .extend(digest.unsearched.map(|(first, last)| OutputNote::NotSearched { first, last }));
        framing.draft(&ranges, output, Some(limit), notes.into_iter().map(Note::from).collect())
    }
}
