//! Where limits come from, and what is said about them: settings, hosts, error notes, statistics.

use crate::support::{Ran, Run, World, seq};

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let world = World::new();
    world.configure("max_lines = 9\n[filter]\nmax-lines = 8\n");
    world.c("seq 99").says(0, "(9 line limit)");
    let filter = |flags: &[&str], variables: &[(&str, &str)]| {
        world.command(&["filter"]).args(flags).envs(variables.iter().copied()).fed(seq(1, 99))
    };
    filter(&[], &[("TAILCAP_MAX_LINES", "")]).says(0, "(8 line limit)");
    let variables = [("TAILCAP_MAX_LINES", "7"), ("TAILCAP_FILTER_MAX_LINES", "6")];
    filter(&[], &variables[..1]).says(0, "(7 line limit)");
    filter(&[], &variables).says(0, "(6 line limit)");
    filter(&["--max-lines", "5"], &variables).says(0, "(5 line limit)");
}

#[test]
fn a_hinted_flag_overrides_the_one_that_the_call_had() {
    let world = World::new();
    world.write("f", seq(1, 9));
    world
        .tailcap(&["read", "f", "--offset", "2", "--limit", "1", "--offset=8", "--limit=2"])
        .is(0, "8\n9\n");
}

#[test]
fn a_config_file_reads_however_it_was_saved() {
    let world = World::new();
    let text = "\u{feff}# note\r\nmax_bytes = \"0.5 KiB\"\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [text.as_bytes(), &utf16, b"max_bytes=512 # caf\xe9"] {
        world.configure(content);
        world.c("seq 999").says(0, "(512B limit)");
    }
}

#[test]
fn a_slip_gets_a_note_that_names_the_place_and_the_intent() {
    let world = World::new();
    for (config, key, intent) in [
        ("max_line = 5", "`max_line`", "did you mean `max_lines`"),
        ("[read]\nmaxbytes = 5", "`read.maxbytes`", "did you mean `max_bytes`"),
        ("[grpe]\nlimit = 5", "`[grpe]`", "did you mean `grep`"),
        ("keep = 'tial'", "`keep`", "did you mean `tail`"),
        ("host = 'claude_code'", "`host`", "did you mean `claude-code`"),
        ("[find]\nmax_bytes = '5 KX'", "`find.max_bytes`", "such as 51200"),
        ("[hosts.codx]\nmax_bytes = 999", "`hosts.codx`", "did you mean `codex`"),
        ("[hosts.pi]\nmax_byte = 999", "`hosts.pi.max_byte`", "did you mean `max_bytes`"),
        ("max_bytes = 50KB", "line 1", "column 13"),
    ] {
        world.configure(config);
        world.c("echo ran").says(0, "ran\n").says(0, "config.toml").says(0, key).says(0, intent);
    }
    world.configure("");
    world
        .command(&["-c", "true"])
        .env("TAILCAP_SOCKT", "x")
        .ran()
        .fails(125, "did you mean TAILCAP_SOCKET");
    world.tailcap(&["--timeout", "1", "-ic", "true"]).fails(125, "--timeout needs -c");
    world.tailcap(&["--max-line", "5", "-c", "true"]).fails(125, "did you mean `--max-lines`");
    world.command(&["-c", "true"]).env("TAILCAP_TIMEOUT", "-1").ran().says(0, "TAILCAP_TIMEOUT");
}

