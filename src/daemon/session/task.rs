//! A session's task: it reads the terminal whether or not anybody listens, and takes orders.

use std::rc::Rc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use nix::sys::signal::Signal;
use tokio::sync::{broadcast, mpsc};
use tokio::time::{sleep_until, timeout};

use super::replies::Waiter;
use super::terminal::{Happening, Launch, Terminal};
use super::{Answerer, Order, Summary};
use crate::daemon::keeper::Program;
use crate::daemon::protocol::{self, Request, Start};
use crate::daemon::server::Daemon;
use crate::output::{Exit, State, quote, shorten};
use crate::session::echo::without_echo;
use crate::session::marks::{Marks, Piece};
use crate::session::pattern::Unread;
use crate::session::{Event, Machine, Phase, Sighting};
use crate::sys::cgroup::Pressure;
use crate::sys::channel::Stop;
use crate::term::{Newline, QueryFilter, Screen, Size};
use crate::tools::Failure;
use crate::tools::capture::{Capture, Shaping};
use crate::tools::os_text::OsText;

/// A viewer may fall this many reads behind before it is repainted instead.
const VIEWER_BACKLOG: usize = 32;

/// Past this, a background job is flooding, and its output is no longer held back.
const ECHO_ROOM: usize = 256 * 1024;

/// Longer than a keeper takes to end the most stubborn tree.
const STOP_PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct Session {
    pub daemon: Rc<Daemon>,
    pub launch: Launch,
    pub terminal: Terminal,
    pub machine: Machine,
    pub capture: Capture,
    pub unread: Unread,
    pub screen: Screen,
    /// The size that the agent chose, and the one in force, which may be a viewer's.
    pub own_size: Size,
    pub size: Size,
    pub waiters: Vec<Waiter>,
    /// For the next reply that is delivered.
    pub notes: Vec<String>,
    pub pressure: Option<Pressure>,
    /// What has come since a command was typed: its echo, and perhaps a background job's output.
    before_begin: Vec<u8>,
    viewers: Option<(broadcast::Sender<Bytes>, QueryFilter)>,
}

/// Why the task ends.
pub(super) enum Farewell {
    Stop(Box<Request>, Answerer),
    Abandoned,
    DaemonStops,
}

impl Session {
    pub async fn start(start: &Start, request: &Request, daemon: Rc<Daemon>) -> Result<Self, Failure> {
        let size = protocol::parse_size(start.size.as_deref())?;
        let shell = || Program::Shell(start.shell.clone().unwrap_or_else(|| OsText::of("bash")));
        let program = start.argv.clone().map_or_else(shell, Program::Other);
        let launch = Launch {
            name: start.name.clone(),
            program,
            caller: request.caller.clone(),
            limits: request.limits.clone(),
        };
        let pressure = daemon.policy.pressure();
        let terminal = Terminal::launch(&launch, size, &daemon.policy).await?;
        let phase = if start.argv.is_some() { Phase::Running } else { Phase::Prompt };
        tracing::info!(session = start.name, "started");
        let mut session = Self {
            daemon,
            launch,
            terminal,
            machine: Machine::new(phase, Instant::now()),
            capture: new_capture(request.shaping(), size),
            unread: Unread::default(),
            screen: Screen::new(size),
            own_size: size,
            size,
            waiters: Vec::new(),
            notes: Vec::new(),
            pressure,
            before_begin: Vec::new(),
            viewers: None,
        };
        if session.is_shell() {
            session.draw_prompt();
        }
        Ok(session)
    }

    pub fn is_shell(&self) -> bool {
        matches!(self.launch.program, Program::Shell(_))
    }

