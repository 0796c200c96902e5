//! The subcommands. Each has a file here, unless all that it does is send the request of the same
//! name.

mod attach;
mod clean;
mod completions;
pub mod daemon;
mod describe;
mod doctor;
mod filter;
mod grep;
mod hook;
mod mcp;
mod sandbox;
mod session;
mod setup;
mod stats;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use super::error::UsageError;
use super::flags::{Call, SettingFlags, join_optional_values};
use super::print;
use crate::config::Flags;
use crate::failure::Failure;
use crate::options::{FindRequest, ReadRequest, RunRequest, Scope};
use crate::output::status;

const USAGE: &str =
    "tailcap [OPTIONS] -c COMMAND [NAME [ARG...]]\n       tailcap SUBCOMMAND [OPTIONS]";

const EXAMPLE: &str = "With -c, bash's own flags (-l, -e, -o pipefail, ...) pass through. Each \
    option also has a variable (TAILCAP_MAX_LINES) and a key in \
    ~/.config/tailcap/config.toml.\n\nExamples:\n  tailcap -c 'seq 100000'                 the last \
    2000 lines\n  tailcap --preset agent -c 'pytest -v'   all but the passing tests";

/// A shell for AI agents that keeps floods of output out, loses nothing that fits, and aims to make
/// one call enough. A footer leads to whatever was left out.
#[derive(Parser)]
#[command(name = "tailcap", version, override_usage = USAGE, after_help = EXAMPLE, max_term_width = 110)]
#[command(
    subcommand_value_name = "SUBCOMMAND",
    subcommand_help_heading = "Subcommands",
    subcommand_required = true
)]
// A repeated flag overrides the earlier one, since a hint may add `--offset` to a call that has
// one.
#[command(arg_required_else_help = true, args_override_self = true)]
struct Cli {
    // These two are here for the help. `Invocation` has taken them out before clap runs.
    /// Run COMMAND in the real shell, in place of `bash -c`
    #[arg(short = 'c', value_name = "COMMAND")]
    command: Option<OsString>,
    #[command(flatten)]
    flags: SettingFlags<{ Scope::Run as u8 }>,
    #[command(subcommand)]
    action: Action,
}

/// [`Cli`] without the flags that only its help needs, which take time to build.
#[derive(Parser)]
#[command(name = "tailcap", args_override_self = true)]
struct Lean {
    #[command(subcommand)]
    action: Action,
}

// Building the flags of every subcommand would add a fifth to the time of a short call.
#[derive(Subcommand)]
#[command(defer = true)]
enum Action {
    /// Run a program with no shell
    Run(Call<RunRequest>),
    /// Clean up and cap standard input, or try the digest on a saved log
    Filter(filter::Arguments),
    /// Show a page of a file
    Read(Call<ReadRequest>),
    /// Search files for a regular expression
    Grep(grep::Arguments),
    /// List the files that match a glob
    Find(Call<FindRequest>),
    /// Drive a shell or a program that lasts between calls
    #[command(subcommand)]
    Session(session::Action),
    /// Hold sessions and serve a socket, in the foreground
    Daemon(daemon::Arguments),
    /// Serve the tools over MCP on standard input and output
    Mcp(mcp::Arguments),
    /// Start, widen, list and stop sandboxes
    #[command(subcommand)]
    Sandbox(sandbox::Action),
    /// Print a paragraph on the limits in force, for an agent's prompt
    Describe(describe::Arguments),
    /// Show or make the change that puts tailcap behind an agent
    Setup(setup::Arguments),
    /// Replace the result of an agent's own shell tool. Setup installs this, and it reads JSON
    Hook(hook::Arguments),
    /// Check this machine, and say which limit will cut
    Doctor(doctor::Arguments),
    /// Show how often each limit has fired
    Stats(stats::Arguments),
    /// Remove spill files that are expired or over the quota
    Clean(clean::Arguments),
    /// Print a completion script
    Completions(completions::Arguments),
}

pub fn command() -> clap::Command {
    Cli::command()
}

pub fn run(leading: Flags, arguments: Vec<OsString>) -> Result<u8, Failure> {
    crate::sys::process::use_local_accounts_only();
    crate::sys::process::map_large_blocks();
    let is_file_tool = arguments
        .first()
        .is_some_and(|name| ["read", "grep", "find"].iter().any(|tool| name == tool));
    let failure_status = if is_file_tool { status::TOOL_ERROR } else { status::OWN_FAILURE };
    let words = [vec![OsString::from("tailcap")], join_optional_values(arguments)].concat();
    let lean = Lean::try_parse_from(&words).map(|lean| lean.action);
    match lean.or_else(|_| Cli::try_parse_from(&words).map(|cli| cli.action)) {
        Ok(action) if is_file_tool => {
            dispatch(action, leading).map_err(|failure| failure.with_status(failure_status))
        }
        Ok(action) => dispatch(action, leading),
        Err(error) if !error.use_stderr() => print::document(&error.to_string()).map(|()| 0),
        Err(error)
            if error.kind() == clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            print::to_stderr(&error.to_string());
            Ok(failure_status)
        }
        Err(error) => Err(Failure::from(UsageError::Arguments(error)).with_status(failure_status)),
    }
}

fn dispatch(action: Action, leading: Flags) -> Result<u8, Failure> {
    let succeeded = |()| 0;
    match action {
        Action::Run(call) => call.run(leading),
        Action::Filter(arguments) => filter::run(arguments, leading),
        Action::Read(call) => call.run(leading),
        Action::Grep(arguments) => grep::run(arguments, leading),
        Action::Find(call) => call.run(leading),
        Action::Session(action) => session::run(action, leading),
        Action::Daemon(arguments) => daemon::in_foreground(arguments, leading).map(succeeded),
        Action::Mcp(arguments) => mcp::run(arguments, leading).map(succeeded),
        Action::Sandbox(action) => sandbox::run(action, leading).map(succeeded),
        Action::Describe(arguments) => describe::run(arguments, leading).map(succeeded),
        Action::Setup(arguments) => setup::run(arguments, leading).map(succeeded),
        Action::Hook(arguments) => hook::run(arguments, leading).map(succeeded),
        Action::Doctor(arguments) => doctor::run(arguments.config(leading)),
        Action::Stats(arguments) => stats::run(arguments, leading).map(succeeded),
        Action::Clean(arguments) => clean::run(arguments, leading).map(succeeded),
        Action::Completions(arguments) => completions::run(&arguments, command()).map(succeeded),
    }
}
