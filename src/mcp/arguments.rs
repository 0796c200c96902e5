//! From the arguments of a tool call to a request.
//!
//! Models write `"10"` for 10, and null or `""` for nothing, and all of these are accepted. An
//! error names the argument and never quotes its value, which may be huge.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::error::McpError;
use super::habits::{self, bare, number};
use super::parameters::{ACTION, McpTool, Parameter, Target, actions, parameters};
use crate::failure::Failure;
use crate::options::{Kind, Op, Operation, OsText, Settings, paths};
use crate::output::notes::CallNote;
use crate::protocol::MAX_REQUEST_BYTES;
use crate::text::{shorten, size};

/// The arguments that have not been used yet, under the names that the schema gives them.
pub struct Arguments(Vec<(&'static str, Value)>);

impl Arguments {
    /// Refuses an argument that the tool does not have, because ignoring a `folder`, say, would run
    /// a command in the wrong place. Case and underscores do not matter, so `ignore_case` is
    /// `ignoreCase`.
    pub fn new(given: Map<String, Value>, tool: McpTool) -> Result<Self, Failure> {
        let known = tool.parameter_names();
        let mut taken = Vec::new();
        for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
            let (parameter, value) = match known.iter().find(|known| bare(known) == bare(&name)) {
                Some(known) => (*known, value),
                None if habits::is_ignored(&name, tool) => continue,
                None => habits::translate(&name, value, &known).ok_or_else(|| {
                    let name = shorten(&name, 60);
                    let known = known.join(", ");
                    Failure::from(McpError::UnknownArgument { name, known })
                })?,
            };
            match taken.iter_mut().find(|(earlier, _)| *earlier == parameter) {
                None => taken.push((parameter, value)),
                Some((_, earlier)) if is_empty(earlier) => *earlier = value,
                Some((_, earlier)) if is_empty(&value) || is_same(earlier, &value) => {}
                Some(_) => {
                    return Err(McpError::GivenTwice(parameter).into());
                }
            }
        }
        Ok(Self(taken))
    }

    /// Notes on values that are taken as they are, but were probably meant otherwise.
    pub fn doubts(&self) -> Vec<CallNote> {
        let times =
            self.0.iter().filter(|(name, _)| matches!(*name, "timeout" | "wait" | "settle"));
        times.filter_map(|(name, value)| habits::unit_note(name, number(value)?)).collect()
    }

    fn take(&mut self, name: &str) -> Option<Value> {
        self.0.iter().position(|(known, _)| *known == name).map(|index| self.0.remove(index).1)
    }

    /// The operation that a call of `tool` asks for.
    pub fn take_operation(&mut self, tool: McpTool) -> Result<&'static Operation, Failure> {
        if let Some(operation) = tool.only_operation() {
            return Ok(operation);
        }
        let action =
            checked(ACTION, Kind::Text, &self.take(ACTION).ok_or_else(|| missing(ACTION))?)?;
        actions().find(|operation| action == operation.name).ok_or_else(|| {
            let names: Vec<_> = actions().map(|operation| operation.name).collect();
            McpError::NotAChoice { name: ACTION.to_owned(), choices: names.join(", ") }.into()
        })
    }

    /// Takes the parameters of `operation`. Those that override a setting are stored in `settings`.
    pub fn take_request(
        &mut self,
        operation: &'static Operation,
        settings: &mut Settings,
    ) -> Result<Op, Failure> {
        let mut fields = Map::new();
        for Parameter { name, kind, is_required, target, .. } in parameters(operation) {
            let takes_list =
                matches!(target, Target::Argument(argument) if argument.is_single_over_mcp);
            let value = match self.take(name) {
                Some(list @ Value::Array(_)) if takes_list => checked(name, Kind::TextList, &list)?,
                None if is_required => return Err(missing(name)),
                Some(value) if is_required || !is_empty(&value) => checked(name, kind, &value)?,
                None | Some(_) => continue,
            };
            match target {
                Target::Setting(setting) => {
                    let value = if setting.about.mcp_opposite.is_some() {
                        json!(value == false)
                    } else {
                        value
                    };
                    (setting.set)(settings, as_typed(&value).as_ref()).map_err(|problem| {
                        Failure::from(McpError::BadValue { name: name.to_string(), problem })
                    })?;
                }
                Target::Argument(argument) => {
                    let value = match value.as_str() {
                        Some(_) if argument.is_single_over_mcp => json!([value]),
                        Some(text) if !argument.choices.is_empty() => {
                            json!(chosen(name, text, argument.choices)?)
                        }
                        // No shell has expanded `~`, so it is done here. It is left alone for a
                        // daemon, since a sandbox has a home of its own.
                        Some(path)
                            if kind == Kind::Path
                                && settings.target == crate::options::Target::Local =>
                        {
                            json!(OsText::of(paths::expand_home(Path::new(path))))
                        }
                        Some(_) | None => value,
                    };
                    fields.insert(argument.name.to_owned(), value);
                }
            }
        }
        (operation.from_fields)(fields.into()).map_err(Failure::cannot("read the arguments"))
    }

    /// The names of the arguments that were given a value and have not been taken.
    pub fn unused(&self) -> Vec<&'static str> {
        self.0.iter().filter(|(_, value)| !is_empty(value)).map(|(name, _)| *name).collect()
    }
}

