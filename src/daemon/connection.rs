//! One client's connection: its request, and the worker or session that answers it.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::timeout;

use super::error::DaemonError;
use super::session::{self, Action, Answer, Call, Goals, Handle, Summary};
use super::shared::Daemon;
use super::{SessionError, access, several, worker};
use crate::command::{CommandLine, Shell};
use crate::failure::Failure;
use crate::options::{ExecRequest, ListRequest, Op, OsText, Settings, StartRequest, StopRequest};
use crate::output::notes::{SessionCalls, SessionNote};
use crate::output::{Context, Reply};
use crate::protocol::wire::{AsyncWire, Lines};
use crate::protocol::{self, Caller, FollowUp, Greeting, MAX_REQUEST_BYTES, Request, Sent};

/// A client has this long to send its request, and to take a reply.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(5);

/// Requests over this size are parsed one at a time.
const LARGE_REQUEST_BYTES: usize = 64 * 1024;

pub const MAX_WORKERS: usize = 128;

pub async fn serve(stream: UnixStream, daemon: &Arc<Daemon>) {
    let mut wire = AsyncWire { stream, lines: Lines::new(MAX_REQUEST_BYTES) };
    let served = match take_request(&mut wire, daemon).await {
        Ok(request) => dispatch(request, &mut wire, daemon).await,
        Err(failure) => {
            // The reason is not logged: it may quote the request, which may hold text typed into a
            // session.
            tracing::debug!("refused a request");
            Err(failure)
        }
    };
    if let Err(failure) = served {
        let refuse = async {
            wire.send(&Sent::from(Err(failure))).await?;
            wire.stream.shutdown().await?;
            // Let the client close first. If it is still writing, it would otherwise get a write
            // error and never read the reason.
            wire.wait_for_close().await;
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
        build: protocol::BUILD.to_owned(),
        error: None,
    };
    wire.send(&greeting).await.map_err(Failure::cannot("greet"))?;
    let stalled =
        |_| Failure::from(DaemonError::RequestTimedOut { seconds: CLIENT_TIMEOUT.as_secs() });
    let line = timeout(CLIENT_TIMEOUT, wire.receive_line()).await.map_err(stalled)?;
    let line = line.map_err(Failure::cannot("read the request"))?;
    let _turn = if line.len() > LARGE_REQUEST_BYTES {
        daemon.large_parse.acquire().await.ok()
    } else {
        None
    };
    let mut request = Request::parse(&line, &daemon.policy.spill)?;
    daemon.policy.admit(&mut request)?;
    Ok(request)
}

async fn dispatch(
    request: Request,
    wire: &mut AsyncWire,
    daemon: &Arc<Daemon>,
) -> Result<(), Failure> {
    let Request { op, caller, settings, acknowledges } = request;
    let is_person = matches!(op, Op::Attach(_));
    let session = |name: &str| {
        daemon.registry.get(
            SessionCalls { name, hints: &settings.limits.hints },
            &caller,
            is_person,
        )
    };
    if let Op::Wait(request) = &op
        && request.is_for_several()
    {
        let any = several::wait_for_any(request, &settings, &caller, &daemon.registry);
        return call_session(any, acknowledges, wire).await;
    }
    // This comes first, so that nothing is started or typed for a call with a bad pattern.
    let waits = op.waiting().is_some();
    let goals = Goals::prepare(op.waiting()).await?;
    let mut notes = Vec::new();
    let mut is_tied = false;
    let (handle, action) = match op {
        Op::Run(_) | Op::Read(_) | Op::Grep(_) | Op::Find(_) => {
            return relay_to_worker(Request { op, caller, settings, acknowledges }, wire, daemon)
                .await;
        }
        Op::List(request) => return list(&request, &settings, caller, wire, daemon).await,
        Op::Start(request) if !waits => {
            return start(&request, caller, &settings, wire, daemon).await;
        }
        Op::Start(StartRequest { argv: None, via, waiting, .. })
            if via.is_none() || waiting.has_goal() =>
        {
            return Err(SessionError::NothingToWaitFor.into());
        }
        Op::Start(request) => {
            let handle = session::start(&request, caller.clone(), &settings, daemon).await?;
            notes = notes_on_start_for_call(&request, &settings, daemon);
            is_tied = request.tied;
            (handle, Action::Wait(request.waiting))
        }
        Op::Exec(request) if request.start => {
            let handle;
            (handle, notes) = find_or_start(&request, &caller, &settings, daemon).await?;
            (handle, Action::Exec(request))
        }
        Op::Attach(request) => {
            return attach(&session(&request.name)?, request.read_only, wire).await;
        }
        Op::Log(request) => {
            let reply = session(&request.name)?.log(&request, &settings, caller).await?;
            return send(wire, &Ok(reply).into()).await.map_err(Failure::cannot("reply"));
        }
        Op::Exec(request) => (session(&request.name)?, Action::Exec(request)),
        Op::Send(request) => (session(&request.name)?, Action::Send(request)),
        Op::Wait(request) => (session(request.first_name())?, Action::Wait(request.waiting)),
        Op::Restart(request) => (session(&request.name)?, Action::Restart(request.waiting)),
        Op::Screen(request) => (session(&request.name)?, Action::Screen),
        Op::Signal(request) => (session(&request.name)?, Action::Signal(request)),
        Op::Resize(request) => (session(&request.name)?, Action::Resize(request)),
        Op::Stop(StopRequest { all: true, first_rows, .. }) => {
            let reply = several::stop_all(&first_rows, &settings, &caller, &daemon.registry).await;
            return send(wire, &Ok(reply).into()).await.map_err(Failure::cannot("reply"));
        }
        Op::Stop(request) => (session(&request.name)?, Action::Stop),
    };
    // A client that does not acknowledge may leave at once, and still expect its call to take
    // effect.
    let client = if acknowledges { wire.stream.as_fd().try_clone_to_owned().ok() } else { None };
    let call = Call { action, goals, settings, caller, notes, client };
    let served = call_session(handle.call(call), acknowledges, wire).await;
    match served {
        Ok(()) if is_tied => stay_tied(&handle, wire).await,
        Err(_) if is_tied => handle.abandon().await,
        Ok(()) | Err(_) => {}
    }
    served
}

async fn start(
    request: &StartRequest,
    caller: Caller,
    settings: &Settings,
    wire: &mut AsyncWire,
    daemon: &Arc<Daemon>,
) -> Result<(), Failure> {
    let handle = session::start(request, caller, settings, daemon).await?;
    let started =
        SessionNote::Started { name: request.name.clone(), is_shell: request.argv.is_none() };
    let notes = notes_on_start(started, request, settings, daemon);
    let reply = Reply::notice(&settings.limits, notes);
    let _ = send(wire, &Ok(reply).into()).await;
    if request.tied {
        stay_tied(&handle, wire).await;
    }
    Ok(())
}

async fn stay_tied(handle: &Handle, wire: &mut AsyncWire) {
    tokio::select! {
        () = wire.wait_for_close() => handle.abandon().await,
        () = handle.ended() => {}
    }
}

/// For `exec --start`. Also returns the notes for a session that is new.
async fn find_or_start(
    ExecRequest { name, command, rc, zsh, via, .. }: &ExecRequest,
    caller: &Caller,
    settings: &Settings,
    daemon: &Arc<Daemon>,
) -> Result<(Handle, Vec<SessionNote>), Failure> {
    if let Some(handle) = daemon.registry.find_own(name, caller) {
        return Ok((handle, Vec::new()));
    }
    settings.refuse_markers(&CommandLine::of_script(command))?;
    let start = StartRequest {
        name: name.clone(),
        rc: *rc,
        zsh: zsh.clone(),
        via: via.clone(),
        ..StartRequest::default()
    };
    match session::start(&start, caller.clone(), settings, daemon).await {
        Ok(handle) => Ok((handle, notes_on_start_for_call(&start, settings, daemon))),
        // Another call may have started it meanwhile.
        Err(failure) => {
            daemon.registry.find_own(name, caller).map(|handle| (handle, Vec::new())).ok_or(failure)
        }
    }
}

fn notes_on_start_for_call(
    start: &StartRequest,
    settings: &Settings,
    daemon: &Daemon,
) -> Vec<SessionNote> {
    let started = SessionNote::StartedForCall(start.name.clone());
    notes_on_start(started, start, settings, daemon)
}

fn notes_on_start(
    started: SessionNote,
    start: &StartRequest,
    settings: &Settings,
    daemon: &Daemon,
) -> Vec<SessionNote> {
    let shell = settings.shell.as_path();
    let is_passed_over = start.argv.is_none()
        && start.zsh.is_none()
        && start.via.is_none()
        && Shell::of(shell) != Some(Shell::Bash);
    let other_shell =
        if is_passed_over { Some(SessionNote::BashInPlaceOf(shell.to_owned())) } else { None };
    daemon.registry.take_loss_note().into_iter().chain([started]).chain(other_shell).collect()
}

async fn send(wire: &mut AsyncWire, message: &Sent) -> io::Result<()> {
    timeout(CLIENT_TIMEOUT, wire.send(message)).await?
}

async fn call_session(
    call: impl Future<Output = Result<Answer, Failure>>,
    acknowledges: bool,
    wire: &mut AsyncWire,
) -> Result<(), Failure> {
    let Answer { message, delivered } = tokio::select! {
        biased;
        answer = call => answer?,
        // Dropping the call leaves the session's output unread.
        () = wire.wait_for_close() => return Ok(()),
    };
    let delivery = async {
        wire.send(&message).await?;
        while acknowledges && !wire.receive::<FollowUp>().await?.received {}
        io::Result::Ok(())
    };
    if let Ok(Ok(())) = timeout(CLIENT_TIMEOUT, delivery).await {
        let _ = delivered.send(());
    }
    Ok(())
}

async fn list(
    request: &ListRequest,
    settings: &Settings,
    caller: Caller,
    wire: &mut AsyncWire,
    daemon: &Daemon,
) -> Result<(), Failure> {
    let mut entries = daemon.registry.all();
    if let Some(only) = &request.only {
        entries.retain(|entry| only.contains(&entry.name) && entry.belongs_to(&caller));
    }
    let sessions = session::summaries(entries, Arc::new((settings.clone(), caller))).await;
    // Nobody reads the reply to a list of some.
    let loss = if request.only.is_none() { daemon.registry.take_loss_note() } else { None };
    let mut context = Context::with_notes(loss);
    if sessions.is_empty() && request.first_rows.is_empty() {
        context.add(SessionNote::NoSessions);
    }
    let reply = Summary::reply(&request.first_rows, &sessions, settings, context);
    let message = Sent { details: Some(json!({ "sessions": sessions })), ..Ok(reply).into() };
    send(wire, &message).await.map_err(Failure::cannot("reply"))
}

async fn relay_to_worker(
    request: Request,
    wire: &mut AsyncWire,
    daemon: &Daemon,
) -> Result<(), Failure> {
    let permit = daemon
        .workers
        .try_acquire()
        .map_err(|_| DaemonError::TooManyWorkers { limit: MAX_WORKERS })?;
    let limit_hits = daemon.policy.limit_hits();
    let mut cursor = daemon.cursor();
    // The server's loop reaps every child.
    let (questions, theirs) =
        std::os::unix::net::UnixStream::pair().map_err(Failure::cannot("start a worker"))?;
    let (_, mut worker) =
        worker::spawn(request, &daemon.policy, 0, [OwnedFd::from(theirs).into(), Stdio::null()])
            .await?;
    let early = wire.lines.buffer.split();
    let (mut from_client, mut to_client) = wire.stream.split();
    let (mut from_worker, mut to_worker) = worker.stream.split();
    let has_worker_exited = tokio::select! {
        _ = tokio::io::copy(&mut from_worker, &mut to_client) => true,
        never = worker::count_until_answered(questions, permit, || daemon.news_since(&mut cursor)) => never,
        () = async {
            let relayed = async {
                to_worker.write_all(&early).await?;
                tokio::io::copy(&mut from_client, &mut to_worker).await
            };
            // A worker that has just finished accepts no more input, but its reply must still be
            // relayed.
            if relayed.await.is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
                std::future::pending::<()>().await;
            }
        } => false,
    };
    // If the sandbox hit a resource limit, send that as an error. A client that already has its
    // reply will not read it, and for one that has none it is the likely reason why the worker
    // ended.
    match limit_hits
        .filter(|_| has_worker_exited)
        .and_then(|limit_hits| limit_hits.notes_since().into_iter().next())
    {
        Some(note) => Err(DaemonError::LimitHit(note).into()),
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
