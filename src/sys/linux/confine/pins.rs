//! Pinning a path in a workspace, so that it cannot be changed, moved or replaced.
//!
//! A pin is a read-only mount of the path on itself. The directories above it must not be renamed
//! either, and the kernel refuses that for a mount point. But files cannot be moved across a mount
//! point, which would break `git mv`. So a workspace is mounted twice, one copy on top of the
//! other, and those directories are made mount points in the lower copy, which commands never see.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, StatVfsMountFlags, StatxAttributes, StatxFlags, fstatvfs, statx};

use super::mounts::{mount_on_itself, open_exactly};

/// Each workspace with its lower copy.
#[derive(Default)]
pub struct Pins(Vec<(PathBuf, OwnedFd)>);

impl Pins {
    /// Call it before any command has entered the workspace.
    pub fn add_workspace(&mut self, workspace: &Path) -> io::Result<()> {
        let lower = open_exactly(CWD, workspace)?;
        mount_on_itself(&lower, 0)?;
        self.0.push((workspace.to_owned(), lower));
        Ok(())
    }

    pub fn pin(&self, path: &Path) -> io::Result<()> {
        let mut within = self
            .0
            .iter()
            .rev()
            .filter_map(|(workspace, lower)| Some((path.strip_prefix(workspace).ok()?, lower)));
        let (relative, lower) = within.next().ok_or(io::ErrorKind::InvalidInput)?;
        let above: Vec<_> =
            relative.ancestors().skip(1).filter(|above| above.file_name().is_some()).collect();
        for directory in above.into_iter().rev() {
            let directory = open_exactly(lower, directory)?;
            let attributes =
                statx(&directory, "", AtFlags::EMPTY_PATH, StatxFlags::empty())?.stx_attributes;
            if !attributes.contains(StatxAttributes::MOUNT_ROOT) {
                mount_on_itself(&directory, 0)?;
            }
        }
        let place = open_exactly(CWD, path)?;
        if fstatvfs(&place)?.f_flag.contains(StatVfsMountFlags::RDONLY) {
            return Ok(());
        }
        mount_on_itself(&place, libc::MOUNT_ATTR_RDONLY)
    }
}
