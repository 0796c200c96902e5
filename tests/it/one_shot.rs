//! One-shot commands: background processes, prompts, timeouts and signals.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::support::{Ran, Run, World, has, seq, signal, wait_until};

const BACKGROUND_LOG: &str = "which now goes to ";

#[test]
fn a_flood_gives_its_tail_and_a_file_with_everything() {
    let world = World::new();
    for mode in ["--pipe=false", "--pipe"] {
        let ran = world.tailcap(&[mode, "-c", "seq 100000"]);
        let footer = "[Showing lines 98001-100000 of 100000 (2000 line limit). Full output: ";
        ran.is(0, &format!("{}\n{footer}{}]\n", seq(98_001, 100_000), ran.after("Full output: ")));
        assert_eq!(ran.full_output(), seq(1, 100_000).as_bytes());
    }
}

#[test]
fn a_long_flood_of_colour_is_saved_clean_and_in_order() {
    let (world, expected) = (World::new(), seq(1, 600_000));
    world.write("flood", expected.replace('1', "\x1b[1;31m1\x1b[m"));
    for channel in ["--pipe=false", "--pipe"] {
        let ran = world.tailcap(&[channel, "-c", "cat flood; exit 3"]);
        ran.says(3, "600000\n\n[Showing lines 598001-600000 of 600000 (2000 line limit).");
        assert!(ran.full_output() == expected.as_bytes(), "{channel}");
    }
}

#[test]
fn output_goes_to_a_terminal_unless_a_pipe_is_asked_for() {
    let world = World::new();
    world
        .tailcap(&["--size", "90x30", "-c", "stty size <&2; echo $TERM; [ -t 1 ]"])
        .is(0, "30 90\nxterm-256color\n");
    world.tailcap(&["--pipe", "-c", "echo x >/dev/stderr; [ -p /dev/stdout ]"]).is(0, "x\n");
}

#[test]
fn a_background_process_does_not_hold_the_call() {
    let world = World::new();
    world
        .c("sleep 1000 & echo started")
        .says(0, "started\n\n[A background process still holds the output");
    assert_eq!(world.count_running("sleep 1000"), 1);
}

#[test]
fn a_chatty_background_process_goes_on_into_a_log() {
    let world = World::new();
    let ran = world.c("(while :; do echo tick; sleep .03; done) & echo started");
    let log = ran.says(0, "started\n").after(BACKGROUND_LOG);
    wait_until("the log to grow", || {
        fs::read_to_string(log).unwrap().starts_with(&"tick\n".repeat(5))
    });
}

#[test]
fn a_background_log_is_capped_and_says_so() {
    let world = World::new();
    let ran = world.tailcap(&[
        "--spill-max",
        "10k",
        "-c",
        "(until [ -e go ]; do sleep .01; done; seq 99999; touch end) &",
    ]);
    world.write("go", "");
    world.wait_for_file("end");
    let log = || fs::read_to_string(ran.after(BACKGROUND_LOG)).unwrap();
    wait_until("the last words", || {
        log().contains("[tailcap: the log ends here (10KB spill limit)")
    });
    assert!(log().len() <= 10_240);
}

#[test]
fn a_background_server_still_answers_after_the_call() {
    if !has("python3") {
        return;
    }
    let world = World::new();
    let ran = world.c("python3 -m http.server --bind 127.0.0.1 0 &");
    let seen = || ran.text.clone() + &fs::read_to_string(ran.after(BACKGROUND_LOG)).unwrap();
    wait_until("the server", || seen().contains("/) ..."));
    let port: u16 =
        seen().split_once(" port ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
    for _ in 0..10 {
        let (mut server, mut answer) =
            (TcpStream::connect(("127.0.0.1", port)).unwrap(), String::new());
        server.write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();
        server.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with("HTTP/1.0 200"));
    }
    wait_until("ten requests in the log", || seen().matches("GET /").count() == 10);
}

