//! Notes on a file that `read` shows, and on how a file was decoded.

use std::fmt;

use super::words::{Words, say};
use crate::output::hints::Hints;
use crate::output::limit::Limit;
use crate::text::{count, size};

#[derive(Clone, Debug, PartialEq)]
pub enum FileNote {
    Empty,
    Lines {
        first: u64,
        last: u64,
        total: Count,
        limit: Limit,
    },
    NoCharacterFits {
        line: u64,
        limit: Limit,
    },
    LongLine {
        len: Count,
        limit: Limit,
        way: ReadOn,
    },
    Skip {
        line: u64,
    },
    /// A piece of one line, from byte `first` to byte `last`.
    Piece {
        first: u64,
        last: u64,
        len: Count,
        limit: Limit,
        way: ReadOn,
    },
    LastPiece {
        line: u64,
        first: u64,
        total: Count,
        way: ReadOn,
    },
    CountingStopped,
    /// `file` is named where a reply shows several.
    EncodingGuessed {
        file: Option<String>,
        encoding: &'static str,
    },
    CrLineEnds {
        file: Option<String>,
    },
    GuessedInOthers {
        files: u64,
    },
    /// `shown` is the size of the image that is sent, if that was made anew.
    Image {
        name: String,
        format: String,
        size: (u32, u32),
        bytes: u64,
        shown: Option<(u32, u32)>,
    },
}

/// A number of lines or bytes. It is only a lower bound if counting ran out of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Exact(u64),
    AtLeast(u64),
}

/// A place in a file from which to read on.
#[derive(Clone, Debug, PartialEq)]
pub struct ReadOn {
    pub line: u64,
    pub column: Option<u64>,
    /// A whole call of `read`, unless the path is masked or too long.
    pub call: Option<String>,
}

impl FileNote {
    pub fn words(&self, hints: &Hints) -> Words {
        match self {
            Self::Empty => say("The file is empty."),
            Self::Lines { first, last, total, limit } => {
                say(format!("Showing lines {first}-{last} of {total} ({limit})."))
                    .and(hints.go_on(last + 1))
            }
            Self::NoCharacterFits { line, limit } => {
                say(format!("Not one character of line {line} fits ({limit})."))
                    .and("Raise that limit.")
            }
            Self::LongLine { len, limit, way } => {
                say(format!("Line {} has {len} bytes and does not fit ({limit}).", way.line))
                    .and(way.advice("Page through it", hints))
            }
            Self::Skip { line } => {
                say(format!("To skip it, use {}.", hints.argument("offset", line + 1)))
            }
            Self::Piece { first, last, len, limit, way } => say(format!(
                "Showing bytes {first}-{last} of {len} in line {} ({limit}).",
                way.line
            ))
            .and(way.advice("Continue", hints)),
            Self::LastPiece { line, first, total, way } => {
                say(format!("Showing line {line} of {total} from byte {first} to its end."))
                    .and(way.advice("Continue", hints))
            }
            Self::CountingStopped => say("Counting the lines took too long and was stopped."),
            Self::EncodingGuessed { file, encoding } => {
                say(format!("{}Encoding guessed: {encoding}.", label(file.as_deref())))
            }
            Self::CrLineEnds { file } => {
                say(format!("{}CR line ends are shown as LF.", label(file.as_deref())))
            }
            Self::GuessedInOthers { files } => {
                say(format!("Encoding or line ends guessed in {}.", count(*files, "more file")))
            }
            Self::Image { name, format, size: pixels @ (width, height), bytes, shown } => {
                let change = match shown {
                    None => String::new(),
                    Some(shown) if shown == pixels => "It was compressed to fit.".to_owned(),
                    Some((width, height)) => format!("It is scaled down to {width}x{height}."),
                };
                let bytes = size::rounded(*bytes);
                say(format!("{name} is a {format} image of {width}x{height} pixels ({bytes})."))
                    .and(change)
            }
        }
    }
}

fn label(file: Option<&str>) -> String {
    file.map(|name| format!("{name}: ")).unwrap_or_default()
}

impl ReadOn {
    pub(super) fn arguments(&self, hints: &Hints) -> String {
        let offset = hints.argument("offset", self.line);
        match self.column {
            Some(column) => format!("{offset} {}", hints.argument("column", column)),
            None => offset,
        }
    }

    fn advice(&self, label: &str, hints: &Hints) -> String {
        match (&self.call, self.column) {
            (Some(call), _) => format!("{label}: {call}"),
            (None, Some(_)) => format!("Use {} to continue.", self.arguments(hints)),
            (None, None) => format!("Use {} and no column to continue.", self.arguments(hints)),
        }
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(number) => write!(f, "{number}"),
            Self::AtLeast(number) => write!(f, "at least {number}"),
        }
    }
}
