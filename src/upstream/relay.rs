//! The helper between a producer and its filter. To both, it must be no more than a pipe.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::fifos::open_to_write;
use crate::sys;

/// Its last argument. In step with the filter, a producer gets no further ahead than it would
/// without the relay, and so `head` ends it just the same.
pub const IN_STEP: &str = "in-step";
pub const QUICK: &str = "quick";

/// What it reports, one word on a line: that it runs, and then how the output ended.
pub const STARTED: &str = "started";
pub const ENDED: &str = "ended";
/// The filter closed the pipe while the producer was silent, or while it was waiting to write.
pub const CLOSED: &str = "closed";
pub const CUT: &str = "cut";

const SMALL_STEP: usize = 4096;
const LARGE_STEP: usize = 256 << 10;

/// With less than this in its pipe, a producer is not waiting to write.
const HALF_A_PIPE: usize = 32 << 10;

/// A FIFO that is given up at its first failure, since the pipeline must go on without it.
struct Copy(Option<File>);

impl Copy {
    fn write(&mut self, bytes: &[u8]) {
        self.0.take_if(|file| file.write_all(bytes).is_err());
    }
}

/// `arguments` are the FIFOs for the output and for reports, and the pace.
pub fn relay(arguments: &[OsString]) -> io::Result<()> {
    let [output, reports, pace] = arguments else { return Err(ErrorKind::InvalidInput.into()) };
    let mut from = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut to = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let mut copy = Copy(open_to_write(Path::new(output)).ok());
    let mut reports = Copy(open_to_write(Path::new(reports)).ok().filter(|_| copy.0.is_some()));
    reports.write(format!("{STARTED}\n").as_bytes());
    let step = if pace == IN_STEP {
        sys::narrow_pipe(&to);
        SMALL_STEP
    } else {
        [&from, &to].into_iter().chain(&copy.0).for_each(sys::widen_pipe);
        LARGE_STEP
    };
    let mut buffer = vec![0; LARGE_STEP];
    let ending = loop {
        if !can_pass(&from, &to) {
            break copy_rest(&mut from, &mut copy, &mut buffer);
        }
        let len = match from.read(&mut buffer[..step]) {
            Ok(0) => break ENDED,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            read => read?,
        };
        let is_passed = to.write_all(&buffer[..len]).is_ok();
        copy.write(&buffer[..len]);
        if !is_passed {
            break copy_rest(&mut from, &mut copy, &mut buffer);
        }
    };
    reports.write(format!("{ending}\n").as_bytes());
    Ok(())
}

/// Waits until the filter has room and the producer has written. Returns false as soon as the
/// filter has gone, so that the producer's next write fails.
fn can_pass(from: &File, to: &File) -> bool {
    let mut room = [PollFd::new(to.as_fd(), PollFlags::POLLOUT)];
    wait(&mut room, PollTimeout::NONE);
    if is_closed(&room[0]) {
        return false;
    }
    let mut fds =
        [PollFd::new(from.as_fd(), PollFlags::POLLIN), PollFd::new(to.as_fd(), PollFlags::empty())];
    wait(&mut fds, PollTimeout::NONE);
    !is_closed(&fds[1])
}

/// `sys::wait` does not tell on every system that the other end of a pipe was closed.
fn wait(fds: &mut [PollFd], timeout: PollTimeout) {
    while poll(fds, timeout) == Err(Errno::EINTR) {}
}

fn is_closed(pipe: &PollFd) -> bool {
    pipe.revents().is_some_and(|it| it.intersects(PollFlags::POLLERR | PollFlags::POLLHUP))
}

/// Copies what the producer had written when the filter went, unless that would let it write more.
fn copy_rest(from: &mut File, copy: &mut Copy, buffer: &mut [u8]) -> &'static str {
    let mut fds = [PollFd::new(from.as_fd(), PollFlags::POLLIN)];
    wait(&mut fds, PollTimeout::ZERO);
    let has_ended = is_closed(&fds[0]);
    let mut waiting = sys::pipe::waiting_bytes(from.as_fd());
    if !has_ended && waiting > HALF_A_PIPE {
        return CUT;
    }
    while let Ok(len @ 1..) = from.read(&mut buffer[..waiting.min(LARGE_STEP)]) {
        copy.write(&buffer[..len]);
        waiting -= len;
    }
    if has_ended { ENDED } else { CLOSED }
}
