//! The digest's rules as seeded properties, over outputs made of lines whose kinds are known.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use regex::Regex;

use super::{search, shapes};
use crate::capture::Accumulator;
use crate::command::Source;
use crate::output::{ReadAt, *};

#[derive(Default)]
struct Memory(Vec<u8>);

impl Spill for Memory {
    fn append(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn saved(&self) -> Saved {
        Saved::Whole { path: "/log".into() }
    }
}

impl ReadAt for Memory {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> usize {
        self.0.as_slice().read_at(offset, buffer)
    }
}

#[derive(Clone, Debug)]
struct Case {
    text: String,
    source: Source,
    status: u8,
    limits: Limits,
}

impl Case {
    fn of(text: String, source: Source, status: u8) -> Self {
        Self { text, source, status, limits: Limits::default().keeping(Keep::Digest) }
    }

    fn reply(&self) -> Reply {
        self.reply_to_pushes_of(usize::MAX)
    }

    fn reply_to_pushes_of(&self, len: usize) -> Reply {
        let mut accumulator = Accumulator::new(self.limits.clone(), Memory::default());
        for piece in self.text.as_bytes().chunks(len) {
            accumulator.push(piece);
        }
        let context = Context::of(Outcome::exited(Exit::Code(self.status)));
        let reply = accumulator.digest_with(&self.limits, &context, || self.source, |spill| spill);
        assert!(!reply.is_truncated() || accumulator.spill().0 == self.text.as_bytes());
        reply
    }
}

fn passes(count: usize) -> String {
    (0..count).map(|n| format!("tests/test_shop.py::test_case_{n} PASSED\n")).collect()
}

fn any_text() -> impl Strategy<Value = String> {
    let piece = (0..12usize, 0..1000usize, 1..40usize).prop_map(|(kind, n, count)| match kind {
        0..=2 => passes(count * 3),
        3 => format!("   Compiling crate{n} v1.0.{n}\n").repeat(count),
        4 => format!("a{n}.c:{n}:1: warning: unused variable 'v'\n    {n} | int v;\n")
            .repeat(count / 8 + 1),
        5 => format!(
            "b.c:{n}:2: error: {} is undeclared\n",
            ["x", "no such member", "a type"][n % 3]
        ),
        6 => format!("--- FAIL: Test{n} (0.00s)\n    got  {n},\twant 2\n"),
        7 => "\n".repeat(count % 4),
        8 => format!("{}\n", "wé€".repeat(n * (count % 3))),
        9 => format!("diff --git a/f{n} b/f{n}\n@@ -1 +1 @@\n-old\n+new\n"),
        10 => format!("=== {n} passed in 1s ===\n"),
        _ => (0..count * 4).map(|row| format!("row {row}\t{n}\n")).collect(),
    });
    (prop::collection::vec(piece, 1..30), any::<bool>())
        .prop_map(|(pieces, is_ended)| pieces.concat() + if is_ended { "" } else { "no newline" })
}

fn any_case() -> impl Strategy<Value = Case> {
    use Source::*;
    let source = prop::sample::select(&[File, Viewer, Mixed, Tool, Tool, Script, Unknown][..]);
    let own = prop_oneof![Just((2000, 51_200)), (1..300usize, 1..9000usize)];
    let caps = (prop::option::of(200..5000usize), prop::option::weighted(0.3, 3..60usize));
    (any_text(), source, 0..2u8, own, caps).prop_map(
        |(text, source, status, (lines, bytes), caps)| {
            let mut limits = Limits::new(lines, bytes).keeping(Keep::Digest);
            limits.reply_caps.extend(caps.0.map(|max| ReplyCap::new("host", CapUnit::Bytes, max)));
            limits.reply_caps.extend(caps.1.map(|max| ReplyCap::new("host", CapUnit::Lines, max)));
            Case { text, source, status, limits }
        },
    )
}

/// Walks through a digest beside the output, and checks each line that it shows and each gap.
fn check_against_output(reply: &Reply, text: &str, gap: &Regex) {
    let (lines, mut shown, mut next): (Vec<_>, _, _) =
        (text.split_inclusive('\n').collect(), Vec::new(), 1);
    for line in reply.output().split_inclusive('\n') {
        let Some(found) = gap.captures(line) else {
            let original = lines[next - 1];
            let (start, end) = line
                .split_once("[...")
                .map_or((line, ""), |(start, rest)| (start, rest.split_once(']').unwrap().1));
            assert!(
                line == original
                    || (line != start && original.starts_with(start) && original.ends_with(end)),
                "{line}"
            );
            shown.push(next as u64);
            next += 1;
            continue;
        };
        let last: usize = found.get(2).or(found.get(1)).unwrap().as_str().parse().unwrap();
        assert_eq!(found[1], next.to_string());
        let hidden = &lines[next - 1..last];
        assert!(line.len() <= hidden.concat().len(), "{line}");
        let holding = |part: &str| hidden.iter().filter(|line| line.contains(part)).count();
        let said = |noun: &str| -> usize {
            let counts = found[3].split([':', ',']).filter(|claim| claim.contains(noun));
            counts
                .map(|claim| claim.split_whitespace().next().unwrap().parse::<usize>().unwrap())
                .sum()
        };
        if !found[3].is_empty() {
            let truth = [holding(" PASSED"), holding(": warning: "), holding(": error: ")];
            assert_eq!(
                [said("passing test"), said("warning"), said("error line")],
                truth,
                "{line}"
            );
        }
        next = last + 1;
    }
    assert_eq!(next, lines.len() + 1);
    let ranges = reply.extent().ranges.iter().flatten().flat_map(|[first, last]| *first..=*last);
    assert_eq!(ranges.collect::<Vec<_>>(), shown);
}

fn gap_pattern() -> Regex {
    Regex::new(r"^\[lines? (\d+)(?:-(\d+))? omitted(.*)\]\n$").unwrap()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(12), failure_persistence: None, cases: 100, ..Config::default() })]

    #[test]
    fn the_ranges_are_the_outputs_lines_and_each_gap_is_true(case in any_case()) {
        let reply = case.reply();
        if reply.extent().digest_saved_bytes.is_some() {
            check_against_output(&reply, &case.text, &gap_pattern());
        } else if !reply.is_truncated() {
            prop_assert_eq!(reply.to_string(), case.text);
        }
    }

    #[test]
    fn a_digest_fits_every_cap_and_leads_to_the_rest(case in any_case()) {
        let reply = case.reply();
let limits = &case.limits;
        let text = reply.to_string();
        prop_assert!(reply.output().len() <= limits.max_bytes && reply.output().lines().count() <= limits.max_lines);
        prop_assert!(text.len() <= limits.cap_left(CapUnit::Bytes, true));
        prop_assert!(text.lines().count() <= limits.cap_left(CapUnit::Lines, true));
        prop_assert!(!reply.is_truncated() || text.ends_with("Full output: /log]\n"), "{}", text);
        // The hint names the first line that is not shown.
        if let Some((_, rest)) = text.split_once("[Next part: tailcap read /log --offset=") {
            let first_range = reply.extent().ranges.iter().flatten().next().filter(|[first, _]| *first == 1);
            let first_hidden = first_range.map_or(1, |[_, last]| last + 1);
            prop_assert_eq!(rest.split(']').next().unwrap(), first_hidden.to_string());
        }
    }

    #[test]
    fn the_same_output_gives_the_same_reply_however_it_arrives(case in any_case(), len in 1..5000usize) {
        prop_assert_eq!(case.reply_to_pushes_of(len), case.reply());
    }

    #[test]
    fn what_a_viewer_prints_is_whole_if_it_fits(case in any_case(), is_file in any::<bool>()) {
        let case = Case::of(case.text, if is_file { Source::File } else { Source::Viewer }, case.status);
        let fits = case.text.len() <= 51_200 && case.text.lines().count() <= 2000;
        prop_assert_eq!(case.reply().to_string() == case.text, fits);
    }
}

