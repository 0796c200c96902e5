//! Signals as events on a descriptor, and their names.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use nix::sys::signal::{SigSet, Signal};
use signal_hook::SigId;

use crate::text::BadValue;

/// The signals that are passed on to a command.
pub const FORWARDED: [Signal; 6] = [
    Signal::SIGTERM,
    Signal::SIGINT,
    Signal::SIGHUP,
    Signal::SIGQUIT,
    Signal::SIGUSR1,
    Signal::SIGUSR2,
];

/// The signals that ask a program to stop.
pub const STOPPING: [Signal; 4] =
    [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP, Signal::SIGQUIT];

/// signal-hook's iterator is not used, since it wakes its reader with `send`, which sandboxes
/// forbid.
pub struct Signals {
    /// Gets a byte for each signal.
    wake_ups: PipeReader,
    /// Has the [`Received::bit`] of each signal that has not been taken.
    pending: Arc<AtomicU64>,
    handlers: Vec<SigId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Received {
    pub signal: Signal,
    /// Whether a key at the terminal sent it, in which case our whole process group has received it
    /// already.
    pub from_keyboard: bool,
}

impl Received {
    pub fn is_ctrl_c(&self) -> bool {
        self.from_keyboard && self.signal == Signal::SIGINT
    }

    fn bit(self) -> u64 {
        1 << (2 * self.signal as u32 + u32::from(self.from_keyboard))
    }
}

impl Signals {
    /// Catches `wanted`, except for signals that were ignored when we started. Those must stay
    /// ignored in our children, as `nohup` expects.
    pub fn catch(wanted: impl IntoIterator<Item = Signal>) -> io::Result<Self> {
        let (wake_ups, waker) = io::pipe()?;
        super::set_nonblocking(&wake_ups)?;
        super::set_nonblocking(&waker)?;
        let waker = Arc::new(waker);
        let mut signals = Self { wake_ups, pending: Arc::default(), handlers: Vec::new() };
        for signal in
            wanted.into_iter().filter(|signal| *signal == Signal::SIGCHLD || !is_ignored(*signal))
        {
            let pending = Arc::clone(&signals.pending);
            let waker = Arc::clone(&waker);
            let handler = move |info: &libc::siginfo_t| {
                let has_key = matches!(signal, Signal::SIGINT | Signal::SIGQUIT);
                let from_keyboard = has_key && super::os::is_sent_by_terminal(info);
                pending.fetch_or(Received { signal, from_keyboard }.bit(), Ordering::SeqCst);
                // A full pipe wakes its reader all the same.
                let _ = nix::unistd::write(&*waker, b"!");
            };
            // SAFETY: the handler changes an atomic and calls `write`, which a signal handler may
            // do.
            let id = unsafe { signal_hook_registry::register_sigaction(signal as i32, handler) }?;
            signals.handlers.push(id);
        }
        // If the caller left CHLD blocked, we would never learn that the command has exited.
        SigSet::from(Signal::SIGCHLD).thread_unblock()?;
        Ok(signals)
    }

    pub fn take(&mut self) -> Vec<Received> {
        // This comes first, so that a signal which arrives in between leaves its byte for the next
        // wait.
        let _ = self.wake_ups.read(&mut [0; 1024]);
        let pending = self.pending.swap(0, Ordering::SeqCst);
        let all = Signal::iterator().flat_map(|signal| {
            [true, false].map(|from_keyboard| Received { signal, from_keyboard })
        });
        all.filter(|received| pending & received.bit() != 0).collect()
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.wake_ups.as_fd()
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        for id in self.handlers.drain(..) {
            signal_hook::low_level::unregister(id);
        }
    }
}

/// From now on, a stopping signal ends this process after a short delay. This is for printing the
/// reply: TERM must work even if the reader has stalled, but a late duplicate of a signal that was
/// already forwarded must not cut the reply off.
pub fn exit_soon_on_stop_signal() {
    const SECONDS: u32 = 2;
    for signal in STOPPING.into_iter().filter(|signal| !is_ignored(*signal)) {
        // SAFETY: `alarm` may be called in a signal handler.
        let _ =
            unsafe { signal_hook::low_level::register(signal as i32, || _ = libc::alarm(SECONDS)) };
    }
}

/// Whether SIGPIPE was ignored when we started, as it is in systemd services.
static WAS_PIPE_IGNORED: AtomicBool = AtomicBool::new(false);

/// Ignores SIGPIPE, so that writing to a closed pipe is an error and does not kill this process.
pub fn ignore_closed_pipes() {
    // SAFETY: ignoring runs none of our code.
    let before = unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    WAS_PIPE_IGNORED.store(before == libc::SIG_IGN, Ordering::Relaxed);
}

/// Keeps SIGPIPE ignored in the child if our caller ignored it, as bash would. The standard library
/// otherwise resets it in every child.
pub fn inherit_ignored_pipe(command: &mut Command) {
    if WAS_PIPE_IGNORED.load(Ordering::Relaxed) {
        let ignore = || {
            // SAFETY: ignoring runs none of our code.
            unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
            Ok(())
        };
        // SAFETY: the closure makes one system call and neither allocates nor locks.
        unsafe { super::spawn::before_exec(command, ignore) };
    }
}

fn is_ignored(signal: Signal) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only writes the
    // old.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal as i32, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// `SIGKILL`, or `signal 34` for one without a name.
pub fn name(number: u8) -> String {
    Signal::try_from(i32::from(number))
        .map_or_else(|_| format!("signal {number}"), |signal| signal.to_string())
}

/// Reads `INT`, `sigint` or `2`.
pub fn parse(text: &str) -> Result<Signal, BadValue> {
    let name = text.trim_start_matches('-').to_ascii_uppercase();
    let signal = match name.parse::<i32>() {
        Ok(number) => Signal::try_from(number),
        Err(_) => format!("SIG{}", name.trim_start_matches("SIG")).parse(),
    };
    signal.map_err(|_| BadValue::UnknownSignal(text.to_owned()))
}
