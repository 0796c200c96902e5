//! Edits YAML by splicing its text, so that every other line stays as it was. Values are spelled as
//! in JSON.

use std::ops::Range;

use serde_json::{Value, json};

use super::lines::line_ending;
use crate::config::formats::FormatError;
use crate::config::formats::yaml::{Entry, Mapping, Node, parse};

/// An entry, and where it stands.
#[derive(Clone, Copy)]
struct Place<'a> {
    text: &'a str,
    mapping: &'a Mapping,
    index: usize,
}

fn line_start(text: &str, position: usize) -> usize {
    text[..position].rfind('\n').map_or(0, |end| end + 1)
}

fn spliced(text: &str, range: Range<usize>, replacement: &str) -> String {
    [&text[..range.start], replacement, &text[range.end..]].concat()
}

impl<'a> Place<'a> {
    fn find(text: &'a str, root: &'a Node, path: &[&str]) -> Option<Self> {
        let (key, parents) = path.split_last()?;
        let parent =
            if parents.is_empty() { root } else { &Self::find(text, root, parents)?.entry().node };
        let Node::Mapping(mapping) = parent else { return None };
        Some(Self {
            text,
            mapping,
            index: mapping.entries.iter().rposition(|entry| entry.key == *key)?,
        })
    }

    fn entry(self) -> &'a Entry {
        &self.mapping.entries[self.index]
    }

    fn is_in_braces(self) -> bool {
        self.mapping.brace.is_some()
    }

    fn indent(self) -> usize {
        self.entry().start - line_start(self.text, self.entry().start)
    }

    fn next_start(self) -> usize {
        self.mapping.entries.get(self.index + 1).map_or(self.mapping.end, |next| next.start)
    }

    /// From the colon to the end of the value, without the blank lines and the comments that lead
    /// on to the next entry.
    fn value_range(self) -> Range<usize> {
        let key_end = self.entry().key_end;
        let next = self.next_start();
        let start = self.text[key_end..next].find(':').map_or(next, |colon| key_end + colon + 1);
        let mut value = self.text[start..next].trim_end();
        while let Some((rest, line)) = value.rsplit_once('\n')
            && line.trim_start().starts_with('#')
            && line.len() - line.trim_start().len() <= self.indent()
        {
            value = rest.trim_end();
        }
        start
            ..start + value.strip_suffix(',').filter(|_| self.is_in_braces()).unwrap_or(value).len()
    }

    /// The same without a comment beside a value of one line.
    fn bare_value_range(self) -> Range<usize> {
        let range = self.value_range();
        let value = &self.text[range.clone()];
        let is_whole = |end: &usize| {
            parse(&value[..*end]).is_ok_and(|it| it.value() == self.entry().node.value())
        };
        let comment = value.match_indices(" #").map(|(at, _)| at).take(8).find(is_whole);
        let comment = comment.filter(|_| !value.contains('\n'));
        range.start..range.start + comment.map_or(value, |at| value[..at].trim_end()).len()
    }

    /// The end of its last line, before the line ending.
    fn line_end(self) -> usize {
        let end = self.value_range().end;
        self.text[end..].find(['\r', '\n']).map_or(self.text.len(), |rest| end + rest)
    }
}

pub fn literal_at(text: &str, path: &[&str]) -> Option<String> {
    let root = parse(text).ok()?;
    Some(text[Place::find(text, &root, path)?.bare_value_range()].to_owned())
}

pub fn set(text: &str, path: &[&str], literal: &str) -> Result<String, FormatError> {
    let root = parse(text)?;
    // A value as the user spelled it starts with its own space or line break.
    let value = if literal.starts_with(|c: char| !c.is_whitespace()) {
        &format!(" {literal}")
    } else {
        literal
    };
    let found = (1..=path.len())
        .rev()
        .find_map(|depth| Some((depth, Place::find(text, &root, &path[..depth])?)));
    let edited = match found {
        Some((depth, place)) if depth == path.len() => {
            spliced(text, place.bare_value_range(), value)
        }
        Some((depth, place)) => {
            add(text, &place.entry().node, Some(place), &path[depth..], value).ok_or_else(|| {
                FormatError::NotATable { key: path[..depth].join("."), table: "a mapping" }
            })?
        }
        None => add(text, &root, None, path, value).ok_or(FormatError::NoTable("a mapping"))?,
    };
    let mut wanted = root.value();
    let slot = path.iter().try_fold(&mut wanted, |table, key| {
        Some(table.as_object_mut()?.entry(*key).or_insert(json!({})))
    });
    *slot.ok_or(FormatError::NoTable("a mapping"))? =
        parse(&format!("key:{value}"))?.value()["key"].take();
    checked(edited, &wanted)
}

