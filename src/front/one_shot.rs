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
    let Invocation { kind, flags, rest, as_shell } = invocation;
    // Options of ours ask for a reply even in a nested call: a timeout must not be ignored.
    let own_option = flags.iter().map(|(setting, _)| *setting).find(|setting| setting.key != Key::Shell);
    let is_nested = environment::is_nested() && own_option.is_none();
    let settings = Config::load(flags)?.settings(Tool::Bash, Via::Shell);
    let wants_reply = match (&settings.route, kind) {
        (Route::Local, Kind::Command { script }) => {
            let is_probe =
                as_shell && rest.get(script).is_some_and(|script| probes::is_parsed_by_host(&rest, script));
            !is_nested && !is_probe
        }
        (Route::Local, _) => match own_option.filter(|_| !as_shell) {
            Some(option) => {
                return Err(Failure::own(format!(
                    "--{} needs -c COMMAND and no -i; for a script, use `run -- bash FILE`",
                    option.flag
                )));
            }
            None => false,
        },
        (_, Kind::Command { .. }) => {
            return remote::run(Run { shell_args: as_texts(&rest), ..Run::default() }, &settings);
        }
        (route, _) => {
            return Err(Failure::own(format!(
                "a shell without -c, or with -i, would run outside{}, so nothing was run; use -c or a session",
                route.as_flag()
            )));
        }
    };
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
        progress.update(|| Some(job.capture.totals()));
        for received in job.advance(&[], progress.next_update) {
            is_interrupted |= received.is_ctrl_c();
            job.pass_on(received);
        }
    }
    progress.erase();
    deliver_command(&job.finish(), is_interrupted, settings)
}
