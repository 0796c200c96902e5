//! This process as a parent: adopting orphans, reaping, and what children inherit.

use std::io;
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::errno::Errno;
use nix::sys::prctl;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigHandler, Signal};
use nix::sys::stat::{Mode, umask};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;

use crate::output::Exit;

/// From now on orphans among our descendants become our children, so `setsid` hides nothing.
pub fn adopt_orphans() {
    // Where a filter refuses this, the tree is still followed as far as its parents live.
    let _ = prctl::set_child_subreaper(true);
}

/// Has TERM sent to us when our parent ends.
pub fn end_with_parent() {
    let _ = prctl::set_pdeathsig(Signal::SIGTERM);
}

/// Reaps one child that has ended, if there is one.
pub fn reap() -> Option<(Pid, Exit)> {
    let mut status = 0;
    // SAFETY: `status` is valid to write. nix's wrapper loses a child that a real-time signal ended.
    let pid = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) };
    let exit = if libc::WIFSIGNALED(status) {
        Exit::Signal(libc::WTERMSIG(status) as u8)
    } else {
        Exit::Code(libc::WEXITSTATUS(status) as u8)
    };
    (pid > 0).then_some((Pid::from_raw(pid), exit))
}

pub fn has_children() -> bool {
    waitid(Id::All, WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT) != Err(Errno::ECHILD)
}

pub fn pid_of(child: &std::process::Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}

/// Makes the child lead a new session whose controlling terminal is its standard input.
pub fn lead_terminal_session(command: &mut Command) {
    let lead = || {
        nix::unistd::setsid()?;
        // SAFETY: this request takes an integer and touches no memory.
        Errno::result(unsafe { libc::ioctl(0, libc::TIOCSCTTY, 0) })?;
        Ok(())
    };
    // SAFETY: the closure makes two system calls and neither allocates nor locks.
    unsafe { command.pre_exec(lead) };
}

/// Undoes what `nohup` or a shell's `&` did to the daemon, so that C-c works in what it starts.
pub fn restore_default_signals() {
    for signal in [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGHUP, Signal::SIGTERM, Signal::SIGTSTP] {
        // SAFETY: the default action runs none of our code.
        let _ = unsafe { nix::sys::signal::signal(signal, SigHandler::SigDfl) };
    }
}

/// Closes what the caller left open above standard error. Call it before opening anything.
pub fn close_inherited_descriptors() {
    let Ok(entries) = std::fs::read_dir("/proc/self/fd") else { return };
    let open: Vec<i32> =
        entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for fd in open.into_iter().filter(|fd| *fd > 2) {
        // SAFETY: nothing in this process owns a descriptor above 2 yet.
        unsafe { libc::close(fd) };
    }
}

/// Read from /proc, since the system call can only swap it, which other threads would feel.
pub fn current_umask() -> Option<u32> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    u32::from_str_radix(status.lines().find_map(|line| line.strip_prefix("Umask:"))?.trim(), 8).ok()
}

pub fn set_umask(mask: u32) {
    umask(Mode::from_bits_truncate(mask));
}

/// Sets the soft limit on open files, as far as the hard one allows, and gives the old value.
pub fn set_open_file_limit(wanted: impl FnOnce(u64) -> u64) -> io::Result<u64> {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, wanted(soft).min(hard), hard)?;
    Ok(soft)
}

/// The most that `ulimit -f` lets us write to a file. Going past it raises a fatal signal.
pub fn file_size_limit() -> u64 {
    getrlimit(Resource::RLIMIT_FSIZE).map_or(u64::MAX, |(soft, _)| soft)
}

/// Makes the child the kernel's first choice when memory runs out, ahead of its supervisors.
pub fn sacrifice_first(command: &mut Command) {
    let volunteer = || {
        let flags = nix::fcntl::OFlag::O_WRONLY | nix::fcntl::OFlag::O_CLOEXEC;
        if let Ok(file) = nix::fcntl::open(c"/proc/self/oom_score_adj", flags, Mode::empty()) {
            let _ = nix::unistd::write(file, b"1000");
        }
        Ok(())
    };
    // SAFETY: the closure makes three system calls and neither allocates nor locks.
    unsafe { command.pre_exec(volunteer) };
}

/// The listening socket that systemd passed to this very process. Call it once.
pub fn activated_socket() -> io::Result<Option<UnixListener>> {
    // SAFETY: LISTEN_PID names us, so the descriptor is open, and nothing else here owns it.
    Ok(sd_notify::listen_fds()?.next().map(|fd| unsafe { UnixListener::from_raw_fd(fd) }))
}

/// Makes the standard library use `execvp`, which hands a script with no `#!` line to the shell.
pub fn exec_like_a_shell(command: &mut Command) {
    // SAFETY: the closure does nothing.
    unsafe { command.pre_exec(|| Ok(())) };
}

/// Looks users up in `/etc/passwd` alone. Any other source is a shared library, and loading one
/// crashes a statically linked program. Libraries look the user up when `HOME` is not set.
pub fn use_local_accounts_only() {
    #[cfg(target_env = "gnu")]
    {
        unsafe extern "C" {
            fn __nss_configure_lookup(
                database: *const libc::c_char,
                services: *const libc::c_char,
            ) -> libc::c_int;
        }
        // SAFETY: both strings end in NUL, and no other thread has been started.
        unsafe { __nss_configure_lookup(c"passwd".as_ptr(), c"files".as_ptr()) };
    }
}
