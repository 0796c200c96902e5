//! The connection to the worker of one `bash` call. A task reads it all the time, so that a
//! command's end is seen even while no call waits for it.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, SetOnce, mpsc};
use tokio::time::timeout;

use crate::capture::sweep;
use crate::client::asynchronous::next_reply;
use crate::client::lost;
use crate::failure::Failure;
use crate::options::Settings;
use crate::output::Reply;
use crate::protocol::FollowUp;
use crate::protocol::wire::AsyncWire;

/// Once this many finished calls have background processes, a new call may leave none. Each keeps a
/// worker and a descriptor.
const MOST_IN_BACKGROUND: u64 = 256;

static IN_BACKGROUND: AtomicU64 = AtomicU64::new(0);

/// The limit, if it has been reached.
pub fn full_background() -> Option<u64> {
    (IN_BACKGROUND.load(Ordering::Relaxed) >= MOST_IN_BACKGROUND).then_some(MOST_IN_BACKGROUND)
}

/// A worker that does not take a message in this time has stalled.
const SEND_TIME: Duration = Duration::from_secs(1);

/// An answer, and the locks that keep its spill files until a call takes it.
type Held = (Result<Reply, Failure>, Vec<File>);

pub struct Replies(mpsc::UnboundedReceiver<Held>);

impl Replies {
    /// Safe to cancel.
    pub async fn next(&mut self) -> Result<Reply, Failure> {
        self.0.recv().await.ok_or_else(|| lost(std::io::ErrorKind::UnexpectedEof.into()))?.0
    }
}

enum Order {
    Send(FollowUp),
    Close,
}

pub struct Link {
    pub replies: Mutex<Replies>,
    /// Set once the command has ended, with its status and the time.
    pub end: Arc<SetOnce<(u8, Instant)>>,
    orders: mpsc::UnboundedSender<Order>,
}

impl Link {
    pub fn new(wire: AsyncWire, settings: Settings) -> Self {
        let (orders, ordered) = mpsc::unbounded_channel();
        let (answers, replies) = mpsc::unbounded_channel();
        let end = Arc::default();
        tokio::spawn(relay(wire, settings, ordered, answers, Arc::clone(&end)));
        Self { replies: Replies(replies).into(), end, orders }
    }

    /// Does nothing if the command has just ended, and then its reply is waiting to be read.
    pub fn send(&self, follow_up: FollowUp) {
        let _ = self.orders.send(Order::Send(follow_up));
    }

    /// Ends the command and all its processes.
    pub fn close(&self) {
        let _ = self.orders.send(Order::Close);
    }
}

async fn relay(
    mut wire: AsyncWire,
    settings: Settings,
    mut orders: mpsc::UnboundedReceiver<Order>,
    answers: mpsc::UnboundedSender<Held>,
    end: Arc<SetOnce<(u8, Instant)>>,
) {
    let pass_on = |answer: Result<Reply, Failure>| {
        match &answer {
            Ok(reply) if reply.outcome().is_unfinished() => {}
            Ok(reply) => _ = end.set((reply.outcome().status(), Instant::now())),
            Err(failure) => _ = end.set((failure.status, Instant::now())),
        }
        let locks = answer.as_ref().map(sweep::hold).unwrap_or_default();
        let _ = answers.send((answer, locks));
    };
    let last = loop {
        tokio::select! {
            order = orders.recv() => match order {
                Some(Order::Send(follow_up)) => _ = timeout(SEND_TIME, wire.send(&follow_up)).await,
                Some(Order::Close) | None => return,
            },
            answer = next_reply(&mut wire, &settings) => match answer {
                Ok(reply) if !reply.outcome().is_unfinished() => break reply,
                Ok(reply) => pass_on(Ok(reply)),
                Err(failure) => return pass_on(Err(failure)),
            },
        }
    };
    // Background processes last as long as this connection.
    IN_BACKGROUND.fetch_add(1, Ordering::Relaxed);
    pass_on(Ok(last));
    let closed = async {
        while let Some(order) = orders.recv().await {
            if matches!(order, Order::Close) {
                return;
            }
        }
        std::future::pending().await
    };
    tokio::select! {
        () = wire.wait_for_close() => {}
        () = closed => {}
    }
    IN_BACKGROUND.fetch_sub(1, Ordering::Relaxed);
}
