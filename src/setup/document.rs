//! A settings file as text, with edits that keep the rest of it.

use serde_json::Value;

use super::lines::{line_ending, split_mark};
use super::{json, toml, yaml};
use crate::config::formats::{Format, FormatError};

/// The text of a settings file. It always parses: an edit that would break it is an error.
#[derive(Clone, Debug)]
pub struct Document {
    format: Format,
    mark: &'static str,
    body: String,
    content: Value,
}

impl Format {
    /// A value as this format spells it.
    pub fn literal(self, value: &Value) -> String {
        match self {
            Self::Json | Self::Yaml => json::literal(value),
            Self::Toml => toml::literal(value),
        }
    }
}

impl Document {
    pub fn parse(format: Format, text: &str) -> Result<Self, FormatError> {
        let (mark, body) = split_mark(text);
        Ok(Self { format, mark, body: body.to_owned(), content: format.parse(body)? })
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.mark, self.body)
    }

    pub fn get(&self, path: &[&str]) -> Option<&Value> {
        path.iter().try_fold(&self.content, |value, key| value.get(key))
    }

    /// A value as the user spelled it.
    pub fn literal_at(&self, path: &[&str]) -> Option<String> {
        match self.format {
            Format::Json => json::literal_at(&self.body, path),
            Format::Toml => toml::literal_at(&self.body, path),
            Format::Yaml => yaml::literal_at(&self.body, path),
        }
    }

    /// Sets a value, and creates any missing tables on its path.
    pub fn set(&mut self, path: &[&str], literal: &str) -> Result<(), FormatError> {
        self.replace_body(match self.format {
            Format::Json => json::set(&self.body, path, literal)?,
            Format::Toml => toml::set(&self.body, path, literal)?,
            Format::Yaml => yaml::set(&self.body, path, literal)?,
        })
    }

    /// Adds a new key of TOML as one line at the top level. Returns false if the file's tables do
    /// not allow that.
    pub fn add_dotted(&mut self, path: &[&str], literal: &str) -> bool {
        let newline = line_ending(&self.body);
        let line = toml::dotted_line(path, literal) + newline;
        let gap = if self.body.is_empty() || self.body.ends_with('\n') { "" } else { newline };
        let bodies = [format!("{}{gap}{line}", self.body), format!("{line}{}", self.body)];
        if self.get(path).is_some() {
            return false;
        }
        for body in &bodies {
            if let Ok(changed) = Self::parse(self.format, &[self.mark, body].concat())
                && changed.get(path).is_some()
            {
                *self = changed;
                return true;
            }
        }
        false
    }

    pub fn remove(&mut self, path: &[&str]) -> Result<(), FormatError> {
        self.replace_body(match self.format {
            Format::Json => json::remove(&self.body, path)?,
            Format::Toml => toml::remove(&self.body, path)?,
            Format::Yaml => yaml::remove(&self.body, path)?,
        })
    }

    fn replace_body(&mut self, body: String) -> Result<(), FormatError> {
        self.content = self.format.parse(&body)?;
        self.body = body;
        Ok(())
    }
}
