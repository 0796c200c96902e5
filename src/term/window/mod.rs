//! The screenful of rows that a program can still change, its cursor, and printing into it.

mod dropping;
mod edit;
mod emit;
mod overwide;

use std::collections::VecDeque;
use std::ops::Range;

use super::frames::Frames;
use super::glyph::Glyph;
pub use super::row::Ending;
use super::row::Row;

const TAB_STOP: usize = 8;

/// The previous operation, for the cases in which it changes the meaning of the next one.
#[derive(Clone, Copy, Default, PartialEq)]
enum LastOp {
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
    /// The rows from the top of the screen down to the lowest one used so far.
    rows: VecDeque<Row>,
    row: usize,
    /// The cursor's column. After a row fills up, it stays at `width` or more until the next glyph
    /// wraps.
    col: usize,
    saved_cursor: (usize, usize),
    /// The scroll region.
    region: Range<usize>,
    last: LastOp,
    wrapping: Wrapping,
    /// Whether any row may have text that a flush emitted.
    has_flushed: bool,
    /// Whether the line in the top row began in a row that has scrolled off.
    top_is_continuation: bool,
    /// The judge of the text that is overwritten or erased.
    pub frames: Frames,
    /// A buffer for the line that is being judged.
    line: Vec<u8>,
    /// Text that has left the screen, for the owner to take.
    pub scrolled_off: Vec<u8>,
    pub clips_at_margin: bool,
    pub insert_mode: bool,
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

    /// Changes the size. Rows are not reflowed, because that would not change the text that they
    /// emit.
    pub fn resize(&mut self, width: usize, height: usize) {
        while self.rows.len().max(self.row + 1) > height {
            self.extend_to(0);
            self.evict(0);
            self.row = self.row.saturating_sub(1);
        }
        (self.width, self.height, self.region) = (width, height, 0..height);
    }

    /// Whether the cursor is at the start of an unused line below all other text, with no mode set
    /// that would alter plain lines. If so, the fast path can take over.
    pub fn is_at_fresh_line(&self) -> bool {
        let is_fresh = |row: &Row| {
            row.is_empty() && row.ending == Ending::Open && !row.redrawn && row.flushed.is_empty()
        };
        self.col == 0
            && self.rows.len() <= self.row + 1
            && self.rows.get(self.row).is_none_or(is_fresh)
            && self.region == (0..self.height)
            && !self.clips_at_margin
            && !self.frames.is_waiting()
    }

    /// Prints one or more glyphs from the start of `text`, and returns how many bytes it used.
    /// `text` must not start with a newline.
    #[inline(always)]
    pub fn print_some(&mut self, text: &[u8]) -> usize {
        if self.last != LastOp::Other {
            self.prepare_to_print(Glyph::first(text));
        }
        if self.col < self.width && !self.insert_mode {
            let cols = self.col..self.width;
            let (used, col) = self.row_to_change(self.row, cols.clone()).write_run(cols, text);
            self.col = col;
            if used > 0 {
                self.note_printed();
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

    /// Ends the line and moves down a row. If `returns` is set, also moves to column 0.
    pub fn line_feed(&mut self, ending: Ending, returns: bool) {
        self.leave_line();
        self.offer_line(self.row);
        self.frames.line_feed();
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
            LastOp::Backspace if glyph.width > 0 => {
                let col = self.col;
                self.row_mut(self.row).overstrike(col, glyph.packed);
            }
            LastOp::ReturnInWrap => self.start_frame(glyph),
            LastOp::Other | LastOp::Backspace | LastOp::Home => {}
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
                    self.push_out(self.row);
                    self.col = self.width - glyph.width;
                } else {
                    self.wrap();
                }
            }
            if self.insert_mode {
                self.insert_cells(glyph.width);
            }
            let cols = self.col..self.col + glyph.width;
            self.col = cols.end;
            self.row_to_change(self.row, cols.start..usize::MAX).write(cols, glyph.packed);
            self.note_printed();
        }
        glyph.len
    }

    /// A tab past the end of the row's text is stored as text. Anywhere else it only moves the
    /// cursor.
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
        // A row holds a limited number of zero-width glyphs, to bound its memory. Wrapping to the
        // next row keeps the excess from being lost.
        if row.try_mark(col, packed) {
            return;
        }
        if col < row.len() {
            return self.frames.lose();
        }
        self.wrap();
        self.row_mut(self.row).try_mark(0, packed);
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
        } else {
            // Below a scroll region the last row does not scroll, so the next line is printed over
            // it.
            self.push_out(self.row);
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
}

/// Whether the program seems to know that the current line has wrapped.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Wrapping {
    #[default]
    Unknown,
    /// The program moves the cursor within the line, so its rows behave as they do in a terminal.
    Expected,
    /// The program redraws the line as if it were one row.
    Ignored,
}
