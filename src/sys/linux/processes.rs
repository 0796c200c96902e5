//! Reading the list of processes from `/proc`.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use nix::unistd::Pid;

use crate::sys::process_info::{Process, ProcessState};

/// Finds the children of processes, for one walk through a tree.
pub struct ProcessTable {
    /// Every process, by its parent. It is read only on kernels that keep no lists of children.
    by_parent: Option<HashMap<Pid, Vec<Process>>>,
}

impl ProcessTable {
    pub fn open() -> Self {
        let by_parent = (!Path::new("/proc/thread-self/children").exists()).then(|| {
            let mut by_parent = HashMap::<Pid, Vec<Process>>::new();
            for process in numbered_entries("/proc").filter_map(read_if_alive) {
                by_parent.entry(process.parent).or_default().push(process);
            }
            by_parent
        });
        Self { by_parent }
    }

    /// The living children of `parent`. Ask only once for each parent.
    pub fn take_children(&mut self, parent: Pid) -> Vec<Process> {
        match &mut self.by_parent {
            Some(by_parent) => by_parent.remove(&parent).unwrap_or_default(),
            None => listed_children(parent),
        }
    }
}

/// Whether `/proc` lists the processes that we can signal. It may be missing, or be that of another
/// pid namespace, where the same numbers name other processes.
pub fn can_list_processes() -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    *ANSWER.get_or_init(|| {
        let status = fs::read("/proc/self/status").unwrap_or_default();
        is_own_status(&String::from_utf8_lossy(&status), Pid::this())
    })
}

/// `NSpid` has a number for each namespace from that of `/proc` down to ours, and two of them can
/// be equal by chance. Older kernels and gVisor have only `Pid`.
fn is_own_status(status: &str, own: Pid) -> bool {
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name));
    field("NSpid:").or_else(|| field("Pid:")).is_some_and(|pids| pids.trim() == own.to_string())
}

pub fn pids() -> Vec<Pid> {
    numbered_entries("/proc").collect()
}

/// The number after which pids start again from the lowest.
pub fn highest_pid() -> i32 {
    /// No setting lets a pid be higher.
    const KERNEL_LIMIT: i32 = 1 << 22;
    let setting = fs::read_to_string("/proc/sys/kernel/pid_max").unwrap_or_default();
    setting.trim().parse().unwrap_or(KERNEL_LIMIT)
}

/// The pid that was handed out last, which is that of a new thread.
pub fn newest_pid() -> Option<Pid> {
    std::thread::Builder::new().spawn(nix::unistd::gettid).ok()?.join().ok()
}

pub fn read_if_alive(pid: Pid) -> Option<Process> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The name may hold anything, parentheses too.
    let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<_> = fields.split_ascii_whitespace().collect();
    let pid_at = |index: usize| fields.get(index)?.parse().ok().map(Pid::from_raw);
    let threads: u32 = fields.get(17)?.parse().ok()?;
    let state = match *fields.first()? {
        "R" | "D" => ProcessState::Running,
        "S" => ProcessState::Sleeping,
        "T" => ProcessState::Stopped,
        // A process whose first thread has exited shows as a zombie while its other threads run.
        "Z" | "X" if threads <= 1 => return None,
        _ => ProcessState::Other,
    };
    let parent = pid_at(1)?;
    let group = pid_at(2)?;
    let session = pid_at(3)?;
    let started = fields.get(19)?.parse().ok()?;
    Some(Process { pid, name: name.to_owned(), state, parent, group, session, started })
}

/// How many times a process's threads have gone to sleep, if all are asleep now.
#[cfg(portable)]
pub fn switches_if_asleep(pid: Pid) -> Option<u64> {
    let mut switches = 0;
    for thread in numbered_entries(&format!("/proc/{pid}/task")) {
        let status = fs::read_to_string(format!("/proc/{pid}/task/{thread}/status")).ok()?;
        if !status_field(&status, "State:")?.starts_with('S') {
            return None;
        }
        switches += status_field(&status, "voluntary_ctxt_switches:")?.parse::<u64>().ok()?;
    }
    (switches > 0).then_some(switches)
}

#[cfg(portable)]
fn status_field<'a>(status: &'a str, name: &str) -> Option<&'a str> {
    status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim)
}

pub(super) fn numbered_entries(directory: &str) -> impl Iterator<Item = Pid> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok().map(Pid::from_raw))
}

fn listed_children(parent: Pid) -> Vec<Process> {
    let threads = numbered_entries(&format!("/proc/{parent}/task"));
    let lists = threads.filter_map(|thread| {
        fs::read_to_string(format!("/proc/{parent}/task/{thread}/children")).ok()
    });
    let lists: Vec<_> = lists.collect();
    let pids = lists
        .iter()
        .flat_map(|list| list.split_ascii_whitespace())
        .filter_map(|pid| pid.parse().ok());
    pids.filter_map(|pid| read_if_alive(Pid::from_raw(pid))).collect()
}

/// The variables that a process was started with, each ended by a NUL.
pub fn environment(pid: Pid) -> Vec<u8> {
    fs::read(format!("/proc/{pid}/environ")).unwrap_or_default()
}

/// A process's arguments, each ended by a NUL.
pub fn arguments(pid: Pid) -> Vec<u8> {
    fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pid_that_is_the_same_in_two_namespaces_proves_nothing() {
        let is_own = |status| is_own_status(status, Pid::from_raw(7));
        assert!(is_own("Pid:\t7\nNSpid:\t7\n") && is_own("PPid:\t1\nPid:\t7\n"));
        assert!(!is_own("Pid:\t7\nNSpid:\t7\t7\n") && !is_own("Pid:\t8\n") && !is_own(""));
    }
}
