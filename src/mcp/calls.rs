//! Serving one tool call: as a request to the daemon or to a worker, or by acting on a running
//! `bash` call.

use std::time::Duration;

use super::arguments::Arguments;
use super::error::McpError;
use super::jobs::{JobAction, Jobs};
use super::news::News;
use super::parameters::McpTool;
use super::roots::Workspace;
use super::{link, sessions};
use crate::capture::{FilePipeline, unobserved};
use crate::client::{DAEMON_TIMEOUT, asynchronous, lost};
use crate::config::hosts;
use crate::daemon::no_news;
use crate::failure::Failure;
use crate::options::values::Seconds;
use crate::options::{
    FindRequest, GrepRequest, ListRequest, Op, OsText, ReadRequest, RestartRequest, RunRequest,
    SendRequest, Settings, StartRequest, Subject, WaitRequest, Waiting,
};
use crate::output::Reply;
use crate::output::notes::{CallNote, SessionNote};
use crate::term::Key;

pub struct Calls {
    /// `None` leaves it to the host.
    reply_after: Option<Duration>,
    jobs: Jobs,
    news: News,
}

impl Calls {
    pub fn new(reply_after: Option<Duration>) -> Self {
        Self { reply_after, jobs: Jobs::default(), news: News::default() }
    }

    /// The longest that a call waits, because a host gives up on one that takes too long.
    pub fn reply_after(&self, settings: &Settings) -> Duration {
        self.reply_after.unwrap_or_else(|| hosts::longest_wait(settings))
    }

    pub async fn call(
        &self,
        tool: McpTool,
        mut arguments: Arguments,
        settings: &Settings,
        workspace: &Workspace,
    ) -> Result<Reply, Failure> {
        let operation = arguments.take_operation(tool)?;
        let mut settings = settings.clone();
        settings.limits.call_notes.splice(..0, arguments.doubts());
        let mut op = arguments.take_request(operation, &mut settings)?;
        keep_to_workspace(&mut op, workspace, &settings)?;
        let mut unused = arguments.unused();
        if let Op::Send(send) = &mut op {
            unused.extend(type_command(send));
        }
        if let Op::Start(start) = &mut op {
            unused.extend(sessions::drop_idle_waiting(start));
        }
        if !unused.is_empty() {
            let names = unused.into_iter().map(str::to_owned).collect();
            settings
                .limits
                .call_notes
                .push(CallNote::UnusedArguments { action: operation.name.to_owned(), names });
        }

        let name = match op.subject() {
            Subject::Session { name, waiting: Some(_) } => Some(name.to_owned()),
            Subject::NewSession(start) if start.command.is_some() => Some(start.name.clone()),
            Subject::Session { .. }
            | Subject::NewSession(_)
            | Subject::OneShot(_)
            | Subject::AllSessions => None,
        };
        let is_program = matches!(op, Op::Start(_));
        let reply = self.serve(op, &settings, workspace).await?;
        // The name of a wait on several is that of the first, which need not have been left
        // running.
        let name = reply.extent().name.clone().or(name);
        if let Some(name) = name.filter(|_| reply.outcome().is_unfinished() || is_program) {
            self.news.watch(&name);
        }
        Ok(reply)
    }

    /// Offers the note on commands that have ended to `tell`, which says whether it had room.
    pub async fn tell_news(&self, settings: &Settings, tell: impl FnMut(CallNote) -> bool) {
        self.news.tell(&self.jobs, settings, tell).await;
    }

    /// For a reply that is still to be made. That of a job has left room already.
    fn with_room_for_news(&self, settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        if self.news.is_possible() {
            settings.limits.leave_room_for_notes();
        }
        settings
    }

