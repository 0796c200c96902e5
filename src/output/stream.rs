//! A command's output as an excerpt: the lines that are shown, and the footer that leads to the
//! rest.

use std::ops::RangeInclusive;

use super::framing::Framing;
use super::notes::{Note, OutputNote};
use super::ranges::Ranges;
use super::selection::{Form, Selection, is_binary_line};
use super::window::Window;
use super::{CapUnit, Draft, Excerpt, Keep, Limit, Limits, Room, Saved};
use crate::text::count;

pub(crate) struct Stream<'a> {
    pub window: &'a Window,
    pub framing: Framing<'a>,
    pub pointers: &'a [Pointer],
}

/// An error line, and how many lines before it a page of `read` can show with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub line: u64,
    /// At most 240 bytes, with no control characters but tab.
    pub text: String,
    pub lead_in: u64,
}

/// The lines that were chosen, and the limit that kept the next one out.
struct Choice<'a> {
    ranges: Ranges<'a>,
    stopped_by: Option<Limit>,
}

impl<'a> Choice<'a> {
    /// `earlier` starts at line `first`. `last` holds the last of `total` lines, in reverse order.
    fn new(first: u64, earlier: Selection<'a>, mut last: Selection<'a>, total: u64) -> Self {
        // If a limit cut text as well, that limit is named and not the binary output.
        let reasons = [last.stopped_by, earlier.stopped_by].into_iter().flatten();
        let stopped_by = reasons.min_by_key(|limit| *limit == Limit::Binary);
        let mut ranges = Ranges::none_of(total);
        ranges.push(first, earlier.lines);
        last.lines.reverse();
        ranges.push(total + 1 - last.lines.len() as u64, last.lines);
        Self { ranges, stopped_by }
    }
}

fn gap_marker(lines: u64) -> String {
    format!("[... {} omitted ...]\n", count(lines, "line"))
}

