//! What a carriage return means in a line that is wider than the terminal.
//!
//! A terminal returns to the start of the current row, and line editors rely on that. A progress
//! bar that ignores the width means the start of its line. What comes next tells them apart.

use super::{Glyph, Last, Row, Window};

/// What the program has shown that it knows about the wrapping of the current line.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Wrapping {
    #[default]
    Unknown,
    /// It moves the cursor about, so rows are taken as the terminal has them.
    Expected,
    /// It redraws the line as if it were one row.
    Unforeseen,
}

impl Window {
    #[inline]
    pub fn carriage_return(&mut self) {
        self.col = 0;
        self.last = Last::Other;
        if self.is_continuation(self.row) && self.wrapping != Wrapping::Expected && !self.line_editor_active {
            if self.was_wrap_forced_by(b' '.into()) {
                self.wrapping = Wrapping::Expected;
            } else {
                self.last = Last::ReturnInWrap;
            }
        }
    }

    pub fn set_line_editor_active(&mut self, is_active: bool) {
        // A line that just filled its row was wrapped for the cursor's sake. What follows is output.
        let is_spare = |row: &Row| !row.has_visible_text();
        if !is_active
            && self.col == 0
            && self.wrapping == Wrapping::Expected
            && self.rows.get(self.row).is_none_or(is_spare)
        {
            self.unwrap_row(self.row.wrapping_sub(1));
        }
        self.line_editor_active = is_active;
    }

    /// Goes to the start of the line, for a frame that begins with `glyph`.
    pub(super) fn start_frame(&mut self, glyph: Glyph) {
        if self.was_wrap_forced_by(glyph.packed) || self.was_wrap_forced_by_padding(glyph) {
            self.wrapping = Wrapping::Expected;
        } else {
            self.return_to_line_start();
        }
    }

    /// Settles the line before a line feed, which goes below all of it.
    pub(super) fn leave_line(&mut self) {
        self.complete_erasure();
        if self.wrapping == Wrapping::Unforeseen {
            while self.row + 1 < self.height && self.is_continuation(self.row + 1) {
                self.row += 1;
            }
        }
        self.last = Last::Other;
        self.wrapping = Wrapping::Unknown;
    }

    /// If the last frame was erased and none follows, all its rows go.
    pub(super) fn complete_erasure(&mut self) {
        if self.last == Last::ReturnInWrap && self.row_mut(self.row).is_empty() {
            self.return_to_line_start();
        }
    }

    /// Erases the rows that the cursor's row wraps into.
    pub(super) fn erase_continuation(&mut self) {
        let below = self.row + 1..self.rows.len();
        let count = below.take_while(|&index| self.is_continuation(index)).count();
        for index in self.row + 1..=self.row + count {
            self.truncate_row(index, 0);
        }
        self.truncate_row(self.row, self.width);
    }

    /// Line editors make the terminal wrap by printing one glyph too many, then returning.
    fn was_wrap_forced_by(&self, packed: u32) -> bool {
        let row = self.rows.get(self.row);
        self.wrapping == Wrapping::Unknown && row.is_some_and(|row| row.len() == 1 && row.cell(0) == packed)
    }

    /// zsh steps past an unfinished line by printing a mark and a row's worth of spaces.
    fn was_wrap_forced_by_padding(&self, next: Glyph) -> bool {
        let spaces = |index| self.rows.get(index).map_or(0, Row::trailing_spaces);
        self.wrapping == Wrapping::Unknown
            && next.packed == u32::from(b' ')
            && self.rows.get(self.row).is_some_and(|row| !row.has_visible_text())
            && spaces(self.row.wrapping_sub(1)) + spaces(self.row) + 1 == self.width
    }

    fn return_to_line_start(&mut self) {
        let start = (0..=self.row).rev().find(|&index| !self.is_continuation(index));
        let start = start.unwrap_or(0);
        if start == 0 && self.top_is_continuation {
            return;
        }
        let was_erased = self.row_mut(self.row).is_empty();
        self.row = start;
        self.wrapping = Wrapping::Unforeseen;
        if was_erased {
            self.erase_row_from(0);
        }
    }
}
