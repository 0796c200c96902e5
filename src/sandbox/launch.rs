//! Starting a user sandbox, and ending one. The caller holds its turn.

use std::fs;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixListener;
use std::time::Instant;

use nix::poll::{PollFd, PollFlags};

use super::control::{self, Brief, LONGEST_MESSAGE, Order, Running, lost};
use super::error::SandboxError;
use super::gaps::gaps_of;
use super::inspection::Guarantees;
use super::layout::Layout;
use super::manager::{self, Manager};
use super::places::{self, Part};
use super::plan::Plan;
use crate::failure::{Failure, Kind};
use crate::options::SandboxName;
use crate::protocol::wire::Wire;
use crate::sys::helper::Helper;
use crate::text::quote;
use crate::{run, sys};

pub fn start(plan: &Plan) -> Result<Running, Failure> {
    let manager = Manager::reach();
    let started = match attempt(plan, manager.as_ref(), false) {
        Err(failure) if failure.kind == Some(Kind::NoNamespaces) && plan.request.weak => {
            attempt(plan, manager.as_ref(), true)
        }
        started => started,
    };
    started.map_err(|failure| {
        let _ = clear(&plan.name, manager.as_ref());
        SandboxError::NotStarted { name: plan.name.to_string(), failure }.into()
    })
}

/// Returns once every process of the sandbox has ended.
pub fn stop(name: &SandboxName) -> Result<(), Failure> {
    clear(name, Manager::reach().as_ref())
}

/// Ends any warden, and removes what one that was killed has left.
fn clear(name: &SandboxName, manager: Option<&Manager>) -> Result<(), Failure> {
    if let Some(manager) = manager {
        manager.stop(&name.unit())?;
    }
    control::order(name, &Order::Stop)?;
    places::lock(&name.path_of(Part::Life), control::TIMEOUT)?
        .ok_or_else(|| SandboxError::Stuck(name.to_string()))?;
    name.remove_sockets(&places::user_sockets());
    Ok(())
}

fn attempt(plan: &Plan, manager: Option<&Manager>, is_weak: bool) -> Result<Running, Failure> {
    let asked = plan.request.memory.map(|_| "--memory").or(plan.request.tasks.map(|_| "--tasks"));
    if let (Some(flag), None) = (asked, manager) {
        return Err(SandboxError::NoManager { flag }.into());
    }
    clear(&plan.name, manager)?;
    let storage = plan.name.make_storage()?;
    let mut layout = Layout::of(plan, &storage, is_weak)?;
    layout.walls.is_unlimited = manager.is_none();
    if is_weak {
        check_weak(plan, &layout)?;
    }
    let brief = Brief { plan: plan.clone(), layout, storage, sockets: places::user_sockets() };
    // The warden ends the sandbox if this connection closes before it has heard the verdict.
    let mut warden = start_warden(plan, manager)?;
    warden.send(&brief).map_err(lost)?;
    control::outcome::<()>(&mut warden)?;
    let findings =
        Guarantees::of(&brief).inspect_through(&plan.name.path_of(Part::UncheckedSocket))?;
    if !findings.violations.is_empty() {
        return Err(
            SandboxError::Unprotected { violations: findings.violations.join("\n- ") }.into()
        );
    }
    let running = Running {
        plan: plan.clone(),
        is_weak,
        memory_bytes: findings.memory_bytes,
        tasks: findings.tasks,
        gaps: gaps_of(&brief.layout, &findings),
    };
    warden.send(&running).map_err(lost)?;
    control::outcome::<()>(&mut warden).map(|()| running)
}

fn check_weak(plan: &Plan, layout: &Layout) -> Result<(), SandboxError> {
    if !layout.rights.landlock.guards_files() {
        return Err(SandboxError::NoLandlock);
    }
    if plan.request.needs_proxy() {
        return Err(SandboxError::WeakProxy);
    }
    layout
        .walls
        .read_only
        .first()
        .map_or(Ok(()), |path| Err(SandboxError::WeakProtection(quote(path))))
}

/// The warden connects back, since systemd passes on no descriptor.
fn start_warden(plan: &Plan, manager: Option<&Manager>) -> Result<Wire, Failure> {
    let path = plan.name.path_of(Part::Starter);
    let _ = fs::remove_file(&path);
    let listener = UnixListener::bind(&path)
        .map_err(Failure::cannot(format_args!("listen at {}", quote(&path))))?;
    let started = match manager {
        Some(manager) => manager.start(plan, &path),
        None => Helper::Warden
            .command()
            .arg(&path)
            .spawn()
            .map_err(|error| run::helper_failure(&error))
            .map(|mut warden| {
                // So that a long-lived caller does not collect zombies.
                let _ = std::thread::Builder::new().spawn(move || warden.wait());
            }),
    };
    let accepted = started.and_then(|()| accept_in_time(&listener).map_err(lost));
    let _ = fs::remove_file(path);
    accepted
}

fn accept_in_time(listener: &UnixListener) -> io::Result<Wire> {
    let deadline = Instant::now() + manager::TIMEOUT;
    while Instant::now() < deadline {
        let mut fds = [PollFd::new(listener.as_fd(), PollFlags::POLLIN)];
        sys::wait(&mut fds, Some(deadline));
        if sys::is_ready(&fds[0]) {
            return Ok(Wire::new(listener.accept()?.0, LONGEST_MESSAGE));
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}
