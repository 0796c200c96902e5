//! The bounded core of tailcap, for agents that run commands themselves.
//!
//! Push a command's output into a [`Capture`], and take a [`Reply`] that fits its [`Limits`].
//! Memory does not grow with the output. Whatever the reply leaves out goes to a [`Spill`] of
//! yours, and the footer names it.
//!
//! ```
//! use tailcap::{Capture, Limits, NoSpill};
//!
//! let mut capture = Capture::new(Limits::new(2, 1024), NoSpill);
//! capture.push(b"one\ntwo\n\x1b[1mthr");
//! capture.push(b"ee\x1b[0m\n");
//! let reply = capture.finish(0);
//! assert_eq!(reply.output(), "two\nthree\n");
//! assert!(reply.notes()[0].starts_with("[Showing lines 2-3 of 3 (2 line limit)."));
//! ```
//!
//! An [`Accumulator`] applies the same limits without the terminal clean-up. `examples/embed.rs`
//! runs a command and spills to a file.
//!
//! The default feature, `cli`, is the `tailcap` program. Set `default-features = false` to leave it
//! and its dependencies out.

// The library needs only a part of the modules that it shares with the program.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod capture;
mod command;
mod digest;
mod mask;
mod options;
mod output;
mod term;
mod text;

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod client;
#[cfg(feature = "cli")]
mod config;
#[cfg(feature = "cli")]
mod daemon;
#[cfg(feature = "cli")]
mod failure;
#[cfg(feature = "cli")]
mod files;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "cli")]
mod inside;
#[cfg(feature = "cli")]
mod mcp;
#[cfg(feature = "cli")]
mod protocol;
#[cfg(feature = "cli")]
mod proxy;
#[cfg(feature = "cli")]
mod run;
#[cfg(feature = "cli")]
mod sandbox;
#[cfg(feature = "cli")]
mod session;
#[cfg(feature = "cli")]
mod setup;
#[cfg(feature = "cli")]
mod stats;
#[cfg(feature = "cli")]
mod sys;
#[cfg(feature = "cli")]
mod upstream;

pub use crate::capture::Accumulator;
pub use crate::capture::Capture;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use crate::cli::main;
pub use crate::output::{Keep, Limits, NoSpill, Reply, Saved, Spill};
