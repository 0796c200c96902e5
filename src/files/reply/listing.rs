//! The paging that `grep` and `find` share: how many entries are shown, and the footer that says
//! how to get the next ones.

use std::ops::{Add, Range};

use super::{Coverage, Naming};
use crate::mask::{Marker, Tally};
use crate::output::notes::{Note, Noun, SearchNote};
use crate::output::{
    CapUnit, Context, Draft, Excerpt, Extent, Limit, LimitKind, Limits, Reply, Room, status,
};
use crate::text::count_newlines;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Size {
    pub lines: usize,
    pub bytes: usize,
}

impl Size {
    pub fn of_line(text: &str) -> Self {
        Self { lines: 1, bytes: text.len() }
    }

    pub fn of_room(room: &Room) -> Self {
        Self { lines: room.lines, bytes: room.bytes }
    }

    pub fn fits(self, space: Self) -> bool {
        self.lines <= space.lines && self.bytes <= space.bytes
    }

    /// Returns the limit that this size exceeds, given that it does not fit in `room`.
    pub fn exceeded_limit(self, room: &Room) -> &Limit {
        if self.lines > room.lines { &room.line_limit } else { &room.byte_limit }
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { lines: self.lines + other.lines, bytes: self.bytes + other.bytes }
    }
}

/// The entries that the caller asked for.
#[derive(Clone, Copy, Debug)]
pub struct Paging {
    /// The number of the first entry to show, counted from 1.
    pub offset: u64,
    pub limit: u64,
}

/// The state of a search. Its entries are kept as the text that a reply shows, and four bytes for
/// each, so that they take little more memory than the reply.
#[derive(Clone, Debug)]
pub struct Listing {
    noun: Noun,
    paging: Paging,
    pub(super) space: Size,
    /// How many entries have been found, including those before the offset.
    pub(super) seen: u64,
    /// The rows of the entries from the offset on. One entry more than can be shown is kept, if
    /// there is one.
    text: String,
    /// Where in `text` each entry ends. It is never much longer than a reply, so that fits 32 bits.
    ends: Vec<u32>,
    lines: usize,
    /// Each marker, with the start of its row.
    markers: Vec<(u32, Marker)>,
    pub coverage: Coverage,
}

impl Listing {
    pub(super) fn new(noun: Noun, paging: Paging, naming: Naming, limits: &Limits) -> Self {
        let space = Size::of_room(&limits.room());
        let coverage = Coverage::new(naming);
        let (text, ends, markers) = Default::default();
        Self { noun, paging, space, seen: 0, text, ends, lines: 0, markers, coverage }
    }

    pub fn is_empty(&self) -> bool {
        self.seen == 0
    }

    /// Whether the next entry is at or past the offset.
    pub fn wants_next(&self) -> bool {
        self.seen + 1 >= self.paging.offset
    }

    /// Starts an entry, whose rows follow.
    pub(super) fn start_entry(&mut self) {
        self.seen += 1;
        self.ends.push(self.text.len() as u32);
    }

    /// Adds a line, with its newline, to the last entry.
    pub(super) fn add_row(&mut self, row: &str, markers: Vec<Marker>) {
        let Some(end) = self.ends.last_mut() else { return };
        self.markers.extend(markers.into_iter().map(|marker| (self.text.len() as u32, marker)));
        // Doubling would reserve up to twice what a reply can hold.
        if self.text.capacity() - self.text.len() < row.len() {
            self.text.reserve_exact(row.len() + self.text.len() / 8 + 4096);
        }
        self.text.push_str(row);
        *end = self.text.len() as u32;
        self.lines += 1;
    }

    /// The markers of the rows that start in that part of the text.
    pub(super) fn markers_in(&self, rows: Range<usize>) -> impl Iterator<Item = &Marker> {
        self.markers
            .iter()
            .filter(move |(at, _)| rows.contains(&(*at as usize)))
            .map(|(_, marker)| marker)
    }

    /// How many entries are kept.
    pub(super) fn entries(&self) -> usize {
        self.ends.len()
    }

    /// The rows of the first `entries` entries.
    pub(super) fn text_of(&self, entries: usize) -> &str {
        &self.text
            [..self.ends[..entries.min(self.ends.len())].last().map_or(0, |end| *end as usize)]
    }

    pub(super) fn size_of(&self, entries: usize) -> Size {
        let text = self.text_of(entries);
        Size { lines: count_newlines(text.as_bytes()) as usize, bytes: text.len() }
    }

    pub(super) fn kept(&self) -> Size {
        Size { lines: self.lines, bytes: self.text.len() }
    }

    /// Whether the last entry is one that will not be shown, which proves that there are more.
    pub fn is_full(&self) -> bool {
        self.ends.len() as u64 > self.paging.limit
            || (self.ends.len() > 1 && !self.kept().fits(self.space))
    }

