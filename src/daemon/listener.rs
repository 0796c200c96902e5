//! Becoming the only daemon at a socket, and recording its sessions so that their loss can be
//! reported if it is killed.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::Read;
use std::os::unix::fs::{FileExt, FileTypeExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use super::access;
use super::error::DaemonError;
use crate::failure::Failure;
use crate::sys::{process, service};
use crate::text::quote;

/// Returns the path of the lock file beside a socket. Only the daemon that holds the lock serves
/// the socket, and it lists its sessions in the file.
pub fn lock_path(socket: &Path) -> PathBuf {
    socket.with_added_extension("lock")
}

#[derive(Debug, Default)]
pub struct Lock(Option<File>);

impl Lock {
    fn take(socket: &Path) -> Result<Self, Failure> {
        let path = lock_path(socket);
        let mut options = File::options();
        options.read(true).write(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW);
        let file =
            options.open(&path).map_err(Failure::cannot(format_args!("open {}", quote(&path))))?;
        match file.try_lock() {
            Ok(()) => Ok(Self(Some(file))),
            Err(TryLockError::WouldBlock) => Err(DaemonError::AlreadyServed(quote(socket)).into()),
            Err(TryLockError::Error(error)) => {
                Err(Failure::cannot(format_args!("lock {}", quote(&path)))(error))
            }
        }
    }

    /// The sessions that the daemon before this one had when it ended.
    pub fn sessions(&self) -> Vec<String> {
        let mut names = String::new();
        let _ = self.0.as_ref().map(|file| file.take(1 << 20).read_to_string(&mut names));
        names.lines().map(str::to_owned).collect()
    }

    pub fn record_sessions<'a>(&self, names: impl Iterator<Item = &'a String>) {
        let list: String = names.map(|name| format!("{name}\n")).collect();
        if let Some(file) =
            self.0.as_ref().filter(|_| list.len() as u64 <= process::file_size_limit())
        {
            // If this fails, the only cost is a less helpful message after the daemon is killed.
            let _ = file
                .write_all_at(list.as_bytes(), 0)
                .and_then(|()| file.set_len(list.len() as u64));
        }
    }
}

pub struct Listener {
    pub socket: UnixListener,
    pub lock: Lock,
    /// `None` for a socket that systemd owns.
    pub path_to_remove: Option<PathBuf>,
}

/// The socket that systemd passed, or else a new one at `path`.
pub fn listen(path: &Path) -> Result<Listener, Failure> {
    if let Some(socket) =
        service::activated_socket().map_err(Failure::cannot("take the socket from systemd"))?
    {
        let address = socket
            .local_addr()
            .map_err(Failure::cannot("use what systemd passed as a Unix socket"))?;
        // The lock is optional here: a sandbox cannot write beside its socket, and systemd starts
        // only one daemon anyway.
        let lock = address.as_pathname().and_then(|path| Lock::take(path).ok()).unwrap_or_default();
        return Ok(Listener { socket, lock, path_to_remove: None });
    }
    access::prepare_directory(path.parent().unwrap_or(Path::new("/")))?;
    let lock = Lock::take(path)?;
    match path.symlink_metadata() {
        // Holding the lock does not prove the socket stale: systemd listens without it until it
        // starts a daemon.
        Ok(_) if UnixStream::connect(path).is_ok() => {
            return Err(DaemonError::AlreadyServed(quote(path)).into());
        }
        Ok(stale) if stale.file_type().is_socket() => {
            fs::remove_file(path).map_err(Failure::cannot(format_args!(
                "remove the stale socket {}",
                quote(path)
            )))?;
        }
        Ok(_) => {
            return Err(DaemonError::NotASocket { path: quote(path) }.into());
        }
        Err(_) => {}
    }
    let bound = UnixListener::bind(path).and_then(|socket| {
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        Ok(socket)
    });
    let socket = bound.map_err(Failure::cannot(format_args!("listen at {}", quote(path))))?;
    Ok(Listener { socket, lock, path_to_remove: Some(path.to_owned()) })
}
