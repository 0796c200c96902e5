//! The text that a person would have seen, from the bytes that a program wrote.

use std::mem;

use super::binary::BinaryDetector;
use super::cleaner::Cleaner;
use super::newline::Newline;
use super::parser::{MAX_STRING, Parser, Token};
use super::plain::BATCH;
use super::{Losses, Size, glyph, scan};

/// The state of clean-up at one moment. With the bytes from [`Checkpoint::OVERLAP`] before that
/// moment on, it holds all the text that may be lost later.
#[derive(Clone)]
pub struct Checkpoint(Box<Cleaner>);

impl Checkpoint {
    /// More than the binary detector and the parser can be holding back together.
    pub const OVERLAP: usize = 2 * MAX_STRING;

    /// What was dropped that is a loss only if the output is a file's.
    pub fn possible_losses(&self) -> Losses {
        self.0.possible_losses()
    }

    pub fn into_text(self) -> Vec<u8> {
        self.0.into_text_at_risk()
    }
}

/// Cleans a stream of terminal output, in bounded memory. The result does not depend on where reads
/// were split.
#[derive(Clone)]
pub struct Transcript {
    newline: Newline,
    detector: BinaryDetector,
    parser: Parser,
    cleaner: Cleaner,
    is_binary: bool,
    /// Whether a trailing CR of binary output is being held back. If an LF comes next, the terminal
    /// added that CR.
    holds_return: bool,
    /// Text that became final during `resize`, which has no `out` to emit it to. The next call
    /// emits it.
    backlog: Vec<u8>,
}

impl Transcript {
    /// Starts a transcript, without allocating.
    pub fn new(size: Size, newline: Newline) -> Self {
        Self {
            newline,
            detector: BinaryDetector::default(),
            parser: Parser::default(),
            cleaner: Cleaner::new(size, newline),
            is_binary: false,
            holds_return: false,
            backlog: Vec::new(),
        }
    }

    /// Takes more of the stream, and emits, in batches, text that can no longer change.
    pub fn feed(&mut self, bytes: &[u8], out: &mut dyn FnMut(&[u8])) {
        self.emit_backlog(out);
        if self.is_binary {
            return self.pass_through(bytes, out);
        }
        let parser = &mut self.parser;
        let cleaner = &mut self.cleaner;
        let (plain, bytes) = bytes.split_at(scan::plain_len(bytes));
        let plain = self.detector.delay(plain, &mut |text| clean(parser, cleaner, text, out));
        clean_plain(parser, cleaner, plain, out);
        match self.detector.feed(bytes, &mut |text| clean(parser, cleaner, text, out)) {
            None => self.cleaner.drain(out),
            Some((start, rest)) => {
                self.finish_text(out);
                self.is_binary = true;
                self.pass_through(&start, out);
                self.pass_through(rest, out);
            }
        }
    }

    /// Returns what [`flush`](Self::flush) would emit now, without changing anything.
    #[cfg(any(test, fuzzing))]
    pub fn pending(&self) -> Vec<u8> {
        let mut pending = Vec::new();
        self.clone().flush(&mut |text| pending.extend_from_slice(text));
        pending
    }

    /// Emits all text not yet emitted, while the stream goes on. Afterwards a line that grows
    /// yields only its new end, and a line that is redrawn is emitted again whole.
    pub fn flush(&mut self, out: &mut dyn FnMut(&[u8])) {
        self.release(out);
        if self.parser.is_in_string() {
            self.cleaner.accept(Token::Discarded, out);
        }
        self.cleaner.flush(out);
    }

    /// Emits everything, and starts afresh. Losses are kept until taken.
    pub fn finish(&mut self, out: &mut dyn FnMut(&[u8])) {
        self.release(out);
        self.finish_text(out);
        self.is_binary = false;
        if mem::take(&mut self.holds_return) {
            out(b"\r");
        }
    }

    /// Returns the losses since the last call. They are complete only after a flush or a finish.
    pub fn take_losses(&mut self) -> Losses {
        self.cleaner.take_losses()
    }

    /// Returns a checkpoint, after which the bytes so far are not needed to recover anything.
    /// Returns `None` if they are needed, because something has been lost already.
    pub fn checkpoint(&mut self) -> Option<Checkpoint> {
        if self.parser.hidden_len() > MAX_STRING {
            self.cleaner.accept(Token::Discarded, &mut |_| {});
            return None;
        }
        if !self.cleaner.settle_losses() {
            Some(Checkpoint(Box::new(self.cleaner.clone())))
        } else {
            None
        }
    }

