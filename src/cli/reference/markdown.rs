//! The generated parts of `docs/`.

use clap::Command;

use super::descriptions::{
    about, commands_with, explanation, leaf_commands, own_arguments, setting_default,
    setting_explanation, setting_spelling, spelling, synopsis,
};
use crate::mcp::definitions::schema;
use crate::mcp::parameters::McpTool;
use crate::options::{Argument, Kind, OPERATIONS, SETTINGS, Setting, Transport};

fn table<const N: usize>(heads: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        format!("| {} |\n", cells.map(|cell| cell.replace('|', r"\|")).join(" | "))
    };
    let rows: String = rows.into_iter().map(line).collect();
    format!("{}{}|\n{rows}", line(heads.map(str::to_owned)), "|---".repeat(N))
}

fn code(text: impl AsRef<str>) -> String {
    format!("`{}`", text.as_ref())
}

pub fn settings(root: &Command) -> String {
    let row = |it: &Setting| {
        [
            code(setting_spelling(it)),
            setting_default(it).to_owned(),
            setting_explanation(it),
            commands_with(it, root),
        ]
    };
    table(["Flag", "Default", "Meaning", "Flag of"], SETTINGS.iter().map(row))
}

pub fn commands(root: &Command) -> String {
    let mut text = String::new();
    let mut explained = Vec::new();
    for (name, command) in leaf_commands(root) {
        let mut rows = Vec::new();
        let mut repeated = Vec::new();
        for argument in own_arguments(command) {
            let row = [code(spelling(argument)), explanation(argument)];
            if !explained.contains(&row) {
                explained.push(row.clone());
                rows.push(row);
            } else if !argument.is_positional() {
                repeated.push(code(spelling(argument)));
            }
        }
        text += &format!("### `{}`\n\n{}", synopsis(&name, command), about(command));
        if !repeated.is_empty() {
            text += &format!(" It also takes {}, as above.", repeated.join(", "));
        }
        text += "\n\n";
        if !rows.is_empty() {
            text += &(table(["Argument", "Meaning"], rows) + "\n");
        }
    }
    text
}

pub fn mcp_tools() -> String {
    let mut rows = Vec::new();
    for tool in McpTool::ALL {
        let schema = schema(tool);
        for (name, property) in schema["properties"].as_object().unwrap() {
            let is_required =
                schema["required"].as_array().unwrap().contains(&name.as_str().into());
            let kind = format!(
                "{}{}",
                property["type"].as_str().unwrap(),
                if is_required { ", required" } else { "" }
            );
            let values = property["enum"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|it| code(it.as_str().unwrap()));
            let values = Some(values.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty());
            let description = property["description"].as_str().unwrap();
            let meaning = values.map_or_else(
                || description.to_owned(),
                |values| format!("{description}: {values}"),
            );
            rows.push([code(tool.name()), code(name), kind, meaning]);
        }
    }
    table(["Tool", "Argument", "Type", "Meaning"], rows)
}

fn json_type(argument: &Argument) -> String {
    let kind = match argument.kind {
        Kind::Switch => "boolean",
        Kind::Text => "string",
        Kind::Bytes | Kind::Path => "bytes",
        Kind::Whole { .. } | Kind::Signed => "integer",
        Kind::Seconds => "seconds",
        Kind::Size => "bytes",
        Kind::TextList => "list of strings",
        Kind::BytesList => "list of bytes",
    };
    format!("{kind}{}", if argument.is_required { ", required" } else { "" })
}

pub fn requests() -> String {
    // A field that means the same in several operations has one row.
    let mut rows: Vec<[String; 4]> = Vec::new();
    for operation in OPERATIONS {
        for field in operation.arguments().filter(|argument| argument.is_on_socket) {
            let row =
                [code(operation.name), code(field.name), json_type(field), field.help.to_owned()];
            match rows.iter_mut().find(|earlier| earlier[1..] == row[1..]) {
                Some(earlier) => earlier[0] += &format!(", {}", row[0]),
                None => rows.push(row),
            }
        }
    }
    table(["`op`", "Field", "Type", "Meaning"], rows)
}

pub fn request_settings() -> String {
    const SESSION_OPERATIONS: &str =
        "start, exec, send, wait, restart, screen, log, signal, resize, list, stop";
    let row = |setting: &Setting| {
        let field = match setting.transport {
            Transport::OwnField => setting.name,
            Transport::Nested(path) => path,
            Transport::NotSent => return None,
        };
        let operations = OPERATIONS.iter().filter(|operation| setting.applies_to(operation.scope));
        let operations: Vec<_> = operations.map(|operation| operation.name).collect();
        let used_by = if operations.len() == OPERATIONS.len() {
            "all".to_owned()
        } else {
            operations.join(", ").replace(SESSION_OPERATIONS, "sessions")
        };
        Some([code(field), code(format!("--{}", setting.flag())), used_by])
    };
    table(["Field", "Flag", "Used by"], SETTINGS.iter().filter_map(row))
}
