//! What a session's shell reports of itself at each prompt: its directory, umask and exported
//! variables.
//!
//! A report is a run of fields with a NUL between them. Each starts with a letter: `D` for the
//! directory, `U` for the umask, `X` for the output of `export -p`, and `E`, alone, for the end. A
//! shell that prints no mark where a typed command starts adds `N`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use memchr::memmem;

use crate::text::quote;

/// No program can be started with more variables than this.
pub const LONGEST_REPORT: usize = 8 << 20;

const START: &[u8] = b"\0D";
const END: &[u8] = b"\0E\0";

/// The shell or tailcap sets these anew.
const NOT_RESTORED: [&str; 8] =
    ["_", "PWD", "SHLVL", "PS0", "PS1", "PS2", "PROMPT_COMMAND", "SHELLOPTS"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShellState {
    pub directory: PathBuf,
    umask: String,
    pub lacks_typed_mark: bool,
    pub exports: BTreeMap<OsString, OsString>,
}

impl ShellState {
    fn parse(report: &[u8]) -> Self {
        let mut state = Self::default();
        for field in report.split(|byte| *byte == 0) {
            match field {
                [b'D', path @ ..] => state.directory = OsString::from_vec(path.to_vec()).into(),
                [b'U', mask @ ..] => {
                    state.umask = String::from_utf8_lossy(mask.trim_ascii()).into_owned()
                }
                [b'X', listing @ ..] => state.exports = exports_in(listing),
                [b'N'] => state.lacks_typed_mark = true,
                _ => {}
            }
        }
        state
    }

    /// Reads the report of a shell behind `--via`: its directory, and then its umask and its
    /// exports, as two quoted words.
    pub fn parse_words(mut report: &[u8]) -> Option<Self> {
        let words = take_line(&mut report);
        let [directory, rest, ..] = &words[..] else { return None };
        let (umask, listing) = rest.split_at(memchr::memchr(b'\n', rest).unwrap_or(rest.len()));
        Some(Self::parse(&[&b"D"[..], directory, b"\0U", umask, b"\0X", listing].concat()))
    }

    /// The commands that take a shell from the state `first` to this one.
    pub fn commands_from(&self, first: &Self) -> String {
        let is_restored = |name: &OsString| {
            !NOT_RESTORED.iter().any(|it| name == it)
                && !name.as_encoded_bytes().starts_with(b"__tailcap")
        };
        let mut commands = format!(
            "\\builtin umask {}\n\\builtin cd {} || :\n",
            quote(&self.umask),
            quote(&self.directory)
        );
        for name in first
            .exports
            .keys()
            .filter(|name| is_restored(name) && !self.exports.contains_key(*name))
        {
            let _ = writeln!(commands, "\\builtin unset -v {} || :", quote(name));
        }
        for (name, value) in self.exports.iter().filter(|(name, _)| is_restored(name)) {
            if first.exports.get(name) != Some(value) {
                let _ =
                    writeln!(commands, "\\builtin export {}={} || :", quote(name), quote(value));
            }
        }
        commands
    }
}

/// Splits a stream into reports. One that was interrupted is skipped.
#[derive(Default)]
pub struct Reports {
    unread: Vec<u8>,
    last: Vec<u8>,
}

impl Reports {
    /// Returns the reports that `bytes` complete, without those that repeat the one before.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<ShellState> {
        let mut searched = self.unread.len().saturating_sub(END.len());
        self.unread.extend_from_slice(bytes);
        let mut states = Vec::new();
        while let Some(end) = memmem::find(&self.unread[searched..], END) {
            let rest = self.unread.split_off(searched + end + END.len());
            let report = std::mem::replace(&mut self.unread, rest);
            if let Some(start) =
                memmem::rfind(&report, START).filter(|start| report[*start..] != self.last)
            {
                self.last = report[start..].to_vec();
                states.push(ShellState::parse(&self.last));
            }
            searched = 0;
        }
        if self.unread.len() > LONGEST_REPORT {
            self.unread = Vec::new();
        }
        states
    }
}

