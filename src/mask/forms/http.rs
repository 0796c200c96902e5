//! Cookies, and the signatures of signed URLs. Either lets its holder in.

use super::kinds::is_lookup;
use crate::mask::hit::{End, Hit, Label};
use crate::mask::scan::{at_most, is_among, run_len, trailing_len};
use crate::mask::words;

/// What each of them starts with or holds.
pub const STARTS: [&str; 4] = ["cookie", "-b ", "sig=", "ure="];

/// A value is judged by this much of it.
const JUDGED: usize = 256;

const ATTRIBUTES: &str = "path domain expires max-age samesite priority version";

/// Adds the secrets whose sign is at `at`, and returns where the text that was examined ends.
pub fn find(text: &[u8], at: usize, end: End, hits: &mut Vec<Hit>) -> usize {
    if let Some(hit) = signature(text, at, end) {
        hits.push(hit);
    }
    cookies_start(text, at).map_or(at, |start| add_cookies(text, start, end, hits))
}

fn signature(text: &[u8], at: usize, end: End) -> Option<Hit<'static>> {
    let start = at + "sig=".len();
    let before = text.get(at.saturating_sub(32)..start)?.strip_suffix(b"=")?;
    let (before, name) = before.split_at(
        before.len() - trailing_len(before, |byte| byte.is_ascii_alphabetic() || byte == b'-'),
    );
    let last_word = name.rsplit(|byte| *byte == b'-').next()?;
    let is_in_query = matches!(before.last(), Some(b'?' | b'&'))
        || before.ends_with(b"&amp;")
        || before.ends_with(b"u0026");
    if !is_in_query || !is_among(last_word, "sig signature") {
        return None;
    }
    let len =
        run_len(&text[start..], |byte| byte.is_ascii_alphanumeric() || b"%_-~+/=.".contains(&byte));
    if is_secret(text, start, len, 16, end) {
        Some(Hit::new(start..start + len, Label::Kind("signature")))
    } else {
        None
    }
}

/// Where the list of cookies starts, in a header, a variable, a field of JSON or an argument of
/// curl.
fn cookies_start(text: &[u8], at: usize) -> Option<usize> {
    let word = &text[at..at + run_len(at_most(&text[at..], 8), |byte| byte.is_ascii_alphabetic())];
    let is_flag = text[at..].starts_with(b"-b ")
        && memchr::memmem::find(super::login::line_before(text, at), b"curl").is_some();
    if !is_flag && !is_among(word, "cookie cookies") {
        return None;
    }
    let after = at + if is_flag { "-b".len() } else { word.len() };
    let gap = &text[after
        ..after + run_len(at_most(&text[after..], 12), |byte| b" \t\"'\\:=>,[]".contains(&byte))];
    let is_separated =
        is_flag || text[..at].ends_with(b"--") || gap.iter().any(|byte| b":=,".contains(byte));
    is_separated.then_some(after + gap.len())
}

fn add_cookies(text: &[u8], mut at: usize, end: End, hits: &mut Vec<Hit>) -> usize {
    loop {
        let name = &text[at..at
            + run_len(at_most(&text[at..], 128), |byte| {
                byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
            })];
        if name.is_empty() || text.get(at + name.len()) != Some(&b'=') {
            return at;
        }
        at += name.len() + 1;
        at += usize::from(text.get(at) == Some(&b'"'));
        let len = run_len(&text[at..], |byte| byte > b' ' && !b";\"'\\,".contains(&byte));
        if !is_among(name, ATTRIBUTES) && is_secret(text, at, len, 8, end) {
            hits.push(Hit::new(at..at + len, Label::Kind("cookie")));
        }
        at += len;
        let gap = run_len(at_most(&text[at..], 3), |byte| b"\"; ".contains(&byte));
        if !text[at..at + gap].contains(&b';') {
            return at;
        }
        at += gap;
    }
}

fn is_secret(text: &[u8], start: usize, len: usize, shortest: usize, end: End) -> bool {
    let value = at_most(&text[start..start + len], JUDGED);
    let is_cut = end != End::Line && start + len == text.len();
    let is_convincing = if is_cut {
        len >= 6 && words::may_be_random(value)
    } else {
        len >= shortest && words::is_random(value)
    };
    is_convincing && !is_lookup(value) && !words::is_placeholder(value)
}
