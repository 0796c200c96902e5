//! Output that is not a log: telling it by its form, and choosing from it when it does not fit.

use super::picker::Picker;
use super::plan::USUAL_BYTES;
use super::sample::{Output, Sample, Subject};
use super::search::Headers;
use crate::output::notes::OutputNote;
use crate::output::ranges::Ranges;
use crate::output::{Room, Saved};

/// How many lines of its other end go with the start of data, or with the end of a failure.
const END_LINES: usize = 8;

/// The start of data, a little of its end, and some landmarks between them.
pub struct StartPlan {
    budget: usize,
    landmarks: Vec<usize>,
    /// Whether the landmarks are the header lines of parts, and not errors.
    are_headers: bool,
}

impl StartPlan {
    /// `header` is what starts each part, if there are parts.
    pub fn with_headers(
        subject: &Subject,
        header: Option<&'static [u8]>,
        budget: usize,
        room: &Room,
    ) -> (Sample, Self) {
        let sample = match header {
            Some(header) => {
                Sample::of_saved(subject.saved, &subject.output, &mut Headers(header), room)
            }
            None => Sample::of_window(&subject.output),
        };
        let is_header = |index: &usize| {
            header.is_some_and(|header| sample.line(*index).start.starts_with(header))
        };
        let landmarks = (0..sample.len()).filter(is_header).collect();
        (sample, Self { budget, landmarks, are_headers: true })
    }

    pub fn with_errors(landmarks: Vec<usize>, budget: usize) -> Self {
        Self { budget, landmarks, are_headers: false }
    }

    /// A landmark is clipped to `clip` bytes.
    pub fn pick(&self, sample: &Sample, picker: &mut Picker, room: &Room, clip: usize) {
        let whole = room.bytes.min(self.budget);
        // Of a few long lines, the first ones are left for the start, which shows more of each.
        let end =
            (sample.len().div_ceil(2)..sample.len()).rev().take(END_LINES.min(room.lines / 4));
        pick_run(picker, end, whole / 16, whole / 16);
        // Headers may go beyond the budget, and then the start still gets half of it.
        let share = if self.are_headers { room.bytes * 2 / 3 } else { whole / 3 };
        pick_run(picker, self.landmarks.iter().copied().take(room.lines / 3), clip, share);
        let budget = self.budget.max(picker.used_bytes() + USUAL_BYTES / 2);
        pick_start(sample, picker, room.bytes.min(budget), budget);
    }

    /// The note for a reply that had no room for the header of every part.
    pub fn missing_headers(&self, sample: &Sample, picker: &Picker) -> Option<OutputNote> {
        let is_searched =
            |index: usize| sample.unsearched.is_none_or(|(first, _)| sample.number(index) < first);
        let shown = self
            .landmarks
            .iter()
            .take_while(|index| picker.has(**index) && is_searched(**index))
            .count();
        let is_short = self.are_headers
            && shown > 0
            && (shown < self.landmarks.len() || sample.unsearched.is_some());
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

/// For the output of a failure in which nothing was recognised.
pub fn pick_end(sample: &Sample, picker: &mut Picker, room: &Room) {
    let whole = room.bytes.min(USUAL_BYTES / 2);
    pick_run(
        picker,
        (0..sample.len() / 2).take(END_LINES.min(room.lines / 4)),
        whole / 12,
        whole / 12,
    );
    pick_run(picker, (0..sample.len()).rev(), whole / 2, USUAL_BYTES / 2);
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

/// Whether the output starts as JSON or a diff does, whatever printed it.
pub fn is_known_form(output: &Output) -> bool {
    let first: Vec<_> = output.window.head().map(|line| line.start.trim_ascii()).take(3).collect();
    let last = output.window.tail().map(|line| line.end.trim_ascii()).find(|line| !line.is_empty());
    let is_json = first
        .first()
        .is_some_and(|line| matches!(line, [b'{', ..] | [b'['] | [b'[', b'{' | b'"', ..]))
        && last.is_some_and(|line| matches!(line, [.., b'}' | b']']));
    let starts =
        |index: usize, start: &[u8]| first.get(index).is_some_and(|line| line.starts_with(start));
    is_json || starts(0, b"diff -") || (starts(0, b"--- ") && starts(1, b"+++ "))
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
