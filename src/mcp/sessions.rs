//! Starting sessions over MCP. Each ends with the server, so each has a connection of its own that
//! ties it.

use super::error::McpError;
use super::roots::Workspace;
use crate::client::asynchronous;
use crate::command::CommandLine;
use crate::failure::{Failure, Kind};
use crate::options::{ExecRequest, Op, OsText, Settings, StartRequest, Waiting};
use crate::output::Reply;
use crate::output::notes::CallNote;

/// The `command` of a `start` is run by the shell.
pub fn prepare_start(start: &mut StartRequest, settings: &Settings) {
    let in_shell =
        |command| vec![settings.shell.clone(), OsText::of("-c"), OsText::of("--"), command];
    start.argv = start.command.take().map(in_shell);
    start.tied = true;
}

/// A new shell runs nothing that could be waited for, but for its connection. Returns the names of
/// the arguments that go unused.
pub fn drop_idle_waiting(start: &mut StartRequest) -> Vec<&'static str> {
    if start.command.is_some() {
        return Vec::new();
    }
    let Waiting { mut wait, until, port, settle, .. } = std::mem::take(&mut start.waiting);
    if start.via.is_some() {
        start.waiting.wait = wait.take();
    }
    let given = [
        port.map(|_| "port"),
        until.map(|_| "until"),
        settle.map(|_| "settle"),
        wait.map(|_| "wait"),
    ];
    given.into_iter().flatten().collect()
}

/// Runs a command, and first starts its session if there is none.
pub async fn exec(
    mut exec: ExecRequest,
    settings: &Settings,
    workspace: &Workspace,
) -> Result<Reply, Failure> {
    let name = exec.name.clone();
    let cwd = exec.cwd.take();
    let rc = std::mem::take(&mut exec.rc);
    let via = exec.via.clone();
    let has_cwd = cwd.is_some();
    let mut was_lost = false;
    if !has_cwd {
        match asynchronous::call(exec.clone().into(), settings).await {
            Err(failure) if failure.kind == Some(Kind::SessionLost) => was_lost = true,
            Err(failure) if failure.kind == Some(Kind::NoSession) => {}
            answer => return answer,
        }
    }
    workspace.check_known(cwd.as_ref())?;
    settings.refuse_markers(&CommandLine::of_script(&exec.command))?;
    let start = StartRequest {
        name: name.clone(),
        cwd,
        rc,
        via,
        at_once: true,
        tied: true,
        ..StartRequest::default()
    };
    match asynchronous::call(Op::Start(start), settings).await {
        Ok(_) => {}
        Err(failure) if failure.kind != Some(Kind::SessionExists) => return Err(failure),
        Err(_) if has_cwd => {
            return Err(McpError::DirectoryForOldSession.into());
        }
        // Another call has just started it.
        Err(_) => return asynchronous::call(exec.into(), settings).await,
    }
    let mut settings = settings.clone();
    if was_lost {
        settings.limits.call_notes.push(CallNote::DaemonLost);
    }
    settings.limits.call_notes.push(CallNote::StartedSession(name));
    asynchronous::call(exec.into(), &settings).await
}
