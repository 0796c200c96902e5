//! What can go wrong between a client and a daemon.

use nix::sys::signal::Signal;

use crate::failure::Reason;
use crate::options::Target;
use crate::output::{Exit, status};

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("the daemon gave no reply ({reason}); it may have been stopped or killed")]
    NoReply { reason: String },
    #[error(
        "cannot reach the daemon at {socket} ({reason}), so nothing was run; start it, or check \
         the path"
    )]
    Unreachable { socket: String, reason: String },
    #[error("cannot start the daemon: {0}")]
    CannotStart(String),
    #[error("cannot start the daemon: it does not answer")]
    StartTimedOut,
    #[error("the daemon at {socket} is of another build of tailcap ({version}), so nothing was run; {}", how_to_restart(target, *pid))]
    OtherBuild { socket: String, version: String, target: Target, pid: u32 },
    #[error(
        "got {0}, and the daemon does not answer; the command may run on until the daemon works \
         again"
    )]
    Stalled(Signal),
}

impl Reason for ClientError {
    fn status(&self) -> u8 {
        if let Self::Stalled(signal) = self {
            Exit::Signal(*signal as u8).status()
        } else {
            status::OWN_FAILURE
        }
    }
}

fn how_to_restart(target: &Target, pid: u32) -> String {
    match target {
        Target::Local => {
            format!("end that daemon and its sessions with `kill {pid}`, and start them again")
        }
        Target::Socket(_) => "restart the daemon with this version of tailcap".to_owned(),
        Target::Sandbox(name) => {
            if name.is_auto() {
                "the user can end it with `tailcap sandbox stop auto`".to_owned()
            } else {
                format!("stop the sandbox {name} and start it again")
            }
        }
    }
}
