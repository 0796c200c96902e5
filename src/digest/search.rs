//! The quick searches through the middle of a very long output.

use std::collections::HashSet;

use memchr::{memchr, memmem, memrchr};

use super::causes::{Rules, fingerprint, rank_alone};
use super::pattern::Pattern;
use super::sample::Search;
use super::shapes;

/// Nearly every form of error has one of these in it, and vectors find them at several gigabytes a
/// second.
pub static ERROR_WORDS: Pattern = Pattern::new(
    "rror|RROR|FAIL|FATAL|fatal|panic|xception|Traceback|not ok|fault \
     \\(|ERR!|CRITICAL|Segm|undefined ref|Assert|Failure|●|✕|✖|✗",
);

/// Warnings, and the words with which the shell and small tools fail.
pub static OTHER_WORDS: Pattern =
    Pattern::new("arning|WARN|ailed|annot |ould not|nable to|ot found|o such|denied|Killed");

/// How many bytes of lines with each kind of word are examined closely. The second kind is common
/// in lines of no interest, so it has an allowance of its own, and cannot end the search for
/// errors.
const EXAMINED_BYTES: usize = 2 << 20;
const OTHER_EXAMINED_BYTES: usize = 256 << 10;

/// The most lines that are found by the second kind of word.
const MOST_OTHERS: usize = 20;

/// No rule looks further into a line than this.
const LINE_BYTES: usize = 1024;

/// Finds the first line of each kind of error, and the first few kinds of other trouble.
pub struct NewErrors<'a> {
    rules: &'a Rules,
    seen: HashSet<u64>,
    examined: usize,
    others_examined: usize,
    others_found: usize,
}

/// The lines that hold one of `words`, each with its start.
fn lines_with<'a>(words: &'a Pattern, lines: &'a [u8]) -> impl Iterator<Item = (usize, &'a [u8])> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let word = words.regex()?.find_at(lines, from)?.start();
        let start = memrchr(b'\n', &lines[..word]).map_or(0, |newline| newline + 1);
        from = memchr(b'\n', &lines[word..]).map_or(lines.len(), |newline| word + newline);
        Some((start, &lines[start..from.min(start + LINE_BYTES)]))
    })
}

impl<'a> NewErrors<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self { rules, seen: HashSet::new(), examined: 0, others_examined: 0, others_found: 0 }
    }

    fn find_error(&mut self, lines: &[u8]) -> Option<(usize, u64)> {
        for (start, line) in lines_with(&ERROR_WORDS, lines) {
            self.examined += line.len();
            let is_error = rank_alone(self.rules, line).is_some() || shapes::ALARM.is_match(line);
            if self.is_exhausted() {
                break;
            } else if is_error && !self.seen.contains(&fingerprint(line)) {
                return Some((start, fingerprint(line)));
            }
        }
        None
    }

    fn find_other(&mut self, lines: &[u8]) -> Option<(usize, u64)> {
        let mut candidates = lines_with(&OTHER_WORDS, lines);
        while self.others_examined < OTHER_EXAMINED_BYTES && self.others_found < MOST_OTHERS {
            let (start, line) = candidates.next()?;
            self.others_examined += line.len();
            let is_trouble = shapes::WARNING.is_match(line) || shapes::TROUBLE.is_match(line);
            if is_trouble
                && !shapes::PASSED.is_match(line)
                && !self.seen.contains(&fingerprint(line))
            {
                self.others_found += 1;
                return Some((start, fingerprint(line)));
            }
        }
        None
    }
}

impl Search for NewErrors<'_> {
    fn find(&mut self, lines: &[u8]) -> Option<usize> {
        let error = self.find_error(lines);
        let (start, kind) =
            self.find_other(&lines[..error.map_or(lines.len(), |(start, _)| start)]).or(error)?;
        self.seen.insert(kind);
        Some(start)
    }

    fn is_exhausted(&self) -> bool {
        self.examined > EXAMINED_BYTES
    }

    fn context(&self) -> (u64, u64) {
        (3 << 10, 6 << 10)
    }
}

/// Finds the lines that start with a given header, such as `diff `.
pub struct Headers(pub &'static [u8]);

impl Search for Headers {
    fn find(&mut self, lines: &[u8]) -> Option<usize> {
        memmem::find_iter(lines, self.0).find(|&at| at == 0 || lines[at - 1] == b'\n')
    }

    fn is_exhausted(&self) -> bool {
        false
    }

    fn context(&self) -> (u64, u64) {
        (0, 1)
    }
}
