//! The state of the daemon as a whole.

use tokio::sync::{Notify, Semaphore, watch};

use super::policy::Policy;
use super::registry::Registry;
use crate::inside::{Cursor, News};
use crate::output::notes::SandboxNote;

/// What every connection shares.
pub struct Daemon {
    pub policy: Policy,
    pub news: Option<News>,
    pub registry: Registry,
    pub workers: Semaphore,
    /// Held while a large request is parsed, which takes many times its size in memory.
    pub large_parse: Semaphore,
    /// Tells the main loop that a connection or a session has ended, so that the daemon may be
    /// idle.
    pub may_be_idle: Notify,
    /// Whether systemd or a warden made the socket, and so chose its owner and mode.
    pub is_activated: bool,
    /// Turns true when the daemon is told to stop.
    pub stopping: watch::Receiver<bool>,
}

impl Daemon {
    /// Call it before starting a command.
    pub fn cursor(&self) -> Cursor {
        self.news.as_ref().map(News::catch_up).unwrap_or_default()
    }

    pub fn news_since(&self, cursor: &mut Cursor) -> Vec<SandboxNote> {
        self.news.as_ref().map(|news| news.notes_since(cursor)).unwrap_or_default()
    }
}
