//! The line that stands for a gap, and what it can truthfully say of the lines in it.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use super::facts::{Facts, Kind};
use super::sample::Sample;

/// What a gap's lines are counted as, in the singular.
const COUNTED: [&str; 4] = ["passing test", "error line", "repeated error line", "warning"];

/// Lines are hidden only to save at least this many bytes, since a reader may wonder what they
/// were.
const LEAST_SAVING: u64 = 16;

/// Running totals over a sample, so that any stretch of it can be summed at once.
pub struct Gaps {
    /// At each index, the totals for the lines before it.
    before: Vec<([u32; COUNTED.len()], u64)>,
    total_lines: u64,
}

impl Gaps {
    /// `facts` is empty for data, of whose gaps nothing is said.
    pub fn new(sample: &Sample, facts: &[Facts], total_lines: u64) -> Self {
        let mut before = Vec::with_capacity(sample.len() + 1);
        let mut errors = HashSet::new();
        let mut counts = [0; COUNTED.len()];
        let mut bytes = 0;
        for index in 0..sample.len() {
            before.push((counts, bytes));
            let line = sample.line(index);
            bytes += line.len + u64::from(line.has_newline);
            if let Some(line) = facts.get(index) {
                let is_repeat = line.kind.is_message() && !errors.insert(line.template);
                let is_new = line.kind.is_message() && !is_repeat;
                let counted =
                    [line.kind == Kind::Passed, is_new, is_repeat, line.kind == Kind::Warning];
                for (count, is_counted) in counts.iter_mut().zip(counted) {
                    *count += u32::from(is_counted);
                }
            }
        }
        before.push((counts, bytes));
        Self { before, total_lines }
    }

    /// The marker for leaving out the lines at `indices`, and any lines next to them that are not
    /// in the sample. `None` if there are no such lines, or if their marker would save next to
    /// nothing.
    pub fn marker(&self, sample: &Sample, indices: Range<usize>) -> Option<String> {
        let first = indices.start.checked_sub(1).map_or(1, |shown| sample.number(shown) + 1);
        let last = if indices.end < sample.len() {
            sample.number(indices.end) - 1
        } else {
            self.total_lines
        };
        let lines = (last + 1).checked_sub(first).filter(|lines| *lines > 0)?;
        let mut marker = if lines == 1 {
            format!("[line {first} omitted")
        } else {
            format!("[lines {first}-{last} omitted")
        };
        if lines > indices.len() as u64 {
            // Not all its lines were read, so no count would be true.
            return Some(marker + "]\n");
        }
        let (from, bytes_from) = self.before[indices.start];
        let (to, bytes_to) = self.before[indices.end];
        let counts =
            COUNTED.iter().zip(from.iter().zip(to)).map(|(noun, (from, to))| (noun, to - from));
        for (place, (noun, count)) in counts.filter(|(_, count)| *count > 0).enumerate() {
            let separator = if place == 0 { ':' } else { ',' };
            let plural = if count == 1 { "" } else { "s" };
            let _ = write!(marker, "{separator} {count} {noun}{plural}");
        }
        Some(marker + "]\n")
            .filter(|marker| marker.len() as u64 + LEAST_SAVING <= bytes_to - bytes_from)
    }
}