#[test]
fn the_whole_reply_fits_the_detected_host() {
    let world = World::new();
    for (variable, value, script, max_bytes, limit) in [
        ("CLAUDECODE", "1", "seq -f %099g 9000", 30_000, "(claude-code 29000B reply limit)"),
        ("CLAUDECODE", "1", "seq -f %099g 9000; false", 10_000, "(claude-code 9500B reply limit)"),
        ("CLAUDECODE", "1", "seq 5000", 30_000, "(2000 line limit)"),
        ("CODEX_THREAD_ID", "t", "seq -f %099g 9000", 10_000, "(codex 9500B reply limit)"),
        ("GEMINI_CLI", "1", "seq -f %099g 9000", 40_000, "(gemini-cli 39000B reply limit)"),
        ("AI_AGENT", "pi", "seq -f %099g 9000", 51_200, "(pi 50000B reply limit)"),
        ("OPENCODE", "1", "seq 2000", 51_200, "(opencode 1990 line reply limit)"),
    ] {
        let ran = world.command(&["-c", script]).env(variable, value).ran();
        assert!(ran.text.len() < max_bytes && ran.footer().contains(limit), "{}", ran.footer());
    }
    world.command(&["-c", "exit 3"]).env("OPENCODE", "1").ran().is(3, "[Exit status 3.]\n");
}

#[test]
fn a_hosts_cap_can_be_overridden() {
    let world = World::new();
    world.configure(
        "[hosts.codex]\nmax_bytes = 39000\n[hosts.mine]\nvariable = 'MINE'\nmax_lines = 50",
    );
    let flood = |flags: &[&str], variable| {
        world.command(flags).args(["-c", "seq -f %099g 9000"]).env(variable, "1").ran()
    };
    flood(&[], "CODEX_THREAD_ID").says(0, "(codex 39000B reply limit)");
    flood(&[], "MINE").says(0, "(mine 50 line reply limit)");
    flood(&["--host", "none"], "CLAUDECODE").says(0, "(50KB limit)");
    flood(&["--reply-max-bytes", "40000"], "CLAUDECODE").says(0, "(40000B reply limit)");
    let tight = flood(&["--reply-max-bytes", "240"], "NO_HOST");
    assert!(tight.says(0, "9000\n").says(0, "(240B reply limit)").text.len() <= 240);
}

#[test]
fn a_failure_points_at_the_first_hidden_error() {
    let world = World::new();
    let script = |status| {
        format!("seq 500; echo 'a.c:3:5: error: oops'; echo last_error; seq 5000; exit {status}")
    };
    let ran = world.c(&script(2));
    ran.says(2, "\n\n[Error at line 501: a.c:3:5: error: oops]\n[See the first error in context: ");
    world.bash(ran.after("in context: ")).says(0, "500\na.c:3:5: error: oops\nlast_error\n");
    for quiet in [world.c(&script(0)), world.tailcap(&["--error-notes=off", "-c", &script(2)])] {
        assert!(!quiet.text.contains("oops"));
    }
}

#[test]
fn the_hinted_page_reaches_the_error_past_long_lines() {
    let world = World::new();
    let ran = world.c("seq -f %09000g 20; echo 'a.c:1:1: error: boom'; seq 5000; exit 1");
    world.bash(ran.after("in context: ")).says(0, "20\na.c:1:1: error: boom\n");
}

/// The failure that tailcap is designed against: a tiny cap, a false reason, and collapsed
/// whitespace.
#[test]
fn an_indented_file_comes_whole_and_under_a_tiny_cap_the_hints_alone_recover_it() {
    let world = World::new();
    let file: String = (0..125)
        .map(|n| format!("{}if x{n:03}:\t{}\n", " ".repeat(n % 9), " ".repeat(22 - n % 9)))
        .collect();
    assert_eq!(file.len(), 4000);
    world.write("f.py", &file);
    world.tailcap(&["read", "f.py"]).is(0, &file);
    for script in ["cat f.py", "sed -n 1,125p f.py", "cat -n f.py | head -n 200"] {
        let whole = world.bash(script).text;
        world.c(script).is(0, &whole);

        let tiny = |arguments: &[&str]| {
            let ran = world.command(arguments).env("TAILCAP_REPLY_MAX_BYTES", "240").ran();
            assert!(
                ran.text.len() <= 240
                    && whole.contains(ran.output())
                    && ran.output().ends_with('\n'),
                "{ran:?}"
            );
            ran
        };
        let tail = tiny(&["-c", script]);
        let path = tail.says(0, "(240B reply limit)").after("Full output: ");
        let mut page = tiny(&["read", path]);
        let mut recovered = page.output().to_owned();
        while page.text.contains("Use ") {
            let hint =
                page.says(0, "(240B reply limit)").after("Use ").replace(" to continue.", "");
            page = tiny(&["read", path, &hint]);
            recovered += page.output();
        }
        assert_eq!(recovered, whole);
    }
}

