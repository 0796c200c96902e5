//! Recorded outputs, with the lines that a reader needs. The benchmark uses this file too.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

/// A wanted line counts as shown if this many of its characters are.
const COMPARED_CHARS: usize = 200;

#[derive(Deserialize)]
pub struct Record {
    pub name: String,
    pub command: String,
    pub status: u8,
    pub output: String,
    pub want: Vec<String>,
}

pub fn own_set(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/outputs/{name}.jsonl.gz"))
}

/// Reads a file of JSON lines, which may be compressed.
pub fn load(path: &Path) -> io::Result<Vec<Record>> {
    let text = Command::new("gzip").arg("-dcf").stdin(fs::File::open(path)?).output()?.stdout;
    Ok(serde_json::Deserializer::from_slice(&text).into_iter().collect::<Result<_, _>>()?)
}

/// Makes a stand-in for the shell in `directory`, which replays the record that was staged there
/// last.
pub fn replaying_shell(directory: &Path) -> io::Result<PathBuf> {
    let shell = directory.join("replay");
    // Another process writes it: a descriptor of ours, inherited by a parallel test's child, would
    // make it busy.
    let script = "#!/bin/sh\ncat \"$0.output\"; exit \"$(cat \"$0.status\")\"";
    Command::new("sh")
        .args(["-c", "printf '%s\\n' \"$1\" >\"$2\"", "sh", script])
        .arg(&shell)
        .status()?;
    fs::set_permissions(&shell, Permissions::from_mode(0o755)).map(|()| shell)
}

impl Record {
    pub fn stage(&self, shell: &Path) -> io::Result<()> {
        fs::write(shell.with_extension("output"), &self.output)?;
        fs::write(shell.with_extension("status"), self.status.to_string())
    }

    /// The wanted lines that are not in `reply`. Labels have single blanks between their words.
    pub fn missing_from(&self, reply: &str) -> Vec<&String> {
        let lines: Vec<_> = reply
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
            .collect();
        let is_missing = |wanted: &&String| {
            let start: String = wanted.chars().take(COMPARED_CHARS).collect();
            !lines.iter().any(|line| line.contains(&start))
        };
        self.want.iter().filter(is_missing).collect()
    }
}