    pub async fn run(mut self, mut inbox: mpsc::Receiver<Order>) {
        let mut stopping = self.daemon.stopping.clone();
        let farewell = loop {
            let wake_at = self.answer_waiters().await;
            tokio::select! {
                happening = self.terminal.next() => self.take(happening).await,
                order = inbox.recv() => {
                    if let Some(farewell) = self.obey(order.unwrap_or(Order::Abandon)).await {
                        break farewell;
                    }
                }
                () = sleep_until(wake_at.unwrap_or_else(Instant::now).into()), if wake_at.is_some() => {}
                _ = stopping.changed() => break Farewell::DaemonStops,
            }
        };
        self.end_processes().await;
        tracing::info!(session = self.launch.name, "stopped");
        // After the daemon's own stop the name stays on record, for the next daemon to tell of.
        if !matches!(farewell, Farewell::DaemonStops) {
            self.daemon.registry.remove(&self.launch.name);
        }
        drop(inbox);
        self.say_farewell(farewell).await;
    }

    async fn obey(&mut self, order: Order) -> Option<Farewell> {
        match order {
            Order::Call(request, answerer) => return self.serve_call(request, answerer).await,
            Order::Summarize(answerer) => drop(answerer.send(self.summary())),
            Order::Watch(answerer) => {
                let new = || (broadcast::Sender::new(VIEWER_BACKLOG), QueryFilter::default());
                let output = self.viewers.get_or_insert_with(new).0.subscribe();
                drop(answerer.send((self.screen.restore_sequence(), output)));
            }
            // A person sees for themselves whether keys and sizes take effect.
            Order::Type(keys) => drop(self.type_in(vec![Bytes::copy_from_slice(keys.as_bytes())])),
            Order::FitToViewer(None)
                if self.viewers.as_ref().is_some_and(|(viewers, _)| viewers.receiver_count() > 0) => {}
            Order::FitToViewer(size) => drop(self.resize(size.unwrap_or(self.own_size))),
            Order::Abandon => return Some(Farewell::Abandoned),
        }
        None
    }

    pub fn note_event(&mut self, event: Event) {
        self.machine.handle(event, Instant::now());
    }

    pub fn type_in(&mut self, keys: Vec<Bytes>) -> Result<(), Failure> {
        self.terminal.type_in(keys)?;
        self.note_event(Event::Input);
        Ok(())
    }

    pub fn resize(&mut self, size: Size) -> Result<(), Failure> {
        self.terminal.resize(size)?;
        self.screen.resize(size);
        self.capture.resize(size);
        self.size = size;
        Ok(())
    }

    async fn take(&mut self, happening: Happening) {
        let exit = match happening {
            Happening::Output => {
                while self.take_output() {
                    // What a background job prints after the command's end is not the command's.
                    self.answer_waiters().await;
                }
                return tokio::task::yield_now().await;
            }
            Happening::Typed => return self.note_event(Event::Input),
            Happening::Ended(exit) => exit,
            Happening::Emptied => Exit::Signal(Signal::SIGKILL as u8),
        };
        self.catch_up();
        let rest = self.terminal.marks.take_rest();
        self.record(&rest);
        self.capture.finish(|text| self.unread.push(text));
        self.note_event(Event::ProgramEnded(exit));
    }

    /// Takes all that has been printed so far. A terminal holds less than two turns' worth, so the
    /// bound only keeps a flood from holding us here.
    pub fn catch_up(&mut self) {
        for _ in 0..3 {
            let stop = self.terminal.read_some();
            while self.take_output() {}
            if stop != Stop::BufferFull {
                break;
            }
        }
    }

    /// Takes what has been read, up to the end of a command. True if it stopped at one.
    fn take_output(&mut self) -> bool {
        while let Some(piece) = self.terminal.marks.next_piece() {
            match (piece, self.machine.phase()) {
                (Piece::Typed | Piece::End(_), Phase::Starting)
                | (Piece::Prompt(_), Phase::Starting | Phase::Prompt | Phase::Gone) => {}
                (Piece::Output(bytes), Phase::Starting) if self.before_begin.len() < ECHO_ROOM => {
                    self.before_begin.extend_from_slice(&bytes);
                }
                (Piece::Output(bytes), _) => {
                    self.record_all_but_echo();
                    self.record(&bytes);
                }
                (Piece::Begin | Piece::Typed, _) => {
                    self.record_all_but_echo();
                    self.note_event(Event::CommandBegan);
                }
                (Piece::End(status) | Piece::Prompt(status), _) => {
                    self.capture.finish(|text| self.unread.push(text));
                    self.note_event(Event::CommandEnded(status));
                    self.draw_prompt();
                    return true;
                }
            }
        }
        false
    }

