//! Building a request, and sending it to a daemon that can serve it.

use std::time::{Duration, Instant};

use super::connect::{Connection, DAEMON_TIMEOUT, connect, lost};
use super::error::ClientError;
use crate::failure::Failure;
use crate::mask::Mask;
use crate::options::{
    ExecRequest, OneShot, Op, OsText, Project, Settings, StartRequest, StopRequest, Subject,
    Target, Waiting,
};
use crate::output::Hints;
use crate::protocol::wire::Wire;
use crate::protocol::{BUILD, Caller, Greeting, Received, Request};
use crate::sys::process;
use crate::text::quote;

/// Adds to `op` what its process would have inherited from this one. A sandbox is sent only the
/// variables that the user named.
pub fn build(op: &Op, settings: &Settings, is_for_sandbox: bool) -> Result<Request, Failure> {
    let masks = settings.mask != Mask::Off;
    let variables = variables(settings, is_for_sandbox);
    let mut caller = match op.subject() {
        Subject::OneShot(OneShot::Run(run)) => for_new_process(run.cwd.as_ref(), variables)?,
        Subject::NewSession(start) => for_new_process(start.cwd.as_ref(), variables)?,
        Subject::Session { .. } if op.may_start_session() => for_new_process(None, variables)?,
        // The daemon can mask only the values that it is given.
        Subject::OneShot(OneShot::File(_)) if masks => for_new_process(None, variables)?,
        Subject::OneShot(OneShot::File(_)) => {
            Caller { cwd: Some(directory(None)?), ..Caller::default() }
        }
        Subject::AllSessions | Subject::Session { .. } if masks => {
            let secrets = variables.filter(|(name, value)| is_secret(name, value, settings));
            Caller { env: Some(secrets.collect()), ..Caller::default() }
        }
        Subject::AllSessions | Subject::Session { .. } => Caller::default(),
    };
    if !matches!(op.subject(), Subject::OneShot(_)) {
        caller.project = Project::here().or_else(|| Project::of(caller.cwd.as_ref()?.as_path()));
        // A model's habit is to call every session `dev`, and over MCP it cannot have left its
        // project.
        caller.own_project_only =
            op.may_start_session() || matches!(settings.limits.hints, Hints::Mcp { .. });
    }
    let mut op = op.clone();
    if let Op::Start(StartRequest { zsh, argv: None, via: None, .. })
    | Op::Exec(ExecRequest { zsh, start: true, via: None, .. }) = &mut op
    {
        zsh.clone_from(&settings.session_zsh);
    }
    Ok(Request { op, caller, settings: settings.clone(), acknowledges: true })
}

/// Connects and sends the request. `None` if it asks about sessions and no daemon is running.
pub fn send(op: &Op, settings: &Settings) -> Result<Option<Wire>, Failure> {
    op.check()?;
    let Some(Connection { mut wire, greeting, socket }) =
        connect(settings, op.may_start_session())?
    else {
        return Ok(None);
    };
    tracing::debug!(
        "daemon: process {} at {}, build {}",
        greeting.pid,
        quote(&socket),
        greeting.build
    );
    // Another build may ignore a field, even one that asks for masking. Its sessions can still be
    // seen and ended.
    if greeting.build != BUILD
        && !matches!(op, Op::List(_) | Op::Stop(StopRequest { all: false, .. }))
    {
        let Greeting { tailcap: version, pid, .. } = greeting;
        let target = settings.target.clone();
        return Err(ClientError::OtherBuild { socket: quote(socket), version, target, pid }.into());
    }
    let request =
        build(op, settings, greeting.confined || matches!(settings.target, Target::Sandbox(_)))?;
    wire.send(&request).map_err(lost)?;
    Ok(Some(wire))
}

/// Returns how long the answer to `op` may take, or `None` for a command, which may run for any
/// time.
pub fn reply_timeout(op: &Op) -> Option<Duration> {
    /// Longer than the file tools' own time limit.
    const SEARCH: Duration = Duration::from_secs(60);
    let asked = match op.subject() {
        Subject::OneShot(OneShot::Run(_)) => return None,
        Subject::OneShot(OneShot::File(_)) => SEARCH,
        Subject::Session { .. } | Subject::NewSession(_) | Subject::AllSessions => {
            op.waiting().map_or(Duration::ZERO, Waiting::longest)
        }
    };
    Some(asked + DAEMON_TIMEOUT)
}

pub fn receive(wire: &mut Wire, timeout: Option<Duration>) -> Result<Received, Failure> {
    let deadline = timeout.map(|timeout| Instant::now() + timeout);
    wire.receive(deadline).map_err(lost)?.ok_or_else(|| lost(std::io::ErrorKind::TimedOut.into()))
}

/// This process's variables. A sandbox gets only those that were named for it.
fn variables(settings: &Settings, is_for_sandbox: bool) -> impl Iterator<Item = (String, OsText)> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, OsText(value))))
        .filter(move |(name, _)| !is_for_sandbox || settings.env.contains(name))
}

fn is_secret(name: &str, value: &OsText, settings: &Settings) -> bool {
    !settings.secrets_among([(name.as_ref(), value.0.as_os_str())]).is_empty()
}

fn for_new_process(
    cwd: Option<&OsText>,
    variables: impl Iterator<Item = (String, OsText)>,
) -> Result<Caller, Failure> {
    Ok(Caller {
        cwd: Some(directory(cwd)?),
        env: Some(variables.collect()),
        umask: process::current_umask(),
        ..Caller::default()
    })
}

fn directory(given: Option<&OsText>) -> Result<OsText, Failure> {
    let absolute = match given {
        Some(given) => std::path::absolute(given.as_path()),
        None => std::env::current_dir(),
    };
    absolute.map(OsText::of).map_err(Failure::cannot("find the working directory"))
}
