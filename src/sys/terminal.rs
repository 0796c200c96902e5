//! Any terminal's modes, size and foreground job.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::OpenOptionsExt;

use nix::sys::termios::{self, LocalFlags, SetArg, Termios};

use crate::term::Size;

/// Applies `change` to a terminal's modes, and returns the new modes.
pub fn change_modes(terminal: impl AsFd, change: impl FnOnce(&mut Termios)) -> io::Result<Termios> {
    let mut modes = termios::tcgetattr(&terminal)?;
    change(&mut modes);
    set_modes(terminal, &modes).map(|()| modes)
}

/// Never give it a master. On macOS, setting the modes there discards the unread output, or hangs.
pub fn set_modes(terminal: impl AsFd, modes: &Termios) -> io::Result<()> {
    debug_assert!(!nix::unistd::ttyname(&terminal).is_ok_and(|name| name.ends_with("ptmx")));
    Ok(termios::tcsetattr(terminal, SetArg::TCSANOW, modes)?)
}

/// How a terminal treats what is typed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputModes {
    pub by_line: bool,
    pub echoed: bool,
    pub has_signal_keys: bool,
}

pub fn input_modes(terminal: impl AsFd) -> InputModes {
    termios::tcgetattr(terminal).map_or_else(
        |_| InputModes::default(),
        |modes| InputModes {
            by_line: modes.local_flags.contains(LocalFlags::ICANON),
            has_signal_keys: modes.local_flags.contains(LocalFlags::ISIG),
            echoed: modes.local_flags.contains(LocalFlags::ECHO),
        },
    )
}

/// Returns a terminal's size, or `None` if it has none or is not a terminal.
pub fn size(terminal: impl AsFd) -> Option<Size> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the descriptor is open, and this request writes one `winsize`.
    unsafe { libc::ioctl(terminal.as_fd().as_raw_fd(), libc::TIOCGWINSZ, &mut size) };
    format!("{}x{}", size.ws_col.min(1000), size.ws_row.min(1000)).parse().ok()
}

/// Whether this is our controlling terminal and another job is in its foreground, so that using it
/// would suspend this process.
pub fn is_in_background(terminal: impl AsFd) -> bool {
    nix::unistd::tcgetpgrp(terminal).is_ok_and(|group| group != nix::unistd::getpgrp())
}

/// Whether this process has a controlling terminal, and is in the job that gets its keys.
pub fn is_in_foreground() -> bool {
    let opened = File::options().read(true).custom_flags(libc::O_NONBLOCK).open("/dev/tty");
    opened.is_ok_and(|terminal| nix::unistd::tcgetpgrp(terminal) == Ok(nix::unistd::getpgrp()))
}

/// Holds standard input in raw mode until it is dropped.
pub struct RawMode(Termios);

impl RawMode {
    pub fn enter() -> io::Result<Self> {
        let before = termios::tcgetattr(io::stdin())?;
        change_modes(io::stdin(), termios::cfmakeraw)?;
        Ok(Self(before))
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        // This fails only when the terminal is gone.
        let _ = set_modes(io::stdin(), &self.0);
    }
}
