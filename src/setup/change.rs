//! A change to one table of a settings file, and how it is taken back.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::document::Document;
use crate::config::formats::FormatError;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    /// The table in the changed one that holds the key, if the key is not directly there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    within: Option<String>,
    /// Whether the key is at the top of the file instead, where it serves both of an agent's
    /// routes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_shared: bool,
    pub key: String,
    pub value: Value,
    /// The value that was there, as the user spelled it.
    replaced: Option<String>,
}

impl Assignment {
    pub fn new(within: Option<&str>, key: &str, value: Value) -> Self {
        let within = within.map(str::to_owned);
        Self { within, is_shared: false, key: key.to_owned(), value, replaced: None }
    }

    pub fn shared(key: &str, value: Value) -> Self {
        Self { is_shared: true, ..Self::new(None, key, value) }
    }
}

/// The name of tailcap's entry among an agent's MCP servers.
pub const SERVER_NAME: &str = "tailcap";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    table: Vec<String>,
    /// The first one is the main one. In an agent's settings it names the program that the agent
    /// starts.
    pub assignments: Vec<Assignment>,
    /// Whether the table is tailcap's own entry among the MCP servers, which is useless without its
    /// program.
    is_own_table: bool,
    /// How many levels of `table` existed before the change.
    levels_found: usize,
    /// Whether the key is written with its whole path, and under no table's header. A line that is
    /// added to the file later then belongs to no table of ours.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_dotted: bool,
}

impl Change {
    pub fn setting(table: &[&str], key: &str, value: &str) -> Self {
        Self::new(table, false, vec![Assignment::new(None, key, value.into())])
    }

    pub fn of_table(table: &[&str], assignments: Vec<Assignment>) -> Self {
        Self::new(table, false, assignments)
    }

    pub fn server(servers: &str, assignments: Vec<Assignment>) -> Self {
        Self::new(&[servers, SERVER_NAME], true, assignments)
    }

    fn new(table: &[&str], is_own_table: bool, assignments: Vec<Assignment>) -> Self {
        Self {
            table: table.iter().map(|&name| name.to_owned()).collect(),
            assignments,
            is_own_table,
            levels_found: 0,
            is_dotted: false,
        }
    }

    fn table(&self) -> Vec<&str> {
        self.table.iter().map(String::as_str).collect()
    }

    pub fn path_of<'a>(&'a self, assignment: &'a Assignment) -> Vec<&'a str> {
        let table = if assignment.is_shared { Vec::new() } else { self.table() };
        [table, Vec::from_iter(assignment.within.as_deref()), vec![&assignment.key]].concat()
    }

    /// The dotted name of what is changed.
    pub fn name(&self) -> String {
        let setting = self.assignments.first().filter(|_| !self.is_own_table);
        setting.map_or_else(|| self.table(), |setting| self.path_of(setting)).join(".")
    }

    /// The text of the main assignment, or its first word if it is a list.
    pub fn main_value(&self) -> Option<&str> {
        let value = &self.assignments.first()?.value;
        value.get(0).unwrap_or(value).as_str()
    }

    /// What the user had in place of the main value, as they spelled it.
    pub fn replaced_main_value(&self) -> Option<&str> {
        self.assignments.first()?.replaced.as_deref()
    }

    /// The same, for the value of `key`.
    pub fn replaced_value(&self, key: &str) -> Option<&str> {
        self.assignments.iter().find(|assignment| assignment.key == key)?.replaced.as_deref()
    }

    pub fn has_shared_key(&self) -> bool {
        self.assignments.iter().any(|assignment| assignment.is_shared)
    }

    fn holds(&self, assignment: &Assignment, document: &Document) -> bool {
        document.get(&self.path_of(assignment)) == Some(&assignment.value)
    }

    /// Whether the file still has the main value.
    pub fn is_in_force(&self, document: &Document) -> bool {
        let Some(first) = self.assignments.first() else { return false };
        let Some(value) = document.get(&self.path_of(first)) else { return false };
        // A user may add arguments after the program, or hooks after ours.
        value.get(0).unwrap_or(value) == first.value.get(0).unwrap_or(&first.value)
    }

