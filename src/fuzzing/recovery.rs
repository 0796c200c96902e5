//! Nothing is lost: all text is in a reply or in a file that a reply names, unless it was a frame
//! of a progress display.
//!
//! Each piece of text is a letter that occurs only once, so no other text can stand in for it.

use std::collections::HashSet;

use super::files::Files;
use super::input::{Input, reads};
use crate::capture::{Pipeline, unobserved};
use crate::options::Settings;
use crate::output::{Context, Limits};
use crate::term::{Newline, Size};

/// Stands for a progress display that erases itself.
const DISPLAY: u8 = b'%';
/// Stands for more colour codes than the pipeline holds in memory.
const FLOOD: u8 = 0xff;
/// Stands for a reply in the middle of the stream, as a session makes.
const REPLY: u8 = 0xfe;

/// These could turn a line into a frame, or a control string into a title or a query.
const LEFT_OUT: &[u8] = b"/.#=gfqRk";

/// Takes five bytes of choices, then the stream.
pub fn check(input: &[u8]) {
    let mut input = Input(input);
    let size = Size { cols: input.pick(&[120, 4, 9, 20]), rows: input.pick(&[40, 2, 3, 6]) };
    let newline = input.pick(&[Newline::Bare, Newline::Translated]);
    let seed = input.byte();
    let limits = Limits::new(input.amount(), 50_000);
    let settings = Settings { limits, ..Settings::default() };
    let files = Files::default();
    let mut pipeline = Pipeline::new(&settings, None, files.create(), size, newline);
    let mut letters = Letters::default();
    let mut replies = String::new();
    let mut parts = input.0.split(|byte| *byte == REPLY).peekable();
    while let Some(part) = parts.next() {
        let stream = letters.expand(part);
        // A flood in tiny reads would take too long.
        let seed = if stream.len() > 100_000 { 12 } else { seed };
        for read in reads(&stream, seed) {
            pipeline.feed(read, unobserved);
        }
        if parts.peek().is_some() {
            pipeline.flush(unobserved)
        } else {
            pipeline.finish(unobserved)
        }
        replies += &pipeline.reply(&settings, Context::default()).to_string();
        pipeline.restart(&settings, files.create());
    }
    let named = files.contents(|path| replies.contains(path)).concat();
    let found: HashSet<_> =
        replies.chars().chain(String::from_utf8_lossy(&named).chars()).collect();
    let lost: String = letters.used.iter().filter(|letter| !found.contains(letter)).collect();
    assert!(lost.is_empty(), "{lost} is lost from {replies:?}");
}

#[derive(Default)]
struct Letters {
    used: Vec<char>,
    has_flooded: bool,
}

impl Letters {
    fn expand(&mut self, payload: &[u8]) -> Vec<u8> {
        let mut stream = Vec::new();
        for &byte in payload.iter().filter(|byte| !LEFT_OUT.contains(byte)) {
            match byte {
                DISPLAY => stream.extend_from_slice(b"\r\n\x1b[2K1%\r2%\r\x1b[2K"),
                FLOOD if !std::mem::replace(&mut self.has_flooded, true) => {
                    stream.extend(b"\x1b[0;0;0;0;0;0;0m".repeat(20_000))
                }
                b']' => stream.extend_from_slice(b"]99"),
                0x80.. => {
                    // Canadian syllabics take one column, and CJK ideographs two.
                    let count = self.used.len() as u32;
                    let first = if byte % 4 > 0 && count < 600 { 0x1401 } else { 0x4e00 };
                    let letter = char::from_u32(first + count).expect("inputs are short");
                    self.used.push(letter);
                    stream.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
                }
                _ => stream.push(byte),
            }
        }
        stream
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    /// Sequences that programs really send. A broken one would count as a loss, and so save
    /// everything.
    const PIECES: &[&[u8]] = &[
        b"\r",
        b"\r",
        b"\n",
        b"\r\n",
        b"\x08",
        b" ",
        b"\t",
        b"1",
        b",",
        b"%",
        b"\xfe",
        b"\x1b7",
        b"\x1b8",
        b"\x1bM",
        b"\x1bD",
        b"\x1bc",
        b"\x1b[?7l",
        b"\x1b[4h",
        b"\x1b[?1049h",
        b"\x1b[?1049l",
        b"\x1b[H",
        b"\x1b[K",
        b"\x1b[2K",
        b"\x1b[J",
        b"\x1b[A",
        b"\x1b[1;2r",
        b"\x1b[31m",
        b"\x1b[?2004h",
    ];

    fn stream() -> impl Strategy<Value = Vec<u8>> {
        let csi = (0..4, select(&b"@ABCDEFGHIJKLMPSTXZbd"[..]))
            .prop_map(|(count, action)| format!("\x1b[{count}{}", char::from(action)).into_bytes());
        let piece = prop_oneof![
            400 => prop::collection::vec(0x80..0x90u8, 1..6),
            800 => select(PIECES).prop_map(<[u8]>::to_vec),
            300 => csi,
            10 => any::<u8>().prop_map(|byte| vec![byte]),
            1 => Just(vec![super::FLOOD]),
        ];
        prop::collection::vec(piece, 0..16).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(Config {
            cases: 2000, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Config::default()
        })]

        #[test]
        fn all_text_is_in_a_reply_or_in_a_file_that_it_names(choices in any::<[u8; 5]>(), bytes in stream()) {
            super::check(&[&choices[..], &bytes].concat());
        }
    }
}
