//! What the daemon's processes take from the client, and what a sandbox keeps as its own.

use std::collections::BTreeMap;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::error::DaemonError;
use crate::failure::Failure;
use crate::inside::Walls;
use crate::options::{OsText, SpillConfig, nameable_directory};
use crate::protocol::{Caller, Request};
use crate::run::environment::SERVED;
use crate::sys::helper::Helper;
use crate::sys::resource_limits::LimitHits;
use crate::sys::{self, process};
use crate::text::quote;

/// The variables that send calls to a daemon. Commands do not get them, or a nested call would come
/// back here.
const TARGET_VARIABLES: &[&str] = &["TAILCAP_SOCKET", "TAILCAP_SANDBOX"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Policy {
    pub confined: bool,
    pub spill: SpillConfig,
    /// The limit on open files from before the daemon raised its own.
    pub open_files: Option<u64>,
    /// See [`Settings::host_variables`](crate::options::Settings::host_variables).
    pub host_variables: Vec<String>,
    /// `None` unless it is a sandbox that guards its workspace.
    pub walls: Option<Walls>,
}

impl Policy {
    /// Runs once in a daemon that is not confined by tailcap itself, before it starts any thread or
    /// process.
    pub fn enter(&self) -> Result<(), Failure> {
        if self.confined {
            sys::confine::restrict_self(&self.spill.dir)
                .map_err(Failure::cannot("apply Landlock"))?;
        }
        Ok(())
    }

    /// Decides where a request's spill files go, and validates the directory. A sandbox always uses
    /// its own.
    pub fn admit(&self, request: &mut Request) -> Result<(), Failure> {
        request.settings.host_variables.clone_from(&self.host_variables);
        let requested = &mut request.settings.spill;
        if self.confined {
            requested.clone_from(&self.spill);
        }
        requested.dir = nameable_directory(&requested.dir)
            .map_err(|problem| DaemonError::BadSpillDirectory { problem })?;
        Ok(())
    }

    /// Builds the command that starts a worker or a keeper, with the environment that the user's
    /// command is to have.
    pub fn helper(
        &self,
        helper: Helper,
        env: Option<&BTreeMap<String, OsText>>,
    ) -> Result<Command, Failure> {
        let mut command = helper.command();
        command.arg(serde_json::to_string(self).map_err(Failure::cannot("brief a helper"))?);
        if env.is_some() && !self.confined {
            command.env_clear();
        }
        command.envs(env.into_iter().flatten()).env(SERVED, "1");
        for name in TARGET_VARIABLES.iter().chain(sys::service::VARIABLES) {
            command.env_remove(name);
        }
        Ok(command)
    }

    /// Applies, in a helper, the rest of what the command would have inherited from the client:
    /// signal actions, the limit on open files, the umask and the working directory.
    pub fn become_caller(&self, caller: &Caller) -> Result<(), Failure> {
        process::restore_default_signals();
        if let Some(limit) = self.open_files {
            let _ = process::set_open_file_limit(|_| limit);
        }
        if let Some(mask) = caller.umask {
            process::set_umask(mask);
        }
        let Some(cwd) = &caller.cwd else { return Ok(()) };
        std::env::set_current_dir(cwd.as_path()).map_err(|error| {
            let cwd = quote(cwd);
            let reason = sys::reason(&error);
            if self.confined {
                DaemonError::HiddenDirectory { cwd, reason }.into()
            } else {
                DaemonError::CannotEnter { cwd, reason }.into()
            }
        })
    }

    /// In a sandbox, makes the kernel kill the command rather than the daemon when memory runs out.
    pub fn start_command<T>(&self, start: impl FnOnce() -> T) -> T {
        if self.has_limits() { process::prefer_for_oom_kill(start) } else { start() }
    }

    fn has_limits(&self) -> bool {
        self.confined && !self.walls.as_ref().is_some_and(|walls| walls.is_unlimited)
    }

    /// Returns the control group's current counts of limit hits, in a sandbox only. Elsewhere the
    /// group is shared with unrelated processes, whose hits would be mistaken for ours.
    pub fn limit_hits(&self) -> Option<LimitHits> {
        if self.has_limits() { LimitHits::now() } else { None }
    }
}
