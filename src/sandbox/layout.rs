//! Turning a plan into the files, the rights and the variables that its commands get.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::home::Furnishings;
use super::places::{self, SCRATCH, Storage};
use super::plan::{DEFAULT_MEMORY, PROXY_PORT, Plan};
use super::toolchains::Toolchains;
use crate::failure::Failure;
use crate::inside::Walls;
use crate::sys::confine;
use crate::sys::confinement::{Landlock, Mount, Rights};
use crate::sys::links::{Route, is_within};
use crate::sys::program::own_name;
use crate::text::quote;

/// This program's path inside a sandbox, which may hide the directory that it is installed in.
const PROGRAM_INSIDE: &str = "/run/tailcap/bin/tailcap";

const DEVICES: [&str; 6] =
    ["/dev/full", "/dev/null", "/dev/random", "/dev/tty", "/dev/urandom", "/dev/zero"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/ptmx", "pts/ptmx"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    /// A directory comes before what is below it. A weak sandbox has none.
    pub mounts: Vec<(PathBuf, Mount)>,
    pub rights: Rights,
    pub walls: Walls,
    pub furnishings: Furnishings,
    pub program: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl Layout {
    pub fn of(plan: &Plan, storage: &Storage, is_weak: bool) -> Result<Self, Failure> {
        let (homes, hidden, changeable) = (places::homes(), places::hidden(), plan.changeable());
        let openings = &plan.request.openings;
        let untrusted = [
            changeable.clone(),
            Vec::from_iter(places::all_storage().map(|all| Route::of(&all).end)),
        ]
        .concat();
        let mut tools = Toolchains::new(&homes, &hidden, &untrusted);
        tools.find(&plan.search_path(), &plan.variables);
        if openings.network {
            // It is often a link into /run.
            tools.show(Path::new("/etc/resolv.conf"));
        }
        let (protected, mut readable): (Vec<_>, Vec<_>) =
            openings.read_only.iter().cloned().partition(|path| is_within(path, &changeable));
        readable.extend(tools.readable);
        let program = std::env::current_exe().map_err(Failure::cannot("find this program"))?;
        let walls = Walls {
            allow: Some(format!("{} sandbox allow {}", quote(own_name()), plan.name)),
            workspaces: changeable.iter().filter(|path| path.is_dir()).cloned().collect(),
            read_only: protected,
            unguarded: openings
                .writable
                .iter()
                .filter(|path| !changeable.contains(path))
                .cloned()
                .collect(),
            hidden: hidden.clone(),
            scratch: SCRATCH.map(PathBuf::from).into(),
            home: storage.home.clone(),
            users_home: homes.first().cloned(),
            ports: [&plan.request.local_port[..], &plan.request.publish].concat(),
            is_weak,
            shares_network: openings.network,
            is_unlimited: false,
        };
        let mut layout = Self {
            mounts: Vec::new(),
            rights: Rights {
                landlock: landlock(),
                writable: [changeable, vec![storage.home.clone()]].concat(),
                logs: storage.logs.clone(),
                ..Rights::default()
            },
            walls,
            furnishings: Furnishings::of(plan, &homes, &readable),
            program,
            variables: tools.variables,
        };
        if is_weak {
            layout.withhold_by_landlock(storage, readable)?;
        } else {
            layout.hide_by_mounts(plan, storage, readable, tools.links);
        }
        layout.add_variables(plan);
        Ok(layout)
    }

    fn withhold_by_landlock(
        &mut self,
        storage: &Storage,
        readable: Vec<PathBuf>,
    ) -> Result<(), Failure> {
        let rights = &mut self.rights;
        let withheld = [self.walls.hidden.clone(), vec!["/dev".into()]].concat();
        rights.readable =
            [all_but(Path::new("/"), &withheld), readable, vec![self.program.clone()]].concat();
        rights.writable.push(storage.scratch.clone());
        rights.devices =
            DEVICES.iter().chain(&["/dev/ptmx", "/dev/pts"]).map(PathBuf::from).collect();
        // Otherwise a command could ask the user's own daemon, or systemd, to run things outside.
        rights.has_unix_sockets = rights.landlock.guards_sockets();
        rights.has_internet_sockets = self.walls.shares_network;
        self.variables.insert("TMPDIR".into(), text(&storage.scratch));
        self.program = storage.link_program(&self.program)?;
        Ok(())
    }

    fn hide_by_mounts(
        &mut self,
        plan: &Plan,
        storage: &Storage,
        readable: Vec<PathBuf>,
        links: BTreeMap<PathBuf, PathBuf>,
    ) {
        let mut mounts = BTreeMap::from([
            ("/dev".into(), Mount::Empty),
            ("/dev/pts".into(), Mount::Terminals),
            ("/proc".into(), Mount::Processes),
        ]);
        // Killing a process does not free shared memory, so it must not be able to use up the
        // limit.
        mounts.insert(
            "/dev/shm".into(),
            Mount::SharedMemory { bytes: plan.request.memory.unwrap_or(DEFAULT_MEMORY) / 4 },
        );
        mounts.extend(DEVICES.map(|path| (PathBuf::from(path), Mount::Device)));
        mounts.extend(DEVICE_LINKS.map(|(link, target)| (link.into(), Mount::Link(target.into()))));
        let wanted = (self.walls.hidden.iter().map(|path| (path.clone(), Mount::Empty)))
            .chain(SCRATCH.iter().filter_map(|path| {
                Some((
                    Path::new(path).canonicalize().ok()?,
                    Mount::Writable(storage.scratch_for(path)),
                ))
            }))
            .chain(links.into_iter().map(|(link, target)| (link, Mount::Link(target))))
            .chain(readable.into_iter().map(|path| (path.clone(), Mount::Readable(path))))
            .chain(
                self.rights
                    .writable
                    .iter()
                    .chain([&storage.logs])
                    .map(|path| (path.clone(), Mount::Writable(path.clone()))),
            );
        for (path, mount) in wanted.collect::<BTreeMap<_, _>>() {
            add_if_needed(&mut mounts, path, mount);
        }
        if !self.rights.landlock.guards_sockets() {
            let sockets = confine::listening_sockets()
                .into_iter()
                .filter_map(|path| path.canonicalize().ok());
            for socket in sockets.filter(|path| {
                path.to_str().is_some()
                    && path.metadata().is_ok_and(|found| found.file_type().is_socket())
            }) {
                if is_as_outside(&mounts, &socket) {
                    mounts.insert(socket, Mount::Blocked);
                }
            }
        }
        mounts.insert(
            PROGRAM_INSIDE.into(),
            Mount::Readable(std::mem::replace(&mut self.program, PROGRAM_INSIDE.into())),
        );
        self.mounts = mounts.into_iter().collect();
        let rights = &mut self.rights;
        rights.readable = vec!["/".into()];
        rights.writable.extend(SCRATCH.iter().chain(&["/dev/shm"]).map(PathBuf::from));
        rights.devices = vec!["/dev".into(), "/proc".into()];
        (rights.has_unix_sockets, rights.has_internet_sockets, rights.has_shared_memory) =
            (true, true, true);
    }

    fn add_variables(&mut self, plan: &Plan) {
        let programs = text(self.program.parent().unwrap_or(&self.program));
        let path = format!("{programs}:{}", plan.path_variable());
        self.furnishings.keep_for_login_shells(&path);
        let mut set = |name: &str, value: String| self.variables.insert(name.to_owned(), value);
        set("HOME", text(&self.walls.home));
        set("PATH", path);
        set("LANG", plan.variables.get("LANG").map_or("C.UTF-8", String::as_str).into());
        // Refusals are recognised by the system's English messages.
        set("LANGUAGE", "en".into());
        set(places::INSIDE, plan.name.to_string());
        if let Ok(Some(user)) = nix::unistd::User::from_uid(nix::unistd::geteuid()) {
            set("USER", user.name.clone());
            set("LOGNAME", user.name);
        }
        if nix::unistd::geteuid().is_root() {
            // Root cannot give files away here, and tar would try to.
            set("TAR_OPTIONS", "--no-same-owner".into());
        }
        if !self.walls.is_weak && !self.walls.shares_network {
            for name in crate::proxy::Upstream::VARIABLES {
                let value = if name == "no_proxy" {
                    "localhost,127.0.0.1,::1".to_owned()
                } else {
                    format!("http://127.0.0.1:{PROXY_PORT}")
                };
                set(&name.to_uppercase(), value.clone());
                set(name, value);
            }
            set("NODE_USE_ENV_PROXY", "1".into());
        }
    }
}

/// The tests of a debug build can ask for an older version.
fn landlock() -> Landlock {
    let cap = std::env::var("TAILCAP_TEST_LANDLOCK").ok().filter(|_| cfg!(debug_assertions));
    Landlock(confine::landlock().0.min(cap.and_then(|cap| cap.parse().ok()).unwrap_or(i32::MAX)))
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The nearest mount above `path`.
fn enclosing<'a>(
    mounts: &'a BTreeMap<PathBuf, Mount>,
    path: &Path,
) -> Option<(&'a PathBuf, &'a Mount)> {
    path.ancestors().skip(1).find_map(|above| mounts.get_key_value(above))
}

/// Whether `path` would show what it does outside.
fn is_as_outside(mounts: &BTreeMap<PathBuf, Mount>, path: &Path) -> bool {
    match enclosing(mounts, path) {
        Some((above, Mount::Readable(source) | Mount::Writable(source))) => source == above,
        Some(_) => false,
        None => true,
    }
}

/// The mounts above `path` must have been added.
fn add_if_needed(mounts: &mut BTreeMap<PathBuf, Mount>, path: PathBuf, mount: Mount) {
    let is_shown = is_as_outside(mounts, &path);
    let is_needed = match &mount {
        Mount::Empty => is_shown,
        Mount::Readable(_) | Mount::Link(_) => !is_shown,
        Mount::Writable(_)
        | Mount::Device
        | Mount::Blocked
        | Mount::SharedMemory { .. }
        | Mount::Terminals
        | Mount::Processes => true,
    };
    if !is_needed {
        return;
    }
    // The way down from the sandbox's own /tmp must not look like a place to keep files.
    if let Some((scratch, Mount::Writable(_))) = enclosing(mounts, &path).filter(|_| !is_shown)
        && let Some(top) = path.ancestors().skip(1).find(|above| above.parent() == Some(scratch))
    {
        mounts.insert(top.to_owned(), Mount::Empty);
    }
    mounts.insert(path, mount);
}

/// The fewest paths that cover all of `directory` but `withheld`. Landlock has only rules that
/// allow.
fn all_but(directory: &Path, withheld: &[PathBuf]) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths = Vec::new();
    for path in entries
        .filter(|path| !path.is_symlink() && !withheld.contains(path) && path.to_str().is_some())
    {
        if withheld.iter().any(|below| below.starts_with(&path)) {
            paths.extend(all_but(&path, withheld));
        } else {
            paths.push(path);
        }
    }
    paths
}
