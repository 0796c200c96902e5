//! The state of the daemon as a whole.

use tokio::sync::{Notify, Semaphore, watch};

use super::policy::Policy;
use super::registry::Registry;

/// What every connection shares.
pub struct Daemon {
    pub policy: Policy,
    pub registry: Registry,
    pub workers: Semaphore,
    /// Held while a large request is parsed, which takes many times its size in memory.
    pub large_parse: Semaphore,
    /// Tells the main loop that a connection or a session has ended, so that the daemon may be
    /// idle.
    pub may_be_idle: Notify,
    /// Whether systemd made the socket, and so chose its owner and mode.
    pub is_activated: bool,
    /// Turns true when the daemon is told to stop.
    pub stopping: watch::Receiver<bool>,
}
