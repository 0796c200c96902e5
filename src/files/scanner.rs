//! Moving through a stream by lines or bytes, within a time limit.

use std::io::{self, BufRead, BufReader, Read};
use std::time::Instant;

use crate::text::count_newlines;

/// Small enough to stay in the processor's cache between the read and the count.
const BUFFER: usize = 128 << 10;

/// As a number of lines or bytes, it sets no limit.
pub const ALL: u64 = u64::MAX;

/// A place in a file.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub newlines: u64,
    pub bytes: u64,
    is_within_line: bool,
}

impl Position {
    pub fn lines(self) -> u64 {
        self.newlines + u64::from(self.is_within_line)
    }
}

pub struct Scanner<R> {
    pub reader: BufReader<R>,
    pub at: Position,
    pub deadline: Instant,
}

impl<R: Read> Scanner<R> {
    pub fn new(stream: R, at: Position, deadline: Instant) -> Self {
        Self { reader: BufReader::with_capacity(BUFFER, stream), at, deadline }
    }

    /// Advances by `lines` or `bytes`, whichever comes first, or to the end, and passes those bytes
    /// to `see`. Returns false if time ran out first.
    pub fn pass(
        &mut self,
        mut lines: u64,
        mut bytes: u64,
        mut see: impl FnMut(&[u8]),
    ) -> io::Result<bool> {
        let start = self.at.bytes;
        while lines > 0 && bytes > 0 {
            let buffer = self.reader.fill_buf()?;
            let mut chunk = &buffer[..bytes.min(buffer.len() as u64) as usize];
            if chunk.is_empty() {
                break;
            }
            if self.at.bytes - start > BUFFER as u64 && Instant::now() >= self.deadline {
                return Ok(false);
            }
            let newlines = lines.min(count_newlines(chunk));
            if newlines == lines
                && let Some(last) = memchr::memchr_iter(b'\n', chunk).nth(lines as usize - 1)
            {
                chunk = &chunk[..=last];
            }
            see(chunk);
            let len = chunk.len();
            self.at = Position {
                newlines: self.at.newlines + newlines,
                bytes: self.at.bytes + len as u64,
                is_within_line: !chunk.ends_with(b"\n"),
            };
            lines -= newlines;
            bytes -= len as u64;
            self.reader.consume(len);
        }
        Ok(true)
    }

    pub fn skip(&mut self, lines: u64, bytes: u64) -> io::Result<bool> {
        self.pass(lines, bytes, |_| {})
    }

    pub fn is_at_end(&mut self) -> io::Result<bool> {
        Ok(self.reader.fill_buf()?.is_empty())
    }
}

/// The last bytes that were passed over. What is secret in a text depends on what came before it.
pub struct Recent {
    bytes: Vec<u8>,
    most: usize,
}

impl Recent {
    pub fn new(most: usize) -> Self {
        Self { bytes: Vec::new(), most }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        if chunk.len() >= self.most {
            self.bytes.clear();
        } else if self.bytes.len() >= self.most + self.most.min(4 << 20) {
            self.bytes.drain(..self.bytes.len() - self.most);
        }
        self.bytes.extend_from_slice(&chunk[chunk.len().saturating_sub(self.most)..]);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[self.bytes.len().saturating_sub(self.most)..]
    }
}
