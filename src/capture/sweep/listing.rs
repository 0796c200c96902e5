//! Our spill files in a directory, and which of them are still in use.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::capture::spill_name::is_our_name;
use crate::options::SpillConfig;
use crate::options::spill_config::is_own_directory;

/// A directory with more entries than this, ours or not, is too crowded to list after every call.
const CROWDED: usize = 256;

pub struct Listing {
    /// The oldest first.
    pub files: Vec<Listed>,
    /// How many entries are not spill files of ours.
    others: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    modified: SystemTime,
    pub path: PathBuf,
    pub len: u64,
}

pub fn check_time(deadline: Option<Instant>) -> io::Result<()> {
    match deadline {
        Some(deadline) if Instant::now() > deadline => Err(io::ErrorKind::TimedOut.into()),
        _ => Ok(()),
    }
}

/// What is in the spill directory, or in those of all projects.
fn entries(config: &SpillConfig) -> io::Result<Box<dyn Iterator<Item = fs::DirEntry>>> {
    let Some(root) = &config.projects else {
        return Ok(Box::new(fs::read_dir(&config.dir)?.flatten()));
    };
    let projects = fs::read_dir(root)?
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| is_own_directory(path));
    Ok(Box::new(projects.flat_map(fs::read_dir).flatten().flatten()))
}

impl Listing {
    /// With a deadline, it gives up as soon as it sees that there are too many files to look at in
    /// time.
    pub fn of(config: &SpillConfig, deadline: Option<Instant>) -> io::Result<Self> {
        let mut named = Vec::new();
        let mut others = 0;
        for entry in entries(config)? {
            check_time(deadline)?;
            if !is_our_name(&entry.file_name()) {
                others += 1;
            } else if deadline.is_some() && named.len() == CROWDED {
                return Err(io::ErrorKind::TimedOut.into());
            } else {
                named.push(entry);
            }
        }
        let user = nix::unistd::geteuid().as_raw();
        let mut files = Vec::new();
        for entry in named {
            check_time(deadline)?;
            match entry.metadata() {
                Ok(found) if found.is_file() && found.uid() == user => {
                    files.push(Listed {
                        modified: found.modified()?,
                        path: entry.path(),
                        len: found.len(),
                    });
                }
                Ok(_) | Err(_) => others += 1,
            }
        }
        files.sort();
        Ok(Self { files, others })
    }

    /// Whether the directory is crowded with this many of our files in it.
    pub fn is_crowded_with(&self, files: usize) -> bool {
        files + self.others > CROWDED
    }
}

impl Listed {
    pub fn age(&self) -> Duration {
        self.modified.elapsed().unwrap_or_default()
    }

    /// Locks the file, unless a process still writes it or holds it for a reply.
    pub fn lock_if_finished(&self) -> Option<File> {
        /// A writer locks its file within this time of creating it.
        const LOCKING_TIME: Duration = Duration::from_secs(60);
        if self.len == 0 && self.age() < LOCKING_TIME {
            return None;
        }
        open_to_lock(&self.path).filter(|file| file.try_lock().is_ok())
    }

    /// Whether a process is sure to be writing the file or holding it for a reply. Those take a
    /// shared lock. A file that another sweep has just locked or removed is not in use.
    pub fn is_in_use(&self) -> bool {
        // The last try catches a sweep that let go between the first two.
        let is_shared = |file: File| {
            file.try_lock().is_err() && file.try_lock_shared().is_ok() && file.try_lock().is_err()
        };
        open_to_lock(&self.path).is_some_and(is_shared)
    }
}

pub fn open_to_lock(path: &Path) -> Option<File> {
    File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capture::spill_file;

    #[test]
    fn only_a_writers_lock_means_that_a_file_is_in_use() {
        let dir = tempfile::tempdir().unwrap();
        let (writer, path) = spill_file::create(dir.path()).unwrap();
        fs::write(&path, "output").unwrap();
        let config = SpillConfig { dir: dir.path().into(), ..SpillConfig::default() };
        let listed = Listing::of(&config, None).unwrap().files.remove(0);
        writer.unlock().unwrap();
        let other_sweep = listed.lock_if_finished().unwrap();
        assert!(!listed.is_in_use());
        other_sweep.unlock().and_then(|()| writer.lock_shared()).unwrap();
        assert!(listed.is_in_use());
        fs::remove_file(path).unwrap();
        assert!(!listed.is_in_use());
    }
}
