//! The parts of hidden directories that the caller's `PATH` leads to.
//!
//! Tools keep their credentials beside their programs, under any name. So of a tool's directory
//! only the usual parts of an installation are shown, and not all but the known secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use crate::sys::links::{Route, is_within};
use crate::sys::program::is_executable;

/// A program, the variable that says where it keeps its tools, and the usual place in the home.
const MANAGERS: [(&str, &str, &str); 7] = [
    ("rustup", "RUSTUP_HOME", ".rustup"),
    ("pyenv", "PYENV_ROOT", ".pyenv"),
    ("rbenv", "RBENV_ROOT", ".rbenv"),
    ("asdf", "ASDF_DATA_DIR", ".asdf"),
    ("mise", "MISE_DATA_DIR", ".local/share/mise"),
    ("volta", "VOLTA_HOME", ".volta"),
    ("uv", UV_PYTHONS, ".local/share/uv/python"),
];
const UV_PYTHONS: &str = "UV_PYTHON_INSTALL_DIR";

/// They are passed in if the path that they hold can be seen there.
const PATH_VARIABLES: [&str; 10] = [
    "JAVA_HOME",
    "GOROOT",
    "VIRTUAL_ENV",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
];

const PARTS: &[&str] = &[
    "bin",
    "boot",
    "conda-meta",
    "envs",
    "go.env",
    "include",
    "installs",
    "jmods",
    "lib",
    "lib32",
    "lib64",
    "libexec",
    "man",
    "node_modules",
    "pkg",
    "plugins",
    "pyenv.d",
    "pyvenv.cfg",
    "rbenv.d",
    "release",
    "sbin",
    "settings.toml",
    "share",
    "shims",
    "ssl",
    "toolchains",
    "tools",
    "update-hashes",
    "VERSION",
    "version",
    "versions",
];

/// Each of these is a part only beside the other, which shows Go, Java or Maven.
const PARTS_BESIDE: [(&str, &str); 3] = [("src", "go.env"), ("conf", "release"), ("conf", "boot")];

/// In the home, these belong to no one tool.
const SHARED: [&str; 9] =
    ["", ".cache", ".config", ".gnupg", ".local", ".local/share", ".local/state", ".ssh", ".aws"];

const CREDENTIALS: &[&str] = &[
    "auth",
    "credential",
    "password",
    "secret",
    "token",
    ".env",
    "id_",
    ".key",
    "netrc",
    "npmrc",
    ".p12",
    "pypirc",
];

const MOST_DIRECTORIES: usize = 256;
const MOST_SHOWN: usize = 1000;

pub fn is_about_tools(variable: &str) -> bool {
    variable == "PATH"
        || PATH_VARIABLES.contains(&variable)
        || MANAGERS.iter().any(|(_, own, _)| *own == variable)
}

pub struct Toolchains<'a> {
    homes: &'a [PathBuf],
    hidden: &'a [PathBuf],
    /// No link in these is followed, since a command could have made it.
    untrusted: &'a [PathBuf],
    searched: BTreeSet<PathBuf>,
    pub readable: BTreeSet<PathBuf>,
    /// The links on the way to those, each with its text.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// What the tools need to find their files, now that `HOME` is another.
    pub variables: BTreeMap<String, String>,
}

impl<'a> Toolchains<'a> {
    pub fn new(homes: &'a [PathBuf], hidden: &'a [PathBuf], untrusted: &'a [PathBuf]) -> Self {
        Self {
            homes,
            hidden,
            untrusted,
            searched: BTreeSet::new(),
            readable: BTreeSet::new(),
            links: BTreeMap::new(),
            variables: BTreeMap::new(),
        }
    }

    pub fn find(&mut self, search_path: &[PathBuf], variables: &BTreeMap<String, String>) {
        for directory in search_path {
            self.add_programs(directory);
        }
        for (program, variable, usual) in MANAGERS {
            let place = variables
                .get(variable)
                .map(PathBuf::from)
                .or(self.homes.first().map(|home| home.join(usual)));
            let Some(place) = place.filter(|place| place.is_absolute() && place.is_dir()) else {
                continue;
            };
            if search_path.iter().any(|directory| {
                directory.starts_with(&place) || is_executable(&directory.join(program))
            }) {
                if variable == UV_PYTHONS {
                    self.show(&place)
                } else {
                    self.add_installation(&place)
                }
                self.variables.insert(variable.to_owned(), place.to_string_lossy().into_owned());
            }
        }
        for (name, value) in
            variables.iter().filter(|(name, _)| PATH_VARIABLES.contains(&name.as_str()))
        {
            let path = Path::new(value);
            if !is_within(path, self.hidden)
                || is_within(path, self.untrusted)
                || self
                    .readable
                    .iter()
                    .any(|shown| shown.parent() == Some(path) || path.starts_with(shown))
            {
                self.variables.insert(name.clone(), value.clone());
            }
        }
    }

