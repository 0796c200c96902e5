//! One shell or program on its terminal, under its keeper: reading, typing, and detecting a wait
//! for input.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use nix::poll::{PollFd, PollFlags};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::termios::Termios;
use nix::unistd::{Pid, tcgetpgrp};
use tokio::io::AsyncWriteExt;
use tokio::io::unix::AsyncFd;
use tokio::time::timeout;

use super::keyboard::Keyboard;
use super::reports::ReportReader;
use super::script::Script;
use super::strays::{self, Strays};
use crate::daemon::SessionError;
use crate::daemon::keeper::{KeeperReport, KeeperRequest, Program, Remains};
use crate::daemon::policy::Policy;
use crate::failure::Failure;
use crate::options::{OsText, Settings};
use crate::output::Exit;
use crate::protocol::wire::{AsyncWire, Wire};
use crate::protocol::{Caller, MAX_REQUEST_BYTES};
use crate::run::{self, environment};
use crate::session::marks::{Marks, Segment};
use crate::session::shell::{SetUp, Shell};
use crate::session::{Activity, far};
use crate::sys::channel::{Stop, read_available};
use crate::sys::helper::Helper;
use crate::sys::input_wait::{Wait, wait_of, watchers};
use crate::sys::pty::{self, Pty, Window};
use crate::sys::signals::STOPPING;
use crate::sys::tree::{self, Process, ProcessState};
use crate::sys::{self, FileId, process, terminal};
use crate::term::Size;

/// A session reads this much, and then its calls get their turn.
const TURN_BYTES: usize = 64 * 1024;

const START_TIMEOUT: Duration = Duration::from_secs(15);

const CTRL_C: &[u8] = b"\x03";
const CTRL_U: &str = "\x15";

/// What a session starts, and starts again when its shell has ended.
pub struct Launch {
    pub name: String,
    pub program: Program,
    pub caller: Caller,
    /// Those of the call that started it.
    pub settings: Settings,
    pub reads_start_up_files: bool,
    /// The command behind which the shell runs.
    pub via: Option<OsText>,
    /// The commands that a new shell runs first, to be where the last one was.
    pub restore: String,
}

pub enum TerminalEvent {
    /// There is output in `marks`.
    Output,
    Typed,
    Ended(Exit),
    /// The keeper has exited. Call [`Terminal::after_keeper`].
    KeeperExited,
}

pub struct Terminal {
    master: AsyncFd<File>,
    path: PathBuf,
    /// The lock only lets the session be borrowed across an `await`.
    window: Mutex<Window>,
    /// The terminal's modes at the start, which are restored before each command.
    modes: Termios,
    keeper: Pid,
    keeper_wire: AsyncWire,
    /// The program's pid, and the value of [`strays::MARK`] in its environment.
    leader: Option<Pid>,
    mark: String,
    /// Known once the session's processes have been ended.
    pub remains: Option<Remains>,
    script: Script,
    pub marks: Marks,
    /// `None` for a program that is not the session's shell.
    pub reports: Option<ReportReader>,
    keyboard: Keyboard,
    is_readable: bool,
    has_keeper: bool,
    /// What a shell behind `--via` is told, once it has answered.
    far_set_up: Option<String>,
    /// The foreground group when the session was told to end, unless that was the leader's.
    last_command_group: Option<Pid>,
}

impl Terminal {
    /// Returns once a shell is at its prompt, except for one behind `--via`.
    pub async fn launch(launch: &Launch, size: Size, policy: &Policy) -> Result<Self, Failure> {
        let mut terminal = Self::open(launch, size, policy)?;
        let late =
            |_| Failure::from(SessionError::StartTimedOut { seconds: START_TIMEOUT.as_secs() });
        timeout(START_TIMEOUT, terminal.start(launch)).await.map_err(late)??;
        Ok(terminal)
    }

    fn open(launch: &Launch, size: Size, policy: &Policy) -> Result<Self, Failure> {
        let pty = Pty::open(size).and_then(|pty| Ok((pty.prepare_for_typing()?, pty)));
        let (modes, Pty { master, slave, path, window }) =
            pty.map_err(Failure::cannot("open a terminal"))?;
        let failed = || Failure::cannot::<io::Error>("set up a session");
        let script = Script::new().map_err(failed())?;
        let (ours, theirs) = UnixStream::pair().map_err(failed())?;
        let mut command = policy.helper(Helper::Keeper, launch.caller.env.as_ref())?;
        environment::for_session(&mut command, &launch.name, &launch.settings);
        let mark = format!("{:016x}", sys::random());
        command.env(strays::MARK, &mark);
        command
            .stdin(OwnedFd::from(theirs))
            .stdout(script.file.try_clone().map_err(failed())?)
            .stderr(slave);
        let keeper = command.spawn().map_err(|error| run::helper_failure(&error))?;
        let private = launch
            .program
            .shell()
            .map(|shell| shell.private_texts(&script.path(process::pid_of(&keeper))));
        Ok(Self {
            master: sys::watch_in_runtime(master).map_err(failed())?,
            path,
            window: window.into(),
            modes,
            keeper: process::pid_of(&keeper),
            keeper_wire: Wire::new(ours, MAX_REQUEST_BYTES).into_async().map_err(failed())?,
            leader: None,
            mark,
            remains: None,
            marks: Marks::new(sys::random()).hiding(private.unwrap_or_default()),
            reports: None,
            script,
            keyboard: Keyboard::default(),
            is_readable: true,
            has_keeper: true,
            far_set_up: None,
            last_command_group: None,
        })
    }

