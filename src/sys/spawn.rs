//! Starting a command without any socket.
//!
//! For a command with a step before `exec`, the standard library forks and hears of a failure
//! through a pair of sockets. A sandbox may forbid those, and bash needs none.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::unistd::{ForkResult, Pid, fork};

/// Whether any command has been given a step. A `Command` does not tell.
static HAS_STEPS: AtomicBool = AtomicBool::new(false);

/// Has the child run `step` before it becomes the program.
///
/// # Safety
///
/// As for [`CommandExt::pre_exec`].
pub(super) unsafe fn before_exec(
    command: &mut Command,
    step: impl FnMut() -> io::Result<()> + Send + Sync + 'static,
) {
    HAS_STEPS.store(true, Ordering::Relaxed);
    // SAFETY: the caller vouches for the step.
    unsafe { command.pre_exec(step) };
}

/// Starts `command`, which the caller must reap. Call it before this process starts any thread.
pub(super) fn spawn(command: &mut Command) -> io::Result<Pid> {
    if !HAS_STEPS.load(Ordering::Relaxed) {
        return command.spawn().map(|child| pid_of(&child));
    }
    let (mut reader, mut writer) = io::pipe()?;
    // SAFETY: there is no other thread whose locks the child could wait for, and it ends in `exec`
    // or `_exit`.
    let ForkResult::Parent { child } = unsafe { fork() }? else {
        let code = command.exec().raw_os_error().unwrap_or(libc::EINVAL);
        let _ = writer.write_all(&code.to_ne_bytes());
        // SAFETY: this runs none of the parent's exit handlers.
        unsafe { libc::_exit(1) }
    };
    drop(writer);
    // A successful `exec` closes the pipe with nothing in it.
    let mut code = [0; size_of::<i32>()];
    if reader.read_exact(&mut code).is_err() {
        return Ok(child);
    }
    let _ = nix::sys::wait::waitpid(child, None);
    Err(io::Error::from_raw_os_error(i32::from_ne_bytes(code)))
}

pub fn pid_of(child: &std::process::Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}
