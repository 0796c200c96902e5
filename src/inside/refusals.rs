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
const MOST_OF_A_KIND: usize = 2;
const LONGEST_LINE: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Error {
    ReadOnly,
    Busy,
    Denied,
    Missing,
    NoInterpreter,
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
            "temporary failure in name resolution",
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
    (
        Error::Missing,
        &[
            "no such file",
            "enoent",
            "cannot find module",
            "to be a git repository",
            "not a git repository: ",
        ],
    ),
    (Error::NoInterpreter, &["required file not found"]),
];

impl Walls {
    /// `directory` is where the command's relative paths are likely to start.
    pub fn explain(&self, output: &str, directory: Option<&Path>) -> Vec<SandboxNote> {
        let lines = output.lines().rev().filter(|line| line.len() <= LONGEST_LINE);
        let errors = lines.filter_map(|line| Some((line, error_in(line)?))).take(MOST_LINES);
        let mut found: Vec<Refused> = Vec::new();
        for refusal in errors.filter_map(|(line, error)| self.refusal_in(line, error, directory)) {
            let of_its_kind =
                found.iter().filter(|old| discriminant(*old) == discriminant(&refusal));
            if of_its_kind.count() < MOST_OF_A_KIND && !found.contains(&refusal) {
                found.push(refusal);
            }
        }
        found.into_iter().take(MOST_NOTES).map(|what| self.note(what)).collect()
    }

    fn refusal_in(&self, line: &str, error: Error, directory: Option<&Path>) -> Option<Refused> {
        let has_proxy = !self.is_weak && self.allow.is_some();
        let unreachable = if has_proxy { Refused::Direct } else { Refused::Network };
        match error {
            Error::NoRights => Some(Refused::Rights),
            Error::NoNetwork | Error::NoServer if self.shares_network => None,
            Error::NoNetwork => Some(unreachable),
            Error::NoServer => match loopback_port(line).filter(|_| !self.is_weak) {
                Some(port) => (!self.ports.contains(&port)).then_some(Refused::Loopback(port)),
                None => {
                    (names_server(line) && !line.starts_with("tailcap: ")).then_some(unreachable)
                }
            },
            Error::ReadOnly
            | Error::Busy
            | Error::Denied
            | Error::Missing
            | Error::NoInterpreter => {
                let starts = Vec::from_iter(
                    directory.into_iter().chain(self.workspaces.first().map(PathBuf::as_path)),
                );
                let mut paths = candidates(line)
                    .into_iter()
                    .flat_map(|text| starts.iter().map(move |start| start.join(text)));
                if error == Error::NoInterpreter {
                    return paths.find_map(|script| {
                        self.refusal_of(&interpreter_of(&script)?, Error::Missing)
                    });
                }
                paths.find_map(|path| self.refusal_of(&path, error))
            }
        }
    }

    fn refusal_of(&self, path: &Path, error: Error) -> Option<Refused> {
        let path = &Route::of(path).end;
        let nearest = path.ancestors().find(|above| above.exists())?;
        let is_missing = error == Error::Missing && nearest != path;
        let is_write = matches!(error, Error::ReadOnly | Error::Busy);
        if is_within(path, &self.workspaces) {
            let pinned = nearest
                .ancestors()
                .take_while(|above| is_within(above, &self.workspaces) && is_read_only(above))
                .last();
            let holds_pin = error == Error::Busy
                && path.is_dir()
                && !self.is_weak
                && !self.workspaces.contains(path);
            return pinned
                .or(holds_pin.then_some(path))
                .filter(|_| is_write)
                .map(|pinned| Refused::Guarded(text(pinned)));
        }
        if let Ok(relative) = path.strip_prefix(&self.home) {
            let outside = text(&self.users_home.as_ref()?.join(relative));
            return is_missing.then(|| Refused::Elsewhere { path: text(path), outside });
        }
        if !self.is_weak && !is_read_only(nearest) {
            return (is_missing && is_within(path, &self.scratch))
                .then(|| Refused::Elsewhere { path: text(path), outside: text(path) });
        }
        // Landlock's refusal looks like that of a file's mode, but `access` knows only the mode.
        let is_landlocks =
            |flags| self.is_weak && error == Error::Denied && access(nearest, flags).is_ok();
        if is_write || (is_landlocks(AccessFlags::W_OK) && (nearest != path || can_read(path))) {
            return Some(self.refused_write(path, nearest));
        }
        let is_hidden = if self.is_weak {
            is_landlocks(AccessFlags::R_OK) && nearest == path
        } else {
            is_missing && self.stands_in(nearest)
        };
        is_hidden.then(|| self.refused_read(path))
    }

