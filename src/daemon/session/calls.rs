//! What each call does to a session, before any waiting.

use std::time::{Duration, Instant};

use bytes::Bytes;
use serde_json::json;
use tokio::sync::oneshot;

use super::replies::Waiter;
use super::task::{Farewell, Session, new_capture, roomy};
use super::terminal::Terminal;
use super::{Answer, Answerer};
use crate::daemon::protocol::{self, DEFAULT_WAIT, Op, Request, Sent};
use crate::output::session_notes::{self, SessionNotes};
use crate::output::{Context, Reply, shorten};
use crate::session::marks::Marks;
use crate::session::pattern::{Pattern, Unread};
use crate::session::{Call, Event, Phase};
use crate::sys::signals;
use crate::term::Key;
use crate::tools::Failure;
use crate::tools::os_text::OsText;

const MAX_WAITERS: usize = 16;

/// A viewer sees this much of each command that the agent runs.
const COMMAND_SHOWN: usize = 2000;

impl Session {
    pub(super) async fn serve_call(&mut self, request: Box<Request>, answerer: Answerer) -> Option<Farewell> {
        let (call, wait, until) = match &request.op {
            Op::Stop { .. } => return Some(Farewell::Stop(request, answerer)),
            Op::Exec { wait, until, .. } => (Call::Exec, wait, until),
            Op::Send { wait, until, .. } => (Call::Send, wait, until),
            Op::Wait { wait, until, .. } => (Call::Wait, wait, until),
            _ => {
                let answer = |message| Answer { message, delivered: oneshot::channel().0 };
                drop(answerer.send(self.answer_at_once(&request).map(answer)));
                return None;
            }
        };
        let begun = async {
            self.waiters.retain(|waiter| !waiter.answerer.is_closed());
            if self.waiters.len() >= MAX_WAITERS {
                return Err(Failure::own(format!(
                    "the limit of {MAX_WAITERS} calls waiting on one session is reached"
                )));
            }
            let wait = wait.map_or(Ok(DEFAULT_WAIT), protocol::parse_seconds)?;
            let pattern = until.as_deref().map(Pattern::new).transpose();
            let pattern =
                pattern.map_err(|error| Failure::own(format!("bad pattern to wait for: {error}")))?;
            self.act(&request).await?;
            let mut goal = self.machine.goal(call, Instant::now() + wait, pattern.is_some());
            goal.pattern_found = pattern.clone().map(|pattern| self.is_in_older_output(pattern));
            Ok((goal, pattern))
        };
        match begun.await {
            Ok((goal, pattern)) => {
                self.waiters.push(Waiter { goal, pattern, shaping: request.shaping(), answerer })
            }
            Err(failure) => drop(answerer.send(Err(failure))),
        }
        None
    }

    /// Searches the unread output that is only in its file by now, for as long as others can wait.
    fn is_in_older_output(&mut self, mut pattern: Pattern) -> bool {
        const SEARCH_TIME: Duration = Duration::from_millis(300);
        let (mut older, mut is_found, started) = (Unread::default(), false, Instant::now());
        if self.unread.is_partial() {
            self.capture.replay(|text| {
                older.push(text);
                is_found = pattern.is_found(&older, b"");
                !is_found && started.elapsed() < SEARCH_TIME
            });
        }
        is_found
    }

    fn refusal(&self, request: &Request, wording: impl FnOnce(&SessionNotes) -> String) -> Failure {
        Failure::own(wording(&SessionNotes { name: &self.launch.name, hints: &request.limits.hints }))
    }

    fn check_alive(&self, request: &Request) -> Result<(), Failure> {
        if self.machine.phase() == Phase::Gone {
            return Err(self.refusal(request, |notes| notes.has_ended(self.is_shell())));
        }
        Ok(())
    }

    async fn act(&mut self, request: &Request) -> Result<(), Failure> {
        if let Op::Exec { command, .. } = &request.op {
            return self.exec(command, request).await;
        }
        if self.capture.is_empty() {
            self.capture.restart(&roomy(request.shaping()));
        }
        let Op::Send { text, keys, .. } = &request.op else { return Ok(()) };
        self.check_alive(request)?;
        let mut typed = Vec::from_iter(text.as_ref().map(|text| Bytes::copy_from_slice(text.as_bytes())));
        for key in keys.iter().flatten() {
            typed.push(
                key.parse::<Key>().map_err(Failure::own)?.bytes(self.screen.application_cursor_keys()).into(),
            );
        }
        self.type_in(typed)
    }

