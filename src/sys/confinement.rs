//! What a sandbox asks of the kernel, as data. The back end's `confine` carries it out.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// What stands at one path inside a sandbox. All other paths are as outside, and read-only.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mount {
    /// A read-only directory that holds nothing but what is mounted below it.
    Empty,
    /// The file or directory that is at this path outside.
    Readable(PathBuf),
    Writable(PathBuf),
    Device,
    /// In place of a socket: a file that cannot be opened.
    Blocked,
    Link(PathBuf),
    SharedMemory {
        bytes: u64,
    },
    Terminals,
    Processes,
}

/// What Landlock and the filter on system calls allow. Each path counts with all that is below it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rights {
    pub landlock: Landlock,
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Here files that exist can be written, and none can be made.
    pub devices: Vec<PathBuf>,
    /// Here only regular files can be made. The client opens them outside the sandbox, where a link
    /// could lead to a hidden file and a FIFO would hang it.
    pub logs: PathBuf,
    pub has_unix_sockets: bool,
    pub has_internet_sockets: bool,
    /// System V's, which only a namespace keeps apart from the user's own.
    pub has_shared_memory: bool,
}

/// The version of Landlock's interface, or 0 if there is none.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Landlock(pub i32);

impl Landlock {
    /// Version 1 forbids every move between directories, so it is not used.
    pub fn guards_files(self) -> bool {
        self.0 >= 2
    }

    pub fn guards_truncation(self) -> bool {
        self.0 >= 3
    }

    /// Also abstract sockets.
    pub fn guards_signals(self) -> bool {
        self.0 >= 6
    }

    pub fn guards_sockets(self) -> bool {
        self.0 >= 9
    }
}

/// Something that happened in a watched directory, which is known by a number.
pub enum Change {
    Written {
        directory: i32,
        name: PathBuf,
        is_directory: bool,
    },
    Unwatched(i32),
    /// Changes came too fast, and some are not known.
    Overflow,
}
