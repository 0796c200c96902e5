//! The third step: the order in which lines get room when not all of them fit.
//!
//! Each line has a *turn*, and the lowest turn goes first. An error, a warning or totals have a
//! turn of their own. Any other line's turn grows with its distance, in bytes, from such a line or
//! from an end of the output. The figures were chosen by trial on labelled logs.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::causes::Rank;
use super::log::{Kind, Log};
use super::shapes;
use super::standing::Standing;
use super::ties::Ties;

/// The turn of a line that nothing speaks for.
const NEVER: usize = usize::MAX;

/// What a byte of distance adds to a turn. A message's details mostly follow it.
const PACE_BELOW: usize = 1;
const PACE_ABOVE: usize = 5;

/// What matters most in an output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bias {
    /// As in most data.
    Start,
    /// As in data that is in order of time.
    End,
    /// As in a log.
    Errors,
}

impl Bias {
    /// What a byte of distance from the start adds to a turn, and from the end.
    fn paces(self) -> [usize; 2] {
        match self {
            Self::Start => [1, 4],
            Self::End => [6, 1],
            Self::Errors => [20, 4],
        }
    }
}

/// The last line, and the last totals.
pub fn verdict(log: &Log) -> impl Iterator<Item = usize> {
    let totals = log.indices().rev().filter(|index| log[*index].kind == Kind::Totals);
    log.last_line().into_iter().chain(totals.take(2))
}

/// The lines that are left after the first step, the most needed first. `unlike` are those that
/// stand out from the lines around them.
pub fn sorted(
    log: &Log,
    ties: &Ties,
    standings: &[Standing],
    bias: Bias,
    unlike: &[usize],
) -> Vec<usize> {
    let lines: Vec<_> = log.indices().filter(|index| standings[*index].remains()).collect();
    let lens: Vec<_> = lines.iter().map(|index| distance(log, *index, standings)).collect();
    let mut turns = own_turns(log, &lines, bias);
    for place in unlike.iter().filter_map(|index| lines.binary_search(index).ok()) {
        // Inside a long diff, the few lines that differ are the failure's values.
        let turn = if ties.is_changed_line(lines[place]) { 100 } else { 2000 };
        turns[place] = turns[place].min(turn);
    }
    let places = 0..lines.len();
    spread(&mut turns, &lens, places.clone(), PACE_BELOW);
    spread(&mut turns, &lens, places.clone().rev(), PACE_ABOVE);
    let [from_start, from_end] = bias.paces();
    count_from_an_end(&mut turns, &lens, places.clone(), from_start);
    count_from_an_end(&mut turns, &lens, places.clone().rev(), from_end);

    let mut texts = HashSet::new();
    for (turn, index) in turns.iter_mut().zip(&lines) {
        let line = &log[*index];
        if standings[*index] == Standing::InRun {
            *turn *= if bias == Bias::Errors { 2 } else { 16 };
        }
        if bias == Bias::Errors && !texts.insert(line.hash) {
            *turn *= 2;
        }
        if bias == Bias::Errors && line.kind.is_illustration() {
            *turn += 1000;
        }
    }
    let mut places: Vec<_> = places.collect();
    places.sort_by_key(|place| (turns[*place], Reverse(*place)));
    places.into_iter().map(|place| lines[place]).collect()
}

/// How far a line puts its neighbours apart. A long line or a long run must not cut a report in
/// two, but passing tests or progress above a line do.
fn distance(log: &Log, index: usize, standings: &[Standing]) -> usize {
    let len = log.text(index).len().min(80) + 1;
    let above = log.before(index).take(4).find(|above| !log.is_blank(*above));
    let is_apart = above.is_some_and(|it| matches!(standings[it], Standing::Pass | Standing::Step));
    let len = if is_apart { len + 100 } else { len };
    if standings[index] == Standing::InRun { len.div_ceil(8) } else { len }
}

fn own_turns(log: &Log, lines: &[usize], bias: Bias) -> Vec<usize> {
    /// Data may be full of errors, as what `grep error` prints is.
    const MOST_ERRORS_IN_DATA: usize = 10;
    let mut turns = vec![NEVER; lines.len()];
    let mut counts = HashMap::<Kind, usize>::new();
    for (turn, index) in turns.iter_mut().zip(lines).rev() {
        let line = &log[*index];
        if bias != Bias::Errors && (!matches!(line.kind, Kind::Error(_)) || line.is_echo) {
            continue;
        }
        // Of many lines of one kind, the last ones are nearest to how the command ended.
        let later = counts.entry(line.kind).or_default();
        if let Some(own) = turn_by_kind(log, *index)
            && (bias == Bias::Errors || *later < MOST_ERRORS_IN_DATA)
        {
            *turn = if line.is_echo { 3 * own } else { own } + 10 * *later;
        }
        *later += 1;
    }
    turns
}

fn turn_by_kind(log: &Log, index: usize) -> Option<usize> {
    match log[index].kind {
        Kind::Error(Rank::Diagnostic | Rank::FailedTest) => Some(100),
        Kind::Error(Rank::Runtime | Rank::Consequence | Rank::Log) => Some(400),
        Kind::Finding | Kind::Totals => Some(800),
        Kind::Diff => log.body(index).starts_with(b"@@").then_some(800),
        Kind::Trouble if shapes::FAILURE.is_match(log.body(index)) => Some(800),
        Kind::Trouble => Some(2000),
        Kind::Warning | Kind::Heading => Some(3000),
        Kind::Blank
        | Kind::Passed
        | Kind::TestStart
        | Kind::AroundPasses
        | Kind::Progress
        | Kind::Introduction
        | Kind::OwnFrame
        | Kind::LibraryFrame
        | Kind::Snippet
        | Kind::Decoration
        | Kind::Plain => None,
    }
}

/// Lets each line's turn come soon after its neighbour's.
fn spread(turns: &mut [usize], lens: &[usize], places: impl Iterator<Item = usize>, pace: usize) {
    let mut turn = NEVER;
    for place in places {
        turn = turns[place].min(turn.saturating_add(lens[place] * pace));
        turns[place] = turn;
    }
}

fn count_from_an_end(
    turns: &mut [usize],
    lens: &[usize],
    places: impl Iterator<Item = usize>,
    pace: usize,
) {
    let mut turn = 0;
    for place in places {
        turn += lens[place] * pace;
        turns[place] = turns[place].min(turn);
    }
}
