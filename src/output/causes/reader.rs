//! Reads lines in context: a header's message, a traceback's last line, a failed test's report.

use std::ops::RangeInclusive;

use super::Cause;
use super::forms::{Form, Link, Rank};
use super::lines::KeptLine;
use super::matcher::{MATCHER, Matcher};
use super::remarks::Remarks;
use super::shortlist::Shortlist;

/// How many lines a failed test's report or a traceback is taken to reach.
const REPORT_LINES: u64 = 120;
/// How far below its header a message may stand.
const MESSAGE_LINES: u64 = 4;

pub(super) struct Reader {
    matcher: &'static Matcher,
    wanted: RangeInclusive<u64>,
    /// The number of the line being read.
    number: u64,
    /// The last line that was not blank.
    previous: KeptLine,
    previous_had_form: bool,
    remarks: Remarks,
    awaited: Option<Awaited>,
    /// The last line of the failed test's report that is being read.
    report_end: u64,
    shortlist: Shortlist,
}

/// A message that a header has announced.
#[derive(Clone, Copy)]
struct Awaited {
    rank: Rank,
    last_line: u64,
    max_indent: usize,
}

impl Reader {
    pub(super) fn new(wanted: RangeInclusive<u64>) -> Self {
        Self {
            matcher: &MATCHER,
            wanted,
            number: 0,
            previous: KeptLine::default(),
            previous_had_form: false,
            remarks: Remarks::default(),
            awaited: None,
            report_end: 0,
            shortlist: Shortlist::default(),
        }
    }

    pub(super) fn is_satisfied(&self) -> bool {
        self.number >= *self.wanted.end() || self.wanted.is_empty()
    }

    pub(super) fn into_causes(self) -> Vec<Cause> {
        self.shortlist.into_causes()
    }

    pub(super) fn read(&mut self, line: &[u8]) {
        if self.is_satisfied() {
            return;
        }
        self.number += 1;
        // Lines just before the wanted ones are read for the context that they give.
        let is_too_early = self.number + REPORT_LINES < *self.wanted.start();
        if is_too_early || line.trim_ascii_end().is_empty() {
            return;
        }
        let form = self.matcher.form_of(line, &self.previous.text);
        let announced = self.announced_rank(line);
        if form.is_some() || announced.is_some() {
            self.weigh(line, form, announced);
        }
        self.previous.set(self.number, line);
        self.previous_had_form = form.is_some() || announced.is_some();
    }

    fn weigh(&mut self, line: &[u8], form: Option<&Form>, announced: Option<Rank>) {
        let rank = match form {
            // A header under a header passes the wait on.
            Some(form) if form.link != Link::None => form.rank,
            _ => announced.into_iter().chain(form.and_then(|form| form.rank)).min(),
        };
        match rank {
            Some(Rank::Runtime) if self.is_in_report() => self.offer(Rank::Diagnostic, line),
            Some(rank) => self.offer(rank, line),
            None => {}
        }
        if let Some(form) = form {
            if form.rank == Some(Rank::FailedTest) {
                self.report_end = self.number + REPORT_LINES;
            }
            self.follow(form.link, line);
        }
    }

    fn follow(&mut self, link: Link, line: &[u8]) {
        match link {
            Link::None => {}
            Link::Next(rank) => self.await_message(rank, MESSAGE_LINES, usize::MAX),
            Link::Traceback => {
                let indent = indent_of(self.matcher.unwrapped(line));
                self.await_message(Rank::Runtime, REPORT_LINES, indent);
            }
            Link::Previous(rank) => {
                if !self.previous_had_form {
                    let previous = std::mem::take(&mut self.previous);
                    self.offer_kept(rank, &previous);
                }
            }
            Link::Remark if self.is_in_report() => self.offer(Rank::Diagnostic, line),
            Link::Remark => self.remarks.keep(self.number, line),
            Link::BlameRemark => {
                if let Some(remark) = self.remarks.take_for(self.matcher.unwrapped(line)) {
                    self.offer_kept(Rank::Diagnostic, &remark);
                }
            }
            Link::NextTest => {
                self.report_end = 0;
                self.remarks.switch_test(self.matcher.unwrapped(line));
            }
        }
    }

    fn await_message(&mut self, rank: Rank, within: u64, max_indent: usize) {
        self.awaited = Some(Awaited { rank, last_line: self.number + within, max_indent });
    }

    /// The rank of `line`, if it is the message that a header announced.
    fn announced_rank(&mut self, line: &[u8]) -> Option<Rank> {
        let awaited = self.awaited.take()?;
        if self.number > awaited.last_line {
            return None;
        }
        let line = self.matcher.unwrapped(line);
        if indent_of(line) > awaited.max_indent || !line.iter().any(u8::is_ascii_alphanumeric) {
            self.awaited = Some(awaited);
            return None;
        }
        Some(awaited.rank)
    }

    fn is_in_report(&self) -> bool {
        self.number <= self.report_end
    }

    fn offer(&mut self, rank: Rank, line: &[u8]) {
        if self.wanted.contains(&self.number) {
            self.shortlist.offer(rank, self.number, line);
        }
    }

    fn offer_kept(&mut self, rank: Rank, line: &KeptLine) {
        if line.number != 0 && self.wanted.contains(&line.number) {
            self.shortlist.offer(rank, line.number, &line.text);
        }
    }
}

fn indent_of(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}
