//! The lines of `session list`.

use serde::Serialize;

use crate::capture::FilePipeline;
use crate::mask::Tally;
use crate::options::{OsText, Settings};
use crate::output::{Context, Reply};
use crate::text::{age, quote};

/// A session's line in `session list`.
#[derive(Default, Serialize)]
pub struct Summary {
    pub name: String,
    /// `idle`, `running`, `waiting_for_input`, `exited`, or `busy` with no other facts.
    pub state: &'static str,
    /// Whether `waiting_for_input` is only a guess.
    pub guess: bool,
    pub exit_code: Option<u8>,
    /// Whether its connection dropped, so that the status is not the command's.
    pub is_dropped: bool,
    /// Whether no reply has given that status yet.
    pub is_end_unread: bool,
    pub size: String,
    pub program: String,
    /// The last command of a shell.
    pub command: Option<String>,
    pub directory: Option<String>,
    pub age_secs: u64,
    /// The time since the command ended, or since it began if it has not.
    pub state_secs: u64,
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
        sessions.iter().map(|session| session.row(width)).collect()
    }

    fn row(&self, width: usize) -> String {
        let Self { name, size, program, .. } = self;
        let state = if self.guess { "may_want_input" } else { self.state };
        let unread = crate::text::size::rounded(self.unread_bytes);
        let mut row =
            format!("{name:<width$}  {state:<17}  {size:<7}  {unread:>7} unread  {program}");
        if let Some(root) = self.project.as_ref().filter(|_| self.is_elsewhere) {
            row += &format!("  (in {})", quote(root));
        }
        if let Some(directory) = &self.directory {
            row += &format!("  {directory}");
        }
        if let Some(command) = &self.command {
            row += &format!("  $ {command}");
        }
        match (self.state, self.exit_code) {
            ("busy", _) => row + "\n",
            _ if self.is_dropped => {
                format!("{row}  (connection dropped {} ago)\n", age(self.state_secs))
            }
            (_, Some(code)) => format!("{row}  (status {code}, {} ago)\n", age(self.state_secs)),
            (_, None) => format!("{row}  (started {} ago)\n", age(self.state_secs)),
        }
    }
}
