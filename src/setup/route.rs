//! The change to an agent's settings that makes it start tailcap, as its shell or as an MCP server.

use std::path::{Path, PathBuf};

use super::agents::{Agent, Route};
use super::binary::{Binary, own_name};
use super::change::{Assignment, Change};
use super::document::Document;
use super::edit::{self, Edit};
use super::error::{SetupError, no_home};
use super::launcher::Launcher;
use super::records::Record;
use super::{hook, shell, start_up};
use crate::config::hosts::record::{Entrance, ShellSetup};
use crate::config::{Config, Via};
use crate::failure::Failure;
use crate::options::{Settings, Target, Tool};
use crate::text::quote;

pub struct Plan {
    pub edit: Edit,
    pub binary: Binary,
    pub launcher: Option<Launcher>,
    pub record: Record,
    pub shell_remark: Option<shell::Remark>,
    /// What the edit does, as it is shown.
    additions: String,
}

/// Returns a warning if the agent's shell and MCP server would disagree, with one sending commands
/// to a sandbox or socket and the other running them locally.
fn other_routes(new: &Record, records: &[Record]) -> String {
    let name = new.agent.name();
    let own_name = own_name();
    let mut cautions = String::new();
    for old in records {
        let is_other_route = old.agent == new.agent && old.way != new.way;
        let is_one_local = old.target_flags.is_empty() != new.target_flags.is_empty();
        if !is_other_route || !is_one_local || !old.is_in_force() {
            continue;
        }
        let local = if old.target_flags.is_empty() { old.way } else { new.way }.name();
        cautions += &format!(
            "{name} has tailcap by both routes, and commands via {local} run where the agent does. \
             To take that one back: {own_name} setup {name} --undo --via {local}\n"
        );
    }
    cautions
}

fn cautions(agent: Agent, integration: Route, target: &Target) -> String {
    let mut lines = Vec::new();
    let entrance = agent.shell_setup(false).map(|shell| &shell.entrance).ok();
    if integration == Route::Shell && entrance == Some(&Entrance::StartUpFile) {
        lines.push(
            "A command that gets a terminal, or that the model runs from a script, is left as \
                 it is."
                .to_owned(),
        );
    }
    if integration == Route::Mcp {
        lines.extend(agent.mcp_cautions(*target == Target::Local).into_iter().map(str::to_owned));
        lines.push(
            "The agent keeps its own shell tool, which tailcap does not cap by this route."
                .to_owned(),
        );
    }
    let place = match target {
        Target::Local => None,
        Target::Socket(path) => Some(format!("the daemon at {}", quote(path))),
        Target::Sandbox(name) if name.is_auto() => {
            Some("the sandbox of each project, which starts by itself".to_owned())
        }
        Target::Sandbox(name) => Some(format!("the sandbox {name}")),
    };
    if let Some(place) = place {
        let tools = if integration == Route::Mcp {
            "shell, read, write, edit"
        } else {
            "read, write, edit"
        };
        lines.push(format!(
            "Commands through tailcap run in {place}, and fail if it cannot be reached."
        ));
        lines.push(format!(
            "The agent's own built-in tools ({tools} and the rest) stay outside it."
        ));
        lines.push(format!("To check it: {} doctor{}", own_name(), target.as_flag()));
    }
    lines.push("No permission or approval setting is touched.\n".to_owned());
    lines.join("\n")
}

/// The host is named, since a client need not say who it is.
fn mcp_arguments(agent: Agent, settings: &Settings) -> Vec<PathBuf> {
    let mut arguments = vec!["mcp".into(), "--host".into(), agent.name().into()];
    match &settings.target {
        Target::Local => return arguments,
        Target::Socket(path) => arguments.extend(["--socket".into(), path.clone()]),
        Target::Sandbox(name) => arguments.extend(["--sandbox".into(), name.to_string().into()]),
    }
    if !settings.env.is_empty() {
        arguments.extend(["--env".into(), settings.env.join(",").into()]);
    }
    arguments
}

pub fn target_flags(settings: &Settings) -> String {
    let sent = settings
        .env
        .iter()
        .filter(|_| settings.target != Target::Local)
        .map(|name| format!(" --env={}", quote(name)));
    settings.target.as_flag() + &sent.collect::<String>()
}

/// The shell that the user had named in the agent's settings, before any change of ours.
fn users_shell(key: &[&str], document: &Document, earlier: Option<&Record>) -> Option<PathBuf> {
    match earlier {
        Some(earlier) => {
            let replaced: String =
                serde_json::from_str(earlier.change.replaced_main_value()?).ok()?;
            // An agent that has run bash since then goes back to zsh only if `$SHELL` says so.
            let has_zsh = earlier.change.main_value()?.ends_with("zsh");
            if has_zsh || !replaced.ends_with("zsh") { Some(replaced.into()) } else { None }
        }
        None => document.get(key)?.as_str().map(PathBuf::from),
    }
}

