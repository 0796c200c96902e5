//! Checks that a spill file still holds what was written to it. The command can reach the file, and
//! may truncate or overwrite it at any moment.

use std::cell::Cell;
use std::fs::{File, Metadata};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::time::{Duration, SystemTime};

/// This much of a file's start is read back and compared with a checksum. Reading back more would
/// slow a flood down, so the rest is judged by the file's size and the time of its last change.
const READ_BACK: u64 = 16 << 20;

/// A file's times are coarse, so a change this soon after another may leave them as they were.
const TIME_GRAIN: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stamp {
    len: u64,
    modified: Option<SystemTime>,
    changed: (i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        let changed = (metadata.ctime(), metadata.ctime_nsec());
        Self { len: metadata.len(), modified: metadata.modified().ok(), changed }
    }

    /// Whether any later change is sure to give another stamp.
    fn is_settled(self) -> bool {
        self.modified.and_then(|time| time.elapsed().ok()).is_some_and(|age| age > TIME_GRAIN)
    }
}

#[derive(Debug, Default)]
pub struct Integrity {
    /// The bytes of output that were written, and the bytes of preview after them.
    len: u64,
    preview_len: u64,
    checksum: crc32fast::Hasher,
    /// The time of our last change, once the file is longer than what is read back.
    modified: Option<SystemTime>,
    /// The file's stamp when it was last read back and found right, and whether that was settled.
    verified: Cell<Option<(Stamp, bool)>>,
    is_damaged: Cell<bool>,
}

impl Integrity {
    pub fn record_write(&mut self, file: &File, bytes: &[u8]) {
        let checked = bytes.len().min(READ_BACK.saturating_sub(self.len) as usize);
        self.checksum.update(&bytes[..checked]);
        self.len += bytes.len() as u64;
        self.record_preview(file, 0);
    }

    pub fn record_preview(&mut self, file: &File, len: u64) {
        self.preview_len = len;
        if self.len > READ_BACK {
            self.modified = file.metadata().and_then(|metadata| metadata.modified()).ok();
        }
    }

    pub fn preview_len(&self) -> u64 {
        self.preview_len
    }

    /// The quick check. Make it before each write, since a write hides the traces of a change.
    pub fn looks_right(&self, metadata: &Metadata) -> bool {
        let is_right = metadata.len() == self.len + self.preview_len
            && self.modified.is_none_or(|ours| metadata.modified().is_ok_and(|time| time == ours));
        self.is_damaged.set(self.is_damaged.get() || !is_right);
        !self.is_damaged.get()
    }

    /// The full check.
    pub fn is_right(&self, file: &File) -> bool {
        self.verify(file, true)
    }

    /// The full check, made only once for each stamp. This is for reading the file in many pieces.
    pub fn was_right(&self, file: &File) -> bool {
        self.verify(file, false)
    }

    fn verify(&self, file: &File, needs_settled: bool) -> bool {
        let Some(metadata) = file.metadata().ok().filter(|it| self.looks_right(it)) else {
            return false;
        };
        let stamp = Stamp::of(&metadata);
        let is_known = |(known, is_settled)| known == stamp && (is_settled || !needs_settled);
        if !self.verified.get().is_some_and(is_known) {
            self.verified.set(Some((stamp, stamp.is_settled())));
            self.is_damaged.set(
                checksum_of_start(file, self.len.min(READ_BACK))
                    != Some(self.checksum.clone().finalize()),
            );
        }
        !self.is_damaged.get()
    }
}

fn checksum_of_start(file: &File, len: u64) -> Option<u32> {
    const PIECE: usize = 64 << 10;
    let mut buffer = vec![0; PIECE.min(len as usize)];
    let mut checksum = crc32fast::Hasher::new();
    for offset in (0..len).step_by(PIECE) {
        let piece = &mut buffer[..PIECE.min((len - offset) as usize)];
        file.read_exact_at(piece, offset).ok()?;
        checksum.update(piece);
    }
    Some(checksum.finalize())
}
