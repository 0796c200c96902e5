//! What kind of output a command line suggests: a file, other data, or a log.

use super::programs::*;
use super::shell::Shell;
use super::words::{Stage, pipelines};
use super::wrappers::{MAX_NESTING, base_name, script_of_shell, unwrapped};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A viewer that prints files as they are, such as `cat`.
    File,
    /// Any other viewer, filter or diff.
    Viewer,
    /// A program that prints names, sizes or a version, such as `ls`.
    Listing,
    /// A build as well as a listing or an unknown program, as in `ls; make` or `make && ./app`.
    BuildAndOther,
    /// A viewer as well as something else, as in `make && cat result.txt`.
    Mixed,
    /// A known program that builds, tests or installs.
    Tool,
    /// A script that builds or tests, going by its name. What runs in it is not known.
    Script,
    Unknown,
}

impl Source {
    /// Judges a program and its arguments.
    pub fn of(argv: &[String]) -> Self {
        match of_program(argv, 0).unwrap_or(Self::Unknown) {
            Self::File => Self::File,
            // A digest of a spill file would send the reader to yet another spill file.
            _ if argv.iter().any(|word| word.contains("pi-output-")) => Self::Viewer,
            source @ (Self::Viewer
            | Self::Listing
            | Self::BuildAndOther
            | Self::Mixed
            | Self::Tool
            | Self::Script
            | Self::Unknown) => source,
        }
    }

    pub fn is_viewer(self) -> bool {
        matches!(self, Self::File | Self::Viewer | Self::Listing)
    }

    pub fn is_build(self) -> bool {
        matches!(self, Self::Tool | Self::Script | Self::BuildAndOther)
    }

    /// The source of an output to which both wrote.
    pub fn beside(self, other: Self) -> Self {
        let has_viewer = |source: Self| source.is_viewer() || source == Self::Mixed;
        match (self, other) {
            _ if self == other => self,
            _ if self.is_viewer() && other.is_viewer() => Self::Viewer,
            (Self::Tool | Self::Script, Self::Tool | Self::Script) => Self::Script,
            (Self::Listing | Self::Unknown, build) | (build, Self::Listing | Self::Unknown)
                if build.is_build() =>
            {
                Self::BuildAndOther
            }
            _ if has_viewer(self) || has_viewer(other) => Self::Mixed,
            _ => Self::BuildAndOther,
        }
    }
}

/// `None` for a script that prints next to nothing.
pub fn of_script(script: &str, depth: usize) -> Option<Source> {
    let pipelines = pipelines(script);
    pipelines.iter().filter_map(|stages| of_pipeline(stages, depth)).reduce(Source::beside)
}

pub fn of_pipeline(stages: &[Stage], depth: usize) -> Option<Source> {
    let last = stages.iter().rposition(|stage| !passes_through(stage)).unwrap_or(0);
    if stages.last()?.is_redirected {
        // Only its errors are seen, and those are no data.
        return of_program(&stages[last].words, depth).filter(|source| !source.is_viewer());
    }
    let source = of_program(&stages[last].words, depth)?;
    let reads_files = |stage: &Stage| of_program(&stage.words, depth) == Some(Source::File);
    Some(if source == Source::File && !stages[..last].iter().all(reads_files) {
        Source::Viewer
    } else if source == Source::Unknown && (last > 0 || reads_input(&stages[last].input)) {
        // It may be a filter, or a script that prints a file.
        Source::Mixed
    } else {
        source
    })
}

/// For `echo "$(...)"` and `name=$(...)`: the viewer in a substitution, whose output is probably
/// printed.
pub fn of_substitutions(words: &[String], depth: usize) -> Option<Source> {
    let scripts = words.iter().filter_map(|word| Some(word.split_once("$(")?.1));
    let of_inner = |script: &str| {
        if script.starts_with('<') { Some(Source::File) } else { of_script(script, depth + 1) }
    };
    scripts
        .filter_map(of_inner)
        .any(|source| matches!(source, Source::File | Source::Viewer))
        .then_some(Source::Viewer)
}

pub fn reads_input(script: &str) -> bool {
    READING_CALLS.iter().any(|call| script.contains(call))
}

/// For an interpreter whose script is on the command line.
pub fn of_inline_script(arguments: &[String]) -> Source {
    let loops_over_input =
        |word: &String| word.starts_with('-') && word.len() <= 5 && word.contains(['n', 'p']);
    if arguments.iter().any(|word| loops_over_input(word) || reads_input(word)) {
        Source::Mixed
    } else {
        Source::Unknown
    }
}

