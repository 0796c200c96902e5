//! Lines that are printed while a long command runs, so that an agent which kills tailcap before
//! the reply can still find the output.

use std::time::Duration;

use crate::capture::FilePipeline;
use crate::output::notes::CommandNote;
use crate::output::{CapUnit, Limits, Reply};

const LIVE_LOG_AFTER: Duration = Duration::from_secs(5);
const LIVE_LOG_REFRESH: Duration = Duration::from_millis(200);

/// Well under five minutes, after which a host may treat a silent command as hung.
const HEARTBEAT_EVERY: Duration = Duration::from_secs(120);

/// All notices together take at most this much, and at most a quarter of any cap on the reply.
const MOST_BYTES: usize = 1500;

/// The schedule of notices. All times count from the command's start.
pub struct Notices {
    next_notice: Option<Duration>,
    /// When to update the live log next. `None` until the log's path has been printed.
    next_refresh: Option<Duration>,
    /// The lines and bytes that notices may still take.
    allowance: (usize, usize),
}

impl Notices {
    pub fn new(wanted: bool, limits: &Limits) -> Self {
        let quarter = |unit| limits.cap_left(unit, true) / 4;
        let allowance = (quarter(CapUnit::Lines), quarter(CapUnit::Bytes).min(MOST_BYTES));
        Self { next_notice: wanted.then_some(LIVE_LOG_AFTER), next_refresh: None, allowance }
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.next_notice.into_iter().chain(self.next_refresh).min()
    }

    /// Makes sure that the log's path is printed no later than `time`.
    pub fn name_log_by(&mut self, time: Duration) {
        if self.next_refresh.is_none() {
            self.next_notice = Some(self.next_notice.map_or(time, |due| due.min(time)));
        }
    }

    /// Call it once [`Notices::next_due`] has passed. It brings the live log up to date, and may
    /// give a notice.
    pub fn take(
        &mut self,
        elapsed: Duration,
        pipeline: &mut FilePipeline,
        limits: &Limits,
    ) -> Option<Reply> {
        let log = pipeline.save();
        let is_log_named = self.next_refresh.replace(elapsed + LIVE_LOG_REFRESH).is_some();
        self.next_notice.filter(|due| elapsed >= *due)?;
        self.next_notice = Some(elapsed + HEARTBEAT_EVERY);
        let note = if is_log_named {
            CommandNote::Heartbeat { elapsed, lines: pipeline.totals().0 }
        } else {
            CommandNote::LiveLog { elapsed, log }
        };
        let len = Reply::ahead("\n".to_owned(), limits, Some(note.clone().into())).len();
        self.allowance = self.allowance.0.checked_sub(1).zip(self.allowance.1.checked_sub(len))?;
        Some(Reply::ahead(pipeline.close_line().to_owned(), limits, Some(note.into())))
    }
}
