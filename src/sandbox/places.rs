//! Where a sandbox's sockets, home and logs are, and what it must not see.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::unistd::{AccessFlags, User, access, geteuid};
use serde::{Deserialize, Serialize};

use super::error::SandboxError;
use crate::config::directories;
use crate::daemon::access::prepare_directory;
use crate::failure::Failure;
use crate::options::{SandboxName, paths};
use crate::sys;

/// As in `tailcap-sandbox@.socket`.
const SYSTEM_SOCKETS: &str = "/run/tailcap";

/// A sandbox has its own, on disk, since a tmpfs would count as memory.
pub const SCRATCH: [&str; 2] = ["/tmp", "/var/tmp"];

/// The variable that holds the name of the sandbox that a command runs in.
pub const INSIDE: &str = "TAILCAP_IN_SANDBOX";

/// Longer than a start can take.
const LOCK_TIMEOUT: Duration = Duration::from_secs(300);

/// The files of a user sandbox in the runtime directory.
#[derive(Clone, Copy)]
pub enum Part {
    /// Its daemon's socket.
    Socket,
    /// The same, until the inspection has passed.
    UncheckedSocket,
    /// Its warden's socket.
    Control,
    /// The socket at which `start` waits for the warden.
    Starter,
    /// The warden holds this lock for as long as it runs. The file says which directory the
    /// workspace is.
    Life,
    /// Whoever starts or stops it holds this one.
    Turn,
}

impl SandboxName {
    pub fn unit(&self) -> String {
        format!("tailcap-sandbox-{self}")
    }

    pub fn path_of(&self, part: Part) -> PathBuf {
        self.path_in(&user_sockets(), part)
    }

    pub fn path_in(&self, directory: &Path, part: Part) -> PathBuf {
        let extension = match part {
            Part::Socket => "sock",
            Part::UncheckedSocket => "new",
            Part::Control => "ctl",
            Part::Starter => "init",
            Part::Life => "life",
            Part::Turn => "turn",
        };
        directory.join(format!("{self}.{extension}"))
    }

    pub fn remove_sockets(&self, directory: &Path) {
        for part in [Part::Socket, Part::UncheckedSocket, Part::Control] {
            let _ = fs::remove_file(self.path_in(directory, part));
        }
    }

    pub fn system_socket(&self) -> PathBuf {
        Path::new(SYSTEM_SOCKETS).join(format!("{self}.sock"))
    }

    /// Whether another directory now has its workspace's path, as after a fresh clone. The sandbox
    /// would still have the old one.
    pub fn has_lost_workspace(&self) -> bool {
        let record = sys::small_file::read(&self.path_of(Part::Life), 1 << 16).unwrap_or_default();
        let record = String::from_utf8_lossy(&record);
        record
            .split_once(' ')
            .is_some_and(|(_, path)| record_of_workspace(Path::new(path)) != record)
    }

    /// Keeps two starts or stops from undoing each other's work.
    pub fn take_turn(&self) -> Result<File, Failure> {
        prepare_directory(&directories::runtime())?;
        prepare_directory(&user_sockets())?;
        lock(&self.path_of(Part::Turn), LOCK_TIMEOUT)?.ok_or(SandboxError::Locked.into())
    }

    pub fn storage_directory(&self) -> Result<PathBuf, Failure> {
        Ok(all_storage().ok_or(SandboxError::NoHome)?.join(self.to_string()))
    }

    /// Empties what an earlier run has left of its temporary files.
    pub fn make_storage(&self) -> Result<Storage, Failure> {
        let directory = self.storage_directory()?;
        let make = |part| make_private(&directory.join(part));
        remove_tree(&directory.join("tmp"));
        let storage = Storage { home: make("home")?, logs: make("logs")?, scratch: make("tmp")? };
        for path in SCRATCH {
            make_private(&storage.scratch_for(path))?;
        }
        match storage.home.to_str() {
            Some(_) => Ok(storage),
            None => {
                Err(SandboxError::UnnameablePath { path: crate::text::quote(directory) }.into())
            }
        }
    }
}

pub fn record_of_workspace(workspace: &Path) -> String {
    let identity = workspace.metadata().map(|found| format!("{}:{}", found.dev(), found.ino()));
    format!("{} {}", identity.unwrap_or_default(), workspace.display())
}

/// `None` if another process holds the lock for longer than `timeout`.
pub fn lock(path: &Path, timeout: Duration) -> Result<Option<File>, Failure> {
    let file = File::options()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)
        .map_err(Failure::cannot("open the sandbox's lock"))?;
    match sys::lock_within(&file, timeout) {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::Error(error)) => Err(Failure::cannot("lock the sandbox")(error)),
        Err(TryLockError::WouldBlock) => Ok(None),
    }
}

/// A sandbox's own directories. No command can change the one that holds them, and so swap one for
/// a link.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Storage {
    pub home: PathBuf,
    pub logs: PathBuf,
    pub scratch: PathBuf,
}

impl Storage {
    /// What stands in for one of [`SCRATCH`].
    pub fn scratch_for(&self, path: &str) -> PathBuf {
        self.scratch.join(path[1..].replace('/', "-"))
    }

    /// Returns a link named `tailcap` that is alone in its directory.
    pub fn link_program(&self, program: &Path) -> Result<PathBuf, Failure> {
        let link = make_private(&self.home.with_file_name("bin"))?.join("tailcap");
        let _ = fs::remove_file(&link);
        symlink(program, &link).map_err(Failure::cannot("link to this program"))?;
        Ok(link)
    }
}

/// Call it when none of the sandbox's processes runs. Some tools leave directories that are
/// read-only.
pub fn remove_tree(top: &Path) {
    if fs::remove_dir_all(top).is_ok() {
        return;
    }
    let mut locked = vec![top.to_owned()];
    while let Some(directory) = locked.pop() {
        let _ = fs::set_permissions(&directory, Permissions::from_mode(0o700));
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        locked.extend(
            entries
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                .map(|entry| entry.path()),
        );
    }
    let _ = fs::remove_dir_all(top);
}

/// The directories of which a sandbox sees only what it is given.
pub fn hidden() -> Vec<PathBuf> {
    let usual = ["/home", "/root", "/run", "/var/home"].iter().chain(&SCRATCH).map(PathBuf::from);
    let own = [
        Some(user_runtime()),
        Some(directories::runtime()),
        all_storage(),
        directories::config(),
        paths::from_variable("TMPDIR"),
    ];
    let mut hidden: Vec<_> = usual
        .chain(own.into_iter().flatten())
        .filter_map(|path| path.canonicalize().ok())
        .chain(homes())
        .collect();
    hidden.retain(|path| {
        path.parent().is_some() && path.to_str().is_some() && !path.starts_with("/dev")
    });
    hidden
}

fn make_private(directory: &Path) -> Result<PathBuf, Failure> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(directory);
    made.and_then(|()| fs::set_permissions(directory, Permissions::from_mode(0o700)))
        .and_then(|()| directory.canonicalize())
        .map_err(Failure::cannot(format_args!("create {}", directory.display())))
}

/// Returns `HOME` and the account's home directory, which may differ. A home of `/` is ignored.
pub fn homes() -> Vec<PathBuf> {
    sys::process::use_local_accounts_only();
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
    directories::runtime().join("sandboxes")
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
