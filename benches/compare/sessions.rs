//! The daemon's figures: round trips, waits, a flood beside tmux, and the cost of idle sessions.

use std::fs;
use std::io;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::measure::{Bench, TAILCAP, run};
use crate::sshd::Sshd;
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

    remote(bench)?;
    waits(bench, &daemon)?;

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

fn remote(bench: &Bench) -> io::Result<()> {
    let name = "`session exec` of `true` behind ssh";
    let sshd = match Sshd::start(&bench.path("home")) {
        Ok(sshd) => sshd,
        Err(error) => {
            return table::row(name, &[format!("not run: {error}"), String::new(), String::new()]);
        }
    };
    run(&mut bench.command(TAILCAP, &["session", "start", "far", "--via", &sshd.via("box")]))?;
    let contenders = [
        bench.tailcap(&["session", "exec", "far", "true"]),
        bench.peer("ssh", &["-F", &sshd.config.to_string_lossy(), "box", "true"]),
    ];
    let [ours, ssh] = bench.race(bench.rounds, contenders)?;
    table::row(name, &[time(ours), format!("`ssh box true` {}", time(ssh)), ratio(ours, ssh)])?;
    run(&mut bench.command(TAILCAP, &["session", "stop", "far"]))
}

/// How soon a wait on two sessions returns after its event, and what it costs until then.
fn waits(bench: &Bench, daemon: &Daemon) -> io::Result<()> {
    const QUIET: Duration = Duration::from_secs(2);
    let session = |arguments: &[&str]| bench.command(TAILCAP, &[&["session"], arguments].concat());
    run(&mut bench.command("mkfifo", &["event"]))?;
    session(&["exec", "other", "sleep 9999", "--start", "--wait=0"]).status()?;
    let mut busiest = 0.0_f64;
    for (event, command, goal) in [
        ("an end", "", None),
        ("a match", "echo ready; sleep 9999", Some("--until=ready")),
        ("a question", "read -p 'Name? '", None),
    ] {
        let mut delays = Vec::new();
        for round in 0..bench.rounds {
            session(&["exec", "w", &format!("read <event; {command}"), "--start", "--wait=0"])
                .status()?;
            let mut wait = session(&["wait", "other", "w"]).args(goal).spawn()?;
            std::thread::sleep(QUIET);
            let before = daemon.cpu_nanoseconds()?;
            // The time varies, so that the event falls anywhere between two looks at the session.
            let watched = QUIET / 4 + Duration::from_millis(round as u64 * 37);
            std::thread::sleep(watched);
            busiest = busiest.max((daemon.cpu_nanoseconds()? - before) / watched.as_nanos() as f64);
            let happened = Instant::now();
            fs::write(bench.path("event"), "\n")?;
            wait.wait()?;
            delays.push(happened.elapsed().as_secs_f64());
            run(&mut session(&["stop", "w"]))?;
        }
        delays.sort_by(f64::total_cmp);
        let slowest = format!("at most {}", time(delays.last().copied()));
        table::row(
            &format!("A wait on two, after {event}"),
            &[time(delays.get(delays.len() / 2).copied()), slowest, String::new()],
        )?;
    }
    table::row(
        "The daemon's CPU time meanwhile",
        &[format!("at most {:.2}% of a core", busiest * 100.0), String::new(), String::new()],
    )?;
    run(&mut session(&["stop", "other"]))
}
