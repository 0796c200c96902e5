//! Giving up rights for good: capabilities, and what Landlock can withhold.

use std::io;
use std::path::PathBuf;

use landlock::{
    ABI, Access, AccessFs, BitFlags, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};
use nix::sys::prctl;
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

use super::system_calls;
use crate::sys::confinement::{Landlock, Rights};

pub fn landlock() -> Landlock {
    const ASK_FOR_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call touches no memory.
    let version = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, ASK_FOR_VERSION)
    };
    Landlock(version.max(0) as i32)
}

/// Restricts this process and all that it starts. Call it before starting any thread.
pub fn restrict(rights: &Rights) -> io::Result<()> {
    // With this, not even root regains capabilities by starting a program.
    prctl::set_no_new_privs()?;
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    if rights.landlock.guards_files() {
        apply_landlock(rights).map_err(io::Error::other)?;
    }
    system_calls::filter(rights).map_err(io::Error::other)
}

/// Keeps this process's children from tracing it, or opening its descriptors.
pub fn forbid_tracing() -> io::Result<()> {
    Ok(prctl::set_dumpable(false)?)
}

fn apply_landlock(rights: &Rights) -> Result<(), RulesetError> {
    let version = ABI::from(rights.landlock.0);
    let all = AccessFs::from_all(version);
    let mut ruleset = Ruleset::default().handle_access(all)?;
    if rights.landlock.guards_signals() {
        ruleset = ruleset.scope(Scope::Signal | Scope::AbstractUnixSocket)?;
    }
    let reading = AccessFs::Execute | AccessFs::ReadFile | AccessFs::ReadDir;
    let writing = reading | AccessFs::WriteFile | AccessFs::Truncate;
    // A socket that was made inside can always be reached.
    let granted: [(&[PathBuf], BitFlags<AccessFs>); 4] = [
        (&rights.readable, reading),
        (&rights.writable, !BitFlags::from(AccessFs::ResolveUnix)),
        (&rights.devices, writing | AccessFs::IoctlDev),
        (std::slice::from_ref(&rights.logs), writing | AccessFs::MakeReg | AccessFs::RemoveFile),
    ];
    let mut ruleset = ruleset.create()?;
    for (paths, access) in granted {
        ruleset = ruleset.add_rules(path_beneath_rules(paths, access & all))?;
    }
    ruleset.restrict_self().map(drop)
}