#[test]
fn lines_that_come_just_after_the_exit_are_in_the_reply() {
    // The writer times itself. Only a try in which the machine stalled past the grace time is
    // repeated.
    let script = "start=${EPOCHREALTIME/.}
        (for i in 1 2 3; do sleep .03; echo late$i; done; echo $((${EPOCHREALTIME/.} - start)) >took) & echo early";
    wait_until("a try without a stall", || {
        let world = World::new();
        let ran = world.c(script);
        let took =
            || std::fs::read_to_string(world.path("work/took")).ok()?.trim().parse::<u64>().ok();
        wait_until("the writer to end", || took().is_some());
        let is_in_time = took().is_some_and(|microseconds| microseconds < 190_000);
        assert!(!is_in_time || ran.output() == "early\nlate1\nlate2\nlate3\n", "{ran:?}");
        is_in_time
    });
}

#[test]
fn git_opens_no_pager_and_no_editor() {
    if !has("git") {
        return;
    }
    let world = World::new();
    let setup =
        "git init -q; git config user.name n; git config user.email e; seq 500 >f; git add f";
    world.bash(setup).is(0, "");
    let git =
        |script| world.command(&["-c", script]).env("PAGER", "less").env("EDITOR", "vi").ran();
    git("git commit").says(1, "empty commit message");
    git("git commit -qm one && git log -p").says(0, "\n+500\n");
}

#[test]
fn programs_that_wait_for_keys_are_ended_with_a_pointer_to_sessions() {
    let world = World::new();
    world.write("file", seq(1, 500));
    for program in ["less", "vim"].into_iter().filter(|program| has(program)) {
        // A pager that the command line names would get a pipe.
        let script = format!("program={program}; $program file; echo after");
        let mut with_open_input = world.command(&["-c", &script]).stdin(Stdio::piped()).start();
        let _held_open = with_open_input.stdin.take();
        for ran in [world.c(&script), Ran::of(with_open_input)] {
            ran.says(0, "after\n").says(0, "tailcap session start");
        }
    }
    world.c("cat /dev/stderr; echo after").is(0, "after\n");
}

#[test]
fn a_server_that_merely_watches_its_output_is_left_alone() {
    if has("python3") {
        let script = "import selectors as s; watch = s.DefaultSelector(); watch.register(1, \
                      s.EVENT_READ); watch.select(2); print('alive')";
        World::new().tailcap(&["run", "--", "python3", "-c", script]).is(0, "alive\n");
    }
}

#[test]
fn term_still_works_when_the_reader_has_stalled() {
    let world = World::new();
    let mut child = world.command(&["--max-bytes=9M", "-c", "seq -f %0999g 2000"]).start();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    signal(&child, Signal::SIGTERM);
    wait_until("tailcap to leave", || child.try_wait().unwrap().is_some());
}

#[test]
fn a_password_prompt_without_a_terminal_fails() {
    let world = World::new();
    world
        .program("setsid")
        .args(["-w", "tailcap", "-c", "read -rs p </dev/tty"])
        .ran()
        .says(1, "/dev/tty");
}

#[test]
fn order_and_status_hold_every_time() {
    let world = World::new();
    for _ in 0..300 {
        world.c("echo 1; echo 2 >&2; echo 3; echo oops >&2; exit 42").is(42, "1\n2\n3\noops\n");
    }
}

#[test]
fn a_timeout_keeps_the_output_and_lets_traps_run() {
    let ran = World::new().tailcap(&[
        "--timeout",
        "1",
        "-c",
        "trap 'echo trapped; exit' TERM; echo before; sleep 1000 & wait",
    ]);
    ran.says(124, "before\ntrapped\n\n[Timed out after 1s");
}

#[test]
fn a_timeout_leaves_no_process() {
    let world = World::new();
    let script =
        "(trap '' TERM; sleep 1000) & setsid sleep 1000 & (setsid sleep 1000 &); kill -STOP $$";
    world.tailcap(&["--timeout", "1", "-c", script]).says(124, "Timed out");
    assert_eq!(world.processes(), []);
}

#[test]
fn a_timeout_spares_children_that_tailcap_inherited() {
    let world = World::new();
    world
        .bash("sleep 1001 >/dev/null 2>&1 & exec tailcap --timeout .2 -c 'sleep 1000'")
        .says(124, "Timed out");
    assert_eq!(world.count_running("sleep 1001"), 1);
}

