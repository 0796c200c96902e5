//! Turns rows into text, when they scroll off or are asked for, without repeating any.

use super::{Ending, Row, Window};

impl Window {
    /// Emits what is new in every row. The rows stay.
    pub fn flush(&mut self) {
        let (count, last_is_open) = self.extent();
        for index in 0..count {
            let is_open = last_is_open && index + 1 == count;
            let is_below_unused =
                index > self.row && self.rows[index].is_empty() && self.rows[index].ending == Ending::Open;
            // The gap above a status bar is not output yet.
            if !is_below_unused {
                self.rows[index].flushed = self.emit_new_text(index, is_open);
            }
        }
        self.has_flushed |= count > 0;
    }

    /// Emits what is new in every row, for the last time.
    pub fn finish(&mut self) {
        self.complete_erasure();
        let (count, last_is_open) = self.extent();
        for index in 0..count {
            self.emit_new_text(index, last_is_open && index + 1 == count);
        }
    }

    /// Emits and removes the rows above a fresh line, which `plain` text has pushed off the screen.
    pub fn retire_all(&mut self, plain: &[u8]) {
        for _ in 0..std::mem::take(&mut self.row).min(self.rows.len()) {
            self.retire(0);
        }
        self.rows.clear();
        self.has_flushed = false;
        self.top_is_continuation = !plain.ends_with(b"\n");
    }

    /// Emits and removes a row, and returns a blank one.
    pub(super) fn retire(&mut self, index: usize) -> Row {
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

    /// How many rows count as output, and whether the last has no newline yet.
    fn extent(&self) -> (usize, bool) {
        let is_ended = |row: &Row| matches!(row.ending, Ending::Lf | Ending::CrLf);
        let mut rows = self.rows.iter().enumerate();
        match rows.rfind(|&(index, row)| !row.is_empty() || (index < self.row && is_ended(row))) {
            Some((index, row)) => (index + 1, index >= self.row && !is_ended(row)),
            None => (0, false),
        }
    }

    /// Emits what a flush has not, and returns the row's whole text.
    fn emit_new_text(&mut self, index: usize, is_open: bool) -> Vec<u8> {
        let text = self.text(index, is_open);
        if text != self.rows[index].flushed || self.rows[index].ending == Ending::Wrap {
            self.forget_flush_if_redrawn(index);
        }
        let new = text.strip_prefix(self.rows[index].flushed.as_slice());
        self.scrolled_off.extend_from_slice(new.unwrap_or(&text));
        text
    }

    /// A line that has changed other than at its end is emitted again, with all its rows.
    fn forget_flush_if_redrawn(&mut self, first: usize) {
        let below = first + 1..self.rows.len();
        let last = first + below.take_while(|&index| self.is_continuation(index)).count();
        let Some(last_flushed) = (first..=last).rfind(|&index| !self.rows[index].flushed.is_empty()) else {
            return;
        };
        let is_intact = (first..=last_flushed).all(|index| {
            let (text, flushed) = (self.text(index, false), &self.rows[index].flushed);
            if index == last_flushed { text.starts_with(flushed) } else { text == *flushed }
        });
        if !is_intact {
            self.rows.range_mut(first..=last).for_each(|row| row.flushed.clear());
        }
    }

    fn text(&self, index: usize, is_open: bool) -> Vec<u8> {
        let row = &self.rows[index];
        let mut text = Vec::new();
        // The space after a prompt stays, and so does whatever was already emitted.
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
