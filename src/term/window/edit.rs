//! Cursor movement, erasing and scrolling.

use std::ops::Range;

use super::{LastOp, Row, TAB_STOP, Window, Wrapping};

impl Window {
    pub fn move_to(&mut self, row: usize, col: usize) {
        self.frames.has_moved_up |= row < self.row;
        self.frames.is_redrawing = true;
        self.row = row.min(self.height - 1);
        self.col = col.min(self.width - 1);
        self.last = LastOp::Other;
        self.wrapping = Wrapping::Expected;
    }

    /// Moves to a position for which the program gave both the row and the column.
    pub fn move_absolute(&mut self, row: usize, col: usize) {
        self.move_to(row, col);
        if (row, col) == (0, 0) {
            self.last = LastOp::Home;
        }
    }

    pub fn move_to_column(&mut self, col: usize) {
        self.frames.is_redrawing = true;
        if col == 0 {
            self.carriage_return();
        } else {
            self.move_to(self.row, col);
        }
    }

    pub fn move_left(&mut self, count: usize) {
        self.frames.is_redrawing = true;
        match self.col.checked_sub(count) {
            Some(col) => self.move_to(self.row, col),
            None => self.carriage_return(),
        }
    }

    pub fn move_up(&mut self, count: usize) {
        let top = if self.row < self.region.start { 0 } else { self.region.start };
        self.move_to(self.row.saturating_sub(count).max(top), self.col);
    }

    pub fn move_down(&mut self, count: usize) {
        let end = if self.row < self.region.end { self.region.end } else { self.height };
        self.move_to((self.row + count).min(end - 1), self.col);
    }

    pub fn move_by_tabs(&mut self, count: isize) {
        let stop = if count < 0 { self.col.div_ceil(TAB_STOP) } else { self.col / TAB_STOP };
        self.move_to(self.row, stop.saturating_add_signed(count) * TAB_STOP);
    }

    pub fn backspace(&mut self) {
        if self.col == 0 && self.is_continuation(self.row) {
            self.move_to(self.row - 1, self.width);
        } else {
            self.move_to(self.row, self.col.saturating_sub(1));
        }
        self.last = LastOp::Backspace;
    }

    pub fn reverse_line_feed(&mut self) {
        if self.row == self.region.start {
            self.scroll_down(1);
        }
        self.move_up(1);
    }

    pub fn save_cursor(&mut self) {
        self.saved_cursor = self.cursor();
    }

    pub fn restore_cursor(&mut self) {
        let (row, col) = self.saved_cursor;
        self.move_to(row, col);
        self.col = col.min(self.width);
    }

    pub fn set_region(&mut self, rows: Range<usize>) {
        let rows = rows.start..rows.end.min(self.height);
        if rows.len() >= 2 {
            self.region = rows;
            self.move_to(0, 0);
        }
    }

    pub fn reset_modes(&mut self) {
        self.region = 0..self.height;
        self.clips_at_margin = false;
        self.insert_mode = false;
        self.line_editor_active = false;
    }

    pub fn insert_cells(&mut self, count: usize) {
        let col = self.col;
        let width = self.width;
        self.row_to_change(self.row, col..usize::MAX).insert(col, count, width);
    }

    pub fn delete_cells(&mut self, count: usize) {
        let col = self.col;
        self.row_to_change(self.row, col..usize::MAX).delete(col, count);
    }

    pub fn erase_cells(&mut self, cols: Range<usize>) {
        self.frames.is_redrawing = true;
        self.row_to_change(self.row, cols.clone()).erase(cols);
    }

    /// Erases the cursor's row from `col` to its end.
    pub fn erase_row_from(&mut self, col: usize) {
        self.frames.is_redrawing = true;
        if self.wrapping == Wrapping::Ignored {
            self.erase_continuation();
        }
        if col < self.width {
            self.truncate_row(self.row, col);
        }
    }

    pub fn erase_above(&mut self) {
        for index in 0..self.row {
            self.truncate_row(index, 0);
        }
        self.erase_cells(0..self.col + 1);
    }

    pub fn erase_below(&mut self) {
        // On some terminals `clear` sends "cursor home, erase below". A redraw that only moves up
        // to the top row does not count as a clear.
        if self.last == LastOp::Home {
            return self.clear_screen();
        }
        if self.col == 0 && self.last != LastOp::ReturnInWrap {
            self.unwrap_row(self.row.wrapping_sub(1));
        }
        self.erase_row_from(self.col);
        self.discard_from(self.row + 1);
    }

    /// Blanks the screen, but keeps its text, as a terminal's history would.
    pub fn clear_screen(&mut self) {
        let used = self.rows.iter().rposition(|row| !row.is_empty());
        if let Some(last) = used {
            self.unwrap_row(last);
            for _ in 0..=last {
                self.evict(0);
            }
        }
        self.rows.clear();
    }

    pub fn scroll_up(&mut self, count: usize) {
        let Range { start, end } = self.region;
        self.extend_to(end - 1);
        for _ in 0..count.min(end - start) {
            let blank = self.evict(start);
            self.rows.insert(end - 1, blank);
        }
    }

    pub fn scroll_down(&mut self, count: usize) {
        self.insert_blank_rows(self.region.start, count);
    }

    pub fn insert_rows(&mut self, count: usize) {
        if self.region.contains(&self.row) {
            self.insert_blank_rows(self.row, count);
        }
    }

    pub fn delete_rows(&mut self, count: usize) {
        if !self.region.contains(&self.row) {
            return;
        }
        self.unwrap_row(self.row.wrapping_sub(1));
        for _ in 0..count.min(self.region.end - self.row) {
            let blank = self.discard(self.row);
            if self.rows.len() >= self.region.end {
                self.rows.insert(self.region.end - 1, blank);
            }
        }
    }

    fn insert_blank_rows(&mut self, index: usize, count: usize) {
        if index >= self.rows.len() {
            return;
        }
        self.unwrap_row(index.wrapping_sub(1));
        for _ in 0..count.min(self.region.end - index) {
            self.push_out(self.region.end - 1);
            let blank = self.discard(self.region.end - 1);
            self.rows.insert(index, blank);
        }
    }

    #[inline]
    pub(super) fn truncate_row(&mut self, index: usize, col: usize) {
        self.row_to_change(index, col..usize::MAX).truncate(col);
    }

    pub(super) fn unwrap_row(&mut self, index: usize) {
        if let Some(row) = self.rows.get_mut(index) {
            row.unwrap_line();
        }
    }

    /// Removes a row without emitting its text, and returns it blanked for reuse.
    fn discard(&mut self, index: usize) -> Row {
        if index < self.rows.len() {
            self.row_to_change(index, 0..usize::MAX);
        }
        let mut row = self.rows.remove(index).unwrap_or_default();
        row.reset();
        row
    }

    fn discard_from(&mut self, index: usize) {
        // Lines are judged from the top down, in the order in which their successors will come.
        for row in index..self.rows.len() {
            self.row_to_change(row, 0..usize::MAX);
        }
        while self.rows.len() > index {
            self.discard(self.rows.len() - 1);
        }
    }
}
