//! Spill files: private, exclusive, bounded, and recognisable as ours.

mod integrity;

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use self::integrity::Integrity;
use super::spill_name::file_name;
use super::{Replay, read_stored, sweep};
use crate::options::SpillConfig;
use crate::output::{NotSaved, ReadAt, Saved, Spill};
use crate::sys::{self, FileId};
use crate::text::without_error_number;

/// Spilling leaves this much of a file system free, or a twentieth of its size if that is less.
const FREE_SPACE_FLOOR: u64 = 512 << 20;

/// Free space is checked again after this many bytes, since other processes write to the disk too.
const SPACE_CHECK_INTERVAL: u64 = 16 << 20;

/// This much is kept in memory where no file can be made, as in a read-only sandbox.
const MOST_UNSAVED: usize = 2 << 20;

/// Returns the mode for a new file in `dir`. The file is private, unless we own the directory and
/// it is set up for its group to read. A sandbox that runs under its own account shares its logs
/// with its user that way.
fn file_mode(dir: &Path) -> u32 {
    let is_shared = |dir: std::fs::Metadata| {
        dir.mode() & 0o7777 == 0o2750 && dir.uid() == nix::unistd::geteuid().as_raw()
    };
    if dir.metadata().is_ok_and(is_shared) { 0o640 } else { 0o600 }
}

/// Creates a spill file. It stays locked for as long as it is open, so that no sweep removes it.
pub fn create(dir: &Path) -> Result<(File, PathBuf), NotSaved> {
    let attempt = || -> io::Result<_> {
        let name = file_name(sys::random() as u32);
        let (file, path) =
            tempfile::Builder::new().prefix(&name).rand_bytes(0).tempfile_in(dir)?.keep()?;
        // A file system without modes or locks can still hold the output.
        let _ = file.set_permissions(Permissions::from_mode(file_mode(dir)));
        let _ = file.try_lock_shared();
        Ok((file, path))
    };
    let created = attempt().or_else(|error| {
        if error.kind() == ErrorKind::AlreadyExists { attempt() } else { Err(error) }
    });
    // tempfile's message includes the file's path, and a footer must not name a path that does not
    // exist.
    created.map_err(|error| NotSaved::CannotCreate(without_error_number(&error)))
}

fn system_error(error: io::Error) -> NotSaved {
    NotSaved::Other(sys::reason(&error))
}

/// A spill file that is created by the first bytes that it is given.
#[derive(Debug)]
pub struct SpillFile {
    config: SpillConfig,
    open: Option<(File, PathBuf)>,
    len: u64,
    /// The length up to which the limits are known to allow writing.
    allowed: u64,
    integrity: Integrity,
    /// Whether this is the log of background processes. No footer vouches for one, and its user may
    /// empty it.
    is_log: bool,
    /// The quota is applied each time the file has grown by this much, since no call may come to do
    /// it.
    quota_step: u64,
    /// The length when that was last done.
    counted: u64,
    failure: Option<NotSaved>,
    /// The start of the output, if no file could be made. A digest can still search that.
    unsaved: Vec<u8>,
}

impl SpillFile {
    pub fn new(config: SpillConfig) -> Self {
        Self {
            config,
            open: None,
            len: 0,
            allowed: 0,
            integrity: Integrity::default(),
            is_log: false,
            quota_step: u64::MAX,
            counted: 0,
            failure: None,
            unsaved: Vec::new(),
        }
    }

    /// The file of a command or a session. An ordinary one is too small ever to be stopped by the
    /// quota.
    pub fn of_one_shot(config: SpillConfig) -> Self {
        Self::new(config).applying_quota(16 << 20)
    }

    /// One of the files of a session's history, which holds at most `most` bytes.
    pub fn of_history(config: SpillConfig, most: u64) -> Self {
        let mut file = Self::new(config);
        file.quota_step = (most / 4).max(256 << 10);
        file
    }

    /// Makes the file apply the quota while it grows, the first time at no less than `least` bytes.
    fn applying_quota(mut self, least: u64) -> Self {
        self.quota_step = (self.config.quota_bytes / 16).max(least);
        self
    }

    /// Wraps an empty file that [`create`] has already made, as the log of background processes.
    pub fn adopt(config: SpillConfig, file: File, path: PathBuf) -> Self {
        let mut log = Self::new(config).applying_quota(64 << 10);
        log.open = Some((file, path));
        log.is_log = true;
        log
    }

    pub fn config(&self) -> &SpillConfig {
        &self.config
    }

    pub fn file(&self) -> Option<&File> {
        self.open.as_ref().map(|(file, _)| file)
    }

    pub fn failure(&self) -> Option<&NotSaved> {
        self.failure.as_ref()
    }

    /// The length up to which the file may grow for now, or why it may not grow.
    fn allowance(&self) -> Result<u64, NotSaved> {
        let mut bounds = vec![
            (self.config.max_bytes, NotSaved::SpillLimit(self.config.max_bytes)),
            (sys::process::file_size_limit(), NotSaved::FileSizeLimit),
        ];
        let space = self.file().and_then(|file| nix::sys::statvfs::fstatvfs(file).ok());
        // Some file systems report no size at all.
        if let Some(space) = space.filter(|space| space.blocks() > 0) {
            let in_bytes =
                |blocks: libc::fsblkcnt_t| space.fragment_size().saturating_mul(blocks as _);
            let floor = FREE_SPACE_FLOOR.min(in_bytes(space.blocks()) / 20);
            let spare = in_bytes(space.blocks_available()).saturating_sub(floor);
            bounds.push((self.len.saturating_add(spare), NotSaved::LowSpace));
        }
        let next_check = self.len + SPACE_CHECK_INTERVAL;
        match bounds.into_iter().min_by_key(|(allowed, _)| *allowed) {
            Some((allowed, reason)) if allowed <= self.len => Err(reason),
            Some((allowed, _)) => Ok(allowed.min(next_check)),
            None => Ok(next_check),
        }
    }

