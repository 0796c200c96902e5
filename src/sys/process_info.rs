//! What the system tells of a process.

use nix::unistd::Pid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcessState {
    /// On a processor, or waiting for a disk.
    Running,
    Sleeping,
    Stopped,
    Other,
}

#[derive(Clone, Debug)]
pub struct Process {
    pub pid: Pid,
    pub name: String,
    pub state: ProcessState,
    pub parent: Pid,
    pub group: Pid,
    pub session: Pid,
    /// When it started, in the system's own unit, or 0 if that is not known.
    pub started: u64,
}
