//! A reader that truncates very long lines, so that the searcher's memory is bounded.

use std::io::{self, Read};

pub struct LineCutter<R, F> {
    stream: R,
    longest: usize,
    /// Returns whether the deadline has passed. It is checked before each read, because skipping
    /// the rest of a line can take any amount of time.
    is_past_deadline: F,
    /// How many bytes of the current line have been passed on.
    line_len: usize,
    pub has_cut: bool,
}

impl<R, F> LineCutter<R, F> {
    pub fn new(stream: R, longest: usize, is_past_deadline: F) -> Self {
        Self { stream, longest, is_past_deadline, line_len: 0, has_cut: false }
    }
}

impl<R: Read, F: Fn() -> bool> Read for LineCutter<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // With reads no longer than `longest`, only the first line of a chunk can be too long.
        let most = buffer.len().min(self.longest);
        let buffer = &mut buffer[..most];
        loop {
            if (self.is_past_deadline)() {
                return Err(io::ErrorKind::TimedOut.into());
            }
            let read = self.stream.read(buffer)?;
            let line_end = memchr::memchr(b'\n', &buffer[..read]).unwrap_or(read);
            let kept = line_end.min(self.longest - self.line_len);
            if kept < line_end {
                self.has_cut = true;
                buffer.copy_within(line_end..read, kept);
            }
            let len = read - (line_end - kept);
            self.line_len = memchr::memrchr(b'\n', &buffer[..len])
                .map_or(self.line_len + len, |at| len - at - 1);
            if len > 0 || read == 0 {
                return Ok(len);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_ends_of_long_lines_are_dropped() {
        let mut cutter = LineCutter::new(&b"ab\n1234\n123456789012\n\n12345"[..], 4, || false);
        assert_eq!(io::read_to_string(&mut cutter).unwrap(), "ab\n1234\n1234\n\n1234");
        assert!(cutter.has_cut);
    }
}
