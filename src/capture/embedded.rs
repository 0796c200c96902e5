//! The pipeline as the public library offers it.

use std::fs::{File, Metadata};

use super::{Pipeline, Replay, read_stored, unobserved};
use crate::command::CommandLine;
use crate::options::Settings;
use crate::output::{Context, Exit, Hints, Limits, Outcome, ReadAt, Reply, Saved, Spill};
use crate::term::Newline;

/// Turns the bytes that a command writes into a [`Reply`], as `tailcap -c` does, in bounded memory.
///
/// It removes colour and other terminal sequences, keeps the last frame of a progress bar, and cuts
/// the text to the [`Limits`]. The [`Spill`] gets the cleaned text.
///
/// ```
/// use tailcap::{Capture, Limits, NoSpill};
///
/// let mut capture = Capture::new(Limits::default(), NoSpill);
/// capture.push(b"\x1b[32mok\x1b[0m\n 50%\r100%\n");
/// assert_eq!(capture.finish(0).output(), "ok\n100%\n");
/// ```
pub struct Capture<S> {
    pipeline: Pipeline<Reopened<S>>,
    settings: Settings,
}

impl<S: Spill> Capture<S> {
    /// Starts to capture one command's output.
    pub fn new(limits: Limits, spill: S) -> Self {
        let settings = Settings {
            limits: Limits { hints: Hints::Coreutils, ..limits },
            ..Settings::default()
        };
        let pipeline = Pipeline::new(
            &settings,
            None,
            Reopened { spill, len: 0 },
            settings.size,
            Newline::Bare,
        );
        Self { pipeline, settings }
    }

    /// Names the shell command whose output this is. With [`Keep::Digest`](crate::Keep::Digest),
    /// that helps to tell a log from data: what `cat` or `grep` prints is never taken for a log.
    #[must_use]
    pub fn of_command(mut self, command: &str) -> Self {
        self.pipeline.set_command(CommandLine::of_script(command), None);
        self
    }

    /// Adds the next bytes of the output. They may be split anywhere.
    pub fn push(&mut self, bytes: &[u8]) {
        self.pipeline.feed(bytes, unobserved);
    }

    /// Ends the output of a command that exited with `status`, and makes the reply.
    ///
    /// If the command failed and its output was cut, notes quote the first errors from the hidden
    /// part. To find them, the file that the spill names is read, so the spill should not buffer
    /// its writes.
    pub fn finish(mut self, status: u8) -> Reply {
        self.pipeline.finish(unobserved);
        self.pipeline.reply(&self.settings, Context::of(Outcome::exited(Exit::Code(status))))
    }
}

/// A caller's spill, which is read back by opening the file that it names.
struct Reopened<S> {
    spill: S,
    /// How many bytes it has been given.
    len: u64,
}

impl<S: Spill> Spill for Reopened<S> {
    fn append(&mut self, bytes: &[u8]) {
        self.len += bytes.len() as u64;
        self.spill.append(bytes);
    }

    fn saved(&self) -> Saved {
        self.spill.saved()
    }

    fn is_off(&self) -> bool {
        self.spill.is_off()
    }
}

impl<S: Spill> ReadAt for Reopened<S> {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> usize {
        // A path may also name a FIFO, or a file that holds more than this output.
        let saved = self.saved();
        let stored = saved.path().and_then(|path| Some((path, path.metadata().ok()?)));
        let stored =
            stored.filter(|(_, metadata)| metadata.is_file() && metadata.len() <= self.len);
        let read = |(path, metadata): (_, Metadata)| {
            Some(read_stored(&File::open(path).ok()?, metadata.len(), offset, buffer))
        };
        stored.and_then(read).unwrap_or(0)
    }
}

impl<S: Spill> Replay for Reopened<S> {}
