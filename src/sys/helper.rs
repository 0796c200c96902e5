//! Copies of this program that do one job in a process of their own.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

/// The first argument of a helper. It is not part of the public interface.
const FLAG: &str = "--internal-helper";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helper {
    /// Logs what background processes print after the call has ended.
    Drainer,
    /// Applies quota and expiry to a large spill directory.
    Sweeper,
    /// Serves one one-shot request.
    Worker,
    /// Holds the processes of one session.
    Keeper,
    /// The daemon, when a client starts it.
    Daemon,
    /// Stands in for git's editor.
    Editor,
    /// Stands between a build and its filter.
    Relay,
    /// Stays outside a sandbox, and is its proxy.
    Warden,
    /// Makes a sandbox's namespaces, and keeps the right to mount in them.
    Holder,
    /// The daemon of a user sandbox.
    Confined,
}

const NAMES: [(Helper, &str); 10] = [
    (Helper::Drainer, "drainer"),
    (Helper::Sweeper, "sweeper"),
    (Helper::Worker, "worker"),
    (Helper::Keeper, "keeper"),
    (Helper::Daemon, "daemon"),
    (Helper::Editor, "editor"),
    (Helper::Relay, "relay"),
    (Helper::Warden, "warden"),
    (Helper::Holder, "holder"),
    (Helper::Confined, "sandbox"),
];

impl Helper {
    /// Builds a command that runs this same binary, even if its file has been replaced, with its
    /// standard streams on /dev/null.
    pub fn command(self) -> Command {
        let mut command = Command::new(super::program::own_executable());
        command.arg0("tailcap").args(self.arguments());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// The arguments that select this helper.
    pub fn arguments(self) -> [&'static str; 2] {
        [FLAG, NAMES.iter().find(|(helper, _)| *helper == self).map_or("", |(_, name)| name)]
    }

    pub fn named_by(flag: &OsStr, name: &OsStr) -> Option<Self> {
        NAMES.iter().find(|(_, known)| flag == FLAG && name == *known).map(|(helper, _)| *helper)
    }

    /// Closes inherited descriptors and leaves the caller's session, so that the caller neither
    /// waits for this process nor kills it along with its process group.
    pub fn detach() {
        super::process::close_inherited_descriptors();
        let _ = nix::unistd::setsid();
        super::os::set_process_name(c"tailcap");
    }
}
