//! A command as it was given, and the pipelines that it runs.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::OnceLock;

use super::Shell;
use super::source::{Source, of_program};
use super::words::{Stage, pipelines};
use super::wrappers::{MAX_NESTING, base_name, script_of_shell, unwrapped};

/// A program and its arguments. The default one is a command that is not known.
#[derive(Debug, Default)]
pub struct CommandLine {
    argv: Vec<String>,
    source: OnceLock<Source>,
    only_views: OnceLock<bool>,
}

impl CommandLine {
    /// The user's `shell` is known to be one, whatever it is called.
    pub fn of_program(argv: impl IntoIterator<Item = impl AsRef<OsStr>>, shell: &Path) -> Self {
        let mut argv: Vec<_> =
            argv.into_iter().map(|word| word.as_ref().to_string_lossy().into_owned()).collect();
        if let Some(program) =
            argv.first_mut().filter(|it| Path::new(it).file_name() == shell.file_name())
        {
            "sh".clone_into(program);
        }
        Self { argv, ..Self::default() }
    }

    pub fn of_script(script: impl AsRef<OsStr>) -> Self {
        Self::of_program(
            ["sh".as_ref(), "-c".as_ref(), "--".as_ref(), script.as_ref()],
            Path::new("sh"),
        )
    }

    pub fn words(&self) -> &[String] {
        &self.argv
    }

    pub fn source(&self) -> Source {
        *self.source.get_or_init(|| Source::of(&self.argv))
    }

    /// Whether nothing runs but viewers and filters, so that all of the output is data.
    pub fn only_views(&self) -> bool {
        *self.only_views.get_or_init(|| {
            let stages = self.pipelines().into_iter().flatten();
            let source =
                stages.filter_map(|stage| of_program(&stage.words, 0)).reduce(Source::beside);
            source.is_some_and(Source::is_viewer)
        })
    }

    /// Its pipelines. Those in the script of an `eval` or a `bash -c` come first, and that script
    /// is taken out of the stage that ran it.
    pub(super) fn pipelines(&self) -> Vec<Vec<Stage>> {
        let mut found = Vec::new();
        add_pipeline(vec![Stage { words: self.argv.clone(), ..Stage::default() }], 0, &mut found);
        found
    }
}

fn add_pipeline(mut stages: Vec<Stage>, depth: usize, found: &mut Vec<Vec<Stage>>) {
    for stage in stages.iter_mut().filter(|_| depth <= MAX_NESTING) {
        let real = unwrapped(&stage.words);
        let Some(script) = inner_script(real) else { continue };
        stage.words.truncate(stage.words.len() - real.len());
        stage.words.push(":".to_owned());
        for inner in pipelines(&script) {
            add_pipeline(inner, depth + 1, found);
        }
    }
    found.push(stages);
}

fn inner_script(words: &[String]) -> Option<String> {
    let (program, arguments) = words.split_first()?;
    match base_name(program) {
        "eval" => Some(arguments.join(" ")),
        name if Shell::of(name).is_some() => script_of_shell(arguments).map(str::to_owned),
        _ => None,
    }
}
