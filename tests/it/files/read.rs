//! `read`: pages, long lines, spill files and things that are not files.

use std::fs::{self, File};

use super::{follow, joined, with_memory};
use crate::support::{World, seq};

#[test]
fn a_file_of_exactly_the_limit_comes_whole_with_no_hint() {
    let world = World::new();
    world.write("lines", seq(1, 2000));
    world.tailcap(&["read", "lines"]).is(0, &seq(1, 2000));
    let bytes = ("x".repeat(99) + "\n").repeat(512);
    world.write("bytes", &bytes);
    world.tailcap(&["read", "bytes"]).is(0, &bytes);
}

#[test]
fn an_offset_past_the_end_is_an_error_that_gives_the_total() {
    let world = World::new();
    world.write("f", seq(1, 2000));
    world.tailcap(&["read", "f", "--offset=2000"]).is(0, "2000\n");
    world.tailcap(&["read", "f", "--offset=2001"]).fails(2, "which has 2000 lines");
    world.tailcap(&["read", "f", "--offset=18446744073709551615"]).fails(2, "which has 2000 lines");
}

#[test]
fn the_footer_names_the_limit_that_cut_and_the_next_offset() {
    let world = World::new();
    world.write("f", seq(1, 5000));
    for (flag, last, limit, kind) in [
        ("--offset=1", 2000, "2000 line limit", "lines"),
        ("--limit=9000", 2000, "2000 line limit", "lines"),
        ("--limit=50", 50, "50 line limit", "count"),
        ("--max-bytes=10", 5, "10B limit", "bytes"),
        ("--reply-max-lines=10", 8, "10 line reply limit", "reply"),
    ] {
        let footer = format!(
            "[Showing lines 1-{last} of 5000 ({limit}). Use --offset={} to continue.]",
            last + 1
        );
        world.tailcap(&["read", "f", flag]).is(0, &format!("{}\n{footer}\n", seq(1, last)));
        let json = world.tailcap(&["read", "f", flag, "--json"]).json();
        assert_eq!((&json["limit"], &json["last_line"]), (&kind.into(), &last.into()));
    }
}

#[test]
fn a_long_line_is_refused_with_a_quoted_command_that_pages_through_it() {
    let world = World::new();
    let content = format!("first\n{}\nlast", "é😀x".repeat(73_000));
    world.write("my bundle.js", &content);
    world
        .tailcap(&["read", "my bundle.js"])
        .says(0, "first\n\n[Showing lines 1-1 of 3 (50KB limit).");
    let refusal = world.tailcap(&["read", "my bundle.js", "--offset=2"]);
    refusal.says(2, "[Line 2 has 511000 bytes and does not fit (50KB limit).");
    assert!(refusal.footer().ends_with("tailcap read 'my bundle.js' --offset=2 --column=1]"));
    assert_eq!(joined(&follow(&world, "tailcap read 'my bundle.js'", "")), content);
}

#[test]
fn a_refusal_blames_the_cap_that_the_line_is_over() {
    let world = World::new();
    world.write("f", "x".repeat(40_000));
    world.tailcap(&["read", "f", "--host=claude-code"]).says(2, "(claude-code 29000B reply limit)");
}

#[test]
fn a_column_starts_at_a_whole_character_and_ends_with_its_line() {
    let world = World::new();
    world.write("f", "ab😀cd\nnext\n");
    world
        .tailcap(&["read", "f", "--column=5"])
        .says(0, "😀cd\n\n[Showing line 1 of 2 from byte 3 to its end.");
    for column in ["--column=10", "--column=99", "--column=18446744073709551615"] {
        world.tailcap(&["read", "f", column]).fails(2, "line 1, which has 8 bytes");
    }
    world.tailcap(&["read", "f", "--column=3", "--max-bytes=2"]).says(2, "Not one character");
}

#[test]
fn hints_alone_recover_an_indented_file_under_a_tiny_cap_whatever_its_path() {
    let world = World::new();
    let content =
        "def f():\n\tif x:  \n\n        return 1\n".repeat(100) + &" y".repeat(200) + "\nend\n";
    for name in ["f.py".to_owned(), "-it's $x\n".to_owned(), "n".repeat(230)] {
        world.write(&name, &content);
        let call = format!("tailcap read './{}'", name.replace('\'', r"'\''"));
        let replies = follow(&world, &call, "--reply-max-bytes=240");
        assert_eq!(joined(&replies), content);
        assert!(replies[0]["notes"][0].as_str().unwrap().contains("(240B reply limit)"));
    }
}

#[test]
fn a_file_is_not_cleaned_as_terminal_output_is() {
    let world = World::new();
    world.write("f", "10%\r20%\n\x1b[31mred\x08\0 \n");
    let replaced = "10%\r20%\n␛[31mred\x08␀ \n\n[Replaced 2 bytes of NUL, ESC or invalid UTF-8.]\n";
    world.tailcap(&["read", "f"]).is(0, replaced);
}

#[test]
fn an_empty_file_is_no_error_and_a_binary_one_gets_a_short_answer() {
    let world = World::new();
    world.write("empty", "");
    world.tailcap(&["read", "empty"]).is(0, "[The file is empty.]\n");
    world.tailcap(&["read", "/bin/sh"]).fails(2, "is a binary file");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "there is no /proc")]
