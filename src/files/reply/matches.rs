//! The matches that `grep` gathers, each with its context, as an excerpt.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::context::RecentRows;
use super::listing::{Listing, Size};
use super::naming::Name;
use super::snippet::Row;
use super::{Guesses, LINE_CHARS, Naming, Paging, Role, Snippet};
use crate::mask::Tally;
use crate::output::notes::{CutPart, FileNote, Note, Noun, OutputNote, ReadOn, SearchNote};
use crate::output::{CapUnit, Draft, Excerpt, Limits, Reply, Room};
use crate::text::shorten;

#[derive(Debug, Default)]
struct Source {
    path: PathBuf,
    name: Name,
}

/// A line of a file, and where its row starts in the listing's text.
#[derive(Clone, Debug)]
struct Place {
    source: Arc<Source>,
    line: u64,
    at: usize,
}

/// Each entry of the listing is a match with its context. A page ends only between two of them.
#[derive(Clone, Debug)]
pub struct Matches {
    pub listing: Listing,
    /// How many lines of context go before a match, and after it.
    context: (usize, usize),
    /// The file that is being searched.
    source: Arc<Source>,
    guesses: Guesses,
    /// Where that file's rows start in the listing's text.
    source_start: usize,
    /// The number of its last matching line that was kept.
    last_match: Option<u64>,
    /// Whether the first match has more than one line.
    is_first_long: bool,
    before: RecentRows,
    /// How many more bytes of context are kept after the last match. `None` once there are enough.
    after_room: Option<usize>,
    /// The first match, which is shrunk if it does not fit by itself.
    first: Option<(Place, Snippet)>,
    first_clipped: Option<Place>,
    /// For each row with replaced bytes, where it starts and how many they are.
    replaced: Vec<(u32, u16)>,
    /// For each file that took a guess to read, where its rows start.
    guessed: Vec<(usize, Arc<Source>, Guesses)>,
}

impl Matches {
    pub fn new(
        paging: Paging,
        (before, after): (u64, u64),
        naming: Naming,
        limits: &Limits,
    ) -> Self {
        let listing = Listing::new(Noun::Matches, paging, naming, limits);
        // The shortest possible row is `a-1- ` and a newline, 6 bytes. That bounds how much context
        // could ever be shown.
        let most_rows = listing.space.lines.min(listing.space.bytes / 6 + 1);
        let context = (before.min(most_rows as u64) as usize, after.min(most_rows as u64) as usize);
        Self {
            listing,
            context,
            source: Arc::default(),
            guesses: Guesses::default(),
            source_start: 0,
            last_match: None,
            is_first_long: false,
            before: RecentRows::default(),
            after_room: None,
            first: None,
            first_clipped: None,
            replaced: Vec::new(),
            guessed: Vec::new(),
        }
    }

    /// Returns how many context lines the searcher should report before a match, and after it.
    pub fn context(&self) -> (usize, usize) {
        self.context
    }

    pub fn start_file(&mut self, path: &Path) {
        self.source =
            Arc::new(Source { path: path.to_owned(), name: self.listing.coverage.naming.of(path) });
        self.source_start = self.listing.kept().bytes;
        self.last_match = None;
        (self.before, self.guesses) = Default::default();
    }

    /// Says what it has taken so far to read the file as text.
    pub fn set_guesses(&mut self, guesses: Guesses) {
        self.guesses = guesses;
        self.record_guesses();
    }

    fn record_guesses(&mut self) {
        if self.last_match.is_some() && self.guesses != Guesses::default() {
            self.guessed.pop_if(|(start, ..)| *start == self.source_start);
            self.guessed.push((self.source_start, Arc::clone(&self.source), self.guesses));
        }
    }

    /// Whether the next line is needed. If not, a match is passed to `skip_matches` and other lines
    /// are left out.
    pub fn wants_line(&self, number: u64, is_match: bool) -> bool {
        let is_needed_when_full = || !is_match && self.follows_match(number);
        self.listing.wants_next() && (!self.listing.is_full() || is_needed_when_full())
    }

    pub fn skip_matches(&mut self, count: u64) {
        self.listing.seen += count;
    }

    pub fn add(&mut self, line: Snippet) {
        match (&line.role, self.last_match) {
            (Role::Match(_), _) => self.add_match(line),
            (Role::Continuation, Some(_)) => {
                self.last_match = Some(line.number);
                self.is_first_long |= self.listing.entries() == 1;
                self.add_context(line);
            }
            (Role::Continuation | Role::Context, _) => self.add_context(line),
        }
    }

