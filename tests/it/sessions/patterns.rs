//! `--until` with slow patterns, floods and patterns past the limits.

use std::fs;

use nix::sys::signal::Signal;

use crate::support::{Ran, Run, World, signal, wait_until};

/// On text that is not ASCII, this takes minutes for each megabyte.
const SLOW: &str = r"(?s).{0,500}\b\d";

/// Leaves the output of `flood` unread in the session `s`, with its command still running.
fn leave_unread(world: &World, flood: &str, flags: &[&str]) {
    let command = format!("until [ -e go ]; do sleep .01; done; {flood}; touch end; sleep 1000");
    world.session(&[&["exec", "s", &command, "--wait", "0"], flags].concat());
    world.write("go", "");
    world.wait_for_file("end");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it counts threads in /proc")]
fn a_slow_pattern_holds_up_no_call_and_stops_with_its_own() {
    let world = World::with_session();
    let daemon = world.own_daemon();
    let threads = || fs::read_dir(format!("/proc/{daemon}/task")).unwrap().count();
    world.session(&["start", "other"]);
    leave_unread(&world, "yes 'слово за слово' | head -c 3000000", &[]);
    let slow = world.command(&["session", "wait", "s", "--until", SLOW, "--wait", "1000"]).start();
    // The daemon's own, one for each session, the call's and its search's.
    wait_until("the search", || threads() == 5);
    world.session(&["exec", "other", "echo served"]).is(0, "served\n");
    world.session(&["screen", "s"]).says(0, "слово");
    signal(&slow, Signal::SIGKILL);
    Ran::of(slow);
    wait_until("the search to stop", || threads() == 3);
    let ran = world.session(&["wait", "s", "--until", SLOW, "--wait", "0"]);
    assert!(!ran.says(75, "there was no time to search all").text.contains("has not appeared"));
}

#[test]
fn a_match_anywhere_in_a_flood_is_found() {
    for flood in ["echo READY; seq 400000", "seq 165670; echo READY; seq 200000"] {
        let world = World::with_session();
        leave_unread(&world, flood, &[]);
        let ran = world.session(&["wait", "s", "--until", "^READY$", "--wait", "1000"]);
        assert!(!ran.says(75, "Still running").text.contains("The pattern"));
    }
    let world = World::with_session();
    let ran = world.session(&[
        "exec",
        "s",
        "seq 300000; echo READY; yes",
        "--until",
        "^READY$",
        "--wait",
        "1000",
    ]);
    assert!(!ran.says(75, "Still running").text.contains("The pattern"));
}

#[test]
fn a_pattern_is_said_to_be_absent_only_if_all_was_searched() {
    let world = World::with_session();
    // The call waits long enough for the search to finish on a busy machine.
    let wait = ["wait", "s", "--until", "^READY$", "--wait", "3"];
    leave_unread(&world, "seq 100000; echo READY; seq 100000", &["--spill-max", "100KB"]);
    world.session(&wait).says(75, "could not be searched");
    world.session(&wait).says(75, "The pattern has not appeared.");
}

#[test]
fn a_pattern_past_a_limit_is_refused_and_nothing_runs() {
    let world = World::with_session();
    for (pattern, limit) in
        [("a".repeat(9000), "limit of 8KB"), (r"\w{1000}{1000}".to_owned(), "limit of 1MB")]
    {
        world.session(&["exec", "s", "touch ran", "--until", &pattern]).fails(125, limit);
    }
    world.session(&["exec", "s", "touch ran", "--until", "("]).fails(125, "unclosed group");
    world.exec("ls").is(0, "");
}