    /// The error is why the file may not grow.
    fn apply_quota(&mut self) -> Result<(), NotSaved> {
        self.counted = self.counted.min(self.len);
        let added = self.len - self.counted;
        if let Some((_, path)) = self.open.as_ref().filter(|_| added >= self.quota_step) {
            self.counted = self.len;
            if !sweep::after_growth(&self.config, path, added) {
                return Err(NotSaved::Quota(self.config.quota_bytes));
            }
        }
        Ok(())
    }

    fn write(&mut self, mut bytes: &[u8]) -> Result<(), NotSaved> {
        let (file, _) = match &mut self.open {
            Some(open) => open,
            closed => closed.insert(create(&self.config.dir)?),
        };
        let found = file.metadata().map_err(system_error)?;
        // Writing to a file without a name would fill the disk unseen.
        if found.nlink() == 0 {
            return Err(NotSaved::Removed);
        }
        if self.is_log {
            self.len = self.len.min(found.len());
            self.allowed = self.allowed.min(self.len + SPACE_CHECK_INTERVAL);
        } else if !self.integrity.looks_right(&found) {
            return Err(NotSaved::Changed);
        }
        if self.integrity.preview_len() > 0 {
            file.set_len(self.len).map_err(system_error)?;
            self.integrity.record_preview(file, 0);
        }
        while !bytes.is_empty() {
            self.apply_quota()?;
            if self.len >= self.allowed {
                self.allowed = self.allowance()?;
            }
            let part = &bytes[..bytes.len().min((self.allowed - self.len) as usize)];
            let Some((file, _)) = &self.open else { break };
            match file.write_at(part, self.len) {
                Ok(0) => return Err(NotSaved::Full),
                Ok(written) => {
                    self.integrity.record_write(file, &part[..written]);
                    self.len += written as u64;
                    bytes = &bytes[written..];
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    // Even a failed write may change the file's time.
                    self.integrity.record_preview(file, 0);
                    return Err(system_error(error));
                }
            }
        }
        Ok(())
    }
}

impl Drop for SpillFile {
    /// A file is fresh from when it is finished, which can be long after its last write.
    fn drop(&mut self) {
        let _ = self.file().map(|file| file.set_modified(SystemTime::now()));
    }
}

impl Spill for SpillFile {
    fn append(&mut self, bytes: &[u8]) {
        if self.failure.is_none() {
            self.failure = self.write(bytes).err();
        }
        if matches!(self.failure, Some(NotSaved::CannotCreate(_))) {
            self.unsaved
                .extend_from_slice(&bytes[..bytes.len().min(MOST_UNSAVED - self.unsaved.len())]);
        }
        if self.failure.is_some()
            && self.len == 0
            && let Some((_, path)) = self.open.take()
        {
            let _ = std::fs::remove_file(path);
        }
    }

    fn saved(&self) -> Saved {
        let Some((file, path)) = &self.open else {
            return Saved::Nothing {
                reason: self.failure().map(NotSaved::to_string).unwrap_or_default(),
            };
        };
        // The command itself may have deleted the file, for example by clearing the directory.
        let id = |found: io::Result<std::fs::Metadata>| found.ok().map(|found| FileId::of(&found));
        match &self.failure {
            _ if id(path.metadata()).is_none_or(|named| Some(named) != id(file.metadata())) => {
                Saved::Nothing { reason: NotSaved::Removed.to_string() }
            }
            _ if !self.is_log && !self.integrity.is_right(file) => {
                Saved::Nothing { reason: NotSaved::Changed.to_string() }
            }
            None => Saved::Whole { path: path.clone() },
            Some(reason) => {
                Saved::Start { path: path.clone(), bytes: self.len, reason: reason.to_string() }
            }
        }
    }
}

impl ReadAt for SpillFile {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> usize {
        if self.open.is_none() {
            return self.unsaved.as_slice().read_at(offset, buffer);
        }
        // What something else has written must not be shown as output.
        let intact = self.file().filter(|file| self.integrity.was_right(file));
        intact.map_or(0, |file| read_stored(file, self.len, offset, buffer))
    }
}

impl Replay for SpillFile {
    fn another(&self) -> Option<Self> {
        let mut other = Self::new(self.config.clone());
        other.quota_step = self.quota_step;
        Some(other)
    }

    fn remove(&self) {
        if let Some((_, path)) = &self.open {
            let _ = std::fs::remove_file(path);
        }
    }

    fn preview(&mut self, bytes: &[u8]) {
        self.append(&[]);
        let end = self.len + bytes.len() as u64;
        if self.failure.is_none()
            && (end <= self.allowed || self.allowance().is_ok_and(|allowed| end <= allowed))
            && let Some((file, _)) = &self.open
        {
            // If this fails, the next append will fail in the same way and report it.
            let written =
                if bytes.is_empty() { 0 } else { file.write_at(bytes, self.len).unwrap_or(0) };
            self.integrity.record_preview(file, written as u64);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preview_is_replaced_by_what_follows() {
        let dir = tempfile::tempdir().unwrap();
        let mut spill =
            SpillFile::new(SpillConfig { dir: dir.path().into(), ..SpillConfig::default() });
        spill.append(b"one\n");
        spill.preview(b"10% and more");
        let path = spill.saved().path().unwrap().to_owned();
        assert_eq!(std::fs::read(&path).unwrap(), b"one\n10% and more");
        spill.append(b"done\n");
        assert_eq!(std::fs::read(&path).unwrap(), b"one\ndone\n");
    }
}
