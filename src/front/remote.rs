//! One-shot calls that run in a daemon, with standard input, signals and status carried.

use std::io;
use std::os::fd::AsFd;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags};

use super::config::Settings;
use super::connect::{self, lost};
use super::progress::Progress;
use super::{deliver_command, print};
use crate::daemon::protocol::{FollowUp, Op, Received, Run};
use crate::daemon::wire::Wire;
use crate::output::Reply;
use crate::sys::signals::{self, FORWARDED, Signals};
use crate::sys::{self, pty};
use crate::tools::Failure;
use crate::tools::file_request::FileRequest;
use crate::tools::os_text::OsText;

const INPUT_CHUNK: usize = 64 * 1024;

fn send(op: Op, settings: &Settings) -> Result<Wire, Failure> {
    connect::send(op, None, settings)?.ok_or_else(|| lost(io::ErrorKind::NotFound.into()))
}

pub fn file_tool(request: FileRequest, settings: &Settings) -> Result<Reply, Failure> {
    let op = Op::from(request);
    let patience = connect::patience(&op);
    let mut wire = send(op, settings)?;
    loop {
        if let Some(answer) = connect::receive(&mut wire, patience)?.take_answer(settings.shaping()) {
            return answer;
        }
    }
}

/// Input is relayed, never passed as a descriptor, through which a sandbox could reopen the file.
pub fn run(run: Run, settings: &Settings) -> Result<u8, Failure> {
    let stdin = io::stdin();
    // Reading a terminal from the background would stop us.
    let mut wants_input = !pty::is_in_background(&stdin);
    let mut wire =
        send(Op::Run(connect::with_options(Run { stdin: wants_input, ..run }, settings)), settings)?;
    let mut signals = Signals::catch(FORWARDED).map_err(Failure::cannot("catch signals"))?;
    let (mut progress, mut is_interrupted) = (Progress::new(settings), false);
    let answer = 'call: loop {
        while let Some(mut message) = wire.try_receive::<Received>().map_err(lost)? {
            if let Some(answer) = message.take_answer(settings.shaping()) {
                break 'call answer;
            }
            wants_input |= message.input_taken;
            if let Some(notice) = message.notice {
                progress.erase();
                print::notice(&Reply::received(notice, settings.limits(), false), settings.json);
            }
        }
        progress.update(|| None);
        let mut fds =
            [wire.as_fd(), signals.as_fd(), stdin.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        sys::wait(&mut fds[..2 + usize::from(wants_input)], progress.next_update);
        let input = (wants_input && sys::is_ready(&fds[2])).then(read_input).flatten();
        wants_input &= input.is_none();
        let received = signals.take();
        is_interrupted |= received.iter().any(signals::Received::is_ctrl_c);
        let passed_on = received.into_iter().map(|received| Some(received.signal.to_string()));
        for follow_up in passed_on.map(|signal| FollowUp { signal, ..FollowUp::default() }).chain(input) {
            // The command may just have ended, and then its reply is there to be read.
            let _ = wire.send(&follow_up);
        }
    };
    progress.erase();
    deliver_command(&answer?, is_interrupted, settings)
}

fn read_input() -> Option<FollowUp> {
    let mut chunk = vec![0; INPUT_CHUNK];
    match nix::unistd::read(io::stdin(), &mut chunk) {
        Err(Errno::EINTR | Errno::EAGAIN) => None,
        Ok(0) | Err(_) => Some(FollowUp { input_end: true, ..FollowUp::default() }),
        Ok(read) => Some(FollowUp { input: Some(OsText::from_bytes(&chunk[..read])), ..FollowUp::default() }),
    }
}