#[test]
fn every_shape_compiles() {
    use shapes::*;
    let kinds = [
        &PASSED,
        &PROGRESS,
        &SKIPPED,
        &WARNING,
        &INTRODUCTION,
        &TOTALS,
        &HEADING,
        &FRAME,
        &TROUBLE,
        &FINDING,
        &DIFF,
    ];
    let others = [
        &FOREIGN_FRAME,
        &ALARM,
        &VERDICT,
        &FAILED_STEP,
        &CONTINUATION,
        &LOG_ENTRY,
        &TITLE_OF_NOISE,
        &ALL_PASSED,
        &PASS_MARK,
        &NO_TEST_NAME,
        &STEP,
        &SEPARATOR,
        &search::ERROR_WORDS,
        &search::OTHER_WORDS,
    ];
    assert!(kinds.into_iter().chain(others).all(|shape| shape.regex().is_some()));
}

#[test]
fn small_output_is_whole_whatever_it_is() {
    let text = passes(50);
    assert!((1900..=2048).contains(&text.len()));
    assert_eq!(Case::of(text.clone(), Source::Tool, 1).reply().to_string(), text);
}

#[test]
fn an_error_far_from_both_ends_of_a_long_log_is_found() {
    let text =
        [&passes(60_000), "b.c:7:2: error: no such member\n    7 | c->prot;\n", &passes(60_000)]
            .concat();
    let reply = Case::of(text.clone(), Source::Tool, 2).reply();
    assert!(
        reply.output().contains("\nb.c:7:2: error: no such member\n    7 | c->prot;\n"),
        "{reply}"
    );
    check_against_output(&reply, &text, &gap_pattern());
}

