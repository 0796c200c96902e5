//! Decides whether a line that left the screen unseen was only a frame of a progress display.
//!
//! The window reports every line before it changes or removes any of its text. A line counts as
//! lost unless it shows a sign of progress, or a later line takes its place.

use super::progress::{self, Counter, Signs};

/// At most this many lines, and this many bytes, wait for a successor.
const MOST_WAITING: usize = 256;
const MOST_WAITING_BYTES: usize = 32 * 1024;

/// Rewriting whole lines once may be anything. A display does it again and again.
const REWINDS_OF_A_DISPLAY: u8 = 2;

/// What happened to a line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It was changed before any newline ended it.
    ChangedWhileOpen,
    /// The cursor came back to it after its newline.
    ChangedAfterEnd,
    /// It was pushed over an edge of the screen.
    PushedOut,
}

/// A line that only a successor can show to have been a frame.
#[derive(Clone)]
struct Waiting {
    text: Vec<u8>,
    was_open: bool,
    /// Whether a mere CR came after it, which may also be the line end of a file.
    is_bare: bool,
    /// Whether it has a sign of progress, and waits only because no other frame has shared its
    /// line.
    is_lone_frame: bool,
    dropped_at: u64,
    line_feeds_left: usize,
}

#[derive(Clone, Default)]
pub struct Frames {
    waiting: Vec<Waiting>,
    /// Counts the lines that have begun to wait. It tells which text was written after one of them.
    clock: u64,
    /// Whether the program has used more than CR on the current line, so that it surely means to
    /// redraw.
    pub is_redrawing: bool,
    /// Whether the program has said that what it does now is one update of a display.
    is_synchronized: bool,
    /// Whether such an update is under way, or was the last thing to print a newline.
    shows_update: bool,
    /// Whether the cursor has moved up since the last newline.
    pub has_moved_up: bool,
    /// How often the cursor has gone up and printed a newline there.
    rewinds: u8,
    /// Whether a whole line was taken for a frame, which holds only if there are enough rewinds.
    needs_rewinds: bool,
    /// Whether the current line has shown a bare counter. One that never gets a newline is taken
    /// for data.
    needs_newline: bool,
    /// Whether a mere CR has made way for another frame on the current line.
    has_bare_frame: bool,
    has_doubts: bool,
    has_lost: bool,
}

impl Frames {
    pub fn clock(&self) -> u64 {
        self.clock
    }

    /// Whether a line is known to be lost. From then on there is nothing more to find out.
    pub fn has_lost(&self) -> bool {
        self.has_lost
    }

