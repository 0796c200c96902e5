//! What a command line shows of the variables that its programs will have.

use super::CommandLine;
use super::programs::has;
use super::source::{Source, of_program};
use super::words::Stage;
use super::wrappers::{base_name, unwrapped};

/// After one of these, `NAME=value` sets a variable.
const SETTERS: &str = "export declare typeset readonly local";

/// After one of these, a word is a directory in which programs will run.
const ENTERS: &str = "cd pushd -C --prefix --cwd --directory --dir --project";

/// After one of these, a word is a file of variables.
const LOADERS: &str = "source . --env-file";

#[derive(Debug, PartialEq, Eq)]
pub struct Assignment {
    pub name: String,
    /// Without its quotes, and not expanded.
    pub value: String,
    pub is_exported: bool,
}

#[derive(Debug, Default)]
pub struct Variables {
    pub assignments: Vec<Assignment>,
    pub directories: Vec<String>,
    pub loaded_files: Vec<String>,
    /// Every argument, since any of them may name an environment file.
    pub arguments: Vec<String>,
    /// The arguments of the viewers whose output is shown.
    pub viewed: Vec<String>,
    /// Whether a diff is shown, which may be of any file.
    pub shows_diff: bool,
}

impl CommandLine {
    pub fn variables(&self) -> Variables {
        let mut variables = Variables::default();
        for stages in self.pipelines() {
            let is_shown = stages.last().is_some_and(|last| !last.is_redirected)
                && stages.iter().all(is_viewer);
            for stage in &stages {
                variables.add(&stage.words, is_shown);
            }
        }
        variables
    }
}

fn is_viewer(stage: &Stage) -> bool {
    let is_env = unwrapped(&stage.words).first().is_some_and(|program| base_name(program) == "env");
    !is_env
        && matches!(
            of_program(&stage.words, 0),
            Some(Source::File | Source::Viewer | Source::Mixed)
        )
}

impl Variables {
    fn add(&mut self, words: &[String], is_shown: bool) {
        let real = unwrapped(words);
        let program = real.first().map_or("", String::as_str);
        let assigning =
            if has(SETTERS, program) { words } else { &words[..words.len() - real.len()] };
        for (name, value) in assigning.iter().filter_map(|word| word.split_once('=')) {
            let is_exported = program == "export";
            self.assignments.push(Assignment {
                name: name.to_owned(),
                value: value.to_owned(),
                is_exported,
            });
        }
        let arguments = real.get(1..).unwrap_or_default();
        let joined = words
            .iter()
            .filter(|word| word.starts_with("--"))
            .filter_map(|word| word.split_once('='));
        for (first, second) in
            words.array_windows().map(|[one, next]| (one.as_str(), next.as_str())).chain(joined)
        {
            // `.` is also an everyday argument.
            if has(LOADERS, first) && (first == program || first.starts_with('-')) {
                self.loaded_files.push(second.to_owned());
            } else if has(ENTERS, first) {
                self.directories.push(second.to_owned());
            }
        }
        self.arguments.extend_from_slice(arguments);
        if is_shown {
            self.viewed.extend_from_slice(arguments);
            self.shows_diff |= program == "git"
                && arguments.iter().take(3).any(|it| has("diff show log stash", it));
        }
    }
}
