//! Which lines of a log form one block, or the report of one failed test.

use std::ops::Range;

use super::log::{Facts, Kind, Log};
use super::shapes;

/// A longer block is not compared as a whole, since runs may lie inside it.
const LONGEST_BLOCK: usize = 40;

/// How far below a failed test's name its report may go on.
const LONGEST_REPORT: usize = 2000;

/// Splits the log into blocks: a failed test's report, a message with its details, a short
/// paragraph, or one line.
pub fn find(log: &Log) -> Vec<Range<usize>> {
    let mut blocks = Vec::new();
    let mut start = 0;
    while start < log.facts.len() {
        let ends = [end_of_block(log, start), end_of_paragraph(log, start)];
        let end =
            ends.into_iter().filter(|end| end - start <= LONGEST_BLOCK).max().unwrap_or(start + 1);
        blocks.push(start..end);
        start = end;
    }
    blocks
}

/// Where no paragraph starts, the result is too far away to end a block.
fn end_of_paragraph(log: &Log, start: usize) -> usize {
    let is_start =
        !log.is_blank(start) && log.before(start).next().is_some_and(|it| log.is_blank(it));
    let is_inside =
        |index: &usize| !log[*index].kind.is_routine() && !log[*index].kind.is_failed_test();
    let mut lines =
        log.after(start).take(if is_start { LONGEST_BLOCK } else { 0 }).take_while(is_inside);
    lines.find(|index| log.is_blank(*index)).unwrap_or(usize::MAX)
}

fn end_of_block(log: &Log, start: usize) -> usize {
    let mut head = start;
    let mut end = start + 1;
    if log.is_blank(start) || log[start].kind.is_routine() || is_closing_name(log, start) {
        return end;
    }
    for index in log.after(start).take(LONGEST_BLOCK) {
        let line = &log[index];
        if line.kind == Kind::Blank {
            continue;
        }
        let is_traceback =
            log[head].kind == Kind::Plain && log.body(head).starts_with(b"Traceback");
        let belongs = if log[head].kind.is_failed_test() {
            !ends_a_report(log, index, head)
        } else if log[head].kind == Kind::Introduction || (is_traceback && line.kind.is_message()) {
            head = index;
            true
        } else {
            !line.kind.is_failed_test() && !line.kind.is_routine() && continues(log, index, head)
        };
        if !belongs {
            break;
        }
        end = index + 1;
    }
    end
}

fn continues(log: &Log, index: usize, head: usize) -> bool {
    let line = &log[index];
    line.indent > log[head].indent
        || line.kind.is_illustration()
        || (line.kind.is_frame() && !log[head].kind.is_frame())
        || shapes::HINT.is_match(log.body(index))
}

pub fn is_closing_name(log: &Log, index: usize) -> bool {
    log[index].kind.is_failed_test() && shapes::CLOSING_NAME.is_match(log.body(index))
}

fn ends_a_report(log: &Log, index: usize, header: usize) -> bool {
    let Facts { kind, indent, .. } = log[index];
    matches!(kind, Kind::Passed | Kind::TestStart | Kind::Heading | Kind::Totals)
        || kind.is_failed_test()
        || (kind.is_routine() && indent <= log[header].indent)
        || index > header + LONGEST_REPORT
        || !log.has_previous(index)
}

/// For each line, the name of the failed test whose report it is in.
pub fn reports(log: &Log) -> Vec<Option<usize>> {
    let mut header = None;
    let mut found = Vec::with_capacity(log.facts.len());
    for index in log.indices() {
        header = header.filter(|header| !ends_a_report(log, index, *header));
        found.push(header);
        if log[index].kind.is_failed_test() && !is_closing_name(log, index) {
            header = Some(index);
        }
    }
    found
}
