//! Calls from a process that makes several at once, as the MCP server does. A one-shot call takes
//! over a whole process, so a local one runs in a worker.

use std::process::{Child, Stdio};

use nix::sys::signal::{SigSet, Signal};
use tokio::signal::unix::{SignalKind, signal};

use super::answer::answer_without_daemon;
use super::connect::longest_message;
use super::{lost, reply_timeout, request, runs_here};
use crate::daemon::policy::Policy;
use crate::daemon::worker;
use crate::failure::Failure;
use crate::options::{Op, Settings};
use crate::output::Reply;
use crate::protocol::wire::AsyncWire;
use crate::protocol::{FollowUp, Received};

/// Sends a request. `None` if it asks about sessions and no daemon is running.
pub async fn open(op: &Op, settings: &Settings) -> Result<Option<AsyncWire>, Failure> {
    if runs_here(op, &settings.target).is_some() {
        let request = request::build(op, settings, false)?;
        let policy =
            Policy { host_variables: settings.host_variables.clone(), ..Policy::default() };
        let log =
            if tracing::enabled!(tracing::Level::DEBUG) { Stdio::inherit() } else { Stdio::null() };
        let (child, wire) = worker::spawn(
            request,
            &policy,
            longest_message(&settings.limits),
            [Stdio::null(), log],
        )
        .await?;
        tokio::spawn(reap(child));
        return Ok(Some(wire));
    }
    let op = op.clone();
    let settings = settings.clone();
    let sent = tokio::task::spawn_blocking(move || request::send(&op, &settings)).await;
    sent.map_err(|error| lost(error.into()))??
        .map(|wire| wire.into_async().map_err(lost))
        .transpose()
}

/// Reaps a worker. It may guard background processes for days, so no thread is kept waiting for it.
async fn reap(mut worker: Child) {
    let _ = SigSet::from(Signal::SIGCHLD).thread_unblock();
    let Ok(mut exits) = signal(SignalKind::child()) else { return };
    while matches!(worker.try_wait(), Ok(None)) && exits.recv().await.is_some() {}
}

/// Waits for the next reply or error on a connection. Safe to cancel.
pub async fn next_reply(wire: &mut AsyncWire, settings: &Settings) -> Result<Reply, Failure> {
    loop {
        if let Some(answer) = wire.receive::<Received>().await.map_err(lost)?.take_answer(settings)
        {
            return answer;
        }
    }
}

/// Makes a call for the sake of the JSON fields that come beside its reply.
pub async fn details(op: Op, settings: &Settings) -> Result<serde_json::Value, Failure> {
    let Some(mut wire) = open(&op, settings).await? else { return Ok(serde_json::Value::Null) };
    let in_time =
        tokio::time::timeout(reply_timeout(&op).unwrap_or_default(), wire.receive::<Received>());
    let message = in_time.await.map_err(|late| lost(late.into()))?.map_err(lost)?;
    message.error.map_or(Ok(message.details.unwrap_or_default()), Err)
}

/// Makes any call but `run`, which has no time limit and so needs [`open`] and [`next_reply`].
pub async fn call(op: Op, settings: &Settings) -> Result<Reply, Failure> {
    let Some(mut wire) = open(&op, settings).await? else {
        return answer_without_daemon(&op, settings).map(|answer| answer.reply);
    };
    let in_time = tokio::time::timeout(
        reply_timeout(&op).unwrap_or_default(),
        next_reply(&mut wire, settings),
    );
    let reply = in_time.await.map_err(|late| lost(late.into()))??;
    let _ = wire.send(&FollowUp { received: true, ..FollowUp::default() }).await;
    if matches!(op, Op::Start(_)) {
        // A tied session lasts as long as this connection.
        tokio::spawn(async move { wire.wait_for_close().await });
    }
    Ok(reply)
}
