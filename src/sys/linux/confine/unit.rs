//! The restrictions that a system sandbox's daemon puts on itself with Landlock, because no unit
//! setting has them.

use std::path::Path;

use landlock::{AccessFs, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr};
use landlock::{RulesetCreatedAttr, RulesetError, Scope};
use nix::unistd::{AccessFlags, access};

/// Restricts this process and all that it starts. Call it before starting any thread.
pub fn restrict_self(spill_directory: &Path) -> std::io::Result<()> {
    let restricted = keep_signals_inside().and_then(|()| forbid_links_in(spill_directory));
    restricted.map_err(std::io::Error::other)
}

/// Stops commands from signalling the user's other processes, and from reaching an abstract socket
/// on a shared network. No unit setting can do that. Kernels before 6.12 cannot either, and there
/// this does nothing.
fn keep_signals_inside() -> Result<(), RulesetError> {
    Ruleset::default()
        .scope(Scope::Signal | Scope::AbstractUnixSocket)?
        .create()?
        .restrict_self()
        .map(drop)
}

/// Stops commands from making links, FIFOs and directories in the spill directory. The client opens
/// a footer's path outside the sandbox, where a link could lead to a hidden file and a FIFO would
/// hang it. Landlock has only allow rules, so this allows every directory that branches off the
/// path to `spill`.
fn forbid_links_in(spill: &Path) -> Result<(), RulesetError> {
    let Ok(spill) = spill.canonicalize() else { return Ok(()) };
    // If a parent is writable, commands could replace the whole directory anyway, and the rules
    // would stop them from making ordinary links in that parent.
    if spill.ancestors().skip(1).any(|above| access(above, AccessFlags::W_OK).is_ok()) {
        return Ok(());
    }
    let making = AccessFs::MakeSym | AccessFs::MakeFifo | AccessFs::MakeDir | AccessFs::Refer;
    // Without `Refer`, which came in Linux 5.19, any ruleset forbids all moves between directories.
    let ruleset =
        Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(making);
    let Ok(ruleset) = ruleset else { return Ok(()) };
    let entries = spill.ancestors().skip(1).flat_map(std::fs::read_dir).flatten().flatten();
    let directories = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let beside = directories.map(|entry| entry.path()).filter(|path| !spill.starts_with(path));
    let rules =
        beside.flat_map(PathFd::new).map(|directory| Ok(PathBeneath::new(directory, making)));
    ruleset.create()?.add_rules::<_, _, _, RulesetError>(rules)?.restrict_self().map(drop)
}
