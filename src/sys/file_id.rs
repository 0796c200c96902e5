//! Telling whether two paths or descriptors lead to the same file.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct FileId {
    device: u64,
    inode: u64,
    #[serde(skip)]
    pub is_dev_tty: bool,
}

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        Self::new(metadata.dev(), metadata.ino(), metadata.rdev())
    }

    /// `special` is the device that the file stands for, if it is a device file.
    pub(super) fn new(device: u64, inode: u64, special: u64) -> Self {
        Self { device, inode, is_dev_tty: special == super::os::DEV_TTY }
    }
}
