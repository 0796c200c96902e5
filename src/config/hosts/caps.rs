//! A host's caps on the whole reply.

use crate::output::{CapUnit, ReplyCap};

/// The caps of one route. The built-in values are a little under the host's real limits, because
/// those also count the lines that the host adds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caps {
    pub max_bytes: Option<usize>,
    pub max_bytes_on_failure: Option<usize>,
    pub max_lines: Option<usize>,
}

impl Caps {
    pub const fn bytes(max: usize) -> Self {
        Self { max_bytes: Some(max), max_bytes_on_failure: None, max_lines: None }
    }

    pub fn reply_caps(&self, owner: &str) -> impl Iterator<Item = ReplyCap> + use<> {
        let cap = |unit, max: Option<usize>| max.map(|max| ReplyCap::new(owner, unit, max));
        let on_failure = cap(CapUnit::Bytes, self.max_bytes_on_failure).map(ReplyCap::on_failure);
        [cap(CapUnit::Bytes, self.max_bytes), on_failure, cap(CapUnit::Lines, self.max_lines)]
            .into_iter()
            .flatten()
    }
}

/// Names one of a host's caps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub over_mcp: bool,
    pub unit: CapUnit,
    pub only_on_failure: bool,
}

impl Slot {
    pub const SHELL_BYTES: Self =
        Self { over_mcp: false, unit: CapUnit::Bytes, only_on_failure: false };
    pub const SHELL_BYTES_ON_FAILURE: Self = Self { only_on_failure: true, ..Self::SHELL_BYTES };
    pub const SHELL_LINES: Self = Self { unit: CapUnit::Lines, ..Self::SHELL_BYTES };
    pub const MCP_BYTES: Self = Self { over_mcp: true, ..Self::SHELL_BYTES };
    pub const MCP_LINES: Self = Self { over_mcp: true, ..Self::SHELL_LINES };

    pub fn among(self, shell: Caps, mcp: Caps) -> Option<usize> {
        let caps = if self.over_mcp { mcp } else { shell };
        match (self.unit, self.only_on_failure) {
            (CapUnit::Lines, _) => caps.max_lines,
            (CapUnit::Bytes, false) => caps.max_bytes,
            (CapUnit::Bytes, true) => caps.max_bytes_on_failure,
        }
    }
}
