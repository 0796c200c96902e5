//! Checking a sandbox from inside, before any client can reach it.

use std::fs::{self, File};
use std::net::UdpSocket;
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::signal::kill;
use nix::unistd::{AccessFlags, Pid, access};
use serde::{Deserialize, Serialize};

use super::control::Brief;
use super::error::SandboxError;
use super::manager::{TIMEOUT, error_text, output_within};
use super::places::Part;
use super::plan::{DEFAULT_MEMORY, DEFAULT_TASKS};
use crate::failure::Failure;
use crate::inside::{Walls, guarded, is_read_only};
use crate::sys::confinement::Landlock;
use crate::sys::links::is_within;
use crate::sys::{self, confine};
use crate::text::{quote, size};

/// A file's device and inode.
type Identity = (u64, u64);

fn identity(path: impl AsRef<Path>) -> Option<Identity> {
    fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// What `sandbox start` guarantees, with the facts from outside that are needed to check it from
/// inside.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Guarantees {
    walls: Walls,
    landlock: Landlock,
    program: PathBuf,
    logs: PathBuf,
    writable: Vec<PathBuf>,
    /// Paths that must lead to the same file inside as outside.
    shared: Vec<(PathBuf, Identity)>,
    /// Paths that must lead to a different file inside, or to none.
    own: Vec<(PathBuf, Identity)>,
    /// The limits that were asked for.
    memory_bytes: Option<u64>,
    tasks: Option<u32>,
    /// A process of the same user that runs outside, and a socket there.
    outsider: i32,
    socket: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Findings {
    pub violations: Vec<String>,
    /// The limits that hold.
    pub memory_bytes: Option<u64>,
    pub tasks: Option<u32>,
    pub can_link_among_logs: bool,
}

impl Guarantees {
    pub fn of(Brief { plan, layout, storage, .. }: &Brief) -> Self {
        let identified = |path: PathBuf| identity(&path).map(|identity| (path, identity));
        let walls = &layout.walls;
        let mut shared = [
            plan.changeable(),
            plan.request.openings.read_only.clone(),
            vec![storage.home.clone(), storage.logs.clone()],
        ]
        .concat();
        let mut own = walls.hidden.clone();
        own.retain(|path| !shared.contains(path));
        if !walls.is_weak {
            own.extend(
                ["/dev/pts", "/dev/shm", "/proc/self/ns/ipc", "/proc/self/ns/pid"]
                    .map(PathBuf::from),
            );
            if walls.shares_network { &mut shared } else { &mut own }
                .push("/proc/self/ns/net".into());
        }
        Self {
            walls: walls.clone(),
            landlock: layout.rights.landlock,
            program: layout.program.clone(),
            logs: storage.logs.clone(),
            writable: layout.rights.writable.iter().filter(|path| path.exists()).cloned().collect(),
            shared: shared.into_iter().filter_map(identified).collect(),
            own: own.into_iter().filter_map(identified).collect(),
            memory_bytes: plan.request.memory,
            tasks: plan.request.tasks,
            outsider: Pid::this().as_raw(),
            socket: plan.name.path_of(Part::Control),
        }
    }

    /// Runs [`Self::inspect`] inside the sandbox, as an ordinary command sent to the daemon at
    /// `socket`.
    pub fn inspect_through(&self, socket: &Path) -> Result<Findings, Failure> {
        let guarantees =
            serde_json::to_string(self).map_err(Failure::cannot("write the promises"))?;
        let mut client = Command::new(sys::program::own_executable());
        // None of the user's settings may cut or reshape the answer.
        client
            .env_clear()
            .current_dir("/")
            .args(["run", "--pipe", "--stats=false", "--socket"])
            .arg(socket);
        client.arg("--").arg(&self.program).args(["sandbox", "inspect", &guarantees]);
        let output = output_within(&mut client, TIMEOUT).map_err(Failure::cannot("inspect it"))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        serde_json::from_str(printed.lines().next().unwrap_or("")).map_err(|_| {
            SandboxError::CannotInspect {
                problem: error_text(&output),
                printed: printed.to_string(),
            }
            .into()
        })
    }

    pub fn inspect(&self) -> Findings {
        let walls = if self.walls.is_weak { self.open_to_landlock() } else { self.open_mounts() };
        let mut violations = [self.misplaced_paths(), walls, self.kept_rights()].concat();
        let memory_bytes = self.limit("memory.max", self.memory_bytes.unwrap_or(DEFAULT_MEMORY));
        let tasks = self.limit("pids.max", self.tasks.unwrap_or(DEFAULT_TASKS));
        violations.extend(
            self.memory_bytes
                .filter(|_| memory_bytes.is_none())
                .map(|bytes| format!("memory is not limited to {}", size::exact(bytes))),
        );
        violations.extend(
            self.tasks
                .filter(|_| tasks.is_none())
                .map(|tasks| format!("tasks are not limited to {tasks}")),
        );
        let link = self.logs.join(format!("inspection-{:x}", sys::random()));
        let can_link_among_logs =
            symlink("nowhere", &link).and_then(|()| fs::remove_file(&link)).is_ok();
        Findings { violations, memory_bytes, tasks, can_link_among_logs }
    }

    fn misplaced_paths(&self) -> Vec<String> {
        let is_same = |(path, outside): &&(PathBuf, Identity)| identity(path) == Some(*outside);
        let missing = self
            .shared
            .iter()
            .filter(|shared| !is_same(shared))
            .map(|(path, _)| format!("{} is missing", quote(path)));
        let exposed = self
            .own
            .iter()
            .filter(is_same)
            .filter(|(path, _)| !self.walls.is_weak || fs::read_dir(path).is_ok());
        let why = "root has only the rights of the files' owner there";
        let locked = self
            .writable
            .iter()
            .chain([&self.logs])
            .filter(|path| access(*path, AccessFlags::W_OK).is_err());
        missing
            .chain(exposed.map(|(path, _)| format!("{} is not hidden", quote(path))))
            .chain(locked.map(|path| format!("{} is not writable: {why}", quote(path))))
            .collect()
    }

    fn open_mounts(&self) -> Vec<String> {
        let Ok(mut must_be_read_only) = confine::mount_points() else {
            return vec!["its mounts cannot be listed".to_owned()];
        };
        let own = [&self.logs, Path::new("/dev/pts"), Path::new("/proc")];
        must_be_read_only
            .retain(|mount| !is_within(mount, &self.writable) && !is_within(mount, &own));
        must_be_read_only.extend(nix::unistd::geteuid().is_root().then(|| "/proc/sys".into()));
        must_be_read_only.extend(self.walls.read_only.iter().cloned());
        for directory in
            self.walls.workspaces.iter().flat_map(|top| [top.clone(), top.join(".git")])
        {
            must_be_read_only.extend(guarded::contents(&directory, &self.walls).guarded);
        }
        must_be_read_only.sort();
        must_be_read_only.dedup();
        // A mount may be covered by another, so the flags are read from whatever is visible at its
        // path.
        must_be_read_only.retain(|path| path.exists() && !path.is_symlink() && !is_read_only(path));
        must_be_read_only.iter().map(|path| format!("{} is not read-only", quote(path))).collect()
    }

    fn open_to_landlock(&self) -> Vec<String> {
        let outside = self.socket.with_extension("inspection");
        let can_write = File::create(&outside).and_then(|_| fs::remove_file(&outside)).is_ok();
        broken([
            (can_write, "commands can change files outside the workspace"),
            (
                !self.walls.shares_network && UdpSocket::bind("0.0.0.0:0").is_ok(),
                "the network is open",
            ),
            (
                self.landlock.guards_signals() && kill(Pid::from_raw(self.outsider), None).is_ok(),
                "commands can signal your other processes",
            ),
            (
                fs::read_link(format!("/proc/{}/root", self.outsider)).is_ok(),
                "your files show through the /proc entries of your other processes",
            ),
        ])
    }

    fn kept_rights(&self) -> Vec<String> {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let lacks = |line| !status.lines().any(|found| found == line);
        broken([
            (UnixStream::connect(&self.socket).is_ok(), "your Unix sockets are within reach"),
            (lacks("NoNewPrivs:\t1"), "commands can gain privileges"),
            (lacks("CapPrm:\t0000000000000000"), "commands have capabilities"),
            (lacks("Seccomp:\t2"), "system calls are not filtered"),
        ])
    }

    /// `most`, if the sandbox's control group keeps to it.
    fn limit<T: Copy + Into<u64>>(&self, file: &str, most: T) -> Option<T> {
        let groups =
            fs::read_to_string("/proc/self/cgroup").ok().filter(|_| !self.walls.is_unlimited)?;
        let group = groups.lines().find_map(|line| line.strip_prefix("0::"))?;
        let set: u64 = fs::read_to_string(format!("/sys/fs/cgroup{group}/{file}"))
            .ok()?
            .trim()
            .parse()
            .ok()?;
        (set <= most.into()).then_some(most)
    }
}

fn broken<const N: usize>(checks: [(bool, &str); N]) -> Vec<String> {
    checks
        .into_iter()
        .filter(|(is_broken, _)| *is_broken)
        .map(|(_, text)| text.to_owned())
        .collect()
}

#[cfg(not(portable))]
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_a_sandbox_the_guarantees_are_found_violated() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().canonicalize().unwrap();
        fs::write(path.join(".envrc"), "").unwrap();
        let _listener = std::os::unix::net::UnixListener::bind(path.join("socket")).unwrap();
        let of_both = [
            "/tmp is not hidden",
            "gone is not writable",
            "sockets are within reach",
            "memory is not limited to 4KB",
            "tasks are not limited to 1",
        ];
        for (is_weak, expected) in [
            (false, &["/.envrc is not read-only", "/dev/shm is not read-only"][..]),
            (true, &["change files outside", "network is open", "can signal", "/proc entries"]),
        ] {
            let guarantees = Guarantees {
                walls: Walls { workspaces: vec![path.clone()], is_weak, ..Walls::default() },
                landlock: Landlock(6),
                logs: path.clone(),
                writable: vec![path.join("gone")],
                own: vec![("/tmp".into(), identity("/tmp").unwrap())],
                memory_bytes: Some(4096),
                tasks: Some(1),
                outsider: Pid::this().as_raw(),
                socket: path.join("socket"),
                ..Guarantees::default()
            };
            let findings = guarantees.inspect();
            for violation in of_both.iter().chain(expected) {
                assert!(
                    findings.violations.concat().contains(violation),
                    "no `{violation}` in {findings:?}"
                );
            }
            assert!(findings.can_link_among_logs);
        }
    }
}
