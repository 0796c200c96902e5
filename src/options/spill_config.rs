//! Where spill files go, and how large and how old they may get.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::text::{BadValue, without_error_number};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SpillConfig {
    pub dir: PathBuf,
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
        Self { dir, max_bytes: 1 << 30, quota_bytes: 4 << 30, expiry_secs: 7 * 24 * 3600 }
    }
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
