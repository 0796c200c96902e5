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
    world.tailcap(&["read", "f", "--offset", "2", "--limit", "1", "--offset=8", "--limit=2"]).is(0, "8\n9\n");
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
fn a_slip_is_an_error_that_names_the_place_and_the_intent() {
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
        ("max_bytes = 50KB", "line 1", "50KB"),
    ] {
        world.configure(config);
        world.c("echo ran").fails(125, "config.toml").fails(125, key).fails(125, intent);
    }
    world.configure("");
    world.tailcap(&["--max-line", "5", "-c", "true"]).fails(125, "did you mean `--max-lines`");
    world.command(&["-c", "true"]).env("TAILCAP_TIMEOUT", "-1").ran().fails(125, "TAILCAP_TIMEOUT");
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
    world.configure("[hosts.codex]\nmax_bytes = 39000\n[hosts.mine]\nvariable = 'MINE'\nmax_lines = 50");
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
    let script =
        |status| format!("seq 500; echo 'a.c:3:5: error: oops'; echo last_error; seq 5000; exit {status}");
    let ran = world.c(&script(2));
    ran.says(2, "\n\n[Error at line 501: a.c:3:5: error: oops]\n[See the first error in context: ");
    world.bash(ran.after("in context: ")).says(0, "500\na.c:3:5: error: oops\nlast_error\n");
    for quiet in [world.c(&script(0)), world.tailcap(&["--error-notes=off", "-c", &script(2)])] {
        assert!(!quiet.text.contains("oops"));
    }
}

#[test]
fn describe_names_the_limits_that_really_cut() {
    let world = World::new();
    world.configure("max_lines = 77\n[grep]\nlimit = 12\n[read]\nmax_bytes = '3KB'");
    let described = world.command(&["describe"]).env("CLAUDECODE", "1").ran();
    for part in ["last 77 lines or 50KB", "77 lines or 3KB", "12 matches", "77 results", "29000B", "9500B"] {
        described.says(0, part);
    }
}

#[test]
fn statistics_count_concurrent_calls_and_hold_no_text() {
    let world = World::new();
    let calls: Vec<_> =
        (0..8).map(|_| world.command(&["--max-lines=1", "-c", "echo secret; echo x"]).start()).collect();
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
    world.tailcap(&["stats", "--reset"]).says(0, "calls");
}
