//! The daemon's figures: a round trip, a flood beside tmux, and the cost of idle sessions.

use std::fs;
use std::io;
use std::process::{Child, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::measure::{Bench, TAILCAP, run};
use crate::table::{self, megabytes, ratio, time};
use crate::{QUICK_ROUNDS, SLOW_ROUNDS, loads};

const IDLE_SESSIONS: usize = 200;
const IDLE_WATCH: Duration = Duration::from_secs(5);

struct Daemon(Child);

impl Daemon {
    fn start(bench: &Bench) -> io::Result<Self> {
        let daemon = Self(bench.command(TAILCAP, &["daemon"]).stderr(Stdio::null()).spawn()?);
        let _ = (0..1000).find(|_| {
            std::thread::sleep(Duration::from_millis(10));
            bench.path("tailcap/daemon.sock").exists()
        });
        Ok(daemon)
    }

    fn file(&self, name: &str) -> io::Result<String> {
        fs::read_to_string(format!("/proc/{}/{name}", self.0.id()))
    }

    fn cpu_nanoseconds(&self) -> io::Result<f64> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0.id()))?;
        threads
            .map(|thread| field(&fs::read_to_string(thread?.path().join("schedstat"))?, ""))
            .sum()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = kill(Pid::from_raw(self.0.id().cast_signed()), Signal::SIGTERM);
        let _ = self.0.wait();
    }
}

/// The first number after `label`.
fn field(text: &str, label: &str) -> io::Result<f64> {
    let number = text
        .lines()
        .find_map(|line| line.strip_prefix(label)?.split_whitespace().next()?.parse().ok());
    number.ok_or_else(|| io::Error::other(format!("no {label} in /proc")))
}

pub fn measure(bench: &Bench) -> io::Result<()> {
    let daemon = Daemon::start(bench)?;
    let start = |name: &str| run(&mut bench.command(TAILCAP, &["session", "start", name]));
    start("s")?;
    table::begin("Sessions", &["Measure", "tailcap", "Beside", "Ratio"])?;

    let contenders =
        [bench.tailcap(&["session", "exec", "s", "true"]), bench.peer("bash", &["-c", "true"])];
    let [ours, bash] = bench.race(QUICK_ROUNDS, contenders)?;
    table::row(
        "`session exec s true`",
        &[time(ours), format!("`bash -c true` {}", time(bash)), ratio(ours, bash)],
    )?;

    loads::LOG.write(&bench.path("load"), bench.megabytes)?;
    // The socket is cleared away after each run, or the next could meet a server that is leaving.
    let in_tmux = ["-S", "out/tmux.sock", "-f", "/dev/null", "new", "-d", "-x", "120", "-y", "40"];
    let in_tmux =
        [&in_tmux[..], &["cat load; tmux wait -S done", ";", "wait", "done", ";", "kill-server"]]
            .concat();
    let contenders = [
        bench.tailcap(&["session", "exec", "s", "cat load", "--wait", "9999"]),
        bench.peer("tmux", &in_tmux),
    ];
    let [ours, tmux] = bench.race(SLOW_ROUNDS, contenders)?;
    let name = format!("A flood of {} MB", bench.megabytes);
    table::row(&name, &[time(ours), format!("tmux {}", time(tmux)), ratio(ours, tmux)])?;

    (1..IDLE_SESSIONS).try_for_each(|number| start(&format!("s{number}")))?;
    let resident = field(&daemon.file("status")?, "VmRSS:")? / 1024.0;
    let mut keepers = 0.0;
    for keeper in daemon.file(&format!("task/{}/children", daemon.0.id()))?.split_whitespace() {
        keepers +=
            field(&fs::read_to_string(format!("/proc/{keeper}/smaps_rollup"))?, "Pss:")? / 1024.0;
    }
    let memory = format!("daemon {}, keepers {}", megabytes(resident), megabytes(keepers));
    table::row(&format!("{IDLE_SESSIONS} idle sessions"), &[memory, String::new(), String::new()])?;

    let before = daemon.cpu_nanoseconds()?;
    std::thread::sleep(IDLE_WATCH);
    let used = Some((daemon.cpu_nanoseconds()? - before) / 1e9);
    table::row(
        &format!("Its CPU time in {} idle seconds", IDLE_WATCH.as_secs()),
        &[time(used), String::new(), String::new()],
    )
}
