//! A session's task: it reads the terminal whether or not anybody listens, and serves calls.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use bytes::Bytes;

use tokio::sync::{broadcast, mpsc};
use tokio::time::{sleep_until, timeout, timeout_at};

use super::handle::Message;
use super::log::Log;
use super::printed::Printed;
use super::secrets::Masking;
use super::state::{Connection, Far, Session, StopReason};
use super::terminal::{Launch, Terminal, TerminalEvent};
use crate::capture::spill_file::SpillFile;
use crate::capture::{FilePipeline, Pipeline};
use crate::command::CommandLine;
use crate::daemon::keeper::Program;
use crate::daemon::shared::Daemon;
use crate::failure::Failure;
use crate::options::{Settings, StartRequest};

use crate::output::notes::SessionNote;
use crate::protocol::Caller;
use crate::session::echo::{without_echo, without_far_echo};
use crate::session::marks::{Redirected, Segment};
use crate::session::{Event, Phase, StateMachine};
use crate::sys::channel::Stop;
use crate::term::{Newline, QueryFilter, Screen, Size};

/// A viewer may fall this many reads behind before it is repainted instead.
const VIEWER_BACKLOG: usize = 32;

/// The most output that is held back while waiting for a command to begin. Any more means that a
/// background job is flooding the terminal.
const MAX_ECHO_BYTES: usize = 256 * 1024;

/// Output that follows this much silence is taken for something new, such as a watcher's next run.
const PAUSE: Duration = Duration::from_millis(100);

/// Longer than a keeper can take to end its processes, even those that ignore TERM.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);
const LAST_REPORT_TIME: Duration = Duration::from_millis(100);

impl Session {
    pub async fn start(
        start: &StartRequest,
        caller: Caller,
        settings: &Settings,
        daemon: Arc<Daemon>,
    ) -> Result<Self, Failure> {
        let size = settings.size;
        let program = match (&start.argv, &start.zsh) {
            (Some(argv), _) => Program::Other(argv.clone()),
            (None, Some(zsh)) => Program::Zsh(zsh.clone()),
            (None, None) => Program::Shell(settings.shell.clone()),
        };
        let name = start.name.clone();
        let launch = Launch {
            name,
            program,
            caller,
            settings: settings.clone(),
            reads_start_up_files: start.rc,
            via: start.via.clone(),
            restore: String::new(),
        };
        let mut masking = Masking::default();
        masking.adopt_rules(settings)?;
        let limit_hits = daemon.policy.limit_hits();
        let cursor = daemon.cursor();
        let terminal = Terminal::launch(&launch, size, &daemon.policy).await?;
        let phase = if start.argv.is_some() || start.via.is_some() {
            Phase::Running
        } else {
            Phase::Prompt
        };
        tracing::info!(session = start.name, "started");
        let mut session = Self {
            daemon,
            launch,
            terminal,
            machine: StateMachine::new(phase, Instant::now()),
            pipeline: new_pipeline(settings, size),
            taps: Default::default(),
            printed: Printed::new(settings.spill.clone()),
            masking,
            screen: Screen::new(size),
            own_size: size,
            size,
            waiters: Vec::new(),
            frame_finders: Vec::new(),
            typing: None,
            last_hint: None,
            notes: Vec::new(),
            limit_hits,
            cursor,
            redirected: Redirected::default(),
            is_stopped: false,
            before_begin: Vec::new(),
            expects_prompt: true,
            viewers: None,
            started: Instant::now(),
            last_command: None,
            far: start.via.as_ref().map(|_| Far::default()),
            has_shown_screen: false,
            is_unregistered: false,
        };
        session.begin_masking();
        match &start.argv {
            Some(argv) => {
                session.begin_command(CommandLine::of_program(argv, settings.shell.as_path()))
            }
            None if session.far.is_some() => {}
            None => session.draw_prompt(),
        }
        Ok(session)
    }

    pub fn is_shell(&self) -> bool {
        self.launch.program.shell().is_some()
    }

