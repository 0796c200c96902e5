//! Finding processes where they cannot be listed, by asking the kernel about each pid in turn.

use nix::unistd::{Pid, getpgid, getsid};

use super::os::processes::{highest_pid, newest_pid};
use super::process::{has_ended_child, may_have_living_children};
use super::process_info::{Process, ProcessState};

/// The living children. A child keeps its pid until we reap it, so a signal cannot reach a
/// stranger.
pub fn own_children() -> Vec<Process> {
    // Every termination ends with this question, and a search can take millions of calls.
    if !may_have_living_children() {
        return Vec::new();
    }
    let mut children = children_among(newer_pids());
    if children.is_empty() {
        // The numbers have gone all the way round. On Linux, trying every pid can take seconds.
        children = children_among((1..=highest_pid()).map(Pid::from_raw));
    }
    let living = children.into_iter().filter(|(_, has_ended)| !has_ended);
    living.filter_map(|(pid, _)| describe(pid, Pid::this())).collect()
}

/// The processes, other than our children, that are in the session or the group that one of
/// `leaders` began.
pub fn led_by(leaders: &[Pid]) -> Vec<Process> {
    let is_other = |process: &Process| {
        process.pid != Pid::this() && has_ended_child(Some(process.pid)).is_err()
    };
    let is_led =
        |process: &Process| leaders.contains(&process.session) || leaders.contains(&process.group);
    newer_pids()
        .filter_map(|pid| describe(pid, Pid::from_raw(0)))
        .filter(is_led)
        .filter(is_other)
        .collect()
}

/// The pids that were handed out after ours, which happens in order. Where the last is not known,
/// every pid.
fn newer_pids() -> impl Iterator<Item = Pid> {
    let own = Pid::this().as_raw();
    let newest = newest_pid().map_or(own - 1, Pid::as_raw);
    let (end, end_of_next_round) =
        if newest >= own { (newest, 0) } else { (highest_pid(), newest) };
    (own..=end).chain(1..=end_of_next_round).map(Pid::from_raw)
}

/// Each child, with whether it has ended.
fn children_among(pids: impl Iterator<Item = Pid>) -> Vec<(Pid, bool)> {
    pids.filter_map(|pid| Some((pid, has_ended_child(Some(pid)).ok()?))).collect()
}

fn describe(pid: Pid, parent: Pid) -> Option<Process> {
    let group = getpgid(Some(pid)).ok()?;
    let session = getsid(Some(pid)).ok()?;
    Some(Process {
        pid,
        name: String::new(),
        state: ProcessState::Other,
        parent,
        group,
        session,
        started: 0,
    })
}
