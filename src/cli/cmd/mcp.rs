//! `tailcap mcp`: the MCP server.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use crate::cli::flags::SettingFlags;
use crate::config::{Config, Flags, Via, hosts};
use crate::failure::Failure;
use crate::options::{Scope, Tool, values};
use crate::sys;

#[derive(clap::Args)]
pub struct Arguments {
    /// Answer a call after this long at the latest, with a handle if its command goes on [default:
    /// as long as the host allows]
    #[arg(long, value_name = "SECS", value_parser = values::duration)]
    reply_after: Option<Duration>,
    #[command(flatten)]
    flags: SettingFlags<{ Scope::McpServer as u8 }>,
}

pub fn run(arguments: Arguments, leading: Flags) -> Result<(), Failure> {
    let config = arguments.flags.config(leading)?;
    drop_stand_ins(&config);
    crate::mcp::serve(config, arguments.reply_after)
}

/// Starts this server again without the variables that the host made up, if there are any. If that
/// fails, the server goes on with them.
fn drop_stand_ins(config: &Config) {
    let named = config.hosts_in_force(Tool::Bash, Via::Mcp { client_name: "" });
    let known = named.first().and_then(|host| hosts::known(&host.name));
    let stand_ins = known.map(|known| known.mcp.variables.stand_ins()).unwrap_or_default();
    let Some(program) = sys::program::own_path().filter(|_| !stand_ins.is_empty()) else { return };
    let mut again = Command::new(program);
    for name in stand_ins {
        again.env_remove(name);
    }
    let _ = again.args(std::env::args_os().skip(1)).exec();
}
