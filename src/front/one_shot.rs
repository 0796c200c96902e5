//! `-c` and `run`: in this process, or in the daemon that the caller named.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use super::config::{Config, Route, Settings, Tool, Via};
use super::invocation::{Invocation, Kind};
use super::watch::Watch;
use super::{deliver, probes};
use crate::tools::Failure;
use crate::tools::run::{self, Job, environment};

/// A TERM this long after the first is a second request, not the same one by another path.
const INSISTING_AFTER: Duration = Duration::from_secs(1);

/// A bash-style command line.
pub fn as_shell(invocation: Invocation) -> Result<u8, Failure> {
    let Invocation { kind, flags, rest, as_shell } = invocation;
    // Options of ours ask for a reply even in a nested call: a timeout must not be ignored.
    let is_nested = environment::is_nested() && flags.iter().all(|(setting, _)| setting.flag == "shell");
    let settings = Config::load(flags)?.settings(Tool::Bash, Via::Shell);
    let wants_reply = match kind {
        Kind::Command { script } => {
            let is_probe =
                as_shell && rest.get(script).is_some_and(|script| probes::is_parsed_by_host(&rest, script));
            !is_nested && !is_probe
        }
        _ => false,
    };
    if settings.route != Route::Local {
        return Err(Failure::own("ROUTE"));
    }
    let mut command = run::shell_command(&settings.shell)?;
    command.args(&rest);
    if wants_reply {
        return run_here(command, &settings);
    }
    let error = command.exec();
    Err(run::start_failure(&command, &error))
}

/// `tailcap run`.
pub fn program(argv: &[OsString], settings: &Settings) -> Result<u8, Failure> {
    run_here(run::program_command(argv)?, settings)
}

fn run_here(command: Command, settings: &Settings) -> Result<u8, Failure> {
    let mut job = Job::start(command, settings.run.clone())?;
    let mut watch = Watch::new(settings);
    let mut first_term = None;
    while !job.is_over() {
        for received in job.advance(&[], Some(job.started + watch.next_update())) {
            job.pass_on(received);
            if received.signal == Signal::SIGTERM {
                watch.expect_kill(job.elapsed());
                if first_term.get_or_insert_with(Instant::now).elapsed() > INSISTING_AFTER {
                    job.end();
                }
            }
        }
        watch.update(&mut job);
    }
    watch.erase_progress();
    deliver(&job.finish(), Tool::Bash, settings)
}
