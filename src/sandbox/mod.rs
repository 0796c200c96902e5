//! Sandboxes: daemons that are confined to one workspace.

mod auto;
pub mod confined;
mod control;
mod error;
mod gaps;
pub mod holder;
mod home;
mod inspection;
mod launch;
mod layout;
mod manager;
mod network;
mod places;
mod plan;
mod request;
pub mod system;
mod toolchains;
pub mod warden;

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use self::auto::Auto;
use self::control::Order;
pub use self::control::Running;
use self::error::{NoSuch, SandboxError};
pub use self::inspection::Guarantees;
use self::places::Part;
pub use self::places::system_sandboxes;
use self::plan::Plan;
pub use self::request::{Openings, Request};
use crate::config::Config;
use crate::failure::Failure;
use crate::options::{SandboxName, suggestion};
use crate::proxy::HostRule;
use crate::sys::program::own_name;
use crate::text::quote;

/// Refuses where there can be no sandbox, so that nobody takes a command for confined.
pub fn check_system() -> Result<(), Failure> {
    if crate::sys::HAS_SANDBOXES { Ok(()) } else { Err(SandboxError::NoSandboxes.into()) }
}

/// This only gives a clearer error. From inside, no warden can be reached anyway.
fn check_outside() -> Result<(), Failure> {
    std::env::var(places::INSIDE).map_or(Ok(()), |name| Err(SandboxError::FromInside(name).into()))
}

/// The real name, if `name` is `auto`.
pub fn resolve(name: &SandboxName) -> Result<SandboxName, Failure> {
    check_system()?;
    if name.is_auto() { auto::here().map(|(name, _)| name) } else { Ok(name.clone()) }
}

/// Makes `auto` mean the sandbox of the program that started this one. Returns the directory that
/// this process has left.
pub fn enter_parents_directory() -> Result<PathBuf, Failure> {
    check_system()?;
    let own = std::env::current_dir().map_err(Failure::cannot("find the working directory"))?;
    std::env::set_current_dir(format!("/proc/{}/cwd", nix::unistd::getppid()))
        .map_err(Failure::cannot("find the agent's working directory"))?;
    Ok(own)
}

/// Where the user's sandbox of this name listens, if it runs.
pub fn user_socket(name: &SandboxName) -> Result<PathBuf, Failure> {
    Ok(resolve(name)?.path_of(Part::Socket))
}

/// The same for a call, which must not run in a workspace that has been replaced.
pub fn socket_for_call(given: &SandboxName) -> Result<PathBuf, Failure> {
    let name = resolve(given)?;
    match name.has_lost_workspace() && is_running(&name) {
        false => Ok(name.path_of(Part::Socket)),
        true if given.is_auto() => start_automatic(),
        true => Err(SandboxError::WorkspaceReplaced(name.to_string()).into()),
    }
}

/// For when nothing answers at [`user_socket`]. It starts an automatic sandbox, or finds one of the
/// system.
pub fn other_socket(name: &SandboxName) -> Result<PathBuf, Failure> {
    if name.is_auto() {
        return start_automatic();
    }
    Some(name.system_socket()).filter(|socket| socket.exists()).ok_or_else(|| {
        let start = format!("{} sandbox start {name} --workspace DIR", quote(own_name()));
        Failure::from(SandboxError::NotRunning { absence: no_such(name), start })
    })
}

fn start_automatic() -> Result<PathBuf, Failure> {
    check_outside()?;
    let (name, workspace) = auto::here()?;
    let _turn = name.take_turn()?;
    if !is_running(&name) || name.has_lost_workspace() {
        let auto = Auto::recall(&name).unwrap_or(Auto::new(workspace));
        launch::start(&auto.plan(&name)?)?;
        auto.remember(&name)?;
    }
    Ok(name.path_of(Part::Socket))
}

fn is_running(name: &SandboxName) -> bool {
    UnixStream::connect(name.path_of(Part::Socket)).is_ok()
}

fn no_such(name: &SandboxName) -> NoSuch {
    let known = places::names_in(&places::user_sockets())
        .into_iter()
        .filter(is_running)
        .chain(system_sandboxes());
    let name = name.to_string();
    NoSuch { suggestion: suggestion(&name, known.map(|name| name.to_string())), name }
}

fn absent(name: &SandboxName) -> Failure {
    if name.system_socket().exists() {
        SandboxError::OfSystem(name.to_string())
    } else {
        SandboxError::NoSuch(no_such(name))
    }
    .into()
}

pub fn user_sandboxes() -> Vec<Running> {
    places::names_in(&places::user_sockets()).iter().filter_map(describe).collect()
}

pub fn describe(name: &SandboxName) -> Option<Running> {
    control::order(name, &Order::Describe).ok()?
}

/// Starts a sandbox and checks it from inside.
pub fn start(name: SandboxName, workspace: &Path, flags: Request) -> Result<Running, Failure> {
    check_outside()?;
    if name.is_auto() {
        return Err(SandboxError::AutoByHand.into());
    }
    let plan =
        Plan::new(name, workspace, Request::of_config(&Config::of_file()?)?.overridden_by(flags))?;
    let _turn = plan.name.take_turn()?;
    if is_running(&plan.name) {
        let stop = format!("{} sandbox stop {}", quote(own_name()), plan.name);
        return Err(SandboxError::Running { name: plan.name.to_string(), stop }.into());
    }
    launch::start(&plan)
}

pub enum Allowed {
    AtOnce(Running),
    /// Its processes were ended.
    ByRestart(Running),
    /// It is automatic, and was not running.
    FromNextCall,
}

pub fn allow(
    name: &SandboxName,
    allow_host: Vec<HostRule>,
    openings: Openings,
) -> Result<Allowed, Failure> {
    check_outside()?;
    let needs_restart = openings != Openings::default();
    if allow_host.is_empty() && !needs_restart {
        return Err(SandboxError::NothingToAllow.into());
    }
    let (name, here) = if name.is_auto() {
        let (name, workspace) = auto::here()?;
        (name, Some(Auto::new(workspace)))
    } else {
        (name.clone(), None)
    };
    let _turn = name.take_turn()?;
    let more = Request { allow_host: allow_host.clone(), openings, ..Request::default() };
    let mut auto = Auto::recall(&name).or(here);
    auto.iter_mut().try_for_each(|auto| auto.widen(&name, more.clone()))?;
    let order = if needs_restart { Order::Describe } else { Order::Allow(allow_host) };
    let allowed = match control::order(&name, &order)? {
        Some(running) if needs_restart => {
            Allowed::ByRestart(launch::start(&running.plan.widened_by(more)?)?)
        }
        Some(running) => Allowed::AtOnce(running),
        None if auto.is_some() => Allowed::FromNextCall,
        None => return Err(absent(&name)),
    };
    auto.map_or(Ok(()), |auto| auto.remember(&name)).map(|()| allowed)
}

pub fn stop(name: &SandboxName) -> Result<(), Failure> {
    check_outside()?;
    let name = resolve(name)?;
    if Auto::forget(&name) || name.path_of(Part::Socket).exists() {
        let _turn = name.take_turn()?;
        return launch::stop(&name);
    }
    Err(absent(&name))
}
