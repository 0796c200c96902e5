//! The process that makes a sandbox's namespaces and starts its daemon. It keeps the right to mount
//! in them, and commands cannot see it.

use std::convert::Infallible;
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::confined::Orders;
use super::control::{Brief, LONGEST_MESSAGE};
use super::error::SandboxError;
use crate::failure::Failure;
use crate::inside::pins::Pinner;
use crate::protocol::wire::Wire;
use crate::sys::helper::Helper;
use crate::sys::{self, confine, process, streams};

/// Longer than the daemon takes to end commands that ignore TERM.
const GRACE: Duration = Duration::from_secs(8);

/// Its standard streams are a connection to the warden, the daemon's listening socket, and the
/// daemon's own connection to the warden.
pub fn hold() -> io::Result<()> {
    let [warden, listener, news] = streams::take_all()?;
    let mut warden = Wire::new(warden.into(), LONGEST_MESSAGE);
    let brief: Brief = warden.receive(None)?.ok_or(ErrorKind::UnexpectedEof)?;
    let mut failures = Wire::new(news.try_clone()?.into(), 0);
    let (pins, daemons_pins) = UnixStream::pair()?;
    match start_daemon(&brief, [listener, news, daemons_pins.into()]) {
        Ok(daemon) => {
            drop((brief, failures));
            let _ = serve(warden.stream, Pinner::new(pins));
            end(daemon)
        }
        // The child comes here too, if it cannot become the daemon.
        Err(failure) => failures.send(&Err::<(), _>(failure)),
    }
}

fn start_daemon(brief: &Brief, streams: [OwnedFd; 3]) -> Result<Pid, Failure> {
    let walls = &brief.layout.walls;
    if !walls.is_weak {
        // Inside a new namespace the sysctls have other values.
        let cause = confine::why_no_namespaces();
        confine::enter_namespaces(walls.shares_network)
            .map_err(|error| SandboxError::NoNamespaces { problem: sys::reason(&error), cause })?;
    }
    match confine::fork(true).map_err(Failure::cannot("start its daemon"))? {
        Some(daemon) => Ok(daemon),
        None => match become_daemon(brief, streams)? {},
    }
}

fn become_daemon(
    brief: &Brief,
    [listener, news, pins]: [OwnedFd; 3],
) -> Result<Infallible, Failure> {
    let layout = &brief.layout;
    if !layout.walls.is_weak {
        confine::arrange(&layout.mounts).map_err(|error| {
            if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::Unsupported) {
                let cause = "a container or a security module forbids these mounts, or Linux is older \
                     than 5.12";
                SandboxError::NoNamespaces { problem: error.to_string(), cause }.into()
            } else { Failure::cannot("arrange its files")(error) }
        })?;
    }
    confine::restrict(&layout.rights).map_err(Failure::cannot("apply Landlock and seccomp"))?;
    layout.furnishings.put_in(&layout.walls.home);
    let orders =
        serde_json::to_string(&Orders::of(brief)).map_err(Failure::cannot("brief its daemon"))?;
    let mut daemon = Command::new(&layout.program);
    daemon
        .arg0("tailcap")
        .args(Helper::Confined.arguments())
        .arg(orders)
        .env_clear()
        .envs(&layout.variables);
    Err(Failure::cannot("start its daemon")(
        daemon.stdin(listener).stdout(news).stderr(pins).exec(),
    ))
}

/// Lends sockets to the warden and pins paths for the daemon, until either has gone.
fn serve(mut warden: UnixStream, mut pinner: Pinner) -> io::Result<Infallible> {
    loop {
        let mut fds =
            [warden.as_fd(), pinner.wire.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        sys::wait(&mut fds, None);
        if sys::is_ready(&fds[0]) {
            let mut is_v6 = [0];
            warden.read_exact(&mut is_v6)?;
            confine::lend_socket(&warden, is_v6 == [1])?;
        }
        pinner.serve(Some(Instant::now()))?;
    }
}

/// When the first process of a pid namespace ends, the kernel ends all the others.
fn end(daemon: Pid) -> io::Result<()> {
    let deadline = Instant::now() + GRACE;
    while process::reap().is_none() && Instant::now() < deadline + GRACE {
        // It may not have been ready for an earlier one.
        kill(daemon, if Instant::now() < deadline { Signal::SIGTERM } else { Signal::SIGKILL })?;
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}
