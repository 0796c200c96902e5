//! Process trees: finding every descendant, and ending them all.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::rc::Rc;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::orphans::{LOOK_EVERY, Orphans};
use super::os::processes::{ProcessTable, pids, read_if_alive};
pub use super::os::processes::{arguments, can_list_processes, environment};
use super::probe::{led_by, own_children};
use super::process::{adopt_orphans, has_children};
pub use super::process_info::{Process, ProcessState};
use super::spawn::spawn;
use super::{FileId, IS_PORTABLE};
use crate::output::Exit;

/// The time between TERM and KILL, for traps and flushes.
const GRACE: Duration = Duration::from_secs(2);

/// How long KILL is repeated. Only another user's process, or one stuck in the kernel, outlasts it.
const KILL_TIMEOUT: Duration = Duration::from_secs(2);

/// How often a tree that is being ended is checked. It must be polled, since only direct children
/// send CHLD.
pub const RECHECK: Duration = Duration::from_millis(20);

/// The name of this process's parent.
pub fn parent_name() -> Option<String> {
    if !can_list_processes() {
        return None;
    }
    read_if_alive(Pid::parent()).map(|parent| parent.name)
}

/// The processes among which to look for what a killed child of ours has left behind. They are our
/// descendants where we adopt orphans, and otherwise all processes.
pub fn possible_orphans() -> Vec<Process> {
    if IS_PORTABLE && can_list_processes() {
        return pids().into_iter().filter_map(read_if_alive).collect();
    }
    descendants(Pid::this(), &[])
}

/// The living descendants of `root`, parents before children, without the subtrees of `spared`.
pub fn descendants(root: Pid, spared: &[Pid]) -> Vec<Process> {
    if !can_list_processes() {
        return Vec::new();
    }
    let mut table = ProcessTable::open();
    let mut found = Vec::new();
    let mut unvisited = vec![root];
    while let Some(parent) = unvisited.pop() {
        for child in
            table.take_children(parent).into_iter().filter(|child| !spared.contains(&child.pid))
        {
            unvisited.push(child.pid);
            found.push(child);
        }
    }
    found
}

/// The processes that this one starts from now on, even if they change their group, session or
/// parent.
///
/// Where processes cannot be listed, only our own children are seen. The rest become our children
/// as their parents end, so a termination still reaches them all, one generation after another.
/// Where orphans do not come to us, they are recognised by the signs in `orphans`, and one that
/// shows none is lost.
pub struct Tree {
    /// Children that we inherited through `exec`. They are not the command's.
    spared: Vec<Pid>,
    /// `None` where orphans come to us.
    orphans: Option<RefCell<Orphans>>,
}

impl Tree {
    pub fn begin() -> Self {
        let orphans =
            if !adopt_orphans() { Some(RefCell::new(Orphans::from_now_on())) } else { None };
        let inherited = if has_children() { visible_descendants(&[]) } else { Vec::new() };
        Self { spared: inherited.iter().map(|process| process.pid).collect(), orphans }
    }

    /// Starts a command so that its orphans can be found where we cannot adopt them. `output` is a
    /// file that only it and its descendants write to. It counts as a sign of them until the caller
    /// drops it.
    pub fn spawn(&self, command: &mut Command, output: Option<&Rc<FileId>>) -> io::Result<Pid> {
        let Some(mut orphans) = self.orphans.as_ref().map(RefCell::borrow_mut) else {
            return spawn(command);
        };
        let child = spawn(command.env(&orphans.mark, "1"))?;
        orphans.output = output.map(Rc::downgrade).unwrap_or_default();
        orphans.add_command(child);
        Ok(child)
    }

    /// Gives a command that must be ended on time a process group of its own, if nothing else would
    /// lead to its descendants. That is a last resort: it takes the command out of the group that
    /// an agent kills.
    pub fn group_if_blind(&self, command: &mut Command) {
        if !self.is_complete() && !can_list_processes() && !super::terminal::is_in_foreground() {
            command.process_group(0);
        }
    }

