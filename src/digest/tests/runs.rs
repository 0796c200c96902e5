//! The second step: runs of like lines and like blocks.

use super::*;

#[test]
fn an_error_far_from_both_ends_of_a_long_log_is_found() {
    let text =
        [&passes(60_000), "b.c:7:2: error: no such member\n    7 | c->prot;\n", &passes(60_000)]
            .concat();
    let reply = Case::of(text.clone(), TOOL, 2).reply();
    assert!(
        reply.output().contains("\nb.c:7:2: error: no such member\n    7 | c->prot;\n"),
        "{reply}"
    );
    check_against_output(&reply, &text);
}

#[test]
fn a_run_keeps_its_ends_and_evenly_spaced_samples() {
    let line = |n| format!("copied static/asset_{n}.png");
    let shown = Case::of(passes(20) + &lines(4001, line), TOOL, 0).shown();
    let copied: Vec<_> = shown.lines().filter(|line| line.starts_with("copied")).collect();
    assert_eq!(copied, [0, 1000, 2000, 3000, 4000].map(line));
}

#[test]
fn the_longest_run_is_thinned_first() {
    let epoch = |n| {
        lines(12, |step| format!("epoch {n} step {step} loss=0.{n}{step}"))
            + &format!("epoch {n} has validation loss 1.{n}")
    };
    let shown = Case::of(lines(200, epoch) + "ValueError: the loss diverged\n", UNKNOWN, 1).shown();
    assert_eq!(shown.matches("has validation loss").count(), 200, "{shown}");
    assert!(shown.matches(" step ").count() < 20, "{shown}");
}

#[test]
fn a_block_unlike_the_others_is_shown_whole() {
    let block = |n, state: &str, call: &str| {
        format!(
            "goroutine {n} [{state}]:\nshop.{call}(0xc{n})\n\t/srv/shop/pool.go:4 +0x25\ncreated by shop.Start\n"
        )
    };
    let odd = block(700, "semacquire", "flush");
    let text =
        lines(1500, |n| if n == 700 { odd.clone() } else { block(n, "chan receive", "work") });
    let shown = Case::of(format!("panic: test timed out\n\n{text}"), TOOL, 1).shown();
    assert!(shown.contains(&odd) && shown.len() < 2000, "{shown}");
}

#[test]
fn a_number_far_larger_than_the_others_is_shown() {
    let line =
        |n: usize| format!("job {n:05} took {}ms", if n == 2345 { 61_234 } else { 10 + n % 83 });
    assert_has(&Case::of(lines(5000, line), UNKNOWN, 0).shown(), &line(2345));
}

#[test]
fn an_unlike_line_is_found_in_a_flood() {
    let line = |n: usize| {
        format!(
            "{n} request {:016x} took {}ms {}",
            n.wrapping_mul(0x9e37_79b9_7f4a_7c15),
            n % 900,
            "-".repeat(400)
        )
    };
    let half = lines(20_000, line);
    let text = [&half, "the cache is cold\n", &half].concat();
    assert!(text.len() > 16 << 20);
    assert_has(Case::of(text, UNKNOWN, 0).reply().output(), "\nthe cache is cold\n");
}

#[test]
fn a_note_says_where_the_search_for_errors_stopped() {
    let near_miss =
        |n| format!("request {n}: the word error, in a line that reports none of them at all");
    let reply = Case::of(lines(80_000, near_miss), TOOL, 2).reply();
    assert!(reply.notes().concat().contains("[The search for errors stopped at line "), "{reply}");
}

#[test]
fn a_finding_stands_under_its_own_file_and_directory() {
    let file = |n| {
        let warnings =
            lines(1 + n % 60, |line| format!("  {line}:7  warning  Missing semicolon  semi"));
        let error =
            if n % 50 == 49 { "  99:1  error  'total' is not defined  no-undef\n" } else { "" };
        format!("/srv/shop/m{n}.js\n{warnings}{error}")
    };
    let shown = Case::of(lines(200, file), "eslint .", 1).shown();
    let headings =
        shown.split("no-undef").filter_map(|part| part.lines().rfind(|it| it.starts_with("/srv")));
    assert_eq!(
        headings.take(4).collect::<Vec<_>>(),
        [49, 99, 149, 199].map(|n| format!("/srv/shop/m{n}.js"))
    );

    let directory = |n| {
        let error = if n == 2 { "main.c:1:2: error: no limit\n" } else { "" };
        let steps = lines(50, |unit| format!("gcc -c u{unit}.c -o u{unit}.o"));
        format!(
            "make[1]: Entering directory '/d{n}'\n{steps}{error}{steps}make[1]: Leaving directory '/d{n}'"
        )
    };
    let shown = Case::of(lines(6, directory), "make -k", 2).shown();
    let above = shown.split_once("main.c:1:2").unwrap().0;
    assert!(
        above.lines().rfind(|line| line.contains("Entering")).unwrap().ends_with("'/d2'"),
        "{shown}"
    );
}

#[test]
fn long_data_shows_both_ends_and_more_of_the_newest_lines() {
    let share_of_end = |command, line: &dyn Fn(usize) -> String| {
        let reply = Case::of(lines(9000, line), command, 0).reply();
        let ranges = reply.extent().ranges.clone().unwrap();
        let [first, last] = [ranges[0], ranges[ranges.len() - 1]];
        assert!(
            first[0] == 1 && last[1] == 9000 && (15_000..=16_384).contains(&reply.len()),
            "{reply}"
        );
        (last[1] - last[0]) as f64 / (first[1] - first[0]) as f64
    };
    let plain = |n| format!("item {n} is in stock");
    let timed = |n| format!("10:{:02}:{:02} item {n} is in stock", n / 600, n / 10 % 60);
    assert!(
        share_of_end(UNKNOWN, &plain) < 0.5 && share_of_end(UNKNOWN, &|n| timed(9000 - n)) < 0.5
    );
    assert!(share_of_end(UNKNOWN, &timed) > 2.0 && share_of_end("kubectl logs web", &plain) > 2.0);
}
