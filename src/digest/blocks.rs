//! How the lines of a log hang together: which form one report, and which other lines each needs
//! in order to be read.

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
    if log.is_blank(start) || log[start].kind.is_routine() {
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
        if log[index].kind.is_failed_test() {
            header = Some(index);
        }
    }
    found
}

/// The lines that must be shown with each line.
pub struct Ties {
    /// What it stands under: a file's name, a test's name, a directory, or the line it decorates.
    headings: Vec<Option<u32>>,
    /// The other side of a changed line.
    partners: Vec<Option<u32>>,
}

impl Ties {
    pub fn of(log: &Log) -> Self {
        let mut context = Context::default();
        let mut headings = Vec::with_capacity(log.facts.len());
        for (index, report) in reports(log).into_iter().enumerate() {
            headings.push(context.heading_of(log, index, report).map(|heading| heading as u32));
        }
        Self { headings, partners: partners(log) }
    }

    pub fn heading(&self, index: usize) -> Option<usize> {
        self.headings[index].map(|heading| heading as usize)
    }

    pub fn is_changed_line(&self, index: usize) -> bool {
        self.partners[index].is_some()
    }

    /// The line at `index`, and all that it needs.
    pub fn with(&self, index: usize) -> impl Iterator<Item = usize> {
        const DEEPEST: usize = 6;
        let headings = std::iter::successors(Some(index), |line| self.heading(*line));
        headings.take(DEEPEST).chain(self.partners[index].map(|partner| partner as usize))
    }
}

/// What the lines so far have opened.
#[derive(Default)]
struct Context {
    /// Each is indented further than the one before it.
    outer_lines: Vec<usize>,
    directories: Vec<usize>,
    started_test: Option<usize>,
    file_heading: Option<usize>,
}

impl Context {
    fn heading_of(&mut self, log: &Log, index: usize, report: Option<usize>) -> Option<usize> {
        let Facts { kind, indent, .. } = log[index];
        let line = log.body(index);
        if !log.has_previous(index) {
            *self = Self::default();
        }
        if kind == Kind::Blank {
            return None;
        }
        if kind == Kind::Decoration {
            return log.before(index).next().filter(|above| !log.is_blank(*above));
        }
        while self.outer_lines.pop_if(|outer| log[*outer].indent >= indent).is_some() {}
        if kind.is_routine() || kind.is_failed_test() || kind == Kind::Totals {
            self.started_test = (kind == Kind::TestStart).then_some(index);
            self.follow_make(line, index);
        }

        if kind != Kind::Snippet && shapes::PLACE_WITHOUT_FILE.is_match(line) {
            // Such numbers may be aligned to the right, so their indentation says nothing.
            self.outer_lines.retain(|outer| !shapes::PLACE_WITHOUT_FILE.is_match(log.body(*outer)));
            let heading = self.outer_lines.last().copied().or(self.file_heading);
            self.outer_lines.push(index);
            return heading;
        }
        if kind != Kind::Diff && shapes::FILE_HEADING.is_match(line) {
            self.file_heading = Some(index);
        }
        let outer = self.outer_lines.last().copied();
        if matches!(kind, Kind::Diff | Kind::Snippet) {
            return if kind == Kind::Diff { self.file_heading } else { outer.max(report) };
        }
        if kind.is_routine() && kind != Kind::AroundPasses {
            return None;
        }
        self.outer_lines.push(index);
        // In a report, what is merely indented less is seldom a heading.
        let directory = self.directories.last().copied().filter(|_| kind.is_complaint());
        report.or(outer).or(self.started_test).or(directory)
    }

    fn follow_make(&mut self, line: &[u8], index: usize) {
        if shapes::ENTERING.is_match(line) {
            self.directories.push(index);
        } else if shapes::LEAVING.is_match(line) {
            self.directories.pop();
        }
    }
}

/// Pairs the lines of each stretch of `-` lines with those of the `+` lines beside it.
fn partners(log: &Log) -> Vec<Option<u32>> {
    let mut partners = vec![None; log.facts.len()];
    let mut unpaired = std::collections::VecDeque::<(usize, u8)>::new();
    for index in log.indices().filter(|index| log[*index].kind != Kind::Decoration) {
        let line = log.body(index);
        let sign = match line.strip_prefix(b"E ").unwrap_or(line).trim_ascii_start() {
            [sign @ (b'-' | b'+'), next, ..] if next != sign => *sign,
            _ => {
                unpaired.clear();
                continue;
            }
        };
        match unpaired.pop_front_if(|(_, other_sign)| *other_sign != sign) {
            Some((other, _)) => {
                partners[index] = Some(other as u32);
                partners[other] = Some(index as u32);
            }
            None => unpaired.push_back((index, sign)),
        }
    }
    partners
}