impl Stream<'_> {
    /// Returns a range that covers all the lines that would be hidden.
    pub fn hidden(&self, room: &Room, keep: Keep) -> RangeInclusive<u64> {
        let gaps: Vec<_> = self.choose(room, keep).ranges.gaps().collect();
        gaps.first().map_or(1, |gap| *gap.start())..=gaps.last().map_or(0, |gap| *gap.end())
    }

    fn choose(&self, room: &Room, keep: Keep) -> Choice<'_> {
        let total = self.framing.total_lines;

        if keep == Keep::Head {
            return Choice::new(1, self.first_lines(room, 0), Selection::default(), total);
        }
        let last = self.last_lines(room, 0);
        if last.lines.len() as u64 == total {
            return Choice::new(1, Selection::default(), last, total);
        }
        if last.stopped_by == Some(Limit::Binary) {
            // Binary output would otherwise hide all the text before it.
            let room = self.room_beside(&last, room);
            let first = self.first_lines(&room, last.lines.len());
            let is_all_shown = matches!(first.stopped_by, None | Some(Limit::Binary));
            return match self
                .text_before_binary(&room)
                .filter(|_| !is_all_shown && keep != Keep::Both)
            {
                Some((skipped, text)) => Choice::new(skipped + 1, text, last, total),
                None => Choice::new(1, first, last, total),
            };
        }
        if keep == Keep::Both {
            let whole = self.room_beside(&Selection::default(), room);
            let half = Room { lines: whole.lines / 2, bytes: whole.bytes / 2, ..whole };
            let first = self.first_lines(&half, 0);
            if !first.lines.is_empty() {
                let last = self.last_lines(&self.room_beside(&first, room), first.lines.len());
                return Choice::new(1, first, last, total);
            }
        }
        Choice::new(1, Selection::default(), last, total)
    }

    /// The lines from the start that fit, short of the `taken` ones at the end.
    fn first_lines(&self, room: &Room, taken: usize) -> Selection<'_> {
        let lines = self.window.head().take(self.lines_besides(taken));
        Selection::of(lines, room, self.framing.keep_escapes)
    }

    /// The lines from the end that fit, short of the `taken` ones at the start.
    fn last_lines(&self, room: &Room, taken: usize) -> Selection<'_> {
        let lines = self.window.tail().take(self.lines_besides(taken));
        Selection::of(lines, room, self.framing.keep_escapes)
    }

    fn lines_besides(&self, taken: usize) -> usize {
        usize::try_from(self.framing.total_lines - taken as u64).unwrap_or(usize::MAX)
    }

    /// What is left of `room` beside `other` and the marker of the gap between them.
    fn room_beside(&self, other: &Selection, room: &Room) -> Room {
        let marker = gap_marker(self.framing.total_lines);
        Room {
            lines: room.lines.saturating_sub(other.lines.len() + 1),
            bytes: room.bytes.saturating_sub(other.bytes + marker.len()),
            ..room.clone()
        }
    }

    /// Returns the lines just before the binary output, if the window still holds them, and the
    /// number of lines that precede them.
    fn text_before_binary(&self, room: &Room) -> Option<(u64, Selection<'_>)> {
        let binary = self.window.tail().enumerate().filter(|(_, line)| is_binary_line(line));
        let from_end = binary.last()?.0 + 1;
        let mut text =
            Selection::of(self.window.tail().skip(from_end), room, self.framing.keep_escapes);
        text.lines.reverse();
        let skipped = self.framing.total_lines - (from_end + text.lines.len()) as u64;
        (!text.lines.is_empty()).then_some((skipped, text))
    }

    fn cause_notes(&self, ranges: &Ranges, limits: &Limits) -> Vec<Note> {
        let mut hidden =
            self.pointers.iter().filter(|pointer| ranges.hides(pointer.line)).peekable();
        let Some((first, path)) = hidden.peek().zip(self.framing.saved.and_then(Saved::path))
        else {
            return Vec::new();
        };
        let from_line = first.line - first.lead_in;
        let hint =
            Note::from(OutputNote::FirstErrorInContext { from_line, spill: path.to_owned() });
        // Under a tight cap, later errors are dropped to leave room for the hint.
        let mut spare = (limits.cap_left(CapUnit::Bytes, true) / 4)
            .saturating_sub(hint.text(&limits.hints).len());
        let mut notes = Vec::new();
        for pointer in hidden {
            let error = Note::from(OutputNote::HiddenError {
                line: pointer.line,
                text: pointer.text.clone(),
            });
            spare = spare.saturating_sub(error.text(&limits.hints).len());
            if spare == 0 && !notes.is_empty() {
                break;
            }
            notes.push(error);
        }
        notes.push(hint);
        notes
    }
}

/// Returns the limit that cut the output, if any did.
fn limit_that_cut(
    Choice { ranges, stopped_by }: &Choice,
    total: u64,
    room: &Room,
) -> Option<Limit> {
    let has = |wanted: fn(Form) -> bool| ranges.numbered().any(|(_, shown)| wanted(shown.form));
    if ranges.gaps().next().is_some() {
        // An output within the line limit can still run out of lines, because the gap's marker
        // takes one. But the gap is there only because bytes ran out, so the byte limit is the one
        // to name.
        let was_exceeded = |limit: &Limit| *limit != room.line_limit || total > room.lines as u64;
        Some(stopped_by.clone().filter(was_exceeded).unwrap_or_else(|| room.byte_limit.clone()))
    } else if has(|form| matches!(form, Form::Clipped { .. })) {
        Some(room.byte_limit.clone())
    } else {
        has(|form| form == Form::Binary).then_some(Limit::Binary)
    }
}

impl Excerpt for Stream<'_> {
    fn draft(&self, room: &Room, limits: &Limits) -> Draft {
        let mut choice = self.choose(room, limits.keep);
        choice.ranges.mark_inner_gaps(|gap| gap_marker(gap.end() - gap.start() + 1));
        let ranges = &choice.ranges;
        let limit = limit_that_cut(&choice, self.framing.total_lines, room);

        self.framing.draft(ranges, limit, self.cause_notes(ranges, limits))
    }
}
