//! `tailcap setup`: shows, makes or takes back the change that puts tailcap behind an agent.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::cli::error::UsageError;
use crate::cli::flags::SettingFlags;
use crate::cli::print;
use crate::config::hosts::KNOWN_HOSTS;
use crate::config::{Flags, Origin, Via};
use crate::failure::Failure;
use crate::options::{Key, Scope, Tool};
use crate::setup::{self, Agent, Choices, Outcome, Route};

#[derive(clap::Args)]
pub struct Arguments {
    /// The agent. Without one, the agents that are found are listed
    #[arg(value_name = "HOST", ignore_case = true, value_parser = agent_parser())]
    agent: Option<Agent>,
    /// Every agent that is found, or for --undo every one that is set up
    #[arg(long, conflicts_with = "agent")]
    all: bool,
    /// The route [default: shell where the agent allows it, or else mcp; both for --undo]
    #[arg(long, value_name = "ROUTE", ignore_case = true)]
    via: Option<Route>,
    /// Also add the text of `describe` to the agent's instruction file
    #[arg(long)]
    instructions: bool,
    /// Make the change, and keep a backup of each file
    #[arg(long)]
    write: bool,
    /// Take the change back
    #[arg(long)]
    undo: bool,
    #[command(flatten)]
    flags: SettingFlags<{ Scope::Setup as u8 }>,
}

fn agent_parser() -> impl TypedValueParser<Value = Agent> {
    let names = KNOWN_HOSTS.iter().map(|host| PossibleValue::new(host.name).aliases(host.aliases));
    PossibleValuesParser::new(names).try_map(Agent::try_from)
}

pub fn run(arguments: Arguments, leading: Flags) -> Result<(), Failure> {
    if let Some((setting, _)) =
        leading.iter().find(|(setting, _)| !setting.applies_to(Scope::Setup))
    {
        let flag = setting.flag();
        let key = setting.name;
        return Err(UsageError::NotPassedOn { flag: flag.to_string(), key: key.to_string() }.into());
    }
    let Arguments { agent, all, via, instructions, write, undo, flags } = arguments;
    if agent.is_none() && !all && (write || undo) {
        let flag = if undo { "--undo" } else { "--write" };
        return Err(UsageError::NeedsHost { flag: flag.to_string() }.into());
    }
    // Undoing reads no configuration, so that it works when the configuration is what broke.
    if undo {
        return match agent {
            Some(agent) => print::document(&setup::undo(agent, via)?),
            None => report(setup::undo_all(via)?),
        };
    }
    let config = flags.config(leading)?;
    let settings = config.settings(Tool::Bash, Via::Shell);
    // A variable lasts only as long as its shell, so it is not taken for a choice to store.
    let is_chosen = matches!(config.origin(Tool::Bash, Key::preset), Some(Origin::Flag(_)));
    let choices =
        Choices { integration: via, preset: is_chosen.then_some(settings.preset), instructions };
    match agent {
        Some(agent) => print::document(&setup::install(agent, choices, &settings, write)?),
        None if all => report(setup::install_all(choices, &settings, write)?),
        None => print::document(&setup::list(choices, &settings)?),
    }
}

fn report(Outcome { report, failed }: Outcome) -> Result<(), Failure> {
    print::document(&report)?;
    if failed.is_empty() {
        return Ok(());
    }
    Err(UsageError::SetupFailed { agents: failed.join(", ") }.into())
}
