//! The parts of a command line that are only searched for, and so cannot end up in a file.

use super::CommandLine;
use super::programs::has;
use super::wrappers::{base_name, unwrapped};

impl CommandLine {
    pub fn searched_texts(&self) -> Vec<String> {
        let stages = self.pipelines().into_iter().flatten();
        stages.flat_map(|stage| searched_by(unwrapped(&stage.words))).collect()
    }
}

fn searched_by(words: &[String]) -> Vec<String> {
    let Some((program, arguments)) = words.split_first() else { return Vec::new() };
    // A substitution is a command of its own.
    let plain = || arguments.iter().filter(|word| !word.contains("$("));
    let has_any = |list| arguments.iter().any(|word| has(list, word));

    match base_name(program) {
        "grep" | "egrep" | "fgrep" | "zgrep" | "ag" | "ack" => plain().cloned().collect(),
        "rg" if !arguments.iter().any(|word| is_replace_flag(word)) => plain().cloned().collect(),
        "git" | "tailcap" if arguments.iter().take(3).any(|action| has("grep log", action)) => {
            plain().cloned().collect()
        }
        "find" if has_any("grep") && !has_any("sed sh bash perl") => plain().cloned().collect(),
        "sed" | "gsed" | "perl" | "awk" | "gawk" => {
            arguments.iter().flat_map(|script| patterns_in(script)).collect()
        }
        _ => Vec::new(),
    }
}

/// The patterns in a script of sed, or one that starts like it: those of addresses, and of `s`
/// commands. It stops at the first thing that is neither.
fn patterns_in(mut script: &str) -> Vec<String> {
    let mut patterns = Vec::new();
    loop {
        script = script.trim_start_matches(|c: char| c.is_ascii_digit() || "$,!{}; \n".contains(c));
        let is_substitution = script.starts_with('s');
        let mut rest = script[usize::from(is_substitution)..].chars();
        let delimiter =
            rest.next().filter(|c| *c == '/' || (is_substitution && c.is_ascii_punctuation()));
        let Some(delimiter) = delimiter else { return patterns };
        let Some((pattern, rest)) = split_at_unescaped(rest.as_str(), delimiter) else {
            return patterns;
        };
        patterns.push(pattern.to_owned());
        script = rest;
        if is_substitution {
            script = split_at_unescaped(rest, delimiter).map_or("", |(_, flags)| flags);
        }
        script = script.trim_start_matches(['g', 'I', 'p', 'd']);
    }
}

fn split_at_unescaped(text: &str, delimiter: char) -> Option<(&str, &str)> {
    let mut letters = text.char_indices();
    while let Some((at, letter)) = letters.next() {
        if letter == delimiter {
            return Some((&text[..at], &text[at + 1..]));
        }
        if letter == '\\' {
            letters.next();
        }
    }
    None
}

fn is_replace_flag(word: &str) -> bool {
    let is_short = word.starts_with('-') && !word.starts_with("--");
    word.starts_with("--replace") || (is_short && word.contains('r'))
}
