//! Reads a command's channel into its pipeline. In a flood a second thread feeds the pipeline, so
//! that reading goes on meanwhile.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::capture::{FilePipeline, unobserved};
use crate::sys::channel::{Channel, Stop, read_available};

/// The first buffer is small, since most commands print little and a large one would cost an
/// `mmap`.
const FIRST_READ_SIZE: usize = 2048;

/// This many full reads in a row are a flood.
const FLOOD: u32 = 8;

pub struct OutputReader {
    pipeline: Arc<Mutex<FilePipeline>>,
    buffer: Vec<u8>,
    full_reads: u32,
    feeder: Option<Feeder>,
}

impl OutputReader {
    pub fn new(pipeline: FilePipeline) -> Self {
        Self {
            pipeline: Arc::new(Mutex::new(pipeline)),
            buffer: vec![0; FIRST_READ_SIZE],
            full_reads: 0,
            feeder: None,
        }
    }

    /// Reads at most one buffer's worth. Returns the number of bytes read, and why reading stopped.
    pub fn read(&mut self, channel: &Channel) -> (usize, Stop) {
        let (bytes, stop) = read_available(&channel.reader, &mut self.buffer);
        let len = bytes.len();
        match &mut self.feeder {
            _ if len == 0 => {}
            Some(feeder) => feeder.exchange(&mut self.buffer, len),
            None => lock(&self.pipeline).feed(bytes, unobserved),
        }
        self.full_reads =
            if stop == Stop::BufferFull { self.full_reads.saturating_add(1) } else { 0 };
        if self.full_reads == 1 && self.buffer.len() == FIRST_READ_SIZE {
            self.buffer = vec![0; channel.read_size()];
        } else if self.full_reads == FLOOD && self.feeder.is_none() {
            self.feeder = Feeder::start(Arc::clone(&self.pipeline));
        }
        (len, stop)
    }

    /// Returns the pipeline, once it has been fed all that has been read.
    pub fn pipeline(&mut self) -> MutexGuard<'_, FilePipeline> {
        if let Some(feeder) = &mut self.feeder {
            feeder.catch_up();
        }
        lock(&self.pipeline)
    }
}

fn lock(pipeline: &Mutex<FilePipeline>) -> MutexGuard<'_, FilePipeline> {
    pipeline.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The handle of the thread that feeds the pipeline, which ends when this is dropped. Two buffers
/// take turns, since more would not fit in the processor's cache.
struct Feeder {
    full: Sender<(Vec<u8>, usize)>,
    emptied: Receiver<Vec<u8>>,
    is_busy: bool,
}

impl Feeder {
    /// Starts the thread. Returns `None` if no thread can be started.
    fn start(pipeline: Arc<Mutex<FilePipeline>>) -> Option<Self> {
        let (full, to_feed) = channel::<(Vec<u8>, usize)>();
        let (fed, emptied) = channel();
        let feed = move || {
            for (buffer, len) in to_feed {
                lock(&pipeline).feed(&buffer[..len], unobserved);
                let _ = fed.send(buffer);
            }
        };
        std::thread::Builder::new().spawn(feed).ok().map(|_| Self { full, emptied, is_busy: false })
    }

    /// Hands over the first `len` bytes of `buffer`, and leaves another buffer in its place.
    fn exchange(&mut self, buffer: &mut Vec<u8>, len: usize) {
        let size = buffer.len();
        let _ = self.full.send((std::mem::take(buffer), len));
        *buffer = self.catch_up().unwrap_or_else(|| vec![0; size]);
        self.is_busy = true;
    }

    /// Waits for the buffer that was handed over before, if there is one.
    fn catch_up(&mut self) -> Option<Vec<u8>> {
        if std::mem::take(&mut self.is_busy) { self.emptied.recv().ok() } else { None }
    }
}
