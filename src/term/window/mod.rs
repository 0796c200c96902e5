//! The screenful of rows that a program can still change, its cursor, and printing into it.

mod edit;
mod emit;
mod overwide;

use std::collections::VecDeque;
use std::ops::Range;

use super::glyph::Glyph;
pub use super::row::Ending;
use super::row::Row;
use overwide::Wrapping;

const TAB_STOP: usize = 8;

/// What the last operation was, where that changes the meaning of the next.
#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    #[default]
    Other,
    Backspace,
    Home,
    /// A carriage return on a later row of a wrapped line.
    ReturnInWrap,
}

#[derive(Clone, Default)]
pub struct Window {
    width: usize,
    height: usize,
    /// From the top of the screen, as far down as has been used.
    rows: VecDeque<Row>,
    row: usize,
    /// At least `width` once the row is full, until the next glyph wraps.
    col: usize,
    saved_cursor: (usize, usize),
    /// The rows that scroll.
    region: Range<usize>,
    last: Last,
    wrapping: Wrapping,
    /// Whether any row may have text that a flush emitted.
    has_flushed: bool,
    /// Whether the line in the top row began in a row that has scrolled off.
    top_is_continuation: bool,
    /// Whether visible text was overwritten or erased, since this was last cleared.
    pub redrawn: bool,
    /// Text that has left the screen, for the owner to take.
    pub scrolled_off: Vec<u8>,
    pub clips_at_margin: bool,
    pub inserts: bool,
    line_editor_active: bool,
}

impl Window {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, height, region: 0..height, ..Self::default() }
    }

    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    pub fn cursor(&self) -> (usize, usize) {
        (self.row, self.col)
    }

    /// Rows are not reflowed: their text is the same either way.
    pub fn resize(&mut self, width: usize, height: usize) {
        while self.rows.len().max(self.row + 1) > height {
            self.extend_to(0);
            self.retire(0);
            self.row = self.row.saturating_sub(1);
        }
        (self.width, self.height, self.region) = (width, height, 0..height);
    }

    /// Whether plain lines printed now would come out as they went in, after all that is here.
    pub fn is_at_fresh_line(&self) -> bool {
        let is_fresh = |row: &Row| {
            row.is_empty() && row.ending == Ending::Open && !row.redrawn && row.flushed.is_empty()
        };
        self.col == 0
            && self.rows.len() <= self.row + 1
            && self.rows.get(self.row).is_none_or(is_fresh)
            && self.region == (0..self.height)
            && !self.clips_at_margin
    }

    /// Prints from the start of `text`, which is not a newline, and returns the bytes used.
    #[inline(always)]
    pub fn print_some(&mut self, text: &[u8]) -> usize {
        if self.last != Last::Other {
            self.prepare_to_print(Glyph::first(text));
        }
        if self.col < self.width && !self.inserts {
            let cols = self.col..self.width;
            let (used, col) = self.edit_row(self.row, |row| row.write_run(cols, text));
            self.col = col;
            if used > 0 {
                return used;
            }
        }
        self.print_glyph(Glyph::first(text))
    }

    /// Prints the glyph before the cursor again, for at most one row.
    pub fn repeat(&mut self, count: usize) {
        let Some(col) = self.col.checked_sub(1) else {
            return;
        };
        let bytes = self.row_mut(self.row).cell(col).to_le_bytes();
        let glyph = Glyph::first(&bytes);
        if glyph.width > 0 {
            for _ in 0..count.min(self.width) {
                self.print_glyph(glyph);
            }
        }
    }

    /// Ends the line and moves down, to column 0 if `returns`.
    pub fn line_feed(&mut self, ending: Ending, returns: bool) {
        self.leave_line();
        let row = self.row_mut(self.row);
        if row.ending == Ending::Open {
            row.ending = ending;
        }
        self.move_down_or_scroll();
        if self.is_continuation(self.row) {
            self.wrapping = Wrapping::Expected;
        }
        if returns {
            self.col = 0;
        }
    }

    #[inline(never)]
    fn prepare_to_print(&mut self, glyph: Glyph) {
        match std::mem::take(&mut self.last) {
            Last::Backspace if glyph.width > 0 => {
                let col = self.col;
                self.row_mut(self.row).lift_underline(col);
            }
            Last::ReturnInWrap => self.start_frame(glyph),
            _ => {}
        }
    }

    #[inline(never)]
    fn print_glyph(&mut self, glyph: Glyph) -> usize {
        if glyph.packed == u32::from(b'\t') && self.col + 1 < self.width {
            self.tab();
        } else if glyph.width == 0 {
            self.mark(glyph.packed);
        } else {
            if self.col + glyph.width > self.width {
                if self.clips_at_margin {
                    self.col = self.width - glyph.width;
                } else {
                    self.wrap();
                }
            }
            if self.inserts {
                self.insert_cells(glyph.width);
            }
            let cols = self.col..self.col + glyph.width;
            self.col = cols.end;
            self.edit_row(self.row, |row| row.write(cols, glyph.packed));
        }
        glyph.len
    }

    /// A tab after the row's text is part of it. Anywhere else it only moves the cursor.
    fn tab(&mut self) {
        let cols = self.col..(self.col + 1).next_multiple_of(TAB_STOP).min(self.width - 1);
        self.col = cols.end;
        let row = self.row_mut(self.row);
        if cols.start >= row.len() {
            row.write(cols, b'\t'.into());
        }
    }

    fn mark(&mut self, packed: u32) {
        let col = self.col;
        let row = self.row_mut(self.row);
        // Spilling into the next row bounds a row's memory without losing a byte.
        if !row.try_mark(col, packed) && col >= row.len() {
            self.wrap();
            self.row_mut(self.row).try_mark(0, packed);
        }
    }

    fn wrap(&mut self) {
        self.row_mut(self.row).ending = Ending::Wrap;
        self.move_down_or_scroll();
        self.col = 0;
    }

    fn move_down_or_scroll(&mut self) {
        if self.row + 1 == self.region.end {
            self.scroll_up(1);
        } else if self.row + 1 < self.height {
            self.row += 1;
        }
    }

    /// Whether the row at `index` holds the rest of the line above it.
    fn is_continuation(&self, index: usize) -> bool {
        let above = index.checked_sub(1).and_then(|above| self.rows.get(above));
        above.is_some_and(|row| row.ending == Ending::Wrap)
    }

    #[inline]
    fn extend_to(&mut self, index: usize) {
        if index >= self.rows.len() {
            self.rows.resize_with(index + 1, Row::default);
        }
    }

    #[inline]
    fn row_mut(&mut self, index: usize) -> &mut Row {
        self.extend_to(index);
        &mut self.rows[index]
    }

    /// Applies a change that may lose text, and notes if it did.
    #[inline(always)]
    fn edit_row<T>(&mut self, index: usize, change: impl FnOnce(&mut Row) -> T) -> T {
        self.extend_to(index);
        let row = &mut self.rows[index];
        // Once both flags are set, the row can stop comparing old text with new.
        let was_redrawn = row.redrawn;
        row.redrawn &= self.redrawn;
        let result = change(row);
        let lost = row.redrawn;
        row.redrawn |= was_redrawn;
        self.redrawn |= lost;
        result
    }
}
