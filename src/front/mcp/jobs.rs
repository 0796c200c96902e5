//! One-shot commands over MCP, and the handles of those that outlast their call.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::calls::answer;
use crate::daemon::client::DAEMON_PATIENCE;
use crate::daemon::protocol::FollowUp;
use crate::daemon::wire::{AsyncWire, encode};
use crate::front::connect::lost;
use crate::output::session_notes::{self, SessionNotes};
use crate::output::{Context, Reply};
use crate::sys::signals;
use crate::tools::Failure;
use crate::tools::capture::Shaping;

/// Calls at a time, handles and commands with background processes included.
const MAX_PLACES: usize = 128;

const HANDLE_PREFIX: &str = "job-";

pub struct Job {
    name: String,
    started: Instant,
    shaping: Shaping,
    wire: tokio::sync::Mutex<AsyncWire>,
    /// The same connection, for speaking while another call waits on it.
    control: UnixStream,
    _place: OwnedSemaphorePermit,
}

impl Job {
    fn say(&self, follow_up: &FollowUp) {
        // If the command has just ended, its reply is there to be read.
        let _ = encode(follow_up).and_then(|line| (&self.control).write_all(&line));
    }
}

pub struct Jobs {
    with_handles: Mutex<BTreeMap<String, Arc<Job>>>,
    started: AtomicU64,
    places: Arc<Semaphore>,
}

impl Default for Jobs {
    fn default() -> Self {
        Self {
            with_handles: Mutex::default(),
            started: AtomicU64::new(0),
            places: Arc::new(Semaphore::new(MAX_PLACES)),
        }
    }
}

/// Ends a job's command if the call that waits on it is dropped, or fails.
struct Cancellation<'a>(Option<(&'a Jobs, &'a Job)>);

impl Drop for Cancellation<'_> {
    fn drop(&mut self) {
        if let Some((jobs, job)) = self.0 {
            jobs.handles().remove(&job.name);
            let _ = job.control.shutdown(Shutdown::Both);
        }
    }
}

impl Jobs {
    fn handles(&self) -> MutexGuard<'_, BTreeMap<String, Arc<Job>>> {
        self.with_handles.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take_place(&self) -> Result<OwnedSemaphorePermit, Failure> {
        Arc::clone(&self.places).try_acquire_owned().map_err(|_| {
            Failure::own(format!(
                "the limit of {MAX_PLACES} commands at a time is reached; stop a handle from `session action=\"list\"`, or let one end"
            ))
        })
    }

    /// `None` for a name that is not of a handle's form, and so may be a session's.
    pub fn named(&self, name: &str) -> Result<Option<Arc<Job>>, Failure> {
        let is_handle = name.strip_prefix(HANDLE_PREFIX).is_some_and(|number| number.parse::<u64>().is_ok());
        let gone = || {
            Failure::own(format!("no bash call is running as {name}, and a session cannot have such a name"))
        };
        is_handle.then(|| self.handles().get(name).cloned().ok_or_else(gone)).transpose()
    }

    pub fn table(&self) -> String {
        let row = |job: &Arc<Job>| {
            format!("{}  a bash call, started {}s ago\n", job.name, job.started.elapsed().as_secs())
        };
        self.handles().values().map(row).collect()
    }

    /// Follows a command that has just been sent.
    pub async fn adopt(
        &self,
        wire: AsyncWire,
        place: OwnedSemaphorePermit,
        shaping: Shaping,
        wait: Duration,
    ) -> Result<Reply, Failure> {
        let name = format!("{HANDLE_PREFIX}{}", self.started.fetch_add(1, Ordering::Relaxed) + 1);
        let control =
            wire.stream.as_fd().try_clone_to_owned().map_err(Failure::cannot("follow the command"))?.into();
        let job = Job { name, started: Instant::now(), shaping, wire: wire.into(), control, _place: place };
        self.follow(Arc::new(job), wait).await
    }

    pub async fn act(
        &self,
        job: Arc<Job>,
        action: &str,
        signal: Option<&str>,
        wait: Duration,
    ) -> Result<Reply, Failure> {
        /// Time for a signal to take effect.
        const MOMENT: Duration = Duration::from_secs(1);
        match (action, signal) {
            ("wait", _) => self.follow(job, wait).await,
            ("stop", _) => {
                job.say(&FollowUp { end: true, ..FollowUp::default() });
                self.follow(job, DAEMON_PATIENCE).await
            }
            (_, Some(signal)) => {
                let signal = Some(signals::parse(signal).map_err(Failure::own)?.to_string());
                job.say(&FollowUp { signal, ..FollowUp::default() });
                self.follow(job, MOMENT).await
            }
            _ => Err(Failure::own(format!(
                "{} is a bash call with no input or screen: it takes wait, signal and stop. Start a session for more",
                job.name
            ))),
        }
    }

    /// The command's last reply, or after `wait` its output so far.
    async fn follow(&self, job: Arc<Job>, wait: Duration) -> Result<Reply, Failure> {
        let deadline = tokio::time::Instant::now() + wait;
        let Ok(mut wire) = job.wire.try_lock() else {
            let notes = vec![session_notes::JOB_TAKEN.to_owned()];
            return Ok(Reply::notice(&job.shaping.limits, &Context { notes, ..Context::default() }));
        };
        let mut cancellation = Cancellation(Some((self, &job)));
        let reply = match tokio::time::timeout_at(deadline, answer(&mut wire, &job.shaping)).await {
            Ok(reply) => reply?,
            Err(_) => {
                let note = SessionNotes { name: &job.name, hints: &job.shaping.limits.hints }
                    .job_running(job.started.elapsed());
                job.say(&FollowUp { report: Some(note), ..FollowUp::default() });
                timeout(DAEMON_PATIENCE, answer(&mut wire, &job.shaping))
                    .await
                    .map_err(|late| lost(late.into()))??
            }
        };
        cancellation.0 = None;
        if reply.outcome().is_unfinished() {
            self.handles().insert(job.name.clone(), Arc::clone(&job));
        } else {
            self.handles().remove(&job.name);
            // Background processes last as long as this connection.
            let job = Arc::clone(&job);
            tokio::spawn(async move { job.wire.lock().await.left().await });
        }
        Ok(reply)
    }
}
