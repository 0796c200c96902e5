//! The third step: what gets room when the rest does not fit.

use super::*;

#[test]
fn tests_that_fail_alike_are_all_named_whatever_the_status() {
    let name = |n| format!("--- FAIL: TestCase{n} (0.00s)\n");
    let failure =
        |n| format!("{}{}    db_test.go:9: error: connection refused\n", passes(9), name(n));
    for status in [0, 1] {
        let reply =
            Case::of((0..30).map(failure).collect::<String>() + "FAIL\n", TOOL, status).reply();
        assert!(
            reply.is_truncated() && (0..30).all(|n| reply.output().contains(&name(n))),
            "{reply}"
        );
    }
}

#[test]
fn what_is_not_redundant_may_fill_the_limits() {
    let error = |n| format!("src/file.c:{n}:1: error: {} {} {}", word(n), word(n + 7), word(n * 3));
    let fitting = lines(900, error);
    assert_has(&Case::of(passes(1000) + &fitting, TOOL, 2).shown(), &fitting);
    let reply = Case::of(passes(1000) + &lines(1900, error), TOOL, 2).reply();
    assert!(
        reply.output().len() > 50_000 && reply.to_string().contains("(digest, 50KB limit)"),
        "{reply}"
    );
    assert!([0, 1899].into_iter().all(|n| reply.output().contains(&error(n))), "{reply}");
}

#[test]
fn under_a_cap_every_failure_has_its_name_place_and_values_before_any_snippet() {
    let parts = |n: usize| {
        [
            format!("  {}) cart case {}", n + 1, word(n)),
            format!("      {n} !== {}", n + 95),
            format!("      at it (test/a.js:{n}:7)"),
        ]
    };
    let failure = |n| {
        let [name, values, place] = parts(n);
        let snippet = lines(5, |row| {
            format!("      {} | expect(total(cart, {n}, {row})).toBe(95);", n + row)
        });
        format!(
            "{name}\n      AssertionError: Expected values to be strictly equal:\n{values}\n\n{snippet}{place}\n"
        )
    };
    let shown = Case::of(lines(24, failure) + "  24 failing\n", TOOL, 1).capped(4000).shown();
    (0..24).flat_map(parts).for_each(|part| assert_has(&shown, &part));
    assert!(
        shown.ends_with("  24 failing\n") && shown.matches("expect(total").count() < 24,
        "{shown}"
    );
}

#[test]
fn a_changed_line_comes_with_its_other_side() {
    let record = |n| match n {
        333 => "E     -   'state': 'paid',\nE     +   'state': 'refunded',".to_owned(),
        _ => format!("E         'id': {n},\nE         'state': 'paid',"),
    };
    let text = format!(
        "____ test_orders ____\nE   assert got == want\n{}=== 1 failed in 1s ===\n",
        lines(900, record)
    );
    assert_has(&Case::of(text, TOOL, 1).capped(1000).shown(), &record(333));
}

#[test]
fn an_unlike_line_among_sentences_gets_room() {
    let line = |n| format!("moving {} from {} to {}", word(n), word(n * 7), word(n * 13));
    let text = lines(1500, line) + "!! NOGO\n" + &lines(1500, line);
    for command in [TOOL, UNKNOWN] {
        assert_has(&Case::of(text.clone(), command, 1).capped(4000).shown(), "\n!! NOGO\n");
    }
}

#[test]
fn an_error_never_stands_under_another_heading() {
    let error = "src/index.ts(1,1): error TS2304: Cannot find name 'W'.";
    for (heading, between, error) in [
        (
            "TASK [Copy W] ******",
            "ok: [web1]\nok: [web2]",
            "fatal: [web3]: FAILED! => W is missing",
        ),
        ("> @shop/W@1.0.0 build", "> tsc\n", error),
        ("make[1]: Verzeichnis „/srv/W“ wird betreten", "cc -c main.c", error),
        (
            "FILE: src/W.php",
            "-----\nFOUND 1 ERROR AFFECTING 1 LINE\n-----",
            " 12 | ERROR | W is not used",
        ),
    ] {
        let part = |n| [heading, between, error].join("\n").replace('W', &word(n + 100));
        let shown = Case::of(lines(90, part), TOOL, 1).capped(3000).shown();
        let is_shown = |form: &str, n: usize| shown.contains(&form.replace('W', &word(n + 100)));
        let errors: Vec<_> = (0..90).filter(|n| is_shown(error, *n)).collect();
        assert!(errors.len() > 10 && errors.iter().all(|n| is_shown(heading, *n)), "{shown}");
    }
}

#[test]
fn a_name_below_its_error_is_shown_with_it() {
    let name = |n| format!("(fail) cart > adds {} [0.{n}ms]", word(n));
    let failure = |n| {
        let snippet = lines(9, |row| format!("{} | expect(total({n}, {row})).toBe(0);", n + row));
        format!("{snippet}error: expect(received).toBe(expected)\n\nReceived: {n}\n{}", name(n))
    };
    let shown = Case::of(lines(72, failure), TOOL, 1).shown();
    (0..72).for_each(|n| assert_has(&shown, &name(n)));
}

#[test]
fn like_failures_in_the_middle_of_a_very_long_log_are_each_named() {
    let name = |n| format!("tests/test_shop.py::test_tax_{n} FAILED\n");
    let text = passes(11_000)
        + &(0..12).map(|n| name(n) + &passes(500)).collect::<String>()
        + &passes(11_000);
    let shown = Case::of(text, TOOL, 1).shown();
    (0..12).for_each(|n| assert_has(&shown, &name(n)));
}