#[test]
fn a_note_says_where_the_search_for_errors_stopped() {
    let near_miss =
        |n| format!("request {n}: the word error, in a line that reports none of them at all\n");
    let reply = Case::of((0..80_000).map(near_miss).collect(), Source::Tool, 2).reply();
    assert!(reply.notes()[0].starts_with("[The search for errors stopped at line "), "{reply}");
}

#[test]
fn the_end_of_a_suite_is_not_counted_as_a_test() {
    let tests: String = (0..30).map(|n| format!("  ✔ adds {n} (0.1ms)\n")).collect();
    let text = format!("▶ cart\n{tests}✔ cart (3.0ms)\n").repeat(4) + "ℹ pass 120\n";
    let reply = Case::of(text, Source::Tool, 0).reply();
    assert_eq!(reply.output(), "[lines 1-128 omitted: 120 passing tests]\nℹ pass 120\n");
}

/// A word that is different for each number, and has no digit.
fn word(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect()
}

#[test]
fn every_distinct_error_is_shown_while_there_is_room() {
    let error = |n| format!("src/file.c:{n}:1: error: the {} rule is broken\n", word(n));
    let reply =
        Case::of((0..200).map(|n| error(n) + &passes(10)).collect(), Source::Tool, 2).reply();
    assert!(
        (0..140).all(|n| reply.output().contains(&error(if n % 2 == 0 {
            n / 2
        } else {
            199 - n / 2
        }))),
        "{reply}"
    );
    assert!((15_000..=16_000).contains(&reply.to_string().len()));
}

#[test]
fn a_success_shows_each_distinct_warning_once() {
    let warning = |n: usize| {
        format!(
            "src/file{n}.c:4:9: warning: {}\n",
            ["unused variable 'v'", "comparison is always true"][n % 2]
        )
    };
    for count in [100, 5000] {
        let text =
            (0..count).map(warning).collect::<String>() + &passes(20) + "=== 20 passed in 1s ===\n";
        let reply = Case::of(text, Source::Tool, 0).reply();
        let shown: Vec<_> = reply
            .output()
            .split_inclusive('\n')
            .filter(|line| line.contains(": warning: "))
            .collect();
        assert_eq!(shown, [warning(0), warning(1)], "{reply}");
    }
}

