//! The lines that a reply could still need, held in bounded memory.

use std::collections::VecDeque;

use memchr::{memchr, memrchr};

/// How many bytes are kept from each end of a long line. More is kept only of the first long line
/// in the head and the last one in the tail.
pub(crate) const EDGE: usize = 200;

/// One line of the output, without its newline.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    /// If the line is held whole, `start` and `end` are each the entire line.
    pub start: &'a [u8],
    pub end: &'a [u8],
    pub len: u64,
    pub has_newline: bool,
}

impl<'a> Line<'a> {
    pub fn whole(bytes: &'a [u8]) -> Self {
        let text = bytes.strip_suffix(b"\n").unwrap_or(bytes);
        Self {
            start: text,
            end: text,
            len: text.len() as u64,
            has_newline: text.len() < bytes.len(),
        }
    }

    pub fn is_whole(&self) -> bool {
        self.start.len() as u64 == self.len
    }

    fn weight(&self) -> usize {
        if self.is_whole() { self.start.len() + usize::from(self.has_newline) } else { 2 * EDGE }
    }
}

/// The start and the end of a line that is too long ever to be shown whole.
#[derive(Clone, Debug, Default)]
struct LongLine {
    start: Vec<u8>,
    end: Vec<u8>,
    len: u64,
}

impl LongLine {
    fn ends(&self, each: usize, has_newline: bool) -> Line<'_> {
        let start = each.min(self.start.len());
        let end = self.end.len().saturating_sub(each);
        Line { start: &self.start[..start], end: &self.end[end..], len: self.len, has_newline }
    }

    fn narrowed(&self, each: usize) -> Self {
        let line = self.ends(each, true);
        Self { start: line.start.to_vec(), end: line.end.to_vec(), len: self.len }
    }
}

#[derive(Clone, Debug)]
enum Piece {
    Lines(Vec<u8>),
    LongLine(LongLine),
}

#[derive(Clone, Debug, Default)]
struct Pieces {
    list: VecDeque<Piece>,
    weight: usize,
}

impl Pieces {
    fn push_lines(&mut self, lines: &[u8]) {
        self.weight += lines.len();
        match self.list.back_mut() {
            Some(Piece::Lines(last)) => last.extend_from_slice(lines),
            _ => self.list.push_back(Piece::Lines(lines.to_vec())),
        }
    }

    fn push_long_line(&mut self, long_line: LongLine) {
        self.weight += 2 * EDGE;
        self.list.push_back(Piece::LongLine(long_line));
    }

    fn last_long_line(&mut self) -> Option<&mut LongLine> {
        self.list.iter_mut().rev().find_map(|piece| match piece {
            Piece::LongLine(long_line) => Some(long_line),
            Piece::Lines(_) => None,
        })
    }

    /// Drops the oldest bytes, leaving at least `keep`.
    fn trim(&mut self, keep: usize) {
        while let excess @ 1.. = self.weight.saturating_sub(keep) {
            let only = self.list.len() == 1;
            match self.list.front_mut() {
                Some(Piece::Lines(lines)) if lines.len() > excess || only => {
                    lines.drain(..excess);
                    self.weight -= excess;
                    return;
                }
                Some(Piece::Lines(lines)) => self.weight -= lines.len(),
                Some(Piece::LongLine(_)) if excess >= 2 * EDGE => self.weight -= 2 * EDGE,
                _ => return,
            }
            self.list.pop_front();
        }
    }

    fn lines(&self) -> impl DoubleEndedIterator<Item = Line<'_>> {
        self.list.iter().flat_map(|piece| {
            let (lines, long_line) = match piece {
                Piece::Lines(lines) => (lines.as_slice(), None),
                Piece::LongLine(long_line) => (&[][..], Some(long_line.ends(usize::MAX, true))),
            };
            lines.split_inclusive(|byte| *byte == b'\n').map(Line::whole).chain(long_line)
        })
    }
}

/// The first and the last lines of a stream. About twice the byte limit is kept at each end.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    /// The longest line that is stored whole. A longer one is stored as a `LongLine`.
    longest: usize,
    /// `head()` and `tail()` yield lines up to this total weight, even if more are stored, so that
    /// what is shown does not depend on when old lines were dropped.
    max_weight: usize,
    head: Pieces,
    tail: Pieces,
    /// The line that has no newline yet. Until it is longer than `longest`, `start` holds all of
    /// it.
    open: LongLine,
}

