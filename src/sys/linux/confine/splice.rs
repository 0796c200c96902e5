//! Passing bytes quickly from one socket to another.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsFd;

use nix::fcntl::{FcntlArg, SpliceFFlags, fcntl, splice};

/// The pipes of one user share a quota, so this is less than the most that one can have.
const ROOM: usize = 512 << 10;

/// For a listener on the loopback. If the machine's default is BBR, its pacing halves the speed
/// there.
pub fn send_unpaced(listener: impl AsFd) {
    let _ = rustix::net::sockopt::set_tcp_congestion(listener, "reno");
}

/// A pipe through which bytes pass without being copied.
pub struct Splice(PipeReader, PipeWriter);

impl Splice {
    pub fn new() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        fcntl(&writer, FcntlArg::F_SETPIPE_SZ(ROOM as i32))?;
        Ok(Self(reader, writer))
    }

    /// Like `read`. Call it only when all that it took before has been given on.
    pub fn take_from(&self, socket: impl AsFd) -> io::Result<usize> {
        Ok(splice(socket, None, &self.1, None, ROOM, SpliceFFlags::SPLICE_F_NONBLOCK)?)
    }

    /// Like `write`.
    pub fn give_to(&self, socket: impl AsFd) -> io::Result<usize> {
        Ok(splice(&self.0, None, socket, None, ROOM, SpliceFFlags::SPLICE_F_NONBLOCK)?)
    }
}
