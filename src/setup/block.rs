//! A block of our text between two marker lines, in a file that is otherwise the user's.

use std::ops::Range;

use super::error::UnpairedMarkers;
use super::lines::{line_ending, split_mark};

const BEGIN: &str = "<!-- tailcap begin: ";
const END: &str = "<!-- tailcap end: ";

/// Agents often share one file through links, so each block has a label and several can stand side
/// by side.
pub struct Block {
    begin: String,
    end: String,
}

impl Block {
    pub fn labelled(label: &str) -> Self {
        Self { begin: format!("{BEGIN}{label} -->"), end: format!("{END}{label} -->") }
    }

    /// Finds the block's lines, markers included. Markers that do not form one pair are an error,
    /// since it is then unclear which text is the user's.
    pub fn find(&self, text: &str) -> Result<Option<Range<usize>>, UnpairedMarkers> {
        let markers = markers(text);
        let own: Vec<_> =
            markers.iter().filter(|it| it.text == self.begin || it.text == self.end).collect();
        let is_pair = |begin: &Marker, end: &Marker| {
            (begin.text == self.begin && end.text == self.end)
                && !markers
                    .iter()
                    .any(|other| begin.number < other.number && other.number < end.number)
        };
        match own[..] {
            [] => Ok(None),
            [begin, end] if is_pair(begin, end) => Ok(Some(begin.bytes.start..end.bytes.end)),
            _ => {
                let lines = own.iter().map(|marker| marker.number).collect();
                Err(UnpairedMarkers { lines, begin: self.begin.clone(), end: self.end.clone() })
            }
        }
    }

    /// Returns `text` with `content` in this block. A new block goes at the end, after a blank
    /// line.
    pub fn put_in(&self, text: &str, content: &str) -> Result<String, UnpairedMarkers> {
        let old = self.find(text)?;
        let newline = line_ending(old.as_ref().map_or(text, |old| &text[old.start..]));
        let lines =
            [self.begin.as_str()].into_iter().chain(content.lines()).chain([self.end.as_str()]);
        let block: String = lines.flat_map(|line| [line, newline]).collect();
        Ok(match old {
            Some(old) => [&text[..old.start], &block, &text[old.end..]].concat(),
            None if split_mark(text).1.is_empty() => [text, &block].concat(),
            None if lacks_newline(text) => [text, newline, newline, &block].concat(),
            None => [text, newline, &block].concat(),
        })
    }

    /// Returns `text` without this block and the blank line beside it, or `None` if it has no such
    /// block. With `lacked_newline`, a line that becomes the last one loses its line ending again.
    pub fn taken_from(
        &self,
        text: &str,
        lacked_newline: bool,
    ) -> Result<Option<String>, UnpairedMarkers> {
        let Some(block) = self.find(text)? else { return Ok(None) };
        let newline = line_ending(&text[block.start..]);
        let (mark, mut before) = split_mark(&text[..block.start]);
        let mut after = &text[block.end..];
        if before.is_empty() {
            after = after.strip_prefix(newline).unwrap_or(after);
        }
        before = before.strip_suffix(newline).filter(|rest| rest.ends_with('\n')).unwrap_or(before);
        if lacked_newline && after.is_empty() && markers(before).is_empty() {
            before = before.strip_suffix(newline).unwrap_or(before);
        }
        Ok(Some([mark, before, after].concat()))
    }
}

pub fn lacks_newline(text: &str) -> bool {
    !split_mark(text).1.is_empty() && !text.ends_with('\n')
}

/// Whether `text` holds anything besides our blocks.
pub fn has_users_text(text: &str) -> bool {
    let mut is_inside = false;
    let mut lines = split_mark(text).1.lines().map(str::trim);
    let has_line_outside = lines.any(|line| {
        let is_ours = is_inside || line.starts_with(BEGIN);
        is_inside = is_ours && !line.starts_with(END);
        !is_ours && !line.is_empty()
    });
    has_line_outside || is_inside
}

/// The lines of all blocks, markers included.
pub fn own_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    split_mark(text).1.lines().map(str::trim).filter(move |line| {
        let is_ours = is_inside || line.starts_with(BEGIN);
        is_inside = is_ours && !line.starts_with(END);
        is_ours
    })
}

struct Marker<'a> {
    /// Its line number, from 1.
    number: usize,
    text: &'a str,
    bytes: Range<usize>,
}

/// The marker lines of all blocks.
fn markers(text: &str) -> Vec<Marker<'_>> {
    let (mark, body) = split_mark(text);
    let mut end = mark.len();
    let lines = body.split_inclusive('\n').zip(1..).map(|(line, number)| {
        end += line.len();
        Marker { number, text: line.trim(), bytes: end - line.len()..end }
    });
    lines.filter(|line| line.text.starts_with(BEGIN) || line.text.starts_with(END)).collect()
}