    pub async fn run(mut self, mut inbox: mpsc::Receiver<Message>) {
        let mut stopping = self.daemon.stopping.clone();
        let mut had_event = false;
        let reason = loop {
            let next_look = self.go_on_typing();
            let wake_at = self.answer_waiters().await.into_iter().chain(next_look).min();
            if self.is_unregistered {
                break StopReason::Abandoned;
            }
            // Output can be slow to draw, so a call waits for one turn of it at most.
            let is_calls_turn = std::mem::take(&mut had_event) && !inbox.is_empty();
            tokio::select! {
                event = self.terminal.next(), if !is_calls_turn => {
                    self.handle_event(event).await;
                    had_event = true;
                }
                message = inbox.recv() => {
                    if let Some(reason) = self.handle_message(message.unwrap_or(Message::Abandon)).await {
                        break reason;
                    }
                }
                () = sleep_until(wake_at.unwrap_or_else(Instant::now).into()), if wake_at.is_some() => {}
                _ = stopping.changed() => break StopReason::DaemonStops,
            }
        };
        self.end_processes().await;
        tracing::info!(session = self.launch.name, "stopped");
        // If the daemon itself is stopping, the name stays on record so that the next daemon can
        // report the loss.
        if !matches!(reason, StopReason::DaemonStops) {
            self.unregister();
        }
        drop(inbox);
        self.send_last_replies(reason).await;
    }

    pub(super) fn unregister(&mut self) {
        if !std::mem::replace(&mut self.is_unregistered, true) {
            self.daemon.registry.remove(&self.launch.name, self.launch.caller.project.as_ref());
            self.daemon.may_be_idle.notify_one();
        }
    }

    async fn handle_message(&mut self, message: Message) -> Option<StopReason> {
        match message {
            Message::Call(call, _) if call.is_abandoned() => {}
            Message::Call(call, responder) => return self.serve_call(*call, responder).await,
            Message::Summarize(asker, responder) => {
                drop(responder.send(self.summary(&asker.0, &asker.1)))
            }
            Message::OpenLog(asker, responder) => {
                drop(responder.send(self.open_log(&asker.0, &asker.1)))
            }
            Message::Watch(responder) => {
                let new = || (broadcast::Sender::new(VIEWER_BACKLOG), QueryFilter::default());
                let output = self.viewers.get_or_insert_with(new).0.subscribe();
                drop(responder.send((self.screen.restore_sequence(), output)));
            }
            // Errors are dropped here, since a viewer can see whether keys and resizes take effect.
            Message::Type(keys) => {
                drop(self.type_in(vec![Bytes::copy_from_slice(keys.as_bytes())]))
            }
            Message::FitToViewer(None)
                if self
                    .viewers
                    .as_ref()
                    .is_some_and(|(viewers, _)| viewers.receiver_count() > 0) => {}
            Message::FitToViewer(size) => drop(self.resize(size.unwrap_or(self.own_size))),
            Message::Abandon => return Some(StopReason::Abandoned),
        }
        None
    }

    fn open_log(&mut self, settings: &Settings, caller: &Caller) -> Result<Log, Failure> {
        self.mask_for(settings, caller)?;
        self.catch_up();
        self.mask_variables_of_processes();
        let history = self.printed.history.snapshot(&self.pipeline.pending());
        Ok(Log { history, secrets: self.masking.secrets().cloned() })
    }

    /// Forgets the output so far. What follows spills as `settings` say.
    pub fn restart_pipeline(&mut self, settings: &Settings) {
        self.pipeline
            .restart(&with_default_room(settings), SpillFile::of_one_shot(settings.spill.clone()));
    }

    pub fn note_event(&mut self, event: Event) {
        self.machine.handle(event, Instant::now());
    }

    pub fn type_in(&mut self, keys: Vec<Bytes>) -> Result<(), Failure> {
        let starts_command = self.starts_unmarked_command(&keys);
        self.terminal.type_in(keys, self.is_at_far_prompt())?;
        if let Some(far) = &mut self.far {
            far.is_start_disturbed = true;
        }
        self.stop_typing();
        if starts_command {
            self.note_event(Event::CommandBegan);
        }
        self.note_event(Event::Input);
        Ok(())
    }

    /// Whether `keys` enter a line at the prompt of a bash that is too old to mark where that
    /// command starts, or whose mark is slow to come from the far side.
    fn starts_unmarked_command(&self, keys: &[Bytes]) -> bool {
        let lacks_mark =
            self.terminal.reports.as_ref().is_some_and(|reports| reports.latest().lacks_typed_mark);
        if !lacks_mark && !self.is_at_far_prompt() {
            return false;
        }
        let keys = keys.concat();
        let line = memchr::memrchr2(b'\r', b'\n', &keys).map(|end| &keys[..end]);
        line.is_some_and(|line| {
            self.terminal.has_open_line() || line.iter().any(u8::is_ascii_graphic)
        })
    }

