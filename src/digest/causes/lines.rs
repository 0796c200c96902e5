//! Splits chunks of bytes into lines of bounded length, and removes escape sequences and control
//! characters.

use memchr::{memchr, memchr3};

/// How much of each line is read. It leaves room for two long paths before a linker's message.
const MAX_LINE_BYTES: usize = 1024;
const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;

#[derive(Default)]
pub(super) struct LineSplitter {
    /// The start of a line that needs cleaning, or whose end has not come yet.
    held: Vec<u8>,
    cleaned: Vec<u8>,
}

impl LineSplitter {
    pub(super) fn feed(&mut self, mut bytes: &[u8], mut each: impl FnMut(&[u8])) {
        while let Some(stop) = memchr3(b'\n', b'\r', ESC, bytes) {
            let Some(end) = line_end(bytes, stop) else {
                break;
            };
            let is_plain = end == stop || (end == stop + 1 && bytes[stop] == b'\r');
            if is_plain && self.held.is_empty() {
                each(&bytes[..stop.min(MAX_LINE_BYTES)]);
            } else {
                self.hold(&bytes[..end]);
                self.release(&mut each);
            }
            bytes = &bytes[end + 1..];
        }
        self.hold(bytes);
    }

    /// Hands over one whole line, which comes without its newline.
    pub(super) fn clean(&mut self, line: &[u8], each: impl FnMut(&[u8])) {
        self.hold(line);
        self.release(each);
    }

    /// Hands over a last line that has no newline.
    pub(super) fn finish(&mut self, each: impl FnMut(&[u8])) {
        if !self.held.is_empty() {
            self.release(each);
        }
    }

    fn hold(&mut self, bytes: &[u8]) {
        let room = MAX_LINE_BYTES - self.held.len();
        self.held.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    fn release(&mut self, mut each: impl FnMut(&[u8])) {
        self.cleaned.clear();
        let mut rest = self.held.as_slice();
        while let Some(escape) = memchr(ESC, rest) {
            self.cleaned.extend_from_slice(&rest[..escape]);
            rest = after_escape(&rest[escape + 1..]);
        }
        self.cleaned.extend_from_slice(rest);
        // A message may overwrite a progress bar on the same line, so only the last text after a CR
        // is kept.
        let mut frames = self.cleaned.rsplit(|&byte| byte == b'\r');
        each(frames.find(|text| !text.is_empty()).unwrap_or_default());
        self.held.clear();
    }
}

/// A copy of a line, kept because a later line may show that it was an error. `number` is 0 until a
/// line is stored.
#[derive(Default)]
pub(super) struct KeptLine {
    pub(super) number: u64,
    pub(super) text: Vec<u8>,
}

impl KeptLine {
    pub(super) fn set(&mut self, number: u64, text: &[u8]) {
        self.number = number;
        self.text.clear();
        self.text.extend_from_slice(text);
    }
}

fn line_end(bytes: &[u8], from: usize) -> Option<usize> {
    if bytes[from] == b'\n' {
        return Some(from);
    }
    memchr(b'\n', &bytes[from..]).map(|distance| from + distance)
}

/// Skips the rest of an escape sequence, and returns what follows it. `bytes` starts just after the
/// ESC.
fn after_escape(bytes: &[u8]) -> &[u8] {
    let (body, is_last): (_, fn(&u8) -> bool) = match bytes {
        [b'[', body @ ..] => (body, |byte| (0x40..=0x7e).contains(byte)),
        [b']', body @ ..] => (body, |&byte| byte == BEL || byte == ESC),
        _ => (bytes, |byte| !(0x20..=0x2f).contains(byte)),
    };
    match body.iter().position(is_last) {
        Some(last) if body[last] == ESC => &body[last..],
        Some(last) => &body[last + 1..],
        None => &[],
    }
}

/// Returns the line as text for a note: bounded in length, and with no control characters
/// but tab.
pub(super) fn printable(line: &[u8]) -> String {
    const MAX_TEXT_BYTES: usize = 240;
    const CUT_MARK: char = '…';

    let mut text = String::from_utf8_lossy(line).into_owned();
    text.retain(|character| character == '\t' || !character.is_control());
    if text.len() > MAX_TEXT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES - CUT_MARK.len_utf8()));
        text.push(CUT_MARK);
    }
    text
}
