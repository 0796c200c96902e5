//! The description and schema of each tool. The numbers in them come from the limits in force.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::parameters::{ACTION, McpTool, Target, actions, parameters};
use crate::config::describe::{limits_of, most_shown, reply_caps};
use crate::options::{DEFAULT_WAIT, Kind, Settings, Tool};
use crate::text::seconds;

pub struct Definition {
    pub description: String,
    pub schema: Map<String, Value>,
    pub is_read_only: bool,
}

pub fn of(
    tool: McpTool,
    settings: &Settings,
    of_bash: &Settings,
    reply_after: Duration,
) -> Definition {
    let (purpose, is_read_only) = match tool {
        McpTool::Bash => (bash_purpose(reply_after), false),
        McpTool::Read => (
            "Read a text file or an image. Like grep and find, it stays in the project; elsewhere \
             use bash."
                .to_owned(),
            true,
        ),
        McpTool::Grep => ("Search files, hidden ones too, but not ignored ones.".to_owned(), true),
        McpTool::Find => {
            ("List the files that match a glob, but not ignored ones.".to_owned(), true)
        }
        McpTool::Session => (session_purpose(reply_after), false),
    };
    // The list is paid for in every request. A file tool's limits already follow the caps, and what
    // holds for `bash` is said once.
    let of_commands =
        |tool, settings: &Settings| limits_of(tool, settings) + &reply_caps(&settings.limits);
    let limits = match tool {
        McpTool::Read | McpTool::Grep | McpTool::Find => limits_of(tool.tool(), settings),
        McpTool::Session
            if of_commands(Tool::Session, settings) == of_commands(Tool::Session, of_bash) =>
        {
            format!("Replies are as from bash, at most {}.", most_shown(&settings.limits))
        }
        McpTool::Bash | McpTool::Session => of_commands(tool.tool(), settings),
    };
    Definition { description: format!("{purpose} {limits}"), schema: schema(tool), is_read_only }
}

fn bash_purpose(reply_after: Duration) -> String {
    format!(
        "Run a command in a fresh bash with no input. If it still runs after {}, you get its \
         output so far and a handle for the session tool. To see what was cut, read or grep the \
         footer's file.",
        seconds(reply_after)
    )
}

fn session_purpose(reply_after: Duration) -> String {
    format!(
        "A terminal that lasts between calls, for a shell, REPL, server or full-screen program. exec \
         starts one if needed, send answers prompts, log has all output. A call returns the new \
         output when the command ends or wants input, or after `wait` ({}, at most {}) while it \
         runs on.",
        seconds(DEFAULT_WAIT.min(reply_after)),
        seconds(reply_after)
    )
}

pub fn schema(tool: McpTool) -> Map<String, Value> {
    let properties =
        tool.parameter_names().into_iter().map(|name| (name, property(tool, name))).collect();
    let required: Value = match tool.only_operation() {
        Some(operation) => {
            parameters(operation).filter(|it| it.is_required).map(|it| it.name).collect()
        }
        None => json!([ACTION]),
    };
    let schema = [("type", json!("object")), ("properties", properties), ("required", required)];
    schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn property(tool: McpTool, name: &str) -> Value {
    let operations = tool.operations();
    let uses = operations
        .iter()
        .filter_map(|it| Some((it.name, parameters(it).find(|it| it.name == name)?)));
    let uses: Vec<_> = uses.collect();
    let Some((_, first)) = uses.first() else {
        let names: Vec<_> = actions().map(|operation| operation.name).collect();
        return json!({ "type": "string", "description": "What to do", "enum": names });
    };
    // A parameter that only a few actions take is described for each, as in "start, resize:
    // COLSxROWS".
    let description = if tool.only_operation().is_some() || uses.len() > 3 {
        first.description.to_owned()
    } else {
        let groups = uses
            .chunk_by(|(_, one), (_, other)| one.description == other.description)
            .map(|group| {
                let actions: Vec<_> = group.iter().map(|(action, _)| *action).collect();
                format!("{}: {}", actions.join(", "), group[0].1.description)
            });
        groups.collect::<Vec<_>>().join(". ")
    };
    let typed = |name: &str| json!({ "type": name, "description": description });
    if let Target::Setting(setting) = first.target
        && setting.about.has_choices
    {
        return json!({ "type": "string", "description": description, "enum": Vec::from_iter(setting.about.choices()) });
    }
    if let Target::Argument(argument) = first.target
        && !argument.choices.is_empty()
    {
        return json!({ "type": "string", "description": description, "enum": argument.choices });
    }
    match first.kind {
        Kind::Switch => typed("boolean"),
        Kind::Text | Kind::Bytes | Kind::Path => typed("string"),
        Kind::Whole { .. } | Kind::Signed | Kind::Size => typed("integer"),
        Kind::Seconds => typed("number"),
        Kind::TextList | Kind::BytesList => {
            json!({ "type": "array", "description": description, "items": { "type": "string" } })
        }
    }
}
