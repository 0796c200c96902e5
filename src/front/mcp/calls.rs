//! Each MCP call as a request of the socket protocol, to the daemon or to a worker of our own.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::arguments::Arguments;
use super::definitions::ACTIONS;
use super::jobs::Jobs;
use crate::daemon::client::longest_message;
use crate::daemon::confinement::Policy;
use crate::daemon::protocol::{self, DEFAULT_WAIT, FollowUp, Op, Received, Run};
use crate::daemon::wire::AsyncWire;
use crate::daemon::worker;
use crate::front::config::{Route, Settings, Tool};
use crate::front::connect::{self, lost};
use crate::front::directories;
use crate::front::sessions::{answer_without_daemon, start_op};
use crate::output::{Context, Reply};
use crate::tools::Failure;
use crate::tools::capture::Shaping;
use crate::tools::file_request::{FindRequest, GrepRequest, ReadRequest};
use crate::tools::os_text::OsText;

pub struct Calls {
    pub reply_after: Duration,
    jobs: Jobs,
}

impl Calls {
    pub fn new(reply_after: Duration) -> Self {
        Self { reply_after, jobs: Jobs::default() }
    }

    pub async fn call(
        &self,
        tool: Tool,
        arguments: &Arguments,
        settings: &Settings,
    ) -> Result<Reply, Failure> {
        let path = || Ok::<_, Failure>(optional_path("path", arguments, settings)?.map(OsText::of));
        let offset = || arguments.whole("offset", 1);
        let limit = || arguments.whole("limit", 1).map(|limit| limit.or(settings.limit));
        let op = match tool {
            Tool::Bash | Tool::Filter => return self.bash(arguments, settings).await,
            Tool::Session => return self.session(arguments, settings).await,
            Tool::Read => Op::Read(ReadRequest {
                path: OsText::of(path_of(arguments.required("path")?, settings)),
                offset: offset()?,
                limit: limit()?,
                column: arguments.whole("column", 1)?,
            }),
            Tool::Grep => Op::Grep(GrepRequest {
                pattern: arguments.required("pattern")?.to_owned(),
                path: path()?,
                globs: arguments.filled("glob")?.map(str::to_owned).into_iter().collect(),
                ignore_case: arguments.flag("ignoreCase")?,
                literal: arguments.flag("literal")?,
                no_ignore: arguments.flag("noIgnore")?,
                context: arguments.whole("context", 0)?.unwrap_or(0),
                offset: offset()?,
                limit: limit()?,
            }),
            Tool::Find => Op::Find(FindRequest {
                pattern: arguments.required("pattern")?.to_owned(),
                path: path()?,
                no_ignore: arguments.flag("noIgnore")?,
                offset: offset()?,
                limit: limit()?,
            }),
        };
        let _place = self.jobs.take_place()?;
        ask(op, None, settings).await
    }

    async fn bash(&self, arguments: &Arguments, settings: &Settings) -> Result<Reply, Failure> {
        let command = Some(OsText::of(arguments.required("command")?));
        let run = Run { command, timeout: arguments.seconds("timeout")?, tied: true, ..Run::default() };
        let place = self.jobs.take_place()?;
        let op = Op::Run(connect::with_options(run, settings));
        let wire = open(op, optional_path("cwd", arguments, settings)?.as_deref(), settings).await?;
        let wire = wire.ok_or_else(|| lost(std::io::ErrorKind::NotFound.into()))?;
        self.jobs.adopt(wire, place, settings.shaping().clone(), self.reply_after).await
    }

    async fn session(&self, arguments: &Arguments, settings: &Settings) -> Result<Reply, Failure> {
        let action = arguments.required("action")?;
        if !ACTIONS.contains(&action) {
            return Err(Failure::own(format!("`action` must be one of {}", ACTIONS.join(", "))));
        }
        if action == "list" {
            return self.list(settings).await;
        }
        let name = arguments.required("name")?.to_owned();
        let asked = arguments.seconds("wait")?.map(protocol::parse_seconds).transpose()?;
        let until = arguments.filled("until")?.map(str::to_owned);
        if let Some(job) = self.jobs.named(&name)? {
            if until.is_some() {
                return Err(Failure::own(format!("{name} is a bash call, and only a session takes `until`")));
            }
            let signal = (action == "signal").then(|| arguments.required("signal")).transpose()?;
            let wait = asked.unwrap_or(self.reply_after).min(self.reply_after);
            return self.jobs.act(job, action, signal, wait).await;
        }
        let wait = Some(asked.unwrap_or(DEFAULT_WAIT).min(self.reply_after).as_secs_f64());
        let op = match action {
            "start" => return start(name, arguments, settings).await,
            "exec" if arguments.filled("cwd")?.is_some() => {
                return Err(Failure::own(
                    "only start takes `cwd`, so nothing was run; leave it out, and `cd` in the command",
                ));
            }
            "exec" => Op::Exec { name, command: OsText::of(arguments.required("command")?), wait, until },
            "send" => Op::Send {
                name,
                text: arguments.text("text")?.map(OsText::of),
                keys: arguments.texts("keys")?,
                wait,
                until,
            },
            "wait" => Op::Wait { name, wait, until },
            "screen" => Op::Screen { name },
            "signal" => Op::Signal { name, signal: arguments.required("signal")?.to_owned() },
            "resize" => Op::Resize { name, size: arguments.required("size")?.to_owned() },
            _ => Op::Stop { name },
        };
        ask(op, None, settings).await
    }

