//! What a one-shot command writes to, a PTY or a pipe, and reading from its other end.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::rc::Rc;

pub use super::posix::{Stop, read_available};
use super::{FileId, input_wait, os, pty, widen_pipe};
use crate::term::Size;

/// Large enough to make few system calls, small enough to stay in the processor's cache.
pub const READ_SIZE: usize = 256 * 1024;

/// A terminal's buffer is small, so the command would be blocked while a larger read was cleaned
/// up.
const TERMINAL_READ_SIZE: usize = 32 * 1024;

/// tailcap's end of the command's output. It is non-blocking.
pub struct Channel {
    pub reader: File,
    pub is_terminal: bool,
    /// Identifies the command's end among the files that a process has open. Once the channel is
    /// gone, the system may give that identity to another terminal or pipe, so lend it only as a
    /// weak reference.
    pub writer_id: Option<Rc<FileId>>,
    /// Our own copy of the command's end, where a terminal drops its unread output once no writer
    /// is left.
    held_open: Option<File>,
}

impl Channel {
    /// Opens a PTY of this size if one is asked for and available, or else a pipe. Also returns the
    /// command's end.
    pub fn open(terminal: Option<Size>) -> io::Result<(Self, File)> {
        let opened = terminal.map(pty::open_for_output).transpose().unwrap_or_else(|error| {
            tracing::debug!("output: a pipe after all, since no PTY can be opened: {error}");
            None
        });
        let is_terminal = opened.is_some();
        let (reader, writer) = match opened {
            Some(pty) => (pty.master, pty.slave),
            None => open_pipe()?,
        };
        let writer_id = input_wait::own_file(&writer).map(Rc::new);
        let must_hold = is_terminal && !os::TERMINAL_KEEPS_OUTPUT;
        let held_open = if must_hold { Some(pty::reopen(&writer)?) } else { None };
        Ok((Self { reader, is_terminal, writer_id, held_open }, writer))
    }

    /// Whether reading will not report [`Stop::Closed`] until [`Channel::let_close`] is called.
    pub fn is_held_open(&self) -> bool {
        self.held_open.is_some()
    }

    /// Our own copy of the command's end of a terminal, on the systems that keep one.
    pub fn held_slave(&self) -> Option<&File> {
        self.held_open.as_ref()
    }

    /// Call it once the command's output has been read.
    pub fn let_close(&mut self) {
        self.held_open = None;
    }

    pub fn read_size(&self) -> usize {
        if self.is_terminal { TERMINAL_READ_SIZE } else { READ_SIZE }
    }
}

fn open_pipe() -> io::Result<(File, File)> {
    let (reader, writer) = io::pipe()?;
    super::set_nonblocking(&reader)?;
    widen_pipe(&reader);
    Ok((OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }
}
