//! What goes around the chosen lines of a command's output: the footer, notes on losses, and the
//! JSON fields.

use super::ahead::{Ahead, Occasion};
use super::notes::{Note, OutputNote};
use super::ranges::Ranges;
use super::selection::Form;
use super::{Draft, Extent, Limit, Saved};

/// The facts about a whole output that a reply states.
#[derive(Clone, Copy)]
pub(crate) struct Framing<'a> {
    pub total_lines: u64,
    pub total_bytes: u64,
    pub keep_escapes: bool,
    /// `None` while there is no file.
    pub saved: Option<&'a Saved>,
    pub ahead: &'a Ahead,
    pub occasion: Occasion,
}

impl Framing<'_> {
    /// `limit` is what cut the output down to `ranges`, and `notes` come before any others.
    pub fn draft(&self, ranges: &Ranges, limit: Option<Limit>, mut notes: Vec<Note>) -> Draft {
        let bytes: usize = ranges.numbered().map(|(_, shown)| shown.text.replaced).sum();
        let saved = self.saved.cloned();
        let (output, sequel) = self.ahead.sequel(ranges, self.occasion);
        let bounds = self.ahead.bounds_with(ranges);
        let footer = match limit.clone() {
            Some(limit) => {
                if bytes > 0 {
                    notes.push(OutputNote::Replaced { bytes, saved: None }.into());
                }
                Some(OutputNote::Cut { summary: ranges.summary(bounds.clone(), limit), saved })
            }
            None if bytes > 0 => Some(OutputNote::Replaced { bytes, saved }),
            None => None,
        };
        notes.extend(self.clip_note(ranges));

        let extent = Extent {
            truncated: limit.is_some(),
            limit: limit.as_ref().map(Limit::kind),
            first_line: bounds.first().map(|[first, _]| *first),
            last_line: bounds.last().map(|[_, last]| *last),
            ranges: Some(bounds),
            total_lines: Some(self.total_lines),
            total_bytes: Some(self.total_bytes),
            spill_path: self.saved.and_then(Saved::path).map(|path| path.display().to_string()),
            spill_complete: self.saved.map(|saved| matches!(saved, Saved::Whole { .. })),
            ..Extent::default()
        };
        Draft { output, notes, footer: footer.map(Note::from), extent, sequel, ..Draft::default() }
    }

    fn clip_note(&self, ranges: &Ranges) -> Option<Note> {
        let Saved::Whole { path } = self.saved? else { return None };
        ranges.numbered().find_map(|(line, shown)| {
            let Form::Clipped { shown_start } = shown.form else { return None };
            Some(
                OutputNote::Clipped { line, len: shown.line.len, shown_start, spill: path.clone() }
                    .into(),
            )
        })
    }
}
