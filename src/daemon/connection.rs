//! One client's connection: its request, and the worker or session that answers it.

use std::io;
use std::rc::Rc;
use std::time::Duration;

use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::timeout;

use super::protocol::{self, FollowUp, Greeting, MAX_REQUEST_BYTES, Op, Request, Sent};
use super::server::Daemon;
use super::session::{self, Answer, Handle, Summary};
use super::wire::{AsyncWire, Lines};
use super::{access, worker};
use crate::output::Context;
use crate::output::session_notes::{NO_SESSIONS, SessionNotes};
use crate::tools::Failure;
use crate::tools::os_text::OsText;

/// A client has this long to send its request, and to take a reply.
const CLIENT_PATIENCE: Duration = Duration::from_secs(5);

pub const MAX_WORKERS: usize = 128;

pub async fn serve(stream: UnixStream, daemon: Rc<Daemon>) {
    let mut wire = AsyncWire { stream, lines: Lines::new(MAX_REQUEST_BYTES) };
    let served = match take_request(&mut wire, &daemon).await {
        Ok(request) => dispatch(request, &mut wire, &daemon).await,
        Err(failure) => {
            // The message may quote the request, which may hold typed text.
            tracing::debug!("refused a request");
            Err(failure)
        }
    };
    if let Err(failure) = served {
        let refuse = async {
            wire.send(&Sent::from(Err(failure))).await?;
            wire.stream.shutdown().await?;
            // A client that is still writing would otherwise fail before it reads why.
            wire.left().await;
            io::Result::Ok(())
        };
        let _ = timeout(Duration::from_secs(1), refuse).await;
    }
}

async fn take_request(wire: &mut AsyncWire, daemon: &Daemon) -> Result<Request, Failure> {
    access::check_client(&wire.stream, daemon.is_activated && daemon.policy.confined)?;
    let greeting = Greeting {
        protocol: protocol::VERSION,
        tailcap: env!("CARGO_PKG_VERSION").to_owned(),
        pid: std::process::id(),
        confined: daemon.policy.confined,
        error: None,
    };
    wire.send(&greeting).await.map_err(Failure::cannot("greet"))?;
    let stalled = |_| {
        Failure::own(format!(
            "no whole request came within the limit of {} seconds",
            CLIENT_PATIENCE.as_secs()
        ))
    };
    let line = timeout(CLIENT_PATIENCE, wire.receive_line()).await.map_err(stalled)?;
    let mut request = Request::parse(&line.map_err(Failure::cannot("read the request"))?)?;
    daemon.policy.admit(&mut request)?;
    Ok(request)
}

async fn dispatch(request: Request, wire: &mut AsyncWire, daemon: &Rc<Daemon>) -> Result<(), Failure> {
    let Some(name) = request.op.session_name() else {
        return match request.op {
            Op::List => list(&request, wire, daemon).await,
            _ => relay_to_worker(request, wire, daemon).await,
        };
    };
    let notes = SessionNotes { name, hints: &request.limits.hints };
    match &request.op {
        Op::Start(start) => {
            let handle = session::start(start, &request, daemon).await?;
            let notes = daemon
                .registry
                .take_news()
                .into_iter()
                .chain([notes.started(start.argv.is_none())])
                .collect();
            let reply =
                crate::output::Reply::notice(&request.limits, &Context { notes, ..Context::default() });
            let _ = send(wire, &Ok(reply).into()).await;
            if start.tied {
                tokio::select! {
                    () = wire.left() => handle.abandon().await,
                    () = handle.ended() => {}
                }
            }
            Ok(())
        }
        Op::Attach { read_only, .. } => {
            attach(&daemon.registry.get(&notes)?, read_only.unwrap_or(false), wire).await
        }
        _ => {
            let handle = daemon.registry.get(&notes)?;
            call_session(&handle, request, wire).await
        }
    }
}

async fn send(wire: &mut AsyncWire, message: &Sent) -> io::Result<()> {
    timeout(CLIENT_PATIENCE, wire.send(message)).await?
}