    /// If the offset is past the last entry, returns how many entries there are.
    pub(super) fn total_before_offset(&self) -> Option<u64> {
        (self.ends.is_empty() && self.seen > 0 && self.coverage.stopped_after.is_none())
            .then_some(self.seen)
    }

    /// How many entries fit in `room` whole.
    pub(super) fn fitting(&self, room: &Room) -> usize {
        // An entry fits if it ends before the first line that is too many does.
        let too_many = memchr::memchr_iter(b'\n', self.text.as_bytes()).nth(room.lines);
        let bytes = room.bytes.min(too_many.unwrap_or(usize::MAX));
        let most = usize::try_from(self.paging.limit).unwrap_or(usize::MAX);
        self.ends.partition_point(|end| *end as usize <= bytes).min(most)
    }

    pub(super) fn reply(&self, excerpt: &dyn Excerpt, limits: &Limits) -> Reply {
        let status = match (self.ends.is_empty(), self.coverage.is_inconclusive()) {
            (false, _) => 0,
            (true, false) => status::NO_MATCH,
            (true, true) => status::TOOL_ERROR,
        };
        Reply::fit(excerpt, limits, &Context::of_status(status))
    }

    /// Completes a draft whose output is the first `shown` entries.
    pub(super) fn complete(
        &self,
        mut draft: Draft,
        shown: usize,
        room: &Room,
        limits: &Limits,
    ) -> Draft {
        let cut = if shown < self.ends.len() { Some(self.cut(shown, room, limits)) } else { None };
        // Where just the entries that were asked for fit, with a gap and the footer, the totals
        // give way.
        let is_exact_fit = shown as u64 == self.paging.limit
            && self.size_of(shown).lines + 2 == limits.cap_left(CapUnit::Lines, false);
        let totals = if cut.is_some() && !is_exact_fit {
            Some(self.coverage.totals_note(self.seen, self.noun))
        } else {
            None
        };
        let stopped = self.coverage.stopped_after.map(SearchNote::OutOfTime);
        let is_whole = self.paging.offset == 1 && !self.is_full() && stopped.is_none();
        draft.extent = Extent {
            truncated: draft.extent.truncated || cut.is_some() || stopped.is_some(),
            limit: cut.as_ref().map(|(_, kind)| *kind).or(draft.extent.limit),
            total_bytes: is_whole.then_some(self.text.len() as u64),
            ..draft.extent
        };
        // The most important of these notes becomes the footer, because a cap may drop notes but
        // never the footer.
        let mut notes = cut.map(|(footer, _)| footer).into_iter().chain(stopped).map(Note::from);
        let mut footer = notes.next();
        if footer.is_none() && !draft.notes.is_empty() {
            footer = Some(draft.notes.remove(0));
        }
        let notes =
            notes.chain(totals).chain(draft.notes).chain(self.coverage.skip_notes()).collect();
        draft.masked.add(Tally::of(self.coverage.markers()));
        Draft { notes, footer, ..draft }
    }

    /// The notes for a search that ran to its end and found nothing.
    pub(super) fn nothing_found(&self) -> Vec<Note> {
        if self.seen > 0 || self.coverage.stopped_after.is_some() {
            return Vec::new();
        }
        self.coverage.nothing_found(self.noun)
    }

    fn cut(&self, shown: usize, room: &Room, limits: &Limits) -> (SearchNote, LimitKind) {
        let noun = self.noun;
        let Paging { offset: first, limit: most } = self.paging;
        let with_next = self.size_of(shown + 1);
        let limit = with_next.exceeded_limit(room).clone();
        let kind = limit.kind();
        let next = first + shown as u64;
        let is_clipped = shown > self.fitting(room);
        if shown == 0 {
            let skip_to = (self.ends.len() > 1).then_some(first + 1);
            (SearchNote::NextTooLarge { noun, limit, skip_to }, kind)
        } else if shown as u64 == most && !is_clipped {
            let more = if is_sure_to_fit(with_next, limits) {
                ("limit", most.saturating_mul(2))
            } else {
                ("offset", next)
            };
            (SearchNote::CountReached { noun, most, more }, LimitKind::Count)
        } else {
            (SearchNote::Page { noun, first, next, limit, is_clipped }, kind)
        }
    }
}

/// Whether a reply could hold this much output, whatever notes came with it.
fn is_sure_to_fit(size: Size, limits: &Limits) -> bool {
    const FOOTER: Size = Size { lines: 2, bytes: 120 };
    const NOTES: Size = Size { lines: 12, bytes: 2000 };
    // Notes can displace output from at most a third of a cap.
    let beside_notes = |unit, footer: usize, notes: usize| {
        let left = limits.cap_left(unit, false).saturating_sub(footer);
        left - notes.min(left / 3)
    };
    let capped = Size {
        lines: beside_notes(CapUnit::Lines, FOOTER.lines, NOTES.lines),
        bytes: beside_notes(CapUnit::Bytes, FOOTER.bytes, NOTES.bytes),
    };
    size.fits(Size::of_room(&limits.room())) && size.fits(capped)
}
