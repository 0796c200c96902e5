//! `poll` by way of `select`. On macOS, `poll` does not work on devices such as `/dev/tty` and
//! `/dev/null`.

use std::os::fd::{AsFd, AsRawFd};
use std::ptr;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::PollFd;

/// macOS refuses a much longer timeout. Waking early does no harm.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// An `fd_set` of any size, since the C type ends at descriptor 1023. On a little-endian processor
/// its layout does not depend on the size of the C library's words.
struct Set(Vec<u64>);

impl Set {
    fn of(fds: &[libc::pollfd], event: libc::c_short, count: usize) -> Self {
        let mut words = vec![0; count.div_ceil(64)];
        for entry in fds.iter().filter(|entry| entry.events & event != 0) {
            words[entry.fd as usize / 64] |= 1 << (entry.fd % 64);
        }
        Self(words)
    }

    fn has(&self, fd: i32) -> bool {
        self.0[fd as usize / 64] >> (fd % 64) & 1 == 1
    }

    fn as_ptr(&mut self) -> *mut libc::fd_set {
        self.0.as_mut_ptr().cast()
    }
}

/// A descriptor whose other end has closed shows as ready for the events that were asked for.
pub fn poll(fds: &mut [PollFd], timeout: Option<Duration>) -> nix::Result<()> {
    // `select` cannot wait for a hang-up alone.
    if fds.is_empty() || fds.iter().any(|fd| fd.events().is_empty()) {
        return crate::sys::posix::poll(fds, timeout);
    }
    let count = fds.iter().map(|fd| fd.as_fd().as_raw_fd() as usize + 1).max().unwrap_or(0);
    // SAFETY: `PollFd` is declared as a transparent wrapper of `pollfd`, and only the results are
    // changed.
    let fds = unsafe {
        std::slice::from_raw_parts_mut(fds.as_mut_ptr().cast::<libc::pollfd>(), fds.len())
    };
    let mut readable = Set::of(fds, libc::POLLIN, count);
    let mut writable = Set::of(fds, libc::POLLOUT, count);
    let mut limit = timeout.map(|timeout| {
        let micros = timeout.min(LONGEST_WAIT).as_nanos().div_ceil(1000);
        libc::timeval { tv_sec: (micros / 1_000_000) as _, tv_usec: (micros % 1_000_000) as _ }
    });
    let limit = limit.as_mut().map_or(ptr::null_mut(), ptr::from_mut);
    // SAFETY: each set has room for `count` descriptors, and the timeout is null or outlives the
    // call.
    Errno::result(unsafe {
        crate::sys::kernel::select(
            count as i32,
            readable.as_ptr(),
            writable.as_ptr(),
            ptr::null_mut(),
            limit,
        )
    })?;
    for entry in fds {
        let event_if = |set: &Set, event| if set.has(entry.fd) { event } else { 0 };
        entry.revents =
            entry.events & (event_if(&readable, libc::POLLIN) | event_if(&writable, libc::POLLOUT));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::fd::{FromRawFd, OwnedFd};

    use nix::fcntl::{FcntlArg, fcntl};
    use nix::poll::PollFlags;

    use super::*;

    #[test]
    fn descriptors_past_the_c_set_and_devices_are_waited_for() {
        crate::sys::process::set_open_file_limit(|limit| limit.max(2000)).unwrap();
        let (reader, mut writer) = std::io::pipe().unwrap();
        // SAFETY: the descriptor is new.
        let high = unsafe {
            OwnedFd::from_raw_fd(fcntl(&reader, FcntlArg::F_DUPFD_CLOEXEC(1500)).unwrap())
        };
        let null = std::fs::File::open("/dev/null").unwrap();
        let ready = || {
            let mut fds = [high.as_fd(), null.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            poll(&mut fds, Some(Duration::MAX)).unwrap();
            fds.map(|fd| crate::sys::posix::is_ready(&fd))
        };
        assert_eq!(ready(), [false, true]);
        writer.write_all(b"x").unwrap();
        assert_eq!(ready(), [true, true]);
    }
}
