//! The bounded core of tailcap, for harnesses that run commands themselves.
//!
//! Push a stream into an [`Accumulator`], and take a [`Reply`] that fits its [`Limits`]. Memory does
//! not grow with the stream. Whatever the reply leaves out goes to a [`Spill`] of yours, and the
//! footer names it.
//!
//! ```
//! use tailcap::{Accumulator, Limits, NoSpill};
//!
//! let mut accumulator = Accumulator::new(Limits::new(2, 1024), NoSpill);
//! accumulator.push(b"one\ntwo\nthr");
//! accumulator.push(b"ee\n");
//! let reply = accumulator.reply();
//! assert_eq!(reply.output(), "two\nthree\n");
//! assert!(reply.notes()[0].starts_with("[Showing lines 2-3 of 3 (2 line limit)."));
//! ```
//!
//! `examples/embed.rs` runs a command and spills to a file.

mod daemon;
mod front;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod output;
mod session;
mod sys;
mod term;
mod tools;

#[doc(hidden)]
pub use front::main;
pub use output::{Accumulator, Keep, Limits, NoSpill, Reply, Saved, Spill};
