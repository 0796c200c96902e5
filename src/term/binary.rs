//! Detects binary output before any of it has been cleaned as if it were text.

use super::glyph;
use super::scan::{self, is_unusual_control};

/// How many bytes are held back. Binary output stays intact if it is detected within this many
/// bytes of its start.
const DELAY: usize = 2048;
/// How many consecutive bytes are examined to decide whether output is binary.
const SAMPLE: usize = 64;

/// Delays the stream a little, and watches it for binary output.
#[derive(Clone, Default)]
pub struct BinaryDetector {
    held: Vec<u8>,
}

impl BinaryDetector {
    /// Passes the bytes that are certainly text to `text`. If binary output begins, returns all of
    /// it so far in two parts: the part that was held back, and the rest of `bytes`.
    pub fn feed<'a>(
        &mut self,
        bytes: &'a [u8],
        text: &mut impl FnMut(&[u8]),
    ) -> Option<(Vec<u8>, &'a [u8])> {
        let Some(end) = self.find_binary_sample(bytes) else {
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

    /// Treats all the held bytes as text, and passes them on.
    pub fn release(&mut self, text: &mut impl FnMut(&[u8])) {
        text(&self.held);
        self.held.clear();
    }

    /// Adds `bytes`, which are known to be text, and holds back only the newest `DELAY` bytes.
    /// Older held bytes go to `text`. Returns the start of `bytes` that is not held, for the caller
    /// to pass on next.
    pub fn delay<'a>(&mut self, bytes: &'a [u8], text: &mut impl FnMut(&[u8])) -> &'a [u8] {
        let excess = (self.held.len() + bytes.len()).saturating_sub(DELAY);
        let from_held = excess.min(self.held.len());
        let (passed, kept) = bytes.split_at(excess - from_held);
        text(&self.held[..from_held]);
        self.held.drain(..from_held);
        self.held.extend_from_slice(kept);
        passed
    }

    /// Returns the offset just past the first sample that looks binary. Only samples that end in an
    /// unusual control byte are tested.
    fn find_binary_sample(&self, bytes: &[u8]) -> Option<usize> {
        scan::find_unusual_control(bytes, &|index| self.ends_in_binary(&bytes[..=index]))
            .map(|index| index + 1)
    }

    fn ends_in_binary(&self, bytes: &[u8]) -> bool {
        match bytes.last_chunk::<SAMPLE>() {
            Some(sample) => is_binary(sample),
            None => is_binary(&[last(&self.held, SAMPLE - bytes.len()), bytes].concat()),
        }
    }
}

/// Whether `sample` looks binary. One sign is not enough: NULs may separate names, a few control
/// bytes may separate fields, and invalid UTF-8 may be Latin-1. So this needs many NULs, many
/// different control bytes, or two signs together.
#[inline]
fn is_binary(sample: &[u8]) -> bool {
    let count = |bytes: &[u8], test: fn(u8) -> bool| -> u8 {
        bytes.iter().map(|&byte| u8::from(test(byte))).sum()
    };
    let nuls = count(sample, |byte| byte == 0);
    let last_nuls = count(last(sample, 8), |byte| byte == 0);
    if last_nuls == 8 || nuls >= 28 {
        return true;
    }
    if count(sample, is_unusual_control) == nuls && last_nuls < 3 {
        return false;
    }
    let unusual = sample.iter().filter(|&&byte| is_unusual_control(byte));
    let kinds = unusual.fold(0u32, |seen, byte| seen | 1 << byte).count_ones();
    let chunks = from_boundary(sample).utf8_chunks();
    match chunks.map(|chunk| chunk.invalid().len()).sum() {
        0usize => kinds >= 10,
        1..6 => kinds >= 3 || last_nuls >= 3,
        _ => kinds >= 2 || last_nuls >= 3,
    }
}

/// Returns where the binary output at the end of `held` began, which is taken to be the start of
/// the line with the first byte that is not text.
fn binary_start(held: &[u8]) -> usize {
    let aligned = from_boundary(held);
    let valid = aligned.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let text_len = valid.bytes().position(is_unusual_control).unwrap_or(valid.len());
    let text = &held[..held.len() - aligned.len() + text_len];
    memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1)
}

fn last(bytes: &[u8], len: usize) -> &[u8] {
    &bytes[bytes.len().saturating_sub(len)..]
}

/// A full sample or delay buffer may start in the middle of a character. This skips the rest of
/// that character.
fn from_boundary(bytes: &[u8]) -> &[u8] {
    let was_cut = matches!(bytes.len(), SAMPLE | DELAY);
    if was_cut { &bytes[glyph::leading_continuation_len(bytes)..] } else { bytes }
}
