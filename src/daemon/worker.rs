//! A process that serves one one-shot request. Having one each keeps their process trees apart, and
//! lets `-c` run on the very engine that it has in the caller's process.

use std::io::{self, ErrorKind, PipeWriter, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};

use bytes::{Buf, BytesMut};
use nix::poll::{PollFd, PollFlags};
use nix::sys::signal::Signal;

use super::confinement::Policy;
use super::protocol::{self, FollowUp, MAX_REQUEST_BYTES, Op, Request, Run, Sent};
use super::wire::{AsyncWire, Wire};
use crate::output::{Reply, notes, status};
use crate::sys::helper::Helper;
use crate::sys::signals::{self, Received};
use crate::sys::{self, process, sweep};
use crate::tools::file_request::FileRequest;
use crate::tools::run::{self, Job, RunOptions};
use crate::tools::{Failure, files};

/// Starts a worker on `request`. The caller reaps the child.
pub async fn spawn(
    mut request: Request,
    policy: &Policy,
    longest_reply: usize,
) -> Result<(std::process::Child, AsyncWire), Failure> {
    let (ours, theirs) = UnixStream::pair().map_err(Failure::cannot("start a worker"))?;
    let mut command = policy.helper(Helper::Worker, request.caller.env.take().as_ref())?;
    let child = command.stdin(OwnedFd::from(theirs)).spawn().map_err(|error| run::helper_failure(&error))?;
    drop(command);
    let mut wire = Wire::new(ours, longest_reply).into_async().map_err(Failure::cannot("reach a worker"))?;
    wire.send(&request).await.map_err(Failure::cannot("reach a worker"))?;
    Ok((child, wire))
}

/// The worker itself. Its client is at the other end of standard input.
pub fn serve(policy: &Policy) -> io::Result<()> {
    process::end_with_parent();
    // Writing the request again can have made it longer.
    let mut wire = Wire::of_helper(2 * MAX_REQUEST_BYTES)?;
    let Some(mut request) = wire.receive::<Request>(None)? else { return Ok(()) };
    let (file_request, path) = match request.op.clone() {
        Op::Run(run) => return serve_command(wire, &run, &request, policy),
        Op::Read(read) => (FileRequest::Read(read.clone()), Some(read.path)),
        Op::Grep(grep) => (FileRequest::Grep(grep.clone()), grep.path),
        Op::Find(find) => (FileRequest::Find(find.clone()), find.path),
        _ => return Ok(()),
    };
    // A footer's path opens from anywhere, even from a directory that a sandbox cannot see.
    if path.is_some_and(|path| path.as_path().is_absolute()) {
        request.caller.cwd = None;
    }
    let entered =
        policy.become_caller(&request.caller).map_err(|failure| failure.with_status(status::TOOL_ERROR));
    wire.send(&Sent::from(entered.and_then(|()| files::run(&file_request, &request.limits))))
}

fn command_of(run: &Run) -> Result<Command, Failure> {
    let shell = || run::shell_command(run.shell.as_ref().map_or(Path::new("bash"), |shell| shell.as_path()));
    let (mut command, arguments) = match (&run.command, &run.shell_args, &run.argv) {
        (Some(script), None, None) => (shell()?, vec!["-c".as_ref(), "--".as_ref(), script.0.as_os_str()]),
        (None, Some(arguments), None) => (shell()?, arguments.iter().map(AsRef::as_ref).collect()),
        (None, None, Some(argv)) => (run::program_command(argv)?, Vec::new()),
        _ => return Err(Failure::own("run takes one of command, shell_args and argv")),
    };
    command.args(arguments);
    Ok(command)
}

