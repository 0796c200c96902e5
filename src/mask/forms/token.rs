//! Tokens that can be recognised by themselves: the forms in the table, and JWTs.

use super::table::{Alphabet, FORMS, Form};
use crate::mask::hit::{End, Hit, Label};
use crate::mask::scan::{at_most, run_len, trailing_len};
use crate::mask::{colour, words};

/// A token is judged by this much of it, so that a long run of prefixes is not searched again and
/// again.
const JUDGED: usize = 160;

/// Where the text ends, this much after a prefix is taken for the start of a token.
const SHORTEST_CUT: usize = 6;

/// For each of a prefix's first three places and each ASCII byte, a bit for every form that has
/// that byte there.
static FORMS_WITH: [[u128; 128]; 3] = {
    let mut forms_with = [[0; 128]; 3];
    let mut row = 0;
    while row < FORMS.len() {
        let mut prefixes = FORMS[row].prefixes;
        while let [prefix, rest @ ..] = prefixes {
            let mut place = 0;
            while place < forms_with.len() {
                forms_with[place][prefix.as_bytes()[place] as usize] |= 1 << row;
                place += 1;
            }
            prefixes = rest;
        }
        row += 1;
    }
    forms_with
};

/// The forms that may have a prefix at the start of `text`. Most places that get this far have
/// none.
fn candidates(text: &[u8]) -> impl Iterator<Item = &'static Form> {
    let rows_at = |place: usize| FORMS_WITH[place].get(usize::from(*text.get(place)?)).copied();
    let mut rows =
        (0..FORMS_WITH.len()).fold(u128::MAX, |rows, place| rows & rows_at(place).unwrap_or(0));
    std::iter::from_fn(move || {
        let form = FORMS.get(rows.trailing_zeros() as usize)?;
        rows &= rows - 1;
        Some(form)
    })
}

pub fn of_vendor(text: &[u8], at: usize, end: End) -> Option<Hit<'static>> {
    let rest = &text[at..];
    candidates(rest).find_map(|form| {
        let prefix = form.prefixes.iter().find(|prefix| rest.starts_with(prefix.as_bytes()))?;
        let start = at + prefix.len();
        let len = body_len(form, prefix, &text[..at], &text[start..], end)?;
        let hidden_from = match prefix.as_bytes() {
            [.., b'/'] => start,
            [b':', ..] => at + 1,
            _ => at - form.lead,
        };
        Some(Hit::new(hidden_from..start + len, Label::Kind(form.kind)))
    })
}

fn body_len(form: &Form, prefix: &str, before: &[u8], rest: &[u8], end: End) -> Option<usize> {
    // A short prefix, or one of letters alone, also turns up inside words and encoded data.
    let is_distinctive =
        prefix.len() >= 4 && !prefix.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_in_place = match prefix.as_bytes() {
        [b':', ..] => {
            trailing_len(&before[before.len().saturating_sub(8)..], |byte| byte.is_ascii_digit())
                == 8
        }
        _ if form.lead > 0 => before.len().checked_sub(form.lead).is_some_and(|start| {
            before[start..].iter().all(|byte| form.alphabet.has(*byte))
                && (is_distinctive || is_word_start(&before[..start]))
        }),
        _ => is_distinctive || is_word_start(before),
    };
    if !is_in_place {
        return None;
    }
    let len_within = |most: usize| {
        let run = &rest[..run_len(at_most(rest, most), |byte| form.alphabet.has(byte))];
        run.len() - trailing_len(run, |byte| byte == b'.')
    };
    let judged = &rest[..len_within(JUDGED)];
    let goes_on = rest
        .get(judged.len())
        .is_some_and(|next| next.is_ascii_alphanumeric() || b"+/".contains(next));
    let is_whole = form.lengths.contains(&judged.len())
        && (is_distinctive || !goes_on || judged.len() == JUDGED);
    let is_cut = end != End::Line
        && judged.len() == rest.len()
        && (SHORTEST_CUT..*form.lengths.end()).contains(&judged.len());
    // Words joined by dashes are a name. One long run of letters after a distinctive prefix never
    // is.
    let has_long_run =
        judged.split(|byte| !byte.is_ascii_alphanumeric()).any(|run| run.len() >= 20);
    let is_convincing = if is_whole {
        (is_distinctive && has_long_run) || words::may_be_random(judged)
    } else {
        is_cut && words::may_be_random(judged)
    };
    if is_convincing && !words::is_placeholder(judged) {
        Some(len_within(usize::MAX))
    } else {
        None
    }
}

/// Three parts in base64 with dots between them, of which the first two are JSON objects.
pub fn jwt(text: &[u8], at: usize, end: End) -> Option<Hit<'static>> {
    let rest = &text[at..];
    if !rest.starts_with(b"eyJ") || !is_word_start(&text[..at]) || text[..at].ends_with(b"-") {
        return None;
    }
    let token = &rest[..run_len(rest, |byte| Alphabet::Dotted.has(byte))];
    let is_cut = end != End::Line && token.len() == rest.len();
    let token = &token[..token.len() - trailing_len(token, |byte| byte == b'.')];
    let parts: Vec<_> = token.splitn(3, |byte| *byte == b'.').map(<[u8]>::len).collect();
    let is_token = match parts[..] {
        [header, claims, signature] if header >= 10 && claims >= 2 && signature >= 16 => true,
        [header, _, ..] => is_cut && header >= 10,
        _ => false,
    };
    if is_token { Some(Hit::new(at..at + token.len(), Label::Kind("jwt"))) } else { None }
}

/// Whether a word can start after `before`. An escape such as `\n` or `%3D` ends in a letter, and
/// is no word.
fn is_word_start(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'9', _] => true,
        [.., last] if last.is_ascii_alphanumeric() => colour::ends_in_sequence(before),
        // These two are letters of base64.
        [.., previous, b'+' | b'/'] => {
            let run =
                trailing_len(&before[before.len().saturating_sub(24)..before.len() - 1], |byte| {
                    byte.is_ascii_alphanumeric()
                });
            !previous.is_ascii_alphanumeric()
                || !words::is_random(&before[before.len() - 1 - run..])
        }
        _ => true,
    }
}
