//! Where spill files go, and how large and how old they may get.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::text::{BadValue, without_error_number};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SpillConfig {
    pub dir: PathBuf,
    /// If `dir` is one project's, the directory that holds those of all. They are swept together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub projects: Option<PathBuf>,
    /// The limit for one file.
    pub max_bytes: u64,
    /// The limit for all finished files in the directory together.
    pub quota_bytes: u64,
    pub expiry_secs: u64,
}

impl Default for SpillConfig {
    fn default() -> Self {
        let temporary =
            std::env::var_os("TMPDIR").and_then(|dir| nameable_directory(Path::new(&dir)).ok());
        let dir = temporary.unwrap_or_else(|| "/tmp".into());
        Self {
            dir,
            projects: None,
            max_bytes: 1 << 30,
            quota_bytes: 4 << 30,
            expiry_secs: 7 * 24 * 3600,
        }
    }
}

/// Whether this is a directory, and no link, that only this user can have made or can change.
#[cfg(feature = "cli")]
pub fn is_own_directory(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let Ok(found) = path.symlink_metadata() else { return false };
    // Many systems give each user a group of their own, and let that group write.
    let others_write = if found.gid() == found.uid() { 0o002 } else { 0o022 };
    found.is_dir()
        && found.uid() == nix::unistd::geteuid().as_raw()
        && found.mode() & others_write == 0
}

/// Makes a directory's path absolute, and refuses one that a footer could not print exactly.
pub fn nameable_directory(dir: &Path) -> Result<PathBuf, BadValue> {
    const LONGEST: usize = 800;
    let dir =
        std::path::absolute(dir).map_err(|error| BadValue::Other(without_error_number(&error)))?;
    match dir.to_str() {
        Some(text) if text.len() <= LONGEST && !text.contains(char::is_control) => Ok(dir),
        _ => Err(BadValue::UnnameablePath(LONGEST)),
    }
}
