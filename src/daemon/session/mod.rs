//! One task for each session, on a thread of its own, and the handle through which connections talk
//! to it.

mod calls;
mod commands;
mod far;
mod handle;
mod history;
mod history_page;
mod keyboard;
mod log;
mod masking;
mod port;
mod printed;
mod replies;
mod reports;
mod restart;
mod script;
mod search;
mod secrets;
mod state;
mod strays;
mod summary;
mod task;
mod terminal;
mod typing;
mod view;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;

pub use self::handle::{Action, Answer, Call, Goals, Handle};
use self::handle::{Asker, Message};
pub use self::replies::no_news;
pub use self::reports::ReportPipe;
use self::state::Session;
pub use self::summary::Summary;
use super::registry::Entry;
use super::shared::Daemon;
use super::threads;
use crate::command::CommandLine;
use crate::failure::Failure;
use crate::options::{Settings, StartRequest};
use crate::output::notes::SessionCalls;
use crate::protocol::Caller;

pub async fn start(
    start: &StartRequest,
    caller: Caller,
    settings: &Settings,
    daemon: &Arc<Daemon>,
) -> Result<Handle, Failure> {
    let command = CommandLine::of_program(start.argv.iter().flatten(), settings.shell.as_path());
    settings.refuse_markers(&command)?;
    settings.refuse_markers(&CommandLine::of_script(start.via.clone().unwrap_or_default()))?;
    let (sender, inbox) = mpsc::channel(16);
    // The name is registered before the first await, so that one of two racing starts is refused.
    daemon.registry.add(
        SessionCalls { name: &start.name, hints: &settings.limits.hints },
        &caller,
        Handle(sender.clone()),
    )?;
    let project = caller.project.clone();
    let session = Session::start(start, caller, settings, Arc::clone(daemon)).await;
    threads::spawn(
        session.inspect_err(|_| daemon.registry.remove(&start.name, project.as_ref()))?.run(inbox),
    );
    Ok(Handle(sender))
}

/// Returns the lines of `session list`. A session that does not answer in time, because it is
/// making a large reply or delivering one to a slow reader, is listed as busy.
pub async fn summaries(sessions: Vec<Entry>, asker: Asker) -> Vec<Summary> {
    // All are asked at once, so that the busy ones' times do not add up.
    let mut tasks = Vec::new();
    for entry in sessions {
        tasks.push(tokio::spawn(summary(entry, Arc::clone(&asker))));
    }
    let mut summaries = Vec::new();
    for task in tasks {
        if let Ok(Some(summary)) = task.await {
            summaries.push(summary);
        }
    }
    summaries
}

async fn summary(entry: Entry, asker: Asker) -> Option<Summary> {
    const TIMEOUT: Duration = Duration::from_millis(500);
    let is_elsewhere = !entry.belongs_to(&asker.1);
    let Entry { name, project, handle } = entry;
    let asked = handle.ask(|responder| Message::Summarize(asker, responder));
    let summary = match tokio::time::timeout(TIMEOUT, asked).await {
        Ok(answer) => answer?,
        Err(_) => Summary { name, state: "busy", ..Summary::default() },
    };
    Some(Summary { project: project.map(|project| project.root), is_elsewhere, ..summary })
}
