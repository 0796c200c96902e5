//! One limit that can cut an output, and the name that a footer gives it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::size;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CapUnit {
    Lines,
    Bytes,
}

/// A cap on the whole reply, imposed by whatever passes it on to the model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ReplyCap {
    /// A host's name, `outer` for an enclosing tailcap, or empty when the user set the cap.
    #[serde(default)]
    pub owner: String,
    pub unit: CapUnit,
    pub max: usize,
    #[serde(default)]
    pub only_on_failure: bool,
    #[serde(default)]
    pub(super) spent: usize,
}

impl ReplyCap {
    pub fn new(owner: &str, unit: CapUnit, max: usize) -> Self {
        Self { owner: owner.to_owned(), unit, max, only_on_failure: false, spent: 0 }
    }

    pub fn on_failure(self) -> Self {
        Self { only_on_failure: true, ..self }
    }

    pub fn left(&self) -> usize {
        self.max.saturating_sub(self.spent)
    }
}

/// What cut an output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    Lines(usize),
    Bytes(usize),
    Reply(ReplyCap),
    Binary,
    /// The digest chose the lines. It holds the limit that kept out lines which the digest wanted,
    /// if any did.
    Digest(Option<Box<Limit>>),
}

/// A limit without its value, as statistics count it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LimitKind {
    Lines,
    Bytes,
    Reply,
    /// The `--limit` of `read`, `grep` and `find`.
    Count,
    Binary,
    Digest,
}

impl Limit {
    pub fn kind(&self) -> LimitKind {
        match self {
            Self::Lines(_) => LimitKind::Lines,
            Self::Bytes(_) => LimitKind::Bytes,
            Self::Reply(_) => LimitKind::Reply,
            Self::Binary => LimitKind::Binary,
            Self::Digest(limit) => limit.as_ref().map_or(LimitKind::Digest, |limit| limit.kind()),
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lines(max) => write!(f, "{max} line limit"),
            Self::Bytes(max) => write!(f, "{} limit", size::exact(*max as u64)),
            Self::Binary => f.write_str("binary output"),
            Self::Digest(None) => f.write_str("digest"),
            Self::Digest(Some(limit)) => write!(f, "digest, {limit}"),
            Self::Reply(cap) => {
                if !cap.owner.is_empty() {
                    write!(f, "{} ", cap.owner)?;
                }
                match cap.unit {
                    CapUnit::Lines => write!(f, "{} line reply limit", cap.max),
                    CapUnit::Bytes => write!(f, "{} reply limit", size::exact(cap.max as u64)),
                }
            }
        }
    }
}
