//! A known host's record, read as the change that `setup` makes to the host's settings.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::change::{Assignment, Change, SERVER_NAME};
use super::document::Document;
use super::error::{Objection, SetupError};
use super::files;
use crate::config::Config;
use crate::config::formats::Format;
use crate::config::hosts::location::{files_in, traces_of};
use crate::config::hosts::record::{EntryValue, KnownHost, ShellSetup};
use crate::config::hosts::variables::{OF_A_TERMINAL, Passing};
use crate::config::hosts::{self, Host, KNOWN_HOSTS};
use crate::failure::Failure;
use crate::options::values;
use crate::sys::program::is_executable;

/// A host that `setup` can configure. It is stored by its name.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Agent(&'static KnownHost);

impl PartialEq for Agent {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl TryFrom<String> for Agent {
    type Error = SetupError;

    fn try_from(name: String) -> Result<Self, SetupError> {
        hosts::known(&name).map(Self).ok_or(SetupError::UnknownAgent(name))
    }
}

impl From<Agent> for String {
    fn from(agent: Agent) -> Self {
        agent.name().to_owned()
    }
}

/// How the agent reaches tailcap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    /// Behind the agent's own shell tool, under its own rules and sandbox
    #[value(alias = "hook")]
    Shell,
    /// As an MCP server, beside the agent's own tools
    Mcp,
}

impl Route {
    pub const ALL: [Self; 2] = [Self::Shell, Self::Mcp];

    /// What tailcap is to the agent.
    pub fn role(self) -> &'static str {
        match self {
            Self::Shell => "its shell",
            Self::Mcp => "an MCP server",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Shell => "shell",
            Self::Mcp => "mcp",
        }
    }
}

impl Agent {
    pub fn all() -> impl Iterator<Item = Self> {
        KNOWN_HOSTS.iter().map(Self)
    }

