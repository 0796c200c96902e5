//! Process trees: finding every descendant, and ending them all.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// The time between TERM and KILL, for traps and flushes.
const GRACE: Duration = Duration::from_secs(2);

/// How long KILL is repeated. Only another user's process, or one stuck in the kernel, outlasts it.
const KILL_PATIENCE: Duration = Duration::from_secs(2);

/// How often a dying tree is looked at: only direct children announce their end.
pub const RECHECK: Duration = Duration::from_millis(20);

#[derive(Clone, Debug)]
pub struct Process {
    pub pid: Pid,
    pub name: String,
    pub state: char,
    pub parent: Pid,
    pub group: Pid,
    pub session: Pid,
    threads: u32,
}

impl Process {
    pub fn read(pid: Pid) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name may hold anything, parentheses too.
        let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<_> = fields.split_ascii_whitespace().collect();
        let pid_at = |index: usize| fields.get(index)?.parse().ok().map(Pid::from_raw);
        let (state, threads) = (fields.first()?.chars().next()?, fields.get(17)?.parse().ok()?);
        let (parent, group, session) = (pid_at(1)?, pid_at(2)?, pid_at(3)?);
        Some(Self { pid, name: name.to_owned(), state, parent, group, session, threads })
    }

    /// A process whose first thread has left shows as a zombie while the others run.
    fn is_alive(&self) -> bool {
        !matches!(self.state, 'Z' | 'X') || self.threads > 1
    }
}

pub(super) fn numbered_entries(directory: &str) -> impl Iterator<Item = Pid> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok().map(Pid::from_raw))
}

fn listed_children(parent: Pid) -> Vec<Process> {
    let threads = numbered_entries(&format!("/proc/{parent}/task"));
    let lists = threads
        .filter_map(|thread| fs::read_to_string(format!("/proc/{parent}/task/{thread}/children")).ok());
    let lists: Vec<_> = lists.collect();
    let pids = lists.iter().flat_map(|list| list.split_ascii_whitespace()).filter_map(|pid| pid.parse().ok());
    pids.filter_map(|pid| Process::read(Pid::from_raw(pid))).collect()
}

/// The living descendants of `root`, parents before children, without the subtrees of `spared`.
pub fn descendants(root: Pid, spared: &[Pid]) -> Vec<Process> {
    // Some kernels are built without the lists of children, and then every process is read.
    let mut by_parent = (!Path::new("/proc/thread-self/children").exists()).then(|| {
        let mut by_parent = HashMap::<Pid, Vec<Process>>::new();
        for process in numbered_entries("/proc").filter_map(Process::read) {
            by_parent.entry(process.parent).or_default().push(process);
        }
        by_parent
    });
    let (mut found, mut unvisited) = (Vec::new(), vec![root]);
    while let Some(parent) = unvisited.pop() {
        let children = match &mut by_parent {
            Some(by_parent) => by_parent.remove(&parent).unwrap_or_default(),
            None => listed_children(parent),
        };
        for child in children.into_iter().filter(|child| child.is_alive() && !spared.contains(&child.pid)) {
            unvisited.push(child.pid);
            found.push(child);
        }
    }
    found
}

/// The processes that this one starts from now on, wherever they move to.
pub struct Tree {
    /// Children that we inherited through `exec`. They are not the command's.
    spared: Vec<Pid>,
}

impl Tree {
    pub fn begin() -> Self {
        super::process::adopt_orphans();
        let inherited =
            if super::process::has_children() { descendants(Pid::this(), &[]) } else { Vec::new() };
        Self { spared: inherited.iter().map(|process| process.pid).collect() }
    }

    pub fn members(&self) -> Vec<Process> {
        descendants(Pid::this(), &self.spared)
    }

    /// Asks every member to end with `signals`. Follow the result until it is over.
    pub fn end(&self, signals: &[Signal]) -> Ending {
        for process in self.members() {
            // A stopped process acts on nothing until it is continued.
            for signal in signals.iter().chain(&[Signal::SIGCONT]) {
                let _ = kill(process.pid, *signal);
            }
        }
        Ending { kill_from: Instant::now() + GRACE }
    }

    /// Asks only our own children to end, and leaves it to them to end the rest within `grace`.
    pub fn end_children_first(&self, signal: Signal, grace: Duration) -> Ending {
        for child in self.members().iter().filter(|process| process.parent == Pid::this()) {
            let _ = kill(child.pid, signal).and_then(|()| kill(child.pid, Signal::SIGCONT));
        }
        Ending { kill_from: Instant::now() + grace }
    }

    /// Ends every member and waits, reaping, until none is left.
    pub fn end_and_wait(&self, signals: &[Signal]) {
        let ending = self.end(signals);
        let mut pause = Duration::from_millis(1);
        while ending.survivors(self).is_none() {
            std::thread::sleep(pause);
            pause = RECHECK.min(pause * 2);
        }
        while super::process::reap().is_some() {}
    }
}

pub struct Ending {
    kill_from: Instant,
}

impl Ending {
    /// Kills what has outlasted the grace. Once it is over, says how many processes are left.
    pub fn survivors(&self, tree: &Tree) -> Option<usize> {
        let mut members = tree.members();
        if members.is_empty() {
            // A walk can miss an orphan at the moment that it changes parents.
            members = tree.members();
        }
        let now = Instant::now();
        if now >= self.kill_from {
            for process in &members {
                let _ = kill(process.pid, Signal::SIGKILL);
            }
        }
        (members.is_empty() || now >= self.kill_from + KILL_PATIENCE).then_some(members.len())
    }
}

/// A process's arguments, each ended by a NUL.
pub fn arguments(pid: Pid) -> Vec<u8> {
    fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default()
}
