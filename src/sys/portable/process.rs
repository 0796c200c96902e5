//! Settings of this process and of its children, as far as POSIX has them.

use std::sync::OnceLock;
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit};
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::{Mode, umask};
use nix::unistd::Pid;

pub use crate::sys::kernel::{map_large_blocks, share_one_heap, use_local_accounts_only};

/// Orphans always go to init.
pub fn adopt_orphans() -> bool {
    false
}

/// Sends this process TERM soon after its parent ends.
pub fn end_with_parent() {
    const CHECK_EVERY: Duration = Duration::from_millis(250);
    let parent = Pid::parent();
    // Without the thread, a worker still notices that its connection has closed.
    let _ = std::thread::Builder::new().stack_size(128 << 10).spawn(move || {
        while Pid::parent() == parent {
            std::thread::sleep(CHECK_EVERY);
        }
        kill(Pid::this(), Signal::SIGTERM)
    });
}

/// Closes what the caller left open above standard error. Call it before opening anything.
pub fn close_inherited_descriptors() {
    /// The limit can be in the billions.
    const MOST_TRIED: u64 = 1 << 16;
    let open: Vec<i32> = match std::fs::read_dir("/dev/fd") {
        Ok(entries) => {
            entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
        }
        Err(_) => {
            let limit = getrlimit(Resource::RLIMIT_NOFILE)
                .map_or(MOST_TRIED, |(soft, _)| soft.min(MOST_TRIED));
            (0..limit as i32).collect()
        }
    };
    for fd in open.into_iter().filter(|fd| *fd > 2) {
        // SAFETY: nothing in this process owns a descriptor above 2 yet.
        unsafe { libc::close(fd) };
    }
}

/// The umask can be read only by changing it. That is done once, and to a value that keeps a file
/// private if another thread makes one meanwhile.
pub fn current_umask() -> Option<u32> {
    static MASK: OnceLock<Mode> = OnceLock::new();
    let mask = MASK.get_or_init(|| {
        let mask = umask(Mode::S_IRWXG | Mode::S_IRWXO);
        umask(mask);
        mask
    });
    Some(mask.bits() as _)
}

/// The kernel cannot be told which process to end first.
pub fn prefer_for_oom_kill<T>(start: impl FnOnce() -> T) -> T {
    start()
}
