//! `grep`: matches, their limits, and what is not searched.

use super::{follow, joined, with_memory, with_permissions};
use crate::support::{World, seq};

fn rows(name: &str, lines: std::ops::RangeInclusive<u32>) -> String {
    lines.map(|line| format!("{name}:{line}: {line}\n")).collect()
}

#[test]
fn exactly_100_matches_have_no_notice_and_one_more_has() {
    let world = World::new();
    world.write("f", seq(1, 100));
    world.tailcap(&["grep", "."]).is(0, &rows("f", 1..=100));
    world.write("g", "1\n");
    let ran = world.tailcap(&["grep", "."]);
    assert_eq!(ran.says(0, "101 matches in 2 files").output(), rows("f", 1..=100));
    assert_eq!(
        ran.footer(),
        "[100 matches limit reached. Use --limit=200 for more, or refine pattern.]"
    );
    world.tailcap(&["grep", ".", "--limit=200"]).is(0, &(rows("f", 1..=100) + "g:1: 1\n"));
}

#[test]
fn when_the_byte_limit_cuts_the_hint_is_an_offset() {
    let world = World::new();
    world.write("f", ("é".repeat(400) + "\n").repeat(90));
    let ran = world.tailcap(&["grep", "é"]);
    assert_eq!(ran.footer(), "[Showing matches 1-63 (50KB limit). Use --offset=64 to continue.]");
    assert_eq!(joined(&follow(&world, "tailcap grep é", "")).lines().count(), 90);
    world.tailcap(&["grep", "é", "--offset=91"]).fails(2, "the last match is number 90");
}

#[test]
fn a_larger_limit_is_not_hinted_where_it_could_show_nothing_new() {
    let world = World::new();
    world.write("f", seq(1, 300));
    for flag in ["--max-lines=100", "--reply-max-lines=102", "--max-bytes=890"] {
        world
            .tailcap(&["grep", ".", flag])
            .says(0, "[100 matches limit reached. Use --offset=101 for more");
    }
}

#[test]
fn a_match_in_a_long_line_comes_with_500_characters_and_its_column() {
    let world = World::new();
    world.write("my bundle.js", format!("{0}NEEDLE{0}\n", "é".repeat(128_000)));
    let ran = world.tailcap(&["grep", "NEEDLE"]);
    let row =
        format!("my bundle.js:1: ...{0}NEEDLE{0}... [match at column 256001]\n", "é".repeat(247));
    assert_eq!(ran.output(), row);
    world.bash(ran.after("See: ")).says(0, "Showing bytes 1-51200");
    world
        .tailcap(&["read", "my bundle.js", "--column=256001", "--max-bytes=6"])
        .says(0, "NEEDLE\n");
    let tight = world.tailcap(&["grep", "NEEDLE", "--reply-max-bytes=240"]);
    tight.says(0, "éNEEDLEé").says(0, "(240B reply limit)");
}

#[test]
fn a_bad_pattern_or_path_is_an_error_and_never_no_matches() {
    let world = World::new();
    world.write("f", "a (b\n");
    world.tailcap(&["grep", "("]).fails(2, "unclosed group");
    world.tailcap(&["grep", "-F", "-i", "(B"]).is(0, "f:1: a (b\n");
    world.tailcap(&["grep", r"a\nb"]).fails(2, "within one line");
    world.tailcap(&["grep", "a", "absent"]).fails(2, "No such file");
    world.tailcap(&["grep", "a", "--glob", "[x"]).fails(2, "invalid glob");
    world.tailcap(&["grep", "zebra", "f"]).is(1, "[No matches.]\n");
}

#[test]
fn pathological_patterns_are_refused_or_quick() {
    let world = World::new();
    world.write("f", "a".repeat(5000) + "!\n");
    world.tailcap(&["grep", "^(a+)+$"]).says(1, "No matches");
    for pattern in ["((a{1000}){1000}){1000}".to_owned(), "(".repeat(9000), r"\w".repeat(50_000)] {
        world.tailcap(&["grep", &pattern]).fails(2, "pattern");
    }
}

