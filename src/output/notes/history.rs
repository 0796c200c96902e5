//! Notes on a page of a session's history.

use super::words::{Words, say, status};
use crate::output::hints::Hints;
use crate::output::limit::Limit;

/// A field `next` is the number of the line to go on from.
#[derive(Clone, Debug, PartialEq)]
pub enum HistoryNote {
    Lines {
        first: u64,
        next: u64,
        total: u64,
        limit: Limit,
    },
    Matches {
        shown: usize,
        next: u64,
        limit: Limit,
    },
    OutOfTime {
        next: u64,
        total: u64,
    },
    /// The line is too long for a reply.
    LongLine {
        line: u64,
        total: u64,
    },
    StartGone {
        lines: u64,
    },
    NoMatch,
    Empty,
}

impl HistoryNote {
    pub fn words(&self, hints: &Hints) -> Words {
        match self {
            Self::Lines { first, next, total, limit } => {
                say(format!("Showing lines {first}-{} of {total} ({limit}).", next - 1))
                    .and(hints.go_on(*next))
            }
            Self::Matches { shown, next, limit } => {
                say(format!("Showing {shown} of the matching lines ({limit})."))
                    .and(hints.go_on(*next))
            }
            Self::OutOfTime { next, total } => {
                say(format!("Time ran out at line {next} of {total}.")).and(hints.go_on(*next))
            }
            Self::LongLine { line, total } => {
                let start =
                    status(format!("This is the start of line {line} of {total} in the history."));
                if line < total { start.and(hints.go_on(line + 1)) } else { start }
            }
            Self::StartGone { lines } => {
                say("The start of the history is gone, to stay within the spill limits.")
                    .and(format!("It now begins at line {}.", lines + 1))
            }
            Self::NoMatch => say("No line matches."),
            Self::Empty => say("The session has printed nothing."),
        }
    }
}
