//! Finding the guarded files of a workspace, pinning them, and hearing of new ones.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::git::{self, Worktree};
use super::guarded;
use super::pins::Asker;
use super::walls::{Walls, is_read_only};
use crate::failure::{Failure, Reason};
use crate::sys::confine::Changes;
use crate::sys::confinement::Change;
use crate::text::quote;

/// This many directories are searched at the start, the nearest first, and as many again that are
/// made later. Each takes one of the user's inotify watches.
const MOST_DIRECTORIES: usize = 2000;
const MOST_GUARDED: usize = 2000;

/// How many reads of changes are made at a time. It covers the kernel's usual queue.
const MOST_READS: usize = 512;

#[derive(Debug, thiserror::Error)]
#[error(
    "cannot watch the workspace: raise the sysctls fs.inotify.max_user_instances and \
     fs.inotify.max_user_watches"
)]
struct NoWatches;

impl Reason for NoWatches {}

struct Directory {
    path: PathBuf,
    /// All that is in it is guarded, and it is not pinned.
    is_guarded: bool,
}

pub struct Watch {
    walls: Walls,
    changes: Changes,
    directories: HashMap<i32, Directory>,
    most_directories: usize,
    has_run_out: bool,
    guarded: BTreeSet<PathBuf>,
    /// `None` in a weak sandbox.
    pinner: Option<Asker>,
    pinned: BTreeSet<PathBuf>,
}

impl Watch {
    pub fn begin(walls: Walls, mut pinner: Option<Asker>) -> Result<Self, Failure> {
        let cannot_pin =
            |path: &Path| Failure::cannot::<io::Error>(format!("protect {}", quote(path)));
        let mut workspaces = walls.workspaces.clone();
        workspaces.sort();
        if let Some(pinner) = &mut pinner {
            workspaces.iter().try_for_each(|workspace| {
                pinner.add_workspace(workspace).map_err(cannot_pin(workspace))
            })?;
        }
        let mut watch = Self {
            changes: Changes::new().map_err(|_| NoWatches)?,
            directories: HashMap::new(),
            most_directories: MOST_DIRECTORIES,
            has_run_out: false,
            guarded: walls.read_only.iter().cloned().collect(),
            pinner,
            pinned: BTreeSet::new(),
            walls,
        };
        let mut found: BTreeSet<_> = watch.guarded.clone();
        watch.search(workspaces, &mut found);
        if watch.has_run_out {
            return Err(NoWatches.into());
        }
        watch.most_directories *= 2;
        for path in found.iter().filter(|path| exists(path)) {
            watch.protect(path, true).map_err(cannot_pin(path))?;
        }
        Ok(watch)
    }

    pub fn descriptor(&self) -> io::Result<File> {
        self.changes.descriptor()
    }

    fn watch(&mut self, path: &Path, is_guarded: bool) -> bool {
        if self.directories.len() >= self.most_directories {
            return false;
        }
        match self.changes.watch(path) {
            Ok(number) => {
                _ = self.directories.insert(number, Directory { path: path.to_owned(), is_guarded })
            }
            Err(error) => self.has_run_out |= error.kind() == ErrorKind::StorageFull,
        }
        true
    }

    /// Watches these directories and those below, and adds their guarded paths to `found`.
    fn search(&mut self, tops: Vec<PathBuf>, found: &mut BTreeSet<PathBuf>) {
        let mut unsearched = VecDeque::from(tops);
        while let Some(directory) = unsearched.pop_front() {
            if !self.watch(&directory, false) {
                return;
            }
            let contents = guarded::contents(&directory, &self.walls);
            for path in contents.guarded {
                self.remember(&path);
                found.insert(path);
            }
            for below in contents.to_search.into_iter().take(self.most_directories) {
                // A repository comes before the bound, however many directories are beside it.
                if below.ends_with(".git") || git::is_git_directory(&directory) {
                    unsearched.push_front(below);
                } else if unsearched.len() < self.most_directories {
                    unsearched.push_back(below);
                }
            }
        }
    }

    /// Returns whether it is new.
    fn remember(&mut self, path: &Path) -> bool {
        let is_new = !self.guarded.contains(path);
        if is_new && self.guarded.len() < MOST_GUARDED {
            self.guarded.insert(path.to_owned());
        }
        is_new
    }

