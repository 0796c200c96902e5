//! The MCP tool list, and the results and refusals of calls.

use serde_json::{Value, json};

use super::Transcript;
use crate::mcp_client::Client;
use crate::support::{World, seq};

#[test]
fn tool_list() {
    let world = World::new();
    let mut transcript = Transcript::new(&world);
    let mut tools = Client::start(&world, "claude-code", &[]).ask("tools/list", json!({}));
    tools.sort_all_objects();
    transcript
        .record("tools/list", &serde_json::to_string_pretty(&tools).unwrap())
        .matches("mcp-tools");
}

fn record_calls(name: &str, flags: &[&str], calls: &[(&str, Value)]) {
    let world = World::new();
    world.write("numbers", seq(1, 30));
    let (mut transcript, mut client) =
        (Transcript::new(&world), Client::start(&world, "any", flags));
    for (tool, arguments) in calls {
        let result = client.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
        let text = result["content"][0]["text"].as_str().unwrap();
        transcript.record(
            &format!("{tool} {arguments}"),
            &format!("{text}(isError {})", result["isError"]),
        );
    }
    transcript.matches(name);
}

#[test]
fn results_and_refusals() {
    let calls = [
        ("bash", json!({ "command": "seq 9; exit 3" })),
        ("bash", json!({ "command": "sleep 100", "timeout": "0.1" })),
        ("bash", json!({ "command": "pwd", "cwd": "/nowhere" })),
        ("bash", json!({ "command": "true", "timeout": -1 })),
        ("bash", json!({ "command": "true", "folder": "/" })),
        ("bash", json!({ "command": 5 })),
        ("bash", json!({})),
        ("read", json!({ "path": "numbers", "offset": 3, "limit": 2 })),
        ("read", json!({ "path": "numbers", "offset": 0 })),
        ("read", json!({ "path": "numbers", "limit": 0 })),
        ("grep", json!({ "pattern": "30", "glob": "num*", "context": 1, "path": "" })),
        ("grep", json!({ "pattern": "(" })),
        ("grep", json!({ "pattern": "x", "literal": "perhaps" })),
        ("find", json!({ "pattern": "*.none" })),
        ("session", json!({ "action": "reboot", "name": "s" })),
        ("session", json!({ "action": "exec", "command": "true" })),
        ("session", json!({ "action": "wait", "name": "s" })),
        ("session", json!({ "action": "start", "name": "s", "size": "1x1" })),
        ("session", json!({ "action": "start", "name": "s", "size": "40x5", "cwd": "/usr" })),
        ("session", json!({ "action": "exec", "name": "s", "command": "true", "cwd": "/" })),
        ("session", json!({ "action": "exec", "name": "s", "command": "pwd; read line" })),
        ("session", json!({ "action": "send", "name": "s", "text": "a", "keys": "Enter" })),
        ("session", json!({ "action": "send", "name": "s", "keys": [5] })),
        ("session", json!({ "action": "resize", "name": "s" })),
        ("session", json!({ "action": "screen", "name": "s" })),
        ("session", json!({ "action": "list" })),
        ("session", json!({ "action": "stop", "name": "s" })),
        ("session", json!({ "action": "wait", "name": "job-9" })),
    ];
    record_calls("mcp-calls", &["--max-lines", "4"], &calls);
}

#[test]
fn a_command_that_outlasts_its_call() {
    let calls = [
        ("bash", json!({ "command": "sleep 100" })),
        ("session", json!({ "action": "list" })),
        ("session", json!({ "action": "screen", "name": "job-1" })),
        ("session", json!({ "action": "wait", "name": "job-1", "until": "x" })),
        ("session", json!({ "action": "wait", "name": "job-1", "wait": 0 })),
        ("session", json!({ "action": "stop", "name": "job-1" })),
    ];
    record_calls("mcp-job", &["--reply-after", "0.1"], &calls);
}
