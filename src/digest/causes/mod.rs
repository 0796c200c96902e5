//! The few lines of a failed command's output that best explain the failure.
//!
//! `lines` splits the log into lines, and `matcher` checks each against the `rules`. `reader` ranks
//! the matches using the lines around them, and `shortlist` picks the best. Lines with the same
//! `fingerprint` count as one.

mod fingerprint;
mod lines;
mod matcher;
mod reader;
mod rules;
mod shortlist;
mod test_logs;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

pub use self::fingerprint::fingerprint;
use self::lines::LineSplitter;
use self::matcher::Attempts;
pub use self::matcher::Rules;
use self::reader::{Findings, Reader};
pub use self::rules::Rank;
use self::shortlist::Shortlist;
use crate::output::Pointer;

/// Picks the likely causes of a failure from a log that streams through it, in bounded memory.
pub struct CauseFinder<'a> {
    splitter: LineSplitter,
    reader: Reader<'a, Shortlist>,
}

impl<'a> CauseFinder<'a> {
    /// Makes a finder that reports only lines whose numbers are in `wanted`.
    pub fn new(rules: &'a Rules, wanted: RangeInclusive<u64>) -> Self {
        Self { splitter: LineSplitter::default(), reader: Reader::new(rules, wanted) }
    }

    /// Takes the next part of the log. The log must be fed from its first byte, and may be split
    /// anywhere.
    pub fn feed(&mut self, bytes: &[u8]) {
        if !self.is_done() {
            self.splitter.feed(bytes, |line| self.reader.read(line));
        }
    }

    /// Whether more input cannot change the answer, or the search has done as much as it may.
    pub fn is_done(&self) -> bool {
        const MOST_ATTEMPTS: usize = 1_000_000;
        self.reader.is_done() || self.reader.attempts() >= MOST_ATTEMPTS
    }

    /// Returns at most five distinct error lines, in line order.
    pub fn pointers(mut self) -> Vec<Pointer> {
        self.splitter.finish(|line| self.reader.read(line));
        self.reader.findings.into_causes()
    }
}

/// An error line as the digest needs it: its index among the lines, and its rank.
pub type Ranked = (usize, Rank);

impl Findings for Vec<Ranked> {
    fn offer(&mut self, rank: Rank, number: u64, _: &[u8]) {
        self.push((number as usize - 1, rank));
    }
}

/// Finds every error among `lines`, which come without their newlines. `see` gets each line as the
/// rules see it: bounded in length and with no escape sequences, and then the same without the
/// prefix of a tool that relays it.
pub fn rank_lines<'a>(
    rules: &Rules,
    lines: impl Iterator<Item = &'a [u8]>,
    mut see: impl FnMut(&[u8], &[u8]),
) -> Vec<Ranked> {
    let mut splitter = LineSplitter::default();
    let mut reader = Reader::new(rules, 1..=u64::MAX);
    for line in lines {
        splitter.clean(line, |line| {
            see(line, rules.without_prefix(line));
            reader.read(line);
        });
    }
    reader.findings
}

/// The rank that a line has by itself, or that it gives to a line near it.
pub fn rank_alone(rules: &Rules, line: &[u8]) -> Option<Rank> {
    let rule = rules.rule_for(line.trim_ascii_end(), b"", &mut Attempts::default())?;
    rule.rank
        .or(matches!(rule.link, rules::Link::Traceback | rules::Link::Next(_))
            .then_some(Rank::Runtime))
}
