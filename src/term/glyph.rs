//! One character of output: its bytes, packed to fit a cell, and its width.

use unicode_width::UnicodeWidthChar;

/// A UTF-8 character, or one byte that is not part of any.
#[derive(Clone, Copy)]
pub struct Glyph {
    /// The original bytes, packed little-endian.
    pub packed: u32,
    pub len: usize,
    pub width: usize,
}

impl Glyph {
    /// Returns the first glyph of `text`, which must not be empty.
    #[inline(always)]
    pub fn first(text: &[u8]) -> Self {
        match *text {
            [byte @ 0x20..0x7f, ..] => Self::byte(byte, 1),
            // Box drawing, blocks and braille: what progress bars and spinners are made of.
            [0xe2, second @ (0x94..=0x96 | 0xa0..=0xa3), third @ 0x80..=0xbf, ..] => {
                Self { packed: u32::from_le_bytes([0xe2, second, third, 0]), len: 3, width: 1 }
            }
            _ => Self::look_up(text),
        }
    }

    /// Counts the copies of this glyph at the start of `text`. The result is from 1 to `limit`, and
    /// may be less than the true count. Only three-byte glyphs are counted: progress bars are long
    /// runs of those, and other runs are not worth looking for.
    #[inline(always)]
    pub fn repeats_in(self, text: &[u8], limit: usize) -> usize {
        if self.len != 3 {
            return 1;
        }
        // The run lasts for as long as the text reads the same when shifted by one glyph.
        let mut equal_len = 0;
        while equal_len < 3 * limit
            && let Some((these, next)) =
                text[equal_len..].first_chunk().zip(text[equal_len + 3..].first_chunk())
        {
            let difference = u128::from_le_bytes(*these) ^ u128::from_le_bytes(*next);
            if difference != 0 {
                equal_len += difference.trailing_zeros() as usize / 8;
                break;
            }
            equal_len += size_of::<u128>();
        }
        limit.min(1 + equal_len / 3)
    }

    fn byte(byte: u8, width: usize) -> Self {
        Self { packed: byte.into(), len: 1, width }
    }

    fn look_up(text: &[u8]) -> Self {
        let lead = text[0];
        if lead.is_ascii() {
            return Self::byte(lead, 0);
        }
        let len = encoded_len(lead);
        let Some(bytes) = text.get(..len).filter(|_| len > 1) else {
            return Self::byte(lead, 1);
        };
        let mut packed = u32::from(lead);
        let mut code = packed & (0x7f >> len);
        for (index, &byte) in bytes.iter().enumerate().skip(1) {
            if !is_continuation(byte) {
                return Self::byte(lead, 1);
            }
            packed |= u32::from(byte) << (8 * index);
            code = code << 6 | u32::from(byte & 0x3f);
        }
        let width = char::from_u32(code).map_or(1, |character| character.width().unwrap_or(0));
        Self { packed, len, width: width.min(2) }
    }
}

/// Appends the bytes of a packed glyph.
#[inline]
pub fn unpack(packed: u32, text: &mut Vec<u8>) {
    let unused = (packed | 1).leading_zeros() as usize / 8;
    text.extend_from_slice(&packed.to_le_bytes());
    text.truncate(text.len() - unused);
}

pub fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// The length of the character that starts with `lead`.
pub fn encoded_len(lead: u8) -> usize {
    match lead {
        0xc2..=0xdf => 2,
        0xe0..=0xef => 3,
        0xf0..=0xf4 => 4,
        _ => 1,
    }
}

/// How many bytes at the start of `text` are the rest of a character that began before it.
pub fn leading_continuation_len(text: &[u8]) -> usize {
    text.iter().take(3).take_while(|&&byte| is_continuation(byte)).count()
}

/// How many bytes at the end of `text` are the beginning of an unfinished character.
pub fn unfinished_len(text: &[u8]) -> usize {
    let mut last_three = text.iter().rev().take(3).zip(1..);
    match last_three.find(|(byte, _)| !is_continuation(**byte)) {
        Some((&lead, received)) if received < encoded_len(lead) => received,
        _ => 0,
    }
}

/// Returns the character that `byte` stands for in DEC's line-drawing set, or `None` if it is the
/// same as in ASCII.
pub fn line_drawing(byte: u8) -> Option<char> {
    let index = byte.checked_sub(b'`')?;
    "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·".chars().nth(index.into())
}
