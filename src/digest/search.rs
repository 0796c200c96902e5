//! The quick searches through the middle of a very long output.

use std::collections::HashSet;

use memchr::{memchr, memmem, memrchr};

use super::causes::{Rank, Rules, fingerprint, rank_alone};
use super::likeness::Novelty;
use super::log::READ_BYTES;
use super::own_rules::OwnRules;
use super::pattern::Pattern;
use super::sample::{Found, Search};
use super::shapes;
use super::signatures::Signatures;
use super::standing::Standing;

/// Nearly every form of error has one of these in it, and vectors find them at several gigabytes a
/// second.
pub static ERROR_WORDS: Pattern = Pattern::new(
    "rror|RROR|FAIL|FATAL|fatal|panic|xception|Traceback|not ok|fault \
     \\(|ERR!|CRITICAL|Segm|undefined ref|Assert|Failure|●|✕|✖|✗|\\(fail",
);

/// How many bytes of lines with such a word are examined closely.
const EXAMINED_BYTES: usize = 2 << 20;

/// In an output of up to this size, every line is compared with those before it. In a larger one,
/// only lines with a new signature are, and only [`COMPARED_BYTES`] of them.
const COMPARED_WHOLE_BYTES: u64 = 16 << 20;
const COMPARED_BYTES: usize = 1 << 20;

/// The most lines that are found for being unlike the others, or by a `keep` pattern.
const MOST_UNLIKE: usize = 300;

/// The most failed tests that are found although they are like earlier ones.
const MOST_FAILED_TESTS: usize = 100;

/// Finds the first line of each kind of error, and the lines that are unlike all before them.
pub struct Remarkable<'a> {
    rules: &'a Rules,
    own_rules: &'a OwnRules<'a>,
    errors: HashSet<u64>,
    examined: usize,
    novelty: Novelty,
    /// `None` if every line is compared.
    signatures: Option<Signatures>,
    compared: usize,
    unlike_found: usize,
    failed_tests: usize,
}

impl<'a> Remarkable<'a> {
    pub fn new(rules: &'a Rules, own_rules: &'a OwnRules<'a>, total_bytes: u64) -> Self {
        Self {
            rules,
            own_rules,
            errors: HashSet::new(),
            examined: 0,
            novelty: Novelty::default(),
            signatures: (total_bytes > COMPARED_WHOLE_BYTES).then(Signatures::new),
            compared: 0,
            unlike_found: 0,
            failed_tests: 0,
        }
    }

    /// What to hold of the line at `start`, if it is an error of a new kind or names one more
    /// failed test.
    fn examine(&mut self, line: &[u8], start: usize) -> Option<Found> {
        self.examined += line.len();
        let rank = rank_alone(self.rules, line);
        let is_name = rank == Some(Rank::FailedTest) && self.failed_tests < MOST_FAILED_TESTS;
        if is_name {
            self.failed_tests += 1;
            self.signatures.iter_mut().for_each(Signatures::forget_last);
        }
        let is_error = rank.is_some() || shapes::ALARM.is_match(line);
        if is_error && self.errors.insert(fingerprint(line)) {
            return Some(Found { start, before: 3 << 10, after: 6 << 10 });
        }
        is_name.then_some(Found { start, before: 250, after: 500 })
    }

    fn find_error(&mut self, lines: &[u8], mut from: usize) -> Option<Found> {
        while !self.is_exhausted() {
            let word = ERROR_WORDS.regex()?.find_at(lines, from)?.start();
            let start = memrchr(b'\n', &lines[..word]).map_or(0, |newline| newline + 1);
            from = memchr(b'\n', &lines[word..]).map_or(lines.len(), |newline| word + newline);
            if let Some(found) = self.examine(&lines[start..from.min(start + READ_BYTES)], start) {
                return Some(found);
            }
        }
        None
    }

    fn compares_lines(&self) -> bool {
        self.unlike_found < MOST_UNLIKE && self.compared < COMPARED_BYTES && !self.novelty.is_full()
    }

    fn is_unlike(&mut self, line: &[u8]) -> bool {
        let is_kept = matches!(self.own_rules.standing(&[line]), Some(Standing::Kept(_)));
        self.novelty.add(line) || is_kept
    }
}

impl Search for Remarkable<'_> {
    fn learn(&mut self, line: &[u8]) {
        if !self.novelty.is_full() {
            self.novelty.add(&line[..line.len().min(READ_BYTES)]);
        }
    }

    fn find(&mut self, lines: &[u8]) -> Option<Found> {
        let mut next = 0;
        while self.compares_lines() && !self.is_exhausted() {
            let start = self.signatures.as_mut().map_or(next, |it| it.skip_known(lines, next));
            let len = memchr(b'\n', &lines[start..])?;
            let line = &lines[start..start + len.min(READ_BYTES)];
            next = start + len + 1;
            if self.signatures.is_some() {
                self.compared += line.len();
            }
            let is_unlike = self.is_unlike(line);
            if ERROR_WORDS.is_match(line)
                && let Some(found) = self.examine(line, start)
            {
                return Some(found);
            } else if is_unlike {
                self.unlike_found += 1;
                return Some(Found { start, before: 250, after: 500 });
            }
        }
        self.find_error(lines, next)
    }

    fn is_exhausted(&self) -> bool {
        self.examined > EXAMINED_BYTES
    }
}

/// Finds the lines that start with a given header, such as `diff `.
pub struct Headers(pub &'static [u8]);

impl Search for Headers {
    fn find(&mut self, lines: &[u8]) -> Option<Found> {
        let start =
            memmem::find_iter(lines, self.0).find(|&at| at == 0 || lines[at - 1] == b'\n')?;
        Some(Found { start, before: 0, after: 1 })
    }
}
