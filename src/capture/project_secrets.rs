//! The secrets that a command will have although its caller has not: those in the project's
//! environment files and the shell's start-up files, and those that the command line itself sets.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::command::{CommandLine, Shell};
use crate::mask::{Mask, Relation, Secret, Secrets, env_file};
use crate::options::paths::{self, expand_home};
use crate::options::{Settings, up_to_repository};
use crate::sys::small_file;

/// These are read for every call, and come from whoever wrote the project.
const LONGEST_FILE: u64 = 1 << 20;
const MOST_FILES: usize = 32;
const MOST_DIRECTORIES: usize = 8;
const MOST_SECRETS: usize = 256;

/// In a directory with more names than this, only the usual ones are tried.
const MOST_NAMES: usize = 1000;
const USUAL_NAMES: [&str; 2] = [".env", ".env.local"];

#[derive(Default)]
pub struct ProjectSecrets {
    /// From files, and from assignments for one program.
    pub values: Vec<Secret>,
    /// From `export`. A session's shell will keep these.
    pub exported: Vec<Secret>,
    /// The lines of the environment files that the command shows.
    pub viewed_lines: Vec<Vec<u8>>,
}

impl ProjectSecrets {
    /// `directory` is where `command` starts.
    pub fn of(command: &CommandLine, directory: &Path, settings: &Settings) -> Self {
        let mut found = Self::default();
        if settings.mask == Mask::Off {
            return found;
        }
        let variables = command.variables();
        let mut directories = vec![directory.to_owned()];
        for entered in variables.directories.iter().take(MOST_DIRECTORIES) {
            directories.extend(locate(entered, &directories).and_then(|it| it.canonicalize().ok()));
        }
        let named =
            variables.arguments.iter().filter(|word| env_file::has_name_of_one(Path::new(word)));
        let named = variables.loaded_files.iter().chain(named).take(MOST_FILES);
        let mut files: Vec<_> = named.filter_map(|word| locate(word, &directories)).collect();
        files.extend(env_files_around(&directories));
        files.extend(start_up_files(command, settings));
        found.read(files, settings, |file| {
            variables.shows_diff || variables.viewed.iter().any(|word| names(word, file))
        });
        for assignment in variables.assignments.iter().take(MOST_SECRETS) {
            let value = file_read_by(&assignment.value)
                .and_then(|file| text_of(&locate(file, &directories)?));
            let value = value
                .as_deref()
                .map_or(assignment.value.as_str(), |text| text.trim_end_matches('\n'));
            let secrets = secrets_in([(assignment.name.as_str(), value)], settings);
            if assignment.is_exported {
                found.exported.extend(secrets);
            } else {
                found.values.extend(secrets.map(|secret| secret.related(Relation::Elsewhere)));
            }
        }
        found
    }

    /// For a tool that shows what is at `paths`, or in the working directory.
    pub fn near(paths: &[&Path], settings: &Settings) -> Self {
        let mut found = Self::default();
        if settings.mask != Mask::Off {
            let places = paths.iter().copied().take(MOST_DIRECTORIES).chain([Path::new(".")]);
            let places: Vec<_> = places.filter_map(|path| path.canonicalize().ok()).collect();
            found.read(env_files_around(&places), settings, |_| false);
        }
        found
    }

    /// All that a one-shot call masks: these, and the secrets of its `variables`.
    pub fn with_variables(
        self,
        variables: std::env::VarsOs,
        settings: &Settings,
    ) -> Option<Arc<Secrets>> {
        if settings.mask == Mask::Off {
            return None;
        }
        let mut values = settings.secrets_among(variables);
        values.extend(self.values);
        values.extend(self.exported.into_iter().map(|secret| secret.related(Relation::Elsewhere)));
        settings.secrets_viewing(values, self.viewed_lines)
    }

    fn read(
        &mut self,
        files: Vec<PathBuf>,
        settings: &Settings,
        is_viewed: impl Fn(&Path) -> bool,
    ) {
        let mut public = Vec::new();
        for file in files.iter().take(2 * MOST_FILES) {
            let Some(text) = text_of(file) else { continue };
            tracing::debug!("masking: read the variables in {}", file.display());
            let variables = env_file::variables(&text);
            let secrets =
                secrets_in(variables.iter().map(|(name, value)| (*name, value.as_str())), settings);
            if env_file::is_example(file) {
                public.extend(secrets.take(MOST_SECRETS));
                continue;
            }
            for secret in secrets.map(|secret| secret.related(Relation::EnvFile)) {
                if self.values.len() < MOST_SECRETS && !self.values.contains(&secret) {
                    self.values.push(secret);
                }
            }
            if is_viewed(file) {
                self.viewed_lines
                    .extend(text.lines().take(MOST_NAMES).map(|line| line.trim().into()));
            }
        }
        self.values.retain(|secret| !public.iter().any(|example| example.has_same_value(secret)));
    }
}

