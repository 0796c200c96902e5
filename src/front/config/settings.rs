//! The values in force for one call.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::keys::Key;
use super::values;
use crate::front::hosts::{Caps, Host, canonical_name};
use crate::front::{directories, sandbox};
use crate::output::{Limits, quote, size};
use crate::sys::spill::nameable_directory;
use crate::tools::capture::Shaping;
use crate::tools::run::RunOptions;

/// Where commands run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Route {
    /// One-shot calls in this process, sessions in the user's own daemon.
    #[default]
    Local,
    Socket(PathBuf),
    Sandbox(sandbox::Name),
}

impl Route {
    /// The flag that selects it, with a leading space.
    pub fn as_flag(&self) -> String {
        match self {
            Self::Local => String::new(),
            Self::Socket(path) => format!(" --socket={}", quote(path)),
            Self::Sandbox(name) => format!(" --sandbox={name}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub run: RunOptions,
    pub shell: PathBuf,
    /// The `--limit` of `read`, `grep` and `find`.
    pub limit: Option<u64>,
    pub json: bool,
    pub stats: bool,
    pub route: Route,
    /// The variables that go into a sandbox.
    pub env: Vec<String>,
    pub host: Option<Host>,
    /// `None` to detect it.
    pub(super) host_name: Option<String>,
    pub(super) reply_caps: Caps,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            run: RunOptions::default(),
            shell: "bash".into(),
            limit: None,
            json: false,
            stats: true,
            route: Route::Local,
            env: Vec::new(),
            host: None,
            host_name: None,
            reply_caps: Caps::default(),
        }
    }
}

impl Settings {
    pub fn shaping(&self) -> &Shaping {
        &self.run.shaping
    }

    pub fn limits(&self) -> &Limits {
        &self.run.shaping.limits
    }

    pub(super) fn set(&mut self, key: Key, value: &OsStr) -> Result<(), String> {
        let text = &*value.to_string_lossy();
        let path = || {
            Some(directories::expand_home(Path::new(value)))
                .filter(|_| !value.is_empty())
                .ok_or("expected a path")
        };
        let Shaping { limits, spill, raw, error_notes, .. } = &mut self.run.shaping;
        match key {
            Key::MaxLines => limits.max_lines = values::count(text)?,
            Key::MaxBytes => limits.max_bytes = values::output_size(text)?,
            Key::Limit => self.limit = Some(values::count(text)? as u64),
            Key::Keep => limits.keep = values::keep(text)?,
            Key::Host => self.host_name = Some(canonical_name(text)).filter(|name| name != "auto"),
            Key::ReplyMaxBytes => self.reply_caps.max_bytes = Some(values::reply_size(text)?),
            Key::ReplyMaxLines => self.reply_caps.max_lines = Some(values::reply_lines(text)?),
            Key::Timeout => self.run.timeout = values::timeout(text)?,
            Key::Pipe => self.run.pipe = values::boolean(text)?,
            Key::Shell => self.shell = path()?,
            Key::Size => self.run.size = text.parse()?,
            Key::Raw => *raw = values::boolean(text)?,
            Key::Json => self.json = values::boolean(text)?,
            Key::ErrorNotes => *error_notes = values::boolean(text)?,
            Key::Stats => self.stats = values::boolean(text)?,
            Key::SpillDir => spill.dir = nameable_directory(&path()?)?,
            Key::SpillMax => spill.max_bytes = size::parse(text)?,
            Key::SpillQuota => spill.quota_bytes = size::parse(text)?,
            Key::SpillExpiry => spill.expiry_secs = values::duration(text)?.as_secs(),
            Key::Socket => {
                self.route = Route::Socket(std::path::absolute(path()?).map_err(|error| error.to_string())?);
            }
            Key::Sandbox => self.route = Route::Sandbox(text.parse()?),
            Key::Env => self.env.extend(values::variable_names(text)?),
        }
        Ok(())
    }
}
