//! Copies of users' files from before a change. Settings hold tokens, and the directory of a
//! settings file is often a repository, so the copies are in tailcap's state directory.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::error::no_home;
use super::files::{self, Staged};
use crate::config::directories;
use crate::failure::Failure;
use crate::text::quote;

fn directory() -> Result<PathBuf, Failure> {
    Ok(directories::state().ok_or_else(no_home)?.join("tailcap/backups"))
}

/// The backups' directory mirrors the whole file system, so that no two files share a backup.
fn path_for(original: &Path) -> Result<PathBuf, Failure> {
    let names =
        original.components().filter(|part| matches!(part, std::path::Component::Normal(_)));
    Ok(directory()?.join(names.collect::<PathBuf>()))
}

pub fn text_of(original: &Path) -> Option<String> {
    files::read(&path_for(original).ok()?).ok()?
}

/// Returns the backup's path.
pub fn save(original: &Path, text: &str) -> Result<PathBuf, Failure> {
    let directory = directory()?;
    let path = path_for(original)?;
    let made =
        DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(&directory));
    made.map_err(Failure::cannot(format!("create {}", quote(&directory))))?;
    // Some people keep their whole home in git.
    Staged::new(&directory.join(".gitignore"), "*\n", files::PRIVATE)?.commit()?;
    Staged::new(&path, text, files::PRIVATE)?.commit()?;
    Ok(path)
}

pub fn remove(original: &Path) -> Result<(), Failure> {
    files::remove(&path_for(original)?)
}
