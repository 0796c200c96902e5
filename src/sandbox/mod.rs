//! Sandboxes: daemons that systemd confines to one workspace.

mod error;
mod inspection;
mod manager;
mod places;
mod plan;
mod record;
mod unit;

use std::fs;
use std::path::PathBuf;

use self::error::{NoSuch, SandboxError};
pub use self::inspection::Guarantees;
use self::manager::Manager;
pub use self::places::system_sandboxes;
pub use self::plan::{Plan, Request};
pub use self::record::user_sandboxes;
use crate::failure::Failure;
use crate::options::{SandboxName, suggestion};
use crate::sys::program::own_name;
use crate::text::quote;

/// Refuses where there can be no sandbox, so that nobody takes a command for confined.
pub fn check_system() -> Result<(), Failure> {
    if crate::sys::HAS_SANDBOXES { Ok(()) } else { Err(SandboxError::NoSandboxes.into()) }
}

/// The socket of the user's sandbox of this name, or else of the system's.
pub fn socket_of(name: &SandboxName) -> Result<PathBuf, Failure> {
    check_system()?;
    if name.running_plan().is_some() {
        return Ok(name.user_socket());
    }
    Some(name.system_socket()).filter(|socket| socket.exists()).ok_or_else(|| {
        let start = format!("{} sandbox start {name} --workspace DIR", quote(own_name()));
        Failure::from(SandboxError::NotRunning { absence: no_such(name), start })
    })
}

fn no_such(name: &SandboxName) -> NoSuch {
    let known = record::user_sandboxes()
        .into_iter()
        .map(|(name, _)| name)
        .chain(places::system_sandboxes());
    let name = name.to_string();
    NoSuch { suggestion: suggestion(&name, known.map(|name| name.to_string())), name }
}

/// Starts a sandbox and checks it from inside. Returns warnings about what this kernel cannot
/// protect.
pub fn start(name: &SandboxName, plan: &Plan) -> Result<Vec<String>, Failure> {
    let manager = Manager::reach()?;
    let _lock = places::lock()?;
    if name.running_plan().is_some() {
        let stop = format!("{} sandbox stop {name}", quote(own_name()));
        return Err(SandboxError::Running { name: name.to_string(), stop }.into());
    }
    // A sandbox that died, or a start that was interrupted, leaves units behind.
    remove(&manager, name)?;
    launch(&manager, name, plan).map_err(|failure| {
        let cleanup_error =
            remove(&manager, name).err().map(|also| format!("\nAlso: {also}")).unwrap_or_default();
        Failure::from(SandboxError::NotStarted { name: name.to_string(), failure, cleanup_error })
    })
}

/// Starts the units and inspects the sandbox. Its record, by which clients find it, is written only
/// once the inspection has passed.
fn launch(manager: &Manager, name: &SandboxName, plan: &Plan) -> Result<Vec<String>, Failure> {
    let storage = name.make_storage()?;
    storage.link_into_home(&plan.read_only);
    manager.start(&name.unit(), &unit::arguments(name, plan, &storage)?)?;
    let findings = Guarantees::of(plan, &storage)
        .inspect_through(&name.user_socket())
        .map_err(|failure| manager.why_it_failed(&name.unit()).map_or(failure, Failure::from))?;
    if !findings.violations.is_empty() {
        return Err(
            SandboxError::Unprotected { violations: findings.violations.join("\n- ") }.into()
        );
    }
    name.record(plan)?;
    Ok(findings.warnings)
}

fn remove(manager: &Manager, name: &SandboxName) -> Result<(), Failure> {
    manager.stop(&name.unit())?;
    // Either file may be missing already.
    let _ = (fs::remove_file(name.record_file()), fs::remove_file(name.user_socket()));
    Ok(())
}

pub fn stop(name: &SandboxName) -> Result<(), Failure> {
    if name.record_file().exists() || name.user_socket().exists() {
        let manager = Manager::reach()?;
        let _lock = places::lock()?;
        return remove(&manager, name);
    }
    if name.system_socket().exists() {
        return Err(SandboxError::OfSystem(name.to_string()).into());
    }
    Err(SandboxError::NoSuch(no_such(name)).into())
}
