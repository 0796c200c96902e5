//! Saying what a sandbox does not stop on this machine.

use super::inspection::Findings;
use super::layout::Layout;

pub fn gaps_of(Layout { rights, walls, .. }: &Layout, findings: &Findings) -> Vec<String> {
    let (landlock, is_weak) = (rights.landlock, walls.is_weak);
    let why = if walls.is_unlimited {
        "That needs a systemd user manager"
    } else {
        "The user manager lacks that controller of cgroup v2"
    };
    let mut gaps = Vec::new();
    match (findings.memory_bytes, findings.tasks) {
        (None, None) => gaps.push(format!("there is no limit on memory or on processes. {why}.")),
        (None, Some(_)) => gaps.push(format!("there is no limit on memory. {why}.")),
        (Some(_), None) => gaps.push(format!("there is no limit on processes. {why}.")),
        (Some(_), Some(_)) => {}
    }
    let others = [
        (
            is_weak,
            "a command can change git's hooks and config, agents' and editors' settings and \
             .envrc. A reply names each such change.",
        ),
        (is_weak, "a command can open your terminals, to write to them or to read what you type."),
        (is_weak, "a command can list your processes, and lower their priority and their limits."),
        (
            is_weak,
            "a command can change the mode and the times of any of your files, and learn whether \
             a hidden one exists.",
        ),
        (
            is_weak && !landlock.guards_truncation(),
            "a command can empty any of your files. Stopping that needs Linux 6.2.",
        ),
        (
            is_weak && !landlock.guards_signals(),
            "a command can signal your other processes. Stopping that needs Linux 6.12.",
        ),
        (
            is_weak && !rights.has_unix_sockets,
            "commands cannot use Unix sockets at all, since this kernel cannot tell theirs from \
             yours.",
        ),
        (
            !is_weak && !landlock.guards_sockets(),
            "a command can connect to a Unix socket that you make later, in the workspace or in another \
             directory that it can read. Stopping that needs Linux 7.1 with Landlock.",
        ),
        (
            !is_weak && walls.shares_network && !landlock.guards_signals(),
            "a command can connect to your abstract Unix sockets, such as X11's. Stopping that \
             needs Linux 6.12 with Landlock.",
        ),
        (
            findings.can_link_among_logs,
            "a command can swap a log for a link to one of your files. Stopping that needs Linux \
             5.19 with Landlock, and logs outside /tmp. Open logs with `tailcap read --sandbox \
             NAME`, which sees only what the sandbox sees.",
        ),
    ];
    gaps.extend(others.into_iter().filter(|(is_open, _)| *is_open).map(|(_, gap)| gap.to_owned()));
    gaps
}
