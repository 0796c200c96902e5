//! All unsafe code and all that is particular to Linux: terminals, processes, spill files.
#![allow(unsafe_code)]

pub mod cgroup;
pub mod channel;
pub mod helper;
pub mod input;
pub mod process;
pub mod program;
pub mod pty;
pub mod signals;
pub mod spill;
pub mod sweep;
pub mod tree;

use std::fs::{File, TryLockError};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollTimeout};
use tokio::io::unix::AsyncFd;

/// An error as the C library words it, without Rust's `(os error 2)`.
pub fn reason(error: &io::Error) -> String {
    error.raw_os_error().map_or_else(|| error.to_string(), |code| Errno::from_raw(code).desc().to_owned())
}

pub fn set_nonblocking(fd: impl AsFd) -> io::Result<()> {
    fcntl(fd, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok(())
}

/// Sleeps until one of `fds` is ready, a signal comes or `deadline` passes.
pub fn wait(fds: &mut [PollFd], deadline: Option<Instant>) {
    let timeout = deadline.map_or(PollTimeout::NONE, |deadline| {
        let millis = deadline.saturating_duration_since(Instant::now()).as_micros().div_ceil(1000);
        PollTimeout::try_from(millis).unwrap_or(PollTimeout::MAX)
    });
    // Every caller looks at the state of things afterwards, so a failure is only an early return.
    let _ = nix::poll::poll(fds, timeout);
}

pub fn is_ready(fd: &PollFd) -> bool {
    fd.any().unwrap_or(true)
}

/// Takes the exclusive lock on `file`, unless its holder keeps it for longer than `patience`.
pub fn lock_within(file: &File, patience: Duration) -> Result<(), TryLockError> {
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if started.elapsed() < patience => {
                std::thread::sleep(patience / 1000)
            }
            result => return result,
        }
    }
}

/// A number that others cannot guess. The standard library seeds these keys from the kernel.
pub fn random() -> u64 {
    use std::hash::BuildHasher;
    std::hash::RandomState::new().hash_one(std::process::id())
}

/// A file with no name, which vanishes with its last descriptor.
pub fn memory_file() -> io::Result<File> {
    Ok(nix::sys::memfd::memfd_create("tailcap", nix::sys::memfd::MFdFlags::MFD_CLOEXEC)?.into())
}

/// Neither connecting nor any later write waits longer than `patience` for a daemon that is stuck.
pub fn connect_within(path: &std::path::Path, patience: Duration) -> io::Result<UnixStream> {
    use nix::sys::socket::{AddressFamily, SockFlag, SockType, UnixAddr, connect, socket};
    let stream =
        UnixStream::from(socket(AddressFamily::Unix, SockType::Stream, SockFlag::SOCK_CLOEXEC, None)?);
    stream.set_write_timeout(Some(patience))?;
    connect(stream.as_raw_fd(), &UnixAddr::new(path)?)?;
    Ok(stream)
}

pub fn watch_in_runtime(file: File) -> io::Result<AsyncFd<File>> {
    // SAFETY: a `File` owns one open descriptor for all its life, and no caller swaps the file.
    Ok(unsafe { AsyncFd::register(file) }?)
}
