//! The pipe through which a session's shell reports its state. The reports hold secrets, so no file
//! ever does.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::sys::stat::Mode;
use nix::unistd::{Pid, mkfifo};
use tempfile::TempPath;
use tokio::io::unix::AsyncFd;

use crate::session::marks::ReportPart;
use crate::session::state::{LONGEST_REPORT, Reports, ShellState};
use crate::sys;
use crate::sys::channel::{Stop, read_available};

/// The keeper's hold on the pipe. The shell and the daemon each open it by its path, so that no
/// command inherits it.
pub struct ReportPipe {
    pub path: String,
    _reader: OwnedFd,
    _name: Option<TempPath>,
}

impl ReportPipe {
    pub fn new() -> io::Result<Self> {
        let reader = OwnedFd::from(io::pipe()?.0);
        if let Some(path) = sys::descriptor_path(Pid::this(), reader.as_raw_fd()) {
            return Ok(Self { path, _reader: reader, _name: None });
        }
        let make_in = |directory: PathBuf| {
            let make = |path: &Path| Ok(mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR)?);
            tempfile::Builder::new().prefix("tailcap-reports-").make_in(directory, make)
        };
        let runtime =
            std::env::var_os("XDG_RUNTIME_DIR").map_or_else(std::env::temp_dir, PathBuf::from);
        let name = make_in(runtime).or_else(|_| make_in("/tmp".into()))?.into_temp_path();
        Ok(Self {
            path: name.display().to_string(),
            _reader: open(&name)?.into(),
            _name: Some(name),
        })
    }
}

/// It is opened for writing too, so that it does not report its end between two reports.
fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path)
}

/// The daemon's end.
#[derive(Default)]
pub struct ReportReader {
    /// `None` for a shell behind `--via`, whose reports come through its terminal.
    pipe: Option<AsyncFd<File>>,
    unfinished: Vec<u8>,
    states: States,
}

#[derive(Default)]
struct States {
    reports: Reports,
    /// The state that the shell started with, and the one that it reported last.
    first: Option<ShellState>,
    latest: ShellState,
    /// There can be several, because several commands can be typed at once.
    untaken: Vec<ShellState>,
}

impl States {
    fn read_some(&mut self, pipe: &File) -> Stop {
        let mut buffer = vec![0; 64 << 10];
        let (bytes, stop) = read_available(pipe, &mut buffer);
        for state in self.reports.push(bytes) {
            self.add(state);
        }
        stop
    }

    fn add(&mut self, state: ShellState) {
        const MOST_UNTAKEN: usize = 16;
        self.first.get_or_insert_with(|| state.clone());
        self.latest = state.clone();
        self.untaken.push(state);
        self.untaken.drain(..self.untaken.len().saturating_sub(MOST_UNTAKEN));
    }
}

impl ReportReader {
    pub fn open(path: &str) -> io::Result<Self> {
        Ok(Self { pipe: Some(sys::watch_in_runtime(open(path.as_ref())?)?), ..Self::default() })
    }

    pub fn push(&mut self, part: ReportPart) {
        match part {
            ReportPart::First(text) => self.unfinished = text.into(),
            ReportPart::Next(_) if self.unfinished.len() > LONGEST_REPORT => {}
            ReportPart::Next(text) => self.unfinished.extend(text),
            ReportPart::End => {
                if let Some(state) = ShellState::parse_words(&std::mem::take(&mut self.unfinished))
                {
                    self.states.add(state);
                }
            }
        }
    }

    /// Reads reports as they come, since the shell waits while the pipe is full. Safe to cancel.
    pub async fn keep_reading(&mut self) {
        let Some(pipe) = &self.pipe else { return };
        while let Ok(mut ready) = pipe.readable().await {
            if self.states.read_some(pipe.get_ref()) != Stop::BufferFull {
                ready.clear_ready();
            }
            tokio::task::yield_now().await;
        }
    }

    /// The states that have been reported since the last call.
    pub fn take_new(&mut self) -> Vec<ShellState> {
        if let Some(pipe) = &self.pipe {
            self.states.read_some(pipe.get_ref());
        }
        std::mem::take(&mut self.states.untaken)
    }

    pub fn latest(&self) -> &ShellState {
        &self.states.latest
    }

    /// The commands that bring a new shell to where this one was. `None` if it never got anywhere.
    pub fn commands_to_restore(&self) -> Option<String> {
        Some(self.latest().commands_from(self.states.first.as_ref()?))
    }
}
