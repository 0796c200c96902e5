//! Deciding what kind of output this is, and so which lines the digest asks for, in which order.

use super::blocks::{self, Block};
use super::causes::Rank;
use super::emphasis::{ALWAYS_WORTH, Emphasis};
use super::facts::{Facts, Kind, Mark};
use super::{noise, weights};
use crate::command::Source;
use crate::output::Outcome;

/// The most that a digest shows of a log, or of data that is not a file.
pub const USUAL_BYTES: usize = 16_000;

/// Once the reply has half this many bytes, a line must weigh more than the threshold to enter it.
const THRIFT_BYTES: f32 = 4000.0;

/// If no more than this is left of a log without its noise, all of that is shown.
const FEW_BYTES: usize = 3000;

/// The lines that a digest of a log asks for.
pub enum LogPlan {
    /// All of these, unclipped.
    Exactly(Vec<usize>),
    /// These with their weights, the most needed first, for as long as they are worth their room.
    ByWeight { lines: Vec<(usize, f32)>, threshold: f32 },
}

impl LogPlan {
    /// Whether a line of this weight is worth adding to a reply that has `used` bytes already.
    pub fn is_worth(weight: f32, threshold: f32, used: usize) -> bool {
        weight >= (threshold * (0.5 + used as f32 / THRIFT_BYTES).max(1.0)).min(ALWAYS_WORTH)
    }
}

#[derive(Debug)]
struct Evidence {
    /// Much of the output is noise, or warnings with their details.
    has_progress: bool,
    /// Much of the output is entries that a program logs over and over, as a server does.
    has_routine_entries: bool,
    has_totals: bool,
    has_failed_test: bool,
    has_error_message: bool,
    has_error_log: bool,
}

impl Evidence {
    fn of(facts: &[Facts], blocks: &[Block]) -> Self {
        let has = |wanted: fn(Kind) -> bool| facts.iter().any(|line| wanted(line.kind));
        let noise = facts.iter().filter(|line| line.kind.is_noise()).count();
        let warnings = blocks
            .iter()
            .filter(|block| block.kind == Kind::Warning)
            .map(|block| block.lines.len());
        let entries = facts.iter().filter(|line| line.is_routine && line.mark == Mark::LogEntry);
        let recognised = noise + warnings.sum::<usize>();
        Self {
            has_progress: recognised >= 10 && recognised * 4 >= facts.len(),
            has_routine_entries: entries.count() * 2 > facts.len(),
            has_totals: facts.iter().any(|line| {
                line.kind == Kind::Totals
                    && matches!(line.mark, Mark::Verdict | Mark::Alarm | Mark::LogEntry)
            }),
            has_failed_test: has(|kind| kind == Kind::Error(Rank::FailedTest)),
            has_error_message: has(Kind::is_message),
            has_error_log: has(|kind| kind == Kind::Error(Rank::Log)),
        }
    }
}

/// `None` if the output is not known to be a log. `fits` says whether all of it would fit the
/// reply.
pub fn for_log(facts: &[Facts], source: Source, outcome: &Outcome, fits: bool) -> Option<LogPlan> {
    let blocks = blocks::find(facts);
    let evidence = Evidence::of(facts, &blocks);
    let is_build = source.is_build();
    let is_running = outcome.is_unfinished();
    let has_failed = !is_running && outcome.status() != 0;
    let shows_failure = evidence.has_failed_test || evidence.has_error_message;
    let is_log = if has_failed {
        is_build || shows_failure || evidence.has_progress || (!fits && evidence.has_error_log)
    } else if is_running && evidence.has_routine_entries {
        true
    } else if is_build {
        // A build can also print a table, and then nothing in its output is recognised.
        fits || shows_failure || evidence.has_progress || evidence.has_totals
    } else {
        (evidence.has_totals || is_running) && (evidence.has_progress || evidence.has_failed_test)
    };
    let len_of = |index: usize| usize::from(facts[index].len);
    // A script may print a table and then fail, and the table is still what was asked for.
    let has_noise = evidence.has_progress || evidence.has_routine_entries;
    let may_be_data = !(has_noise || evidence.has_failed_test || (is_build && shows_failure));
    let is_short_data = fits
        && has_failed
        && may_be_data
        && (0..facts.len()).map(len_of).sum::<usize>() <= USUAL_BYTES;
    if !is_log || is_short_data {
        tracing::debug!(
            ?source,
            has_failed,
            ?evidence,
            "digest: data, since too little shows that it is a log"
        );
        return None;
    }
    tracing::debug!(?source, has_failed, ?evidence, "digest: a log");
    if fits && (!has_failed || source == Source::ListingAndBuild) {
        let kept = noise::kept_lines(facts, &blocks);
        let lines: Vec<_> = (0..facts.len()).filter(|index| kept[*index]).collect();
        // Failed tests make it the log of a failure, even if the status hides that.
        if lines.iter().copied().map(len_of).sum::<usize>() <= USUAL_BYTES
            || !(evidence.has_failed_test && evidence.has_totals)
        {
            return Some(LogPlan::Exactly(lines));
        }
    }
    let emphasis = match (has_failed || shows_failure, source) {
        _ if is_running => Emphasis::RUNNING,
        (false, _) => Emphasis::SUCCESS,
        (true, Source::Tool) if shows_failure => Emphasis::KNOWN_FAILURE,
        (true, _) if shows_failure => Emphasis::FAILED_SCRIPT,
        (true, _) => Emphasis::UNEXPLAINED_FAILURE,
    };
    Some(by_weight(facts, &blocks, &emphasis))
}

/// For output that is not a log but may hold errors: the first line of each kind of error.
pub fn distinct_errors(facts: &[Facts]) -> Vec<usize> {
    let is_first_error = |block: &Block| {
        block.novelty == 1.0 && (block.kind.is_message() || block.kind == Kind::Error(Rank::Log))
    };
    blocks::find(facts).into_iter().filter(is_first_error).map(|block| block.at).collect()
}

fn by_weight(facts: &[Facts], blocks: &[Block], emphasis: &Emphasis) -> LogPlan {
    let mut weights = weights::of_lines(facts, blocks, emphasis);
    // A line of unknown form may hold the values of a failure. Where few are left, a second call
    // would cost more than all of them.
    let kept = noise::kept_lines(facts, blocks);
    let is_left = |index: &usize| kept[*index] && facts[*index].kind != Kind::ForeignFrame;
    let left = || (0..facts.len()).filter(is_left);
    if left().map(|index| usize::from(facts[index].len)).sum::<usize>() <= FEW_BYTES {
        for index in left() {
            weights[index] = weights[index].max(1.5 * emphasis.threshold);
        }
    }
    // A long line must be needed more to earn its room.
    let per_room = |index: usize| {
        weights[index] / (1.0 + f32::from(facts[index].len.saturating_sub(150)) / 1000.0)
    };
    let lines = (0..facts.len())
        .filter(|index| facts[*index].kind != Kind::Blank)
        .map(|it| (it, per_room(it)));
    let mut lines: Vec<_> = lines.filter(|(_, weight)| *weight >= emphasis.threshold).collect();
    lines.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    LogPlan::ByWeight { lines, threshold: emphasis.threshold }
}
