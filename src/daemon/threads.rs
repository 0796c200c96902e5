//! A thread for each connection and each session.
//!
//! The daemon's own thread only accepts connections and wakes these threads. So work on one of them
//! may block or compute for as long as it needs, and no other client waits for it.

use std::sync::mpsc;

use tokio::runtime::Handle;

/// Runs `task` to its end on a new thread, which shares the runtime's timers and its watch on
/// descriptors.
///
/// At the limit on processes, `task` runs on the daemon's own thread instead. That limit is usually
/// the work of a runaway session, and the call that stops it must still be served.
pub fn spawn(task: impl Future<Output = ()> + Send + 'static) {
    let runtime = Handle::current();
    let task = Box::pin(task);
    // The task is handed over afterwards, because a thread that fails to start drops what it was
    // given.
    let (hand_over, take) = mpsc::channel();
    match std::thread::Builder::new().spawn(move || take.recv().map(|task| runtime.block_on(task)))
    {
        Ok(_) => drop(hand_over.send(task)),
        Err(_) => drop(tokio::spawn(task)),
    }
}
