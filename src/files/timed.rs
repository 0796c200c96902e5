//! Runs a search on threads of its own with a time limit, so that not even one slow match or a
//! stuck mount can delay the reply.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit};

use super::Failure;
use super::error::FileError;
use super::reply::Listing;
use crate::sys::process;

/// How long a search that has filled its reply goes on, to count the rest.
const COUNTING_TIME: Duration = Duration::from_millis(250);

/// The most time for a search that found nothing to look for a near miss. It usually gives up far
/// sooner.
const NEAR_MISS_TIME: Duration = Duration::from_secs(2);

enum Event {
    /// The answer is known. What would be good to add to it may take this long.
    Answered(Duration),
    Ended(Result<(), Failure>),
}

/// What a search has found so far.
pub struct Progress<T> {
    found: Mutex<T>,
    is_answered: AtomicBool,
    is_over: AtomicBool,
    events: Sender<Event>,
}

impl<T: AsMut<Listing>> Progress<T> {
    /// Locks the results so far. Do not hold the lock during anything slow, because the reply needs
    /// it once time is up.
    pub fn found(&self) -> MutexGuard<'_, T> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the results, and from when they fill a reply leaves only the time for counting.
    pub fn update(&self, change: impl FnOnce(&mut T)) {
        let mut found = self.found();
        change(&mut found);
        if !self.is_answered() && found.as_mut().is_full() {
            self.answer(COUNTING_TIME);
        }
    }

    /// Whether nothing was found. If so, the time that is left is for near misses.
    pub fn ends_empty(&self) -> bool {
        let is_empty = !self.is_over() && self.found().as_mut().is_empty();
        if is_empty {
            self.answer(NEAR_MISS_TIME);
        }
        is_empty
    }

    fn answer(&self, time_left: Duration) {
        self.is_answered.store(true, Ordering::Relaxed);
        let _ = self.events.send(Event::Answered(time_left));
    }

    pub fn is_answered(&self) -> bool {
        self.is_answered.load(Ordering::Relaxed)
    }

    pub fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }
}

/// Whether `ulimit -v` or `-d` is so low that each thread's stack and heap would matter.
fn is_memory_short() -> bool {
    let is_low = |resource| getrlimit(resource).is_ok_and(|(soft, _)| soft < 8 << 30);
    is_low(Resource::RLIMIT_AS) || is_low(Resource::RLIMIT_DATA)
}

/// How many threads a search may use.
pub fn threads() -> usize {
    const MOST: usize = 12;
    static THREADS: LazyLock<usize> =
        LazyLock::new(|| match std::thread::available_parallelism() {
            Ok(cores) if !is_memory_short() => cores.get().min(MOST),
            Ok(_) | Err(_) => 1,
        });
    *THREADS
}

/// Runs `search` for at most `limit`, and returns what it found. The thread is not killed, so
/// `search` should return once [`Progress::is_over`] is true.
pub fn within<T: AsMut<Listing> + Clone + Send + 'static>(
    limit: Duration,
    found: T,
    search: impl FnOnce(&Progress<T>) -> Result<(), Failure> + Send + 'static,
) -> Result<T, Failure> {
    /// The same stack size as a main thread, because compiling a pattern is recursive.
    const STACK: usize = 8 << 20;
    if is_memory_short() {
        process::share_one_heap();
    }
    let nothing = found.clone();
    let (events, received) = mpsc::channel();
    let (is_answered, is_over) = Default::default();
    let progress = Arc::new(Progress { found: Mutex::new(found), is_answered, is_over, events });
    let shared = Arc::clone(&progress);
    std::thread::Builder::new()
        .stack_size(STACK)
        .spawn(move || shared.events.send(Event::Ended(search(&shared))))
        .map_err(|error| FileError::NoThread { reason: crate::sys::reason(&error) })?;
    let mut time_left = limit;
    let has_ended = loop {
        match received.recv_timeout(time_left) {
            Ok(Event::Answered(time)) => time_left = time,
            Ok(Event::Ended(result)) => break result.map(|()| true)?,
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => break false,
        }
    };
    let mut found = std::mem::replace(&mut *progress.found(), nothing);
    let is_answered = progress.is_answered();
    let coverage = &mut found.as_mut().coverage;
    progress.is_over.store(true, Ordering::Relaxed);
    coverage.is_count_partial = !has_ended;
    coverage.stopped_after = (!has_ended && !is_answered).then_some(limit);
    Ok(found)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::files::reply::{Names, Naming, Paging};
    use crate::output::Limits;

    fn stuck_after(results: usize, limit: Duration) -> (u8, String) {
        let limits = Limits::default();
        let (_release, stuck) = mpsc::channel::<()>();
        let names = Names::new(
            crate::output::notes::Noun::Results,
            Paging { offset: 1, limit: 1 },
            Naming::default(),
            &limits,
        );
        let search = move |progress: &Progress<Names>| {
            progress.update(|names| (0..results).for_each(|_| names.add(Path::new("a"), "")));
            stuck.recv().or(Ok(()))
        };
        let reply = within(limit, names, search).unwrap().reply(&limits).unwrap();
        (reply.outcome().status(), reply.to_string())
    }

    #[test]
    fn a_search_that_is_stuck_is_reported_as_incomplete_and_not_as_empty() {
        let (status, text) = stuck_after(0, Duration::from_millis(20));
        assert!(
            status == 2 && text.starts_with("[The search is incomplete (0.02s time limit)."),
            "{text}"
        );
    }

    #[test]
    fn a_count_that_is_stuck_gives_a_lower_bound() {
        let (status, text) = stuck_after(3, Duration::from_secs(3600));
        assert!(
            status == 0 && text.contains("at least 3 results") && !text.contains("incomplete"),
            "{text}"
        );
    }
}