    /// Follows a change in the terminal's size.
    pub fn resize(&mut self, size: Size) {
        let mut backlog = Vec::new();
        let mut out = |text: &[u8]| backlog.extend_from_slice(text);
        self.release(&mut out);
        self.cleaner.resize(size, &mut out);
        self.backlog = backlog;
    }

    fn emit_backlog(&mut self, out: &mut dyn FnMut(&[u8])) {
        if !self.backlog.is_empty() {
            out(&mem::take(&mut self.backlog));
        }
    }

    /// Cleans the bytes that the binary detector is still holding back.
    fn release(&mut self, out: &mut dyn FnMut(&[u8])) {
        self.emit_backlog(out);
        let parser = &mut self.parser;
        let cleaner = &mut self.cleaner;
        self.detector.release(&mut |text| clean(parser, cleaner, text, out));
    }

    fn finish_text(&mut self, out: &mut dyn FnMut(&[u8])) {
        self.parser.finish(&mut |token| self.cleaner.accept(token, out));
        self.cleaner.finish(out);
    }

    fn pass_through(&mut self, bytes: &[u8], out: &mut dyn FnMut(&[u8])) {
        match self.newline {
            _ if bytes.is_empty() => {}
            Newline::Bare => out(bytes),
            Newline::Translated => {
                for batch in bytes.chunks(BATCH) {
                    out(&self.untranslate(batch));
                }
            }
        }
    }

    fn untranslate(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut original = Vec::with_capacity(bytes.len() + 1);
        if self.holds_return {
            original.push(b'\r');
        }
        let mut start = 0;
        for newline in memchr::memchr_iter(b'\n', bytes) {
            original.extend_from_slice(&bytes[start..newline]);
            original.pop_if(|last| *last == b'\r');
            start = newline;
        }
        original.extend_from_slice(&bytes[start..]);
        self.holds_return = original.pop_if(|last| *last == b'\r').is_some();
        original
    }
}

/// Like `clean`, for `bytes` that are known to have no ESC, CR or BS, so that the parser need not
/// search them again.
fn clean_plain(
    parser: &mut Parser,
    cleaner: &mut Cleaner,
    bytes: &[u8],
    out: &mut dyn FnMut(&[u8]),
) {
    let (continuation, mut rest) = bytes.split_at(glyph::leading_continuation_len(bytes));
    clean(parser, cleaner, continuation, out);
    if parser.is_idle() {
        let text;
        (text, rest) = rest.split_at(rest.len() - glyph::unfinished_len(rest));
        cleaner.accept(Token::Text(text), out);
    }
    clean(parser, cleaner, rest, out);
}

fn clean(parser: &mut Parser, cleaner: &mut Cleaner, mut bytes: &[u8], out: &mut dyn FnMut(&[u8])) {
    /// The least input for which a fast path is worth starting, and the most that is parsed before
    /// the next try.
    const CHUNK: usize = 2048;
    /// A display that has just been skipped is likely to go on after a few lines.
    const SHORT_CHUNK: usize = 128;
    let mut chunk_len = CHUNK;
    while !bytes.is_empty() {
        let is_fast = bytes.len() >= CHUNK && parser.is_idle();
        let used = match bytes[0] {
            _ if !is_fast => 0,
            b'\r' => cleaner.overdrawn_len(bytes),
            _ => cleaner.accept_lines(bytes, out),
        };
        chunk_len = if used > 0 && bytes[0] == b'\r' {
            SHORT_CHUNK
        } else {
            CHUNK.min(chunk_len + SHORT_CHUNK / 4)
        };
        let rest = &bytes[used..];
        // Frames can be skipped only from a CR, so the chunk ends before one if that is near.
        let after = rest.get(chunk_len..).unwrap_or_default();
        let more = memchr::memchr(b'\r', &after[..after.len().min(CHUNK / 4)]).unwrap_or(0);
        let chunk = &rest[..rest.len().min(chunk_len + more)];
        parser.feed(
            chunk,
            #[inline(always)]
            |token| cleaner.accept(token, out),
        );
        bytes = &rest[chunk.len()..];
    }
}