    async fn start(&mut self, launch: &Launch) -> Result<(), Failure> {
        let request = KeeperRequest {
            program: launch
                .via
                .as_ref()
                .map_or_else(|| launch.program.clone(), |via| self.program_behind(via)),
            caller: Caller { env: None, ..launch.caller.clone() },
        };
        self.keeper_wire.send(&request).await.map_err(Failure::cannot("start the session"))?;
        let reports =
            match self.keeper_wire.receive().await.map_err(Failure::cannot("start the session"))? {
                KeeperReport::Started(pid, reports) => {
                    self.leader = Some(Pid::from_raw(pid));
                    reports
                }
                KeeperReport::Failed(failure) => return Err(failure),
                KeeperReport::Ended(_) | KeeperReport::Finished(_) => None,
            };
        if launch.via.is_some() {
            self.reports = Some(ReportReader::default());
            self.far_set_up = Some(self.script_for_far_shell(launch));
        }
        let Some((shell, reports)) = launch.program.shell().zip(reports) else { return Ok(()) };
        self.reports =
            Some(ReportReader::open(&reports).map_err(Failure::cannot("open the shell's pipe"))?);
        let script = &self.script_path();
        let reads_start_up_files = launch.reads_start_up_files;
        let set_up = SetUp {
            mark: self.marks.start(),
            script,
            reports: &reports,
            reads_start_up_files,
            restore: &launch.restore,
        };
        self.run_script(shell.set_up(&set_up).as_bytes(), Shell::line_to_set_up)?;
        let mut printed = Vec::new();
        loop {
            let event = self.next().await;
            while let Some(piece) = self.marks.next_segment() {
                match piece {
                    Segment::End(_) => return Ok(()),
                    Segment::Output(bytes) if printed.len() < TURN_BYTES => {
                        printed.extend_from_slice(&bytes)
                    }
                    Segment::Output(_)
                    | Segment::Redirected(_)
                    | Segment::Report(_)
                    | Segment::Leaving(_)
                    | Segment::Begin
                    | Segment::Typed
                    | Segment::Prompt(_) => {}
                }
            }
            if let TerminalEvent::Ended(_) | TerminalEvent::KeeperExited = event {
                let cause = if reads_start_up_files {
                    ", perhaps by an `exit` or `exec` in a start-up file"
                } else {
                    ""
                };
                return Err(SessionError::EndedAtOnce {
                    cause: cause.to_string(),
                    output: String::from_utf8_lossy(&printed).to_string(),
                }
                .into());
            }
        }
    }

    /// `via` is shell source, to which the far shell's command line is added.
    fn program_behind(&self, via: &OsText) -> Program {
        let script = OsText::from_bytes(&[via.as_bytes().trim_ascii(), b" \"$@\""].concat());
        let start = [OsText::of("bash"), OsText::of("-c"), script, OsText::of("via")];
        let words = far::words_to_start(self.marks.start()).into_iter().map(OsText::of);
        Program::Other(start.into_iter().chain(words).collect())
    }

    fn script_for_far_shell(&self, launch: &Launch) -> String {
        let pagers = environment::PAGERS.map(|pager| format!(" {pager}=cat")).concat();
        let set_up = SetUp {
            mark: self.marks.start(),
            script: "",
            reports: "",
            reads_start_up_files: launch.reads_start_up_files,
            restore: &launch.restore,
        };
        format!("\\builtin export{pagers}\n{}", Shell::Bash.set_up(&set_up))
    }

    pub fn set_up_far_shell(&mut self) {
        let script = self.far_set_up.take().unwrap_or_default();
        self.type_command(Shell::line_to_set_up_far(&far::typed_word(script.as_bytes())));
    }

    /// Types a command at the prompt of a shell behind `--via`. A half-typed line is discarded.
    pub fn type_command(&mut self, lines: String) {
        let discard = if self.has_open_line() { CTRL_U } else { "" };
        self.keyboard.queue_command(format!("{discard}{lines}"));
        self.keyboard.write_to(self.master.get_ref());
    }

