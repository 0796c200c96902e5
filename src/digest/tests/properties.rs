//! What holds for every log.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn any_text() -> impl Strategy<Value = String> {
    let piece = (0..14usize, 0..1000usize, 1..40usize).prop_map(|(kind, n, count)| match kind {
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
        11 => lines(count % 9 + 4, |depth| {
            format!("    at step{depth} (/srv/shop/src/steps.js:{depth}:7)")
        }),
        12 => lines(count, |step| format!("Downloading part-{step} ... done")),
        _ => (0..count * 4).map(|row| format!("row {row}\t{n}\n")).collect(),
    });
    (prop::collection::vec(piece, 1..30), any::<bool>())
        .prop_map(|(pieces, is_ended)| pieces.concat() + if is_ended { "" } else { "no newline" })
}

fn any_case() -> impl Strategy<Value = Case> {
    let command = prop::sample::select(
        &["cat x", "grep a x", "make; cat x", TOOL, TOOL, SCRIPT, UNKNOWN][..],
    );
    let own = prop_oneof![Just((2000, 51_200)), (1..300usize, 1..9000usize)];
    let caps = (prop::option::of(200..5000usize), prop::option::weighted(0.3, 3..60usize));
    (any_text(), command, 0..2u8, own, caps).prop_map(
        |(text, command, status, (lines, bytes), caps)| {
            let mut limits = Limits::new(lines, bytes).keeping(Keep::Digest);
            limits.reply_caps.extend(caps.0.map(|max| ReplyCap::new("host", CapUnit::Bytes, max)));
            limits.reply_caps.extend(caps.1.map(|max| ReplyCap::new("host", CapUnit::Lines, max)));
            Case { text, command, status, limits }
        },
    )
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(12), failure_persistence: None, cases: 100, ..Config::default() })]

    #[test]
    fn the_ranges_are_the_outputs_lines_and_each_gap_is_true(case in any_case()) {
        let reply = case.reply();
        if reply.extent().digest_saved_bytes.is_some() {
            check_against_output(&reply, &case.text);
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
        let case = Case::of(case.text, if is_file { "cat x" } else { "grep a x" }, case.status);
        let fits = case.text.len() <= 51_200 && case.text.lines().count() <= 2000;
        prop_assert_eq!(case.reply().to_string() == case.text, fits);
    }

    #[test]
    fn a_line_of_unknown_form_is_shown_wherever_it_stands(
        text in any_text(),
        odd in unknown_line(),
        place in any::<prop::sample::Index>(),
        command in prop::sample::select(&[TOOL, SCRIPT, UNKNOWN][..]),
        status in 0..2u8,
    ) {
        let mut lines: Vec<_> = text.split_inclusive('\n').collect();
        lines.insert(place.index(lines.len()), &odd);
        let reply = Case::of(lines.concat(), command, status).reply();
        // Only a limit may keep it out, or the 16KB that data gets when it does not fit.
        let is_cut = reply.extent().limit.is_some_and(|limit| limit != LimitKind::Digest);
        prop_assume!(!is_cut && !reply.to_string().contains("[Next part: "));
        prop_assert!(reply.output().contains(&odd), "{}", reply);
    }

    #[test]
    fn a_line_unlike_its_run_is_shown_however_long_the_run(
        (usual, odd) in prop::sample::select(&RUNS[..]),
        count in prop_oneof![30 => 30..1200usize, 1 => 21_000..30_000usize],
        place in any::<prop::sample::Index>(),
        command in prop::sample::select(&[TOOL, UNKNOWN, "docker logs web"][..]),
        status in 0..2u8,
    ) {
        let place = place.index(count);
        let line = |n: usize| {
            let form = if n == place { odd } else { usual };
            form.replace('N', &n.to_string()).replace('W', &word(n * 7919))
        };
        let reply = Case::of(lines(count, line), command, status).reply();
        prop_assert!(reply.output().contains(&(line(place) + "\n")), "{}", reply);
    }
}

/// The lines of a run, and one that is unlike them. `N` stands for a number, and `W` for a word.
const RUNS: [(&str, &str); 12] = [
    ("Downloading report-N ... done", "Downloading report-N (CORRUPT) ... done"),
    ("tests/a.py::test_W PASSED", "tests/a.py::test_W balance=-12 PASSED"),
    ("Downloading report-N ... done", "Downloading report-N ... connection refused"),
    ("Downloading report-N ... done", "Downloading report-N ... 404"),
    ("Downloading report-N ... 200 (0.Ns)", "Downloading report-N ... 404 (0.Ns)"),
    ("   Compiling W v1.0.N", "   Compiling W v1.0.N STALE"),
    ("syncing shard W to disk N", "!! quota ran out"),
    ("syncing shard W to disk N", "syncing shard W to tape N"),
    ("10:00:00 GET /items/N 200 31ms", "10:00:00 GET /items/N 503 31ms"),
    ("epoch N loss=0.N", "epoch N loss=nan"),
    (r#"{"id":N,"user":"W","state":"stored"}"#, r#"{"id":N,"user":"W","state":"lost"}"#),
    ("[api]   ✔ checks case N again", "[api]   ✔ checks case N again [flaky]"),
];

fn unknown_line() -> impl Strategy<Value = String> {
    "( {2,6}|>> |!! )?[j-n]{3,9}( [j-n]{2,9}| [0-9]{1,3}[j-n]{4}){1,5}\n"
}
