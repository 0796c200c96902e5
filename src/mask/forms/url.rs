//! Passwords in URLs, and in the addresses that database drivers take.

use std::ops::Range;

use super::kinds::{PASSWORD, is_lookup};
use crate::mask::hit::{End, Hit, Label};
use crate::mask::scan::{at_most, contains_ignoring_case, is_among, run_len, trailing_len};
use crate::mask::words;

const LONGEST_AUTHORITY: usize = 2048;

/// The most of a password with `/`, `?` or `#` in it that is looked for.
const LONGEST_UNESCAPED: usize = 128;

/// As in Go's `app:PASSWORD@tcp(db)/shop` and Java's `jdbc:oracle:thin:scott/PASSWORD@db`.
pub const DRIVER_SIGNS: [&str; 3] = ["@tcp(", "@unix(", "jdbc:oracle:"];

/// The secret in `user:PASSWORD@host` or `TOKEN@host`.
pub struct Login {
    pub secret: Range<usize>,
    pub host_end: usize,
}

impl Login {
    /// `text` is what follows `://`.
    pub fn at_start_of(text: &[u8]) -> Option<Self> {
        // People often leave an `@` in a password as it is.
        let proper_end = memchr::memrchr(b'@', authority(text));
        let login_end = end_of_unescaped_login(text, proper_end).or(proper_end)?;
        let authority = &text[..login_end];
        let is_token = |user: &[u8]| user.len() >= 20 && words::is_random(user);
        let secret = match memchr::memchr(b':', &authority[..login_end]) {
            // GitHub takes a token as the user, with a fixed word or nothing as the password.
            Some(colon)
                if is_token(&authority[..colon])
                    && !words::is_random(&authority[colon..login_end]) =>
            {
                0..colon
            }
            Some(colon) => colon + 1..login_end,
            None if is_token(&authority[..login_end]) => 0..login_end,
            None => return None,
        };
        (!secret.is_empty()).then_some(Self { secret, host_end: host_end(text, login_end) })
    }

    /// The login in a `value` that is nothing but an address, with no `://` in it.
    pub fn without_scheme(value: &[u8]) -> Option<Self> {
        let oracle =
            value.strip_prefix(b"jdbc:oracle:").and_then(|rest| memchr::memchr(b':', rest));
        let user_start = oracle.map_or(0, |driver_len| "jdbc:oracle:".len() + driver_len + 1);
        let user_end = user_start + run_len(&value[user_start..], is_in_user);
        let login_end = memchr::memrchr(b'@', value)?;
        let password = value.get(user_end + 1..login_end).filter(|_| user_end > user_start)?;
        let host = &value[login_end + 1..];
        let is_for_driver = oracle.is_some()
            || [&b"tcp("[..], b"unix(", b"/"].iter().any(|it| host.starts_with(it));
        // Not every such text is a login: there are `npm:left-pad@1.3` and `image:tag@sha256:...`
        // too.
        let is_convincing = is_for_driver
            || (password.len() >= 8
                && words::is_random(password)
                && !password.contains(&b'.')
                && !host.starts_with(b"sha256:"));
        let is_login = matches!(value[user_end], b':' | b'/')
            && !password.is_empty()
            && !password.starts_with(b"//")
            && !value.iter().any(u8::is_ascii_whitespace);
        if is_login && is_convincing {
            Some(Self { secret: user_end + 1..login_end, host_end: host_end(value, login_end) })
        } else {
            None
        }
    }
}

fn is_in_user(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-%+".contains(&byte)
}

fn host_end(text: &[u8], login_end: usize) -> usize {
    login_end
        + 1
        + run_len(&text[login_end + 1..], |byte| {
            byte.is_ascii_alphanumeric() || b".-_".contains(&byte)
        })
}

