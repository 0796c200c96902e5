//! Values that follow a secret's name: assignments, JSON and YAML, flags, and authorization
//! headers.

use std::ops::Range;

use super::kinds::{AUTHORIZATION, PASSWORD, SECRET, is_lookup};
use crate::mask::hit::{End, Hit, Label};
use crate::mask::names::{self, Sign};
use crate::mask::paths::is_path;
use crate::mask::scan::{at_most, is_among, run_len, trailing_len};
use crate::mask::words;

/// A name is looked at only if it holds one of these. See [`has_keyword_at`].
pub const KEYWORDS: [&str; 8] =
    ["token", "secret", "pass", "pwd", "key", "auth", "bearer", "credential"];

/// The most that a name may have on either side of its keyword.
const NAME_REACH: usize = 48;

/// A value is judged by this much of it.
const JUDGED: usize = 256;

/// How a value is written, which says how likely it is to be a literal and not code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// `NAME=value`, as in the output of `env`.
    Variable,
    Quoted,
    /// `name: value` or `name = value`, and nothing else on the line.
    Setting,
    Inline,
}

/// The secret after the name that has a keyword at `at`. Sets `name_end` to where that name ends.
pub fn find(text: &[u8], at: usize, end: End, name_end: &mut usize) -> Option<Hit<'static>> {
    if !has_keyword_at(text, at) {
        return None;
    }
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    *name_end = at + run_len(at_most(&text[at..], NAME_REACH), is_in_name);
    let is_bearer = text[at..*name_end].eq_ignore_ascii_case(b"bearer");
    let name_start = at - trailing_len(&text[at.saturating_sub(NAME_REACH)..at], is_in_name);
    let before = &text[..name_start];
    let name = &text[name_start..*name_end];
    let start =
        *name_end + separator_len(&text[*name_end..], is_bearer || name.starts_with(b"--"))?;
    if is_bearer || text[at..*name_end].eq_ignore_ascii_case(b"authorization") {
        return credentials(text, start, end)
            .map(|range| Hit::new(range, Label::Kind(AUTHORIZATION)));
    }
    let (value, style) = value(text, start, before, name)?;
    // As where a CI job or a Compose file lists its variables.
    let is_listed = style == Style::Setting && !name.iter().any(u8::is_ascii_lowercase);
    let is_cut = end == End::Pause && value.end == text.len();
    let judged = at_most(&text[value.clone()], JUDGED);
    let is_worth_a_look = judged.len() >= 6
        && (style == Style::Variable
            || judged.iter().any(u8::is_ascii_digit)
            || words::may_be_random(judged));
    if !is_worth_a_look {
        return None;
    }
    let sign = names::sign(name)?;
    let style = if is_listed && sign == Sign::Maybe && !is_code(judged, style) {
        Style::Variable
    } else {
        style
    };
    if is_secret(judged, sign, style, is_cut) {
        Some(Hit::new(value, Label::Kind(if sign == Sign::Password { PASSWORD } else { SECRET })))
    } else {
        None
    }
}

/// Whether one of the keywords is at `at`, and not in one of its many everyday uses.
fn has_keyword_at(text: &[u8], at: usize) -> bool {
    let start: [u8; 7] = std::array::from_fn(|offset| text.get(at + offset).copied().unwrap_or(0));
    let follows_word =
        at > 0 && (text[at - 1].is_ascii_alphanumeric() || matches!(text[at - 1], b'_' | b'-'));
    match start.map(|byte| byte.to_ascii_lowercase()) {
        // Test runners say `PASS:` and `passed`.
        [b'p', b'a', b's', b's', b':', ..] => follows_word || start[0] == b'p',
        [b'p', b'a', b's', b's', b'e' | b'i', ..] => false,
        [b'k', b'e', b'y', ..] => follows_word,
        [b'a', b'u', b't', b'h', ..] => {
            start.eq_ignore_ascii_case(b"authori") || start.starts_with(b"AUTH")
        }
        small => KEYWORDS
            .iter()
            .any(|keyword| small.starts_with(at_most(keyword.as_bytes(), small.len()))),
    }
}

