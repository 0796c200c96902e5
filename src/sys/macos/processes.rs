//! The list of processes, from libproc and sysctl.

use std::ffi::c_int;
use std::sync::OnceLock;

use nix::unistd::{Pid, getsid};

use super::libproc::{list, record};
use crate::sys::portable::start_block;
use crate::sys::process_info::{Process, ProcessState};

// From <sys/proc_info.h>. `headers.c` checks them.
const PROC_ALL_PIDS: u32 = 1;
const PROC_PPID_ONLY: u32 = 6;

/// The kernel's `PID_MAX`.
pub fn highest_pid() -> i32 {
    99_999
}

/// Threads have no pids here, so this is not known.
pub fn newest_pid() -> Option<Pid> {
    None
}

/// Finds the children of processes, for one walk through a tree.
pub struct ProcessTable;

impl ProcessTable {
    pub fn open() -> Self {
        Self
    }

    pub fn take_children(&mut self, parent: Pid) -> Vec<Process> {
        listed(PROC_PPID_ONLY, parent.as_raw().cast_unsigned())
            .into_iter()
            .filter_map(read_if_alive)
            .collect()
    }
}

/// A sandbox may forbid it.
pub fn can_list_processes() -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    *ANSWER.get_or_init(|| pids().contains(&Pid::this()) && read_if_alive(Pid::this()).is_some())
}

pub fn pids() -> Vec<Pid> {
    listed(PROC_ALL_PIDS, 0)
}

fn listed(kind: u32, value: u32) -> Vec<Pid> {
    // SAFETY: the call writes at most `size` bytes of pids.
    let pids: Vec<i32> =
        unsafe { list(|buffer, size| libc::proc_listpids(kind, value, buffer, size)) };
    pids.into_iter().filter(|pid| *pid > 0).map(Pid::from_raw).collect()
}

/// `T` must be the record that `flavor` gives.
fn about<T>(pid: Pid, flavor: c_int) -> Option<T> {
    // SAFETY: the call writes at most `size` bytes, and the records hold only numbers.
    unsafe { record(|buffer, size| libc::proc_pidinfo(pid.as_raw(), flavor, 0, buffer, size)) }
}

/// How many times a process's threads have left a processor, if all are asleep now.
pub fn switches_if_asleep(pid: Pid) -> Option<u64> {
    let task: libc::proc_taskinfo = about(pid, libc::PROC_PIDTASKINFO)?;
    if task.pti_numrunning == 0 { Some(task.pti_csw.cast_unsigned().into()) } else { None }
}

pub fn read_if_alive(pid: Pid) -> Option<Process> {
    // The first is given for any process, and the second only for the user's own.
    let short: libc::proc_bsdshortinfo = about(pid, libc::PROC_PIDT_SHORTBSDINFO)?;
    let all: Option<libc::proc_taskallinfo> = about(pid, libc::PROC_PIDTASKALLINFO);
    // A living process has the status `SRUN` even while all its threads sleep.
    let state = match (short.pbsi_status, all.map(|all| all.ptinfo.pti_numrunning)) {
        (libc::SZOMB, _) => return None,
        (libc::SSTOP, _) => ProcessState::Stopped,
        (_, Some(1..)) => ProcessState::Running,
        // Counting another user's process as asleep lets the password prompt of `sudo` be
        // recognised.
        (_, _) => ProcessState::Sleeping,
    };
    let name: Vec<u8> =
        short.pbsi_comm.iter().map(|byte| *byte as u8).take_while(|byte| *byte != 0).collect();
    Some(Process {
        pid,
        name: String::from_utf8_lossy(&name).into_owned(),
        state,
        parent: Pid::from_raw(short.pbsi_ppid.cast_signed()),
        group: Pid::from_raw(short.pbsi_pgid.cast_signed()),
        session: getsid(Some(pid)).ok()?,
        started: all
            .map_or(0, |all| all.pbsd.pbi_start_tvsec * 1_000_000 + all.pbsd.pbi_start_tvusec),
    })
}

/// The variables that a process was started with, each ended by a NUL. Those of Apple's programs
/// are hidden.
pub fn environment(pid: Pid) -> Vec<u8> {
    start_block::split(&start_block_of(pid)).1.to_vec()
}

/// A process's arguments, each ended by a NUL.
pub fn arguments(pid: Pid) -> Vec<u8> {
    start_block::split(&start_block_of(pid)).0.to_vec()
}

fn start_block_of(pid: Pid) -> Vec<u8> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.as_raw()];
    // With less room than `ARG_MAX`, the kernel may give the block's end in place of its start.
    // SAFETY: this call takes and returns a number.
    let mut len = usize::try_from(unsafe { libc::sysconf(libc::_SC_ARG_MAX) }).unwrap_or(0);
    let mut block = vec![0u8; len];
    // SAFETY: `name` has three entries, and the call writes at most `len` bytes and then sets
    // `len`.
    let status = unsafe {
        libc::sysctl(
            name.as_mut_ptr(),
            3,
            block.as_mut_ptr().cast(),
            &mut len,
            std::ptr::null_mut(),
            0,
        )
    };
    block.truncate(if status == 0 { len } else { 0 });
    block
}
