//! `--upstream`: the status and the log that a filter hides.

mod parity;

use serde_json::json;

use crate::mcp_client::Client;
use crate::support::{Ran, World, has, seq};

/// Prints an error, 400 lines and totals, and fails.
const FAILING: &str = "echo 'a.c:7:2: error: no such member' >&2; seq 400; echo '1 failed'; exit 3";

const NOTE: &str = "400\n1 failed\n\n[Before the filter: status 3, 402 lines. Full output: ";

/// A world with these scripts in its working directory.
fn world_with(scripts: &[(&str, &str)]) -> World {
    let world = World::new();
    for (name, script) in scripts {
        // Another process writes it, or a parallel test's child could keep it busy.
        world.write("text", format!("#!/bin/bash\n{script}\n"));
        world.bash(&format!("cp text {name}; chmod +x {name}"));
    }
    world
}

fn agent(world: &World, script: &str) -> Ran {
    world.tailcap(&["--preset=agent", "-c", script])
}

fn saved_text(ran: &Ran, label: &str) -> String {
    std::fs::read_to_string(ran.after(label)).unwrap()
}

#[test]
fn a_hidden_failure_is_reported_by_every_route() {
    let world = world_with(&[("ci.sh", FAILING)]);
    let script = "./ci.sh 2>&1 | tail -2";
    let (_daemon, socket) = world.daemon(&[]);
    world.session(&["start", "s"]);
    let mut replies = vec![
        agent(&world, script),
        world.tailcap(&[
            "--upstream",
            "-lc",
            "cd . && CI=1 timeout 60 ./ci.sh |& grep . | tail -2; true",
        ]),
        agent(&world, &format!("true && eval '{script}' < /dev/null && pwd -P >| cwd")),
        world.tailcap(&["--upstream", "--socket", &socket, "-c", script]),
        world.session(&["exec", "s", script, "--preset=agent"]),
    ];
    if has("zsh") {
        world.session(&["start", "z", "--shell=zsh"]);
        replies.push(world.session(&["exec", "z", script, "--upstream"]));
        replies.push(world.tailcap(&["--upstream", "--shell=zsh", "-c", script]));
    }
    let whole = world.bash("./ci.sh 2>&1").text;
    for ran in replies {
        assert!(ran.status == 0 && ran.text.starts_with(NOTE), "{ran:?}");
        assert!(
            ran.text.ends_with("]\n[Error at line 1: a.c:7:2: error: no such member]\n"),
            "{ran:?}"
        );
        assert_eq!(saved_text(&ran, "Full output: "), whole);
    }
    assert!(Client::start(&world, "any", &["--preset=agent"]).bash(script).starts_with(NOTE));
    world.session(&["exec", "s", "true", "--preset=agent"]).is(0, "");
    world.c(script).is(0, "400\n1 failed\n");
}

#[test]
fn there_is_a_note_only_if_something_was_hidden() {
    let world = world_with(&[("ci.sh", "seq 5"), ("check.sh", "echo 'error: boom'; exit 1")]);
    agent(&world, "./ci.sh | tail -9").is(0, &seq(1, 5));
    agent(&world, "false && ./ci.sh | tail -1").is(1, "");
    agent(&world, "seq 99 | tail -1").is(0, "99\n");
    assert_eq!(world.spill_files().len(), 0);
    agent(&world, "./ci.sh | tail -1").says(0, "5\n\n[Before the filter: status 0, 5 lines. Full");
    let ran = agent(&world, "./check.sh | tail");
    assert!(!ran.says(0, "status 1, 1 line.").text.contains("Error at"), "{ran:?}");
}

#[test]
fn json_lists_each_producer_and_stats_count_the_hidden_failures() {
    let world = world_with(&[("ci.sh", FAILING), ("lint.sh", "echo fine")]);
    let script = "./lint.sh | tail; ./ci.sh 2>&1 | tail -1";
    let reply = world.tailcap(&["--preset=agent", "--json", "-c", script]).json();
    let path = world.spill_files()[0].clone();
    let producers = json!([
        { "status": 0, "lines": 1, "spill_path": null, "cut_short": false },
        { "status": 3, "lines": 402, "spill_path": path, "cut_short": false },
    ]);
    assert_eq!((&reply["upstream"], &reply["exit_code"]), (&producers, &json!(0)));
    agent(&world, &format!("set -eo pipefail; {script}; echo on")).says(3, "status 3, 402 lines");
    world
        .tailcap(&["stats"])
        .says(0, "4 builds ran behind a filter, with 1 hidden failure reported.");
    world.tailcap(&["describe", "--preset=agent"]).says(0, "\"Before the filter\"");
}

#[test]
fn head_ends_a_producer_as_ever_and_that_is_no_failure() {
    // More than one pipe holds. Only Linux can keep the relay's own pipe from holding as much again.
    let bytes = if cfg!(portable) { 300_000 } else { 100_000 };
    let one_write = format!("seq 99999 >big; exec dd if=big bs={bytes} count=1 2>/dev/null");
    let late = "echo one; sleep 1; echo two; touch went-on";
    let world = world_with(&[
        ("ci.sh", "yes 'error: not really'"),
        ("build.sh", &one_write),
        ("check.sh", late),
        ("verify.sh", "trap '' PIPE; echo one; while echo more 2>&-; do sleep 0.1; done; exit 1"),
        ("lint.sh", "env printf 'one\\nerror: boom\\n'; sleep 0.3; exit 1"),
    ]);
    for script in ["./ci.sh | head -1", "./build.sh | head -c 1"] {
        let ran = agent(&world, &format!("{script}; echo \"${{PIPESTATUS[*]}}\""));
        ran.says(0, "141 0\n\n[Before the filter: cut short after ").says(0, "That is no failure.");
        assert!(!ran.text.contains("Error at") && !ran.text.contains("Full output"), "{ran:?}");
    }
    agent(&world, "./check.sh | head -1").says(0, "cut short after 1 line,");
    assert!(!world.path("work/went-on").exists());
    agent(&world, "./verify.sh | head -1")
        .says(0, "probably cut short")
        .says(0, "then no failure.");
    // This one had printed everything, and then failed by itself.
    agent(&world, "./lint.sh | head -1")
        .says(0, "status 1, 2 lines.")
        .says(0, "line 2: error: boom]");
    assert_eq!(world.tailcap(&["stats", "--json"]).json()["upstream"]["hidden_failures"], 1);
}

