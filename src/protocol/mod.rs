//! The socket's messages and their framing: one JSON object on each line.
//!
//! `docs/protocol.md` describes them for the authors of clients.

mod messages;
mod request;
pub mod wire;

pub use self::request::VERSION;

pub use messages::{FollowUp, Greeting, Progress, Received, Sent};
pub use request::{Caller, Request};

/// A fingerprint of the source that this binary was built from.
pub const BUILD: &str = env!("TAILCAP_BUILD");

/// The longest line that a client may send.
pub const MAX_REQUEST_BYTES: usize = 1 << 20;
