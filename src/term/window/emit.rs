//! Turns rows into text when they scroll off or are flushed, without emitting the same text twice.

use super::{Ending, Row, Window};

impl Window {
    /// Emits the text of each row that has not been emitted yet. The rows stay on the screen.
    pub fn flush(&mut self) {
        self.settle_frames();
        let (count, last_is_open) = self.extent();
        for index in 0..count {
            let is_open = last_is_open && index + 1 == count;
            let is_below_unused = index > self.row
                && self.rows[index].is_empty()
                && self.rows[index].ending == Ending::Open;
            // Unused rows below the cursor, such as the gap above a status bar, are not output yet.
            if !is_below_unused {
                self.rows[index].flushed = self.emit_new_text(index, is_open);
            }
        }
        self.has_flushed |= count > 0;
    }

    /// Emits the text of each row that has not been emitted yet, at the end of the stream.
    pub fn finish(&mut self) {
        self.complete_erasure();
        self.settle_frames();
        self.frames.end_doubts();
        let (count, last_is_open) = self.extent();
        for index in 0..count {
            self.emit_new_text(index, last_is_open && index + 1 == count);
        }
    }

    /// Emits and removes the rows above the cursor, because the fast path's `plain` text has pushed
    /// them off the screen. The cursor must be at a fresh line.
    pub fn evict_all(&mut self, plain: &[u8]) {
        for _ in 0..std::mem::take(&mut self.row).min(self.rows.len()) {
            self.evict(0);
        }
        self.rows.clear();
        self.has_flushed = false;
        self.top_is_continuation = !plain.ends_with(b"\n");
    }

    /// Emits and removes a row, and returns it blanked for reuse.
    pub(super) fn evict(&mut self, index: usize) -> Row {
        if self.has_flushed {
            self.emit_new_text(index, false);
        } else {
            self.rows[index].render(0, &mut self.scrolled_off);
            self.scrolled_off.extend_from_slice(self.rows[index].terminator());
        }
        let mut row = self.rows.remove(index).unwrap_or_default();
        if index == 0 {
            self.top_is_continuation = row.ending == Ending::Wrap;
        }
        row.reset();
        row
    }

    /// Returns how many rows count as output, and whether the last of them has no newline yet.
    fn extent(&self) -> (usize, bool) {
        let is_ended = |row: &Row| matches!(row.ending, Ending::Lf | Ending::CrLf);
        let mut rows = self.rows.iter().enumerate();
        match rows.rfind(|&(index, row)| !row.is_empty() || (index < self.row && is_ended(row))) {
            Some((index, row)) => (index + 1, index >= self.row && !is_ended(row)),
            None => (0, false),
        }
    }

    /// Emits the part of the row that no flush has emitted, and returns the row's whole text.
    fn emit_new_text(&mut self, index: usize, is_open: bool) -> Vec<u8> {
        let text = self.text(index, is_open);
        if text != self.rows[index].flushed || self.rows[index].ending == Ending::Wrap {
            self.forget_flush_if_redrawn(index);
        }
        let new = text.strip_prefix(self.rows[index].flushed.as_slice());
        self.scrolled_off.extend_from_slice(new.unwrap_or(&text));
        text
    }

    /// If the line that starts at row `first` has changed other than by growing, forgets what was
    /// flushed of it, so that all its rows are emitted again.
    fn forget_flush_if_redrawn(&mut self, first: usize) {
        let below = first + 1..self.rows.len();
        let last = first + below.take_while(|&index| self.is_continuation(index)).count();
        let Some(last_flushed) =
            (first..=last).rfind(|&index| !self.rows[index].flushed.is_empty())
        else {
            return;
        };
        let is_intact = (first..=last_flushed).all(|index| {
            let text = self.text(index, false);
            let flushed = &self.rows[index].flushed;
            if index == last_flushed { text.starts_with(flushed) } else { text == *flushed }
        });
        if !is_intact {
            for row in self.rows.range_mut(first..=last) {
                row.flushed.clear();
            }
        }
    }

    fn text(&self, index: usize, is_open: bool) -> Vec<u8> {
        let row = &self.rows[index];
        let mut text = Vec::new();
        // Trailing spaces are kept up to the cursor, as after a prompt, and also if a flush has
        // already emitted them.
        let is_at_cursor = index == self.row && row.ending == Ending::Open;
        row.render(if is_at_cursor { self.col } else { 0 }, &mut text);
        let flushed = row.flushed.strip_suffix(b"\n").unwrap_or(&row.flushed);
        if row.redrawn && flushed.trim_ascii_end() == text {
            text = flushed.to_vec();
        }
        if !is_open {
            text.extend_from_slice(row.terminator());
        }
        text
    }
}
