//! MCP calls as models that know other tools write them, and what the tool list costs.

use serde_json::json;

use crate::mcp_client::Client;
use crate::support::World;

#[test]
fn the_tool_list_is_at_most_6500_bytes() {
    let world = World::new();
    for host in
        ["any", "claude-code", "codex-mcp-client", "gemini-cli-mcp-client", "opencode", "pi"]
    {
        for preset in ["--preset=classic", "--preset=agent"] {
            let list =
                Client::start(&world, host, &[preset]).ask("tools/list", json!({})).to_string();
            assert!(list.len() <= 6500, "{host} {preset}: {} bytes", list.len());
            assert!(
                !["file_path", "workdir", "timeout_ms"].iter().any(|alias| list.contains(alias))
            );
        }
    }
}

#[test]
fn other_tools_names_for_arguments_are_accepted() {
    let world = World::new();
    world.write("sub/a.ts", "one\nTwo\nthree\n");
    world.write("sub/b.md", "two\n");
    let mut client = Client::start(&world, "any", &[]);
    for (tool, arguments, text) in [
        (
            "bash",
            json!({ "cmd": "ls", "workdir": "sub", "timeout_ms": 90_000, "tty": false }),
            "a.ts\nb.md\n",
        ),
        (
            "read",
            json!({ "file_path": "sub/a.ts", "path": "", "offset": "-1", "numbers": true }),
            "3\tthree\n",
        ),
        (
            "grep",
            json!({ "pattern": "two", "include": "*.ts", "-i": true, "-n": true }),
            "sub/a.ts:2: Two\n",
        ),
        ("grep", json!({ "pattern": "Two", "-A": 1 }), "sub/a.ts:2: Two\nsub/a.ts-3- three\n"),
        (
            "grep",
            json!({ "pattern": "wo", "output_mode": "files_with_matches" }),
            "sub/a.ts\nsub/b.md\n",
        ),
        (
            "grep",
            json!({ "pattern": "e", "output": "count", "glob": ["*.ts", "*.md"] }),
            "sub/a.ts:2\n",
        ),
        (
            "grep",
            json!({ "pattern": "e\nT", "multiline": true }),
            "sub/a.ts:1: one\nsub/a.ts:2: Two\n",
        ),
        ("find", json!({ "glob": "*.md", "directory": "sub" }), "sub/b.md\n"),
    ] {
        assert_eq!(client.call(tool, arguments, false), text);
    }
    let timed_out = client.call("bash", json!({ "cmd": "sleep 100", "timeout_ms": 100 }), false);
    assert!(timed_out.contains("0.1s"), "{timed_out}");
    let twice = client.call("bash", json!({ "cmd": "touch a", "command": "touch b" }), true);
    assert!(twice.contains("`command` is given twice"), "{twice}");
    let unknown = client.call("grep", json!({ "pattern": "a", "output": "lines" }), true);
    assert!(unknown.contains("content, files, count"), "{unknown}");
}

#[test]
fn a_timeout_in_milliseconds_gets_a_note() {
    let world = World::new();
    let mut client = Client::start(&world, "any", &[]);
    let mut run =
        |timeout| client.call("bash", json!({ "command": "echo hi", "timeout": timeout }), false);
    assert_eq!(
        run(120_000),
        "hi\n\n[`timeout` is in seconds, not milliseconds: for 120s, give 120.]\n"
    );
    assert_eq!(run(3600), "hi\n");
}

#[test]
fn keys_may_be_a_string_that_holds_a_list() {
    let world = World::new();
    let mut client = Client::start(&world, "any", &[]);
    client.session(json!({ "action": "start", "name": "s" }));
    client.session(json!({ "action": "exec", "name": "s", "command": "read a; echo got $a" }));
    let send = json!({ "action": "send", "name": "s", "text": "x", "keys": "[\"Enter\"]", "until": "got x" });
    assert!(client.session(send).contains("got x"));
}

#[test]
fn the_hint_for_a_job_is_short_after_its_first_time() {
    let world = World::new();
    let mut client = Client::start(&world, "any", &["--reply-after", "0.1"]);
    let [first, second] = [(); 2].map(|()| client.bash("sleep 100"));
    assert!(first.contains(r#"Wait: `session action="wait" name="job-1"`"#), "{first}");
    assert!(second.contains("Still running as job-2") && !second.contains("action="), "{second}");
}
