//! `tailcap session`: each action as one request to the daemon.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::config::keys::group::{JSON, LIMITS, OUTPUT, ROUTE, SPILL, TERMINAL};
use super::config::{Flags, Settings, Tool, values};
use super::flags::Options;
use super::{attach, connect, print, stats};
use crate::daemon::protocol::{FollowUp, Op, Start};
use crate::output::session_notes::{NO_SESSIONS, SessionNotes};
use crate::output::{Context, Reply};
use crate::term::Key;
use crate::tools::Failure;
use crate::tools::os_text::OsText;

const REPLYING: u8 = LIMITS | OUTPUT | SPILL | ROUTE | JSON;

#[derive(Args)]
pub struct Named<const GROUPS: u8> {
    /// The session's name
    name: String,
    #[command(flatten)]
    options: Options<GROUPS>,
}

#[derive(Args)]
pub struct Waiting {
    /// Reply after this long at the latest; the command goes on [default: 30]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    wait: Option<f64>,
    /// Reply as soon as the new output matches
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    until: Option<String>,
}

fn seconds(text: &str) -> Result<f64, String> {
    values::duration(text).map(|duration| duration.as_secs_f64())
}

#[derive(Subcommand)]
pub enum Action {
    /// Start a bash that lasts between calls, or a program
    Start {
        #[command(flatten)]
        session: Named<{ REPLYING | TERMINAL }>,
        /// Its working directory [default: this one]
        #[arg(long, value_name = "DIR")]
        cwd: Option<PathBuf>,
        /// A program to run in place of bash, and its arguments
        #[arg(value_name = "PROGRAM", last = true)]
        argv: Vec<OsString>,
    },
    /// Run a command in the session's bash, and give its output and status
    Exec {
        #[command(flatten)]
        session: Named<REPLYING>,
        /// Bash source of any length
        command: OsString,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Type text, then keys, and give the new output
    Send {
        #[command(flatten)]
        session: Named<REPLYING>,
        /// Typed as it is, with no newline added
        #[arg(allow_hyphen_values = true)]
        text: Option<OsString>,
        /// Enter, Tab, Escape, Up, Down, Left, Right, C-c, C-d, ...
        #[arg(long = "key", value_name = "KEY")]
        keys: Vec<String>,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Wait for the command's end, a prompt or a pattern, and give the new output
    Wait {
        #[command(flatten)]
        session: Named<REPLYING>,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Show the rendered screen and the cursor
    Screen(Named<REPLYING>),
    /// Watch or take over from your own terminal
    Attach {
        #[command(flatten)]
        session: Named<{ ROUTE | LIMITS }>,
        /// Only watch
        #[arg(long)]
        read_only: bool,
        /// The key that leaves the session running
        #[arg(long, value_name = "KEY", default_value = "C-]")]
        detach_key: String,
    },
    /// Send a signal to the foreground processes
    Signal {
        #[command(flatten)]
        session: Named<REPLYING>,
        /// A name such as INT, TERM or KILL, or a number
        #[arg(value_name = "SIG", allow_negative_numbers = true)]
        signal: String,
    },
    /// Change the terminal's size
    Resize {
        #[command(flatten)]
        session: Named<REPLYING>,
        /// The new size
        #[arg(value_name = "COLSxROWS")]
        new_size: String,
    },
    /// List the sessions
    List(Options<REPLYING>),
    /// End the session and all its processes, and give the unread output
    Stop(Named<REPLYING>),
}

impl<const GROUPS: u8> Named<GROUPS> {
    fn call(self, leading: Flags, op: impl FnOnce(String) -> Op) -> Result<u8, Failure> {
        call(op(self.name), None, &self.options.settings(leading, Tool::Session)?)
    }
}

pub fn start_op(name: String, argv: Option<Vec<OsText>>, tied: bool, settings: &Settings) -> Op {
    let (shell, size) = (Some(OsText::of(&settings.shell)), Some(settings.run.size.to_string()));
    Op::Start(Start { name, argv, shell, size, tied })
}

pub fn run(action: Action, leading: Flags) -> Result<u8, Failure> {
    match action {
        Action::Start { session, cwd, argv } => {
            let settings = session.options.settings(leading, Tool::Session)?;
            let argv = (!argv.is_empty()).then(|| argv.into_iter().map(OsText).collect());
            call(start_op(session.name, argv, false, &settings), cwd.as_deref(), &settings)
        }
        Action::Exec { session, command, waiting: Waiting { wait, until } } => {
            session.call(leading, |name| Op::Exec { name, command: OsText(command), wait, until })
        }
        Action::Send { session, text, keys, waiting: Waiting { wait, until } } => session
            .call(leading, |name| Op::Send { name, text: text.map(OsText), keys: Some(keys), wait, until }),
        Action::Wait { session, waiting: Waiting { wait, until } } => {
            session.call(leading, |name| Op::Wait { name, wait, until })
        }
        Action::Screen(session) => session.call(leading, |name| Op::Screen { name }),
        Action::Attach { session, read_only, detach_key } => {
            let key = detach_key.parse::<Key>().map_err(Failure::own)?;
            let viewer = attach::Viewer { read_only, detach_bytes: key.bytes(false), detach_key };
            attach::attach(session.name, &viewer, &session.options.settings(leading, Tool::Session)?)
        }
        Action::Signal { session, signal } => session.call(leading, |name| Op::Signal { name, signal }),
        Action::Resize { session, new_size } => {
            session.call(leading, |name| Op::Resize { name, size: new_size })
        }
        Action::List(options) => call(Op::List, None, &options.settings(leading, Tool::Session)?),
        Action::Stop(session) => session.call(leading, |name| Op::Stop { name }),
    }
}

/// What a daemon with no sessions would say, given without starting one.
pub fn answer_without_daemon(name: Option<&str>, settings: &Settings) -> Result<Reply, Failure> {
    match name {
        Some(name) => {
            Err(Failure::own(SessionNotes { name, hints: &settings.limits().hints }.unknown(false)))
        }
        None => Ok(Reply::notice(
            settings.limits(),
            &Context { notes: vec![NO_SESSIONS.to_owned()], ..Context::default() },
        )),
    }
}

fn call(op: Op, cwd: Option<&Path>, settings: &Settings) -> Result<u8, Failure> {
    let (name, patience) = (op.session_name().map(str::to_owned), connect::patience(&op));
    let Some(mut wire) = connect::send(op, cwd, settings)? else {
        let reply = answer_without_daemon(name.as_deref(), settings)?;
        return show(&reply, Some(json!({ "sessions": [] })), settings).map(|()| 0);
    };
    let (reply, details) = loop {
        let mut message = connect::receive(&mut wire, patience)?;
        if let Some(answer) = message.take_answer(settings.shaping()) {
            break (answer?, message.details);
        }
    };
    show(&reply, details, settings)?;
    // Without this, the next reply holds the same output again.
    let _ = wire.send(&FollowUp { received: true, ..FollowUp::default() });
    if settings.stats && reply.outcome().state.is_some() {
        stats::record(Tool::Session, &reply);
    }
    Ok(reply.outcome().status())
}

fn show(reply: &Reply, details: Option<Value>, settings: &Settings) -> Result<(), Failure> {
    match (details, json!(reply)) {
        (Some(Value::Object(details)), Value::Object(mut fields)) if settings.json => {
            for (name, value) in details {
                fields.entry(name).or_insert(value);
            }
            print::as_json(&fields)
        }
        _ => print::reply(reply, settings.json),
    }
}
