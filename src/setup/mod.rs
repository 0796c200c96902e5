//! Putting tailcap behind an agent by changes to that agent's settings and instructions, and to
//! tailcap's own config file.

mod agents;
mod backups;
mod binary;
mod block;
mod change;
mod comments;
mod document;
mod edit;
mod error;
mod every;
mod files;
mod found;
mod hook;
mod install;
mod installed;
mod instructions;
mod json;
mod launcher;
mod lines;
mod preset;
mod records;
mod route;
mod shell;
mod start_up;
mod stray_backups;
mod toml;
mod undo;
mod yaml;

pub use self::agents::{Agent, Route};
pub use self::every::{Outcome, install_all, list, undo_all};
pub use self::install::{Choices, install};
pub use self::installed::{Installed, installed};
pub use self::undo::undo;
