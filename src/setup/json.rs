//! Edits JSON with comments by splicing its text, so that every other byte stays as it was.

use std::ops::Range;

use jsonc_parser::ast::{Object, Value as Node};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy};
use serde_json::Value;

use super::lines::line_ending;
use crate::config::formats::{FormatError, JSON_DIALECT};

struct Tree<'a> {
    /// `None` for a text of nothing but blanks and comments.
    root: Option<Node<'a>>,
    commas: Vec<usize>,
}

impl<'a> Tree<'a> {
    fn parse(text: &'a str) -> Result<Self, FormatError> {
        let collect = CollectOptions { comments: CommentCollectionStrategy::Off, tokens: true };
        let parsed = jsonc_parser::parse_to_ast(text, &collect, &JSON_DIALECT)
            .map_err(FormatError::syntax)?;
        let commas = parsed.tokens.iter().flatten().filter(|token| token.token == Token::Comma);
        Ok(Self { commas: commas.map(|comma| comma.range.start).collect(), root: parsed.value })
    }

    fn at(&self, path: &[&str]) -> Option<&Node<'a>> {
        path.iter().try_fold(self.root.as_ref()?, |node, key| {
            let object = node.as_object()?;
            Some(&object.properties[index_of(object, key)?].value)
        })
    }

    fn comma_within(&self, range: Range<usize>) -> Option<usize> {
        self.commas.iter().copied().find(|comma| range.contains(comma))
    }

    fn comma_after(&self, object: &Object, index: usize) -> Option<usize> {
        let next = object.properties.get(index + 1).map_or(object.end(), Ranged::start);
        self.comma_within(object.properties.get(index)?.end()..next)
    }
}

/// Finds a key in an object. If it occurs twice the last one counts, as in JavaScript.
fn index_of(object: &Object, key: &str) -> Option<usize> {
    object.properties.iter().rposition(|property| property.name.as_str() == key)
}

fn line_before(text: &str, position: usize) -> &str {
    text[..position].rsplit('\n').next().unwrap_or_default()
}

fn indent_of_line(text: &str, position: usize) -> &str {
    let line = line_before(text, position);
    &line[..line.len() - line.trim_start().len()]
}

fn starts_its_line(text: &str, position: usize) -> bool {
    line_before(text, position).trim().is_empty()
}

/// Applies `edits`, which must be in the order of the text and must not overlap.
fn spliced(text: &str, edits: &[(Range<usize>, &str)]) -> String {
    let mut text = text.to_owned();
    for (range, replacement) in edits.iter().rev() {
        text.replace_range(range.clone(), replacement);
    }
    text
}

pub fn literal(value: &Value) -> String {
    match value.as_array() {
        Some(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        None => value.to_string(),
    }
}

pub fn literal_at(text: &str, path: &[&str]) -> Option<String> {
    Tree::parse(text).ok()?.at(path).map(|node| node.text(text).to_owned())
}

pub fn set(text: &str, path: &[&str], literal: &str) -> Result<String, FormatError> {
    let tree = Tree::parse(text)?;
    if let Some(node) = tree.at(path) {
        return Ok(spliced(text, &[(node.start()..node.end(), literal)]));
    }
    let newline = line_ending(text);
    let Some((key, parents)) = path.split_last() else {
        let gap = if starts_its_line(text, text.len()) { "" } else { newline };
        return Ok(format!("{text}{gap}{literal}{newline}"));
    };
    match tree.at(parents) {
        Some(Node::Object(object)) => {
            Ok(append(text, &tree, object, &format!("{}: {literal}", Value::from(*key))))
        }
        Some(_) => Err(FormatError::NotATable { key: parents.join("."), table: "an object" }),
        None => set(&set(text, parents, "{}")?, path, literal),
    }
}

/// Adds a last property, laid out like those around it.
fn append(text: &str, tree: &Tree, object: &Object, property: &str) -> String {
    let newline = line_ending(text);
    let close = object.end() - 1;
    // A comment after the last value stays beside that value.
    let end = text[..close].trim_end().len();
    let Some(last) = object.properties.last() else {
        let first = tree.at(&[]).and_then(Node::as_object).and_then(|root| root.properties.first());
        if first.is_some_and(|first| !starts_its_line(text, first.start())) {
            return spliced(text, &[(object.start() + 1..object.start() + 1, property)]);
        }
        let step = first.map_or("  ", |first| indent_of_line(text, first.start()));
        let outer = indent_of_line(text, object.start());
        let closing = if text[end..close].contains('\n') {
            String::new()
        } else {
            format!("{newline}{outer}")
        };
        return spliced(text, &[(end..end, &format!("{newline}{outer}{step}{property}{closing}"))]);
    };
    let after_last = last.end()..last.end();
    if !starts_its_line(text, last.start()) {
        return spliced(text, &[(after_last, &format!(", {property}"))]);
    }
    let line = format!("{newline}{}{property}", indent_of_line(text, last.start()));
    match tree.comma_after(object, object.properties.len() - 1) {
        Some(_) => spliced(text, &[(end..end, &format!("{line},"))]),
        None => spliced(text, &[(after_last, ","), (end..end, &line)]),
    }
}

pub fn remove(text: &str, path: &[&str]) -> Result<String, FormatError> {
    let tree = Tree::parse(text)?;
    let found = path.split_last().and_then(|(key, parents)| {
        let object = tree.at(parents)?.as_object()?;
        Some((object, index_of(object, key)?))
    });
    let Some((object, index)) = found else { return Ok(text.to_owned()) };
    let property = &object.properties[index];
    let own_comma = tree.comma_after(object, index);
    let before = &text[object.start() + 1..property.start()];
    let after = &text[property.end()..object.end() - 1];
    if before.trim().is_empty() && matches!(after.trim(), "" | ",") {
        return Ok(spliced(text, &[(object.start()..object.end(), "{}")]));
    }
    // The line break before it goes too, unless that would join what follows to a comment.
    let rest_of_line = text[property.end()..].lines().next().unwrap_or_default();
    let is_alone =
        starts_its_line(text, property.start()) && matches!(rest_of_line.trim(), "" | ",");
    let mut kept = text[..property.start()].trim_end_matches([' ', '\t']);
    if is_alone {
        kept = kept.strip_suffix("\r\n").or_else(|| kept.strip_suffix('\n')).unwrap_or(kept);
    }
    let comma = own_comma.or_else(|| tree.comma_after(object, index.checked_sub(1)?));
    let mut edits = vec![(kept.len()..property.end(), "")];
    edits.extend(comma.map(|comma| (comma..comma + 1, "")));
    edits.sort_by_key(|(range, _)| range.start);
    Ok(spliced(text, &edits))
}
