//! Giving a mount namespace its view of the files.

use std::ffi::{CString, OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use libc::{MOUNT_ATTR_NODEV, MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY};
use nix::errno::Errno;
use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags, fstat, openat2};
use rustix::mount::{MountFlags, MoveMountFlags, OpenTreeFlags, mount, move_mount, open_tree};

use crate::sys::confinement::Mount;
use crate::sys::reason;
use crate::text::quote;

const PLAIN: u64 = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;

/// Makes every file read-only, and then applies `mounts` in order. A directory must come before
/// what is below it.
pub fn arrange(mounts: &[(PathBuf, Mount)]) -> io::Result<()> {
    // The copies are taken first, since their sources are about to be hidden.
    let copies = mounts.iter().map(|(path, mount)| copy_for(path, mount).map_err(naming(path)));
    let copies: Vec<_> = copies.collect::<Result<_, _>>()?;
    let root = Path::new("/");
    set_attributes(&open_exactly(CWD, root)?, PLAIN | MOUNT_ATTR_RDONLY, true)
        .map_err(naming(root))?;
    for ((path, mount), copy) in mounts.iter().zip(copies) {
        apply(path, mount, copy).map_err(naming(path))?;
    }
    for (path, _) in mounts.iter().filter(|(_, mount)| *mount == Mount::Empty) {
        set_attributes(&open_exactly(CWD, path)?, MOUNT_ATTR_RDONLY, false)
            .map_err(naming(path))?;
    }
    Ok(())
}

fn naming(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| {
        io::Error::new(error.kind(), format!("{} when mounting {}", reason(&error), quote(path)))
    }
}

fn copy_for(path: &Path, mount: &Mount) -> io::Result<Option<OwnedFd>> {
    let (source, attributes) = match mount {
        Mount::Readable(source) => (source.as_path(), PLAIN | MOUNT_ATTR_RDONLY),
        Mount::Writable(source) => (source.as_path(), PLAIN),
        // A device can still be written, and its mode cannot be changed.
        Mount::Device => (path, MOUNT_ATTR_RDONLY),
        Mount::Blocked => (Path::new("/dev/null"), PLAIN | MOUNT_ATTR_RDONLY),
        Mount::Empty
        | Mount::Link(_)
        | Mount::SharedMemory { .. }
        | Mount::Terminals
        | Mount::Processes => return Ok(None),
    };
    copy_of(&open_exactly(CWD, source)?, attributes).map(Some)
}

fn apply(path: &Path, what: &Mount, copy: Option<OwnedFd>) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    if let Some(copy) = copy {
        if FileType::from_raw_mode(fstat(&copy)?.st_mode).is_dir() {
            fs::create_dir_all(path)?;
        } else if path.symlink_metadata().is_err() {
            File::create_new(path)?;
        }
        return attach(&copy, &open_exactly(CWD, path)?);
    }
    match what {
        Mount::Link(_) if path.is_symlink() => Ok(()),
        Mount::Link(target) => symlink(target, path),
        Mount::SharedMemory { bytes } => {
            mount_new("tmpfs", path, &format!("mode=1777,size={bytes}"))
        }
        Mount::Terminals => mount_new("devpts", path, "newinstance,ptmxmode=0666,mode=0600"),
        Mount::Processes => mount_new("proc", path, "").and_then(|()| seal_kernel_settings(path)),
        Mount::Empty | Mount::Readable(_) | Mount::Writable(_) | Mount::Device | Mount::Blocked => {
            mount_new("tmpfs", path, "mode=0755")
        }
    }
}

fn mount_new(kind: &str, path: &Path, options: &str) -> io::Result<()> {
    fs::create_dir_all(path)?;
    Ok(mount(kind, path, kind, MountFlags::NOSUID, CString::new(options)?.as_c_str())?)
}

/// Root owns the files of `/proc` that set up the whole machine, and needs no capability to write
/// to most of them.
fn seal_kernel_settings(processes: &Path) -> io::Result<()> {
    if !nix::unistd::geteuid().is_root() {
        return Ok(());
    }
    for entry in fs::read_dir(processes)? {
        let entry = entry?;
        if !entry.file_type()?.is_symlink()
            && !entry.file_name().as_bytes().iter().all(u8::is_ascii_digit)
        {
            mount_on_itself(&open_exactly(CWD, &entry.path())?, MOUNT_ATTR_RDONLY)?;
        }
    }
    Ok(())
}

/// Follows no link, so that one which was swapped in cannot lead a mount elsewhere. A link at the
/// end is itself what is opened.
pub(super) fn open_exactly(from: impl AsFd, path: &Path) -> io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(openat2(from, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

pub(super) fn mount_on_itself(place: &OwnedFd, attributes: u64) -> io::Result<()> {
    attach(&copy_of(place, attributes)?, place)
}

fn copy_of(source: &OwnedFd, attributes: u64) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE
        | OpenTreeFlags::AT_EMPTY_PATH;
    let copy = open_tree(source, "", flags)?;
    set_attributes(&copy, attributes, true).map(|()| copy)
}

fn attach(copy: &OwnedFd, place: &OwnedFd) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(move_mount(copy, "", place, "", flags)?)
}

/// Also keeps later mounts from spreading between this mount and its copies.
fn set_attributes(mount: &OwnedFd, attr_set: u64, is_recursive: bool) -> io::Result<()> {
    let attributes =
        libc::mount_attr { attr_set, attr_clr: 0, propagation: libc::MS_PRIVATE, userns_fd: 0 };
    let flags = libc::AT_EMPTY_PATH | if is_recursive { libc::AT_RECURSIVE } else { 0 };
    let size = size_of_val(&attributes);
    // SAFETY: the call only reads the string and the attributes, whose size it is given.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            mount.as_raw_fd(),
            c"".as_ptr(),
            flags,
            &attributes,
            size,
        )
    };
    Ok(Errno::result(result).map(drop)?)
}

/// The paths at which Unix sockets of this network are bound.
pub fn listening_sockets() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let paths = table
        .split(|byte| *byte == b'\n')
        .filter_map(|row| Some(&row[memchr::memmem::find(row, b" /")? + 1..]));
    paths.map(|path| OsStr::from_bytes(path).into()).collect()
}

pub fn mount_points() -> io::Result<Vec<PathBuf>> {
    Ok(mount_points_in(&fs::read("/proc/self/mountinfo")?))
}

/// They are the fifth field of each line, in which the kernel writes a space as `\040`.
fn mount_points_in(mountinfo: &[u8]) -> Vec<PathBuf> {
    let lines = mountinfo.split(|byte| *byte == b'\n');
    lines.filter_map(|line| line.split(|byte| *byte == b' ').nth(4)).map(unescaped).collect()
}

fn unescaped(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|byte| *byte == b'\\');
    let mut path = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let (octal, rest) = piece.split_at(piece.len().min(3));
        path.extend(u8::from_str_radix(&String::from_utf8_lossy(octal), 8));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_point_is_read_with_its_spaces_and_backslashes() {
        let mounts = mount_points_in(
            b"1 0 8:1 / / rw - ext4 a rw\n2 1 8:1 /x /a\\040b\\134040 rw - ext4 a rw\n",
        );
        assert_eq!(mounts, ["/", r"/a b\040"].map(PathBuf::from));
    }
}