fn files_under_proc_are_read_though_they_claim_no_size() {
    let world = World::new();
    world.tailcap(&["read", "/proc/self/status"]).says(0, "Pid:\t");
    world.tailcap(&["read", "/proc/self/cmdline"]).says(0, "␀read␀");
    world.tailcap(&["grep", "^Pid", "/proc/self/status"]).says(0, ": Pid:\t");
}

#[test]
fn what_is_not_a_file_gets_a_prompt_and_clear_answer() {
    let world = World::new();
    world.bash("mkfifo fifo; mkdir directory; ln -s loop loop").is(0, "");
    for (path, answer) in [
        ("fifo", "is a FIFO"),
        ("/dev/zero", "is a device"),
        ("loop", "symbolic links"),
        ("absent", "No such file"),
    ] {
        world.tailcap(&["read", path]).fails(2, answer);
        world.tailcap(&["grep", "x", path]).fails(2, answer);
    }
    world.tailcap(&["read", "directory"]).fails(2, "is a directory");
}

#[test]
fn a_file_that_grows_is_read_up_to_its_size_at_opening() {
    let world = World::new();
    world.write("log", seq(1, 3000));
    let script =
        "(while :; do echo more; done >>log 2>&- &); tailcap read log && tailcap grep absent log";
    world.bash(script).says(1, "(2000 line limit). Use --offset=2001 to continue.]\n[No matches.]");
}

#[test]
fn counting_a_huge_file_stops_in_time_in_little_memory_and_says_so() {
    let world = World::new();
    let path = world.write("huge", seq(1, 30_000));
    File::options().append(true).open(path).unwrap().set_len(1 << 40).unwrap();
    with_memory(&world, 8, "read huge")
        .says(0, "of at least 30001 (2000 line limit). Use --offset=2001");
    with_memory(&world, 8, "read huge --offset=30001").says(2, "Line 30001 has at least ");
}

#[test]
fn a_spill_file_stays_utf8_around_bad_bytes_and_says_when_it_has_expired() {
    let world = World::new();
    let ran = world.c(r"printf 'caf\351\n'; head -c 3000 /bin/sh; echo; seq 3000");
    let path = ran.after("Full output: ");
    world.tailcap(&["read", path]).says(0, "caf\u{FFFD}\n").says(0, "\n1\n2\n3\n");
    world.tailcap(&["grep", "^3000$", path]).says(0, ": 3000\n");
    fs::remove_file(path).unwrap();
    world.tailcap(&["read", path]).fails(2, "has expired");
    world.tailcap(&["grep", "x", path]).fails(2, "has expired");
}

#[test]
fn a_commands_hint_goes_on_where_its_clipped_line_stopped() {
    let world = World::new();
    let ran = world.c("seq -s é 30000; echo done");
    let rest = joined(&follow(&world, ran.after("Page through it: "), ""));
    let whole = String::from_utf8(ran.full_output()).unwrap();
    let shown = whole.strip_suffix(&rest).unwrap();
    assert!(!shown.is_empty() && ran.text.starts_with(shown));
}

#[test]
fn a_read_inside_a_command_is_cut_once() {
    let world = World::new();
    world.write("big", seq(1, 9000));
    let ran = world.c("tailcap read big");
    assert_eq!(ran.text.matches("[Showing").count(), 1, "{}", ran.footer());
    assert!(ran.text.starts_with("1\n") && ran.footer().contains("Use --offset="));
}

#[test]
fn a_log_with_a_hole_is_text_and_a_binary_file_opens_by_column() {
    let world = World::new();
    world.write("log", "log line\n".repeat(30) + &"\0".repeat(200) + "after\n");
    world.tailcap(&["read", "log", "--offset=31"]).says(0, "␀after\n");
    world.tailcap(&["read", "/bin/ls", "--column=2"]).says(0, "ELF");
}

#[test]
fn lines_can_be_numbered_and_counted_from_the_end() {
    let world = World::new();
    world.write("f", "a\n\n\tc\nd");
    world.tailcap(&["read", "f", "-n", "--offset=0"]).is(0, "1\ta\n2\t\n3\t\tc\n4\td");
    world.tailcap(&["read", "f", "--numbers", "--offset", "-2"]).is(0, "3\t\tc\n4\td");
    world
        .tailcap(&["read", "f", "--offset=-99", "--column=0"])
        .says(0, "a\n\n[Showing line 1 of 4");
    world.write("f", seq(1, 300));
    let numbered: String = (51..=300).map(|line| format!("{line}\t{line}\n")).collect();
    assert_eq!(
        joined(&follow(&world, "tailcap read f -n --offset=-250", "--max-bytes=500")),
        numbered
    );
}

#[test]
fn a_line_that_does_not_fit_can_be_skipped() {
    let world = World::new();
    world.write("a.ipynb", format!("{}{}\nlast\n", seq(1, 39), "QUJD".repeat(500_000)));
    let ran = world.tailcap(&["read", "a.ipynb", "--offset=40"]);
    ran.says(2, "--offset=40 --column=1]").says(2, "To skip it, use --offset=41.");
}
