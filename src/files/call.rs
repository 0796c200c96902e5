//! What the calls of the three tools share: their bounds, their paging and how they name files.

use std::path::Path;
use std::time::Duration;

use encoding_rs::Encoding;

use super::error::FileError;
use super::reply::{Naming, Paging};
use crate::capture::project_secrets::ProjectSecrets;
use crate::failure::Failure;
use crate::options::Settings;
use crate::output::Limits;

pub const GREP_MATCHES: u64 = 100;

pub const GREP_LINE_CHARS: usize = crate::files::reply::LINE_CHARS;

pub const FIND_RESULTS: u64 = 1000;

/// The time allowed for a search, or for `read` to reach a line. Agents give up on a call after a
/// minute or two.
pub const TIME_LIMIT: Duration = Duration::from_secs(30);

/// How much of one line is searched, for a pattern or for secrets.
pub const LONGEST_LINE: usize = 16 << 20;

/// How many ignored files and directories are remembered, to be tried if nothing else matches.
pub const MOST_IGNORED: usize = 1000;

/// `paths` are those whose text is shown.
pub fn naming(settings: &Settings, paths: &[&Path], encoding: Option<&'static Encoding>) -> Naming {
    let argument =
        |encoding: &'static Encoding| settings.limits.hints.argument("encoding", encoding.name());
    let carried = encoding.map(|encoding| format!(" {}", argument(encoding))).unwrap_or_default();
    Naming {
        secrets: ProjectSecrets::near(paths, settings)
            .with_variables(std::env::vars_os(), settings),
        carried,
    }
}

/// Refuses 0 for a value that counts from 1. The command line checks this too, but other front ends
/// may not.
pub fn from_one(name: &str, value: Option<u64>) -> Result<Option<u64>, Failure> {
    if value == Some(0) {
        Err(FileError::Zero { name: name.to_string() }.into())
    } else {
        Ok(value)
    }
}

pub fn paging(
    offset: Option<u64>,
    limit: Option<u64>,
    default_limit: u64,
) -> Result<Paging, Failure> {
    let offset = offset.unwrap_or(1).max(1);
    Ok(Paging { offset, limit: from_one("limit", limit)?.unwrap_or(default_limit) })
}

pub fn past_the_last(noun: &str, total: u64, paging: Paging, limits: &Limits) -> Failure {
    let offset = limits.hints.argument("offset", paging.offset);
    Failure::from(FileError::PastLastResult { offset, noun: noun.to_string(), total })
}
