//! A bash-style command line: `-c` makes a reply, and anything else becomes the real shell.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;

use super::carried_directory::DirectoryFile;
use super::error::UsageError;
use super::invocation::{Invocation, Kind};
use super::reply;
use crate::command::Shell;
use crate::config::{Config, Via, hosts};
use crate::failure::Failure;
use crate::options::{Key, Op, OsText, RunRequest, Settings, Target, Tool};
use crate::run;
use crate::run::nesting::Between;
use crate::{client, sandbox, sys};

pub fn run(mut invocation: Invocation) -> Result<u8, Failure> {
    let config = Config::load_for_calls(invocation.flags.clone())?;
    let mut settings = config.settings(Tool::Bash, Via::Shell);
    if invocation.as_zsh && config.origin(Tool::Bash, Key::shell).is_none() {
        settings.shell = users_zsh();
    }
    let Kind::Command { script } = invocation.kind else {
        check_real_shell(&invocation, &settings.target)?;
        return become_shell(&invocation.rest, &settings);
    };
    let is_hosts_call_to_daemon = invocation.as_shell && settings.target != Target::Local;
    let last_script = invocation.rest.get_mut(script..).filter(|rest| rest.len() == 1);
    let directory_file = last_script
        .filter(|_| is_hosts_call_to_daemon)
        .and_then(|rest| DirectoryFile::take_from(&mut rest[0]));
    let shell_args = Some(invocation.rest.iter().map(OsText::of).collect());
    let request = RunRequest { shell_args, ..RunRequest::default() };
    if let Some(file) = directory_file {
        return call_carrying_directory(request, &file, &settings);
    }
    let op = Op::Run(request);
    if client::runs_here(&op, &settings.target).is_some()
        && !wants_reply(&invocation, script, &config)
    {
        return become_shell(&invocation.rest, &settings);
    }
    reply::call(op, &settings, None)
}

fn call_carrying_directory(
    mut request: RunRequest,
    file: &DirectoryFile,
    settings: &Settings,
) -> Result<u8, Failure> {
    request.reports_cwd = true;
    if matches!(&settings.target, Target::Sandbox(name) if name.is_auto()) {
        // A command has chosen our directory, so that must not choose the sandbox.
        request.cwd = Some(OsText::of(sandbox::enter_parents_directory()?));
    }
    reply::call_then(Op::Run(request), settings, None, |details| {
        file.write(details);
    })
}

/// The zsh in `$SHELL`, or else the one on `PATH`. An agent may have put tailcap itself in that
/// variable.
fn users_zsh() -> OsText {
    let is_real_zsh = |path: &OsString| {
        Shell::of(path) == Some(Shell::Zsh) && sys::program::find_shell(path.as_ref()).is_some()
    };
    OsText::of(std::env::var_os("SHELL").filter(is_real_zsh).unwrap_or_else(|| "zsh".into()))
}

/// The first option of ours that the real shell cannot honour.
fn own_option(invocation: &Invocation) -> Option<String> {
    let mut settings = invocation.flags.iter().map(|(setting, _)| setting);
    settings.find(|setting| setting.key != Key::shell).map(|setting| setting.flag())
}

/// Whether to make a reply. None is wanted when another program consumes the output: a command that
/// runs under an outer tailcap, or a host that is probing its shell.
fn wants_reply(invocation: &Invocation, script: usize, config: &Config) -> bool {
    let Invocation { rest, as_shell, .. } = invocation;
    // Options of ours ask for a reply even in a nested call: a timeout must not be ignored.
    let is_nested = own_option(invocation).is_none()
        && match config.between() {
            Some(Between::Nothing) => true,
            // tmux starts each window's program through `$SHELL`, and scripts there use it as they
            // do elsewhere.
            Some(Between::Multiplexer) => *as_shell || is_called_as_shell_variable(),
            Some(Between::Agent) | None => false,
        };
    let is_probe =
        *as_shell && rest.get(script).is_some_and(|script| hosts::is_parsed_by_host(rest, script));
    if is_nested || is_probe {
        let reader = if is_nested { "an outer tailcap call" } else { "the host itself" };
        tracing::debug!("no reply is made, since {reader} reads the output");
    }
    !is_nested && !is_probe
}

/// Whether `$SHELL` is what started this process. tmux gives its shell only the file's name, and a
/// terminal.
fn is_called_as_shell_variable() -> bool {
    let Some((called, shell)) = std::env::args_os().next().zip(std::env::var_os("SHELL")) else {
        return false;
    };
    called == shell
        || (Path::new(&shell).file_name() == Some(&called)
            && sys::process::leads_terminal_session())
}

/// Refuses to become the real shell if that would bypass a sandbox or socket, or ignore one of our
/// options.
fn check_real_shell(invocation: &Invocation, target: &Target) -> Result<(), Failure> {
    if *target != Target::Local {
        return Err(UsageError::ShellOutsideDaemon { flag: target.as_flag() }.into());
    }
    match own_option(invocation).filter(|_| !invocation.as_shell) {
        Some(flag) => Err(UsageError::NeedsCommand { flag }.into()),
        None => Ok(()),
    }
}

/// Replaces this process with the real shell. Returns only if that fails.
fn become_shell(arguments: &[OsString], settings: &Settings) -> Result<u8, Failure> {
    let mut command = run::shell_command(settings.shell.as_path())?;
    let error = command.args(arguments).exec();
    Err(run::start_failure(&command, &error))
}