    /// A program or a settings path which shows that this user has the agent. The program is never
    /// run.
    pub fn trace(self) -> Option<PathBuf> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let directories = std::env::split_paths(&path).filter(|directory| directory.is_absolute());
        let mut programs =
            directories.flat_map(|it| self.0.programs.iter().map(move |name| it.join(name)));
        let places = self.0.shell.iter().map(|shell| shell.locations).chain([self.0.mcp.locations]);
        programs
            .find(|it| is_executable(it))
            .or_else(|| places.flat_map(traces_of).find(|it| it.exists()))
    }

    pub fn name(self) -> &'static str {
        self.0.name
    }

    pub fn format(self) -> Format {
        self.0.format
    }

    /// Returns the user's settings files, the highest precedence first. The last is created if none
    /// exists.
    pub fn files(self, integration: Route) -> Option<Vec<PathBuf>> {
        let locations = match integration {
            Route::Shell => self.0.shell.as_ref()?.locations,
            Route::Mcp => self.0.mcp.locations,
        };
        files_in(locations)
    }

    pub(super) fn profile_in(self, config: &Config) -> Option<&Host> {
        config.host_named(self.name()).ok()
    }

    /// Returns the instruction file that the agent reads, or else the one to create.
    pub fn instruction_file(self) -> Option<PathBuf> {
        let setup = &self.0.instructions;
        let candidates = files_in(setup.locations)?;
        let is_blank =
            |file: &Path| matches!(files::read(file), Ok(Some(text)) if text.trim().is_empty());
        let is_read = |file: &&PathBuf| file.is_file() && !(setup.skips_empty && is_blank(file));
        candidates.iter().find(is_read).or(candidates.last()).cloned()
    }

    pub fn instruction_header(self) -> &'static str {
        self.0.instructions.header
    }

    /// Returns the file of another agent that this one reads while it has no instruction file of
    /// its own.
    pub fn borrowed_instruction_file(self) -> Option<PathBuf> {
        let borrowed = self.0.instructions.borrowed.as_ref()?;
        let is_on =
            |name: &&str| std::env::var(name).is_ok_and(|text| values::boolean(&text) == Ok(true));
        files_in(&[borrowed.location])?.pop().filter(|_| !borrowed.disabled_by.iter().any(is_on))
    }

    /// Returns how to make tailcap this agent's shell, or why that cannot be done. `is_routed`
    /// means that commands go to a sandbox or a socket.
    pub fn shell_setup(self, is_remote: bool) -> Result<&'static ShellSetup, Objection> {
        let setup = self.0.shell.as_ref().ok_or(Objection::NoSetting)?;
        setup
            .why_only_local
            .filter(|_| is_remote)
            .map_or(Ok(setup), |why| Err(Objection::OnlyLocal(why)))
    }

    /// The table of its MCP servers, and the keys of an entry that hold the program and, if apart,
    /// its arguments.
    pub fn mcp_keys(self) -> (&'static str, &'static str, Option<&'static str>) {
        let setup = &self.0.mcp;
        let arguments =
            setup.entry.iter().find(|(_, value)| matches!(value, EntryValue::Arguments));
        (setup.servers, setup.entry[0].0, arguments.map(|(key, _)| *key))
    }

    pub fn raised_cap(self) -> Option<(&'static str, u32)> {
        self.0.raised_cap
    }

    /// Returns the change that adds tailcap as an MCP server to `document`. `wanted` are the
    /// variables that the server is asked to send into a sandbox.
    pub fn mcp_change(
        self,
        program: &Path,
        arguments: &[PathBuf],
        wanted: &[String],
        document: &Document,
    ) -> Result<Change, Failure> {
        let setup = &self.0.mcp;
        let words = std::iter::once(program).chain(arguments.iter().map(PathBuf::as_path));
        let words: Vec<_> =
            words.map(|word| self.verbatim(word, setup.expands)).collect::<Result<_, _>>()?;
        let value = |value| match value {
            EntryValue::Program => json!(words[0]),
            EntryValue::Arguments => json!(words[1..]),
            EntryValue::ProgramAndArguments => json!(words),
            EntryValue::List(items) => json!(items),
            EntryValue::Text(text) => json!(text),
            EntryValue::True => json!(true),
        };
        let assign = |&(key, it): &(&str, _)| Assignment::new(None, key, value(it));
        let mut assignments: Vec<_> = setup.entry.iter().map(assign).collect();
        let present = |keys: &[&str]| document.get(&[&[setup.servers, SERVER_NAME], keys].concat());
        let is_free =
            |keys: &[&str], ours: &Value| present(keys).is_none_or(|theirs| theirs == ours);
        assignments
            .extend(setup.defaults.iter().map(assign).filter(|it| is_free(&[&it.key], &it.value)));
        let wanted = wanted.iter().map(String::as_str);
        match setup.variables {
            Passing::Inherited => {}
            Passing::ByName { key, own } => {
                let mut list =
                    present(&[key]).and_then(Value::as_array).cloned().unwrap_or_default();
                for name in
                    OF_A_TERMINAL.concat().into_iter().chain(own.iter().copied()).chain(wanted)
                {
                    if !list.iter().any(|listed| listed.get("name").unwrap_or(listed) == name) {
                        list.push(name.into());
                    }
                }
                assignments.push(Assignment::new(None, key, list.into()));
            }
            Passing::ByReference { table, names } => {
                let names = names.concat();
                let wanted = wanted.filter(|name| !names.contains(name));
                let refer = |name| Assignment::new(Some(table), name, format!("${name}").into());
                let references = names.iter().copied().chain(wanted).map(refer);
                assignments.extend(references.filter(|it| is_free(&[table, &it.key], &it.value)));
            }
        }
        Ok(Change::server(setup.servers, assignments))
    }

    /// Returns `word` as text. It is refused if it contains one of the markers that the agent
    /// `expands`.
    pub fn verbatim<'a>(self, word: &'a Path, expands: &[&str]) -> Result<&'a str, Failure> {
        let refuse = |why: String| {
            let word = crate::text::quote(word);
            Failure::from(SetupError::Unwritable {
                word: word.to_string(),
                agent: self.name().to_string(),
                why: why.to_string(),
            })
        };
        let text = word.to_str().ok_or_else(|| refuse("it is not UTF-8".to_owned()))?;
        match expands.iter().find(|mark| text.contains(**mark)) {
            Some(mark) => Err(refuse(format!("the agent would expand `{mark}`"))),
            None => Ok(text),
        }
    }

    /// `is_local` means that commands run with the server's own variables.
    pub fn mcp_cautions(self, is_local: bool) -> Vec<&'static str> {
        let passing = "Commands get your SSH agent and your proxies, which the agent would \
                       otherwise keep from them.";
        let passing =
            (is_local && !matches!(self.0.mcp.variables, Passing::Inherited)).then_some(passing);
        [Some(self.0.mcp.caution), passing, self.mcp_reminder()].into_iter().flatten().collect()
    }

    /// Which of its own protections do not cover commands that come over MCP.
    pub fn mcp_caution(self) -> &'static str {
        self.0.mcp.caution
    }

    pub fn mcp_reminder(self) -> Option<&'static str> {
        self.0.mcp.reminder
    }
}
