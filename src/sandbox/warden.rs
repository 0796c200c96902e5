//! The process that stays outside a user sandbox. It is the proxy, it takes the user's orders, and
//! the sandbox ends with it.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use nix::unistd::Pid;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;

use super::control::{self, Brief, LONGEST_MESSAGE, Order, Running, lost};
use super::error::SandboxError;
use super::network::Network;
use super::places::{self, Part};
use super::request::Request;
use crate::failure::Failure;
use crate::protocol::wire::{AsyncWire, Lines, Wire};
use crate::sys::helper::Helper;
use crate::sys::process;
use crate::sys::tree::Tree;
use crate::text::quote;

/// Two for each connection of the proxy and of the ports, and some more.
const OPEN_FILES: u64 = 4096;

const ORDER_TIMEOUT: Duration = Duration::from_secs(5);

struct Holder {
    pid: Pid,
    connection: UnixStream,
    has_ended: bool,
}

impl Holder {
    /// In a weak sandbox, other children come to this process too.
    fn reap(&mut self) -> bool {
        self.has_ended |=
            std::iter::from_fn(process::reap).filter(|(pid, _)| *pid == self.pid).count() > 0;
        self.has_ended
    }

    fn end(mut self) {
        let _ = self.connection.shutdown(Shutdown::Both);
        let deadline = Instant::now() + control::TIMEOUT / 2;
        while !self.reap() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

/// `starter` is the socket at which `sandbox start` waits.
pub fn run(starter: &Path) -> io::Result<()> {
    let mut starter = Wire::new(UnixStream::connect(starter)?, LONGEST_MESSAGE);
    let brief: Brief =
        starter.receive(Some(Instant::now() + control::TIMEOUT))?.ok_or(ErrorKind::TimedOut)?;
    let mut failures = Wire::new(starter.stream.try_clone()?, 0);
    let Ok(Some(_life)) = places::lock(&brief.path_of(Part::Life), control::TIMEOUT) else {
        return Ok(());
    };
    fs::write(brief.path_of(Part::Life), places::record_of_workspace(&brief.plan.workspace))?;
    let tree = Tree::begin();
    let (connection, theirs) = UnixStream::pair()?;
    let mut holder = None;
    let served = start_holder(&brief, theirs).and_then(|(pid, daemon)| {
        let holder = holder.insert(Holder { pid, connection, has_ended: false });
        serve(&brief, starter, holder, daemon)
    });
    brief.plan.name.remove_sockets(&brief.sockets);
    holder.into_iter().for_each(Holder::end);
    tree.end_and_wait(&[Signal::SIGKILL]);
    places::remove_tree(&brief.storage.scratch);
    served.or_else(|failure| failures.send(&Err::<(), _>(failure)))
}

impl Brief {
    fn path_of(&self, part: Part) -> PathBuf {
        self.plan.name.path_in(&self.sockets, part)
    }

    fn listen(&self, part: Part) -> Result<UnixListener, Failure> {
        let path = self.path_of(part);
        let bound = UnixListener::bind(&path).and_then(|socket| {
            fs::set_permissions(&path, Permissions::from_mode(0o600)).map(|()| socket)
        });
        bound.map_err(Failure::cannot(format_args!("listen at {}", quote(&path))))
    }
}

/// Also returns the connection to the daemon.
fn start_holder(brief: &Brief, connection: UnixStream) -> Result<(Pid, Wire), Failure> {
    let (daemon, theirs) = UnixStream::pair().map_err(lost)?;
    let mut command = Helper::Holder.command();
    command
        .stdin(OwnedFd::from(connection))
        .stdout(OwnedFd::from(brief.listen(Part::UncheckedSocket)?))
        .stderr(OwnedFd::from(theirs));
    let holder = command.spawn().map_err(|error| crate::run::helper_failure(&error))?;
    Ok((process::pid_of(&holder), Wire::new(daemon, LONGEST_MESSAGE)))
}

fn serve(
    brief: &Brief,
    starter: Wire,
    holder: &mut Holder,
    mut daemon: Wire,
) -> Result<(), Failure> {
    let mut to_holder = Wire::new(holder.connection.try_clone().map_err(lost)?, 0);
    to_holder.send(brief).map_err(lost)?;
    control::outcome::<()>(&mut daemon)?;
    let _ = process::set_open_file_limit(|soft| soft.max(OPEN_FILES));
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(lost)?;
    runtime.block_on(async {
        let mut network = None;
        if !brief.layout.walls.is_weak && !brief.layout.walls.shares_network {
            network = Some(
                Network::open(
                    &brief.plan,
                    to_holder.stream,
                    daemon.stream.try_clone().map_err(lost)?,
                )
                .await?,
            );
        }
        let orders = brief.listen(Part::Control)?;
        watch(brief, starter, orders, holder, network).await.map_err(lost)
    })
}

/// Returns when the sandbox is to end.
async fn watch(
    brief: &Brief,
    starter: Wire,
    orders: UnixListener,
    holder: &mut Holder,
    mut network: Option<Network>,
) -> io::Result<()> {
    orders.set_nonblocking(true)?;
    let orders = tokio::net::UnixListener::from_std(orders)?;
    let (mut term, mut int, mut child) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
        signal(SignalKind::child())?,
    );
    let mut starter = starter.into_async()?;
    starter.send(&Ok::<(), Failure>(())).await?;
    let mut running: Running = starter.receive().await?;
    fs::rename(brief.path_of(Part::UncheckedSocket), brief.path_of(Part::Socket))?;
    starter.send(&Ok::<(), Failure>(())).await?;
    while !holder.reap() {
        let stream = tokio::select! {
            Ok((stream, _)) = orders.accept() => stream,
            _ = child.recv() => continue,
            _ = term.recv() => break,
            _ = int.recv() => break,
        };
        let mut user = AsyncWire { stream, lines: Lines::new(LONGEST_MESSAGE) };
        let answer = match timeout(ORDER_TIMEOUT, user.receive()).await {
            Ok(Ok(Order::Stop)) => break,
            Ok(Ok(Order::Describe)) => Ok(()),
            Ok(Ok(Order::Allow(allow_host))) => {
                allow(&mut running, network.as_mut(), Request { allow_host, ..Request::default() })
            }
            Ok(Err(_)) | Err(_) => continue,
        };
        let _ = timeout(ORDER_TIMEOUT, user.send(&answer.map(|()| &running))).await;
    }
    Ok(())
}

fn allow(
    running: &mut Running,
    network: Option<&mut Network>,
    more: Request,
) -> Result<(), Failure> {
    // With the whole network there is nothing to add.
    if running.plan.request.openings.network {
        return Ok(());
    }
    let plan = running.plan.clone().widened_by(more)?;
    network.ok_or(SandboxError::WeakProxy)?.follow(&plan)?;
    running.plan = plan;
    Ok(())
}
