//! What a session masks. That only ever grows: with each caller's settings and variables, and with
//! the variables that the session's commands export.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::state::Session;
use crate::capture::project_secrets::ProjectSecrets;
use crate::command::CommandLine;
use crate::failure::Failure;
use crate::mask::Mask;
use crate::options::Settings;
use crate::output::notes::SessionNote;
use crate::protocol::Caller;
use crate::sys::tree;

impl Session {
    /// Takes on what a call wants masked, before the call is served.
    pub(super) fn mask_for(&mut self, settings: &Settings, caller: &Caller) -> Result<(), Failure> {
        let has_new_rules = self.masking.adopt_rules(settings)?;
        if has_new_rules {
            // A variable that has just been named may be one of those seen before.
            self.learn_own_variables();
        }
        if self.masking.learn_from(caller) || has_new_rules {
            self.printed.history.mark_all_fresh();
            self.mask_again();
        }
        Ok(())
    }

    fn learn_own_variables(&mut self) {
        self.masking.learn_from(&self.launch.caller);
        if self.daemon.policy.confined || self.launch.caller.env.is_none() {
            self.masking.learn(std::env::vars_os());
        }
        self.hold_own_variables();
    }

    /// Returns whether the secrets of the session's variables have changed.
    fn hold_own_variables(&mut self) -> bool {
        let rules = &self.masking.rules;
        let held = match (&self.terminal.reports, &self.launch.caller.env) {
            (Some(reports), _) => rules.secrets_among(&reports.latest().exports),
            (None, Some(env)) => rules
                .secrets_among(env.iter().map(|(name, value)| (OsStr::new(name), value.as_ref()))),
            (None, None) => rules.secrets_among(std::env::vars_os()),
        };
        self.masking.hold(held)
    }

    /// Masks what `command` will load or set, and tells the pipeline that the output from now on is
    /// its.
    pub(super) fn begin_command(&mut self, command: CommandLine) {
        self.mask_exports();
        let directory = match (&self.terminal.reports, &self.launch.caller.cwd) {
            (Some(reports), _) => reports.latest().directory.as_path(),
            (None, Some(cwd)) => cwd.as_path(),
            (None, None) => Path::new("."),
        };
        let found = ProjectSecrets::of(&command, directory, &self.masking.rules);
        let directory = directory.to_owned();
        let mut is_more = self.masking.learn_values(found.values);
        is_more |= self.masking.hold([self.masking.held.clone(), found.exported].concat());
        if found.viewed_lines != self.masking.viewed_lines {
            self.masking.viewed_lines = found.viewed_lines;
            self.masking.rebuild();
            is_more = true;
        }
        if is_more {
            self.mask_again();
        }
        self.pipeline.set_command(command, Some(directory));
    }

    pub(super) fn begin_masking(&mut self) {
        self.learn_own_variables();
        self.mask_again();
    }

    /// Masks what the shell has exported since its last prompt.
    pub(super) fn mask_exports(&mut self) {
        let states =
            self.terminal.reports.as_mut().map(|reports| reports.take_new()).unwrap_or_default();
        let is_more = self.masking.learn(states.iter().flat_map(|state| &state.exports));
        if (!states.is_empty() && self.hold_own_variables()) || is_more {
            self.mask_again();
        }
    }

    /// Masks the secrets of the programs that are running. The shell will report its exports only
    /// when the command ends, and never those that were set for one program.
    pub(super) fn mask_variables_of_processes(&mut self) {
        const MOST_PROCESSES: usize = 64;
        if self.masking.rules.mask == Mask::Off {
            return;
        }
        let mut is_more = false;
        for process in self.terminal.processes().iter().take(MOST_PROCESSES) {
            let block = tree::environment(process.pid);
            let variables = block.split(|byte| *byte == 0).filter_map(|entry| {
                let equals = memchr::memchr(b'=', entry)?;
                Some((OsStr::from_bytes(&entry[..equals]), OsStr::from_bytes(&entry[equals + 1..])))
            });
            is_more |= self.masking.learn(variables);
        }
        if is_more {
            self.mask_again();
        }
    }

    /// Applies the secrets to what comes next, and to the output that no reply has returned yet.
    fn mask_again(&mut self) {
        let Some(secrets) = self.masking.secrets().cloned() else { return };
        self.pipeline.set_secrets(&secrets);
        self.printed.history.mask_again(&secrets);
        let newest = self.printed.unread.newest().1.to_vec();
        let unread = &mut self.printed.unread;
        let mut is_first = true;
        let is_whole = self.pipeline.mask_again(&secrets, &newest, |text| {
            if std::mem::take(&mut is_first) {
                unread.clear();
            }
            unread.push(text);
        });
        if !is_whole {
            self.notes.push(SessionNote::DroppedUnmasked.into());
        }
    }
}