    /// Records the values that this change is about to replace. Where our `earlier` change set a
    /// value, the user's original is carried over from it.
    pub fn with_replaced_values(mut self, document: &Document, earlier: Option<&Self>) -> Self {
        let table = self.table();
        let found = (1..=table.len())
            .take_while(|&levels| document.get(&table[..levels]).is_some())
            .count();
        self.levels_found = earlier.map_or(found, |earlier| earlier.levels_found);
        for index in 0..self.assignments.len() {
            let assignment = &self.assignments[index];
            let ours = earlier.iter().flat_map(|earlier| &earlier.assignments);
            let mut ours = ours.filter(|old| {
                self.path_of(old) == self.path_of(assignment) && self.holds(old, document)
            });
            self.assignments[index].replaced = ours.next().map_or_else(
                || document.literal_at(&self.path_of(assignment)).filter(|_| !assignment.is_shared),
                |old| old.replaced.clone(),
            );
        }
        self
    }

    pub fn applied_to(&self, document: &Document) -> Result<Document, FormatError> {
        let mut changed = document.clone();
        for assignment in
            self.assignments.iter().filter(|assignment| !self.holds(assignment, document))
        {
            let path = self.path_of(assignment);
            let literal = document.format().literal(&assignment.value);
            if !(self.is_dotted && changed.add_dotted(&path, &literal)) {
                changed.set(&path, &literal)?;
            }
        }
        Ok(changed)
    }

    /// Whether it made its table, which is still all that the table holds.
    pub fn is_alone_in_own_table(&self, document: &Document) -> bool {
        let keys =
            document.get(&self.table()).and_then(Value::as_object).map_or(0, serde_json::Map::len);
        self.levels_found < self.table.len() && keys == self.assignments.len()
    }

    /// A line for each value that it gives to `document`. None quotes what was there.
    pub fn additions_to(&self, document: &Document) -> String {
        let mut lines = String::new();
        for assignment in
            self.assignments.iter().filter(|assignment| !self.holds(assignment, document))
        {
            let path = self.path_of(assignment);
            let name = path.join(".");
            let new = &assignment.value;
            let added = document.get(&path).and_then(Value::as_array).zip(new.as_array());
            lines += &match (
                added.and_then(|(old, new)| new.strip_prefix(&old[..])),
                document.get(&path),
            ) {
                (Some(items), _) => format!("+{name} += {}\n", Value::from(items)),
                (None, Some(_)) => format!("+{name} = {new}, in place of its present value\n"),
                (None, None) => format!("+{name} = {new}\n"),
            };
        }
        lines
    }

    /// The lines that say that it was taken back.
    pub fn removal(&self) -> String {
        let has_replaced = self.assignments.iter().any(|assignment| assignment.replaced.is_some());
        let is_restored =
            has_replaced && !(self.is_own_table && self.levels_found < self.table.len());
        let restored = if is_restored { ", which has its earlier value again" } else { "" };
        let shared = self.assignments.iter().filter(|assignment| assignment.is_shared);
        let shared: String = shared.map(|assignment| format!("-{}\n", assignment.key)).collect();
        format!("-{}{restored}\n{shared}", self.name())
    }

    pub fn reverted_in(&self, document: &Document) -> Result<Document, FormatError> {
        let mut restored = document.clone();
        let table = self.table();
        if self.is_own_table && self.levels_found < table.len() {
            restored.remove(&table)?;
        }
        for assignment in self.assignments.iter().rev() {
            match (self.holds(assignment, &restored), &assignment.replaced) {
                (true, Some(literal)) => restored.set(&self.path_of(assignment), literal)?,
                (true, None) => restored.remove(&self.path_of(assignment))?,
                (false, _) => {}
            }
            if let Some(within) = &assignment.within {
                remove_if_empty(&mut restored, &[&table[..], &[within]].concat())?;
            }
        }
        for levels in (self.levels_found.min(table.len()) + 1..=table.len()).rev() {
            remove_if_empty(&mut restored, &table[..levels])?;
        }
        Ok(super::comments::keep(document, restored))
    }
}

fn remove_if_empty(document: &mut Document, table: &[&str]) -> Result<(), FormatError> {
    let is_empty =
        document.get(table).and_then(Value::as_object).is_some_and(|table| table.is_empty());
    if is_empty { document.remove(table) } else { Ok(()) }
}
