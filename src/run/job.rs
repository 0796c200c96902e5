//! A running one-shot command: its output, its signals, its timeout and its last bytes.

use std::os::fd::AsFd;
use std::process::Command;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::keyboard::KeyboardWatch;
use super::live::Live;
use super::notices::Notices;
use super::reader::OutputReader;
use super::terminal::TerminalUse;
use super::{drainer, environment, start_failure};
use crate::capture::project_secrets::ProjectSecrets;
use crate::capture::spill_file::SpillFile;
use crate::capture::{FilePipeline, unobserved};
use crate::command::CommandLine;
use crate::failure::Failure;
use crate::inside::Walls;
use crate::options::{Preset, Settings};
use crate::output::ahead::Size;
use crate::output::notes::{CommandNote, Note};
use crate::output::{Context, Draft, Exit, Outcome, Reply, State};
use crate::sys::channel::{Channel, Stop};
use crate::sys::signals::{self, Received, Signals};
use crate::sys::streams::{self, Stream};
use crate::sys::tree::{self, Termination, Tree};
use crate::sys::{self, process, pty};
use crate::upstream::Taps;

/// After the command exits, reading stops once its background processes have been silent for this
/// long.
const IDLE_GRACE: Duration = Duration::from_millis(200);

/// The longest that reading goes on after the command exits, even if output keeps coming.
const GRACE_CEILING: Duration = Duration::from_millis(600);

/// A TERM this long after the first is a new request to stop. An earlier one may be a duplicate,
/// sent both to this process and to its group.
const REPEATED_TERM_AFTER: Duration = Duration::from_secs(1);

/// A process that is ready to be started.
pub struct Launch {
    pub command: Command,
    /// As the caller gave it.
    pub line: CommandLine,
    pub taps: Taps,
}

pub struct Job {
    settings: Settings,
    output: OutputReader,
    /// `None` once no writer is left.
    channel: Option<Channel>,
    signals: Signals,
    tree: Tree,
    child: Pid,
    started: Instant,
    last_output: Instant,
    exit: Option<(Exit, Instant)>,
    termination: Option<Termination>,
    timed_out: bool,
    has_reported: bool,
    /// How many processes outlasted the termination.
    survivors: usize,
    /// `None` on a pipe.
    terminal: Option<TerminalUse>,
    first_term: Option<Instant>,
    keyboard: KeyboardWatch,
    notices: Notices,
    live: Option<Live>,
    notes: Vec<Note>,
    taps: Taps,
    /// In a sandbox, replies explain its refusals.
    pub walls: Option<Walls>,
}