    async fn serve(
        &self,
        mut op: Op,
        settings: &Settings,
        workspace: &Workspace,
    ) -> Result<Reply, Failure> {
        let longest = self.reply_after(settings);
        op.check()?;
        if let Op::Wait(wait) = &op
            && wait.is_for_several()
        {
            return self.wait_for_any(wait.clone(), settings).await;
        }
        let name = match op.subject() {
            Subject::Session { name, .. } => Some(name),
            Subject::NewSession(start) => Some(start.name.as_str()),
            Subject::OneShot(_) | Subject::AllSessions => None,
        };
        if let Op::Restart(restart) = &op
            && Jobs::is_handle(&restart.name)
        {
            return self.restart(restart, settings).await;
        }
        if let Some(job) = name.map(|name| self.jobs.named(name)).transpose()?.flatten() {
            let action = self.job_action(&op, job.name(), longest)?;
            return self.jobs.act(job, action, settings).await;
        }
        let settings = &self.with_room_for_news(settings);
        let mut _slot = None;
        match &mut op {
            Op::Run(run) => return self.bash(run.clone(), settings, longest).await,
            Op::Stop(stop) if stop.all => stop.first_rows = self.jobs.stop_all(settings).await,
            Op::List(list) => list.first_rows = self.jobs.rows(),
            Op::Read(read) => {
                read.image_data = true;
                _slot = Some(self.jobs.take_slot()?);
            }
            Op::Grep(_) | Op::Find(_) => _slot = Some(self.jobs.take_slot()?),
            Op::Start(start) => {
                sessions::prepare_start(start, settings);
                let is_timed = start.waiting.wait.is_some();
                limit_wait(&mut start.waiting, longest);
                if !is_timed && !start.waiting.has_goal() {
                    start.waiting.wait = None;
                }
            }
            Op::Exec(exec) => {
                limit_wait(&mut exec.waiting, longest);
                return sessions::exec(exec.clone(), settings, workspace).await;
            }
            Op::Send(send) => limit_wait(&mut send.waiting, longest),
            Op::Wait(wait) => limit_wait(&mut wait.waiting, longest),
            Op::Restart(restart) => limit_wait(&mut restart.waiting, longest),
            Op::Screen(_)
            | Op::Log(_)
            | Op::Attach(_)
            | Op::Signal(_)
            | Op::Resize(_)
            | Op::Stop(_) => {}
        }
        asynchronous::call(op, settings).await
    }

    /// Translates a `session` call into an action on the still-running `bash` call whose handle is
    /// `name`.
    fn job_action(&self, op: &Op, name: &str, longest: Duration) -> Result<JobAction, Failure> {
        match op {
            Op::Wait(wait) => wait_for_job(&wait.waiting, name, longest).map(JobAction::Wait),
            Op::Signal(request) => Ok(JobAction::Signal(request.signal.clone())),
            Op::Stop(_) => Ok(JobAction::Stop),
            Op::Run(_)
            | Op::Read(_)
            | Op::Grep(_)
            | Op::Find(_)
            | Op::Start(_)
            | Op::Exec(_)
            | Op::Send(_)
            | Op::Screen(_)
            | Op::Log(_)
            | Op::Attach(_)
            | Op::Resize(_)
            | Op::Restart(_)
            | Op::List(_) => Err(McpError::NotForJob { handle: name.to_string() }.into()),
        }
    }

    async fn bash(
        &self,
        mut run: RunRequest,
        settings: &Settings,
        wait: Duration,
    ) -> Result<Reply, Failure> {
        run.tied = true;
        run.full_background = link::full_background();
        let slot = self.jobs.take_slot()?;
        let wire = asynchronous::open(&run.clone().into(), settings).await?;
        let wire = wire.ok_or_else(|| lost(std::io::ErrorKind::NotFound.into()))?;
        let (handle, reply) = self.jobs.adopt(run, wire, slot, settings.clone(), wait).await;
        if reply.as_ref().is_ok_and(|reply| reply.outcome().is_unfinished()) {
            self.news.watch(&handle);
        }
        reply
    }

    /// Ends a job, and runs its command as a new one.
    async fn restart(
        &self,
        RestartRequest { name, waiting }: &RestartRequest,
        settings: &Settings,
    ) -> Result<Reply, Failure> {
        // A command that has outlasted one call is likely to be a server.
        let wait = wait_for_job(waiting, name, self.reply_after(settings))?.min(waiting.longest());
        let mut note = CallNote::Restarted { status: None, unread: None };
        if let Ok(Some(job)) = self.jobs.named(name) {
            let status = job.status();
            let last = self.jobs.act(job, JobAction::Stop, settings).await?;
            note = CallNote::Restarted {
                status,
                unread: note_on_unread(&last, settings)
                    .map(|note| note.words(&settings.limits.hints).to_string()),
            };
        }
        let (run, mut own_settings) = self
            .jobs
            .finished(name)
            .ok_or_else(|| McpError::UnknownJob { handle: name.clone() })?;
        own_settings.limits.call_notes.push(note);
        self.bash(run, &own_settings, wait).await
    }

