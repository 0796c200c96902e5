//! `read`, `grep`, `find` and `filter` when an agent's command sends their output to a file or
//! another program. A marker, a note or a cut would become part of the user's data there.

use std::io::{self, IsTerminal, Read};

use nix::unistd::Pid;

use super::error::UsageError;
use super::print;
use crate::command::Shell;
use crate::config::{Config, Origin};
use crate::failure::Failure;
use crate::mask::Mask;
use crate::options::{Key, ReadRequest, Settings, Target, Tool};
use crate::output::{Keep, Limits, Reply};
use crate::sys;
use crate::sys::channel::READ_SIZE;
use crate::sys::input_wait::{file_of_descriptor, own_file};

/// More lines or results than fit in the largest reply.
const ALL: u32 = u32::MAX;

/// How a call's output is treated, where it does not go straight to the agent.
pub struct Diversion {
    /// An outer call limits whatever part of it reaches the agent.
    is_nested: bool,
    /// The call's own flags ask for these.
    wants_markers: bool,
    wants_cut: bool,
    wants_clean_up: bool,
}

impl Diversion {
    /// If the output is diverted, lifts from `settings` what an outer call will see to.
    pub fn of(config: &Config, tool: Tool, settings: &mut Settings) -> Option<Self> {
        if matches!(tool, Tool::Bash | Tool::Session) || settings.json || io::stdout().is_terminal()
        {
            return None;
        }
        let outer = config.outer_call().map(|outer| outer.reading);
        let is_diverted = match outer {
            Some(outer) => outer.pipe.is_none() || outer.pipe != own_file(io::stdout()),
            None => settings.host.is_some() && is_diverted_by_a_shell(),
        };
        if !is_diverted {
            return None;
        }
        let has_flag = |keys: &[Key]| {
            keys.iter().any(|key| matches!(config.origin(tool, *key), Some(Origin::Flag(_))))
        };
        let diversion = Self {
            is_nested: outer.is_some(),
            wants_markers: has_flag(&[Key::mask, Key::mask_env, Key::mask_pattern, Key::preset]),
            wants_cut: has_flag(&[
                Key::max_lines,
                Key::max_bytes,
                Key::limit,
                Key::keep,
                Key::preset,
            ]),
            wants_clean_up: has_flag(&[Key::raw, Key::size, Key::timeout]),
        };
        let Some(outer) = outer else { return Some(diversion) };
        if !diversion.wants_markers && outer.mask >= settings.mask {
            settings.mask = Mask::Off;
        }
        let given =
            std::mem::replace(&mut settings.limits, Limits::new(ALL as usize, Limits::MOST_BYTES));
        let limits = &mut settings.limits;
        limits.hints = given.hints;
        limits.call_notes = given.call_notes;
        limits.keep = if diversion.wants_cut { given.keep } else { Keep::Tail };
        if has_flag(&[Key::max_lines, Key::keep, Key::preset]) {
            limits.max_lines = given.max_lines;
        }
        if has_flag(&[Key::max_bytes, Key::keep, Key::preset]) {
            limits.max_bytes = given.max_bytes;
        }
        if !has_flag(&[Key::limit]) {
            settings.limit = Some(ALL.into());
        }
        Some(diversion)
    }

    /// Whether the call asks for nothing but all of its input, which can then be copied byte for
    /// byte.
    pub fn can_copy(&self, settings: &Settings) -> bool {
        self.is_nested && settings.mask == Mask::Off && !self.wants_cut && !self.wants_clean_up
    }

    pub fn can_copy_file(&self, read: &ReadRequest, settings: &Settings) -> bool {
        let is_plain = *read == ReadRequest { path: read.path.clone(), ..ReadRequest::default() };
        is_plain && settings.target == Target::Local && self.can_copy(settings)
    }

    /// Prints `reply`, with its notes on standard error, unless its text is not the real one.
    pub fn print(&self, reply: &Reply, settings: &Settings) -> Result<(), Failure> {
        let extent = reply.extent();
        let is_asked_for = self.wants_cut && !extent.altered;
        let flaw = if extent.masked > 0 && !self.wants_markers {
            Some("markers in place of secrets")
        } else if !self.is_nested {
            // The agent may still read it, and no outer call would bound all of the text.
            return print::reply(reply, settings.json);
        } else if extent.altered || (extent.truncated && !is_asked_for) {
            Some("cuts or replaced bytes")
        } else {
            None
        };
        if let Some(flaw) = flaw {
            return Err(UsageError::Diverted { flaw }.into());
        }
        print::document(reply.output())?;
        for note in reply.notes().iter() {
            print::to_stderr(&format!("{note}\n"));
        }
        Ok(())
    }
}

/// Whether the shell that started this process gave it another output than its own. If that shell
/// has become this process, only a file that does not take the errors too shows it.
fn is_diverted_by_a_shell() -> bool {
    let own = own_file(io::stdout());
    if sys::tree::parent_name().is_some_and(|name| Shell::of(name).is_some()) {
        return file_of_descriptor(Pid::parent(), 1).is_some_and(|shells| Some(shells) != own);
    }
    let is_file = nix::sys::stat::fstat(io::stdout())
        .is_ok_and(|it| it.st_mode & libc::S_IFMT == libc::S_IFREG);
    is_file && own != own_file(io::stderr())
}

/// Copies `source` to standard output, as `cat` would.
pub fn copy(mut source: impl Read) -> Result<u8, Failure> {
    let mut buffer = vec![0; READ_SIZE];
    loop {
        let written = match source.read(&mut buffer) {
            Ok(0) => return Ok(0),
            Ok(len) => print::write_all(&buffer[..len]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(()),
            Err(error) => return Err(Failure::cannot("read the input")(error)),
        };
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(0),
            written => written.map_err(Failure::cannot("write to standard output"))?,
        }
    }
}
