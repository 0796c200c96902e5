//! A request that is safe to grant, and the paths that a sandbox cannot be given.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};
use serde::{Deserialize, Serialize};

use super::error::SandboxError;
use super::request::{Request, add_new};
use super::{places, toolchains};
use crate::config::directories;
use crate::failure::Failure;
use crate::inside::git;
use crate::options::SandboxName;
use crate::options::paths::expand_home;
use crate::proxy::Upstream;
use crate::sys::links::{Route, is_within};
use crate::sys::program::is_executable;
use crate::sys::reason;
use crate::text::quote;

/// On the sandbox's own loopback. It is below the ports that Linux hands out by itself.
pub const PROXY_PORT: u16 = 31280;

pub const DEFAULT_MEMORY: u64 = 4 << 30;
pub const DEFAULT_TASKS: u32 = 1024;

pub const MOST_HOSTS: usize = 4096;
const MOST_PORTS: usize = 64;
const MOST_PATHS: usize = 256;

/// Its paths are absolute, with no links in them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub name: SandboxName,
    pub workspace: PathBuf,
    pub request: Request,
    /// Those of the caller that name tools, a language or a proxy.
    pub variables: BTreeMap<String, String>,
}

impl Plan {
    pub fn new(name: SandboxName, workspace: &Path, request: Request) -> Result<Self, Failure> {
        let workspace = grant("--workspace", workspace, &[], |path| {
            if path.is_dir() {
                why_not_writable(path)
            } else {
                Some("it is not a directory".to_owned())
            }
        })?;
        let is_kept = |name: &str| {
            toolchains::is_about_tools(name)
                || name == "LANG"
                || Upstream::VARIABLES.contains(&name.to_lowercase().as_str())
        };
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let variables = variables.filter(|(name, _)| is_kept(name)).collect();
        Self { name, workspace, request: Request::default(), variables }.widened_by(request)
    }

    pub fn widened_by(mut self, mut more: Request) -> Result<Self, Failure> {
        let changeable = self.changeable();
        for path in std::mem::take(&mut more.openings.writable) {
            let path = grant("--writable", &path, &changeable, why_not_writable)?;
            self.request.openings.read_only.retain(|protected| *protected != path);
            add_new(&mut more.openings.writable, [path]);
        }
        let is_workspace =
            |path: &Path| (path == self.workspace).then(|| "it is the workspace".to_owned());
        for path in std::mem::take(&mut more.openings.read_only) {
            add_new(
                &mut more.openings.read_only,
                [grant("--read-only", &path, &changeable, |path| {
                    why_not_visible(path).or_else(|| is_workspace(path))
                })?],
            );
        }
        self.request = self.request.overridden_by(more);
        self.check()?;
        Ok(self)
    }

    fn check(&self) -> Result<(), SandboxError> {
        let Request { allow_host, publish, openings, .. } = &self.request;
        if openings.network && self.request.needs_proxy() {
            return Err(SandboxError::NetworkAndList);
        }
        let local: Vec<_> = self.request.local_ports().collect();
        for (what, count, limit) in [
            ("hosts", allow_host.len(), MOST_HOSTS),
            ("ports", local.len() + publish.len(), MOST_PORTS),
            ("paths", openings.read_only.len() + openings.writable.len(), MOST_PATHS),
        ] {
            if count > limit {
                return Err(SandboxError::TooMany { what, limit });
            }
        }
        if local.contains(&PROXY_PORT) || publish.contains(&PROXY_PORT) {
            return Err(SandboxError::PortOfProxy(PROXY_PORT));
        }
        publish
            .iter()
            .find(|port| local.contains(port))
            .map_or(Ok(()), |port| Err(SandboxError::PortBothWays(*port)))
    }

    /// The user's paths that commands can change. The workspace is the first, and none is inside
    /// another that is before it.
    pub fn changeable(&self) -> Vec<PathBuf> {
        let repository = git::directory_elsewhere(&self.workspace)
            .filter(|directory| why_not_writable(directory).is_none());
        let mut paths = vec![self.workspace.clone()];
        for path in self.request.openings.writable.iter().cloned().chain(repository) {
            if !is_within(&path, &paths) {
                paths.push(path);
            }
        }
        paths
    }

    /// The caller's `PATH`.
    pub fn path_variable(&self) -> &str {
        self.variables.get("PATH").map_or("/usr/local/bin:/usr/bin:/bin", String::as_str)
    }

    pub fn search_path(&self) -> Vec<PathBuf> {
        std::env::split_paths(self.path_variable())
            .filter(|directory| directory.is_absolute())
            .collect()
    }

    /// Finds a program to run outside. One that a command could have put in place is passed over.
    pub fn trusted_program(&self, name: &str) -> Option<PathBuf> {
        let changeable = self.changeable();
        let mut candidates = self.search_path().into_iter().map(|directory| directory.join(name));
        candidates.find(|path| {
            is_executable(path) && !Route::of(path).stops().any(|stop| is_within(stop, &changeable))
        })
    }
}

fn grant(
    flag: &str,
    given: &Path,
    changeable: &[PathBuf],
    objection: impl Fn(&Path) -> Option<String>,
) -> Result<PathBuf, Failure> {
    let refuse = |reason| {
        Failure::from(SandboxError::BadPath { flag: flag.to_string(), path: quote(given), reason })
    };
    let absolute =
        std::path::absolute(expand_home(given)).map_err(|error| refuse(reason(&error)))?;
    let path = absolute.canonicalize().map_err(|error| refuse(reason(&error)))?;
    if let Some(reason) = objection(&path) {
        return Err(refuse(reason));
    }
    if !is_within(&path, changeable)
        && Route::of(&absolute).stops().any(|stop| is_within(stop, changeable))
    {
        return Err(refuse(format!(
            "a command could have made the link that leads it to {}; name that path if you mean it",
            quote(&path)
        )));
    }
    Ok(path)
}

fn why_not_visible(path: &Path) -> Option<String> {
    if path.to_str().is_none_or(|text| text.contains(char::is_control)) {
        return Some("a sandbox needs a UTF-8 path with no control characters".to_owned());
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
    let settings = directories::config()
        .into_iter()
        .flat_map(|dir| [dir.join("systemd"), dir.join("tailcap")]);
    let launchers = directories::data().map(|dir| dir.join("tailcap"));
    why_not_visible(path)
        .or_else(|| {
            overlap(path, settings.chain(launchers), "whose settings apply outside the sandbox")
        })
        .or_else(|| {
            access(path, AccessFlags::W_OK)
                .err()
                .map(|_| "you cannot write to it yourself".to_owned())
        })
}

fn overlap(path: &Path, guarded: impl IntoIterator<Item = PathBuf>, why: &str) -> Option<String> {
    let mut guarded = guarded.into_iter().map(|other| Route::of(&other).end);
    let met = guarded.find(|other| other.starts_with(path) || path.starts_with(other))?;
    Some(format!("it overlaps {}, {why}", quote(met)))
}
