//! What other processes have open, from libproc.

use std::ffi::c_int;
use std::os::fd::{AsFd, AsRawFd};

use nix::unistd::Pid;

use super::libproc::record;
use crate::sys::FileId;

// From <sys/proc_info.h>, for the records that the libc crate lacks. `headers.c` checks them.
const PROC_PIDFDVNODEINFO: c_int = 1;
const PROC_PIDFDPIPEINFO: c_int = 6;

/// `struct vnode_fdinfo`.
#[repr(C)]
struct VnodeInfo {
    _file: [u64; 3],
    vnode: libc::vnode_info,
}

/// `struct pipe_fdinfo`.
#[repr(C)]
struct PipeInfo {
    _file_and_status: [u64; 20],
    /// Stands for this end of the pipe.
    handle: u64,
    _rest: [u64; 2],
}

const _: () = assert!(size_of::<VnodeInfo>() == 176 && size_of::<PipeInfo>() == 184);

/// `T` must be one of the records above. This fails if the descriptor is not of the kind that
/// `flavor` is for.
fn about<T>(pid: Pid, fd: i32, flavor: c_int) -> Option<T> {
    // SAFETY: the call writes at most `size` bytes, and the records hold only numbers.
    unsafe { record(|buffer, size| libc::proc_pidfdinfo(pid.as_raw(), fd, flavor, buffer, size)) }
}

/// The file or pipe that a process has open under this descriptor.
pub fn file_of_descriptor(pid: Pid, fd: i32) -> Option<FileId> {
    if let Some(VnodeInfo { vnode: libc::vnode_info { vi_stat: stat, .. }, .. }) =
        about(pid, fd, PROC_PIDFDVNODEINFO)
    {
        return Some(FileId::new(stat.vst_dev.into(), stat.vst_ino, stat.vst_rdev.into()));
    }
    about(pid, fd, PROC_PIDFDPIPEINFO).map(|pipe: PipeInfo| FileId::new(0, pipe.handle, 0))
}

/// Our own open file, in the form that [`file_of_descriptor`] gives. For a pipe, `fstat` gives
/// another.
pub fn own_file(file: impl AsFd) -> Option<FileId> {
    file_of_descriptor(Pid::this(), file.as_fd().as_raw_fd())
}