#[test]
fn context_is_marked_and_never_repeated() {
    let world = World::new();
    world.write("f", seq(1, 12));
    let expected = "f-2- 2\nf:3: 3\nf-4- 4\nf:5: 5\nf-6- 6\nf-10- 10\nf:11: 11\nf-12- 12\n";
    world.tailcap(&["grep", "^(3|5|11)$", "-C1"]).is(0, expected);
    world
        .tailcap(&["grep", "^(3|5|11)$", "-C1", "--offset=3"])
        .is(0, "f-10- 10\nf:11: 11\nf-12- 12\n");
}

#[test]
fn a_huge_context_is_cut_around_the_match_with_the_way_to_the_rest() {
    let world = World::new();
    world.write("f", seq(1, 100_000));
    let ran = with_memory(&world, 48, "grep '^50000$' -C 18446744073709551615");
    ran.says(0, "f-49999- 49999\nf:50000: 50000\nf-50001- 50001\n")
        .says(0, "[Context cut (2000 line limit).");
    world.bash(ran.after("See: ")).says(0, "48000\n");
}

#[test]
fn hidden_files_are_searched_but_not_git_or_ignored_ones_unless_named() {
    let world = World::new();
    world.write(".gitignore", "*.log\n");
    for name in [".hidden", "a.log", "sub/b.txt", "sub/c.md"] {
        world.write(name, "needle\n");
    }
    let expected = ".hidden:1: needle\nsub/b.txt:1: needle\nsub/c.md:1: needle\n";
    world.tailcap(&["grep", "needle"]).is(0, expected);
    world.write(".git/config", "needle\n");
    world.tailcap(&["grep", "needle"]).is(0, expected);
    world.tailcap(&["grep", "needle", "a.log", "--glob=*.md"]).is(0, "a.log:1: needle\n");
    world.tailcap(&["grep", "needle", "--glob=*.{md,log}"]).is(0, "sub/c.md:1: needle\n");
    world.tailcap(&["grep", "needle", "--glob=!sub"]).is(0, ".hidden:1: needle\n");
}

#[test]
fn files_that_were_not_searched_are_counted() {
    let world = World::new();
    world.write("a.bin", b"\0\0\x01\x02needle\n");
    world.bash(
        "mkfifo fifo; ln -s . loop; ln -s a.bin link; mkdir shut; touch secret; chmod 0 \
                shut secret",
    );
    let ran = with_permissions(&world, "grep needle");
    world.bash("chmod 700 shut");
    ran.says(1, "[Skipped 1 binary file (a.bin).")
        .says(1, "2 symbolic links")
        .says(1, "1 special file (fifo)");
    ran.says(1, "[Could not search 2 paths (secret, ...): Permission denied.]");
    with_permissions(&world, "grep needle secret").fails(2, "Permission denied");
    world.tailcap(&["grep", "needle", "a.bin"]).says(0, "needle\n");
}

#[test]
fn a_line_too_long_to_search_is_noted_and_the_lines_after_it_are_searched() {
    let world = World::new();
    world.bash("{ seq 20000; head -c 100M /dev/zero; printf '\\nneedle\\n'; } >f").is(0, "");
    let ran = with_memory(&world, 96, "grep needle");
    ran.says(0, "f:20002: needle\n").says(0, "only its first 16MB was searched");
}

#[test]
fn a_user_with_no_account_and_no_home_can_search() {
    let world = World::new();
    world.write("f", "needle\n");
    // In a namespace with no mapping but this one, the user is one that no account has.
    let as_stranger = "unshare --map-user=424242 --map-group=424242";
    let as_stranger =
        if world.bash(&format!("{as_stranger} true")).status == 0 { as_stranger } else { "" };
    world.bash(&format!("{as_stranger} env -u HOME tailcap grep needle")).is(0, "f:1: needle\n");
}

#[test]
fn the_hint_about_ignored_files_finds_them() {
    let world = World::new();
    world.write(".gitignore", "target/*\n");
    world.write("target/a/b.txt", "needle\n");
    world
        .tailcap(&["grep", "needle", "target"])
        .says(1, "[An ignored path matches: target/a/b.txt.]\n")
        .says(1, "[No matches. Any ignored files were left out: --no-ignore includes them.]\n");
    world.tailcap(&["grep", "needle", "target", "--no-ignore"]).is(0, "target/a/b.txt:1: needle\n");
    world.tailcap(&["grep", "thread", "target", "--no-ignore"]).is(1, "[No matches.]\n");
    world.tailcap(&["find", "*.txt"]).says(1, "--no-ignore includes them");
    world.tailcap(&["find", "*.txt", "--no-ignore"]).is(0, "target/a/b.txt\n");
    world.write(".git/config", "thread\n");
    world.tailcap(&["grep", "thread", "--no-ignore"]).says(1, ".git is searched only if");
    world.tailcap(&["find", ".git/*"]).says(1, ".git is searched only if");
    world.tailcap(&["find", "*", ".git"]).is(0, ".git/config\n");
}

