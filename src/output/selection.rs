//! Selects the lines from one end of a `Window` that fit in a `Room`, and shortens very long and
//! binary lines.

use super::window::{EDGE, Line};
use super::{Limit, Room};
use crate::text::{Text, binary, end_within, start_within, text_after_binary};

/// If more than this many of the candidate lines are binary, the selection ends at the first of
/// them.
const SCATTERED_BINARY_LINES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Whole,
    /// The middle of the line is replaced by a marker, which comes after its first `shown_start`
    /// bytes.
    Clipped {
        shown_start: usize,
    },
    Binary,
}

/// A line as the reply shows it, newline included.
#[derive(Debug)]
pub(crate) struct Shown<'a> {
    pub line: Line<'a>,
    pub text: Text,
    pub form: Form,
}

impl<'a> Shown<'a> {
    /// For a line of which all is held.
    pub fn whole(line: Line<'a>, keep_escapes: bool) -> Self {
        Self {
            line,
            text: with_newline(Text::of(line.start, keep_escapes), &line),
            form: Form::Whole,
        }
    }

    /// The line in at most `space` bytes, clipped if need be. `None` if not even that fits.
    pub fn within(line: Line<'a>, space: usize, keep_escapes: bool) -> Option<Self> {
        if is_binary_line(&line) {
            return Some(describe_binary(line)).filter(|shown| shown.text.string.len() <= space);
        }
        let whole = if line.is_whole() && line.start.len() <= space {
            Some(Self::whole(line, keep_escapes))
        } else {
            None
        };
        whole
            .filter(|shown| shown.text.string.len() <= space)
            .or_else(|| clip(line, space, keep_escapes))
    }
}

/// The selected lines, in the order in which they were offered.
#[derive(Debug, Default)]
pub(crate) struct Selection<'a> {
    pub lines: Vec<Shown<'a>>,
    pub bytes: usize,
    /// The limit that kept the next line out, if any did.
    pub stopped_by: Option<Limit>,
}

impl<'a> Selection<'a> {
    pub fn of(offered: impl Iterator<Item = Line<'a>>, room: &Room, keep_escapes: bool) -> Self {
        let offered = offered.take(room.lines.saturating_add(1));
        let offered: Vec<_> = offered.map(|line| (line, is_binary_line(&line))).collect();
        let is_blob = offered.iter().filter(|(_, binary)| *binary).count() > SCATTERED_BINARY_LINES;
        let mut selection = Self::default();
        for (line, binary) in offered {
            if selection.lines.len() == room.lines {
                selection.stopped_by = Some(room.line_limit.clone());
                break;
            }
            let shown = if binary {
                Some(describe_binary(line))
            } else {
                selection.show(line, room, keep_escapes)
            };
            let Some(shown) =
                shown.filter(|shown| shown.text.string.len() <= room.bytes - selection.bytes)
            else {
                selection.stopped_by = Some(room.byte_limit.clone());
                break;
            };
            selection.bytes += shown.text.string.len();
            selection.lines.push(shown);
            if binary && is_blob {
                selection.stopped_by = Some(Limit::Binary);
                break;
            }
        }
        selection.widen_first_clip(room, keep_escapes);
        selection
    }

    fn show(&self, line: Line<'a>, room: &Room, keep_escapes: bool) -> Option<Shown<'a>> {
        let left = room.bytes - self.bytes;
        if line.is_whole() {
            let text = with_newline(Text::of(line.start, keep_escapes), &line);
            if text.string.len() <= left {
                return Some(Shown { line, text, form: Form::Whole });
            }
            // A line that does not fit here, but would in an empty reply, ends the selection. But
            // if less than half the room is used so far, the line is clipped instead.
            if text.string.len() <= room.bytes && self.bytes >= room.bytes / 2 {
                return None;
            }
        }
        let min_space = (2 * EDGE).min(room.bytes / 8) + marker(line.len, line.len).len() + 1;
        let is_first_clip = self.first_clip().is_none();
        let space = if is_first_clip { min_space.max(room.bytes / 4).min(left) } else { min_space };
        if min_space <= left || self.lines.is_empty() {
            clip(line, space, keep_escapes)
        } else {
            None
        }
    }

    fn first_clip(&self) -> Option<usize> {
        self.lines.iter().position(|shown| matches!(shown.form, Form::Clipped { .. }))
    }

    /// Gives any unused room to the first clipped line, which is the one nearest the end of the
    /// output that is kept.
    fn widen_first_clip(&mut self, room: &Room, keep_escapes: bool) {
        let Some(shown) = self.first_clip().map(|index| &mut self.lines[index]) else { return };
        let others = self.bytes - shown.text.string.len();
        if let Some(wider) = clip(shown.line, room.bytes - others, keep_escapes) {
            self.bytes = others + wider.text.string.len();
            *shown = wider;
        }
    }
}

pub(crate) fn is_binary_line(line: &Line) -> bool {
    binary::is_line(line.start) || (!line.is_whole() && binary::is_line(line.end))
}

fn with_newline(mut text: Text, line: &Line) -> Text {
    if line.has_newline {
        text.string.push('\n');
    }
    text
}

fn marker(hidden: u64, len: u64) -> String {
    format!("[... {hidden} of {len} bytes clipped ...]")
}

/// Returns the start and the end of `line` with a marker between them, in at most `space` bytes.
fn clip(line: Line<'_>, space: usize, keep_escapes: bool) -> Option<Shown<'_>> {
    let space = space.checked_sub(usize::from(line.has_newline))?;
    let longest_marker = marker(line.len, line.len).len();
    let is_terse = space < longest_marker + 8;
    let each = space.checked_sub(if is_terse { "...".len() } else { longest_marker })? / 2;
    let start = start_within(line.start, each, keep_escapes);
    let after_start = if line.is_whole() { &line.end[start.len()..] } else { line.end };
    let end = end_within(after_start, each, keep_escapes);
    let mut text = Text::of(start, keep_escapes);
    let hidden = line.len - (start.len() + end.len()) as u64;
    text.string += &if is_terse { "...".to_owned() } else { marker(hidden, line.len) };
    text.push(end, keep_escapes);
    Some(Shown {
        line,
        text: with_newline(text, &line),
        form: Form::Clipped { shown_start: start.len() },
    })
}

/// Replaces a binary line with a marker. Any text after the data is kept: binary output seldom ends
/// in a newline, so the next message often shares its line.
fn describe_binary(line: Line<'_>) -> Shown<'_> {
    let after = text_after_binary(&line.end[line.end.len().saturating_sub(EDGE)..]);
    let string =
        format!("[... {} bytes of binary output ...]{after}", line.len - after.len() as u64);
    Shown { line, text: with_newline(Text { string, replaced: 0 }, &line), form: Form::Binary }
}
