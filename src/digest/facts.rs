//! What is known about each line of a sample.

use super::causes::Rank;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Blank,
    Passed,
    Progress,
    Skipped,
    Error(Rank),
    Warning,
    /// It introduces the message after it, as `In function` does.
    Introduction,
    Totals,
    Heading,
    OwnFrame,
    ForeignFrame,
    /// A place and a message, with no word on how serious it is.
    Finding,
    /// It has a word such as "failed", but no known form.
    Trouble,
    Plain,
}

impl Kind {
    pub fn is_noise(self) -> bool {
        matches!(self, Self::Passed | Self::Progress)
    }

    /// Whether it is a message that says what went wrong.
    pub fn is_message(self) -> bool {
        matches!(self, Self::Error(Rank::Diagnostic | Rank::Runtime))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    None,
    /// It has a verdict in capitals, such as `FAILED`.
    Alarm,
    /// It starts with a caret, so it is about the lines above it.
    Caret,
    LogEntry,
    /// It has the totals of a build, an install or a run of tests.
    Verdict,
    TitleOfNoise,
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub kind: Kind,
    pub indent: u16,
    /// Its length, up to what is read of a line.
    pub len: u16,
    /// It starts a stretch of the sample: the lines just before it are not known.
    pub is_after_gap: bool,
    /// What its shape says beyond its kind.
    pub mark: Mark,
    /// It is a plain line, and many others have its template.
    pub is_routine: bool,
    /// Equal for lines that differ only in numbers, paths and names.
    pub template: u32,
    /// Equal for lines that differ only in numbers and paths.
    pub wording: u32,
    /// Equal for lines with the same text.
    pub text: u32,
}
