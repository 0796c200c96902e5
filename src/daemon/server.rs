//! The daemon's main loop: accepting connections, reaping, exiting when idle, and ending everything
//! on TERM.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use nix::sys::signal::Signal;
use tokio::io::unix::AsyncFd;
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::error::DaemonError;
use super::listener::{self, Listener};
use super::policy::Policy;
use super::registry::Registry;
use super::shared::Daemon;
use super::{connection, threads};
use crate::failure::Failure;
use crate::inside::News;
use crate::protocol::Greeting;
use crate::sys::tree::{self, Tree};
use crate::sys::{self, process};

pub const DEFAULT_MAX_SESSIONS: usize = 256;
pub const DEFAULT_IDLE_EXIT: Duration = Duration::from_secs(600);

const MAX_CONNECTIONS: usize = 1024;

/// Enough for every session, worker and connection at once.
const OPEN_FILES: u64 = 8192;

/// When the daemon stops, its clients get this long to take their last replies.
const LAST_REPLY_TIMEOUT: Duration = Duration::from_secs(1);

pub enum Socket {
    /// Unless systemd passes one.
    At(PathBuf),
    /// From a sandbox's warden.
    Given(std::os::unix::net::UnixListener),
}

pub struct Options {
    pub socket: Socket,
    pub policy: Policy,
    pub news: Option<News>,
    pub max_sessions: usize,
    pub idle_exit: Option<Duration>,
}

