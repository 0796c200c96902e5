//! Ranks each line using the lines around it. This finds the message under a header, the last line
//! of a traceback, and the lines in a failed test's report.

use std::ops::RangeInclusive;

use super::lines::KeptLine;
use super::matcher::{Attempts, Rules};
use super::rules::{Link, Rank, Rule};
use super::test_logs::TestLogs;

/// The most lines that a failed test's report or a traceback is assumed to span.
const REPORT_LINES: u64 = 120;
/// How many lines below its header a message may be.
const MESSAGE_LINES: u64 = 4;

/// Takes the error lines that a [`Reader`] finds. They come in no strict order.
pub(super) trait Findings {
    fn offer(&mut self, rank: Rank, number: u64, line: &[u8]);
}

pub(super) struct Reader<'a, F> {
    rules: &'a Rules,
    attempts: Attempts,
    wanted: RangeInclusive<u64>,
    /// The number of the line being read.
    number: u64,
    /// The last line that was not blank.
    previous: KeptLine,
    previous_matched: bool,
    test_logs: TestLogs,
    expected: Option<ExpectedMessage>,
    /// The number of the last line that counts as part of the current failed test's report.
    report_end: u64,
    pub findings: F,
}

/// A message that is expected because its header has been seen.
#[derive(Clone, Copy)]
struct ExpectedMessage {
    rank: Rank,
    last_line: u64,
    max_indent: usize,
}

impl<'a, F: Findings + Default> Reader<'a, F> {
    pub(super) fn new(rules: &'a Rules, wanted: RangeInclusive<u64>) -> Self {
        Self {
            rules,
            attempts: Attempts::default(),
            wanted,
            number: 0,
            previous: KeptLine::default(),
            previous_matched: false,
            test_logs: TestLogs::default(),
            expected: None,
            report_end: 0,
            findings: F::default(),
        }
    }

    pub(super) fn is_done(&self) -> bool {
        self.number >= *self.wanted.end() || self.wanted.is_empty()
    }

    /// How many patterns have been tried, which is most of the cost of a log with many errors.
    pub(super) fn attempts(&self) -> usize {
        self.attempts.count
    }

    pub(super) fn read(&mut self, line: &[u8]) {
        if self.is_done() {
            return;
        }
        self.number += 1;
        // Lines just before the wanted ones are read for the context that they give.
        let is_too_early = self.number + REPORT_LINES < *self.wanted.start();
        if is_too_early || line.trim_ascii_end().is_empty() {
            return;
        }
        let rule = self.rules.rule_for(line, &self.previous.text, &mut self.attempts);
        let message_rank = self.expected_message_rank(line);
        if rule.is_some() || message_rank.is_some() {
            self.classify(line, rule, message_rank);
        }
        self.previous.set(self.number, line);
        self.previous_matched = rule.is_some() || message_rank.is_some();
    }

    fn classify(&mut self, line: &[u8], rule: Option<&Rule>, message_rank: Option<Rank>) {
        let rank = match rule {
            // If the expected message is itself a header, it keeps its own rank, and its message is
            // expected instead.
            Some(rule) if rule.link != Link::None => rule.rank,
            _ => message_rank.into_iter().chain(rule.and_then(|rule| rule.rank)).min(),
        };
        match rank {
            Some(Rank::Runtime) if self.is_in_report() => self.offer(Rank::Diagnostic, line),
            Some(rank) => self.offer(rank, line),
            None => {}
        }
        if let Some(rule) = rule {
            if rule.rank == Some(Rank::FailedTest) {
                self.report_end = self.number + REPORT_LINES;
            }
            self.follow(rule.link, line);
        }
    }

    fn follow(&mut self, link: Link, line: &[u8]) {
        match link {
            Link::None => {}
            Link::Next(rank) => self.expect_message(rank, MESSAGE_LINES, usize::MAX),
            Link::Traceback => {
                let indent = indent_of(self.rules.without_prefix(line));
                self.expect_message(Rank::Runtime, REPORT_LINES, indent);
            }
            Link::Previous(rank) => {
                if !self.previous_matched {
                    let previous = std::mem::take(&mut self.previous);
                    self.offer_kept(rank, &previous);
                }
            }
            Link::TestLog if self.is_in_report() => self.offer(Rank::Diagnostic, line),
            Link::TestLog => self.test_logs.keep(self.number, line),
            Link::BlameTestLog => {
                if let Some(logged) = self.test_logs.take_for(self.rules.without_prefix(line)) {
                    self.offer_kept(Rank::Diagnostic, &logged);
                }
            }
            Link::NextTest => {
                self.report_end = 0;
                self.test_logs.switch_test(self.rules.without_prefix(line));
            }
        }
    }

    fn expect_message(&mut self, rank: Rank, within: u64, max_indent: usize) {
        self.expected = Some(ExpectedMessage { rank, last_line: self.number + within, max_indent });
    }

    /// If `line` is the message that an earlier header led us to expect, returns its rank.
    fn expected_message_rank(&mut self, line: &[u8]) -> Option<Rank> {
        let expected = self.expected.take()?;
        if self.number > expected.last_line {
            return None;
        }
        let line = self.rules.without_prefix(line);
        if indent_of(line) > expected.max_indent || !line.iter().any(u8::is_ascii_alphanumeric) {
            self.expected = Some(expected);
            return None;
        }
        Some(expected.rank)
    }

    fn is_in_report(&self) -> bool {
        self.number <= self.report_end
    }

    fn offer(&mut self, rank: Rank, line: &[u8]) {
        if self.wanted.contains(&self.number) {
            self.findings.offer(rank, self.number, line);
        }
    }

    fn offer_kept(&mut self, rank: Rank, line: &KeptLine) {
        if line.number != 0 && self.wanted.contains(&line.number) {
            self.findings.offer(rank, line.number, &line.text);
        }
    }
}

fn indent_of(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}
