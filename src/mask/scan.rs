//! Small searches in bytes.

/// How many bytes at the start of `text` pass `test`.
pub fn run_len(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|byte| !test(*byte)).unwrap_or(text.len())
}

/// How many bytes at the end of `text` pass `test`.
pub fn trailing_len(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().rev().position(|byte| !test(*byte)).unwrap_or(text.len())
}

/// The first `len` bytes of `text`, or all of it.
pub fn at_most(text: &[u8], len: usize) -> &[u8] {
    &text[..text.len().min(len)]
}

pub fn contains_ignoring_case(text: &[u8], word: &str) -> bool {
    let word = word.as_bytes();
    text.windows(word.len())
        .any(|window| window[0] | 0x20 == word[0] | 0x20 && window.eq_ignore_ascii_case(word))
}

/// Whether `word` is in `list`, whose words have spaces between them.
pub fn is_among(word: &[u8], list: &str) -> bool {
    let is_listed = |listed: &[u8]| listed.len() == word.len() && listed.eq_ignore_ascii_case(word);
    list.as_bytes().split(|byte| *byte == b' ').any(is_listed)
}
