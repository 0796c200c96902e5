//! Ends programs that wait for keys which nobody will press, such as `less` and `vim`.

use std::collections::HashMap;
use std::io::Write;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::editor;
use super::terminal::PAGERS;
use crate::command::has;
use crate::output::notes::{CommandNote, Symptom};
use crate::sys::channel::Channel;
use crate::sys::input_wait::{self, Wait, file_of_descriptor, wait_of};
use crate::sys::tree::{self, Process, ProcessState, Tree};
use crate::sys::{FileId, terminal};

const CHECK_INTERVAL: Duration = Duration::from_millis(400);

/// How the names of the files that git gives to an editor end.
const EDITED_BY_GIT: [&[u8]; 5] =
    [b"EDITMSG", b"_MSG", b"git-rebase-todo", b"-edit.diff", b"EDIT_DESCRIPTION"];

const END_OF_FILE_KEY: &[u8] = b"\x04";

pub struct KeyboardWatch {
    next_check: Instant,
    /// The processes that are waiting for keys, each with the number of checks in a row that found
    /// it so.
    waiting: Vec<(Pid, u32)>,
    /// The first program that had to be ended.
    ended: Option<String>,
}

impl KeyboardWatch {
    pub fn new(now: Instant) -> Self {
        Self { next_check: now + CHECK_INTERVAL, waiting: Vec::new(), ended: None }
    }

    pub fn next_check(&self) -> Instant {
        self.next_check
    }

    pub fn check(&mut self, tree: &Tree, channel: Option<&Channel>, now: Instant) {
        if now < self.next_check {
            return;
        }
        self.next_check = now + CHECK_INTERVAL;
        let Some(channel) = channel.filter(|_| tree::can_list_processes()) else { return };
        let before = std::mem::take(&mut self.waiting);
        let members = tree.members();
        let editing = editing_for_git(&members);
        let watchers = channel.held_slave().map(|slave| input_wait::watchers(slave, &members));
        for process in &members {
            let is_leaf = || !members.iter().any(|other| other.parent == process.pid);
            let git = editing.get(&process.pid).copied();
            let is_watcher =
                watchers.as_ref().is_some_and(|watchers| watchers.contains(&process.pid));
            let Some(allowed_checks) =
                allowed_checks_for(process, git, is_watcher, is_leaf, channel)
            else {
                continue;
            };
            let times =
                before.iter().find(|(pid, _)| *pid == process.pid).map_or(0, |(_, times)| *times)
                    + 1;
            self.waiting.push((process.pid, times));
            if times > allowed_checks {
                let _ = kill(
                    process.pid,
                    if times == allowed_checks + 1 { Signal::SIGTERM } else { Signal::SIGKILL },
                );
                self.ended.get_or_insert_with(|| process.name.clone());
            } else if channel.is_terminal && terminal::input_modes(channel).by_line {
                // Try end-of-file first: a program that just reads lines may then carry on, as with
                // a closed input.
                let _ = (&channel.reader).write(END_OF_FILE_KEY);
            }
        }
    }

    /// What to say about the program that had to be ended, if one was.
    pub fn notes(&self) -> Vec<CommandNote> {
        let Some(program) = self.ended.clone() else { return Vec::new() };
        let mut notes = Vec::new();
        if has(PAGERS, &program) {
            notes.push(CommandNote::PipeWouldHelp(Symptom::Pages { program: program.clone() }));
        }
        notes.push(CommandNote::NeedsTerminal(program));
        notes
    }
}

