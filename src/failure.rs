//! The error that every call can end in.
//!
//! Each folder declares what can go wrong in it as an enum, which holds the wording. That becomes a
//! [`Failure`], the one form that is printed or sent over a socket.

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};

use crate::mask::{Masker, Refusal};
use crate::options::{BadArguments, MalformedField, Settings};
use crate::output::status;
use crate::sys;
use crate::text::{BadValue, shorten};

/// Why a call gave no reply: what happened, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// The status with which a client process exits.
    pub status: u8,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
}

/// The failures that a caller acts on, and does not only pass on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    NoSession,
    /// It ended with an earlier daemon.
    SessionLost,
    SessionExists,
    AlreadyServed,
    NoNamespaces,
}

/// An error that can end a call.
pub trait Reason: Display {
    fn status(&self) -> u8 {
        status::OWN_FAILURE
    }

    fn kind(&self) -> Option<Kind> {
        None
    }
}

impl<R: Reason> From<R> for Failure {
    fn from(reason: R) -> Self {
        Self { status: reason.status(), message: reason.to_string(), kind: reason.kind() }
    }
}

impl Reason for BadArguments {}
impl Reason for BadValue {}
impl Reason for MalformedField {}
impl Reason for Refusal {}

#[derive(Debug, thiserror::Error)]
enum SystemError {
    #[error("cannot {action}: {}", sys::reason(error))]
    Cannot { action: String, error: io::Error },
    #[error(
        "sockets cannot be used here ({}), so nothing was run. Sessions, daemons and MCP need \
         them, and -c, run, filter, read, grep and find do not",
        sys::reason(.0)
    )]
    NoSockets(io::Error),
}

impl Reason for SystemError {}

impl Failure {
    /// For `map_err` on a call to the system: `cannot {action}: {reason}`.
    pub fn cannot<E: Into<io::Error>>(action: impl Display) -> impl FnOnce(E) -> Self {
        move |error| SystemError::Cannot { action: action.to_string(), error: error.into() }.into()
    }

    /// Fails where sockets are forbidden. Sessions, the daemon and the MCP server need them.
    pub fn unless_sockets_work() -> Result<(), Self> {
        Ok(sys::check_sockets().map_err(SystemError::NoSockets)?)
    }

    /// Shortens the message and makes it safe to print: it may quote what the user gave, which can
    /// be anything.
    pub fn bounded(self) -> Self {
        const LONGEST: usize = 1900;
        let message = self.message.trim_end().replace(['\0', '\x1b'], "\u{FFFD}");
        Self { message: shorten(&message, LONGEST), ..self }
    }

    /// Masks the secrets in the arguments that the message quotes, with those of this process's
    /// variables.
    pub fn masked(self, settings: &Settings) -> Self {
        let Some(secrets) = settings.secrets(std::env::vars_os()) else { return self };
        let (message, _) = Masker::mask(&secrets, self.message.as_bytes());
        Self { message: String::from_utf8_lossy(&message).into_owned(), ..self }
    }

    pub fn with_status(self, status: u8) -> Self {
        Self { status, ..self }
    }
}
