//! `session attach`: a person's terminal joined to a session, and reset afterwards.

use std::io::ErrorKind::{ConnectionReset, UnexpectedEof};
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags};
use nix::sys::signal::Signal;

use crate::cli::error::UsageError;
use crate::cli::flags::Call;
use crate::cli::print;
use crate::client::{self, lost};
use crate::config::Flags;
use crate::failure::Failure;
use crate::options::{AttachRequest, Op, OsText, Settings};
use crate::output::Exit;
use crate::protocol::wire::Wire;
use crate::protocol::{FollowUp, Received};
use crate::run::environment;
use crate::sys;
use crate::sys::signals::{FORWARDED, Signals};
use crate::sys::terminal::{self, RawMode};
use crate::term::Key;
use crate::text::quote;

const CTRL_C: u8 = 3;

/// Moves the cursor to the bottom row, so that newlines then push the user's screen into their
/// scrollback.
const MAKE_ROOM: &str = "\x1b[999;1H";

/// Undoes what a program in the session may have set: the alternate screen, the scroll region,
/// colours, the character set, a hidden cursor, and the modes of keys, mouse, focus and paste.
const RESET_TERMINAL: &str = "\x18\x1b[?1049l\x1b[r\x1b[0m\x1b(B\x0f\x1b[?25h\x1b[0 \
    q\x1b[?1l\x1b>\x1b[4l\x1b[?6l\x1b[?7h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[?2026l\x1b[>4;0m\x1b[999;1H\r\n";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    call: Call<AttachRequest>,
    /// The key that leaves the session running
    #[arg(long, value_name = "KEY", default_value = "C-]")]
    detach_key: String,
}

struct Viewer {
    read_only: bool,
    detach_key: String,
    detach_bytes: Vec<u8>,
}

enum DetachReason {
    Detached,
    SessionEnded,
    Signalled(Signal),
}

pub fn run(Arguments { call, detach_key }: Arguments, leading: Flags) -> Result<u8, Failure> {
    let detach_bytes = detach_key.parse::<Key>()?.bytes(false);
    let viewer = Viewer { read_only: call.request.read_only, detach_key, detach_bytes };
    attach(&call.request, &viewer, &call.settings(leading)?)
}

fn attach(request: &AttachRequest, viewer: &Viewer, settings: &Settings) -> Result<u8, Failure> {
    let name = request.name.as_str();
    // Inside `tailcap -c` the input may be the user's terminal, but the output goes to a different
    // one.
    let terminal_of = |fd: BorrowedFd| nix::unistd::ttyname(fd).ok();
    if !io::stdin().is_terminal()
        || terminal_of(io::stdin().as_fd()) != terminal_of(io::stdout().as_fd())
    {
        let screen = settings.limits.hints.session("screen", name, ["", ""]);
        return Err(UsageError::AttachWithoutTerminal { screen }.into());
    }
    if std::env::var_os(environment::SESSION).is_some_and(|own| own == *name) {
        return Err(UsageError::AttachFromInside.into());
    }
    let op = Op::Attach(request.clone());
    let Some(mut wire) = client::send(&op, settings)? else {
        return client::answer_without_daemon(&op, settings).map(|_| 0);
    };
    let first = client::receive(&mut wire, client::reply_timeout(&op))?;
    if let Some(failure) = first.error {
        return Err(failure);
    }
    let caught = FORWARDED.into_iter().chain([Signal::SIGWINCH]);
    let mut signals = Signals::catch(caught).map_err(Failure::cannot("catch signals"))?;
    let name = quote(name);
    print::to_stderr(&format!("[Attached to session {name}. {} detaches.]\n", viewer.detach_key));

    let raw_mode = RawMode::enter().map_err(Failure::cannot("put the terminal into raw mode"))?;
    let rows = terminal::size(io::stdin()).unwrap_or_default().rows;
    let opening = [
        MAKE_ROOM.as_bytes(),
        &b"\n".repeat(rows.into()),
        first.terminal.unwrap_or_default().as_bytes(),
    ]
    .concat();
    let reason = print::write_all(&opening).and_then(|()| relay(&mut wire, &mut signals, viewer));
    // This fails only when the terminal is gone.
    let _ = print::write_all(RESET_TERMINAL.as_bytes());
    drop(raw_mode);

    let (status, words) = match reason.map_err(lost)? {
        DetachReason::Detached => (0, format!("Detached; session {name} goes on.")),
        DetachReason::SessionEnded => (0, format!("Session {name} has ended.")),
        DetachReason::Signalled(signal) => {
            (Exit::Signal(signal as u8).status(), format!("Detached by {signal}."))
        }
    };
    print::to_stderr(&format!("[{words}]\n"));
    Ok(status)
}

fn relay(wire: &mut Wire, signals: &mut Signals, viewer: &Viewer) -> io::Result<DetachReason> {
    /// The most messages shown before the keyboard is checked, so that a flood of output cannot
    /// block keys.
    const MESSAGES_PER_TURN: usize = 4;
    let stdin = io::stdin();
    let mut keys = [0; 2048];
    let mut is_resized = true;
    loop {
        let mut shown = 0;
        while shown < MESSAGES_PER_TURN {
            match wire.try_receive::<Received>() {
                Ok(Some(message)) => {
                    print::write_all(message.terminal.unwrap_or_default().as_bytes())?
                }
                Ok(None) => break,
                // The daemon closes the connection when the session ends, perhaps with our keys
                // unread.
                Err(error) if matches!(error.kind(), UnexpectedEof | ConnectionReset) => {
                    return Ok(DetachReason::SessionEnded);
                }
                Err(error) => return Err(error),
            }
            shown += 1;
        }
        // A failed send means that the session has ended. The next receive detects that.
        if std::mem::take(&mut is_resized) {
            let _ = wire.send(&FollowUp {
                resize: terminal::size(&stdin).map(|size| size.to_string()),
                ..FollowUp::default()
            });
        }
        let mut fds = [stdin.as_fd(), signals.as_fd(), wire.as_fd()]
            .map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        sys::wait(&mut fds, (shown == MESSAGES_PER_TURN).then(std::time::Instant::now));
        let has_keys = sys::is_ready(&fds[0]);
        for received in signals.take() {
            if received.signal != Signal::SIGWINCH {
                return Ok(DetachReason::Signalled(received.signal));
            }
            is_resized = true;
        }
        if !has_keys {
            continue;
        }
        let typed = match nix::unistd::read(&stdin, &mut keys) {
            Err(Errno::EINTR | Errno::EAGAIN) => continue,
            Ok(0) | Err(_) => return Ok(DetachReason::Detached),
            Ok(read) => &keys[..read],
        };
        let detach_at = memchr::memmem::find(typed, &viewer.detach_bytes);
        if !viewer.read_only {
            let input = Some(OsText::from_bytes(&typed[..detach_at.unwrap_or(typed.len())]));
            let _ = wire.send(&FollowUp { input, ..FollowUp::default() });
        }
        if detach_at.is_some() || (viewer.read_only && typed.contains(&CTRL_C)) {
            return Ok(DetachReason::Detached);
        }
    }
}