    /// Makes the shell, which must be at its prompt, run `script`. A half-typed line is discarded.
    pub fn run_script(
        &mut self,
        script: &[u8],
        line: impl FnOnce(&str) -> String,
    ) -> Result<(), Failure> {
        // A program that crashed may have left the terminal raw, or without its echo.
        let ready = self
            .script
            .store(script)
            .and_then(|()| terminal::set_modes(pty::open_slave(&self.path)?, &self.modes))
            .and_then(|()| self.discard_input());
        ready.map_err(Failure::cannot("pass the command to the shell"))?;
        self.type_in(vec![line(&self.script_path()).into()], false)
    }

    /// Where the shell finds the script.
    pub fn script_path(&self) -> String {
        self.script.path(self.keeper)
    }

    fn discard_input(&mut self) -> io::Result<()> {
        self.keyboard = Keyboard::default();
        pty::discard_input(&self.path)
    }

    /// `is_far_prompt` says that the keys go on to another terminal, which collects whole lines.
    pub fn type_in(&mut self, keys: Vec<Bytes>, is_far_prompt: bool) -> Result<(), Failure> {
        let typing = terminal::input_modes(&self.master);
        // Ctrl-C makes the terminal discard unread input, but the key could be stuck behind that
        // very input. So it is discarded here first.
        if typing.has_signal_keys && keys.first().is_some_and(|key| key == CTRL_C) {
            let _ = self.discard_input();
        }
        self.keyboard.queue(keys, typing.by_line || is_far_prompt)?;
        self.keyboard.write_to(self.master.get_ref());
        Ok(())
    }

    /// Reads one turn's worth into `marks`, without waiting.
    pub fn read_some(&mut self) -> Stop {
        read_into(&mut self.marks, self.master.get_ref())
    }

    /// Waits for the next event, and writes queued keys meanwhile. Safe to cancel.
    pub async fn next(&mut self) -> TerminalEvent {
        let typing = async {
            self.keyboard.wait_out_pause().await;
            self.master.writable().await
        };
        let reading_reports = async {
            if let Some(reports) = &mut self.reports {
                reports.keep_reading().await;
            }
            std::future::pending().await
        };
        tokio::select! {
            never = reading_reports => never,
            Ok(mut ready) = self.master.readable(), if self.is_readable => {
                let stop = read_into(&mut self.marks, self.master.get_ref());
                self.is_readable = stop != Stop::Closed;
                if stop == Stop::NothingMore {
                    ready.clear_ready();
                }
                TerminalEvent::Output
            }
            Ok(mut ready) = typing, if !self.keyboard.is_idle() => {
                if !self.keyboard.write_to(self.master.get_ref()) {
                    ready.clear_ready();
                }
                TerminalEvent::Typed
            }
            report = self.keeper_wire.receive(), if self.has_keeper => self.take_report(report.ok()),
        }
    }

    /// Like [`Terminal::next`], but only for the keeper's events.
    pub async fn next_of_keeper(&mut self) -> TerminalEvent {
        let report = self.keeper_wire.receive().await;
        self.take_report(report.ok())
    }

    fn take_report(&mut self, report: Option<KeeperReport>) -> TerminalEvent {
        if let Some(KeeperReport::Ended(exit)) = report {
            return TerminalEvent::Ended(exit);
        }
        if let Some(KeeperReport::Finished(remains)) = report {
            self.remains = Some(remains);
        }
        self.has_keeper = false;
        TerminalEvent::KeeperExited
    }

    /// Whether a line has been typed and not entered.
    pub fn has_open_line(&self) -> bool {
        self.keyboard.has_open_line()
    }

    /// Whether the terminal collects whole lines, which it does unless the program has a line
    /// editor.
    pub fn reads_by_line(&self) -> bool {
        terminal::input_modes(&self.master).by_line
    }

    pub fn has_typed_all(&self) -> bool {
        self.keyboard.is_idle()
    }

    /// The foreground processes, unless they are the shell itself.
    pub fn command_group(&self) -> Option<Pid> {
        self.foreground().filter(|group| !self.is_leader(*group))
    }

    pub fn has_group(&self, group: Pid) -> bool {
        self.processes().iter().any(|process| process.group == group)
    }

    pub fn interrupt_shell(&self) {
        let _ = self.leader.map(|leader| kill(leader, Signal::SIGINT));
    }

    /// How the foreground command or else the leader ended, once the session's processes have been.
    pub fn last_exit(&self) -> Exit {
        let exits = self.remains.iter().flat_map(|remains| &remains.exits);
        let pid = self.last_command_group.or(self.leader).map(Pid::as_raw);
        let exit = exits.clone().find(|(own, _)| Some(*own) == pid).map(|(_, exit)| *exit);
        // The shell reaps a command that the first signal ends, and a killed keeper reaps nothing.
        let signal = if exits.count() > 0 { Signal::SIGTERM } else { Signal::SIGKILL };
        exit.unwrap_or(Exit::Signal(signal as u8))
    }

