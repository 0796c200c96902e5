//! The agent's preset, which setup stores as `hosts.NAME.preset` in tailcap's own config file.

use serde_json::Value;

use super::agents::Agent;
use super::change::Change;
use super::document::Document;
use super::edit::{self, Edit, changed_since};
use super::error::{SetupError, no_home};
use super::files;
use super::lines::split_mark;
use super::records::PresetRecord;
use crate::config::formats::Format;
use crate::config::hosts::canonical_name;
use crate::config::{Config, Origin, Via, file};
use crate::failure::Failure;
use crate::options::{Key, Preset, Tool};
use crate::text::quote;

pub struct Plan {
    /// `None` if the file cannot be edited.
    pub edit: Option<Edit>,
    /// Agents share the file, so only the first change backs it up. The backup is then the user's
    /// own text.
    pub needs_backup: bool,
    /// The records of all agents' presets, once the edit is made.
    pub records: Vec<PresetRecord>,
    /// The config file, once the edit is made.
    pub config: Config,
    pub remarks: String,
    /// What the edit does, as it is shown.
    changes: String,
}

impl Plan {
    /// With no `chosen` preset the agent gets `agent`, unless the user's own config says `classic`.
    pub fn new(
        agent: Agent,
        chosen: Option<Preset>,
        records: &[PresetRecord],
    ) -> Result<Self, Failure> {
        let mut plan = match Self::with_edit(agent, chosen, records) {
            Ok(plan) => plan,
            Err(failure) => Self::without_edit(agent, chosen, records, &failure)?,
        };
        plan.remarks += &explanation(agent, chosen, &plan.config);
        plan.remarks.extend(overridden(agent, &plan.config).map(|caution| caution + "\n"));
        Ok(plan)
    }

    fn with_edit(
        agent: Agent,
        chosen: Option<Preset>,
        records: &[PresetRecord],
    ) -> Result<Self, Failure> {
        let path = file::path().ok_or_else(no_home)?;
        let (mut edit, current) = Edit::open(&path, Format::Toml)?;
        let in_force =
            || records.iter().filter(|old| old.file == path && old.change.is_in_force(&current));
        let made_file = edit.before.is_none() || in_force().any(|old| old.made_file);
        let is_own = |old: &PresetRecord| old.agent == agent && old.file == path;
        let wanted = chosen.unwrap_or(Preset::Agent);

        let mut new_records = records.to_vec();
        let mut changes = String::new();
        // Under a header of ours, a key that the user adds at the end of the file would become the
        // host's.
        let is_under_header =
            |change: &Change| !change.is_dotted && change.is_alone_in_own_table(&current);
        let is_outdated =
            |change: &Change| change.main_value() != Some(wanted.name()) || is_under_header(change);
        if let Some(old) = in_force().find(|old| is_own(old) && is_outdated(&old.change)) {
            edit.take_back(&old.change, &current, old.made_file)?;
            changes += &old.change.removal();
            new_records.retain(|old| !is_own(old));
        }
        if needs_key(agent, chosen, &config_after(&edit)?) {
            let document = edit.document(Format::Toml)?;
            let change =
                Change::setting(&["hosts", table_name(agent, &document)], "preset", wanted.name());
            let mut change = change.with_replaced_values(&document, None);
            change.is_dotted = true;
            changes += &change.additions_to(&document);
            edit.after = Some(change.applied_to(&document).map_err(edit::refusal(&path))?.text());
            new_records.retain(|old| !is_own(old));
            new_records.push(PresetRecord { agent, file: path.clone(), made_file, change });
        }
        if !edit.is_empty() {
            files::check_writable(&path)?;
        }
        Ok(Self {
            config: config_after(&edit)?,
            edit: Some(edit),
            needs_backup: in_force().next().is_none(),
            records: new_records,
            remarks: String::new(),
            changes,
        })
    }

    /// A config file that is read-only or not UTF-8 stops the set-up only if the user asked for a
    /// preset.
    fn without_edit(
        agent: Agent,
        chosen: Option<Preset>,
        records: &[PresetRecord],
        cause: &Failure,
    ) -> Result<Self, Failure> {
        let config = Config::of_file()?;
        let mut remarks = String::new();
        if needs_key(agent, chosen, &config) {
            let name = agent.name();
            let wanted = chosen.unwrap_or(Preset::Agent);
            let problem =
                SetupError::PresetNotWritten { cause: cause.clone(), agent: name, preset: wanted };
            if chosen.is_some() {
                return Err(problem.into());
            }
            remarks = format!("The preset {wanted} is not turned on: {problem}\n");
        }
        Ok(Self {
            edit: None,
            needs_backup: false,
            records: records.to_vec(),
            config,
            remarks,
            changes: String::new(),
        })
    }