    async fn exec(&mut self, command: &OsText, request: &Request) -> Result<(), Failure> {
        if !self.is_shell() {
            return Err(self.refusal(request, |notes| notes.not_a_shell()));
        }
        if command.as_bytes().contains(&0) {
            return Err(Failure::own("a command cannot hold a NUL byte"));
        }
        self.catch_up();
        self.answer_waiters().await;
        let unreported = self.machine.unreported_end();
        match self.machine.phase() {
            Phase::Starting | Phase::Running => return Err(self.refusal(request, |notes| notes.busy())),
            Phase::Gone => self.replace_shell().await?,
            Phase::Prompt => {}
        }
        self.terminal.run_script(command.as_bytes(), Marks::line_to_run)?;
        self.note_event(Event::CommandTyped);
        self.pressure = self.daemon.policy.pressure();
        self.notes.extend(unreported.map(|end| session_notes::unreported_status(end.exit.status())));
        self.set_unread_aside();
        self.capture = new_capture(request.shaping(), self.size);
        let shown = shorten(&command.0.to_string_lossy(), COMMAND_SHOWN);
        let shown = shown.replace(|c: char| c.is_control() && !"\t\n".contains(c), "?").replace('\n', "\r\n");
        self.draw(format!("\r\x1b[K{}$ {shown}\r\n", self.launch.name).as_bytes());
        Ok(())
    }

    async fn replace_shell(&mut self) -> Result<(), Failure> {
        self.end_processes().await;
        self.launch.caller.cwd.take_if(|cwd| !cwd.as_path().is_dir());
        self.terminal = Terminal::launch(&self.launch, self.size, &self.daemon.policy).await?;
        let directory = self.launch.caller.cwd.as_ref().map(|cwd| cwd.as_path().to_owned());
        self.notes.push(session_notes::new_shell(
            &directory.or_else(|| std::env::current_dir().ok()).unwrap_or_default(),
        ));
        // Whatever modes the last program left on are not the new shell's.
        self.draw(b"\x1bc");
        Ok(())
    }

    /// `exec` gives its own command's output alone, so older output goes to a note or a file.
    pub(super) fn set_unread_aside(&mut self) {
        /// Calls that nobody takes delivery of must not pile notes up.
        const NOTES_KEPT: usize = 6;
        /// Such as the news that a job has ended, which is not worth a file and another call.
        const QUOTED_WHOLE: usize = 160;
        self.capture.finish(|text| self.unread.push(text));
        self.unread.clear();
        if let Some(text) = self.capture.short_text(QUOTED_WHOLE).filter(|text| !text.is_empty()) {
            self.notes.push(session_notes::unread_text(&text));
        } else if !self.capture.is_empty() {
            let (lines, saved) = (self.capture.totals().0, self.capture.save());
            self.notes.push(session_notes::unread_output(lines, saved.as_deref().map_err(String::as_str)));
            self.sweep_after(saved.ok());
        }
        self.notes.drain(..self.notes.len().saturating_sub(NOTES_KEPT));
    }

    fn answer_at_once(&mut self, request: &Request) -> Result<Sent, Failure> {
        match &request.op {
            Op::Signal { signal, .. } => {
                self.check_alive(request)?;
                self.terminal.signal_foreground(signals::parse(signal).map_err(Failure::own)?)?;
            }
            Op::Resize { size, .. } => {
                self.own_size = protocol::parse_size(Some(size))?;
                self.resize(self.own_size)?;
            }
            _ => return Ok(self.show_screen(request)),
        }
        self.note_event(Event::Input);
        Ok(Ok(Reply::notice(&request.limits, &Context::default())).into())
    }

    fn show_screen(&mut self, request: &Request) -> Sent {
        self.catch_up();
        let (rows, (row, column)) = (self.screen.lines(), self.screen.cursor());
        let used = rows.iter().rposition(|row| !row.is_empty()).map_or(0, |last| last + 1);
        let text: String = rows[..used].iter().map(|row| format!("{row}\n")).collect();
        let context =
            Context { notes: vec![session_notes::screen(self.size, (row, column))], ..Context::default() };
        let details = json!({
            "size": self.size.to_string(),
            "cursor": { "row": row, "column": column },
            "full_screen": self.screen.is_full_screen(),
        });
        Sent { details: Some(details), ..Ok(request.shaping().reply_to_text(&text, &context)).into() }
    }
}
