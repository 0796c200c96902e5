//! The text that Copilot CLI makes of a command: its output, and a last line on how it ended.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use crate::output::{Exit, Outcome, State};

const TOO_LARGE: &str = "Output too large to read at once (";
const COMPACTED: &str = "Shell output was automatically compacted. ";
const TRUNCATED: &str = "<shell output truncated";

pub struct ShellResult<'a> {
    text: &'a str,
    /// Such as `<shellId: 0 completed with exit code 101>`. Empty if there is none.
    ending: &'a str,
    /// The file that has the output, with its length, if `text` only points at it.
    saved: Option<(File, u64)>,
    pub outcome: Outcome,
    /// Whether the host has left out a part that cannot be had.
    pub is_cut: bool,
}

impl<'a> ShellResult<'a> {
    pub fn parse(whole: &'a str) -> Self {
        let (before, last) = whole.split_at(whole.rfind('\n').map_or(0, |newline| newline + 1));
        let is_ending = last.starts_with('<')
            && last.ends_with('>')
            && (last.contains("shellId") || last.contains("exit code"));
        let (text, ending) = if is_ending { (before, last) } else { (whole, "") };
        let code = ending.rsplit_once("exit code ").map(|(_, code)| code.trim_end_matches('>'));
        let outcome = match code {
            Some(code) => Outcome::exited(Exit::Code(code.parse().unwrap_or(u8::MAX))),
            None => Outcome::in_state(State::Running),
        };
        let saved = saved_output(text);
        let points_at_file = [TOO_LARGE, COMPACTED].iter().any(|start| text.starts_with(start));
        let is_cut = saved.is_none() && (points_at_file || whole.contains(TRUNCATED));
        Self { text, ending, saved, outcome, is_cut }
    }

    pub fn is_in_file(&self) -> bool {
        self.saved.is_some()
    }

    pub fn output(&self) -> Box<dyn Read + '_> {
        match &self.saved {
            // The command may still be adding to it.
            Some((file, len)) => Box::new(file.take(*len)),
            None => Box::new(self.text.as_bytes()),
        }
    }

    /// The host's text, with `output` in place of its own.
    pub fn with_output(&self, output: &str) -> String {
        let needs_newline =
            !self.ending.is_empty() && !output.is_empty() && !output.ends_with('\n');
        format!("{output}{}{}", if needs_newline { "\n" } else { "" }, self.ending)
    }
}

/// The file that the first line of `text` names, if the host gives its files such names, and the
/// least size that it must have.
fn named_file(text: &str) -> Option<(&Path, u64)> {
    let line = text.lines().next()?;
    if let Some(rest) = line.strip_prefix(COMPACTED) {
        let path = Path::new(rest.split_once("Original at ")?.1.rsplit_once("; ")?.0);
        return path.file_name()?.to_str()?.starts_with("original-output-").then_some((path, 1));
    }
    let (size, path) = line.strip_prefix(TOO_LARGE)?.split_once("). Saved to: ")?;
    let path = Path::new(path);
    let (time, _) = path.file_name()?.to_str()?.split_once("-copilot-tool-output-")?;
    time.parse::<u64>().ok()?;
    Some((path, crate::text::size::parse(size).ok()? / 10 * 9))
}

/// Opens the file that `text` names. A command can print the same sentence, so the file must be
/// one that the host could have made: its place, its name, its owner and its size must all be
/// right.
fn saved_output(text: &str) -> Option<(File, u64)> {
    let (path, least_size) = named_file(text)?;
    let is_in_place =
        path.parent()?.canonicalize().ok()? == std::env::temp_dir().canonicalize().ok()?;
    if !path.is_absolute() || !is_in_place {
        return None;
    }
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
        .open(path)
        .ok()?;
    let found = file.metadata().ok()?;
    let is_own =
        found.is_file() && found.nlink() == 1 && found.uid() == nix::unistd::geteuid().as_raw();
    (is_own && found.len() >= least_size).then_some((file, found.len()))
}
