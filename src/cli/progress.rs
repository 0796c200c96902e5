//! What is printed while a long command runs: notices for an agent, and a progress line for a
//! person.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use super::print;
use crate::client::Observer;
use crate::options::Settings;
use crate::output::Reply;
use crate::sys::terminal;
use crate::text::{count, size};

const FIRST_AFTER: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(250);
const ERASE_LINE: &str = "\r\x1b[K";

pub struct Progress {
    started: Instant,
    /// When to redraw the progress line. `None` once it is known that no person is watching.
    next_update: Option<Instant>,
    is_drawn: bool,
    is_json: bool,
}

impl Progress {
    pub fn new(settings: &Settings) -> Self {
        // A terminal does not prove that a person is watching: it may belong to an agent or to an
        // outer tailcap.
        let is_for_a_person = settings.host.is_none() && !settings.is_nested;
        let started = Instant::now();
        Self {
            started,
            next_update: is_for_a_person.then(|| started + FIRST_AFTER),
            is_drawn: false,
            is_json: settings.json,
        }
    }

    fn update(&mut self, totals: impl FnOnce() -> Option<(u64, u64)>) {
        if self.next_update.is_none_or(|due| Instant::now() < due) {
            return;
        }
        self.next_update = io::stderr().is_terminal().then(|| Instant::now() + REFRESH);
        if self.next_update.is_some() && !terminal::is_in_background(io::stderr()) {
            let totals = totals().map(|(lines, bytes)| {
                format!(", {}, {}", count(lines, "line"), size::rounded(bytes))
            });
            let seconds = self.started.elapsed().as_secs();
            print::to_stderr(&format!(
                "{ERASE_LINE}tailcap: {seconds}s{}",
                totals.unwrap_or_default()
            ));
            self.is_drawn = true;
        }
    }

    fn erase(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            print::to_stderr(ERASE_LINE);
        }
    }
}

impl Observer for Progress {
    fn notice(&mut self, notice: &Reply) {
        self.erase();
        print::notice(notice, self.is_json);
    }

    fn tick(&mut self, totals: &mut dyn FnMut() -> Option<(u64, u64)>) -> Option<Instant> {
        self.update(totals);
        self.next_update
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.erase();
    }
}