pub fn of_program(words: &[String], depth: usize) -> Option<Source> {
    if depth > MAX_NESTING {
        return Some(Source::Unknown);
    }
    let Some((program, arguments)) = unwrapped(words).split_first() else {
        return of_substitutions(words, depth);
    };
    let name = base_name(program);
    let has_flag = |flags: &str| arguments.iter().any(|argument| has(flags, argument));
    let operands =
        || arguments.iter().map(String::as_str).filter(|word| !word.starts_with(['-', '+']));
    let is_shell = Shell::of(name).is_some();
    let is_interpreter = has("python pypy node ruby perl php lua tsx", name);

    Some(match name {
        "eval" => return of_script(&arguments.join(" "), depth + 1),
        _ if is_shell && let Some(script) = script_of_shell(arguments) => {
            return of_script(script, depth + 1);
        }
        "sed" if arguments.iter().any(|it| it.starts_with("-i") || it == "--in-place") => {
            return None;
        }
        // Most sourced files only set variables.
        "source" | "." => {
            return of_program(arguments, depth + 1).filter(|source| *source == Source::Script);
        }
        "echo" | "printf" => return of_substitutions(arguments, depth),
        _ if has(LISTERS, name)
            || matches!(arguments, [only] if has("--version version", only)) =>
        {
            Source::Listing
        }
        "git"
            if operands().next().is_some_and(|action| has(GIT_LISTINGS, action))
                && !has_flag("-v") =>
        {
            Source::Listing
        }
        _ if let Some(source) = of_relayed(name, arguments, depth) => source,
        "tailcap" if operands().next() == Some("read") => Source::File,
        "git"
            if operands().take(3).any(|action| has(GIT_PROGRESS, action))
                && !has_flag("log show diff grep") =>
        {
            Source::Unknown
        }
        "git" | "env" => Source::Viewer,
        _ if has(FILE_VIEWERS, name) => Source::File,
        _ if has(VIEWERS, name) || asks_for_data(name, arguments) => Source::Viewer,
        _ if has(QUIET, name) => return None,
        _ if has(BUILD_TOOLS, name) => Source::Tool,
        "node" if has_flag("--test") => Source::Tool,
        _ if has(WITH_ACTIONS, name) || has("kubectl helm terraform", name) => {
            of_action(name, operands())
        }
        "python" | "pypy"
            if let Some(at) = arguments.iter().position(|argument| argument == "-m") =>
        {
            return of_program(&arguments[at + 1..], depth + 1);
        }
        _ if is_interpreter && arguments.iter().take(2).any(|it| is_inline_flag(it)) => {
            of_inline_script(arguments)
        }
        _ if is_shell || is_interpreter => {
            let script = arguments.iter().position(|argument| !argument.starts_with('-'));
            script.and_then(|at| of_program(&arguments[at..], depth + 1)).unwrap_or(Source::Unknown)
        }
        _ if name.split(['_', '-', '.']).any(|word| has(SCRIPT_WORDS, word)) => Source::Script,
        _ => Source::Unknown,
    })
}

/// For a program that runs a command elsewhere, such as `ssh` or `docker exec`. Its own options are
/// not known, so the command is taken to start at the first word that names a known program.
fn of_relayed(name: &str, arguments: &[String], depth: usize) -> Option<Source> {
    let start = if has(RELAYS, name) {
        arguments.iter().position(|word| !word.starts_with('-'))? + 1
    } else if has(CONTAINER_TOOLS, name) {
        arguments.iter().position(|word| has("exec run shell ssh", word))? + 1
    } else {
        return None;
    };
    let mut starts =
        (start..arguments.len()).take(20).filter(|at| !arguments[*at].starts_with('-'));
    starts.find_map(|at| {
        let source = if arguments[at].contains(' ') {
            of_script(&arguments[at..].join(" "), depth + 2)
        } else {
            of_program(&arguments[at..], depth + 2)
        };
        // A host or a container may be called `ci` or `build`, as a script may.
        source.filter(|source| !matches!(source, Source::Unknown | Source::Script))
    })
}

/// Whether the arguments turn a program that would log into one that prints data.
pub fn asks_for_data(name: &str, arguments: &[String]) -> bool {
    let own_flags = match name {
        "make" | "gmake" => "-n -p help show list print dump",
        "cc" | "c++" | "gcc" | "g++" | "clang" | "clang++" => "-E -M -MM",
        "ninja" => "-n -t",
        "ctest" => "-N",
        _ => "-h",
    };

    let asks = |word: &String| {
        has(DATA_FLAGS, word)
            || has(own_flags, word)
            || word.split_once('=').is_some_and(|(flag, value)| chooses_format(flag, value))
    };
    arguments.iter().any(asks)
        || arguments.array_windows().any(|[flag, value]| chooses_format(flag, value))
}

