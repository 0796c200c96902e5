//! What a command line says about its output: whether that is data, or the log of a build.

mod filtered;
mod line;
mod programs;
mod searches;
mod shell;
mod source;
mod syntax;
mod tokens;
mod variables;
mod words;
mod wrappers;
mod writers;

pub use self::filtered::{Producer, wrap_producers};
pub use self::line::CommandLine;
pub use self::programs::has;
pub use self::shell::Shell;
pub use self::source::Source;
pub use self::words::only_word;
pub use self::writers::writers;

/// A script's last step, which the path of a file follows.
pub const THEN_SAVE_DIRECTORY: &str = " && pwd -P >| ";
