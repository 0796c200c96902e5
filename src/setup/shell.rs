//! Which real shell an agent's commands get: the one that the user has, if that is bash or zsh.

use std::path::{Path, PathBuf};

use super::agents::Route;
use crate::command;
use crate::config::Config;
use crate::options::{Key, Tool};
use crate::sys::program::find_shell;
use crate::text::quote;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Bash,
    Zsh,
}

pub struct Choice {
    pub shell: Shell,
    pub remark: Option<Remark>,
}

/// `replaced` is the shell that the agent's own settings named, which counts for more than
/// `$SHELL`.
pub fn choose(way: Route, replaced: Option<PathBuf>) -> Choice {
    let config = Config::of_file().unwrap_or_default();
    if let Some(given) = config.given_value(Tool::Bash, Key::shell) {
        let shell = if command::Shell::of(&given.shell) == Some(command::Shell::Zsh) {
            Shell::Zsh
        } else {
            Shell::Bash
        };
        return Choice { shell, remark: None };
    }
    let login = std::env::var_os("SHELL").map(PathBuf::from);
    let own = replaced.into_iter().chain(login).find(|path| path.file_name().is_some());
    let Some(own) = own else { return Choice { shell: Shell::Bash, remark: None } };
    let remark = match command::Shell::of(&own) {
        Some(command::Shell::Bash) => None,
        Some(command::Shell::Other) | None => Some(Remark::Unsupported(own)),
        Some(command::Shell::Zsh) if way == Route::Mcp => Some(Remark::BashOverMcp(own)),
        Some(command::Shell::Zsh)
            if find_shell(Path::new("zsh")).or_else(|| find_shell(&own)).is_some() =>
        {
            return Choice { shell: Shell::Zsh, remark: Some(Remark::Zsh) };
        }
        Some(command::Shell::Zsh) => Some(Remark::NoZsh(own)),
    };
    Choice { shell: Shell::Bash, remark }
}

/// What the user is told about the choice. A path is that of their own shell.
pub enum Remark {
    Zsh,
    BashOverMcp(PathBuf),
    NoZsh(PathBuf),
    Unsupported(PathBuf),
}

impl Remark {
    pub fn is_warning(&self) -> bool {
        matches!(self, Self::NoZsh(_) | Self::Unsupported(_))
    }
}

impl std::fmt::Display for Remark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        const LOST: &str = "so its functions and aliases are missing, and they get only the \
            variables that the agent has";
        match self {
            Self::Zsh => f.write_str("Commands run in zsh, as your shell is zsh."),
            Self::BashOverMcp(path) => write!(
                f,
                "Your shell is {}, but the MCP tool `bash` runs commands in bash, without zsh's \
                 start-up files, {LOST}. For zsh, put shell = \"zsh\" in tailcap's config.toml.",
                quote(path)
            ),
            Self::NoZsh(path) => write!(
                f,
                "Warning: your shell is {}, but no zsh was found. Commands will run in bash.",
                quote(path)
            ),
            Self::Unsupported(path) => write!(
                f,
                "Warning: your shell is {}, and tailcap supports bash and zsh. Commands will run \
                 in bash, without your shell's start-up files, {LOST}.",
                quote(path)
            ),
        }
    }
}
