//! What a call can wait for, and how its reply says whether that came.

use std::net::TcpListener;

use serde_json::Value;

use crate::support::{World, has};

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub fn quiet_server(port: u16) -> String {
    format!(
        "python3 -c 'import socket, time; s = socket.create_server((\"127.0.0.1\", {port})); \
         time.sleep(1000)'"
    )
}

#[test]
fn exec_starts_a_session_only_when_asked_and_only_once() {
    let world = World::new();
    world.exec("true").fails(125, "there is no session");
    world.session(&["start", "s", "--port=80"]).fails(125, "nothing to wait for");
    world.session(&["exec", "s", "true", "--start", "--until", "("]).fails(125, "bad pattern");
    world
        .session(&["exec", "s", "A=1; stty size", "--start", "--size=90x20"])
        .is(0, "20 90\n\n[Started session s.]\n");
    world.session(&["exec", "s", "echo $A", "--start"]).is(0, "1\n");
}

#[test]
fn a_reply_says_whether_its_pattern_matched() {
    let world = World::with_session();
    let ran =
        world.session(&["exec", "s", "echo up; sleep 1000", "--until", "up", "--ok-on-match"]);
    ran.says(0, "Still running").says(0, "[Matched the pattern.]");
    let ran = world.session(&["wait", "s", "--until", "no", "--wait=0", "--ok-on-match", "--json"]);
    assert_eq!((ran.status, &ran.json()["matched"]), (75, &false.into()));
    assert_eq!(
        world.session(&["send", "s", "--key", "C-c", "--json"]).json()["matched"],
        Value::Null
    );
    let ran = world.session(&["exec", "s", "echo up; sleep 1000", "--until", "up", "--json"]);
    assert_eq!((ran.status, &ran.json()["matched"]), (75, &true.into()));
    world
        .session(&["send", "s", "--key", "C-c", "--until", "no", "--ok-on-match"])
        .says(130, "has not appeared");
}

#[test]
fn a_port_counts_only_if_a_process_of_the_session_listens_on_it() {
    let (world, stranger) = (World::with_session(), TcpListener::bind("127.0.0.1:0").unwrap());
    let taken = format!("--port={}", stranger.local_addr().unwrap().port());
    world
        .session(&["exec", "s", "true", &taken, "--wait=1000"])
        .says(0, "[No process of this session listens");
    world.session(&["exec", "s", "touch ran", "--port=65536"]).fails(125, "1 to 65535");
    if has("python3") {
        let port = free_port();
        let (command, flag) =
            (format!("(setsid {} &)", quiet_server(port)), format!("--port={port}"));
        let reply = world
            .session(&["exec", "s", &command, &flag, "--until=no", "--wait=1000", "--json"])
            .json();
        assert_eq!([&reply["matched"], &reply["exit_code"]], [&Value::from(true), &0.into()]);
        world.session(&["exec", "s", "false", &taken, "--wait=1000"]).says(1, "[No process");
    }
}

#[test]
fn the_frame_that_matched_is_shown_though_it_was_drawn_over() {
    let world = World::with_session();
    for frame in [r"\r%3d%%", r"\r\e[K\e[32m%d\e[m%%", r"\e[A\e[2K%d%%\n"] {
        let command =
            format!(r"echo; printf '{frame}' {{1..100}} 7; printf '\r\e[Kdone\n'; sleep 1000");
        let reply = world.session(&["exec", "s", &command, "--until", "100%", "--json"]).json();
        assert!(
            reply["matched"] == true && reply["output"].as_str().unwrap().contains("100%"),
            "{reply}"
        );
        world.session(&["send", "s", "--key", "C-c"]);
    }
}

#[test]
fn a_call_that_finds_nothing_new_gets_a_short_hint() {
    let world = World::with_session();
    world.session(&["exec", "s", "sleep 1000", "--wait=0"]).says(75, "Interrupt: ");
    let again = world.session(&["wait", "s", "--wait=0"]);
    assert!(
        again
            .says(75, "Still running after")
            .text
            .ends_with("s. Wait: `tailcap session wait s`.]\n")
    );
}