    /// Where `path` leads, if it can be shown.
    fn follow(&mut self, path: &Path) -> Option<PathBuf> {
        let route = Route::of(path);
        if route.stops().any(|stop| is_within(stop, self.untrusted) || stop.to_str().is_none())
            || !route.end.exists()
        {
            return None;
        }
        self.links.extend(
            route
                .links
                .into_iter()
                .filter(|(link, text)| is_within(link, self.hidden) && text.to_str().is_some()),
        );
        Some(route.end)
    }

    /// Whether `path` is hidden, and belongs to one tool.
    fn is_of_tool(&self, path: &Path) -> bool {
        let is_shared = self.homes.iter().any(|home| {
            home.starts_with(path) || SHARED.iter().any(|shared| home.join(shared) == path)
        });
        is_within(path, self.hidden)
            && !is_shared
            && !self.hidden.iter().any(|hidden| hidden.starts_with(path))
    }

    /// Shows a file, or a directory without the credentials that it holds.
    pub fn show(&mut self, path: &Path) {
        let Some(path) =
            self.follow(path).filter(|path| self.is_of_tool(path) && !is_credential(path))
        else {
            return;
        };
        if self.readable.len() >= MOST_SHOWN {
            return;
        }
        let inside = entries(&path);
        if inside.iter().any(|entry| is_credential(entry)) {
            self.readable.extend(
                inside
                    .iter()
                    .filter(|entry| {
                        !is_credential(entry) && !entry.is_symlink() && entry.to_str().is_some()
                    })
                    .take(MOST_SHOWN)
                    .cloned(),
            );
            inside
                .iter()
                .filter(|entry| entry.is_symlink())
                .for_each(|link| drop(self.follow(link)));
        } else {
            self.readable.insert(path);
        }
    }

    fn add_programs(&mut self, directory: &Path) {
        let Some(directory) = self.follow(directory).filter(|directory| self.is_of_tool(directory))
        else {
            return;
        };
        if self.searched.len() >= MOST_DIRECTORIES || !self.searched.insert(directory.clone()) {
            return;
        }
        self.show(&directory);
        if let Some(top) = directory.parent().filter(|_| is_for_programs(&directory)) {
            self.add_installation(top);
        }
        for link in entries(&directory)
            .into_iter()
            .filter(|entry| entry.is_symlink() && is_executable(entry))
        {
            let Some(program) = self.follow(&link) else { continue };
            match (
                program.ancestors().filter(|above| above.ends_with("node_modules")).last(),
                program.parent(),
            ) {
                (Some(packages), _) => self.show(packages),
                (None, Some(parent)) if is_for_programs(parent) => self.add_programs(parent),
                (None, _) => self.show(&program),
            }
        }
    }

    fn add_installation(&mut self, top: &Path) {
        if self.homes.iter().any(|home| home.join(".local") == top) {
            return self.show(&top.join("lib"));
        }
        if !self.is_of_tool(top) {
            return;
        }
        let beside =
            PARTS_BESIDE.iter().filter(|(_, sign)| top.join(sign).exists()).map(|(part, _)| part);
        for part in PARTS.iter().chain(beside) {
            self.show(&top.join(part));
        }
    }
}

fn is_for_programs(directory: &Path) -> bool {
    ["bin", "sbin", "shims", "condabin", "libexec", ".bin"]
        .iter()
        .any(|name| directory.ends_with(name))
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// A program such as `git-credential-helper` is none, and nor is a library.
fn is_credential(path: &Path) -> bool {
    let name = path.file_name().map(OsStr::to_string_lossy).unwrap_or_default().to_lowercase();
    let is_library = name.starts_with("lib") || name.ends_with(".h") || name.ends_with(".py");
    let is_named_so = !is_library && CREDENTIALS.iter().any(|word| name.contains(word));
    (is_named_so && path.is_file() && !is_executable(path))
        || ["credentials", "secrets"].contains(&name.as_str())
}
