//! The queue of keys for a session's terminal. Input that would be lost is refused with an error.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::time::Duration;

use bytes::{Buf, Bytes};
use tokio::time::{Instant, sleep_until};

use crate::daemon::SessionError;
use crate::failure::Failure;
use crate::sys::LONGEST_TYPED_LINE;
use crate::text::size;

const MOST_QUEUED: usize = 1 << 20;

/// A program would read Escape and a key right after it as Alt with that key, so typing pauses in
/// between.
const PAUSE_AFTER_ESCAPE: Duration = Duration::from_millis(60);

/// Enter, C-c, C-d and C-u.
const LINE_ENDS: &[u8] = b"\r\n\x03\x04\x15";

#[derive(Default)]
pub struct Keyboard {
    unwritten: VecDeque<Bytes>,
    paused_until: Option<Instant>,
    /// How many bytes have been typed since the last line ended.
    open_line: usize,
}

impl Keyboard {
    pub fn is_idle(&self) -> bool {
        self.unwritten.is_empty()
    }

    pub fn has_open_line(&self) -> bool {
        self.open_line > 0
    }

    /// Queues keys, or refuses them all if any would be lost.
    pub fn queue(&mut self, keys: Vec<Bytes>, by_line: bool) -> Result<(), Failure> {
        if self.unwritten.iter().chain(&keys).map(Bytes::len).sum::<usize>() > MOST_QUEUED {
            let limit = size::exact(MOST_QUEUED as u64);
            return Err(SessionError::NotReading { limit: limit.to_string() }.into());
        }
        let grow = |len: usize, byte: &u8| {
            let len = if by_line && !LINE_ENDS.contains(byte) { len + 1 } else { 0 };
            (len <= LONGEST_TYPED_LINE).then_some(len)
        };
        self.open_line = keys
            .iter()
            .flatten()
            .try_fold(self.open_line, grow)
            .ok_or(SessionError::LineTooLong { limit: LONGEST_TYPED_LINE })?;
        self.unwritten.extend(keys.into_iter().filter(|key| !key.is_empty()));
        Ok(())
    }

    /// Queues a command for a shell that can be reached in no other way. Its size has been bounded.
    pub fn queue_command(&mut self, lines: String) {
        self.unwritten.push_back(lines.into());
        self.open_line = 0;
    }

    pub async fn wait_out_pause(&self) {
        if let Some(until) = self.paused_until {
            sleep_until(until).await;
        }
    }

    /// Writes the queued keys. Returns false if the terminal can accept no more for now.
    pub fn write_to(&mut self, mut master: &File) -> bool {
        self.paused_until = self.paused_until.filter(|until| Instant::now() < *until);
        while let Some(keys) = self.unwritten.front_mut().filter(|_| self.paused_until.is_none()) {
            if **keys == *b"\x1b" {
                self.paused_until = Some(Instant::now() + PAUSE_AFTER_ESCAPE);
            }
            match master.write(keys) {
                Ok(written) => keys.advance(written),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
                Err(_) => keys.clear(),
            }
            if keys.is_empty() {
                self.unwritten.pop_front();
            }
        }
        true
    }
}