/// The processes that git has started to edit a file, and their descendants, each with that git.
/// They are editors whatever they are called. `members` has parents before children.
fn editing_for_git(members: &[Process]) -> HashMap<Pid, Pid> {
    let gits: Vec<_> =
        members.iter().filter(|process| process.name == "git").map(|git| git.pid).collect();
    let has_file = |pid| {
        let arguments = tree::arguments(pid);
        EDITED_BY_GIT
            .iter()
            .any(|name| arguments.strip_suffix(b"\0").is_some_and(|it| it.ends_with(name)))
    };
    let mut editing = HashMap::new();
    for Process { pid, parent, .. } in members {
        let from_git = || (gits.contains(parent) && has_file(*pid)).then_some(*parent);
        if let Some(git) = editing.get(parent).copied().or_else(from_git) {
            editing.insert(*pid, git);
        }
    }
    editing
}

/// Returns how many checks in a row may find this process waiting for keys before it is ended, or
/// `None` if it is not waiting for keys. `git` is the process for which it edits a file, and
/// `is_watcher` says that it is among [`input_wait::watchers`].
fn allowed_checks_for(
    process: &Process,
    git: Option<Pid>,
    is_watcher: bool,
    is_leaf: impl Fn() -> bool,
    channel: &Channel,
) -> Option<u32> {
    /// Enough checks to outlast the timeout of a program that has queried the terminal and awaits
    /// the answer.
    const QUERY_TIMEOUT_CHECKS: u32 = 15;
    /// Where only sleep can be seen, it takes more checks to be sure.
    const SLEEP_CHECKS: u32 = 5;
    /// For an editor of which only sleep can be seen. This outlasts the stand-in's own limit, which
    /// says more.
    const UNKNOWN_EDITOR_CHECKS: u32 = 30;
    let pid = process.pid;
    let name = process.name.as_str();
    let is_ours = |file: FileId| Some(&file) == channel.writer_id.as_deref();
    let draws_for_us = || file_of_descriptor(pid, 1).is_some_and(is_ours);
    // Editors may read keys from standard input or `/dev/tty`, so waiting on our terminal is not
    // the only sign that one is stuck.
    let is_editor = has(editor::IN_TERMINAL, name) && draws_for_us() && !is_batch(pid);
    let is_interactive = is_editor || (channel.is_terminal && has(PAGERS, name) && draws_for_us());
    if !channel.is_terminal && !is_editor && git.is_none() {
        return None;
    }
    // A wait on standard input counts only for an editor. Any other program may just have slow
    // input.
    let stdin = is_editor.then_some(pid).or(git).and_then(|owner| file_of_descriptor(owner, 0));
    let uses_dev_tty = is_interactive || git.is_some();
    let is_wanted =
        |file| is_ours(file) || (uses_dev_tty && file.is_dev_tty) || Some(file) == stdin;
    let is_unseen_sleeper =
        || process.state == ProcessState::Sleeping && !input_wait::is_visible() && is_leaf();
    match if is_watcher { Wait::AmongOthers } else { wait_of(pid, is_wanted) } {
        Wait::Only => Some(1),
        Wait::AmongOthers if is_interactive => Some(1),
        // Some runtimes poll every file that they open, so this counts only if the terminal is out
        // of line mode.
        Wait::AmongOthers if git.is_some() || !terminal::input_modes(channel).by_line => {
            Some(QUERY_TIMEOUT_CHECKS)
        }
        // It may be reading or only watching, so it gets end-of-file and is never ended.
        Wait::AmongOthers if is_watcher => Some(u32::MAX),
        Wait::Unknown if is_interactive => is_unseen_sleeper().then_some(SLEEP_CHECKS),
        Wait::Unknown if git.is_some() => is_unseen_sleeper().then_some(UNKNOWN_EDITOR_CHECKS),
        Wait::AmongOthers | Wait::Unknown | Wait::No => None,
    }
}

/// Whether an editor was asked to run a script from its input.
fn is_batch(pid: Pid) -> bool {
    const FLAGS: [&[u8]; 9] =
        [b"-e", b"-E", b"-s", b"-es", b"-Es", b"-", b"--headless", b"--batch", b"-batch"];
    tree::arguments(pid).split(|byte| *byte == 0).any(|argument| FLAGS.contains(&argument))
}
