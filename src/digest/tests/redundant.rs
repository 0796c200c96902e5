//! The first step: what is redundant, and what only looks so.

use super::*;

#[test]
fn small_output_is_whole_whatever_it_is() {
    let text = passes(50);
    assert!((1900..=2048).contains(&text.len()));
    assert_eq!(Case::of(text.clone(), TOOL, 1).reply().to_string(), text);
}

#[test]
fn the_end_of_a_suite_is_not_counted_as_a_test() {
    let tests: String = (0..30).map(|n| format!("  ✔ adds {n} (0.1ms)\n")).collect();
    let text = format!("▶ cart\n{tests}✔ cart (3.0ms)\n").repeat(4) + "ℹ pass 120\n";
    let reply = Case::of(text, TOOL, 0).reply();
    assert_eq!(reply.output(), "[lines 1-128 omitted: 120 passing tests]\nℹ pass 120\n");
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
        let digest = |totals: &str, command| Case::of(tests.clone() + totals, command, 0).reply();
        let counted = digest("200 tests, 0 failures\n", TOOL);
        assert_eq!(
            counted.output(),
            "[lines 1-200 omitted: 200 passing tests]\n200 tests, 0 failures\n"
        );
        // Some of the lines may stand for suites.
        let uncounted = digest("190 tests, 0 failures\n", TOOL);
        assert_eq!(uncounted.output(), "[lines 1-200 omitted]\n190 tests, 0 failures\n");
        for whole in [digest("12 tests, 0 failures\n", TOOL), digest("200 passed\n", UNKNOWN)] {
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
        let reply = Case::of(rows + "200 checks, 200 passed\n", SCRIPT, 0).reply();
        assert!(!reply.is_truncated(), "{reply}");
    }
}

#[test]
fn a_line_that_only_ends_like_a_pass_is_not_taken_for_one() {
    let tests: String = (0..200).map(|n| format!("the {} case: ok\n", word(n))).collect();
    for odd in ["the tax case: not ok\n", "FAIL the reply is ok\n", "the tax case isn't ok\n"] {
        let reply = Case::of([&tests, odd, &tests, "401 tests run\n"].concat(), TOOL, 0).reply();
        assert!(reply.is_truncated() && reply.output().contains(odd), "{reply}");
    }
}

#[test]
fn what_a_failing_test_prints_is_all_shown() {
    let prints = lines(80, |n| format!("balance after step {n}: {}", n * n));
    let text =
        [&passes(900), &prints, "tests/test_shop.py::test_tax FAILED\n", &passes(900)].concat();
    let shown = Case::of(text, TOOL, 1).shown();
    assert!(shown.contains(&prints) && shown.len() < prints.len() + 300, "{shown}");
}

#[test]
fn rows_that_differ_only_in_a_number_all_stay() {
    let rows = lines(60, |n| format!("WARNING: order {n} has no invoice"));
    let shown = Case::of(passes(100) + &rows + "=== 100 passed in 1s ===\n", TOOL, 0).shown();
    assert!(
        shown.starts_with("[lines 1-100 omitted: 100 passing tests]\n") && shown.contains(&rows)
    );
}

#[test]
fn the_last_step_says_how_the_others_ended() {
    let text = lines(100, |n| format!("Downloading report-{n} ... 404")) + "bye\n";
    let shown = Case::of(text, TOOL, 0).shown();
    assert_eq!(shown, "[lines 1-99 omitted]\nDownloading report-99 ... 404\nbye\n");
}

#[test]
fn a_runners_prefix_does_not_hide_a_lines_form() {
    for prefix in ["[api] ", "[test:web ] ", "web-1  | ", "@shop/api: ", "web:test: ", "[0] [api] "]
    {
        let text = passes(100) + "b.c:7:2: error: no such member\n" + &passes(100) + "bye\n";
        let text: String = text.split_inclusive('\n').map(|line| [prefix, line].concat()).collect();
        let wanted = format!(
            "[lines 1-100 omitted: 100 passing tests]\n{prefix}b.c:7:2: error: no such member\n\
             [lines 102-201 omitted: 100 passing tests]\n{prefix}bye\n"
        );
        assert_eq!(Case::of(text, TOOL, 1).shown(), wanted);
    }
}

#[test]
fn frames_that_several_failures_share_are_shown_once() {
    let frames = lines(9, |n| format!("    at {} (/srv/shop/src/orders.js:{n}:7)", word(n + 500)));
    let failure = |n| format!("  ● order {n}\n\n    TypeError: no total for order {n}\n\n{frames}");
    let shown = Case::of(lines(7, failure) + "Tests: 7 failed\n", TOOL, 1).shown();
    assert_eq!(shown.matches(&frames).count(), 1, "{shown}");
    assert_eq!(shown.matches(" omitted: same as lines 5-1").count(), 6, "{shown}");
}

