//! Talking to the user's systemd manager through `systemctl` and `systemd-run`.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use super::error::{CallFailed, SandboxError};
use super::places;
use super::plan::{DEFAULT_MEMORY, DEFAULT_TASKS, Plan};
use crate::failure::Failure;
use crate::sys::helper::Helper;
use crate::sys::program::is_executable;

/// Longer than systemd's own 90-second limit for a job, so that systemd's error is the one
/// reported.
pub const TIMEOUT: Duration = Duration::from_secs(100);

/// `PATH` is not searched, since it may lead into a workspace.
const PROGRAM_DIRECTORIES: [&str; 3] = ["/usr/bin", "/bin", "/run/current-system/sw/bin"];

/// TERM goes to the warden alone, which ends the commands and lets their logs be flushed. A command
/// that runs out of memory is killed alone, and does not swap first.
const SETTINGS: [&str; 5] =
    ["Type=exec", "KillMode=mixed", "TimeoutStopSec=15", "OOMPolicy=continue", "MemorySwapMax=0"];

/// Proof that the user's systemd manager is reachable. It holds the directory of systemd's
/// programs.
pub struct Manager(PathBuf);

impl Manager {
    pub fn reach() -> Option<Self> {
        let listens = ["systemd/private", "bus"]
            .iter()
            .any(|socket| places::user_runtime().join(socket).exists());
        let directory = PROGRAM_DIRECTORIES
            .map(Path::new)
            .into_iter()
            .find(|directory| is_executable(&directory.join("systemd-run")));
        let manager = Self(directory.filter(|_| listens)?.to_owned());
        manager.call("systemctl", &["show", "--property=Version"]).ok().map(|()| manager)
    }

    /// Starts the warden as a transient unit, which gives the sandbox its limits.
    pub fn start(&self, plan: &Plan, starter: &Path) -> Result<(), Failure> {
        let program = std::env::current_exe().map_err(Failure::cannot("find this program"))?;
        let own = [
            format!("Description=tailcap sandbox {}", plan.name),
            format!("MemoryMax={}", plan.request.memory.unwrap_or(DEFAULT_MEMORY)),
            format!("TasksMax={}", plan.request.tasks.unwrap_or(DEFAULT_TASKS)),
        ];
        let mut arguments = vec![
            "--quiet".to_owned(),
            "--collect".to_owned(),
            format!("--unit={}", plan.name.unit()),
        ];
        arguments.extend(
            SETTINGS
                .map(str::to_owned)
                .iter()
                .chain(&own)
                .map(|setting| format!("--property={setting}")),
        );
        arguments.extend(["--".to_owned(), program.to_string_lossy().into_owned()]);
        arguments.extend(Helper::Warden.arguments().map(str::to_owned));
        arguments.push(starter.to_string_lossy().replace('$', "$$"));
        self.call("systemd-run", &arguments).map_err(|reason| SandboxError::Call(reason).into())
    }

    /// Returns once the unit's processes are gone and its name is free.
    pub fn stop(&self, unit: &str) -> Result<(), Failure> {
        // A glob may match nothing, where an unknown unit's name is an error.
        let service = format!("{unit}.servic[e]");
        let stopped = self
            .call("systemctl", &["stop", &service])
            .and_then(|()| self.call("systemctl", &["reset-failed", &service]));
        stopped.map_err(|reason| SandboxError::CannotStop { unit: unit.to_owned(), reason }.into())
    }

    fn call(
        &self,
        program: &str,
        arguments: &[impl AsRef<std::ffi::OsStr>],
    ) -> Result<(), CallFailed> {
        let mut command = Command::new(self.0.join(program));
        command.arg("--user").args(arguments).env("XDG_RUNTIME_DIR", places::user_runtime());
        let reason = match output_within(&mut command, TIMEOUT) {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => error_text(&output),
            Err(error) => crate::sys::reason(&error),
        };
        Err(CallFailed { program: program.to_owned(), reason })
    }
}

pub fn error_text(output: &Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    if stderr.trim().is_empty() { output.status.to_string() } else { stderr.trim().to_owned() }
}

/// Like [`Command::output`], but kills the program if it has not finished in time.
pub fn output_within(command: &mut Command, timeout: Duration) -> io::Result<Output> {
    let child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let pid = crate::sys::process::pid_of(&child);
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(child.wait_with_output()))?;
    receiver.recv_timeout(timeout).unwrap_or_else(|_| {
        let _ = nix::sys::signal::kill(pid, nix::sys::signal::Signal::SIGKILL);
        Err(io::Error::new(
            ErrorKind::TimedOut,
            format!("no answer in {} seconds", timeout.as_secs()),
        ))
    })
}
