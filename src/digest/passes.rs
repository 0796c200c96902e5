//! Finds the passing tests that no line's own shape proves, and the lines that only frame passing
//! tests.

use std::collections::HashMap;

use super::facts::{Facts, Kind, Mark};
use super::sample::Sample;
use super::shapes;
use crate::command::Source;

pub fn mark(facts: &mut [Facts], sample: &Sample, source: Source) {
    mark_ends_of_suites(facts);
    mark_unmarked_passes(facts, sample);
    // What any other command prints beside an `OK` may be a table.
    if source.is_build() {
        mark_counted_passes(facts, sample);
    }
    mark_passed_scenarios(facts, sample);
    mark_separators(facts, sample);
}

/// Some runners open a suite, indent its tests, and close it with a line that looks like one more
/// test.
fn mark_ends_of_suites(facts: &mut [Facts]) {
    const LONGEST_SUITE: usize = 20_000;
    for index in (0..facts.len()).rev() {
        let line = facts[index];
        let earlier = || facts[..index].iter().rev().take(LONGEST_SUITE);
        let is_inside = |other: &&Facts| other.indent > line.indent;
        if line.kind == Kind::Passed
            && earlier().take_while(is_inside).any(|other| other.kind == Kind::Passed)
            && earlier()
                .find(|other| !is_inside(other))
                .is_some_and(|it| it.kind == Kind::Progress && it.indent == line.indent)
        {
            facts[index].kind = Kind::Progress;
        }
    }
}

/// Some runners list passing tests by their bare names, under those of their groups. The innermost
/// lines of such a list are known to be tests if there are exactly as many as the totals say.
fn mark_unmarked_passes(facts: &mut [Facts], sample: &Sample) {
    let is_all_passed = |index: &usize| {
        facts[*index].kind == Kind::Totals && shapes::ALL_PASSED.is_match(sample.line(*index).start)
    };
    let Some(totals) = (0..facts.len()).rev().take(20).find(is_all_passed) else { return };
    let end = facts
        .iter()
        .position(|line| matches!(line.kind, Kind::Heading | Kind::Totals))
        .unwrap_or(totals);
    let is_innermost =
        |index: &usize| facts[*index].indent > 0 && facts[index + 1].indent <= facts[*index].indent;
    let tests: Vec<_> = (0..end).filter(is_innermost).collect();
    if sample.line(totals).start.starts_with(format!("{} ", tests.len()).as_bytes()) {
        for index in tests {
            if facts[index].kind != Kind::Skipped {
                facts[index].kind = Kind::Passed;
            }
        }
    }
}

/// A runner that is not known still marks its passes, with a word such as `OK` at one end of the
/// line. The lines with one such mark are tests if there are as many as the totals say. If there
/// are nearly as many, some may stand for suites, so they are noise that is not counted.
fn mark_counted_passes(facts: &mut [Facts], sample: &Sample) {
    const FEWEST: usize = 10;
    let numbers_in = |index: usize| {
        let words = sample.line(index).start.split(|byte| !byte.is_ascii_digit());
        words.filter_map(|digits| str::from_utf8(digits).ok()?.parse::<usize>().ok())
    };
    let last_totals =
        (0..facts.len()).rev().filter(|index| facts[*index].kind == Kind::Totals).take(5);
    let totals: Vec<_> =
        last_totals.flat_map(numbers_in).filter(|total| *total >= FEWEST).collect();
    if totals.is_empty() {
        return;
    }
    let mut by_mark = HashMap::<_, Vec<usize>>::new();
    let is_open =
        |line: &Facts| matches!(line.kind, Kind::Plain | Kind::Trouble) && line.mark != Mark::Alarm;
    for index in (0..facts.len()).filter(|index| is_open(&facts[*index])) {
        if let Some(mark) = pass_mark(sample.line(index).start.trim_ascii()) {
            by_mark.entry(mark).or_default().push(index);
        }
    }
    for lines in by_mark.into_values() {
        let kind = match totals.iter().map(|total| total.abs_diff(lines.len())).min() {
            Some(0) => Kind::Passed,
            Some(difference) if difference <= lines.len() / 8 => Kind::Progress,
            Some(_) | None => continue,
        };
        for index in lines {
            facts[index].kind = kind;
        }
    }
}

/// The mark of a line that has only a mark and a name, and whether the mark comes first.
fn pass_mark(line: &[u8]) -> Option<(&[u8], bool)> {
    let found = shapes::PASS_MARK.regex()?.captures(line)?;
    let mark = found.get(1).or(found.get(2))?;
    let is_first = found.get(1).is_some();
    let name = if is_first { &line[mark.end()..] } else { &line[..mark.start()] };
    if !shapes::NO_TEST_NAME.is_match(name.trim_ascii()) {
        Some((mark.as_bytes(), is_first))
    } else {
        None
    }
}

/// Cucumber and its kin print a paragraph for each scenario. If it passed, that has nothing but its
/// steps.
fn mark_passed_scenarios(facts: &mut [Facts], sample: &Sample) {
    let mut start = 0;
    for paragraph in facts.split_mut(|line| line.kind == Kind::Blank) {
        let mut lines =
            (start..start + paragraph.len()).map(|index| sample.line(index).start.trim_ascii());
        start += paragraph.len() + 1;
        if lines
            .next()
            .is_some_and(|title| title.starts_with(b"Scenario") && shapes::STEP.is_match(title))
            && lines.all(|line| shapes::STEP.is_match(line))
        {
            for line in paragraph.iter_mut() {
                line.kind = Kind::Progress;
            }
        }
    }
}

/// A ruler or a title that stands alone between two lines of noise is noise too.
fn mark_separators(facts: &mut [Facts], sample: &Sample) {
    let filled: Vec<_> =
        (0..facts.len()).filter(|index| facts[*index].kind != Kind::Blank).collect();
    for &[before, index, after] in filled.array_windows() {
        if facts[index].kind == Kind::Plain
            && facts[before].kind.is_noise()
            && facts[after].kind.is_noise()
            && shapes::SEPARATOR.is_match(sample.line(index).start.trim_ascii())
        {
            facts[index].kind = Kind::Progress;
        }
    }
}
