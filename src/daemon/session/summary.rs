//! The lines of `session list`.

use serde::Serialize;

use crate::capture::FilePipeline;
use crate::mask::Tally;
use crate::options::{OsText, Settings};
use crate::output::{Context, Reply};
use crate::text::quote;

/// A session's line in `session list`.
#[derive(Default, Serialize)]
pub struct Summary {
    pub name: String,
    /// `idle`, `running`, `waiting_for_input`, `exited`, or `busy` with no other facts.
    pub state: &'static str,
    pub exit_code: Option<u8>,
    pub size: String,
    pub program: String,
    pub unread_bytes: u64,
    pub project: Option<OsText>,
    /// Whether its project is not the caller's.
    #[serde(skip)]
    pub is_elsewhere: bool,
    #[serde(skip)]
    pub masked: Tally,
}

impl Summary {
    pub fn reply(
        first_rows: &[String],
        sessions: &[Self],
        settings: &Settings,
        mut context: Context,
    ) -> Reply {
        for session in sessions {
            context.masked.add(session.masked.clone());
        }
        FilePipeline::reply_to_text(
            &(first_rows.concat() + &Self::table(sessions)),
            settings,
            context,
        )
    }

    pub fn table(sessions: &[Self]) -> String {
        let width = sessions.iter().map(|session| session.name.chars().count()).max().unwrap_or(0);
        let row = |Self {
                       name, state, size, program, unread_bytes, project, is_elsewhere, ..
                   }: &Self| {
            let place = project
                .as_ref()
                .filter(|_| *is_elsewhere)
                .map(|root| format!("  (in {})", quote(root)));
            let place = place.unwrap_or_default();
            let unread = crate::text::size::rounded(*unread_bytes);
            format!(
                "{name:<width$}  {state:<17}  {size:<7}  {unread:>7} unread  {program}{place}\n"
            )
        };
        sessions.iter().map(row).collect()
    }
}
