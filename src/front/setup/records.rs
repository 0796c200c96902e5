//! What setup has changed, kept in the state directory for `--undo` and `doctor`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::agents::{Agent, Way};
use super::change::Change;
use super::files::{self, Staged};
use crate::front::directories;
use crate::output::quote;
use crate::tools::Failure;

const LOCK_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub agent: Agent,
    pub way: Way,
    pub file: PathBuf,
    pub made_file: bool,
    pub change: Change,
    /// The link or script that was made for it.
    pub launcher: Option<PathBuf>,
    pub binary: PathBuf,
    /// The flags that named a sandbox or a socket, quoted, with a leading space.
    pub route_flags: String,
}

impl Record {
    pub fn is_for(&self, file: &Path, way: Way) -> bool {
        self.file == file && self.way == way
    }
}

fn path() -> Result<PathBuf, Failure> {
    Ok(directories::state().ok_or_else(super::no_home)?.join("tailcap/setup.json"))
}

/// The oldest first.
pub fn load() -> Result<Vec<Record>, Failure> {
    let path = path()?;
    let Some(text) = files::read(&path)? else { return Ok(Vec::new()) };
    serde_json::from_str(&text).map_err(|error| {
        Failure::own(format!("{} is damaged ({error}); remove it, and undo by hand", quote(&path)))
    })
}

pub fn stage(records: &[Record]) -> Result<Staged, Failure> {
    let text = serde_json::to_string_pretty(records).map_err(Failure::cannot("record the change"))?;
    Staged::new(&path()?, &text, files::PRIVATE)
}

/// Keeps other runs of setup out for as long as the file is open.
pub fn lock() -> Result<File, Failure> {
    let path = path()?.with_extension("lock");
    let lock = files::make_parent(&path).and_then(|_| File::create(&path));
    let lock = lock.map_err(Failure::cannot(format!("create {}", quote(&path))))?;
    let started = Instant::now();
    // Any other error is from a file system without locks, which is no reason to refuse.
    while matches!(lock.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
        if started.elapsed() > LOCK_PATIENCE {
            return Err(Failure::own("another `tailcap setup` is running; try again when it has ended"));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(lock)
}
