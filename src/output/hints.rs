//! Hints that say how to get the rest of an output, written so that the caller can use them
//! verbatim.

use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::text::quote;

/// How the caller reaches tailcap.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Hints {
    /// By shell commands. Both fields are already quoted.
    Shell {
        program: String,
        /// The flags that named this call's daemon and its caps, with a leading space.
        flags: String,
    },
    /// By MCP tool calls.
    Mcp {
        /// The same flags as for `Shell`, used in hints for commands that only a person can run.
        flags: String,
    },
    /// By standard shell commands, for a program that embeds the library and so has no `tailcap` to
    /// call.
    Coreutils,
}

impl Default for Hints {
    fn default() -> Self {
        Self::Shell { program: "tailcap".to_owned(), flags: String::new() }
    }
}

impl Hints {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// An argument to add to the same call: `--offset=2001`, or `offset=2001` over MCP.
    pub fn argument(&self, name: &str, value: impl Display) -> String {
        match self {
            Self::Shell { .. } | Self::Coreutils => format!("--{name}={value}"),
            Self::Mcp { .. } => format!("{name}={value}"),
        }
    }

    /// A switch to add to the same call, by its flag and by its name over MCP.
    pub fn switch(&self, flag: &str, name: &str) -> String {
        match self {
            Self::Shell { .. } | Self::Coreutils => flag.to_owned(),
            Self::Mcp { .. } => format!("{name}=true"),
        }
    }

    /// The sentence that leads to the next page.
    pub fn go_on(&self, offset: u64) -> String {
        format!("Use {} to continue.", self.argument("offset", offset))
    }

    /// How to run a command again with a pipe.
    pub fn with_pipe(&self) -> String {
        match self {
            Self::Shell { program, flags } => format!("{program} --pipe{flags} -c COMMAND"),
            Self::Mcp { .. } => self.argument("tty", false),
            Self::Coreutils => "--pipe".to_owned(),
        }
    }

    /// How to run a command again on a terminal.
    pub fn with_terminal(&self) -> String {
        match self {
            Self::Shell { program, flags } => format!("{program} --pipe=false{flags} -c COMMAND"),
            Self::Mcp { .. } | Self::Coreutils => self.switch("--pipe=false", "tty"),
        }
    }

    /// A whole call of `read`. `arguments` are `offset`, and then perhaps `limit` or `column`.
    pub fn read(&self, path: &Path, arguments: &[(&str, u64)]) -> String {
        let guard = if path.as_os_str().as_bytes().starts_with(b"-") { "./" } else { "" };
        let spelled = |&(name, value): &(&str, u64)| match (self, name) {
            (Self::Coreutils, "offset") => format!(" -n +{value}"),
            (Self::Coreutils, "limit") => format!(" | head -n {value}"),
            (Self::Coreutils, _) => format!(" | head -n 1 | tail -c +{value}"),
            (Self::Shell { .. } | Self::Mcp { .. }, _) => {
                format!(" {}", self.argument(name, value))
            }
        };
        let arguments: String = arguments.iter().map(spelled).collect();
        match self {
            Self::Shell { program, flags } => {
                format!("{program} read {guard}{}{arguments}{flags}", quote(path))
            }
            Self::Mcp { .. } => format!("read path={}{arguments}", json!(path.to_string_lossy())),
            Self::Coreutils => format!("tail <{}{arguments}", quote(path)),
        }
    }

    /// Returns the hints for a person, who uses a shell even when the agent uses MCP.
    pub fn for_a_person(&self) -> Self {
        match self {
            Self::Mcp { flags } => {
                Self::Shell { program: "tailcap".to_owned(), flags: flags.clone() }
            }
            Self::Shell { .. } | Self::Coreutils => self.clone(),
        }
    }

    /// A whole call of a session action. `rest` is its other arguments, for a shell and for MCP.
    pub fn session(&self, action: &str, name: &str, rest: [&str; 2]) -> String {
        match self {
            Self::Shell { program, flags } => {
                format!("{program} session {action} {}{flags}{}", quote(name), rest[0])
            }
            Self::Mcp { .. } => {
                format!("session action=\"{action}\" name={}{}", json!(name), rest[1])
            }
            Self::Coreutils => Self::default().session(action, name, rest),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn carried_flags_stand_before_a_programs_own_arguments() {
        let hints = Hints::Shell { program: "tailcap".to_owned(), flags: " --host=pi".to_owned() };
        assert_eq!(
            hints.session("start", "s", [" -- vim", ""]),
            "tailcap session start s --host=pi -- vim"
        );
    }

    #[test]
    fn a_path_is_never_taken_for_a_flag() {
        assert_eq!(
            Hints::default().read(Path::new("-x"), &[("offset", 3)]),
            "tailcap read ./-x --offset=3"
        );
    }
}