#[test]
fn habits_from_other_greps_work_or_are_named() {
    let world = World::new();
    world.write("src/a.rs", "one\n");
    world.write("src/deep/b.rs", "one\n");
    world.write("c.rs", "one\n");
    world.tailcap(&["grep", r"one\|two", "src"]).says(1, "write a|b");
    world.tailcap(&["grep", "two"]).says(1, "never standard input");
    world.tailcap(&["grep", "one", "--glob=deep/"]).is(0, "src/deep/b.rs:1: one\n");
    world.tailcap(&["grep", "one", "src", "--glob=*/"]).is(0, "src/deep/b.rs:1: one\n");
    world.tailcap(&["grep", "one", "src", "--glob=!src/deep/**"]).is(0, "src/a.rs:1: one\n");
    world.tailcap(&["find", "src/*.rs", "./src"]).is(0, "src/a.rs\n");
    world.tailcap(&["find", ".", "src"]).is(0, "src/a.rs\nsrc/deep/\nsrc/deep/b.rs\n");
    world.tailcap(&["find", "../work/*.rs", "../work"]).is(0, "../work/c.rs\n");
    for everything in ["--glob=src/", "--glob=."] {
        world
            .tailcap(&["grep", "one", "src", everything])
            .is(0, "src/a.rs:1: one\nsrc/deep/b.rs:1: one\n");
    }
    world.tailcap(&["find", "~/*.txt"]).fails(2, "leaves the root");
    // Here the glob can mean what it says.
    world.write("src/src/d.rs", "");
    world.tailcap(&["find", "src/*.rs", "src"]).is(0, "src/src/d.rs\n");
}

#[test]
fn a_list_that_was_cut_has_no_total() {
    let world = World::new();
    world.write("f", "a\na\na\n");
    let total = |flag| world.tailcap(&["grep", "a", "--json", flag]).json()["total_bytes"].as_u64();
    assert_eq!(
        [total("--limit=3"), total("--limit=1"), total("--offset=2")],
        [Some(21), None, None]
    );
}

#[test]
fn a_search_that_was_cut_gives_its_totals_above_the_footer() {
    let world = World::new();
    (0..50).for_each(|number| _ = world.write(&format!("d{}/f{number}", number % 7), seq(1, 50)));
    for (call, totals) in [
        ("grep .", "[2500 matches in 50 files.]"),
        ("grep . -C2 --offset=777", "[2500 matches in 50 files.]"),
        ("grep . --count --limit=3", "[2500 matches in 50 files.]"),
        ("grep . -l --limit=3", "[50 files in all.]"),
        ("find 'f*' --max-lines=3", "[50 results in all.]"),
    ] {
        // A busy machine may not get through the count in its time.
        let mut ran = std::iter::repeat_with(|| world.bash(&format!("tailcap {call}"))).take(50);
        let ran = ran.find(|ran| !ran.text.contains("at least")).unwrap();
        assert_eq!(ran.text.lines().nth_back(1), Some(totals), "{call}");
    }
}

#[test]
fn a_pattern_that_spans_lines_takes_cr_lf_for_a_newline_and_has_a_limit() {
    let world = World::new();
    world.write("f", "a\r\nb\r\nc\r\n");
    for pattern in [r"a\nb$", r"a\r\nb"] {
        world.tailcap(&["grep", "-U", pattern]).is(0, "f:1: a\nf:2: b\n");
    }
    world.write("f", seq(1, 5000));
    world
        .tailcap(&["grep", "-U", r"(?s)^7\n.*"])
        .says(0, "f:7: 7\nf:8: 8\n")
        .says(0, "[Match cut (2000 line limit).");
    world.bash("truncate -s 65M f").is(0, "");
    world.tailcap(&["grep", "-U", r"a\nb", "f"]).fails(2, "over the limit of 64MB");
}
