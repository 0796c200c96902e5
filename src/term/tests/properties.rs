//! Seeded properties over streams made of the pieces that programs write.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::transcribe;
use crate::term::{Losses, Newline, Screen, Size, Transcript};

const TEXT: &[&[u8]] = &[
    b"a",
    b"_",
    b" ",
    b"some longer text",
    b"\n",
    b"\n\n\n",
    b"\r\n",
    b"\t",
    b"\x07",
    b"\x0c",
    b"\xe6\x97\xa5",
    b"\xcc\x81",
    b"\xe2\x96\x88",
    b"\xff",
    b"\xe2\x82",
    b"\x80",
];
const CONTROLS: &[&[u8]] = &[
    b"\r",
    b"\r",
    b"\x08",
    b"\x1b",
    b"\x1b[",
    b"\x1b7",
    b"\x1b8",
    b"\x1bM",
    b"\x1bD",
    b"\x1bc",
    b"\x1b]0;",
    b"\x1b\\",
    b"\x1b(0",
    b"\x1b(B",
    b"\x1b[?7l",
    b"\x1b[?7h",
    b"\x1b[4h",
    b"\x1b[4l",
    b"\x1b[?1049hx\x1b[?1049l",
    b"\x1b[?1049h",
    b"\x1b[H",
    b"\x1b[K",
    b"\x1b[J",
];

fn text() -> impl Strategy<Value = Vec<u8>> {
    (select(TEXT), prop_oneof![9 => Just(1), 1 => 1..40usize])
        .prop_map(|(piece, count)| piece.repeat(count))
}

fn stream() -> impl Strategy<Value = Vec<u8>> {
    let csi = (0..5, 0..9, select(&b"@ABCDEFGHIJKLMPSTXZbdmrsu"[..])).prop_map(
        |(first, second, action)| {
            format!("\x1b[{first};{second}{}", char::from(action)).into_bytes()
        },
    );
    let piece = prop_oneof![
        100 => text(),
        40 => select(CONTROLS).prop_map(<[u8]>::to_vec),
        40 => csi,
        1 => (select(TEXT), 1..4000usize).prop_map(|(piece, count)| piece.repeat(count)),
    ];
    prop::collection::vec(piece, 0..80).prop_map(|pieces| pieces.concat())
}

/// Mostly text and colour codes, whole and broken.
fn colours() -> impl Strategy<Value = Vec<u8>> {
    const CODES: &[&[u8]] = &[
        b"\x1b[m",
        b"\x1b[0m",
        b"\x1b[38;5;208m",
        b"\x1b[4:3m",
        b"\x1b[K",
        b"[",
        b"m",
        b"K",
        b"12;",
    ];
    const OTHERS: &[&[u8]] =
        &[b"\x1b[1", b"\x1b[1K", b"\x1b[>4m", b"\x1b[2D", b"\x1b[1\r", &[b'1'; 300]];
    let piece = prop_oneof![
        300 => select(TEXT).prop_filter("no CR", |text| !text.contains(&b'\r')),
        300 => select(CODES),
        2 => select(OTHERS),
        1 => select(CONTROLS),
    ];
    prop::collection::vec(piece, 0..300).prop_map(|pieces| pieces.concat())
}

/// Progress displays of up to three rows, now and then with something else among their frames.
fn displays() -> impl Strategy<Value = Vec<u8>> {
    const STARTS: &[&str] = &["\r", "\r\x1b[K", "\r\x1b[2K", "\r\x1b[32m"];
    const FRAMES: &[&str] =
        &["5%", "10% ██", "3/9 \x1b[1mfiles\x1b[m", "7%\x1b[K", "⠋ a", "50% and more"];
    const OTHERS: &[&str] =
        &["\n", "word", "a,1", "\x1b[A", "\t", "日", "\x1b[4h", "\x1b[2K", "\r\n", "12"];
    const COUNTS: &[&str] = &["n 1 a", "n  22 a", "n 333 a"];
    let frame = (
        select(STARTS),
        select(FRAMES),
        select(COUNTS),
        prop::option::weighted(0.005, select(OTHERS)),
    );
    let shape = (1..4usize, select(&["\n", "\r\n"][..]), any::<bool>());
    (shape, prop::collection::vec(frame, 600..700)).prop_map(|((rows, newline, counts), frames)| {
        let frames: Vec<_> = frames
            .into_iter()
            .map(|(start, frame, count, other)| {
                [start, if counts { count } else { frame }, other.unwrap_or("")].concat()
            })
            .collect();
        let up = "\x1b[A".repeat(rows - 1);
        frames.chunks(rows).flat_map(|rows| (rows.join(newline) + &up).into_bytes()).collect()
    })
}

