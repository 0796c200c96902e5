//! Giving a command to a session's shell, and replacing a shell that has ended.

use std::path::Path;

use super::state::{Connection, LastCommand, Session};
use super::task::new_pipeline;
use super::terminal::Terminal;
use crate::command::CommandLine;
use crate::daemon::SessionError;
use crate::failure::Failure;
use crate::options::{OsText, Settings};
use crate::output::notes::SessionNote;
use crate::session::shell::Shell;
use crate::session::{Event, Phase, far};
use crate::text::{quote, shorten};
use crate::upstream::Taps;

/// A viewer sees this much of each command that the agent runs.
const COMMAND_SHOWN: usize = 2000;

impl Session {
    /// Runs `command`, in `directory` if one is given. It first replaces a shell that has ended.
    pub(super) async fn run_in_shell(
        &mut self,
        command: &OsText,
        directory: Option<&Path>,
        settings: &Settings,
    ) -> Result<(), Failure> {
        let is_connecting =
            self.is_connecting() && self.far.as_ref().is_some_and(|far| far.pending.is_none());
        match self.machine.phase() {
            Phase::Running if is_connecting => {}
            Phase::Starting | Phase::Running => {
                return Err(SessionError::Busy(self.named(settings)).into());
            }
            Phase::Exited => self.replace_program().await?,
            Phase::Prompt => {}
        }
        let is_connecting = self.is_connecting();
        if let Some(far) = self.far.as_mut().filter(|_| is_connecting) {
            far.pending = Some((
                LastCommand {
                    text: command.clone(),
                    directory: directory.map(Path::to_owned),
                    upstream: false,
                },
                settings.clone(),
            ));
            return Ok(());
        }
        self.run_command(command, directory, settings)
    }

    /// The shell must be at its prompt.
    pub(super) fn run_command(
        &mut self,
        command: &OsText,
        directory: Option<&Path>,
        settings: &Settings,
    ) -> Result<(), Failure> {
        let moved = directory.filter(|directory| Some(*directory) != self.directory());
        self.cursor = self.daemon.cursor();
        self.forget_connecting();
        let mut taps = Taps::default();
        if let Some(far) = &mut self.far {
            let lines =
                Shell::line_to_run_far(&far::typed_word(&in_directory(moved, command.as_bytes())));
            far.typed = if lines.trim_end().contains('\n') { String::new() } else { lines.clone() };
            far.is_start_disturbed = false;
            self.terminal.type_command(lines);
        } else if let Some(shell) = self.launch.program.shell() {
            let script;
            (script, taps) = Taps::open(&command.0, settings);
            self.terminal.run_script(&in_directory(moved, script.as_encoded_bytes()), |path| {
                shell.line_to_run(path)
            })?;
        }
        self.begin_turn(CommandLine::of_script(command), settings);
        self.remember(command, directory, settings.upstream);
        self.taps = taps;
        self.taps.start(settings, self.masking.secrets());
        let shown = shorten(&command.0.to_string_lossy(), COMMAND_SHOWN);
        let shown = shown
            .replace(|c: char| c.is_control() && !"\t\n".contains(c), "?")
            .replace('\n', "\r\n");
        self.draw(format!("\r\x1b[K{}$ {shown}\r\n", self.launch.name).as_bytes());
        Ok(())
    }

    pub(super) fn remember(&mut self, command: &OsText, directory: Option<&Path>, upstream: bool) {
        let directory = directory.or(self.directory()).map(Path::to_owned);
        self.last_command = Some(LastCommand { text: command.clone(), directory, upstream });
    }

    /// Where the shell was at its last prompt.
    pub(super) fn directory(&self) -> Option<&Path> {
        let reported =
            self.terminal.reports.as_ref().map(|reports| reports.latest().directory.as_path());
        reported.filter(|directory| directory.is_absolute())
    }

    /// From now on, the output is that of `command`.
    pub(super) fn begin_turn(&mut self, command: CommandLine, settings: &Settings) {
        self.note_unreported_end();
        self.last_hint = None;
        self.has_shown_screen = false;
        self.note_event(Event::CommandTyped);
        self.limit_hits = self.daemon.policy.limit_hits();
        self.set_unread_aside();
        let mut earlier = std::mem::replace(&mut self.pipeline, new_pipeline(settings, self.size));
        self.pipeline.count_masked_in(&mut earlier);
        if let Some(secrets) = self.masking.secrets() {
            self.pipeline.set_secrets(secrets);
        }
        self.begin_command(command);
    }

    fn note_unreported_end(&mut self) {
        if let Some(end) = self.machine.unreported_end() {
            let note = self
                .note_on_connection()
                .unwrap_or(SessionNote::UnreportedStatus(end.exit.status()));
            self.notes.push(note.into());
            self.note_event(Event::EndReported);
        }
    }

    /// Starts the shell or the program anew.
    pub(super) async fn replace_program(&mut self) -> Result<(), Failure> {
        self.end_processes().await;
        let remains = self.terminal.remains.clone().unwrap_or_default();
        if !remains.survivors.is_empty() {
            self.notes.push(SessionNote::Survivors(remains.survivors).into());
        }
        self.launch.caller.cwd.take_if(|cwd| !cwd.as_path().is_dir());
        if let Some(restore) =
            self.terminal.reports.as_ref().and_then(|reports| reports.commands_to_restore())
        {
            self.launch.restore = restore;
        }
        self.terminal = Terminal::launch(&self.launch, self.size, &self.daemon.policy).await?;
        self.note_unreported_end();
        if let Some(far) = &mut self.far {
            far.connection = Connection::Opening;
            self.note_event(Event::CommandTyped);
            self.note_event(Event::CommandBegan);
        }
        self.note_new_shell();
        // Reset the screen, so that the new shell does not inherit modes that the last program left
        // on.
        self.draw(b"\x1bc");
        Ok(())
    }

    pub(super) fn note_new_shell(&mut self) {
        self.mask_exports();
        let directory = self.directory().map(Path::to_owned);
        self.notes.extend(directory.map(|directory| SessionNote::NewShell { directory }.into()));
    }

    /// Moves unread output into a note or a file, because `exec` returns only its own command's
    /// output.
    pub(super) fn set_unread_aside(&mut self) {
        /// The most notes kept, so that they do not pile up when replies are never delivered.
        const NOTES_KEPT: usize = 6;

        self.pipeline.finish(|text| self.printed.push(text));
        self.printed.history.end_line();
        self.printed.mark_all_read();
        let note = self.pipeline.note_as_unread();
        if let Some(SessionNote::UnreadOutput { saved: Ok(path), .. }) = &note {
            self.sweep_after([path.clone()]);
        }
        self.notes.extend(note.map(Into::into));
        self.notes.drain(..self.notes.len().saturating_sub(NOTES_KEPT));
    }
}

/// A script that runs `script` only if it can enter `directory`, and after the user's prompt hooks.
fn in_directory(directory: Option<&Path>, script: &[u8]) -> Vec<u8> {
    let Some(directory) = directory else { return script.to_owned() };
    format!(
        "\\builtin cd {} && __tailcap_run_hooks && \\builtin eval {}",
        quote(directory),
        far::typed_word(script)
    )
    .into()
}
