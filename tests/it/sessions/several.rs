//! Waiting for any of several sessions and jobs.

use serde_json::json;

use crate::mcp_client::Client;
use crate::support::{Ran, Run, World, await_file, wait_until};

#[test]
fn the_first_to_end_answers_and_the_others_keep_their_output() {
    let world = World::new();
    world.begin("a", &format!("{}; echo from a; {}", await_file("go"), await_file("end")));
    world.begin("b", &format!("{}; echo from b; (exit 3)", await_file("later")));
    let waiting = world.command(&["session", "wait", "a", "b", "--json"]).start();
    world.write("go", "");
    wait_until("a's output", || world.session(&["log", "a"]).text.contains("from a"));
    world.write("later", "");
    let first = Ran::of(waiting);
    assert_eq!(
        (first.status, &first.json()["name"], &first.json()["output"]),
        (3, &json!("b"), &json!("from b\n"))
    );
    world
        .session(&["wait", "a", "b", "--wait=0"])
        .is(75, "[Still running: a. Their output is still unread.]\n");
    world.write("end", "");
    world.session(&["wait", "b", "a"]).is(0, "from a\n\n[This is from a.]\n");
    world.session(&["wait", "a", "b"]).is(3, "[Nothing is running in any of them.]\n");
    world
        .session(&["wait", "a", "b", "--until=x", "--ok-on-match", "--wait=0"])
        .says(3, "None has shown");
}

#[test]
fn a_pattern_or_a_question_ends_the_wait_too() {
    let world = World::new();
    world.begin("a", "sleep 1000");
    world.begin(
        "b",
        &format!("{}; echo ready; {}; read -sp Password:", await_file("go"), await_file("ask")),
    );
    world.write("go", "");
    world
        .session(&["wait", "a", "b", "--until=ready"])
        .says(75, "ready\n")
        .says(75, "[This is from b.]");
    world.write("ask", "");
    world.session(&["wait", "a", "b"]).says(75, "session attach b").says(75, "[This is from b.]");
}

#[test]
fn two_that_end_together_are_each_returned_once() {
    let world = World::new();
    for round in 0..10 {
        for name in ["a", "b"] {
            world
                .begin(name, &format!("{}; echo {name}{round}", await_file(&format!("go{round}"))));
        }
        let waiting = world.command(&["session", "wait", "a", "b"]).start();
        world.write(&format!("go{round}"), "");
        let (first, second) = (Ran::of(waiting), world.session(&["wait", "a", "b"]));
        let mut outputs = [first.output(), second.output()];
        outputs.sort_unstable();
        assert_eq!(outputs.concat(), format!("a{round}\nb{round}\n"));
    }
}

#[test]
fn a_bad_list_of_names_is_refused_and_loses_nothing() {
    let world = World::new();
    world.begin("s", &format!("{}; echo kept", await_file("go")));
    world.write("go", "");
    wait_until("its end", || world.session(&["list"]).text.contains("idle"));
    world.session(&["wait", "s", "nosuch"]).fails(125, "there is no session nosuch");
    world.bash("tailcap session wait s $(seq 64)").fails(125, "at most 64 names");
    world.session(&["wait", "s", "s"]).is(0, "kept\n");
}

#[test]
fn jobs_and_sessions_are_waited_for_together() {
    let world = World::new();
    let mut client = Client::start(&world, "test", &["--reply-after=1"]);
    client.bash(&format!("{}; echo job; exit 4", await_file("one")));
    client.session(json!({ "action": "exec", "name": "s", "wait": 0, "command": format!("{}; echo session", await_file("two")) }));
    let wait = json!({ "action": "wait", "names": ["job-1", "s"] });
    assert!(client.session(wait.clone()).starts_with("[Still running: job-1, s."));
    let unknown = json!({ "action": "wait", "names": ["job-1", "nosuch"] });
    assert!(client.call("session", unknown, true).contains("no session nosuch"));
    client.bash("sleep 1.2");
    wait_until("its end", || client.session(json!({ "action": "list" })).contains("(status 0"));
    let unknown = json!({ "action": "wait", "names": ["job-2", "nosuch"] });
    assert!(client.call("session", unknown, true).contains("no session nosuch"));
    for (file, start, name) in [("two", "session\n", "s"), ("one", "job\n", "job-1")] {
        world.write(file, "");
        wait_until(name, || {
            let reply = client.session(wait.clone());
            reply.starts_with(start) && reply.contains(&format!("[This is from {name}.]"))
        });
    }
}
