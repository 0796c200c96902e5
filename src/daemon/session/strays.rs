//! Ending a session's processes after their keeper was killed.
//!
//! The daemon adopts them then, but it also adopts what one-shot calls leave running. So it signals
//! only a descendant that can be shown to be the session's.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::sys::tree::{self, Process};

/// The variable that tells one session's processes from all others. Its value is random.
pub const MARK: &str = "TAILCAP_SESSION_ID";

const KILL_AFTER: Duration = Duration::from_secs(2);
const GIVE_UP_AFTER: Duration = Duration::from_secs(4);

pub struct Strays {
    /// The session's program, which leads the terminal's session.
    leader: Option<Pid>,
    entry: String,
    known: HashSet<Pid>,
}

impl Strays {
    pub fn of(leader: Option<Pid>, mark: &str) -> Self {
        Self { leader, entry: format!("{MARK}={mark}"), known: HashSet::new() }
    }

    /// Ends all that can be found, and returns those that are still alive.
    pub async fn end(mut self) -> Vec<Process> {
        let started = Instant::now();
        let mut asked = HashSet::new();
        let mut was_empty = false;
        loop {
            let found = self.find();
            // Look twice, because a walk can miss an orphan at the moment that it is reparented.
            if (found.is_empty() && was_empty) || started.elapsed() > GIVE_UP_AFTER {
                return found;
            }
            was_empty = found.is_empty();
            for Process { pid, .. } in found {
                if started.elapsed() > KILL_AFTER {
                    let _ = kill(pid, Signal::SIGKILL);
                } else if asked.insert(pid) {
                    let _ = [Signal::SIGTERM, Signal::SIGHUP, Signal::SIGCONT]
                        .map(|signal| kill(pid, signal));
                }
            }
            tokio::time::sleep(tree::RECHECK).await;
        }
    }

    pub fn find(&mut self) -> Vec<Process> {
        let mut found = tree::possible_orphans();
        found.retain(|process| {
            let is_ours = Some(process.session) == self.leader
                || [process.pid, process.parent].iter().any(|pid| self.known.contains(pid))
                || tree::environment(process.pid)
                    .split(|byte| *byte == 0)
                    .any(|it| it == self.entry.as_bytes());
            if is_ours {
                self.known.insert(process.pid);
            }
            is_ours
        });
        self.known = found.iter().map(|process| process.pid).collect();
        found
    }
}
