//! The part of a line that `grep` shows: all of it, or up to `LINE_CHARS` characters around its
//! match.

use std::ops::Range;

use super::naming::Name;
use crate::mask::{Marker, Span};
use crate::text::Text;

pub const LINE_CHARS: usize = 500;

/// Why a line is shown. A range is a place in the line.
#[derive(Clone, Debug)]
pub enum Role {
    /// A match starts in it.
    Match(Range<usize>),
    /// A match goes on into it from the line before.
    Continuation,
    Context,
}

#[derive(Clone, Debug)]
pub struct Snippet {
    pub number: u64,
    /// Its match is a place in the real line, as `read --column` takes it. All other places are in
    /// the masked line.
    pub role: Role,
    bytes: Vec<u8>,
    /// Where `bytes` start in the line.
    start: usize,
    line_len: usize,
    focus: Range<usize>,
    /// The markers in `bytes`.
    markers: Vec<Span>,
}

/// What notes need to know about a row. A row shows only so much of a line, so the count is small.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flaws {
    pub replaced: u16,
    pub is_clipped: bool,
}

/// A snippet as a line of the reply.
pub(super) struct Row {
    pub text: String,
    pub flaws: Flaws,
    pub markers: Vec<Marker>,
}

impl Snippet {
    /// Makes the snippet for `line`, which must not include its line ending. Its `secrets` are
    /// masked before it is cut.
    pub fn new(number: u64, line: &[u8], role: Role, secrets: &[Span]) -> Self {
        let focus = if let Role::Match(place) = &role { place.clone() } else { 0..0 };
        if secrets.is_empty() {
            return Self::cut(number, role, line, focus, &[], LINE_CHARS);
        }
        let (masked, markers) = Span::replace(line, secrets);
        // A place within a secret moves to that `edge` of its marker.
        let moved = |at: usize, edge: fn(&Range<usize>) -> usize| match secrets
            .partition_point(|secret| secret.range.start < at)
            .checked_sub(1)
        {
            None => at,
            Some(last) if at < secrets[last].range.end => edge(&markers[last].range),
            Some(last) => markers[last].range.end + (at - secrets[last].range.end),
        };
        let focus =
            moved(focus.start, |marker| marker.start)..moved(focus.end, |marker| marker.end);
        Self::cut(number, role, &masked, focus, &markers, LINE_CHARS)
    }

    fn cut(
        number: u64,
        role: Role,
        line: &[u8],
        focus: Range<usize>,
        markers: &[Span],
        chars: usize,
    ) -> Self {
        let mut kept = around(line, focus.clone(), chars);
        // Half a marker would read as text of the file.
        let across =
            |at: usize| markers.iter().map(|it| &it.range).find(|it| it.start < at && at < it.end);
        kept.start = across(kept.start).map_or(kept.start, |marker| marker.end);
        kept.end = across(kept.end).map_or(kept.end, |marker| marker.start).max(kept.start);
        Self {
            number,
            role,
            start: kept.start,
            line_len: line.len(),
            focus: focus.start.saturating_sub(kept.start)..focus.end.saturating_sub(kept.start),
            markers: Span::within(markers, kept.clone()),
            bytes: line[kept].to_vec(),
        }
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        size_of::<Self>() + self.bytes.len() + self.markers.len() * size_of::<Span>()
    }

    pub(super) fn narrowed(&self, chars: usize) -> Self {
        let cut = Self::cut(
            self.number,
            self.role.clone(),
            &self.bytes,
            self.focus.clone(),
            &self.markers,
            chars,
        );
        Self { start: self.start + cut.start, line_len: self.line_len, ..cut }
    }

    /// Formats the line as `path:line: text` for a match, or `path-line- text` for context.
    pub(super) fn row(&self, name: &Name) -> Row {
        let mark = if matches!(self.role, Role::Context) { '-' } else { ':' };
        let ellipsis = |is_cut: bool| if is_cut { "..." } else { "" };
        let string =
            format!("{}{mark}{}{mark} {}", name.text, self.number, ellipsis(self.start > 0));
        let mut row = Text { string, replaced: 0 };
        row.push(&self.bytes, false);
        row.string += ellipsis(self.start + self.bytes.len() < self.line_len);
        let is_clipped = self.bytes.len() < self.line_len;
        if let (Role::Match(place), true) = (&self.role, is_clipped) {
            row.string += &format!(" [match at column {}]", place.start + 1);
        }
        row.string.push('\n');
        let markers = name.markers.iter().chain(self.markers.iter().map(|span| &span.marker));
        let flaws = Flaws { replaced: row.replaced as u16, is_clipped };
        Row { text: row.string, flaws, markers: markers.cloned().collect() }
    }
}

/// Returns the byte range of at most `chars` characters of `line`, centred on `focus`. If `focus`
/// itself is longer than that, the range begins where `focus` does.
fn around(line: &[u8], focus: Range<usize>, chars: usize) -> Range<usize> {
    if line.len() <= chars {
        return 0..line.len();
    }
    // Decode one character more than is needed on each side, so that a character split at either
    // end of `near` is never in the result.
    let reach = (chars + 1) * 4;
    let at = focus.start.min(line.len());
    let near = at.saturating_sub(reach)..line.len().min(at + reach);
    let widths = line[near.clone()].utf8_chunks().flat_map(|chunk| {
        let invalid = Some(chunk.invalid().len()).filter(|len| *len > 0);
        chunk.valid().chars().map(char::len_utf8).chain(invalid)
    });
    let mut bounds = vec![near.start];
    bounds.extend(widths.scan(near.start, |end, width| {
        *end += width;
        Some(*end)
    }));
    let index = |byte: usize| bounds.partition_point(|bound| *bound <= byte).saturating_sub(1);
    let margin = chars.saturating_sub(index(focus.end).saturating_sub(index(at))) / 2;
    let last = (index(at).saturating_sub(margin) + chars).min(bounds.len() - 1);
    bounds[last.saturating_sub(chars)]..bounds[last]
}