    /// Whether a mere CR has overwritten text that would be data if it came from a file.
    pub fn has_doubts(&self) -> bool {
        self.has_doubts
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn waits_only_for(&self, counter: &Counter) -> bool {
        matches!(&self.waiting[..], [only] if only.was_open && !only.is_lone_frame && counter.matches(&only.text))
    }

    /// Whether more rewinds would change nothing.
    pub fn has_seen_display(&self) -> bool {
        self.rewinds == REWINDS_OF_A_DISPLAY
    }

    /// Whether text that a CR overwrites now could be a row of data, whatever sign of progress it
    /// has.
    pub fn may_see_rows(&self) -> bool {
        !self.is_redrawing && !self.has_seen_display()
    }

    /// Whether the next frame would be the first on its line, which must be judged and not skipped.
    pub fn awaits_first_frame(&self) -> bool {
        self.may_see_rows() && !(self.has_bare_frame && self.has_doubts)
    }

    pub fn lose(&mut self) {
        self.has_lost = true;
        self.waiting = Vec::new();
    }

    /// Takes a line that is about to be changed or removed. Its successor must come within `height`
    /// newlines.
    pub fn drop_line(&mut self, text: &[u8], signs: Signs, fate: Fate, height: usize) {
        if self.shows_update && fate != Fate::PushedOut && !progress::reports_fault(text) {
            return;
        }
        let is_bare = fate == Fate::ChangedWhileOpen && !self.is_redrawing;
        let may_be_row = is_bare && self.may_see_rows();
        if signs.content
            && ((is_bare && signs.fields) || (may_be_row && progress::has_fields(text)))
        {
            return self.lose();
        }
        let mut is_lone_frame = false;
        if may_be_row && signs.progress {
            // A column of a CRLF file, such as `35%`, is overwritten once. A display goes on.
            is_lone_frame = !self.has_bare_frame
                && text.iter().any(u8::is_ascii_digit)
                && !progress::has_bar(text);
            self.forget_lone_frame();
            self.has_bare_frame = true;
            self.has_doubts = true;
        }
        if (signs.progress || !signs.content) && !is_lone_frame {
            return;
        }
        if fate == Fate::PushedOut {
            return self.lose();
        }
        let held: usize = self.waiting.iter().map(|it| it.text.len()).sum();
        if self.waiting.len() == MOST_WAITING || held > MOST_WAITING_BYTES {
            return self.lose();
        }
        self.clock += 1;
        let dropped_at = self.clock;
        let line_feeds_left = 2 * height;
        self.waiting.push(Waiting {
            text: text.to_vec(),
            was_open: fate == Fate::ChangedWhileOpen,
            is_bare,
            is_lone_frame,
            dropped_at,
            line_feeds_left,
        });
    }

    fn forget_lone_frame(&mut self) {
        self.waiting.retain(|it| !it.is_lone_frame);
    }

    /// Takes a line as the possible successor of a waiting one, and returns whether it is one. The
    /// times on the clock say when its first row was last printed on, and when any of its rows was.
    pub fn offer(&mut self, text: &[u8], started_at: u64, written_at: u64) -> bool {
        // The column after an overwritten one starts with what separates the two.
        let is_column = text.first().is_some_and(u8::is_ascii) && !text[0].is_ascii_alphanumeric();
        self.waiting.retain(|it| {
            !it.is_lone_frame || (is_column && !progress::have_same_label(&it.text, text))
        });
        let is_older = |it: &Waiting| it.dropped_at <= written_at && !it.is_lone_frame;
        let count = self.waiting.len();
        let mut is_doubtful = false;
        self.waiting.retain(|it| {
            let is_repeated = is_older(it) && progress::is_repeated_in(&it.text, text, it.was_open);
            is_doubtful |= is_repeated && it.is_bare;
            !is_repeated
        });
        let is_frame = self.is_waiting() && Signs::of(text).progress;
        let precedes = |it: &Waiting| {
            // Whole lines of nothing but numbers are data.
            let may_count = it.was_open || progress::has_words(&it.text);
            (is_frame && it.dropped_at <= started_at && progress::have_same_label(&it.text, text))
                || (may_count && progress::differ_only_in_numbers(&it.text, text))
        };
        if self.waiting.len() == count
            && let Some(index) = self.waiting.iter().position(|it| is_older(it) && precedes(it))
        {
            let replaced = self.waiting.remove(index);
            is_doubtful |= replaced.is_bare && !is_frame;
            self.needs_rewinds |= !replaced.was_open && !is_frame;
        }
        self.needs_newline |= is_doubtful;
        self.has_doubts |= is_doubtful;
        self.waiting.len() < count
    }

    pub fn set_synchronized(&mut self, is_set: bool) {
        self.is_synchronized = is_set;
        self.shows_update |= is_set;
    }

    pub fn line_feed(&mut self) {
        self.shows_update = self.is_synchronized;
        if !self.is_redrawing && self.waiting.iter().any(|it| it.is_lone_frame) {
            self.lose();
        }
        self.forget_lone_frame();
        self.is_redrawing = false;
        self.needs_newline = false;
        self.has_bare_frame = false;
        if std::mem::take(&mut self.has_moved_up) {
            self.rewinds = REWINDS_OF_A_DISPLAY.min(self.rewinds + 1);
        }
        for it in self.waiting.iter_mut() {
            it.line_feeds_left -= 1;
        }
        if self.waiting.first().is_some_and(|oldest| oldest.line_feeds_left == 0) {
            self.lose();
        }
    }

    /// Counts as lost what was only provisionally taken for a frame.
    pub fn end_doubts(&mut self) {
        if std::mem::take(&mut self.needs_newline) {
            self.lose();
        }
        self.check_rewinds();
    }

    /// Counts as lost what still has no successor.
    pub fn stop_waiting(&mut self) {
        // Its line is still open, so the display may go on.
        self.forget_lone_frame();
        if self.is_waiting() {
            self.lose();
        }
        self.check_rewinds();
    }

    fn check_rewinds(&mut self) {
        if std::mem::take(&mut self.needs_rewinds) && !self.has_seen_display() {
            self.lose();
        }
    }

    pub fn waiting_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.waiting.iter().map(|it| it.text.as_slice())
    }

    /// Returns whether a line was lost since the last call, and whether one may have been.
    pub fn take_verdict(&mut self) -> (bool, bool) {
        (std::mem::take(&mut self.has_lost), std::mem::take(&mut self.has_doubts))
    }
}
