//! One-shot commands over MCP, and the handles of those that outlast their call.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::error::McpError;
use super::link::Link;
use crate::client::{DAEMON_TIMEOUT, lost};
use crate::failure::Failure;
use crate::options::Settings;
use crate::output::Reply;
use crate::output::notes::SessionNote;
use crate::protocol::wire::AsyncWire;
use crate::protocol::{FollowUp, Progress};
use crate::sys::signals;

/// The most calls at a time. A command keeps its slot while it has a handle.
const MAX_SLOTS: usize = 128;

const HANDLE_PREFIX: &str = "job-";

pub enum JobAction {
    Wait(Duration),
    Signal(String),
    Stop,
}

pub struct Job {
    name: String,
    started: Instant,
    settings: Settings,
    link: Link,
    _slot: OwnedSemaphorePermit,
}

impl Job {
    pub fn name(&self) -> &str {
        &self.name
    }
}

pub struct Jobs {
    with_handles: Mutex<BTreeMap<String, Arc<Job>>>,
    started: AtomicU64,
    slots: Arc<Semaphore>,
    /// Whether the client has been told how to use a handle.
    has_explained: AtomicBool,
}

impl Default for Jobs {
    fn default() -> Self {
        Self {
            with_handles: Mutex::default(),
            started: AtomicU64::new(0),
            has_explained: AtomicBool::new(false),
            slots: Arc::new(Semaphore::new(MAX_SLOTS)),
        }
    }
}

/// Ends a job's command if the call that waits on it is dropped, or fails.
struct Cancellation<'a>(Option<(&'a Jobs, &'a Job)>);

impl Drop for Cancellation<'_> {
    fn drop(&mut self) {
        if let Some((jobs, job)) = self.0 {
            jobs.handles().remove(&job.name);
            job.link.close();
        }
    }
}

impl Jobs {
    fn handles(&self) -> MutexGuard<'_, BTreeMap<String, Arc<Job>>> {
        self.with_handles.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take_slot(&self) -> Result<OwnedSemaphorePermit, Failure> {
        Arc::clone(&self.slots)
            .try_acquire_owned()
            .map_err(|_| Failure::from(McpError::TooManyCalls { limit: MAX_SLOTS }))
    }

    /// Returns the job with this handle, or `None` if `name` does not look like a handle and so may
    /// name a session.
    pub fn named(&self, name: &str) -> Result<Option<Arc<Job>>, Failure> {
        let is_handle =
            name.strip_prefix(HANDLE_PREFIX).is_some_and(|number| number.parse::<u64>().is_ok());
        if !is_handle {
            return Ok(None);
        }
        match self.handles().get(name) {
            Some(job) => Ok(Some(job.clone())),
            None => Err(McpError::UnknownJob { handle: name.to_owned() }.into()),
        }
    }

    /// The jobs' lines in the list of sessions.
    pub fn rows(&self) -> Vec<String> {
        let jobs = self.handles();
        let rows = jobs.values().map(|job| (&job.name, job.started.elapsed().as_secs()));
        rows.map(|(name, seconds)| format!("{name}  a bash call, started {seconds}s ago\n"))
            .collect()
    }

    /// Takes charge of a command that has just been sent, and waits up to `wait` for its reply.
    pub async fn adopt(
        &self,
        wire: AsyncWire,
        slot: OwnedSemaphorePermit,
        mut settings: Settings,
        wait: Duration,
    ) -> Result<Reply, Failure> {
        let name = format!("{HANDLE_PREFIX}{}", self.started.fetch_add(1, Ordering::Relaxed) + 1);
        // The worker has these, and puts them in the first reply.
        settings.limits.call_notes.clear();
        let link = Link::new(wire, settings.clone());
        let job = Job { name, started: Instant::now(), settings, link, _slot: slot };
        self.follow(Arc::new(job), wait).await
    }

    pub async fn act(
        &self,
        job: Arc<Job>,
        action: JobAction,
        settings: &Settings,
    ) -> Result<Reply, Failure> {
        /// Time for a signal to take effect.
        const AFTER_SIGNAL: Duration = Duration::from_secs(1);
        let wait = match action {
            JobAction::Wait(wait) => wait,
            JobAction::Stop => {
                job.link.send(FollowUp { end: true, ..FollowUp::default() });
                DAEMON_TIMEOUT
            }
            JobAction::Signal(name) => {
                let signal = Some(signals::parse(&name)?.to_string());
                job.link.send(FollowUp { signal, ..FollowUp::default() });
                AFTER_SIGNAL
            }
        };
        // The job's worker makes the reply, and may have done so before this call came.
        Ok(self.follow(job, wait).await?.with_late_notes(&settings.limits))
    }

    /// Returns the command's final reply, or its output so far if it is still running after `wait`.
    async fn follow(&self, job: Arc<Job>, wait: Duration) -> Result<Reply, Failure> {
        let deadline = tokio::time::Instant::now() + wait;
        let Ok(mut replies) = job.link.replies.try_lock() else {
            return Ok(Reply::notice(&job.settings.limits, [SessionNote::JobTaken]));
        };
        let mut cancellation = Cancellation(Some((self, &job)));
        let reply = match tokio::time::timeout_at(deadline, replies.next()).await {
            Ok(reply) => reply?,
            Err(_) => {
                let is_repeat = self.has_explained.load(Ordering::Relaxed);
                let report = Some(Progress::Job { handle: job.name.clone(), is_repeat });
                job.link.send(FollowUp { report, ..FollowUp::default() });
                timeout(DAEMON_TIMEOUT, replies.next())
                    .await
                    .map_err(|late| lost(late.into()))??
            }
        };
        cancellation.0 = None;
        if reply.outcome().is_unfinished() {
            self.has_explained.store(true, Ordering::Relaxed);
            self.handles().insert(job.name.clone(), Arc::clone(&job));
        } else {
            self.handles().remove(&job.name);
        }
        Ok(reply)
    }
}
