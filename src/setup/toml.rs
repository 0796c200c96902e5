//! Edits TOML, and leaves every line that the edit does not touch as it was.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;
use similar::{Algorithm, DiffTag};
use toml_edit::{DocumentMut, Item, Key, RawString, Table, TableLike};

use super::lines::line_ending;
use crate::config::formats::{Format, FormatError};

pub fn literal(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", "))
        }
        Value::Object(table) => {
            let pair =
                |(key, value): (&String, _)| format!("{} = {}", Key::new(key), literal(value));
            format!("{{ {} }}", table.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
        Value::String(text) => toml_edit::Value::from(text).to_string(),
        Value::Null | Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}

pub fn dotted_line(path: &[&str], literal: &str) -> String {
    let keys: Vec<_> = path.iter().map(|key| Key::new(*key).to_string()).collect();
    format!("{} = {literal}", keys.join("."))
}

/// If the list `new` only adds to the list `old`, returns `old` with those items, in its layout and
/// with its comments.
fn lengthened(old: &toml_edit::Value, new: &toml_edit::Value) -> Option<toml_edit::Value> {
    let mut list = old.as_array()?.clone();
    let new = new.as_array()?;
    let is_start = list.len() < new.len()
        && list.iter().zip(new).all(|(old, new)| old.as_str() == new.as_str());
    if !is_start || list.is_empty() {
        return None;
    }
    let text_of =
        |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or_default().to_owned();
    // What follows the last item, such as its comment, stays beside it.
    let last = list.get_mut(list.len() - 1)?.decor_mut();
    let mut gap = text_of(last.suffix());
    last.set_suffix("");
    gap += &text_of(Some(list.trailing()));
    let is_tall = gap.contains('\n');
    gap = if is_tall { gap.trim_end_matches(' ').to_owned() + "  " } else { " ".to_owned() };
    list.set_trailing(if is_tall { "\n" } else { "" });
    for item in new.iter().skip(list.len()) {
        list.push_formatted(
            item.clone().decorated(std::mem::replace(&mut gap, " ".to_owned()), ""),
        );
    }
    Some(list.into())
}

pub fn literal_at(text: &str, path: &[&str]) -> Option<String> {
    let document: DocumentMut = text.parse().ok()?;
    let item = path.iter().try_fold(document.as_item(), |item, key| item.get(key))?;
    Some(item.clone().into_value().ok()?.decorated("", "").to_string())
}

pub fn set(text: &str, path: &[&str], literal: &str) -> Result<String, FormatError> {
    let Some((key, parents)) = path.split_last() else { return Ok(text.to_owned()) };
    let mut value: toml_edit::Value = literal.parse().map_err(FormatError::syntax)?;
    edit(text, |document| {
        let mut table: &mut dyn TableLike = document.as_table_mut();
        let mut is_inline = false;
        for parent in parents {
            let mut new = Table::new();
            new.set_implicit(true);
            let new = if is_inline {
                toml_edit::value(new.into_inline_table())
            } else {
                Item::Table(new)
            };
            let item = table.entry(parent).or_insert(new);
            is_inline = item.is_inline_table();
            table = item.as_table_like_mut().ok_or_else(|| FormatError::NotATable {
                key: (*parent).to_owned(),
                table: "a table",
            })?;
        }
        match table.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                value = lengthened(old, &value).unwrap_or(value);
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => drop(table.insert(key, Item::Value(value))),
        }
        Ok(())
    })
}

pub fn remove(text: &str, path: &[&str]) -> Result<String, FormatError> {
    let Some((key, parents)) = path.split_last() else { return Ok(text.to_owned()) };
    edit(text, |document| {
        let root: &mut dyn TableLike = document.as_table_mut();
        let table = parents
            .iter()
            .try_fold(root, |table, parent| table.get_mut(parent)?.as_table_like_mut());
        table.map(|table| table.remove(key));
        Ok(())
    })
}

fn edit(
    text: &str,
    change: impl FnOnce(&mut DocumentMut) -> Result<(), FormatError>,
) -> Result<String, FormatError> {
    let mut document: DocumentMut = text.parse().map_err(FormatError::syntax)?;
    let before = document.to_string();
    change(&mut document)?;
    let after = document.to_string();
    let minimal = carry_over(text, &before, &after);
    Ok(if Format::Toml.parse(&minimal) == Format::Toml.parse(&after) { minimal } else { after })
}

/// Applies the difference between `before` and `after` to `original`. toml_edit's own rendering
/// would drop carriage returns, regroup dotted keys, and remove the comments above a removed table.
fn carry_over(original: &str, before: &str, after: &str) -> String {
    let newline = line_ending(original);
    let mut places: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (place, line) in original.lines().enumerate() {
        places.entry(line).or_default().push_back(place);
    }
    let (before, after): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    let place_of: Vec<_> = before.iter().map(|line| places.get_mut(line)?.pop_front()).collect();

    // Each line of the original, and a last empty one, with what is inserted above it.
    let mut lines: Vec<_> =
        original.split_inclusive('\n').chain([""]).map(|line| (String::new(), line)).collect();
    let end = lines.len() - 1;
    for step in similar::capture_diff_slices(Algorithm::Myers, &before, &after) {
        let (tag, removed, added) = step.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let place = place_of.get(removed.start).copied().flatten().unwrap_or(end);
        lines[place].0.extend(after[added].iter().flat_map(|line| [line, newline]));
        for &place in place_of[removed].iter().flatten() {
            if !lines[place].1.trim_start().starts_with('#') {
                lines[place].1 = "";
            }
        }
    }
    let mut text = String::new();
    for (inserted, line) in lines {
        if !inserted.is_empty() && !text.is_empty() && !text.ends_with('\n') {
            text += newline;
        }
        text += &inserted;
        text += line;
    }
    text
}
