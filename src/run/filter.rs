//! `filter`: standard input through the same clean-up and limits as a command's output.

use std::io;
use std::os::fd::AsFd;
use std::time::Instant;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags};

use crate::capture::project_secrets::ProjectSecrets;
use crate::capture::{FilePipeline, unobserved};
use crate::command::CommandLine;
use crate::failure::Failure;
use crate::options::Settings;
use crate::output::notes::CommandNote;
use crate::output::{Context, Exit, Outcome, Reply};
use crate::sys::channel::READ_SIZE;
use crate::sys::signals::{STOPPING, Signals};
use crate::sys::{self, widen_pipe};

/// Judges the input as the output of `command`, which ended with `status`. Also returns whether the
/// input was read to its end.
pub fn filter(
    command: CommandLine,
    status: u8,
    settings: &Settings,
) -> Result<(Reply, bool), Failure> {
    let started = Instant::now();
    let stdin = io::stdin();
    let timeout = settings.timeout.0;
    let deadline = timeout.and_then(|timeout| started.checked_add(timeout));
    let mut signals = Signals::catch(STOPPING).map_err(Failure::cannot("catch signals"))?;
    let secrets = ProjectSecrets::near(&[], settings).with_variables(std::env::vars_os(), settings);
    let mut pipeline = FilePipeline::to_file(settings, secrets);
    pipeline.set_command(command, std::env::current_dir().ok());
    let mut buffer = vec![0; READ_SIZE];
    widen_pipe(&stdin);
    // The descriptor is shared with our caller, so it stays blocking and is polled before each
    // read.
    let (outcome, interruption) = loop {
        let mut fds = [stdin.as_fd(), signals.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        sys::wait(&mut fds, deadline);
        let [has_input, has_signal] = fds.map(|fd| sys::is_ready(&fd));
        if has_input {
            match nix::unistd::read(&stdin, &mut buffer) {
                Ok(0) => break (Outcome::exited(Exit::Code(status)), None),
                Ok(read) => pipeline.feed(&buffer[..read], unobserved),
                Err(Errno::EINTR | Errno::EAGAIN) => {}
                Err(error) if pipeline.totals().1 == 0 => {
                    return Err(Failure::cannot("read standard input")(error));
                }
                Err(error) => {
                    let outcome = Outcome::exited(Exit::Code(crate::output::status::OWN_FAILURE));
                    break (outcome, Some(CommandNote::InputFailed(error.desc())));
                }
            }
        }
        if has_signal && let Some(received) = signals.take().first() {
            let outcome = Outcome::exited(Exit::Signal(received.signal as u8));
            break (outcome, Some(CommandNote::InputInterrupted(received.signal.as_str())));
        }
        if let Some(timeout) = timeout.filter(|timeout| started.elapsed() >= *timeout) {
            break (Outcome::timed_out(), Some(CommandNote::InputTimedOut(timeout)));
        }
    };
    pipeline.finish(unobserved);
    let is_read_to_end = interruption.is_none();
    let context =
        Context { outcome: outcome.after(started.elapsed()), ..Context::with_notes(interruption) };
    Ok((pipeline.reply(settings, context), is_read_to_end))
}
