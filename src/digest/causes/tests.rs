//! The finder as a whole, on logs of real tools and on single lines.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::matcher::KEY_BYTES;
use super::rules::{Link, QUOTED_SOURCE, RELAY_PREFIX, RULES, Rank, Rule};
use super::{CauseFinder, Rules};
use crate::digest::pattern::Pattern;
use crate::output::Pointer;

fn causes_of(log: impl AsRef<[u8]>) -> Vec<Pointer> {
    let mut finder = CauseFinder::new(Rules::built_in(), 1..=u64::MAX);
    finder.feed(log.as_ref());
    finder.pointers()
}

fn lines_of(log: impl AsRef<[u8]>) -> Vec<u64> {
    causes_of(log).iter().map(|cause| cause.line).collect()
}

#[test]
fn a_rule_applies_however_many_come_before_it() {
    let rule = |keywords, pattern| Rule { keywords, pattern, previous: None, ..RULES[0] };
    let mut rules = RULES.repeat(10);
    rules.push(Rule {
        rank: Some(Rank::Diagnostic),
        link: Link::None,
        ..rule(&["kaputt"], "^kaputt: ")
    });
    for (rules, lines) in [(Rules::built_in(), 0), (&Rules::new(rules), 1)] {
        let mut finder = CauseFinder::new(rules, 1..=u64::MAX);
        finder.feed(b"kaputt: the disk\n");
        assert_eq!(finder.pointers().len(), lines);
    }
}

#[test]
fn every_pattern_compiles_and_every_keyword_is_long_enough() {
    let previous = RULES.iter().filter_map(|rule| rule.previous);
    let patterns = RULES.iter().map(|rule| rule.pattern).chain(previous);
    for pattern in patterns.chain([RELAY_PREFIX, QUOTED_SOURCE]) {
        assert!(Pattern::new(pattern).regex().is_some(), "{pattern}");
    }
    for keyword in RULES.iter().flat_map(|rule| rule.keywords) {
        assert!(keyword.len() >= KEY_BYTES, "{keyword:?}");
    }
}

#[test]
fn the_root_cause_of_every_real_log_is_found() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/failing-logs");
    let index = fs::read_to_string(folder.join("index.tsv")).unwrap();
    for row in index.lines().skip(1) {
        let fields: Vec<_> = row.split('\t').collect();
        let name = fields[0];
        let line = fields[1].parse().unwrap();
        let log = fs::read(folder.join(format!("{name}.log"))).unwrap();
        assert!(lines_of(&log).contains(&line), "{name}: {:#?}", causes_of(&log));
    }
}

/// One line for each of many tools, written from their known formats.
const ERROR_LINES: &[&str] = &[
    "/usr/bin/python3: No module named nosuch",
    "zsh:1: command not found: nope",
    "/bin/sh: 1: cd: can't cd to /nope",
    "mkdir: cannot create directory ‘/tmp’: File exists",
    "ls: unrecognized option '--bad'",
    r"C:\My App\main.cpp(12,5): error C2065: 'x': undeclared identifier",
    "Program.cs(7,9): error CS0103: The name 'x' does not exist [/app/app.csproj]",
    "main.obj : error LNK2019: unresolved external symbol f",
    "e: file:///app/Main.kt:3:5 Unresolved reference: foo",
    "[ERROR] /app/src/A.java:[1,10] cannot find symbol",
    "[ERROR]   CartTest.sum:12 expected:<1> but was:<2>",
    "[error] /app/Main.scala:3:5: not found: value x",
    "Sources/App/main.swift:3:1: error: cannot find 'x' in scope",
    "my sources/a.c:3:1: error: expected ';'",
    "configure: error: C compiler cannot create executables",
    "meson.build:4:0: ERROR: Dependency \"zlib\" not found",
    "#12 3.456 main.c:1:1: error: unknown type name 'foo'",
    "web:build: src/a.ts(1,1): error TS2304: Cannot find name 'x'.",
    "2025-01-02T03:04:05.678Z error[E0425]: cannot find value `x` in this scope",
    "│ Error: Unsupported argument",
    "! Undefined control sequence.",
    "npm error code ERESOLVE",
    "E: Unable to locate package nope",
    "fatal: not a git repository (or any of the parent directories): .git",
    "./app: error while loading shared libraries: libz.so.1: cannot open shared object file",
    "sh: 1: vite: not found",
    "** (CompileError) lib/a.ex:3: undefined function f/0",
    "Unhandled exception. System.InvalidOperationException: no rate",
    "psql:up.sql:3: ERROR:  relation \"users\" does not exist",
];