    pub fn is_leader(&self, pid: Pid) -> bool {
        self.leader == Some(pid)
    }

    pub fn is_leader_in_foreground(&self) -> bool {
        self.foreground() == self.leader
    }

    /// The session's living processes, as far as they can be found.
    pub fn processes(&self) -> Vec<Process> {
        if sys::IS_PORTABLE {
            // There the keeper does not adopt orphans.
            let mut found = Strays::of(self.leader, &self.mark).find();
            found.retain(|process| process.pid != self.keeper);
            return found;
        }
        tree::descendants(self.keeper, &[])
    }

    pub fn has_keeper(&self) -> bool {
        self.has_keeper
    }

    /// Tells the keeper to end every process. The terminal stays open meanwhile, since closing it
    /// could enter a half-typed line.
    pub async fn request_shutdown(&mut self) {
        self.last_command_group = self.command_group();
        self.keyboard = Keyboard::default();
        let _ = self.keeper_wire.stream.shutdown().await;
        if self.has_keeper {
            // A keeper that something has stopped would not act.
            let _ = kill(self.keeper, Signal::SIGCONT);
        }
    }

    /// Ends the processes in the keeper's place, if it was killed or is stuck. Returns whether that
    /// was needed.
    pub async fn after_keeper(&mut self) -> bool {
        let is_needed = self.remains.is_none();
        if is_needed {
            self.has_keeper = false;
            self.remains =
                Some(Remains::new(&Strays::of(self.leader, &self.mark).end().await, false));
        }
        is_needed
    }

    pub fn resize(&self, size: Size) -> Result<(), Failure> {
        self.window
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .resize(size)
            .map_err(Failure::cannot("resize the terminal"))
    }

    fn foreground(&self) -> Option<Pid> {
        tcgetpgrp(&self.master).ok().filter(|group| group.as_raw() > 0)
    }

    pub fn signal_foreground(&mut self, signal: Signal) -> Result<(), Failure> {
        // Discard what was typed for the program, or the shell would run it as commands once the
        // program ends.
        if signal == Signal::SIGKILL || STOPPING.contains(&signal) {
            let _ = self.discard_input();
        }
        let group = self.foreground().ok_or(SessionError::NoForeground)?;
        killpg(group, signal).map_err(Failure::cannot(format_args!("send {signal}")))
    }

    /// Returns what the foreground processes are doing. This is judged from the state of the
    /// processes and the terminal, never from the text printed.
    pub fn poll(&self, is_full_screen: bool) -> Activity {
        let Ok(slave) = pty::open_slave(&self.path) else { return Activity::Busy };
        // Polling also makes the kernel deliver keys that are still in transit to the slave.
        let mut fds = [PollFd::new(slave.as_fd(), PollFlags::POLLIN)];
        sys::wait(&mut fds, Some(std::time::Instant::now()));
        if !self.keyboard.is_idle() || sys::is_ready(&fds[0]) {
            return Activity::Busy;
        }
        let ours = slave.metadata().ok().map(|metadata| FileId::of(&metadata));
        let group = self.foreground();
        let mut foreground = tree::descendants(self.keeper, &[]);
        foreground.retain(|process| {
            Some(process.group) == group && process.state != ProcessState::Stopped
        });
        let asleep = foreground.iter().filter(|process| process.state == ProcessState::Sleeping);
        let wait = asleep
            .map(|process| wait_of(process.pid, |file| file.is_dev_tty || Some(file) == ours))
            .max();
        let wait = wait.max(watchers(&slave, &foreground).first().map(|_| Wait::AmongOthers));
        let is_working = foreground.iter().any(|process| process.state == ProcessState::Running);
        // sudo reads keys the whole time, to relay them to a command that we cannot inspect. So its
        // reading does not show that input is wanted.
        let is_relayed = foreground.iter().any(|process| process.name == "sudo");
        let typing = terminal::input_modes(&slave);
        match wait.unwrap_or(Wait::No) {
            Wait::No => Activity::Busy,
            _ if typing.by_line && !typing.echoed => Activity::Password,
            _ if is_working => Activity::Busy,
            Wait::Only => Activity::Reading,
            _ if is_full_screen => Activity::FullScreen,
            Wait::Unknown if typing.by_line || is_relayed => Activity::Busy,
            Wait::AmongOthers if !typing.by_line => Activity::TakingKeys,
            Wait::AmongOthers | Wait::Unknown => Activity::Listening,
        }
    }
}

fn read_into(marks: &mut Marks, master: &File) -> Stop {
    // Not on the stack, where it would stay in memory for as long as the session's thread.
    let mut buffer = vec![0; TURN_BYTES];
    let (bytes, stop) = read_available(master, &mut buffer);
    marks.push(bytes);
    stop
}
