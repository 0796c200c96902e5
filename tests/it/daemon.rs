//! The socket: one-shot calls through it, its protocol, and faults.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use serde_json::Value;

use crate::support::{IS_PORTABLE, Ran, Run, World, has, seq, signal, wait_until};

/// Sends raw bytes, and gives the first message after the greeting.
fn exchange(socket: &str, bytes: &[u8]) -> Value {
    let mut stream = UnixStream::connect(socket).unwrap();
    stream.write_all(bytes).unwrap();
    serde_json::from_str(&BufReader::new(stream).lines().nth(1).unwrap().unwrap()).unwrap()
}

#[test]
fn one_shot_calls_run_in_the_daemon_with_input_environment_and_status() {
    let world = World::new();
    let (_daemon, socket) = world.daemon(&[]);
    let routed = |arguments: &[&str]| {
        let mut command = world.command(arguments);
        command.env("TAILCAP_SOCKET", &socket).env("MINE", "sent");
        command
    };
    routed(&["-ec", "echo $MINE $1 ${PWD##*/} $TAILCAP_SERVED; exit 9", "name", "one"])
        .ran()
        .is(9, "sent one work 1\n");
    let input: Vec<u8> = (0..3_000_000u32).map(|index| (index % 251) as u8).collect();
    routed(&["run", "--", "tee", "copy"]).fed(&input).says(0, "binary output");
    assert!(fs::read(world.path("work/copy")).unwrap() == input);
    routed(&["-c", "head -n 1"]).fed(seq(1, 500_000)).is(0, "1\n");
    routed(&["-c", "$0 -c 'seq 9000' | wc -l", "tailcap"]).ran().is(0, "9000\n");
    routed(&["run", "--", "no-such-program"]).ran().fails(127, "command not found");
    routed(&["--timeout", ".2", "-c", "sleep 1000"]).ran().says(124, "Timed out");
    world.write("a.txt", "one\ntwo\n");
    routed(&["read", "a.txt", "--offset", "2"]).ran().is(0, "two\n");
    routed(&["grep", "two", "a.txt"]).ran().is(0, "a.txt:2: two\n");
    routed(&["find", "*.none"]).ran().says(1, "");
}

#[test]
fn a_socket_that_cannot_be_reached_runs_nothing() {
    let world = World::new();
    let socket = "--socket=/nonexistent/x.sock";
    world.tailcap(&[socket, "-c", "touch ran"]).fails(125, "nothing was run");
    world.tailcap(&["run", socket, "--", "touch", "ran"]).fails(125, "cannot reach the daemon");
    world.tailcap(&["session", "start", "s", socket]).fails(125, "cannot reach the daemon");
    world.tailcap(&["read", "/etc/passwd", socket]).fails(2, "cannot reach the daemon");
    world.program("tailcap-bash").arg(socket).fed("touch ran").fails(125, "nothing was run");
    world.bash("ls").is(0, "");
}

#[test]
fn a_command_gets_its_clients_signals_and_ends_with_its_client() {
    let world = World::new();
    let (_daemon, socket) = world.daemon(&[]);
    for sent in [Signal::SIGTERM, Signal::SIGKILL] {
        let script = "trap 'echo trapped; exit 5' TERM; sleep 1000 & wait";
        let client =
            world.command(&["--socket", &socket, "-c", script]).stdin(Stdio::piped()).start();
        wait_until("the command", || world.count_running("sleep 1000") == 1);
        signal(&client, sent);
        let ran = Ran::of(client);
        if sent == Signal::SIGTERM {
            ran.says(5, "trapped\n");
        }
        wait_until("only the daemon to be left", || world.processes().len() == 1);
    }
}

#[test]
fn term_ends_a_client_whose_daemon_is_stopped() {
    let world = World::new();
    let (daemon, socket) = world.daemon(&[]);
    world.session(&["start", "s", "--socket", &socket]);
    let calls = [
        &["session", "exec", "s", "sleep 1000", "--socket", &socket][..],
        &["--socket", &socket, "-c", "sleep 1000"],
    ];
    let [of_session, one_shot] = calls.map(|arguments| world.command(arguments).start());
    wait_until("the commands", || world.count_running("sleep 1000") == 2);
    signal(&daemon, Signal::SIGSTOP);
    signal(&of_session, Signal::SIGTERM);
    signal(&one_shot, Signal::SIGTERM);
    assert_eq!(Ran::of(of_session).status, -1);
    Ran::of(one_shot).fails(143, "the daemon does not answer");
    signal(&daemon, Signal::SIGCONT);
    wait_until("the one-shot command to end", || world.count_running("sleep 1000") == 1);
}

