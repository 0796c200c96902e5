//! Entering namespaces, and reaching into them from outside.

use std::fs::{self, File};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::TcpStream;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;

use nix::errno::Errno;
use nix::sched::{CloneFlags, setns, unshare};
use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::unistd::{ForkResult, Pid, getegid, geteuid};
use rustix::mount::{MountPropagationFlags, mount_change};
use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType, recvmsg, sendmsg, socket_with,
};

/// Gives this process namespaces of its own, under the same ids. Its next child is the first
/// process in a new pid namespace. Call it before starting any thread.
pub fn enter_namespaces(shares_network: bool) -> io::Result<()> {
    let (user, group) = (geteuid(), getegid());
    let mut wanted = CloneFlags::CLONE_NEWUSER
        | CloneFlags::CLONE_NEWNS
        | CloneFlags::CLONE_NEWPID
        | CloneFlags::CLONE_NEWIPC;
    wanted.set(CloneFlags::CLONE_NEWNET, !shares_network);
    unshare(wanted)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    // Otherwise what is mounted outside later would show up inside, and be writable.
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    if shares_network { Ok(()) } else { raise_loopback() }
}

fn raise_loopback() -> io::Result<()> {
    let socket = socket_with(AddressFamily::INET, SocketType::DGRAM, SocketFlags::CLOEXEC, None)?;
    // SAFETY: all zeroes is a valid request, and the call only reads it.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
        request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
        Errno::result(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request))?;
    }
    Ok(())
}

/// The likeliest reason why [`enter_namespaces`] fails on this machine.
pub fn why_no_namespaces() -> &'static str {
    let is = |setting, value| {
        fs::read_to_string(format!("/proc/sys/{setting}")).is_ok_and(|text| text.trim() == value)
    };
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    if is("user/max_user_namespaces", "0") {
        "the sysctl user.max_user_namespaces is 0"
    } else if is("kernel/unprivileged_userns_clone", "0") {
        "the sysctl kernel.unprivileged_userns_clone is 0"
    } else if status.contains("\nSeccomp:\t2") {
        "tailcap runs under a filter on system calls, as in most containers"
    } else if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        "AppArmor restricts them, through the sysctl kernel.apparmor_restrict_unprivileged_userns"
    } else {
        "an outer sandbox or container forbids them, or Linux is older than 5.12"
    }
}

/// Returns the child's pid, or `None` in the child. If it `is_tied`, the child is killed when its
/// parent ends. Call it before starting any thread.
pub fn fork(is_tied: bool) -> io::Result<Option<Pid>> {
    // SAFETY: there is no other thread whose locks the child could wait for.
    match unsafe { nix::unistd::fork() }? {
        ForkResult::Parent { child } => Ok(Some(child)),
        ForkResult::Child => {
            Ok(prctl::set_pdeathsig(is_tied.then_some(Signal::SIGKILL)).map(|()| None)?)
        }
    }
}

pub fn join_mounts_of(process: u32) -> io::Result<()> {
    Ok(setns(File::open(format!("/proc/{process}/ns/mnt"))?, CloneFlags::CLONE_NEWNS)?)
}

/// Sends a new TCP socket, which belongs to this process's network wherever it is used.
pub fn lend_socket(channel: &UnixStream, is_v6: bool) -> io::Result<()> {
    let family = if is_v6 { AddressFamily::INET6 } else { AddressFamily::INET };
    let socket = socket_with(family, SocketType::STREAM, SocketFlags::NONBLOCK, None);
    let sockets = Vec::from_iter(socket.iter().map(AsFd::as_fd));
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&sockets));
    sendmsg(channel, &[IoSlice::new(b".")], &mut control, SendFlags::NOSIGNAL)?;
    Ok(())
}

/// Takes what [`lend_socket`] has sent. It is not connected yet.
pub fn take_socket(channel: &UnixStream) -> io::Result<TcpStream> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(channel, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let Some(RecvAncillaryMessage::ScmRights(mut sockets)) = control.drain().next() else {
        return Err(Errno::EAFNOSUPPORT.into());
    };
    Ok(sockets.next().ok_or(Errno::EAFNOSUPPORT)?.into())
}