impl Job {
    /// Starts a command in our own process group and session, because those are what agents kill. A
    /// process can run only one job, since the job takes over its signals and children.
    pub fn start(launch: Launch, settings: Settings) -> Result<Self, Failure> {
        let Launch { mut command, line, mut taps } = launch;
        let terminal = TerminalUse::of(&command, &settings);
        let (channel, writer) = Channel::open(terminal.is_some().then_some(settings.size))
            .map_err(Failure::cannot("open a PTY or a pipe"))?;
        let terminal = terminal.filter(|_| channel.is_terminal);
        let caught = signals::FORWARDED.into_iter().chain([Signal::SIGCHLD]);
        let signals = Signals::catch(caught).map_err(Failure::cannot("catch signals"))?;
        let tree = Tree::begin();
        environment::for_one_shot(&mut command, &settings, &channel);
        if settings.timeout.0.is_some() {
            tree.group_if_blind(&mut command);
        }
        if let Some(terminal) = &terminal {
            terminal.stop_paging(&mut command);
        }
        // A stream that the caller closed is closed for the command too, so that it fails as under
        // bash.
        if !streams::was_closed(Stream::Output) {
            command
                .stdout(writer.try_clone().map_err(Failure::cannot("open the command's output"))?);
        }
        if !streams::was_closed(Stream::Error) {
            command.stderr(writer);
        }
        let started = Instant::now();
        let child = tree
            .spawn(&mut command, channel.writer_id.as_ref())
            .map_err(|error| start_failure(&command, &error))?;
        if streams::was_closed(Stream::Output) {
            // The reply then holds only the command's errors.
            streams::print_to_stderr();
        }
        // The shell is still starting, so this takes none of the call's time.
        let directory = std::env::current_dir().unwrap_or_default();
        let in_project = ProjectSecrets::of(&line, &directory, &settings);
        let secrets = in_project.with_variables(std::env::vars_os(), &settings);
        taps.start(&settings, secrets.as_ref());
        let mut pipeline = FilePipeline::to_file(&settings, secrets);
        pipeline.set_command(line, Some(directory));
        Ok(Self {
            output: OutputReader::new(pipeline),
            notices: Notices::new(settings.notices, &settings.limits),
            live: Live::new(&settings),
            first_term: None,
            settings,
            channel: Some(channel),
            signals,
            tree,
            child,
            started,
            last_output: started,
            exit: None,
            termination: None,
            timed_out: false,
            has_reported: false,
            survivors: 0,
            terminal,
            keyboard: KeyboardWatch::new(started),
            notes: Vec::new(),
            walls: None,
            taps,
        })
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Waits for the next event on the job or on `others`, but not past `until`, and handles the
    /// job's events. Returns the signals that tailcap received meanwhile.
    pub fn advance(&mut self, others: &[PollFd], until: Option<Instant>) -> Vec<Received> {
        let ours = [Some(self.signals.as_fd()), self.channel.as_ref().map(Channel::as_fd)];
        let ours = ours.into_iter().flatten().map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        let mut fds: Vec<_> =
            ours.chain(others.iter().map(|fd| PollFd::new(fd.as_fd(), fd.events()))).collect();
        let live_due = self.live.as_ref().and_then(Live::next_due).filter(|_| self.exit.is_none());
        let due = live_due.into_iter().chain(self.notices.next_due()).map(|due| self.started + due);
        sys::wait(&mut fds, due.chain(until).chain([self.next_timer()]).min());
        let mut received = if sys::is_ready(&fds[0]) { self.signals.take() } else { Vec::new() };
        let was_running = self.exit.is_none();
        if !received.is_empty() {
            self.reap();
            received.retain(|received| received.signal != Signal::SIGCHLD);
        }
        if self.read() == Stop::NothingMore && self.exit.is_some() {
            if self.channel.as_ref().is_some_and(Channel::is_held_open) {
                self.let_close_if_abandoned();
            } else if was_running {
                self.close_if_abandoned();
            }
        }
        self.run_timers();
        received
    }

    /// Whether it is time for [`Job::finish`].
    pub fn is_over(&self) -> bool {
        let is_quiet =
            || self.grace_end().is_some_and(|end| self.channel.is_none() || Instant::now() >= end);
        self.termination.is_none() && is_quiet()
    }

    fn grace_end(&self) -> Option<Instant> {
        let (_, exited) = self.exit?;
        Some((exited.max(self.last_output) + IDLE_GRACE).min(exited + GRACE_CEILING))
    }

    fn deadline(&self) -> Option<Instant> {
        let timeout = self
            .settings
            .timeout
            .0
            .filter(|_| self.exit.is_none() && self.termination.is_none())?;
        self.started.checked_add(timeout)
    }

    fn next_timer(&self) -> Instant {
        if self.termination.is_some() {
            return Instant::now() + tree::RECHECK;
        }
        let check = self.keyboard.next_check();
        self.grace_end()
            .unwrap_or_else(|| self.deadline().map_or(check, |deadline| deadline.min(check)))
    }

    fn reap(&mut self) {
        while let Some((pid, exit)) = process::reap() {
            if pid == self.child && self.exit.is_none() {
                self.exit = Some((exit, Instant::now()));
            }
        }
    }

    fn read(&mut self) -> Stop {
        let Some(channel) = &self.channel else { return Stop::Closed };
        let (len, stop) = self.output.read(channel);
        if len > 0 {
            self.last_output = Instant::now();
            if let Some(live) = &mut self.live {
                live.note_output(self.last_output - self.started);
            }
        }
        if stop == Stop::Closed {
            self.channel = None;
        }
        stop
    }

    fn read_rest(&mut self) {
        // A pipe or terminal holds less than this many buffers, so these reads get all that the
        // command wrote.
        const LAST_READS: usize = 9;
        let _ = (0..LAST_READS).find(|_| self.read() != Stop::BufferFull);
    }

    /// A terminal that we hold open is let go only once no process is left to write to it, so that
    /// their last output is not dropped.
    fn let_close_if_abandoned(&mut self) {
        if self.tree.members().is_empty() {
            self.let_close();
        }
    }

    fn let_close(&mut self) {
        self.read_rest();
        if let Some(channel) = self.channel.as_mut().filter(|channel| channel.is_held_open()) {
            channel.let_close();
            self.read();
        }
    }

    /// Where a terminal does not say that its last writer has gone, having no process left must say
    /// it.
    fn close_if_abandoned(&mut self) {
        let is_terminal = self.channel.as_ref().is_some_and(|channel| channel.is_terminal);
        if is_terminal && !pty::reports_closing() && self.tree.members().is_empty() {
            self.read_rest();
            self.channel = None;
        }
    }

    fn run_timers(&mut self) {
        let now = Instant::now();
        if let Some(survivors) =
            self.termination.as_ref().and_then(|termination| termination.survivors(&self.tree))
        {
            self.termination = None;
            self.reap();
            self.exit.get_or_insert((Exit::Signal(Signal::SIGKILL as u8), now));
            self.survivors = survivors;
        } else if self.deadline().is_some_and(|deadline| now >= deadline) {
            self.timed_out = true;
            self.end();
        } else if self.exit.is_none() {
            self.keyboard.check(&self.tree, self.channel.as_ref(), now);
        }
    }

    /// Forwards a signal to every process that is still in our session, as a terminal would.
    /// Signalling the shell alone is not enough, since it acts only once its foreground child has
    /// ended. USR1 and USR2 go to the command alone.
    pub fn forward(&mut self, Received { signal, from_keyboard }: Received) {
        let is_for_all = !matches!(signal, Signal::SIGUSR1 | Signal::SIGUSR2);
        let session = nix::unistd::getsid(None).ok();
        let is_meant = |process: &tree::Process| {
            process.pid == self.child || (is_for_all && Some(process.session) == session)
        };
        if !from_keyboard {
            for process in self.tree.members().into_iter().filter(is_meant) {
                let _ = kill(process.pid, signal);
            }
        }
        if signals::STOPPING.contains(&signal) {
            self.add_note(CommandNote::SignalForwarded(signal.as_str()));
        }
        if signal == Signal::SIGTERM {
            // If the command ignores the TERM, the caller may KILL us next, so print the log's path
            // soon.
            self.notices.name_log_by(self.elapsed() + REPEATED_TERM_AFTER);
            if self.first_term.get_or_insert_with(Instant::now).elapsed() > REPEATED_TERM_AFTER {
                self.end();
            }
        }
    }

    /// Starts to end the whole tree: TERM now, and KILL after a grace period.
    pub fn end(&mut self) {
        if self.termination.is_none() {
            self.termination = Some(self.tree.end(&[Signal::SIGTERM]));
        }
    }

    pub fn add_note(&mut self, note: impl Into<Note>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Output or a notice to send ahead of the reply, if any is due. It counts towards the caps.
    /// Call this before each [`Job::advance`].
    pub fn take_notice(&mut self) -> Option<Reply> {
        let elapsed = self.elapsed();
        let notice = self.take_piece(elapsed).or_else(|| {
            self.notices.next_due().filter(|due| elapsed >= *due)?;
            self.notices.take(elapsed, &mut self.output.pipeline(), &self.settings.limits)
        })?;
        let size = Size::of(&notice.to_string());
        self.settings.limits.spend(size.lines, size.bytes);
        Some(notice)
    }

    fn take_piece(&mut self, elapsed: Duration) -> Option<Reply> {
        let live = self.live.as_mut().filter(|_| self.exit.is_none())?;
        live.next_due().filter(|due| elapsed >= *due)?;
        let piece = live.take(elapsed, &mut self.output.pipeline(), &self.settings)?;
        if piece.has_gap {
            self.notices.name_log_by(elapsed);
        }
        Some(Reply::ahead(piece.text, &self.settings.limits, None))
    }

    /// The lines and bytes so far.
    pub fn totals(&mut self) -> (u64, u64) {
        self.output.pipeline().totals()
    }

    /// Returns a reply with the output since the last report, while the command keeps running.
    pub fn report(&mut self, notes: Vec<Note>) -> Reply {
        let mut context = Context::of(Outcome::in_state(State::Running).after(self.elapsed()));
        context.notes = notes;
        if self.may_hold_back(&context.outcome) {
            context.add(CommandNote::HeldBack);
        }
        let mut pipeline = self.output.pipeline();
        pipeline.flush(unobserved);
        let refusals = |draft: &Draft| refusals_in(draft, self.walls.as_ref());
        let reply =
            pipeline.reply(&self.settings, Context { examiner: Some(&refusals), ..context });
        if !std::mem::replace(&mut self.has_reported, true) {
            self.settings.limits.make_way_for_later_calls();
        }
        pipeline.restart(&self.settings, SpillFile::of_one_shot(self.settings.spill.clone()));
        reply
    }

    /// Returns the final reply. If background processes still have the output open, a drainer takes
    /// over reading it.
    pub fn finish(&mut self) -> Reply {
        self.let_close();
        self.close_if_abandoned();
        let (outcome, notes) = self.ending();
        let mut context = Context { outcome, ..Context::with_notes(notes) };
        let mut pipeline = self.output.pipeline();
        let masking = self.channel.as_ref().map(|_| pipeline.masking_state());
        pipeline.finish(unobserved);
        self.taps.report(&mut pipeline, None, &self.settings, &mut context);
        if let Some((channel, masking)) = self.channel.take().zip(masking) {
            // This is the last chance to know a process by its output.
            self.tree.follow();
            context.add(CommandNote::Background(drainer::hand_over(
                channel,
                &self.settings,
                masking,
            )));
        }
        let terminal = self.terminal.as_ref();
        let symptoms = |draft: &Draft| {
            let of_terminal =
                terminal.map(|it| it.notes(draft, outcome.status())).unwrap_or_default();
            [refusals_in(draft, self.walls.as_ref()), of_terminal].concat()
        };
        pipeline.reply(&self.settings, Context { examiner: Some(&symptoms), ..context })
    }

    /// How the command ended, and the notes on that.
    fn ending(&self) -> (Outcome, Vec<Note>) {
        let (exit, exited) =
            self.exit.unwrap_or((Exit::Signal(Signal::SIGKILL as u8), Instant::now()));
        let mut outcome = Outcome::exited(exit);
        let mut notes = Vec::new();
        if let Some(after) = self.settings.timeout.0.filter(|_| self.timed_out) {
            outcome = Outcome::timed_out();
            // Whatever still holds the output may be a process that got away.
            let are_all_ended =
                self.survivors == 0 && self.tree.is_complete() && self.channel.is_none();
            notes.push(CommandNote::TimedOut { after, are_all_ended });
            if !self.tree.is_complete() {
                notes.push(CommandNote::MayHaveEscaped);
            }
        } else if let Exit::Signal(signal) = exit {
            notes
                .push(CommandNote::Killed { signal: signals::name(signal), status: exit.status() });
        }
        if self.survivors > 0 {
            notes.push(CommandNote::Survivors(self.survivors));
        }
        let mut notes = Vec::from_iter(notes.into_iter().map(Note::from));
        notes.extend_from_slice(&self.notes);
        if self.may_hold_back(&outcome) {
            notes.push(CommandNote::HeldBack.into());
        }
        notes.extend(self.keyboard.notes().into_iter().map(Note::from));
        (outcome.after(exited - self.started), notes)
    }

    /// Whoever asks for `--pipe` knows its cost, but with the preset the agent has not asked.
    fn may_hold_back(&self, outcome: &Outcome) -> bool {
        self.settings.preset == Preset::Agent && self.settings.pipe && outcome.is_cut_short()
    }

    /// Whether the command has left processes running.
    pub fn has_left_processes(&self) -> bool {
        !self.tree.members().is_empty()
    }

    /// Consumes the job, and returns the process tree and signals that are needed to watch what the
    /// command left running.
    pub fn into_background(self) -> (Tree, Signals) {
        (self.tree, self.signals)
    }
}

fn refusals_in(draft: &Draft, walls: Option<&Walls>) -> Vec<Note> {
    let notes =
        walls.map(|walls| walls.explain(&draft.output, std::env::current_dir().ok().as_deref()));
    notes.into_iter().flatten().map(Note::from).collect()
}