    async fn list(&self, settings: &Settings) -> Result<Reply, Failure> {
        let (sessions, jobs) = (ask(Op::List, None, settings).await?, self.jobs.table());
        if jobs.is_empty() {
            return Ok(sessions);
        }
        // The daemon's reply is carried whole, so its own footer still leads to any rest.
        let text = if sessions.is_truncated() { sessions.to_string() } else { sessions.output().to_owned() };
        Ok(settings.shaping().reply_to_text(&(jobs + &text), &Context::default()))
    }
}

/// No shell has expanded `~`. A sandbox has a home of its own, so there it stays as it is.
fn path_of(text: &str, settings: &Settings) -> PathBuf {
    if settings.route == Route::Local { directories::expand_home(Path::new(text)) } else { text.into() }
}

fn optional_path(name: &str, arguments: &Arguments, settings: &Settings) -> Result<Option<PathBuf>, Failure> {
    Ok(arguments.filled(name)?.map(|text| path_of(text, settings)))
}

async fn start(name: String, arguments: &Arguments, settings: &Settings) -> Result<Reply, Failure> {
    let mut settings = settings.clone();
    if let Some(size) = arguments.filled("size")? {
        settings.run.size = protocol::parse_size(Some(size))?;
    }
    let in_shell =
        |command| vec![OsText::of(&settings.shell), OsText::of("-c"), OsText::of("--"), OsText::of(command)];
    let op = start_op(name, arguments.filled("command")?.map(in_shell), true, &settings);
    ask(op, optional_path("cwd", arguments, &settings)?.as_deref(), &settings).await
}

/// Sends a request. `None` where there is no daemon, and so no session to ask about.
async fn open(op: Op, cwd: Option<&Path>, settings: &Settings) -> Result<Option<AsyncWire>, Failure> {
    if settings.route == Route::Local && op.is_one_shot() {
        let request = connect::request(op, cwd, settings, false)?;
        let (mut child, wire) =
            worker::spawn(request, &Policy::default(), longest_message(settings.limits())).await?;
        tokio::task::spawn_blocking(move || child.wait());
        return Ok(Some(wire));
    }
    let (cwd, settings) = (cwd.map(PathBuf::from), settings.clone());
    let sent = tokio::task::spawn_blocking(move || connect::send(op, cwd.as_deref(), &settings)).await;
    sent.map_err(|error| lost(error.into()))??.map(|wire| wire.into_async().map_err(lost)).transpose()
}

/// Safe to cancel.
pub async fn answer(wire: &mut AsyncWire, shaping: &Shaping) -> Result<Reply, Failure> {
    loop {
        if let Some(answer) = wire.receive::<Received>().await.map_err(lost)?.take_answer(shaping) {
            return answer;
        }
    }
}

async fn ask(op: Op, cwd: Option<&Path>, settings: &Settings) -> Result<Reply, Failure> {
    let (name, patience) = (op.session_name().map(str::to_owned), connect::patience(&op).unwrap_or_default());
    let is_start = matches!(op, Op::Start(_));
    let Some(mut wire) = open(op, cwd, settings).await? else {
        return answer_without_daemon(name.as_deref(), settings);
    };
    let reply = tokio::time::timeout(patience, answer(&mut wire, settings.shaping()))
        .await
        .map_err(|late| lost(late.into()))??;
    let _ = wire.send(&FollowUp { received: true, ..FollowUp::default() }).await;
    if is_start {
        // The session lasts as long as this connection.
        tokio::spawn(async move { wire.left().await });
    }
    Ok(reply)
}