    pub fn shown(&self) -> String {
        self.edit.as_ref().map(|edit| edit.shown(&self.changes)).unwrap_or_default()
    }
}

fn config_after(edit: &Edit) -> Result<Config, Failure> {
    Config::of_text(split_mark(edit.text()).1, &edit.path)
}

/// The preset that the config file gives to the agent's commands.
pub fn of(agent: Agent, config: &Config) -> Preset {
    config.preset_behind(agent.profile_in(config), Tool::Bash)
}

/// Returns a caution if a variable, or a setting that names another host, changes the agent's
/// preset.
pub fn overridden(agent: Agent, config: &Config) -> Option<String> {
    let with_variables = config.clone().with_variables().ok()?;
    let origin_of = |key| with_variables.origin(Tool::Bash, key);
    let variable = origin_of(Key::preset).filter(|origin| matches!(origin, Origin::Variable(_)));
    let origin = variable.or_else(|| origin_of(Key::host))?;
    // A client without a name is no host, so only a host that the user named applies.
    let actual = with_variables.settings(Tool::Bash, Via::Mcp { client_name: "" }).preset;
    if actual != of(agent, config) {
        Some(format!("While {origin} is set, {} gets the preset {actual} instead.", agent.name()))
    } else {
        None
    }
}

/// Whether the agent's own table needs a new `preset` to give what the user wants.
fn needs_key(agent: Agent, chosen: Option<Preset>, config: &Config) -> bool {
    let profile = agent.profile_in(config);
    let lacks_agent = profile.and_then(|profile| profile.preset) != Some(Preset::Agent);
    match chosen {
        Some(Preset::Classic) => {
            Tool::ALL.into_iter().any(|tool| config.preset_behind(profile, tool) != Preset::Classic)
        }
        Some(Preset::Agent) => lacks_agent,
        None => lacks_agent && !says_classic(agent, config),
    }
}

/// Whether the agent has `classic` because a key says so, and not by default.
fn says_classic(agent: Agent, config: &Config) -> bool {
    let has_own_key = agent.profile_in(config).is_some_and(|profile| profile.preset.is_some());
    of(agent, config) == Preset::Classic
        && (has_own_key || config.origin(Tool::Bash, Key::preset).is_some())
}

/// The name of the agent's table as the user spelled it. Several tables may name one agent, and
/// then the last `preset` among them counts.
fn table_name(agent: Agent, document: &Document) -> &str {
    let tables = document.get(&["hosts"]).and_then(Value::as_object).into_iter().flatten();
    let own = tables.filter(|(name, _)| canonical_name(name) == agent.name());
    own.max_by_key(|(_, table)| table.get("preset").is_some())
        .map_or(agent.name(), |(name, _)| name)
}

fn explanation(agent: Agent, chosen: Option<Preset>, config: &Config) -> String {
    let name = agent.name();
    match (of(agent, config), chosen) {
        (Preset::Agent, _) => {
            "The preset agent runs commands on a pipe, and shortens build and test logs to a \
             digest. To decline it, use --preset classic.\n"
                .to_owned()
        }
        (Preset::Classic, Some(_)) => {
            format!("{name} has the preset classic: a PTY and a plain tail.\n")
        }
        (Preset::Classic, None) if says_classic(agent, config) => format!(
            "{name} keeps the preset classic, as {} says. For digests of logs, use --preset \
             agent.\n",
            quote(file::path().unwrap_or_default())
        ),
        (Preset::Classic, None) => String::new(),
    }
}

/// Takes back one recorded preset. Returns the report to print.
pub fn revert(record: &PresetRecord) -> Result<String, Failure> {
    let PresetRecord { file, change, made_file, .. } = record;
    let mut edit = Edit::of(file)?;
    let document = match edit.document(Format::Toml) {
        Ok(document) => document,
        Err(failure) => return remove_own_line(edit, change).unwrap_or(Err(failure)),
    };
    if !change.is_in_force(&document) {
        return Ok(changed_since(&format!("`{}`", change.name()), file));
    }
    edit.take_back(change, &document, *made_file)?;
    edit.commit(edit.stage()?)?;
    edit.remove_needless_backup()?;
    Ok(edit.shown(&change.removal()))
}

/// A dotted key is a line to itself, which can be taken out of a file that is not valid TOML.
fn remove_own_line(mut edit: Edit, change: &Change) -> Option<Result<String, Failure>> {
    let own = format!("{} = \"{}\"", change.name(), change.main_value()?);
    let line =
        split_mark(edit.text()).1.split_inclusive('\n').find(|line| line.trim_end() == own)?;
    edit.after = Some(edit.text().replacen(line, "", 1));
    Some(
        edit.stage().and_then(|staged| edit.commit(staged)).map(|()| edit.shown(&change.removal())),
    )
}
