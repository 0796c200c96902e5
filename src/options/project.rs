//! The project that a directory belongs to.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{OsText, paths};

/// A repository, or else a directory by itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    pub root: OsText,
    #[serde(default)]
    pub is_repository: bool,
}

impl Project {
    /// `None` for the home and what is above it, which hold every project and are none.
    pub fn of(directory: &Path) -> Option<Self> {
        let directory = directory.canonicalize().ok()?;
        let directories = up_to_repository(&directory);
        let top = directories.last()?;
        let is_repository = is_repository(top);
        Some(Self {
            root: OsText::of(if is_repository { top } else { directory.as_path() }),
            is_repository,
        })
    }

    pub fn here() -> Option<Self> {
        Self::of(&std::env::current_dir().ok()?)
    }

    /// Whether a call from `caller` comes from inside this project. A repository within it is
    /// another one.
    pub fn holds(&self, caller: &Self) -> bool {
        caller.root == self.root
            || (!caller.is_repository && caller.root.as_path().starts_with(self.root.as_path()))
    }
}

pub fn is_repository(directory: &Path) -> bool {
    directory.join(".git").exists()
}

/// `start` and the directories above it, up to the top of its repository. It ends below the home,
/// and below any directory that holds the home. `start` must have no links in it, as is true of the
/// working directory.
pub fn up_to_repository(start: &Path) -> Vec<&Path> {
    let home =
        paths::home().map(|home| home.canonicalize().unwrap_or(home)).unwrap_or_else(|| "/".into());
    let mut directories = Vec::new();
    for directory in start.ancestors().take_while(|directory| !home.starts_with(directory)) {
        directories.push(directory);
        if is_repository(directory) {
            break;
        }
    }
    directories
}
