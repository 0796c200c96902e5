//! Finding the sandbox's refusals in a command's output. The kernel reports them only to the
//! program, so its errors are read, and each path in them is checked against the sandbox itself.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::mem::discriminant;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};

use super::walls::{Walls, is_read_only};
use crate::output::notes::{Refused, SandboxNote};
use crate::sys::links::{Route, is_within};

/// The most lines with an error that are looked into, and the most notes on them.
const MOST_LINES: usize = 100;
const MOST_NOTES: usize = 3;
const LONGEST_LINE: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Error {
    ReadOnly,
    Busy,
    Denied,
    Missing,
    NoNetwork,
    NoServer,
    NoRights,
}

/// In lower case. The first that a line has decides.
const PHRASES: &[(Error, &[&str])] = &[
    (Error::ReadOnly, &["read-only file system", "erofs", "is read-only", "readonly database"]),
    (
        Error::Busy,
        &[
            "resource busy",
            "ebusy",
            "could not write config file",
            "failed to write new configuration",
        ],
    ),
    (
        Error::NoNetwork,
        &[
            "network is unreachable",
            "enetunreach",
            "failure in name resolution",
            "could not resolve host",
            "eai_again",
            "socket: operation not permitted",
        ],
    ),
    (Error::NoServer, &["connection refused", "econnrefused", "failed to connect to"]),
    (
        Error::NoRights,
        &["no new privileges", "unshare failed", "sudo: /etc/sudo.conf", "must be owned by uid 0"],
    ),
    (Error::Denied, &["permission denied", "eacces"]),
    (Error::Missing, &["no such file", "enoent", "cannot find module"]),
];

impl Walls {
    /// `directory` is where the command's relative paths are likely to start.
    pub fn explain(&self, output: &str, directory: Option<&Path>) -> Vec<SandboxNote> {
        let lines = output.lines().rev().filter(|line| line.len() <= LONGEST_LINE);
        let mut found: Vec<Refused> = Vec::new();
        for (line, error) in lines.filter_map(|line| Some((line, error_in(line)?))).take(MOST_LINES)
        {
            let refusal = self.refusal_in(line, error, directory);
            found.extend(
                refusal
                    .filter(|new| found.iter().all(|old| discriminant(old) != discriminant(new))),
            );
        }
        found.into_iter().take(MOST_NOTES).map(|what| self.note(what)).collect()
    }

    fn refusal_in(&self, line: &str, error: Error, directory: Option<&Path>) -> Option<Refused> {
        match error {
            Error::NoRights => Some(Refused::Rights),
            Error::NoNetwork | Error::NoServer if self.shares_network => None,
            Error::NoNetwork | Error::NoServer
                if self.is_weak || self.allow.is_none() && error == Error::NoNetwork =>
            {
                Some(Refused::Network)
            }
            Error::NoServer => loopback_port(line)
                .map(Refused::Loopback)
                .or(line.contains("Couldn't connect").then_some(Refused::Direct)),
            Error::NoNetwork => Some(Refused::Direct),
            Error::ReadOnly | Error::Busy | Error::Denied | Error::Missing => {
                let starts = Vec::from_iter(
                    directory.into_iter().chain(self.workspaces.first().map(PathBuf::as_path)),
                );
                let mut paths = candidates(line)
                    .into_iter()
                    .flat_map(|text| starts.iter().map(move |start| start.join(text)));
                paths.find_map(|path| self.refusal_of(&Route::of(&path).end, error))
            }
        }
    }

    fn refusal_of(&self, path: &Path, error: Error) -> Option<Refused> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let nearest = path.ancestors().find(|above| above.exists())?;
        let is_write = matches!(error, Error::ReadOnly | Error::Busy);
        if is_within(path, &self.workspaces) {
            let pinned = nearest
                .ancestors()
                .take_while(|above| is_within(above, &self.workspaces) && is_read_only(above))
                .last();
            let holds_pin = error == Error::Busy
                && path.is_dir()
                && !self.is_weak
                && !self.workspaces.iter().any(|top| top == path);
            return pinned
                .or(holds_pin.then_some(path))
                .filter(|_| is_write)
                .map(|pinned| Refused::Guarded(text(pinned)));
        }
        if let Ok(relative) = path.strip_prefix(&self.home) {
            let outside = text(&self.users_home.as_ref()?.join(relative));
            return (error == Error::Missing && nearest != path)
                .then(|| Refused::Elsewhere { path: text(path), outside });
        }
        let is_writable = !self.is_weak && !is_read_only(nearest);
        if is_writable {
            let is_scratch =
                error == Error::Missing && nearest != path && is_within(path, &self.scratch);
            return is_scratch
                .then(|| Refused::Elsewhere { path: text(path), outside: text(path) });
        }
        // Landlock's refusal looks like that of a file's mode, but `access` knows only the mode.
        let is_landlocks =
            |flags| self.is_weak && error == Error::Denied && access(nearest, flags).is_ok();
        if is_write || (is_landlocks(AccessFlags::W_OK) && (nearest != path || can_read(path))) {
            let directory =
                if nearest == path || !self.is_hidden(nearest) { nearest } else { path.parent()? };
            let holds_home =
                self.users_home.as_ref().is_some_and(|home| home.starts_with(directory));
            return Some(if self.scratch.iter().any(|scratch| scratch == directory) {
                Refused::Temporary(text(path))
            } else if holds_home || is_within(directory, &["/dev", "/proc", "/sys"]) {
                Refused::Never(text(path))
            } else {
                Refused::Write { path: text(path), directory: text(directory) }
            });
        }
        let is_absent =
            !self.is_weak && error == Error::Missing && nearest != path && self.is_hidden(nearest);
        (is_absent || (is_landlocks(AccessFlags::R_OK) && nearest == path))
            .then(|| Refused::Hidden(text(path)))
    }

    /// Whether `directory` is one that stands in for the user's own.
    fn is_hidden(&self, directory: &Path) -> bool {
        is_within(directory, &self.hidden) && crate::sys::is_in_memory(directory)
    }
}

fn can_read(path: &Path) -> bool {
    let opened =
        if path.is_file() { File::open(path).map(drop) } else { fs::read_dir(path).map(drop) };
    !opened.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
}

fn error_in(line: &str) -> Option<Error> {
    let line = line.to_ascii_lowercase();
    PHRASES
        .iter()
        .find(|(_, phrases)| phrases.iter().any(|phrase| line.contains(phrase)))
        .map(|(error, _)| *error)
}

/// The parts of a line that may be a path, the likeliest first. The first of the parts that colons
/// separate is the program that complains.
fn candidates(line: &str) -> Vec<&str> {
    let message = line.split_once(": ").map_or(line, |(_, message)| message);
    let quoted = message.split(['\'', '"', '`', '‘', '’']).skip(1).step_by(2);
    let words =
        message.split(' ').map(|word| word.trim_matches(['\'', '"', ':', ',', ';', '(', ')']));
    let parts =
        quoted.chain(message.split(": ")).chain(words.filter(|word| word.contains(['/', '.'])));
    parts.filter(|part| !part.is_empty()).take(12).collect()
}

/// As in `127.0.0.1:5432`, `localhost port 5432` or `/dev/tcp/localhost/5432`.
fn loopback_port(line: &str) -> Option<u16> {
    let rest = ["127.0.0.1", "::1", "localhost"]
        .iter()
        .find_map(|host| Some(line.rsplit_once(host)?.1))?;
    rest.split(|letter: char| !letter.is_ascii_digit())
        .find(|digits| !digits.is_empty())?
        .parse()
        .ok()
}
