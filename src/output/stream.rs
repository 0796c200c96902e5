//! A command's output as an excerpt: the ends that are shown, and the footer that leads to the rest.

use std::ops::RangeInclusive;

use super::causes::Cause;
use super::selection::{Form, Selection, Shown};
use super::window::Window;
use super::{Draft, Excerpt, Extent, Keep, Limit, Limits, Room, Saved, notes, size};

/// How many lines before an error, and how many in all, the hinted `read` shows.
const CONTEXT_BEFORE: u64 = 10;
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
    pub causes: &'a [Cause],
}

/// The first lines and the last lines that are shown, both in order. Either may be empty.
struct Ends<'a> {
    head: Vec<Shown<'a>>,
    tail: Vec<Shown<'a>>,
    stopped_by: Option<Limit>,
    total: u64,
}

impl<'a> Ends<'a> {
    fn new(head: Selection<'a>, mut tail: Selection<'a>, total: u64) -> Self {
        tail.lines.reverse();
        Self { head: head.lines, tail: tail.lines, stopped_by: tail.stopped_by.or(head.stopped_by), total }
    }

    fn hidden(&self) -> RangeInclusive<u64> {
        self.head.len() as u64 + 1..=self.total - self.tail.len() as u64
    }

    fn numbered(&self) -> impl Iterator<Item = (u64, &Shown<'a>)> {
        (1..).zip(&self.head).chain((self.hidden().end() + 1..).zip(&self.tail))
    }

    fn is_split(&self) -> bool {
        !self.head.is_empty() && !self.tail.is_empty() && !self.hidden().is_empty()
    }
}

fn gap_marker(lines: u64) -> String {
    format!("[... {} omitted ...]\n", notes::count(lines, "line"))
}

impl Stream<'_> {
    /// The lines that `limits` would hide.
    pub fn hidden(&self, room: &Room, keep: Keep) -> RangeInclusive<u64> {
        self.ends(room, keep).hidden()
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
            return Ends::new(head(&beside(&last, 1), last.lines.len()), last, total);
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

    fn cause_notes(&self, ends: &Ends, limits: &Limits) -> Vec<String> {
        let causes: Vec<_> = self.causes.iter().filter(|cause| ends.hidden().contains(&cause.line)).collect();
        let mut notes: Vec<_> =
            causes.iter().map(|cause| format!("Error at line {}: {}", cause.line, cause.text)).collect();
        if let Some(first) = causes.first()
            && let Some(path) = self.saved.and_then(Saved::path)
        {
            // The page must reach the error even where the limits are tiny.
            let before =
                CONTEXT_BEFORE.min(limits.max_lines as u64 / 4).min(ends.numbered().count() as u64 / 4);
            let offset = first.line.saturating_sub(before).max(1);
            let read = limits.hints.read(path, &[("offset", offset), ("limit", CONTEXT_LINES)]);
            notes.push(format!("See the first error in context: {read}"));
        }
        notes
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
        let (total, hidden) = (self.total_lines, ends.hidden());
        let (head_end, tail_start) = (hidden.start() - 1, hidden.end() + 1);
        let range = match (ends.head.is_empty(), ends.tail.is_empty()) {
            _ if hidden.is_empty() => format!("lines 1-{total}"),
            (true, true) => "no lines".to_owned(),
            (true, false) => format!("lines {tail_start}-{total}"),
            (false, true) => format!("lines 1-{head_end}"),
            (false, false) => format!("lines 1-{head_end} and {tail_start}-{total}"),
        };
        let clipped = ends.numbered().filter(|(_, shown)| shown.form != Form::Whole);
        let clipped: Vec<_> = clipped.map(|(number, _)| number.to_string()).collect();
        let clips = match clipped.len() {
            0 => String::new(),
            1 => format!("; line {} clipped", clipped[0]),
            2..=CLIPS_LISTED => format!("; lines {} clipped", clipped.join(", ")),
            many => format!("; {many} lines clipped"),
        };
        format!("Showing {range} of {total} ({limit}{clips})")
    }
}

/// The limit that really cut, if any did.
fn blame(ends: &Ends, room: &Room) -> Option<Limit> {
    let has = |wanted: fn(Form) -> bool| ends.numbered().any(|(_, shown)| wanted(shown.form));
    if !ends.hidden().is_empty() {
        // With no line refused, the window ran out, and that is measured in bytes.
        Some(ends.stopped_by.clone().unwrap_or_else(|| room.byte_limit.clone()))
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
            output += &gap_marker(ends.hidden().end() - ends.hidden().start() + 1);
        }
        output.extend(ends.tail.iter().map(|shown| shown.text.string.as_str()));

        let limit = blame(&ends, room);
        let replaced: usize = ends.numbered().map(|(_, shown)| shown.text.replaced).sum();
        let mut losses: Vec<_> = (replaced > 0).then(|| notes::replaced(replaced)).into_iter().collect();
        losses.extend(limit.as_ref().map(|limit| self.range_shown(&ends, limit)));
        let footer = losses.pop().map(|loss| match self.saved {
            Some(saved) => format!("{loss}. {}", way_back(saved)),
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
