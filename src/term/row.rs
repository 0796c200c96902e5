//! One row of the window. Its cells can be overwritten, and render as the same bytes that were
//! written to them.

use std::ops::Range;

use super::glyph::{self, Glyph};

/// A cell that was never written, or was erased. Unlike a space, it does not count as text at the
/// end of a row.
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
    /// One packed glyph for each cell. All cells from `len` on are blank.
    cells: Vec<u32>,
    len: usize,
    /// Zero-width glyphs such as combining marks, in order, each with the column that follows it.
    marks: Vec<(usize, u32)>,
    pub ending: Ending,
    /// Whether anything visible here was overwritten or erased.
    pub redrawn: bool,
    /// The columns from here on hold no text that could still be lost: it has been flushed, or
    /// judged already.
    pub fresh_len: usize,
    /// When the row was last printed on, by the clock of [`Frames`](super::frames::Frames).
    pub written_at: u64,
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

    /// Whether a change to `cols` could destroy text that has not been flushed or judged.
    #[inline(always)]
    pub fn has_fresh_text_in(&self, cols: Range<usize>) -> bool {
        let end = cols.end.min(self.fresh_len).min(self.len);
        // A change to the second half of a wide glyph destroys the first half too.
        cols.start < end
            && (any_visible(&self.cells[cols.start..end])
                || (self.cells[cols.start] == COVERED
                    && self.cell(cols.start.wrapping_sub(1)) > SPACE))
    }

    pub fn trailing_spaces(&self) -> usize {
        let cells = self.cells[..self.len].iter().rev();
        cells.take_while(|&&cell| matches!(cell, BLANK | SPACE)).count()
    }

    pub fn cell(&self, col: usize) -> u32 {
        self.cells.get(col).copied().unwrap_or(BLANK)
    }

    /// Empties the row, keeping its allocations.
    pub fn reset(&mut self) {
        self.cells[..self.len].fill(BLANK);
        self.len = 0;
        self.fresh_len = 0;
        self.written_at = 0;
        self.marks.clear();
        self.flushed.clear();
        self.ending = Ending::Open;
        self.redrawn = false;
    }

    /// Writes glyphs from `text` while they have a width and fit in `cols`.
    /// Returns the bytes used and the column reached.
    #[inline(always)]
    pub fn write_run(&mut self, cols: Range<usize>, text: &[u8]) -> (usize, usize) {
        self.grow(cols.end);
        let was_covered = self.cell(cols.start) == COVERED;
        let cells = &mut self.cells[..cols.end];
        // The comparisons are needed only if this write could be the row's first loss of text.
        // Otherwise `lost` starts as true, which skips them.
        let may_be_first_loss = !self.redrawn && cols.start < self.len;
        let mut used = 0;
        let mut col = cols.start;
        let mut lost = !may_be_first_loss;
        while let Some(&byte) = text.get(used)
            && col < cells.len()
        {
            if byte.is_ascii()
                && let Some(new) = text[used..].first_chunk().filter(|new| is_printable_ascii(new))
                && let Some(old) = cells[col..].first_chunk_mut()
            {
                let new = new.map(u32::from);
                lost = lost
                    || old
                        .iter()
                        .zip(new)
                        .fold(false, |any, (&old, new)| any | overwrites_text(old, new));
                *old = new;
                used += new.len();
                col += new.len();
                continue;
            }
            if matches!(byte, 0x20..0x7f) {
                for (cell, &byte) in cells[col..].iter_mut().zip(&text[used..]).take(8) {
                    if !matches!(byte, 0x20..0x7f) {
                        break;
                    }
                    lost |= overwrites_text(*cell, byte.into());
                    *cell = byte.into();
                    used += 1;
                    col += 1;
                }
                continue;
            }
            let glyph = Glyph::first(&text[used..]);
            match (glyph.width, &mut cells[col..]) {
                (1, room) => {
                    let count = glyph.repeats_in(&text[used..], room.len());
                    lost =
                        lost || room[..count].iter().any(|&old| overwrites_text(old, glyph.packed));
                    room[..count].fill(glyph.packed);
                    used += count * glyph.len;
                    col += count;
                }
                (2, [left, right, ..]) => {
                    lost |= overwrites_text(*left, glyph.packed) | overwrites_text(*right, COVERED);
                    *left = glyph.packed;
                    *right = COVERED;
                    used += glyph.len;
                    col += 2;
                }
                _ => break,
            }
        }
        if used > 0 {
            self.redrawn |= lost && may_be_first_loss;
            self.repair_around(cols.start..col, was_covered);
        }
        (used, col)
    }

    /// Writes one glyph, or a tab, over `cols`.
    pub fn write(&mut self, cols: Range<usize>, packed: u32) {
        self.grow(cols.end);
        let was_covered = self.cells[cols.start] == COVERED;
        let cells = &mut self.cells[cols.clone()];
        self.redrawn |= overwrites_text(cells[0], packed) || any_visible(&cells[1..]);
        cells.fill(COVERED);
        cells[0] = packed;
        self.repair_around(cols, was_covered);
    }

    /// Adds a zero-width glyph. Returns false if the row already has `MAX_MARKS` of them.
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

    /// Prepares for the glyph at `col` to be overstruck with `packed`. Making it bold or
    /// underlined, or turning a spinner, loses no text.
    pub fn overstrike(&mut self, col: usize, packed: u32) {
        let old = self.cell(col);
        let is_mark = u8::try_from(old).is_ok_and(|byte| byte.is_ascii_punctuation());
        if col + 1 == self.fresh_len && (old == packed || is_mark) {
            self.fresh_len = col;
        }
        if old == u32::from(b'_') {
            self.cells[col] = SPACE;
        }
    }

    #[inline]
    pub fn erase(&mut self, cols: Range<usize>) {
        if cols.start == 0 && !self.marks.is_empty() {
            self.drop_marks(0..1);
        }
        let cols = cols.start..cols.end.min(self.len);
        if cols.is_empty() {
            return;
        }
        let was_covered = self.cells[cols.start] == COVERED;
        self.redrawn = self.redrawn || any_visible(&self.cells[cols.clone()]);
        self.cells[cols.clone()].fill(BLANK);
        self.repair_around(cols.clone(), was_covered);
        if cols.end == self.len {
            self.len = cols.start;
        }
    }

    /// Erases from `col` on, so that the line no longer runs into the next row.
    #[inline]
    pub fn truncate(&mut self, col: usize) {
        self.erase(col..usize::MAX);
        self.unwrap_line();
    }

    pub fn unwrap_line(&mut self) {
        if self.ending == Ending::Wrap {
            self.ending = Ending::Open;
        }
    }

    /// Inserts `count` blank cells at `col`. Cells that are pushed beyond `width` are lost.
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

    /// Appends the row's text to `text`. In a redrawn row, trailing spaces from column `keep` on
    /// are left out, because they were printed only to wipe an earlier frame.
    pub fn render(&self, keep: usize, text: &mut Vec<u8>) {
        let mut len = self.len;
        if self.redrawn && self.ending != Ending::Wrap {
            len = (len - self.trailing_spaces()).max(keep.min(len));
        }
        self.render_to(len, text);
    }

    /// Appends the text that has not been flushed or judged, and any before it.
    pub fn render_fresh(&self, text: &mut Vec<u8>) {
        self.render_to(self.len.min(self.fresh_len), text);
    }

    /// Like [`Row::render_fresh`], for only the first few words. They end where no sign of progress
    /// is cut.
    pub fn render_fresh_start(&self, text: &mut Vec<u8>) {
        const LEAST: usize = 16;
        let cells = &self.cells[..self.len.min(self.fresh_len)];
        let joins = |cell: &u32| {
            u8::try_from(*cell).is_ok_and(|byte| byte.is_ascii_alphanumeric() || byte == b'/')
        };
        let more = cells.iter().skip(LEAST).take_while(|cell| joins(cell)).count();
        self.render_to(cells.len().min(LEAST + more), text);
    }

    fn render_to(&self, len: usize, text: &mut Vec<u8>) {
        let mut start = 0;
        for &(col, packed) in &self.marks {
            render_cells(&self.cells[start..col.min(len)], text);
            glyph::unpack(packed, text);
            start = col.min(len);
        }
        render_cells(&self.cells[start..len], text);
    }

    /// Returns the bytes that separate this row's text from the next row's.
    pub fn terminator(&self) -> &'static [u8] {
        match self.ending {
            Ending::Wrap => b"",
            // In a redrawn row the CR was preparing for another frame, and is not part of a CR LF
            // ending.
            Ending::CrLf if !self.redrawn => b"\r\n",
            Ending::Open | Ending::Lf | Ending::CrLf => b"\n",
        }
    }

    #[inline]
    fn grow(&mut self, len: usize) {
        if self.cells.len() < len {
            self.cells.resize(len, BLANK);
        }
    }

    /// After a change to `cols`, drops their marks and any glyph of which only part is left.
    #[inline(always)]
    fn repair_around(&mut self, cols: Range<usize>, start_was_covered: bool) {
        if start_was_covered {
            self.blank_glyph_before(cols.start);
        }
        self.uncover_from(cols.end);
        if !self.marks.is_empty() {
            self.drop_marks(cols.start + 1..cols.end + 1);
        }
        self.len = self.len.max(cols.end);
    }

    fn divide_at(&mut self, col: usize) {
        if self.cell(col) == COVERED {
            self.blank_glyph_before(col);
            self.uncover_from(col);
        }
    }

    #[cold]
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

    #[cold]
    fn drop_marks(&mut self, cols: Range<usize>) {
        self.marks.retain(|(col, _)| !cols.contains(col));
    }

    fn move_marks(&mut self, after: usize, to: impl Fn(usize) -> usize) {
        for (col, _) in self.marks.iter_mut().filter(|(col, _)| *col > after) {
            *col = to(*col);
        }
    }
}

#[inline]
fn overwrites_text(old: u32, new: u32) -> bool {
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
            SPACE..0x100 => text.push(cell as u8),
            BLANK => text.push(b' '),
            COVERED => {}
            packed => glyph::unpack(packed, text),
        }
    }
}
