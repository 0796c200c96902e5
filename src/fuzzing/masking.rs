//! No secret gets out: wherever it is planted in a stream, and however that is cut and coloured, no
//! eight characters in a row of its random part are in a reply or a file. A stream without a secret
//! is unchanged.

use std::collections::HashSet;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::files::Files;
use super::input::{Input, reads};
use crate::capture::{Pipeline, unobserved};
use crate::mask::samples::Samples;
use crate::mask::{Mask, Secrets};
use crate::options::Settings;
use crate::output::{Context, Keep, Limits};
use crate::term::{Newline, Size};

/// Stands for a secret. The next three bytes say which, where it is interrupted, and by what.
const SECRET: u8 = 0xfd;
/// Stands for a reply in the middle of the stream, as a session makes.
const REPLY: u8 = 0xfe;
/// Stands for more text on one line than a masker holds back.
const LONG_LINE: u8 = 0xff;

const INTERRUPTIONS: [&[u8]; 5] = [b"", b"\x1b[1;31m", b"\x1b[m\x1b[K", &[REPLY], b"\x1b[3\xfe2m"];

/// Takes seven bytes of choices, then the stream.
pub fn check(input: &[u8]) {
    let mut input = Input(input);
    let mask = input.pick(&[Mask::Env, Mask::All]);
    let raw = input.pick(&[false, false, true]);
    let keep = input.pick(&[Keep::Tail, Keep::Both, Keep::Digest]);
    let limits = Limits::new(2000, 8 * input.amount()).keeping(keep);
    let size = Size { cols: input.pick(&[120, 30]), rows: 6 };
    let seed = input.byte();
    let settings = Settings { limits, raw, size, mask, ..Settings::default() };
    let (secrets, plants) = plants(&settings, Samples::new(input.byte().into()));
    let mut stream = Vec::new();
    let mut planted = Vec::new();
    // A fuzzer learns parts of the secrets from comparisons, and then writes them itself.
    let written = Vec::from_iter(input.0.iter().copied().filter(u8::is_ascii_graphic));
    while let Some(&byte) = input.0.split_off_first() {
        match byte {
            SECRET => {
                let (text, random) = &plants[usize::from(input.byte()) % plants.len()];
                let (start, rest) =
                    text.as_bytes().split_at(usize::from(input.byte()) % text.len());
                stream.extend([start, input.pick(&INTERRUPTIONS), rest].concat());
                planted.extend(random.lines().map(str::as_bytes));
            }
            LONG_LINE if stream.len() < 50_000 => stream.extend(b"text ".repeat(6550)),
            _ => stream.push(byte),
        }
    }
    let (shown, previews) = all_that_is_shown(&settings, Some(&secrets), &stream, seed);
    let mut telling: HashSet<_> = planted.iter().flat_map(|random| random.windows(8)).collect();
    for part in written.windows(8) {
        _ = telling.remove(part);
    }
    if let Some(leak) =
        shown.windows(8).chain(previews.windows(8)).find(|part| telling.contains(part))
    {
        panic!(
            "{} got out in {:?}",
            leak.escape_ascii(),
            String::from_utf8_lossy(&shown).replace("text ", "")
        );
    }
    // With `all`, the stream itself may look like a secret.
    if planted.is_empty() && mask == Mask::Env && !has_part_of(&written, &plants) {
        assert!(
            shown == all_that_is_shown(&settings, None, &stream, seed).0,
            "masking changed other text"
        );
    }
}

/// Whether `text` has a few characters in a row of one of `plants`, as they are or in base64.
fn has_part_of(text: &[u8], plants: &[(String, String)]) -> bool {
    let parts: HashSet<_> = text.windows(6).collect();
    let has_part = |spelling: &str| spelling.as_bytes().windows(6).any(|part| parts.contains(part));
    let mut plants = plants.iter().map(|(plant, _)| plant);
    plants.any(|plant| {
        has_part(plant)
            || (0..3).any(|skipped| has_part(&BASE64_STANDARD.encode(&plant[skipped..])))
    })
}

