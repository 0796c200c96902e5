//! What macOS tells the portable back end. No test on Linux runs this code, so it only fetches
//! facts.

mod descriptors;
mod devices;
mod libproc;
pub mod ports;
pub mod processes;

use std::ffi::{CStr, OsStr, c_int};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use self::descriptors::{file_of_descriptor, own_file};
pub use self::devices::DEV_TTY;

unsafe extern "C" {
    /// The form that takes more than 1024 descriptors. C programs get it with
    /// `_DARWIN_UNLIMITED_SELECT`.
    #[link_name = "select$DARWIN_EXTSN"]
    pub fn select(
        count: c_int,
        readable: *mut libc::fd_set,
        writable: *mut libc::fd_set,
        failed: *mut libc::fd_set,
        timeout: *mut libc::timeval,
    ) -> c_int;
}

/// The path that was given to `exec` to start this process.
pub fn started_path() -> Option<&'static Path> {
    static PATH: OnceLock<Option<PathBuf>> = OnceLock::new();
    PATH.get_or_init(|| std::env::current_exe().ok()).as_deref()
}

/// The user's private directory, which `TMPDIR` names in a login session. The directory may not
/// exist.
pub fn login_runtime_directory() -> PathBuf {
    let mut path = [0u8; libc::PATH_MAX as usize];
    // SAFETY: the call writes at most `path.len()` bytes. If it fails it writes none, and the path
    // is empty.
    unsafe { libc::confstr(libc::_CS_DARWIN_USER_TEMP_DIR, path.as_mut_ptr().cast(), path.len()) };
    OsStr::from_bytes(CStr::from_bytes_until_nul(&path).unwrap_or_default().to_bytes()).into()
}

/// The user at the other end of a Unix socket.
pub fn peer_user(socket: &impl AsFd) -> io::Result<u32> {
    Ok(nix::unistd::getpeereid(socket)?.0.as_raw())
}

/// Only glibc needs this.
pub fn share_one_heap() {}

/// Only glibc needs this.
pub fn map_large_blocks() {}

/// Only a statically linked program needs this.
pub fn use_local_accounts_only() {}
