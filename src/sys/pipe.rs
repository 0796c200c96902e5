//! Whether the reader of a pipe takes what was written to it.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags};

/// Whether `pipe`'s reader closes it without taking any of the last `written` bytes. This waits
/// until the reader does one or the other, but no longer than `timeout`. Any other kind of file
/// gives false.
pub fn is_left_unread(pipe: BorrowedFd, written: usize, timeout: Duration) -> bool {
    if !nix::sys::stat::fstat(pipe).is_ok_and(|stat| stat.st_mode & libc::S_IFMT == libc::S_IFIFO) {
        return false;
    }
    let started = Instant::now();
    let mut pause = Duration::from_micros(20);
    loop {
        let mut fds = [PollFd::new(pipe, PollFlags::empty())];
        super::wait(&mut fds, Some(Instant::now()));
        let is_untouched = waiting_bytes(pipe) >= written;
        if !is_untouched || super::is_ready(&fds[0]) {
            return is_untouched;
        }
        if started.elapsed() > timeout {
            return false;
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(timeout / 20);
    }
}

pub fn waiting_bytes(pipe: BorrowedFd) -> usize {
    let mut count: libc::c_int = 0;
    // SAFETY: the descriptor is open, and this request writes one `int`.
    unsafe { libc::ioctl(pipe.as_raw_fd(), libc::FIONREAD, &mut count) };
    count.try_into().unwrap_or(0)
}
