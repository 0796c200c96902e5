//! Finding the builds whose output a command line pipes into a filter such as `tail`, and wrapping
//! them.

use std::ops::Range;

use super::programs::has;
use super::source::{Source, of_program, of_script};
use super::syntax::{self, Command, Pipeline};
use super::tokens::DEEPEST;
use super::wrappers::{base_name, unwrapped};

/// They pass on a part of their input, or a summary of it.
const FILTERS: &str = "tail head grep egrep fgrep rg sed awk gawk mawk cut sort uniq wc";

/// They pass on all of it.
const CONDUITS: &str = "cat tee tr nl tac column fold";

/// After one of these, the shell may read or run a pipeline in another way.
const CHANGE_THE_SHELL: &str = "exec trap alias enable emulate ulimit";

/// A wrapper would change what these stand for.
const OF_THE_SHELL: [&str; 8] =
    ["$?", "${?", "$_", "${_", "PIPESTATUS", "pipestatus", "$BASH", "${BASH"];

/// A command that builds, tests, lints or installs, and whose output is filtered.
pub struct Producer<'a> {
    pub text: &'a str,
    /// `|` or `|&`.
    pub pipe: &'a str,
    /// Whether a filter may stop reading before the end, as `head` does.
    pub may_be_cut_short: bool,
}

/// `script` with each such command replaced by what `wrap` makes of it, which must have as many
/// lines. `None` if nothing is replaced, or if the script cannot be read with certainty.
pub fn wrap_producers(script: &str, wrap: Wrap) -> Option<String> {
    // Most command lines are done with here.
    if !script.contains('|') || script.contains("_EXECUTION_STRING") {
        return None;
    }
    wrap_in(script, wrap, 0)
}

type Wrap<'a> = &'a mut dyn FnMut(&Producer) -> Option<String>;

/// A part of a script, and the text that takes its place.
type Edit = (Range<usize>, String);

fn wrap_in(script: &str, wrap: Wrap, depth: usize) -> Option<String> {
    let pipelines = syntax::parse(script).filter(|_| depth < DEEPEST / 4)?;
    if changes_the_shell(&pipelines) {
        return None;
    }
    let mut edits = Vec::new();
    find_edits(script, &pipelines, wrap, depth, &mut edits);
    edits.first()?;
    let mut script = script.to_owned();
    for (span, text) in edits.into_iter().rev() {
        script.replace_range(span, &text);
    }
    Some(script)
}

fn changes_the_shell(pipelines: &[Pipeline]) -> bool {
    pipelines.iter().flat_map(|pipeline| &pipeline.stages).any(|command| {
        let mut words = command.words.iter().filter_map(|word| word.literal.as_deref());
        let program = words.find(|word| !has("builtin command", word)).unwrap_or_default();
        // Under these options the shell prints the text of its commands.
        let prints = |word: &str| {
            has("verbose xtrace", &word.to_lowercase())
                || (word.starts_with('-') && word.contains(['v', 'x']))
        };
        has(CHANGE_THE_SHELL, program)
            || (has("set setopt shopt", program) && words.any(prints))
            || changes_the_shell(&command.body)
    })
}

/// Looks only at pipelines that run at most once, and whose output goes to the reply.
fn find_edits(
    script: &str,
    pipelines: &[Pipeline],
    wrap: Wrap,
    depth: usize,
    edits: &mut Vec<Edit>,
) {
    for Pipeline { stages, .. } in pipelines.iter().filter(|it| !it.is_in_background) {
        match stages.as_slice() {
            [.., last] if last.redirects_output || last.is_loop => {}
            [only] if only.words.is_empty() => find_edits(script, &only.body, wrap, depth, edits),
            [only] => edits.extend(edit_of_eval(script, only, wrap, depth)),
            _ => edits.extend(edits_of_pipeline(script, stages, wrap).into_iter().flatten()),
        }
    }
}

fn edit_of_eval(script: &str, command: &Command, wrap: Wrap, depth: usize) -> Option<Edit> {
    let (program, arguments) = command.words.split_first()?;
    program.literal.as_deref().filter(|program| *program == "eval")?;
    let texts: Vec<_> =
        arguments.iter().map(|word| word.literal.as_deref()).collect::<Option<_>>()?;
    let inner = texts.join(" ");
    let span = arguments.first()?.span.start..arguments.last()?.span.end;
    // One word takes the place of all, so nothing else may stand between them.
    let is_joined =
        |[one, next]: &[syntax::Word; 2]| script[one.span.end..next.span.start].trim().is_empty();
    let has_same_lines = script[span.clone()].matches('\n').count() == inner.matches('\n').count();
    if !arguments.array_windows().all(is_joined) || !has_same_lines || inner.starts_with('-') {
        return None;
    }
    Some((span, format!("'{}'", wrap_in(&inner, wrap, depth + 1)?.replace('\'', r"'\''"))))
}

