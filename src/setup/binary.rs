//! The binary that an agent is pointed at. It is this very program, never a launcher that started
//! it, and it must still be there when a package runner has cleared its cache.

use std::fs;
use std::path::{Path, PathBuf};

use super::error::no_home;
use super::files::{self, Staged, is_same_file};
use super::records::Record;
use crate::config::directories;
use crate::failure::Failure;
use crate::options::paths::{from_variable, home};
use crate::options::up_to_repository;
use crate::text::quote;

/// Directories in which npx, pnpm, Yarn and fnm keep a package for one run, one shell or one
/// version.
const PASSING_DIRECTORIES: [&str; 5] = ["_npx", "dlx", ".pnpm", "unplugged", "fnm_multishells"];

/// How bunx and `yarn dlx` begin the names of their temporary directories.
const PASSING_PREFIXES: [&str; 2] = ["bunx-", "dlx-"];

pub struct Binary {
    pub path: PathBuf,
    /// The running program, if `path` is to be a copy of it.
    original: Option<PathBuf>,
}

/// Where a binary from a cache is copied to. All agents share the copy.
fn place_of_copy() -> Option<PathBuf> {
    Some(directories::data()?.join("tailcap/bin/tailcap"))
}

/// Whether `directory` is marked as a cache, as uv and pipx mark theirs. Virtual environments and
/// cargo's `target` bear the mark too, but only their owner removes those.
fn is_tagged_cache(directory: &Path) -> bool {
    let tag = files::read(&directory.join("CACHEDIR.TAG")).ok().flatten();
    tag.is_some_and(|tag| !tag.contains("cargo")) && !directory.join("pyvenv.cfg").exists()
}

fn may_vanish(program: &Path) -> bool {
    let usual = [".cache", "Library/Caches"].map(|name| Some(home()?.join(name)));
    let named = ["XDG_CACHE_HOME", "UV_CACHE_DIR"].map(from_variable);
    let caches: Vec<_> = usual.into_iter().chain(named).flatten().collect();
    let is_cache = |directory: &Path| {
        let name = directory.file_name().unwrap_or_default().to_string_lossy();
        PASSING_DIRECTORIES.contains(&&*name)
            || PASSING_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || caches.iter().any(|cache| is_same_file(cache, directory))
            || is_tagged_cache(directory)
    };
    // A copy would be no safer from a directory that holds it as well.
    let copy = place_of_copy().unwrap_or_default();
    program.ancestors().skip(1).take_while(|directory| !copy.starts_with(directory)).any(is_cache)
}

fn is_package_of_project(program: &Path) -> bool {
    let above = up_to_repository(program);
    let holds_packages = |directory: &&Path| {
        directory.ends_with("node_modules") || directory.join("pyvenv.cfg").exists()
    };
    let Some(place) = above.iter().position(holds_packages) else { return false };
    // nvm and pyenv are repositories too, but they lie hidden in the home.
    let is_hidden =
        |top: &Path| top.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    above[place..].last().is_some_and(|top| top.join(".git").exists() && !is_hidden(top))
}

fn on_path() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).map(|directory| directory.join("tailcap")).collect()
}

impl Binary {
    /// A link on `PATH` is preferred to the file behind it, since it outlasts an upgrade.
    pub fn find() -> Result<Self, Failure> {
        Self::copied_if(may_vanish)
    }

    /// For an agent whose sandbox can write to a project, and so to the packages installed in it.
    pub fn outside_projects() -> Result<Self, Failure> {
        Self::copied_if(|program| may_vanish(program) || is_package_of_project(program))
    }

    fn copied_if(is_unfit: fn(&Path) -> bool) -> Result<Self, Failure> {
        let real = std::env::current_exe().and_then(|path| path.canonicalize());
        let real = real.map_err(Failure::cannot("find tailcap's own path"))?;
        let copy = place_of_copy().ok_or_else(no_home)?;
        if is_unfit(&real) && !is_same_file(&copy, &real) {
            return Ok(Self { path: copy, original: Some(real) });
        }
        let lasts =
            |path: &PathBuf| path.is_absolute() && is_same_file(path, &real) && !is_unfit(path);
        Ok(Self {
            path: on_path().into_iter().chain([copy]).find(lasts).unwrap_or(real),
            original: None,
        })
    }

    /// How a command that is run later can call it. A package runner's `PATH` is gone by then.
    pub fn lasting_name(&self) -> PathBuf {
        if self.original.is_some() { self.path.clone() } else { crate::sys::program::own_name() }
    }

    fn outdated_original(&self) -> Option<&Path> {
        let is_copied = |original: &&Path| {
            crate::sys::program::is_executable(&self.path)
                && fs::read(original)
                    .is_ok_and(|bytes| fs::read(&self.path).is_ok_and(|copy| copy == bytes))
        };
        self.original.as_deref().filter(|original| !is_copied(original))
    }

    /// Describes what [`Binary::make`] would do. Returns `None` if there is nothing to do.
    pub fn pending(&self) -> Option<String> {
        let original = quote(self.outdated_original()?);
        let copy = quote(&self.path);
        Some(format!(
            "A copy of tailcap at {copy}, since {original} is in a cache or a project, and may vanish or change. To \
             upgrade the copy, run setup again.\n"
        ))
    }

    pub fn make(&self) -> Result<(), Failure> {
        let Some(original) = self.outdated_original() else { return Ok(()) };
        let bytes =
            fs::read(original).map_err(Failure::cannot(format!("read {}", quote(original))))?;
        Staged::new(&self.path, bytes, 0o755)?.commit()
    }
}

/// Removes the copy that `dropped` used, if none of the `remaining` routes does. Returns the report
/// to print.
pub fn remove_unused_copy(dropped: &Record, remaining: &[Record]) -> Result<String, Failure> {
    let copy = &dropped.binary;
    if place_of_copy().as_ref() != Some(copy)
        || remaining.iter().any(|record| record.binary == *copy)
    {
        return Ok(String::new());
    }
    files::remove(copy).map(|()| format!("Removed {}\n", quote(copy)))
}

/// How the commands that setup suggests call tailcap.
pub fn own_name() -> String {
    let lasting = Binary::find().ok().map(|binary| binary.lasting_name());
    let usable = lasting.filter(|name| name.is_relative() || name.exists());
    quote(usable.unwrap_or_else(crate::sys::program::own_name))
}