const HARMLESS_LINES: &[&str] = &[
    "last_error = None",
    "test_shop.py::test_error_handling[3] PASSED [ 50%]",
    "test error::tests::failed_parse ... ok",
    "Found 0 errors. Watching for file changes.",
    "    0 Error(s)",
    "gcc -Wall -Werror -c error.c -o error.o",
    "   Compiling thiserror v2.0.0",
    "a.c:3:9: warning: unused variable 'error' [-Wunused-variable]",
    "a.c:3:9: warning: format of \"x: error: %d\" is wrong",
    "   12 |     puts(\"a.ts(1,1): error TS2304: x\");",
    "    printf(\"app: error: %s\", reason);",
    "    raise ValueError(\"bad\")",
    "    except KeyError:",
    "  shop.py:3: DeprecationWarning: OldError is deprecated",
    "  error: null,",
    "  error: undefined",
    "  fatal: false,",
    "  3:1  warning  'error' is never used  no-unused-vars",
    "make: [Makefile:3: clean] Error 1 (ignored)",
    "not ok 3 - later # TODO not written",
    "ok 4 - throws TypeError: bad input",
    "  ✓ reports Error: not found (3 ms)",
    "    cart_test.go:12: error: expected, retrying",
    "checking for error_at_line... yes",
    "-- Looking for strerror_r - not found",
    "[INFO] Tests run: 9, Failures: 0, Errors: 0, Skipped: 0",
    "==12== ERROR SUMMARY: 0 errors from 0 contexts",
    "12:00:01 INFO ERROR counts were reset",
    "Use of uninitialized value $x in addition (+) at a.pl line 3.",
];

/// Logs in which the message can be recognised only by the header above it, each with the message's
/// line number.
const HEADED_MESSAGES: &[(&str, u64)] = &[
    ("A.hs:3:1: error: [GHC-88464]\n    Variable not in scope: x\n", 2),
    ("* What went wrong:\nPlugin [id: 'x'] was not found\n", 2),
    ("CartTest > sum() FAILED\n    org.example.Mismatch at CartTest.java:9\n", 2),
    ("  Failed Cart.Sum [3 ms]\n  Error Message:\n   Values differ\n", 3),
    ("1) CartTest::testSum\nFailed asserting that 1 is 2.\n", 2),
    ("     Failure/Error: expect(1).to eq(2)\n\n       expected: 2\n", 3),
    ("cart_test.cc:9: Failure\nExpected equality of these values:\n", 2),
    ("Undefined symbols for architecture arm64:\n  \"_f\", referenced from:\n", 2),
];

/// Lines that stay distinct, because they differ in a word of prose.
fn distinct_lines(prefix: &str, count: u8) -> String {
    let letter = |index| char::from(b'a' + index);
    (0..count)
        .map(|index| format!("{prefix} the {}{} broke\n", letter(index / 26), letter(index % 26)))
        .collect()
}

#[test]
fn error_lines_of_many_tools_beat_a_log_line() {
    for line in ERROR_LINES {
        let log = distinct_lines("ERROR", 9) + line + "\n" + &distinct_lines("ERROR also", 9);
        assert!(lines_of(log).contains(&10), "{line}");
    }
}

#[test]
fn lines_that_only_mention_errors_are_no_causes() {
    for line in HARMLESS_LINES {
        assert_eq!(causes_of(line), [], "{line}");
    }
}

#[test]
fn a_message_under_a_header_is_found() {
    for (log, line) in HEADED_MESSAGES {
        assert!(lines_of(log).contains(line), "{log}");
    }
}

