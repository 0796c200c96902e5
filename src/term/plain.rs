//! The fast path: the last screenful of plain lines, kept as bytes in case the cursor goes back.

use super::glyph;

/// Text is collected until there is this much, because smaller amounts are not worth a separate
/// write.
pub const BATCH: usize = 16 * 1024;

/// Text that has only been appended to, and so needs no rows and columns yet.
#[derive(Clone)]
pub struct PlainText {
    bytes: Vec<u8>,
    rows: usize,
    /// An upper bound on the bytes of text that one screen can show.
    max_visible_bytes: usize,
    /// The length at which to look for lines that have scrolled off.
    next_trim: usize,
}

impl PlainText {
    pub fn new(cols: usize, rows: usize) -> Self {
        Self { bytes: Vec::new(), rows, max_visible_bytes: cols * rows * 4, next_trim: BATCH }
    }

    /// Appends `text` and returns true, unless a trim is due. In that case it does nothing and
    /// returns false.
    #[inline(always)]
    pub fn try_append(&mut self, text: &[u8]) -> bool {
        let fits = self.bytes.len() + text.len() <= self.next_trim;
        match *text {
            _ if !fits => {}
            // Copies of a fixed size need no call to memcpy.
            [a] => self.bytes.push(a),
            [a, b] => self.bytes.extend_from_slice(&[a, b]),
            [a, b, c] => self.bytes.extend_from_slice(&[a, b, c]),
            _ => self.bytes.extend_from_slice(text),
        }
        fits
    }

    /// Appends `text`, and emits what has scrolled off.
    #[inline(never)]
    pub fn append_and_trim(&mut self, text: &[u8], out: &mut impl FnMut(&[u8])) {
        let start = if text.len() < BATCH { 0 } else { self.visible_start(text) };
        if start > 0 {
            self.emit(self.bytes.len(), out);
            out(&text[..start]);
            self.bytes.extend_from_slice(&text[start..]);
        } else {
            self.bytes.extend_from_slice(text);
            self.emit(self.visible_start(&self.bytes), out);
        }
        self.next_trim = self.bytes.len() + BATCH.max(self.bytes.len() / 2);
    }

    /// Emits what has scrolled off, and returns the rest.
    pub fn visible(&mut self, out: &mut impl FnMut(&[u8])) -> &[u8] {
        if self.bytes.len() >= self.rows {
            let mut start = self.visible_start(&self.bytes);
            if self.bytes.len() - start == self.max_visible_bytes {
                start += glyph::leading_continuation_len(&self.bytes[start..]);
            }
            self.emit(start, out);
        }
        &self.bytes
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
    }

    /// Returns the offset at which the last screenful of `text` starts. It is measured from the
    /// end, so it does not depend on earlier trims or on where reads were split.
    fn visible_start(&self, text: &[u8]) -> usize {
        let earliest = text.len().saturating_sub(self.max_visible_bytes);
        let newline = memchr::memrchr_iter(b'\n', &text[earliest..]).nth(self.rows - 1);
        earliest + newline.map_or(0, |index| index + 1)
    }

    fn emit(&mut self, len: usize, out: &mut impl FnMut(&[u8])) {
        if len > 0 {
            out(&self.bytes[..len]);
            self.bytes.drain(..len);
        }
    }
}
