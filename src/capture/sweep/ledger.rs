//! A running total of the spill files in a crowded directory, and the time of its last sweep. With
//! these, a call need not list the directory to know that no sweep is due.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::options::SpillConfig;
use crate::sys;

/// The ledger cannot tell when a file expires or what others have removed, so it is trusted only
/// this long.
const TRUSTED_SECS: u64 = 60;

const LOCK_TIMEOUT: Duration = Duration::from_millis(20);

/// The part of the quota that a sweep of a crowded directory frees, so that the next is not due at
/// once.
pub fn margin(config: &SpillConfig) -> u64 {
    config.quota_bytes / 16
}

/// Counts `bytes` more, and returns whether a sweep is due. One always is where there is no ledger.
pub fn add(config: &SpillConfig, bytes: u64) -> bool {
    let Some(file) = open(config, false) else { return true };
    let Some([swept_at, total]) = read(&file) else { return true };
    let total = total.saturating_add(bytes);
    write(&file, [swept_at, total]).is_none()
        || total > config.quota_bytes
        || now().abs_diff(swept_at) >= TRUSTED_SECS.min(config.expiry_secs)
}

/// Starts the total at 0, so that other calls do not begin a sweep too.
pub fn begin_sweep(config: &SpillConfig) {
    open(config, true).and_then(|file| write(&file, [now(), 0]));
}

/// Counts what a sweep kept. Files that it could not remove must not make the next one due at once.
pub fn end_sweep(config: &SpillConfig, kept: u64) {
    add(config, kept.min(config.quota_bytes - margin(config)));
}

pub fn remove(config: &SpillConfig) {
    let _ = fs::remove_file(path(config));
}

fn path(config: &SpillConfig) -> PathBuf {
    config
        .projects
        .as_ref()
        .unwrap_or(&config.dir)
        .join(format!(".tailcap-sweep-{}", nix::unistd::geteuid()))
}

/// Opens and locks the ledger. The directory may be shared, so a file that another user put there
/// is not used.
fn open(config: &SpillConfig, create: bool) -> Option<File> {
    let mut options = File::options();
    options.read(true).write(true).create(create).mode(0o600);
    let file = options.custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path(config)).ok()?;
    let found = file.metadata().ok()?;
    let is_ours =
        found.is_file() && found.nlink() == 1 && found.uid() == nix::unistd::geteuid().as_raw();
    (is_ours && sys::lock_within(&file, LOCK_TIMEOUT).is_ok()).then_some(file)
}

fn read(file: &File) -> Option<[u64; 2]> {
    let mut numbers = [[0; 8]; 2];
    file.read_exact_at(numbers.as_flattened_mut(), 0).ok()?;
    Some(numbers.map(u64::from_le_bytes))
}

fn write(file: &File, numbers: [u64; 2]) -> Option<()> {
    if sys::process::file_size_limit() < size_of_val(&numbers) as u64 {
        return None;
    }
    file.write_all_at(numbers.map(u64::to_le_bytes).as_flattened(), 0).ok()
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
