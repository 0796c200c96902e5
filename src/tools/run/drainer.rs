//! The log of background processes that outlive their call. Without a reader they would die on
//! their next write.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags};
use serde::{Deserialize, Serialize};

use crate::output::{Spill, notes};
use crate::sys;
use crate::sys::channel::{Channel, READ_SIZE, Stop, read_available};
use crate::sys::helper::Helper;
use crate::sys::spill::{self, SpillConfig, SpillFile};
use crate::term::{Newline, Size, Transcript};

/// Once the log is full a flood is only thrown away, and need not have a whole processor for that.
const DISCARD_PAUSE: Duration = Duration::from_millis(10);

#[derive(Serialize, Deserialize)]
pub struct Orders {
    spill: SpillConfig,
    log: Option<PathBuf>,
    /// `None` for no clean-up.
    size: Option<(u16, u16)>,
}

/// Starts a drainer on `channel`, and gives the path of its log or the reason why it has none.
pub fn hand_over(channel: Channel, spill: &SpillConfig, size: Option<Size>) -> Result<PathBuf, String> {
    let created = spill::create(&spill.dir);
    let log = created.as_ref().map(|(_, path)| path.clone()).map_err(String::clone);
    let orders =
        Orders { spill: spill.clone(), log: log.clone().ok(), size: size.map(|size| (size.cols, size.rows)) };
    let mut command = Helper::Drainer.command();
    command.arg(serde_json::to_string(&orders).map_err(|error| error.to_string())?);
    command.env_clear().current_dir("/").stdin(channel.reader);
    if let Ok((file, _)) = created {
        command.stdout(file);
    }
    if let Err(error) = command.spawn() {
        let _ = log.map(std::fs::remove_file);
        return Err(format!("cannot start a process to read it: {}", sys::reason(&error)));
    }
    log
}

/// The drainer itself: copies standard input to standard output until no writer is left.
pub fn drain(orders: Orders) -> io::Result<()> {
    let source = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let file = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let max_bytes = orders.spill.max_bytes.min(sys::process::file_size_limit());
    let mut log = orders.log.map(|path| SpillFile::adopt(orders.spill, file, path));
    let mut transcript = orders.size.map(|(cols, rows)| Transcript::new(Size { cols, rows }, Newline::Bare));
    let (mut buffer, mut text) = (vec![0; READ_SIZE], Vec::new());
    loop {
        let (bytes, stop) = read_available(&source, &mut buffer);
        if let Some(open) = &mut log {
            text.clear();
            let mut keep = |final_text: &[u8]| text.extend_from_slice(final_text);
            match &mut transcript {
                Some(transcript) => {
                    transcript.feed(bytes, &mut keep);
                    if stop == Stop::Closed {
                        transcript.finish(&mut keep);
                    }
                }
                None => keep(bytes),
            }
            open.append(&text);
            open.preview(&transcript.as_ref().map(Transcript::pending).unwrap_or_default());
            if let Some(reason) = open.failure() {
                let _ = end_log(open, reason, max_bytes);
                log = None;
            }
        } else {
            sys::wait(&mut [], Some(Instant::now() + DISCARD_PAUSE));
        }
        match stop {
            Stop::Closed => return Ok(()),
            Stop::NothingMore => sys::wait(&mut [PollFd::new(source.as_fd(), PollFlags::POLLIN)], None),
            Stop::BufferFull => {}
        }
    }
}

/// Says why the log ends, over its last bytes if it is at its cap.
fn end_log(log: &SpillFile, reason: &str, max_bytes: u64) -> io::Result<()> {
    let words = notes::log_ends(reason);
    match (log.file(), max_bytes.checked_sub(words.len() as u64)) {
        (Some(file), Some(latest)) => file.write_all_at(words.as_bytes(), file.metadata()?.len().min(latest)),
        _ => Ok(()),
    }
}
