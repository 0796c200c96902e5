//! User sandboxes with no systemd. `tests/guest/run.sh` tries them under it.
//!
//! Each refusal is shown beside the same act succeeding outside. The tests reach only their own
//! files and their own servers on loopback.

mod auto;
mod network;
mod servers;
mod starting;
mod toolchains;
mod units;
mod walls;
mod work;
mod workspace;

use std::ops::Deref;
use std::process::Command;

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::support::{Ran, Run, World};

/// What the machine offers to `sandbox start`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    Own,
    /// That of Ubuntu 24.04.
    Landlock4,
    NoLandlock,
    NoNamespaces,
    NoNamespacesAndLandlock4,
}

impl Kernel {
    /// Only a debug build can be asked for an older Landlock.
    fn all() -> impl Iterator<Item = Self> {
        let older = [Self::Landlock4, Self::NoNamespacesAndLandlock4]
            .into_iter()
            .filter(|_| cfg!(debug_assertions));
        [Self::Own, Self::NoLandlock, Self::NoNamespaces].into_iter().chain(older)
    }

    fn is_weak(self) -> bool {
        matches!(self, Self::NoNamespaces | Self::NoNamespacesAndLandlock4)
    }

    fn run(self, command: &mut Command) -> Ran {
        if matches!(self, Self::Landlock4 | Self::NoNamespacesAndLandlock4) {
            command.env("TAILCAP_TEST_LANDLOCK", "4");
        }
        match self {
            Self::Own | Self::Landlock4 => command.ran(),
            Self::NoLandlock => without(&[libc::SYS_landlock_create_ruleset], command),
            Self::NoNamespaces | Self::NoNamespacesAndLandlock4 => {
                without(&[libc::SYS_unshare], command)
            }
        }
    }
}

/// Runs `command` as in a container that refuses these system calls.
fn without(calls: &[i64], command: &mut Command) -> Ran {
    let rules = calls.iter().map(|call| (*call, Vec::new())).collect();
    let refusal = SeccompAction::Errno(libc::EPERM.cast_unsigned());
    let filter = SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        refusal,
        std::env::consts::ARCH.try_into().unwrap(),
    );
    let filter: BpfProgram = filter.unwrap().try_into().unwrap();
    std::thread::scope(|scope| {
        scope
            .spawn(|| seccompiler::apply_filter(&filter).map(|()| command.ran()).unwrap())
            .join()
            .unwrap()
    })
}

/// A world in which the sandbox `box` runs, with the working directory as its workspace.
pub struct Sandbox {
    world: World,
    started: Ran,
}

impl Sandbox {
    fn start(flags: &[&str]) -> Self {
        Self::on(Kernel::Own, World::new(), flags)
    }

    fn on(kernel: Kernel, world: World, flags: &[&str]) -> Self {
        Self::with(kernel, world, flags, &[])
    }

    fn with(kernel: Kernel, world: World, flags: &[&str], variables: &[(&str, &str)]) -> Self {
        let mut start = world.command(&["sandbox", "start", "box", "--workspace=."]);
        let started = kernel.run(
            start
                .args(flags)
                .args(kernel.is_weak().then_some("--weak"))
                .envs(variables.iter().copied()),
        );
        started.says(0, "Started");
        Self { world, started }
    }

    fn run(&self, script: &str) -> Ran {
        self.tailcap(&["--sandbox=box", "--pipe", "-c", script])
    }

    /// The script fails inside, though it works outside.
    #[track_caller]
    fn stops(&self, script: &str) -> Ran {
        let inside = self.run(script);
        assert!(
            ![0, 125].contains(&inside.status),
            "{script}: {inside:?} after {:?}",
            self.started
        );
        self.bash(script).says(0, "");
        inside
    }

    /// The script fails inside, and works once the user has followed the reply's hint.
    #[track_caller]
    fn explains(&self, script: &str, note: &str) {
        let refused = self.run(script);
        assert!(refused.status != 0 && refused.text.contains(note), "wanted `{note}`: {refused:?}");
        self.bash(hint(&refused)).says(0, "sandbox `box`");
        self.run(script).says(0, "");
    }

    /// A path of the world, for a script.
    fn at(&self, name: &str) -> String {
        self.path(name).display().to_string()
    }
}

#[track_caller]
fn hint(refused: &Ran) -> &str {
    refused.after("from outside: `").trim_end_matches('`')
}

impl Deref for Sandbox {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}
