//! What kind of line each line of a sample is.

use std::collections::HashSet;

use super::causes::{self, Rank, Rules, fingerprint};
use super::log::{Facts, Kind, Log, hash};
use super::sample::Sample;
use super::{passes, shapes};
use crate::command::Source;

pub fn classify<'a>(rules: &Rules, sample: &'a Sample, source: Source) -> Log<'a> {
    let mut facts = Vec::with_capacity(sample.len());
    let lines = (0..sample.len()).map(|index| sample.line(index).start);
    let ranks = causes::rank_lines(rules, lines, |line, body| facts.push(by_shape(line, body)));
    for (index, rank) in ranks {
        let line = &mut facts[index];
        // A test's name may say anything, and a count of failures is no failure of its own.
        let is_known_otherwise =
            line.kind == Kind::Passed || (line.kind == Kind::Totals && rank != Rank::Diagnostic);
        if !is_known_otherwise && !matches!(line.kind, Kind::Error(better) if better < rank) {
            line.kind = Kind::Error(rank);
        }
    }
    let mut log = Log { sample, facts };
    mark_diffs(&mut log);
    unmark_tables(&mut log);
    mark_numbered_failures(&mut log);
    passes::mark(&mut log, source);
    unmark_prints_of_tests(&mut log);
    mark_echoes(&mut log);
    log
}

/// `body` is the end of `line`, after any prefix.
fn by_shape(line: &[u8], body: &[u8]) -> Facts {
    let blanks = body.iter().take_while(|byte| byte.is_ascii_whitespace());
    Facts {
        kind: kind_by_shape(body.trim_ascii_end()),
        prefix: (line.len() - body.len()) as u16,
        indent: blanks.map(|byte| if *byte == b'\t' { 4 } else { 1 }).sum(),
        is_echo: false,
        hash: hash(0, line),
    }
}

fn kind_by_shape(line: &[u8]) -> Kind {
    let shapes = [
        (&shapes::TEST_START, Kind::TestStart),
        (&shapes::AROUND_PASSES, Kind::AroundPasses),
        (&shapes::PASSED, Kind::Passed),
        (&shapes::PROGRESS, Kind::Progress),
        (&shapes::PLACE_WITHOUT_FILE, Kind::Finding),
        (&shapes::SNIPPET, Kind::Snippet),
        (&shapes::TOTALS, Kind::Totals),
        (&shapes::WARNING, Kind::Warning),
        (&shapes::INTRODUCTION, Kind::Introduction),
        (&shapes::HEADING, Kind::Heading),
        (&shapes::DECORATION, Kind::Decoration),
        (&shapes::FRAME, Kind::OwnFrame),
        (&shapes::FINDING, Kind::Finding),
        (&shapes::ALARM, Kind::Trouble),
        (&shapes::TROUBLE, Kind::Trouble),
    ];
    if line.is_empty() {
        return Kind::Blank;
    }
    match shapes.into_iter().find(|(shape, _)| shape.is_match(line)).map(|(_, kind)| kind) {
        Some(Kind::OwnFrame) if shapes::LIBRARY_FRAME.is_match(line) => Kind::LibraryFrame,
        Some(Kind::Finding) if shapes::WARNING.is_match(line) => Kind::Warning,
        Some(Kind::Progress) if shapes::TROUBLE.is_match(line) => Kind::Trouble,
        // A test's name may say anything.
        Some(Kind::Trouble)
            if passes::pass_mark(line).is_some() && !shapes::ALARM.is_match(line) =>
        {
            Kind::Plain
        }
        kind => kind.unwrap_or(Kind::Plain),
    }
}

/// The lines of a diff are a file's text, whatever they look like.
fn mark_diffs(log: &mut Log) {
    let mut lines_left = 0;
    for index in log.indices() {
        let line = log.body(index);
        let counted = match line.first() {
            None | Some(b' ') => 2,
            Some(b'+' | b'-') => 1,
            Some(b'\\') => 0,
            Some(_) => usize::MAX,
        };
        if lines_left > 0 && counted <= lines_left && log.has_previous(index) {
            lines_left -= counted;
            log.facts[index].kind = Kind::Diff;
            continue;
        }
        lines_left = if line.starts_with(b"@@ -") { lines_of_hunk(line) } else { 0 };
        if lines_left > 0 {
            log.facts[index].kind = Kind::Diff;
        }
    }
}

/// The lines of both sides together, from a header such as `@@ -7,6 +7,8 @@`.
fn lines_of_hunk(header: &[u8]) -> usize {
    let header = String::from_utf8_lossy(header);
    let mut total = 0;
    for side in header.split(' ').skip(1).take(2) {
        let count = side.split_once(',').map_or("1", |(_, count)| count);
        total += count.parse::<u16>().map_or(0, usize::from);
    }
    total
}

/// Rows that start with a number look like quoted code, but there are more of them.
fn unmark_tables(log: &mut Log) {
    const LONGEST_SNIPPET: usize = 15;
    for rows in log.facts.chunk_by_mut(|one, other| one.kind == other.kind) {
        if rows[0].kind == Kind::Snippet && rows.len() > LONGEST_SNIPPET {
            rows.iter_mut().for_each(|row| row.kind = Kind::Plain);
        }
    }
}

/// What a failed test printed may look like passes or progress. A runner shows it under a title of
/// its own, or above the test's name.
fn unmark_prints_of_tests(log: &mut Log) {
    let mut is_under_title = false;
    let mut steps_of_test = None::<Vec<usize>>;
    for index in log.indices() {
        let kind = log[index].kind;
        let line = log.body(index);
        is_under_title &= kind != Kind::Heading && log.has_previous(index);
        is_under_title |= line.starts_with(b"--") && shapes::PRINTED_BY_TEST.is_match(line);
        if is_under_title && kind.is_routine() {
            log.facts[index].kind = Kind::Plain;
        } else if matches!(kind, Kind::Passed | Kind::TestStart) {
            steps_of_test = Some(Vec::new());
        } else if let Some(steps) = steps_of_test.as_mut().filter(|_| kind == Kind::Progress) {
            steps.push(index);
        } else if kind.is_failed_test() {
            for step in steps_of_test.replace(Vec::new()).into_iter().flatten() {
                log.facts[step].kind = Kind::Plain;
            }
        } else if kind == Kind::Totals {
            steps_of_test = None;
        }
    }
}

/// Many runners number their failures. Such a line stands among passes, or above its message.
fn mark_numbered_failures(log: &mut Log) {
    for index in log.indices() {
        let is_open = matches!(log[index].kind, Kind::Plain | Kind::Trouble);
        if is_open && shapes::NUMBERED.is_match(log.body(index)) {
            let is_above_message = log.after(index).take(4).any(|it| log[it].kind.is_message());
            let above = log.before(index).next().map(|it| log[it].kind);
            if is_above_message || above.is_some_and(|it| it == Kind::Passed || it.is_failed_test())
            {
                log.facts[index].kind = Kind::Error(Rank::FailedTest);
            }
        }
    }
}

fn mark_echoes(log: &mut Log) {
    let mut seen = HashSet::new();
    for index in log.indices() {
        let kind = log[index].kind;
        if kind.is_complaint() || matches!(kind, Kind::Trouble | Kind::Totals) {
            log.facts[index].is_echo = !seen.insert(fingerprint(log.body(index)));
        }
    }
}
