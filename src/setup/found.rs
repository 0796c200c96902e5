//! Changes that are plainly setup's although it has no record of them, as when settings were synced
//! from another machine.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::agents::{Agent, Route};
use super::change::{Assignment, Change, SERVER_NAME};
use super::document::Document;
use super::edit::Edit;
use super::error::SetupError;
use super::records::{BlockRecord, PresetRecord, Record, Records, path, stored};
use super::{files, hook, instructions, launcher, start_up};
use crate::config::file;
use crate::config::formats::Format;
use crate::config::hosts::record::Entrance;
use crate::failure::Failure;
use crate::options::Preset;
use crate::text::quote;

/// Adds a record for each of them. What they replaced is not known, so undoing one only removes it.
pub fn add_to(records: &mut Records) {
    for agent in Agent::all() {
        let mut has_route = false;
        for (way, file) in files_that_name_us(agent) {
            let Ok((_, document)) = Edit::open(&file, agent.format()) else { continue };
            if records
                .routes
                .iter()
                .any(|old| old.is_for(&file, way) && old.change.is_in_force(&document))
            {
                continue;
            }
            let found = match way {
                Route::Shell => shell_route(agent, file, &document),
                Route::Mcp => mcp_route(agent, file, &document),
            };
            has_route |= found.is_some();
            records.routes.extend(found);
        }
        if has_route && !records.presets.iter().any(|old| old.agent == agent) {
            records.presets.extend(preset(agent));
        }
        add_blocks(agent, &mut records.instructions);
    }
}

/// Fails if a file that may hold such a change cannot be parsed.
pub fn check_readable(agent: Agent) -> Result<(), Failure> {
    files_that_name_us(agent)
        .iter()
        .try_for_each(|(_, file)| Edit::open(file, agent.format()).map(drop))
}

fn files_that_name_us(agent: Agent) -> Vec<(Route, PathBuf)> {
    let mut found = Vec::new();
    for way in Route::ALL {
        found.extend(agent.files(way).into_iter().flatten().map(|file| (way, file)));
    }
    found.retain(
        |(_, file)| matches!(files::read(file), Ok(Some(text)) if text.contains("tailcap")),
    );
    found
}

fn shell_route(agent: Agent, file: PathBuf, document: &Document) -> Option<Record> {
    let mut target_flags = String::new();
    let (change, launcher, binary) = match agent.shell_setup(false).ok()?.entrance {
        Entrance::Setting { table, key, .. } => {
            let value = document.get(&[table, &[key]].concat())?.as_str()?;
            let facts = launcher::facts_of(agent, Path::new(value))?;
            target_flags = facts.target_flags;
            (Change::setting(table, key, value), facts.is_ours.then(|| value.into()), facts.binary)
        }
        Entrance::StartUpFile => {
            let value =
                start_up::named_in(document).filter(|it| start_up::is_ours(Path::new(it)))?;
            let mut change = start_up::change(value, document);
            // The user's own list of variables must not go with ours.
            change.assignments.retain(|assignment| assignment.value.is_string());
            (change, Some(start_up::path_for(&file)), launcher::binary_of(Path::new(value)))
        }
        Entrance::Hook => {
            let (change, binary) = hook::found_in(document)?;
            (change, None, binary)
        }
    };
    // The hook has a file to itself.
    let made_file = change.main_value().is_none();
    Some(Record {
        agent,
        way: Route::Shell,
        file,
        made_file,
        change,
        launcher,
        binary,
        target_flags,
    })
}

fn mcp_route(agent: Agent, file: PathBuf, document: &Document) -> Option<Record> {
    let (servers, program_key, arguments_key) = agent.mcp_keys();
    let entry = document.get(&[servers, SERVER_NAME])?;
    let program = entry.get(program_key)?;
    let mut words =
        program.as_array().map_or_else(|| vec![program], |words| words.iter().collect());
    words.extend(arguments_key.and_then(|key| entry.get(key)?.as_array()).into_iter().flatten());
    let words: Vec<_> = words.into_iter().map(Value::as_str).collect::<Option<_>>()?;
    let [binary, "mcp", "--host", _, flags @ ..] = &words[..] else { return None };
    let flags =
        flags.chunks_exact(2).filter(|flag| ["--sandbox", "--socket", "--env"].contains(&flag[0]));
    Some(Record {
        agent,
        way: Route::Mcp,
        file,
        made_file: false,
        change: Change::server(servers, vec![Assignment::new(None, program_key, program.clone())]),
        launcher: None,
        binary: binary.into(),
        target_flags: flags.map(|flag| format!(" {}={}", flag[0], quote(flag[1]))).collect(),
    })
}

fn preset(agent: Agent) -> Option<PresetRecord> {
    let file = file::path()?;
    let (_, document) = Edit::open(&file, Format::Toml).ok()?;
    let mut change = Change::setting(&["hosts", agent.name()], "preset", Preset::Agent.name());
    change.is_dotted = !document.text().contains(&format!("[hosts.{}]", agent.name()));
    let is_ours = change.is_in_force(&document) && change.is_alone_in_own_table(&document);
    is_ours.then_some(PresetRecord { agent, file, made_file: false, change })
}

fn add_blocks(agent: Agent, records: &mut Vec<BlockRecord>) {
    let Some(file) = agent.instruction_file() else { return };
    for way in Route::ALL {
        // An empty file that is left behind would hide one that the agent reads in its place.
        let made_file = !file.is_symlink();
        let record =
            BlockRecord { agent, way, file: file.clone(), made_file, lacked_newline: false };
        let is_known =
            records.iter().any(|old| old.agent == agent && old.way == way && old.file == file);
        if !is_known && instructions::is_in_force(&record) {
            records.push(record);
        }
    }
}

/// Loads the records, the oldest first, and adds one for each change of ours that has none.
pub fn load() -> Result<Records, Failure> {
    let mut records = stored()?.ok_or_else(|| {
        let path = quote(path().unwrap_or_default());
        Failure::from(SetupError::DamagedRecord { path })
    })?;
    add_to(&mut records);
    Ok(records)
}

/// Like [`load`], but a damaged file is put aside, since it must not keep the user from getting
/// their agent back.
pub fn load_to_undo() -> Result<Records, Failure> {
    if stored()?.is_none() {
        let path = path()?;
        let moved = std::fs::rename(&path, path.with_added_extension("damaged"));
        moved.map_err(Failure::cannot(format!("move {}", quote(&path))))?;
    }
    load()
}
