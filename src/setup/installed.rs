//! The agents that are set up, as `doctor` lists them.

use std::path::PathBuf;

use super::binary::own_name;
use super::records::Record;
use super::{Route, found, instructions, preset, start_up};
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
    /// How to move it from MCP to its own shell tool, if that can be done.
    pub better_route: Option<String>,
    /// A variable that this user has now, and that its commands would not get.
    pub lost_variable: Option<&'static str>,
    /// What else the agent needs before it starts tailcap.
    pub reminder: Option<&'static str>,
    /// The command that tries its sandbox or socket, if it has one.
    pub route_check: Option<String>,
    /// What the agent starts, and the binary behind that.
    pub programs: [PathBuf; 2],
    /// The command that sets it up again, with the same choices.
    pub command: String,
}

/// Advice for an agent that has only MCP, although its own shell tool could go through tailcap.
pub(super) fn better_route(record: &Record, records: &[Record]) -> Option<String> {
    let has_shell = |other: &Record| {
        other.agent == record.agent && other.way == Route::Shell && other.is_in_force()
    };
    let can_move = record.agent.shell_setup(!record.target_flags.is_empty()).is_ok();
    if record.way == Route::Shell || !can_move || records.iter().any(has_shell) {
        return None;
    }
    let setup = format!("{} setup {}", own_name(), record.agent.name());
    let flags = &record.target_flags;
    Some(format!(
        "The shell route is better, since it keeps the agent's own rules and sandbox. To move: \
         {setup} --via shell{flags} --write && {setup} --via mcp --undo"
    ))
}

pub fn installed() -> Result<Vec<Installed>, Failure> {
    let records = found::load()?;
    let config = Config::of_file().ok();
    let describe = |record: &Record| {
        let program = record.program();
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
        Installed {
            agent,
            is_mcp: record.way == Route::Mcp,
            depends_on_binary: record.way == Route::Shell
                && program != record.binary
                && !super::launcher::is_script(&program),
            better_route: better_route(record, &records.routes),
            lost_variable: if start_up::is_ours(&program) {
                start_up::lost_variable(&program)
            } else {
                None
            },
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
        }
    };
    Ok(records.routes.iter().filter(|record| record.is_in_force()).map(describe).collect())
}
