//! Environment files such as `.env`: their names, their variables, and telling a view of one from a
//! log.

use std::ops::Range;
use std::path::Path;

use super::marker::is_label_byte;
use super::scan::{at_most, is_among, run_len, trailing_len};

pub fn has_name_of_one(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    matches!(name.strip_prefix(b".env"), Some([] | [b'.' | b'-' | b'_', ..] | b"rc"))
        || name.ends_with(b".env")
        || name == b".dev.vars"
        || name == b".flaskenv"
}

/// Whether the file is one that a project publishes, to show which variables there are.
pub fn is_example(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split(['.', '-', '_'])
        .any(|word| is_among(word.as_bytes(), "example sample template dist schema"))
}

/// The `NAME=value` lines of `text`, read as shells and the dotenv libraries have it in common. Any
/// other line is passed over.
pub fn variables(text: &str) -> Vec<(&str, String)> {
    let mut variables = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        if let Some((name, value)) = assignment_at_start_of(rest) {
            let (value, after) = quoted(value).unwrap_or_else(|| unquoted(value));
            variables.push((name, value));
            rest = after;
        }
        rest = rest.split_once(['\n', '\r']).map_or("", |(_, later)| later);
    }
    variables
}

/// The name, and the text from its value on.
fn assignment_at_start_of(text: &str) -> Option<(&str, &str)> {
    const BLANKS: [char; 2] = [' ', '\t'];
    let text = text.trim_start_matches(BLANKS);
    let text = text.strip_prefix("export ").unwrap_or(text).trim_start_matches(BLANKS);
    let (name, rest) = text.split_at(run_len(text.as_bytes(), is_label_byte));
    let value = rest.trim_start_matches(BLANKS).strip_prefix('=')?;
    if !name.is_empty() { Some((name, value.trim_start_matches(BLANKS))) } else { None }
}

/// The value in quotes, which may have several lines, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    /// A quote that is never closed must not make every line search all the others.
    const LONGEST: usize = 16 * 1024;
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\'' | '`'))?;
    let mut value = String::new();
    let mut letters = text.char_indices().skip(1);
    while let Some((at, letter)) = letters.next().filter(|(at, _)| *at < LONGEST) {
        match letter {
            _ if letter == quote => return Some((value, &text[at + 1..])),
            '\\' if quote == '"' => match letters.next()?.1 {
                'n' => value.push('\n'),
                escaped @ ('"' | '\\' | '$' | '`') => value.push(escaped),
                other => value.extend(['\\', other]),
            },
            _ => value.push(letter),
        }
    }
    None
}

fn unquoted(text: &str) -> (String, &str) {
    let (line, rest) = text.split_at(text.find(['\n', '\r']).unwrap_or(text.len()));
    let value =
        line.split(" #").next().and_then(|value| value.split("\t#").next()).unwrap_or_default();
    (value.trim_end().to_owned(), rest)
}

/// Whether the secret at `hit` stands in a line of an environment file, as a viewer or a search
/// prints it. That is one of the `viewed_lines`, or a line after such a file's name.
pub(super) fn is_in_view(text: &[u8], hit: &Range<usize>, viewed_lines: &[Vec<u8>]) -> bool {
    /// Further from the secret, the line is not looked at.
    const REACH: usize = 4096;
    let before = &text[hit.start.saturating_sub(REACH)..hit.start];
    let start = hit.start - trailing_len(before, |byte| byte != b'\n');
    let line =
        &text[start..hit.end + run_len(at_most(&text[hit.end..], REACH), |byte| byte != b'\n')];
    let first_field =
        line.split(|byte| *byte == b':').next().filter(|field| field.len() < hit.start - start);
    let first_field = first_field.and_then(|field| str::from_utf8(field).ok());
    if first_field.is_some_and(|path| !path.contains(' ') && has_name_of_one(Path::new(path))) {
        return true;
    }
    // `set -x` prints an assignment after `+ `, and a diff after `+` alone.
    let is_traced =
        line.starts_with(b"+") && line.get(run_len(line, |byte| byte == b'+')) == Some(&b' ');
    let holds = |text: &[u8], part: &[u8]| memchr::memmem::find(text, part).is_some();
    !is_traced
        && viewed_lines
            .iter()
            .any(|viewed| holds(viewed, &text[hit.clone()]) && holds(line, viewed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_read_however_people_write_them() {
        let text = "# A=comment\r\nA=one\r\n export B = 'two words' # why\nC=\"x\\ny\\\"z\"\nD=a#b \
                    # why\n\
                    E=\"first\nF=second\"\nG='open\nnot a variable\nH=\rI=é";
        let wanted = [
            ("A", "one"),
            ("B", "two words"),
            ("C", "x\ny\"z"),
            ("D", "a#b"),
            ("E", "first\nF=second"),
            ("G", "'open"),
            ("H", ""),
            ("I", "é"),
        ];
        assert_eq!(variables(text), wanted.map(|(name, value)| (name, value.to_owned())));
    }
}
