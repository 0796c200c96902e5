//! The back end for Linux. `portable` provides the same public items.

#[cfg(portable)]
pub mod as_kernel;
#[cfg(not(portable))]
pub mod confine;
pub mod input_wait;
pub mod ports;
pub mod process;
pub mod processes;
pub mod resource_limits;
pub mod service;

use std::ffi::{CStr, OsStr};
use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, getsockopt, socket, sockopt};
use nix::unistd::{Pid, geteuid};

#[cfg(not(portable))]
pub(super) use super::posix::poll;

/// Whether this is the portable back end, whose weaker guarantees are no fault of the machine.
pub const IS_PORTABLE: bool = false;

pub const HAS_SANDBOXES: bool = true;

/// Whether a terminal keeps its unread output when its last writer closes it.
pub const TERMINAL_KEEPS_OUTPUT: bool = true;

/// Whether `poll` reports a closed descriptor even if it is asked about no event.
pub const POLL_FINDS_CLOSED: bool = true;

/// A program cannot be started with an argument of this many bytes or more.
pub const LONGEST_ARGUMENT: usize = 128 * 1024;

/// A terminal in line mode drops the bytes of a line beyond this length.
pub const LONGEST_TYPED_LINE: usize = 4095;

/// Why a PTY could not be opened, and what to do about it. `None` if the error says so by itself.
pub fn pty_problem(error: Errno) -> Option<&'static str> {
    let is_missing = matches!(error, Errno::ENOENT | Errno::ENODEV | Errno::ENXIO);
    let none_left =
        "every PTY that the system allows is in use; end a session or another terminal program";
    let missing = "this system has no PTYs; see that /dev/pts is mounted";
    (error == Errno::ENOSPC).then_some(none_left).or(is_missing.then_some(missing))
}

/// Where a shell script can look at other processes.
pub const PROCESS_DIRECTORY: Option<&str> = Some("/proc");

/// What to tell a user whose processes cannot be listed or followed.
pub const PROCESS_LIST_ADVICE: &str = "See that /proc is mounted for this pid namespace. A sandbox \
    such as gVisor may lack some of this anyway.";

/// The device number of `/dev/tty`.
pub const DEV_TTY: u64 = libc::makedev(5, 0);

/// A path that runs this very binary, even after its file has been replaced. It needs `/proc`.
pub fn running_executable() -> Option<&'static Path> {
    Some(Path::new("/proc/self/exe"))
}

/// The path that was given to `exec` to start this process. It may be relative.
pub fn started_path() -> Option<&'static Path> {
    // SAFETY: the entry is either 0 or a string that ends in NUL and lasts as long as the process.
    let path = unsafe {
        let address = libc::getauxval(libc::AT_EXECFN) as *const libc::c_char;
        if address.is_null() {
            return None;
        }
        CStr::from_ptr(address)
    };
    // Such a path means something else to every process.
    let is_private = |path: &&Path| path.starts_with("/proc") || path.starts_with("/dev/fd");
    Some(Path::new(OsStr::from_bytes(path.to_bytes()))).filter(|path| !is_private(path))
}

/// A process that was started through [`running_executable`] is listed as `exe` until it calls
/// this.
pub fn set_process_name(name: &CStr) {
    let _ = nix::sys::prctl::set_name(name);
}

/// A path by which another process of the same user can open one of `pid`'s descriptors, with an
/// offset of its own. `None` where the pid would lead nowhere, or to a stranger's file.
pub fn descriptor_path(pid: Pid, fd: i32) -> Option<String> {
    if processes::can_list_processes() { Some(format!("/proc/{pid}/fd/{fd}")) } else { None }
}

/// What `XDG_RUNTIME_DIR` holds in this user's login sessions. The directory may not exist.
pub fn login_runtime_directory() -> PathBuf {
    format!("/run/user/{}", geteuid()).into()
}

/// A file with no name, which vanishes with its last descriptor.
pub fn memory_file() -> io::Result<File> {
    Ok(nix::sys::memfd::memfd_create("tailcap", nix::sys::memfd::MFdFlags::MFD_CLOEXEC)?.into())
}

/// Whether the files in `directory` take memory, and not disk.
pub fn is_in_memory(directory: &std::path::Path) -> bool {
    use nix::sys::statfs::{TMPFS_MAGIC, statfs};
    statfs(directory).is_ok_and(|found| found.filesystem_type() == TMPFS_MAGIC)
}

/// Asks for a larger pipe, which wakes both sides less often. If that fails, the pipe still works.
pub fn widen_pipe(pipe: impl AsFd) {
    /// The most that an ordinary user may ask for.
    const PIPE_SIZE: i32 = 1 << 20;
    let _ = fcntl(pipe, FcntlArg::F_SETPIPE_SZ(PIPE_SIZE));
}

/// Lets a pipe hold one page.
pub fn narrow_pipe(pipe: impl AsFd) {
    let _ = fcntl(pipe, FcntlArg::F_SETPIPE_SZ(1));
}

pub fn unconnected_socket() -> io::Result<UnixStream> {
    Ok(socket(AddressFamily::Unix, SockType::Stream, SockFlag::SOCK_CLOEXEC, None)?.into())
}

/// Whether the terminal raised a signal, as it does for Ctrl-C, as opposed to a process calling
/// `kill`.
pub fn is_sent_by_terminal(signal: &libc::siginfo_t) -> bool {
    signal.si_code == libc::SI_KERNEL
}

/// The user at the other end of a Unix socket.
pub fn peer_user(socket: &impl AsFd) -> io::Result<u32> {
    Ok(getsockopt(socket, sockopt::PeerCredentials)?.uid())
}

/// Whether `user` stands for a user who has no id in our user namespace. All of those show as
/// `nobody`.
pub fn is_unmapped_user(user: u32) -> bool {
    fs::read_to_string("/proc/self/uid_map").is_ok_and(|map| is_unmapped(user, &map))
}

fn is_unmapped(user: u32, uid_map: &str) -> bool {
    let may_cover = |line: &str| {
        let numbers: Vec<u32> = line.split_whitespace().flat_map(str::parse).collect();
        !matches!(numbers[..], [first, _, count] if user < first || user - first >= count)
    };
    !uid_map.lines().any(may_cover)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nobody_is_a_user_like_any_other_except_in_a_namespace_that_leaves_users_out() {
        assert!(!is_unmapped(65_534, "         0          0 4294967295\n"));
        assert!(is_unmapped(65_534, "0 0 1\n999 999 1\n"));
        assert!(!is_unmapped(0, "0 0 1\n999 999 1\n"));
    }
}
