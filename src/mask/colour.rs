//! Seeing through the colour codes that can split a secret, as `grep --color` does.

use std::borrow::Cow;
use std::ops::Range;

use super::scan::{at_most, run_len, trailing_len};

pub const ESC: u8 = 0x1b;

/// A text without its colour codes.
pub struct Uncoloured<'a> {
    original: &'a [u8],
    text: Cow<'a, [u8]>,
}

impl<'a> Uncoloured<'a> {
    pub fn of(original: &'a [u8]) -> Self {
        let mut text = Vec::new();
        let mut copied = 0;
        for code in codes(original) {
            text.reserve(original.len() - copied);
            text.extend_from_slice(&original[copied..code.start]);
            copied = code.end;
        }
        if copied == 0 {
            return Self { original, text: original.into() };
        }
        text.extend_from_slice(&original[copied..]);
        Self { original, text: text.into() }
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Turns ranges of the text, which are in order, into ranges of the original.
    pub fn locate<'r>(&self, ranges: impl Iterator<Item = &'r mut Range<usize>>) {
        if self.text.len() == self.original.len() {
            return;
        }
        let mut codes = codes(self.original).peekable();
        let mut removed = 0;
        let mut original_offset = |offset: usize| {
            while let Some(code) = codes.next_if(|code| code.start <= offset + removed) {
                removed += code.len();
            }
            offset + removed
        };
        for range in ranges {
            *range = original_offset(range.start)..original_offset(range.end - 1) + 1;
        }
    }
}

/// Where the colour codes in `text` are. One that the end of the text cuts short counts too.
pub fn codes(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    const MOST_PARAMETERS: usize = 64;
    memchr::memchr_iter(ESC, text).filter_map(|start| {
        let len = match &text[start + 1..] {
            [] => 1,
            [b'('] => 2,
            [b'(', b'B', ..] => 3,
            [b'[', rest @ ..] => {
                let parameters =
                    run_len(at_most(rest, MOST_PARAMETERS), |byte| matches!(byte, b'0'..=b';'));
                match rest.get(parameters) {
                    // grep erases the rest of the line after each change of colour.
                    Some(b'm' | b'K') => 3 + parameters,
                    Some(_) => return None,
                    None => 2 + parameters,
                }
            }
            _ => return None,
        };
        Some(start..start + len)
    })
}

/// Whether `text` ends in a control sequence, so that its last letter is not part of a word.
pub fn ends_in_sequence(text: &[u8]) -> bool {
    let before = &text[text.len().saturating_sub(24)..text.len().saturating_sub(1)];
    let parameters = trailing_len(before, |byte| matches!(byte, b'0'..=b'?'));
    before[..before.len() - parameters].ends_with(&[ESC, b'[']) || before.ends_with(&[ESC])
}
