//! One-shot commands: the engine behind `-c` and `run`, in the caller's process or in a worker.

pub mod drainer;
pub mod editor;
pub mod environment;
mod error;
pub mod filter;
mod job;
mod keyboard;
pub mod long_script;
pub mod nesting;
mod notices;
mod reader;
mod terminal;

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

pub use self::error::{helper_failure, start_failure};
pub use self::job::Job;

use self::error::RunError;
use crate::command::CommandLine;
use crate::failure::Failure;
use crate::options::{RunRequest, Settings};
use crate::sys;
use crate::text::quote;

/// The process that a request asks for.
pub fn command_of(request: &RunRequest, settings: &Settings) -> Result<Command, Failure> {
    let shell = || shell_command(settings.shell.as_path());
    let (mut command, arguments) = match (&request.command, &request.shell_args, &request.argv) {
        (Some(script), None, None) => {
            (shell()?, vec!["-c".as_ref(), "--".as_ref(), script.0.as_os_str()])
        }
        (None, Some(arguments), None) => (shell()?, arguments.iter().map(AsRef::as_ref).collect()),
        (None, None, Some(argv)) => (program_command(argv)?, Vec::new()),
        _ => return Err(RunError::NotOneCommand.into()),
    };
    let argv = std::iter::once(command.get_program())
        .chain(command.get_args())
        .chain(arguments.iter().copied());
    settings.refuse_markers(&CommandLine::of_program(argv, settings.shell.as_path()))?;
    long_script::add_arguments(&mut command, &arguments)
        .map_err(Failure::cannot("pass so long a command to the shell"))?;
    Ok(command)
}

/// Builds the command for the real shell, with the `argv[0]` that it would have without tailcap.
pub fn shell_command(shell: &Path) -> Result<Command, Failure> {
    let found =
        sys::program::find_shell(shell).ok_or_else(|| RunError::NoShell { shell: quote(shell) })?;
    let mut command = Command::new(found);
    command.arg0(shell);
    sys::signals::inherit_ignored_pipe(&mut command);
    Ok(command)
}

/// A program and its arguments, with no shell.
pub fn program_command(argv: &[impl AsRef<OsStr>]) -> Result<Command, Failure> {
    let (program, arguments) = argv.split_first().ok_or(RunError::NoProgram)?;
    let mut command = Command::new(program);
    command.args(arguments);
    sys::signals::inherit_ignored_pipe(&mut command);
    sys::process::exec_like_a_shell(&mut command);
    Ok(command)
}
