//! Whole replies, help texts and reports, pinned so that any change of wording shows in review.
//!
//! After a deliberate change, run `INSTA_UPDATE=always cargo test` and read the diff.

mod help;
mod mcp;
mod replies;
mod sessions;
mod setup;

use std::fs;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::{BINARY, IS_PORTABLE, Ran, World};

/// What differs from one run to the next, and the text that stands in for it.
static VOLATILE: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let patterns = [
        (r"(?:/private)?/tmp/\.tmp\w{6}", "/WORLD"),
        (r"pi-output-[0-9a-f]{16}", "pi-output-HEX"),
        (r#""duration_ms":\d+"#, r#""duration_ms":0"#),
        (r#""(age|state)_secs":\d+"#, r#""${1}_secs":0"#),
        (r", \d+s ago", ", Ns ago"),
        (r#""pid":\d+"#, r#""pid":0"#),
        (r"(Still running(?: as \S+)? after|started) \d+s", "$1 Ns"),
        (r"(?:\n +|\\n)It is a tmpfs, .*? on disk\.", ""),
        (r"/dev/(?:pts/|ttys)\d+", "/dev/pts/N"),
        (r"(?:/usr(?:/local)?|/opt/homebrew)?/bin/bash\b", "/bin/bash"),
    ];
    let weaker = if IS_PORTABLE { &WEAKER_CLAIMS[..] } else { &[] };
    patterns
        .iter()
        .chain(weaker)
        .map(|(pattern, stand_in)| (Regex::new(pattern).unwrap(), *stand_in))
        .collect()
});

/// What the portable back end says in place of Linux's claims. `portable.rs` checks that it does.
const WEAKER_CLAIMS: [(&str, &str); 6] = [
    (r"\[Still running, and it may want input\. Answer", "[Waiting for input. Answer"),
    (
        r#"\]\W+The processes that could be found were ended\. On this system [^\]]*"#,
        " All the command's processes were ended.",
    ),
    (r"\.\]\W+tailcap could not follow all its processes[^\]]*", ", and all its processes."),
    (
        r"(\[Waiting for input.*\n.*\n\n\$ tailcap session list\n\w+  )running {10}",
        "${1}waiting_for_input",
    ),
    (r"\n\[On this system tailcap cannot [^\]]*\]", ""),
    (
        r"(?s)the portable back end follows.*?may not be noticed",
        "a command's processes can all be found and ended",
    ),
];

/// A series of calls and their results, written the way a terminal would show them.
struct Transcript<'a> {
    world: &'a World,
    text: String,
}

impl<'a> Transcript<'a> {
    fn new(world: &'a World) -> Self {
        Self { world, text: String::new() }
    }

    /// Runs a line of bash, and records its output, its errors and its status.
    fn run(&mut self, line: &str) -> &mut Self {
        let Ran { text, errors, status } = self.world.bash(line);
        let errors: String = errors.lines().map(|line| format!("stderr: {line}\n")).collect();
        self.record(&format!("$ {line}"), &format!("{text}{errors}(status {status})"))
    }

    /// Runs each line of `script` as a call of its own.
    fn run_each(&mut self, script: &str) -> &mut Self {
        script.lines().map(str::trim).filter(|line| !line.is_empty()).fold(self, Self::run)
    }

    fn record(&mut self, call: &str, result: &str) -> &mut Self {
        self.text += &format!("{call}\n{result}\n\n");
        self
    }

    /// Compares the transcript with `pinned/NAME.snap`.
    #[track_caller]
    fn matches(&self, name: &str) {
        let binary = fs::canonicalize(BINARY).unwrap();
        let text = self.text.replace(binary.to_str().unwrap(), "/BINARY");
        let text = text.replace(concat!("tailcap ", env!("CARGO_PKG_VERSION")), "tailcap VERSION");
        let text = VOLATILE.iter().fold(text, |text, (pattern, stand_in)| {
            pattern.replace_all(&text, *stand_in).into_owned()
        });
        insta::with_settings!(
            { snapshot_path => "pinned", prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!(name, text) }
        );
    }
}
