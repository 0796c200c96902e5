//! The text of `describe` in an agent's instruction file, as one block for each route.

use std::path::{Path, PathBuf};

use super::agents::{Agent, Route};
use super::binary::Binary;
use super::block::{self, Block};
use super::edit::{Edit, changed_since};
use super::error::{SetupError, UnpairedMarkers, no_home};
use super::files;
use super::records::{BlockRecord, Record};
use crate::config::hosts::Host;
use crate::config::{Config, describe};
use crate::failure::Failure;
use crate::text::quote;

pub struct Plan {
    /// `None` if the file is not to be touched.
    pub edit: Option<Edit>,
    /// Only the first block backs the file up. The backup is then the user's own text.
    pub needs_backup: bool,
    /// The records of all agents' blocks, once the edit is made.
    pub records: Vec<BlockRecord>,
    pub remarks: String,
}

impl Plan {
    /// Adds the block for the route `added_for`. Blocks that the agent already has are brought up
    /// to date even without it, since a change of preset would make them false.
    pub fn new(
        route: &Record,
        added_for: Option<Route>,
        config: &Config,
        records: &[BlockRecord],
    ) -> Result<Self, Failure> {
        let agent = route.agent;
        let mut plan = Self {
            edit: None,
            needs_backup: false,
            records: records.to_vec(),
            remarks: String::new(),
        };
        if added_for.is_none() && !records.iter().any(|old| old.agent == agent) {
            return Ok(plan);
        }
        let path = agent.instruction_file().ok_or_else(no_home)?;
        match (updated(route, added_for, config, &path), added_for) {
            (Ok(edit), _) => plan.adopt(edit, agent, added_for),
            (Err(failure), Some(_)) => return Err(failure),
            (Err(failure), None) => {
                plan.remarks = format!("The instructions are not updated: {}\n", failure.message)
            }
        }
        Ok(plan)
    }

    fn adopt(&mut self, edit: Edit, agent: Agent, added_for: Option<Route>) {
        let file = &edit.path;
        let before = edit.before.as_deref().unwrap_or_default();
        let is_in_file =
            |old: &&BlockRecord| files::is_same_file(&old.file, file) && is_in_force(old);
        let earlier = self.records.iter().find(is_in_file).cloned();
        self.needs_backup = earlier.is_none();
        if let Some(way) = added_for {
            let (made_file, lacked_newline) = earlier.map_or_else(
                || (edit.before.is_none(), block::lacks_newline(before)),
                |earlier| (earlier.made_file, earlier.lacked_newline),
            );
            self.records.retain(|old| !(old.agent == agent && old.way == way && old.file == *file));
            self.records.push(BlockRecord {
                agent,
                way,
                file: file.clone(),
                made_file,
                lacked_newline,
            });
        }
        self.edit = Some(edit);
    }

    /// What the user should know if the agent will have no instructions for this route.
    pub fn advice(&self, agent: Agent, way: Route) -> &'static str {
        let has_block = |old: &BlockRecord| old.agent == agent && old.way == way;
        match way {
            _ if self.records.iter().any(has_block) => "",
            Route::Shell => {
                "Without --instructions, the model is told nothing of tailcap: its digests, its \
                 sessions or how to read what was cut.\n"
            }
            Route::Mcp => {
                "With --instructions, the model is also told to run commands with tailcap's \
                 tools.\n"
            }
        }
    }

    pub fn shown(&self) -> String {
        let Some(edit) = &self.edit else { return String::new() };
        let before = edit.before.as_deref().unwrap_or_default();
        let new_lines = block::own_lines(edit.text())
            .filter(|line| !block::own_lines(before).any(|old| old == *line));
        edit.shown(&new_lines.map(|line| format!("+{line}\n")).collect::<String>())
    }
}

fn updated(
    route: &Record,
    added_for: Option<Route>,
    config: &Config,
    path: &Path,
) -> Result<Edit, Failure> {
    let agent = route.agent;
    let host =
        agent.profile_in(config).map(|host| host.in_any_project(route.change.has_shared_key()));
    let mut edit = Edit::of(path)?;
    let program = Binary::find()?.lasting_name();
    if edit.before.is_none() && added_for.is_some() {
        check_nothing_is_hidden(agent, path)?;
        edit.after = Some(agent.instruction_header().to_owned());
    }
    for way in Route::ALL {
        let block = block_of(agent, way);
        if added_for == Some(way) || block.find(edit.text()).map_err(refusal(path))?.is_some() {
            edit.after = Some(
                block
                    .put_in(edit.text(), &content(agent, way, config, host.as_ref(), &program))
                    .map_err(refusal(path))?,
            );
        }
    }
    if !edit.is_empty() {
        files::check_writable(path)?;
    }
    Ok(edit)
}

/// Refuses to create a file that would take the place of instructions which the agent reads now.
fn check_nothing_is_hidden(agent: Agent, new: &Path) -> Result<(), Failure> {
    let matters = |file: &PathBuf| match files::read(file) {
        Ok(text) => text.is_some_and(|text| block::has_users_text(&text)),
        Err(_) => file.is_file(),
    };
    let Some(borrowed) = agent.borrowed_instruction_file().filter(matters) else { return Ok(()) };
    let name = agent.name();
    let borrowed = quote(borrowed);
    let new = quote(new);
    Err(SetupError::WouldHide {
        name: name.to_string(),
        borrowed: borrowed.to_string(),
        new: new.to_string(),
    }
    .into())
}

fn block_of(agent: Agent, way: Route) -> Block {
    Block::labelled(&format!("{} via {}", agent.name(), way.name()))
}

/// The heading names the agent, because other agents may read the same file.
fn content(
    agent: Agent,
    way: Route,
    config: &Config,
    host: Option<&Host>,
    program: &Path,
) -> String {
    let text = match way {
        Route::Shell => describe::shell_instructions(config, host, &quote(program)),
        Route::Mcp => describe::mcp_instructions(config, host),
    };
    format!("## tailcap (only when you run in {})\n\n{text}", agent.name())
}

fn refusal(path: &Path) -> impl FnOnce(UnpairedMarkers) -> Failure {
    move |problem| Failure::from(SetupError::BadMarkers { path: quote(path), problem })
}

pub fn is_in_force(record: &BlockRecord) -> bool {
    let text = files::read(&record.file).ok().flatten().unwrap_or_default();
    matches!(block_of(record.agent, record.way).find(&text), Ok(Some(_)))
}

/// Takes back one recorded block. Returns the report to print.
pub fn revert(record: &BlockRecord) -> Result<String, Failure> {
    let BlockRecord { agent, way, file, made_file, lacked_newline } = record;
    let mut edit = Edit::of(file)?;
    let rest =
        block_of(*agent, *way).taken_from(edit.text(), *lacked_newline).map_err(refusal(file))?;
    let Some(rest) = rest else { return Ok(changed_since("tailcap's text", file)) };
    let is_bare = |rest: &str| {
        rest.trim().is_empty() || rest.trim().lines().eq(agent.instruction_header().lines())
    };
    edit.after =
        Some(rest).filter(|rest| !(*made_file && is_bare(rest)) || files::has_other_names(file));
    edit.commit(edit.stage()?)?;
    edit.remove_needless_backup()?;
    Ok(edit.shown("-the text between tailcap's markers\n"))
}
