//! What a session keeps of its output, beside the pipeline that makes the next reply.

use super::history::History;
use crate::options::SpillConfig;
use crate::session::pattern::Unread;

/// Enough for a screen's text and the private key that it may start in.
const DRAWN_KEPT: usize = 16 << 10;

pub struct Printed {
    pub unread: Unread,
    pub history: History,
    /// The newest bytes as the program wrote them. They tell what a secret was whose start has left
    /// the screen.
    drawn: Vec<u8>,
}

impl Printed {
    pub fn new(spill: SpillConfig) -> Self {
        Self { unread: Unread::default(), history: History::new(spill), drawn: Vec::new() }
    }

    /// Takes text that has become final.
    pub fn push(&mut self, text: &[u8]) {
        self.unread.push(text);
        self.history.push(text);
    }

    pub fn mark_all_read(&mut self) {
        self.unread.clear();
        self.history.mark_all_read();
    }

    pub fn note_drawn(&mut self, bytes: &[u8]) {
        if self.drawn.len() + bytes.len() > 2 * DRAWN_KEPT {
            self.drawn
                .drain(..self.drawn.len().saturating_sub(DRAWN_KEPT.saturating_sub(bytes.len())));
        }
        self.drawn.extend_from_slice(&bytes[bytes.len().saturating_sub(DRAWN_KEPT)..]);
    }

    pub fn last_drawn(&self) -> &[u8] {
        &self.drawn
    }
}
