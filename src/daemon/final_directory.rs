//! Learning in which directory a script ended.

use std::os::unix::fs::FileExt;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::command::THEN_SAVE_DIRECTORY;
use crate::failure::Failure;
use crate::options::{OsText, RunRequest};
use crate::text::quote;

pub struct FinalDirectory(NamedTempFile);

impl FinalDirectory {
    /// Makes the script of `run` write it down, if the client has asked for that.
    pub fn watch(run: &mut RunRequest) -> Result<Option<Self>, Failure> {
        let script = run.shell_args.as_mut().and_then(|arguments| arguments.last_mut());
        let Some(script) = script.filter(|_| run.reports_cwd) else { return Ok(None) };
        let file = NamedTempFile::new().map_err(Failure::cannot("make a temporary file"))?;
        script.0.push(format!("{THEN_SAVE_DIRECTORY}{}", quote(file.path())));
        Ok(Some(Self(file)))
    }

    /// `None` if the script failed, or left the shell early.
    pub fn details(self) -> Option<Value> {
        let mut line = [0; libc::PATH_MAX as usize];
        let length = self.0.as_file().read_at(&mut line, 0).ok()?;
        Some(json!({ "cwd": OsText::from_bytes(line[..length].strip_suffix(b"\n")?) }))
    }
}