    /// Whether no process can leave the tree, so that having no members proves that all have ended.
    pub fn is_complete(&self) -> bool {
        self.orphans.is_none()
    }

    /// Where orphans do not come to us, this looks at the members so as to know them later, and
    /// returns when to call it again. Their ends send us no signal there, either.
    pub fn follow(&self) -> Option<Instant> {
        self.orphans.as_ref()?;
        if can_list_processes() {
            self.members();
        }
        Some(Instant::now() + LOOK_EVERY)
    }

    /// Whether no member is left. Reap first.
    pub fn is_empty(&self) -> bool {
        !has_children() && (self.is_complete() || self.members().is_empty())
    }

    /// The living members, parents before children.
    pub fn members(&self) -> Vec<Process> {
        let descendants = visible_descendants(&self.spared);
        match self.orphans.as_ref().map(RefCell::borrow_mut) {
            None => descendants,
            Some(mut orphans) if can_list_processes() => orphans.add_to(descendants),
            Some(orphans) => [descendants, led_by(&orphans.commands)].concat(),
        }
    }

    /// Sends `signals` to every member. Poll [`Termination::survivors`] on the result until it
    /// returns a count.
    pub fn end(&self, signals: &[Signal]) -> Termination {
        let termination = Termination::new(signals, GRACE);
        termination.ask(self.members());
        termination
    }

    /// Asks only our own children to end, and leaves it to them to end the rest within `grace`.
    pub fn end_children_first(&self, signal: Signal, grace: Duration) -> Termination {
        let termination = Termination::new(&[signal], grace);
        termination.ask(self.members().into_iter().filter(|process| process.parent == Pid::this()));
        termination
    }

    /// Ends every member and waits, reaping, until none is left. Returns how our own children
    /// ended.
    pub fn end_and_wait(&self, signals: &[Signal]) -> Vec<(Pid, Exit)> {
        let termination = self.end(signals);
        let mut pause = Duration::from_millis(1);
        while termination.survivors(self).is_none() {
            std::thread::sleep(pause);
            pause = RECHECK.min(pause * 2);
        }
        std::iter::from_fn(super::process::reap).collect()
    }
}

fn visible_descendants(spared: &[Pid]) -> Vec<Process> {
    if can_list_processes() { descendants(Pid::this(), spared) } else { children_except(spared) }
}

fn children_except(spared: &[Pid]) -> Vec<Process> {
    own_children().into_iter().filter(|child| !spared.contains(&child.pid)).collect()
}

pub struct Termination {
    signals: Vec<Signal>,
    /// The processes that have been sent those.
    asked: RefCell<HashSet<Pid>>,
    kill_from: Instant,
}

impl Termination {
    fn new(signals: &[Signal], grace: Duration) -> Self {
        // A stopped process acts on nothing until it is continued.
        let signals = [signals, &[Signal::SIGCONT]].concat();
        Self { signals, asked: RefCell::default(), kill_from: Instant::now() + grace }
    }

    fn ask(&self, processes: impl IntoIterator<Item = Process>) {
        for process in
            processes.into_iter().filter(|process| self.asked.borrow_mut().insert(process.pid))
        {
            for signal in &self.signals {
                let _ = kill(process.pid, *signal);
            }
        }
    }

    /// Kills the processes that have outlasted the grace period. Returns `None` while the
    /// termination is in progress, and then the number of processes that are still alive.
    pub fn survivors(&self, tree: &Tree) -> Option<usize> {
        let mut members = tree.members();
        if members.is_empty() {
            // The kernel has the last word. A walk can miss an orphan at the moment that it is
            // reparented, and a list can leave out the processes of other users.
            members = children_except(&tree.spared);
        }
        let now = Instant::now();
        let count = members.len();
        if now >= self.kill_from {
            for process in &members {
                let _ = kill(process.pid, Signal::SIGKILL);
            }
        } else if !can_list_processes() {
            self.ask(members);
        }
        (count == 0 || now >= self.kill_from + KILL_TIMEOUT).then_some(count)
    }
}