impl Window {
    pub fn new(max_bytes: usize) -> Self {
        let longest = max_bytes.max(2 * EDGE);
        let (head, tail, open) = Default::default();
        Self { longest, max_weight: 2 * longest + 2, head, tail, open }
    }

    pub fn push(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.open.len == 0 {
                let (lines, rest) = bytes.split_at(self.ordinary_lines(bytes));
                self.push_lines(lines);
                bytes = rest;
            }
            let newline = memchr(b'\n', bytes);
            self.extend_open(&bytes[..newline.unwrap_or(bytes.len())]);
            let Some(newline) = newline else { return };
            self.close_open();
            bytes = &bytes[newline + 1..];
        }
    }

    /// Returns the length of the complete lines before the first long line. It jumps ahead up to
    /// `longest` bytes at a time, and so does not visit each line.
    fn ordinary_lines(&self, bytes: &[u8]) -> usize {
        let mut len = 0;
        while let Some(newline) =
            memrchr(b'\n', &bytes[len..bytes.len().min(len + self.longest + 1)])
        {
            len += newline + 1;
        }
        len
    }

    fn push_lines(&mut self, lines: &[u8]) {
        if lines.is_empty() {
            return;
        }
        let keep = self.max_weight + 1;
        if self.head.weight < keep {
            self.head.push_lines(&lines[..lines.len().min(keep - self.head.weight)]);
        }
        if lines.len() >= keep {
            self.tail.trim(0);
        }
        self.tail.push_lines(&lines[lines.len().saturating_sub(keep)..]);
        self.trim_tail();
    }

    fn trim_tail(&mut self) {
        // Trimming moves bytes, so the tail may grow past its size first. One trim then serves many
        // small pushes.
        if self.tail.weight > self.max_weight + self.longest {
            self.tail.trim(self.max_weight + 1);
        }
    }

    fn extend_open(&mut self, bytes: &[u8]) {
        let LongLine { start, end, len } = &mut self.open;
        *len += bytes.len() as u64;
        start.extend_from_slice(&bytes[..bytes.len().min(self.longest - start.len())]);
        end.extend_from_slice(&bytes[bytes.len().saturating_sub(self.longest / 2)..]);
        if end.len() > self.longest {
            end.drain(..end.len() - self.longest / 2);
        }
    }

    fn close_open(&mut self) {
        let mut line = std::mem::take(&mut self.open);
        if line.len <= self.longest as u64 {
            line.start.push(b'\n');
            return self.push_lines(&line.start);
        }
        let wide = self.longest / 2;
        if self.head.weight <= self.max_weight {
            let each = if self.head.last_long_line().is_some() { EDGE } else { wide };
            self.head.push_long_line(line.narrowed(each));
        }
        if let Some(earlier) = self.tail.last_long_line() {
            *earlier = earlier.narrowed(EDGE);
        }
        self.tail.push_long_line(line.narrowed(wide));
        self.trim_tail();
    }

    fn open_line(&self) -> Option<Line<'_>> {
        match self.open.len {
            0 => None,
            len if len <= self.longest as u64 => Some(Line::whole(&self.open.start)),
            _ => Some(self.open.ends(self.longest / 2, false)),
        }
    }

    pub fn has_open_line(&self) -> bool {
        self.open.len > 0
    }

    /// The first lines, in order.
    pub fn head(&self) -> impl Iterator<Item = Line<'_>> {
        self.up_to_max_weight(self.head.lines().chain(self.open_line()))
    }

    /// The last lines, the last one first.
    pub fn tail(&self) -> impl Iterator<Item = Line<'_>> {
        self.up_to_max_weight(self.tail.lines().chain(self.open_line()).rev())
    }

    fn up_to_max_weight<'a>(
        &self,
        lines: impl Iterator<Item = Line<'a>>,
    ) -> impl Iterator<Item = Line<'a>> {
        let max_weight = self.max_weight;
        let mut weight = 0;
        lines.take_while(move |line| {
            weight += line.weight();
            weight <= max_weight
        })
    }
}
