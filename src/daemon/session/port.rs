//! One call's wait for its `--port`.

use std::time::{Duration, Instant};

use super::terminal::Terminal;
use crate::daemon::SessionError;
use crate::failure::Failure;
use crate::sys::{ports, tree};

const LOOK_EVERY: Duration = Duration::from_millis(40);

pub struct PortWatch {
    pub port: u16,
    pub is_listening: bool,
    /// Whether the session has a process, other than its shell, that may yet listen.
    pub has_candidates: bool,
    pub next_look: Instant,
}

impl PortWatch {
    pub fn new(port: u64) -> Result<Self, Failure> {
        let port = u16::try_from(port).ok().filter(|port| *port > 0);
        let port = port.ok_or(SessionError::BadPort)?;
        Ok(Self { port, is_listening: false, has_candidates: true, next_look: Instant::now() })
    }

    pub fn look(&mut self, terminal: &Terminal) {
        if self.is_listening {
            return;
        }
        let began = Instant::now();
        if tree::can_list_processes() {
            let processes = terminal.processes();
            self.has_candidates = processes.iter().any(|process| !terminal.is_leader(process.pid));
            self.is_listening =
                processes.iter().any(|process| ports::is_listening(process.pid, self.port));
        } else {
            self.is_listening = ports::accepts_locally(self.port);
        }
        // A session with many processes must still have time for its output.
        self.next_look = Instant::now() + LOOK_EVERY.max(4 * began.elapsed());
    }
}
