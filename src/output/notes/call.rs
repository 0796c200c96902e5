//! Notes on the call itself. The caller knows them first, and sends them to whoever makes the
//! reply.

use serde::{Deserialize, Serialize};

use super::session::{SessionCalls, SessionNote};
use super::words::{Words, say};
use crate::output::hints::Hints;
use crate::text::quote;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallNote {
    /// Mistakes in the config file or in variables were passed over.
    Slips {
        first: String,
        others: usize,
    },
    UnusedArguments {
        action: String,
        names: Vec<String>,
    },
    /// The value of an argument that takes seconds was probably meant in milliseconds.
    Milliseconds {
        argument: String,
        value: u64,
    },
    DaemonLost,
    StartedSession(String),
    /// Which session or job a wait on several has returned for.
    First(String),
    /// These jobs and sessions have ended, each with its status, or none if its connection dropped.
    Ended(Vec<(String, Option<u8>)>),
    /// A job runs again. `status` is that of its last run if that had ended unnoticed, and `unread`
    /// is the note on that run's last output.
    Restarted {
        status: Option<u8>,
        unread: Option<String>,
    },
}

impl CallNote {
    pub fn words(&self, hints: &Hints) -> Words {
        match self {
            Self::Slips { first, others: 0 } => {
                say(format!("A mistake in tailcap's settings was passed over: {first}"))
            }
            Self::Slips { first, others } => say(format!(
                "A mistake in tailcap's settings was passed over, as were {others} more: {first}"
            )),
            Self::UnusedArguments { action, names } => {
                say(format!("Not used by this {action}: `{}`.", names.join("`, `")))
            }
            Self::Milliseconds { argument, value } => {
                let seconds = *value as f64 / 1000.0;
                say(format!(
                    "`{argument}` is in seconds, not milliseconds: for {seconds}s, give {seconds}."
                ))
            }
            Self::First(name) => say(format!("This is from {}.", quote(name))),
            Self::Ended(ends) => {
                let each: Vec<_> = ends
                    .iter()
                    .map(|(name, code)| match code {
                        Some(code) => format!("{} ended with status {code}", quote(name)),
                        None => format!("the connection of {} dropped", quote(name)),
                    })
                    .collect();
                let name = ends.first().map_or("", |(name, _)| name);
                let wait = SessionCalls { name, hints }.plain("wait");
                say(format!("Meanwhile {}.", each.join(", "))).and(format!(
                    "For the rest of {}: `{wait}`.",
                    if ends.len() == 1 { "its output" } else { "the output, wait for each, as in" }
                ))
            }
            Self::Restarted { status, unread } => {
                let ended =
                    status.map(|code| SessionNote::UnreportedStatus(code).words(hints).to_string());
                SessionNote::Restarted
                    .words(hints)
                    .and(Vec::from_iter(ended.into_iter().chain(unread.clone())).join(" "))
            }
            Self::DaemonLost => SessionNote::DaemonLost.words(hints),
            Self::StartedSession(name) => SessionNote::StartedForCall(name.clone()).words(hints),
        }
    }
}
