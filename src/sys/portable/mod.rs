//! The back end for a system without `/proc`, subreapers or files in memory. It has the same public
//! items as `linux`. Its limits are those of macOS wherever it is built, so that tests on Linux
//! meet them too.

pub mod confine;
pub mod process;
mod select;
#[cfg_attr(not(test), allow(dead_code, reason = "only macOS gives such a block"))]
pub mod start_block;
mod watchers;

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use nix::unistd::{Pid, getsid};

pub use self::select::poll;
pub use super::kernel::{
    DEV_TTY, login_runtime_directory, peer_user, ports, processes, started_path,
};

pub const IS_PORTABLE: bool = true;

pub const HAS_SANDBOXES: bool = false;

/// The BSD terminal driver flushes its queues on the last close.
pub const TERMINAL_KEEPS_OUTPUT: bool = false;

/// macOS builds `poll` on kqueue, and so never looks at a descriptor without events.
pub const POLL_FINDS_CLOSED: bool = false;

/// The arguments and variables together may take 256KB on older versions of macOS, and this leaves
/// them room.
pub const LONGEST_ARGUMENT: usize = 128 * 1024;

/// `MAX_CANON`, less the line's end.
pub const LONGEST_TYPED_LINE: usize = 1023;

/// Where a shell script can look at other processes.
pub const PROCESS_DIRECTORY: Option<&str> = None;

pub const PROCESS_LIST_ADVICE: &str =
    "A sandbox that tailcap runs in may be hiding other processes.";

pub fn pty_problem(error: Errno) -> Option<&'static str> {
    matches!(error, Errno::ENXIO | Errno::EAGAIN | Errno::ENOSPC).then_some(
        "every PTY that the system allows is in use; end a session or another terminal program",
    )
}

/// No path follows a binary whose file has been replaced.
pub fn running_executable() -> Option<&'static Path> {
    None
}

/// A helper is started by the binary's own path, so it has its name already.
pub fn set_process_name(_name: &CStr) {}

/// `/dev/fd` will not do: it holds only a process's own descriptors, and what it opens shares their
/// offset.
pub fn descriptor_path(_pid: Pid, _fd: i32) -> Option<String> {
    None
}

/// A temporary file with no name, which vanishes with its last descriptor.
pub fn memory_file() -> io::Result<File> {
    tempfile::tempfile().or_else(|_| tempfile::tempfile_in("/tmp"))
}

/// macOS keeps its temporary files on disk.
pub fn is_in_memory(_directory: &std::path::Path) -> bool {
    false
}

/// The kernel sizes pipes by itself.
pub fn widen_pipe(_pipe: impl AsFd) {}

pub fn narrow_pipe(_pipe: impl AsFd) {}

pub fn unconnected_socket() -> io::Result<UnixStream> {
    let socket = socket(AddressFamily::Unix, SockType::Stream, SockFlag::empty(), None)?;
    fcntl(&socket, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    Ok(socket.into())
}

/// macOS does not mark a signal that a key raised, and may name the terminal emulator as its
/// sender. So this is true if we get the terminal's keys and the sender is not in our session, as
/// whoever started us would be.
pub fn is_sent_by_terminal(signal: &libc::siginfo_t) -> bool {
    // SAFETY: the field is a number whatever the signal, and the kernel has filled in the whole
    // record.
    let sender = Pid::from_raw(unsafe { signal.si_pid() });
    // A sender that has ended since is no terminal emulator.
    let is_outside = || getsid(Some(sender)).is_ok_and(|session| Ok(session) != getsid(None));
    super::terminal::is_in_foreground() && (sender.as_raw() == 0 || is_outside())
}

/// There are no user namespaces.
pub fn is_unmapped_user(_user: u32) -> bool {
    false
}

/// What a process has open can be seen, but not what it is waiting for. Only a terminal's watchers
/// can be found.
pub mod input_wait {
    use nix::unistd::Pid;

    use crate::sys::FileId;
    pub use crate::sys::kernel::{file_of_descriptor, own_file};
    pub use crate::sys::portable::watchers::watchers;
    pub use crate::sys::posix::Wait;

    pub fn is_visible() -> bool {
        false
    }

    pub fn wait_of(_pid: Pid, _is_wanted: impl Fn(FileId) -> bool) -> Wait {
        Wait::Unknown
    }
}

/// There are no control groups, so no limit of theirs is ever hit.
pub mod resource_limits {
    #[derive(Clone, Debug)]
    pub enum LimitHits {}

    impl LimitHits {
        pub fn now() -> Option<Self> {
            None
        }

        pub fn notes_since(&self) -> Vec<crate::output::notes::CommandNote> {
            match *self {}
        }
    }
}

/// No service manager passes the daemon a socket, or asks for its state.
pub mod service {
    pub const VARIABLES: &[&str] = &[];

    pub fn activated_socket() -> std::io::Result<Option<std::os::unix::net::UnixListener>> {
        Ok(None)
    }

    pub fn report_ready() {}

    pub fn report_stopping() {}
}
