//! `-c` and `run`: in this process, or in the daemon that the caller named.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::config::{Config, Key, Route, Settings, Tool, Via};
use super::invocation::{Invocation, Kind};
use super::progress::Progress;
use super::{deliver_command, print, probes, remote};
use crate::daemon::protocol::Run;
use crate::tools::Failure;
use crate::tools::os_text::OsText;
use crate::tools::run::{self, Job, environment};

fn as_texts(arguments: &[OsString]) -> Option<Vec<OsText>> {
    Some(arguments.iter().map(OsText::of).collect())
}

/// A bash-style command line.
pub fn as_shell(invocation: Invocation) -> Result<u8, Failure> {
    let settings = Config::load(invocation.flags.clone())?.settings(Tool::Bash, Via::Shell);
    let Kind::Command { script } = invocation.kind else {
        check_real_shell(&invocation, &settings.route)?;
        return become_shell(&invocation.rest, &settings);
    };
    if settings.route != Route::Local {
        return remote::run(Run { shell_args: as_texts(&invocation.rest), ..Run::default() }, &settings);
    }
    if !wants_reply(&invocation, script) {
        return become_shell(&invocation.rest, &settings);
    }
    run_here(real_shell(&invocation.rest, &settings)?, &settings)
}

/// The first option of ours that the real shell cannot honour.
fn own_option(invocation: &Invocation) -> Option<&str> {
    let mut settings = invocation.flags.iter().map(|(setting, _)| setting);
    settings.find(|setting| setting.key != Key::Shell).map(|setting| setting.flag)
}

/// Not where another program takes the output: an outer tailcap's command, or a host that probes.
fn wants_reply(invocation: &Invocation, script: usize) -> bool {
    let Invocation { rest, as_shell, .. } = invocation;
    // Options of ours ask for a reply even in a nested call: a timeout must not be ignored.
    let is_nested = environment::is_nested() && own_option(invocation).is_none();
    let is_probe =
        *as_shell && rest.get(script).is_some_and(|script| probes::is_parsed_by_host(rest, script));
    !is_nested && !is_probe
}

/// Refuses a shell with no command where that would pass over the route or an option.
fn check_real_shell(invocation: &Invocation, route: &Route) -> Result<(), Failure> {
    if *route != Route::Local {
        return Err(Failure::own(format!(
            "a shell without -c, or with -i, would run outside{}, so nothing was run; use -c or a session",
            route.as_flag()
        )));
    }
    match own_option(invocation).filter(|_| !invocation.as_shell) {
        Some(flag) => Err(Failure::own(format!(
            "--{flag} needs -c COMMAND and no -i; for a script, use `run -- bash FILE`"
        ))),
        None => Ok(()),
    }
}

fn real_shell(arguments: &[OsString], settings: &Settings) -> Result<Command, Failure> {
    let mut command = run::shell_command(&settings.shell)?;
    command.args(arguments);
    Ok(command)
}

/// Returns only if that fails.
fn become_shell(arguments: &[OsString], settings: &Settings) -> Result<u8, Failure> {
    let mut command = real_shell(arguments, settings)?;
    let error = command.exec();
    Err(run::start_failure(&command, &error))
}

/// `tailcap run`.
pub fn program(argv: &[OsString], settings: &Settings) -> Result<u8, Failure> {
    match settings.route {
        Route::Local => run_here(run::program_command(argv)?, settings),
        _ => remote::run(Run { argv: as_texts(argv), ..Run::default() }, settings),
    }
}

fn run_here(command: Command, settings: &Settings) -> Result<u8, Failure> {
    let mut job = Job::start(command, settings.run.clone())?;
    let (mut progress, mut is_interrupted) = (Progress::new(settings), false);
    while !job.is_over() {
        if let Some(notice) = job.take_notice() {
            progress.erase();
            print::notice(&notice, settings.json);
        }
        progress.update(|| Some(job.totals()));
        for received in job.advance(&[], progress.next_update) {
            is_interrupted |= received.is_ctrl_c();
            job.pass_on(received);
        }
    }
    progress.erase();
    deliver_command(&job.finish(), is_interrupted, settings)
}
