//! Hearing of new and changed files, through inotify.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;

use nix::sys::inotify::{AddWatchFlags as Flags, InitFlags, Inotify, InotifyEvent};

use crate::sys::confinement::Change;

pub struct Changes(Inotify);

impl Changes {
    pub fn new() -> io::Result<Self> {
        Ok(Self(Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)?))
    }

    /// A directory keeps its number when it is moved and watched again.
    pub fn watch(&self, directory: &Path) -> io::Result<i32> {
        let events = Flags::IN_CREATE | Flags::IN_MOVED_TO | Flags::IN_CLOSE_WRITE;
        Ok(self
            .0
            .add_watch(directory, events | Flags::IN_ONLYDIR | Flags::IN_DONT_FOLLOW)?
            .as_raw())
    }

    /// Some of the changes so far, or none if all have been taken.
    pub fn take(&self) -> Vec<Change> {
        self.0.read_events().unwrap_or_default().into_iter().map(change_of).collect()
    }

    /// It can be read when there are changes.
    pub fn descriptor(&self) -> io::Result<File> {
        Ok(self.0.as_fd().try_clone_to_owned()?.into())
    }
}

fn change_of(InotifyEvent { wd, mask, name, .. }: InotifyEvent) -> Change {
    match name {
        Some(name) => Change::Written {
            directory: wd.as_raw(),
            name: name.into(),
            is_directory: mask.contains(Flags::IN_ISDIR),
        },
        None if mask.contains(Flags::IN_Q_OVERFLOW) => Change::Overflow,
        None => Change::Unwatched(wd.as_raw()),
    }
}
