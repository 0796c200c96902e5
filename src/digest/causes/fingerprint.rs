//! Hashes a message without its locations, names and numbers, so that a cascade of similar errors
//! counts as one.

use std::hash::{DefaultHasher, Hasher};

/// Returns a hash that is equal for lines that differ only in locations, names or numbers.
pub fn fingerprint(line: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    // Quoted text is normally ignored, but a TAP report quotes the whole message, so those quotes
    // are removed first.
    let line = match line.trim_ascii_start().strip_prefix(b"error: ") {
        Some([open @ (b'\'' | b'"'), message @ .., close]) if open == close => message,
        _ => line,
    };
    let mut words = Words(line).peekable();
    let mut last_word: &[u8] = b"";
    while let Some(word) = words.next() {
        let bare = without_punctuation(word);
        if let Some(code) = diagnostic_code(bare, last_word) {
            let mut hasher = DefaultHasher::new();
            hasher.write(code);
            return hasher.finish();
        }
        // Ignore "did you mean ...", because only some errors in a cascade have a suggestion.
        if bare.eq_ignore_ascii_case(b"did") && words.peek().is_some_and(|next| *next == b"you") {
            break;
        }
        // A single last word after a colon is a name, as in Go's `undefined: name`.
        let is_subject = last_word.ends_with(b":")
            && words.peek().is_none()
            && !last_word.ends_with(b"rror:")
            && is_prose(without_punctuation(last_word));
        if (is_prose(bare) && !is_subject && !is_label(word)) || is_exception(bare) {
            hasher.write(bare);
        }
        last_word = word;
    }
    hasher.finish()
}

/// The words of a line that stand outside quotation marks.
struct Words<'a>(&'a [u8]);

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        self.0 = self.0.trim_ascii_start();
        while let Some(rest) = after_quotation(self.0) {
            self.0 = rest.trim_ascii_start();
        }
        let end = self.0.iter().position(u8::is_ascii_whitespace);
        let (word, rest) = self.0.split_at(end.unwrap_or(self.0.len()));
        self.0 = rest;
        (!word.is_empty()).then_some(word)
    }
}

fn after_quotation(text: &[u8]) -> Option<&[u8]> {
    // GCC's curly quotes are E2 80 98 and E2 80 99 in UTF-8.
    let (inside, closers): (_, &[u8]) = match text {
        [b'\'', inside @ ..] => (inside, b"'"),
        [b'"', inside @ ..] => (inside, b"\""),
        [b'`', inside @ ..] => (inside, b"`'"),
        [b'<', inside @ ..] => (inside, b">"),
        [0xe2, 0x80, 0x98, inside @ ..] => (inside, b"\x99"),
        _ => return None,
    };
    let close = inside.iter().position(|byte| closers.contains(byte))?;
    Some(&inside[close + 1..])
}

fn without_punctuation(mut word: &[u8]) -> &[u8] {
    while let [b'(' | b'[', rest @ ..] | [rest @ .., b':' | b',' | b';' | b'.' | b')' | b']'] = word
    {
        word = rest;
    }
    word
}

/// Returns the error code in `word`, such as `TS2307` from `error TS2307:` or `E0425` from
/// `error[E0425]:`.
fn diagnostic_code<'a>(word: &'a [u8], last_word: &[u8]) -> Option<&'a [u8]> {
    let code = match last_word {
        b"error" => word,
        _ => word.strip_prefix(b"error[")?,
    };
    let letters = code.iter().take_while(|byte| byte.is_ascii_uppercase());
    let (letters, digits) = code.split_at(letters.count());
    (!letters.is_empty() && digits.len() >= 3 && digits.iter().all(u8::is_ascii_digit))
        .then_some(code)
}

/// Whether `word` is an ordinary word, as opposed to a path, a number or an identifier.
fn is_prose(word: &[u8]) -> bool {
    let Some((first, rest)) = word.split_first() else {
        return false;
    };
    let is_lower = |byte: &u8| byte.is_ascii_lowercase() || matches!(byte, b'-' | b'\'');
    first.is_ascii_alphabetic()
        && (rest.iter().all(is_lower) || word.iter().all(u8::is_ascii_uppercase))
}

/// Whether `word` is the label of a job or a thread, such as `[main]`.
fn is_label(word: &[u8]) -> bool {
    word.starts_with(b"[") && word.ends_with(b"]") && !word.contains(&b'-')
}

fn is_exception(word: &[u8]) -> bool {
    word.ends_with(b"Error") || word.ends_with(b"Exception")
}
