//! Globs. One without a slash matches a name at any depth, and one with a slash matches a path from
//! the search root.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::Failure;
use super::error::FileError;
use crate::text::quote;

/// The longest glob, in bytes. Nested braces are handled by recursion, so their depth needs a
/// bound.
pub const LONGEST: usize = 4096;

#[derive(Clone)]
pub struct Glob {
    /// The glob, relative to the root.
    text: String,
    matcher: GlobSet,
    has_slash: bool,
    /// Whether the glob is tied to the root: it has a slash, and does not start with `**/`.
    pub is_anchored: bool,
    only_directories: bool,
    /// How far below the root a match can be.
    max_depth: Option<usize>,
    /// The first directories on the way to a match, each with its name if the glob gives that
    /// outright.
    directories: Vec<Option<String>>,
}

impl Glob {
    pub fn new(written: &str, root: &Path) -> Result<Self, Failure> {
        if written.len() > LONGEST {
            return Err(FileError::GlobTooLong { limit: LONGEST }.into());
        }
        // A lone dot means everything, as it does in `find .`.
        let written = if matches!(written, "." | "./") { "*" } else { written };
        let pattern = written.trim_end_matches('/');
        let has_slash = pattern.contains('/');
        let relative = from_root(pattern, root);
        if leaves_root(pattern, relative, root) {
            return Err(FileError::GlobLeavesRoot { glob: quote(written) }.into());
        }
        let invalid = |error: globset::Error| {
            Failure::from(FileError::BadGlob {
                glob: quote(written),
                problem: error.kind().to_string(),
            })
        };
        // A brace or a class can hold a slash, so depths are not known from there on.
        let directories = relative
            .rsplit_once('/')
            .into_iter()
            .flat_map(|(directories, _)| directories.split('/'));
        let is_closed =
            |part: &str| part.matches(['{', '[']).count() == part.matches(['}', ']']).count();
        let directories = directories.take_while(|part| !part.contains("**") && is_closed(part));
        Ok(Self {
            text: relative.to_owned(),
            matcher: compile(relative, false).map_err(invalid)?,
            directories: directories.map(plain_name).collect(),
            has_slash,
            is_anchored: has_slash && !relative.starts_with("**/"),
            only_directories: pattern.len() < written.len(),
            max_depth: (has_slash && !relative.contains("**")).then(|| relative.split('/').count()),
        })
    }

    pub fn in_any_case(&self) -> Option<Self> {
        Some(Self { matcher: compile(&self.text, true).ok()?, ..self.clone() })
    }

    /// The name that a match has, if the glob gives it outright.
    pub fn name(&self) -> Option<String> {
        plain_name(self.text.rsplit('/').next()?)
    }

    /// Whether the glob gives outright this name of a directory. The root's entries are at `depth`
    /// 1.
    pub fn names_directory(&self, depth: usize, name: &OsStr) -> bool {
        self.directory_at(depth).is_some_and(|given| name == given)
    }

    /// Whether a path in this directory could match, in some case of its letters.
    pub fn may_match_in(&self, depth: usize, name: &OsStr) -> bool {
        // For `grep`, a glob of directories takes in all that is below them.
        let is_within_reach =
            self.only_directories || self.max_depth.is_none_or(|most| depth < most);
        is_within_reach
            && self.directory_at(depth).is_none_or(|given| name.eq_ignore_ascii_case(given))
    }

    fn directory_at(&self, depth: usize) -> Option<&str> {
        self.directories.get(depth.checked_sub(1)?)?.as_deref()
    }

    /// Whether the glob matches `path`, which is relative to the root.
    pub fn matches(&self, path: &Path, is_directory: bool) -> bool {
        let subject = if self.has_slash { path } else { last_name(path) };
        (is_directory || !self.only_directories) && self.matcher.is_match(subject)
    }

    /// Whether the glob matches this file or, if the glob ends in a slash, a directory above the
    /// file.
    pub fn includes_file(&self, path: &Path) -> bool {
        if self.only_directories {
            let mut directories =
                path.ancestors().skip(1).filter(|directory| !directory.as_os_str().is_empty());
            directories.any(|directory| self.matches(directory, true))
        } else {
            self.matches(path, false)
        }
    }
}

/// A `GlobSet` returns an error for a glob that is too large, where a single matcher would panic.
fn compile(glob: &str, ignores_case: bool) -> Result<GlobSet, globset::Error> {
    let mut builder = GlobBuilder::new(glob);
    builder.literal_separator(true).empty_alternates(true).case_insensitive(ignores_case);
    GlobSetBuilder::new().add(builder.build()?).build()
}

/// What follows the last slash. It is quicker than `file_name`, and runs for every entry of a tree.
pub fn last_name(path: &Path) -> &Path {
    let bytes = path.as_os_str().as_bytes();
    Path::new(OsStr::from_bytes(bytes.rsplit(|byte| *byte == b'/').next().unwrap_or(bytes)))
}

/// The name that one part of a glob stands for, if it has no wildcard.
fn plain_name(part: &str) -> Option<String> {
    let mut name = String::new();
    let mut chars = part.chars();
    while let Some(c) = chars.next() {
        match c {
            '*' | '?' | '[' | '{' | '}' => return None,
            '\\' => name.push(chars.next()?),
            c => name.push(c),
        }
    }
    Some(name)
}

/// Makes `pattern` relative to the root, by dropping a leading `./`, `/` or absolute path of the
/// root. The root as it was typed is dropped too, because results are printed with it, unless it
/// could also name a directory below the root.
fn from_root<'a>(pattern: &'a str, root: &Path) -> &'a str {
    let mut rest = std::path::absolute(root).ok().and_then(|root| below(pattern, &root));
    if rest.is_none() {
        let is_ambiguous = !root.starts_with("..") && root.join(root).exists();
        let as_typed = root.strip_prefix(".").unwrap_or(root);
        rest = below(pattern, as_typed).filter(|rest| !rest.is_empty() && !is_ambiguous);
    }
    rest.unwrap_or(pattern).trim_start_matches("./").trim_start_matches('/')
}

fn below<'a>(pattern: &'a str, prefix: &Path) -> Option<&'a str> {
    Path::new(pattern.trim_start_matches("./")).strip_prefix(prefix).ok()?.to_str()
}

/// Whether the glob points outside the root. A leading slash is ambiguous: it may mean the root, as
/// in an ignore file, or start a real absolute path.
fn leaves_root(pattern: &str, relative: &str, root: &Path) -> bool {
    let Some((first, _)) = relative.split_once('/') else { return false };
    let is_absolute =
        pattern.strip_prefix('/') == Some(relative) && Path::new("/").join(first).is_dir();
    first == ".." || ((first == "~" || is_absolute) && !root.join(first).exists())
}
