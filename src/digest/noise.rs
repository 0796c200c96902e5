//! The digest of a successful command whose output would fit: everything but recognised noise.

use std::collections::{HashMap, HashSet};

use super::blocks::Block;
use super::causes::Rank;
use super::facts::{Facts, Kind, Mark};

/// Whether each line is kept.
pub fn kept_lines(facts: &[Facts], blocks: &[Block]) -> Vec<bool> {
    let mut kept: Vec<_> = facts.iter().map(|line| !line.kind.is_noise()).collect();
    // A doubtful line may be a row of a table, which must stay.
    let known =
        || blocks.iter().filter(|block| !matches!(block.kind, Kind::Finding | Kind::Trouble));
    for block in known().filter(|block| block.is_repeat()) {
        kept[block.lines.clone()].fill(false);
    }
    for block in known().filter(|block| !block.is_repeat()) {
        for index in block.lines.clone() {
            kept[index] |= !facts[index].kind.is_noise()
                && (index == block.at || !facts[index].kind.is_message());
        }
    }
    for block in known().filter(|block| block.is_listed) {
        kept[block.at] = true;
    }
    // The name of a failed test is never noise, whatever its message repeats.
    for (line, is_kept) in facts.iter().zip(&mut kept) {
        *is_kept |= line.kind == Kind::Error(Rank::FailedTest);
    }
    drop_chatter(facts, &mut kept);
    drop_earlier_totals(facts, &mut kept);
    drop_empty_titles(facts, &mut kept);
    if let Some(last) = facts.iter().rposition(|line| line.kind != Kind::Blank) {
        kept[last] |= facts[last].indent == 0 || facts[last].kind.is_noise();
    }
    kept
}

/// Drops what passing tests log over and over, apart from the first entry of each template. Only
/// short runs of entries directly before or after a passing test count, since a long one may be
/// what was asked for.
fn drop_chatter(facts: &[Facts], kept: &mut [bool]) {
    const LONGEST_RUN: usize = 8;
    let is_entry = |line: &Facts| line.mark == Mark::LogEntry && line.is_routine;
    let mut start = 0;
    let mut seen = HashSet::new();
    for run in facts.chunk_by(|one, other| is_entry(one) && is_entry(other)) {
        let lines = start..start + run.len();
        let neighbours = [start.wrapping_sub(1), lines.end];
        start = lines.end;
        let is_beside_pass = neighbours
            .iter()
            .filter_map(|index| facts.get(*index))
            .any(|line| line.kind == Kind::Passed);
        if is_entry(&run[0]) && run.len() <= LONGEST_RUN && is_beside_pass {
            for index in lines {
                kept[index] &= seen.insert(facts[index].template);
            }
        }
    }
}

/// Of totals that are printed for each package or suite, the last ones are enough.
fn drop_earlier_totals(facts: &[Facts], kept: &mut [bool]) {
    const MOST: u32 = 20;
    let mut later = HashMap::<u32, u32>::new();
    for (line, is_kept) in
        facts.iter().zip(kept).rev().filter(|(line, _)| line.kind == Kind::Totals)
    {
        let count = later.entry(line.template).or_default();
        *count += 1;
        *is_kept &= *count <= MOST || line.mark == Mark::Alarm;
    }
}

/// Drops a title, such as a suite's or a file's name, if all that is listed under it is dropped.
/// Also drops the blank lines between dropped lines.
fn drop_empty_titles(facts: &[Facts], kept: &mut [bool]) {
    const FURTHEST: usize = 2000;
    for index in (0..facts.len()).rev() {
        let line = &facts[index];
        let mut later = (index + 1..facts.len())
            .take(FURTHEST)
            .filter(|later| facts[*later].kind != Kind::Blank);
        if line.kind == Kind::Blank {
            kept[index] = later.next().is_none_or(|next| kept[next]);
        } else if line.kind == Kind::Plain
            && facts.get(index + 1).is_some_and(|next| next.indent > line.indent)
        {
            let mut listed =
                later.take_while(|later| facts[*later].indent > line.indent).peekable();
            let is_title = listed.peek().is_some_and(|first| facts[*first].kind != Kind::Progress);
            kept[index] &= !is_title || listed.any(|listed| kept[listed]);
        }
    }
}
