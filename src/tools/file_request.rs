//! What `read`, `grep` and `find` are asked, by any front end. Relative paths start at the working
//! directory, and offsets and columns at 1.

use serde::{Deserialize, Serialize};

use super::os_text::OsText;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileRequest {
    Read(ReadRequest),
    Grep(GrepRequest),
    Find(FindRequest),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadRequest {
    pub path: OsText,
    pub offset: Option<u64>,
    pub limit: Option<u64>,
    /// The byte of line `offset` at which to start.
    pub column: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GrepRequest {
    pub pattern: String,
    pub path: Option<OsText>,
    #[serde(default)]
    pub globs: Vec<String>,
    #[serde(default)]
    pub ignore_case: bool,
    #[serde(default)]
    pub literal: bool,
    #[serde(default)]
    pub no_ignore: bool,
    #[serde(default)]
    pub context: u64,
    /// The first match to show.
    pub offset: Option<u64>,
    pub limit: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindRequest {
    pub pattern: String,
    pub path: Option<OsText>,
    #[serde(default)]
    pub no_ignore: bool,
    /// The first result to show.
    pub offset: Option<u64>,
    pub limit: Option<u64>,
}
