//! All unsafe code, and all that differs from one operating system to another.
//!
//! The files here use POSIX calls only, and take the rest from a back end, `os`. That is `linux`,
//! or else `portable`, which makes do with the few facts that any Unix can give. It gets those from
//! `kernel`.
#![allow(unsafe_code)]

pub mod channel;
#[cfg_attr(portable, allow(dead_code, reason = "only Linux can carry it out"))]
pub mod confinement;
mod file_id;
pub mod helper;
pub mod links;
#[cfg(target_os = "linux")]
#[cfg_attr(portable, allow(dead_code, reason = "the portable back end uses only a part"))]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod orphans;
pub mod pipe;
#[cfg(portable)]
mod portable;
pub mod ports;
mod posix;
mod probe;
pub mod process;
mod process_info;
pub mod program;
pub mod pty;
pub mod signals;
pub mod small_file;
mod spawn;
pub mod streams;
pub mod terminal;
pub mod tree;

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use nix::poll::PollFd;

pub use self::file_id::FileId;
#[cfg(not(portable))]
use self::linux as os;
#[cfg(all(portable, target_os = "linux"))]
use self::linux::as_kernel as kernel;
#[cfg(target_os = "macos")]
use self::macos as kernel;
pub use self::os::{
    HAS_SANDBOXES, IS_PORTABLE, LONGEST_ARGUMENT, LONGEST_TYPED_LINE, PROCESS_DIRECTORY,
    PROCESS_LIST_ADVICE, confine, descriptor_path, input_wait, is_in_memory, is_unmapped_user,
    login_runtime_directory, memory_file, narrow_pipe, peer_user, resource_limits, service,
    widen_pipe,
};
#[cfg(portable)]
use self::portable as os;
pub use self::posix::{
    check_sockets, is_ready, lock_within, random, reason, set_nonblocking, watch_in_runtime,
};

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
compile_error!(
    "the tailcap program runs on Linux and macOS; the library builds with --no-default-features"
);

/// Some agents keep their settings elsewhere on macOS.
pub const IS_MACOS: bool = cfg!(target_os = "macos");

/// Sleeps until one of `fds` is ready, a signal comes or `deadline` passes.
pub fn wait(fds: &mut [PollFd], deadline: Option<Instant>) {
    // Every caller checks its state again afterwards, so a failure only amounts to waking early.
    let _ =
        os::poll(fds, deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())));
}

/// Connects to a Unix socket. Neither this nor any later write waits longer than `timeout` for a
/// stuck peer.
pub fn connect_within(path: &std::path::Path, timeout: Duration) -> io::Result<UnixStream> {
    use nix::sys::socket::{UnixAddr, connect};
    let stream = os::unconnected_socket()?;
    stream.set_write_timeout(Some(timeout))?;
    connect(stream.as_raw_fd(), &UnixAddr::new(path)?)?;
    Ok(stream)
}
