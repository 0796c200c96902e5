//! `filter`: standard input through the same clean-up and limits as a command's output.

use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags};

use super::Failure;
use super::capture::{Capture, Shaping, unobserved};
use crate::output::{Context, Exit, Outcome, Reply, notes};
use crate::sys;
use crate::sys::channel::{READ_SIZE, widen_pipe};
use crate::sys::signals::{STOPPING, Signals};
use crate::term::{Newline, Size};

pub fn filter(shaping: &Shaping, size: Size, timeout: Option<Duration>) -> Result<Reply, Failure> {
    let (started, stdin) = (Instant::now(), io::stdin());
    let deadline = timeout.and_then(|timeout| started.checked_add(timeout));
    let mut signals = Signals::catch(STOPPING).map_err(Failure::cannot("catch signals"))?;
    let mut capture = Capture::new(shaping, size, Newline::Bare);
    let mut buffer = vec![0; READ_SIZE];
    widen_pipe(&stdin);
    // The descriptor is shared with our caller, so it stays blocking and is polled before each read.
    let (outcome, interruption) = loop {
        let mut fds = [stdin.as_fd(), signals.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        sys::wait(&mut fds, deadline);
        let [has_input, has_signal] = fds.map(|fd| sys::is_ready(&fd));
        if has_input {
            match nix::unistd::read(&stdin, &mut buffer) {
                Ok(0) => break (Outcome::exited(Exit::Code(0)), None),
                Ok(read) => capture.feed(&buffer[..read], unobserved),
                Err(Errno::EINTR | Errno::EAGAIN) => {}
                Err(error) if capture.totals().1 == 0 => {
                    return Err(Failure::cannot("read standard input")(error));
                }
                Err(error) => {
                    let outcome = Outcome::exited(Exit::Code(crate::output::status::OWN_FAILURE));
                    break (outcome, Some(error.desc().to_owned()));
                }
            }
        }
        if has_signal && let Some(received) = signals.take().first() {
            let outcome = Outcome::exited(Exit::Signal(received.signal as u8));
            break (outcome, Some(format!("tailcap got {}", received.signal)));
        }
        if let Some(timeout) = timeout.filter(|timeout| started.elapsed() >= *timeout) {
            break (Outcome::timed_out(), Some(format!("timed out after {}", notes::seconds(timeout))));
        }
    };
    capture.finish(unobserved);
    let notes = interruption.iter().map(|why| notes::stopped_reading(why)).collect();
    Ok(capture.reply(shaping, Context { outcome: outcome.after(started.elapsed()), notes }))
}
