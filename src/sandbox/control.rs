//! What passes between the commands of `tailcap sandbox` and a sandbox's warden.

use std::fmt;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::error::SandboxError;
use super::layout::Layout;
use super::places::{Part, Storage};
use super::plan::Plan;
use crate::failure::Failure;
use crate::options::SandboxName;
use crate::protocol::wire::Wire;
use crate::proxy::HostRule;
use crate::sys;
use crate::text::{quote, size};

/// More than the longest lists of hosts and paths take.
pub const LONGEST_MESSAGE: usize = 8 << 20;

/// Longer than a sandbox takes to end, even if its commands ignore TERM.
pub const TIMEOUT: Duration = Duration::from_secs(20);

/// All that a warden is told. Under systemd it shares no variables with whoever starts it.
#[derive(Serialize, Deserialize)]
pub struct Brief {
    pub plan: Plan,
    pub layout: Layout,
    pub storage: Storage,
    pub sockets: PathBuf,
}

/// A sandbox that has passed its inspection.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Running {
    pub plan: Plan,
    pub is_weak: bool,
    /// The limits that are in force.
    pub memory_bytes: Option<u64>,
    pub tasks: Option<u32>,
    /// What it does not stop on this machine, though it would on another.
    pub gaps: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    Describe,
    Allow(Vec<HostRule>),
    Stop,
}

/// `None` if no warden is there.
pub fn order(name: &SandboxName, order: &Order) -> Result<Option<Running>, Failure> {
    let Ok(stream) = sys::connect_within(&name.path_of(Part::Control), TIMEOUT) else {
        return Ok(None);
    };
    crate::daemon::access::check_daemon(&stream, &name.path_of(Part::Control))?;
    let mut wire = Wire::new(stream, LONGEST_MESSAGE);
    match wire
        .send(order)
        .and_then(|()| wire.receive::<Result<Running, Failure>>(Some(Instant::now() + TIMEOUT)))
    {
        Ok(Some(answer)) => answer.map(Some),
        Ok(None) => Err(SandboxError::Stuck(name.to_string()).into()),
        // It is just ending.
        Err(_) => Ok(None),
    }
}

/// Waits for a part of a sandbox that is starting to say how that went.
pub fn outcome<T: DeserializeOwned>(wire: &mut Wire) -> Result<T, Failure> {
    let answer = wire.receive::<Result<T, Failure>>(Some(Instant::now() + super::manager::TIMEOUT));
    answer.and_then(|answer| answer.ok_or(io::ErrorKind::TimedOut.into())).map_err(lost)?
}

pub fn lost(error: io::Error) -> Failure {
    SandboxError::NoWarden(sys::reason(&error)).into()
}

impl fmt::Display for Running {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let request = &self.plan.request;
        let mut parts = vec![format!("workspace {}", quote(&self.plan.workspace))];
        parts.extend(
            request.openings.writable.iter().map(|path| format!("writable {}", quote(path))),
        );
        parts.extend(
            request.openings.read_only.iter().map(|path| format!("read-only {}", quote(path))),
        );
        parts.extend(request.allow_host.iter().map(|host| format!("host {host}")));
        parts.extend(request.local_port.iter().map(|port| format!("local port {port}")));
        parts.extend(request.publish.iter().map(|port| format!("published port {port}")));
        if !request.needs_proxy() {
            parts.push(
                if request.openings.network { "the network" } else { "no network" }.to_owned(),
            );
        }
        parts.push(self.memory_bytes.map_or("no limit on memory".to_owned(), |bytes| {
            format!("{} of memory", size::exact(bytes))
        }));
        parts.push(
            self.tasks.map_or("no limit on tasks".to_owned(), |tasks| format!("{tasks} tasks")),
        );
        parts.extend(self.is_weak.then(|| "weak".to_owned()));
        f.write_str(&parts.join(", "))
    }
}
