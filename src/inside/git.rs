//! Where git keeps the settings of a repository, and which other files those bring in.

use std::path::{Path, PathBuf};

use crate::sys::links::Route;
use crate::sys::small_file;

const LONGEST_FILE: u64 = 1 << 20;

/// As deep as git follows includes.
const DEEPEST_INCLUDE: usize = 10;
const MOST_NAMED: usize = 32;

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&small_file::read(path, LONGEST_FILE).unwrap_or_default()).into_owned()
}

/// Whether git would take `directory` for one of its own. Its name does not matter to git.
pub fn is_git_directory(directory: &Path) -> bool {
    let has = |name| directory.join(name).symlink_metadata().is_ok();
    directory.ends_with(".git")
        || (has("HEAD") && (has("commondir") || (has("objects") && has("refs"))))
}

/// The values of a key in a config file, in whichever section.
fn values(config: &Path, key: &str) -> Vec<String> {
    let text = read(config);
    let pairs = text.lines().filter_map(|line| {
        let line = line.trim_start_matches(['\u{feff}', ' ', '\t']);
        if line.starts_with('[') { line.split_once(']')?.1 } else { line }.split_once('=')
    });
    let values =
        pairs.filter(|(own, _)| own.trim().eq_ignore_ascii_case(key)).filter_map(|(_, value)| {
            match value.trim().strip_prefix('"') {
                Some(quoted) => quoted.split('"').next(),
                None => value.split(['#', ';']).next().map(str::trim),
            }
        });
    values.filter(|value| !value.is_empty()).take(MOST_NAMED).map(str::to_owned).collect()
}

/// The files that `config` includes, and the hooks that any of them names. `top` is the working
/// tree, and `home` is what `~` stands for.
pub fn named_by(config: &Path, top: &Path, home: &Path) -> Vec<PathBuf> {
    let place = |from: &Path, value: &str| {
        value.strip_prefix("~/").map_or_else(|| from.join(value), |rest| home.join(rest))
    };
    let mut named = Vec::new();
    let mut unread = vec![(config.to_owned(), 0)];
    while let Some((file, depth)) = unread.pop().filter(|_| named.len() < MOST_NAMED) {
        for key in ["hookspath", "fsmonitor"] {
            named.extend(
                values(&file, key)
                    .iter()
                    .filter(|value| !["true", "false"].contains(&value.as_str()))
                    .map(|value| place(top, value)),
            );
        }
        for included in values(&file, "path").iter().filter(|_| depth < DEEPEST_INCLUDE) {
            let included = place(file.parent().unwrap_or(top), included);
            named.push(included.clone());
            unread.push((included, depth + 1));
        }
    }
    named
}

/// Where the `.git` file of a worktree or a submodule leads.
fn target_of(file: &Path) -> Option<PathBuf> {
    Some(Route::of(&file.parent()?.join(read(file).strip_prefix("gitdir:")?.trim())).end)
}

/// The repository's own directory, if `directory` is that of a worktree, as git makes it.
fn common_directory(directory: &Path) -> Option<&Path> {
    let worktrees = directory.parent().filter(|parent| parent.ends_with("worktrees"))?;
    worktrees.parent().filter(|_| read(&directory.join("commondir")).trim() == "../..")
}

pub struct Worktree {
    pub repository: PathBuf,
    /// The `.git` file at its top.
    pub file: PathBuf,
}

impl Worktree {
    /// The one that git keeps in `directory`.
    pub fn kept_in(directory: &Path) -> Option<Self> {
        let repository = common_directory(directory)?.to_owned();
        Some(Self {
            repository,
            file: Route::of(&directory.join(read(&directory.join("gitdir")).trim())).end,
        })
    }

    /// The one that this `.git` or `commondir` file ties to its repository, if that is all it does.
    pub fn tied_by(file: &Path) -> Option<Self> {
        if file.ends_with(".git") {
            Self::kept_in(&target_of(file)?)
        } else {
            Self::kept_in(file.parent().filter(|_| file.ends_with("commondir"))?)
        }
    }

    /// Git would take it for deleted, and prune its directory.
    pub fn is_out_of_sight(&self) -> bool {
        !self.file.exists()
    }
}

/// The directory in which git keeps a worktree's or a submodule's repository. Anyone can write a
/// `.git` file, so this counts only if that directory names `top` in turn.
pub fn directory_elsewhere(top: &Path) -> Option<PathBuf> {
    let directory = target_of(&top.join(".git"))?;
    if let Some(worktree) = Worktree::kept_in(&directory) {
        return (worktree.file == top.join(".git")).then_some(worktree.repository);
    }
    values(&directory.join("config"), "worktree")
        .iter()
        .any(|value| Route::of(&directory.join(value)).end == top)
        .then_some(directory)
}
