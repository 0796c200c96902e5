//! A private world for each test, and ways to look at what tailcap did in it.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_tailcap");

/// Whether the portable back end is under test. It has no sandboxes, and does not claim that every
/// process of a command was ended.
pub const IS_PORTABLE: bool = cfg!(portable);

/// The note for a program that reads its terminal. The portable back end cannot tell that from an
/// event loop.
pub const WAITING: &str =
    if IS_PORTABLE { "[Still running, and it may want input." } else { "[Waiting for input." };

/// Where the tests find programs. Their scripts use GNU's, which on macOS come from Homebrew.
static SYSTEM_PATH: LazyLock<String> = LazyLock::new(|| {
    let gnu = ["coreutils", "findutils", "gnu-sed", "grep"]
        .map(|name| format!("opt/{name}/libexec/gnubin"));
    let brewed = [&gnu[..], &["opt/util-linux/bin".into(), "bin".into()]].concat();
    let prefix = if cfg!(target_arch = "aarch64") { "/opt/homebrew" } else { "/usr/local" };
    let brewed: String = brewed.iter().map(|directory| format!("{prefix}/{directory}:")).collect();
    format!("{}/usr/local/bin:/usr/bin:/bin", if cfg!(target_os = "macos") { &brewed } else { "" })
});

/// A home, a working directory, a spill directory and a socket directory, with an empty
/// environment. Every process that was started in it is killed with it.
pub struct World(TempDir);

impl World {
    pub fn new() -> Self {
        // Under /tmp, since a socket's path must be short. On macOS that is a link.
        let world = Self(tempfile::tempdir_in(fs::canonicalize("/tmp").unwrap()).unwrap());
        for directory in ["home", "work", "spill", "run", "bin"] {
            fs::create_dir(world.path(directory)).unwrap();
            fs::set_permissions(world.path(directory), fs::Permissions::from_mode(0o700)).unwrap();
        }
        for name in ["bin/tailcap", "bin/tailcap-bash"] {
            symlink(BINARY, world.path(name)).unwrap();
        }
        world
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file under the working directory.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path("work").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn configure(&self, config: impl AsRef<[u8]>) {
        self.write("../home/.config/tailcap/config.toml", config);
    }

    /// Any program, set to run in this world.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.path("work")).stdin(Stdio::null());
        command.env("PATH", format!("{}:{}", self.path("bin").display(), *SYSTEM_PATH));
        command.env("HOME", self.path("home")).env("TMPDIR", self.path("spill"));
        command.env("XDG_RUNTIME_DIR", self.path("run")).env("LANG", "C.UTF-8");
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(self.path("bin/tailcap"));
        command.args(arguments);
        command
    }

    pub fn tailcap(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).ran()
    }

    /// `tailcap -c SCRIPT`.
    pub fn c(&self, script: &str) -> Ran {
        self.tailcap(&["-c", script])
    }

    /// Plain bash, with tailcap on its `PATH`.
    pub fn bash(&self, script: &str) -> Ran {
        self.program("bash").args(["-c", script]).ran()
    }

    /// The words that name each command, such as `session exec`, as `-h` lists them. The first is
    /// empty.
    pub fn command_paths(&self) -> Vec<String> {
        let (mut paths, mut next) = (vec![String::new()], 0);
        let listed = regex::Regex::new(r"(?m)^  ([a-z]+)  ").unwrap();
        while let Some(path) = paths.get(next).cloned() {
            let help = self.command(&[]).args(path.split_whitespace()).arg("-h").ran().text;
            let names = listed.captures_iter(&help).map(|found| found[1].to_owned());
            paths.extend(
                names
                    .filter(|name| name != "help")
                    .map(|name| format!("{path} {name}").trim().into()),
            );
            next += 1;
        }
        paths
    }

    pub fn spill_files(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.path("spill")).unwrap().map(|entry| entry.unwrap().path());
        // Without files in memory, a session keeps its command in the same temporary directory.
        files
            .filter(|path| !(IS_PORTABLE && path.to_string_lossy().contains("/tailcap-command-")))
            .collect()
    }

    pub fn wait_for_file(&self, name: &str) {
        wait_until(name, || self.path("work").join(name).exists());
    }

    /// The living processes that carry this world's home, with their command lines.
    #[cfg(not(portable))]
    pub fn processes(&self) -> Vec<(Pid, String)> {
        let mark = format!("HOME={}\0", self.path("home").display());
        let ours = fs::read_dir("/proc").unwrap().filter_map(|entry| {
            let directory = entry.ok()?.path();
            let pid = Pid::from_raw(directory.file_name()?.to_str()?.parse().ok()?);
            let text = |name| {
                Some(String::from_utf8_lossy(&fs::read(directory.join(name)).ok()?).into_owned())
            };
            text("environ")?.contains(&mark).then_some((pid, text("cmdline")?.replace('\0', " ")))
        });
        ours.collect()
    }

    /// The living processes that carry this world's home, with their command lines and then their
    /// variables.
    #[cfg(portable)]
    pub fn processes(&self) -> Vec<(Pid, String)> {
        let mark = format!(" HOME={}", self.path("home").display());
        let listing =
            Command::new("ps").args(["axeww", "-o", "pid=", "-o", "command="]).output().unwrap();
        assert!(listing.status.success(), "{listing:?}");
        let listing = String::from_utf8_lossy(&listing.stdout);
        let ours = listing.lines().filter(|line| line.contains(&mark)).filter_map(|line| {
            let (pid, command) = line.trim_start().split_once(' ')?;
            Some((Pid::from_raw(pid.parse().ok()?), command.to_owned()))
        });
        ours.collect()
    }

    pub fn count_running(&self, command_line: &str) -> usize {
        self.processes().iter().filter(|(_, line)| line.starts_with(command_line)).count()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        for (pid, _) in self.processes() {
            let _ = kill(pid, Signal::SIGKILL);
        }
    }
}

