//! Pseudo-terminals: opening one, its modes, and its size.

use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::sys::termios::{self, InputFlags, LocalFlags, OutputFlags, Termios};
use portable_pty::{MasterPty, PtySize, native_pty_system};

use super::terminal::change_modes;
use crate::term::Size;

pub struct Pty {
    /// Does not block.
    pub master: File,
    pub slave: File,
    pub path: PathBuf,
    pub window: Window,
}

/// Changes a terminal's size, and keeps the terminal open.
pub struct Window(Box<dyn MasterPty + Send>);

impl Window {
    pub fn resize(&self, size: Size) -> io::Result<()> {
        self.0.resize(window_size(size)).map_err(io::Error::other)
    }
}

impl Pty {
    /// A terminal with the usual modes.
    pub fn open(size: Size) -> io::Result<Self> {
        // portable-pty gives the system's error only as text.
        let pair =
            native_pty_system().openpty(window_size(size)).map_err(|_| explained(Errno::last()))?;
        let (descriptor, path) = pair
            .master
            .as_raw_fd()
            .zip(pair.master.tty_name())
            .ok_or(Errno::ENOENT)
            .map_err(explained)?;
        // SAFETY: `pair` keeps the descriptor open.
        let master =
            File::from(unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?);
        super::set_nonblocking(&master)?;
        // It lends its own slave only to the commands that it starts itself.
        Ok(Self { master, slave: open_slave(&path)?, path, window: Window(pair.master) })
    }

    /// Makes Backspace erase a whole UTF-8 character, and turns off flow control so that Ctrl-S
    /// cannot freeze the output. Returns the new modes.
    pub fn prepare_for_typing(&self) -> io::Result<Termios> {
        change_modes(&self.slave, |modes| {
            modes.input_flags.insert(InputFlags::IUTF8);
            modes.input_flags.remove(InputFlags::IXON);
        })
    }
}

/// Opens a terminal for a one-shot command, which passes its output through unchanged.
pub fn open_for_output(size: Size) -> io::Result<Pty> {
    let pty = Pty::open(size)?;
    change_modes(&pty.slave, |modes| {
        modes.output_flags.remove(OutputFlags::OPOST);
        modes.local_flags.remove(LocalFlags::ECHO);
    })?;
    Ok(pty)
}

fn explained(error: Errno) -> io::Error {
    super::os::pty_problem(error).map_or_else(|| error.into(), io::Error::other)
}

/// Whether reading a PTY tells us when its last writer has gone. Under gVisor it does not.
pub fn reports_closing() -> bool {
    let Ok(Pty { master, slave, .. }) = Pty::open(Size::default()) else { return true };
    drop(slave);
    nix::unistd::read(master, &mut [0]) != Err(Errno::EAGAIN)
}

fn window_size(size: Size) -> PtySize {
    PtySize { rows: size.rows, cols: size.cols, pixel_width: 0, pixel_height: 0 }
}

pub fn open_slave(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path)
}

/// Opens a slave again. The new file does not block, so closing it never waits for the output to be
/// read.
pub fn reopen(slave: &File) -> io::Result<File> {
    let again = open_slave(&nix::unistd::ttyname(slave)?)?;
    super::set_nonblocking(&again).map(|()| again)
}

/// Throws away what has been typed and not read, a half-typed line included.
pub fn discard_input(slave: &Path) -> io::Result<()> {
    let slave = open_slave(slave)?;
    if termios::tcflush(&slave, termios::FlushArg::TCIFLUSH).is_err() {
        // gVisor cannot flush. Reading gets the whole lines at least.
        super::set_nonblocking(&slave)?;
        super::posix::read_available(&slave, &mut [0; 2 * super::LONGEST_TYPED_LINE]);
    }
    Ok(())
}