#[test]
fn a_timeout_leaves_the_output_that_tail_was_holding() {
    let world = world_with(&[("ci.sh", "seq 50; sleep 600")]);
    let ran = world.tailcap(&["--preset=agent", "--timeout=2", "-c", "./ci.sh | tail -1"]);
    // The signal may end the build before it ends the shell that waits for it.
    let has_status = ran.text.contains("[Before the filter: status 143, 50 lines. ");
    assert!(has_status || ran.text.contains("ended from outside after 50 lines. "), "{ran:?}");
    let label = if has_status { "Full output: " } else { "Output so far: " };
    assert_eq!((ran.status, saved_text(&ran, label)), (124, seq(1, 50)));
}

#[test]
fn a_shell_that_is_ended_reports_no_earlier_status_as_the_builds() {
    // The relay sees the output end, and then the signal reaches the shell that waits.
    let world =
        world_with(&[("ci.sh", "seq 50; exec >&-; sleep 0.5; kill $PPID; sleep 0.5; exit 3")]);
    agent(&world, "./ci.sh 2>/dev/null | tail -1").says(0, "ended from outside after 50 lines");
}

#[test]
fn the_saved_log_is_cleaned_masked_and_bounded() {
    let script = r#"printf '\033[31merror: bad key %s\033[0m\n' "$API_TOKEN"; seq 90000; exit 1"#;
    let world = world_with(&[("ci.sh", script), ("token", "echo hx81JdkWq7Zp03Lm")]);
    world.session(&["start", "s"]);
    for ran in [
        agent(&world, "API_TOKEN=hx81JdkWq7Zp03Lm ./ci.sh | tail -1"),
        // The session learns of this one only when the command has ended.
        world.session(&[
            "exec",
            "s",
            "export API_TOKEN=$(./token); ./ci.sh | tail -1",
            "--preset=agent",
        ]),
    ] {
        let saved = saved_text(&ran, "Full output: ");
        assert!(
            saved.starts_with("error: bad key [masked:API_TOKEN") && saved.ends_with("\n90000\n")
        );
        assert!(!ran.says(0, "[Masked 1 secret").text.contains("hx81JdkWq7Zp03Lm"), "{ran:?}");
    }
    let ran = world.tailcap(&["--upstream", "--spill-max=1KB", "-c", "./ci.sh | tail -1"]);
    ran.says(0, "90000\n\n[Before the filter: status 1, 90001 lines. Only the first 1KB was saved");
}

#[test]
fn the_pipeline_runs_as_ever_if_our_part_fails() {
    let world = world_with(&[("ci.sh", FAILING)]);
    let script = "./ci.sh 2>&1 | tail -1; echo ${PIPESTATUS[0]}";
    world.write("file", "");
    world.tailcap(&["--upstream", "--spill-dir=file", "-c", script]).is(0, "1 failed\n3\n");
    agent(&world, &format!("rm -r $TMPDIR/tailcap-fifos-*; {script}")).is(0, "1 failed\n3\n");
    let without_binary =
        format!("cp $(command -v tailcap) gone; ./gone --upstream -c 'rm gone; {script}'");
    world.bash(&without_binary).is(0, "1 failed\n3\n");
}

#[test]
fn nothing_of_ours_is_left_or_seen() {
    let world = world_with(&[("ci.sh", "ls -1 /dev/fd; env | grep -c tailcap-fifos; exit 1")]);
    let state = "compgen -v -A function; trap; ls /dev/fd; jobs";
    world.session(&["start", "s"]);
    let call = |script: &str| world.session(&["exec", "s", script, "--preset=agent"]);
    let seen = call("./ci.sh").text;
    let before = call(state).text;
    call("./ci.sh | tail").says(0, &format!("{seen}\n[Before the filter: status 1"));
    assert_eq!(call(state).text, before);
    world.bash("ls $TMPDIR | grep -c fifos").is(1, "0\n");

    call("tail() { echo mine; cat >/dev/null; }; alias grep='grep -c'");
    call("./ci.sh | tail").says(0, "mine\n\n[Before the filter: status 1");
    call("./ci.sh | grep ^0").says(0, "2\n\n[Before the filter: status 1");
    call("set -x");
    let traced = call("./ci.sh | sed d");
    assert!(traced.text.contains("status 1") && traced.output().lines().count() == 2, "{traced:?}");
}

#[test]
fn the_fifos_of_a_killed_call_are_removed_by_a_later_one() {
    let world = world_with(&[("ci.sh", "true")]);
    let abandon = "d=$TMPDIR/tailcap-fifos-$(id -u); mkdir -m 700 $d; mkfifo $d/old; touch -t 202001010000 $d/old";
    world.bash(abandon).is(0, "");
    agent(&world, "./ci.sh | tail").is(0, "");
    world.bash("ls $TMPDIR | grep -c fifos").is(1, "0\n");
}
