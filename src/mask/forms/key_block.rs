//! Private keys between `-----BEGIN` and `-----END` lines. Those two lines stay, and say what was
//! there.

use std::ops::Range;

use crate::mask::hit::{End, Hit, Label};
use crate::mask::scan::{at_most, run_len, trailing_len};
use crate::mask::words;

const KIND: Label = Label::Kind("private-key");

/// Only the last line of a key is shorter than this.
const SHORTEST_LINE: usize = 16;

/// Before its first line of base64, a key may have a blank line and a few headers.
const MOST_HEADER_LINES: u8 = 6;

/// A key whose end has not come yet.
#[derive(Clone, Copy, Debug)]
pub struct KeyBlock {
    /// How many more lines the key may have that are not full lines of base64.
    odd_lines_left: u8,
    has_body: bool,
    /// In a diff, a line starts with a `+` that is not part of the key.
    is_added: bool,
}

/// If a key begins at `at`, masks it as far as `text` goes, and returns where to go on.
pub fn begin(
    text: &[u8],
    at: usize,
    end: End,
    open: &mut Option<KeyBlock>,
    hits: &mut Vec<Hit>,
) -> Option<usize> {
    let title = text[at..]
        .strip_prefix(b"BEGIN ")
        .filter(|_| text[..at].ends_with(b"--") || text[..at].ends_with(b"- "))?;
    let title = &title
        [..run_len(at_most(title, 48), |byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b' '))];
    memchr::memmem::find(title, b"PRIVATE KEY")?;
    let after_title = at + "BEGIN ".len() + title.len();
    let start = after_title + run_len(&text[after_title..], |byte| byte == b'-');
    let rest = &text[start..];
    let rest =
        &rest[..memchr::memchr(b'\n', at_most(rest, 1 << 16)).unwrap_or(rest.len().min(1 << 16))];
    if let Some(body) = on_one_line(rest, end) {
        hits.push(Hit::new(start + body.start..start + body.end, KIND));
        return Some(start + body.end);
    }
    let before = &text[at.saturating_sub(80)..at];
    let is_added =
        before[before.len() - trailing_len(before, |byte| byte != b'\n')..].starts_with(b"+");
    *open = Some(KeyBlock { odd_lines_left: MOST_HEADER_LINES, has_body: false, is_added });
    follow(text, (start + rest.len() + 1).min(text.len()), end, open, hits);
    // The lines may hold other secrets, if they were not a key after all.
    Some(start)
}

/// The key in the rest of the `BEGIN` line, as JSON and `echo $KEY` write it.
fn on_one_line(text: &[u8], end: End) -> Option<Range<usize>> {
    let mut start = 0;
    loop {
        start += match text[start..] {
            [b'\\', b'n' | b'r', ..] => 2,
            [b'\\' | b' ', ..] => 1,
            _ => break,
        };
    }
    let rest = &text[start..];
    let body = &rest[..run_len(rest, |byte| is_base64(byte) || b"\\ ".contains(&byte))];
    let first_line = &body[..run_len(body, is_base64)];
    let is_cut = end != End::Line && first_line.len() == rest.len() && !rest.is_empty();
    let body = body.trim_ascii_end();
    let body = [&b"\\n"[..], b"\\r", b"\\"]
        .iter()
        .fold(body, |body, gap| body.strip_suffix(*gap).unwrap_or(body));
    if is_cut || is_body(first_line) { Some(start..start + body.len()) } else { None }
}

/// Masks the lines of the `open` key from `start` on.
pub fn follow(
    text: &[u8],
    mut start: usize,
    end: End,
    open: &mut Option<KeyBlock>,
    hits: &mut Vec<Hit>,
) {
    while let Some(block) = open
        && start < text.len()
    {
        let line = text[start..].split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
        let is_cut = end != End::Line && !line.ends_with(b"\n");
        let mut body = last_base64_run(line);
        body.start += usize::from(block.is_added && body.start == 0 && line.starts_with(b"+"));
        let is_end = memchr::memmem::find(line, b"--END ").is_some();
        let is_full_line = is_body(&line[body.clone()]);
        let is_last_line =
            block.has_body && (body.len().is_multiple_of(4) || line[body.start] == b'=');
        let is_key = !is_end && !body.is_empty() && (is_full_line || is_last_line || is_cut);
        if is_key {
            let is_continuation = std::mem::replace(&mut block.has_body, true);
            hits.push(Hit {
                range: start + body.start..start + body.end,
                label: KIND,
                is_continuation,
            });
        }
        // The full lines are followed by a short one and, in PGP, by a checksum.
        block.odd_lines_left = if is_full_line { 2 } else { block.odd_lines_left - 1 };
        if is_end || block.odd_lines_left == 0 || (block.has_body && !is_key) {
            *open = None;
        }
        start += line.len();
    }
}

/// The base64 at the end of `line`, before any quote or escaped newline that source code puts after
/// it.
fn last_base64_run(line: &[u8]) -> Range<usize> {
    let mut text = line;
    loop {
        text = match text {
            [rest @ .., b'\\', b'n' | b'r'] | [rest @ .., b' ' | b'"' | b'\'', b'+'] => rest,
            [rest @ .., last] if !is_base64(*last) => rest,
            _ => return text.len() - trailing_len(text, is_base64)..text.len(),
        };
    }
}

fn is_body(run: &[u8]) -> bool {
    run.len() >= 40 || (run.len() >= SHORTEST_LINE && words::is_random(run))
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
