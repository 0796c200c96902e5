//! `tailcap filter`: standard input through the same clean-up and limits as a command's output.

use std::ffi::OsString;

use crate::capture::sweep;
use crate::cli::diverted::{self, Diversion};
use crate::cli::flags::SettingFlags;
use crate::cli::{print, reply};
use crate::command::CommandLine;
use crate::config::{Flags, Via};
use crate::failure::Failure;
use crate::options::{Scope, Tool};
use crate::run::filter::filter;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    flags: SettingFlags<{ Scope::Filter as u8 }>,
    /// Judge the input as this command's output. The command is not run
    #[arg(long, value_name = "TEXT")]
    command: Option<OsString>,
    /// Judge the input as the output of a command that ended with this status
    #[arg(long, value_name = "N", default_value_t = 0)]
    status: u8,
}

pub fn run(Arguments { flags, command, status }: Arguments, leading: Flags) -> Result<u8, Failure> {
    let config = flags.config(leading)?;
    let mut settings = config.settings(Tool::Filter, Via::Shell);
    let diversion = Diversion::of(&config, Tool::Filter, &mut settings);
    if diversion.as_ref().is_some_and(|diversion| diversion.can_copy(&settings)) {
        return diverted::copy(std::io::stdin());
    }
    let command = command.map(CommandLine::of_script).unwrap_or_default();
    let (reply, is_read_to_end) = filter(command, status, &settings)?;
    reply::allow_stop_while_printing(&reply);
    match diversion {
        Some(diversion) => diversion.print(&reply, &settings)?,
        None => print::reply(&reply, settings.json)?,
    }
    sweep::after_reply(&settings.spill, &reply);
    let status = reply::count(&reply, Tool::Filter, &settings);
    // `--status` is another command's, and not this one's.
    Ok(if is_read_to_end { 0 } else { status })
}