fn secrets_in<'a>(
    variables: impl IntoIterator<Item = (&'a str, &'a str)>,
    settings: &Settings,
) -> impl Iterator<Item = Secret> {
    settings.secrets_among(variables).into_iter().filter(|secret| !secret.is_stand_in())
}

fn text_of(file: &Path) -> Option<String> {
    Some(encoding_rs::UTF_8.decode(&small_file::read(file, LONGEST_FILE).ok()?).0.into_owned())
}

/// The path that `word` means in the last of `directories` that has it.
fn locate(word: &str, directories: &[PathBuf]) -> Option<PathBuf> {
    let in_home = ["$HOME/", "${HOME}/"].iter().find_map(|start| word.strip_prefix(start));
    let path = expand_home(&in_home.map_or_else(|| word.into(), |rest| Path::new("~").join(rest)));
    directories.iter().rev().map(|directory| directory.join(&path)).find(|path| path.exists())
}

/// The file in `$(cat FILE)` or `$(<FILE)`.
fn file_read_by(value: &str) -> Option<&str> {
    let inner = value.strip_prefix("$(")?.strip_suffix(')')?.trim();
    Some(inner.strip_prefix("cat ").or(inner.strip_prefix('<'))?.trim().trim_matches(['"', '\'']))
}

/// Whether a viewer's argument is this file, a glob for it, or a script that opens it.
fn names(word: &str, file: &Path) -> bool {
    let name = file.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let last_part = word.rsplit('/').next().unwrap_or(word);
    match last_part.split_once('*') {
        Some((start, end)) => {
            !(start.is_empty() && end.is_empty())
                && name.starts_with(start)
                && name.ends_with(end.trim_end_matches('*'))
        }
        None => word.split(['/', '"', '\'']).any(|part| part == name),
    }
}

/// The user's files that the shell reads before it runs `command`. A profile usually loads the rc
/// file.
fn start_up_files(command: &CommandLine, settings: &Settings) -> Vec<PathBuf> {
    let flags =
        command.words().iter().skip(1).take_while(|word| word.starts_with('-') && *word != "--");
    let mut flags = flags.map(|flag| if flag == "--login" { "l" } else { &flag[1..] });
    let reads_profile =
        flags.any(|letters| !letters.starts_with('-') && letters.contains(['l', 'i']));
    // Under Codex, BASH_ENV is tailcap's start-up file, which goes on to these.
    let handed_on = std::env::var_os("TAILCAP_OWN_BASH_ENV");
    let reads_profile = reads_profile || handed_on.is_some();
    let is_zsh = Shell::of(&settings.shell) == Some(Shell::Zsh);
    let (always, home, profile) = if is_zsh {
        let home = paths::from_variable("ZDOTDIR").or_else(paths::home);
        (
            home.as_ref().map(|home| home.join(".zshenv")),
            home,
            &[".zprofile", ".zshrc", ".zlogin"][..],
        )
    } else {
        let profile = &[".bash_profile", ".bash_login", ".profile", ".bashrc"];
        (
            handed_on.or_else(|| std::env::var_os("BASH_ENV")).map(PathBuf::from),
            paths::home(),
            &profile[..],
        )
    };
    let home = home.filter(|_| reads_profile);
    let profile = profile.iter().filter_map(|name| Some(home.as_ref()?.join(name)));
    always.into_iter().chain(profile).collect()
}

/// The environment files in each of `places` and above it, as far as its project goes.
fn env_files_around(places: &[PathBuf]) -> Vec<PathBuf> {
    let mut directories = Vec::new();
    for directory in
        places.iter().flat_map(|place| [place.as_path()].into_iter().chain(up_to_repository(place)))
    {
        if !directories.contains(&directory) {
            directories.push(directory);
        }
    }
    directories.into_iter().flat_map(env_files_in).collect()
}

fn env_files_in(directory: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.take(MOST_NAMES).map(|entry| entry.file_name()).collect();
    if names.len() == MOST_NAMES {
        names.extend(USUAL_NAMES.map(Into::into));
    }
    names.retain(|name| env_file::has_name_of_one(Path::new(name)));
    names.sort();
    names.iter().map(|name| directory.join(name)).collect()
}