async fn call_session(handle: &Handle, request: Request, wire: &mut AsyncWire) -> Result<(), Failure> {
    let acknowledges = request.acknowledges;
    let Answer { message, delivered } = tokio::select! {
        biased;
        answer = handle.call(request) => answer?,
        // Dropping the call leaves the session's output unread.
        () = wire.left() => return Ok(()),
    };
    let delivery = async {
        wire.send(&message).await?;
        while acknowledges && !wire.receive::<FollowUp>().await?.received {}
        io::Result::Ok(())
    };
    if let Ok(Ok(())) = timeout(CLIENT_PATIENCE, delivery).await {
        let _ = delivered.send(());
    }
    Ok(())
}

async fn list(request: &Request, wire: &mut AsyncWire, daemon: &Daemon) -> Result<(), Failure> {
    let mut sessions = Vec::new();
    for (name, handle) in daemon.registry.all() {
        sessions.extend(handle.summary(name).await);
    }
    let empty = sessions.is_empty().then(|| NO_SESSIONS.to_owned());
    let notes = daemon.registry.take_news().into_iter().chain(empty).collect();
    let reply =
        request.shaping().reply_to_text(&Summary::table(&sessions), &Context { notes, ..Context::default() });
    let message = Sent { details: Some(json!({ "sessions": sessions })), ..Ok(reply).into() };
    send(wire, &message).await.map_err(Failure::cannot("reply"))
}

async fn relay_to_worker(request: Request, wire: &mut AsyncWire, daemon: &Daemon) -> Result<(), Failure> {
    let _place = daemon.workers.try_acquire().map_err(|_| {
        Failure::own(format!("the limit of {MAX_WORKERS} one-shot calls at a time is reached; try again"))
    })?;
    let pressure = daemon.policy.pressure();
    // The server's loop reaps every child.
    let (_child, mut worker) = worker::spawn(request, &daemon.policy, 0).await?;
    let early = wire.lines.buffer.split();
    let (mut from_client, mut to_client) = wire.stream.split();
    let (mut from_worker, mut to_worker) = worker.stream.split();
    let has_worker_left = tokio::select! {
        _ = tokio::io::copy(&mut from_worker, &mut to_client) => true,
        () = async {
            let relayed = async {
                to_worker.write_all(&early).await?;
                tokio::io::copy(&mut from_client, &mut to_worker).await
            };
            // A worker that has just finished takes no more, but its reply is still to be relayed.
            if relayed.await.is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
                std::future::pending::<()>().await;
            }
        } => false,
    };
    // A client that has its reply reads no further. For one that has none, this is the likely cause.
    match pressure.filter(|_| has_worker_left).and_then(|pressure| pressure.notes_since().into_iter().next())
    {
        Some(note) => Err(Failure::own(note)),
        None => Ok(()),
    }
}

/// Shows the session to a person, and passes their keys on. The session never waits for the viewer:
/// one that falls behind is repainted.
async fn attach(handle: &Handle, read_only: bool, wire: &mut AsyncWire) -> Result<(), Failure> {
    let show = |bytes: &[u8]| Sent { terminal: Some(OsText::from_bytes(bytes)), ..Sent::default() };
    let mut has_resized = false;
    'repaint: while let Some((screen, mut output)) = handle.watch().await {
        let mut next = Some(show(screen.as_bytes()));
        loop {
            if let Some(message) = next.take()
                && wire.send(&message).await.is_err()
            {
                break 'repaint;
            }
            tokio::select! {
                // Keys first, so that a Ctrl-C gets through a flood.
                biased;
                follow_up = wire.receive::<FollowUp>() => {
                    let Ok(FollowUp { input, resize, .. }) = follow_up else { break 'repaint };
                    if let Some(input) = input.filter(|_| !read_only) {
                        handle.type_in(input).await;
                    }
                    if let Some(size) = resize.filter(|_| !read_only).and_then(|size| size.parse().ok()) {
                        has_resized = true;
                        handle.fit_to_viewer(Some(size)).await;
                        continue 'repaint;
                    }
                }
                bytes = output.recv() => match bytes {
                    Ok(bytes) => next = Some(show(&bytes)),
                    Err(RecvError::Lagged(_)) => continue 'repaint,
                    Err(RecvError::Closed) => break 'repaint,
                },
            }
        }
    }
    if has_resized {
        handle.fit_to_viewer(None).await;
    }
    Ok(())
}
