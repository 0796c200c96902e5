//! What a sandbox knows about itself.

use std::path::{Path, PathBuf};

use nix::sys::statvfs::{FsFlags, statvfs};
use serde::{Deserialize, Serialize};

use crate::output::notes::{Refused, SandboxNote};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Walls {
    /// See [`SandboxNote::Refused`].
    pub allow: Option<String>,
    /// The user's directories that commands can change. The workspace is the first.
    pub workspaces: Vec<PathBuf>,
    /// Paths in those that the user has protected, and others that they have opened.
    pub read_only: Vec<PathBuf>,
    pub unguarded: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    /// Its own temporary directories.
    pub scratch: Vec<PathBuf>,
    /// Its own home, and the user's.
    pub home: PathBuf,
    pub users_home: Option<PathBuf>,
    /// The ports that are carried in or out.
    pub ports: Vec<u16>,
    pub is_weak: bool,
    pub shares_network: bool,
    /// Whether it has no control group of its own.
    pub is_unlimited: bool,
}

impl Walls {
    pub fn note(&self, what: Refused) -> SandboxNote {
        SandboxNote::Refused { what, allow: self.allow.clone() }
    }
}

/// Whether `path` is on a read-only mount.
pub fn is_read_only(path: &Path) -> bool {
    statvfs(path).is_ok_and(|found| found.flags().contains(FsFlags::ST_RDONLY))
}
