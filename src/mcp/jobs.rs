//! One-shot commands over MCP, and the handles of those that outlast their call.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::error::McpError;
use super::link::Link;
use crate::capture::FilePipeline;
use crate::capture::project_secrets::ProjectSecrets;
use crate::client::{DAEMON_TIMEOUT, lost};
use crate::command::CommandLine;
use crate::daemon::several::{of_one_among_all, row_of_stopped};
use crate::failure::Failure;
use crate::mask::Masker;
use crate::options::{OsText, RunRequest, Settings};
use crate::output::notes::SessionNote;
use crate::output::{Context, Reply};
use crate::protocol::wire::AsyncWire;
use crate::protocol::{FollowUp, Progress};
use crate::sys::signals;
use crate::text::{age, one_line, shorten};

/// The most calls at a time. A command keeps its slot while it has a handle.
const MAX_SLOTS: usize = 128;

const MOST_FINISHED: usize = 64;

const HANDLE_PREFIX: &str = "job-";

pub enum JobAction {
    Wait(Duration),
    Signal(String),
    Stop,
}

pub struct Job {
    name: String,
    /// What it runs, and with which settings.
    pub request: RunRequest,
    pub settings: Settings,
    started: Instant,
    link: Link,
    _slot: OwnedSemaphorePermit,
}

impl Job {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// `None` while it runs.
    pub fn status(&self) -> Option<u8> {
        self.link.end.get().map(|(status, _)| *status)
    }

    fn row(&self) -> String {
        let command = self.request.command.clone().unwrap_or_default();
        let directory =
            std::path::absolute(self.request.cwd.as_ref().map_or(Path::new("."), OsText::as_path))
                .unwrap_or_default();
        let secrets =
            ProjectSecrets::of(&CommandLine::of_script(&command), &directory, &self.settings)
                .with_variables(std::env::vars_os(), &self.settings);
        let text = [directory.as_os_str().as_encoded_bytes(), b"  $ ", command.as_bytes()].concat();
        let text = secrets.map_or(text.clone(), |secrets| Masker::mask(&secrets, &text).0);
        let text = shorten(&one_line(String::from_utf8_lossy(&text).trim()), 240);
        let state = match self.link.end.get() {
            Some((status, at)) => format!("status {status}, {}", age(at.elapsed().as_secs())),
            None => format!("started {}", age(self.started.elapsed().as_secs())),
        };
        format!("{}  a bash call  {text}  ({state} ago)\n", self.name)
    }
}

pub struct Jobs {
    with_handles: Mutex<BTreeMap<String, Arc<Job>>>,
    /// The latest that had a handle and have given their last reply, for `restart`.
    finished: Mutex<VecDeque<(String, RunRequest, Settings)>>,
    started: AtomicU64,
    slots: Arc<Semaphore>,
    /// Whether the client has been told how to use a handle.
    has_explained: AtomicBool,
}

impl Default for Jobs {
    fn default() -> Self {
        Self {
            with_handles: Mutex::default(),
            finished: Mutex::default(),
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

    pub fn is_handle(name: &str) -> bool {
        name.strip_prefix(HANDLE_PREFIX).is_some_and(|number| number.parse::<u64>().is_ok())
    }

    /// Returns the job with this handle, or `None` if `name` does not look like a handle and so may
    /// name a session.
    pub fn named(&self, name: &str) -> Result<Option<Arc<Job>>, Failure> {
        if !Self::is_handle(name) {
            return Ok(None);
        }
        match self.handles().get(name) {
            Some(job) => Ok(Some(job.clone())),
            None => Err(McpError::UnknownJob { handle: name.to_owned() }.into()),
        }
    }

    /// What the job with this handle ran, if it has given its last reply.
    pub fn finished(&self, handle: &str) -> Option<(RunRequest, Settings)> {
        let finished = self.finished.lock().unwrap_or_else(PoisonError::into_inner);
        finished
            .iter()
            .find(|(name, ..)| name == handle)
            .map(|(_, run, settings)| (run.clone(), settings.clone()))
    }

    /// The jobs' lines in the list of sessions.
    pub fn rows(&self) -> Vec<String> {
        self.handles().values().map(|job| job.row()).collect()
    }

    /// Ends every job, and returns what each has to say for the reply to `stop` with `all`.
    pub async fn stop_all(&self, settings: &Settings) -> Vec<String> {
        let jobs: Vec<_> = self.handles().values().cloned().collect();
        for job in &jobs {
            job.link.send(FollowUp { end: true, ..FollowUp::default() });
        }
        let mut rows = Vec::new();
        for job in jobs {
            let name = job.name.clone();
            let text = match self.follow(job, DAEMON_TIMEOUT).await {
                Ok(reply) => reply.into_text(),
                Err(failure) => failure.message + "\n",
            };
            let context = Context::with_notes([SessionNote::Stopped {
                name: name.clone(),
                are_all_ended: false,
            }]);
            rows.push(row_of_stopped(
                &name,
                &FilePipeline::reply_to_text(&text, &of_one_among_all(settings), context),
            ));
        }
        rows
    }

    /// The first of `jobs` to end. Cancelling this ends none of them.
    pub async fn first_to_end(jobs: &[Arc<Job>]) -> Arc<Job> {
        let mut waits = JoinSet::new();
        for job in jobs.iter().cloned() {
            waits.spawn(async move {
                job.link.end.wait().await;
                job
            });
        }
        match waits.join_next().await {
            Some(Ok(job)) => job,
            Some(Err(_)) | None => std::future::pending().await,
        }
    }

    /// Takes charge of a command that has just been sent, and waits up to `wait` for its reply.
    /// Also returns the handle that it has if it runs on.
    pub async fn adopt(
        &self,
        request: RunRequest,
        wire: AsyncWire,
        slot: OwnedSemaphorePermit,
        mut settings: Settings,
        wait: Duration,
    ) -> (String, Result<Reply, Failure>) {
        let name = format!("{HANDLE_PREFIX}{}", self.started.fetch_add(1, Ordering::Relaxed) + 1);
        // The worker has these, and puts them in the first reply.
        settings.limits.call_notes.clear();
        let link = Link::new(wire, settings.clone());
        let job = Job {
            name: name.clone(),
            request,
            started: Instant::now(),
            settings,
            link,
            _slot: slot,
        };
        (name, self.follow(Arc::new(job), wait).await)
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
        } else if self.handles().remove(&job.name).is_some() {
            let mut finished = self.finished.lock().unwrap_or_else(PoisonError::into_inner);
            finished.push_front((job.name.clone(), job.request.clone(), job.settings.clone()));
            finished.truncate(MOST_FINISHED);
        }
        Ok(reply)
    }
}
