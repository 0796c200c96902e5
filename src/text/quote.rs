//! Words as bash must be given them.

use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;

/// Quotes a word for bash, on one line and in valid UTF-8 whatever its bytes.
pub(crate) fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:@%+,".contains(c);
    match word.to_str() {
        Some(text) if !text.is_empty() && text.chars().all(is_plain) => text.to_owned(),
        Some(text) if !text.chars().any(char::is_control) => {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
        _ => {
            let mut quoted = "$'".to_owned();
            for &byte in word.as_bytes() {
                if byte == b' ' || is_plain(char::from(byte)) {
                    quoted.push(char::from(byte));
                } else {
                    let _ = write!(quoted, "\\x{byte:02x}");
                }
            }
            quoted + "'"
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_stays_text_whatever_it_holds() {
        assert_eq!(quote("/tmp/a.log"), "/tmp/a.log");
        assert_eq!(quote("it's $(x)"), r"'it'\''s $(x)'");
        assert_eq!(quote("~"), "'~'");
        assert_eq!(quote(OsStr::from_bytes(b"a\n\xe9")), r"$'a\x0a\xe9'");
    }
}
