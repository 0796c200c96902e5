//! Logins in the notations of particular tools: their flags, `.netrc`, Maven's XML, and Docker's
//! and npm's base64.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::kinds::{AUTHORIZATION, PASSWORD, is_lookup};
use super::table::Alphabet;
use crate::mask::hit::{End, Hit, Label};
use crate::mask::scan::{at_most, run_len};
use crate::mask::words;

/// What each notation starts with, besides the keywords of [`super::assigned`].
pub const STARTS: [&str; 4] = ["-u ", "--user ", " -p", " -a "];

/// A flag that takes a password, and a word of the programs that have it. MySQL's is joined to its
/// value.
const PASSWORD_FLAGS: [(&str, &[&str]); 3] = [
    (" -p ", &["sshpass", "docker login", "mongo"]),
    (" -p", &["mysql", "mariadb"]),
    (" -a ", &["redis-cli"]),
];

const LONGEST: usize = 1024;

pub fn find(text: &[u8], at: usize, end: End) -> Option<Hit<'static>> {
    let rest = at_most(&text[at..], LONGEST);
    let line_start = || line_before(text, at);
    let in_text = |range: Range<usize>| at + range.start..at + range.end;
    let password = match rest {
        [b'a', b'u', b't', b'h', b'"' | b'=', ..] => {
            return Some(Hit::new(in_text(encoded_login(rest)?), Label::Kind(AUTHORIZATION)));
        }
        [b'-', ..] if STARTS.iter().any(|flag| rest.starts_with(flag.as_bytes())) => {
            memchr::memmem::find(line_start(), b"curl").and_then(|_| after_user(rest))?
        }
        [b' ', b'-', ..] => after_password_flag(rest, line_start)?,
        _ if rest.starts_with(b"password>") && text[..at].ends_with(b"<") => {
            word_after(rest, "password>")
        }
        _ if rest.starts_with(b"password ") && is_netrc_entry(line_start()) => {
            let word = word_after(rest, "password ");
            matches!(rest.get(word.end), None | Some(b'\n' | b'\r')).then_some(word)?
        }
        _ => return None,
    };
    let value = &rest[password.clone()];
    let is_cut = end == End::Pause && password.end == rest.len();
    let is_chosen =
        value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
    // As in `docker run --name mysql -p3306:3306`.
    if value.contains(&b':') && !value.iter().any(u8::is_ascii_alphabetic) {
        return None;
    }
    let is_secret = is_chosen || words::is_random(value) || (is_cut && words::may_be_random(value));
    if value.len() >= 6 && is_secret && !is_lookup(value) && !words::is_placeholder(value) {
        Some(Hit::new(in_text(password), Label::Kind(PASSWORD)))
    } else {
        None
    }
}

pub fn line_before(text: &[u8], at: usize) -> &[u8] {
    let before = &text[at.saturating_sub(LONGEST)..at];
    &before[memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)..]
}

fn after_password_flag<'a>(text: &[u8], line_start: impl Fn() -> &'a [u8]) -> Option<Range<usize>> {
    let (flag, programs) =
        PASSWORD_FLAGS.iter().find(|(flag, _)| text.starts_with(flag.as_bytes()))?;
    programs
        .iter()
        .find(|program| memchr::memmem::find(line_start(), program.as_bytes()).is_some())?;
    let Some(quote @ (b'"' | b'\'')) = text.get(flag.len()) else {
        return Some(word_after(text, flag));
    };
    let start = flag.len() + 1;
    Some(start..start + run_len(&text[start..], |byte| byte != *quote && byte != b'\n'))
}

fn word_after(text: &[u8], start: &str) -> Range<usize> {
    word_at(text, start.len())
}

fn word_at(text: &[u8], start: usize) -> Range<usize> {
    start..start + run_len(&text[start..], |byte| byte > b' ' && !b"\"'`<".contains(&byte))
}

/// The password in `-u user:PASSWORD`, which may be quoted.
fn after_user(flag: &[u8]) -> Option<Range<usize>> {
    let argument = memchr::memchr(b' ', flag)? + 1;
    let login =
        word_at(flag, argument + usize::from(matches!(flag.get(argument), Some(b'"' | b'\''))));
    Some(login.start + memchr::memchr(b':', &flag[login.clone()])? + 1..login.end)
}

/// Whether `password` after this is the first word of its line, or follows `login NAME`.
fn is_netrc_entry(line_start: &[u8]) -> bool {
    let mut words = line_start.rsplit(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    words.next().is_none() || words.next() == Some(b"login")
}

/// The `user:password` in base64 that follows `auth": "` or `auth=`.
fn encoded_login(text: &[u8]) -> Option<Range<usize>> {
    let start = "auth".len() + run_len(&text["auth".len()..], |byte| b"\": =".contains(&byte));
    let encoded = &text[start..start + run_len(&text[start..], |byte| Alphabet::Base64.has(byte))];
    // Whole groups only, because a reply may end inside one.
    let login = STANDARD.decode(&encoded[..encoded.len() / 4 * 4]).ok()?;
    if login.len() >= 6 && login.contains(&b':') && login.iter().all(u8::is_ascii_graphic) {
        Some(start..start + encoded.len())
    } else {
        None
    }
}