/// For a program such as `cargo` or `npm`, whose first operands say what it does.
pub fn of_action<'a>(name: &str, operands: impl Iterator<Item = &'a str>) -> Source {
    let mut operands = operands.peekable();
    if operands.peek().is_none() && has("yarn bundle", name) {
        return Source::Tool;
    }
    for operand in operands.take(3) {
        // A script of a package may be called `test:unit`.
        let action = operand.split(':').next().unwrap_or(operand);
        if has(LISTING_ACTIONS, action) || (name == "go" && action == "doc") {
            return Source::Viewer;
        } else if has(BUILD_ACTIONS, action) || has(BUILD_TOOLS, action) {
            return Source::Tool;
        } else if action == "run" && !has("npm pnpm yarn bun composer", name) {
            break;
        }
    }
    Source::Unknown
}

fn passes_through(stage: &Stage) -> bool {
    match stage.words.as_slice() {
        [program, ..] if program == "tee" => true,
        [program] => program == "cat",
        _ => false,
    }
}

/// Whether an interpreter takes its script from this flag's value or from its input.
fn is_inline_flag(word: &str) -> bool {
    has("- -c -p -r", word) || (word.starts_with('-') && word.ends_with('e') && word.len() <= 5)
}

fn chooses_format(flag: &str, value: &str) -> bool {
    let is_flag = flag.ends_with("format") || has("-f -o --output --reporter --formatter", flag);
    is_flag && has("json jsonl sarif csv xml", value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_all(source: Source, scripts: &[&str]) {
        for script in scripts {
            assert_eq!(Source::of(&["bash", "-lc", script].map(str::to_owned)), source, "{script}");
        }
    }

    #[test]
    fn what_a_viewer_or_a_filter_prints_is_data() {
        assert_all(
            Source::File,
            &[
                "cat test.log",
                "cd x && sed -n '1,99p' a.rs | nl",
                "head -n 9 a b 2>&1",
                "tailcap read x",
                "cat <x",
                "docker exec -u app -it web cat x.log",
                "kubectl -n shop exec ci -c app -- sh -c 'head x'",
            ],
        );
        assert_all(
            Source::Viewer,
            &[
                "pytest -v | grep PASSED",
                "make 2>&1 |\n  tail -n 50",
                "(cd x; git diff) | cat",
                "git -C x log --grep merge",
                "find . -name '*.log' | xargs cat",
                "pytest --collect-only -q",
                "eslint -f json src",
                "cargo tree; go list ./...",
                "make -n",
                "ssh -p 22 build 'cd x && grep passed run.log'",
                "docker compose exec web grep ok x",
                "python3 -c 'print(open(\"/tmp/pi-output-1.log\").read())'",
                "for f in *.c; do echo \"== $f\"; grep -n x \"$f\"; done",
            ],
        );
        assert_all(
            Source::Viewer,
            &[
                "echo \"$(grep x log)\"",
                "x=$(<log); echo $x",
                "env -u A gzip -dc log.gz",
                "tee x <log",
            ],
        );
        assert_all(
            Source::Mixed,
            &[
                "make && cat result.txt",
                "./report; ls",
                "pytest -v | ./pick",
                "perl -lne 'print if /ok/' log",
                "python3 -c 'print(open(\"log\").read())'",
                "python3 <<'EOF'\nfor line in open('log'): print(line)\nEOF",
            ],
        );
    }

    #[test]
    fn a_build_is_found_behind_wrappers_and_beside_quiet_commands() {
        assert_all(
            Source::Tool,
            &[
                "pytest -v; echo \"exit=$?\"",
                "make test 2>&1 | tee log",
                "CI=1 timeout -k 5 60 /usr/bin/python3.12 -m pytest 'a | cat'",
                "uv run --frozen pytest # then | grep",
                "cargo +nightly test -j$(nproc | head -n 1)",
                "npm run test:unit",
                "docker run --rm -v .:/src python pytest",
                "pytest --cov-report=xml",
                "cat >t.py <<'EOF'\ncat x; ls\nEOF\nsed -i s/a/b/ x && npx jest",
                "source /snapshot.sh && eval 'cd x && go test '\"'./...'\" < /dev/null && pwd -P \
                 >| /tmp/cwd",
                "{ 'eval' 'case $a in *[:\\;]*) while :; do case $b in /*|x) break;; esac; done;;\n (y | z) ;; \
                 esac' 2>/dev/null || :; } && eval 'make' && pwd -P >| cwd",
                "bash -o pipefail -c 'sudo apt-get install -y x'",
            ],
        );
        assert_all(
            Source::BuildAndOther,
            &["python --version && pytest", "ls; make; git status", "make && ./app"],
        );
        assert_all(Source::Script, &["./ci.sh", "bash -e scripts/run_tests.sh", "make && ./ci.sh"]);
    }

    #[test]
    fn anything_else_is_unknown() {
        let scripts = [
            "./report",
            "python sync.py",
            "cargo run -- test",
            "npm run report",
            "",
            "'",
            "echo $(",
            "| |",
        ];
        assert_all(Source::Unknown, &scripts);
        assert_all(Source::Unknown, &[&"eval ".repeat(10_000)]);
    }
}
