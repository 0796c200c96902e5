//! Where the whole of an output goes, and what became of it.

use std::path::{Path, PathBuf};

use crate::text::size;

/// Where the whole output goes when a reply cannot hold it.
///
/// Neither method is called for output that fits.
pub trait Spill {
    /// Stores the next bytes. A failure is not returned but remembered for [`Spill::saved`], so
    /// that the reply can still be made.
    fn append(&mut self, bytes: &[u8]);

    /// Says what has been stored so far.
    fn saved(&self) -> Saved;

    /// Whether it is meant to store nothing. A digest then leaves lines out although they are lost.
    fn is_off(&self) -> bool {
        false
    }
}

/// What a [`Spill`] holds. The footer is worded from this.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Saved {
    /// Every byte.
    Whole {
        /// The file.
        path: PathBuf,
    },
    /// Only the beginning.
    Start {
        /// The file.
        path: PathBuf,
        /// Its length.
        bytes: u64,
        /// Why it ends there.
        reason: String,
    },
    /// No file.
    Nothing {
        /// Why not.
        reason: String,
    },
}

impl Saved {
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::Whole { path } | Self::Start { path, .. } => Some(path),
            Self::Nothing { .. } => None,
        }
    }
}

/// A [`Spill`] that stores nothing, and says so in the footer.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoSpill;

impl Spill for NoSpill {
    fn append(&mut self, _: &[u8]) {}

    fn saved(&self) -> Saved {
        Saved::Nothing { reason: "spilling is off".to_owned() }
    }

    fn is_off(&self) -> bool {
        true
    }
}

/// Why a spill file does not exist, or has stopped growing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotSaved {
    #[error("cannot create a file in the spill directory: {0}")]
    CannotCreate(String),
    #[error("cannot start a process to read it: {0}")]
    NoReader(String),
    #[error("{} spill limit", size::exact(*.0))]
    SpillLimit(u64),
    #[error("running commands fill the {} spill quota", size::exact(*.0))]
    Quota(u64),
    #[error("file size limit, ulimit -f")]
    FileSizeLimit,
    #[error("too little free space on the disk")]
    LowSpace,
    #[error("the file takes no more")]
    Full,
    #[error("something removed the spill file while it was being written")]
    Removed,
    #[error("something truncated or changed the spill file while it was being written")]
    Changed,
    /// In the words of the system, or of a [`Spill`].
    #[error("{0}")]
    Other(String),
}

/// The saved output.
pub trait ReadAt {
    /// Fills `buffer` from `offset`, and returns how much it filled. That is less only at the end.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> usize;

    /// Passes what was stored to `see`, for as long as that returns true. Returns how many bytes it
    /// took.
    fn replay(&self, see: &mut dyn FnMut(&[u8]) -> bool) -> u64 {
        let mut buffer = vec![0; 256 << 10];
        let mut offset = 0;
        loop {
            match self.read_at(offset, &mut buffer) {
                len @ 1.. if see(&buffer[..len]) => offset += len as u64,
                _ => return offset,
            }
        }
    }
}

impl ReadAt for &[u8] {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> usize {
        let rest = self.get(offset as usize..).unwrap_or_default();
        let len = rest.len().min(buffer.len());
        buffer[..len].copy_from_slice(&rest[..len]);
        len
    }
}
