//! Finding the real program behind wrappers and shells.

use super::programs::*;

/// How deeply `eval` and `bash -c` are followed into one another.
pub const MAX_NESTING: usize = 4;

/// A program's name without its directory and its version, so that `/usr/bin/python3.12` is
/// `python`.
pub fn base_name(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    if has("python pip pypy gcc g++ clang clang++ ruby php lua", unversioned) {
        unversioned
    } else {
        name
    }
}

/// The words from the real program on, without assignments and without wrappers such as
/// `timeout 60`.
pub fn unwrapped(mut words: &[String]) -> &[String] {
    let mut is_after_wrapper = false;
    while let [first, rest @ ..] = words {
        let name = base_name(first);
        let is_assignment =
            first.split_once('=').is_some_and(|(name, _)| !name.contains(['/', '-']));
        let is_option =
            is_after_wrapper && first.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        let runs_next = rest.first().is_some_and(|action| match action.as_str() {
            "run" => has(RUNNERS, name),
            "exec" | "dlx" => has(RUNNERS, name) || has("npm pnpm yarn", name),
            _ => false,
        });
        if runs_next {
            words = &rest[1..];
        } else if is_option && has("-u -C -s -g", first) && rest.len() > 1 {
            // The next word is the option's value.
            words = &rest[1..];
        } else if is_assignment || is_option || (has(WRAPPERS, name) && !rest.is_empty()) {
            words = rest;
        } else {
            break;
        }
        is_after_wrapper |= !is_assignment;
    }
    words
}

/// The script after a shell's `-c`, which may stand among other flags.
pub fn script_of_shell(arguments: &[String]) -> Option<&str> {
    let is_command_flag =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    let flag = arguments.iter().position(is_command_flag)?;
    let takes_value = |word: &String| word.starts_with(['-', '+']) && word.ends_with(['o', 'O']);
    let mut pairs = arguments[flag..].array_windows();
    pairs
        .find(|[before, word]| !word.starts_with(['-', '+']) && !takes_value(before))
        .map(|[_, word]| word.as_str())
}