    fn refused_write(&self, path: &Path, nearest: &Path) -> Refused {
        let directory = if nearest != path && self.stands_in(nearest) {
            path.parent().unwrap_or(path)
        } else {
            nearest
        };
        if self.scratch.iter().any(|scratch| scratch == directory) {
            Refused::Temporary(text(path))
        } else if self.can_be_opened(directory) {
            Refused::Write {
                path: text(path),
                directory: text(directory),
                may_be_missing: directory != nearest,
            }
        } else {
            Refused::Never(text(path))
        }
    }

    fn refused_read(&self, path: &Path) -> Refused {
        // A virtual environment links to a Python, which needs the libraries beside it.
        let is_python =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"));
        let installation = path
            .parent()
            .filter(|programs| is_python && programs.ends_with("bin"))
            .and_then(Path::parent);
        match installation.into_iter().chain([path]).find(|wanted| self.can_be_opened(wanted)) {
            Some(wanted) => Refused::Hidden { path: text(path), wanted: text(wanted) },
            None => Refused::Never(text(path)),
        }
    }

    /// Whether `sandbox allow` could take `path`.
    fn can_be_opened(&self, path: &Path) -> bool {
        !self.hidden.iter().any(|hidden| hidden.starts_with(path))
            && !is_within(path, &["/dev", "/proc", "/sys"])
    }

    /// Whether `directory` is an empty one in the place of the user's own.
    fn stands_in(&self, directory: &Path) -> bool {
        !self.is_weak && is_within(directory, &self.hidden) && crate::sys::is_in_memory(directory)
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn can_read(path: &Path) -> bool {
    let opened =
        if path.is_file() { File::open(path).map(drop) } else { fs::read_dir(path).map(drop) };
    !opened.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
}

fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let text = crate::sys::small_file::read(script, 1 << 20).ok()?;
    Some(String::from_utf8_lossy(text.strip_prefix(b"#!")?).split_whitespace().next()?.into())
}

fn error_in(line: &str) -> Option<Error> {
    let lower = line.to_ascii_lowercase();
    let (error, at) = PHRASES.iter().find_map(|(error, phrases)| {
        Some((*error, phrases.iter().find_map(|phrase| lower.find(phrase))?))
    })?;
    // Nothing can confirm a refusal of the network, so its words must not be part of a sentence.
    let is_prose = line[at..].starts_with(char::is_lowercase)
        && line[..at].trim_end().ends_with(char::is_alphabetic);
    (!is_prose || !matches!(error, Error::NoNetwork | Error::NoServer)).then_some(error)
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
    let mut parts: Vec<_> = parts.filter(|part| !part.is_empty()).take(12).collect();
    // Beside an absolute path, one that leads upward is likely to be the text of a link.
    if parts.iter().any(|part| part.starts_with('/')) {
        parts.retain(|part| !part.starts_with(".."));
    }
    parts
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

/// A refused connection that names none may have been to a Unix socket.
fn names_server(line: &str) -> bool {
    line.contains(" port ")
        || line.split([' ', ':', '/']).any(|word| word.parse::<std::net::Ipv4Addr>().is_ok())
}