    fn record_all_but_echo(&mut self) {
        if self.before_begin.is_empty() {
            return;
        }
        let line = Marks::line_to_run(&self.terminal.script_path());
        let others = without_echo(&std::mem::take(&mut self.before_begin), &line);
        if !others.is_empty() {
            self.record(&others);
        }
    }

    fn record(&mut self, bytes: &[u8]) {
        self.capture.feed(bytes, |text| self.unread.push(text));
        self.note_event(Event::Output);
        self.draw(bytes);
    }

    /// For the screen and its viewers only.
    pub fn draw(&mut self, bytes: &[u8]) {
        let answers = self.screen.feed(bytes);
        if !answers.is_empty() {
            // A program that asks and never reads loses its answers.
            let _ = self.terminal.type_in(vec![answers.into()]);
        }
        if let Some((viewers, queries)) = &mut self.viewers
            && viewers.send(queries.strip(bytes).into()).is_err()
        {
            self.viewers = None;
        }
    }

    /// The shell's own prompt is only a mark, so that none can get into a reply.
    pub fn draw_prompt(&mut self) {
        if self.screen.is_full_screen() {
            // A program that was killed did not put the screen back.
            self.draw(b"\x1b[?1049l");
        }
        let new_line = if self.screen.cursor().1 > 1 { "\r\n" } else { "" };
        self.draw(format!("{new_line}{}$ ", self.launch.name).as_bytes());
    }

    /// Ends every process, keeping what they print on their way out.
    pub async fn end_processes(&mut self) {
        self.terminal.let_go().await;
        let emptied = async {
            while self.terminal.has_keeper() {
                match self.terminal.next().await {
                    Happening::Output | Happening::Typed => while self.take_output() {},
                    ended => self.take(ended).await,
                }
                tokio::task::yield_now().await;
            }
        };
        if timeout(STOP_PATIENCE, emptied).await.is_err() {
            tracing::warn!(session = self.launch.name, "its keeper did not end in time");
            self.take(Happening::Emptied).await;
        }
    }

    fn summary(&mut self) -> Summary {
        let state = match self.machine.phase() {
            Phase::Prompt => "idle",
            Phase::Gone => State::Exited.name(),
            Phase::Starting => State::Running.name(),
            Phase::Running => match self.terminal.look(self.screen.is_full_screen()) {
                Sighting::Busy | Sighting::Listening => State::Running.name(),
                _ => State::WaitingForInput.name(),
            },
        };
        let program = match &self.launch.program {
            Program::Shell(_) => "bash".to_owned(),
            Program::Other(argv) => shorten(&argv.iter().map(quote).collect::<Vec<_>>().join(" "), 80),
        };
        let is_over = matches!(self.machine.phase(), Phase::Prompt | Phase::Gone);
        let exit_code = self.machine.last_end().filter(|_| is_over).map(|end| end.exit.status());
        let unread_bytes = self.capture.totals().1;
        Summary {
            name: self.launch.name.clone(),
            state,
            exit_code,
            size: self.size.to_string(),
            program,
            unread_bytes,
        }
    }
}

/// The next call's limits are not known yet, so nothing spills that the default ones would show.
pub(super) fn roomy(mut shaping: Shaping) -> Shaping {
    let (limits, usual) = (&mut shaping.limits, crate::output::Limits::default());
    (limits.max_lines, limits.max_bytes) =
        (limits.max_lines.max(usual.max_lines), limits.max_bytes.max(usual.max_bytes));
    shaping
}

pub(super) fn new_capture(shaping: Shaping, size: Size) -> Capture {
    Capture::new(&roomy(shaping), size, Newline::Translated)
}
