//! Timing contenders side by side, in a scratch directory and a cleared environment.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use tempfile::TempDir;

pub const TAILCAP: &str = env!("CARGO_BIN_EXE_tailcap");

/// The argument with which this program measures another's memory.
pub const PEAK_MODE: &str = "--peak-of";

/// The status of a load that fails on purpose. No program that is measured uses it for a fault of
/// its own.
pub const PLANNED_FAILURE: i32 = 42;

pub struct Bench {
    directory: TempDir,
    pub megabytes: u64,
    pub rounds: usize,
}

pub enum Contender {
    Timed(Command),
    /// It prints its own time in milliseconds, which leaves out its start-up.
    SelfTimed(Command),
    Missing,
}

impl Bench {
    pub fn new(megabytes: u64, rounds: usize) -> io::Result<Self> {
        let bench = Self { directory: tempfile::tempdir()?, megabytes, rounds };
        for name in ["out", "home/.config/tailcap"] {
            fs::create_dir_all(bench.path(name))?;
        }
        // Reading a config file and keeping statistics are part of every call's cost.
        fs::write(
            bench.path("home/.config/tailcap/config.toml"),
            "max_lines = 2000\n[grep]\nlimit = 100\n",
        )?;
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/compare/floor.c");
        run(Command::new("cc").args(["-O2", source, "-lutil", "-o"]).arg(bench.path("floor")))?;
        Ok(bench)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(self.path(""))
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        command
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("LANG", "C.UTF-8")
            .env("TERM", "xterm");
        command
            .env("HOME", self.path("home"))
            .env("TMPDIR", self.path("out"))
            .env("XDG_RUNTIME_DIR", self.path(""))
            .envs(crate::masking::variables());
        command
    }

    pub fn tailcap(&self, arguments: &[&str]) -> Contender {
        Contender::Timed(self.command(TAILCAP, arguments))
    }

    pub fn floor(&self, channel: &str, script: &str) -> Contender {
        Contender::Timed(self.command(self.path("floor"), &[channel, script]))
    }

    pub fn peer(&self, program: &str, arguments: &[&str]) -> Contender {
        find(program).map_or(Contender::Missing, |program| {
            Contender::Timed(self.command(program, arguments))
        })
    }

    /// The median seconds of each contender, over `rounds` in which they take turns.
    pub fn race<const N: usize>(
        &self,
        rounds: usize,
        mut contenders: [Contender; N],
    ) -> io::Result<[Option<f64>; N]> {
        let mut times = [const { Vec::new() }; N];
        for round in 0..rounds {
            for turn in 0..N {
                // A run inherits memory and caches from the one before, so nobody is always first.
                let index = if round % 2 == 0 { turn } else { N - 1 - turn };
                times[index].extend(contenders[index].time()?);
                self.clear_output()?;
            }
        }
        Ok(times.map(|mut times| {
            times.sort();
            times.get(times.len() / 2).map(Duration::as_secs_f64)
        }))
    }

    /// The largest resident size, in MB, of tailcap or of any process that it ran.
    pub fn peak(&self, arguments: &[&str]) -> io::Result<f64> {
        let kilobytes = number_from(
            self.command(std::env::current_exe()?, &[PEAK_MODE, TAILCAP]).args(arguments),
        )?;
        self.clear_output()?;
        Ok(kilobytes / 1024.0)
    }

    fn clear_output(&self) -> io::Result<()> {
        fs::read_dir(self.path("out"))?.try_for_each(|entry| {
            let path = entry?.path();
            if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
        })
    }
}

impl Contender {
    fn time(&mut self) -> io::Result<Option<Duration>> {
        let started = Instant::now();
        match self {
            Self::Timed(command) => run(command).map(|()| Some(started.elapsed())),
            Self::SelfTimed(command) => {
                Ok(Some(Duration::from_secs_f64(number_from(command)? / 1000.0)))
            }
            Self::Missing => Ok(None),
        }
    }
}

pub fn run(command: &mut Command) -> io::Result<()> {
    let status = command.status()?;
    if status.success() || status.code() == Some(PLANNED_FAILURE) {
        Ok(())
    } else {
        Err(io::Error::other(format!("{command:?} ended with {status}")))
    }
}

fn number_from(command: &mut Command) -> io::Result<f64> {
    let output = command.stdout(Stdio::piped()).stderr(Stdio::inherit()).output()?;
    let number = String::from_utf8_lossy(&output.stdout).trim().parse();
    number.map_err(|_| io::Error::other(format!("{command:?} gave no number")))
}

pub fn find(program: impl AsRef<Path>) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|directory| directory.join(&program))
        .find(|path| path.is_file())
}

/// Runs a program and gives its peak in KB. A child's count starts from its parent's size, so this
/// is done in a fresh, small process.
pub fn peak_of(argv: &[String]) -> io::Result<i64> {
    let (program, arguments) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    run(Command::new(program).args(arguments).stdout(Stdio::null()))?;
    Ok(getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss())
}
