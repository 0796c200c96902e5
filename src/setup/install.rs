//! Showing and making the changes that put tailcap behind an agent.

use std::path::PathBuf;

use super::agents::{Agent, Route};
use super::binary::{self, own_name};
use super::edit::{Edit, backup_note};
use super::error::SetupError;
use super::launcher::Launcher;
use super::records::{self, Record, Records};
use super::{files, found, installed, instructions, preset, route, stray_backups};
use crate::config::hosts::record::{Entrance, ShellSetup};
use crate::failure::Failure;
use crate::options::{Preset, Settings, Target};
use crate::text::quote;

/// What the command line asked for. `None` leaves the choice to setup.
#[derive(Clone, Copy)]
pub struct Choices {
    pub integration: Option<Route>,
    pub preset: Option<Preset>,
    pub instructions: bool,
}

impl Choices {
    /// The flags that make these choices, each with a leading space.
    pub(super) fn as_flags(self) -> String {
        let flags = [
            self.integration.map(|way| format!(" --via {}", way.name())),
            self.preset.map(|preset| format!(" --preset {preset}")),
            self.instructions.then(|| " --instructions".to_owned()),
        ];
        flags.into_iter().flatten().collect()
    }

    /// An agent that has only the MCP route keeps it.
    pub(super) fn keeping_route_of(mut self, agent: Agent, records: &[Record]) -> Self {
        let in_force: Vec<_> =
            records.iter().filter(|it| it.agent == agent && it.is_in_force()).collect();
        if !in_force.is_empty() && in_force.iter().all(|it| it.way == Route::Mcp) {
            self.integration.get_or_insert(Route::Mcp);
        }
        self
    }

    /// How to make tailcap the agent's shell, or `None` if it is to be an MCP server.
    pub(super) fn shell_of(
        self,
        agent: Agent,
        target: &Target,
    ) -> Result<Option<&'static ShellSetup>, Failure> {
        match (self.integration, agent.shell_setup(*target != Target::Local)) {
            (Some(Route::Shell), Err(objection)) => {
                Err(SetupError::NoShellRoute { agent: agent.name(), objection }.into())
            }
            (Some(Route::Mcp), _) | (None, Err(_)) => Ok(None),
            (Some(Route::Shell) | None, Ok(shell)) => Ok(Some(shell)),
        }
    }
}

/// Plans the changes, and makes them if `write` is set. Returns the report to print.
pub fn install(
    agent: Agent,
    choices: Choices,
    settings: &Settings,
    write: bool,
) -> Result<String, Failure> {
    let name = agent.name();
    choices.shell_of(agent, &settings.target)?;
    let _lock = if write { Some(records::lock()?) } else { None };
    let records = found::load()?;
    let moved = if write { stray_backups::gather(&records)? } else { String::new() };
    // For an agent with a setting for its shell, naming it means that route.
    let has_setting =
        agent.shell_setup(false).is_ok_and(|it| matches!(it.entrance, Entrance::Setting { .. }));
    let kept = if has_setting { choices } else { choices.keeping_route_of(agent, &records.routes) };
    let shell = kept.shell_of(agent, &settings.target)?;
    let preset = preset::Plan::new(agent, choices.preset, &records.presets)?;
    let route = route::Plan::new(agent, shell, settings, &preset.config, &records.routes)?;
    let added_for = choices.instructions.then_some(route.record.way);
    let instructions =
        instructions::Plan::new(&route.record, added_for, &preset.config, &records.instructions)?;

    let role = route.record.way.role();
    let already = format!("{name} already has tailcap as {role}, in {}.", quote(&route.edit.path));
    let cautions = route.cautions(&settings.target, &records.routes);
    let better = installed::better_route(&route.record, &records.routes)
        .filter(|_| choices.integration.is_none());
    let better = better.map(|advice| advice + "\n").unwrap_or_default();
    let remarks = format!(
        "{}{}{cautions}{better}{}",
        preset.remarks,
        instructions.remarks,
        instructions.advice(agent, route.record.way)
    );
    let shown = route.shown() + &preset.shown() + &instructions.shown();
    if shown.is_empty() {
        return Ok(format!("{moved}{already} Nothing was changed.\n{remarks}"));
    }
    let title = if route.shown().is_empty() {
        format!("{already} This changes the rest:")
    } else {
        format!("This gives {name} tailcap as {role}:")
    };
    let outcome = if write {
        let backups = apply(&route, &preset, &instructions, &records)?;
        let backups: String = backups.iter().map(backup_note).collect();
        format!(
            "{backups}Done. Restart {name}. To take it back: {} setup {name} --undo\n",
            own_name()
        )
    } else {
        "Nothing was changed. Add --write to make this change.\n".to_owned()
    };
    Ok(format!("{moved}{title}\n\n{shown}\n{remarks}{outcome}"))
}

/// Makes the changes, and returns the backups' paths. No file changes until all are staged, and the
/// agent's settings change last, once all that they depend on is in place.
fn apply(
    route: &route::Plan,
    preset: &preset::Plan,
    instructions: &instructions::Plan,
    earlier: &Records,
) -> Result<Vec<PathBuf>, Failure> {
    let (replaced, mut routes): (Vec<_>, Vec<_>) = earlier
        .routes
        .iter()
        .cloned()
        .partition(|old| old.is_for(&route.record.file, route.record.way));
    routes.push(route.record.clone());
    let new_records = records::stage(&Records {
        routes: routes.clone(),
        presets: preset.records.clone(),
        instructions: instructions.records.clone(),
    })?;
    let edits = [
        (preset.edit.as_ref(), preset.needs_backup),
        (instructions.edit.as_ref(), instructions.needs_backup),
        (Some(&route.edit), true),
    ];
    let edits: Vec<(&Edit, bool)> = edits
        .into_iter()
        .filter_map(|(edit, needs_backup)| {
            Some((edit.filter(|edit| !edit.is_empty())?, needs_backup))
        })
        .collect();
    let staged: Vec<_> = edits.iter().map(|(edit, _)| edit.stage()).collect::<Result<_, _>>()?;
    let backups =
        edits.iter().filter(|(_, needs_backup)| *needs_backup).map(|(edit, _)| edit.back_up());
    let backups = backups.filter_map(Result::transpose).collect::<Result<_, _>>()?;
    route.binary.make()?;
    route.launcher.as_ref().map_or(Ok(()), Launcher::make)?;
    for ((edit, _), staged) in edits.iter().zip(staged) {
        edit.commit(staged)?;
    }
    new_records.commit()?;
    edits.iter().try_for_each(|(edit, _)| edit.remove_needless_backup())?;
    replaced.iter().try_for_each(|old| binary::remove_unused_copy(old, &routes).map(drop))?;
    let is_unused =
        |launcher: &&PathBuf| !routes.iter().any(|route| route.launcher.as_ref() == Some(launcher));
    let launchers = replaced.iter().filter_map(|old| old.launcher.as_ref());
    launchers.filter(is_unused).try_for_each(|launcher| files::remove(launcher))?;
    Ok(backups)
}
