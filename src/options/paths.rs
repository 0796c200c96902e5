//! Paths that come from variables or start with `~`.

use std::path::{Path, PathBuf};

/// As in the XDG specification, a variable counts only if it holds an absolute path.
pub fn from_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

pub fn home() -> Option<PathBuf> {
    from_variable("HOME")
}

/// Expands a leading `~` in a path that no shell has seen, such as one in a file or after
/// `--flag=`.
pub fn expand_home(path: &Path) -> PathBuf {
    let in_home = || Some(home()?.join(path.strip_prefix("~").ok()?).components().collect());
    in_home().unwrap_or_else(|| path.to_owned())
}
