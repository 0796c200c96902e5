//! Who may use a socket. Both sides check: a client can run commands with the daemon's rights, and
//! a process that poses as the daemon would be sent the client's environment.

use std::fs::DirBuilder;
use std::io::ErrorKind;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use nix::unistd::geteuid;

use super::error::DaemonError;
use crate::failure::Failure;
use crate::sys;
use crate::text::quote;

/// Creates a socket's directory if it is missing. Refuses one in which other users could replace
/// the socket.
pub fn prepare_directory(directory: &Path) -> Result<(), Failure> {
    let name = quote(directory);
    match DirBuilder::new().recursive(true).mode(0o700).create(directory) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            return Err(Failure::cannot(format_args!("create {name}"))(error));
        }
        _ => {}
    }
    // Both a link and what it leads to must be ours.
    let link = directory.symlink_metadata().map_err(Failure::cannot(format_args!("use {name}")))?;
    let metadata = directory.metadata().map_err(Failure::cannot(format_args!("use {name}")))?;
    let user = geteuid().as_raw();
    if let Some(owner) = [link.uid(), metadata.uid()].into_iter().find(|owner| *owner != user) {
        return Err(DaemonError::ForeignDirectory { directory: name.to_string(), owner }.into());
    }
    if !metadata.is_dir() || metadata.mode() & 0o022 != 0 {
        return Err(DaemonError::SharedDirectory {
            directory: name.to_string(),
            mode: metadata.mode() & 0o7777,
        }
        .into());
    }
    Ok(())
}

fn peer_user(socket: &impl AsFd) -> Result<u32, Failure> {
    sys::peer_user(socket).map_err(Failure::cannot("identify the socket's other end"))
}

/// Checks, in the daemon, that the client is the same user. A sandbox that runs under its own
/// account cannot tell clients apart, so it relies on the owner and mode that systemd gave the
/// socket.
pub fn check_client(socket: &impl AsFd, is_systemd_sandbox: bool) -> Result<(), Failure> {
    match (peer_user(socket)?, geteuid().as_raw()) {
        (client, own) if client == own || is_systemd_sandbox && sys::is_unmapped_user(client) => {
            Ok(())
        }
        (client, own) => {
            Err(DaemonError::ForeignClient { own: own.to_string(), client: client.to_string() }
                .into())
        }
    }
}

/// Checks, in the client, that the daemon is the same user or root. A socket that systemd opened
/// for a system unit appears to be root's.
pub fn check_daemon(socket: &impl AsFd, path: &Path) -> Result<(), Failure> {
    match peer_user(socket)? {
        user if user == 0 || user == geteuid().as_raw() => Ok(()),
        user => {
            Err(DaemonError::ForeignDaemon { socket: quote(path), user: user.to_string() }.into())
        }
    }
}
