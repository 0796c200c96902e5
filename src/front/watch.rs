//! What the caller sees while a long command runs: a progress line for a person, and for an agent
//! the path of a live log, in case it kills us before the reply.

use std::io::{self, IsTerminal};
use std::time::Duration;

use super::config::Settings;
use super::print;
use crate::output::{CapUnit, Context, Limits, Reply, notes, size};
use crate::sys;
use crate::tools::run::Job;

const PROGRESS_AFTER: Duration = Duration::from_secs(1);
const LIVE_LOG_AFTER: Duration = Duration::from_secs(5);
const REFRESH: Duration = Duration::from_millis(250);

/// Well within the five minutes of silence that a host may take for a hang.
const SIGN_OF_LIFE_EVERY: Duration = Duration::from_secs(120);

/// Notices take at most this much, and a quarter of any cap on the reply.
const NOTICE_BYTES: usize = 1500;

const ERASE_LINE: &str = "\r\x1b[K";

pub struct Watch {
    limits: Limits,
    shows_progress: bool,
    is_progress_drawn: bool,
    /// When the next notice is due, counted from the command's start.
    next_notice: Option<Duration>,
    is_log_live: bool,
    may_notify: bool,
    /// The lines and bytes that notices may still take.
    allowance: (usize, usize),
    next_refresh: Duration,
}

impl Watch {
    pub fn new(settings: &Settings) -> Self {
        let limits = settings.limits().clone();
        let quarter = |unit| limits.cap_left(unit, true) / 4;
        Self {
            allowance: (quarter(CapUnit::Lines), quarter(CapUnit::Bytes).min(NOTICE_BYTES)),
            limits,
            shows_progress: settings.host.is_none() && !crate::tools::run::environment::is_nested(),
            is_progress_drawn: false,
            next_notice: settings.host.as_ref().map(|_| LIVE_LOG_AFTER),
            is_log_live: false,
            may_notify: !settings.json,
            next_refresh: PROGRESS_AFTER,
        }
    }

    /// How long after the command's start [`Watch::update`] next has work.
    pub fn next_update(&self) -> Duration {
        self.next_refresh
    }

    /// A KILL may follow a TERM that the command ignores, so the log's path goes out before it.
    pub fn expect_kill(&mut self, elapsed: Duration) {
        if !self.is_log_live {
            self.next_notice = Some(elapsed + PROGRESS_AFTER);
        }
    }

    pub fn update(&mut self, job: &mut Job) {
        let elapsed = job.elapsed();
        if elapsed < self.next_refresh {
            return;
        }
        self.next_refresh = elapsed + REFRESH;
        if self.may_notify && self.next_notice.is_some_and(|due| elapsed >= due) {
            self.next_notice = Some(elapsed + SIGN_OF_LIFE_EVERY);
            let note = if std::mem::replace(&mut self.is_log_live, true) {
                notes::sign_of_life(elapsed, job.capture.totals().0)
            } else {
                notes::live_log(elapsed, job.capture.save().as_deref().map_err(String::as_str))
            };
            self.notify(job, note);
        } else if self.is_log_live {
            // A failure shows in the footer.
            let _ = job.capture.save();
        }
        if self.shows_progress && io::stderr().is_terminal() && !sys::pty::is_in_background(io::stderr()) {
            let (lines, bytes) = job.capture.totals();
            let (seconds, lines) = (elapsed.as_secs(), notes::count(lines, "line"));
            print::to_stderr(&format!("{ERASE_LINE}tailcap: {seconds}s, {lines}, {}", size::rounded(bytes)));
            self.is_progress_drawn = true;
        }
    }

    fn notify(&mut self, job: &mut Job, note: String) {
        let notice = Reply::notice(&self.limits, &Context { notes: vec![note], ..Context::default() });
        let (lines, bytes) = self.allowance;
        if let Some(left) = lines.checked_sub(1).zip(bytes.checked_sub(notice.to_string().len())) {
            self.allowance = left;
            self.erase_progress();
            job.spend(&notice);
            // If nobody reads, printing the reply will say so.
            let _ = print::reply(&notice, false);
        }
    }

    pub fn erase_progress(&mut self) {
        if std::mem::take(&mut self.is_progress_drawn) {
            print::to_stderr(ERASE_LINE);
        }
    }
}
