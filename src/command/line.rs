//! A command as it was given, and the pipelines that it runs.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::OnceLock;

use super::programs::CONTAINER_TOOLS;
use super::source::{Source, of_pipeline, of_program};
use super::words::{Stage, pipelines};
use super::wrappers::{MAX_NESTING, base_name, script_of_shell, unwrapped};
use super::{Shell, has};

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

    /// Whether some of the output may come from a viewer or a filter.
    pub fn has_viewer(&self) -> bool {
        let pipelines = self.pipelines();
        let mut sources = pipelines.iter().filter_map(|stages| of_pipeline(stages, 0));
        sources.any(|source| matches!(source, Source::File | Source::Viewer | Source::Mixed))
    }

    /// Whether it asks for what a service has logged, as `docker logs` does.
    pub fn shows_logs(&self) -> bool {
        self.pipelines().iter().flatten().any(|stage| {
            let mut words = unwrapped(&stage.words).iter().map(|word| base_name(word));
            let program = words.next().unwrap_or_default();
            has("journalctl dmesg", program)
                || (has(CONTAINER_TOOLS, program) && words.any(|word| has("logs logcat", word)))
        })
    }

    /// The start of each simple command as text: as it was written, and from its real program's
    /// bare name on.
    pub fn simple_commands(&self) -> Vec<String> {
        const MOST: usize = 100;
        const LONGEST: usize = 1024;
        let mut commands = Vec::new();
        for stage in self.pipelines().into_iter().flatten().take(MOST) {
            let real = unwrapped(&stage.words);
            let Some((program, arguments)) = real.split_first().filter(|(it, _)| *it != ":") else {
                continue;
            };
            let bare = format!("{} {}", base_name(program), arguments.join(" "));
            for mut text in [stage.words.join(" "), real.join(" "), bare.trim_end().to_owned()] {
                text.truncate(text.floor_char_boundary(LONGEST));
                commands.push(text);
            }
        }
        commands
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
