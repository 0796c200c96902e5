//! Binary output, and text that only resembles it.

use super::{clean_as, numbered_lines};
use crate::term::{Losses, Newline};

fn noise(seed: u64, len: usize) -> Vec<u8> {
    let step = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    let states = std::iter::successors(Some(seed), step).skip(2);
    states.map(|state| (state >> 56) as u8).take(len).collect()
}

fn samples() -> Vec<Vec<u8>> {
    let mut samples = vec![
        b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0>\0\x1b[2J\r\x08".to_vec(),
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x08".to_vec(),
        b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\xc8\xe4\x02\0zzo\xed\x03\0\0\0".to_vec(),
        b"\xff\xfeh\0i\0\r\0\n\0".to_vec(),
        [&b"a\x1b[1mb\rc\x08"[..], &[0; 92], b"0000644\0\r"].concat(),
    ];
    samples.extend((0..100).map(|seed| noise(seed, 600)));
    samples
}

#[test]
fn binary_output_is_whole_from_its_first_byte() {
    for sample in samples() {
        assert_eq!(clean_as(Newline::Bare, &sample), (sample, Losses::default()));
    }
}

#[test]
fn text_before_binary_output_is_still_cleaned() {
    let lines = numbered_lines(700, "\n");
    for sample in samples() {
        let input = [lines.as_bytes(), b"1%\r\x1b[1m2%\x1b[m\n", &sample].concat();
        assert_eq!(
            clean_as(Newline::Bare, &input).0,
            [lines.as_bytes(), b"2%\n", &sample].concat()
        );
    }
}

#[test]
fn binary_output_loses_the_returns_that_a_terminal_added() {
    for sample in samples() {
        let lines: Vec<_> = sample.split(|&byte| byte == b'\n').collect();
        assert_eq!(clean_as(Newline::Translated, &lines.join(&b"\r\n"[..])).0, sample);
    }
}

#[test]
fn separators_and_latin_1_do_not_stop_the_cleaning() {
    for unit in
        [&b"./a\0"[..], b"./caf\xe9\0", b"a\x1fb\x1fc\x1e\n", b"\x01\x02$ ", b"hash\0\0\0name\n"]
    {
        let text = unit.repeat(50);
        let input = [&text[..], b"\x1b[31mred"].concat();
        assert_eq!(clean_as(Newline::Bare, &input).0, [&text[..], b"red"].concat());
    }
}
