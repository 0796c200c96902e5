//! The ignore files that apply during a walk. They are read here and not by the `ignore` crate's
//! walker, which would read a file of any kind and size.

mod git;
mod patterns;
mod reading;

pub use self::git::has_git;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::patterns::{Cost, Patterns};
pub use self::reading::Unused;
use self::reading::read;

/// The kinds of ignore file. A match in an earlier kind beats any in a later one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Ignore,
    GitIgnore,
    Exclude,
    Global,
}

struct IgnoreFile {
    kind: Kind,
    path: PathBuf,
    /// The length of the absolute path of the directory that its patterns start from.
    base: usize,
    patterns: Patterns,
}

/// The ignore files in force in one directory.
#[derive(Clone)]
pub struct Ignores {
    /// The root as it was typed, and as an absolute path without links.
    root: PathBuf,
    real_root: PathBuf,
    /// The files in force, in the order in which they are asked.
    files: Vec<Arc<IgnoreFile>>,
    /// The path length of the innermost repository. It stays `None` if the root is in none, and
    /// every `.gitignore` above a path then applies.
    repository: Option<usize>,
}

/// Says which entries of one directory are ignored.
pub struct Judge<'a> {
    ignores: &'a Ignores,
    /// The directory's real path and a slash, which take up `name_start` bytes, and then the last
    /// name.
    path: Vec<u8>,
    name_start: usize,
}

impl Ignores {
    /// Reads the files that apply to `root` from above it.
    pub fn above(root: &Path, unused: &mut Vec<Unused>) -> Self {
        let real_root =
            fs::canonicalize(root).or_else(|_| std::path::absolute(root)).unwrap_or_default();
        let top = real_root.ancestors().find(|directory| has_git(directory)).map(length);
        let mut ignores = Self {
            root: root.to_owned(),
            real_root: real_root.clone(),
            files: Vec::new(),
            repository: top,
        };
        if let Some(global) = git::global_ignore_file(unused) {
            let start =
                std::env::current_dir().ok().filter(|current| real_root.starts_with(current));
            ignores.load(
                Kind::Global,
                global,
                length(start.as_deref().unwrap_or(&real_root)),
                unused,
            );
        }
        let parents: Vec<_> = real_root.ancestors().skip(1).collect();
        for parent in parents.into_iter().rev() {
            let is_above_top = top.is_some_and(|top| length(parent) < top);
            let has =
                |name: &str| (name == ".ignore" || !is_above_top) && parent.join(name).exists();
            ignores.read_directory(parent, length(parent), has, unused);
        }
        ignores
    }

    /// Adds the files of a directory that the walk enters. `has` says whether it holds a name.
    pub fn within(
        self: Arc<Self>,
        directory: &Path,
        has: impl Fn(&str) -> bool,
        unused: &mut Vec<Unused>,
    ) -> Arc<Self> {
        if ![".git", ".jj", ".ignore", ".gitignore"].into_iter().any(&has) {
            return self;
        }
        let mut ignores = Arc::unwrap_or_clone(self);
        ignores.read_directory(directory, length(&ignores.real(directory)), has, unused);
        Arc::new(ignores)
    }

    /// `None` if nothing can be ignored.
    pub fn judge(&self, directory: &Path) -> Option<Judge<'_>> {
        self.files.first()?;
        let path = self.real(directory).join("").into_os_string().into_encoded_bytes();
        Some(Judge { ignores: self, name_start: path.len(), path })
    }

    fn real(&self, path: &Path) -> PathBuf {
        let below = path.strip_prefix(&self.root).unwrap_or(path);
        if below.as_os_str().is_empty() {
            self.real_root.clone()
        } else {
            self.real_root.join(below)
        }
    }

    fn read_directory(
        &mut self,
        directory: &Path,
        base: usize,
        has: impl Fn(&str) -> bool,
        unused: &mut Vec<Unused>,
    ) {
        let has_git = has(".git");
        if self.repository.is_some() && (has_git || has(".jj")) {
            self.repository = Some(base);
        }
        for (kind, name) in [(Kind::Ignore, ".ignore"), (Kind::GitIgnore, ".gitignore")] {
            if has(name) {
                self.load(kind, directory.join(name), base, unused);
            }
        }
        if has_git && let Some(exclude) = git::exclude_file(directory, unused) {
            self.load(Kind::Exclude, exclude, base, unused);
        }
    }

    fn load(&mut self, kind: Kind, path: PathBuf, base: usize, unused: &mut Vec<Unused>) {
        let Some(text) = read(&path, unused) else { return };
        let in_force =
            self.files.iter().fold(Cost::default(), |sum, file| sum + file.patterns.cost());
        match Patterns::compile(&text, in_force) {
            Ok(patterns) => {
                // Within a kind, the deepest file comes first.
                let place = self.files.partition_point(|file| file.kind < kind);
                self.files.insert(place, Arc::new(IgnoreFile { kind, path, base, patterns }));
            }
            Err(reason) => unused.push(Unused { path, reason: reason.to_string() }),
        }
    }
}

impl Judge<'_> {
    pub fn excludes(&mut self, name: &OsStr, is_directory: bool, unused: &mut Vec<Unused>) -> bool {
        self.path.truncate(self.name_start);
        self.path.extend_from_slice(name.as_bytes());
        for file in &self.ignores.files {
            let base = match (file.kind, self.ignores.repository) {
                // As in git, the files of one repository say nothing about another inside it.
                (Kind::GitIgnore | Kind::Exclude, Some(top)) if file.base < top => continue,
                (Kind::Global, Some(top)) => top,
                _ => file.base,
            };
            let rest = self.path.get(base..).unwrap_or_default();
            let relative = Path::new(OsStr::from_bytes(rest.strip_prefix(b"/").unwrap_or(rest)));
            match file.patterns.verdict(relative, is_directory) {
                Ok(Some(is_ignored)) => return is_ignored,
                Ok(None) => {}
                Err(reason) => {
                    unused.push(Unused { path: file.path.clone(), reason: reason.to_string() })
                }
            }
        }
        false
    }
}

fn length(path: &Path) -> usize {
    path.as_os_str().len()
}
