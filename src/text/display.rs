//! Bytes as text that is safe to show: valid UTF-8, with no NUL and, unless asked for, no ESC.

const ESC: char = '\x1b';

/// Text under construction that counts the bytes it had to replace.
#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    pub string: String,
    pub replaced: usize,
}

impl Text {
    pub fn of(bytes: &[u8], keep_escapes: bool) -> Self {
        let mut text = Self::default();
        text.push(bytes, keep_escapes);
        text
    }

    pub fn push(&mut self, bytes: &[u8], keep_escapes: bool) {
        for chunk in bytes.utf8_chunks() {
            if memchr::memchr2(0, ESC as u8, chunk.valid().as_bytes()).is_none() {
                self.string.push_str(chunk.valid());
            } else {
                for c in chunk.valid().chars() {
                    let shown = match c {
                        '\0' => '␀',
                        ESC if !keep_escapes => '␛',
                        c => c,
                    };
                    self.replaced += usize::from(shown != c);
                    self.string.push(shown);
                }
            }
            if !chunk.invalid().is_empty() {
                self.replaced += chunk.invalid().len();
                self.string.push(char::REPLACEMENT_CHARACTER);
            }
        }
    }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

/// Returns the longest prefix of `bytes` that takes at most `space` bytes as `Text`, cut between
/// characters. `bytes` may itself end in the middle of a character.
pub(crate) fn start_within(bytes: &[u8], space: usize, keep_escapes: bool) -> &[u8] {
    let mut len = space.min(bytes.len().saturating_sub(1));
    loop {
        len -= (0..len.min(3)).take_while(|back| is_continuation(bytes[len - back])).count();
        let excess = Text::of(&bytes[..len], keep_escapes).string.len().saturating_sub(space);
        if excess == 0 {
            return &bytes[..len];
        }
        len -= excess.div_ceil(3).min(len);
    }
}

/// Returns the longest suffix of `bytes` that takes at most `space` bytes as `Text`, cut between
/// characters.
pub(crate) fn end_within(bytes: &[u8], space: usize, keep_escapes: bool) -> &[u8] {
    let mut end = &bytes[bytes.len().saturating_sub(space)..];
    loop {
        end = &end[end.iter().take(3).take_while(|byte| is_continuation(**byte)).count()..];
        let excess = Text::of(end, keep_escapes).string.len().saturating_sub(space);
        if excess == 0 {
            return end;
        }
        end = &end[excess.div_ceil(3).min(end.len())..];
    }
}

/// Returns the text that follows the last non-text byte of a binary line.
pub(crate) fn text_after_binary(line: &[u8]) -> &str {
    let valid = line.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
    let valid = valid.map_or("", |chunk| chunk.valid());
    valid.rsplit(|c: char| c.is_control() && c != '\t').next().unwrap_or("")
}

/// Replaces each backspace with `␈`, and each CR that no LF follows with `␍`. Returns `None` if the
/// text has neither.
pub(crate) fn with_visible_cr_and_bs(text: &str) -> Option<String> {
    let lines: Vec<_> =
        text.split("\r\n").map(|line| line.replace('\r', "␍").replace('\x08', "␈")).collect();
    Some(lines.join("\r\n")).filter(|visible| visible != text)
}

/// Replaces control characters other than tab, so that a note stays on one line whatever the names
/// in it contain.
pub(crate) fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{FFFD}")
}

/// Shortens a message to at most `max` bytes by cutting out its middle. That keeps its subject, at
/// the start, and its cause, at the end.
pub(crate) fn shorten(text: &str, max: usize) -> String {
    const GAP: &str = "...";
    if text.len() <= max {
        return text.to_owned();
    }
    let Some(half) = max.checked_sub(GAP.len()).map(|space| space / 2) else {
        return String::new();
    };
    let start = text.floor_char_boundary(half);
    let end = text.ceil_char_boundary(text.len() - half);
    format!("{}{GAP}{}", &text[..start], &text[end..])
}

/// An error's message, without the ` (os error 2)` that Rust adds and anything after that.
pub(crate) fn without_error_number(error: &impl std::fmt::Display) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_owned()
}
