//! What `session screen` and `session list` show of a session. The screen itself is never masked,
//! because a person who attaches sees it.

use std::time::Instant;

use serde_json::json;

use super::state::{Connection, Session};
use super::summary::Summary;
use crate::capture::FilePipeline;
use crate::daemon::keeper::Program;
use crate::mask::{self, Tally};
use crate::options::{OsText, Settings};
use crate::output::notes::SessionNote;
use crate::output::{Context, Reply, State};
use crate::protocol::{Caller, Sent};
use crate::session::{Activity, Phase};
use crate::text::{one_line, quote, shorten};

const SCREEN_BEGINS: &str = "[The screen:]\n";

impl Session {
    pub(super) fn show_screen(&mut self, settings: &Settings) -> Sent {
        self.catch_up();
        self.mask_variables_of_processes();
        let mut context = Context::default();
        let text = self.screen_text(&mut context);
        let (row, column) = self.screen.cursor();
        let details = json!({
            "size": self.size.to_string(),
            "cursor": { "row": row, "column": column },
            "full_screen": self.screen.is_full_screen(),
        });
        Sent {
            details: Some(details),
            ..Ok(FilePipeline::reply_to_text(&text, settings, context)).into()
        }
    }

    /// The new output and then the screen, for a call that leaves a full-screen program running.
    pub(super) fn reply_with_screen(&mut self, settings: &Settings, mut context: Context) -> Reply {
        /// After more output than this, the screen might have no room.
        const MOST_BEFORE: usize = 2048;
        let before = if self.screen.is_full_screen() {
            self.pipeline.short_text(MOST_BEFORE)
        } else {
            Some(String::new())
        };
        let Some(mut text) = before else {
            context.add(SessionNote::FullScreen { name: self.launch.name.clone() });
            return self.pipeline.reply(settings, context);
        };
        if !text.is_empty() {
            text += if text.ends_with('\n') { "" } else { "\n" };
            text += SCREEN_BEGINS;
        }
        context.masked.add(self.pipeline.masked());
        text += &self.screen_text(&mut context);
        FilePipeline::reply_to_text(&text, settings, context)
    }

    fn screen_text(&self, context: &mut Context) -> String {
        let rows = self.masked_rows(&mut context.masked);
        let (row, column) = self.screen.cursor();
        context.add(SessionNote::Screen { size: self.size.to_string(), row, column });
        let used = rows.iter().rposition(|row| !row.is_empty()).map_or(0, |last| last + 1);
        rows[..used].iter().map(|row| format!("{row}\n")).collect()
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
        let activity =
            if self.machine.phase() == Phase::Running { self.look() } else { Activity::Busy };
        let is_waiting = !matches!(activity, Activity::Busy | Activity::Listening);
        let state = match self.machine.phase() {
            Phase::Prompt => "idle",
            Phase::Exited => State::Exited.name(),
            Phase::Running if is_waiting => State::WaitingForInput.name(),
            Phase::Starting | Phase::Running => State::Running.name(),
        };
        let is_sure =
            activity.is_certain() || (self.far.is_none() && self.prompt(activity).is_some());
        let mut masking = self.masking.clone();
        let _ = masking.adopt_rules(settings);
        for caller in [&self.launch.caller, caller] {
            masking.learn_from(caller);
        }
        let mut masked = Tally::default();
        let mut shown =
            |text: &str| shorten(&one_line(masking.mask(text, &mut masked).trim()), 120);
        let program = match (&self.launch.program, &self.launch.via) {
            (Program::Other(argv), _) => {
                shown(&argv.iter().map(quote).collect::<Vec<_>>().join(" "))
            }
            (_, Some(via)) => format!("bash via {}", shown(&via.0.to_string_lossy())),
            (shell, None) => shell.shell().map_or("", |it| it.name()).to_owned(),
        };
        let command = self.last_command.as_ref().map(|last| shown(&last.text.0.to_string_lossy()));
        let started_in = self.launch.caller.cwd.as_ref().filter(|_| self.far.is_none());
        let directory = self
            .directory()
            .or(started_in.map(OsText::as_path))
            .map(|it| shown(&it.to_string_lossy()));
        let is_over = matches!(self.machine.phase(), Phase::Prompt | Phase::Exited);
        let end = self.machine.last_end().filter(|_| is_over);
        let now = Instant::now();
        Summary {
            name: self.launch.name.clone(),
            state,
            guess: state == State::WaitingForInput.name() && !is_sure,
            is_dropped: is_over && self.connection() == Some(Connection::Dropped),
            exit_code: end.map(|end| end.exit.status()),
            is_end_unread: is_over && self.machine.unreported_end().is_some(),
            size: self.size.to_string(),
            program,
            command,
            directory,
            age_secs: (now - self.started).as_secs(),
            state_secs: end.map_or(self.machine.running_for(now), |end| now - end.at).as_secs(),
            unread_bytes: self.pipeline.totals().1,
            masked,
            ..Summary::default()
        }
    }
}
