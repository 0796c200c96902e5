//! From a path as a model types it to the file that it means.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use unicode_normalization::UnicodeNormalization;

use super::Failure;
use super::error::{FileError, cannot_read, is_spill_file};
use super::reach::Reach;
use super::reply::display_path;
use crate::options::paths::expand_home;
use crate::text::quote;

/// How many names of a directory are compared with one that is not there.
const MOST_COMPARED: usize = 200_000;
const MOST_SUGGESTED: usize = 3;
const MOST_EDITS: usize = 3;

/// A path that exists is taken as it is. Otherwise it is the one file that it can mean, or an error
/// that gives the nearest names.
pub fn resolve(typed: &Path, reach: &Reach) -> Result<PathBuf, Failure> {
    let found = find(typed, reach);
    reach.check(found.as_deref().unwrap_or(typed))?;
    found
}

fn find(typed: &Path, reach: &Reach) -> Result<PathBuf, Failure> {
    let error = match fs::symlink_metadata(typed) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => error,
        Ok(_) | Err(_) => return Ok(typed.to_owned()),
    };
    let mut nearest = Vec::new();
    for spelling in spellings(typed).iter().filter(|_| !is_spill_file(typed)) {
        // Another spelling can lead elsewhere, as `~/x` does.
        if spelling != typed {
            reach.check(spelling)?;
        }
        match locate(spelling, reach) {
            Ok(path) => return Ok(path),
            Err(near) if nearest.is_empty() => nearest = near,
            Err(_) => {}
        }
    }
    let missing = cannot_read(typed, &error);
    if nearest.is_empty() {
        return Err(missing);
    }
    let is_quoted = |name: &str| name.contains("$'");
    let names = nearest
        .iter()
        .map(|path| display_path(path))
        .map(|it| if is_quoted(&it) { it } else { quote(it) });
    Err(FileError::NearlyThere { missing, nearest: names.collect::<Vec<_>>().join(", ") }.into())
}

/// The path itself, and what is left once the marks of a mention, a URL or a shell are taken off.
fn spellings(typed: &Path) -> Vec<PathBuf> {
    let text = typed.as_os_str().as_bytes().trim_ascii();
    let text = text.strip_prefix(b"@").unwrap_or(text);
    let text = match text {
        [first @ (b'"' | b'\'' | b'`'), inner @ .., last] if first == last => inner,
        _ => text,
    };
    let in_url = text.strip_prefix(b"file://localhost").or(text.strip_prefix(b"file://"));
    let in_url = in_url.or(text.strip_prefix(b"file:").filter(|path| path.starts_with(b"/")));
    let decoded: Vec<u8> = match in_url {
        Some(path) => percent_encoding::percent_decode(path).collect(),
        None => text.iter().copied().filter(|byte| *byte != b'\\').collect(),
    };
    let others =
        [OsStr::from_bytes(in_url.unwrap_or(text)).to_owned(), OsString::from_vec(decoded)];
    let others =
        others.into_iter().filter(|it| !it.is_empty()).map(|it| expand_home(Path::new(&it)));
    let mut spellings: Vec<_> = [typed.to_owned()].into_iter().chain(others).collect();
    spellings.dedup();
    spellings
}

/// Follows `path` one name at a time, taking a name that only looks the same where there is just
/// one. The error holds the nearest paths.
fn locate(path: &Path, reach: &Reach) -> Result<PathBuf, Vec<PathBuf>> {
    let mut found = PathBuf::new();
    let mut rest = path.components();
    while let Some(name) = rest.next() {
        if fs::symlink_metadata(found.join(name)).is_ok() {
            found.push(name);
            continue;
        }
        let wanted = Likeness::new(name.as_os_str());
        let near = Path::new(".").join(&found);
        if !reach.has(&near) {
            return Err(Vec::new());
        }
        let names = fs::read_dir(near).into_iter().flatten().flatten().take(MOST_COMPARED);
        let mut near: Vec<_> = names
            .map(|it| it.file_name())
            .filter_map(|name| Some((wanted.distance(&name)?, name)))
            .collect();
        near.sort();
        match &near[..] {
            [(0, name)] | [(0, name), (1.., _), ..] => found.push(name),
            _ => {
                let paths = near.iter().take(MOST_SUGGESTED).map(|(_, name)| {
                    let near = found.join(name);
                    let rest = rest.as_path();
                    Some(near.join(rest))
                        .filter(|it| rest != Path::new("") && it.exists() && reach.has(it))
                        .unwrap_or(near)
                });
                return Err(paths.collect());
            }
        }
    }
    Ok(found)
}

/// Judges how near other names are to one.
pub struct Likeness {
    look: String,
    lower: String,
}

impl Likeness {
    pub fn new(name: &OsStr) -> Self {
        let look = look_of(name);
        Self { lower: look.to_lowercase(), look }
    }

    /// 0 for a name that looks the same, 1 for another case, and more for others. `None` if it is
    /// not near.
    pub fn distance(&self, name: &OsStr) -> Option<usize> {
        // This runs for every entry of a tree, and most names share neither end with the wanted
        // one.
        let bytes = name.as_bytes();
        let wanted = self.lower.as_bytes();
        let differs = |one: Option<&u8>, other| one.map(u8::to_ascii_lowercase).as_ref() != other;
        let is_unlike =
            bytes.len().abs_diff(wanted.len()) > MOST_EDITS || differs(bytes.last(), wanted.last());
        if is_unlike
            && differs(bytes.first(), wanted.first())
            && bytes.is_ascii()
            && wanted.is_ascii()
        {
            return None;
        }
        let look = look_of(name);
        if look == self.look {
            return Some(0);
        }
        let one = &self.lower;
        let other = &look.to_lowercase();
        let stem = |name: &'_ str| name.split(['.', ':']).next().map_or(0, str::len);
        let has_same_stem = stem(one) > 0 && one[..stem(one)] == other[..stem(other)];
        let most = (one.len() / 4).clamp(1, MOST_EDITS);
        // An edit brings in at most one new character, which is far quicker to check than the
        // distance.
        let is_possible = one.len().abs_diff(other.len()) <= most
            && other.chars().filter(|c| !one.contains(*c)).nth(most).is_none();
        if is_possible {
            let edits = strsim::osa_distance(one, other);
            if edits <= most {
                return Some(edits + 1);
            }
        }
        has_same_stem.then_some(most + 2)
    }
}

/// A name without the differences that cannot be seen, or that a keyboard cannot type.
fn look_of(name: &OsStr) -> String {
    let name = name.to_string_lossy();
    if name.is_ascii() {
        return name.into_owned();
    }
    let plain = name.nfc().filter_map(|c| match c {
        '\u{2018}' | '\u{2019}' | '\u{2bc}' => Some('\''),
        '\u{201c}' | '\u{201d}' => Some('"'),
        '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => None,
        c if c.is_whitespace() && !c.is_ascii() => Some(' '),
        c => Some(c),
    });
    plain.collect()
}
