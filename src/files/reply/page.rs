//! A page of a file as an excerpt: whole lines or a piece of one line, with a footer that says how
//! to continue.

use std::cell::Cell;
use std::ops::Range;
use std::path::Path;

use super::{Guesses, Naming};
use crate::mask::{Span, Tally};
use crate::output::notes::{Count, FileNote, Note, OutputNote, ReadOn};
use crate::output::{
    CapUnit, Context, Draft, Excerpt, Extent, Limit, LimitKind, Limits, Reply, Room, status,
};
use crate::text::{Text, start_within};

pub struct Page<'a> {
    pub path: &'a Path,
    pub naming: Naming,
    /// Whether each line starts with its number.
    pub has_numbers: bool,
    pub first_line: u64,
    /// The byte column at which `bytes` start in `first_line`. It is set only when paging through
    /// that one line.
    pub column: Option<u64>,
    /// The caller's `--limit`.
    pub max_lines: Option<u64>,
    /// The text that was read, with its secrets. It stops in the middle of a line only if it is
    /// already more than a reply can hold.
    pub bytes: Vec<u8>,
    pub secrets: Vec<Span>,
    /// Whether `bytes` reach the end of the file.
    pub ends_file: bool,
    /// The length of `first_line` in bytes, without its newline.
    pub first_line_len: Count,
    pub total_lines: Count,
    pub total_bytes: u64,
    pub guesses: Guesses,
}

/// An excerpt of the page that records, if its last draft could show nothing, which limit was the
/// cause.
struct Attempt<'a> {
    page: &'a Page<'a>,
    refused_by: Cell<Option<Limit>>,
}

impl Excerpt for Attempt<'_> {
    fn draft(&self, room: &Room, limits: &Limits) -> Draft {
        let draft = match self.page.column {
            Some(column) => self.page.piece(column, room, limits),
            None => self.page.lines(room),
        };
        self.refused_by.set(draft.as_ref().err().cloned());
        draft.unwrap_or_default()
    }
}

struct Refusal<'a> {
    page: &'a Page<'a>,
    limit: Limit,
}

impl Excerpt for Refusal<'_> {
    fn draft(&self, _: &Room, limits: &Limits) -> Draft {
        let Self { page, limit } = self;
        let line = page.first_line;
        let mut draft = Draft { extent: page.extent(None, Some(limit.kind())), ..Draft::default() };
        if page.column.is_some() {
            draft.footer = Some(FileNote::NoCharacterFits { line, limit: limit.clone() }.into());
            return draft;
        }
        let footer = page.with_way_on(line, Some(1), limits, true, |way| FileNote::LongLine {
            len: page.first_line_len,
            limit: limit.clone(),
            way,
        });
        draft.footer = Some(footer.into());
        let (Count::Exact(total) | Count::AtLeast(total)) = page.total_lines;
        if line < total {
            draft.notes.push(FileNote::Skip { line }.into());
        }
        draft
    }
}

/// Adds as much of `bytes` to `text` as keeps it within `space`, and returns how much that is. It
/// goes in steps, because bytes that are replaced take up to three times their size.
fn fill_plain(text: &mut Text, bytes: &[u8], space: usize) -> usize {
    const STEP: usize = 64 << 10;
    let mut rest = bytes;
    loop {
        let left = space.saturating_sub(text.string.len());
        let fits = rest.len() <= left / 3
            || (rest.len() <= STEP && Text::of(rest, false).string.len() <= left);
        let piece = if fits { rest } else { start_within(rest, left.min(STEP), false) };
        text.push(piece, false);
        rest = &rest[piece.len()..];
        if fits || piece.is_empty() {
            return bytes.len() - rest.len();
        }
    }
}

