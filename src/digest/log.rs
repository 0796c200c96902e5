//! The lines of a sample, each with what is known about it.

use std::ops::{Index, Range};

use super::causes::Rank;
use super::sample::Sample;

/// No rule or shape looks further into a line than this.
pub const READ_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Blank,
    Passed,
    /// It names the test or the suite that the next lines come from.
    TestStart,
    /// It only goes with passing tests, as a row of dots or a suite's name does.
    AroundPasses,
    Progress,
    Error(Rank),
    Warning,
    /// It introduces the message after it, as `In function` does.
    Introduction,
    Totals,
    Heading,
    OwnFrame,
    LibraryFrame,
    /// A place and a message, with no word on how serious it is.
    Finding,
    /// It has a word such as "failed", but no known form.
    Trouble,
    /// Source code that a message quotes.
    Snippet,
    /// A ruler, or a row of carets.
    Decoration,
    Diff,
    Plain,
}

impl Kind {
    /// Whether it says only that all goes well.
    pub fn is_routine(self) -> bool {
        matches!(self, Self::Passed | Self::TestStart | Self::AroundPasses | Self::Progress)
    }

    /// Whether it is a message that says what went wrong.
    pub fn is_message(self) -> bool {
        matches!(self, Self::Error(Rank::Diagnostic | Rank::Runtime))
    }

    /// Whether it reports that something is wrong, however badly.
    pub fn is_complaint(self) -> bool {
        matches!(self, Self::Error(_) | Self::Warning | Self::Finding)
    }

    pub fn is_failed_test(self) -> bool {
        self == Self::Error(Rank::FailedTest)
    }

    pub fn is_frame(self) -> bool {
        matches!(self, Self::OwnFrame | Self::LibraryFrame)
    }

    /// Whether it only illustrates another line.
    pub fn is_illustration(self) -> bool {
        matches!(self, Self::Snippet | Self::Decoration)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub kind: Kind,
    /// The length of what a runner has put before the line.
    pub prefix: u16,
    pub indent: u16,
    /// It is an error or a warning, and an earlier one differs only in places, names or numbers.
    pub is_echo: bool,
    /// Nearly always different for lines whose text differs.
    pub hash: u32,
}

pub struct Log<'a> {
    pub sample: &'a Sample,
    pub facts: Vec<Facts>,
}

impl<'a> Log<'a> {
    pub fn indices(&self) -> Range<usize> {
        0..self.facts.len()
    }

    /// As much of a line as is read.
    pub fn text(&self, index: usize) -> &'a [u8] {
        let start = self.sample.line(index).start;
        &start[..start.len().min(READ_BYTES)]
    }

    /// The same, without a runner's prefix.
    pub fn body(&self, index: usize) -> &'a [u8] {
        self.text(index).get(self[index].prefix.into()..).unwrap_or_default().trim_ascii_end()
    }

    /// Whether the sample has the line that comes directly before this one.
    pub fn has_previous(&self, index: usize) -> bool {
        index > 0 && index < self.facts.len() && self.sample.follows_previous(index)
    }

    /// The lines after `index`, up to the first that the sample does not have.
    pub fn after(&self, index: usize) -> impl Iterator<Item = usize> {
        (index + 1..).take_while(|later| self.has_previous(*later))
    }

    /// The lines before `index`, nearest first, as far as the sample has them.
    pub fn before(&self, index: usize) -> impl Iterator<Item = usize> {
        (0..index).rev().take_while(|earlier| self.has_previous(earlier + 1))
    }

    /// The last line that is not blank.
    pub fn last_line(&self) -> Option<usize> {
        self.indices().rfind(|index| !self.is_blank(*index))
    }

    pub fn is_blank(&self, index: usize) -> bool {
        self[index].kind == Kind::Blank
    }
}

impl Index<usize> for Log<'_> {
    type Output = Facts;

    fn index(&self, index: usize) -> &Facts {
        &self.facts[index]
    }
}

/// FNV-1a, which is quick for short input. `seed` may be the hash of what came before.
pub fn hash(seed: u32, bytes: &[u8]) -> u32 {
    let start = (seed ^ 0x811c_9dc5).wrapping_mul(0x0100_0193);
    bytes.iter().fold(start, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193))
}
