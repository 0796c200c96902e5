//! The line that stands for a gap, and what it can truthfully say of the lines in it.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use super::log::{Kind, Log};
use super::repeats::Repeat;
use super::sample::Sample;
use super::standing::Standing;
use crate::output::ranges::line_numbers;
use crate::text::count;

/// What a gap's lines are counted as, in the singular.
const COUNTED: [&str; 4] = ["passing test", "error line", "repeated error line", "warning"];

/// Lines are hidden only to save at least this many bytes, since a reader may wonder what they
/// were.
const LEAST_SAVING: u64 = 16;

/// Running totals over a sample, so that any stretch of it can be summed at once.
pub struct Gaps {
    /// At each index, the totals for the lines before it. Nothing is counted in data.
    before: Vec<([u32; COUNTED.len()], u64)>,
    repeats: Vec<Repeat>,
    /// Whether each line is left after the first step. Empty for data.
    remains: Vec<bool>,
    total_lines: u64,
}

impl Gaps {
    pub fn of_data(sample: &Sample, total_lines: u64) -> Self {
        let mut before = vec![([0; COUNTED.len()], 0)];
        let mut bytes = 0;
        for len in sample.lens() {
            bytes += len as u64;
            before.push(([0; COUNTED.len()], bytes));
        }
        Self { before, repeats: Vec::new(), remains: Vec::new(), total_lines }
    }

    pub fn of_log(
        log: &Log,
        standings: &[Standing],
        repeats: Vec<Repeat>,
        total_lines: u64,
    ) -> Self {
        let mut before = Self::of_data(log.sample, total_lines).before;
        let mut errors = HashSet::new();
        for (index, line) in log.facts.iter().enumerate() {
            let is_new_error = line.kind.is_message() && errors.insert(log.text(index));
            let counted = [
                line.kind == Kind::Passed,
                is_new_error,
                line.kind.is_message() && !is_new_error,
                line.kind == Kind::Warning,
            ];
            let so_far = before[index].0;
            before[index + 1].0 = std::array::from_fn(|it| so_far[it] + u32::from(counted[it]));
        }
        let remains = standings.iter().map(|standing| standing.remains()).collect();
        Self { before, repeats, remains, total_lines }
    }

    /// The marker for leaving out the lines at `indices`, and any lines next to them that are not
    /// in the sample. `None` if there are no such lines, or if their marker would save next to
    /// nothing. A marker refers to earlier lines only if each of them `is_shown` or is redundant,
    /// and is no longer otherwise.
    pub fn marker(
        &self,
        sample: &Sample,
        indices: Range<usize>,
        is_shown: Option<&dyn Fn(usize) -> bool>,
    ) -> Option<String> {
        let first = indices.start.checked_sub(1).map_or(1, |shown| sample.number(shown) + 1);
        let last = if indices.end < sample.len() {
            sample.number(indices.end) - 1
        } else {
            self.total_lines
        };
        let lines = (last + 1).checked_sub(first).filter(|lines| *lines > 0)?;
        let bare = format!("[{} omitted", line_numbers(first, last));
        if lines > indices.len() as u64 {
            // Not all its lines were read, so no count would be true.
            return Some(bare + "]\n");
        }
        let original = self.original_of(&indices);
        let remark = match &original {
            Some(original) => {
                let lines =
                    line_numbers(sample.number(original.start), sample.number(original.end - 1));
                match indices.len() / original.len() {
                    1 => format!(": same as {lines}"),
                    times => format!(": {times} repeats of {lines}"),
                }
            }
            None => self.counts(&indices),
        };
        let bytes = self.before[indices.end].1 - self.before[indices.start].1;
        if (bare.len() + remark.len() + 2) as u64 + LEAST_SAVING > bytes {
            return None;
        }
        let lacks_original = original.zip(is_shown).is_some_and(|(mut original, is_shown)| {
            original.any(|index| self.remains[index] && !is_shown(index))
        });
        Some(if lacks_original { bare + "]\n" } else { bare + &remark + "]\n" })
    }

    fn original_of(&self, gap: &Range<usize>) -> Option<Range<usize>> {
        let repeat = self.repeats.get(self.repeats.partition_point(|it| it.lines.end < gap.end))?;
        let len = gap.len().min(repeat.distance);
        let start = gap.start.checked_sub(repeat.distance)?;
        (repeat.lines.start <= gap.start && gap.len().is_multiple_of(len))
            .then(|| start..start + len)
    }

    fn counts(&self, gap: &Range<usize>) -> String {
        let mut text = String::new();
        for (place, noun) in COUNTED.iter().enumerate() {
            let lines = self.before[gap.end].0[place] - self.before[gap.start].0[place];
            if lines > 0 {
                let separator = if text.is_empty() { ':' } else { ',' };
                let _ = write!(text, "{separator} {}", count(lines.into(), noun));
            }
        }
        text
    }
}
