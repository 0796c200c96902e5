//! Reading this process's control group, to tell when a command met a memory or task limit.

use std::fs;
use std::path::PathBuf;

use crate::output::notes::CommandNote;

/// How often the control group had hit its memory and task limits at one moment.
#[derive(Clone, Debug)]
pub struct LimitHits {
    directory: PathBuf,
    memory_kills: u64,
    refused_tasks: u64,
}

impl LimitHits {
    /// Reads the current counts. Returns `None` without cgroup v2.
    pub fn now() -> Option<Self> {
        let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
        let group = groups.lines().find_map(|line| line.strip_prefix("0::"))?;
        Some(Self::of(format!("/sys/fs/cgroup{group}").into()))
    }

    fn of(directory: PathBuf) -> Self {
        let count = |file, key| {
            let events = fs::read_to_string(directory.join(file)).ok()?;
            events.lines().find_map(|line| line.strip_prefix(key)?.parse().ok())
        };
        let memory_kills = count("memory.events", "oom_kill ").unwrap_or(0);
        let refused_tasks = count("pids.events", "max ").unwrap_or(0);
        Self { directory, memory_kills, refused_tasks }
    }

    /// Returns a note for each limit that has been hit since these counts were read.
    pub fn notes_since(&self) -> Vec<CommandNote> {
        let now = Self::of(self.directory.clone());
        let limit = |file| fs::read_to_string(self.directory.join(file)).ok()?.trim().parse().ok();
        let memory = if now.memory_kills > self.memory_kills {
            Some(CommandNote::OutOfMemory { limit: limit("memory.max") })
        } else {
            None
        };
        let tasks = if now.refused_tasks > self.refused_tasks {
            Some(CommandNote::OutOfTasks { limit: limit("pids.max") })
        } else {
            None
        };
        memory.into_iter().chain(tasks).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_count_that_rose_gives_a_note() {
        let group = tempfile::tempdir().unwrap();
        let write = |name, text| fs::write(group.path().join(name), text).unwrap();
        write("memory.events", "oom 4\noom_kill 2\n");
        write("memory.max", "67108864\n");
        write("pids.events", "max 7\n");
        let before = LimitHits::of(group.path().to_owned());
        assert!(before.notes_since().is_empty());
        write("memory.events", "oom 5\noom_kill 3\n");
        assert_eq!(before.notes_since(), [CommandNote::OutOfMemory { limit: Some(64 << 20) }]);
    }
}
