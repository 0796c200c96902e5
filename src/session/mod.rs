//! The parts of a session that need no I/O: the marks that its shell prints, the state machine that
//! they drive, and the rules for when a waiting call gets its reply.

pub mod echo;
pub mod far;
pub mod frames;
mod machine;
pub mod marks;
pub mod pattern;
pub mod question;
pub mod repl;
pub mod shell;
pub mod state;

pub use machine::{Activity, Call, Decision, Event, Phase, StateMachine, Status, WaitCondition};
