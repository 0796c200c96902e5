//! A command's output as an excerpt: the ends that are shown, and the footer that leads to the rest.

use std::ops::RangeInclusive;

use super::causes::Cause;
use super::selection::{Form, Selection, Shown, is_binary_line};
use super::window::Window;
use super::{CapUnit, Draft, Excerpt, Extent, Keep, Limit, Limits, Room, Saved, notes, size};

/// The `--limit` of the `read` that shows an error in context.
const CONTEXT_LINES: u64 = 40;

/// A footer lists at most this many clipped lines by number.
const CLIPS_LISTED: usize = 4;

pub(super) struct Stream<'a> {
    pub window: &'a Window,
    pub total_lines: u64,
    pub total_bytes: u64,
    pub keep_escapes: bool,
    /// `None` while there is no file.
    pub saved: Option<&'a Saved>,
    pub pointers: &'a [Pointer],
}

/// An error line, and how many lines before it a page of `read` can show with it.
#[derive(Clone, Debug)]
pub(crate) struct Pointer {
    pub cause: Cause,
    pub lead_in: u64,
}

/// The lines that are shown, in order: an earlier run and the last lines. Either may be empty.
struct Ends<'a> {
    /// The lines before the earlier run. Only text that binary output follows has any.
    skipped: u64,
    head: Vec<Shown<'a>>,
    tail: Vec<Shown<'a>>,
    stopped_by: Option<Limit>,
    total: u64,
}

impl<'a> Ends<'a> {
    fn new(head: Selection<'a>, mut tail: Selection<'a>, total: u64) -> Self {
        tail.lines.reverse();
        // Where a limit cut text as well, it is the limit that is to blame.
        let reasons = [tail.stopped_by, head.stopped_by].into_iter().flatten();
        let stopped_by = reasons.min_by_key(|limit| *limit == Limit::Binary);
        Self { skipped: 0, head: head.lines, tail: tail.lines, stopped_by, total }
    }

    /// The lines between the two runs.
    fn gap(&self) -> RangeInclusive<u64> {
        self.skipped + self.head.len() as u64 + 1..=self.total - self.tail.len() as u64
    }

    fn hides(&self, number: u64) -> bool {
        number <= self.skipped || self.gap().contains(&number)
    }

    fn hides_any(&self) -> bool {
        self.skipped > 0 || !self.gap().is_empty()
    }

    fn numbered(&self) -> impl Iterator<Item = (u64, &Shown<'a>)> {
        (self.skipped + 1..).zip(&self.head).chain((self.gap().end() + 1..).zip(&self.tail))
    }

    fn is_split(&self) -> bool {
        !self.head.is_empty() && !self.tail.is_empty() && !self.gap().is_empty()
    }
}

fn gap_marker(lines: u64) -> String {
    format!("[... {} omitted ...]\n", notes::count(lines, "line"))
}

impl Stream<'_> {
    /// A range with all the lines that would be hidden.
    pub fn hidden(&self, room: &Room, keep: Keep) -> RangeInclusive<u64> {
        let ends = self.ends(room, keep);
        if ends.skipped > 0 { 1..=*ends.gap().end() } else { ends.gap() }
    }

    fn ends(&self, room: &Room, keep: Keep) -> Ends<'_> {
        let total = self.total_lines;
        let at_most = |taken: usize| usize::try_from(total - taken as u64).unwrap_or(usize::MAX);
        let head = |room: &Room, taken| {
            Selection::of(self.window.head().take(at_most(taken)), room, self.keep_escapes)
        };
        let tail = |room: &Room, taken| {
            Selection::of(self.window.tail().take(at_most(taken)), room, self.keep_escapes)
        };
        let beside = |other: &Selection, share: usize| Room {
            lines: room.lines.saturating_sub(other.lines.len() + 1) / share,
            bytes: room.bytes.saturating_sub(other.bytes + gap_marker(total).len()) / share,
            ..room.clone()
        };
        if keep == Keep::Head {
            return Ends::new(head(room, 0), Selection::default(), total);
        }
        let last = tail(room, 0);
        if last.lines.len() as u64 == total {
            return Ends::new(Selection::default(), last, total);
        }
        if last.stopped_by == Some(Limit::Binary) {
            // Binary output would otherwise hide all the text before it.
            let room = beside(&last, 1);
            let first = head(&room, last.lines.len());
            let is_all_shown = matches!(first.stopped_by, None | Some(Limit::Binary));
            return match self.text_before_binary(&room).filter(|_| !is_all_shown && keep == Keep::Tail) {
                Some((skipped, text)) => Ends { skipped, ..Ends::new(text, last, total) },
                None => Ends::new(first, last, total),
            };
        }
        if keep == Keep::Both {
            let first = head(&beside(&Selection::default(), 2), 0);
            if !first.lines.is_empty() {
                let last = tail(&beside(&first, 1), first.lines.len());
                return Ends::new(first, last, total);
            }
        }
        Ends::new(Selection::default(), last, total)
    }

    /// The lines just before the binary output, if the window reaches them, and the number before those.
    fn text_before_binary(&self, room: &Room) -> Option<(u64, Selection<'_>)> {
        let binary = self.window.tail().enumerate().filter(|(_, line)| is_binary_line(line));
        let from_end = binary.last()?.0 + 1;
        let mut text = Selection::of(self.window.tail().skip(from_end), room, self.keep_escapes);
        text.lines.reverse();
        let skipped = self.total_lines - (from_end + text.lines.len()) as u64;
        (!text.lines.is_empty()).then_some((skipped, text))
    }

    fn cause_notes(&self, ends: &Ends, limits: &Limits) -> Vec<String> {
        let mut hidden = self.pointers.iter().filter(|pointer| ends.hides(pointer.cause.line)).peekable();
        let Some((first, path)) = hidden.peek().zip(self.saved.and_then(Saved::path)) else {
            return Vec::new();
        };
        let arguments = [("offset", first.cause.line - first.lead_in), ("limit", CONTEXT_LINES)];
        let hint = format!("See the first error in context: {}", limits.hints.read(path, &arguments));
        // Under a tight cap, later errors give way to the hint.
        let mut spare = (limits.cap_left(CapUnit::Bytes, true) / 4).saturating_sub(hint.len());
        let errors =
            hidden.map(|Pointer { cause, .. }| format!("Error at line {}: {}", cause.line, cause.text));
        let fitting = errors.enumerate().take_while(|(index, error)| {
            spare = spare.saturating_sub(error.len());
            *index == 0 || spare > 0
        });
        fitting.map(|(_, error)| error).chain([hint]).collect()
    }

    fn clip_note(&self, ends: &Ends, limits: &Limits) -> Option<String> {
        let Saved::Whole { path } = self.saved? else { return None };
        ends.numbered().find_map(|(number, shown)| {
            let Form::Clipped { shown_start } = shown.form else { return None };
            let arguments = [("offset", number), ("column", shown_start as u64 + 1)];
            let read = limits.hints.read(path, &arguments);
            Some(format!("Line {number} has {} bytes. Page through it: {read}", shown.line.len))
        })
    }

    fn range_shown(&self, ends: &Ends, limit: &Limit) -> String {
        let (total, hidden) = (self.total_lines, ends.gap());
        let (head_start, head_end, tail_start) = (ends.skipped + 1, hidden.start() - 1, hidden.end() + 1);
        let range = match (ends.head.is_empty(), ends.tail.is_empty()) {
            _ if hidden.is_empty() => format!("lines {head_start}-{total}"),
            (true, true) => "no lines".to_owned(),
            (true, false) => format!("lines {tail_start}-{total}"),
            (false, true) => format!("lines {head_start}-{head_end}"),
            (false, false) => format!("lines {head_start}-{head_end} and {tail_start}-{total}"),
        };
        let clipped = ends.numbered().filter(|(_, shown)| shown.form != Form::Whole);
        let clipped: Vec<_> = clipped.map(|(number, _)| number.to_string()).collect();
        let clips = match clipped.len() {
            0 => String::new(),
            1 => format!("; line {} clipped", clipped[0]),
            2..=CLIPS_LISTED => format!("; lines {} clipped", clipped.join(", ")),
            many => format!("; {many} lines clipped"),
        };
        format!("Showing {range} of {total} ({limit}{clips}).")
    }
}