    pub fn resize(&mut self, size: Size) -> Result<(), Failure> {
        self.terminal.resize(size)?;
        self.screen.resize(size);
        self.pipeline.resize(size);
        self.size = size;
        Ok(())
    }

    pub async fn handle_event(&mut self, event: TerminalEvent) {
        let exit = match event {
            TerminalEvent::Output => {
                while self.take_output() {
                    // Reply at the command's end, so that a background job's later output is not
                    // counted as its own.
                    self.answer_waiters().await;
                }
                return tokio::task::yield_now().await;
            }
            TerminalEvent::Typed => return self.note_event(Event::Input),
            TerminalEvent::Ended(exit) => exit,
            TerminalEvent::KeeperExited => {
                if self.terminal.after_keeper().await {
                    self.notes.push(SessionNote::KeeperKilled.into());
                }
                self.terminal.last_exit()
            }
        };
        self.catch_up();
        let rest = self.terminal.marks.take_rest();
        self.record(&rest);
        self.finish_command();
        self.redirected = Redirected::default();
        // The shell may have lived long enough to say how a command that was cut short ended.
        let is_shut_down = !self.terminal.has_keeper();
        let reported = self
            .machine
            .unreported_end()
            .filter(|_| is_shut_down && self.machine.phase() == Phase::Prompt);
        let exit = self.end_connection(reported.map_or(exit, |end| end.exit));
        self.note_event(Event::ProgramEnded(exit));
    }

    /// Processes all that has been printed so far. A terminal buffers less than two reads' worth,
    /// so the bound on the loop matters only in a flood.
    pub fn catch_up(&mut self) {
        for _ in 0..3 {
            let stop = self.terminal.read_some();
            while self.take_output() {}
            if stop != Stop::BufferFull {
                break;
            }
        }
    }

    /// Processes the output that has been read, up to the end of a command. Returns true if it
    /// stopped at one.
    fn take_output(&mut self) -> bool {
        while let Some(piece) = self.terminal.marks.next_segment() {
            let Some(piece) = self.take_far_piece(piece) else { continue };
            let is_repeat = matches!(piece, Segment::Prompt(_)) && self.expects_prompt;
            if !matches!(piece, Segment::Output(_)) {
                self.expects_prompt = matches!(piece, Segment::End(_));
            }
            match (piece, self.machine.phase()) {
                _ if is_repeat => {}
                (Segment::Report(_) | Segment::Leaving(_), _) => {}
                (Segment::Redirected(streams), _) => self.redirected = streams,
                (Segment::Typed | Segment::End(_), Phase::Starting)
                | (Segment::Prompt(_), Phase::Starting | Phase::Prompt | Phase::Exited) => {}
                // The echo of a long command for a far shell is as long.
                (Segment::Output(_), Phase::Starting)
                    if self.far.as_ref().is_some_and(|far| far.typed.is_empty()) => {}
                (Segment::Output(bytes), Phase::Starting)
                    if self.before_begin.len() < MAX_ECHO_BYTES =>
                {
                    self.before_begin.extend_from_slice(&bytes);
                }
                (Segment::Output(bytes), _) => {
                    self.record_all_but_echo();
                    self.record(&bytes);
                }
                (Segment::Begin | Segment::Typed, _) => {
                    self.record_all_but_echo();
                    self.note_event(Event::CommandBegan);
                }
                (Segment::End(status) | Segment::Prompt(status), _) => {
                    self.finish_command();
                    self.note_event(Event::CommandEnded(status));
                    self.draw_prompt();
                    return true;
                }
            }
        }
        false
    }

    fn finish_command(&mut self) {
        self.mask_exports();
        self.pipeline.finish(|text| self.printed.push(text));
        self.printed.history.end_line();
        self.stop_typing();
    }

    fn record_all_but_echo(&mut self) {
        let before = std::mem::take(&mut self.before_begin);
        let Some(shell) = self.launch.program.shell().filter(|_| !before.is_empty()) else {
            return;
        };
        let others = match &self.far {
            Some(far) => without_far_echo(&before, &far.typed),
            None => without_echo(&before, &shell.line_to_run(&self.terminal.script_path())),
        };
        if !others.is_empty() {
            self.record(&others);
        }
    }

