//! The FIFOs through which a relay reaches this process. The command inherits no descriptor for
//! them.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::sys::stat::Mode;
use nix::unistd::{geteuid, mkfifo};

use crate::sys;

/// A FIFO that is removed with this value.
pub struct Fifo {
    pub path: PathBuf,
    /// It is open for writing too, so reading it never finds an end.
    pub file: File,
}

impl Fifo {
    /// Makes one in a private directory inside `parent`.
    pub fn create(parent: &Path) -> io::Result<Self> {
        let directory = std::path::absolute(parent)?.join(format!("tailcap-fifos-{}", geteuid()));
        // Another call may remove the directory just after this one has found it.
        Self::create_in(&directory).or_else(|_| Self::create_in(&directory))
    }

    fn create_in(directory: &Path) -> io::Result<Self> {
        if let Err(error) = DirBuilder::new().mode(0o700).create(directory) {
            let found = directory.symlink_metadata().map_err(|_| error)?;
            if !found.is_dir() || found.uid() != geteuid().as_raw() || found.mode() & 0o077 != 0 {
                return Err(ErrorKind::PermissionDenied.into());
            }
            remove_abandoned(directory);
        }
        let path = directory.join(format!("{:016x}", sys::random()));
        mkfifo(&path, Mode::S_IRUSR | Mode::S_IWUSR)?;
        let file =
            File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(&path);
        file.inspect_err(|_| _ = fs::remove_file(&path)).map(|file| Self { path, file })
    }
}

impl Drop for Fifo {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        let _ = self.path.parent().map(fs::remove_dir);
    }
}

/// Fails at once if nobody reads the FIFO. Writes to the result do wait.
pub fn open_to_write(path: &Path) -> io::Result<File> {
    let file = File::options().write(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    if !file.metadata()?.file_type().is_fifo() {
        return Err(ErrorKind::InvalidInput.into());
    }
    nix::fcntl::fcntl(&file, nix::fcntl::FcntlArg::F_SETFL(nix::fcntl::OFlag::empty()))?;
    Ok(file)
}

/// Removes what calls that were killed have left behind. A new FIFO may not be open yet.
fn remove_abandoned(directory: &Path) {
    const MOST: usize = 64;
    for entry in fs::read_dir(directory).into_iter().flatten().flatten().take(MOST) {
        let age =
            entry.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if age > Some(Duration::from_secs(10)) && open_to_write(&entry.path()).is_err() {
            let _ = fs::remove_file(entry.path());
        }
    }
}
