//! `tailcap filter`: standard input through the same clean-up and limits as a command's output.

use crate::capture::sweep;
use crate::cli::diverted::{self, Diversion};
use crate::cli::flags::SettingFlags;
use crate::cli::{print, reply};
use crate::config::{Flags, Via};
use crate::failure::Failure;
use crate::options::{Scope, Tool};
use crate::run::filter::filter;

pub type Arguments = SettingFlags<{ Scope::Filter as u8 }>;

pub fn run(arguments: Arguments, leading: Flags) -> Result<u8, Failure> {
    let config = arguments.config(leading)?;
    let mut settings = config.settings(Tool::Filter, Via::Shell);
    let diversion = Diversion::of(&config, Tool::Filter, &mut settings);
    if diversion.as_ref().is_some_and(|diversion| diversion.can_copy(&settings)) {
        return diverted::copy(std::io::stdin());
    }
    let reply = filter(&settings)?;
    reply::allow_stop_while_printing(&reply);
    match diversion {
        Some(diversion) => diversion.print(&reply, &settings)?,
        None => print::reply(&reply, settings.json)?,
    }
    sweep::after_reply(&settings.spill, &reply);
    Ok(reply::count(&reply, Tool::Filter, &settings))
}
