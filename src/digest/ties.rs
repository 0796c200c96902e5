//! The other lines that each line needs in order to be read.

use std::collections::VecDeque;

use super::blocks::{is_closing_name, reports};
use super::log::{Facts, Kind, Log};
use super::shapes;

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
        name_reports_from_below(log, &mut headings);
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
struct Context<'a> {
    /// Each is indented further than the one before it.
    outer_lines: Vec<usize>,
    /// The lines on which make entered a directory, and its path.
    directories: Vec<(usize, &'a [u8])>,
    section: Option<usize>,
    started_test: Option<usize>,
    file_heading: Option<usize>,
    /// Whether a finding has been listed under that heading.
    has_findings: bool,
}

impl<'a> Context<'a> {
    fn heading_of(&mut self, log: &Log<'a>, index: usize, report: Option<usize>) -> Option<usize> {
        let Facts { kind, indent, .. } = log[index];
        if !log.has_previous(index) {
            *self = Self::default();
        }
        if kind == Kind::Blank {
            return None;
        } else if kind == Kind::Decoration {
            return log.before(index).next().filter(|above| !log.is_blank(*above));
        } else if kind == Kind::Diff {
            return self.file_heading;
        } else if kind != Kind::Snippet && shapes::PLACE_WITHOUT_FILE.is_match(log.body(index)) {
            return self.file_of_finding(log, index);
        }
        while self.outer_lines.pop_if(|outer| log[*outer].indent >= indent).is_some() {}
        let outer = self.outer_lines.last().copied();
        let directory = self.directories.last().map(|(line, _)| *line);
        let part = directory.max(self.section).filter(|_| kind.is_complaint());
        self.open(log, index);
        if kind == Kind::Snippet {
            return outer.max(report);
        } else if kind.is_routine() && kind != Kind::AroundPasses {
            return None;
        } else if !matches!(kind, Kind::Heading | Kind::Totals) {
            self.outer_lines.push(index);
        }
        // In a report, what is merely indented less is seldom a heading.
        report.or(outer).or(self.started_test).or(part)
    }

    fn file_of_finding(&mut self, log: &Log, index: usize) -> Option<usize> {
        // Line numbers may be aligned to the right, so their indentation says nothing.
        self.outer_lines.pop_if(|outer| shapes::PLACE_WITHOUT_FILE.is_match(log.body(*outer)));
        let outer = self.outer_lines.iter().rfind(|outer| log[**outer].indent < log[index].indent);
        let heading = self.file_heading.or(outer.copied());
        self.outer_lines.retain(|outer| log[*outer].indent < log[index].indent);
        self.outer_lines.push(index);
        self.has_findings = true;
        heading
    }

    /// Notes what the line at `index` starts or ends.
    fn open(&mut self, log: &Log<'a>, index: usize) {
        let Facts { kind, indent, .. } = log[index];
        let line = log.body(index);
        if kind.is_routine() || kind.is_failed_test() || kind == Kind::Totals {
            self.started_test = (kind == Kind::TestStart).then_some(index);
        }
        if shapes::FILE_HEADING.is_match(line) {
            self.file_heading = Some(index);
            self.has_findings = false;
        } else if indent == 0 && self.has_findings {
            self.file_heading = None;
        }
        if shapes::SECTION.is_match(line) {
            self.section = Some(index);
        }
        let make = shapes::MAKE_DIRECTORY.regex().filter(|regex| regex.is_match(line));
        if let Some(path) = make.and_then(|regex| regex.captures(line)?.get(1)) {
            let path = path.as_bytes();
            let is_entering = memchr::memmem::find(line, b"Entering").is_some();
            if is_entering || self.directories.pop_if(|(_, open)| *open == path).is_none() {
                self.directories.push((index, path));
            }
        }
    }
}

/// Some runners print a failed test's name below its error.
fn name_reports_from_below(log: &Log, headings: &mut [Option<u32>]) {
    const FURTHEST: usize = 60;
    for name in log.indices().filter(|index| is_closing_name(log, *index)) {
        let is_inside = |index: &usize| {
            let kind = log[*index].kind;
            !kind.is_routine() && !kind.is_failed_test() && kind != Kind::Heading
        };
        for index in log.before(name).take(FURTHEST).take_while(is_inside) {
            if log[index].kind.is_message() {
                headings[index].get_or_insert(name as u32);
            }
        }
    }
}

/// Pairs the lines of each stretch of `-` lines with those of the `+` lines beside it.
fn partners(log: &Log) -> Vec<Option<u32>> {
    let mut partners = vec![None; log.facts.len()];
    let mut unpaired = VecDeque::<(usize, u8)>::new();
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
