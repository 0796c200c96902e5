//! Talking to the user's systemd manager through `systemctl` and `systemd-run`.

use std::io::{self, ErrorKind};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use super::error::{CallFailed, SandboxError};
use super::places;
use crate::failure::Failure;

/// Longer than systemd's own 90-second limit for a job, so that systemd's error is the one
/// reported.
const TIMEOUT: Duration = Duration::from_secs(100);

/// The statuses of systemd.exec(5) for a failure to set up a user, network, IPC or mount namespace.
const NAMESPACE_FAILURES: [&str; 4] = ["217", "218", "225", "226"];

/// Proof that the user's systemd manager is reachable.
pub struct Manager(());

impl Manager {
    pub fn reach() -> Result<Self, Failure> {
        systemctl(&["show", "--property=Version"])
            .map(|_| Self(()))
            .map_err(|reason| Failure::from(SandboxError::NoManager { reason }))
    }

    pub fn start(&self, unit: &str, arguments: &[String]) -> Result<(), Failure> {
        let started = call(Command::new("systemd-run").args(["--user", "--quiet"]).args(arguments));
        // systemd-run waits only for the socket unit, so the service is started and waited for
        // here.
        let started = started.and_then(|_| systemctl(&["start", &format!("{unit}.service")]));
        started
            .map(drop)
            .map_err(|reason| self.why_it_failed(unit).unwrap_or(SandboxError::Call(reason)).into())
    }

    /// Returns once the units' processes are gone and their name is free.
    pub fn stop(&self, unit: &str) -> Result<(), Failure> {
        // The names are written as globs, because a glob may match nothing but an unknown unit's
        // name is an error.
        let units = [format!("{unit}.socke[t]"), format!("{unit}.servic[e]")];
        let apply = |verb| systemctl(&[verb, &units[0], &units[1]]);
        let stopped = apply("stop").and_then(|_| apply("reset-failed"));
        stopped.map(drop).map_err(|reason| {
            Failure::from(SandboxError::CannotStop { unit: unit.to_string(), reason })
        })
    }

    /// Explains why the service failed. Returns `None` unless it has ended with an error.
    pub fn why_it_failed(&self, unit: &str) -> Option<SandboxError> {
        let service = format!("{unit}.service");
        let status = systemctl(&["show", "--value", "--property=ExecMainStatus", &service]).ok()?;
        let status = status.trim().to_owned();
        match status.as_str() {
            "" | "0" => None,
            code if NAMESPACE_FAILURES.contains(&code) => {
                Some(SandboxError::NoNamespaces { status, service })
            }
            _ => Some(SandboxError::DaemonEnded { status, service }),
        }
    }
}

fn systemctl(arguments: &[&str]) -> Result<String, CallFailed> {
    call(Command::new("systemctl").arg("--user").args(arguments))
}

/// Runs a program, and returns what it printed or why it failed.
fn call(command: &mut Command) -> Result<String, CallFailed> {
    let program = command.get_program().to_string_lossy().into_owned();
    match output_with_timeout(command.env("XDG_RUNTIME_DIR", places::user_runtime())) {
        Ok(output) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
        Ok(output) => Err(CallFailed::Failed { program, reason: error_text(&output) }),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(CallFailed::NotInstalled(program)),
        Err(error) => Err(CallFailed::Failed { program, reason: crate::sys::reason(&error) }),
    }
}

pub fn error_text(output: &Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    if stderr.trim().is_empty() { output.status.to_string() } else { stderr.trim().to_owned() }
}

/// Like [`Command::output`], but kills the program if it has not finished within [`TIMEOUT`].
pub fn output_with_timeout(command: &mut Command) -> io::Result<Output> {
    let child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let pid = nix::unistd::Pid::from_raw(child.id().cast_signed());
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(child.wait_with_output()))?;
    receiver.recv_timeout(TIMEOUT).unwrap_or_else(|_| {
        let _ = nix::sys::signal::kill(pid, nix::sys::signal::Signal::SIGKILL);
        Err(io::Error::new(
            ErrorKind::TimedOut,
            format!("no answer in {} seconds", TIMEOUT.as_secs()),
        ))
    })
}
