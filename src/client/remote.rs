//! Calls that run in a daemon. A one-shot command gets this process's standard input and signals.

use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags};
use nix::sys::signal::Signal;

use super::answer::{Answer, Observer, Source, answer_without_daemon};
use super::connect::is_stalled;
use super::error::ClientError;
use super::{lost, receive, reply_timeout, send};
use crate::failure::Failure;
use crate::options::{Op, OsText, Settings};

use crate::protocol::wire::Wire;
use crate::protocol::{FollowUp, Received};
use crate::sys::signals::{self, FORWARDED, Signals};
use crate::sys::{self, terminal};

/// Even with every byte escaped, a chunk fits a socket's buffer, so a stalled daemon does not block
/// the sender.
const INPUT_CHUNK: usize = 32 * 1024;

/// Once we are asked to stop, the daemon is checked this often, and has this long to show that it
/// is working.
const CHECK_EVERY: Duration = Duration::from_secs(1);
const CHECK_TIMEOUT: Duration = Duration::from_secs(3);

/// A second TERM ends the command's processes in less than this time.
const LAST_REPLY_TIMEOUT: Duration = Duration::from_secs(8);

pub fn call(
    mut op: Op,
    settings: &Settings,
    observer: &mut dyn Observer,
) -> Result<Answer, Failure> {
    if let Op::Run(run) = &mut op {
        // Reading a terminal from a background job would suspend this process with SIGTTIN.
        run.stdin = !terminal::is_in_background(io::stdin());
    }
    let Some(mut wire) = send(&op, settings)? else { return answer_without_daemon(&op, settings) };
    if let Op::Run(run) = &op {
        return follow_command(wire, run.stdin, settings, observer);
    }
    let timeout = reply_timeout(&op);
    let sent = Instant::now();
    loop {
        let mut message =
            receive(&mut wire, timeout.map(|timeout| timeout.saturating_sub(sent.elapsed())))?;
        if let Some(reply) = message.take_answer(settings) {
            return Ok(Answer {
                details: message.details,
                ..Answer::new(reply?, Source::Daemon(wire))
            });
        }
    }
}

/// Relays input and signals to a running command until its reply comes. Input is copied and never
/// passed as a descriptor, because a sandbox could use a descriptor to reopen the file.
fn follow_command(
    mut wire: Wire,
    mut wants_input: bool,
    settings: &Settings,
    observer: &mut dyn Observer,
) -> Result<Answer, Failure> {
    let stdin = io::stdin();
    let mut signals = Signals::catch(FORWARDED).map_err(Failure::cannot("catch signals"))?;
    let mut was_interrupted = false;
    let mut stopping = None::<Stopping>;
    let (answer, details) = 'call: loop {
        while let Some(mut message) = wire.try_receive::<Received>().map_err(lost)? {
            if let Some(answer) = message.take_answer(settings) {
                break 'call (answer, message.details);
            }
            wants_input |= message.input_taken;
            if let Some(notice) = message.take_notice(settings) {
                observer.notice(&notice);
            }
        }
        let next_check = stopping.as_mut().map(|stopping| stopping.check(settings)).transpose()?;
        let next_tick = observer.tick(&mut || None).into_iter().chain(next_check).min();
        let mut fds = [wire.as_fd(), signals.as_fd(), stdin.as_fd()]
            .map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        sys::wait(&mut fds[..2 + usize::from(wants_input)], next_tick);
        let has_input = wants_input && sys::is_ready(&fds[2]);
        let input = if has_input { read_input() } else { None };
        wants_input &= input.is_none();
        let received = signals.take();
        was_interrupted |= received.iter().any(signals::Received::is_ctrl_c);
        for received in
            received.iter().filter(|received| signals::STOPPING.contains(&received.signal))
        {
            stopping.get_or_insert_with(|| Stopping::new(received.signal)).note(received.signal);
        }
        let passed_on = received.into_iter().map(|received| Some(received.signal.to_string()));
        for follow_up in
            passed_on.map(|signal| FollowUp { signal, ..FollowUp::default() }).chain(input)
        {
            // A send fails if the command has just ended, and then its reply is waiting to be read.
            let _ = wire.send(&follow_up);
        }
    };
    Ok(Answer { was_interrupted, details, ..Answer::new(answer?, Source::Daemon(wire)) })
}

/// A signal has asked us to stop. The command may take its time over that, or ignore it, but a
/// daemon that cannot pass the signal on must not keep us waiting.
struct Stopping {
    signal: Signal,
    next_check: Instant,
    first_term: Option<Instant>,
    give_up_at: Option<Instant>,
}

impl Stopping {
    fn new(signal: Signal) -> Self {
        Self {
            signal,
            next_check: Instant::now() + CHECK_EVERY,
            first_term: None,
            give_up_at: None,
        }
    }

    fn note(&mut self, signal: Signal) {
        if signal == Signal::SIGTERM
            && self.first_term.get_or_insert_with(Instant::now).elapsed() > CHECK_EVERY
        {
            self.give_up_at.get_or_insert(Instant::now() + LAST_REPLY_TIMEOUT);
        }
    }

    /// Returns when to check again.
    fn check(&mut self, settings: &Settings) -> Result<Instant, Failure> {
        let now = Instant::now();
        let signal = self.signal;
        if now >= self.next_check {
            if self.give_up_at.is_some_and(|time| now >= time)
                || is_stalled(&settings.target, CHECK_TIMEOUT)
            {
                return Err(ClientError::Stalled(signal).into());
            }
            self.next_check = Instant::now() + CHECK_EVERY;
        }
        Ok(self.next_check)
    }
}

fn read_input() -> Option<FollowUp> {
    let mut chunk = vec![0; INPUT_CHUNK];
    match nix::unistd::read(io::stdin(), &mut chunk) {
        Err(Errno::EINTR | Errno::EAGAIN) => None,
        Ok(0) | Err(_) => Some(FollowUp { input_end: true, ..FollowUp::default() }),
        Ok(read) => Some(FollowUp {
            input: Some(OsText::from_bytes(&chunk[..read])),
            ..FollowUp::default()
        }),
    }
}
