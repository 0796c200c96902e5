//! The process that owns one session's processes. It adopts their orphans, so that none can escape,
//! and ends them all when its connection to the daemon closes, even if that is because the daemon
//! was killed.
//!
//! Its standard input leads to the daemon, its standard output is the file from which the shell
//! reads each command, and its standard error is the session's terminal.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;

use nix::poll::{PollFd, PollFlags};
use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};

use super::policy::Policy;
use super::session::ReportPipe;
use crate::failure::Failure;
use crate::options::OsText;
use crate::output::Exit;
use crate::protocol::wire::Wire;
use crate::protocol::{Caller, MAX_REQUEST_BYTES};
use crate::run;
use crate::session::shell::Shell;
use crate::sys::signals::{STOPPING, Signals};
use crate::sys::tree::{Process, Tree};
use crate::sys::{self, FileId, process};

const MOST_EXITS: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Program {
    /// A bash: this one, if it is a bash, and otherwise the one on `PATH`.
    Shell(OsText),
    Zsh(OsText),
    Other(Vec<OsText>),
}

impl Program {
    pub fn shell(&self) -> Option<Shell> {
        match self {
            Self::Shell(_) => Some(Shell::Bash),
            Self::Zsh(_) => Some(Shell::Zsh),
            Self::Other(_) => None,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct KeeperRequest {
    pub program: Program,
    pub caller: Caller,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum KeeperReport {
    /// Holds the program's pid and, for a shell, the path of the pipe for its reports.
    Started(i32, Option<String>),
    Failed(Failure),
    Ended(Exit),
    /// The last report of a keeper that was not killed.
    Finished(Remains),
}

/// What is known of a session's processes once they have been ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Remains {
    /// The pids of those that are still alive.
    pub survivors: Vec<i32>,
    /// Whether every process could be found.
    pub is_complete: bool,
    /// How the first of those that the keeper reaped came to end.
    pub exits: Vec<(i32, Exit)>,
}

impl Remains {
    pub fn new(survivors: &[Process], is_complete: bool) -> Self {
        Self {
            survivors: survivors.iter().map(|process| process.pid.as_raw()).collect(),
            is_complete,
            exits: Vec::new(),
        }
    }
}

fn is_posix_shell(program: &Path) -> bool {
    program
        .file_name()
        .is_some_and(|name| ["sh", "bash", "dash", "zsh"].iter().any(|shell| name == *shell))
}

fn command_of(program: &Program) -> Result<Command, Failure> {
    match program {
        Program::Other(argv) => match argv.split_first() {
            Some((shell, arguments)) if is_posix_shell(shell.as_path()) => {
                let mut command = run::program_command(&[shell])?;
                run::long_script::add_arguments(
                    &mut command,
                    &Vec::from_iter(arguments.iter().map(AsRef::as_ref)),
                )
                .map_err(Failure::cannot("pass so long a command to the shell"))?;
                Ok(command)
            }
            _ => run::program_command(argv),
        },
        Program::Zsh(zsh) => {
            let mut command = run::shell_command(zsh.as_path())?;
            command.args(Shell::Zsh.arguments());
            Ok(command)
        }
        Program::Shell(shell) => {
            let bash = Some(shell.as_path()).filter(|shell| {
                crate::command::Shell::of(shell) == Some(crate::command::Shell::Bash)
            });
            let mut command = run::shell_command(bash.unwrap_or(Path::new("bash")))?;
            // Bash truncates its history file at start-up, so keep it away from the user's.
            command.args(Shell::Bash.arguments()).env("HISTFILE", "/dev/null");
            Ok(command)
        }
    }
}

fn start(
    request: &KeeperRequest,
    policy: &Policy,
    tree: &Tree,
    terminal_id: Option<&Rc<FileId>>,
) -> Result<(nix::unistd::Pid, Signals), Failure> {
    policy.become_caller(&request.caller)?;
    let signals = Signals::catch(STOPPING.into_iter().chain([Signal::SIGCHLD]))
        .map_err(Failure::cannot("catch signals"))?;
    let terminal =
        || io::stderr().as_fd().try_clone_to_owned().map_err(Failure::cannot("open the terminal"));
    let mut command = command_of(&request.program)?;
    command.stdin(terminal()?).stdout(terminal()?);
    process::lead_terminal_session(&mut command);
    let child = policy
        .start_command(|| tree.spawn(&mut command, terminal_id))
        .map_err(|error| run::start_failure(&command, &error))?;
    Ok((child, signals))
}

pub fn keep(policy: &Policy) -> io::Result<()> {
    let mut daemon = Wire::of_helper(2 * MAX_REQUEST_BYTES)?;
    let Some(request) = daemon.receive::<KeeperRequest>(None)? else { return Ok(()) };
    let tree = Tree::begin();
    // Standard error keeps the terminal open for as long as we run.
    let terminal_id = sys::input_wait::own_file(io::stderr()).map(Rc::new);
    let reports = request.program.shell().map(|_| ReportPipe::new()).transpose();
    let reports = reports.map_err(Failure::cannot("make a pipe for the shell"));
    let (reports, (child, mut signals)) = match reports
        .and_then(|it| Ok((it, start(&request, policy, &tree, terminal_id.as_ref())?)))
    {
        Ok(started) => started,
        Err(failure) => return daemon.send(&KeeperReport::Failed(failure)),
    };
    // If the daemon is gone, the wait below sees that.
    let _ = daemon.send(&KeeperReport::Started(
        child.as_raw(),
        reports.as_ref().map(|pipe| pipe.path.clone()),
    ));
    let reap_and_report = |daemon: &mut Wire| {
        while let Some((pid, exit)) = process::reap() {
            if pid == child {
                let _ = daemon.send(&KeeperReport::Ended(exit));
            }
        }
    };
    loop {
        let mut fds =
            [daemon.as_fd(), signals.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        sys::wait(&mut fds, tree.follow());
        let is_disconnected = sys::is_ready(&fds[0]);
        if is_disconnected
            || signals.take().iter().any(|received| received.signal != Signal::SIGCHLD)
        {
            break;
        }
        reap_and_report(&mut daemon);
    }
    // HUP is sent as well, because an interactive shell ignores TERM.
    let exits = tree.end_and_wait(&[Signal::SIGTERM, Signal::SIGHUP]);
    let exits =
        exits.into_iter().take(MOST_EXITS).map(|(pid, exit)| (pid.as_raw(), exit)).collect();
    let survivors = tree.members();
    // A child that is not listed is one that we are not allowed to see.
    let is_complete = tree.is_complete() && !(survivors.is_empty() && process::has_children());
    let _ = daemon
        .send(&KeeperReport::Finished(Remains { exits, ..Remains::new(&survivors, is_complete) }));
    Ok(())
}