/// The `@` after a password whose `/`, `?` or `#` was not escaped. A path or a query may hold an
/// `@` too, so what could be a port or a host must go on like a random text.
fn end_of_unescaped_login(text: &[u8], proper_end: Option<usize>) -> Option<usize> {
    let colon = run_len(text, is_in_user);
    let rest = at_most(text[colon..].strip_prefix(b":")?, LONGEST_UNESCAPED);
    let word = &rest[..run_len(rest, |byte| byte > b' ' && !b"\"'<>`\\".contains(&byte))];
    let has_host = |at: &usize| {
        word.get(at + 1).is_some_and(|next| next.is_ascii_alphanumeric() || *next == b'[')
    };
    let authority_len = authority(word).len();
    let ends = memchr::memchr_iter(b'@', word).filter(|at| *at > authority_len).filter(has_host);
    let is_doubtful = proper_end.is_some()
        || (authority_len > 0 && word[..authority_len].iter().all(u8::is_ascii_digit));
    let doubtful_start = proper_end.map_or(0, |end| end.saturating_sub(colon));
    let is_password = |end: &usize| {
        let part = &word[doubtful_start.min(*end)..*end];
        let is_address = part.contains(&b'.') || (part.contains(&b'?') && part.contains(&b'='));
        !is_doubtful
            || (!is_address && words::is_random(part) && part.iter().any(u8::is_ascii_alphabetic))
    };
    // A second `@` is the password's unless a host with a path stands before it.
    let mut ends = ends.filter(is_password);
    let first = ends.next()?;
    let is_more = |end: &usize| !word[first..*end].iter().any(|byte| b".:".contains(byte));
    Some(colon + 1 + ends.rfind(is_more).unwrap_or(first))
}

fn authority(text: &[u8]) -> &[u8] {
    let is_part = |byte: u8| byte > b' ' && !b"/?#\"'<>`\\".contains(&byte);
    &text[..run_len(at_most(text, LONGEST_AUTHORITY), is_part)]
}

pub fn password(text: &[u8], at: usize, end: End) -> Option<Hit<'static>> {
    let rest = text[at..].strip_prefix(b"://")?;
    // Most URLs have no login, and this search is far quicker than finding where the host ends.
    if end != End::Pause
        && memchr::memchr3(b'@', b' ', b'\n', at_most(rest, LONGEST_AUTHORITY))
            .is_none_or(|at| rest[at] != b'@')
    {
        return None;
    }
    let secret = Login::at_start_of(rest).map(|login| login.secret).or_else(|| {
        // Before the `@` has come, only its look tells a password from a port.
        let start = memchr::memchr(b':', authority(rest))
            .filter(|_| end == End::Pause && authority(rest) == rest)?
            + 1;
        (rest.len() - start > 5 && words::may_be_random(&rest[start..]))
            .then_some(start..rest.len())
    })?;
    let password = &rest[secret.clone()];
    // As in `http://host:port/a@b`.
    let is_path = authority(password) != password && !words::is_random(password);
    let start = text.len() - rest.len();
    if !is_path && !is_stand_in(password) {
        Some(Hit::new(start + secret.start..start + secret.end, Label::Kind(PASSWORD)))
    } else {
        None
    }
}

/// The password of the address that has one of [`DRIVER_SIGNS`] at `at`.
pub fn password_for_driver(text: &[u8], at: usize) -> Option<Hit<'static>> {
    let sign = DRIVER_SIGNS.iter().find(|sign| text[at..].starts_with(sign.as_bytes()))?;
    let is_in_word = |byte: u8| byte > b' ' && !b"\"'`".contains(&byte);
    let mut start = at;
    if sign.starts_with('@') {
        let before = &text[at.saturating_sub(LONGEST_UNESCAPED)..at];
        let word = &before[before.len() - trailing_len(before, is_in_word)..];
        let user_end = memchr::memchr(b':', word)?;
        start -= word.len() - user_end + trailing_len(&word[..user_end], is_in_user);
    }
    let end = at + run_len(at_most(&text[at..], LONGEST_UNESCAPED), is_in_word);
    let secret = Login::without_scheme(&text[start..end])?.secret;
    let secret = start + secret.start..start + secret.end;
    if !is_stand_in(&text[secret.clone()]) {
        Some(Hit::new(secret, Label::Kind(PASSWORD)))
    } else {
        None
    }
}

fn is_stand_in(password: &[u8]) -> bool {
    password.len() <= 3
        || is_among(password, "secret token test")
        || (password.iter().all(u8::is_ascii_alphabetic)
            && contains_ignoring_case(password, "pass")
            && !words::is_random(password))
        || words::is_placeholder(password)
        || is_lookup(password)
}
