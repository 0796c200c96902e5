//! The only writers of standard output and error.

use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags};

use crate::failure::Failure;
use crate::output::Reply;

pub fn reply(reply: &Reply, json: bool) -> Result<(), Failure> {
    if json { as_json(reply) } else { document(&reply.to_string()) }
}

pub fn as_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    document(&json_line(value)?)
}

pub fn json_line(value: &impl serde::Serialize) -> Result<String, Failure> {
    let line = crate::protocol::wire::encode(value).map_err(Failure::cannot("write JSON"))?;
    String::from_utf8(line).map_err(io::Error::other).map_err(Failure::cannot("write JSON"))
}

/// Prints a reply that can be had again. Returns false if the reader left without taking any of it.
pub fn offer(text: &str) -> Result<bool, Failure> {
    /// A reader that has done nothing for this long is taken to be one that reads after we exit.
    const READER_TIMEOUT: Duration = Duration::from_millis(250);
    let mut rest = text.as_bytes();
    allow_closed_pipe(write_from(&mut rest))?;
    Ok(match text.len() - rest.len() {
        0 => text.is_empty(),
        written => !crate::sys::pipe::is_left_unread(io::stdout().as_fd(), written, READER_TIMEOUT),
    })
}

/// Prints text of tailcap's own whose size does not depend on any command, such as help,
/// completions and reports.
pub fn document(text: &str) -> Result<(), Failure> {
    allow_closed_pipe(write_all(text.as_bytes()))
}

fn allow_closed_pipe(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        // The reader closed the pipe, as `head` does once it has enough. That is not an error.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.map_err(Failure::cannot("write to standard output")),
    }
}

/// Writes to standard output, and waits whenever it is full: some agents make it a non-blocking
/// socket.
pub fn write_all(mut bytes: &[u8]) -> io::Result<()> {
    write_from(&mut bytes)
}

/// Leaves in `bytes` what could not be written.
fn write_from(bytes: &mut &[u8]) -> io::Result<()> {
    let stdout = io::stdout();
    while !bytes.is_empty() {
        match nix::unistd::write(&stdout, bytes) {
            Ok(written) => *bytes = &bytes[written..],
            Err(Errno::EAGAIN) => {
                crate::sys::wait(&mut [PollFd::new(stdout.as_fd(), PollFlags::POLLOUT)], None)
            }
            Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Prints a line ahead of the reply, except with `--json`, where the output must be a single
/// object.
pub fn notice(notice: &Reply, json: bool) {
    if !json {
        // If the write fails, printing the reply will fail too and report it.
        let _ = reply(notice, false);
    }
}

pub fn error(failure: Failure) {
    to_stderr(&format!("tailcap: {}\n", failure.bounded()));
}

pub fn to_stderr(text: &str) {
    // There is nowhere left to report a failure.
    let _ = io::stderr().write_all(text.as_bytes());
}
