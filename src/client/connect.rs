//! Reaching a daemon, and starting the user's own when it is not there.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use super::error::ClientError;
use crate::config::directories;
use crate::daemon::{access, listener};
use crate::failure::{Failure, Kind};
use crate::options::{Settings, Target};
use crate::output::{Limits, status};
use crate::protocol::wire::Wire;
use crate::protocol::{Greeting, MAX_REQUEST_BYTES};
use crate::sys::helper::Helper;
use crate::text::quote;
use crate::{run, sandbox, sys};

/// How long a daemon may take to start or to answer, beyond what the call asked it to wait.
pub const DAEMON_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Connection {
    pub wire: Wire,
    pub greeting: Greeting,
    pub socket: PathBuf,
}

/// Returns the size of the longest message that can carry a reply within `limits`. JSON escaping
/// can turn one byte into six.
pub fn longest_message(limits: &Limits) -> usize {
    6 * limits.room().bytes + (4 << 20)
}

pub fn default_socket() -> PathBuf {
    directories::runtime().join("daemon.sock")
}

/// Connects to the daemon of the call's target. `None` if that is the user's own daemon and it is
/// not running.
///
/// No daemon is ever started at a socket that the user named, because they may expect a sandbox
/// there.
fn connect_without_starting(settings: &Settings) -> Result<Option<Connection>, Failure> {
    Failure::unless_sockets_work()?;
    let named = match &settings.target {
        Target::Local => return connect_if_running(&default_socket(), &settings.limits),
        Target::Socket(path) => path.clone(),
        Target::Sandbox(name) => {
            match connect_if_running(&sandbox::socket_for_call(name)?, &settings.limits)? {
                Some(connection) => return Ok(Some(connection)),
                None => sandbox::other_socket(name)?,
            }
        }
    };
    try_connect(&named, &settings.limits).map_err(|error| unreachable(&named, &error))?.map(Some)
}

/// Connects, and starts the user's own daemon if it `is_needed` or has lost sessions to report.
pub fn connect(settings: &Settings, is_needed: bool) -> Result<Option<Connection>, Failure> {
    match connect_without_starting(settings)? {
        None if is_needed || has_lost_sessions(&default_socket()) => {
            start_daemon(&default_socket(), &settings.limits).map(Some)
        }
        connection => Ok(connection),
    }
}

/// For `doctor`: what answers at the socket. `None` if the user's own daemon is not running.
pub fn describe_daemon(settings: &Settings) -> Result<Option<String>, Failure> {
    Ok(connect_without_starting(settings)?.map(|Connection { greeting, socket, .. }| {
        let kind = if greeting.confined { "a sandbox" } else { "not a sandbox" };
        let mut text = format!("tailcap {} at {}, {kind}", greeting.tailcap, quote(&socket));
        if let Target::Sandbox(name) = &settings.target
            && let Some(running) = sandbox::resolve(name).ok().as_ref().and_then(sandbox::describe)
        {
            text += &format!(": {running}");
            text.extend(running.gaps.iter().map(|gap| format!("\nNot stopped here: {gap}")));
        }
        text
    }))
}

/// The failure for a connection that ended or stalled before its reply.
pub fn lost(error: io::Error) -> Failure {
    let reason = sys::reason(&error);
    Failure::from(ClientError::NoReply { reason })
}

/// Connects and reads the greeting. The outer error means that no daemon answered, and the inner
/// one that either side refused the other.
fn try_connect(socket: &Path, limits: &Limits) -> io::Result<Result<Connection, Failure>> {
    let stream: UnixStream = sys::connect_within(socket, DAEMON_TIMEOUT)?;
    if let Err(failure) = access::check_daemon(&stream, socket) {
        return Ok(Err(failure));
    }
    let mut wire = Wire::new(stream, longest_message(limits));
    let mut greeting: Greeting =
        wire.receive(Some(Instant::now() + DAEMON_TIMEOUT))?.ok_or(ErrorKind::TimedOut)?;
    Ok(greeting
        .error
        .take()
        .map_or(Ok(Connection { wire, greeting, socket: socket.to_owned() }), Err))
}

/// Whether a daemon listens at the target's socket and yet sends no greeting within `timeout`.
pub fn is_stalled(target: &Target, timeout: Duration) -> bool {
    let socket = match target {
        Target::Local => Ok(default_socket()),
        Target::Socket(path) => Ok(path.clone()),
        Target::Sandbox(name) => sandbox::user_socket(name)
            .map(|socket| if socket.exists() { socket } else { name.system_socket() }),
    };
    let Ok(socket) = socket else { return false };
    let greeting = sys::connect_within(&socket, timeout).and_then(|stream| {
        Wire::new(stream, MAX_REQUEST_BYTES).receive_line(Some(Instant::now() + timeout))
    });
    greeting.map_or_else(|error| error.kind() == ErrorKind::WouldBlock, |line| line.is_none())
}

fn unreachable(socket: &Path, error: &io::Error) -> Failure {
    let socket = quote(socket);
    let reason = sys::reason(error);
    Failure::from(ClientError::Unreachable { socket, reason })
}

fn is_absent(error: &io::Error) -> bool {
    use ErrorKind::{ConnectionRefused, ConnectionReset, NotFound, UnexpectedEof};
    matches!(error.kind(), NotFound | ConnectionRefused | ConnectionReset | UnexpectedEof)
}

/// Connects to the daemon at `socket`. Returns `None` if none is running.
fn connect_if_running(socket: &Path, limits: &Limits) -> Result<Option<Connection>, Failure> {
    match try_connect(socket, limits) {
        Ok(connected) => connected.map(Some),
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(unreachable(socket, &error)),
    }
}

/// Whether the last daemon at `socket` still had sessions when it ended. The next daemon reports
/// their loss.
fn has_lost_sessions(socket: &Path) -> bool {
    fs::metadata(listener::lock_path(socket)).is_ok_and(|lock| lock.len() > 0)
}

/// Starts the user's daemon and connects to it. If callers race, each starts a daemon and all but
/// one exit.
fn start_daemon(socket: &Path, limits: &Limits) -> Result<Connection, Failure> {
    access::prepare_directory(socket.parent().unwrap_or(Path::new("/")))?;
    let spawn = || {
        let mut command = Helper::Daemon.command();
        command
            .arg(socket)
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| run::helper_failure(&error))
    };
    let deadline = Instant::now() + DAEMON_TIMEOUT;
    let mut pause = Duration::from_millis(1);
    let mut child = spawn()?;
    loop {
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(100));
        if let Some(connection) = connect_if_running(socket, limits)? {
            // Reap the daemon when it exits, so that a long-lived caller does not collect zombies.
            let _ = std::thread::Builder::new().spawn(move || child.wait());
            return Ok(connection);
        }
        match failure_of(&mut child) {
            Some(failure) if failure.kind != Some(Kind::AlreadyServed) => {
                return Err(ClientError::CannotStart(failure.message).into());
            }
            _ if Instant::now() > deadline => return Err(ClientError::StartTimedOut.into()),
            // Another daemon holds the lock, but it may be about to exit, so try again.
            Some(_) => child = spawn()?,
            None => {}
        }
    }
}

/// Why a daemon has exited, if it has. It prints its failure as JSON.
fn failure_of(daemon: &mut Child) -> Option<Failure> {
    let exit = daemon.try_wait().ok()??;
    let printed = daemon.stderr.take().and_then(|stderr| serde_json::from_reader(stderr).ok());
    Some(printed.unwrap_or_else(|| Failure {
        status: status::OWN_FAILURE,
        message: exit.to_string(),
        kind: None,
    }))
}