/// The key that raises the agent's caps, unless the user has set it.
fn raised_cap(
    agent: Agent,
    file: &Path,
    document: &Document,
    records: &[Record],
) -> Option<Assignment> {
    let (key, value) = agent.raised_cap()?;
    let is_from_setup = records.iter().any(|old| old.file == file && old.change.has_shared_key());
    let is_free = document.get(&[key]).is_none_or(|present| is_from_setup && *present == value);
    is_free.then(|| Assignment::shared(key, value.into()))
}

impl Plan {
    /// Without `shell`, the plan adds tailcap as an MCP server. `config` is the config file as it
    /// will be.
    pub fn new(
        agent: Agent,
        shell: Option<&ShellSetup>,
        settings: &Settings,
        config: &Config,
        records: &[Record],
    ) -> Result<Self, Failure> {
        let integration = if shell.is_some() { Route::Shell } else { Route::Mcp };
        let files = agent.files(integration).unwrap_or_default();
        let file = files.iter().find(|file| file.exists()).or(files.last()).ok_or_else(no_home)?;
        let (mut edit, document) = Edit::open(file, agent.format())?;

        let earlier = records
            .iter()
            .find(|old| old.is_for(file, integration) && old.change.is_in_force(&document));
        let entrance = shell.map(|shell| &shell.entrance);
        let binary = if entrance == Some(&Entrance::StartUpFile) {
            Binary::outside_projects()?
        } else {
            Binary::find()?
        };
        let expands = shell.map(|shell| shell.expands).unwrap_or_default();
        let mut launcher = None;
        let mut shell_remark = None;
        let mut change = match entrance {
            Some(Entrance::Setting { table, key, own_sandbox }) => {
                let real = shell::choose(
                    integration,
                    users_shell(&[table, &[*key][..]].concat(), &document, earlier),
                );
                shell_remark = real.remark;
                let launcher =
                    launcher.insert(Launcher::new(agent, &binary.path, real.shell, settings)?);
                let switched_on =
                    own_sandbox.filter(|switch| document.get(switch) == Some(&true.into()));
                if let Some(switch) = switched_on.filter(|_| settings.target != Target::Local) {
                    return Err(SetupError::TwoSandboxes {
                        agent: agent.name(),
                        key: switch.join("."),
                    }
                    .into());
                }
                if switched_on.is_some() && launcher.path != Path::new(&quote(&launcher.path)) {
                    return Err(SetupError::NeedsPlainPath {
                        agent: agent.name(),
                        path: quote(&launcher.path),
                    }
                    .into());
                }
                Change::setting(table, key, agent.verbatim(&launcher.path, expands)?)
            }
            Some(Entrance::StartUpFile) => {
                start_up::change(agent.verbatim(&start_up::path_for(file), expands)?, &document)
            }
            Some(Entrance::Hook) => {
                let settings =
                    config.settings_behind(agent.profile_in(config), Tool::Bash, Via::Shell);
                hook::change(agent, agent.verbatim(&binary.path, expands)?.as_ref(), &settings)
            }
            None => {
                shell_remark = shell::choose(integration, None).remark;
                agent.mcp_change(
                    &binary.path,
                    &mcp_arguments(agent, settings),
                    &settings.env,
                    &document,
                )?
            }
        };
        change.assignments.extend(raised_cap(agent, file, &document, records));
        let change = change.with_replaced_values(&document, earlier.map(|earlier| &earlier.change));
        if entrance == Some(&Entrance::StartUpFile) {
            launcher = Some(start_up::launcher(file, &binary.path, &change));
        }
        edit.after = Some(change.applied_to(&document).map_err(edit::refusal(file))?.text());

        let additions = change.additions_to(&document);
        let record = Record {
            agent,
            way: integration,
            file: file.clone(),
            made_file: earlier.map_or(edit.before.is_none(), |earlier| earlier.made_file),
            change,
            launcher: launcher.as_ref().map(|launcher| launcher.path.clone()),
            binary: binary.path.clone(),
            target_flags: target_flags(settings),
        };
        Ok(Self { edit, binary, launcher, record, shell_remark, additions })
    }

    /// Describes what the plan would change. The text is empty when there is nothing to do.
    pub fn shown(&self) -> String {
        let launcher = self.launcher.as_ref().and_then(Launcher::pending).unwrap_or_default();
        self.binary.pending().unwrap_or_default() + &launcher + &self.edit.shown(&self.additions)
    }

    /// What the user should know about where commands will run. `records` are the earlier ones.
    pub fn cautions(&self, target: &Target, records: &[Record]) -> String {
        let Record { agent, way, file, .. } = &self.record;
        let was_remote = |old: &&Record| old.is_for(file, *way) && !old.target_flags.is_empty();
        let dropped = records.iter().find(was_remote).filter(|_| *target == Target::Local);
        let dropped = dropped.map(|old| {
            format!("This drops{}: commands will run where the agent does.\n", old.target_flags)
        });
        let shell =
            self.shell_remark.as_ref().map(|remark| format!("{remark}\n")).unwrap_or_default();
        shell
            + &other_routes(&self.record, records)
            + &dropped.unwrap_or_default()
            + &cautions(*agent, *way, target)
    }
}