#[test]
fn a_cascade_counts_once() {
    for template in [
        "src/fileN.c:N:1: error: ‘nameN’ undeclared",
        "mN.ts(N,1): error TS7006: Parameter 'pN' implicitly has an 'any' type.",
        "./aN.go:N:2: undefined: nameN",
        "E       assert N == 0",
        "aN.c:(.text+0xN): undefined reference to `fN'",
    ] {
        let log: String = (1..300).map(|n| template.replace('N', &n.to_string()) + "\n").collect();
        assert_eq!(lines_of(log), [1], "{template}");
    }
}

#[test]
fn a_diagnostic_displaces_consequences_and_noise() {
    let log = distinct_lines("12:00:01 ERROR", 100)
        + "make: *** [Makefile:3: a] Error 1\na.c:1:1: error: expected ';'\n";
    assert_eq!(lines_of(log), [102]);
}

#[test]
fn noise_is_shown_when_there_is_nothing_better() {
    assert_eq!(lines_of("starting\n12:00:01 ERROR no database\n"), [2]);
}

#[test]
fn a_missing_module_wins_a_place_among_many_diagnostics() {
    let log = distinct_lines("a.py:1: error:", 100) + "b.py:1: error: Cannot find module 'x'\n";
    assert_eq!(lines_of(log), [1, 2, 3, 4, 101]);
}

#[test]
fn the_last_of_many_exceptions_is_shown() {
    assert!(lines_of(distinct_lines("ValueError:", 100)).contains(&100));
}

#[test]
fn only_wanted_lines_are_reported_and_reading_stops_after_them() {
    let mut finder = CauseFinder::new(Rules::built_in(), 2..=3);
    finder.feed(b"thread 'main' panicked at a.rs:1:1:\nno rate\n");
    assert!(!finder.is_done());
    finder.feed(b"\nerror: too late\n");
    assert!(finder.is_done());
    let text = "no rate".to_owned();
    assert_eq!(finder.pointers(), [Pointer { line: 2, text, lead_in: 0 }]);
}

#[test]
fn colour_and_line_endings_are_removed_and_inner_whitespace_stays() {
    let causes = causes_of("50%\r\x1b[1ma.c:1:1: \x1b[31merror:\x1b[0m a\t b\x07\r\n");
    assert_eq!(causes[0].text, "a.c:1:1: error: a\t b");
}

#[test]
fn a_long_line_is_cut_between_characters() {
    let causes = causes_of(format!("error: {}\nerror: next one", "é".repeat(100_000)));
    assert!(causes[0].text.len() <= 240 && causes[0].text.ends_with("é…"));
    assert_eq!(causes[1].line, 2);
}

fn any_log() -> impl Strategy<Value = Vec<u8>> {
    let headed: Vec<_> = HEADED_MESSAGES.iter().map(|(log, _)| *log).collect();
    let breaks = ["\n", "\n", "\r\n", "\r", "\x1b[31m", "\x1b]8;;", "\x1b"];
    let piece = prop_oneof![
        prop::sample::select([ERROR_LINES, HARMLESS_LINES, &headed].concat()).prop_map(Vec::from),
        prop::sample::select(breaks.to_vec()).prop_map(Vec::from),
        prop::collection::vec(any::<u8>(), 0..8),
        (900..1100_usize).prop_map(|length| vec![b'x'; length]),
    ];
    let line = (prop::collection::vec(piece, 1..4), Just(b"\n"));
    let line = line.prop_map(|(pieces, end)| [&pieces.concat()[..], end].concat());
    prop::collection::vec(line, 0..20).prop_map(|lines| lines.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_answer_is_well_formed_however_the_log_is_split(log in any_log(), size in 1..200_usize) {
        let mut finder = CauseFinder::new(Rules::built_in(), 1..=u64::MAX);
        for chunk in log.chunks(size) { finder.feed(chunk); }
        let causes = finder.pointers();
        prop_assert_eq!(&causes, &causes_of(&log));
        prop_assert!(causes.len() <= 5 && causes.is_sorted_by(|a, b| a.line < b.line));
        for Pointer { text, .. } in causes {
            prop_assert!(text.len() <= 240);
            prop_assert!(text.chars().all(|c| c == '\t' || !c.is_control()));
        }
    }
}
