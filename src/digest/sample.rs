//! The part of an output that a digest is chosen from, held in bounded memory.
//!
//! An ordinary output is held whole. Of a very long one, the sample has the start, the end, and the
//! surroundings of the lines that a quick search finds in between.

use memchr::{memchr, memchr_iter, memrchr};

use super::causes::Rules;
use super::own_rules::RuleFile;
use crate::command::CommandLine;
use crate::output::window::{Line, Window};
use crate::output::{Outcome, ReadAt, Room};
use crate::text::count_newlines;

/// The most bytes and lines that are held of each end.
const END: (u64, u64) = (1 << 20, 10_000);
const END_OF_FLOOD: (u64, u64) = (96 << 10, 2000);

/// Beyond this size, holding the ends is so far from holding everything that much less serves as
/// well.
const FLOOD_BYTES: u64 = 8 << 20;

/// How much is held of all that lies between the ends.
const MIDDLE_BYTES: usize = 512 << 10;
const MIDDLE_LINES: usize = 6000;

/// Of a longer line only the two ends are held, unless the reply itself can be longer.
const LONGEST_LINE: usize = 64 << 10;

/// The search reads no further than this, so that the reply does not depend on the machine's speed.
const SEARCHED_BYTES: u64 = 1 << 30;

/// A shorter stretch between two held ones is held too. So a gap in the sample is longer than any
/// gap marker.
const SHORTEST_GAP: u64 = 64;

const BLOCK: usize = 256 << 10;

/// Finds the lines worth holding in the middle of a long output.
pub trait Search {
    /// Sees each line of the output's start, before the search begins.
    fn learn(&mut self, _line: &[u8]) {}

    /// The first such line in `lines`.
    fn find(&mut self, lines: &[u8]) -> Option<Found>;

    /// Whether it has looked at as much as it may.
    fn is_exhausted(&self) -> bool {
        false
    }
}

/// The start of a line, and how many bytes to hold before and after that.
#[derive(Clone, Copy)]
pub struct Found {
    pub start: usize,
    pub before: u64,
    pub after: u64,
}

/// The output as the accumulator knows it.
pub struct Output<'a> {
    pub window: &'a Window,
    pub total_lines: u64,
    pub total_bytes: u64,
}

impl Output<'_> {
    /// The bytes and the lines that are held of each end.
    fn held_end(&self) -> (u64, u64) {
        if self.total_bytes > FLOOD_BYTES { END_OF_FLOOD } else { END }
    }
}

struct Entry {
    number: u64,
    len: u64,
    /// Where the line is in `Sample::text`. If that is less than `len`, it is the line's start and
    /// its end.
    at: u32,
    start_len: u32,
    end_len: u32,
    has_newline: bool,
}

impl Entry {
    fn full_len(&self) -> usize {
        self.len as usize + usize::from(self.has_newline)
    }
}

/// The start of a line.
#[derive(Clone, Copy)]
struct Position {
    offset: u64,
    number: u64,
}

#[derive(Default)]
pub struct Sample {
    text: Vec<u8>,
    entries: Vec<Entry>,
    /// The first and the last of the lines that were neither held nor searched, if there are any.
    pub unsearched: Option<(u64, u64)>,
}

impl Sample {
    /// Only the lines that the accumulator holds anyway.
    pub fn of_window(output: &Output) -> Self {
        let mut sample = Self::default();
        sample.complete_from_window(output);
        sample
    }

