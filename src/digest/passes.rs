//! Finds the passing tests that no line's own shape proves, and the lines that only frame passing
//! tests.

use std::collections::HashMap;

use super::log::{Facts, Kind, Log};
use super::shapes;
use crate::command::Source;

/// Fewer lines than this may be a program's remarks, although they stand where titles do.
const FEWEST_TITLES: usize = 3;

pub fn mark(log: &mut Log, source: Source) {
    mark_ends_of_suites(&mut log.facts);
    mark_unmarked_passes(log);
    // What any other command prints beside an `OK` may be a table.
    if source.is_build() {
        mark_counted_passes(log);
    }
    mark_passed_scenarios(log);
    mark_separators(log);
    mark_titles_of_suites(log);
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
                .is_some_and(|it| it.kind == Kind::TestStart && it.indent == line.indent)
        {
            facts[index].kind = Kind::AroundPasses;
        }
    }
}

/// Some runners list passing tests by their bare names, under those of their groups. The innermost
/// lines of such a list are known to be tests if there are exactly as many as the totals say.
fn mark_unmarked_passes(log: &mut Log) {
    let is_all_passed = |index: &usize| {
        log.facts[*index].kind == Kind::Totals && shapes::ALL_PASSED.is_match(log.body(*index))
    };
    let Some(totals) = (0..log.facts.len()).rev().take(20).find(is_all_passed) else { return };
    let end = log
        .facts
        .iter()
        .position(|line| matches!(line.kind, Kind::Heading | Kind::Totals))
        .unwrap_or(totals);
    let is_innermost = |index: &usize| {
        log.facts[*index].indent > 0 && log.facts[index + 1].indent <= log.facts[*index].indent
    };
    let tests: Vec<_> = (0..end).filter(is_innermost).collect();
    if log.body(totals).starts_with(format!("{} ", tests.len()).as_bytes()) {
        for index in tests {
            if !shapes::PENDING.is_match(log.body(index)) {
                log.facts[index].kind = Kind::Passed;
            }
        }
    }
}

/// A runner that is not known still marks its passes, with a word such as `OK` at one end of the
/// line. The lines with one such mark are tests if there are as many as the totals say. If there
/// are nearly as many, some may stand for suites, so they are noise that is not counted.
fn mark_counted_passes(log: &mut Log) {
    const FEWEST: usize = 10;
    let numbers_in = |index: usize| {
        let words = log.body(index).split(|byte| !byte.is_ascii_digit());
        words.filter_map(|digits| str::from_utf8(digits).ok()?.parse::<usize>().ok())
    };
    let last_totals =
        (0..log.facts.len()).rev().filter(|index| log.facts[*index].kind == Kind::Totals).take(5);
    let totals: Vec<_> =
        last_totals.flat_map(numbers_in).filter(|total| *total >= FEWEST).collect();
    if totals.is_empty() {
        return;
    }
    let mut by_mark = HashMap::<_, Vec<usize>>::new();
    let is_open = |index: &usize| {
        matches!(log[*index].kind, Kind::Plain | Kind::Trouble)
            && !shapes::ALARM.is_match(log.body(*index))
    };
    for index in (0..log.facts.len()).filter(is_open) {
        if let Some(mark) =
            pass_mark(log.body(index)).filter(|it| !shapes::COLUMNS.is_match(it.name))
        {
            by_mark.entry((mark.text, mark.is_first)).or_default().push(index);
        }
    }
    for lines in by_mark.into_values() {
        let kind = match totals.iter().map(|total| total.abs_diff(lines.len())).min() {
            Some(0) => Kind::Passed,
            Some(difference) if difference <= lines.len() / 8 => Kind::AroundPasses,
            Some(_) | None => continue,
        };
        for index in lines {
            log.facts[index].kind = kind;
        }
    }
}

/// A word at one end of a line that may say that a test passed.
pub struct PassMark<'a> {
    pub text: &'a [u8],
    is_first: bool,
    /// The rest of the line.
    name: &'a [u8],
}

pub fn pass_mark(line: &[u8]) -> Option<PassMark<'_>> {
    let line = line.trim_ascii();
    let found = shapes::PASS_MARK.regex().filter(|it| it.is_match(line))?.captures(line)?;
    let mark = found.get(1).or(found.get(2))?;
    let is_first = found.get(1).is_some();
    let name = if is_first { &line[mark.end()..] } else { &line[..mark.start()] }.trim_ascii();
    (!shapes::NEGATION.is_match(name)).then_some(PassMark { text: mark.as_bytes(), is_first, name })
}

/// Cucumber and its kin print a paragraph for each scenario. If it passed, that has nothing but its
/// steps.
fn mark_passed_scenarios(log: &mut Log) {
    let indices: Vec<_> = log.indices().collect();
    let mut paragraphs: Vec<_> = indices.split(|index| log.is_blank(*index)).collect();
    paragraphs.retain(|paragraph| {
        let mut lines = paragraph.iter().map(|index| log.body(*index).trim_ascii()).peekable();
        lines.peek().is_some_and(|title| title.starts_with(b"Scenario"))
            && lines.all(|line| shapes::STEP.is_match(line))
    });
    for index in paragraphs.into_iter().flatten() {
        log.facts[*index].kind = Kind::AroundPasses;
    }
}

/// Some runners indent the passes of each suite under its name. A line that a program printed
/// there is no such title: it stands at the margin with no blank line above, or is the only one.
fn mark_titles_of_suites(log: &mut Log) {
    let mut by_indent = HashMap::<u16, Vec<usize>>::new();
    let mut title_below = None;
    for index in log.indices().rev() {
        let Facts { kind, indent, .. } = log[index];
        let Some(below) = log.after(index).next() else { continue };
        let is_apart = indent > 0 || log.before(index).next().is_none_or(|it| log.is_blank(it));
        let heads_passes =
            log[below].kind == Kind::Passed || (indent > 0 && title_below == Some(below));
        let is_open = kind == Kind::Plain
            || (kind == Kind::Trouble && !shapes::ALARM.is_match(log.body(index)));
        if is_open && is_apart && heads_passes && log[below].indent > indent {
            by_indent.entry(indent).or_default().push(index);
            title_below = Some(index);
        }
    }
    for index in by_indent.into_values().filter(|titles| titles.len() >= FEWEST_TITLES).flatten() {
        log.facts[index].kind = Kind::AroundPasses;
    }
}

/// Titles that stand alone between two routine lines go with them, if there are several.
fn mark_separators(log: &mut Log) {
    let filled: Vec<_> = log.indices().filter(|index| !log.is_blank(*index)).collect();
    let is_separator = |&&[before, index, after]: &&[usize; 3]| {
        log[index].kind == Kind::Plain
            && log[before].kind.is_routine()
            && log[after].kind.is_routine()
            && shapes::SEPARATOR.is_match(log.body(index).trim_ascii())
    };
    let separators: Vec<_> = filled.array_windows().filter(is_separator).collect();
    for [_, index, _] in separators.iter().filter(|_| separators.len() >= FEWEST_TITLES) {
        log.facts[*index].kind = Kind::AroundPasses;
    }
}
