//! Walks a directory tree on several threads, in a stable order. It skips `.git` and, by default,
//! whatever ignore files exclude.

use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::cannot_read;
use super::glob::Glob;
use super::ignores::{Ignores, Unused};
use super::ordered::{self, Part, Weighed};
use super::reach::Reach;
use super::{Failure, timed, typed_path};
use crate::options::OsText;
use crate::output::notes::SkipReason;
use crate::sys;

/// The path that a caller means by `typed`, and whether it is a directory. Fails if it does not
/// exist, or is a directory that cannot be listed.
pub fn root_of(typed: Option<&OsText>, reach: &Reach) -> Result<(PathBuf, bool), Failure> {
    let typed = typed.map(OsText::as_path).filter(|path| !path.as_os_str().is_empty());
    let root = typed_path::resolve(typed.unwrap_or(Path::new(".")), reach)?;
    let check = || Ok(fs::metadata(&root)?.is_dir() && fs::read_dir(&root).map(|_| true)?);
    let is_tree = check().map_err(|error| cannot_read(&root, &error))?;
    Ok((root, is_tree))
}

#[derive(Clone)]
pub struct Entry {
    pub path: PathBuf,
    pub kind: FileType,
    /// 1 for an entry of the root.
    depth: usize,
    /// Where in `path` the part below the root starts.
    below: usize,
}

impl Entry {
    /// Its path from the root.
    pub fn relative(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.path.as_os_str().as_bytes()[self.below..]))
    }
}

pub enum Step<F> {
    Found(F),
    /// An ignore file excludes it.
    Ignored(Entry),
    Skipped(PathBuf, SkipReason),
}

impl<F: Weighed> Weighed for Step<F> {
    fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Found(found) => found.weight(),
                Self::Ignored(Entry { path, .. }) | Self::Skipped(path, _) => path.weight(),
            }
    }
}

impl Weighed for PathBuf {
    fn weight(&self) -> usize {
        self.capacity()
    }
}

/// Looks at the entries of a tree. Each thread has its own.
pub trait Visitor {
    type Found: Send + Weighed;

    /// Whether visiting this file takes long enough to be shared out among the threads.
    fn is_slow(&self, _: &Entry) -> bool {
        false
    }

    fn visit(&mut self, entry: &Entry) -> Option<Step<Self::Found>>;
}

impl<F: Send + Weighed, V: FnMut(&Entry) -> Option<F>> Visitor for V {
    type Found = F;

    fn visit(&mut self, entry: &Entry) -> Option<Step<F>> {
        self(entry).map(Step::Found)
    }
}

/// What is walked. A symbolic link is followed only where a glob names it, so there are no loops.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub root: &'a Path,
    /// Unless there are none, a directory is entered only if one of them could match in it.
    pub included: &'a [Glob],
    pub excluded: &'a [Glob],
    pub no_ignore: bool,
    pub reach: &'a Reach,
    /// Once this is true, the walk ends early.
    pub is_over: &'a (dyn Fn() -> bool + Sync),
}

enum Task {
    /// A directory, its depth, and the ignore files above it.
    List(PathBuf, usize, Option<Arc<Ignores>>),
    Visit(Entry),
}

type Parts<F> = Vec<Part<Task, Step<F>>>;

