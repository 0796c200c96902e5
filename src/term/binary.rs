//! Tells binary output from text, early enough that none of it has been cleaned.

use super::glyph;
use super::scan::{self, is_odd};

/// How far text is delayed, and so how long after its first byte binary output may show itself.
const DELAY: usize = 2048;
/// The stretch of bytes that is judged together.
const SAMPLE: usize = 64;

/// Delays the stream a little, and watches it for binary output.
#[derive(Clone, Default)]
pub struct Gate {
    held: Vec<u8>,
}

impl Gate {
    /// Passes on what is surely text. If binary output begins, returns it, from its first byte to
    /// the end of `bytes`, in two parts.
    pub fn feed<'a>(&mut self, bytes: &'a [u8], text: &mut impl FnMut(&[u8])) -> Option<(Vec<u8>, &'a [u8])> {
        let Some(end) = self.find_evidence(bytes) else {
            let passed = self.delay(bytes, text);
            text(passed);
            return None;
        };
        let passed = self.delay(&bytes[..end], text);
        text(passed);
        let binary = self.held.split_off(binary_start(&self.held));
        self.release(text);
        Some((binary, &bytes[end..]))
    }

    /// Passes on all that is held as text.
    pub fn release(&mut self, text: &mut impl FnMut(&[u8])) {
        text(&self.held);
        self.held.clear();
    }

    /// Takes `bytes` that are known to be text. Passes on what it held before them, as far as that
    /// is due, and returns the part of them that is due next.
    pub fn delay<'a>(&mut self, bytes: &'a [u8], text: &mut impl FnMut(&[u8])) -> &'a [u8] {
        let excess = (self.held.len() + bytes.len()).saturating_sub(DELAY);
        let from_held = excess.min(self.held.len());
        let (passed, kept) = bytes.split_at(excess - from_held);
        text(&self.held[..from_held]);
        self.held.drain(..from_held);
        self.held.extend_from_slice(kept);
        passed
    }

    /// The end of the first sample that is binary. Only samples that end in an odd byte count.
    fn find_evidence(&self, bytes: &[u8]) -> Option<usize> {
        scan::find_odd(bytes, &|index| self.ends_in_binary(&bytes[..=index])).map(|index| index + 1)
    }

    fn ends_in_binary(&self, bytes: &[u8]) -> bool {
        match bytes.last_chunk::<SAMPLE>() {
            Some(sample) => is_binary(sample),
            None => is_binary(&[last(&self.held, SAMPLE - bytes.len()), bytes].concat()),
        }
    }
}

/// NULs alone may separate names, a few controls may separate fields, and invalid UTF-8 alone may
/// be Latin-1. It takes a crowd of one sort, or two sorts together.
#[inline]
fn is_binary(sample: &[u8]) -> bool {
    let count =
        |bytes: &[u8], test: fn(u8) -> bool| -> u8 { bytes.iter().map(|&byte| u8::from(test(byte))).sum() };
    let nuls = count(sample, |byte| byte == 0);
    let last_nuls = count(last(sample, 8), |byte| byte == 0);
    if last_nuls == 8 || nuls >= 28 {
        return true;
    }
    if count(sample, is_odd) == nuls && last_nuls < 3 {
        return false;
    }
    let odd = sample.iter().filter(|&&byte| is_odd(byte));
    let kinds = odd.fold(0u32, |seen, byte| seen | 1 << byte).count_ones();
    let chunks = from_boundary(sample).utf8_chunks();
    match chunks.map(|chunk| chunk.invalid().len()).sum() {
        0usize => kinds >= 10,
        1..6 => kinds >= 3 || last_nuls >= 3,
        _ => kinds >= 2 || last_nuls >= 3,
    }
}

/// Where the binary output that ends `held` began: at the line of the first byte that is not text.
fn binary_start(held: &[u8]) -> usize {
    let aligned = from_boundary(held);
    let valid = aligned.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let text_len = valid.bytes().position(is_odd).unwrap_or(valid.len());
    let text = &held[..held.len() - aligned.len() + text_len];
    memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1)
}

fn last(bytes: &[u8], len: usize) -> &[u8] {
    &bytes[bytes.len().saturating_sub(len)..]
}

/// Skips the remains of a character that a full sample or delay has cut in two.
fn from_boundary(bytes: &[u8]) -> &[u8] {
    let was_cut = matches!(bytes.len(), SAMPLE | DELAY);
    if was_cut { &bytes[glyph::remains_len(bytes)..] } else { bytes }
}