/// Says that the running test, or a part of it, cannot be tried here. That is a failure where
/// `TAILCAP_TEST_NEEDS_ALL` is set, as it is in CI.
///
/// Rust's test runner has no way to skip a test that has started, and it hides what a passing test
/// prints. So this writes to standard error directly.
pub fn report_skipped(reason: &str) {
    assert!(std::env::var_os("TAILCAP_TEST_NEEDS_ALL").is_none(), "{reason}");
    let thread = std::thread::current();
    let line = format!("SKIPPED in {}: {reason}\n", thread.name().unwrap_or("a test"));
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Whether a program that a stock machine may lack is installed. If not, the test is reported as
/// skipped.
pub fn has(program: &str) -> bool {
    let found = SYSTEM_PATH.split(':').any(|directory| Path::new(directory).join(program).exists());
    if !found {
        report_skipped(&format!("{program} is not installed"));
    }
    found
}

pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn signal(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
}

/// A command that waits until the test makes this file.
pub fn await_file(name: &str) -> String {
    format!("until [ -e {name} ]; do sleep .01; done")
}

pub fn seq(first: u32, last: u32) -> String {
    (first..=last).map(|number| format!("{number}\n")).collect()
}

pub trait Run {
    fn start(&mut self) -> Child;

    fn ran(&mut self) -> Ran {
        Ran::of(self.start())
    }

    fn fed(&mut self, input: impl AsRef<[u8]>) -> Ran;
}

impl Run for Command {
    fn start(&mut self) -> Child {
        self.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn fed(&mut self, input: impl AsRef<[u8]>) -> Ran {
        let mut child = self.stdin(Stdio::piped()).start();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        Ran::of(child)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Ran {
    pub text: String,
    pub errors: String,
    pub status: i32,
}

impl Ran {
    pub fn of(child: Child) -> Self {
        let Output { stdout, stderr, status } = child.wait_with_output().unwrap();
        let text = String::from_utf8(stdout).expect("a reply is valid UTF-8");
        Self {
            text,
            errors: String::from_utf8_lossy(&stderr).into_owned(),
            status: status.code().unwrap_or(-1),
        }
    }

    /// The text before the notes.
    pub fn output(&self) -> &str {
        self.text.rfind("\n\n[").map_or(&self.text, |gap| &self.text[..=gap])
    }

    pub fn footer(&self) -> &str {
        self.text.lines().last().unwrap_or("")
    }

    /// What follows `label` in a note.
    pub fn after(&self, label: &str) -> &str {
        let (_, rest) =
            self.text.split_once(label).unwrap_or_else(|| panic!("no `{label}` in {self:?}"));
        rest.lines().next().unwrap().strip_suffix(']').unwrap()
    }

    pub fn full_output(&self) -> Vec<u8> {
        fs::read(self.after("Full output: ")).unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }

    #[track_caller]
    pub fn is(&self, status: i32, text: &str) -> &Self {
        assert_eq!((self.status, self.text.as_str()), (status, text), "{}", self.errors);
        self
    }

    #[track_caller]
    pub fn says(&self, status: i32, part: &str) -> &Self {
        assert!(
            self.status == status && self.text.contains(part),
            "wanted {status} and `{part}`: {self:?}"
        );
        self
    }

    #[track_caller]
    pub fn fails(&self, status: i32, part: &str) -> &Self {
        let is_right = self.status == status && self.text.is_empty() && self.errors.contains(part);
        assert!(is_right, "wanted {status} and the error `{part}`: {self:?}");
        self
    }
}

/// Sessions and daemons.
impl World {
    /// A world with the shell session `s`.
    pub fn with_session() -> Self {
        let world = Self::new();
        world.session(&["start", "s"]).says(0, "Started session s.");
        world
    }

    pub fn session(&self, arguments: &[&str]) -> Ran {
        self.command(&["session"]).args(arguments).ran()
    }

    pub fn exec(&self, command: &str) -> Ran {
        self.session(&["exec", "s", command])
    }

    /// Leaves `command` running in the session `name`, which it starts if there is none.
    pub fn begin(&self, name: &str, command: &str) {
        self.session(&["exec", name, command, "--start", "--wait=0"]).says(75, "");
    }

    /// Types a line into the session `s`.
    pub fn enter(&self, line: &str) -> Ran {
        self.session(&["send", "s", line, "--key", "Enter"])
    }

    /// A daemon in the foreground, with its socket's path.
    pub fn daemon(&self, arguments: &[&str]) -> (Child, String) {
        let socket = self.path("run/own.sock").to_str().unwrap().to_owned();
        let log = fs::File::create(self.path("daemon.log")).unwrap();
        let daemon = self
            .command(&["daemon", "--socket", &socket])
            .args(arguments)
            .stderr(log)
            .spawn()
            .unwrap();
        wait_until("the daemon", || std::os::unix::net::UnixStream::connect(&socket).is_ok());
        (daemon, socket)
    }

    /// The daemon that a session call started.
    pub fn own_daemon(&self) -> Pid {
        wait_until("one daemon", || self.count_running("tailcap --internal-helper daemon") == 1);
        self.processes()
            .iter()
            .find(|(_, line)| line.contains("--internal-helper daemon"))
            .unwrap()
            .0
    }
}
