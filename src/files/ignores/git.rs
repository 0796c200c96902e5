//! Finding git's ignore files that lie outside the tree: the user's own, and a repository's exclude
//! file.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::reading::{Unused, read};
use crate::options::paths;

/// The file that `core.excludesFile` names, or else git's default.
pub fn global_ignore_file(unused: &mut Vec<Unused>) -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let in_home = |name| env::home_dir().map(|home| home.join(name));
    let in_config =
        |name| Some(variable("XDG_CONFIG_HOME").or_else(|| in_home(".config"))?.join(name));
    let of_user = match variable("GIT_CONFIG_GLOBAL") {
        Some(only) => [Some(only), None],
        None => [in_home(".gitconfig"), in_config("git/config")],
    };
    let of_system = variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into());
    let mut configs = of_user.into_iter().flatten().chain([of_system]);
    configs
        .find_map(|config| excludes_setting(&read(&config, unused)?))
        .or_else(|| in_config("git/ignore"))
}

/// The last value of `excludesFile` in a git config. No other section than `core` has that key.
fn excludes_setting(config: &[u8]) -> Option<PathBuf> {
    config.rsplit(|byte| *byte == b'\n').find_map(|line| {
        let (key, value) = str::from_utf8(line).ok()?.split_once('=')?;
        let value = match value.trim().strip_prefix('"') {
            Some(quoted) => quoted.split('"').next()?,
            None => value.split(['#', ';']).next()?.trim(),
        };
        if key.trim().eq_ignore_ascii_case("excludesfile") {
            Some(paths::expand_home(Path::new(value)))
        } else {
            None
        }
    })
}

/// The exclude file of the repository whose top directory is `top`. In a worktree or a submodule,
/// `.git` is a file that says where the repository is.
pub fn exclude_file(top: &Path, unused: &mut Vec<Unused>) -> Option<PathBuf> {
    let mut repository = top.join(".git");
    if !repository.is_dir() {
        repository = top.join(first_line(read(&repository, unused)?.strip_prefix(b"gitdir: ")?));
        if let Some(common) = read(&repository.join("commondir"), unused) {
            repository.push(first_line(&common));
        }
    }
    Some(repository.join("info/exclude"))
}

fn first_line(text: &[u8]) -> &OsStr {
    OsStr::from_bytes(text.split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default())
}

pub fn has_git(directory: &Path) -> bool {
    directory.join(".git").exists()
}