    /// `saved` may be shorter than the output, or empty. `room` is the most that a reply can show.
    pub fn of_saved(
        saved: &dyn ReadAt,
        output: &Output,
        search: &mut dyn Search,
        room: &Room,
    ) -> Self {
        let start = Position { offset: 0, number: 1 };
        let longest = LONGEST_LINE.max(room.bytes);
        let mut reader = Reader {
            saved,
            output,
            sample: Self::default(),
            held_to: start,
            longest,
            block: Vec::new(),
        };
        let (bytes, lines) = output.held_end();
        reader.hold(start, bytes.max(room.bytes as u64), lines.max(room.lines as u64));
        if reader.held_to.offset < output.total_bytes {
            (0..reader.sample.len())
                .for_each(|index| search.learn(reader.sample.line(index).start));
        }
        if let Some(end) = reader.search_middle(search) {
            reader.hold(end, u64::MAX, u64::MAX);
        }
        reader.sample.complete_from_window(output);
        reader.sample
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The line number, in the whole output, of the line at `index`.
    pub fn number(&self, index: usize) -> u64 {
        self.entries[index].number
    }

    /// The index of the line with this number, or else of the next line that is held.
    pub fn index_of(&self, number: u64) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&number, |entry| entry.number)
    }

    /// The length of each line, with its newline.
    pub fn lens(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().map(Entry::full_len)
    }

    pub fn bytes_of<'a>(&self, indices: impl IntoIterator<Item = &'a usize>) -> usize {
        indices.into_iter().map(|index| self.entries[*index].full_len()).sum()
    }

    /// Whether the line at `index` directly follows the one before it, or is the first of the
    /// output.
    pub fn follows_previous(&self, index: usize) -> bool {
        index.checked_sub(1).map_or(0, |previous| self.number(previous)) + 1 == self.number(index)
    }

    pub fn line(&self, index: usize) -> Line<'_> {
        let Entry { len, at, start_len, end_len, has_newline, .. } = self.entries[index];
        let (start, end) =
            self.text[at as usize..][..(start_len + end_len) as usize].split_at(start_len as usize);
        Line { start, end: if end.is_empty() { start } else { end }, len, has_newline }
    }

    fn push(&mut self, number: u64, line: Line) {
        let at = self.text.len() as u32;
        let end = if line.is_whole() { &[][..] } else { line.end };
        self.text.extend_from_slice(line.start);
        self.text.extend_from_slice(end);
        let start_len = line.start.len() as u32;
        let end_len = end.len() as u32;
        self.entries.push(Entry {
            number,
            len: line.len,
            at,
            start_len,
            end_len,
            has_newline: line.has_newline,
        });
    }

    fn last_number(&self) -> u64 {
        self.entries.last().map_or(0, |entry| entry.number)
    }

    /// Adds what the window has beyond the lines held so far, for an output that was not saved
    /// whole.
    fn complete_from_window(&mut self, output: &Output) {
        let held = self.last_number();
        for (number, line) in
            (1..=output.total_lines).zip(output.window.head()).filter(|(it, _)| *it > held)
        {
            self.push(number, line);
        }
        let missing = self.last_number() + 1..=output.total_lines;
        let last_lines: Vec<_> = missing.clone().rev().zip(output.window.tail()).collect();
        let unseen_end = last_lines.last().map_or(*missing.end(), |(number, _)| number - 1);
        let unseen_start = self.unsearched.map_or(*missing.start(), |(first, _)| first);
        if !missing.is_empty() {
            self.unsearched =
                Some((unseen_start, unseen_end)).filter(|(first, last)| first <= last);
        }
        for (number, line) in last_lines.into_iter().rev() {
            self.push(number, line);
        }
    }
}

struct Reader<'a> {
    saved: &'a dyn ReadAt,
    output: &'a Output<'a>,
    sample: Sample,
    /// The first line after those that are held.
    held_to: Position,
    longest: usize,
    block: Vec<u8>,
}

