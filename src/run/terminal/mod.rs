//! Programs that do worse on a terminal than on a pipe. Some can be mended before the command
//! starts, and the rest get a note afterwards. Nothing here applies to a command that does not use
//! one of them.

mod symptoms;

use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use crate::command::{has, writers};
use crate::options::{Preset, Settings};
use crate::term::Size;

/// They cut their lines at the terminal's width, and have no variable of their own to stop that.
const CUT_LINES: &str = "ps pstree w findmnt lsblk lscpu lsns lslocks systemctl";

/// They page whenever they write to a terminal, and no variable stops that.
pub(super) const PAGERS: &str =
    "less more most pager zless zmore bzless bzmore xzless xzmore zstdless";

/// The other programs that something here looks for.
const WATCHED: &str = "gdb curl nohup rg ag ack ugrep";

/// What is known about how one command uses its terminal.
pub struct TerminalUse {
    /// The programs from the lists above that write to it.
    writers: Vec<String>,
    /// The program and its arguments.
    argv: Vec<String>,
    size: Size,
    started: SystemTime,
}

impl TerminalUse {
    /// `None` if the command gets a pipe. That is the only mend for a pager or for cut lines: a
    /// wider terminal would make other programs pad their tables to its width.
    pub fn of(command: &Command, settings: &Settings) -> Option<Self> {
        if settings.pipe {
            tracing::debug!("output: a pipe, since the setting `pipe` is on");
            return None;
        }
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let mut argv: Vec<_> = words.map(|word| word.to_string_lossy().into_owned()).collect();
        if Path::new(command.get_program()).file_name() == settings.shell.as_path().file_name() {
            "sh".clone_into(&mut argv[0]);
        }
        let listed: Vec<_> = [CUT_LINES, PAGERS, WATCHED]
            .iter()
            .flat_map(|names| names.split_ascii_whitespace())
            .collect();
        let is_listed = |name: &str| listed.contains(&name);
        // Most commands mention none of them, and need not be parsed.
        let mut mentioned =
            argv.iter().flat_map(|word| word.split(|c: char| !c.is_ascii_alphanumeric()));
        let mut writers = if mentioned.any(is_listed) { writers(&argv) } else { Vec::new() };
        writers.retain(|name| is_listed(name));
        let this = Self { writers, argv, size: settings.size, started: SystemTime::now() };
        let is_asked_for = settings.preset == Preset::Agent || settings.size != Size::default();
        if let Some(program) = this.writer_among(CUT_LINES).or(this.writer_among(PAGERS))
            && !is_asked_for
        {
            tracing::debug!("output: a pipe, since {program} does worse on a terminal");
            return None;
        }
        tracing::debug!("output: a PTY of {}, since the setting `pipe` is off", settings.size);
        Some(this)
    }

    /// gdb has no variable for its pager, but turns it off when it believes that it runs in Emacs.
    pub fn stop_paging(&self, command: &mut Command) {
        if self.writer_among("gdb").is_some() {
            command.env("INSIDE_EMACS", "tailcap");
        }
    }

    fn writer_among(&self, names: &str) -> Option<&str> {
        self.writers.iter().map(String::as_str).find(|writer| has(names, writer))
    }
}