#[test]
fn tests_that_fail_alike_are_all_named_whatever_the_status() {
    let name = |n| format!("--- FAIL: TestCase{n} (0.00s)\n");
    let failure =
        |n| format!("{}{}    db_test.go:9: error: connection refused\n", passes(9), name(n));
    for status in [0, 1] {
        let reply =
            Case::of((0..30).map(failure).collect::<String>() + "FAIL\n", Source::Tool, status)
                .reply();
        assert!(
            reply.is_truncated() && (0..30).all(|n| reply.output().contains(&name(n))),
            "{reply}"
        );
    }
}

#[test]
fn an_unknown_runners_passes_are_known_by_their_number() {
    let forms = [
        ("", "...OK"),
        ("  [OK] ", ""),
        ("", "    | PASS |"),
        ("PASSED: ", ""),
        ("", " passed (3ms)"),
    ];
    for (before, after) in forms {
        let tests: String =
            (0..200).map(|n| format!("{before}the {} case{after}\n", word(n))).collect();
        let digest = |totals: &str, source| Case::of(tests.clone() + totals, source, 0).reply();
        let counted = digest("200 tests, 0 failures\n", Source::Tool);
        assert_eq!(
            counted.output(),
            "[lines 1-200 omitted: 200 passing tests]\n200 tests, 0 failures\n"
        );
        // Some of the lines may stand for suites.
        let uncounted = digest("190 tests, 0 failures\n", Source::Tool);
        assert_eq!(uncounted.output(), "[lines 1-200 omitted]\n190 tests, 0 failures\n");
        for whole in [
            digest("12 tests, 0 failures\n", Source::Tool),
            digest("200 passed\n", Source::Unknown),
        ] {
            assert!(!whole.is_truncated(), "{whole}");
        }
    }
}

#[test]
fn a_table_with_a_column_of_passes_is_data() {
    for row in [
        "svc-N\tNms\tOK",
        "svc-N    N MB free  PASS",
        "| svc-N | N | PASS |",
        "[OK]  svc-N  N users",
    ] {
        let rows: String = (0..200).map(|n| row.replace('N', &n.to_string()) + "\n").collect();
        let reply = Case::of(rows + "200 checks, 200 passed\n", Source::Script, 0).reply();
        assert!(!reply.is_truncated(), "{reply}");
    }
}

#[test]
fn a_line_that_only_ends_like_a_pass_is_not_taken_for_one() {
    let tests: String = (0..200).map(|n| format!("the {} case: ok\n", word(n))).collect();
    for odd in ["the tax case: not ok\n", "FAIL the reply is ok\n", "the tax case isn't ok\n"] {
        let reply =
            Case::of([&tests, odd, &tests, "401 tests run\n"].concat(), Source::Tool, 0).reply();
        assert!(reply.is_truncated() && reply.output().contains(odd), "{reply}");
    }
}

#[test]
fn failures_with_one_headline_each_show_their_values() {
    let values = |n| format!("Expected: {n}\nReceived: 0\n");
    let failure = |n| format!("{}error: values differ\n\n{}", passes(20), values(n));
    // So much else is printed that it cannot all be shown.
    let chatter: String = (0..300).map(|n| format!("starting the {} service\n", word(n))).collect();
    let reply = Case::of(
        chatter + &(1..=5).map(failure).collect::<String>() + &passes(20),
        Source::Tool,
        1,
    )
    .reply();
    assert!(reply.len() < 2500 && (1..=5).all(|n| reply.output().contains(&values(n))), "{reply}");
}

#[test]
fn little_that_is_not_noise_is_shown_whole() {
    let remarks: String = (0..40).map(|n| format!("{} {}\n", word(n + 100), word(n))).collect();
    let text =
        [&passes(50), &remarks, &passes(50), "b.c:7:2: error: no such member\n", &passes(50)]
            .concat();
    let reply = Case::of(text, Source::Tool, 1).reply();
    assert!(reply.is_truncated() && reply.output().contains(&remarks), "{reply}");
}