fn start(run: &Run, request: &Request, policy: &Policy) -> Result<(Job, Input), Failure> {
    policy.become_caller(&request.caller)?;
    let timeout = run.timeout.map(protocol::parse_seconds).transpose()?.filter(|timeout| !timeout.is_zero());
    let size = protocol::parse_size(run.size.as_deref())?;
    let options =
        RunOptions { shaping: request.shaping(), timeout, pipe: run.pipe, size, notices: run.notices };
    let (mut command, mut input) = (command_of(run)?, Input::default());
    command.stdin(Stdio::null());
    if run.stdin {
        let (reader, writer) = io::pipe().map_err(Failure::cannot("open a pipe"))?;
        sys::set_nonblocking(&writer).map_err(Failure::cannot("open a pipe"))?;
        command.stdin(reader);
        input.pipe = Some(writer);
    }
    policy.prepare(&mut command);
    Ok((Job::start(command, options)?, input))
}

fn serve_command(mut wire: Wire, run: &Run, request: &Request, policy: &Policy) -> io::Result<()> {
    let pressure = policy.pressure();
    let (mut job, mut input) = match start(run, request, policy) {
        Ok(started) => started,
        Err(failure) => return wire.send(&Sent::from(Err(failure))),
    };
    let mut has_client = true;
    while !job.is_over() {
        let notice = job.take_notice();
        if has_client && exchange(&mut wire, &mut job, &mut input, notice).is_err() {
            has_client = false;
            job.end();
        }
        let client = has_client.then(|| PollFd::new(wire.as_fd(), PollFlags::POLLIN));
        let fds: Vec<_> = client.into_iter().chain(input.interest()).collect();
        if job.advance(&fds, None).iter().any(|received| signals::STOPPING.contains(&received.signal)) {
            job.add_note(notes::DAEMON_STOPPED.to_owned());
            job.end();
        }
    }
    drop(input);
    pressure.iter().flat_map(|pressure| pressure.notes_since()).for_each(|note| job.add_note(note));
    let reply = job.finish();
    let sent = wire.send(&Sent::from(Ok(reply.clone())));
    sweep_after(&reply, request);
    if run.tied {
        outlive_remains(&wire, job);
    }
    sent
}

fn sweep_after(reply: &Reply, request: &Request) {
    if let Some((made, spill)) = reply.extent().spill_path.as_ref().zip(request.spill.as_ref()) {
        sweep::after_spill(spill, Path::new(made));
    }
}

/// Deals with all that the client has said, and says what is due. An error means that it is gone.
fn exchange(wire: &mut Wire, job: &mut Job, input: &mut Input, notice: Option<Reply>) -> io::Result<()> {
    while let Some(follow_up) = wire.try_receive::<FollowUp>()? {
        input.queued.extend_from_slice(follow_up.input.unwrap_or_default().as_bytes());
        input.has_ended |= follow_up.input_end;
        if input.queued.len() > MAX_REQUEST_BYTES {
            wire.send(&Sent::from(Err(Failure::own("over 1MB of input is queued; wait for input_taken"))))?;
            return Err(ErrorKind::InvalidData.into());
        }
        if let Some(signal) = follow_up.signal.and_then(|name| signals::parse(&name).ok()) {
            job.pass_on(Received { signal, from_keyboard: false });
        }
        if follow_up.end {
            job.end();
        }
        if let Some(note) = follow_up.report {
            wire.send(&Sent::from(Ok(job.report(vec![note]))))?;
        }
    }
    if input.write_some() {
        wire.send(&Sent { input_taken: true, ..Sent::default() })?;
    }
    notice.map_or(Ok(()), |notice| wire.send(&Sent { notice: Some(notice), ..Sent::default() }))
}

/// Stays while background processes live, and ends them when the client leaves.
fn outlive_remains(wire: &Wire, job: Job) {
    let (tree, mut signals) = job.into_remains();
    let mut ignored = [0; 1024];
    loop {
        while process::reap().is_some() {}
        if !process::has_children() {
            return;
        }
        let mut fds = [wire.as_fd(), signals.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        sys::wait(&mut fds, None);
        let has_left = sys::is_ready(&fds[0]) && !matches!(nix::unistd::read(wire, &mut ignored), Ok(1..));
        if has_left || signals.take().iter().any(|received| received.signal != Signal::SIGCHLD) {
            return tree.end_and_wait(&[Signal::SIGTERM]);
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

    /// Whether this emptied the queue. Once the command has closed its input, no more is asked for.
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