#[test]
fn a_cap_too_small_for_a_footer_is_refused() {
    let world = World::new();
    let deep = format!("--spill-dir=/{}", "d".repeat(200));
    for flags in [
        &["--reply-max-bytes=100"][..],
        &["--reply-max-lines=2"],
        &["--reply-max-bytes=240", &deep],
    ] {
        world.command(flags).args(["-c", "echo ran"]).ran().fails(125, "to hold a footer");
    }
}

#[test]
fn a_tight_cap_still_says_how_the_command_stands_and_hints_carry_it() {
    let world = World::new();
    let tight = |script| world.tailcap(&["--reply-max-bytes=240", "--timeout=1", "-c", script]);
    tight("seq 70; sleep 1000").says(124, "[Timed out after 1s (status 124).");
    world.write("long", "x".repeat(999));
    let page = world.tailcap(&["read", "long", "--column=1", "--reply-max-bytes=240"]);
    assert!(world.bash(page.after("Continue: ")).says(0, "(240B reply limit)").text.len() <= 240);
}

#[test]
fn a_nested_read_is_neither_cut_again_on_failure_nor_cleaned_up() {
    let world = World::new();
    world.write("wide", format!("{}\n", "y".repeat(60)).repeat(3000));
    let ran = world.command(&["-c", "tailcap read wide; false"]).env("CLAUDECODE", "1").ran();
    assert_eq!(
        ran.says(1, "(claude-code 9500B reply limit). Use --offset=")
            .text
            .matches("[Showing")
            .count(),
        1
    );
    world.write("moves", "a\rb\r\nc\x08d\n");
    world.c("tailcap read moves").says(0, "a␍b\r\nc␈d\n\n[␍ and ␈ stand for");
    world
        .tailcap(&["--max-lines=50", "-c", "tailcap describe"])
        .says(0, "its last 50 lines or 50KB");
}

#[test]
fn describe_names_the_limits_that_really_cut() {
    let world = World::new();
    world.configure("max_lines = 77\n[grep]\nlimit = 12\n[read]\nmax_bytes = '3KB'");
    let described = world.command(&["describe"]).env("CLAUDECODE", "1").ran();
    for part in [
        "last 77 lines or 29000B",
        "77 lines or 3KB",
        "12 matching lines",
        "77 results",
        "29000B",
        "9500B",
    ] {
        described.says(0, part);
    }
}

#[test]
fn statistics_count_concurrent_calls_and_hold_no_text() {
    let world = World::new();
    let calls: Vec<_> = (0..8)
        .map(|_| world.command(&["--max-lines=1", "-c", "echo secret; echo x"]).start())
        .collect();
    calls.into_iter().for_each(|call| drop(Ran::of(call)));
    world.tailcap(&["--stats=off", "-c", "true"]);
    let counts = &world.tailcap(&["stats", "--json"]).json()["tools"]["bash"];
    let counted = ["calls", "line_limit", "byte_limit", "bytes_produced", "bytes_shown"]
        .map(|name| counts[name].as_u64());
    assert_eq!(counted, [8, 8, 0, 72, 16].map(Some));
    world.tailcap(&["stats"]).says(0, "72B");
    world.bash("grep -r secret ~").is(1, "");
}

#[test]
fn a_record_that_cannot_be_read_is_left_alone_and_fails_no_command() {
    let world = World::new();
    for record in [r#"{"version":99}"#, "garbage"] {
        let path = world.write("../home/.local/state/tailcap/stats.json", record);
        world.c("echo fine").is(0, "fine\n");
        assert_eq!(std::fs::read_to_string(path).unwrap(), record);
        world.tailcap(&["stats"]).fails(125, "--reset");
    }
    world.tailcap(&["stats", "--reset"]).says(0, "Nothing has been recorded");
}