#[test]
fn a_command_whose_client_has_left_does_not_start_late() {
    let world = World::new();
    let (_daemon, socket) = world.daemon(&[]);
    world.session(&["start", "s", "--socket", &socket]);
    // The session takes no other call until this reply is acknowledged or its connection is closed.
    let mut holder = UnixStream::connect(&socket).unwrap();
    writeln!(holder, r#"{{"protocol":1,"op":"wait","name":"s","acknowledges":true}}"#).unwrap();
    BufReader::new(&holder).lines().nth(1).unwrap().unwrap();
    let mut leaver = UnixStream::connect(&socket).unwrap();
    BufReader::new(&leaver).lines().next().unwrap().unwrap();
    writeln!(
        leaver,
        r#"{{"protocol":1,"op":"exec","name":"s","command":"touch late","acknowledges":true}}"#
    )
    .unwrap();
    drop(leaver);
    world.session(&["list", "--socket", &socket]);
    drop(holder);
    world.session(&["exec", "s", "ls", "--socket", &socket]).is(0, "");
}

#[test]
#[cfg(not(portable))]
fn a_sandbox_is_sent_only_the_variables_that_are_asked_for() {
    let world = World::new();
    let (_daemon, socket) = world.daemon(&["--confined"]);
    let mut command =
        world.command(&["--socket", &socket, "--env", "WANTED", "-c", "echo $WANTED ${KEY-unset}"]);
    command.env("WANTED", "yes").env("KEY", "secret").ran().is(0, "yes unset\n");
}

#[test]
fn the_socket_is_private_and_its_directory_is_checked() {
    let world = World::with_session();
    let mode = |name| fs::metadata(world.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("run/tailcap"), mode("run/tailcap/daemon.sock")), (0o700, 0o600));
    world.tailcap(&["daemon"]).fails(125, "another daemon is running");
    world.bash("mkdir -m 777 open; tailcap daemon --socket open/x.sock").fails(125, "not private");
    world.bash("touch file; tailcap daemon --socket file").fails(125, "not a socket");
}

#[test]
fn racing_first_calls_give_one_daemon() {
    let world = World::new();
    let calls: Vec<_> =
        (0..12).map(|n| world.command(&["session", "start", &format!("s{n}")]).start()).collect();
    for call in calls {
        Ran::of(call).says(0, "Started");
    }
    assert_eq!(world.session(&["list"]).text.lines().count(), 12);
    world.own_daemon();
}

#[test]
fn after_a_kill_the_next_call_says_so_and_starts_afresh() {
    let world = World::with_session();
    let spilled = world.exec("seq 5000; (setsid sleep 1000 &)");
    kill(world.own_daemon(), Signal::SIGKILL).unwrap();
    wait_until("every process to end", || world.processes().is_empty());
    world.exec("true").fails(125, "its sessions are gone");
    world.session(&["start", "s"]).says(0, "Started");
    world.exec("echo again").is(0, "again\n");
    assert_eq!(spilled.full_output(), seq(1, 5000).as_bytes());
}

#[test]
fn on_term_it_ends_its_children_and_gives_their_last_output() {
    let world = World::new();
    let (mut daemon, socket) = world.daemon(&[]);
    world.session(&["start", "s", "--socket", &socket]);
    let script = "echo secret-output; sleep 1000";
    let calls = [
        &["session", "exec", "s", script, "--socket", &socket][..],
        &["--socket", &socket, "-c", script],
    ];
    let calls = calls.map(|arguments| world.command(arguments).start());
    // Only a daemon that adopts orphans knows of what a finished call has left.
    if !IS_PORTABLE {
        world.tailcap(&["--socket", &socket, "-c", "setsid sleep 1000 &"]);
    }
    wait_until("the commands", || {
        world.count_running("sleep 1000") == if IS_PORTABLE { 2 } else { 3 }
    });
    signal(&daemon, Signal::SIGTERM);
    for ran in calls.map(Ran::of) {
        assert!(
            ran.status > 128
                && ran.text.starts_with("secret-output\n")
                && ran.text.contains("The daemon stopped")
                && !ran.text.contains("gets a new one"),
            "{ran:?}"
        );
    }
    assert!(daemon.wait().unwrap().success());
    assert_eq!((world.processes(), fs::exists(socket).unwrap()), (vec![], false));
    let log = fs::read_to_string(world.path("daemon.log")).unwrap();
    assert!(log.contains("stopping") && !log.contains("secret"), "{log}");
}

