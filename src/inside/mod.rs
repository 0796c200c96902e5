//! What a sandbox's daemon does from inside: guarding the workspace, and explaining refusals.

pub mod git;
pub mod guarded;
mod news;
pub mod pins;
mod refusals;
mod walls;
mod watch;

pub use self::news::{Cursor, News};
pub use self::walls::{Walls, is_read_only};
