//! Marks: the control strings that a session's shell prints where a command begins and ends, and
//! the parser that finds them in its output.

use bytes::{Buf, Bytes, BytesMut};

/// The length of the longest mark without its prefix, which is `E255` and a BEL.
const LONGEST_BODY: usize = 5;

/// The same for a piece of a report.
const LONGEST_REPORT_BODY: usize = 1024;

/// Output that ends in this many bytes of a private text is held back until more arrives. Fewer
/// could be the end of a program's prompt. Bash prints each such text in one write, so it is rarely
/// split at all.
const SURE_START: usize = 12;

/// Which of the shell's own streams do not lead to the terminal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Redirected {
    pub output: bool,
    pub errors: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segment {
    Output(Bytes),
    /// A command from `exec` starts.
    Begin,
    /// A command that was typed starts, or needs another line.
    Typed,
    /// Comes just before `End`.
    Redirected(Redirected),
    /// The shell is back at its prompt, with this status.
    End(u8),
    /// The mark in the prompt string, with the status. It normally follows `End`, but comes alone
    /// if the command removed the prompt hook.
    Prompt(u8),
    /// The rest come only from a shell behind `--via`.
    Report(ReportPart),
    /// The shell exits, with this status.
    Leaving(u8),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReportPart {
    First(Bytes),
    Next(Bytes),
    End,
}

/// Splits a terminal's output at the marks of one shell. The marks hold a random number, so no
/// output has one by chance.
#[derive(Debug)]
pub struct Marks {
    prefix: String,
    /// What the shell prints of tailcap's own workings, and what to show in its place.
    private: Vec<(String, &'static str)>,
    unread: BytesMut,
}

impl Marks {
    pub fn new(nonce: u64) -> Self {
        Self {
            prefix: format!("\x1b]7770;{nonce:016x};"),
            private: Vec::new(),
            unread: BytesMut::new(),
        }
    }

    /// Replaces the first text of each pair with the second, wherever the shell prints it.
    pub fn hiding(self, private: Vec<(String, &'static str)>) -> Self {
        Self { private, ..self }
    }

    /// What each mark starts with, after its ESC.
    pub fn start(&self) -> &str {
        &self.prefix[1..]
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.unread.extend_from_slice(bytes);
    }

    /// Returns the next mark or run of output. Bytes that may be the start of a mark are held back
    /// until more arrive.
    pub fn next_segment(&mut self) -> Option<Segment> {
        let prefix = self.prefix.as_bytes();
        let output_len = memchr::memmem::find(&self.unread, prefix).unwrap_or_else(|| {
            let private = self.private.iter().map(|(text, _)| self.unfinished(text, SURE_START));
            self.unread.len() - private.fold(self.unfinished(&self.prefix, 1), usize::max)
        });
        if output_len > 0 {
            let output = self.unread.split_to(output_len).freeze();
            return Some(Segment::Output(self.private.iter().fold(output, replace)));
        }
        let rest = self.unread.strip_prefix(prefix);
        let Some(rest) = rest else {
            if self.unread.is_empty() {
                // An idle session keeps no buffer.
                self.unread = BytesMut::new();
            }
            return None;
        };
        let longest =
            if matches!(rest, [b'S' | b'C', ..]) { LONGEST_REPORT_BODY } else { LONGEST_BODY };
        let bell = rest.iter().take(longest).position(|byte| *byte == 7);
        let status = |digits| str::from_utf8(digits).ok()?.parse().ok();
        let mark = match bell.map(|bell| &rest[..bell]) {
            None if rest.len() < longest => return None,
            Some(b"B") => Some(Segment::Begin),
            Some(b"T") => Some(Segment::Typed),
            Some([b'R', streams @ b'0'..=b'3']) => Some(Segment::Redirected(Redirected {
                output: streams & 1 != 0,
                errors: streams & 2 != 0,
            })),
            Some([b'E', digits @ ..]) => status(digits).map(Segment::End),
            Some([b'P', digits @ ..]) => status(digits).map(Segment::Prompt),
            Some([b'X', digits @ ..]) => status(digits).map(Segment::Leaving),
            Some([b'S', text @ ..]) => {
                Some(Segment::Report(ReportPart::First(Bytes::copy_from_slice(text))))
            }
            Some([b'C', text @ ..]) => {
                Some(Segment::Report(ReportPart::Next(Bytes::copy_from_slice(text))))
            }
            Some(b"Z") => Some(Segment::Report(ReportPart::End)),
            _ => None,
        };
        let Some((mark, bell)) = mark.zip(bell) else {
            return Some(Segment::Output(self.unread.split_to(prefix.len()).freeze()));
        };
        self.unread.advance(prefix.len() + bell + 1);
        Some(mark)
    }

    /// How many bytes at the end are the start of `text`, if at least `least` are.
    fn unfinished(&self, text: &str, least: usize) -> usize {
        (least..text.len())
            .rev()
            .find(|len| self.unread.ends_with(&text.as_bytes()[..*len]))
            .unwrap_or(0)
    }

    /// Returns the bytes that were held back. Call it when no more output will come.
    pub fn take_rest(&mut self) -> Bytes {
        let rest = self.unread.split().freeze();
        // An unfinished report may hold secrets.
        if rest.starts_with(self.prefix.as_bytes()) { Bytes::new() } else { rest }
    }
}

fn replace(output: Bytes, (private, shown): &(String, &str)) -> Bytes {
    let mut replaced = Vec::new();
    let mut from = 0;
    for at in memchr::memmem::find_iter(&output, private) {
        replaced.extend([&output[from..at], shown.as_bytes()].concat());
        from = at + private.len();
    }
    if from == 0 { output } else { [&replaced, &output[from..]].concat().into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_found_wherever_reads_are_split() {
        let prefix = Marks::new(7).prefix;
        let foreign = Marks::new(8).prefix;
        let stream =
            format!("a{prefix}B\x07b\x1b[m{foreign}E1\x07{prefix}E255\x07{prefix}E9999\x07c\x1b");
        for size in 1..stream.len() {
            let mut marks = Marks::new(7);
            let mut seen = String::new();
            for chunk in stream.as_bytes().chunks(size) {
                marks.push(chunk);
                while let Some(piece) = marks.next_segment() {
                    match piece {
                        Segment::Output(bytes) => seen += str::from_utf8(&bytes).unwrap(),
                        mark @ (Segment::Redirected(_)
                        | Segment::Report(_)
                        | Segment::Leaving(_)
                        | Segment::Begin
                        | Segment::Typed
                        | Segment::End(_)
                        | Segment::Prompt(_)) => seen += &format!("<{mark:?}>"),
                    }
                }
            }
            assert_eq!(seen, format!("a<Begin>b\x1b[m{foreign}E1\x07<End(255)>{prefix}E9999\x07c"));
            assert_eq!(marks.take_rest(), "\x1b");
        }
    }
}
