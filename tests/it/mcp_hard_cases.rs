//! `tailcap mcp` under broken, huge, cancelled and very many calls.

use std::io::Write;

use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::support::{World, wait_until};

fn answer_to(client: &mut Client, line: &[u8]) -> Value {
    client.server.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    client.next_where(|_| true)
}

#[test]
fn a_bad_line_gets_an_error_with_its_id_and_the_server_goes_on() {
    let world = World::new();
    let mut client = Client::start(&world, "any", &[]);
    let call = |command: &[u8]| {
        let start =
            br#"{"jsonrpc":"2.0","method":"tools/call","params":{"name":"bash","arguments":{"command":""#;
        [start, command, br#""}},"id":"last"}"#].concat()
    };
    let many = format!(r#"{{"id":6,"method":"ping","params":[{}0]}}"#, "0,".repeat(200_000));
    let deep = format!(r#"{{"id":7,"method":"ping","params":{}"#, "[".repeat(50_000));
    for (line, id, code, words) in [
        (b"hello".to_vec(), json!(null), -32700, "not valid JSON"),
        (
            br#"{"jsonrpc":"2.0","id":3,"method":"ping""#.to_vec(),
            json!(3),
            -32700,
            "not valid JSON",
        ),
        (call(br"touch ran \ud83d"), json!("last"), -32700, "surrogate"),
        (call(br"touch ran \ude00 x"), json!("last"), -32700, "surrogate"),
        (call(b"touch ran \xff"), json!("last"), -32700, "UTF-8"),
        (br#"{"jsonrpc":"2.0","id":4}"#.to_vec(), json!(4), -32600, "a request is"),
        (br#"[{"jsonrpc":"2.0","id":5,"method":"ping"}]"#.to_vec(), json!(5), -32600, "batch"),
        (many.into_bytes(), json!(6), -32600, "100000 values"),
        (deep.into_bytes(), json!(7), -32700, "recursion"),
    ] {
        let answer = answer_to(&mut client, &line);
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&id, &json!(code)), "{answer}");
        assert!(answer["error"]["message"].as_str().unwrap().contains(words), "{answer}");
    }
    let huge = [br#"{"id":8,"method":""#, &vec![b'x'; 9 << 20][..], br#""}"#].concat();
    let answer = answer_to(&mut client, &huge);
    assert!(answer["id"] == 8 && answer.to_string().contains("limit of 8MB"), "{answer}");
    assert_eq!(
        answer_to(&mut client, &call(br"ls; echo \ud83d\ude00"))["result"]["content"][0]["text"],
        "😀\n"
    );
}

#[test]
fn a_cancelled_search_stops() {
    let world = World::new();
    // A hole of a terabyte takes no space, and longer to search than the time limit.
    std::fs::File::create(world.path("work/hole")).unwrap().set_len(1 << 40).unwrap();
    let mut client = Client::start(&world, "any", &[]);
    let grep = json!({ "name": "grep", "arguments": { "pattern": "x", "path": "hole" } });
    let id = client.begin("tools/call", grep);
    wait_until("the worker", || world.processes().len() == 2);
    let started = std::time::Instant::now();
    client.send(json!({ "method": "notifications/cancelled", "params": { "requestId": id } }));
    wait_until("the worker to end", || world.processes().len() == 1);
    assert!(started.elapsed().as_secs() < 25, "it ran on to its time limit");
}

#[test]
fn calls_that_leave_background_processes_do_not_count_as_running() {
    let world = World::new();
    let (mut daemon, socket) = world.daemon(&[]);
    let mut client = Client::start(&world, "any", &["--socket", &socket]);
    for _ in 0..130 {
        client.bash("sleep 1000 >/dev/null 2>&1 &");
    }
    assert_eq!(client.bash("echo served"), "served\n");
    wait_until("them all", || world.count_running("sleep 1000") == 130);
    client.server.wait().unwrap();
    wait_until("them to end with the client", || world.count_running("sleep 1000") == 0);
    daemon.kill().unwrap();
    daemon.wait().unwrap();
}

#[test]
fn a_command_longer_than_an_argument_runs() {
    let world = World::new();
    let (mut daemon, socket) = world.daemon(&[]);
    let text = "a \"quoted\" $line, é\t\\\n".repeat(10_000);
    let command = format!("cat >copy <<'EOF'\n{text}EOF\nwc -l <copy");
    for flags in [&[][..], &["--socket", &socket]] {
        let mut client = Client::start(&world, "any", flags);
        assert_eq!(client.bash(&command), "10000\n");
        assert!(std::fs::read_to_string(world.path("work/copy")).unwrap() == text);
        client.session(json!({ "action": "start", "name": "s" }));
        assert_eq!(
            client.session(json!({ "action": "exec", "name": "s", "command": command })),
            "10000\n"
        );
        assert!(
            client
                .call("bash", json!({ "command": "#".repeat(2 << 20) }), true)
                .contains("at most 1MB")
        );
    }
    daemon.kill().unwrap();
    daemon.wait().unwrap();
}

#[test]
fn a_handle_is_never_used_again() {
    let world = World::new();
    let mut client = Client::start(&world, "any", &["--reply-after", "0"]);
    for name in ["job-1", "job-2", "job-3"] {
        assert!(client.bash("sleep 1000").contains(name));
        client.session(json!({ "action": "stop", "name": name }));
    }
    client.call("session", json!({ "action": "wait", "name": "job-1" }), true);
}

#[test]
fn the_file_of_a_finished_job_is_kept_until_its_reply_is_taken() {
    let world = World::new();
    world.configure("spill_quota = '0'");
    let mut client = Client::start(&world, "any", &["--reply-after", "1"]);
    client.bash("until [ -e go ]; do sleep .01; done; seq 5000");
    world.write("go", "");
    wait_until("the job to end", || world.processes().len() == 1);
    client.session(json!({ "action": "list" }));
    world.c("seq 3000");
    let reply = client.session(json!({ "action": "wait", "name": "job-1" }));
    let path = reply.split_once("Full output: ").unwrap().1.trim_end_matches("]\n");
    assert!(std::fs::read_to_string(path).unwrap().ends_with("\n5000\n"));
}
