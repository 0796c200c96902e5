//! What the daemon's processes take from the client, and what a sandbox keeps as its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use landlock::{AccessFs, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr};
use landlock::{RulesetCreatedAttr, RulesetError, Scope};
use nix::unistd::{AccessFlags, access};
use serde::{Deserialize, Serialize};

use super::protocol::{Caller, Request};
use crate::output::quote;
use crate::sys::cgroup::Pressure;
use crate::sys::helper::Helper;
use crate::sys::process;
use crate::sys::spill::{SpillConfig, nameable_directory};
use crate::tools::Failure;
use crate::tools::os_text::OsText;
use crate::tools::run::environment::SERVED;

/// These speak to the daemon or lead to it. In a command they would mislead.
const NOT_INHERITED: [&str; 8] = [
    "LISTEN_FDS",
    "LISTEN_PID",
    "LISTEN_PIDFDID",
    "LISTEN_FDNAMES",
    "NOTIFY_SOCKET",
    "WATCHDOG_USEC",
    "TAILCAP_SOCKET",
    "TAILCAP_SANDBOX",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Policy {
    pub confined: bool,
    pub spill: SpillConfig,
    /// The limit on open files from before the daemon raised its own.
    pub open_files: Option<u64>,
}

impl Policy {
    /// Runs once in the daemon, before it starts any thread or process.
    pub fn enter(&self) -> Result<(), Failure> {
        if self.confined {
            let cannot = |error| Failure::own(format!("cannot apply Landlock: {error}"));
            keep_signals_inside().map_err(cannot)?;
            forbid_links_in(&self.spill.dir).map_err(cannot)?;
        }
        Ok(())
    }

    /// Settles where a request's overflow goes.
    pub fn admit(&self, request: &mut Request) -> Result<(), Failure> {
        let mut spill = request.spill.take().filter(|_| !self.confined).unwrap_or_else(|| self.spill.clone());
        spill.dir = nameable_directory(&spill.dir)
            .map_err(|problem| Failure::own(format!("bad spill.dir: {problem}")))?;
        request.spill = Some(spill);
        Ok(())
    }

    /// A worker or a keeper, with the environment that its command is to have.
    pub fn helper(&self, helper: Helper, env: Option<&BTreeMap<String, OsText>>) -> Result<Command, Failure> {
        let mut command = helper.command();
        command.arg(serde_json::to_string(self).map_err(Failure::cannot("brief a helper"))?);
        if env.is_some() && !self.confined {
            command.env_clear();
        }
        command.envs(env.into_iter().flatten()).env(SERVED, "1");
        for name in NOT_INHERITED {
            command.env_remove(name);
        }
        Ok(command)
    }

    /// In a helper: takes on the rest of what the command would have inherited from the client.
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
            let (cwd, reason) = (quote(cwd), crate::sys::reason(&error));
            Failure::own(if self.confined {
                format!(
                    "the sandbox cannot see the working directory {cwd} ({reason}); work inside its workspace"
                )
            } else {
                format!("cannot enter the working directory {cwd}: {reason}")
            })
        })
    }

    /// Makes sure that a lack of memory takes the command, not the daemon.
    pub fn prepare(&self, command: &mut Command) {
        if self.confined {
            process::sacrifice_first(command);
        }
    }

    /// Outside a sandbox the control group is shared with strangers, whose troubles are not ours.
    pub fn pressure(&self) -> Option<Pressure> {
        self.confined.then(Pressure::now).flatten()
    }
}

/// No unit setting stops a command from signalling the user's other processes, or from reaching an
/// abstract socket on a shared network. A kernel before 6.12 cannot either, and this does nothing there.
fn keep_signals_inside() -> Result<(), RulesetError> {
    Ruleset::default().scope(Scope::Signal | Scope::AbstractUnixSocket)?.create()?.restrict_self().map(drop)
}

/// The client opens a footer's path outside, where a link in its place would lead to a hidden file
/// and a FIFO would hang it. Landlock can only allow, so all that is beside the way there is allowed.
fn forbid_links_in(spill: &Path) -> Result<(), RulesetError> {
    let Ok(spill) = spill.canonicalize() else { return Ok(()) };
    // Commands could swap such a directory as a whole, and would miss their links in those above it.
    if spill.ancestors().skip(1).any(|above| access(above, AccessFlags::W_OK).is_ok()) {
        return Ok(());
    }
    let making = AccessFs::MakeSym | AccessFs::MakeFifo | AccessFs::MakeDir | AccessFs::Refer;
    // Without `Refer`, which came in Linux 5.19, any ruleset forbids all moves between directories.
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(making);
    let Ok(ruleset) = ruleset else { return Ok(()) };
    let entries = spill.ancestors().skip(1).flat_map(std::fs::read_dir).flatten().flatten();
    let directories = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let beside = directories.map(|entry| entry.path()).filter(|path| !spill.starts_with(path));
    let rules = beside.flat_map(PathFd::new).map(|directory| Ok(PathBeneath::new(directory, making)));
    ruleset.create()?.add_rules::<_, _, _, RulesetError>(rules)?.restrict_self().map(drop)
}
