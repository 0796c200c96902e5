//! Running as a systemd service: socket activation and status notifications.

use std::io;
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixListener;

use sd_notify::NotifyState;

/// The variables through which systemd talks to a service. They would mislead the service's
/// children.
pub const VARIABLES: &[&str] = &[
    "LISTEN_FDS",
    "LISTEN_PID",
    "LISTEN_PIDFDID",
    "LISTEN_FDNAMES",
    "NOTIFY_SOCKET",
    "WATCHDOG_USEC",
];

/// The listening socket that systemd passed to this very process. Call it once.
pub fn activated_socket() -> io::Result<Option<UnixListener>> {
    // SAFETY: LISTEN_PID names us, so the descriptor is open, and nothing else here owns it.
    Ok(sd_notify::listen_fds()?.next().map(|fd| unsafe { UnixListener::from_raw_fd(fd) }))
}

pub fn report_ready() {
    let _ = sd_notify::notify(&[NotifyState::Ready]);
}

pub fn report_stopping() {
    let _ = sd_notify::notify(&[NotifyState::Stopping]);
}