/// The limit that really cut, if any did.
fn blame(ends: &Ends, room: &Room) -> Option<Limit> {
    let has = |wanted: fn(Form) -> bool| ends.numbered().any(|(_, shown)| wanted(shown.form));
    if ends.hides_any() {
        // Lines run out short of their limit only where the gap's marker took one, and the gap is
        // there for want of bytes. The window, too, is measured in bytes.
        let is_true = |limit: &Limit| *limit != room.line_limit || ends.total > room.lines as u64;
        Some(ends.stopped_by.clone().filter(is_true).unwrap_or_else(|| room.byte_limit.clone()))
    } else if has(|form| matches!(form, Form::Clipped { .. })) {
        Some(room.byte_limit.clone())
    } else {
        has(|form| form == Form::Binary).then_some(Limit::Binary)
    }
}

fn way_back(saved: &Saved) -> String {
    match saved {
        Saved::Whole { path } => format!("Full output: {}", path.display()),
        Saved::Start { path, bytes, reason } => {
            format!("Only the first {} was saved ({reason}): {}", size::exact(*bytes), path.display())
        }
        Saved::Nothing { reason } => format!("The rest was not saved: {reason}"),
    }
}

impl Excerpt for Stream<'_> {
    fn draft(&self, room: &Room, limits: &Limits) -> Draft {
        let ends = self.ends(room, limits.keep);
        let mut output: String = ends.head.iter().map(|shown| shown.text.string.as_str()).collect();
        if ends.is_split() {
            output += &gap_marker(ends.gap().end() - ends.gap().start() + 1);
        }
        output.extend(ends.tail.iter().map(|shown| shown.text.string.as_str()));

        let limit = blame(&ends, room);
        let replaced: usize = ends.numbered().map(|(_, shown)| shown.text.replaced).sum();
        let mut losses: Vec<_> = (replaced > 0).then(|| notes::replaced(replaced)).into_iter().collect();
        losses.extend(limit.as_ref().map(|limit| self.range_shown(&ends, limit)));
        let footer = losses.pop().map(|loss| match self.saved {
            Some(saved) => format!("{loss} {}", way_back(saved)),
            None => loss,
        });
        let mut notes = self.cause_notes(&ends, limits);
        notes.extend(losses);
        notes.extend(self.clip_note(&ends, limits));

        let extent = Extent {
            truncated: limit.is_some(),
            limit: limit.as_ref().map(Limit::kind),
            first_line: ends.numbered().next().map(|(number, _)| number),
            last_line: ends.numbered().last().map(|(number, _)| number),
            total_lines: Some(self.total_lines),
            total_bytes: Some(self.total_bytes),
            spill_path: self.saved.and_then(Saved::path).map(|path| path.display().to_string()),
            spill_complete: self.saved.map(|saved| matches!(saved, Saved::Whole { .. })),
        };
        Draft { output, notes, footer, extent }
    }
}