    /// Waits for jobs here, and for sessions in the daemon. Whichever call loses is dropped, which
    /// leaves its output unread.
    async fn wait_for_any(
        &self,
        mut request: WaitRequest,
        settings: &Settings,
    ) -> Result<Reply, Failure> {
        let longest = self.reply_after(settings);
        let mut jobs = Vec::new();
        let mut sessions = Vec::new();
        for name in
            request.all_names()?.into_iter().filter(|name| self.jobs.finished(name).is_none())
        {
            match self.jobs.named(name)? {
                Some(job) => jobs.push(job),
                None => sessions.push(name.to_owned()),
            }
        }
        if let Some(job) = jobs.first() {
            request.waiting.wait =
                Some(Seconds(wait_for_job(&request.waiting, job.name(), longest)?));
        }
        limit_wait(&mut request.waiting, longest);
        let deadline = tokio::time::Instant::now() + request.waiting.longest();
        let request =
            WaitRequest { name: String::new(), names: sessions, among_others: true, ..request };
        let for_sessions = &self.with_room_for_news(settings);
        if jobs.is_empty() && request.names.is_empty() {
            return Ok(no_news(Vec::new(), 0, false, settings));
        }
        if jobs.is_empty() || !are_all_there(&request.names, settings).await? {
            return asynchronous::call(request.into(), for_sessions).await;
        }
        let mut running: Vec<_> = jobs.iter().map(|job| job.name().to_owned()).collect();
        let of_sessions = async {
            if !request.names.is_empty() {
                let reply = asynchronous::call(request.into(), for_sessions).await?;
                if reply.extent().name.is_some() {
                    return Ok(reply);
                }
                running.extend_from_slice(&reply.extent().running);
            }
            tokio::time::sleep_until(deadline).await;
            Ok(no_news(running, 0, false, settings))
        };
        let job = tokio::select! {
         biased;
         reply = of_sessions => return reply,
         job = Jobs::first_to_end(&jobs) => job,
        };
        let mut settings = settings.clone();
        settings.limits.call_notes.push(CallNote::First(job.name().to_owned()));
        let name = job.name().to_owned();
        Ok(self.jobs.act(job, JobAction::Wait(DAEMON_TIMEOUT), &settings).await?.about(&name))
    }
}

/// If not, a wait for them gets the daemon's error, which a job that has ended would come before.
async fn are_all_there(sessions: &[String], settings: &Settings) -> Result<bool, Failure> {
    if sessions.is_empty() {
        return Ok(true);
    }
    let list = ListRequest { only: Some(sessions.to_vec()), ..ListRequest::default() };
    Ok(asynchronous::details(list.into(), settings).await?["sessions"]
        .as_array()
        .is_some_and(|listed| listed.len() >= sessions.len()))
}

fn note_on_unread(last: &Reply, settings: &Settings) -> Option<SessionNote> {
    if let Some(path) = &last.extent().spill_path {
        return Some(SessionNote::UnreadOutput {
            lines: last.extent().total_lines.unwrap_or(0),
            saved: Ok(path.into()),
        });
    }
    let mut unread = FilePipeline::to_file(settings, None);
    unread.feed(last.output().as_bytes(), unobserved);
    unread.finish(unobserved);
    unread.note_as_unread()
}

/// How long to wait for a job, which has no pattern, port or silence to be waited for.
fn wait_for_job(waiting: &Waiting, handle: &str, longest: Duration) -> Result<Duration, Failure> {
    let mut given = waiting.clone();
    limit_wait(&mut given, longest);
    if given.has_goal() {
        return Err(McpError::GoalForJob { handle: handle.to_owned() }.into());
    }
    Ok(waiting.wait.map_or(longest, |wait| wait.0.min(longest)))
}

fn limit_wait(waiting: &mut Waiting, longest: Duration) {
    waiting.wait = Some(Seconds(waiting.longest().min(longest)));
    // Some models fill in every number that they do not need with 0.
    waiting.port.take_if(|port| *port == 0);
    waiting.settle.take_if(|settle| settle.0.is_zero());
}

/// Confines the file tools, and refuses a command that has no known place to run in.
fn keep_to_workspace(
    op: &mut Op,
    workspace: &Workspace,
    settings: &Settings,
) -> Result<(), Failure> {
    if let Op::Read(ReadRequest { within, .. })
    | Op::Grep(GrepRequest { within, .. })
    | Op::Find(FindRequest { within, .. }) = op
    {
        *within = Some([&workspace.directories[..], &settings.read_paths].concat());
    }
    if let Op::Run(RunRequest { cwd, .. }) | Op::Start(StartRequest { cwd, .. }) = op {
        return workspace.check_known(cwd.as_ref());
    }
    Ok(())
}

/// Turns the `command` of a `send` into text and Enter. If there is a `text` as well, that is what
/// is typed, and the result is the name of the argument that goes unused.
fn type_command(send: &mut SendRequest) -> Option<&'static str> {
    let command = send.command.take()?;
    if send.text.is_some() {
        return Some("command");
    }
    // A model may add Enter itself, as a newline or as a key. A second Enter would answer the next
    // prompt.
    let line = command.as_bytes();
    send.text = Some(OsText::from_bytes(
        line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line),
    ));
    let is_enter = |name: &String| name.parse::<Key>().is_ok_and(|key| key.bytes(false) == b"\r");
    if !send.keys.first().is_some_and(is_enter) {
        send.keys.insert(0, "Enter".to_owned());
    }
    None
}