/// Adds the keys of `path`, one inside the other, to the `parent` that is at `place`.
fn add(
    text: &str,
    parent: &Node,
    place: Option<Place>,
    path: &[&str],
    value: &str,
) -> Option<String> {
    let newline = line_ending(text);
    let in_lines = |indent: usize| {
        let line = |(depth, key)| format!("{newline}{}{key}:", " ".repeat(indent + 2 * depth));
        path.iter().enumerate().map(line).collect::<String>() + value
    };
    let in_braces =
        || format!("\"{}\":{value}{}", path.join("\": {\""), "}".repeat(path.len() - 1));
    let (entries, brace) = match parent {
        Node::Mapping(mapping) => (mapping.entries.len(), mapping.brace),
        Node::Empty => (0, None),
        Node::Other(_) => return None,
    };
    Some(match (parent, place, brace) {
        (Node::Mapping(mapping), _, None) => {
            let last = Place { text, mapping, index: entries.checked_sub(1)? };
            spliced(text, last.line_end()..last.line_end(), &in_lines(last.indent()))
        }
        (_, Some(place), _) if entries == 0 && !place.is_in_braces() => {
            let value = place.bare_value_range();
            let comment = &text[value.end..place.line_end()];
            // Comments under an empty key stay where they are.
            let own = if text[value.clone()].contains('\n') && brace.is_none() {
                value.end
            } else {
                value.start
            };
            spliced(
                text,
                own..place.line_end(),
                &format!("{comment}{}", in_lines(place.indent() + 2)),
            )
        }
        (_, _, Some(brace)) => spliced(
            text,
            brace + 1..brace + 1,
            &(in_braces() + if entries == 0 { "" } else { ", " }),
        ),
        (_, Some(place), None) => {
            spliced(text, place.bare_value_range(), &format!(" {{{}}}", in_braces()))
        }
        (_, None, None) => {
            let lines = in_lines(0);
            let skipped = if text.is_empty() || text.ends_with('\n') { newline.len() } else { 0 };
            [text, &lines[skipped..], newline].concat()
        }
    })
}

pub fn remove(text: &str, path: &[&str]) -> Result<String, FormatError> {
    let root = parse(text)?;
    let (Some(place), Some((key, parents))) = (Place::find(text, &root, path), path.split_last())
    else {
        return Ok(text.to_owned());
    };
    let edited = if place.is_in_braces() {
        spliced(text, place.entry().start..place.next_start(), "")
    } else {
        let end =
            text[place.line_end()..].find('\n').map_or(text.len(), |at| place.line_end() + at + 1);
        let edited = spliced(text, line_start(text, place.entry().start)..end, "");
        // A key with nothing under it would be null, and no longer a mapping.
        let is_last = place.mapping.entries.len() == 1 && !parents.is_empty();
        if is_last { set(&edited, parents, "{}")? } else { edited }
    };
    let mut wanted = root.value();
    let table = parents.iter().try_fold(&mut wanted, |table, key| table.get_mut(key));
    table.and_then(Value::as_object_mut).map(|table| table.remove(*key));
    checked(edited, &wanted)
}

/// YAML has more layouts than these edits know, so each result is read back.
fn checked(edited: String, wanted: &Value) -> Result<String, FormatError> {
    if edited.replace("\r\n", "").contains('\r') {
        return Err(FormatError::LoneCarriageReturn);
    }
    let is_right = parse(&edited).is_ok_and(|root| root.value() == *wanted);
    is_right.then_some(edited).ok_or(FormatError::UnusualLayout)
}