    fn follows_match(&self, line: u64) -> bool {
        self.last_match.is_some_and(|last| line.saturating_sub(last) <= self.context.1 as u64)
    }

    fn add_match(&mut self, line: Snippet) {
        let start = self.listing.kept().bytes;
        self.listing.start_entry();
        while let Some(row) = self.before.pop_oldest() {
            self.add_row(line.number.saturating_sub(self.before.rows() as u64 + 1), row);
        }
        // The two sides share a reply, so a long side before the match leaves half of it.
        let space = self.listing.space.bytes;
        let before = self.listing.kept().bytes - start;
        self.after_room = Some(space - before.min(space / 2));
        self.last_match = Some(line.number);
        self.record_guesses();
        if self.first.is_none() {
            self.first = Some((self.place_of(line.number), line.clone()));
        }
        self.add_row(line.number, line.row(&self.source.name));
    }

    /// Adds a context line. Around a match, lines are kept only until they are more than a reply
    /// can hold.
    fn add_context(&mut self, line: Snippet) {
        let row = line.row(&self.source.name);
        if !self.follows_match(line.number) {
            // Only the first match is ever shrunk. A later one must fit in what is left.
            let left = self.listing.space.bytes.saturating_sub(self.listing.kept().bytes);
            self.before.push(row, self.context.0, left);
        } else if let Some(room) = self.after_room {
            let is_needed =
                self.listing.entries() == 1 || self.listing.kept().fits(self.listing.space);
            self.after_room = room.checked_sub(row.text.len()).filter(|_| is_needed);
            self.add_row(line.number, row);
        }
    }

    fn place_of(&self, line: u64) -> Place {
        Place { source: Arc::clone(&self.source), line, at: self.listing.kept().bytes }
    }

    fn add_row(&mut self, line: u64, Row { text, flaws, mut markers }: Row) {
        if flaws.is_clipped && self.first_clipped.is_none() {
            self.first_clipped = Some(self.place_of(line));
        }
        if flaws.replaced > 0 {
            self.replaced.push((self.listing.kept().bytes as u32, flaws.replaced));
        }
        // Each file numbers its own secrets.
        let numbers = markers.iter_mut().filter_map(|marker| marker.secret.as_mut());
        for number in numbers {
            *number += (self.source_start as u64) << 32;
        }
        self.listing.add_row(&text, markers);
    }

    /// Builds the reply. If the offset is past the last match, returns the number of matches as the
    /// error.
    pub fn reply(&self, limits: &Limits) -> Result<Reply, u64> {
        self.listing.total_before_offset().map_or_else(|| Ok(self.listing.reply(self, limits)), Err)
    }

    /// The notes for the files whose rows start in the first `shown` bytes.
    fn guess_notes(&self, shown: usize) -> Vec<Note> {
        const FILES_NAMED: usize = 2;
        const LONGEST_NAME: usize = 120;
        let mut guessed = self.guessed.iter().take_while(|(start, ..)| *start < shown);
        let mut notes = Vec::new();
        for (_, source, guesses) in guessed.by_ref().take(FILES_NAMED) {
            let name = shorten(&source.name.text, LONGEST_NAME);
            notes.extend(guesses.notes(Some(name)));
        }
        let others = guessed.count() as u64;
        if others > 0 {
            notes.push(FileNote::GuessedInOthers { files: others }.into());
        }
        notes
    }

    fn replaced_in(&self, rows: Range<usize>) -> usize {
        let within = self.replaced.iter().filter(|(at, _)| rows.contains(&(*at as usize)));
        within.map(|(_, count)| usize::from(*count)).sum()
    }

    /// The first `shown` matches as they are, and the number of bytes that were replaced in them.
    fn whole(&self, shown: usize, limits: &Limits) -> (Draft, usize) {
        let output = self.listing.text_of(shown).to_owned();
        let mut notes = Vec::new();
        if let Some(place) = self.first_clipped.as_ref().filter(|place| place.at < output.len()) {
            let way = self.way_to(&place.source.path, place.line, Some(1), limits);
            let carried = self.listing.coverage.naming.carried.clone();
            notes.push(SearchNote::LongLines { characters: LINE_CHARS, way, carried }.into());
        }
        let replaced = self.replaced_in(0..output.len());
        let masked = Tally::of(self.listing.markers_in(0..output.len()));
        (Draft { output, notes, masked, ..Draft::default() }, replaced)
    }

