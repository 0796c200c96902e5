//! Where commands run: here, in the daemon at a named socket, or in a sandbox.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::{BadValue, expected, quote};

/// Short enough for a socket's path, and long enough for any user's name.
const LONGEST_NAME: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Target {
    /// One-shot calls run in this process, and sessions in the user's own daemon.
    #[default]
    Local,
    Socket(PathBuf),
    Sandbox(SandboxName),
}

impl Target {
    /// The flag that selects it, with a leading space.
    pub fn as_flag(&self) -> String {
        match self {
            Self::Local => String::new(),
            Self::Socket(path) => format!(" --socket={}", quote(path)),
            Self::Sandbox(name) => format!(" --sandbox={name}"),
        }
    }
}

/// A name that needs no quoting in a path, a unit's name or a shell command.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SandboxName(String);

impl SandboxName {
    /// Whether it stands for the sandbox of whichever project a call comes from.
    pub fn is_auto(&self) -> bool {
        self.0 == "auto"
    }
}

impl TryFrom<String> for SandboxName {
    type Error = BadValue;

    fn try_from(text: String) -> Result<Self, BadValue> {
        text.parse()
    }
}

impl FromStr for SandboxName {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
        if is_plain && (1..=LONGEST_NAME).contains(&text.len()) && !text.starts_with(['-', '.']) {
            return Ok(Self(text.to_owned()));
        }
        Err(expected(format!(
            "up to {LONGEST_NAME} letters, digits, `_`, `-` or `.`, with no `-` or `.` first"
        )))
    }
}

impl fmt::Display for SandboxName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
