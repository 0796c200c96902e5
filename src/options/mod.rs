//! Every option, declared once.
//!
//! There are two tables. `settings` has the options that a user can also set in a variable or in
//! the config file, such as `--max-lines`. `requests` has the arguments of a single call, such as
//! grep's pattern. The command line, the MCP schema, the socket protocol and the reference pages
//! are all built from these two.

mod argument;
mod fields;
mod masking;
mod os_text;
pub mod paths;
mod preset;
mod project;
mod requests;
mod scope;
mod setting;
mod settings;
pub mod spill_config;
mod suggestion;
mod target;
pub mod values;

pub use self::argument::{Argument, Kind, Placement};
pub use self::fields::{MalformedField, read_field};
pub use self::os_text::OsText;
pub use self::preset::Preset;
pub use self::project::{Project, is_repository, up_to_repository};
pub use self::requests::*;
pub use self::requests::{Operation, RequestType};
pub use self::scope::{Scope, Tool};
pub use self::setting::Transport;
pub use self::settings::Setting;
pub use self::settings::{Key, SETTINGS, Settings};
pub use self::spill_config::{SpillConfig, nameable_directory};
pub use self::suggestion::suggestion;
pub use self::target::{SandboxName, Target};
pub use self::values::GrepOutput;
