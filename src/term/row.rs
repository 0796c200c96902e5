//! One row of the window: cells that can be overwritten, yet give back the bytes put in.

use std::ops::Range;

use super::glyph::{self, Glyph};

/// A cell that was never written, or was erased. Unlike a space, it is not text at a row's end.
const BLANK: u32 = 0;
/// A cell covered by the wide character or tab to its left.
const COVERED: u32 = 1;
const SPACE: u32 = b' ' as u32;
const MAX_MARKS: usize = 256;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Ending {
    #[default]
    Open,
    /// The line goes on in the next row.
    Wrap,
    Lf,
    CrLf,
}

#[derive(Clone, Default)]
pub struct Row {
    /// Packed glyphs. All from `len` on are blank.
    cells: Vec<u32>,
    len: usize,
    /// Glyphs without width, in order, each with the column that it stands before.
    marks: Vec<(usize, u32)>,
    pub ending: Ending,
    /// Whether anything visible here was overwritten or erased.
    pub redrawn: bool,
    /// The text as a flush last emitted it.
    pub flushed: Vec<u8>,
}

impl Row {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0 && self.marks.is_empty()
    }

    pub fn has_visible_text(&self) -> bool {
        any_visible(&self.cells[..self.len])
    }

    pub fn cell(&self, col: usize) -> u32 {
        self.cells.get(col).copied().unwrap_or(BLANK)
    }

    /// Makes the row as new, keeping its allocations.
    pub fn reset(&mut self) {
        self.cells[..self.len].fill(BLANK);
        self.len = 0;
        self.marks.clear();
        self.flushed.clear();
        self.ending = Ending::Open;
        self.redrawn = false;
    }

    /// Writes the one-column glyphs that `text` starts with, as far as they fit in `cols`.
    /// Returns the bytes used and the column reached.
    #[inline]
    pub fn write_narrow(&mut self, cols: Range<usize>, text: &[u8]) -> (usize, usize) {
        self.grow(cols.end);
        let was_covered = self.cell(cols.start) == COVERED;
        let cells = &mut self.cells[..cols.end];
        let (mut used, mut col, mut lost) = (0, cols.start, false);
        'text: while used < text.len() && col < cells.len() {
            while let (Some(new), Some(old)) = (text[used..].first_chunk(), cells[col..].first_chunk_mut())
                && is_printable_ascii(new)
            {
                let new = new.map(u32::from);
                if !(lost || self.redrawn) {
                    lost = old.iter().zip(new).fold(false, |any, (&old, new)| any | hides(old, new));
                }
                *old = new;
                used += new.len();
                col += new.len();
            }
            for old in &mut cells[col..] {
                if used == text.len() {
                    break 'text;
                }
                let glyph = Glyph::first(&text[used..]);
                if glyph.width != 1 {
                    break 'text;
                }
                lost |= hides(*old, glyph.packed);
                *old = glyph.packed;
                used += glyph.len;
                col += 1;
            }
        }
        if used > 0 {
            self.redrawn |= lost;
            self.mend_around(cols.start..col, was_covered);
        }
        (used, col)
    }

    /// Writes one glyph, or a tab, over `cols`.
    pub fn write(&mut self, cols: Range<usize>, packed: u32) {
        self.grow(cols.end);
        let was_covered = self.cells[cols.start] == COVERED;
        let cells = &mut self.cells[cols.clone()];
        self.redrawn |= hides(cells[0], packed) || any_visible(&cells[1..]);
        cells.fill(COVERED);
        cells[0] = packed;
        self.mend_around(cols, was_covered);
    }

    /// Adds a glyph that has no width, unless the row is full of them.
    pub fn try_mark(&mut self, col: usize, packed: u32) -> bool {
        let fits = self.marks.len() < MAX_MARKS;
        if fits {
            self.grow(col);
            self.len = self.len.max(col);
            let index = self.marks.partition_point(|&(other, _)| other <= col);
            self.marks.insert(index, (col, packed));
        }
        fits
    }

    /// Takes away an underscore that is about to be overstruck: it is underlining, and not text.
    pub fn lift_underline(&mut self, col: usize) {
        if self.cell(col) == u32::from(b'_') {
            self.cells[col] = SPACE;
        }
    }

    pub fn erase(&mut self, cols: Range<usize>) {
        if cols.start == 0 {
            self.marks.retain(|&(col, _)| col > 0);
        }
        let cols = cols.start..cols.end.min(self.len);
        if cols.is_empty() {
            return;
        }
        let was_covered = self.cells[cols.start] == COVERED;
        self.redrawn = self.redrawn || any_visible(&self.cells[cols.clone()]);
        self.cells[cols.clone()].fill(BLANK);
        self.mend_around(cols.clone(), was_covered);
        if cols.end == self.len {
            self.len = cols.start;
        }
    }

    /// Opens `count` blank cells at `col`. What is pushed beyond `width` is lost.
    pub fn insert(&mut self, col: usize, count: usize, width: usize) {
        if col >= self.len.min(width) {
            return;
        }
        let count = count.min(width - col);
        self.divide_at(col);
        self.erase(width - count..usize::MAX);
        self.grow(width);
        self.cells[col..width].rotate_right(count);
        self.len += count;
        self.move_marks(col, |mark| mark + count);
    }

    /// Removes `count` cells at `col`, and closes the gap.
    pub fn delete(&mut self, col: usize, count: usize) {
        let count = count.min(self.len.saturating_sub(col));
        self.erase(col..col + count);
        if col < self.len {
            self.cells[col..self.len].rotate_left(count);
            self.len -= count;
            self.move_marks(col, |mark| mark - count);
        }
    }

    /// Appends the row's text. In a redrawn row, trailing spaces from column `keep` on are only
    /// what wiped out an earlier frame, and are left out.
    pub fn render(&self, keep: usize, text: &mut Vec<u8>) {
        let mut len = self.len;
        if self.redrawn && self.ending != Ending::Wrap {
            while len > keep && matches!(self.cells[len - 1], BLANK | SPACE) {
                len -= 1;
            }
        }
        let mut start = 0;
        for &(col, packed) in &self.marks {
            render_cells(&self.cells[start..col.min(len)], text);
            glyph::unpack(packed, text);
            start = col.min(len);
        }
        render_cells(&self.cells[start..len], text);
    }

    /// What separates this row's text from the next row's.
    pub fn terminator(&self) -> &'static [u8] {
        match self.ending {
            Ending::Wrap => b"",
            // After a redraw the CR was meant for a next frame.
            Ending::CrLf if !self.redrawn => b"\r\n",
            _ => b"\n",
        }
    }

    #[inline]
    fn grow(&mut self, len: usize) {
        if self.cells.len() < len {
            self.cells.resize(len, BLANK);
        }
    }

    /// After a change to `cols`, drops their marks and any glyph of which only part is left.
    #[inline]
    fn mend_around(&mut self, cols: Range<usize>, start_was_covered: bool) {
        if start_was_covered {
            self.blank_glyph_before(cols.start);
        }
        self.uncover_from(cols.end);
        if !self.marks.is_empty() {
            self.marks.retain(|&(col, _)| col <= cols.start || col > cols.end);
        }
        self.len = self.len.max(cols.end);
    }

    fn divide_at(&mut self, col: usize) {
        if self.cell(col) == COVERED {
            self.blank_glyph_before(col);
            self.uncover_from(col);
        }
    }

    fn blank_glyph_before(&mut self, col: usize) {
        for cell in self.cells[..col].iter_mut().rev() {
            let old = std::mem::replace(cell, BLANK);
            if old != COVERED {
                self.redrawn |= old > SPACE;
                break;
            }
        }
    }

    #[inline]
    fn uncover_from(&mut self, col: usize) {
        for cell in self.cells[col..].iter_mut().take_while(|cell| **cell == COVERED) {
            *cell = BLANK;
        }
    }

    fn move_marks(&mut self, after: usize, to: impl Fn(usize) -> usize) {
        for (col, _) in self.marks.iter_mut().filter(|(col, _)| *col > after) {
            *col = to(*col);
        }
    }
}

#[inline]
fn hides(old: u32, new: u32) -> bool {
    (old > SPACE) & (old != new)
}

fn any_visible(cells: &[u32]) -> bool {
    cells.iter().any(|&cell| cell > SPACE)
}

#[inline]
fn is_printable_ascii(bytes: &[u8; 8]) -> bool {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let word = u64::from_le_bytes(*bytes);
    (word | word.wrapping_sub(ONES * 0x20) | word.wrapping_add(ONES)) & (ONES << 7) == 0
}

fn render_cells(cells: &[u32], text: &mut Vec<u8>) {
    if cells.iter().fold(true, |all, cell| all & (SPACE..0x100).contains(cell)) {
        text.extend(cells.iter().map(|&cell| cell as u8));
        return;
    }
    for &cell in cells {
        match cell {
            BLANK => text.push(b' '),
            COVERED => {}
            packed => glyph::unpack(packed, text),
        }
    }
}
