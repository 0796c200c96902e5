//! A session without its I/O: the shell's marks, the state that they imply, and when a call that
//! waits gets its reply.

pub mod echo;
mod machine;
pub mod marks;
pub mod pattern;

pub use machine::{Call, Event, Goal, Machine, Phase, Sighting, Standing, Verdict};
