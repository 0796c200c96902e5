//! The agents that are set up, as `doctor` lists them.

use std::path::PathBuf;

use super::binary::own_name;
use super::records::Record;
use super::{Route, found, instructions, preset};
use crate::config::Config;
use crate::failure::Failure;
use crate::options::Preset;
use crate::text::quote;

/// An agent whose settings still hold a change of ours.
pub struct Installed {
    pub agent: &'static str,
    pub is_mcp: bool,
    /// Its shell is a link, which is gone when the binary is.
    pub depends_on_binary: bool,
    pub description: String,
    /// What overrides its preset, if anything does.
    pub preset_caution: Option<String>,
    /// What else the agent needs before it starts tailcap.
    pub reminder: Option<&'static str>,
    /// The command that tries its sandbox or socket, if it has one.
    pub route_check: Option<String>,
    /// What the agent starts, and the binary behind that.
    pub programs: [PathBuf; 2],
    /// The command that sets it up again, with the same choices.
    pub command: String,
}

pub fn installed() -> Result<Vec<Installed>, Failure> {
    let records = found::load()?;
    let config = Config::of_file().ok();
    let in_force = |record: &Record| {
        let program = record.program_in_force()?;
        let agent = record.agent.name();
        let integration = record.way.name();
        let flags = &record.target_flags;
        let preset = config.as_ref().map(|config| preset::of(record.agent, config));
        let has_instructions = records.instructions.iter().any(|it| {
            it.agent == record.agent && it.way == record.way && instructions::is_in_force(it)
        });
        let declined = if preset == Some(Preset::Classic) { " --preset classic" } else { "" };
        let (instructions, instructions_flag) =
            if has_instructions { (" and instructions", " --instructions") } else { ("", "") };
        let preset =
            preset.map_or_else(|| "an unknown preset".to_owned(), |it| format!("the preset {it}"));
        let shell = if program.ends_with("zsh") { " (zsh)" } else { "" };
        let file = quote(&record.file);
        let own_name = own_name();
        Some(Installed {
            agent,
            is_mcp: record.way == Route::Mcp,
            depends_on_binary: record.way == Route::Shell && !super::launcher::is_script(&program),
            description: format!(
                "{agent} via {integration}{shell}{flags}, in {file}, with {preset}{instructions}"
            ),
            preset_caution: config
                .as_ref()
                .and_then(|config| preset::overridden(record.agent, config)),
            reminder: record.agent.mcp_reminder().filter(|_| record.way == Route::Mcp),
            route_check: (!flags.is_empty()).then(|| format!("{own_name} doctor{flags}")),
            programs: [program, record.binary.clone()],
            command: format!(
                "{own_name} setup {agent} --via {integration}{flags}{declined}{instructions_flag} \
                 --write"
            ),
        })
    };
    Ok(records.routes.iter().filter_map(in_force).collect())
}
