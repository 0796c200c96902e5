//! Small calls that are the same on every system.

use std::fs::{File, TryLockError};
use std::io;
use std::io::{ErrorKind, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollTimeout};
use tokio::io::unix::AsyncFd;

/// Whether a process is waiting for a file. The variants are in rising order of certainty that it
/// wants input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(portable, allow(dead_code, reason = "the portable back end cannot see waits"))]
pub enum Wait {
    No,
    /// The kernel does not let us look, as with `sudo`.
    Unknown,
    /// It would also wake for another descriptor or a timer.
    AmongOthers,
    Only,
}

/// An error as the C library words it, without Rust's `(os error 2)`.
pub fn reason(error: &io::Error) -> String {
    error
        .raw_os_error()
        .map_or_else(|| error.to_string(), |code| Errno::from_raw(code).desc().to_owned())
}

pub fn set_nonblocking(fd: impl AsFd) -> io::Result<()> {
    fcntl(fd, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok(())
}

pub fn poll(fds: &mut [PollFd], timeout: Option<Duration>) -> nix::Result<()> {
    let timeout = timeout.map_or(PollTimeout::NONE, |timeout| {
        PollTimeout::try_from(timeout.as_micros().div_ceil(1000)).unwrap_or(PollTimeout::MAX)
    });
    nix::poll::poll(fds, timeout).map(drop)
}

pub fn is_ready(fd: &PollFd) -> bool {
    fd.any().unwrap_or(true)
}

/// Takes the exclusive lock on `file`, unless its holder keeps it for longer than `timeout`.
pub fn lock_within(file: &File, timeout: Duration) -> Result<(), TryLockError> {
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if started.elapsed() < timeout => {
                std::thread::sleep((timeout / 1000).min(Duration::from_millis(5)))
            }
            result => return result,
        }
    }
}

/// Returns a number that others cannot guess. The standard library seeds `RandomState` from the
/// kernel.
pub fn random() -> u64 {
    use std::hash::BuildHasher;
    std::hash::RandomState::new().hash_one(std::process::id())
}

/// Fails where a sandbox forbids sockets. The async runtime would panic there, or never hear of a
/// signal.
pub fn check_sockets() -> io::Result<()> {
    use std::io::{Read, Write};
    let (mut one, mut other) = UnixStream::pair()?;
    one.write_all(b"?")?;
    other.read_exact(&mut [0])
}

pub fn watch_in_runtime(file: File) -> io::Result<AsyncFd<File>> {
    // SAFETY: a `File` owns one open descriptor for all its life, and no caller swaps the file.
    Ok(unsafe { AsyncFd::register(file) }?)
}

/// Why [`read_available`] stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    BufferFull,
    NothingMore,
    /// No writer is left.
    Closed,
}

/// Reads from a non-blocking descriptor until `buffer` is full or nothing is left. That takes a
/// loop, because a PTY gives only 4KB per read.
pub fn read_available(mut source: impl Read, buffer: &mut [u8]) -> (&[u8], Stop) {
    let mut len = 0;
    let mut failed_at = None;
    let stop = loop {
        if len == buffer.len() {
            break Stop::BufferFull;
        }
        match source.read(&mut buffer[len..]) {
            Ok(0) => break Stop::Closed,
            Ok(read) => len += read,
            Err(error) if error.kind() == ErrorKind::WouldBlock => break Stop::NothingMore,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            // A PTY reports EIO where a pipe reports end of file. Linux looks for bytes first and
            // for a writer after, so the last bytes can arrive between the two. A second read gets
            // them.
            Err(_) if failed_at == Some(len) => break Stop::Closed,
            Err(_) => failed_at = Some(len),
        }
    };
    (&buffer[..len], stop)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives each piece in turn, and EIO for a missing one and after the last.
    struct Terminal<'a>(std::slice::Iter<'a, Option<&'a str>>);

    impl Read for Terminal<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.next().copied().flatten().ok_or(Errno::EIO)?.as_bytes().read(buffer)
        }
    }

    #[test]
    fn bytes_that_follow_a_terminals_first_error_are_not_lost() {
        let terminal = Terminal([Some("early "), None, Some("late")].iter());
        assert_eq!(read_available(terminal, &mut [0; 64]), (&b"early late"[..], Stop::Closed));
    }
}
