//! The route into Codex's shell: variables in its settings make bash and zsh read a start-up file
//! of ours, which hands the command to tailcap.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::change::{Assignment, Change};
use super::document::Document;
use super::files;
use super::launcher::Launcher;
use crate::text::quote;

const SCRIPT: &str = include_str!("start_up.sh");

const POLICY: &str = "shell_environment_policy";

/// If the user has this list, Codex drops every variable that it does not name.
const ALLOWED: &str = "include_only";

/// The variables that lead to the start-up file, and so replace any that the user has.
const REPLACED: [&str; 2] = ["BASH_ENV", "ZDOTDIR"];

/// The directory beside Codex's settings. Its sandbox keeps that read-only even where the home is
/// the workspace, and it must: a command that Codex allows reads the file outside the sandbox.
const FILE: &str = "tailcap/.zshenv";

pub fn path_for(settings_file: &Path) -> PathBuf {
    settings_file.with_file_name(FILE)
}

pub fn is_ours(path: &Path) -> bool {
    path.ends_with(FILE)
}

/// The value of `BASH_ENV` in Codex's settings.
pub fn named_in(document: &Document) -> Option<&str> {
    document.get(&[POLICY, "set", "BASH_ENV"])?.as_str()
}

/// `path` is that of the start-up file.
pub fn change(path: &str, document: &Document) -> Change {
    let directory = path.rsplit_once('/').map_or(path, |(directory, _)| directory);
    // With no SHLVL, a bash that may not use sockets skips BASH_ENV.
    let variables = [("BASH_ENV", path), ("ZDOTDIR", directory), ("SHLVL", "2")];
    let mut assignments =
        Vec::from(variables.map(|(name, value)| Assignment::new(Some("set"), name, value.into())));
    let allowed = document.get(&[POLICY, ALLOWED]).and_then(Value::as_array);
    if let Some(mut allowed) = allowed.filter(|allowed| !allowed.is_empty()).cloned() {
        for (name, _) in variables {
            if !allowed.contains(&name.into()) {
                allowed.push(name.into());
            }
        }
        assignments.push(Assignment::new(None, ALLOWED, allowed.into()));
    }
    Change::of_table(&[POLICY], assignments)
}

/// The start-up file for `change`, which must know the values that it replaces.
pub fn launcher(settings_file: &Path, binary: &Path, change: &Change) -> Launcher {
    let path = path_for(settings_file);
    let mut values = format!("tailcap_binary={}\n", quote(binary));
    for name in REPLACED {
        let in_settings = change.replaced_value(name).and_then(|it| it.parse().ok());
        let in_settings =
            in_settings.as_ref().and_then(toml_edit::Value::as_str).map(PathBuf::from);
        let own = in_settings.or_else(|| users_value(name)).filter(|own| !is_part(own));
        // Without the variable, this may be a run from somewhere other than the user's terminal.
        let word = own.map(quote).or_else(|| stored_value(&path, name));
        values += &format!("{}{}\n", assignment_start(name), word.unwrap_or_default());
    }
    values +=
        &format!("tailcap_snapshots={}\n", quote(settings_file.with_file_name("shell_snapshots")));
    values += &format!("tailcap_processes={}\n", crate::sys::PROCESS_DIRECTORY.unwrap_or_default());
    let purpose = format!("{} for each command, or the plain shell if that is gone", quote(binary));
    Launcher::of_text(path, SCRIPT.replacen("# VALUES\n", &values, 1), purpose)
}

/// A variable of this process that the start-up file at `path` would not give back to commands.
pub fn lost_variable(path: &Path) -> Option<&'static str> {
    REPLACED.into_iter().find(|name| {
        users_value(name).is_some() && stored_value(path, name).is_none_or(|word| word.is_empty())
    })
}

fn users_value(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from).filter(|it| !is_part(it))
}

/// Whether this is a start-up file of ours, or its directory.
fn is_part(path: &Path) -> bool {
    is_ours(path) || is_ours(&path.join(".zshenv"))
}

fn assignment_start(name: &str) -> String {
    format!("tailcap_{}=", name.to_ascii_lowercase())
}

/// The quoted value that the start-up file at `path` gives back.
fn stored_value(path: &Path, name: &str) -> Option<String> {
    let text = files::read(path).ok()??;
    let start = assignment_start(name);
    text.lines().find_map(|line| line.strip_prefix(&start)).map(str::to_owned)
}