#[test]
fn one_line_that_is_printed_over_and_over_is_counted() {
    let text = passes(20) + "start\n" + &"waiting for the lock\n".repeat(300) + "bye\n";
    let wanted = "waiting for the lock\n[lines 23-321 omitted: 299 repeats of line 22]\nbye\n";
    assert_has(&Case::of(text, TOOL, 1).shown(), wanted);
}

#[test]
fn of_the_frames_in_libraries_only_the_innermost_stays() {
    let python =
        |place: &str, n| format!("  File \"{place}/m{n}.py\", line 9, in f\n    g{n}()\n    ^^^^");
    let library = |n| python("/srv/.venv/lib/python3.12/site-packages/web", n);
    let own = python("/srv/shop", 0) + "\n";
    let text = [
        "Traceback (most recent call last):\n",
        &lines(20, library),
        &own,
        &lines(20, library),
        "KeyError: 'id'\n",
    ];
    let wanted =
        format!("[lines 2-61 omitted]\n{own}[lines 65-121 omitted]\n{}\nKeyError", library(19));
    assert_has(&Case::of(text.concat(), TOOL, 1).shown(), &wanted);

    let node = |n| format!("    at next (/srv/shop/node_modules/router/index.js:{n}:7)");
    let text = format!("TypeError: no id\n{}    at main (/srv/shop/app.js:3:1)\n", lines(60, node));
    let wanted = format!("{}\n[lines 3-61 omitted]\n    at main", node(0));
    assert_has(&Case::of(text, TOOL, 1).shown(), &wanted);
}

#[test]
fn one_part_of_a_command_does_not_decide_what_anothers_lines_are() {
    let tests = passes(1500) + "=== 1500 passed in 1s ===\n";
    let table = lines(900, |n| format!("host{n}.example.org ... ok"));
    for command in ["pytest -v && ./report", "pytest -v && cat hosts.txt"] {
        let shown = Case::of([&*tests, &table].concat(), command, 0).shown();
        assert!(shown.starts_with("[lines 1-1500 omitted") && shown.ends_with(&table), "{shown}");
    }
    let diff = "diff --git a/x b/x\n@@ -1,99 +1,99 @@\n".to_owned()
        + &lines(99, |n| format!(" ok {n} - the case"));
    let failure = "E   assert 19 == 20\n=== 1 failed in 1s ===\n";
    let shown =
        Case::of([&diff, &passes(1500), failure].concat(), "git diff && pytest -v", 1).shown();
    assert!(shown.starts_with(&diff) && shown.ends_with(failure), "{shown}");
}

#[test]
fn what_a_failing_test_prints_is_not_taken_for_passes_or_progress() {
    for line in ["Checking hostN.example.org ... ok", "Downloading part-N ... done"] {
        let prints = lines(80, |n| line.replace('N', &n.to_string()));
        let report = format!(
            "____ test_hosts ____\n---- Captured stdout call ----\n{prints}=== 1 failed ===\n"
        );
        assert_has(&Case::of(passes(200) + &report, TOOL, 1).shown(), &prints);
    }
    let prints = lines(80, |n| format!("Downloading part-{n} ... done"));
    let text = passes(200) + &prints + "tests/test_shop.py::test_get FAILED\n";
    assert_has(&Case::of(text, TOOL, 1).shown(), &prints);
}

#[test]
fn a_program_before_the_tests_keeps_its_lines() {
    let checks = lines(120, |n| format!("host{n}.example.org ... ok"));
    let text = [&checks, &passes(300), "=== 300 passed in 1s ===\n"].concat();
    let shown = Case::of(text, "./health && pytest -v", 0).shown();
    assert_eq!(
        shown,
        checks + "[lines 121-420 omitted: 300 passing tests]\n=== 300 passed in 1s ===\n"
    );
}

#[test]
fn a_thousand_passes_are_small_whatever_they_are_called() {
    let documented =
        lines(1000, |n| format!("test_{n} (shop.Cart.test_{n})\nIt fails on {} ... ok", word(n)));
    let suite = |n| {
        format!(
            "  errors in {}\n{}",
            word(n),
            lines(10, |case| format!("    ✔ refuses case {case}"))
        )
    };
    for text in [documented + "Ran 1000 tests in 1s\n", lines(100, suite) + "  1000 passing\n"] {
        let reply = Case::of(text, TOOL, 0).reply();
        assert!(reply.len() < 300, "{reply}");
    }
}
