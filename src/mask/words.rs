//! Telling text that a person wrote from text that a generator of secrets made.

use super::scan::{contains_ignoring_case, is_among, run_len};

/// For each letter, those that commonly follow it in English. Together these pairs make up 97.5% of
/// the pairs in technical prose, and 44% of random ones.
const FOLLOWERS: [u32; 26] = as_bits([
    "bcdgiklmnprstuvwxy",
    "aceijlorsuy",
    "acehiklmorstu",
    "adeilorstu",
    "abcdefghiklmnopqrstvwxy",
    "aefilorstuy",
    "aeghilnorsu",
    "aeiortu",
    "abcdefglmnoprstvxz",
    "eu",
    "aeis",
    "adefilopstuy",
    "abdeilmopsu",
    "acdefgiklnopstuvy",
    "abcdefgiklmnoprstuvw",
    "adehiloprstuy",
    "u",
    "abcdefgiklmnoprstuvy",
    "acehiklmopstuwy",
    "acdefhilmnoprstuwy",
    "abcdefgilmnoprst",
    "aeio",
    "aehinors",
    "aceipt",
    "eimnopst",
    "aei",
]);

const fn as_bits(lists: [&str; 26]) -> [u32; 26] {
    let mut sets = [0; 26];
    let mut at = 0;
    while at < sets.len() {
        let mut letters = lists[at].as_bytes();
        while let [letter, rest @ ..] = letters {
            sets[at] = sets[at] | 1 << (*letter - b'a');
            letters = rest;
        }
        at += 1;
    }
    sets
}

/// Splits a name or any other text into its words and numbers: `getHTTPKey_2` gives `get`, `HTTP`,
/// `Key`, `2`.
pub fn split(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        text = &text[run_len(text, |byte| !byte.is_ascii_alphanumeric())..];
        let capitals = run_len(text, |byte| byte.is_ascii_uppercase());
        let small = run_len(&text[capitals..], |byte| byte.is_ascii_lowercase());
        let len = match (capitals, small) {
            (0, 0) => run_len(text, |byte| byte.is_ascii_digit()),
            (0 | 1, _) | (_, 0) => capitals + small,
            _ => capitals - 1,
        };
        let word;
        (word, text) = text.split_at(len);
        (len > 0).then_some(word)
    })
}

/// Counts what is unusual for words: rare pairs of letters, scraps of one or two letters, and
/// numbers. Random letters or digits have about one for every two bytes.
fn oddities(text: &[u8]) -> usize {
    let is_rare = |pair: &&[u8]| {
        let [first, second] = [pair[0], pair[1]].map(|letter| letter.to_ascii_lowercase() - b'a');
        FOLLOWERS[usize::from(first)] & 1 << second == 0
    };
    let of_word = |word: &[u8]| match word {
        [b'0'..=b'9', ..] => 1 + word.len().saturating_sub(4).div_ceil(2),
        [_] | [_, _] => usize::from(!is_among(
            word,
            "a an as at be by do id if in is it me my no of on or to up",
        )),
        _ => word.windows(2).filter(is_rare).count(),
    };
    split(text).map(of_word).sum()
}

pub fn is_random(text: &[u8]) -> bool {
    let oddities = oddities(text);
    let len = text.iter().filter(|byte| byte.is_ascii_alphanumeric()).count();
    oddities >= 3 && oddities * 5 >= len
}

/// Whether a text that is too short to judge could be the start of a random one.
pub fn may_be_random(text: &[u8]) -> bool {
    oddities(text) > text.len() / 10
}

/// Whether `text` is one ordinary word, and so may well be printed for other reasons.
pub fn is_plain_word(text: &[u8]) -> bool {
    const LONGEST: usize = 20;
    let is_made_up =
        ["secret", "passw", "token"].iter().any(|word| contains_ignoring_case(text, word));
    text.len() <= LONGEST
        && text.first().is_some_and(u8::is_ascii_alphabetic)
        && split(text).next() == Some(text)
        && oddities(text) <= 1
        && !is_made_up
}

/// Whether a short text is words and at most one number, as in `admin123` or `my-secret`, or digits
/// that a person would type. Too little of it is there for [`is_random`] to be sure.
pub fn is_made_of_words(text: &[u8]) -> bool {
    /// Passwords for development are often made of these, which are not spelled like English.
    const ODD_WORDS: &str = "db pg pw pwd ci qa sql mysql mssql mariadb mongodb influxdb couchdb \
        rabbitmq activemq keycloak kafka django nginx xyz qwerty asdf";
    if text.iter().all(u8::is_ascii_digit) {
        return text.windows(2).filter(|pair| pair[0].abs_diff(pair[1]) > 1).count() <= 2;
    }
    let (numbers, words): (Vec<_>, Vec<_>) = split(text).partition(|word| word[0].is_ascii_digit());
    let has_odd_marks =
        text.iter().filter(|byte| byte.is_ascii_punctuation() && !b"-_.".contains(byte)).count()
            > 1;
    let odd: usize =
        words.iter().filter(|word| !is_among(word, ODD_WORDS)).map(|word| oddities(word)).sum();
    let longest = words.iter().map(|word| word.len()).max().unwrap_or(0);
    // One rare pair is forgiven only in a single long word, as in `postgres`.
    let is_worded = odd == 0 || (odd == 1 && words.len() == 1 && longest >= 5);
    is_worded && longest >= 3 && numbers.len() <= 1 && !has_odd_marks
}

/// The length of the words at the start of a secret that many secrets share, such as
/// `sk-ant-api03-`.
pub fn public_prefix_len(secret: &[u8]) -> usize {
    if secret.starts_with(b"eyJ")
        && let Some(header) = memchr::memchr(b'.', secret)
    {
        return header + 1;
    }
    let mut len = 0;
    loop {
        let rest = &secret[len..];
        let letters = run_len(rest, |byte| byte.is_ascii_lowercase());
        let word = letters + run_len(&rest[letters..], |byte| byte.is_ascii_digit()).min(2);
        let is_word = (len == 0 && letters <= 5) || oddities(&rest[..letters]) <= 1;
        if !is_word || !matches!(rest.get(word), Some(b'-' | b'_' | b'/' | b':' | b'.')) {
            return len;
        }
        len += word + 1;
    }
}

/// Whether `text` only stands in for a secret, as in documentation.
pub fn is_placeholder(text: &[u8]) -> bool {
    const SIGNS: [&str; 11] = [
        "example",
        "placeholder",
        "redacted",
        "changeme",
        "xxxxxx",
        "******",
        "...",
        "…",
        "00000000000000",
        "your_",
        "your-",
    ];
    text.iter().all(|byte| matches!(byte, b'x' | b'X' | b'*' | b'-' | b'_' | b'.'))
        || SIGNS.iter().any(|sign| contains_ignoring_case(text, sign))
}

/// A shorter value may turn up by chance, and so is masked only in its own context, unless it is
/// random.
pub const SHORTEST_ALONE: usize = 12;

pub const SHORTEST_RANDOM: usize = 8;
