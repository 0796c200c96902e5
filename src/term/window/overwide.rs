//! What a carriage return means in a line that is wider than the terminal.
//!
//! A terminal returns to the start of the current row, and line editors rely on that. But a
//! progress bar that ignores the terminal's width wants the start of its whole line. The output
//! that follows the carriage return shows which was meant.

use super::{Glyph, LastOp, Row, Window, Wrapping};

impl Window {
    #[inline]
    pub fn carriage_return(&mut self) {
        // A CR before any text of the line cannot be a line end.
        self.frames.is_redrawing |= self.rows.get(self.row).is_none_or(Row::is_empty);
        self.col = 0;
        self.last = LastOp::Other;
        if self.is_continuation(self.row)
            && self.wrapping != Wrapping::Expected
            && !self.line_editor_active
        {
            if self.was_wrap_forced_by(b' '.into()) {
                self.wrapping = Wrapping::Expected;
            } else {
                self.last = LastOp::ReturnInWrap;
            }
        }
    }

    pub fn set_line_editor_active(&mut self, is_active: bool) {
        // If the input exactly filled its row, the editor wrapped only to have somewhere to put the
        // cursor. What follows is output, and must not be joined to that line.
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

    /// Handles the first glyph after a carriage return in a wrapped line. Unless the program forced
    /// the wrap on purpose, this begins a new frame, so the cursor goes to the start of the whole
    /// line.
    pub(super) fn start_frame(&mut self, glyph: Glyph) {
        if self.was_wrap_forced_by(glyph.packed) || self.was_wrap_forced_by_padding(glyph) {
            self.wrapping = Wrapping::Expected;
        } else {
            self.return_to_line_start();
        }
    }

    /// Finishes the current line before a line feed, which must move below all the rows of that
    /// line.
    pub(super) fn leave_line(&mut self) {
        self.complete_erasure();
        if self.wrapping == Wrapping::Ignored {
            while self.row + 1 < self.height && self.is_continuation(self.row + 1) {
                self.row += 1;
            }
        }
        self.last = LastOp::Other;
        self.wrapping = Wrapping::Unknown;
    }

    /// If the program erased its last frame and drew no new one, erases the frame's other rows too.
    pub(super) fn complete_erasure(&mut self) {
        if self.last == LastOp::ReturnInWrap && self.row_mut(self.row).is_empty() {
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

    /// Whether the cursor's row holds only the glyph `packed`. Line editors force a wrap by
    /// printing one glyph too many and then a carriage return.
    fn was_wrap_forced_by(&self, packed: u32) -> bool {
        let row = self.rows.get(self.row);
        self.wrapping == Wrapping::Unknown
            && row.is_some_and(|row| row.len() == 1 && row.cell(0) == packed)
    }

    /// Whether the wrap came from zsh, which moves past an unfinished line by printing a marker and
    /// a row's worth of spaces.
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
        self.wrapping = Wrapping::Ignored;
        if was_erased {
            self.erase_row_from(0);
        }
    }
}
