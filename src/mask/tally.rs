//! Putting markers into a text, and counting them.

use std::ops::Range;

use super::hit::Hit;
use super::{colour, wide};

/// What has been masked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub count: u64,
    /// The first variable whose exact value was masked.
    pub variable: Option<String>,
    /// Whether some masked text is no variable's exact value.
    pub has_other_text: bool,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.variable = self.variable.take().or(other.variable);
        self.has_other_text |= other.has_other_text;
    }

    /// Takes note of a marker, and of the variable whose exact value it stands for.
    pub fn note_marker(&mut self, exact_variable: Option<&str>) {
        match exact_variable {
            Some(name) if self.variable.is_none() => self.variable = Some(name.to_owned()),
            Some(_) => {}
            None => self.has_other_text = true,
        }
    }
}

/// That `part` of `text`, with markers. Colour codes inside a secret follow its marker, so that
/// they still apply.
pub fn replace(text: &[u8], part: Range<usize>, hits: &[Hit], tally: &mut Tally) -> Vec<u8> {
    let mut masked = Vec::with_capacity(part.len());
    let mut copied = part.start;
    for hit in hits.iter().filter(|hit| hit.range.end > part.start && hit.range.start < part.end) {
        let start = hit.range.start.max(part.start);
        masked.extend_from_slice(&text[copied..start]);
        let label = hit.label_within(&(start..hit.range.end));
        if wide::is_wide(&text[hit.range.clone()]) {
            masked.extend(wide::widened(&label.marker()));
        } else {
            masked.extend(label.marker().bytes());
        }
        for code in colour::codes(&text[hit.range.clone()]) {
            let in_text = |offset: usize| (hit.range.start + offset).max(start);
            masked.extend_from_slice(&text[in_text(code.start)..in_text(code.end)]);
        }
        tally.count += u64::from(!hit.is_continuation || tally.count == 0);
        tally.note_marker(label.exact_variable());
        copied = hit.range.end;
    }
    masked.extend_from_slice(&text[copied..part.end]);
    masked
}
