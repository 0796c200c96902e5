//! Finding programs: the real shell, and the name by which tailcap itself can be called.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::FileId;
use super::os::{running_executable, started_path};

/// Searched after `PATH`, which an agent may have emptied.
const SYSTEM_DIRECTORIES: [&str; 2] = ["/bin", "/usr/bin"];

fn path_directories() -> Vec<PathBuf> {
    std::env::var_os("PATH").map(|path| std::env::split_paths(&path).collect()).unwrap_or_default()
}

fn executable(path: &Path) -> Option<Metadata> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.mode() & 0o111 != 0)
}

pub fn is_executable(path: &Path) -> bool {
    executable(path).is_some()
}

/// An absolute path by which another program can start tailcap. It may lead through a link.
pub fn own_path() -> Option<&'static Path> {
    static PATH: OnceLock<Option<PathBuf>> = OnceLock::new();
    let find = || {
        let started = started_path();
        let absolute = started.filter(|path| path.is_absolute()).map(Path::to_owned);
        absolute.or_else(current_file).or_else(|| std::path::absolute(started?).ok())
    };
    PATH.get_or_init(find).as_deref()
}

/// After an upgrade, the kernel adds a remark to the path, and the path without it has the new
/// version.
fn current_file() -> Option<PathBuf> {
    let path = std::env::current_exe().ok()?;
    Some(
        path.to_str()
            .and_then(|text| text.strip_suffix(" (deleted)"))
            .map(PathBuf::from)
            .unwrap_or(path),
    )
}

/// A path by which this process can start tailcap: this very binary, where the system can name
/// that.
pub fn own_executable() -> &'static Path {
    running_executable()
        .filter(|running| running.exists())
        .or_else(own_path)
        .unwrap_or(Path::new("tailcap"))
}

fn own_id() -> Option<FileId> {
    let metadata = running_executable().and_then(executable).or_else(|| executable(own_path()?))?;
    Some(FileId::of(&metadata))
}

/// Finds the shell with this name or path. A link to tailcap is skipped, and so is the script that
/// started this process, since either would call itself for ever.
pub fn find_shell(name: &Path) -> Option<PathBuf> {
    let own = own_id();
    let launcher =
        std::env::args_os().next().map(PathBuf::from).filter(|called| called.is_absolute());
    let is_real = |path: &PathBuf| {
        executable(path).is_some_and(|metadata| Some(FileId::of(&metadata)) != own)
            && Some(path) != launcher.as_ref()
    };
    if name.components().count() > 1 {
        return Some(name.to_owned()).filter(is_real);
    }
    let directories = path_directories().into_iter().chain(SYSTEM_DIRECTORIES.map(PathBuf::from));
    directories
        .filter(|directory| directory.is_absolute())
        .map(|directory| directory.join(name))
        .find(is_real)
}

/// `tailcap` if `PATH` has it, or else this binary's full path, so that a hinted command runs.
pub fn own_name() -> PathBuf {
    let name = PathBuf::from("tailcap");
    let directories = path_directories();
    // Usually `PATH` is how we were started, and then there is no need to search it.
    let is_from_path = started_path()
        .filter(|path| path.ends_with(&name))
        .and_then(Path::parent)
        .is_some_and(|parent| {
            parent.is_absolute() && directories.iter().any(|directory| directory == parent)
        });
    if is_from_path || directories.iter().any(|directory| is_executable(&directory.join(&name))) {
        return name;
    }
    current_file().or_else(|| own_path()?.canonicalize().ok()).unwrap_or(name)
}