#[test]
fn a_fatal_signal_is_named() {
    World::new()
        .c("echo partial; kill -KILL $$")
        .is(137, "partial\n\n[Killed by SIGKILL (status 137).]\n");
}

#[test]
fn signals_are_passed_on_and_the_tail_is_printed() {
    for sent in [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP] {
        let world = World::new();
        // The test runner may have been started with some of these ignored.
        let script = "echo so far; sleep 1000; echo no";
        let child =
            world.program("env").args(["--default-signal", "tailcap", "-c", script]).start();
        wait_until("the command", || world.count_running("sleep 1000") == 1);
        signal(&child, sent);
        Ran::of(child).says(128 + sent as i32, &format!("so far\n\n[Killed by {sent}"));
    }
}

#[test]
fn an_ignored_term_gives_the_logs_path_and_a_second_one_ends_the_tree() {
    let world = World::new();
    let mut child = world.command(&["-c", "trap '' TERM; echo so far; sleep 1000"]).start();
    wait_until("the command", || world.count_running("sleep 1000") == 1);
    signal(&child, Signal::SIGTERM);
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().contains("Live log: "));
    wait_until("the end", || {
        signal(&child, Signal::SIGTERM);
        child.try_wait().unwrap().is_some()
    });
    assert_eq!(lines.next().unwrap().unwrap(), "so far");
}

#[test]
fn under_a_host_a_kill_still_leaves_the_way_to_the_output() {
    let world = World::new();
    let mut command = world.command(&[
        "-c",
        "echo first; until [ -e go ]; do sleep .05; done; printf second; sleep 1000",
    ]);
    let mut child = command.env("AI_AGENT", "pi").process_group(0).start();
    let notice = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let log = notice.split_once("Live log: ").unwrap().1.trim_end_matches(']');
    world.write("go", "");
    wait_until("the live log", || fs::read_to_string(log).unwrap() == "first\nsecond");
    killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL).unwrap();
    child.wait().unwrap();
    wait_until("the group to die", || world.processes().is_empty());
}

#[test]
fn a_person_at_a_terminal_sees_progress() {
    if has("script") {
        // `script` may make its file only after the command has started.
        let command = "tailcap -c 'echo one; until grep -qs line seen; do sleep .05; done'";
        let ran = World::new().program("script").args(["-qfec", command, "seen"]).ran();
        ran.says(0, "s, 1 line, 4B").says(0, "\r\x1b[Kone");
    }
}

#[test]
fn a_reader_that_leaves_early_causes_no_message() {
    let ran = World::new()
        .bash("tailcap --max-lines 1000000 --max-bytes 9M -c 'seq 1000000' | head -n 1");
    assert_eq!((ran.text.as_str(), ran.errors.as_str()), ("1\n", ""));
}

#[test]
fn json_has_every_field() {
    let json = World::new().tailcap(&["--json", "--max-lines=2", "-c", "seq 5; exit 3"]).json();
    let path = json["spill_path"].as_str().unwrap();
    let expected = serde_json::json!({
        "output": "4\n5\n", "notes": [format!("[Showing lines 4-5 of 5 (2 line limit). Full output: {path}]")],
        "state": "exited", "exit_code": 3, "signal": null, "duration_ms": json["duration_ms"].as_u64().unwrap(),
        "truncated": true, "limit": "lines", "first_line": 4, "last_line": 5, "ranges": [[4, 5]],
        "total_lines": 5, "total_bytes": 10, "spill_path": path, "spill_complete": true, "masked": 0,
    });
    assert_eq!(json, expected);
}

#[test]
fn filter_caps_its_input_and_prints_the_tail_when_stopped() {
    let world = World::new();
    world
        .command(&["filter"])
        .fed(seq(1, 3000))
        .says(0, "3000\n\n[Showing lines 1001-3000 of 3000");
    let mut child = world.command(&["filter", "--timeout", "1"]).stdin(Stdio::piped()).start();
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"so far\n").unwrap();
    Ran::of(child)
        .says(124, "so far\n\n[Stopped reading before the end of the input: timed out after 1s.]");
}
