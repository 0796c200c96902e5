//! Reading an ignore file, or noting why it cannot be used.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sys::{self, small_file};

/// The largest ignore file, and the largest file that leads to one.
pub const LONGEST_FILE: u64 = 4 << 20;

/// A file that was not used, and why.
pub struct Unused {
    pub path: PathBuf,
    pub reason: String,
}

/// Reads a file that need not exist. If one is there and cannot be read, it is added to `unused`.
pub fn read(path: &Path, unused: &mut Vec<Unused>) -> Option<Vec<u8>> {
    let error = match small_file::read(path, LONGEST_FILE) {
        Ok(bytes) => return Some(bytes),
        Err(error) => error,
    };
    // Naming /dev/null is the usual way to turn such a file off.
    let is_there = fs::metadata(path).is_ok_and(|found| !found.is_dir())
        && !fs::canonicalize(path).is_ok_and(|real| real == Path::new("/dev/null"));
    if is_there {
        unused.push(Unused { path: path.to_owned(), reason: sys::reason(&error) });
    }
    None
}