#[test]
fn it_leaves_when_it_has_long_had_no_sessions() {
    let world = World::new();
    let (mut daemon, socket) = world.daemon(&["--idle-exit", "2"]);
    world.session(&["start", "s", "--socket", &socket]).says(0, "Started");
    world.session(&["exec", "s", "sleep 2.5; echo alive", "--socket", &socket]).is(0, "alive\n");
    world.session(&["stop", "s", "--socket", &socket]);
    assert!(daemon.wait().unwrap().success());
}

#[test]
fn bad_requests_are_refused_with_the_limit_and_disturb_no_session() {
    let world = World::new();
    let (_daemon, socket) = world.daemon(&["--max-sessions", "1"]);
    world.session(&["start", "s", "--socket", &socket]).says(0, "Started");
    world.session(&["start", "t", "--socket", &socket]).fails(125, "limit of 1 sessions");
    for (request, refusal) in [
        (b"not json\n".to_vec(), "malformed request"),
        (b"{\"protocol\":1,\"op\":\"dance\"}\n".to_vec(), "unknown variant `dance`"),
        (b"{\"protocol\":2,\"op\":7}\n".to_vec(), "serves protocol 1, not 2"),
        (
            b"{\"protocol\":1,\"op\":\"wait\",\"name\":\"s\",\"wait\":-1}\n".to_vec(),
            "0 seconds or more",
        ),
        (vec![b' '; 3 << 20], "limit of 1MB"),
        (b"{\"proto".to_vec(), "limit of 5 seconds"),
    ] {
        let answer = exchange(&socket, &request);
        assert!(answer["error"]["message"].as_str().unwrap().contains(refusal), "{answer}");
    }
    let request = br#"{"protocol":1,"op":"exec","name":"s","command":"seq 9","limits":{"max_lines":1,"new":1},"new":[]}"#;
    assert_eq!(exchange(&socket, &[request, &b"\n"[..]].concat())["reply"]["output"], "9\n");
}

#[test]
fn the_example_client_works() {
    if has("python3") {
        let world = World::new();
        let (_daemon, socket) = world.daemon(&[]);
        let client = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/client.py");
        let ran = world.program("python3").args([client, &socket, "seq 5000; exit 3"]).ran();
        assert_eq!(
            ran.says(3, "5000\n\n[Showing lines 3001-5000").full_output(),
            seq(1, 5000).as_bytes()
        );
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it counts them in /proc")]
fn descriptors_and_children_return_to_where_they_began() {
    let world = World::new();
    let (daemon, socket) = world.daemon(&[]);
    let call = |arguments: &[&str]| world.command(arguments).env("TAILCAP_SOCKET", &socket).start();
    let descriptors = || fs::read_dir(format!("/proc/{}/fd", daemon.id())).unwrap().count();
    Ran::of(call(&["-c", "true"]));
    let before = descriptors();
    for round in 0..60 {
        Ran::of(call(&["session", "start", "s"])).says(0, "Started");
        Ran::of(call(&["session", "exec", "s", "seq 3000"])).says(0, "of 3000");
        for cancelled in
            [call(&["session", "exec", "s", "sleep 1000"]), call(&["-c", "sleep 1000"])]
        {
            if round % 2 == 0 {
                wait_until("a command", || world.count_running("sleep 1000") > 0);
            }
            signal(&cancelled, Signal::SIGKILL);
            Ran::of(cancelled);
        }
        Ran::of(call(&["session", "stop", "s"])).says(0, "Stopped");
    }
    let has_no_children = || {
        world.bash(&format!("grep -lx 'PPid:.{}' /proc/[0-9]*/status", daemon.id())).text.is_empty()
    };
    wait_until("a clean daemon", || {
        descriptors() <= before && world.processes().len() == 1 && has_no_children()
    });
}
