//! From the settings to a request on a connection: which daemon, and how much it is told.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::config::{Route, Settings};
use super::{directories, sandbox};
use crate::daemon::client::{self, Connection, DAEMON_PATIENCE};
use crate::daemon::protocol::{Caller, DEFAULT_WAIT, Op, Received, Request, Run, parse_seconds};
use crate::daemon::wire::Wire;
use crate::output::quote;
use crate::sys::{self, process};
use crate::tools::Failure;
use crate::tools::os_text::OsText;

pub fn default_socket() -> PathBuf {
    directories::runtime().join("daemon.sock")
}

fn socket(route: &Route) -> Result<PathBuf, Failure> {
    match route {
        Route::Local => Ok(default_socket()),
        Route::Socket(path) => Ok(path.clone()),
        Route::Sandbox(name) => sandbox::socket_of(name),
    }
}

/// `None` where the user's own daemon is not running, and is not `needed` either.
fn connect(settings: &Settings, needed: bool) -> Result<Option<Connection>, Failure> {
    let (socket, limits) = (socket(&settings.route)?, settings.limits());
    if settings.route != Route::Local {
        return client::connect(&socket, limits).map(Some);
    }
    match client::connect_if_running(&socket, limits)? {
        None if needed || client::has_lost_sessions(&socket) => {
            client::start_daemon(&socket, limits).map(Some)
        }
        connection => Ok(connection),
    }
}

/// For `doctor`: what answers at the socket. `None` where the user's own daemon is not running.
pub fn check(settings: &Settings) -> Result<Option<String>, Failure> {
    let (socket, limits) = (socket(&settings.route)?, settings.limits());
    let connection = match settings.route {
        Route::Local => client::connect_if_running(&socket, limits)?,
        _ => Some(client::connect(&socket, limits)?),
    };
    Ok(connection.map(|Connection { greeting, .. }| {
        let kind = if greeting.confined { "a sandbox" } else { "not a sandbox" };
        format!("tailcap {} at {}, {kind}", greeting.tailcap, quote(&socket))
    }))
}

/// A one-shot command with the options in force.
pub fn with_options(run: Run, settings: &Settings) -> Run {
    Run {
        shell: Some(OsText::of(&settings.shell)),
        timeout: run.timeout.or(settings.run.timeout.map(|timeout| timeout.as_secs_f64())),
        pipe: settings.run.pipe,
        size: Some(settings.run.size.to_string()),
        notices: settings.run.notices,
        ..run
    }
}

/// A request to do `op` in `cwd`, which may be relative to ours.
pub fn request(
    op: Op,
    cwd: Option<&std::path::Path>,
    settings: &Settings,
    to_sandbox: bool,
) -> Result<Request, Failure> {
    let mut caller = Caller::default();
    if op.is_one_shot() || matches!(op, Op::Start(_)) {
        let cwd = cwd.map_or_else(std::env::current_dir, std::path::absolute);
        caller.cwd = Some(OsText(cwd.map_err(Failure::cannot("find the working directory"))?.into()));
    }
    if matches!(op, Op::Run(_) | Op::Start(_)) {
        let named =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, OsText(value))));
        caller.env = Some(named.filter(|(name, _)| !to_sandbox || settings.env.contains(name)).collect());
        caller.umask = process::current_umask();
    }
    Ok(Request { acknowledges: true, ..Request::new(op, settings.shaping(), caller) })
}

/// Connects and sends the request. `None` where that is a question about sessions and there is no
/// daemon to have any.
pub fn send(op: Op, cwd: Option<&std::path::Path>, settings: &Settings) -> Result<Option<Wire>, Failure> {
    let Some(Connection { mut wire, greeting }) = connect(settings, matches!(op, Op::Start(_)))? else {
        return Ok(None);
    };
    let to_sandbox = greeting.confined || matches!(settings.route, Route::Sandbox(_));
    wire.send(&request(op, cwd, settings, to_sandbox)?).map_err(lost)?;
    Ok(Some(wire))
}

/// How long the answer to `op` may take. `None` for a command, which takes as long as it takes.
pub fn patience(op: &Op) -> Option<Duration> {
    /// More than the searches allow themselves.
    const SEARCH: Duration = Duration::from_secs(60);
    let asked = match op {
        Op::Run(_) => return None,
        Op::Read(_) | Op::Grep(_) | Op::Find(_) => SEARCH,
        Op::Exec { wait, .. } | Op::Send { wait, .. } | Op::Wait { wait, .. } => {
            wait.and_then(|wait| parse_seconds(wait).ok()).unwrap_or(DEFAULT_WAIT)
        }
        _ => Duration::ZERO,
    };
    Some(asked + DAEMON_PATIENCE)
}

pub fn receive(wire: &mut Wire, patience: Option<Duration>) -> Result<Received, Failure> {
    let deadline = patience.map(|patience| Instant::now() + patience);
    wire.receive(deadline).map_err(lost)?.ok_or_else(|| lost(std::io::ErrorKind::TimedOut.into()))
}

pub fn lost(error: std::io::Error) -> Failure {
    Failure::own(format!(
        "the daemon gave no reply ({}); it may have been stopped or killed",
        sys::reason(&error)
    ))
}
