//! What the user asks of a sandbox, and the paths that it cannot be given.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::SandboxError;
use super::places;
use crate::config::directories;
use crate::failure::Failure;
use crate::text::{BadValue, expected, quote, size};

/// The daemon, a worker and a shell need this much before any command runs.
const LEAST_MEMORY: u64 = 32 << 20;
const LEAST_TASKS: i64 = 16;
/// The kernel's own limits.
const MOST_MEMORY: u64 = 1 << 60;
const MOST_TASKS: i64 = 1 << 22;

#[derive(clap::Args)]
pub struct Request {
    /// The one directory that commands can change
    #[arg(long, value_name = "DIR")]
    workspace: PathBuf,
    /// Most memory for all its processes together
    #[arg(long, value_name = "SIZE", default_value = "4GB", value_parser = memory)]
    memory: u64,
    /// Most processes and threads
    #[arg(long, value_name = "N", default_value = "1024")]
    #[arg(value_parser = clap::value_parser!(u32).range(LEAST_TASKS..=MOST_TASKS))]
    tasks: u32,
    /// Share this machine's network, and the services on its loopback
    #[arg(long)]
    network: bool,
    /// A further file or directory that commands can read; repeat for more
    #[arg(long, value_name = "PATH")]
    read_only: Vec<PathBuf>,
}

fn memory(text: &str) -> Result<u64, BadValue> {
    let bytes =
        Some(size::parse(text)?).filter(|bytes| (LEAST_MEMORY..=MOST_MEMORY).contains(bytes));
    bytes.ok_or_else(|| {
        expected(format!("a size of {} or more, such as 2GB", size::exact(LEAST_MEMORY)))
    })
}

/// A request that is safe to grant. Its paths are absolute, with no links in them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub workspace: PathBuf,
    pub read_only: Vec<PathBuf>,
    pub network: bool,
    pub memory_bytes: u64,
    pub tasks: u32,
}

impl Plan {
    pub fn new(request: Request) -> Result<Self, Failure> {
        let workspace = grant("--workspace", &request.workspace, why_not_writable)?;
        let why_not_read_only =
            |path: &Path| why_not_visible(path).or_else(|| why_movable(path, &workspace));
        let read_only =
            request.read_only.iter().map(|path| grant("--read-only", path, why_not_read_only));
        Ok(Self {
            read_only: read_only.collect::<Result<_, _>>()?,
            workspace,
            network: request.network,
            memory_bytes: request.memory,
            tasks: request.tasks,
        })
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "workspace {}, ", quote(&self.workspace))?;
        self.read_only.iter().try_for_each(|path| write!(f, "read-only {}, ", quote(path)))?;
        let network = if self.network { "the network" } else { "no network" };
        write!(f, "{network}, {} of memory, {} tasks", size::exact(self.memory_bytes), self.tasks)
    }
}

fn grant(
    flag: &str,
    given: &Path,
    objection: impl Fn(&Path) -> Option<String>,
) -> Result<PathBuf, Failure> {
    let refuse = |reason| {
        Failure::from(SandboxError::BadPath { flag: flag.to_string(), path: quote(given), reason })
    };
    let path = given.canonicalize().map_err(|error| refuse(crate::sys::reason(&error)))?;
    objection(&path).map_or(Ok(path), |reason| Err(refuse(reason)))
}

fn why_not_visible(path: &Path) -> Option<String> {
    if path.to_str().is_none_or(|text| text.contains(char::is_control)) {
        return Some("systemd needs a UTF-8 path with no control characters".to_owned());
    }
    if places::homes().iter().any(|home| home.starts_with(path)) {
        return Some(
            "it holds your whole home, which a sandbox hides; name a directory in it".to_owned(),
        );
    }
    let fallback_runtime = PathBuf::from(format!("/tmp/tailcap-{}", nix::unistd::geteuid()));
    let sockets =
        [places::user_runtime(), directories::runtime(), fallback_runtime, "/run/tailcap".into()];
    let kernel = ["/dev", "/proc", "/sys"].map(PathBuf::from);
    overlap(path, sockets, "whose sockets lead out of the sandbox")
        .or_else(|| overlap(path, kernel, "which the sandbox sets up itself"))
        .or_else(|| {
            overlap(path, places::all_storage(), "where sandboxes keep their homes and logs")
        })
}

fn why_not_writable(path: &Path) -> Option<String> {
    if !path.is_dir() {
        return Some("it is not a directory".to_owned());
    }
    let settings = directories::config()
        .into_iter()
        .flat_map(|dir| [dir.join("systemd"), dir.join("tailcap")]);
    why_not_visible(path)
        .or_else(|| overlap(path, settings, "whose settings apply outside the sandbox"))
}

/// Explains why a command could replace the read-only `path`, if it could. A mount point cannot be
/// renamed, but a directory above it can, and a new file can then be made at the same path.
fn why_movable(path: &Path, workspace: &Path) -> Option<String> {
    let mut parts = path.strip_prefix(workspace).ok()?.components();
    let Some(top) = parts.next() else {
        return Some("it is the workspace".to_owned());
    };
    let top = quote(workspace.join(top));
    parts
        .next()
        .map(|_| format!("a command could rename the directory above it; use --read-only {top}"))
}

fn overlap(path: &Path, guarded: impl IntoIterator<Item = PathBuf>, why: &str) -> Option<String> {
    let mut guarded = guarded.into_iter().map(|other| resolved(&other));
    let met = guarded.find(|other| other.starts_with(path) || path.starts_with(other))?;
    Some(format!("it overlaps {}, {why}", quote(met)))
}

/// Resolves the links in as much of a path as exists.
fn resolved(path: &Path) -> PathBuf {
    let through =
        |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(through).unwrap_or_else(|| path.to_owned()).components().collect()
}
