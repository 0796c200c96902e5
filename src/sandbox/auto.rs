//! `--sandbox auto`: one sandbox for each project, which starts and ends by itself.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::SandboxError;
use super::places;
use super::plan::Plan;
use super::request::{Openings, Request, add_new};
use crate::config::Config;
use crate::daemon::server::DEFAULT_IDLE_EXIT;
use crate::failure::Failure;
use crate::options::{Project, SandboxName};
use crate::proxy::HostRule;
use crate::sys::small_file;
use crate::text::quote;

const SYSTEM: [&str; 12] = [
    "/bin",
    "/boot",
    "/etc",
    "/lib",
    "/opt",
    "/sbin",
    "/srv",
    "/usr",
    "/usr/bin",
    "/usr/lib",
    "/usr/local",
    "/var",
];

const LONGEST_RECORD: u64 = 4 << 20;

/// An automatic sandbox, with what the user has allowed it. That outlasts its ending when idle.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Auto {
    workspace: PathBuf,
    allow_host: Vec<HostRule>,
    openings: Openings,
}

/// The name and the workspace of the sandbox for this process's working directory.
pub fn here() -> Result<(SandboxName, PathBuf), Failure> {
    let directory =
        std::env::current_dir().map_err(Failure::cannot("find the working directory"))?;
    let project = Project::of(&directory)
        .filter(|project| project.is_repository || !holds_settings(project.root.as_path()));
    let root =
        project.ok_or_else(|| SandboxError::NoProject(quote(directory)))?.root.as_path().to_owned();
    let label = root
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    // No directory that a command makes may come to share another project's sandbox.
    let hash = sha1_smol::Sha1::from(root.as_os_str().as_encoded_bytes()).digest().to_string();
    Ok((format!("{label:.15}-{hash:.14}").parse()?, root))
}

fn holds_settings(directory: &Path) -> bool {
    let in_home = places::homes().into_iter().find_map(|home| directory.strip_prefix(home).ok());
    SYSTEM.map(Path::new).contains(&directory)
        || in_home.is_some_and(|path| path.as_os_str().as_encoded_bytes().starts_with(b"."))
}

fn record_of(name: &SandboxName) -> Result<PathBuf, Failure> {
    Ok(name.storage_directory()?.join("auto.json"))
}

impl Auto {
    pub fn new(workspace: PathBuf) -> Self {
        Self { workspace, ..Self::default() }
    }

    /// `None` if no automatic sandbox of this name has run since the last `stop`.
    pub fn recall(name: &SandboxName) -> Option<Self> {
        let mut auto: Self =
            serde_json::from_slice(&small_file::read(&record_of(name).ok()?, LONGEST_RECORD).ok()?)
                .ok()?;
        // A path may have gone since, or have become a link.
        for paths in [&mut auto.openings.read_only, &mut auto.openings.writable] {
            paths.retain(|path| path.canonicalize().is_ok_and(|real| real == *path));
        }
        Some(auto)
    }

    pub fn remember(&self, name: &SandboxName) -> Result<(), Failure> {
        let record = record_of(name)?;
        let draft = record.with_extension("new");
        let write = || {
            fs::create_dir_all(record.parent().unwrap_or(&record))?;
            fs::write(&draft, serde_json::to_vec(self)?)?;
            fs::rename(&draft, &record)
        };
        write().map_err(Failure::cannot("record the sandbox"))
    }

    /// Returns whether there was anything to forget.
    pub fn forget(name: &SandboxName) -> bool {
        record_of(name).is_ok_and(|record| fs::remove_file(record).is_ok())
    }

    /// Checks `more` against the plan, which also resolves its paths.
    pub fn widen(&mut self, name: &SandboxName, more: Request) -> Result<(), Failure> {
        let granted = Plan::new(name.clone(), &self.workspace, more)?.request;
        add_new(&mut self.allow_host, granted.allow_host);
        self.openings.add(granted.openings);
        self.plan(name).map(drop)
    }

    pub fn plan(&self, name: &SandboxName) -> Result<Plan, Failure> {
        let mut defaults = Request::of_config(&Config::of_file_with_slips()?)?;
        defaults.idle_exit.get_or_insert(DEFAULT_IDLE_EXIT);
        let is_open = self.openings.network || defaults.openings.network;
        let allow_host = if is_open { Vec::new() } else { self.allow_host.clone() };
        let allowed = Request { allow_host, openings: self.openings.clone(), ..Request::default() };
        Plan::new(name.clone(), &self.workspace, defaults.overridden_by(allowed))
    }
}
