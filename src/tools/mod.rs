//! The tools. Each takes its arguments and the limits, and gives a fitted reply.

pub mod capture;
mod causes;
pub mod file_request;
pub mod files;
pub mod filter;
pub mod os_text;
pub mod run;

use serde::{Deserialize, Serialize};

/// Why a call gave no reply: what happened, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// The status with which a client process exits.
    pub status: u8,
    pub message: String,
}

impl Failure {
    /// tailcap itself failed, or was called wrongly.
    pub fn own(message: impl Into<String>) -> Self {
        Self { status: crate::output::status::OWN_FAILURE, message: message.into() }
    }

    /// For `map_err`: `cannot {action}: {reason}`.
    pub fn cannot<E: Into<std::io::Error>>(action: impl std::fmt::Display) -> impl FnOnce(E) -> Self {
        move |error| Self::own(format!("cannot {action}: {}", crate::sys::reason(&error.into())))
    }

    /// A message may quote what the user gave, which can be any length.
    pub fn bounded(self) -> Self {
        const LONGEST: usize = 1900;
        let message = self.message.trim_end().replace(['\0', '\x1b'], "\u{FFFD}");
        Self { message: crate::output::shorten(&message, LONGEST), ..self }
    }

    pub fn with_status(self, status: u8) -> Self {
        Self { status, ..self }
    }
}
