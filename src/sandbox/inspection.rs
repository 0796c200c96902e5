//! Checking a sandbox from inside, since a systemd user manager silently skips some settings.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::{AccessFlags, access};
use serde::{Deserialize, Serialize};

use super::error::SandboxError;
use super::manager::{error_text, output_with_timeout};
use super::places::Storage;
use super::plan::Plan;
use super::unit::{PROGRAM_INSIDE, private_directories};
use crate::failure::Failure;
use crate::text::{quote, size};

/// Directories that are writable inside a sandbox, and not shared with the rest of the machine.
const SCRATCH: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

/// A file's device and inode.
type Identity = (u64, u64);

fn identity(path: impl AsRef<Path>) -> Option<Identity> {
    fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// What `sandbox start` guarantees, with the facts from outside that are needed to check it from
/// inside.
#[derive(Debug, Serialize, Deserialize)]
pub struct Guarantees {
    plan: Plan,
    home: PathBuf,
    logs: PathBuf,
    /// Paths that must lead to the same file inside as outside.
    shared: Vec<(PathBuf, Identity)>,
    /// Paths that must lead to a different file inside, or to none.
    hidden: Vec<(PathBuf, Identity)>,
    network: Option<Identity>,
    /// A process of the same user that runs outside.
    outsider: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Findings {
    pub violations: Vec<String>,
    /// Protections that this kernel cannot give, and that the manual does not promise on such a
    /// kernel.
    pub warnings: Vec<String>,
}

impl Guarantees {
    pub fn of(plan: &Plan, storage: &Storage) -> Self {
        let identified = |path: PathBuf| identity(&path).map(|identity| (path, identity));
        let shared =
            [&plan.workspace, &storage.home, &storage.logs].into_iter().chain(&plan.read_only);
        let hidden = SCRATCH.into_iter().chain(["/run", "/home"]).map(PathBuf::from);
        Self {
            plan: plan.clone(),
            home: storage.home.clone(),
            logs: storage.logs.clone(),
            shared: shared.cloned().filter_map(identified).collect(),
            hidden: hidden.chain(private_directories()).filter_map(identified).collect(),
            network: identity("/proc/self/ns/net"),
            outsider: std::process::id(),
        }
    }

    /// Runs [`Self::inspect`] inside the sandbox, as an ordinary command sent to the daemon at
    /// `socket`.
    pub fn inspect_through(&self, socket: &Path) -> Result<Findings, Failure> {
        let guarantees =
            serde_json::to_string(self).map_err(Failure::cannot("write the promises"))?;
        let mut client = Command::new("/proc/self/exe");
        // None of the user's settings may cut or reshape the answer.
        client
            .env_clear()
            .current_dir("/")
            .args(["run", "--pipe", "--stats=false", "--socket"])
            .arg(socket);
        client.args(["--", PROGRAM_INSIDE, "sandbox", "inspect", &guarantees]);
        let output = output_with_timeout(&mut client).map_err(Failure::cannot("inspect it"))?;
        serde_json::from_slice(&output.stdout).map_err(|_| {
            let printed = String::from_utf8_lossy(&output.stdout);
            Failure::from(SandboxError::CannotInspect {
                problem: error_text(&output),
                printed: printed.to_string(),
            })
        })
    }

    pub fn inspect(&self) -> Findings {
        let violations = [
            self.visible_paths(),
            self.writable_paths(),
            self.isolation_violations(),
            self.limits(),
        ]
        .concat();
        let warnings = self.can_link_among_logs().then(|| {
            "a command can swap a log for a link to one of your files. Stopping that needs Linux \
             5.19 with Landlock, and logs outside /tmp. Open logs with `tailcap read --sandbox \
             NAME`, which sees only what the sandbox sees."
                .to_owned()
        });
        Findings { violations, warnings: warnings.into_iter().collect() }
    }

    fn visible_paths(&self) -> Vec<String> {
        let is_same = |(path, outside): &&(PathBuf, Identity)| identity(path) == Some(*outside);
        let missing = self.shared.iter().filter(|shared| !is_same(shared));
        let missing = missing.map(|(path, _)| format!("{} is missing", quote(path)));
        let exposed = self.hidden.iter().filter(is_same);
        missing.chain(exposed.map(|(path, _)| format!("{} is not hidden", quote(path)))).collect()
    }

    fn writable_paths(&self) -> Vec<String> {
        let own = [&self.plan.workspace, &self.home, &self.logs].map(PathBuf::as_path);
        let locked = own.into_iter().filter(|path| access(*path, AccessFlags::W_OK).is_err());
        let mut violations: Vec<_> =
            locked.map(|path| format!("{} is not writable", quote(path))).collect();

        let Ok(mounts) = fs::read("/proc/self/mountinfo") else {
            return vec!["its mounts cannot be listed".to_owned()];
        };
        let allowed: Vec<_> =
            own.into_iter().chain(["/tmp", "/var/tmp", "/dev", "/proc"].map(Path::new)).collect();
        let mut must_be_read_only = mount_points(&mounts);
        must_be_read_only.retain(|mount| !allowed.iter().any(|above| mount.starts_with(above)));
        must_be_read_only.extend(self.plan.read_only.iter().cloned());
        must_be_read_only.sort();
        must_be_read_only.dedup();
        // A mount may be covered by another, so the flags are read from whatever is visible at its
        // path.
        let is_writable = |path: &&PathBuf| {
            statvfs(*path).is_ok_and(|found| !found.flags().contains(FsFlags::ST_RDONLY))
        };
        let open = must_be_read_only.iter().filter(is_writable);
        violations.extend(open.map(|path| format!("{} is not read-only", quote(path))));
        violations
    }

    fn isolation_violations(&self) -> Vec<String> {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let lacks = |line| !status.lines().any(|found| found == line);
        let sees_outsider = fs::read_link(format!("/proc/{}/root", self.outsider)).is_ok();
        let shares_network = identity("/proc/self/ns/net") == self.network;
        let checks = [
            (sees_outsider, "your files show through the /proc entries of your other processes"),
            (shares_network && !self.plan.network, "the network is not private"),
            (!shares_network && self.plan.network, "the network is not shared"),
            (lacks("NoNewPrivs:\t1"), "commands can gain privileges"),
            (lacks("CapEff:\t0000000000000000"), "commands have capabilities"),
            (lacks("Seccomp:\t2"), "system calls are not filtered"),
        ];
        checks
            .into_iter()
            .filter(|(is_broken, _)| *is_broken)
            .map(|(_, text)| text.to_owned())
            .collect()
    }

    fn limits(&self) -> Vec<String> {
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let group = groups.lines().find_map(|line| line.strip_prefix("0::"));
        let limit = |file| {
            fs::read_to_string(format!("/sys/fs/cgroup{}/{file}", group?)).ok()?.trim().parse().ok()
        };
        let Plan { memory_bytes, tasks, .. } = self.plan;
        let limits = [
            (
                "memory.max",
                memory_bytes,
                format!("memory is not limited to {}", size::exact(memory_bytes)),
            ),
            ("pids.max", tasks.into(), format!("tasks are not limited to {tasks}")),
        ];
        let unmet = limits
            .into_iter()
            .filter(|(file, most, _)| limit(*file).is_none_or(|set: u64| set > *most));
        unmet.map(|(_, _, text)| text).collect()
    }

    fn can_link_among_logs(&self) -> bool {
        let link = self.logs.join(format!("inspection-{:x}", crate::sys::random()));
        symlink("nowhere", &link).and_then(|()| fs::remove_file(&link)).is_ok()
    }
}

/// Returns the mount points: the fifth field of each line, in which the kernel writes a space as
/// `\040`.
fn mount_points(mountinfo: &[u8]) -> Vec<PathBuf> {
    let unescaped = |field: &[u8]| {
        let mut pieces = field.split(|byte| *byte == b'\\');
        let mut path = pieces.next().unwrap_or_default().to_vec();
        for piece in pieces {
            let (octal, rest) = piece.split_at(piece.len().min(3));
            path.extend(u8::from_str_radix(&String::from_utf8_lossy(octal), 8));
            path.extend(rest);
        }
        PathBuf::from(OsString::from_vec(path))
    };
    let lines = mountinfo.split(|byte| *byte == b'\n');
    lines.filter_map(|line| line.split(|byte| *byte == b' ').nth(4)).map(unescaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_a_sandbox_the_guarantees_are_found_violated() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().to_owned();
        let read_only = vec![path.clone()];
        let plan = Plan {
            workspace: path.join("gone"),
            read_only,
            network: false,
            memory_bytes: 4096,
            tasks: 1,
        };
        let findings =
            Guarantees::of(&plan, &Storage { home: path.clone(), logs: path.clone() }).inspect();
        let expected = [
            "/tmp is not hidden".to_owned(),
            "/run is not hidden".to_owned(),
            format!("{}/gone is not writable", path.display()),
            format!("{} is not read-only", path.display()),
            "your files show through the /proc entries of your other processes".to_owned(),
            "the network is not private".to_owned(),
            "memory is not limited to 4KB".to_owned(),
            "tasks are not limited to 1".to_owned(),
        ];
        for violation in expected {
            assert!(findings.violations.contains(&violation), "no `{violation}` in {findings:?}");
        }
        assert_eq!(findings.warnings.len(), 1);
    }

    #[test]
    fn a_mount_point_is_read_with_its_spaces_and_backslashes() {
        let mounts = mount_points(
            b"1 0 8:1 / / rw - ext4 a rw\n2 1 8:1 /x /a\\040b\\134040 rw - ext4 a rw\n",
        );
        assert_eq!(mounts, ["/", r"/a b\040"].map(PathBuf::from));
    }
}
