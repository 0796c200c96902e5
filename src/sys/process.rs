//! This process as a parent: adopting orphans, reaping, and what children inherit.

use std::fs::File;
use std::io;
use std::process::Command;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigHandler, Signal};
use nix::sys::stat::{FileStat, Mode, fstat, umask};
use nix::unistd::Pid;

pub use super::os::process::{
    adopt_orphans, close_inherited_descriptors, current_umask, end_with_parent, map_large_blocks,
    prefer_for_oom_kill, share_one_heap, use_local_accounts_only,
};
use super::spawn::before_exec;
pub use super::spawn::pid_of;
use crate::output::Exit;

/// Reaps one child that has ended, if there is one.
pub fn reap() -> Option<(Pid, Exit)> {
    let mut status = 0;
    // SAFETY: `status` is valid to write. nix's wrapper is not used, because it loses the status of
    // a child that a real-time signal ended.
    let pid = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) };
    let exit = if libc::WIFSIGNALED(status) {
        Exit::Signal(libc::WTERMSIG(status) as u8)
    } else {
        Exit::Code(libc::WEXITSTATUS(status) as u8)
    };
    (pid > 0).then_some((Pid::from_raw(pid), exit))
}

pub fn has_children() -> bool {
    has_ended_child(None) != Err(Errno::ECHILD)
}

/// False if every child has ended, reaped or not. Linux knows that an ended child can no longer
/// stop. Other systems may count it until it is reaped.
pub(super) fn may_have_living_children() -> bool {
    has_event(None, libc::WSTOPPED) != Err(Errno::ECHILD)
}

/// Whether this child, or any child, has ended. It is not reaped. Fails if there is no such child.
pub(super) fn has_ended_child(child: Option<Pid>) -> nix::Result<bool> {
    has_event(child, libc::WEXITED)
}

fn has_event(child: Option<Pid>, event: libc::c_int) -> nix::Result<bool> {
    let (kind, id) =
        child.map_or((libc::P_ALL, 0), |pid| (libc::P_PID, pid.as_raw().cast_unsigned()));
    // SAFETY: all zeroes is a valid `siginfo_t`, which the call only writes. nix has no wrapper on
    // macOS.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        Errno::result(libc::waitid(kind, id, &mut info, event | libc::WNOHANG | libc::WNOWAIT))?;
        Ok(info.si_pid() != 0)
    }
}

/// Makes the child lead a new session whose controlling terminal is its standard input.
pub fn lead_terminal_session(command: &mut Command) {
    let lead = || {
        nix::unistd::setsid()?;
        // SAFETY: this request takes an integer and touches no memory.
        Errno::result(unsafe { libc::ioctl(0, libc::TIOCSCTTY as _, 0) })?;
        Ok(())
    };
    // SAFETY: the closure makes two system calls and neither allocates nor locks.
    unsafe { before_exec(command, lead) };
}

/// Restores the default action of signals that `nohup` or a shell's `&` may have made the daemon
/// ignore, so that Ctrl-C works in the programs that it starts.
pub fn restore_default_signals() {
    for signal in
        [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGHUP, Signal::SIGTERM, Signal::SIGTSTP]
    {
        // SAFETY: the default action runs none of our code.
        let _ = unsafe { nix::sys::signal::signal(signal, SigHandler::SigDfl) };
    }
}

pub fn set_umask(mask: u32) {
    umask(Mode::from_bits_truncate(mask as _));
}

/// Sets the soft limit on open files, as far as the hard one allows, and gives the old value.
pub fn set_open_file_limit(wanted: impl FnOnce(u64) -> u64) -> io::Result<u64> {
    /// macOS may report no hard limit, and yet refuse more than its `OPEN_MAX`.
    const ALWAYS_ALLOWED: u64 = 10_240;
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    let wanted = wanted(soft).min(hard);
    let set = |limit| setrlimit(Resource::RLIMIT_NOFILE, limit, hard);
    set(wanted).or_else(|_| set(wanted.min(ALWAYS_ALLOWED.max(soft))))?;
    Ok(soft)
}

/// Whether a `ulimit -v` is in force.
pub fn has_address_limit() -> bool {
    getrlimit(Resource::RLIMIT_AS).is_ok_and(|(soft, _)| soft != nix::sys::resource::RLIM_INFINITY)
}

/// The most that `ulimit -f` lets us write to a file. Going past it raises a fatal signal.
pub fn file_size_limit() -> u64 {
    getrlimit(Resource::RLIMIT_FSIZE).map_or(u64::MAX, |(soft, _)| soft)
}

/// Makes the standard library use `execvp`, which hands a script with no `#!` line to the shell.
pub fn exec_like_a_shell(command: &mut Command) {
    // SAFETY: the closure does nothing.
    unsafe { before_exec(command, || Ok(())) };
}

/// Lets the child inherit `file` under the number that it has here.
pub fn pass_on(command: &mut Command, file: File) {
    let keep_open = move || Ok(fcntl(&file, FcntlArg::F_SETFD(FdFlag::empty())).map(drop)?);
    // SAFETY: the closure makes one system call and neither allocates nor locks.
    unsafe { before_exec(command, keep_open) };
}

/// Whether this process was started as agents start their shells: in a session of its own, with a
/// socket for its output. A script gives it neither.
pub fn is_detached_with_socket() -> bool {
    let is_socket = |stat: FileStat| stat.st_mode & libc::S_IFMT == libc::S_IFSOCK;
    nix::unistd::getsid(None) == Ok(Pid::this()) && fstat(io::stdout()).is_ok_and(is_socket)
}

/// Whether this process is the first in a terminal of its own.
pub fn leads_terminal_session() -> bool {
    nix::sys::termios::tcgetsid(io::stdout()) == Ok(Pid::this())
}
