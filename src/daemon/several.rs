//! Calls on several sessions at once: waiting for any, and stopping all.

use tokio::task::JoinSet;

use super::registry::Registry;
use super::session::{Action, Answer, Call, Goals, Handle, no_news};
use crate::capture::FilePipeline;
use crate::failure::Failure;
use crate::options::{Settings, WaitRequest};
use crate::output::notes::{CallNote, SessionCalls, SessionNote};
use crate::output::{Context, Limits, Reply};
use crate::protocol::Caller;
use crate::text::quote;

fn call_of(action: Action, goals: Goals, settings: Settings, caller: &Caller) -> Call {
    Call { action, goals, settings, caller: caller.clone(), notes: Vec::new(), client: None }
}

/// The answer of the first session that has news. Dropping the other calls leaves their output
/// unread.
pub async fn wait_for_any(
    request: &WaitRequest,
    settings: &Settings,
    caller: &Caller,
    registry: &Registry,
) -> Result<Answer, Failure> {
    let names = request.all_names()?;
    let hints = &settings.limits.hints;
    // Every name is checked before any session is asked.
    let find = |name: &&str| registry.get(SessionCalls { name, hints }, caller, false);
    let handles: Vec<Handle> = names.iter().map(find).collect::<Result<_, _>>()?;
    let mut waits = JoinSet::new();
    for (name, handle) in names.into_iter().zip(handles) {
        let goals = Goals::prepare(Some(&request.waiting)).await?;
        let mut settings = settings.clone();
        settings.limits.call_notes.push(CallNote::First(name.to_owned()));
        let call = call_of(Action::WaitForNews(request.waiting.clone()), goals, settings, caller);
        waits.spawn(async move { handle.call(call).await });
    }
    let mut running = Vec::new();
    let mut worst_status = 0;
    while let Some(Ok(answer)) = waits.join_next().await {
        let answer = answer?;
        match &answer.message.reply {
            Some(reply) if reply.extent().name.is_some() => return Ok(answer),
            Some(reply) => {
                running.extend_from_slice(&reply.extent().running);
                worst_status = worst_status.max(reply.outcome().exit_code.unwrap_or(0));
            }
            None => {}
        }
    }
    running.sort();
    Ok(Answer::unconfirmed(
        Ok(no_news(running, worst_status, request.waiting.has_goal(), settings)).into(),
    ))
}

/// The limits on what each stopped session or job shows of its unread output.
pub fn of_one_among_all(settings: &Settings) -> Settings {
    let limits = Limits { hints: settings.limits.hints.clone(), ..Limits::new(20, 2048) };
    Settings { limits, ..settings.clone() }
}

/// Stops the caller's sessions. `first_rows` are what the caller has stopped by itself.
pub async fn stop_all(
    first_rows: &[String],
    settings: &Settings,
    caller: &Caller,
    registry: &Registry,
) -> Reply {
    let is_everywhere = caller.project.is_none() && !caller.own_project_only;
    let (own, others): (Vec<_>, Vec<_>) =
        registry.all().into_iter().partition(|entry| is_everywhere || entry.belongs_to(caller));
    let mut stops = JoinSet::new();
    for entry in own {
        let call = call_of(Action::Stop, Goals::default(), of_one_among_all(settings), caller);
        stops.spawn(async move {
            // A session that has just ended by itself has nothing to say.
            let Answer { message, delivered } = entry.handle.call(call).await.ok()?;
            let _ = delivered.send(());
            Some((entry.name, message.reply?))
        });
    }
    let mut stopped: Vec<_> = stops.join_all().await.into_iter().flatten().collect();
    stopped.sort_by(|(one, _), (other, _)| one.cmp(other));
    let mut text = first_rows.concat();
    text.extend(stopped.iter().map(|(name, reply)| row_of_stopped(name, reply)));
    let mut context = Context::default();
    if !others.is_empty() {
        context.add(SessionNote::OthersLeft(others.len()));
    } else if text.is_empty() {
        context.add(SessionNote::NoSessions);
    }
    FilePipeline::reply_to_text(&text, settings, context)
}

pub fn row_of_stopped(name: &str, reply: &Reply) -> String {
    if reply.output().is_empty() {
        reply.to_string()
    } else {
        format!("== {} ==\n{reply}", quote(name))
    }
}