fn edits_of_pipeline(script: &str, stages: &[Command], wrap: Wrap) -> Option<[Edit; 2]> {
    let words: Vec<_> = stages.iter().map(|stage| words_of(script, stage)).collect();
    let is_among = |names: &str, words: &[String]| {
        unwrapped(words).first().is_some_and(|it| has(names, base_name(it)))
    };
    let at = words.iter().rposition(|words| {
        !(is_among(FILTERS, words) || is_among(CONDUITS, words))
            || words.iter().any(|it| it == "xargs")
    })?;
    let (producer, filters) = (&stages[at], &words[at + 1..]);
    let text = &script[producer.span.clone()];
    let source =
        if producer.words.is_empty() { of_script(text, 0) } else { of_program(&words[at], 0) };
    let is_diverted = stages[at + 1..].iter().any(|filter| filter.redirects_output);
    if !matches!(source, Some(Source::Tool | Source::Script))
        || !filters.iter().any(|words| is_among(FILTERS, words))
        || is_diverted
        || OF_THE_SHELL.iter().any(|name| text.contains(name))
    {
        return None;
    }
    let pipe = producer.pipe.clone()?;
    let may_be_cut_short = filters.iter().any(|words| may_stop_early(unwrapped(words)));
    let wrapped = wrap(&Producer { text, pipe: &script[pipe.clone()], may_be_cut_short })?;
    Some([(producer.span.clone(), wrapped), (pipe, "|".to_owned())])
}

fn words_of(script: &str, command: &Command) -> Vec<String> {
    let text = |word: &syntax::Word| {
        word.literal.clone().unwrap_or_else(|| script[word.span.clone()].to_owned())
    };
    command.words.iter().map(text).collect()
}

fn may_stop_early(words: &[String]) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    let has_flag = |word: &String| word.starts_with('-') && word.contains(['m', 'q', 'l', 'L']);
    match base_name(program) {
        "head" => true,
        "sed" => arguments.iter().any(|word| word.contains(['q', 'Q'])),
        "awk" | "gawk" | "mawk" => arguments.iter().any(|word| word.contains("exit")),
        "grep" | "egrep" | "fgrep" | "rg" => arguments.iter().any(has_flag),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(script: &str) -> Option<String> {
        wrap_producers(script, &mut |it| Some(format!("<{}{}>", it.text, it.pipe)))
    }

    #[test]
    fn a_filtered_build_is_found_wherever_it_runs_once() {
        for marked in [
            "<pytest -q 2>&1|> | tail -30",
            "cd x && CI=1 <timeout 60 npm test|&> | grep -v ok | head; echo \"$?\""
                .replace("CI=1 <", "<CI=1 ")
                .as_str(),
            "time <(cd x && make) 2>&1|> |\n  tee log | tail # | less",
            "if <make|> | grep -q 'a|b'; then { <./ci.sh $(nproc | head -1)|> | wc -l; } 2>&1; fi",
            "cat >t.py <<'E'\npytest | tail\nE\nsleep 1 & yes | <apt-get install x|> | tail",
            "for n in 1 2; do echo $((n + 1)); done; <make|> | tail",
        ] {
            let script = marked.replace("|&> |", " |&").replace("|> |", " |");
            let script = script.replace(" <", " ").replace(" <'E'", " <<'E'");
            assert_eq!(wrapped(script.trim_start_matches('<')).as_deref(), Some(marked));
        }
        let of_claude =
            r#"shopt -u extglob && eval 'pytest -k '"'a b'"' | tail' < /dev/null && pwd -P >| c"#;
        let wanted = r"shopt -u extglob && eval '<pytest -k '\''a b'\''|> | tail' < /dev/null && pwd -P >| c";
        assert_eq!(wrapped(of_claude).as_deref(), Some(wanted));
    }

    #[test]
    fn anything_else_is_left_alone() {
        for script in [
            "pytest",
            "vault read secret/db | head -3",
            "pytest --collect-only | tail",
            "pytest | tee log",
            "pytest | tail >log",
            "pytest | tail &>log",
            "{ pytest | tail; } >log",
            "(pytest | tail) | ./upload",
            "pytest | tail | xargs grep x",
            "x=$(pytest | tail)",
            "echo \"`pytest | tail`\" 'make | tail' # make | tail",
            "diff <(make | tail) old",
            "pytest | tail &",
            "for n in 1 2; do pytest | tail; done",
            "check() { pytest | tail; }; check",
            "case x in x) pytest | tail;; esac",
            "exec >log; pytest | tail",
            "set -ex; pytest | tail",
            "false; make STATUS=$? | tail",
            "eval \"pytest $ARGS | tail\"",
            "pytest | tail; echo 'open",
            "pytest | tail; fi",
            "pytest | tail <<E\nno end",
            &"(".repeat(100_000).replace('(', "( |"),
            &("$(".repeat(100_000) + "|"),
        ] {
            assert_eq!(wrapped(script), None, "{script}");
        }
    }
}
