//! The ways in which programs commonly write a value.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Python leaves the slash as it is, and JavaScript some punctuation.
const URL_STYLES: [&AsciiSet; 3] = [
    RESERVED,
    &RESERVED.remove(b'/'),
    &RESERVED.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')'),
];

/// What common libraries escape for XML and HTML, besides `&`, `<` and `>`.
const MARKUP_STYLES: [&[(char, &str)]; 10] = [
    &[],
    &[('"', "&quot;")],
    &[('"', "&quot;"), ('\'', "&apos;")],
    &[('"', "&quot;"), ('\'', "&#39;")],
    &[('"', "&quot;"), ('\'', "&#x27;")],
    &[('"', "&quot;"), ('\'', "&#039;")],
    &[('"', "&#34;"), ('\'', "&#39;")],
    &[('"', "&#34;"), ('\'', "&#39;"), ('+', "&#43;")],
    &[('"', "&quot;"), ('\'', "&#x27;"), ('`', "&#x60;"), ('=', "&#x3D;")],
    &[('"', "&quot;"), ('\'', "&#39;"), ('`', "&#x60;"), ('=', "&#x3D;"), ('/', "&#x2F;")],
];

fn in_markup(text: &str, style: &[(char, &str)]) -> String {
    let escapes = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")].iter().chain(style);
    escapes.fold(text.to_owned(), |text, (special, entity)| text.replace(*special, entity))
}

/// First the value itself, and then as it is escaped for JSON, a URL, markup or a shell. No two are
/// alike.
pub fn escaped(value: &[u8]) -> Vec<Vec<u8>> {
    let mut spellings = vec![value.to_vec()];
    if value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)) {
        return spellings;
    }
    let text = String::from_utf8_lossy(value);
    let quoted = serde_json::Value::from(&*text).to_string();
    let json = &quoted[1..quoted.len() - 1];

    let in_url = URL_STYLES.map(|style| percent_encode(value, style).to_string());
    let in_small_letters = percent_encode(value, RESERVED).map(|piece| {
        if piece.starts_with('%') { piece.to_ascii_lowercase() } else { piece.to_owned() }
    });
    let others = [
        json.to_owned(),
        json.replace('/', "\\/"),
        in_units(json, |letter| !letter.is_ascii()),
        in_units(json, |letter| matches!(letter, '<' | '>' | '&')),
        in_url[0].replace("%20", "+"),
        in_small_letters.collect(),
        // `set -x` and `export -p`.
        text.replace('\'', "'\\''"),
        ["\\", "\"", "$", "`"]
            .iter()
            .fold(text.to_string(), |text, special| text.replace(special, &format!("\\{special}"))),
    ];
    let in_markup = MARKUP_STYLES.map(|style| in_markup(&text, style));
    // UTF-16 is searched without its NULs.
    let in_utf16 = [u16::to_le_bytes, u16::to_be_bytes]
        .map(|bytes| text.encode_utf16().flat_map(bytes).filter(|byte| *byte != 0).collect());
    for spelling in
        others.into_iter().chain(in_url).chain(in_markup).map(String::into_bytes).chain(in_utf16)
    {
        if !spellings.contains(&spelling) {
            spellings.push(spelling);
        }
    }
    spellings
}

/// The base64 letters that depend on the value alone, for each of the three places that it can have
/// in a longer text. The flag says that the letter before them holds some of its bits too.
pub fn in_base64(value: &[u8]) -> Vec<(Vec<u8>, bool)> {
    let mut spellings = Vec::new();
    for shift in 0..3 {
        let shifted = [&[0; 2][..shift], value].concat();
        for engine in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
            let letters = engine.encode(&shifted).into_bytes();
            spellings.push((
                letters[(shift * 4).div_ceil(3)..shifted.len() * 4 / 3].to_vec(),
                shift > 0,
            ));
        }
    }
    spellings.dedup();
    spellings
}

/// Writes the chosen letters as JSON's `\u` escapes.
fn in_units(text: &str, is_escaped: fn(char) -> bool) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if !is_escaped(letter) {
            escaped.push(letter);
            continue;
        }
        for unit in letter.encode_utf16(&mut [0; 2]) {
            escaped += &format!("\\u{unit:04x}");
        }
    }
    escaped
}
