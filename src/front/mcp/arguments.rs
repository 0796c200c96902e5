//! A tool call's arguments. Models write `"10"` for 10 and null for nothing, and both are taken. An
//! error names the argument and never quotes its value, which may be huge.

use serde_json::{Map, Value};

use crate::output::shorten;
use crate::tools::Failure;

/// Linux passes no longer argument to a program.
const LONGEST_TEXT: usize = 128 * 1024;

/// Hosts add these, or models do from habit, and they ask nothing of us.
const HARMLESS: [&str; 3] = ["description", "justification", "wait_for_previous"];

pub struct Arguments(Map<String, Value>);

impl Arguments {
    /// Refuses an argument that is not `known`: to ignore a `workdir` would run a command in the wrong
    /// place. `ignore_case` is taken for `ignoreCase`.
    pub fn new(given: Map<String, Value>, known: &[&str]) -> Result<Self, Failure> {
        let mut taken = Map::new();
        for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
            match known.iter().find(|known| known.eq_ignore_ascii_case(&name.replace('_', ""))) {
                Some(known) => drop(taken.insert((*known).to_owned(), value)),
                None if HARMLESS.contains(&name.as_str()) || name.starts_with('_') => {}
                None => {
                    let (name, known) = (shorten(&name, 60), known.join(", "));
                    return Err(Failure::own(format!(
                        "unknown argument `{name}`, so nothing was done; there are {known}"
                    )));
                }
            }
        }
        Ok(Self(taken))
    }

    fn get<'a, T>(
        &'a self,
        name: &str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, Failure> {
        let value = self.0.get(name);
        value
            .map(|value| read(value).ok_or_else(|| Failure::own(format!("`{name}` must be {expected}"))))
            .transpose()
    }

    pub fn text(&self, name: &str) -> Result<Option<&str>, Failure> {
        self.get(name, "a string of at most 128KB", |value| {
            value.as_str().filter(|text| text.len() < LONGEST_TEXT)
        })
    }

    /// For an optional argument, which some models fill with an empty string.
    pub fn filled(&self, name: &str) -> Result<Option<&str>, Failure> {
        Ok(self.text(name)?.filter(|text| !text.is_empty()))
    }

    pub fn required(&self, name: &str) -> Result<&str, Failure> {
        self.text(name)?.ok_or_else(|| Failure::own(format!("`{name}` is missing")))
    }

    pub fn texts(&self, name: &str) -> Result<Option<Vec<String>>, Failure> {
        self.get(name, "a list of strings", |value| match value {
            Value::String(only) => Some(vec![only.clone()]),
            _ => value.as_array()?.iter().map(|item| item.as_str().map(str::to_owned)).collect(),
        })
    }

    pub fn flag(&self, name: &str) -> Result<bool, Failure> {
        let flag =
            self.get(name, "true or false", |value| value.as_bool().or_else(|| value.as_str()?.parse().ok()));
        Ok(flag?.unwrap_or(false))
    }

    pub fn seconds(&self, name: &str) -> Result<Option<f64>, Failure> {
        self.get(name, "a number of seconds, 0 or more", |value| {
            number(value).filter(|seconds| *seconds >= 0.0)
        })
    }

    pub fn whole(&self, name: &str, least: u32) -> Result<Option<u64>, Failure> {
        self.get(name, &format!("a whole number, {least} or more"), |value| {
            number(value)
                .filter(|number| number.fract() == 0.0 && *number >= least.into())
                .map(|number| number as u64)
        })
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}
