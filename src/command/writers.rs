//! Which programs a command line lets write to its output.

use super::Shell;
use super::programs::{WRAPPERS, has};
use super::words::pipelines;
use super::wrappers::{MAX_NESTING, base_name, script_of_shell, unwrapped};

/// The names of the programs whose output is neither piped nor redirected, and of the wrappers that
/// start them. It is a guess from the text alone, so use it only where a wrong guess does no harm.
pub fn writers(argv: &[String]) -> Vec<String> {
    of_program(argv, 0)
}

fn of_program(words: &[String], depth: usize) -> Vec<String> {
    let real = unwrapped(words);
    let prefix = &words[..words.len() - real.len()];
    let is_lookup =
        prefix.array_windows().any(|[word, flag]| word == "command" && has("-v -V", flag));
    let Some((program, arguments)) =
        real.split_first().filter(|_| !is_lookup && depth <= MAX_NESTING)
    else {
        return Vec::new();
    };
    let mut names = match base_name(program) {
        "eval" => of_script(&arguments.join(" "), depth + 1),
        name if Shell::of(name).is_some()
            && let Some(script) = script_of_shell(arguments) =>
        {
            of_script(script, depth + 1)
        }
        name => vec![name.to_owned()],
    };
    names.extend(
        prefix
            .iter()
            .map(|word| base_name(word))
            .filter(|name| has(WRAPPERS, name))
            .map(Into::into),
    );
    names
}

fn of_script(script: &str, depth: usize) -> Vec<String> {
    let last_stages = pipelines(script).into_iter().filter_map(|mut stages| stages.pop());
    last_stages
        .filter(|stage| !stage.is_redirected)
        .flat_map(|stage| of_program(&stage.words, depth))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_at_the_end_of_its_pipeline_is_a_writer() {
        let has_ps = |script| of_script(script, 0).contains(&"ps".to_owned());
        for script in [
            "ps",
            "cd x && A=1 /bin/ps aux || true",
            "sleep 9 & sudo timeout 5 ps -o 'pid,args' 2>&1",
            "source s && eval 'ps aux' < /dev/null && pwd -P >| f",
            "if true; then ps 2>/dev/null; fi",
        ] {
            assert!(has_ps(script), "{script}");
        }
        for script in [
            "docker ps",
            "ps -o 'pid' 2>&1 | wc",
            "ps >f",
            "x=$(ps)",
            "command -v ps",
            "git commit -m 'ps works'",
            "cat <<END\nps\nEND",
            "é|",
        ] {
            assert!(!has_ps(script), "{script}");
        }
    }
}