/// The length of what stands between a name and its value, such as `": `, ` = ` or `: str = `.
fn separator_len(text: &[u8], may_be_space: bool) -> Option<usize> {
    let text = at_most(text, 64);
    let spaces = |at: usize| at + run_len(&text[at..], |byte| matches!(byte, b' ' | b'\t'));
    let closing = run_len(at_most(text, 3), |byte| b"\"'\\]".contains(&byte));
    let sign = spaces(closing);
    Some(spaces(match text[sign..] {
        [b'=', b'=', ..] | [b':', b':' | b'/', ..] => return None,
        [b'=', b'>', ..] | [b':', b'=', ..] => sign + 2,
        // As in a line of grep's, which starts with a file's name and a line's number.
        [b':', b'0'..=b'9', ..] if closing == 0 => return None,
        [b':', ..] => {
            let type_len = run_len(&text[sign + 1..], |byte| {
                byte.is_ascii_alphanumeric() || b" &'_".contains(&byte)
            });
            sign + 1 + if text[sign + type_len..].starts_with(b" = ") { type_len + 1 } else { 0 }
        }
        [b'=', ..] => sign + 1,
        _ if may_be_space && closing == 0 && sign > 0 => sign,
        _ => return None,
    }))
}

/// The credentials of an authorization header, after its scheme.
fn credentials(text: &[u8], mut start: usize, end: End) -> Option<Range<usize>> {
    start += run_len(at_most(&text[start..], 2), |byte| b"\"'\\".contains(&byte));
    let scheme = &text
        [start..start + run_len(at_most(&text[start..], 12), |byte| byte.is_ascii_alphabetic())];
    let is_basic = is_among(scheme, "basic");
    if text.get(start + scheme.len()) == Some(&b' ') {
        start += scheme.len() + 1;
    }
    let rest = &text[start..];
    let value =
        &rest[..run_len(rest, |byte| byte.is_ascii_alphanumeric() || b"._~+/=:|-".contains(&byte))];
    let value = &value[..value.len() - trailing_len(value, |byte| b".:|".contains(&byte))];
    let judged = at_most(value, JUDGED);
    let is_secret = match (end, is_basic) {
        (End::Pause, _) if value.len() == rest.len() => {
            value.len() >= 6 && words::may_be_random(judged)
        }
        (_, true) => value.len() >= 8 && words::may_be_random(judged),
        (_, false) => value.len() >= 12 && is_random(judged),
    };
    let is_call = rest.get(value.len()).is_some_and(|next| b"([".contains(next));
    let is_constant = value.contains(&b'_') && is_integer(value);
    if is_secret && !is_call && !is_constant && !words::is_placeholder(judged) {
        Some(start..start + value.len())
    } else {
        None
    }
}

fn value(text: &[u8], start: usize, before: &[u8], name: &[u8]) -> Option<(Range<usize>, Style)> {
    const LONGEST: usize = 64 * 1024;
    let rest = at_most(&text[start..], LONGEST);
    let is_variable = text[start - 1] == b'='
        && start == before.len() + name.len() + 1
        && !name.iter().any(u8::is_ascii_lowercase)
        && matches!(
            before.last(),
            None | Some(b' ' | b'\n' | b'\r' | b'\0' | b'+' | b'-' | b':' | b'\t')
        );
    if let [quote @ (b'"' | b'\''), inside @ ..]
    | [b'\\' | b'b', quote @ (b'"' | b'\''), inside @ ..] = rest
    {
        let len = quoted_len(inside, *quote, rest[0] == b'\\')?;
        let start = start + rest.len() - inside.len();
        return Some((
            start..start + len,
            if is_variable { Style::Variable } else { Style::Quoted },
        ));
    }
    let word = &rest[..run_len(rest, |byte| byte > b' ' && !b"\"'`\\".contains(&byte))];
    let line_start = &before[before.len().saturating_sub(NAME_REACH)..];
    let line_start =
        &line_start[line_start.len() - trailing_len(line_start, |byte| byte != b'\n')..];
    let is_line_end = matches!(rest[word.len()..], [] | [b'\n' | b'\r', ..] | [b' ', b'#', ..]);
    let is_alone = is_line_end
        && !line_start.iter().any(|byte| b"(=?&;,{".contains(byte))
        && !word.last().is_some_and(|last| b",;)]}({[:".contains(last));
    let (len, style) = match (is_variable, is_alone) {
        (true, _) => {
            (word.len() - trailing_len(word, |byte| b";,".contains(&byte)), Style::Variable)
        }
        (false, true) => (word.len(), Style::Setting),
        (false, false) => (run_len(word, |byte| !b"&;,)}]<>".contains(&byte)), Style::Inline),
    };
    Some((start..start + len, style))
}

