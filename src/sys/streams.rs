//! Standard streams that the caller left closed.

use std::os::fd::{IntoRawFd, RawFd};
use std::sync::atomic::{AtomicU8, Ordering};

use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;

/// A bit for each descriptor that was closed when we started.
static CLOSED: AtomicU8 = AtomicU8::new(0);

#[derive(Clone, Copy)]
pub enum Stream {
    Output = 1,
    Error = 2,
}

/// Puts a stand-in in the place of each closed stream, so that no file of ours gets its number.
/// Reading the input or writing the output still fails, and a program that inherits the stream
/// finds it closed. Call it before opening anything.
pub fn reserve_closed() {
    let mut fds = [0, 1, 2].map(|fd| libc::pollfd { fd, events: 0, revents: 0 });
    // SAFETY: the array has three entries. One call asks about all of them, since every command
    // pays for this.
    let is_answered =
        super::os::POLL_FINDS_CLOSED && unsafe { libc::poll(fds.as_mut_ptr(), 3, 0) } >= 0;
    for (polled, access) in fds.iter().zip([OFlag::O_WRONLY, OFlag::O_RDONLY, OFlag::O_WRONLY]) {
        if (!is_answered || polled.revents & libc::POLLNVAL != 0) && !is_open(polled.fd) {
            CLOSED.fetch_or(1 << polled.fd, Ordering::Relaxed);
            // `open` returns the lowest free number.
            let _ = open(c"/dev/null", access | OFlag::O_CLOEXEC, Mode::empty())
                .map(IntoRawFd::into_raw_fd);
        }
    }
}

fn is_open(fd: RawFd) -> bool {
    // SAFETY: this request touches no memory.
    unsafe { libc::fcntl(fd, libc::F_GETFD) != -1 }
}

pub fn was_closed(stream: Stream) -> bool {
    CLOSED.load(Ordering::Relaxed) & 1 << stream as u8 != 0
}

/// From now on, what this process prints goes to its standard error.
pub fn print_to_stderr() {
    // If this fails, printing does too, and reports it.
    let _ = nix::unistd::dup2_stdout(std::io::stderr());
}

/// Takes over the three standard streams of a helper that was given other things in their place,
/// and leaves /dev/null there.
pub fn take_all() -> std::io::Result<[std::os::fd::OwnedFd; 3]> {
    use std::io::{stderr, stdin, stdout};
    use std::os::fd::AsFd;
    let taken = [
        stdin().as_fd().try_clone_to_owned()?,
        stdout().as_fd().try_clone_to_owned()?,
        stderr().as_fd().try_clone_to_owned()?,
    ];
    let null = std::fs::File::options().read(true).write(true).open("/dev/null")?;
    nix::unistd::dup2_stdin(&null)?;
    nix::unistd::dup2_stdout(&null)?;
    nix::unistd::dup2_stderr(&null)?;
    Ok(taken)
}