/// Whether a value counts as not given. Some models fill in every optional argument, and leave the
/// ones that they do not need empty.
fn is_empty(value: &Value) -> bool {
    *value == "" || value.as_array().is_some_and(Vec::is_empty)
}

fn is_same(one: &Value, other: &Value) -> bool {
    one == other || number(one).is_some_and(|one| Some(one) == number(other))
}

fn chosen(name: &str, text: &str, choices: &[&'static str]) -> Result<&'static str, Failure> {
    let choice =
        choices.iter().find(|choice| choice.eq_ignore_ascii_case(habits::short_choice(text)));
    choice.copied().ok_or_else(|| {
        Failure::from(McpError::NotAChoice { name: name.to_string(), choices: choices.join(", ") })
    })
}

fn missing(name: &str) -> Failure {
    Failure::from(McpError::Missing { name: name.to_string() })
}

/// Converts a value to the exact JSON type of its kind, or fails.
fn checked(name: &str, kind: Kind, value: &Value) -> Result<Value, Failure> {
    let number = || number(value);
    let (exact, expected) = match kind {
        Kind::Switch => (
            value.as_bool().or_else(|| value.as_str()?.parse().ok()).map(Value::from),
            "true or false".to_owned(),
        ),
        Kind::Text | Kind::Bytes | Kind::Path => (
            value.as_str().filter(|text| text.len() <= MAX_REQUEST_BYTES).map(Value::from),
            format!("a string of at most {}", size::exact(MAX_REQUEST_BYTES as u64)),
        ),
        Kind::Whole { least } => (
            number()
                .filter(|it| it.fract() == 0.0 && *it >= least.into())
                .map(|it| Value::from(it as u64)),
            format!("a whole number, {least} or more"),
        ),
        Kind::Signed => (
            number().filter(|it| it.fract() == 0.0).map(|it| Value::from(it as i64)),
            "a whole number".to_owned(),
        ),
        Kind::Size => (
            number().map(Value::from).or_else(|| {
                Some(value.clone()).filter(|it| it.as_str().is_some_and(|it| it.len() < 30))
            }),
            "a number of bytes".to_owned(),
        ),
        Kind::Seconds => (
            number().filter(|it| *it >= 0.0).map(Value::from),
            "a number of seconds, 0 or more".to_owned(),
        ),
        Kind::TextList | Kind::BytesList => (
            Some(habits::as_list(value))
                .filter(|list| {
                    list.as_array().is_some_and(|items| items.iter().all(Value::is_string))
                })
                .filter(|list| list.to_string().len() <= MAX_REQUEST_BYTES),
            format!(
                "a list of strings, of at most {} in all",
                size::exact(MAX_REQUEST_BYTES as u64)
            ),
        ),
    };
    exact.ok_or_else(|| {
        Failure::from(McpError::WrongType {
            name: name.to_string(),
            expected: expected.to_string(),
        })
    })
}

/// A checked value as a user would type it after a flag.
fn as_typed(value: &Value) -> String {
    match (value.as_str(), value.as_f64().filter(|_| value.is_f64())) {
        (Some(text), _) => text.to_owned(),
        // Rust's formatting is used because JSON's may have an exponent.
        (None, Some(number)) => number.to_string(),
        (None, None) => value.to_string(),
    }
}