    /// Pins `path` if that is wanted and can be done, and otherwise watches all that is in it.
    fn protect(&mut self, path: &Path, wants_pin: bool) -> io::Result<()> {
        // A pin would keep git from removing a worktree. If one is led elsewhere, the reply says
        // so.
        let is_removable = Worktree::tied_by(path).is_some_and(|worktree| {
            !self.walls.workspaces.iter().any(|top| worktree.file == top.join(".git"))
        });
        let wants_pin = (wants_pin && !is_removable) || guarded::is_of_hidden_worktree(path);
        let wants_pin =
            (wants_pin && self.pinned.len() < MOST_GUARDED) || self.pinned.contains(path);
        if let Some(pinner) = self.pinner.as_mut().filter(|_| wants_pin) {
            pinner.pin(path)?;
            self.pinned.insert(path.to_owned());
            return Ok(());
        }
        let mut unwatched = vec![path.to_owned()];
        while let Some(path) = unwatched.pop() {
            if path.symlink_metadata().is_ok_and(|found| found.is_dir()) && self.watch(&path, true)
            {
                unwatched.extend(
                    fs::read_dir(path)
                        .into_iter()
                        .flatten()
                        .flatten()
                        .take(MOST_DIRECTORIES)
                        .map(|entry| entry.path()),
                );
            }
        }
        Ok(())
    }

    /// Returns the guarded paths that a command may have made or changed since the last call.
    ///
    /// If nothing has run since then, the user made them, so they are pinned. A pin comes off when
    /// the user replaces its file, as `git config` does, and is put back here.
    pub fn take_changed(&mut self, has_anything_run: impl FnOnce() -> bool) -> BTreeSet<PathBuf> {
        let mut changed = BTreeSet::new();
        for _ in 0..MOST_READS {
            let changes = self.changes.take();
            if changes.is_empty() {
                break;
            }
            changes.into_iter().for_each(|change| self.follow(change, &mut changed));
        }
        changed.retain(|path| exists(path));
        let is_users = !has_anything_run();
        for path in &changed {
            // It may have gone again.
            let _ = self.protect(path, is_users);
        }
        if is_users { BTreeSet::new() } else { changed }
    }

    fn follow(&mut self, change: Change, changed: &mut BTreeSet<PathBuf>) {
        match change {
            Change::Unwatched(number) => _ = self.directories.remove(&number),
            Change::Overflow => {
                let mut found = BTreeSet::new();
                self.directories.clear();
                self.search(self.walls.workspaces.clone(), &mut found);
                changed.extend(found.into_iter().filter(|path| !is_read_only(path)));
            }
            Change::Written { directory, name, is_directory } => {
                let Some(Directory { path: directory, is_guarded }) =
                    self.directories.get(&directory)
                else {
                    return;
                };
                let (directory, path) = (directory.clone(), directory.join(&name));
                let mut is_guarded = *is_guarded;
                if !is_guarded && guarded::may_matter(name.as_os_str()) {
                    let found = guarded::contents(&directory, &self.walls).guarded;
                    is_guarded = found.contains(&path);
                    changed.extend(found.into_iter().filter(|path| self.remember(path)));
                }
                // A setting may name a file below it.
                changed.extend(
                    self.guarded
                        .range(path.clone()..)
                        .take_while(|guarded| guarded.starts_with(&path))
                        .cloned(),
                );
                if is_guarded {
                    changed.insert(path);
                } else if is_directory && guarded::is_searched(&directory, name.as_os_str()) {
                    self.search(vec![path], changed);
                }
            }
        }
    }

    /// Whether a changed path can make anything run. The files of a new worktree cannot, as long as
    /// they lead to settings that are guarded themselves.
    pub fn is_worth_naming(&self, path: &Path) -> bool {
        let worktree = Worktree::tied_by(path).or_else(|| Worktree::kept_in(path));
        let is_of_worktree = worktree
            .is_some_and(|worktree| self.guarded.contains(&worktree.repository.join("config")));
        exists(path)
            && !is_of_worktree
            && path.extension().is_none_or(|extension| extension != "sample")
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
