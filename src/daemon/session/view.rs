//! What `session screen` and `session list` show of a session. The screen itself is never masked,
//! because a person who attaches sees it.

use serde_json::json;

use super::state::Session;
use super::summary::Summary;
use crate::capture::FilePipeline;
use crate::daemon::keeper::Program;
use crate::mask::{self, Tally};
use crate::options::Settings;
use crate::output::notes::SessionNote;
use crate::output::{Context, State};
use crate::protocol::{Caller, Sent};
use crate::session::{Activity, Phase};
use crate::text::{quote, shorten};

impl Session {
    pub(super) fn show_screen(&mut self, settings: &Settings) -> Sent {
        self.catch_up();
        self.mask_variables_of_processes();
        let mut tally = Tally::default();
        let rows = self.masked_rows(&mut tally);
        let (row, column) = self.screen.cursor();
        let used = rows.iter().rposition(|row| !row.is_empty()).map_or(0, |last| last + 1);
        let text: String = rows[..used].iter().map(|row| format!("{row}\n")).collect();
        let context =
            Context::with_notes([SessionNote::Screen { size: self.size.to_string(), row, column }]);
        let details = json!({
            "size": self.size.to_string(),
            "cursor": { "row": row, "column": column },
            "full_screen": self.screen.is_full_screen(),
        });
        Sent {
            details: Some(details),
            ..Ok(FilePipeline::reply_to_text(&text, settings, Context { masked: tally, ..context }))
                .into()
        }
    }

    /// A line that wraps is masked whole, and then laid out again on the rows that it had.
    fn masked_rows(&self, tally: &mut Tally) -> Vec<String> {
        let (lines, Some(secrets)) = (self.screen.wrapped_lines(), self.masking.secrets()) else {
            return self.screen.lines();
        };
        let joined: String = lines.iter().map(|rows| rows.concat() + "\n").collect();
        let masked = secrets.mask_remains_of(self.printed.last_drawn(), &joined, tally);
        let mut shown = Vec::new();
        for (rows, masked) in lines.iter().zip(masked.split('\n')) {
            let mut rest = masked;
            for (index, row) in rows.iter().enumerate() {
                let cut =
                    rest.char_indices().nth(row.chars().count()).filter(|_| index + 1 < rows.len());
                let cut = cut.map_or(rest.len(), |(at, _)| at);
                // A marker stays in one piece, so that it is still recognised as one.
                let marker =
                    mask::markers(rest.as_bytes()).find(|it| it.start < cut && cut < it.end);
                let (row, later) = rest.split_at(marker.map_or(cut, |marker| marker.end));
                shown.push(row.trim_end_matches(' ').to_owned());
                rest = later;
            }
        }
        shown
    }

    /// `settings` and `caller` are those of the `list` call. They do not change what the session
    /// masks.
    pub(super) fn summary(&mut self, settings: &Settings, caller: &Caller) -> Summary {
        let state = match self.machine.phase() {
            Phase::Prompt => "idle",
            Phase::Exited => State::Exited.name(),
            Phase::Starting => State::Running.name(),
            Phase::Running => match self.terminal.poll(self.screen.is_full_screen()) {
                Activity::Busy | Activity::Listening => State::Running.name(),
                Activity::TakingKeys
                | Activity::FullScreen
                | Activity::Reading
                | Activity::Password => State::WaitingForInput.name(),
            },
        };
        let mut masked = Tally::default();
        let program = match &self.launch.program {
            Program::Shell(_) | Program::Zsh(_) => {
                self.launch.program.shell().map_or("", |it| it.name()).to_owned()
            }
            Program::Other(argv) => {
                let mut masking = self.masking.clone();
                let _ = masking.adopt_rules(settings);
                for caller in [&self.launch.caller, caller] {
                    masking.learn_from(caller);
                }
                shorten(
                    &masking
                        .mask(&argv.iter().map(quote).collect::<Vec<_>>().join(" "), &mut masked),
                    80,
                )
            }
        };
        let is_over = matches!(self.machine.phase(), Phase::Prompt | Phase::Exited);
        Summary {
            name: self.launch.name.clone(),
            state,
            exit_code: self.machine.last_end().filter(|_| is_over).map(|end| end.exit.status()),
            size: self.size.to_string(),
            program,
            unread_bytes: self.pipeline.totals().1,
            masked,
            ..Summary::default()
        }
    }
}
