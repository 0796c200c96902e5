//! A bounded shell for AI agents.

pub mod output;
pub mod term;
