//! Everyday jobs over MCP, each in the fewest calls, with no sleeping and no polling.

use serde_json::json;

use super::waiting::{free_port, quiet_server};
use crate::mcp_client::Client;
use crate::support::{World, has, wait_until};

fn exec(client: &mut Client, command: &str) -> String {
    client.session(json!({ "action": "exec", "name": "s", "command": command }))
}

#[track_caller]
fn assert_has(reply: &str, part: &str) {
    assert!(reply.contains(part), "wanted `{part}` in:\n{reply}");
}

#[test]
fn a_silent_server_is_started_and_waited_for_in_one_call() {
    for action in ["exec", "start"].into_iter().filter(|_| has("python3")) {
        let (world, port) = (World::new(), free_port());
        let mut client = Client::start(&world, "test", &[]);
        let call =
            json!({ "action": action, "name": "s", "command": quiet_server(port), "port": port });
        assert_has(&client.session(call), &format!("[Listening on port {port}.]"));
        std::net::TcpStream::connect(("127.0.0.1", port)).unwrap();
        drop(client.server.stdin.take());
        wait_until("the session to end with its client", || world.count_running("python3") == 0);
    }
}

#[test]
fn python_defines_a_function_and_gives_its_result_in_three_calls() {
    for action in ["exec", "start"].into_iter().filter(|_| has("python3")) {
        let world = World::new();
        let mut client = Client::start(&world, "test", &[]);
        client.session(json!({ "action": action, "name": "s", "command": "python3" }));
        exec(
            &mut client,
            "def total(n):\n    t = 0\n\n    for i in range(n):\n        t += i\n    return t",
        );
        assert_has(&exec(&mut client, "total(101)"), "\n5050\n>>> \n\n[Waiting for input.");
    }
}

#[test]
fn gdb_runs_to_a_breakpoint_and_prints_a_variable_in_four_calls() {
    if !has("gdb") || !has("cc") {
        return;
    }
    let world = World::new();
    world.write(
        "p.c",
        "int twice(int n) {\n  return 2 * n;\n}\nint main(void) { return twice(4711); }\n",
    );
    world.bash("cc -g -o p p.c").is(0, "");
    let mut client = Client::start(&world, "test", &[]);
    exec(&mut client, "gdb -q ./p");
    assert_has(&exec(&mut client, "break twice"), "Breakpoint 1 at");
    assert_has(&exec(&mut client, "run"), "Breakpoint 1, twice");
    assert_has(&exec(&mut client, "print n"), "$1 = 4711\n(gdb) ");
}

#[test]
fn what_a_server_printed_ten_replies_ago_is_read_or_searched_in_one_call() {
    let world = World::new();
    let mut client = Client::start(&world, "test", &[]);
    exec(&mut client, "echo admin code 4711; while read -r line; do echo served $line; done");
    for request in 1..=10 {
        client.session(
            json!({ "action": "send", "name": "s", "command": format!("request-{request}") }),
        );
    }
    let page = client.session(json!({ "action": "log", "name": "s", "limit": 1 }));
    assert_eq!(
        page,
        "admin code 4711\n\n[Showing lines 1-1 of 21 (1 line limit). Use offset=2 to continue.]\n"
    );
    assert_eq!(
        client.session(json!({ "action": "log", "name": "s", "grep": "code" })),
        "1: admin code 4711\n"
    );
}

#[test]
fn a_function_and_a_path_come_from_the_bashrc_in_two_calls() {
    let world = World::new();
    world.write("../home/.bashrc", super::start_up::BASHRC);
    world.bash("mkdir ~/tools; echo 'echo tool ran' >~/tools/tool; chmod +x ~/tools/tool");
    let mut client = Client::start(&world, "test", &[]);
    client.session(json!({ "action": "start", "name": "s", "rc": true }));
    assert_has(&exec(&mut client, "greet; tool; (exit 3)"), "hello\ntool ran\n\n[Exit");
}

#[test]
fn a_first_exec_may_name_the_directory() {
    let world = World::new();
    let mut client = Client::start(&world, "test", &[]);
    let call = json!({ "action": "exec", "name": "s", "command": "pwd", "cwd": "/usr", "port": 0 });
    assert_eq!(client.session(call.clone()), "/usr\n\n[Started session s.]\n");
    assert_has(&client.call("session", call, true), "nothing was run");
}

#[test]
fn a_session_starts_with_a_command_that_is_too_long_for_an_argument() {
    let world = World::new();
    let command = format!("wc -c <<EOF\n{}\nEOF", "x".repeat(200_000));
    let call = json!({ "action": "start", "name": "s", "command": command, "wait": 40 });
    assert_has(&Client::start(&world, "test", &[]).session(call), "200001\n");
}
