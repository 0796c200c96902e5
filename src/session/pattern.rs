//! `--until`: the pattern, and the newest of the output that has not yet been returned in a reply.

use std::error::Error;
use std::ops::Range;
use std::time::{Duration, Instant};

use regex_automata::meta::{Config, Regex};
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::{Input, util::syntax};

use crate::text::{BadValue, size};

/// How much of the newest text is always kept.
const KEPT: usize = 256 * 1024;

/// A match may start this far back in text that has been searched already.
pub const OVERLAP: usize = 4096;

const LONGEST_PATTERN: usize = 8 * 1024;
const COMPILED_SIZE_LIMIT: usize = 1 << 20;

/// Positions count from the start of all that the session has printed.
#[derive(Debug, Default)]
pub struct Unread {
    newest: Vec<u8>,
    start: u64,
    newest_start: u64,
    /// Where the text after the latest pause begins.
    pub after_pause: u64,
}

impl Unread {
    /// Where the unread text lies. Only the part from [`Unread::newest`] on is held here.
    pub fn range(&self) -> Range<u64> {
        self.start..self.newest_start + self.newest.len() as u64
    }

    /// The text that is held, and its position.
    pub fn newest(&self) -> (u64, &[u8]) {
        (self.newest_start, &self.newest)
    }

    pub fn push(&mut self, text: &[u8]) {
        if self.newest.len() > 2 * KEPT {
            self.newest_start += self.newest.drain(..self.newest.len() - KEPT).len() as u64;
        }
        self.newest.extend_from_slice(text);
    }

    pub fn clear(&mut self) {
        self.newest_start += std::mem::take(&mut self.newest).len() as u64;
        self.start = self.newest_start;
    }
}

#[derive(Debug)]
pub struct Pattern(Regex);

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self, BadValue> {
        if pattern.len() > LONGEST_PATTERN {
            return Err(BadValue::TooLong(size::exact(LONGEST_PATTERN as u64)));
        }
        // Groups are not tracked: that would multiply the memory of a search by their number.
        let config = Config::new()
            .utf8_empty(false)
            .which_captures(WhichCaptures::Implicit)
            .nfa_size_limit(Some(COMPILED_SIZE_LIMIT))
            .hybrid_cache_capacity(COMPILED_SIZE_LIMIT);
        let syntax = syntax::Config::new().utf8(false).multi_line(true).crlf(true);
        let built = Regex::builder().configure(config).syntax(syntax).build(pattern);
        built.map(Self).map_err(|error| match error.size_limit() {
            Some(limit) => BadValue::TooLargeCompiled(size::exact(limit as u64)),
            None => BadValue::Other(error.source().unwrap_or(&error).to_string()),
        })
    }

    /// Whether there is a match within `span`. `^`, `$` and `\b` also see the text around it.
    pub fn is_in(&self, text: &[u8], span: Range<usize>, is_cancelled: impl Fn() -> bool) -> bool {
        self.end_in(text, span, is_cancelled).is_some()
    }

    /// Where the first such match ends. A slow search goes in small steps, and gives up once it
    /// `is_cancelled`.
    pub fn end_in(
        &self,
        text: &[u8],
        span: Range<usize>,
        is_cancelled: impl Fn() -> bool,
    ) -> Option<usize> {
        const STEP: usize = 4 * OVERLAP;
        const QUICK: Duration = Duration::from_millis(20);
        let mut start = span.start;
        let mut len = STEP;
        while !is_cancelled() {
            let end = span.end.min(start + len);
            let began = Instant::now();
            let found = self.0.search_half(&Input::new(text).range(start..end).earliest(true));
            if found.is_some() || end == span.end {
                return found.map(|found| found.offset());
            }
            // While it is cheap, the start stays where it is, so that a long match is found too.
            (start, len) =
                if began.elapsed() < QUICK { (start, len * 4) } else { (end - OVERLAP, STEP) };
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edges_of_a_span_are_not_the_edges_of_a_line() {
        let pattern = Pattern::new("^ready$").unwrap();
        let is_in = |text: &str, span| pattern.is_in(text.as_bytes(), span, || false);
        assert!(is_in("\nready\r\n", 1..6));
        assert!(!is_in("already\n", 2..7) && !is_in("ready2\n", 0..5));
    }

    #[test]
    fn a_match_is_found_at_every_distance_unless_the_search_is_cancelled() {
        let pattern = Pattern::new("^ready$").unwrap();
        for lines in [0, 2047, 2048, 8191, 8192, 50_000] {
            let text = "already\n".repeat(lines) + "x\nready\n" + &"already\n".repeat(9);
            assert!(pattern.is_in(text.as_bytes(), 0..text.len(), || false));
            assert!(!pattern.is_in(text.as_bytes(), 0..text.len(), || true));
        }
    }
}
