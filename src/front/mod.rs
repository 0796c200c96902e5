//! The ways in: the bash-style entry, the subcommands and MCP, with their configuration.

mod attach;
mod clean;
mod cli;
pub mod config;
mod connect;
mod daemon_command;
mod describe;
mod directories;
mod doctor;
mod file_tools;
mod flags;
mod helpers;
mod hosts;
pub mod invocation;
mod mcp;
mod one_shot;
mod print;
mod probes;
mod progress;
mod remote;
mod sandbox;
mod sessions;
mod setup;
mod stats;

use std::ffi::OsString;
use std::path::Path;

use self::config::{Route, Settings, Tool};
use self::invocation::{Invocation, Kind};
use crate::output::Reply;
use crate::sys::helper::Helper;
use crate::sys::{signals, sweep};
use crate::tools::Failure;

/// The `tailcap` program. Gives its exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    signals::ignore_closed_pipes();
    run(arguments).unwrap_or_else(|failure| {
        let status = failure.status;
        print::error(failure);
        status
    })
}

fn run(arguments: Vec<OsString>) -> Result<u8, Failure> {
    if let [_, flag, name, rest @ ..] = arguments.as_slice()
        && let Some(helper) = Helper::named_by(flag, name)
    {
        return helpers::run(helper, rest);
    }
    let invocation = Invocation::parse(arguments).map_err(Failure::own)?;
    match invocation.kind {
        Kind::Subcommand => cli::run(invocation.flags, invocation.rest),
        Kind::Command { .. } | Kind::RealShell => one_shot::as_shell(invocation),
    }
}

/// Prints a reply, does the housekeeping that can wait until then, and gives the exit status.
fn deliver(reply: &Reply, tool: Tool, settings: &Settings) -> Result<u8, Failure> {
    if reply.output().len() > libc::PIPE_BUF {
        signals::leave_soon_when_told_to_stop();
    }
    print::reply(reply, settings.json)?;
    if settings.stats {
        stats::record(tool, reply);
    }
    // A daemon sweeps after its own files.
    if let Some(made) = reply.extent().spill_path.as_ref().filter(|_| settings.route == Route::Local) {
        sweep::after_spill(&settings.shaping().spill, Path::new(made));
    }
    Ok(reply.outcome().status())
}

/// A calling script goes on after Ctrl-C unless its child died of it, so we die as the command did.
fn deliver_command(reply: &Reply, got_ctrl_c: bool, settings: &Settings) -> Result<u8, Failure> {
    let status = deliver(reply, Tool::Bash, settings)?;
    if got_ctrl_c && reply.outcome().signal == Some(libc::SIGINT as u8) {
        let _ = signal_hook::low_level::emulate_default_handler(libc::SIGINT);
    }
    Ok(status)
}
