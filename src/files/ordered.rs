//! Runs a tree of tasks on several threads, and hands on their results in the order that one thread
//! would.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};

/// While results of this many bytes wait for an earlier task, no later one is started.
const MOST_WAITING: usize = 2 << 20;

/// Compiling an ignore file is recursive.
const STACK: usize = 4 << 20;

/// A piece of what a task yields.
pub enum Part<T, R> {
    Task(T),
    Result(R),
}

pub trait Weighed {
    /// About how many bytes it holds.
    fn weight(&self) -> usize;
}

/// The way to a part from the top of the tree. Places sort in the order of their results.
type Place = Vec<u32>;

struct State<T, R> {
    tasks: BTreeMap<Place, T>,
    running: Vec<Place>,
    results: BTreeMap<Place, (Vec<R>, usize)>,
    waiting_bytes: usize,
    /// Whether a thread is handing on results.
    is_delivering: bool,
    is_stopped: bool,
    idle_threads: usize,
    spare_threads: usize,
}

struct Pool<'a, T, R, W> {
    state: Mutex<State<T, R>>,
    has_changed: Condvar,
    new_worker: &'a (dyn Fn() -> W + Sync),
    take: Mutex<&'a mut (dyn FnMut(R) -> bool + Send)>,
}

/// Works through `parts` on at most `threads` threads, each with a worker of its own. It stops when
/// `take` returns false.
pub fn run<T: Send, R: Send + Weighed, W: FnMut(T) -> Vec<Part<T, R>>>(
    parts: Vec<Part<T, R>>,
    threads: usize,
    new_worker: &(dyn Fn() -> W + Sync),
    take: &mut (dyn FnMut(R) -> bool + Send),
) {
    let mut state = State {
        tasks: BTreeMap::new(),
        running: Vec::new(),
        results: BTreeMap::new(),
        waiting_bytes: 0,
        is_delivering: false,
        is_stopped: false,
        idle_threads: 0,
        spare_threads: threads.saturating_sub(1),
    };
    state.add(placed(&[], parts));
    let pool = Pool {
        state: Mutex::new(state),
        has_changed: Condvar::new(),
        new_worker,
        take: Mutex::new(take),
    };
    thread::scope(|scope| pool.work(scope));
}

type Placed<T, R> = Vec<(Place, Part<T, (Vec<R>, usize)>)>;

/// Gives each task a place below `parent`, and each run of results one place and its weight.
fn placed<T, R: Weighed>(parent: &[u32], parts: Vec<Part<T, R>>) -> Placed<T, R> {
    let mut placed = Placed::new();
    for part in parts {
        let part = match (part, placed.last_mut()) {
            (Part::Result(result), Some((_, Part::Result((results, weight))))) => {
                *weight += result.weight();
                results.push(result);
                continue;
            }
            (Part::Result(result), _) => {
                let weight = result.weight();
                Part::Result((vec![result], weight))
            }
            (Part::Task(task), _) => Part::Task(task),
        };
        placed.push(([parent, &[placed.len() as u32]].concat(), part));
    }
    placed
}

impl<T, R> State<T, R> {
    fn add(&mut self, parts: Placed<T, R>) {
        for (place, part) in parts {
            match part {
                Part::Task(task) => _ = self.tasks.insert(place, task),
                Part::Result((results, weight)) => {
                    self.waiting_bytes += weight;
                    self.results.insert(place, (results, weight));
                }
            }
        }
    }

    /// Whether nothing that is still to be done comes before `place`.
    fn is_first(&self, place: &Place) -> bool {
        self.running.iter().chain(self.tasks.keys().next()).all(|other| place <= other)
    }

    fn next_results(&mut self) -> Option<Vec<R>> {
        self.results.keys().next().filter(|place| !self.is_delivering && self.is_first(place))?;
        let (_, (results, weight)) = self.results.pop_first()?;
        self.waiting_bytes -= weight;
        Some(results)
    }

    fn can_start_task(&self) -> bool {
        let is_awaited = |place| !self.is_delivering && self.is_first(place);
        self.tasks
            .keys()
            .next()
            .is_some_and(|place| self.waiting_bytes < MOST_WAITING || is_awaited(place))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Send, R: Send + Weighed, W: FnMut(T) -> Vec<Part<T, R>>> Pool<'_, T, R, W> {
    /// Whichever thread finds the next results ready hands them on, so none is woken just for that.
    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let mut worker = (self.new_worker)();
        let mut state = lock(&self.state);
        while !state.is_stopped {
            if let Some(results) = state.next_results() {
                state.is_delivering = true;
                self.share_work(state, scope);
                let goes_on = results.into_iter().all(&mut **lock(&self.take));
                state = lock(&self.state);
                state.is_delivering = false;
                state.is_stopped |= !goes_on;
            } else if state.can_start_task()
                && let Some((place, task)) = state.tasks.pop_first()
            {
                state.running.push(place.clone());
                self.share_work(state, scope);
                let parts = placed(&place, worker(task));
                state = lock(&self.state);
                state.running.retain(|running| *running != place);
                state.add(parts);
            } else if state.running.is_empty() && !state.is_delivering {
                state.is_stopped = true;
            } else {
                state.idle_threads += 1;
                state = self.has_changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.idle_threads -= 1;
            }
        }
        self.has_changed.notify_all();
    }

    /// Wakes or starts another thread if there is a task for it.
    fn share_work<'scope>(
        &'scope self,
        mut state: MutexGuard<State<T, R>>,
        scope: &'scope Scope<'scope, '_>,
    ) {
        if state.idle_threads + state.spare_threads == 0 || !state.can_start_task() {
            return;
        }
        let has_idle = state.idle_threads > 0;
        state.spare_threads -= usize::from(!has_idle);
        drop(state);
        if has_idle {
            self.has_changed.notify_one();
        } else {
            // Without it the work only takes longer.
            let _ =
                thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || self.work(scope));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    const WEIGHT: usize = MOST_WAITING / 16;

    impl Weighed for u32 {
        fn weight(&self) -> usize {
            WEIGHT
        }
    }

    #[test]
    fn results_come_in_order_and_few_wait_whatever_the_threads_do() {
        for threads in [1, 2, 7] {
            let made = AtomicUsize::new(0);
            let mut taken = Vec::new();
            let mut most_waiting = 0;
            let split = |range: std::ops::Range<u32>| {
                if range.start.is_multiple_of(97) {
                    thread::yield_now();
                }
                made.fetch_add(1, Ordering::Relaxed);
                let middle = range.start + range.len() as u32 / 3;
                let [before, after] = [range.start..middle, middle + 1..range.end]
                    .map(|it| (!it.is_empty()).then_some(Part::Task(it)));
                before.into_iter().chain([Part::Result(middle)]).chain(after).collect()
            };
            run(vec![Part::Task(0..5000)], threads, &|| split, &mut |number| {
                taken.push(number);
                most_waiting = most_waiting.max(made.load(Ordering::Relaxed) - taken.len());
                number < 3999
            });
            assert!(
                taken.into_iter().eq(0..4000) && most_waiting < 64,
                "{threads}: {most_waiting}"
            );
        }
    }
}
