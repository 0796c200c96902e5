//! Generated command lines give the same bytes and statuses with `--upstream` as under the real
//! shell alone.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::world_with;
use crate::support::{Run, has};

/// Prints its arguments and its input, and ends with the status in `S`.
const BUILD: &str = r#"echo warning >&2; printf '<%s>\n' "$@"; cat; seq 30; exit "${S:-0}""#;

const PRODUCERS: [&str; 20] = [
    "./ci.sh",
    "S=3 ./ci.sh 2>&1",
    "S=2 timeout 60 ./ci.sh 'a | tail' \"b  $HOME\" c\\ d",
    "./ci.sh \"it's\" $'x\\ty\\'' '#' a#b \\| ''",
    "./ci.sh $(echo 'a )' | tail -1) `echo b | tail` $((1 + 2)) ${UNSET:-d} \"$1\" \"$#\"",
    "./ci.sh \"$(cat <<'E'\nmake | tail )\nE\n)\"",
    "./ci.sh one \\\n  two $LINENO",
    "./ci.sh 'two\nlines' é語 *.sh {a,b}",
    "./ci.sh <<<'from here'",
    "./ci.sh <ci.sh 3>/dev/null",
    "./ci.sh <missing",
    "./ci.sh 2>&1 <&- 0</dev/null",
    "./ci.sh $NOT_SET",
    "./missing_test.sh",
    "./crash_test.sh",
    "(cd . && S=4 ./ci.sh; S=5 ./ci.sh)",
    "{ S=1 ./ci.sh; ./ci.sh second; } 2>&1",
    "echo input | S=6 ./ci.sh",
    "./ci.sh $?",
    "./ci.sh < <(echo substituted)",
];

const FILTERS: [&str; 8] = [
    "| tail -3",
    "|& tail -n 40",
    "|grep -c .",
    "| grep nothing",
    "| # why | not\n  sed -n '1p;$p'",
    "| grep -v 1 | sort -r | tail -2",
    "| tee copy | wc -l",
    "| tail -1 >|result",
];

/// `@` stands for the pipeline.
const PLACES: [&str; 16] = [
    "@",
    "@",
    "cd . && @ && echo yes || echo no",
    "! @",
    "( @ )",
    "{ @\n} 2>&1",
    "if @\nthen echo then; else echo else; fi",
    "for n in 1 2; do @\ndone",
    "x=$(@\n); echo \"$x\"",
    "{ @\n} | tr a-z A-Z",
    "f() { @\n}; f",
    "cat <<E; echo after\n./ci.sh | tail\nE\n@",
    "./ci.sh <<-E | tail -32\n\tbody $0 | tail\n\tE\n@",
    "# it's a | comment\n\n@ # and | another",
    "false; @",
    "eval",
];

const OPTIONS: [&str; 6] =
    ["", "", "set -e; ", "set -o pipefail\n", "set -euo pipefail; ", "set -C; cd .\n"];

/// What later commands can see of a pipeline.
const AFTER: &str = "\necho \"$? ${PIPESTATUS[*]-${pipestatus[*]}} $LINENO $#\"; no-such-command";

fn step() -> impl Strategy<Value = String> {
    (select(&PRODUCERS[..]), select(&FILTERS[..]), select(&PLACES[..])).prop_map(
        |(producer, filter, place)| {
            // zsh would copy the errors twice, in no fixed order.
            let filter = if producer.contains("2>&1") {
                filter.replace("|&", "|")
            } else {
                filter.to_owned()
            };
            let pipeline = format!("{producer} {filter}");
            if place == "eval" {
                format!("eval '{}' </dev/null", (pipeline + AFTER).replace('\'', r#"'"'"'"#))
            } else {
                place.replace('@', &pipeline) + AFTER
            }
        },
    )
}

/// `TAILCAP_TEST_CASES` asks for a longer run.
fn compare_with(shell: &str) {
    let cases = std::env::var("TAILCAP_TEST_CASES").map_or(120, |count| count.parse().unwrap());
    let world = world_with(&[("ci.sh", BUILD), ("crash_test.sh", "seq 9; kill -PIPE $$")]);
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(22), ..Config::default() });
    let scripts = (select(&OPTIONS[..]), prop::collection::vec(step(), 1..3));
    let mut watched = 0;
    for _ in 0..cases {
        let (options, steps) = scripts.new_tree(&mut runner).unwrap().current();
        let script = format!("{options}{}", steps.join("\n"));
        let arguments = ["-c", &script, "name", "first argument"];
        let both_streams = format!("rm -f result copy; exec {shell} \"$@\" 2>&1");
        let plain = world.program("sh").args(["-c", &both_streams, "sh"]).args(arguments).ran();
        world.bash("rm -f result copy");
        let flags = ["--upstream", "--pipe", "--raw", "--json", "--shell", shell];
        let ran = world.tailcap(&[&flags[..], &arguments].concat());
        let reply = ran.json();
        assert_eq!(
            (reply["output"].as_str().unwrap(), ran.status),
            (&*plain.text, plain.status),
            "{script}"
        );
        watched += usize::from(reply["upstream"].is_array());
    }
    assert!(watched * 3 > cases, "only {watched} of {cases} command lines were changed");
}

#[test]
fn bash_gives_the_same_bytes_and_statuses() {
    compare_with("bash");
}

#[test]
fn zsh_gives_the_same_bytes_and_statuses() {
    if has("zsh") {
        compare_with("zsh");
    }
}
