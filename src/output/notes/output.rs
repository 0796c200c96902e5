//! Notes on a command's output: what is shown of it, what was changed, and the way to the rest.

use std::path::PathBuf;

use super::words::{Priority, Words, say};
use crate::mask::Tally;
use crate::output::hints::Hints;
use crate::output::limit::Limit;
use crate::output::spill::Saved;
use crate::text::{count, size};

/// The `--limit` of the `read` that shows an error in context.
const CONTEXT_LINES: u64 = 40;

/// A footer lists at most this many ranges, and this many clipped lines. If there are more, it
/// counts them.
const RANGES_LISTED: usize = 5;
const CLIPS_LISTED: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum OutputNote {
    /// `saved` is `None` while there is no file.
    Cut {
        summary: Summary,
        saved: Option<Saved>,
    },
    Replaced {
        bytes: usize,
        saved: Option<Saved>,
    },
    Clipped {
        line: u64,
        len: u64,
        shown_start: usize,
        spill: PathBuf,
    },
    VisibleControls,
    Masked(Tally),
    /// Clean-up dropped something. A `copy` that `is_partial` starts shortly before that.
    Dropped {
        loss: Loss,
        copy: Option<Saved>,
        is_partial: bool,
    },
    HiddenError {
        line: u64,
        text: String,
    },
    FirstErrorInContext {
        from_line: u64,
        spill: PathBuf,
    },
    NotSearched {
        first: u64,
        last: u64,
    },
    /// A digest of data has room for the headers of only this many parts.
    FewHeaders(usize),
    NextPart {
        from_line: u64,
        spill: PathBuf,
    },
    /// A project's file of rules is not used. The text has its path and the fault.
    BadRules(String),
    /// The patterns in this file were too costly to be tried on every line.
    CostlyRules(String),
    /// The reply explains the digest of the output in this file.
    Explained(String),
    NothingFits,
    OnlySpill(String),
}

/// The lines that a reply shows, and why no more.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub ranges: Vec<[u64; 2]>,
    pub clipped: Vec<u64>,
    pub total: u64,
    pub limit: Limit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    FullScreen,
    Overwritten,
    Sequences,
}

impl OutputNote {
    pub fn words(&self, hints: &Hints) -> Words {
        match self {
            Self::Cut { summary, saved } => {
                say(summary.statement()).and(way_to_spill(saved.as_ref()))
            }
            Self::Replaced { bytes, saved } => say(format!(
                "Replaced {} of NUL, ESC or invalid UTF-8.",
                count(*bytes as u64, "byte")
            ))
            .and(way_to_spill(saved.as_ref())),
            Self::Clipped { line, len, shown_start, spill } => {
                let read =
                    hints.read(spill, &[("offset", *line), ("column", *shown_start as u64 + 1)]);
                say(format!("Line {line} has {len} bytes.")).and(format!("Page through it: {read}"))
            }
            Self::VisibleControls => say("␍ and ␈ stand for a lone CR and a backspace."),
            Self::Masked(tally) => say(format!(
                "Masked {}: a marker is not the real text, and must not be written back.",
                count(tally.count, "secret")
            ))
            .and(way_to_secrets(tally))
            .with_priority(Priority::Masking),
            Self::Dropped { loss, copy, is_partial } => {
                let way_back = copy.as_ref().map(|copy| way_to_copy(copy, *is_partial, hints));
                say(loss.statement())
                    .and(way_back.unwrap_or_default())
                    .with_priority(Priority::Loss)
            }
            Self::HiddenError { line, text } => say(format!("Error at line {line}: {text}")),
            Self::FirstErrorInContext { from_line, spill } => {
                let read = hints.read(spill, &[("offset", *from_line), ("limit", CONTEXT_LINES)]);
                say(format!("See the first error in context: {read}"))
            }
            Self::NotSearched { first, last } => {
                say(format!("The search for errors stopped at line {first}."))
                    .and(format!("Lines {first}-{last} were not searched."))
            }
            Self::FewHeaders(parts) => {
                say(format!("There is room for the header lines of only the first {parts} parts."))
            }
            Self::NextPart { from_line, spill } => {
                say(format!("Next part: {}", hints.read(spill, &[("offset", *from_line)])))
            }
            Self::BadRules(fault) => say(format!("Rules for the digest were not used: {fault}")),
            Self::CostlyRules(path) => say(format!(
                "The rules in {path} are too complex, and were not tried on every line."
            )),
            Self::Explained(path) => say(format!("These are the lines of {path}")),
            Self::NothingFits => say("Nothing fits within the reply limit."),
            Self::OnlySpill(path) => say(format!("See {path}")),
        }
    }
}

impl Summary {
    /// Such as `Showing lines 1-2 and 9-10 of 10 (5 line limit).`
    fn statement(&self) -> String {
        let ranges: Vec<_> =
            self.ranges.iter().map(|[first, last]| format!("{first}-{last}")).collect();
        let shown = match ranges.as_slice() {
            [] => "no lines".to_owned(),
            [only] => format!("lines {only}"),
            many if many.len() > RANGES_LISTED => {
                let lines: u64 = self.ranges.iter().map(|[first, last]| last - first + 1).sum();
                format!("{lines} lines in {} ranges", many.len())
            }
            [others @ .., last] => format!("lines {} and {last}", others.join(", ")),
        };
        let clipped: Vec<_> = self.clipped.iter().map(u64::to_string).collect();
        let clips = match clipped.len() {
            0 => String::new(),
            1 => format!("; line {} clipped", clipped[0]),
            2..=CLIPS_LISTED => format!("; lines {} clipped", clipped.join(", ")),
            many => format!("; {many} lines clipped"),
        };
        format!("Showing {shown} of {} ({}{clips}).", self.total, self.limit)
    }
}

impl Loss {
    fn statement(self) -> &'static str {
        match self {
            Self::FullScreen => "Not all that a full-screen program drew is shown.",
            Self::Overwritten => "Some text was overwritten or erased.",
            Self::Sequences => "Escape sequences were dropped, which may hide text or an image.",
        }
    }
}

pub(super) fn way_to_spill(saved: Option<&Saved>) -> String {
    match saved {
        Some(Saved::Whole { path }) => format!("Full output: {}", path.display()),
        Some(Saved::Start { path, bytes, reason }) => {
            format!(
                "Only the first {} was saved ({reason}): {}",
                size::exact(*bytes),
                path.display()
            )
        }
        Some(Saved::Nothing { reason }) => format!("The rest was not saved: {reason}"),
        None => String::new(),
    }
}

fn way_to_copy(copy: &Saved, is_partial: bool, hints: &Hints) -> String {
    let what =
        if is_partial { "That part as it was written" } else { "The output as it was written" };
    match copy {
        Saved::Whole { path } => format!("{what}: {}", hints.read(path, &[])),
        Saved::Start { path, bytes, reason } => {
            format!("{what}, up to {} ({reason}): {}", size::exact(*bytes), hints.read(path, &[]))
        }
        Saved::Nothing { reason } => format!("It was not saved: {reason}"),
    }
}

fn way_to_secrets(tally: &Tally) -> String {
    match (&tally.variable, tally.has_other_text) {
        (Some(name), false) => {
            format!("Where it names a variable, $NAME gives a command the value, as in ${name}.")
        }
        (Some(name), true) => format!(
            "Where it is a variable's name and no more, $NAME gives a command the value, as in \
             ${name}. No variable gives back the text of the others, so edit around them."
        ),
        (None, true) => "No variable gives that text back, so edit around it.".to_owned(),
        (None, false) => "Edit around it.".to_owned(),
    }
}
