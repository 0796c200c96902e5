//! `tailcap daemon`, and the daemon that a client starts: their options and their logs.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use crate::cli::flags::SettingFlags;
use crate::cli::log;
use crate::client::default_socket;
use crate::config::{Config, Flags};
use crate::daemon::policy::Policy;
use crate::daemon::server::{self, DEFAULT_IDLE_EXIT, DEFAULT_MAX_SESSIONS, Socket};
use crate::failure::Failure;
use crate::options::{Scope, Target, values};
use crate::sandbox;
use crate::sys::process;

/// A daemon that a client started logs to a file, which is emptied when it reaches this size.
const LOG_MAX_BYTES: u64 = 1 << 20;

#[derive(Args)]
pub struct Arguments {
    /// Where to listen, in a private directory [default: per user]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Serve as a sandbox: ask clients for no environment, and keep to its own spill directory
    #[arg(long)]
    confined: bool,
    /// For the system unit: protect the workspace, with the help of the unit's `sandbox guard`
    #[arg(long, requires = "confined")]
    guarded: bool,
    /// Most sessions at a time
    #[arg(long, value_name = "N", value_parser = values::count, default_value_t = DEFAULT_MAX_SESSIONS)]
    max_sessions: usize,
    /// Leave after this long with nothing to do; 0 is never [default: 10m at the user's own socket,
    /// else 0]
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    idle_exit: Option<Duration>,
    #[command(flatten)]
    flags: SettingFlags<{ Scope::Daemon as u8 }>,
}

pub fn in_foreground(arguments: Arguments, leading: Flags) -> Result<(), Failure> {
    let Arguments { socket, confined, guarded, max_sessions, idle_exit, flags } = arguments;
    let settings = flags.settings(leading)?;
    let socket = match (socket, settings.target) {
        (Some(path), _) => {
            Some(std::path::absolute(path).map_err(Failure::cannot("use that socket"))?)
        }
        (None, Target::Socket(path)) => Some(path),
        (None, Target::Local | Target::Sandbox(_)) => None,
    };
    // By default only the user's own daemon exits when idle, because no other is restarted on
    // demand.
    let idle_exit = idle_exit.or((socket.is_none() && !confined).then_some(DEFAULT_IDLE_EXIT));
    let (walls, news) =
        guarded.then(|| sandbox::system::begin_guarding(&settings.spill.dir)).transpose()?.unzip();
    let options = server::Options {
        socket: Socket::At(socket.unwrap_or_else(default_socket)),
        news,
        policy: Policy {
            confined,
            spill: settings.spill,
            open_files: None,
            host_variables: settings.host_variables,
            walls,
        },
        max_sessions,
        idle_exit: idle_exit.filter(|idle| !idle.is_zero()),
    };
    server::serve(options, || log::start_for_daemon(io::stderr()))
}

pub fn on_demand(socket: &Path) -> Result<(), Failure> {
    // If the file is faulty, the client has already said so.
    let host_variables = Config::of_file_with_slips().unwrap_or_default().host_variables();
    let policy = Policy { host_variables, ..Policy::default() };
    let idle_exit = Some(DEFAULT_IDLE_EXIT);
    let options = server::Options {
        socket: Socket::At(socket.to_owned()),
        news: None,
        policy,
        max_sessions: DEFAULT_MAX_SESSIONS,
        idle_exit,
    };
    server::serve(options, || {
        if let Ok(file) =
            File::options().append(true).create(true).mode(0o600).open(socket.with_extension("log"))
        {
            log::start_for_daemon(CappedLog(file));
        }
    })
}

struct CappedLog(File);

impl Write for CappedLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let most = LOG_MAX_BYTES.min(process::file_size_limit());
        if self.0.metadata()?.len() + bytes.len() as u64 > most {
            self.0.set_len(0)?;
        }
        if bytes.len() as u64 > most { Ok(bytes.len()) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
