//! Serving one tool call: as a request to the daemon or to a worker, or by acting on a running
//! `bash` call.

use std::time::Duration;

use super::arguments::Arguments;
use super::error::McpError;
use super::jobs::{JobAction, Jobs};
use super::parameters::McpTool;
use super::roots::Workspace;
use super::{link, sessions};
use crate::client::{asynchronous, lost};
use crate::config::hosts;
use crate::failure::Failure;
use crate::options::values::Seconds;
use crate::options::{
    FindRequest, GrepRequest, Op, OsText, ReadRequest, RunRequest, SendRequest, Settings,
    StartRequest, Subject, Waiting,
};
use crate::output::Reply;
use crate::output::notes::CallNote;
use crate::term::Key;

pub struct Calls {
    /// `None` leaves it to the host.
    reply_after: Option<Duration>,
    jobs: Jobs,
}

impl Calls {
    pub fn new(reply_after: Option<Duration>) -> Self {
        Self { reply_after, jobs: Jobs::default() }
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
        self.serve(op, &settings, workspace).await
    }

    async fn serve(
        &self,
        mut op: Op,
        settings: &Settings,
        workspace: &Workspace,
    ) -> Result<Reply, Failure> {
        let longest = self.reply_after(settings);
        let name = match op.subject() {
            Subject::Session { name, .. } => Some(name),
            Subject::NewSession(start) => Some(start.name.as_str()),
            Subject::OneShot(_) | Subject::AllSessions => None,
        };
        if let Some(job) = name.map(|name| self.jobs.named(name)).transpose()?.flatten() {
            let action = self.job_action(&op, job.name(), longest)?;
            return self.jobs.act(job, action, settings).await;
        }
        let mut _slot = None;
        match &mut op {
            Op::Run(run) => {
                run.tied = true;
                run.full_background = link::full_background();
                return self.bash(op, settings).await;
            }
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
            Op::Wait(wait)
                if wait.waiting.until.is_some()
                    || wait.waiting.port.is_some_and(|port| port > 0) =>
            {
                Err(McpError::GoalForJob { handle: name.to_string() }.into())
            }
            Op::Wait(wait) => {
                Ok(JobAction::Wait(wait.waiting.wait.map_or(longest, |it| it.0.min(longest))))
            }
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
            | Op::List(_) => Err(McpError::NotForJob { handle: name.to_string() }.into()),
        }
    }

    async fn bash(&self, op: Op, settings: &Settings) -> Result<Reply, Failure> {
        let slot = self.jobs.take_slot()?;
        let wire = asynchronous::open(&op, settings).await?;
        let wire = wire.ok_or_else(|| lost(std::io::ErrorKind::NotFound.into()))?;
        self.jobs.adopt(wire, slot, settings.clone(), self.reply_after(settings)).await
    }
}

fn limit_wait(waiting: &mut Waiting, longest: Duration) {
    waiting.wait = Some(Seconds(waiting.longest().min(longest)));
    // Some models fill in every number that they do not need with 0.
    waiting.port.take_if(|port| *port == 0);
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
