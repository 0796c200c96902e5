//! Following a command's processes where their orphans go to init, and not to us.
//!
//! An orphan is the command's if it was seen among the command's processes before, is in a session
//! that one of them began, writes to the command's output, or has the command's variable. None of
//! these is enough alone: a process can leave its session and its output, and macOS hides the
//! variables of its own programs.

use std::collections::{HashMap, HashSet};
use std::rc::Weak;
use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::FileId;
use super::os::input_wait::file_of_descriptor;
use super::os::processes::{can_list_processes, environment, pids, read_if_alive};
use super::process_info::Process;

/// How often to look, so that a process is seen before it detaches.
pub const LOOK_EVERY: Duration = Duration::from_secs(2);

/// A session's number can be used again once it is empty, so what an older look saw of it proves
/// nothing.
const SESSIONS_TRUSTED_FOR: Duration = Duration::from_secs(30);

/// A process is judged this many times before it counts as a stranger, since during `exec` it has
/// no variables.
const LOOKS_AT_A_STRANGER: u8 = 2;

pub struct Orphans {
    /// The name of a variable that only the members' environments have.
    pub mark: String,
    /// The command's output, for as long as we hold it open. After that, its number may be a
    /// stranger's.
    pub output: Weak<FileId>,
    /// The children that were started as commands.
    pub commands: Vec<Pid>,
    /// When each member of the last look started, which tells it from a later process with the same
    /// pid.
    members: HashMap<Pid, u64>,
    /// The sessions that members began, and that were not empty at the last look.
    sessions: HashSet<Pid>,
    last_look: Instant,
    /// How many times each other process was judged.
    strangers: HashMap<Pid, u8>,
}

impl Orphans {
    /// Whatever runs at this moment is a stranger.
    pub fn from_now_on() -> Self {
        let running = if can_list_processes() { pids() } else { Vec::new() };
        Self {
            mark: format!("TAILCAP_TREE_{:016X}", super::random()),
            output: Weak::new(),
            commands: Vec::new(),
            members: HashMap::new(),
            sessions: HashSet::new(),
            last_look: Instant::now(),
            strangers: running.into_iter().map(|pid| (pid, LOOKS_AT_A_STRANGER)).collect(),
        }
    }

    pub fn add_command(&mut self, command: Pid) {
        self.commands.push(command);
        self.sessions.insert(command);
    }

    /// Returns `descendants`, and after them every other member, with parents before children.
    pub fn add_to(&mut self, descendants: Vec<Process>) -> Vec<Process> {
        if self.last_look.elapsed() > SESSIONS_TRUSTED_FOR {
            self.sessions.clear();
        }
        let mut members = descendants;
        let mut found: HashSet<_> = members.iter().map(|process| process.pid).collect();
        self.sessions.extend(members.iter().filter(|it| it.session == it.pid).map(|it| it.pid));
        let running = pids();
        let is_undecided = |pid: &&Pid| {
            !found.contains(pid)
                && self.strangers.get(pid).is_none_or(|looks| *looks < LOOKS_AT_A_STRANGER)
        };
        let mut others: Vec<_> =
            running.iter().filter(is_undecided).filter_map(|pid| read_if_alive(*pid)).collect();
        let adopters = if others.is_empty() { Vec::new() } else { possible_adopters() };
        let mut next = others
            .extract_if(.., |it| adopters.contains(&it.parent) && self.is_ours(it))
            .collect::<Vec<_>>();
        loop {
            found.extend(next.iter().map(|process| process.pid));
            self.sessions.extend(next.iter().filter(|it| it.session == it.pid).map(|it| it.pid));
            members.append(&mut next);
            let follows = |it: &mut Process| {
                found.contains(&it.parent) || self.sessions.contains(&it.session)
            };
            next.extend(others.extract_if(.., follows));
            if next.is_empty() {
                break;
            }
        }
        self.remember(&members, &others, running);
        members
    }

    fn is_ours(&self, orphan: &Process) -> bool {
        let has_output = |fd| {
            self.output
                .upgrade()
                .is_some_and(|ours| file_of_descriptor(orphan.pid, fd) == Some(*ours))
        };
        let has_mark = |variable: &[u8]| variable.starts_with(self.mark.as_bytes());
        self.members.get(&orphan.pid) == Some(&orphan.started)
            || self.sessions.contains(&orphan.session)
            || orphan.session == Pid::this()
            || [libc::STDOUT_FILENO, libc::STDERR_FILENO].into_iter().any(has_output)
            || environment(orphan.pid).split(|byte| *byte == 0).any(has_mark)
    }

    fn remember(&mut self, members: &[Process], judged: &[Process], running: Vec<Pid>) {
        self.members = members.iter().map(|process| (process.pid, process.started)).collect();
        let in_use: HashSet<_> = members.iter().map(|process| process.session).collect();
        self.sessions.retain(|session| in_use.contains(session));
        let running: HashSet<_> = running.into_iter().collect();
        self.strangers.retain(|pid, _| running.contains(pid));
        for process in judged {
            *self.strangers.entry(process.pid).or_default() += 1;
        }
        self.last_look = Instant::now();
    }
}

/// Init and our ancestors. A process with any other parent is no orphan of ours, even if it was
/// handed the command's variables or output, as a new window of a running tmux is.
fn possible_adopters() -> Vec<Pid> {
    /// Bounds the walk, since a pid that is used again meanwhile could close a circle.
    const DEEPEST: usize = 256;
    let ancestors =
        std::iter::successors(Some(Pid::parent()), |pid| Some(read_if_alive(*pid)?.parent));
    ancestors.take_while(|pid| pid.as_raw() > 1).take(DEEPEST).chain([Pid::from_raw(1)]).collect()
}
