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

/// The longest start of `bytes` that shows in `space`, cut between characters. `bytes` may itself
/// end in half a character.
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

/// The longest end of `bytes` that shows in `space`, cut between characters.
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

/// A control byte that text has no use for.
fn is_odd_control(byte: u8) -> bool {
    matches!(byte, 1..=6 | 0x0e..=0x1a | 0x1c..=0x1f)
}

/// Whether a line is data rather than text. A list that NULs separate is text, and so is text in
/// another encoding.
pub(crate) fn is_binary(line: &[u8]) -> bool {
    /// A shorter line costs less to show than to describe.
    const SHORTEST: usize = 48;
    if line.len() < SHORTEST {
        return false;
    }
    let controls = line.iter().filter(|byte| is_odd_control(**byte)).count();
    let invalid = || line.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>();
    if memchr::memchr(0, line).is_some() {
        controls > 0 || memchr::memmem::find(line, b"\0\0\0").is_some() || invalid() * 8 > line.len()
    } else {
        controls > 0 && invalid() * 4 > line.len()
    }
}

/// The text that follows the last data byte of a binary line.
pub(crate) fn text_after_binary(line: &[u8]) -> &str {
    let valid = line.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
    let valid = valid.map_or("", |chunk| chunk.valid());
    valid.rsplit(|c: char| c.is_control() && c != '\t').next().unwrap_or("")
}

/// The text with each backspace, and each CR that no LF follows, as a picture. `None` if it has neither.
pub(crate) fn with_visible_moves(text: &str) -> Option<String> {
    let lines: Vec<_> = text.split("\r\n").map(|line| line.replace('\r', "␍").replace('\x08', "␈")).collect();
    Some(lines.join("\r\n")).filter(|visible| visible != text)
}

/// A note is one line, whatever the names in it hold.
pub(crate) fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{FFFD}")
}

/// Cuts the middle from a message that is over `max` bytes: its subject and its cause stay.
pub(crate) fn shorten(text: &str, max: usize) -> String {
    const GAP: &str = "...";
    if text.len() <= max {
        return text.to_owned();
    }
    let Some(half) = max.checked_sub(GAP.len()).map(|space| space / 2) else { return String::new() };
    let (start, end) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    format!("{}{GAP}{}", &text[..start], &text[end..])
}
