//! One-shot commands: the engine behind `-c` and `run`, in the caller's process or in a worker.

pub mod drainer;
pub mod editor;
pub mod environment;
mod error;
pub mod filter;
mod job;
mod keyboard;
mod live;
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
pub use self::job::{Job, Launch};

use self::error::RunError;
use crate::command::{CommandLine, Shell, has};
use crate::failure::Failure;
use crate::options::{RunRequest, Settings};
use crate::sys;
use crate::text::quote;
use crate::upstream::Taps;

/// The process that a request asks for.
pub fn launch_of(request: &RunRequest, settings: &Settings) -> Result<Launch, Failure> {
    let shell = || shell_command(settings.shell.as_path());
    let (mut command, mut arguments) = match (&request.command, &request.shell_args, &request.argv)
    {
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
    let line = CommandLine::of_program(argv, settings.shell.as_path());
    settings.refuse_markers(&line)?;
    let mut taps = Taps::default();
    let script;
    if let Some(at) = plain_script_at(&arguments)
        && matches!(Shell::of(&settings.shell), Some(Shell::Bash | Shell::Zsh))
    {
        (script, taps) = Taps::open(arguments[at], settings);
        arguments[at] = &script;
    }
    long_script::add_arguments(&mut command, &arguments)
        .map_err(Failure::cannot("pass so long a command to the shell"))?;
    Ok(Launch { command, line, taps })
}

/// Where the script is among a shell's arguments, unless a flag could make the shell print it or
/// read it in another way.
fn plain_script_at(arguments: &[&OsStr]) -> Option<usize> {
    let is_plain = |word: &&&OsStr| {
        let word = word.to_str().unwrap_or_default();
        let letters = word.strip_prefix('-').filter(|it| !it.is_empty());
        has("-- --login --norc --noprofile pipefail errexit nounset", word)
            || letters.is_some_and(|letters| letters.chars().all(|letter| "cleuo".contains(letter)))
    };
    let at = arguments.iter().take_while(is_plain).count();
    let has_c = arguments[..at]
        .iter()
        .any(|it| it.to_str().is_some_and(|it| !it.starts_with("--") && it.contains('c')));
    let is_script = arguments.get(at).is_some_and(|it| !it.as_encoded_bytes().starts_with(b"-"));
    (has_c && is_script).then_some(at)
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