impl Tree<'_> {
    /// Passes the steps to `take` in order, for as long as it returns true.
    pub fn walk<V: Visitor>(
        &self,
        new_visitor: impl Fn() -> V + Sync,
        take: impl FnMut(Step<V::Found>) -> bool + Send,
    ) {
        let mut parts = Parts::new();
        let mut unused = Vec::new();
        let ignores = if !self.no_ignore {
            Some(Arc::new(Ignores::above(self.root, &mut unused)))
        } else {
            None
        };
        report(&mut unused, &mut parts);
        parts.push(Part::Task(Task::List(self.root.to_owned(), 0, ignores)));
        self.run(parts, new_visitor, take);
    }

    /// Walks the `ignored` entries of an earlier walk, and all that is below them. Files go first,
    /// since one directory can use up a caller's patience.
    pub fn walk_ignored<V: Visitor>(
        &self,
        mut ignored: Vec<Entry>,
        new_visitor: impl Fn() -> V + Sync,
        take: impl FnMut(Step<V::Found>) -> bool + Send,
    ) {
        ignored.sort_by_key(|entry| entry.kind.is_dir());
        let mut parts = Parts::new();
        let mut visitor = new_visitor();
        for entry in ignored {
            self.add(entry, &None, &mut visitor, &mut parts);
        }
        self.run(parts, new_visitor, take);
    }

    fn run<V: Visitor>(
        &self,
        parts: Parts<V::Found>,
        new_visitor: impl Fn() -> V + Sync,
        mut take: impl FnMut(Step<V::Found>) -> bool + Send,
    ) {
        let new_worker = || {
            let mut visitor = new_visitor();
            move |task| match task {
                _ if (self.is_over)() => Parts::new(),
                Task::Visit(entry) => visitor.visit(&entry).map(Part::Result).into_iter().collect(),
                Task::List(path, depth, ignores) => match names_in(&path) {
                    Ok(names) => self.list(&path, depth + 1, names, ignores, &mut visitor),
                    Err(error) => {
                        vec![Part::Result(Step::Skipped(
                            path,
                            SkipReason::Unreadable(sys::reason(&error)),
                        ))]
                    }
                },
            }
        };
        // Once it is over, tasks are dropped, and so a later step could follow a gap.
        ordered::run(parts, timed::threads(), &new_worker, &mut |step| {
            !(self.is_over)() && take(step)
        });
    }

    fn list<V: Visitor>(
        &self,
        directory: &Path,
        depth: usize,
        names: Vec<(OsString, FileType)>,
        ignores: Option<Arc<Ignores>>,
        visitor: &mut V,
    ) -> Parts<V::Found> {
        let mut parts = Parts::new();
        let mut unused = Vec::new();
        let has = |name: &str| names.binary_search_by_key(&OsStr::new(name), |it| &it.0).is_ok();
        let ignores = ignores.map(|above| above.within(directory, has, &mut unused));
        report(&mut unused, &mut parts);
        let mut judge = ignores.as_ref().and_then(|ignores| ignores.judge(directory));
        let root = self.root.as_os_str().as_bytes();
        let below = root.len() + usize::from(!root.ends_with(b"/"));
        for (name, mut kind) in names.into_iter().filter(|(name, _)| name != ".git") {
            let mut path = PathBuf::with_capacity(directory.as_os_str().len() + 1 + name.len());
            path.extend([directory, Path::new(&name)]);
            if kind.is_symlink()
                && self.included.iter().any(|glob| glob.names_directory(depth, &name))
            {
                if !self.reach.has(&path) {
                    let reason = "it leads outside the project; use the `bash` tool".to_owned();
                    parts.push(Part::Result(Step::Skipped(path, SkipReason::Unreadable(reason))));
                    continue;
                }
                kind = fs::metadata(&path)
                    .map(|it| it.file_type())
                    .ok()
                    .filter(FileType::is_dir)
                    .unwrap_or(kind);
            }
            let entry = Entry { path, kind, depth, below };
            if self.excluded.iter().any(|glob| glob.matches(entry.relative(), kind.is_dir())) {
                continue;
            }
            let is_ignored =
                judge.as_mut().is_some_and(|it| it.excludes(&name, kind.is_dir(), &mut unused));
            report(&mut unused, &mut parts);
            if is_ignored {
                parts.push(Part::Result(Step::Ignored(entry)));
            } else {
                self.add(entry, &ignores, visitor, &mut parts);
            }
        }
        parts
    }

    fn add<V: Visitor>(
        &self,
        entry: Entry,
        ignores: &Option<Arc<Ignores>>,
        visitor: &mut V,
        parts: &mut Parts<V::Found>,
    ) {
        if entry.kind.is_file() && visitor.is_slow(&entry) {
            return parts.push(Part::Task(Task::Visit(entry)));
        }
        parts.extend(visitor.visit(&entry).map(Part::Result));
        let may_match = |glob: &Glob| {
            glob.may_match_in(entry.depth, entry.path.file_name().unwrap_or_default())
        };
        if entry.kind.is_dir() && (self.included.is_empty() || self.included.iter().any(may_match))
        {
            parts.push(Part::Task(Task::List(entry.path, entry.depth, ignores.clone())));
        }
    }
}

fn report<F>(unused: &mut Vec<Unused>, parts: &mut Parts<F>) {
    while let Some(Unused { path, reason }) = unused.pop() {
        parts.push(Part::Result(Step::Skipped(path, SkipReason::IgnoreFile(reason))));
    }
}

fn names_in(directory: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        match entry.file_type() {
            // It was removed a moment ago.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            kind => names.push((entry.file_name(), kind?)),
        }
    }
    names.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
    Ok(names)
}
