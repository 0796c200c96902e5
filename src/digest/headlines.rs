//! The name, the place and the message of each failure.

use std::collections::{HashMap, HashSet};

use super::blocks;
use super::causes::Rank;
use super::log::{Kind, Log};

/// A report with many errors gives only its first ones.
const MOST_LINES: usize = 8;

/// How many lines of values a message has at most, and how far below it they and its place may be.
const MOST_VALUES: usize = 5;
const REACH_OF_VALUES: usize = 8;
const REACH_OF_PLACE: usize = 30;

/// A failed test with its report, or an error that stands by itself.
struct Failure {
    start: usize,
    lines: Vec<(Round, usize)>,
    has_message: bool,
    /// An earlier failure had much the same message.
    is_echo: bool,
}

/// Every failure has its turn in one round before any has its turn in the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Round {
    Headline,
    Values,
    /// Lines that others say too, such as the name of a test in a list of the failed ones.
    Repeats,
}

/// The lines of all failures, the most needed first.
pub fn find(log: &Log) -> Vec<usize> {
    let reports = blocks::reports(log);
    let mut copies = HashMap::<u32, usize>::new();
    for line in &log.facts {
        *copies.entry(line.hash).or_default() += 1;
    }
    let mut failures = Vec::<Failure>::new();
    for index in log.indices() {
        let line = &log[index];
        let is_message = line.kind.is_message() || line.kind == Kind::Finding;
        if !is_message && !line.kind.is_failed_test() {
            continue;
        }
        if failures.last().is_none_or(|last| Some(last.start) != reports[index]) {
            failures.push(Failure {
                start: index,
                lines: Vec::new(),
                has_message: false,
                is_echo: true,
            });
        }
        let Some(failure) = failures.last_mut().filter(|it| it.lines.len() <= MOST_LINES) else {
            continue;
        };
        failure.lines.push((Round::Headline, index));
        failure.lines.extend(place(log, index, is_message).map(|place| (Round::Headline, place)));
        // A message that many failures share says little without the values of its own.
        let mut telling = if is_message && copies[&line.hash] == 1 { 0 } else { 2 };
        for value in values(log, index, is_message) {
            let is_telling = telling > 0 && copies[&log[value].hash] <= 2;
            telling -= usize::from(is_telling);
            failure.lines.push((if is_telling { Round::Headline } else { Round::Values }, value));
        }
        failure.has_message |= is_message;
        failure.is_echo &= line.is_echo || !is_message;
    }
    in_order(log, failures)
}

/// Whether a line may belong to the message or the name next to it.
fn is_detail(log: &Log, index: usize) -> bool {
    let kind = log[index].kind;
    !kind.is_complaint() && !kind.is_routine() && !matches!(kind, Kind::Heading | Kind::Totals)
}

/// The lines below a message that say what was expected and found, or that go on with a name.
fn values(log: &Log, at: usize, is_message: bool) -> Vec<usize> {
    let is_value = |index: &usize| {
        matches!(log[*index].kind, Kind::Plain | Kind::Trouble)
            && log.body(*index).iter().filter(|byte| byte.is_ascii_alphanumeric()).count() > 1
    };
    let below = log.after(at).take_while(|it| is_detail(log, *it) && !log[*it].kind.is_frame());
    if is_message {
        below.take(REACH_OF_VALUES).filter(is_value).take(MOST_VALUES).collect()
    } else {
        below.take_while(is_value).take(2).collect()
    }
}

/// The nearest frame of the user's own. A traceback may stand above its message.
fn place(log: &Log, at: usize, is_message: bool) -> Option<usize> {
    const LONGEST_TRACEBACK: usize = 200;
    let is_traceback =
        |index: &usize| is_message && is_detail(log, *index) && log[*index].indent > log[at].indent;
    let above = log.before(at).take_while(is_traceback).take(LONGEST_TRACEBACK);
    let below = log.after(at).take_while(|index| is_detail(log, *index)).take(REACH_OF_PLACE);
    above.chain(below).find(|index| log[*index].kind == Kind::OwnFrame)
}

/// Of many failures, the first is the likely cause and the last is what ended the run.
fn in_order(log: &Log, failures: Vec<Failure>) -> Vec<usize> {
    let count = failures.len();
    let mut failures: Vec<_> = failures.into_iter().enumerate().collect();
    failures.sort_by_key(|(place, failure)| {
        let is_sure =
            matches!(log[failure.start].kind, Kind::Error(Rank::Diagnostic | Rank::FailedTest));
        (!failure.has_message, failure.is_echo, !is_sure, (*place).min(count - place - 1))
    });
    let mut texts = HashSet::new();
    let mut lines = Vec::new();
    for (_, failure) in failures {
        for (round, index) in failure.lines {
            let is_new = texts.insert(log[index].hash) && failure.has_message;
            lines.push((if is_new { round } else { Round::Repeats }, index));
        }
    }
    lines.sort_by_key(|(round, _)| *round);
    lines.into_iter().map(|(_, index)| index).collect()
}
