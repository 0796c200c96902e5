//! The command line: the bash-style entry, and the subcommands.

mod carried_directory;
mod cmd;
mod diverted;
mod error;
mod flags;
mod helpers;
pub mod invocation;
mod log;
mod print;
mod progress;
#[cfg(test)]
mod reference;
mod reply;
mod shell;

use std::ffi::OsString;

use self::helpers::Retitle;
use self::invocation::{Invocation, Kind};
use crate::config::{Config, Flags, Via};
use crate::failure::Failure;
use crate::mask::Mask;
use crate::options::{Settings, Tool};
use crate::sys::helper::Helper;
use crate::sys::{signals, streams};

/// Runs the `tailcap` program, and returns its exit status.
pub fn main(arguments: Vec<OsString>, retitle: Retitle) -> u8 {
    streams::reserve_closed();
    signals::ignore_closed_pipes();
    run(arguments.clone(), retitle).unwrap_or_else(|failure| {
        let status = failure.status;
        print::error(failure.masked(&settings_for_error(arguments)));
        status
    })
}

/// The settings that say what to mask in an error. The command line may be what is wrong, so its
/// flags are picked out wherever they stand. If they cannot be used, the values of secret variables
/// are masked to be safe.
fn settings_for_error(arguments: Vec<OsString>) -> Settings {
    let mut arguments = arguments.into_iter().peekable();
    let mut flags = Flags::new();
    while let Some(word) = arguments.next() {
        let long = word.as_encoded_bytes().strip_prefix(b"--");
        flags.extend(long.and_then(|long| invocation::our_flag(long, &mut arguments).ok()?));
    }
    let settings = Config::load_for_calls(flags)
        .map(|config| Tool::ALL.map(|tool| config.settings(tool, Via::Shell)));
    let strictest = settings
        .ok()
        .and_then(|settings| settings.into_iter().max_by_key(|settings| settings.mask));
    strictest.unwrap_or_else(|| Settings { mask: Mask::Env, ..Settings::default() })
}

/// A process that waits for a command hides its arguments, or the command's `pkill -f` would find
/// them.
fn run(arguments: Vec<OsString>, retitle: Retitle) -> Result<u8, Failure> {
    if let [_, flag, name, rest @ ..] = arguments.as_slice()
        && let Some(helper) = Helper::named_by(flag, name)
    {
        return helpers::run(helper, rest, retitle);
    }
    log::start_if_wanted();
    let invocation = Invocation::parse(arguments)?;
    match invocation.kind {
        Kind::Subcommand => {
            if invocation.rest.first().is_some_and(|name| name == "run" || name == "session") {
                retitle(&["tailcap"]);
            }
            cmd::run(invocation.flags, invocation.rest)
        }
        Kind::Command { .. } | Kind::RealShell => {
            retitle(&["tailcap"]);
            shell::run(invocation)
        }
    }
}