    fn record(&mut self, bytes: &[u8]) {
        if self.machine.last_output().elapsed() >= PAUSE {
            self.printed.unread.after_pause =
                self.printed.unread.range().end + self.pipeline.pending().len() as u64;
        }
        self.frame_finders.retain(|finder| finder.strong_count() > 0);
        let finders = self.frame_finders.iter().filter_map(Weak::upgrade);
        let mut frame_ends =
            Vec::from_iter(finders.filter_map(|finder| finder.lock().ok()?.find(bytes)));
        frame_ends.sort_unstable();
        let mut fed = 0;
        for end in frame_ends {
            // This makes the frame final, so that the search finds it and the reply shows it.
            self.pipeline.feed(&bytes[std::mem::replace(&mut fed, end)..end], |text| {
                self.printed.push(text)
            });
            self.pipeline.flush(|text| self.printed.push(text));
        }
        self.pipeline.feed(&bytes[fed..], |text| self.printed.push(text));
        if let Some(typing) = &mut self.typing {
            typing.has_new_line |= bytes.contains(&b'\n');
        }
        self.note_event(Event::Output);
        self.draw(bytes);
    }

    /// Sends bytes to the screen and its viewers, without adding them to the output for replies.
    pub fn draw(&mut self, bytes: &[u8]) {
        self.printed.note_drawn(bytes);
        let answers = self.screen.feed(bytes);
        if !answers.is_empty() {
            // If the program queries the terminal but never reads, the queue fills and the answers
            // are dropped.
            let _ = self.terminal.type_in(vec![answers.into()], false);
        }
        if let Some((viewers, queries)) = &mut self.viewers
            && viewers.send(queries.strip(bytes).into()).is_err()
        {
            self.viewers = None;
        }
    }

    /// Draws a prompt for viewers. The shell's real prompt is only an invisible mark, so that no
    /// prompt text gets into a reply.
    pub fn draw_prompt(&mut self) {
        if self.screen.is_full_screen() {
            // Leave the alternate screen, which a killed program could not do for itself.
            self.draw(b"\x1b[?1049l");
        }
        let new_line = if self.screen.cursor().1 > 1 { "\r\n" } else { "" };
        self.draw(format!("{new_line}{}$ ", self.launch.name).as_bytes());
    }

    /// Ends every process, and keeps what they print as they exit.
    pub async fn end_processes(&mut self) {
        if let Some(far) = self.far.as_mut().filter(|_| self.machine.phase() != Phase::Exited) {
            far.connection = Connection::Closing;
        }
        self.terminal.request_shutdown().await;
        let deadline = Instant::now() + STOP_TIMEOUT;
        while self.terminal.has_keeper() {
            // The time may have gone on drawing output, while the keeper's report was waiting.
            let next = if Instant::now() < deadline {
                timeout_at(deadline.into(), self.terminal.next()).await
            } else {
                timeout(LAST_REPORT_TIME, self.terminal.next_of_keeper()).await
            };
            match next.ok() {
                Some(TerminalEvent::Output | TerminalEvent::Typed) => while self.take_output() {},
                Some(ended @ (TerminalEvent::Ended(_) | TerminalEvent::KeeperExited)) => {
                    self.handle_event(ended).await;
                }
                None => {
                    tracing::warn!(session = self.launch.name, "its keeper did not end in time");
                    return self.handle_event(TerminalEvent::KeeperExited).await;
                }
            }
            tokio::task::yield_now().await;
        }
    }
}

/// The next call's limits are not known yet, so the pipeline holds at least what the default ones
/// would show.
fn with_default_room(settings: &Settings) -> Settings {
    let mut settings = settings.clone();
    let usual = crate::output::Limits::default();
    settings.limits.max_lines = settings.limits.max_lines.max(usual.max_lines);
    settings.limits.max_bytes = settings.limits.max_bytes.max(usual.max_bytes);
    settings
}

pub(super) fn new_pipeline(settings: &Settings, size: Size) -> FilePipeline {
    let spill = SpillFile::of_one_shot(settings.spill.clone());
    Pipeline::new(&with_default_room(settings), None, spill, size, Newline::Translated)
}
