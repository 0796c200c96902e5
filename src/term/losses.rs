//! What clean-up dropped that a reader might want.

use super::parser::{ESC, whole_csi};

/// The kinds of content that clean-up left out, apart from colour and the earlier frames of
/// progress displays.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq)]
pub struct Losses {
    /// Text was overwritten, erased or pushed off the screen.
    pub overwritten: bool,
    /// Text on the alternate screen was dropped.
    pub full_screen: bool,
    /// An image was dropped, or a control sequence that is broken or unknown and so may have hidden
    /// text.
    pub sequences: bool,
    /// A counter or a frame was redrawn with nothing but CR. In a file, those would be lines of
    /// data.
    pub bare_counter: bool,
    /// A window's title or a link's address was dropped. In a file, that would be part of its
    /// content.
    pub decoration: bool,
}

impl Losses {
    /// Whether something was lost whatever the output came from.
    pub fn is_certain(self) -> bool {
        self.overwritten || self.full_screen || self.sequences
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            overwritten: self.overwritten || other.overwritten,
            full_screen: self.full_screen || other.full_screen,
            sequences: self.sequences || other.sequences,
            bare_counter: self.bare_counter || other.bare_counter,
            decoration: self.decoration || other.decoration,
        }
    }
}

/// Whether `text` looks like source code with a literal ESC in a string: the first ESC of some line
/// is between quotes. Programs colour parts of quoted text too, so the string must hold nothing but
/// escape sequences, unless `is_file` says that the text is a file's.
pub fn has_quoted_escape(text: &[u8], is_file: impl Fn() -> bool) -> bool {
    let mut rest = text;
    while let Some(at) = memchr::memchr(ESC, rest) {
        let start = memchr::memrchr(b'\n', &rest[..at]).map_or(0, |newline| newline + 1);
        let end = memchr::memchr(b'\n', &rest[at..]).map_or(rest.len(), |newline| at + newline);
        let before = &rest[start..at];
        let after = &rest[at..end];
        let is_quoted = |quote: u8| {
            memchr::memchr_iter(quote, before).count() % 2 == 1
                && after.contains(&quote)
                && ((before.ends_with(&[quote]) && without_sequences(after).starts_with(&[quote]))
                    || is_file())
        };
        if b"\"'`".iter().copied().any(is_quoted) {
            return true;
        }
        rest = &rest[end..];
    }
    false
}

/// `text` from the end of the sequences that it starts with. It is empty if one of them is grep's
/// erasure, which follows the colour of a match.
fn without_sequences(mut text: &[u8]) -> &[u8] {
    let mut is_coloured = false;
    while let Some(csi) = text.strip_prefix(&[ESC]).and_then(whole_csi) {
        if is_coloured && csi.action == b'K' {
            return b"";
        }
        text = &text[csi.parameters.len() + 3..];
        is_coloured = csi.action == b'm';
    }
    text
}
