//! Making a call from the command line: printing its reply, and ending with its status.

use std::fmt::Write;

use serde_json::{Value, json};

use super::diverted::Diversion;
use super::print;
use super::progress::Progress;
use crate::client;
use crate::failure::Failure;
use crate::options::{Op, Settings, Subject, Tool};
use crate::output::Reply;
use crate::stats::{self, SpillNames};
use crate::sys::signals;

/// Returns the status to exit with.
pub fn call(op: Op, settings: &Settings, diversion: Option<&Diversion>) -> Result<u8, Failure> {
    call_then(op, settings, diversion, |_| ())
}

/// The same, and gives `on_details` what came beside the reply.
pub fn call_then(
    op: Op,
    settings: &Settings,
    diversion: Option<&Diversion>,
    on_details: impl FnOnce(&Value),
) -> Result<u8, Failure> {
    let tool = op.operation().scope.tool();
    let is_one_shot = matches!(op.subject(), Subject::OneShot(_));
    let is_ok_on_match = op.waiting().is_some_and(|waiting| waiting.ok_on_match);
    let mut answer = client::call(op, settings, &mut Progress::new(settings))?;
    if let Some(details) = &answer.details {
        on_details(details);
    }
    let text = render(&answer.reply, answer.details.take(), settings)?;
    let is_taken = if let Some(diversion) = diversion {
        diversion.print(&answer.reply, settings).map(|()| true)?
    } else if is_one_shot {
        allow_stop_while_printing(&answer.reply);
        print::document(&text).map(|()| true)?
    } else {
        print::offer(&text)?
    };
    if is_taken {
        answer.confirm(settings);
    }
    let status = count(&answer.reply, tool, settings);
    // A calling script stops on Ctrl-C only if its child died of SIGINT, so die of it as the
    // command did.
    if answer.was_interrupted && answer.reply.outcome().signal == Some(libc::SIGINT as u8) {
        let _ = signal_hook::low_level::emulate_default_handler(libc::SIGINT);
    }
    let outcome = answer.reply.outcome();
    Ok(if is_ok_on_match && outcome.is_unfinished() && outcome.matched == Some(true) {
        0
    } else {
        status
    })
}

/// Lets TERM stop this process again before it prints a reply that is long enough to block. The
/// signal was being caught while the output was read.
pub fn allow_stop_while_printing(reply: &Reply) {
    if reply.output().len() > libc::PIPE_BUF {
        signals::exit_soon_on_stop_signal();
    }
}

/// Adds the reply to the statistics, and returns the status to exit with.
pub fn count(reply: &Reply, tool: Tool, settings: &Settings) -> u8 {
    let extent = reply.extent();
    tracing::debug!(bytes = reply.len(), cut_by = ?extent.limit, masked = extent.masked, "reply");
    if settings.stats {
        let arguments: Vec<_> = std::env::args_os().collect();
        stats::record(
            tool,
            reply,
            &SpillNames::in_text(&arguments.join(" ".as_ref()).to_string_lossy()),
        );
    }
    reply.outcome().status()
}

fn render(reply: &Reply, details: Option<Value>, settings: &Settings) -> Result<String, Failure> {
    if let Some(Value::Object(details)) = details.filter(|_| settings.json)
        && let Value::Object(mut fields) = json!(reply)
    {
        for (name, value) in details {
            fields.entry(name).or_insert(value);
        }
        return print::json_line(&fields);
    }
    if settings.json {
        return print::json_line(reply);
    }
    // A string that outgrows its room doubles it, and a reply can be 64MB.
    let mut text = String::with_capacity(reply.output().len() + 4096);
    let _ = write!(text, "{reply}");
    Ok(text)
}
