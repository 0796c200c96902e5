//! The reply. Only this folder can make one, and it checks each against the limits.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::limit::{CapUnit, LimitKind};
use super::limits::Limits;
use super::notes::{CallNote, OutputNote};
use super::outcome::Outcome;
use crate::mask::{Secrets, Tally};
use crate::text::{Text, count_newlines, one_line, shorten};

/// Notes and footer together stay under 2KB.
pub(super) const NOTES_MAX_BYTES: usize = 2000;

/// The JSON fields that say which part of the whole output is shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Extent {
    pub truncated: bool,
    pub limit: Option<LimitKind>,
    pub first_line: Option<u64>,
    pub last_line: Option<u64>,
    /// The first and the last line of each range that is shown.
    pub ranges: Option<Vec<[u64; 2]>>,
    pub total_lines: Option<u64>,
    pub total_bytes: Option<u64>,
    pub spill_path: Option<String>,
    pub spill_complete: Option<bool>,
    /// For a digest: how much shorter the reply is than it would have been with `--keep tail`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest_saved_bytes: Option<u64>,
    /// If clean-up dropped something: the file with the output as it was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unprocessed_path: Option<String>,
    /// The builds whose output the command line filtered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub upstream: Vec<Upstream>,
    /// How many secrets were masked, in the whole output.
    pub masked: u64,
    /// For `read` and `grep`: whether bytes were replaced, or a line was clipped.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub altered: bool,
    /// For a wait on several: the session or job that the reply is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// For such a wait that has no news: the sessions and jobs that are still running.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub running: Vec<String>,
    /// For `read` of an image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
}

/// A command behind a filter, as JSON describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Upstream {
    pub status: Option<u8>,
    pub lines: u64,
    pub spill_path: Option<String>,
    /// The filter or a signal ended it, so its status says nothing about its work.
    pub cut_short: bool,
}

/// An image file, as JSON describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Image {
    /// The type of `data` if there is any, and otherwise of the file.
    pub mime_type: String,
    pub width: u32,
    pub height: u32,
    /// The image in base64, if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<String>,
}

/// A reply's content as it is written in JSON. Unlike a [`Reply`], it has not been checked against
/// any limits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Report {
    pub output: String,
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub outcome: Outcome,
    #[serde(flatten)]
    pub extent: Extent,
}

/// Text that is known to fit its [`Limits`]: the output, then any notes, the footer last.
///
/// `Display` gives the text for a model, and `Serialize` the object that `--json` prints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Reply(Report);

impl Reply {
    /// The text shown, without notes.
    pub fn output(&self) -> &str {
        &self.0.output
    }

    /// The notes in their brackets, the footer last.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }

    /// Whether any of the output was left out.
    pub fn is_truncated(&self) -> bool {
        self.0.extent.truncated
    }

    /// The length of the text that `Display` gives.
    pub(crate) fn len(&self) -> usize {
        self.0.size(CapUnit::Bytes)
    }

    /// The text that `Display` gives, without a copy of the output.
    pub(crate) fn into_text(self) -> String {
        let notes: String = self.0.notes.iter().flat_map(|note| [note, "\n"]).collect();
        let gap = self.0.gap();
        let mut text = self.0.output;
        text.reserve_exact(gap.len() + notes.len());
        text + gap + &notes
    }

    /// Records how much shorter this digest is than the `plain` reply.
    pub(crate) fn with_saving_over(mut self, plain: &Self) -> Self {
        self.0.extent.digest_saved_bytes = Some(plain.len().saturating_sub(self.len()) as u64);
        self
    }

    pub(crate) fn outcome(&self) -> &Outcome {
        &self.0.outcome
    }

    pub(crate) fn extent(&self) -> &Extent {
        &self.0.extent
    }

    /// Makes a reply from a daemon's report, with the same sanitizing and limits as for one made
    /// locally.
    pub(crate) fn received(mut report: Report, limits: &Limits, keep_escapes: bool) -> Self {
        report.output = Text::of(report.output.as_bytes(), keep_escapes).string;
        Self::checked(report, limits)
    }

    /// Adds the call's notes to a reply that was made before the call came, if it has room for
    /// them.
    pub(crate) fn with_late_notes(mut self, limits: &Limits) -> Self {
        if let Some(note) = limits.call_note() {
            self.0.add_if_room(&note, limits);
        }
        self
    }

