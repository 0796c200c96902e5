//! Shell calls whose output the host itself parses. They must reach the real shell untouched.

use std::ffi::{OsStr, OsString};

use super::KNOWN_HOSTS;
use super::record::Probe;
use crate::run::nesting;

/// Whether this shell call is one that a host makes for itself. `arguments` are all of the shell's
/// arguments, and `script` is the one that `-c` runs.
pub fn is_parsed_by_host(arguments: &[OsString], script: &OsStr) -> bool {
    let script = script.to_string_lossy();
    let is_login = arguments.iter().any(|argument| argument == "-l" || argument == "-lc");
    let recognises = |probe: &Probe| (probe.matches)(script.trim(), is_login);
    let present: Vec<_> = KNOWN_HOSTS.iter().filter(|host| is_set(host.variable)).collect();
    if present.is_empty() {
        return KNOWN_HOSTS.iter().filter_map(|host| host.probe.as_ref()).any(recognises);
    }
    // Most hosts set their variable only for the model's commands. Those are never probes, however
    // much they look like one. With several hosts present, a plain `env` may be the other host's
    // model, but a snapshot in a login shell is not.
    let mut probes = present.iter().filter_map(|host| host.probe.as_ref());
    (present.len() == 1 || is_login) && probes.any(|probe| probe.sets_variable && recognises(probe))
}

/// Whether the environment holds `variable`, which is written as `NAME` or as `NAME=VALUE`.
pub fn is_set(variable: &str) -> bool {
    nesting::value_of(variable, nesting::own_variable).is_some()
}