/// What to mask, and the texts to plant, each with its random part.
fn plants(settings: &Settings, mut samples: Samples) -> (Arc<Secrets>, Vec<(String, String)>) {
    let random = samples.alphanumeric(36);
    let hex = samples.text(32, |byte| b"0123456789abcdef".contains(&byte));
    let password = format!("{}\"/&{}", samples.alphanumeric(9), samples.alphanumeric(9));
    let key = samples.private_key();
    let variables = [
        ("A_TOKEN", format!("tok_{random}")),
        ("B_KEY", hex),
        ("C_PASS", password),
        ("D_SECRET", key.text.clone()),
    ];
    let [(_, token), (_, hex), (_, password), _] = variables.clone();
    let in_base64 = BASE64_STANDARD.encode(&hex);
    let mut plants = vec![
        (token, random),
        (hex.clone(), hex),
        (in_base64.clone(), in_base64),
        (password.replace('"', "\\\""), password),
        (format!("{}\n", key.text), key.random),
    ];
    if settings.mask == Mask::All {
        let others =
            [samples.in_context(), vec![samples.jwt(), samples.private_key()], samples.tokens()];
        plants.extend(
            others.into_iter().flatten().map(|it| (format!("\n {}\n", it.text), it.random)),
        );
    }
    let values =
        settings.secrets_among(variables.iter().map(|(name, value)| (*name, value.as_str())));
    (settings.secrets_with(values).expect("there are secrets"), plants)
}

/// Every reply, and every file whether or not a reply names it. Then the previews.
fn all_that_is_shown(
    settings: &Settings,
    secrets: Option<&Arc<Secrets>>,
    stream: &[u8],
    seed: u8,
) -> (Vec<u8>, Vec<u8>) {
    // The variables of the process that runs the test must not count.
    let settings = Settings { mask: Mask::Off, ..settings.clone() };
    let files = Files::default();
    let mut pipeline = Pipeline::new(
        &settings,
        settings.secrets_with(Vec::new()),
        files.create(),
        settings.size,
        Newline::Bare,
    );
    if let Some(secrets) = secrets {
        pipeline.set_secrets(secrets);
    }
    let mut parts = stream.split(|byte| *byte == REPLY).peekable();
    let mut shown = Vec::new();
    let mut previews = Vec::new();
    while let Some(part) = parts.next() {
        // A long line in tiny reads would take too long.
        for read in reads(part, if part.len() > 10_000 { 11 } else { seed }) {
            pipeline.feed(read, unobserved);
        }
        // A live log shows this too. How much is held back depends on masking, so it is kept apart.
        previews.extend([pipeline.pending(), b"\n".to_vec()].concat());
        if parts.peek().is_some() {
            pipeline.flush(unobserved)
        } else {
            pipeline.finish(unobserved)
        }
        shown.push(pipeline.reply(&settings, Context::default()).to_string().into_bytes());
        pipeline.restart(&settings, files.create());
    }
    ([shown, files.contents(|_| true)].concat().join(&b'\n'), previews)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    const PIECES: &[&[u8]] = &[
        b"\r",
        b"\n",
        b"\r\n",
        b"\x08",
        b" ",
        b"word",
        b"7",
        b"=",
        b"\"",
        b"\xfe",
        b"\0",
        b"\x1b[A",
        b"\x1b[K",
        b"\x1b[?1049h",
        b"\x1b]0;",
    ];

    fn stream() -> impl Strategy<Value = Vec<u8>> {
        let piece = prop_oneof![
            100 => any::<[u8; 3]>().prop_map(|choices| [&[super::SECRET], &choices[..]].concat()),
            200 => select(PIECES).prop_map(<[u8]>::to_vec),
            30 => any::<u8>().prop_map(|byte| vec![byte]),
            1 => Just(vec![super::LONG_LINE]),
        ];
        prop::collection::vec(piece, 0..10).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(Config {
            cases: 500, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Config::default()
        })]

        #[test]
        fn no_part_of_a_secret_is_in_a_reply_or_a_file(choices in any::<[u8; 7]>(), bytes in stream()) {
            super::check(&[&choices[..], &bytes].concat());
        }
    }
}
