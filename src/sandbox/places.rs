//! Where a sandbox's socket, record, home and logs are.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::unistd::{AccessFlags, User, access, geteuid};

use super::error::SandboxError;
use crate::config::directories;
use crate::failure::Failure;
use crate::options::{SandboxName, paths};
use crate::sys;

/// As in `tailcap-sandbox@.socket`.
const SYSTEM_SOCKETS: &str = "/run/tailcap";

/// Longer than a start can take.
const LOCK_TIMEOUT: Duration = Duration::from_secs(300);

impl SandboxName {
    /// The transient units' name, without `.socket` or `.service`.
    pub fn unit(&self) -> String {
        format!("tailcap-sandbox-{self}")
    }

    pub fn user_socket(&self) -> PathBuf {
        user_sockets().join(format!("{self}.sock"))
    }

    pub fn system_socket(&self) -> PathBuf {
        Path::new(SYSTEM_SOCKETS).join(format!("{self}.sock"))
    }

    pub fn record_file(&self) -> PathBuf {
        user_sockets().join(format!("{self}.json"))
    }

    pub fn make_storage(&self) -> Result<Storage, Failure> {
        let unknown = || Failure::from(SandboxError::NoHome);
        let directory = all_storage().ok_or_else(unknown)?.join(self.to_string());
        let make = |part| make_private(&directory.join(part));
        Ok(Storage { home: make("home")?, logs: make("logs")? })
    }
}

/// A sandbox's own directories. Each is mounted by itself, so a command cannot swap one for a link.
#[derive(Debug)]
pub struct Storage {
    pub home: PathBuf,
    pub logs: PathBuf,
}

impl Storage {
    /// Links read-only paths such as `~/.rustup` or `~/.gitconfig` into the sandbox's home, so that
    /// tools find them. Only top-level entries are linked, because a subdirectory there may be a
    /// link that an earlier command left.
    pub fn link_into_home(&self, read_only: &[PathBuf]) {
        let homes = homes();
        for path in
            read_only.iter().filter(|path| homes.iter().any(|home| path.parent() == Some(home)))
        {
            // This fails if the sandbox's home already has an entry of that name, which is then
            // kept.
            let _ = symlink(path, self.home.join(path.file_name().unwrap_or_default()));
        }
    }
}

fn make_private(directory: &Path) -> Result<PathBuf, Failure> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(directory);
    made.and_then(|()| fs::set_permissions(directory, Permissions::from_mode(0o700)))
        .and_then(|()| directory.canonicalize())
        .map_err(Failure::cannot(format_args!("create {}", directory.display())))
}

/// Returns `HOME` and the account's home directory, which may differ. A home of `/` is ignored.
pub fn homes() -> Vec<PathBuf> {
    let of_account = User::from_uid(geteuid()).ok().flatten().map(|user| user.dir);
    let homes = paths::home().into_iter().chain(of_account);
    let mut homes: Vec<_> = homes.filter_map(|home| home.canonicalize().ok()).collect();
    homes.retain(|home| home.parent().is_some());
    homes.dedup();
    homes
}

/// Returns the directory that holds the storage of every sandbox.
pub fn all_storage() -> Option<PathBuf> {
    Some(directories::state()?.join("tailcap/sandboxes"))
}

/// Returns the directory in which the user manager listens, even if the caller's environment was
/// cleared.
pub fn user_runtime() -> PathBuf {
    paths::from_variable("XDG_RUNTIME_DIR").unwrap_or_else(sys::login_runtime_directory)
}

pub fn user_sockets() -> PathBuf {
    user_runtime().join("tailcap/sandboxes")
}

/// Takes the lock that keeps two starts or stops from undoing each other's work.
pub fn lock() -> Result<File, Failure> {
    let directory = File::open(make_private(&user_sockets())?)
        .map_err(Failure::cannot("open the sandboxes' directory"))?;
    match sys::lock_within(&directory, LOCK_TIMEOUT) {
        Ok(()) => Ok(directory),
        Err(TryLockError::Error(error)) => Err(Failure::cannot("lock the sandboxes")(error)),
        Err(TryLockError::WouldBlock) => Err(SandboxError::Locked.into()),
    }
}

pub fn names_in(directory: &Path) -> Vec<SandboxName> {
    let files = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut names: Vec<SandboxName> = files
        .filter_map(|file| file.file_name().to_str()?.strip_suffix(".sock")?.parse().ok())
        .collect();
    names.sort();
    names
}

/// Returns the system sandboxes that this user may connect to.
pub fn system_sandboxes() -> Vec<SandboxName> {
    let mut names = names_in(Path::new(SYSTEM_SOCKETS));
    names.retain(|name| access(&name.system_socket(), AccessFlags::W_OK).is_ok());
    names
}
