//! The line that a person at a terminal sees on standard error while a long command runs.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use super::config::Settings;
use super::print;
use crate::output::{notes, size};
use crate::sys::pty;
use crate::tools::run::environment;

const FIRST_AFTER: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(250);
const ERASE_LINE: &str = "\r\x1b[K";

pub struct Progress {
    started: Instant,
    /// `None` once it is known that no person watches.
    pub next_update: Option<Instant>,
    is_drawn: bool,
}

impl Progress {
    pub fn new(settings: &Settings) -> Self {
        // The terminal may be an agent's, or our own outer call's.
        let is_for_a_person = settings.host.is_none() && !environment::is_nested();
        let started = Instant::now();
        Self { started, next_update: is_for_a_person.then(|| started + FIRST_AFTER), is_drawn: false }
    }

    /// `totals` gives the lines and bytes so far, where they are known.
    pub fn update(&mut self, totals: impl FnOnce() -> Option<(u64, u64)>) {
        if self.next_update.is_none_or(|due| Instant::now() < due) {
            return;
        }
        self.next_update = io::stderr().is_terminal().then(|| Instant::now() + REFRESH);
        if self.next_update.is_some() && !pty::is_in_background(io::stderr()) {
            let totals = totals()
                .map(|(lines, bytes)| format!(", {}, {}", notes::count(lines, "line"), size::rounded(bytes)));
            let seconds = self.started.elapsed().as_secs();
            print::to_stderr(&format!("{ERASE_LINE}tailcap: {seconds}s{}", totals.unwrap_or_default()));
            self.is_drawn = true;
        }
    }

    pub fn erase(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            print::to_stderr(ERASE_LINE);
        }
    }
}
