//! What setup has changed, kept in the state directory for `--undo` and `doctor`.

use std::fs::{File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::agents::{Agent, Route};
use super::change::Change;
use super::edit::Edit;
use super::error::{SetupError, no_home};
use super::files::{self, Staged};
use crate::config::directories;
use crate::failure::Failure;
use crate::sys;
use crate::text::quote;

const VERSION: u32 = 1;

const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Records {
    #[serde(rename = "records")]
    pub routes: Vec<Record>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub presets: Vec<PresetRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instructions: Vec<BlockRecord>,
}

/// A preset that was set in tailcap's own config file. It serves both of the agent's routes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PresetRecord {
    pub agent: Agent,
    pub file: PathBuf,
    /// Whether setup made the file, for this agent or for another.
    pub made_file: bool,
    pub change: Change,
}

/// A block that was added to an instruction file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlockRecord {
    pub agent: Agent,
    pub way: Route,
    pub file: PathBuf,
    /// Whether setup made the file, for this block or for another.
    pub made_file: bool,
    /// Whether the user's last line had no line ending.
    pub lacked_newline: bool,
}

/// A route that was set up in an agent's settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub agent: Agent,
    /// This field's name is part of the stored format, so it cannot change.
    pub way: Route,
    pub file: PathBuf,
    pub made_file: bool,
    pub change: Change,
    /// The link or script that was made for it.
    pub launcher: Option<PathBuf>,
    pub binary: PathBuf,
    /// The flags that named a sandbox or a socket, quoted, with a leading space.
    #[serde(rename = "route_flags")]
    pub target_flags: String,
}

impl Record {
    pub fn is_for(&self, file: &Path, integration: Route) -> bool {
        self.file == file && self.way == integration
    }

    /// Whether the agent's settings still hold our change.
    pub fn is_in_force(&self) -> bool {
        Edit::open(&self.file, self.agent.format())
            .is_ok_and(|(_, document)| self.change.is_in_force(&document))
    }

    /// What the agent starts or reads.
    pub fn program(&self) -> PathBuf {
        self.change.main_value().map_or_else(|| self.binary.clone(), PathBuf::from)
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    #[serde(flatten)]
    records: T,
}

pub fn path() -> Result<PathBuf, Failure> {
    Ok(directories::state().ok_or_else(no_home)?.join("tailcap/setup.json"))
}

/// `None` if the file is damaged.
pub fn stored() -> Result<Option<Records>, Failure> {
    let path = path()?;
    let Some(text) = files::read(&path)? else { return Ok(Some(Records::default())) };
    let Ok(Stored { version, records }) = serde_json::from_str(&text) else { return Ok(None) };
    if version != VERSION {
        return Err(SetupError::OtherVersion {
            path: quote(&path).to_string(),
            version: version.to_string(),
            known: VERSION.to_string(),
        }
        .into());
    }
    Ok(serde_json::from_value(records).ok())
}

pub fn stage(records: &Records) -> Result<Staged, Failure> {
    let text = serde_json::to_string_pretty(&Stored { version: VERSION, records })
        .map_err(Failure::cannot("record the change"))?;
    Staged::new(&path()?, &text, files::PRIVATE)
}

/// Takes the lock that keeps other runs of setup out for as long as the returned file is open.
pub fn lock() -> Result<File, Failure> {
    let path = path()?.with_extension("lock");
    // Without O_NONBLOCK, opening a FIFO would wait for a reader.
    let open =
        |_| File::options().append(true).create(true).custom_flags(libc::O_NONBLOCK).open(&path);
    let lock = files::make_parent(&path).and_then(open);
    let lock = lock.map_err(Failure::cannot(format!("create {}", quote(&path))))?;
    // Any other error is from a file system without locks, which is no reason to refuse.
    if matches!(sys::lock_within(&lock, LOCK_TIMEOUT), Err(TryLockError::WouldBlock)) {
        return Err(SetupError::Locked.into());
    }
    Ok(lock)
}