    /// Like [`Matches::whole`], for the first match cut to fit `room`. It keeps as much of the
    /// matching line as it can, and then the nearest context lines.
    fn first_shrunk(&self, room: &Room, limits: &Limits) -> Option<(Draft, usize)> {
        let (Place { source, line, at }, snippet) = self.first.as_ref()?;
        let space = Size::of_room(room);
        let mut narrowed =
            (1..=LINE_CHARS).rev().map(|chars| snippet.narrowed(chars).row(&source.name));
        let row = narrowed.find(|row| Size::of_line(&row.text).fits(space))?;
        let (before, rest) = self.listing.text_of(1).split_at(*at);
        let after = rest.split_once('\n')?.1;
        let [earlier, later] = nearest(before, after, Size::of_line(&row.text), space);

        let start = at - earlier.bytes;
        let after_start = at + rest.len() - after.len();
        let first_missing = if start > 0 {
            Some(line.saturating_sub(before.matches('\n').count() as u64))
        } else {
            if later.bytes < after.len() { Some(line + later.lines as u64 + 1) } else { None }
        };
        let limit = self.listing.size_of(1).exceeded_limit(room);
        let (part, way) = match first_missing {
            Some(line) if self.is_first_long => {
                (CutPart::Match, self.way_to(&source.path, line, None, limits))
            }
            Some(line) => (CutPart::Context, self.way_to(&source.path, line, None, limits)),
            None => (CutPart::Line, self.way_to(&source.path, *line, Some(1), limits)),
        };
        let carried = self.listing.coverage.naming.carried.clone();
        let note = SearchNote::MatchCut { part, limit: limit.clone(), way, carried };
        let output = [&before[start..], &row.text, &after[..later.bytes]].concat();
        let mut draft = Draft { output, notes: vec![note.into()], ..Draft::default() };
        draft.extent.limit = Some(limit.kind());
        let earlier = start..*at;
        let later = after_start..after_start + later.bytes;
        let replaced = self.replaced_in(earlier.clone()) + self.replaced_in(later.clone());
        let markers = self
            .listing
            .markers_in(earlier)
            .chain(&row.markers)
            .chain(self.listing.markers_in(later));
        draft.masked = Tally::of(markers);
        Some((draft, usize::from(row.flaws.replaced) + replaced))
    }

    /// The way to `line` of a file. It has no call if that is so long that it would crowd out the
    /// matches.
    fn way_to(&self, path: &Path, line: u64, column: Option<u64>, limits: &Limits) -> ReadOn {
        const LONGEST_CALL: usize = 1000;
        let longest = LONGEST_CALL.min(limits.cap_left(CapUnit::Bytes, false) / 3);
        let mut way = self.listing.coverage.naming.read_on(path, line, column, &limits.hints);
        way.call.take_if(|call| call.len() > longest);
        way
    }
}

/// Takes rows from the end of `before` and the start of `after` in turn, while they fit in `space`
/// beside `used`. Returns how much of each was taken.
fn nearest(before: &str, after: &str, used: Size, space: Size) -> [Size; 2] {
    let mut before = before.split_inclusive('\n');
    let mut after = after.split_inclusive('\n');
    let mut taken = [Size::default(); 2];
    loop {
        let rows = [before.next_back(), after.next()];
        if rows == [None, None] {
            return taken;
        }
        for (side, row) in rows.into_iter().enumerate() {
            let size = row.map(Size::of_line).unwrap_or_default();
            if !(used + taken[0] + taken[1] + size).fits(space) {
                return taken;
            }
            taken[side] = taken[side] + size;
        }
    }
}

impl Excerpt for Matches {
    fn draft(&self, room: &Room, limits: &Limits) -> Draft {
        let fitting = self.listing.fitting(room);
        // If even the first match does not fit, it is shrunk. Otherwise paging could never get past
        // it.
        let shrunk = if fitting == 0 { self.first_shrunk(room, limits) } else { None };
        let shown = if shrunk.is_some() { 1 } else { fitting };
        let (mut draft, replaced) = shrunk.unwrap_or_else(|| self.whole(fitting, limits));
        draft.extent.truncated = !draft.notes.is_empty();
        draft.extent.altered = draft.extent.truncated || replaced > 0;
        if replaced > 0 {
            draft.notes.push(OutputNote::Replaced { bytes: replaced, saved: None }.into());
        }
        draft.notes.extend(self.guess_notes(self.listing.text_of(shown).len()));
        draft.notes.extend(self.listing.nothing_found());
        self.listing.complete(draft, shown, room, limits)
    }
}