impl Reader<'_> {
    /// Holds the lines from `from` on, until one ends past `bytes` or there are `lines` of them.
    fn hold(&mut self, from: Position, bytes: u64, lines: u64) {
        let last_offset = from.offset.saturating_add(bytes);
        let last_number = from.number.saturating_add(lines);
        if from.offset >= self.held_to.offset + SHORTEST_GAP {
            self.held_to = from;
        }
        let is_done = |at: Position| at.offset >= last_offset || at.number >= last_number;
        let mut block = std::mem::take(&mut self.block);
        // The buffer holds any line that is to be held whole.
        block.resize((self.longest + 1).min(self.output.total_bytes as usize + 1), 0);
        while !is_done(self.held_to) && self.held_to.offset < self.output.total_bytes {
            let len = self.saved.read_at(self.held_to.offset, &mut block);
            let mut start = 0;
            for newline in memchr_iter(b'\n', &block[..len]) {
                if is_done(self.held_to) {
                    break;
                }
                self.hold_line(Line::whole(&block[start..=newline]));
                start = newline + 1;
            }
            if start == 0 && !self.hold_unended(&block[..len]) {
                break;
            }
        }
        self.block = block;
    }

    fn hold_line(&mut self, line: Line) {
        let Position { offset, number } = self.held_to;
        self.sample.push(number, line);
        self.held_to = Position {
            offset: offset + line.len + u64::from(line.has_newline),
            number: number + 1,
        };
    }

    /// Holds a line whose `start` has no newline. Returns false if the saved output ends inside it.
    fn hold_unended(&mut self, start: &[u8]) -> bool {
        let offset = self.held_to.offset;
        let mut block = vec![0; BLOCK];
        let mut end = offset + start.len() as u64;
        let has_newline = loop {
            let len = self.saved.read_at(end, &mut block);
            match memchr(b'\n', &block[..len]) {
                Some(newline) => {
                    end += newline as u64;
                    break true;
                }
                None if len > 0 => end += len as u64,
                None if end == self.output.total_bytes => break false,
                None => return false,
            }
        };
        if end - offset == start.len() as u64 {
            self.hold_line(Line { has_newline, ..Line::whole(start) });
            return true;
        }
        let half = start.len() / 2;
        block.resize(half, 0);
        self.saved.read_at(end - half as u64, &mut block);
        self.hold_line(Line { start: &start[..half], end: &block, len: end - offset, has_newline });
        true
    }

    /// Searches from the held start up to the output's end part, and returns where that part
    /// starts. `None` if the saved output stops before it.
    fn search_middle(&mut self, search: &mut dyn Search) -> Option<Position> {
        let (end_bytes, end_lines) = self.output.held_end();
        let end_offset = self.output.total_bytes.saturating_sub(end_bytes);
        let end_number = self.output.total_lines.saturating_sub(end_lines);
        let is_in_end = |at: Position| at.offset >= end_offset && at.number >= end_number;
        let most_held = (self.sample.text.len() + MIDDLE_BYTES, self.sample.len() + MIDDLE_LINES);
        // `offset` is ahead of `line` while a line is longer than a block.
        let mut line = self.held_to;
        let mut offset = self.held_to.offset;
        let mut block = Vec::new();
        while !is_in_end(line) && offset < self.output.total_bytes {
            block.resize(BLOCK, 0);
            let len = self.saved.read_at(offset, &mut block);
            let Some(last) = memrchr(b'\n', &block[..len]) else {
                offset += len as u64;
                if len == 0 {
                    self.sample.unsearched.get_or_insert((line.number.max(self.held_to.number), 0));
                    return None;
                }
                continue;
            };
            let at = |start: usize, newlines: u64| Position {
                offset: if start == 0 { line.offset } else { offset + start as u64 },
                number: line.number + newlines,
            };
            let mut lines = &block[..=last];
            let mut next = at(lines.len(), count_newlines(lines));
            if is_in_end(next) {
                let mut starts = (1..)
                    .zip(memchr_iter(b'\n', lines))
                    .map(|(newlines, end)| at(end + 1, newlines));
                next = starts.find(|start| is_in_end(*start)).unwrap_or(next);
                lines = &lines[..(next.offset - offset) as usize];
            }
            let mut from = 0;
            while self.sample.unsearched.is_none() {
                let is_full =
                    self.sample.text.len() > most_held.0 || self.sample.len() > most_held.1;
                let found = search.find(&lines[from..]);
                let position = |start: usize| at(start, count_newlines(&lines[..start]));
                if is_full || search.is_exhausted() || offset > SEARCHED_BYTES {
                    self.sample.unsearched = Some((position(from).number, 0));
                }
                let Some(found) = found.filter(|_| self.sample.unsearched.is_none()) else { break };
                let start = from + found.start;
                self.hold_around(position(start), found);
                // What is held is examined in full later, so the search may skip the first half of
                // it.
                let held =
                    self.held_to.offset.saturating_sub(offset + start as u64).min(found.after);
                let skipped = (start + held as usize / 2).min(lines.len());
                from =
                    memchr(b'\n', &lines[skipped..]).map_or(lines.len(), |end| skipped + end + 1);
            }
            line = next;
            offset = next.offset;
        }
        self.sample.unsearched = self.sample.unsearched.map(|(first, _)| (first, line.number - 1));
        Some(line)
    }

    fn hold_around(&mut self, line: Position, Found { before, after, .. }: Found) {
        const MOST_LINES: u64 = 200;
        let mut earlier = vec![0; before.min(line.offset) as usize];
        let offset = line.offset - earlier.len() as u64;
        self.saved.read_at(offset, &mut earlier);
        // The last newline is the one just before `line`.
        let starts = (0..MOST_LINES).zip(memchr_iter(b'\n', &earlier).rev());
        let (back, from) =
            starts.last().map_or((0, line.offset), |(back, end)| (back, offset + end as u64 + 1));
        self.hold(
            Position { offset: from, number: line.number - back },
            line.offset - from + after,
            back + MOST_LINES,
        );
    }
}

/// What a digest is made from.
pub struct Subject<'a> {
    pub output: Output<'a>,
    pub saved: &'a dyn ReadAt,
    pub rules: &'a Rules,
    pub own_rules: &'a [RuleFile],
    pub command: &'a CommandLine,
    pub outcome: &'a Outcome,
    /// Whether the whole output would fit the reply.
    pub fits: bool,
}

impl Subject<'_> {
    pub fn has_failed(&self) -> bool {
        self.outcome.status() != 0 && !self.outcome.is_unfinished()
    }
}
