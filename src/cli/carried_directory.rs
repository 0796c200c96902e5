//! Claude Code ends each script by writing its working directory to a file, so that a `cd` carries
//! over. A daemon may not see that file, so the daemon reports the directory, and we write it.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use serde_json::Value;

use crate::command::{self, THEN_SAVE_DIRECTORY};
use crate::config::hosts;
use crate::options::OsText;

pub struct DirectoryFile(PathBuf);

impl DirectoryFile {
    /// Takes the step that writes the file off the end of `script`.
    pub fn take_from(script: &mut OsString) -> Option<Self> {
        let (rest, word) = script.to_str()?.rsplit_once(THEN_SAVE_DIRECTORY)?;
        let file = PathBuf::from(command::only_word(word)?);
        // Under another host the model writes the whole script, and must not choose a file outside.
        if !hosts::is_directory_file(&file) {
            return None;
        }
        *script = rest.into();
        Some(Self(file))
    }

    /// If this fails, the host stays in the directory that it had.
    pub fn write(&self, details: &Value) -> Option<()> {
        let directory: OsText = serde_json::from_value(details.get("cwd")?.clone()).ok()?;
        let file = File::options().write(true).create_new(true).mode(0o600).open(&self.0);
        file.ok()?.write_all(&[directory.as_bytes(), b"\n"].concat()).ok()
    }
}