/// Serves until told to stop, or idle for long enough. `on_listening` runs once this is the only
/// daemon.
pub fn serve(mut options: Options, on_listening: impl FnOnce()) -> Result<(), Failure> {
    Failure::unless_sockets_work()?;
    let listener = match &options.socket {
        Socket::At(path) => {
            let listener = listener::listen(path)?;
            options.policy.enter()?;
            listener
        }
        Socket::Given(socket) => Listener {
            socket: socket.try_clone().map_err(Failure::cannot("listen"))?,
            lock: Default::default(),
            path_to_remove: None,
        },
    };
    on_listening();
    options.policy.open_files = process::set_open_file_limit(|soft| soft.max(OPEN_FILES)).ok();
    // With one heap, threads wait for each other to allocate, so it is used only where it is
    // needed.
    if process::has_address_limit() {
        process::share_one_heap();
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    // It is never shut down, because other threads may use it until the process exits.
    let runtime =
        std::mem::ManuallyDrop::new(runtime.map_err(Failure::cannot("start the daemon"))?);
    let served = runtime.block_on(run(listener, options));
    served.map_err(Failure::cannot("run the daemon"))
}

async fn run(listener: Listener, options: Options) -> io::Result<()> {
    let Listener { socket, lock, path_to_remove } = listener;
    drop(options.socket);
    socket.set_nonblocking(true)?;
    let mut acceptor =
        Acceptor { socket: UnixListener::from_std(socket)?, spare: File::open("/dev/null").ok() };
    let (stop, stopping) = watch::channel(false);
    let registry = Registry::new(lock, options.max_sessions);
    let daemon = Arc::new(Daemon {
        policy: options.policy,
        news: options.news,
        registry,
        workers: Semaphore::new(connection::MAX_WORKERS),
        large_parse: Semaphore::new(1),
        may_be_idle: Notify::new(),
        is_activated: path_to_remove.is_none(),
        stopping,
    });
    if let Some(news) = &daemon.news {
        tokio::spawn(guard_workspace(
            sys::watch_in_runtime(news.descriptor()?)?,
            Arc::downgrade(&daemon),
        ));
    }
    let mut term = signal(SignalKind::terminate())?;
    let mut int = signal(SignalKind::interrupt())?;
    let mut hup = signal(SignalKind::hangup())?;
    let mut child = signal(SignalKind::child())?;
    let tree = Tree::begin();
    let connections = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    tracing::info!(version = env!("CARGO_PKG_VERSION"), confined = daemon.policy.confined, "ready");
    sys::service::report_ready();

    let reason = loop {
        let is_idle = connections.available_permits() == MAX_CONNECTIONS
            && daemon.registry.is_empty()
            && !process::has_children();
        let exit_at =
            options.idle_exit.filter(|_| is_idle).and_then(|idle| Instant::now().checked_add(idle));
        tokio::select! {
            stream = acceptor.accept() => {
                if let Ok(permit) = Arc::clone(&connections).try_acquire_owned() {
                    let daemon = Arc::clone(&daemon);
                    threads::spawn(async move {
                        connection::serve(stream, &daemon).await;
                        drop(permit);
                        daemon.may_be_idle.notify_one();
                    });
                } else {
                    refuse(stream, DaemonError::TooManyConnections(MAX_CONNECTIONS));
                }
            }
            () = daemon.may_be_idle.notified() => {}
            _ = child.recv() => match &daemon.news {
                Some(news) => news.reap(),
                None => while process::reap().is_some() {},
            },
            () = sleep_until(exit_at.unwrap_or_else(Instant::now)), if exit_at.is_some() => break "idle",
            _ = term.recv() => break "TERM",
            _ = int.recv() => break "INT",
            _ = hup.recv() => break "HUP",
        }
    };

    tracing::info!(reason, "stopping");
    sys::service::report_stopping();
    let _ = path_to_remove.map(std::fs::remove_file);
    drop(acceptor);
    stop.send_replace(true);
    end_children(&tree).await;
    // Every connection and session holds the daemon, and with it a receiver of `stop`.
    drop(daemon);
    let _ = timeout(LAST_REPLY_TIMEOUT, stop.closed()).await;
    Ok(())
}

/// Puts pins back as soon as they come off, since a command may be running.
async fn guard_workspace(changes: AsyncFd<File>, daemon: Weak<Daemon>) {
    while let Ok(mut ready) = changes.readable().await {
        ready.clear_ready();
        let Some(daemon) = daemon.upgrade() else { return };
        daemon.cursor();
        drop(daemon);
        // A build writes many files, and must not wake the daemon for each.
        sleep(Duration::from_millis(2)).await;
    }
}

/// Asks keepers and workers to end their own process trees and report, then kills whatever is left.
async fn end_children(tree: &Tree) {
    const HELPER_GRACE: Duration = Duration::from_secs(3);
    let termination = tree.end_children_first(Signal::SIGTERM, HELPER_GRACE);
    while termination.survivors(tree).is_none() {
        sleep(tree::RECHECK).await;
    }
    while process::reap().is_some() {}
}

struct Acceptor {
    socket: UnixListener,
    /// A descriptor that is closed when there are no others, so that a client can still be accepted
    /// and told why it is not served.
    spare: Option<File>,
}

impl Acceptor {
    async fn accept(&mut self) -> UnixStream {
        loop {
            if self.spare.is_none() {
                self.spare = File::open("/dev/null").ok();
            }
            let error = match self.socket.accept().await {
                Ok((stream, _)) => return stream,
                Err(error) => sys::reason(&error),
            };
            self.spare = None;
            let waiting = self.socket.poll_accept(&mut Context::from_waker(Waker::noop()));
            if let Poll::Ready(Ok((stream, _))) = waiting {
                refuse(stream, DaemonError::CannotAccept(error));
            }
            // Reopen the spare before any await, so that no other task takes the free descriptor.
            self.spare = File::open("/dev/null").ok();
            sleep(Duration::from_millis(5)).await;
        }
    }
}

fn refuse(stream: UnixStream, why: DaemonError) {
    tracing::warn!(%why, "refused a connection");
    let greeting = Greeting { error: Some(why.into()), ..Greeting::default() };
    if let (Ok(mut stream), Ok(line)) = (stream.into_std(), serde_json::to_string(&greeting)) {
        let _ = stream.write_all((line + "\n").as_bytes());
    }
}
