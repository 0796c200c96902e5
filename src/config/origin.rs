//! One value that the user gave, and where.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use crate::options::{Setting, Tool};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    File { path: PathBuf, key: String },
    Variable(String),
    Flag(String),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, key } => write!(f, "`{key}` in {}", path.display()),
            Self::Variable(name) => f.write_str(name),
            Self::Flag(flag) => write!(f, "--{flag}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub setting: &'static Setting,
    pub tool: Option<Tool>,
    pub value: OsString,
    pub origin: Origin,
}