impl Page<'_> {
    pub fn reply(&self, limits: &Limits) -> Reply {
        let attempt = Attempt { page: self, refused_by: Cell::new(None) };
        let reply = Reply::fit(&attempt, limits, &Context::of_status(0));
        match attempt.refused_by.take() {
            Some(limit) => Reply::fit(
                &Refusal { page: self, limit },
                limits,
                &Context::of_status(status::TOOL_ERROR),
            ),
            None => reply,
        }
    }

    fn empty_text(&self, room: &Room) -> Text {
        Text { string: String::with_capacity(self.bytes.len().min(room.bytes)), replaced: 0 }
    }

    /// Adds the start of that `part` of the bytes to `text`, as far as `space` allows, and returns
    /// how many bytes it covers. A secret is covered whole by its marker, or not at all.
    fn fill(&self, text: &mut Text, line: u64, part: Range<usize>, space: usize) -> usize {
        if self.has_numbers {
            text.string += &format!("{line}\t");
        }
        let bytes = &self.bytes[part.clone()];
        let mut used = 0;
        for Span { range, marker } in Span::within(&self.secrets, part) {
            let marker = marker.text();
            used += fill_plain(text, &bytes[used..range.start], space);
            if used < range.start || text.string.len() + marker.len() > space {
                return used;
            }
            text.string += &marker;
            used = range.end;
        }
        used + fill_plain(text, &bytes[used..], space)
    }

    /// Whether the first `used` bytes end where a line does.
    fn is_line_end(&self, used: usize) -> bool {
        self.bytes[..used].ends_with(b"\n") || (used == self.bytes.len() && self.ends_file)
    }

    fn lines(&self, room: &Room) -> Result<Draft, Limit> {
        if self.bytes.is_empty() {
            let footer = Some(FileNote::Empty.into());
            return Ok(Draft { footer, extent: self.extent(None, None), ..Draft::default() });
        }
        let mut text = self.empty_text(room);
        let mut shown = 0;
        let mut used = 0;
        for line in self.bytes.split_inclusive(|byte| *byte == b'\n').take(room.lines) {
            let len = text.string.len();
            let replaced = text.replaced;
            let number = self.first_line + shown as u64;
            let end = used + line.len();
            if !self.is_line_end(end)
                || self.fill(&mut text, number, used..end, room.bytes) < line.len()
            {
                text.string.truncate(len);
                text.replaced = replaced;
                break;
            }
            shown += 1;
            used = end;
        }
        let limit = if shown == room.lines { &room.line_limit } else { &room.byte_limit };
        if shown == 0 {
            return Err(limit.clone());
        }
        let first = self.first_line;
        let last = self.first_line + shown as u64 - 1;
        if used == self.bytes.len() && self.ends_file {
            return Ok(self.showing((text, used), last, None, None));
        }
        let (limit, kind) = if self.max_lines == Some(shown as u64) {
            (&Limit::Lines(shown), LimitKind::Count)
        } else {
            (limit, limit.kind())
        };
        let footer = FileNote::Lines { first, last, total: self.total_lines, limit: limit.clone() };
        Ok(self.showing((text, used), last, Some(footer), Some(kind)))
    }

    fn piece(&self, column: u64, room: &Room, limits: &Limits) -> Result<Draft, Limit> {
        if room.lines == 0 {
            return Err(room.line_limit.clone());
        }
        let line = self.first_line;
        let mut text = self.empty_text(room);
        let used = self.fill(&mut text, line, 0..self.bytes.len(), room.bytes);
        if self.is_line_end(used) {
            if self.ends_file {
                return Ok(self.showing((text, used), line, None, None));
            }
            let footer = self.with_way_on(line + 1, None, limits, false, |way| {
                FileNote::LastPiece { line, first: column, total: self.total_lines, way }
            });
            return Ok(self.showing((text, used), line, Some(footer), None));
        }
        if used == 0 {
            return Err(room.byte_limit.clone());
        }
        let next = column + used as u64;
        let footer = self.with_way_on(line, Some(next), limits, false, |way| FileNote::Piece {
            first: column,
            last: next - 1,
            len: self.first_line_len,
            limit: room.byte_limit.clone(),
            way,
        });
        Ok(self.showing((text, used), line, Some(footer), Some(room.byte_limit.kind())))
    }

    /// Makes a `footer` that leads on to `line`. It gives a complete `read` call, or only the
    /// arguments if the path is masked, or so long that it would leave no room for text.
    fn with_way_on(
        &self,
        line: u64,
        column: Option<u64>,
        limits: &Limits,
        is_refusal: bool,
        footer: impl Fn(ReadOn) -> FileNote,
    ) -> FileNote {
        const BRACKETS: usize = "[]\n".len();
        const MIN_TEXT_BYTES: usize = 32;
        const LONGEST_FOOTER: usize = 1500;
        let whole = footer(self.naming.read_on(self.path, line, column, &limits.hints));
        let reserved = BRACKETS + if is_refusal { 0 } else { MIN_TEXT_BYTES };
        let len = whole.words(&limits.hints).to_string().len();
        if len + reserved <= limits.cap_left(CapUnit::Bytes, is_refusal).min(LONGEST_FOOTER) {
            whole
        } else {
            footer(ReadOn { line, column, call: None })
        }
    }

    /// The draft for `text`, which covers the first `used` bytes.
    fn showing(
        &self,
        (text, used): (Text, usize),
        last_line: u64,
        footer: Option<FileNote>,
        limit: Option<LimitKind>,
    ) -> Draft {
        let mut notes = self.guesses.notes(None);
        if text.replaced > 0 {
            notes.push(OutputNote::Replaced { bytes: text.replaced, saved: None }.into());
        }
        if footer.is_some() && matches!(self.total_lines, Count::AtLeast(_)) {
            notes.push(FileNote::CountingStopped.into());
        }
        let extent = Extent {
            truncated: footer.is_some(),
            altered: text.replaced > 0,
            ..self.extent(Some(last_line), limit)
        };
        // If there is no footer, the last note is used as one, because a cap may drop notes but
        // never the footer.
        let footer = footer.map(Note::from).or_else(|| notes.pop());
        let shown = self.secrets.iter().take_while(|span| span.range.start < used);
        let masked = Tally::of(shown.map(|span| &span.marker));
        Draft { output: text.string, notes, footer, masked, extent, ..Draft::default() }
    }

    fn extent(&self, last_line: Option<u64>, limit: Option<LimitKind>) -> Extent {
        Extent {
            truncated: limit.is_some(),
            limit,
            first_line: last_line.and(Some(self.first_line)),
            last_line,
            ranges: Some(last_line.map(|last| [self.first_line, last]).into_iter().collect()),
            total_lines: match self.total_lines {
                Count::Exact(lines) => Some(lines),
                Count::AtLeast(_) => None,
            },
            total_bytes: Some(self.total_bytes),
            ..Extent::default()
        }
    }
}
