//! The subcommands, and which module serves each.

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use super::config::keys::group::{JSON, ROUTE, RUN, SPILL};
use super::config::{Flags, Tool};
use super::flags::Options;
use super::{
    clean, daemon_command, deliver, describe, doctor, file_tools, mcp, one_shot, print, sandbox, sessions,
    setup, stats,
};
use crate::output::status;
use crate::tools::{self, Failure};

const USAGE: &str = "tailcap [OPTIONS] -c COMMAND [NAME [ARG...]]\n       tailcap SUBCOMMAND [OPTIONS]";

const EXAMPLE: &str = "With -c, bash's own flags (-l, -e, -o pipefail, ...) pass through. Each option also has a \
variable (TAILCAP_MAX_LINES) and a key in ~/.config/tailcap/config.toml.\n\nExample: tailcap -c 'seq 100000'";

/// A bounded shell for AI agents: runs a command on a PTY and prints a capped tail, with a footer
/// that leads to the rest.
#[derive(Parser)]
#[command(name = "tailcap", version, override_usage = USAGE, after_help = EXAMPLE, max_term_width = 110)]
#[command(
    subcommand_value_name = "SUBCOMMAND",
    subcommand_help_heading = "Subcommands",
    subcommand_required = true
)]
// A hint adds `--offset` to a call that may have one already.
#[command(arg_required_else_help = true, args_override_self = true)]
struct Cli {
    // These two are here for the help. `Invocation` has taken them out before clap runs.
    /// Run COMMAND in the real shell, in place of `bash -c`
    #[arg(short = 'c', value_name = "COMMAND")]
    command: Option<OsString>,
    #[command(flatten)]
    options: Options<RUN>,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Run a program with no shell
    Run {
        #[command(flatten)]
        options: Options<RUN>,
        /// The program and its arguments
        #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
        argv: Vec<OsString>,
    },
    /// Clean up and cap standard input
    Filter(Options<{ RUN & !ROUTE }>),
    /// Show a page of a file
    Read(file_tools::ReadArguments),
    /// Search files for a regular expression
    Grep(file_tools::GrepArguments),
    /// List the files that match a glob
    Find(file_tools::FindArguments),
    /// Drive a shell or a program that lasts between calls
    #[command(subcommand)]
    Session(sessions::Action),
    /// Hold sessions and serve a socket, in the foreground
    Daemon(daemon_command::Arguments),
    /// Serve the tools over MCP on standard input and output
    Mcp(mcp::Arguments),
    /// Start, list and stop systemd sandboxes
    Sandbox(sandbox::Arguments),
    /// Print a paragraph on the limits in force, for an agent's prompt
    Describe(Options<RUN>),
    /// Show or make the change that puts tailcap behind an agent
    Setup(setup::Arguments),
    /// Check this machine, and say which limit will cut
    Doctor(Options<RUN>),
    /// Show how often each limit has fired
    Stats {
        #[command(flatten)]
        options: Options<JSON>,
        /// Forget all counts
        #[arg(long)]
        reset: bool,
    },
    /// Remove spill files that are expired or over the quota
    Clean {
        #[command(flatten)]
        options: Options<{ SPILL | JSON }>,
        /// Remove every finished spill file
        #[arg(long)]
        all: bool,
    },
    /// Print a completion script
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

pub fn command() -> clap::Command {
    Cli::command()
}

pub fn run(leading: Flags, arguments: Vec<OsString>) -> Result<u8, Failure> {
    crate::sys::process::use_local_accounts_only();
    let is_file_tool =
        arguments.first().is_some_and(|name| ["read", "grep", "find"].iter().any(|tool| name == tool));
    let failure_status = if is_file_tool { status::TOOL_ERROR } else { status::OWN_FAILURE };
    match Cli::try_parse_from([OsString::from("tailcap")].into_iter().chain(arguments)) {
        Ok(cli) if is_file_tool => {
            dispatch(cli.action, leading).map_err(|failure| failure.with_status(failure_status))
        }
        Ok(cli) => dispatch(cli.action, leading),
        Err(error) if !error.use_stderr() => print::document(&error.to_string()).map(|()| 0),
        Err(error) if error.kind() == clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            print::to_stderr(&error.to_string());
            Ok(failure_status)
        }
        Err(error) => {
            Err(Failure::own(error.to_string().trim_start_matches("error: ")).with_status(failure_status))
        }
    }
}

fn dispatch(action: Action, leading: Flags) -> Result<u8, Failure> {
    match action {
        Action::Run { options, argv } => one_shot::program(&argv, &options.settings(leading, Tool::Bash)?),
        Action::Filter(options) => {
            let settings = options.settings(leading, Tool::Filter)?;
            let reply = tools::filter::filter(settings.shaping(), settings.run.size, settings.run.timeout)?;
            deliver(&reply, Tool::Filter, &settings)
        }
        Action::Read(arguments) => arguments.run(leading),
        Action::Grep(arguments) => arguments.run(leading),
        Action::Find(arguments) => arguments.run(leading),
        Action::Session(action) => sessions::run(action, leading),
        Action::Daemon(arguments) => daemon_command::in_foreground(arguments, leading).map(|()| 0),
        Action::Mcp(arguments) => mcp::serve(arguments, leading).map(|()| 0),
        Action::Sandbox(arguments) => sandbox::run(arguments, leading),
        Action::Describe(options) => {
            print::document(&describe::paragraph(&options.config(leading)?)).map(|()| 0)
        }
        Action::Setup(arguments) => setup::run(arguments, leading),
        Action::Doctor(options) => doctor::run(options.config(leading)),
        Action::Stats { options, reset } => {
            stats::show(options.settings(leading, Tool::Bash)?.json, reset).map(|()| 0)
        }
        Action::Clean { options, all } => clean::clean(&options.config(leading)?, all).map(|()| 0),
        Action::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command(), "tailcap", &mut script);
            print::document(&String::from_utf8_lossy(&script)).map(|()| 0)
        }
    }
}
