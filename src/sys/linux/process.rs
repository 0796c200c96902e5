//! Settings of this process and of its children that only Linux has, or has in this form.

use nix::sys::prctl;
use nix::sys::signal::Signal;

/// Makes this process a subreaper: orphaned descendants become its children, so `setsid` cannot
/// hide them. Returns false if the kernel or a system call filter refuses.
pub fn adopt_orphans() -> bool {
    prctl::set_child_subreaper(true).is_ok()
}

/// Asks the kernel to send this process TERM when its parent ends.
pub fn end_with_parent() {
    let _ = prctl::set_pdeathsig(Signal::SIGTERM);
}

/// Closes what the caller left open above standard error. Call it before opening anything.
pub fn close_inherited_descriptors() {
    /// The descriptors that are tried where neither the kernel nor `/proc` helps.
    const USUAL: std::ops::Range<i32> = 0..1024;
    // SAFETY: nothing in this process owns a descriptor above 2 yet.
    if unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) } == 0 {
        return;
    }
    let open: Vec<i32> = match std::fs::read_dir("/proc/self/fd") {
        Ok(entries) => {
            entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
        }
        Err(_) => USUAL.collect(),
    };
    for fd in open.into_iter().filter(|fd| *fd > 2) {
        // SAFETY: as above.
        unsafe { libc::close(fd) };
    }
}

/// Reads the umask from /proc. The system call can read it only by changing it, which would affect
/// other threads.
pub fn current_umask() -> Option<u32> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    u32::from_str_radix(status.lines().find_map(|line| line.strip_prefix("Umask:"))?.trim(), 8).ok()
}

/// Makes the child that `start` starts the kernel's first choice when memory runs out, ahead of its
/// supervisors. It inherits the score, since to set it in the child would take a slower way to
/// start.
pub fn prefer_for_oom_kill<T>(start: impl FnOnce() -> T) -> T {
    const SCORE: &str = "/proc/self/oom_score_adj";
    let own = std::fs::read(SCORE).and_then(|own| std::fs::write(SCORE, "1000").map(|()| own));
    let started = start();
    let _ = own.and_then(|own| std::fs::write(SCORE, own));
    started
}

/// Makes all threads allocate from one heap. glibc otherwise reserves 64MB of addresses for each of
/// several threads, which soon uses up a `ulimit -v`.
pub fn share_one_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: this only sets a number in the allocator.
    let _ = unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
}

/// Makes the allocator map each large block by itself, so that it grows in place and is given back
/// when freed. Once one has been freed, glibc otherwise puts the next ones on its heap, where a
/// large reply leaves holes.
pub fn map_large_blocks() {
    #[cfg(target_env = "gnu")]
    for (parameter, bytes) in [(libc::M_MMAP_THRESHOLD, 1 << 20), (libc::M_TRIM_THRESHOLD, 2 << 20)]
    {
        // SAFETY: this only sets a number in the allocator.
        let _ = unsafe { libc::mallopt(parameter, bytes) };
    }
}

/// Restricts lookups to `/etc/passwd`, `/etc/hosts` and DNS. Any other source is a shared library,
/// and loading one crashes a statically linked program. This is needed because libraries look the
/// user up when `HOME` is not set.
pub fn use_local_accounts_only() {
    #[cfg(target_env = "gnu")]
    {
        unsafe extern "C" {
            fn __nss_configure_lookup(
                database: *const libc::c_char,
                services: *const libc::c_char,
            ) -> libc::c_int;
        }
        static ONCE: std::sync::Once = std::sync::Once::new();
        ONCE.call_once(|| {
            for (database, sources) in [(c"passwd", c"files"), (c"hosts", c"files dns")] {
                // SAFETY: both strings end in NUL, and the first call comes before any thread is
                // started.
                unsafe { __nss_configure_lookup(database.as_ptr(), sources.as_ptr()) };
            }
        });
    }
}