fn size() -> impl Strategy<Value = Size> {
    (2..24u16, 2..8u16).prop_map(|(cols, rows)| Size { cols, rows })
}

fn newline() -> impl Strategy<Value = Newline> {
    select(&[Newline::Bare, Newline::Translated][..])
}

proptest! {
    #![proptest_config(Config { failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

    #[test]
    fn where_reads_were_split_changes_nothing(
        bytes in stream(), size in size(), newline in newline(), len in 1..50usize,
    ) {
        // The padding is longer than the binary detector's delay, so the stream reaches the parser
        // in pieces and not all at the end.
        let bytes = [bytes, b"\x1b[m".repeat(700)].concat();
        let whole = transcribe(size, newline, [&bytes[..]]);
        prop_assert!(!whole.0.contains(&0x1b));
        prop_assert_eq!(transcribe(size, newline, bytes.chunks(len)), whole);
    }

    #[test]
    fn colour_is_stripped_as_the_parser_would(bytes in colours(), size in size()) {
        // Only long reads take the fast path.
        let bytes = [bytes, b"\x1b[m".repeat(1400)].concat();
        let parsed = transcribe(size, Newline::Bare, bytes.chunks(1));
        prop_assert_eq!(transcribe(size, Newline::Bare, [&bytes[..]]), parsed);
    }

    #[test]
    fn skipping_frames_gives_what_drawing_them_would(bytes in displays(), size in size(), newline in newline()) {
        // Only long reads take the fast path.
        let drawn = transcribe(size, newline, bytes.chunks(1000));
        prop_assert_eq!(transcribe(size, newline, [&bytes[..]]), drawn);
    }

    #[test]
    fn where_reads_were_split_changes_nothing_when_binary_follows(
        bytes in stream(), noise in prop::collection::vec(any::<u8>(), 0..200),
        newline in newline(), len in 1..100usize,
    ) {
        let bytes = [bytes, noise].concat();
        let whole = transcribe(Size::default(), newline, [&bytes[..]]);
        prop_assert_eq!(transcribe(Size::default(), newline, bytes.chunks(len)), whole);
    }

    #[test]
    fn plain_text_survives_flushes_and_resizes(
        steps in prop::collection::vec((text(), 0..8, size()), 0..60), first_size in size(),
    ) {
        let mut transcript = Transcript::new(first_size, Newline::Bare);
        let mut expected = Vec::new();
let mut emitted = Vec::new();
        let mut out = |text: &[u8]| emitted.extend_from_slice(text);
        for (text, action, size) in steps {
            expected.extend_from_slice(&text);
            transcript.feed(&text, &mut out);
            match action {
                0 | 1 => transcript.flush(&mut out),
                2 => transcript.resize(size),
                _ => {}
            }
        }
        transcript.finish(&mut out);
        prop_assert_eq!((emitted, transcript.take_losses()), (expected, Losses::default()));
    }

    #[test]
    fn a_second_flush_has_nothing_to_add(
        steps in prop::collection::vec((stream(), size()), 1..4), newline in newline(),
    ) {
        let mut transcript = Transcript::new(steps[0].1, newline);
        for (bytes, size) in steps {
            transcript.resize(size);
            transcript.feed(&bytes, &mut |_| {});
            transcript.flush(&mut |_| {});
            prop_assert_eq!(transcript.pending(), b"");
        }
    }

    #[test]
    fn the_screen_keeps_its_cursor_in_bounds(bytes in stream(), before in size(), after in size()) {
        let mut screen = Screen::new(before);
        screen.feed(&bytes);
        screen.resize(after);
        screen.feed(&bytes);
        let (row, col) = screen.cursor();
        prop_assert!(row <= after.rows.into() && col <= after.cols.into());
        prop_assert_eq!(screen.lines().len(), usize::from(after.rows));
    }
}
