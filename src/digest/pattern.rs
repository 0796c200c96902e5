//! Compiling every pattern of the digest would take longer than reading most logs.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// A regex over bytes that is compiled on first use.
pub struct Pattern {
    source: &'static str,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    pub fn regex(&self) -> Option<&Regex> {
        self.compiled
            .get_or_init(|| RegexBuilder::new(self.source).unicode(false).build().ok())
            .as_ref()
    }

    pub fn is_match(&self, line: &[u8]) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(line))
    }
}
