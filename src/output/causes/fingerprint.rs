//! What is left of a message without its places, names and numbers, so that a cascade counts once.

use std::hash::{DefaultHasher, Hasher};

/// Equal for lines that say the same about different places, names or numbers.
pub(super) fn fingerprint(line: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    // In a TAP report the whole message is one quotation.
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
        // Only some lines of a cascade get a suggestion.
        if bare.eq_ignore_ascii_case(b"did") && words.peek().is_some_and(|next| *next == b"you") {
            break;
        }
        // As in Go's `undefined: name`.
        let is_subject = last_word.ends_with(b":")
            && words.peek().is_none()
            && !last_word.ends_with(b"rror:")
            && is_prose(without_punctuation(last_word));
        if (is_prose(bare) && !is_subject && !is_place(word)) || is_exception(bare) {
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
    while let [b'(' | b'[', rest @ ..] | [rest @ .., b':' | b',' | b';' | b'.' | b')' | b']'] = word {
        word = rest;
    }
    word
}

/// The `TS2307` of `error TS2307:`, or the `E0425` of `error[E0425]:`.
fn diagnostic_code<'a>(word: &'a [u8], last_word: &[u8]) -> Option<&'a [u8]> {
    let code = match last_word {
        b"error" => word,
        _ => word.strip_prefix(b"error[")?,
    };
    let letters = code.iter().take_while(|byte| byte.is_ascii_uppercase());
    let (letters, digits) = code.split_at(letters.count());
    (!letters.is_empty() && digits.len() >= 3 && digits.iter().all(u8::is_ascii_digit)).then_some(code)
}

/// A word of a sentence, as opposed to a path, a number or an identifier.
fn is_prose(word: &[u8]) -> bool {
    let Some((first, rest)) = word.split_first() else {
        return false;
    };
    let is_lower = |byte: &u8| byte.is_ascii_lowercase() || matches!(byte, b'-' | b'\'');
    first.is_ascii_alphabetic() && (rest.iter().all(is_lower) || word.iter().all(u8::is_ascii_uppercase))
}

/// A job's or thread's label, such as `[main]`.
fn is_place(word: &[u8]) -> bool {
    word.starts_with(b"[") && word.ends_with(b"]") && !word.contains(&b'-')
}

fn is_exception(word: &[u8]) -> bool {
    word.ends_with(b"Error") || word.ends_with(b"Exception")
}
