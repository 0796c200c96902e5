//! Over MCP, the end of a command that was left running is told once, by the next reply.

use serde_json::json;

use crate::mcp_client::Client;
use crate::support::{World, await_file, wait_until};

/// Makes calls until one has news, and returns that reply.
fn next_news(mut call: impl FnMut() -> String) -> String {
    let mut reply = String::new();
    wait_until("news", || {
        reply = call();
        reply.contains("[Meanwhile")
    });
    reply
}

#[test]
fn the_end_of_a_job_or_of_a_sessions_command_is_told_once_and_its_output_stays() {
    let command = format!("{}; echo the rest; (exit 3)", await_file("go"));
    for (tool, call, name) in [
        ("bash", json!({ "command": command }), "job-1"),
        ("session", json!({ "action": "exec", "name": "s", "command": command }), "s"),
        ("session", json!({ "action": "start", "name": "s", "command": command }), "s"),
    ] {
        let world = World::new();
        world.write("file", "text\n");
        let mut client = Client::start(&world, "test", &["--reply-after=1"]);
        client.call(tool, call, false);
        let mut read = || client.call("read", json!({ "path": "file" }), false);
        assert_eq!(read(), "text\n");
        world.write("go", "");
        let hint = format!("`session action=\"wait\" name=\"{name}\"`");
        assert_eq!(
            next_news(&mut read),
            format!(
                "text\n\n[Meanwhile {name} ended with status 3. For the rest of its output: \
                 {hint}.]\n"
            )
        );
        assert_eq!(read(), "text\n");
        assert!(
            client.session(json!({ "action": "wait", "name": name })).starts_with("the rest\n")
        );
    }
}

#[test]
fn an_end_that_a_call_has_returned_is_no_news_and_other_clients_hear_nothing() {
    let world = World::new();
    let mut client = Client::start(&world, "test", &[]);
    let mut other = Client::start(&world, "test", &[]);
    client
        .session(json!({ "action": "exec", "name": "s", "command": await_file("go"), "wait": 0 }));
    world.write("go", "");
    wait_until("its end", || world.session(&["list"]).text.contains("idle"));
    assert_eq!(other.bash("echo hi"), "hi\n");
    assert!(!client.session(json!({ "action": "wait", "name": "s" })).contains("Meanwhile"));
    assert_eq!(client.bash("echo hi"), "hi\n");
}

#[test]
fn news_comes_with_a_full_reply_or_an_error_and_within_the_cap() {
    let world = World::new();
    let mut client = Client::start(&world, "test", &["--reply-max-bytes=2000"]);
    for (tool, call, is_error) in [
        ("bash", json!({ "command": "seq 9000" }), false),
        ("read", json!({ "path": "nosuch" }), true),
    ] {
        client.session(
            json!({ "action": "exec", "name": tool, "command": await_file(tool), "wait": 0 }),
        );
        world.write(tool, "");
        let reply = next_news(|| client.call(tool, call.clone(), is_error));
        assert!(reply.len() <= 2000 && (is_error || reply.ends_with(".log]\n")), "{reply}");
    }
}
