//! Why a command can fail to start.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::failure::Failure;
use crate::failure::Reason;
use crate::output::status;
use crate::sys;
use crate::text::{quote, seconds};

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("run takes one of command, shell_args and argv")]
    NotOneCommand,
    #[error("cannot find the shell {shell}; name a real one with --shell PATH")]
    NoShell { shell: String },
    #[error("no program was named")]
    NoProgram,
    #[error("{0}: command not found")]
    NotFound(String),
    #[error("{0}: its interpreter or loader was not found")]
    NoInterpreter(String),
    #[error("{program}: {reason}")]
    NotExecutable { program: String, reason: String },
    #[error(
        "cannot start {0}: out of tasks: the limit on processes is reached; end some and try again"
    )]
    OutOfTasks(String),
    #[error("cannot start {program}: {reason}")]
    CannotStart { program: String, reason: String },
    #[error("the editor {editor} was ended after {}, since nobody can use it here. To accept git's \
             text, put GIT_EDITOR=true before the command; to run an editor for as long as it \
             takes, name it there", seconds(*after))]
    EditorTimedOut { editor: String, after: Duration },
}

impl Reason for RunError {
    fn status(&self) -> u8 {
        match self {
            Self::NotFound(_) | Self::NoInterpreter(_) => status::NOT_FOUND,
            Self::NotExecutable { .. } => status::NOT_EXECUTABLE,
            Self::NotOneCommand
            | Self::NoShell { .. }
            | Self::NoProgram
            | Self::OutOfTasks(_)
            | Self::CannotStart { .. }
            | Self::EditorTimedOut { .. } => status::OWN_FAILURE,
        }
    }
}

/// Why a program did not start, with the status that bash gives for it.
#[expect(clippy::wildcard_enum_match_arm, reason = "bash gives one status for all other errors")]
pub fn start_failure(command: &Command, error: &io::Error) -> Failure {
    let program = quote(command.get_program());
    let reason = sys::reason(error);
    Failure::from(match error.kind() {
        ErrorKind::NotFound
            if program.contains('/') && Path::new(command.get_program()).exists() =>
        {
            RunError::NoInterpreter(program)
        }
        ErrorKind::NotFound => RunError::NotFound(program),
        ErrorKind::WouldBlock => RunError::OutOfTasks(program),
        _ if matches!(
            error.raw_os_error(),
            Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM) | None
        ) =>
        {
            RunError::CannotStart { program, reason }
        }
        _ => RunError::NotExecutable { program, reason },
    })
}

/// Why a helper process did not start.
pub fn helper_failure(error: &io::Error) -> Failure {
    let program = "a process".to_owned();
    if error.kind() == ErrorKind::WouldBlock {
        return RunError::OutOfTasks(program).into();
    }
    RunError::CannotStart { program, reason: sys::reason(error) }.into()
}