/// Reads lines such as `declare -x NAME="value"`. Arrays are left out, as they are of an
/// environment.
fn exports_in(mut listing: &[u8]) -> BTreeMap<OsString, OsString> {
    let mut exports = BTreeMap::new();
    while !listing.is_empty() {
        let words = take_line(&mut listing);
        let is_array =
            |word: &Vec<u8>| word.starts_with(b"-") && word.iter().any(|it| b"aA".contains(it));
        if let Some(assignment) = words.last().filter(|_| !words.iter().any(is_array))
            && let Some(equals) = memchr::memchr(b'=', assignment)
        {
            let [name, value] = [&assignment[..equals], &assignment[equals + 1..]];
            exports.insert(OsString::from_vec(name.to_vec()), OsString::from_vec(value.to_vec()));
        }
    }
    exports
}

/// Takes the words up to the first newline outside quotes, and unquotes them.
fn take_line(text: &mut &[u8]) -> Vec<Vec<u8>> {
    #[derive(Clone, Copy)]
    enum Quote {
        Single,
        Double,
        Dollar,
    }
    let mut words = Vec::new();
    let mut word = Vec::new();
    let mut quote = None;
    loop {
        let (byte, rest) = match (quote, *text) {
            (_, []) => break,
            (None, [b'\n', rest @ ..]) => {
                *text = rest;
                break;
            }
            (None, [b' ', rest @ ..]) => {
                words.push(std::mem::take(&mut word));
                (None, rest)
            }
            (None, [opening @ (b'\'' | b'"'), rest @ ..] | [opening @ b'$', b'\'', rest @ ..]) => {
                quote = Some(match opening {
                    b'$' => Quote::Dollar,
                    b'"' => Quote::Double,
                    _ => Quote::Single,
                });
                (None, rest)
            }
            (Some(Quote::Single | Quote::Dollar), [b'\'', rest @ ..])
            | (Some(Quote::Double), [b'"', rest @ ..]) => {
                quote = None;
                (None, rest)
            }
            (
                Some(Quote::Dollar),
                [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..],
            ) => (Some((a & 7) << 6 | (b & 7) << 3 | (c & 7)), rest),
            (Some(Quote::Dollar), [b'\\', letter, rest @ ..]) => {
                let control = b"abtnvfrEe".iter().position(|it| it == letter);
                (Some(control.map_or(*letter, |at| b"\x07\x08\t\n\x0b\x0c\r\x1b\x1b"[at])), rest)
            }
            (None | Some(Quote::Double), [b'\\', byte, rest @ ..]) | (_, [byte, rest @ ..]) => {
                (Some(*byte), rest)
            }
        };
        word.extend(byte);
        *text = rest;
    }
    words.push(word);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shells_quoting_is_read() {
        let listing = concat!(
            "declare -x A=\"two\nlines \\\"\\$x\\\\\"\ndeclare -x UNSET\ndeclare -ax \
             LIST=([0]=\"a\" [1]=\"b\")\n",
            "declare -rx B=$'a\\tb\\303\\251\\'\\E'\nexport C='it'\\''s \\n'\n"
        );
        let expected = [("A", "two\nlines \"$x\\"), ("B", "a\tbé'\x1b"), ("C", "it's \\n")];
        assert_eq!(
            exports_in(listing.as_bytes()),
            expected.map(|(a, b)| (a.into(), b.into())).into()
        );
    }

    #[test]
    fn only_whole_and_new_reports_count_wherever_reads_are_split() {
        let report = |directory: &str| format!("\0D{directory}\0U0022\n\0Xexport E='1'\n\0E\0");
        let stream = ["\0D/cut\0Xexport", &report("/a"), &report("/a"), &report("/b")].concat();
        for size in 1..stream.len() {
            let mut reports = Reports::default();
            let states = stream.as_bytes().chunks(size).flat_map(|piece| reports.push(piece));
            assert_eq!(
                Vec::from_iter(states.map(|state| state.directory)),
                ["/a", "/b"].map(PathBuf::from)
            );
        }
    }
}
