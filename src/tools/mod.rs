//! The tools. Each takes its arguments and the limits, and gives a fitted reply.

pub mod capture;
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

    pub fn with_status(self, status: u8) -> Self {
        Self { status, ..self }
    }
}