    /// Adds a note that was not known when the reply was made. Returns false if there is no room.
    pub(crate) fn add_late(&mut self, note: &CallNote, limits: &Limits) -> bool {
        self.0.add_if_room(&note.words(&limits.hints).to_string(), limits)
    }

    pub(crate) fn with_running(mut self, names: Vec<String>) -> Self {
        self.0.extent.running = names;
        self
    }

    pub(crate) fn about(mut self, name: &str) -> Self {
        self.0.extent.name = Some(name.to_owned());
        self
    }

    /// Enforces the limits, by replacing a report that does not fit with a short note. That happens
    /// only if a daemon ignored the limits, or if the footer alone is over the cap.
    pub(super) fn checked(mut report: Report, limits: &Limits) -> Self {
        for note in report.notes.iter_mut() {
            *note = one_line(note);
        }
        let failed = report.outcome.status() != 0;
        if !report.fits(limits) {
            let cap = limits.cap_left(CapUnit::Bytes, failed);
            let space = cap.min(NOTES_MAX_BYTES).saturating_sub("[]\n".len());
            let pointer = report.extent.spill_path.clone().map(OutputNote::OnlySpill);
            let pointer = pointer.map(|note| one_line(&note.words(&limits.hints).statement));
            let note = match pointer {
                Some(pointer) if pointer.len() <= space => pointer,
                Some(_) | None => {
                    shorten(&OutputNote::NothingFits.words(&limits.hints).statement, space)
                }
            };
            report.output.clear();
            report.notes = if space > 0 { vec![bracket(&note)] } else { Vec::new() };
            let ranges = report.extent.ranges.as_ref().map(|_| Vec::new());
            report.extent = Extent {
                truncated: true,
                ranges,
                first_line: None,
                last_line: None,
                ..report.extent
            };
        }
        Self(report)
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.output)?;
        f.write_str(self.0.gap())?;
        self.0.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}

impl Report {
    /// Masks the values that the daemon did not know. A sandbox is not told the caller's secrets,
    /// but its files may hold them.
    pub fn mask_values(&mut self, secrets: &Secrets, limits: &Limits) {
        let mut tally = Tally::default();
        for text in self.notes.iter_mut().chain([&mut self.output]) {
            *text = secrets.without_values(text, &mut tally).into_owned();
        }
        let count = tally.count;
        if count > 0 && self.extent.masked == 0 {
            self.add_if_room(&OutputNote::Masked(tally).words(&limits.hints).to_string(), limits);
        }
        self.extent.masked += count;
    }

    fn add_if_room(&mut self, note: &str, limits: &Limits) -> bool {
        self.notes.insert(0, bracket(note));
        let fits = self.fits(limits);
        if !fits {
            self.notes.remove(0);
        }
        fits
    }

    fn fits(&self, limits: &Limits) -> bool {
        let room = limits.room();
        let failed = self.outcome.status() != 0;
        self.output.len() <= room.bytes
            && count_lines(&self.output) <= room.lines
            && notes_len(&self.notes) <= NOTES_MAX_BYTES
            && self.size(CapUnit::Bytes) <= limits.cap_left(CapUnit::Bytes, failed)
            && self.size(CapUnit::Lines) <= limits.cap_left(CapUnit::Lines, failed).max(1)
    }

    /// Returns the newlines that separate the output from the notes.
    fn gap(&self) -> &'static str {
        match self.output.as_bytes().last() {
            Some(_) if self.notes.is_empty() => "",
            None => "",
            Some(b'\n') => "\n",
            Some(_) => "\n\n",
        }
    }

    pub(super) fn output_size(&self, unit: CapUnit) -> usize {
        match unit {
            CapUnit::Bytes => self.output.len(),
            CapUnit::Lines => count_lines(&self.output),
        }
    }

    pub(super) fn size(&self, unit: CapUnit) -> usize {
        self.output_size(unit)
            + match unit {
                CapUnit::Bytes => self.gap().len() + notes_len(&self.notes),
                CapUnit::Lines => usize::from(!self.gap().is_empty()) + self.notes.len(),
            }
    }
}

pub(super) fn bracket(note: &str) -> String {
    format!("[{}]", one_line(note))
}

pub(super) fn notes_len(notes: &[String]) -> usize {
    notes.iter().map(|note| note.len() + 1).sum()
}

/// A final newline does not start another line.
pub(super) fn count_lines(text: &str) -> usize {
    let unfinished = !text.is_empty() && !text.ends_with('\n');
    count_newlines(text.as_bytes()) as usize + usize::from(unfinished)
}
