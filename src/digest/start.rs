//! A file or a diff that does not fit: its start, and the way to the next part.

use super::picker::Picker;
use super::plan::USUAL_BYTES;
use super::sample::{Output, Sample, Subject};
use super::search::Headers;
use crate::command::Source;
use crate::output::notes::OutputNote;
use crate::output::ranges::Ranges;
use crate::output::{Room, Saved};

/// How many of the last lines go with the start.
const END_LINES: usize = 8;

/// The start, a little of the end, and the header line of each part between them.
pub struct StartPlan {
    budget: usize,
    headers: Vec<usize>,
}

impl StartPlan {
    /// `header` is what starts each part, if there are parts.
    pub fn new(subject: &Subject, header: Option<&'static [u8]>, room: &Room) -> (Sample, Self) {
        let sample = match header {
            Some(header) => {
                Sample::of_saved(subject.saved, &subject.output, &mut Headers(header), room)
            }
            None => Sample::of_window(&subject.output),
        };
        let is_header = |index: &usize| {
            header.is_some_and(|header| sample.line(*index).start.starts_with(header))
        };
        let headers = (0..sample.len()).filter(is_header).collect();
        let is_file = subject.command.source() == Source::File;
        (sample, Self { budget: if is_file { usize::MAX } else { USUAL_BYTES }, headers })
    }

    pub fn pick(&self, sample: &Sample, picker: &mut Picker, room: &Room) {
        let whole = room.bytes.min(self.budget);
        // Of a few long lines, the first ones are left for the start, which shows more of each.
        let end =
            (sample.len().div_ceil(2)..sample.len()).rev().take(END_LINES.min(room.lines / 4));
        pick_run(picker, end, whole / 16, whole / 16);
        // Headers may go beyond the budget, and then the start still gets half of it.
        let headers = self.headers.iter().copied().take(room.lines / 3);
        pick_run(picker, headers, room.bytes.min(3000) / 3, room.bytes * 2 / 3);
        let budget = self.budget.max(picker.used_bytes() + USUAL_BYTES / 2);
        pick_start(sample, picker, room.bytes.min(budget), budget);
    }

    /// The note for a reply that had no room for the header of every part.
    pub fn missing_headers(&self, sample: &Sample, picker: &Picker) -> Option<OutputNote> {
        let is_searched =
            |index: usize| sample.unsearched.is_none_or(|(first, _)| sample.number(index) < first);
        let shown = self
            .headers
            .iter()
            .take_while(|index| picker.has(**index) && is_searched(**index))
            .count();
        let is_short = shown > 0 && (shown < self.headers.len() || sample.unsearched.is_some());
        is_short.then_some(OutputNote::FewHeaders(shown))
    }
}

/// Picks lines from the first one on. A line is clipped only where that ends the run far too early.
fn pick_start(sample: &Sample, picker: &mut Picker, whole: usize, budget: usize) {
    const MARKERS_BYTES: usize = 80;
    for index in (0..sample.len()).take_while(|index| sample.follows_previous(*index)) {
        let left = whole.saturating_sub(picker.used_bytes() + MARKERS_BYTES);
        let is_picked = picker.pick(index, usize::MAX, budget);
        if !is_picked && (left < whole / 2 || !picker.pick(index, left * 3 / 4, budget)) {
            break;
        }
    }
}

/// Picks lines in the given order, up to the first that does not fit.
fn pick_run(
    picker: &mut Picker,
    mut indices: impl Iterator<Item = usize>,
    longest: usize,
    budget: usize,
) {
    /// A line is never clipped to less, since its marker needs that much.
    const SHORTEST_CLIP: usize = 100;
    indices.all(|index| picker.pick(index, longest.max(SHORTEST_CLIP), budget.max(SHORTEST_CLIP)));
}

/// How each part starts: in a diff, in what `head` or `tail` print for several files, or in a loop
/// that echoes a title such as `=== name ===` before each file.
pub fn part_header(output: &Output) -> Option<&'static [u8]> {
    let first = output.window.head().next()?.start.trim_ascii_end();
    let is_title =
        |start: &&[u8]| first.starts_with(start) && first.ends_with(start.trim_ascii_end());
    let is_used = |start: &&[u8]| output.window.head().any(|line| line.start.starts_with(start));
    let title = [&b"=== "[..], b"== ", b"--- "].into_iter().find(is_title);
    title.or_else(|| [&b"diff "[..], b"+++ ", b"==> "].into_iter().find(is_used))
}

/// The hint for the first line that is not shown, if the spill file has that line.
pub fn next_part(ranges: &Ranges, saved: Option<&Saved>) -> Option<OutputNote> {
    let first_hidden = *ranges.gaps().next()?.start();
    let before = ranges.numbered().take_while(|(number, _)| *number < first_hidden);
    let path = match saved? {
        Saved::Whole { path } => path,
        Saved::Start { path, bytes, .. }
            if before.map(|(_, shown)| shown.line.len + 1).sum::<u64>() < *bytes =>
        {
            path
        }
        Saved::Start { .. } | Saved::Nothing { .. } => return None,
    };
    Some(OutputNote::NextPart { from_line: first_hidden, spill: path.clone() })
}
