//! The files of a workspace that tell programs outside the sandbox what to run.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::git;
use super::walls::Walls;
use crate::sys::links::{Route, is_within};

/// The settings of shells, agents, editors and the managers of git's hooks, in any directory.
const SETTINGS: &[&str] = &[
    ".claude",
    ".cline",
    ".clinerules",
    ".codex",
    ".crush.json",
    ".cursor",
    ".devcontainer",
    ".devcontainer.json",
    ".dir-locals.el",
    ".envrc",
    ".exrc",
    ".gemini",
    ".goose",
    ".husky",
    ".idea",
    ".lefthook.yml",
    ".mcp.json",
    ".nvim.lua",
    ".opencode",
    ".pi",
    ".pre-commit-config.yaml",
    ".qwen",
    ".tailcap.toml",
    ".vscode",
    ".zed",
    "crush.json",
    "lefthook.yml",
    "opencode.json",
    "opencode.jsonc",
];

/// Copilot's, in `.github`.
const OF_GITHUB: [&str; 3] = ["copilot", "hooks", "mcp.json"];

const OF_GIT: [&str; 4] = ["commondir", "config", "config.worktree", "hooks"];

/// Their appearing can turn a directory into one of git's.
const SIGNS_OF_GIT: [&str; 4] = [".git", "HEAD", "objects", "refs"];

/// What tools fill, and no person or agent works in.
const NOT_SEARCHED: [&str; 3] = ["node_modules", "__pycache__", "site-packages"];

/// The most entries of a guarded directory that are looked at, for links that lead out of it.
const MOST_ENTRIES: usize = 200;

fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name == *known)
}

/// Whether a new entry of this name can change what is guarded in its directory.
pub fn may_matter(name: &OsStr) -> bool {
    [SETTINGS, &OF_GITHUB, &OF_GIT, &SIGNS_OF_GIT].iter().any(|names| is_among(name, names))
}

/// Whether to search the subdirectory `name` of `directory`.
pub fn is_searched(directory: &Path, name: &OsStr) -> bool {
    if directory.ends_with(".git") {
        is_among(name, &["modules", "worktrees"])
    } else {
        !is_among(name, &NOT_SEARCHED)
    }
}

#[derive(Default)]
pub struct Contents {
    /// Those that a link or a setting names may be elsewhere in the workspace, and may not exist.
    pub guarded: Vec<PathBuf>,
    pub to_search: Vec<PathBuf>,
}

pub fn contents(directory: &Path, walls: &Walls) -> Contents {
    let entries: Vec<_> = fs::read_dir(directory).into_iter().flatten().flatten().collect();
    let has = |name: &str| entries.iter().any(|entry| entry.file_name() == name);
    let is_git = directory.ends_with(".git") || (has("HEAD") && git::is_git_directory(directory));
    if is_git && is_of_hidden_worktree(directory) && !is_within(directory, &walls.unguarded) {
        return Contents { guarded: vec![directory.to_owned()], to_search: Vec::new() };
    }
    let is_cache = has("CACHEDIR.TAG") && !walls.workspaces.iter().any(|top| top == directory);
    let mut contents = Contents::default();
    for entry in &entries {
        let name = entry.file_name();
        let is_directory = entry.file_type().is_ok_and(|kind| kind.is_dir());
        let is_guarded = is_among(&name, SETTINGS)
            || (is_git && is_among(&name, &OF_GIT))
            || (directory.ends_with(".github") && is_among(&name, &OF_GITHUB))
            || (name == ".git" && !is_directory);
        if is_guarded {
            contents.guarded.push(entry.path());
        } else if is_directory && (name == ".git" || !is_cache) && is_searched(directory, &name) {
            contents.to_search.push(entry.path());
        }
    }
    if is_git {
        let (top, home) = (
            directory.parent().unwrap_or(directory),
            walls.users_home.as_deref().unwrap_or(directory),
        );
        for config in ["config", "config.worktree"] {
            contents.guarded.extend(git::named_by(&directory.join(config), top, home));
        }
        contents
            .to_search
            .retain(|below| !["objects", "refs", "logs"].iter().any(|name| below.ends_with(name)));
    }
    contents.guarded = contents.guarded.iter().flat_map(|path| with_links(path)).collect();
    contents.guarded.retain(|path| {
        is_within(path, &walls.workspaces)
            && !walls.workspaces.contains(path)
            && !is_within(path, &walls.unguarded)
    });
    contents.to_search.retain(|below| !contents.guarded.contains(below));
    contents
}

pub fn is_of_hidden_worktree(directory: &Path) -> bool {
    git::Worktree::kept_in(directory).is_some_and(|worktree| worktree.is_out_of_sight())
}

/// The links on the way to `path`, its end, and the same for the files that it holds links to.
fn with_links(path: &Path) -> Vec<PathBuf> {
    let route = Route::of(path);
    let mut paths: Vec<_> = route.stops().cloned().collect();
    for entry in fs::read_dir(&route.end).into_iter().flatten().flatten().take(MOST_ENTRIES) {
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) && !entry.path().is_dir() {
            paths.extend(Route::of(&entry.path()).stops().skip(1).cloned());
        }
    }
    paths
}
