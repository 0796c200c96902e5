//! Whether a process is blocked waiting for input on a given file, from what the kernel shows of
//! it.

use std::fs::{self, File};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use nix::unistd::Pid;

use super::processes::numbered_entries;
use crate::sys::FileId;
pub use crate::sys::posix::Wait;
use crate::sys::process_info::Process;

/// Only this many of a wait's descriptors are checked. A process that waits on more is a server.
const MOST_DESCRIPTORS: usize = 256;

#[cfg(target_arch = "x86_64")]
mod older {
    pub const POLL: libc::c_long = libc::SYS_poll;
    pub const SELECT: libc::c_long = libc::SYS_select;
    pub const EPOLL_WAIT: libc::c_long = libc::SYS_epoll_wait;
}

/// Newer architectures lack these calls, so they get numbers that match no call.
#[cfg(not(target_arch = "x86_64"))]
mod older {
    pub const POLL: libc::c_long = -2;
    pub const SELECT: libc::c_long = -3;
    pub const EPOLL_WAIT: libc::c_long = -4;
}

/// The file that a process has open under this descriptor.
pub fn file_of_descriptor(pid: Pid, fd: i32) -> Option<FileId> {
    fs::metadata(format!("/proc/{pid}/fd/{fd}")).ok().map(|metadata| FileId::of(&metadata))
}

/// Our own open file, in the form that [`file_of_descriptor`] gives.
pub fn own_file(file: impl AsFd) -> Option<FileId> {
    nix::sys::stat::fstat(file)
        .ok()
        .map(|found| FileId::new(found.st_dev, found.st_ino, found.st_rdev))
}

/// The processes that wait for `terminal` although [`wait_of`] cannot see it. There is no need to
/// look for any.
pub fn watchers(_terminal: impl AsFd, _processes: &[Process]) -> Vec<Pid> {
    Vec::new()
}

/// Whether the kernel shows what any process is waiting for. gVisor does not.
pub fn is_visible() -> bool {
    super::processes::can_list_processes() && std::path::Path::new("/proc/self/syscall").exists()
}

/// Returns the most certain wait, among the threads of `pid`, for a file that `is_wanted` accepts.
pub fn wait_of(pid: Pid, is_wanted: impl Fn(FileId) -> bool) -> Wait {
    let of_thread = |thread| {
        let Ok(call) = fs::read_to_string(format!("/proc/{pid}/task/{thread}/syscall")) else {
            return Wait::Unknown;
        };
        let Some((fds, has_timeout)) = awaited(pid, &call) else { return Wait::No };
        match fds.iter().any(|fd| file_of_descriptor(pid, *fd).is_some_and(&is_wanted)) {
            false => Wait::No,
            true if fds.len() == 1 && !has_timeout => Wait::Only,
            true => Wait::AmongOthers,
        }
    };
    numbered_entries(&format!("/proc/{pid}/task")).map(of_thread).max().unwrap_or(Wait::No)
}

/// The descriptors that a blocked system call waits to read, and whether it has a timeout.
fn awaited(pid: Pid, call: &str) -> Option<(Vec<i32>, bool)> {
    let mut words = call.split_ascii_whitespace();
    let number: libc::c_long = words.next()?.parse().ok()?;
    let mut arguments = [0u64; 5];
    for argument in &mut arguments {
        *argument = u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok()?;
    }
    let [first, second, third, fourth, fifth] = arguments;
    match number {
        libc::SYS_read | libc::SYS_readv | libc::SYS_splice | libc::SYS_recvfrom => {
            Some((vec![first as i32], false))
        }
        older::POLL => Some((polled(pid, first, second)?, third as i32 >= 0)),
        libc::SYS_ppoll => Some((polled(pid, first, second)?, third != 0)),
        older::SELECT | libc::SYS_pselect6 => Some((selected(pid, second, first)?, fifth != 0)),
        older::EPOLL_WAIT | libc::SYS_epoll_pwait => {
            Some((watched(pid, first)?, fourth as i32 >= 0))
        }
        libc::SYS_epoll_pwait2 => Some((watched(pid, first)?, fourth != 0)),
        _ => None,
    }
}

fn memory(pid: Pid, address: u64, len: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; len];
    File::open(format!("/proc/{pid}/mem")).ok()?.read_exact_at(&mut bytes, address).ok()?;
    Some(bytes)
}

fn polled(pid: Pid, address: u64, count: u64) -> Option<Vec<i32>> {
    let entries =
        memory(pid, address, (count as usize).min(MOST_DESCRIPTORS) * size_of::<libc::pollfd>())?;
    let for_reading = entries.as_chunks().0.iter().filter_map(|&[a, b, c, d, low, high, _, _]| {
        (i16::from_ne_bytes([low, high]) & libc::POLLIN != 0)
            .then_some(i32::from_ne_bytes([a, b, c, d]))
    });
    Some(for_reading.filter(|fd| *fd >= 0).collect())
}

fn selected(pid: Pid, address: u64, count: u64) -> Option<Vec<i32>> {
    let count = (count as u32 as usize).min(MOST_DESCRIPTORS);
    let bytes = memory(pid, address, count.div_ceil(64) * 8)?;
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect();
    Some((0..count).filter(|fd| words[fd / 64] >> (fd % 64) & 1 == 1).map(|fd| fd as i32).collect())
}

fn watched(pid: Pid, epoll: u64) -> Option<Vec<i32>> {
    let info = fs::read_to_string(format!("/proc/{pid}/fdinfo/{}", epoll as i32)).ok()?;
    let for_reading = info.lines().filter_map(|line| {
        let mut words = line.strip_prefix("tfd:")?.split_ascii_whitespace();
        let fd = words.next()?.parse().ok()?;
        let events = u32::from_str_radix(words.nth(1)?, 16).ok()?;
        (events & libc::EPOLLIN as u32 != 0).then_some(fd)
    });
    Some(for_reading.take(MOST_DESCRIPTORS).collect())
}
