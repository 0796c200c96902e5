//! What the model is told of each tool. The numbers are those that do the cutting.

use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::daemon::protocol::DEFAULT_WAIT;
use crate::front::config::{Settings, Tool};
use crate::front::describe::{limits_of, reply_caps};
use crate::output::notes::seconds;

pub const TOOLS: [Tool; 5] = [Tool::Bash, Tool::Read, Tool::Grep, Tool::Find, Tool::Session];

pub const ACTIONS: [&str; 9] =
    ["start", "exec", "send", "wait", "screen", "signal", "resize", "list", "stop"];

pub struct Definition {
    pub description: String,
    pub schema: Map<String, Value>,
    pub is_read_only: bool,
}

/// `(name, type, description)`. The first argument is the required one.
type Argument = (&'static str, &'static str, &'static str);

const BASH: [Argument; 3] = [
    ("command", "string", "Bash source"),
    ("timeout", "number", "Seconds after which all its processes are ended"),
    ("cwd", "string", "Working directory"),
];

const READ: [Argument; 4] = [
    ("path", "string", "A text file or a full-output file"),
    ("offset", "integer", "First line, from 1"),
    ("limit", "integer", "Most lines"),
    ("column", "integer", "Page through line `offset` from this byte, from 1"),
];

const NO_IGNORE: Argument = ("noIgnore", "boolean", "Include ignored files");

const GREP: [Argument; 9] = [
    ("pattern", "string", "Regular expression"),
    ("path", "string", "File or directory"),
    ("glob", "string", "Only files that match, such as *.rs"),
    ("ignoreCase", "boolean", "Ignore case"),
    ("literal", "boolean", "Take the pattern as plain text"),
    NO_IGNORE,
    ("context", "integer", "Lines before and after each match"),
    ("limit", "integer", "Most matches"),
    ("offset", "integer", "First match, from 1"),
];

const FIND: [Argument; 5] = [
    ("pattern", "string", "Glob; with a slash it is matched from the root"),
    ("path", "string", "Root directory"),
    NO_IGNORE,
    ("limit", "integer", "Most results"),
    ("offset", "integer", "First result, from 1"),
];

const SESSION: [Argument; 10] = [
    ("action", "string", "What to do"),
    ("name", "string", "A name that you choose at start, or a handle from bash; not for list"),
    ("command", "string", "exec: bash source. start: a program to run in place of a shell"),
    ("text", "string", "send: typed as it is, with no newline added"),
    ("keys", "array", "send: pressed after the text: Enter, Tab, Escape, Up, Down, C-c, C-d, ..."),
    ("wait", "number", "exec, send, wait: most seconds to wait"),
    ("until", "string", "exec, send, wait: return once the new output matches this regular expression"),
    ("signal", "string", "signal: INT, TERM, KILL, ..."),
    ("size", "string", "start, resize: COLSxROWS"),
    ("cwd", "string", "start: working directory"),
];

fn arguments_of(tool: Tool) -> &'static [Argument] {
    match tool {
        Tool::Bash | Tool::Filter => &BASH,
        Tool::Read => &READ,
        Tool::Grep => &GREP,
        Tool::Find => &FIND,
        Tool::Session => &SESSION,
    }
}

pub fn argument_names(tool: Tool) -> Vec<&'static str> {
    arguments_of(tool).iter().map(|(name, ..)| *name).collect()
}

pub fn of(tool: Tool, settings: &Settings, reply_after: Duration) -> Definition {
    let arguments = arguments_of(tool);
    let purpose = match tool {
        Tool::Bash | Tool::Filter => format!(
            "Run a command in a fresh bash with no input. If it still runs after {}, you get its output so far \
             and a handle for the session tool. To see what was cut, read or grep the file that the footer names.",
            seconds(reply_after)
        ),
        Tool::Read => "Read a text file.".to_owned(),
        Tool::Grep => "Search files, hidden ones too, but not ignored ones.".to_owned(),
        Tool::Find => "List the files that match a glob, but not ignored ones.".to_owned(),
        Tool::Session => format!(
            "A terminal that lasts between calls, for a shell that keeps its directory and variables, a REPL, a \
             server or a full-screen program. start one, exec commands, send answers to prompts, see its screen, \
             and stop it. exec, send and wait return the new output when the command ends or wants input, or \
             else after `wait` ({}, at most {}) while it runs on.",
            seconds(DEFAULT_WAIT.min(reply_after)),
            seconds(reply_after)
        ),
    };
    let property = |&(name, kind, description): &Argument| {
        let mut property = json!({ "type": kind, "description": description });
        match name {
            "action" => property["enum"] = json!(ACTIONS),
            "keys" => property["items"] = json!({ "type": "string" }),
            _ => {}
        }
        (name.to_owned(), property)
    };
    let properties = Value::Object(arguments.iter().map(property).collect());
    let schema =
        [("type", json!("object")), ("properties", properties), ("required", json!([arguments[0].0]))];
    Definition {
        description: format!("{purpose} {}{}", limits_of(tool, settings), reply_caps(settings.limits())),
        schema: schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
        is_read_only: matches!(tool, Tool::Read | Tool::Grep | Tool::Find),
    }
}
