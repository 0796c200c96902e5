//! What can be wrong with the configuration.

use std::path::PathBuf;

use super::formats::FormatError;
use super::origin::Origin;
use crate::capture::rule_files::Fault;
use crate::failure::Reason;
use crate::text::{BadValue, quote};

/// A field `suggestion` is empty, or goes on with what may have been meant.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Mistake {
    #[error("bad value `{value}` for {origin}: {problem}")]
    BadValue { value: String, origin: Origin, problem: BadValue },
    #[error("{origin} must be at least {needed}, to hold a footer that names a file in {}", directory.display())]
    CapTooSmall { origin: Origin, needed: usize, directory: PathBuf },
    #[error("cannot find the shell {}, from {origin}", quote(shell))]
    NoShell { shell: PathBuf, origin: Origin },
    #[error("unknown variable {name}; did you mean {meant}?")]
    UnknownVariable { name: String, meant: String },
    #[error("{}: {mistake}", path.display())]
    InFile { path: PathBuf, mistake: Box<Self> },
    #[error("{0}")]
    Unreadable(String),
    #[error(transparent)]
    BadLine(FormatError),
    #[error(transparent)]
    BadRule(Fault),
    #[error("{0}, so the file cannot be read")]
    BadFile(FormatError),
    #[error("{0}, so the rest of the file cannot be read")]
    BadRest(FormatError),
    #[error("unknown table `[{name}]` (there are {known}){suggestion}")]
    UnknownTable { name: String, known: String, suggestion: String },
    #[error("unknown key `{key}`{suggestion}")]
    UnknownKey { key: String, suggestion: String },
    #[error("`{0}`: this key belongs above the first table")]
    BelowTable(String),
    #[error("`{0}` takes one number, string or boolean")]
    NotOneValue(String),
    #[error("`hosts.{0}` must be a table: [hosts.{0}]")]
    HostIsNoTable(String),
    #[error("there can be at most {0} hosts besides the known ones")]
    TooManyHosts(usize),
    #[error("unknown host `hosts.{name}`; did you mean `{meant}`?")]
    UnknownHost { name: String, meant: String },
    #[error("`hosts.{host}.{key}`: {problem}")]
    InHost { host: String, key: String, problem: BadHostKey },
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum BadHostKey {
    #[error(transparent)]
    Value(#[from] BadValue),
    #[error("this key belongs above the first table")]
    OfTopLevel,
    #[error("unknown key{suggestion}")]
    Unknown { suggestion: String },
}

/// A mistake that cannot be passed over.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}\nThis may concern masking, a sandbox or a socket, so nothing was run.")]
pub struct Unprotected<'a>(pub &'a Mistake);

impl Reason for Mistake {}
impl Reason for &Mistake {}
impl Reason for Unprotected<'_> {}

impl Mistake {
    pub fn in_file(self, path: &std::path::Path) -> Self {
        Self::InFile { path: path.to_owned(), mistake: Box::new(self) }
    }
}
