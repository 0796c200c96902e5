//! Taking in what one relay sends.

use std::io::{self, PipeWriter, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;

use nix::poll::{PollFd, PollFlags};

use super::fifos::Fifo;
use super::relay;
use crate::capture::{FilePipeline, unobserved};
use crate::mask::Secrets;
use crate::sys;
use crate::sys::channel::READ_SIZE;

pub struct Tap {
    output: Arc<Fifo>,
    reports: Fifo,
    /// The thread stops once the pipe is closed.
    reader: Option<(JoinHandle<FilePipeline>, PipeWriter)>,
}

/// How a producer's output ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Whole,
    /// The filter closed the pipe while the producer had nothing to write.
    Closed,
    /// The filter closed the pipe on a producer that had more to write.
    Cut,
    /// The whole pipeline was ended, as by a timeout.
    Interrupted,
}

pub struct Ending {
    pub end: End,
    pub status: Option<u8>,
    pub output: FilePipeline,
}

impl Tap {
    pub fn open(directory: &Path) -> io::Result<Self> {
        // A sandbox can make only regular files among its logs.
        let create = || {
            Fifo::create(directory).or_else(|error| {
                if error.kind() == io::ErrorKind::PermissionDenied {
                    Fifo::create(&std::env::temp_dir())
                } else {
                    Err(error)
                }
            })
        };
        Ok(Self { output: Arc::new(create()?), reports: create()?, reader: None })
    }

    /// The FIFOs for the output and for reports.
    pub fn paths(&self) -> [&Path; 2] {
        [&self.output.path, &self.reports.path]
    }

    pub fn start(&mut self, pipeline: FilePipeline) -> io::Result<()> {
        let (stop, stopper) = io::pipe()?;
        let fifo = self.output.clone();
        let thread = std::thread::Builder::new().spawn(move || read(&fifo, &stop, pipeline))?;
        self.reader = Some((thread, stopper));
        Ok(())
    }

    /// `None` if the pipeline did not run, or ran without its relay.
    pub fn finish(self, later_secrets: Option<&Arc<Secrets>>) -> Option<Ending> {
        let (thread, stopper) = self.reader?;
        drop(stopper);
        let mut output = thread.join().ok()?;
        let mut reports = [0; 256];
        let len = (&self.reports.file).read(&mut reports).ok()?;
        let words: Vec<_> = str::from_utf8(&reports[..len]).ok()?.split_whitespace().collect();
        // The shell reports the statuses of the producer and the relay. If a signal ends it while
        // they run, it reports the one status of an earlier command.
        let (end, status) = match words[..] {
            [relay::STARTED, relay::ENDED, status, _] => (End::Whole, status.parse().ok()),
            [relay::STARTED, relay::CLOSED, status, _] => (End::Closed, status.parse().ok()),
            [relay::STARTED, relay::CUT, status, _] => (End::Cut, status.parse().ok()),
            [relay::STARTED, ..] => (End::Interrupted, None),
            _ => return None,
        };
        output.finish(unobserved);
        if let Some(secrets) = later_secrets.filter(|later| !output.masks(later)) {
            output.mask_again(secrets, &[], unobserved);
        }
        Some(Ending { end, status, output })
    }
}

fn read(fifo: &Fifo, stop: &impl AsFd, mut pipeline: FilePipeline) -> FilePipeline {
    let mut buffer = vec![0; READ_SIZE];
    let mut feed = |most: usize| {
        let len = (&fifo.file).read(&mut buffer[..most.min(READ_SIZE)]).unwrap_or(0);
        pipeline.feed(&buffer[..len], unobserved);
        len
    };
    loop {
        let mut fds =
            [fifo.file.as_fd(), stop.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        sys::wait(&mut fds, None);
        if sys::is_ready(&fds[1]) {
            break;
        }
        feed(READ_SIZE);
    }
    // A relay that has outlived the command could go on for ever.
    let mut waiting = sys::pipe::waiting_bytes(fifo.file.as_fd());
    while let len @ 1.. = feed(waiting) {
        waiting -= len;
    }
    pipeline
}
