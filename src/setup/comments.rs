//! Keeping the comments that a user wrote inside a part of a file that setup removes.

use std::ops::Range;

use super::document::Document;
use super::lines::{line_ending, split_mark};
use crate::config::formats::Format;

/// Returns `after`, with each comment that only `before` has on a line of its own, where the two
/// begin to differ.
pub fn keep(before: &Document, after: Document) -> Document {
    let old = before.text();
    let new = after.text();
    let diff = similar::TextDiff::from_lines(&old, &new);
    let line_starts = |text: &str| -> Vec<usize> {
        let ends = text.match_indices('\n').map(|(at, _)| at + 1);
        [split_mark(text).0.len()].into_iter().chain(ends).chain([text.len()]).collect()
    };
    let old_starts = line_starts(&old);
    let new_starts = line_starts(&new);
    let mut kept = after;
    // From the end, so that the places before each insertion stay as they are.
    for step in diff.ops().iter().rev().filter(|step| step.tag() != similar::DiffTag::Equal) {
        let span = |starts: &[usize], lines: Range<usize>| {
            let start_of = |line: usize| starts.get(line).or(starts.last()).copied().unwrap_or(0);
            start_of(lines.start)..start_of(lines.end)
        };
        let removed = span(&old_starts, step.old_range());
        let added = span(&new_starts, step.new_range());
        let lost = comments_in(before, &old, removed)
            .into_iter()
            .filter(|it| !new[added.clone()].contains(it));
        let lines: String = lost.flat_map(|comment| [comment, line_ending(&old)]).collect();
        if !lines.is_empty() {
            kept = with_lines(&kept, added.start, &lines).unwrap_or(kept);
        }
    }
    kept
}

/// A comment is a text that starts like one, and without which the file means the same.
fn comments_in<'t>(document: &Document, text: &'t str, part: Range<usize>) -> Vec<&'t str> {
    let forms: &[(&str, &str)] = match document.format() {
        Format::Json => &[("//", ""), ("/*", "*/")],
        Format::Toml | Format::Yaml => &[("#", "")],
    };
    let mut comments = Vec::new();
    let mut next = part.start;
    for (offset, _) in text[part.clone()].char_indices() {
        let at = part.start + offset;
        let rest = &text[at..];
        let Some((_, closing)) =
            forms.iter().find(|(opening, _)| at >= next && rest.starts_with(opening))
        else {
            continue;
        };
        let comment = match rest.find(closing).filter(|_| !closing.is_empty()) {
            Some(end) => &rest[..end + closing.len()],
            None => rest.lines().next().unwrap_or(rest),
        };
        let without = [&text[..at], &rest[comment.len()..]].concat();
        if Document::parse(document.format(), &without)
            .is_ok_and(|it| it.get(&[]) == document.get(&[]))
        {
            comments.push(comment);
            next = at + comment.len();
        }
    }
    comments
}

/// Puts `lines` at `place`, or else at the start, where they cannot be inside a value.
fn with_lines(document: &Document, place: usize, lines: &str) -> Option<Document> {
    let text = document.text();
    [place, split_mark(&text).0.len()].into_iter().find_map(|place| {
        let (before, after) = text.split_at_checked(place)?;
        let gap = if split_mark(before).1.is_empty() || before.ends_with('\n') {
            ""
        } else {
            line_ending(&text)
        };
        let changed =
            Document::parse(document.format(), &[before, gap, lines, after].concat()).ok()?;
        (changed.get(&[]) == document.get(&[])).then_some(changed)
    })
}
