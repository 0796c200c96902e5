//! Setup for every agent that the user has: listing them, setting them all up, and undoing it all.

use super::agents::{Agent, Route};
use super::binary::own_name;
use super::error::SetupError;
use super::install::{Choices, install};
use super::records::Record;
use super::shell::Remark;
use super::undo::undo;
use super::{found, preset, route};
use crate::failure::Failure;
use crate::options::{Settings, Target};
use crate::text::quote;

/// One agent's failure does not stop the others, so there can be both a report and failures.
#[derive(Default)]
pub struct Outcome {
    pub report: String,
    pub failed: Vec<&'static str>,
}

impl Outcome {
    fn add(&mut self, agent: Agent, result: Result<String, Failure>) {
        let text = result.unwrap_or_else(|failure| {
            self.failed.push(agent.name());
            format!("Failed: {}\n", failure.message)
        });
        let gap = if self.report.is_empty() { "" } else { "\n" };
        self.report += &format!("{gap}== {} ==\n{text}", agent.name());
    }
}

fn none_found() -> String {
    let names: Vec<_> = Agent::all().map(Agent::name).collect();
    format!(
        "No agent was found, on PATH or by its settings. To set one up anyway: {} setup HOST\nHOST \
         is one of {}.\n",
        own_name(),
        names.join(", ")
    )
}

/// The choices for one agent among many, or why it is passed over. An agent keeps the route that it
/// has. Only a command that names it takes it out of a sandbox, or gives it MCP unasked, since its
/// own rules and sandbox do not cover that.
fn choices_for(
    agent: Agent,
    choices: Choices,
    settings: &Settings,
    records: &[Record],
) -> Result<Choices, Failure> {
    let target = &settings.target;
    let in_force: Vec<_> =
        records.iter().filter(|it| it.agent == agent && it.is_in_force()).collect();
    if let Some(remote) =
        in_force.iter().find(|it| !it.target_flags.is_empty() && *target == Target::Local)
    {
        return Err(SetupError::WouldDrop(remote.target_flags.clone()).into());
    }
    let choices = choices.keeping_route_of(agent, records);
    if choices.shell_of(agent, target)?.is_none() && choices.integration.is_none() {
        let flags = choices.as_flags() + &route::target_flags(settings);
        let command = format!("{} setup {} --via mcp{flags} --write", own_name(), agent.name());
        return Err(SetupError::OnlyMcp { caution: agent.mcp_caution(), command }.into());
    }
    Ok(choices)
}

/// What [`install_all`] would do for one agent, and any warning about its shell.
fn intent_for(
    agent: Agent,
    choices: Choices,
    settings: &Settings,
    records: &[Record],
) -> (String, Option<Remark>) {
    let choices = match choices_for(agent, choices, settings, records) {
        Ok(choices) => choices,
        Err(reason) => return (format!("Would be left as it is: {reason}"), None),
    };
    let shell = choices.shell_of(agent, &settings.target);
    let plan = shell.and_then(|shell| {
        let config = preset::Plan::new(agent, choices.preset, &[]).map(|preset| preset.config);
        route::Plan::new(agent, shell, settings, &config.unwrap_or_default(), records)
    });
    let plan = match plan {
        Ok(plan) => plan,
        Err(failure) => return (format!("Cannot be set up: {failure}"), None),
    };
    let verb = if plan.shown().is_empty() { "Already has" } else { "Would get" };
    let intent =
        format!("{verb} tailcap as {}, in {}.", plan.record.way.role(), quote(&plan.edit.path));
    (intent, plan.shell_remark.filter(Remark::is_warning))
}

/// Says which agents were found, and what [`install_all`] would do for each.
pub fn list(choices: Choices, settings: &Settings) -> Result<String, Failure> {
    let records = found::load()?.routes;
    let mut lines = String::new();
    let mut missing = Vec::new();
    let mut warning = None;
    for agent in Agent::all() {
        let Some(trace) = agent.trace() else {
            missing.push(agent.name());
            continue;
        };
        let (intent, own_warning) = intent_for(agent, choices, settings, &records);
        warning = warning.or(own_warning);
        lines += &format!(
            "{}, found at {}\n  {}\n",
            agent.name(),
            quote(trace),
            intent.replace('\n', "\n  ")
        );
    }
    if lines.is_empty() {
        return Ok(none_found());
    }
    let missing = if missing.is_empty() {
        String::new()
    } else {
        format!("Not found: {}.\n", missing.join(", "))
    };
    let warning = warning.map(|warning| format!("{warning}\n")).unwrap_or_default();
    let own_name = own_name();
    let flags = choices.as_flags() + &route::target_flags(settings);
    let advice = if choices.instructions {
        ""
    } else {
        "With --instructions, each model is also told of digests and sessions.\n"
    };
    Ok(format!(
        "{lines}\n{missing}{warning}{advice}Nothing was changed. To see every change, with the preset that \
         each agent gets: {own_name} setup --all{flags}\nTo make them: {own_name} setup \
         --all{flags} --write\n"
    ))
}

pub fn install_all(choices: Choices, settings: &Settings, write: bool) -> Result<Outcome, Failure> {
    let records = found::load()?.routes;
    let mut outcome = Outcome::default();
    // Setting up one agent may make a directory by which another would be found.
    let found: Vec<_> = Agent::all().filter(|agent| agent.trace().is_some()).collect();
    for &agent in &found {
        let result = match choices_for(agent, choices, settings, &records) {
            Ok(choices) => install(agent, choices, settings, write),
            Err(reason) => Ok(format!("Left as it is: {reason}\n")),
        };
        outcome.add(agent, result);
    }
    if found.is_empty() {
        outcome.report = none_found();
    }
    Ok(outcome)
}

/// Undoes every agent that is set up, whether or not it is still installed.
pub fn undo_all(only: Option<Route>) -> Result<Outcome, Failure> {
    let records = found::load_to_undo()?;
    let mut outcome = Outcome::default();
    let recorded =
        records.routes.iter().map(|it| it.agent).chain(records.presets.iter().map(|it| it.agent));
    let mut recorded: Vec<_> =
        recorded.chain(records.instructions.iter().map(|it| it.agent)).collect();
    recorded.extend(Agent::all().filter(|agent| found::check_readable(*agent).is_err()));
    // In reverse, so that a file which they share goes back through the texts that it had.
    for agent in
        Vec::from_iter(Agent::all()).into_iter().rev().filter(|agent| recorded.contains(agent))
    {
        outcome.add(agent, undo(agent, only));
    }
    if recorded.is_empty() {
        "Nothing to undo: no agent's settings hold a change of setup's.\n"
            .clone_into(&mut outcome.report);
    }
    Ok(outcome)
}
