//! The types that describe a rule for recognising error lines.

mod rule;
mod table;

pub use self::rule::{Link, Rank, Rule};

pub(super) use self::table::{OWN_TAG, QUOTED_SOURCE, RELAY_PREFIX, ROOT_CAUSE_PHRASES, RULES};
