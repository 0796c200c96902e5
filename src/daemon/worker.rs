//! A process that serves a single one-shot request. A process for each request keeps their process
//! trees apart, and lets `-c` use the same engine as it does in the caller's process.

use std::fs::File;
use std::io::{self, ErrorKind, PipeWriter, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use bytes::{Buf, BytesMut};
use nix::poll::{PollFd, PollFlags};
use nix::sys::signal::Signal;

use tokio::sync::{Semaphore, SemaphorePermit};

use super::error::DaemonError;
use super::final_directory::FinalDirectory;
use super::policy::Policy;
use crate::capture::sweep;
use crate::failure::Failure;
use crate::files;
use crate::options::{FileRequest, OneShot, RunRequest, SpillConfig, Subject};
use crate::output::notes::{CommandNote, Note, SandboxNote};
use crate::output::{Reply, status};
use crate::protocol::wire::{AsyncWire, Wire};
use crate::protocol::{Caller, FollowUp, MAX_REQUEST_BYTES, Request, Sent};
use crate::run::{self, Job};
use crate::sys::helper::Helper;
use crate::sys::signals::{self, Received};
use crate::sys::{self, process};

/// Room for a command of [`MAX_REQUEST_BYTES`] in which JSON turns every byte into six, and for the
/// rest.
const LONGEST_REQUEST: usize = 8 * MAX_REQUEST_BYTES;

const NEWS_TIMEOUT: Duration = Duration::from_secs(10);

/// Counts the workers that have answered, and only guard background processes.
static GUARDS: Semaphore = Semaphore::const_new(512);

/// Starts a worker on `request`. The caller reaps the child.
pub async fn spawn(
    mut request: Request,
    policy: &Policy,
    longest_reply: usize,
    [output, log]: [Stdio; 2],
) -> Result<(Child, AsyncWire), Failure> {
    let (ours, theirs) = UnixStream::pair().map_err(Failure::cannot("start a worker"))?;
    let mut command = policy.helper(Helper::Worker, request.caller.env.take().as_ref())?;
    command.stdin(OwnedFd::from(theirs)).stdout(output).stderr(log);
    let child = command.spawn().map_err(|error| run::helper_failure(&error))?;
    drop(command);
    let mut wire =
        Wire::new(ours, longest_reply).into_async().map_err(Failure::cannot("reach a worker"))?;
    wire.send(&request).await.map_err(Failure::cannot("reach a worker"))?;
    Ok((child, wire))
}

/// Holds `running`, the worker's place among the running calls, until it has answered. If there are
/// too many guards already, it keeps that place. This never returns: drop it when the worker has
/// ended.
pub async fn count_until_answered<T>(
    output: UnixStream,
    running: SemaphorePermit<'_>,
    mut news: impl FnMut() -> Vec<SandboxNote>,
) -> T {
    let mut _place = running;
    // The worker asks for a sandbox's news through its standard output, and closes that once it has
    // answered.
    if let Ok(mut worker) = Wire::new(output, 0).into_async() {
        while worker.receive_line().await.is_ok() && worker.send(&news()).await.is_ok() {}
        drop(worker);
        if let Ok(guarding) = GUARDS.acquire().await {
            _place = guarding;
        }
    }
    std::future::pending().await
}

/// The worker itself. Its client is at the other end of standard input.
pub fn serve(policy: &Policy) -> io::Result<()> {
    process::end_with_parent();
    let mut wire = Wire::of_helper(LONGEST_REQUEST)?;
    let Some(line) = wire.receive_line(None)? else { return Ok(()) };
    let mut request = Request::parse(&line, &policy.spill).map_err(io::Error::other)?;
    request.settings.host_variables.clone_from(&policy.host_variables);
    match request.op.subject() {
        Subject::OneShot(OneShot::Run(run)) => serve_command(wire, run, &request, policy),
        Subject::OneShot(OneShot::File(file)) => {
            exit_when_client_leaves(&wire)?;
            wire.send(&Sent::from(serve_file(file, &request, policy)))
        }
        Subject::AllSessions | Subject::NewSession(_) | Subject::Session { .. } => {
            Err(io::Error::other("a worker holds no sessions"))
        }
    }
}

fn news_of_sandbox(job: &Job) -> Vec<Note> {
    let ask = || -> io::Result<Option<Vec<SandboxNote>>> {
        let mut daemon =
            Wire::new(io::stdout().as_fd().try_clone_to_owned()?.into(), MAX_REQUEST_BYTES);
        daemon.stream.write_all(b"\n")?;
        daemon.receive(Some(Instant::now() + NEWS_TIMEOUT))
    };
    let notes = if job.walls.is_some() { ask().ok().flatten() } else { None };
    notes.into_iter().flatten().map(Note::from).collect()
}

/// Stops a file tool whose call was cancelled, even in the middle of one slow match or read.
fn exit_when_client_leaves(wire: &Wire) -> io::Result<()> {
    let mut client = wire.stream.try_clone()?;
    // Without the thread, the tool still stops at its time limit.
    let _ = std::thread::Builder::new().stack_size(128 << 10).spawn(move || {
        let _ = io::copy(&mut client, &mut io::sink());
        std::process::exit(0)
    });
    Ok(())
}

fn serve_file(file: FileRequest, request: &Request, policy: &Policy) -> Result<Reply, Failure> {
    let (path, more) = match file {
        FileRequest::Read(read) => (Some(&read.path), &[][..]),
        FileRequest::Grep(grep) => (grep.path.as_ref(), &grep.more_paths[..]),
        FileRequest::Find(find) => (find.path.as_ref(), &[][..]),
    };
    // An absolute path needs no working directory. Leaving that out lets a footer's path be opened
    // even from a directory that a sandbox cannot see.
    let is_absolute =
        path.is_some() && path.into_iter().chain(more).all(|path| path.as_path().is_absolute());
    let caller = Caller {
        cwd: request.caller.cwd.clone().filter(|_| !is_absolute),
        ..request.caller.clone()
    };
    policy.become_caller(&caller).map_err(|failure| failure.with_status(status::TOOL_ERROR))?;
    files::run(file, &request.settings).map_err(|mut failure| {
        let directory = std::env::current_dir().ok();
        let error = format!("tailcap: {}", failure.message);
        for note in
            policy.walls.iter().flat_map(|walls| walls.explain(&error, directory.as_deref()))
        {
            failure.message += &format!("\n[{}]", note.words(&request.settings.limits.hints));
        }
        failure
    })
}

fn start(
    mut run: RunRequest,
    request: &Request,
    policy: &Policy,
) -> Result<(Job, Input, Option<FinalDirectory>), Failure> {
    policy.become_caller(&request.caller)?;
    let final_directory = FinalDirectory::watch(&mut run)?;
    let mut launch = run::launch_of(&run, &request.settings)?;
    let command = &mut launch.command;
    let mut input = Input::default();
    command.stdin(Stdio::null());
    if run.stdin {
        let (reader, writer) = io::pipe().map_err(Failure::cannot("open a pipe"))?;
        sys::set_nonblocking(&writer).map_err(Failure::cannot("open a pipe"))?;
        command.stdin(reader);
        input.pipe = Some(writer);
    }
    let mut job = policy.start_command(|| Job::start(launch, request.settings.clone()))?;
    job.walls.clone_from(&policy.walls);
    Ok((job, input, final_directory))
}

fn serve_command(
    mut wire: Wire,
    run: &RunRequest,
    request: &Request,
    policy: &Policy,
) -> io::Result<()> {
    let limit_hits = policy.limit_hits();
    let (mut job, mut input, final_directory) = match start(run.clone(), request, policy) {
        Ok(started) => started,
        Err(failure) => return wire.send(&Sent::from(Err(failure.masked(&request.settings)))),
    };
    let mut has_client = true;
    while !job.is_over() {
        let notice = job.take_notice();
        if has_client
            && exchange(&mut wire, &mut job, &mut input, notice, &request.settings.spill).is_err()
        {
            has_client = false;
            job.end();
        }
        let client =
            if has_client { Some(PollFd::new(wire.as_fd(), PollFlags::POLLIN)) } else { None };
        let fds: Vec<_> = client.into_iter().chain(input.interest()).collect();
        if job
            .advance(&fds, None)
            .iter()
            .any(|received| signals::STOPPING.contains(&received.signal))
        {
            job.add_note(CommandNote::DaemonStopped);
            job.end();
        }
    }
    drop(input);
    for note in limit_hits.iter().flat_map(|limit_hits| limit_hits.notes_since()) {
        job.add_note(note);
    }
    let full_background = run.full_background.filter(|_| run.tied && job.has_left_processes());
    if let Some(limit) = full_background {
        job.add_note(CommandNote::BackgroundEnded(limit));
    }
    for note in news_of_sandbox(&job) {
        job.add_note(note);
    }
    let reply = job.finish();
    let details = final_directory.and_then(FinalDirectory::details);
    let sent = wire.send(&Sent { details, ..Sent::from(Ok(reply.clone())) });
    sweep::after_reply(&request.settings.spill, &reply);
    if full_background.is_some() {
        job.into_background().0.end_and_wait(&[Signal::SIGTERM]);
    } else if run.tied {
        let _ = File::open("/dev/null").map(nix::unistd::dup2_stdout);
        guard_background_processes(&wire, job);
    }
    sent
}

/// Handles the client's pending messages, and sends any that are due. An error means that the
/// client is gone.
fn exchange(
    wire: &mut Wire,
    job: &mut Job,
    input: &mut Input,
    notice: Option<Reply>,
    spill: &SpillConfig,
) -> io::Result<()> {
    while let Some(follow_up) = wire.try_receive::<FollowUp>()? {
        input.queued.extend_from_slice(follow_up.input.unwrap_or_default().as_bytes());
        input.has_ended |= follow_up.input_end;
        if input.queued.len() > MAX_REQUEST_BYTES {
            wire.send(&Sent::from(Err(DaemonError::TooMuchInput.into())))?;
            return Err(ErrorKind::InvalidData.into());
        }
        if let Some(signal) = follow_up.signal.and_then(|name| signals::parse(&name).ok()) {
            job.forward(Received { signal, from_keyboard: false });
        }
        if follow_up.end {
            job.end();
        }
        if let Some(progress) = follow_up.report {
            let reply =
                job.report([vec![progress.note(job.elapsed())], news_of_sandbox(job)].concat());
            wire.send(&Sent::from(Ok(reply.clone())))?;
            sweep::after_reply(spill, &reply);
        }
    }
    if input.write_some() {
        wire.send(&Sent { input_taken: true, ..Sent::default() })?;
    }
    notice.map_or(Ok(()), |notice| wire.send(&Sent { notice: Some(notice), ..Sent::default() }))
}

/// Waits for the command's background processes to exit, and ends them if the client disconnects
/// first.
fn guard_background_processes(wire: &Wire, job: Job) {
    let (tree, mut signals) = job.into_background();
    let mut ignored = [0; 1024];
    loop {
        while process::reap().is_some() {}
        if tree.is_empty() {
            return;
        }
        let mut fds = [wire.as_fd(), signals.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        sys::wait(&mut fds, tree.follow());
        let is_disconnected =
            sys::is_ready(&fds[0]) && !matches!(nix::unistd::read(wire, &mut ignored), Ok(1..));
        if is_disconnected
            || signals.take().iter().any(|received| received.signal != Signal::SIGCHLD)
        {
            tree.end_and_wait(&[Signal::SIGTERM]);
            return;
        }
    }
}

/// The client's standard input on its way to the command.
#[derive(Default)]
struct Input {
    pipe: Option<PipeWriter>,
    queued: BytesMut,
    has_ended: bool,
}

impl Input {
    fn interest(&self) -> Option<PollFd<'_>> {
        let pipe = self.pipe.as_ref().filter(|_| !self.queued.is_empty())?;
        Some(PollFd::new(pipe.as_fd(), PollFlags::POLLOUT))
    }

    /// Writes queued input, and returns whether that emptied the queue. After the command closes
    /// its input the queue never empties, so the client is not asked for more.
    fn write_some(&mut self) -> bool {
        let had_any = !self.queued.is_empty();
        if let Some(pipe) = self.pipe.as_mut().filter(|_| had_any) {
            match pipe.write(&self.queued) {
                Ok(written) => self.queued.advance(written),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(_) => self.pipe = None,
            }
        }
        if self.has_ended && self.queued.is_empty() {
            self.pipe = None;
        }
        had_any && self.queued.is_empty()
    }
}