/// `None` if the string has a space, as a sentence does, or if its line ends first.
fn quoted_len(inside: &[u8], quote: u8, is_quote_escaped: bool) -> Option<usize> {
    let mut len = 0;
    loop {
        len += match inside[len..] {
            [] => return Some(len),
            [b'\\', next, ..] if next == quote && is_quote_escaped => return Some(len),
            [b'\\', b'!'..=u8::MAX, ..] => 2,
            [next, ..] if next == quote => return Some(len),
            [b'!'..=u8::MAX, ..] => 1,
            _ => return None,
        };
    }
}

fn is_random(value: &[u8]) -> bool {
    words::is_random(value) || words::is_random(&value[words::public_prefix_len(value)..])
}

fn is_secret(value: &[u8], sign: Sign, style: Style, is_cut: bool) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let is_chosen = || has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let is_generated = || has_random_run(value) && is_random(value);
    let is_convincing = match (sign, style) {
        (Sign::Maybe, Style::Quoted | Style::Setting | Style::Inline) => false,
        _ if is_cut => words::may_be_random(value),
        (Sign::Maybe, Style::Variable) => value.len() >= 16 && is_generated(),
        (Sign::Token, Style::Variable) => value.len() >= 8 && (is_chosen() || is_random(value)),
        (Sign::Token, Style::Quoted | Style::Setting | Style::Inline) => {
            value.len() >= 12 && is_generated()
        }
        (Sign::Password, Style::Variable) => !is_among(value, "password secret"),
        (Sign::Password, Style::Quoted | Style::Setting) => is_chosen() || is_random(value),
        (Sign::Password, Style::Inline) => value.len() >= 8 && is_random(value),
    };
    is_convincing
        && !is_code(value, style)
        && !is_lookup(value)
        && !words::is_placeholder(value)
        && !is_path(value)
        && memchr::memmem::find(value, b"://").is_none()
}

fn has_random_run(value: &[u8]) -> bool {
    value
        .split(|byte| !byte.is_ascii_alphanumeric())
        .any(|run| run.len() >= 8 && words::may_be_random(run))
}

/// Whether an unquoted value is a name, a number or an expression.
fn is_code(value: &[u8], style: Style) -> bool {
    let is_joint = |byte: &u8| b"_.:".contains(byte);
    let is_name = value.iter().any(is_joint)
        && value.iter().all(|byte| byte.is_ascii_alphanumeric() || is_joint(byte))
        && !value.split(is_joint).any(|part| part.len() >= 8 && words::is_random(part));
    match style {
        Style::Variable | Style::Quoted => false,
        // Digits alone may be a PIN.
        Style::Setting => is_name || (is_integer(value) && !value.iter().all(u8::is_ascii_digit)),
        Style::Inline => {
            is_name || is_integer(value) || value.iter().any(|byte| b"([{?|".contains(byte))
        }
    }
}

/// Whether `value` is an integer of up to 64 bits as source code writes it, such as `-7`,
/// `0xC0_u32` or `16UL`.
fn is_integer(value: &[u8]) -> bool {
    let unsigned = value.strip_prefix(b"-").unwrap_or(value);
    let (radix, digits) =
        unsigned.strip_prefix(b"0x").map_or((10, unsigned), |digits| (16, digits));
    let len = run_len(digits, |byte| byte == b'_' || char::from(byte).is_digit(radix));
    let suffix = &digits[len..];
    (1..=20).contains(&len)
        && (suffix.is_empty()
            || is_among(suffix, "u l ul ll ull n u16 u32 u64 usize i16 i32 i64 isize"))
}
