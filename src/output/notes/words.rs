//! A note once it has been worded.

use std::fmt;

/// Where a note stands among the others. Under a tight cap the earlier ones stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// How the command ended, or that it has not.
    Status,
    /// It guards a secret.
    Masking,
    /// It may be the only way back to some text.
    Loss,
    Other,
}

#[derive(Clone, Debug)]
pub struct Words {
    /// What happened. Under a tight cap, this may be all that is shown.
    pub statement: String,
    /// What follows from it, or what to do next. It may be empty.
    pub advice: String,
    pub priority: Priority,
}

pub fn say(statement: impl Into<String>) -> Words {
    Words { statement: statement.into(), advice: String::new(), priority: Priority::Other }
}

/// Like [`say`], for a note on how the command ended or what it is doing.
pub fn status(statement: impl Into<String>) -> Words {
    say(statement).with_priority(Priority::Status)
}

impl Words {
    pub fn and(self, advice: impl Into<String>) -> Self {
        Self { advice: advice.into(), ..self }
    }

    pub fn with_priority(self, priority: Priority) -> Self {
        Self { priority, ..self }
    }
}

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.advice.is_empty() {
            f.write_str(&self.statement)
        } else {
            write!(f, "{} {}", self.statement, self.advice)
        }
    }
}
