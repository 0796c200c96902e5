//! What models write from habit, having learnt other agents' tools. None of it is in the schemas.

use serde_json::{Value, json};

use super::parameters::McpTool;
use crate::output::notes::CallNote;

/// Arguments that hosts add, or that models add from habit, and that are safe to ignore.
const IGNORED: [&str; 4] = ["description", "justification", "explanation", "wait_for_previous"];

/// Each parameter with its other names, in their bare form. A tool has a row only if it has that
/// parameter.
const OTHER_NAMES: [(&str, &str); 14] = [
    ("path", "filepath file filename targetfile absolutepath dirpath directory dir"),
    ("command", "cmd"),
    ("cwd", "workdir workingdirectory dirpath directory dir"),
    ("timeout", "timeoutms"),
    ("glob", "include includepattern globs"),
    ("pattern", "query regex globpattern glob"),
    ("ignoreCase", "i caseinsensitive"),
    ("before", "b"),
    ("after", "a"),
    ("context", "c"),
    ("output", "outputmode"),
    ("limit", "headlimit maxresults"),
    ("offset", "startline"),
    ("numbers", "n linenumbers"),
];

/// A name without its case, underscores and dashes.
pub fn bare(name: &str) -> String {
    name.replace(['_', '-'], "").to_ascii_lowercase()
}

pub fn is_ignored(name: &str, tool: McpTool) -> bool {
    IGNORED.contains(&name) || name.starts_with('_') || (tool == McpTool::Grep && name == "-n")
}

/// The one of the `known` parameters that `name` is another name for, and `value` in that
/// parameter's unit.
pub fn translate(name: &str, value: Value, known: &[&str]) -> Option<(&'static str, Value)> {
    let name = bare(name);
    let (parameter, _) = OTHER_NAMES
        .iter()
        .find(|(it, others)| known.contains(it) && others.split(' ').any(|it| it == name))?;
    let milliseconds = number(&value).filter(|_| name == "timeoutms");
    Some((parameter, milliseconds.map_or(value, |milliseconds| json!(milliseconds / 1000.0))))
}

/// Our name for one of a parameter's fixed values.
pub fn short_choice(choice: &str) -> &str {
    if choice == "files_with_matches" { "files" } else { choice }
}

/// The note for a time that was probably meant in milliseconds.
pub fn unit_note(name: &str, seconds: f64) -> Option<CallNote> {
    let is_round = (1e3..1e18).contains(&seconds) && seconds % 500.0 == 0.0;
    if is_round {
        Some(CallNote::Milliseconds { argument: name.to_owned(), value: seconds as u64 })
    } else {
        None
    }
}

/// A list of strings, from one item or from a string that holds the list in JSON.
pub fn as_list(value: &Value) -> Value {
    match value.as_str() {
        Some(text) => {
            serde_json::from_str::<Vec<String>>(text).map_or_else(|_| json!([text]), Value::from)
        }
        None => value.clone(),
    }
}

pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|it| it.is_finite())
}
