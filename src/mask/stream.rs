//! Masking a stream, however it is split.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use super::hit::{End, Hit};
use super::scan::run_len;
use super::secrets::{Memory, Secrets};
use super::tally::{Tally, replace};

/// A line is held back until it ends, or until this much of it is waiting.
const MOST_HELD: usize = 32 * 1024;

/// In a longer line, a search sees this much on either side of the text that is passed on.
const MARGIN: usize = 4 * 1024;

/// Passes a stream on with markers in place of its secrets, in bounded memory.
#[derive(Clone)]
pub struct Masker {
    secrets: Arc<Secrets>,
    /// The line that has no newline yet, or the end of it if it is long.
    line: Vec<u8>,
    /// How much of `line` has been passed on. That part is kept to recognise a secret that goes on.
    released: usize,
    memory: Memory,
    /// Set while a secret goes on that is too long to keep in `line`.
    is_in_long_secret: bool,
    tally: Tally,
}

impl Masker {
    pub fn new(secrets: Arc<Secrets>) -> Self {
        let (line, memory, tally) = Default::default();
        Self { secrets, line, released: 0, memory, is_in_long_secret: false, tally }
    }

    /// Masks a text that is all there.
    pub fn mask(secrets: &Arc<Secrets>, text: &[u8]) -> (Vec<u8>, Tally) {
        let mut masker = Self::new(secrets.clone());
        let mut masked = Vec::with_capacity(text.len());
        let mut out = |piece: &[u8]| masked.extend_from_slice(piece);
        masker.feed(text, &mut out);
        masker.release_line(End::Line, &mut out);
        (masked, masker.tally)
    }

    pub fn secrets(&self) -> &Arc<Secrets> {
        &self.secrets
    }

    /// Masks these from now on, also in the text that is still held back.
    pub fn set_secrets(&mut self, secrets: Arc<Secrets>) {
        self.secrets = secrets;
        self.memory.plain.wrapped = None;
        self.memory.wide.wrapped = None;
    }

    /// The line that is not ended yet. It may hold the start of a secret.
    pub fn open_line(&self) -> &[u8] {
        &self.line
    }

    /// Goes on from the [`Masker::open_line`] of another masker, which has passed that line on.
    pub fn resume(&mut self, open_line: Vec<u8>) {
        self.released = open_line.len();
        self.line = open_line;
    }

    /// What has been masked since the last call.
    pub fn take_tally(&mut self) -> Tally {
        mem::take(&mut self.tally)
    }

    pub fn feed(&mut self, mut bytes: &[u8], out: &mut impl FnMut(&[u8])) {
        if self.is_in_long_secret {
            bytes = &bytes
                [run_len(bytes, |byte| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\''))..];
            self.is_in_long_secret = bytes.is_empty();
        }
        if !self.line.is_empty()
            && let Some(newline) = memchr::memchr(b'\n', bytes)
        {
            self.line.extend_from_slice(&bytes[..=newline]);
            let hits = self.secrets.find(&self.line, End::Line, &mut self.memory);
            emit(
                &self.line,
                mem::take(&mut self.released)..self.line.len(),
                &hits,
                &mut self.tally,
                out,
            );
            self.line.clear();
            bytes = &bytes[newline + 1..];
        }
        let (lines, rest) =
            bytes.split_at(memchr::memrchr(b'\n', bytes).map_or(0, |newline| newline + 1));
        if !lines.is_empty() {
            let hits = self.secrets.find(lines, End::Line, &mut self.memory);
            emit(lines, 0..lines.len(), &hits, &mut self.tally, out);
        }
        self.line.extend_from_slice(rest);
        if self.line.len() > MOST_HELD {
            self.release_most_of_line(out);
        }
    }

    /// Passes on what is held back, while the stream goes on. What could be the start of a secret
    /// is masked.
    pub fn flush(&mut self, out: &mut impl FnMut(&[u8])) {
        self.release_line(End::Pause, out);
    }

    /// Passes on what is held back, and starts afresh.
    pub fn finish(&mut self, out: &mut impl FnMut(&[u8])) {
        self.release_line(End::Stream, out);
        *self = Self { tally: self.take_tally(), ..Self::new(self.secrets.clone()) };
    }

    fn release_line(&mut self, end: End, out: &mut impl FnMut(&[u8])) {
        if self.released < self.line.len() {
            let hits = self.secrets.find(&self.line, end, &mut self.memory.clone());
            let part = mem::replace(&mut self.released, self.line.len())..self.line.len();
            emit(&self.line, part, &hits, &mut self.tally, out);
        }
    }

    fn release_most_of_line(&mut self, out: &mut impl FnMut(&[u8])) {
        let hits = self.secrets.find(&self.line, End::Line, &mut mem::take(&mut self.memory));
        let cut = self.released.max(self.line.len() - MARGIN);
        let across =
            hits.iter().map(|hit| &hit.range).find(|range| range.start < cut && cut < range.end);
        let cut = across.map_or(cut, |range| range.end);
        self.is_in_long_secret = across.is_some_and(|range| range.end == self.line.len());
        emit(&self.line, self.released..cut, &hits, &mut self.tally, out);
        self.line.drain(..cut - MARGIN);
        self.released = MARGIN;
    }
}

fn emit(
    text: &[u8],
    part: Range<usize>,
    hits: &[Hit],
    tally: &mut Tally,
    out: &mut impl FnMut(&[u8]),
) {
    if hits.is_empty() { out(&text[part]) } else { out(&replace(text, part, hits, tally)) }
}
