//! `tailcap setup`: puts tailcap behind an agent by a change to that agent's own settings.

mod agents;
mod change;
mod document;
mod edit;
mod files;
mod install;
mod json;
mod launcher;
mod records;
mod toml;
mod undo;

use std::path::PathBuf;

use self::agents::{Agent, Way};
use super::config::keys::group::ROUTE;
use super::config::{Flags, Tool};
use super::flags::Options;
use super::print;
use crate::output::quote;
use crate::tools::Failure;

#[derive(clap::Args)]
pub struct Arguments {
    /// The agent
    #[arg(value_name = "HOST", ignore_case = true)]
    agent: Agent,
    /// The route [default: shell where the agent allows it, or else mcp; both for --undo]
    #[arg(long, value_name = "ROUTE", ignore_case = true)]
    via: Option<Way>,
    /// Make the change, and keep a backup of the file
    #[arg(long)]
    write: bool,
    /// Take the change back
    #[arg(long)]
    undo: bool,
    #[command(flatten)]
    options: Options<ROUTE>,
}

pub fn run(arguments: Arguments, leading: Flags) -> Result<u8, Failure> {
    if let Some((setting, _)) = leading.iter().find(|(setting, _)| setting.group & ROUTE == 0) {
        let (flag, key) = (setting.flag, setting.config_key());
        return Err(Failure::own(format!(
            "setup does not pass --{flag} on; set `{key}` in tailcap's config.toml"
        )));
    }
    let Arguments { agent, via, write, undo, options } = arguments;
    // Undoing reads no configuration, so that it works when that is what broke.
    let report = if undo {
        undo::undo(agent, via)?
    } else {
        install::install(agent, via, &options.settings(leading, Tool::Bash)?, write)?
    };
    print::document(&report).map(|()| 0)
}

/// An agent whose settings still hold a change of ours.
pub struct Installed {
    pub description: String,
    /// The command that tries its sandbox or socket, if it has one.
    pub check_of_route: Option<String>,
    /// What the agent starts, and the binary behind that.
    pub programs: [PathBuf; 2],
    /// The command that sets it up again.
    pub command: String,
}

pub fn installed() -> Result<Vec<Installed>, Failure> {
    let in_force = |record: records::Record| {
        let program = record.program_in_force()?;
        let (agent, way, flags) = (record.agent.name(), record.way.name(), record.route_flags);
        Some(Installed {
            description: format!("{agent} via {way}{flags}, in {}", quote(&record.file)),
            check_of_route: (!flags.is_empty()).then(|| format!("{} doctor{flags}", own_name())),
            programs: [program, record.binary],
            command: format!("{} setup {agent} --via {way}{flags} --write", own_name()),
        })
    };
    Ok(records::load()?.into_iter().filter_map(in_force).collect())
}

fn own_name() -> String {
    quote(crate::sys::program::own_name())
}

fn no_home() -> Failure {
    Failure::own("cannot find the home directory; set HOME to an absolute path")
}
