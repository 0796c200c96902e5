//! Whether an output is a log or data. When in doubt, it is data.

use super::causes::Rank;
use super::log::{Kind, Log};
use super::own_rules::OwnRules;
use super::sample::{Output, Subject};
use super::shapes;
use crate::command::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Genre {
    Log,
    /// A log, with the output of another program beside it.
    LogAndData,
    Data,
}

#[derive(Debug)]
struct Evidence {
    /// Much of the output is passing tests, progress or warnings.
    has_progress: bool,
    /// Most lines start with a time or a level, as a server's do.
    has_entries: bool,
    has_verdict: bool,
    has_failed_test: bool,
    has_error: bool,
}

impl Evidence {
    fn of(log: &Log) -> Self {
        let count =
            |wanted: fn(Kind) -> bool| log.facts.iter().filter(|it| wanted(it.kind)).count();
        let routine = count(Kind::is_routine);
        // A warning usually comes with a few lines of its own.
        let recognised = routine + 3 * count(|kind| kind == Kind::Warning);
        let is_verdict = |index: usize| {
            log[index].kind == Kind::Totals && shapes::VERDICT.is_match(log.body(index))
        };
        Self {
            has_progress: routine >= 200 || (recognised >= 10 && recognised * 4 >= log.facts.len()),
            has_entries: has_entries(log),
            has_verdict: log.indices().any(is_verdict),
            has_failed_test: count(Kind::is_failed_test) > 0,
            has_error: count(|kind| kind.is_message() || kind == Kind::Error(Rank::Log)) > 0,
        }
    }
}

/// About a hundred lines, evenly spaced.
fn some_lines(log: &Log) -> impl Iterator<Item = usize> {
    log.indices().step_by(log.facts.len() / 100 + 1)
}

fn has_entries(log: &Log) -> bool {
    let entries = some_lines(log).filter(|index| shapes::LOG_ENTRY.is_match(log.text(*index)));
    entries.count() * 2 > some_lines(log).count()
}

/// Whether most lines have a time, and hardly any has an earlier one than the line above it.
pub fn is_in_order_of_time(log: &Log) -> bool {
    let time =
        |index: usize| Some(shapes::TIME.regex()?.captures(log.text(index))?.get(1)?.as_bytes());
    let pairs = some_lines(log).filter_map(|index| time(index.checked_sub(1)?).zip(time(index)));
    let in_order: Vec<_> = pairs.map(|(above, below)| above <= below).collect();
    let count = in_order.iter().filter(|is_in_order| **is_in_order).count();
    count * 2 > some_lines(log).count() && count * 10 >= in_order.len() * 9
}

/// For the output of a command that is not only a viewer.
pub fn of(log: &Log, subject: &Subject, own_rules: &OwnRules) -> Genre {
    let is_named = own_rules.names_command;
    let source = subject.command.source();
    let evidence = Evidence::of(log);
    let Evidence { has_progress, has_entries, has_verdict, has_failed_test, has_error } = evidence;
    let is_running = subject.outcome.is_unfinished();
    let has_failed = subject.has_failed();
    let is_log = if is_running {
        has_progress || has_entries || has_failed_test || source.is_build()
    } else if source.is_build() {
        // A build can also print a table, and then nothing in its output is recognised.
        let has_routine = log.facts.iter().any(|line| line.kind.is_routine());
        has_routine
            || has_progress
            || has_verdict
            || has_failed_test
            || has_error
            || (has_failed && !subject.fits)
            || log
                .indices()
                .any(|index| own_rules.standing(&[log.text(index), log.body(index)]).is_some())
    } else if has_failed {
        has_progress || has_failed_test || (has_error && (has_entries || !subject.fits))
    } else {
        has_verdict && (has_progress || has_failed_test)
    };
    let genre = match source {
        _ if !is_log && !is_named => Genre::Data,
        Source::Mixed => Genre::LogAndData,
        Source::BuildAndOther if !is_named => Genre::LogAndData,
        Source::BuildAndOther
        | Source::File
        | Source::Viewer
        | Source::Listing
        | Source::Tool
        | Source::Script
        | Source::Unknown => Genre::Log,
    };
    let name = if genre == Genre::Data { "data" } else { "a log" };
    tracing::debug!(?source, has_failed, is_named, ?evidence, "digest: {name}, by its lines");
    genre
}

/// Whether the output starts as JSON or a diff does.
pub fn has_form_of_data(output: &Output, source: Source) -> bool {
    let first: Vec<_> = output.window.head().map(|line| line.start.trim_ascii()).take(3).collect();
    let last = output.window.tail().map(|line| line.end.trim_ascii()).find(|line| !line.is_empty());
    let is_json = first
        .first()
        .is_some_and(|line| matches!(line, [b'{', ..] | [b'['] | [b'[', b'{' | b'"', ..]))
        && last.is_some_and(|line| matches!(line, [.., b'}' | b']']));
    let starts =
        |index: usize, start: &[u8]| first.get(index).is_some_and(|line| line.starts_with(start));
    let is_diff = starts(0, b"diff -") || (starts(0, b"--- ") && starts(1, b"+++ "));
    // In a command of several parts, a log may follow the diff.
    is_json || (is_diff && source == Source::Unknown)
}
