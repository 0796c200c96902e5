//! A process's listening sockets, from libproc.

use std::ffi::c_int;

use nix::unistd::Pid;

use super::libproc::{list, record};

// From <sys/proc_info.h>. `headers.c` checks them.
const PROC_PIDFDSOCKETINFO: c_int = 3;
const SOCKINFO_TCP: i32 = 2;
const TSI_S_LISTEN: i32 = 1;

/// `struct socket_fdinfo`, as it is for a TCP socket.
#[repr(C)]
struct SocketInfo {
    _file_and_socket: [u64; 32],
    kind: i32,
    _reserved_and_foreign_port: [i32; 2],
    /// In network byte order.
    local_port: i32,
    _addresses: [u64; 9],
    state: i32,
    _rest: [i32; 111],
}

const _: () = assert!(size_of::<SocketInfo>() == 792);

pub fn is_listening(pid: Pid, port: u16) -> bool {
    let pid = pid.as_raw();
    // SAFETY: the call writes at most `size` bytes, and the entries hold only numbers.
    let descriptors: Vec<libc::proc_fdinfo> = unsafe {
        list(|buffer, size| libc::proc_pidinfo(pid, libc::PROC_PIDLISTFDS, 0, buffer, size))
    };
    let sockets = descriptors.iter().filter(|it| it.proc_fdtype == libc::PROX_FDTYPE_SOCKET as u32);
    let about = |socket: &libc::proc_fdinfo| -> Option<SocketInfo> {
        // SAFETY: as above.
        unsafe {
            record(|buffer, size| {
                libc::proc_pidfdinfo(pid, socket.proc_fd, PROC_PIDFDSOCKETINFO, buffer, size)
            })
        }
    };
    sockets.filter_map(about).any(|socket| {
        (socket.kind, socket.state, u16::from_be(socket.local_port as u16))
            == (SOCKINFO_TCP, TSI_S_LISTEN, port)
    })
}
