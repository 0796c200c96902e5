//! Logs the output of background processes that outlive their call. Without a reader they would die
//! on their next write.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags};
use serde::{Deserialize, Serialize};

use crate::capture::spill_file::{self, SpillFile};
use crate::capture::{FilePipeline, MaskingState, Pipeline, unobserved};
use crate::options::{Scope, Settings, SpillConfig};
use crate::output::NotSaved;
use crate::output::notes::{CommandNote, in_log};
use crate::sys;
use crate::sys::channel::{Channel, READ_SIZE, Stop, read_available};
use crate::sys::helper::Helper;
use crate::term::Newline;

/// The pause between reads once the log is full, so that discarding a flood does not use a whole
/// processor.
const DISCARD_PAUSE: Duration = Duration::from_millis(10);

/// What the drainer is told when it starts. It comes through a pipe in place of standard error,
/// because every user can read a process's arguments.
#[derive(Serialize, Deserialize)]
struct Parameters {
    /// The call's settings, as a request would carry them.
    settings: serde_json::Map<String, serde_json::Value>,
    log: Option<PathBuf>,
    masking: MaskingState,
}

/// Starts a drainer on `channel`, and gives the path of its log or the reason why it has none.
pub fn hand_over(
    channel: Channel,
    settings: &Settings,
    masking: MaskingState,
) -> Result<PathBuf, NotSaved> {
    let created = spill_file::create(&settings.spill.dir);
    let log = created.as_ref().map(|(_, path)| path.clone()).map_err(NotSaved::clone);
    let parameters =
        Parameters { settings: settings.to_fields(Scope::Run), log: log.clone().ok(), masking };
    let mut command = Helper::Drainer.command();
    command.env_clear().stdin(channel.reader);
    if let Ok((file, _)) = created {
        command.stdout(file);
    }
    if let Err(error) = start(command, &parameters) {
        let _ = log.map(std::fs::remove_file);
        return Err(NotSaved::NoReader(sys::reason(&error)));
    }
    log
}

fn start(mut command: Command, parameters: &Parameters) -> io::Result<()> {
    let (reader, mut writer) = io::pipe()?;
    command.stderr(reader).spawn()?;
    // With our copy of its end closed, the write fails if the drainer has died.
    drop(command);
    writer.write_all(&serde_json::to_vec(parameters)?)
}

/// The drainer itself: copies standard input to standard output until no writer is left.
pub fn drain() -> io::Result<()> {
    let briefing = File::from(io::stderr().as_fd().try_clone_to_owned()?);
    let parameters: Parameters = serde_json::from_reader(BufReader::new(briefing))?;
    let settings = Settings::from_fields(&parameters.settings, Scope::Run, &SpillConfig::default());
    let settings = settings.map_err(io::Error::other)?;
    let source = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let file = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let max_bytes = settings.spill.max_bytes.min(sys::process::file_size_limit());
    let spill = parameters.log.map(|path| SpillFile::adopt(settings.spill.clone(), file, path));
    let mut log =
        spill.map(|spill| Pipeline::new(&settings, None, spill, settings.size, Newline::Bare));
    if let Some(log) = &mut log {
        log.resume_masking(&settings, parameters.masking);
    }
    let mut buffer = vec![0; READ_SIZE];
    loop {
        let (bytes, stop) = read_available(&source, &mut buffer);
        if let Some(pipeline) = &mut log {
            pipeline.feed(bytes, unobserved);
            if stop == Stop::Closed {
                pipeline.finish(unobserved);
            }
            // The result is not needed: the reply has already named the log, and a failure is
            // checked for below.
            let _ = pipeline.save();
            if stop == Stop::Closed || pipeline.spill().failure().is_some() {
                let words = last_words(pipeline, &settings);
                let _ = end_log(pipeline.spill(), &words, max_bytes);
                // Standard output shares the lock, which would keep sweeps away for as long as we
                // run.
                let _ = pipeline.spill().file().map(File::unlock);
                log = None;
            }
        } else {
            sys::wait(&mut [], Some(Instant::now() + DISCARD_PAUSE));
        }
        match stop {
            Stop::Closed => return Ok(()),
            Stop::NothingMore => {
                sys::wait(&mut [PollFd::new(source.as_fd(), PollFlags::POLLIN)], None)
            }
            Stop::BufferFull => {}
        }
    }
}

/// Where to find what clean-up has lost, and why the log ends early. Usually there is nothing to
/// say.
fn last_words(log: &mut FilePipeline, settings: &Settings) -> String {
    let hints = &settings.limits.hints;
    let loss = log.report_losses().map(|note| note.words(hints));
    let end = log.spill().failure().map(|reason| CommandNote::LogEnds(reason.clone()).words(hints));
    loss.iter().chain(&end).map(in_log).collect()
}

/// Writes the log's last words. If the log is at its size limit, this overwrites its last bytes.
fn end_log(log: &SpillFile, words: &str, max_bytes: u64) -> io::Result<()> {
    match (log.file(), max_bytes.checked_sub(words.len() as u64)) {
        (Some(file), Some(latest)) => {
            file.write_all_at(words.as_bytes(), file.metadata()?.len().min(latest))
        }
        _ => Ok(()),
    }
}
