//! `tailcap mcp`, spoken to in plain JSON-RPC. `tests/sdk` does the same through the official SDK.

use serde_json::json;

use crate::mcp_client::Client;
use crate::support::{WAITING, World, seq, wait_until};

#[test]
fn definitions_are_small_marked_and_name_the_limits_in_force() {
    let world = World::new();
    world.configure("[read]\nmax_lines = 321");
    let tools = Client::start(&world, "pi", &[]).ask("tools/list", json!({}))["tools"].take();
    assert!(tools.to_string().len() < 6500, "{}", tools.to_string().len());
    let marks: Vec<_> = tools
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| json!([tool["name"], tool["annotations"]["readOnlyHint"]]))
        .collect();
    assert_eq!(
        json!(marks),
        json!([
            ["bash", false],
            ["read", true],
            ["grep", true],
            ["find", true],
            ["session", false]
        ])
    );
    let description = tools[1]["description"].as_str().unwrap();
    assert!(
        ["321 lines", "20000B", " offset=N"].iter().all(|part| description.contains(part)),
        "{description}"
    );
}

#[test]
fn how_a_command_ended_is_in_the_text() {
    let world = World::new();
    let mut client = Client::start(&world, "unknown", &["--reply-after", "18000000000000000000"]);
    assert_eq!(client.bash("echo out; cat; exit 3"), "out\n\n[Exit status 3.]\n");
    assert_eq!(client.bash("kill -KILL $$"), "[Killed by SIGKILL (status 137).]\n");
    assert!(
        client
            .call("bash", json!({ "command": "sleep 1000", "timeout": 0.2 }), false)
            .contains("Timed out after 0.2s")
    );
    assert_eq!(client.call("bash", json!({ "command": "pwd", "cwd": "/usr" }), false), "/usr\n");
    assert_eq!(
        client.bash("for fd in {0..99}; do [ ! -e /dev/fd/$fd ] || echo $fd; done"),
        "0\n1\n2\n"
    );
}

#[test]
fn replies_and_errors_fit_the_clients_cap_and_hints_name_arguments() {
    let world = World::new();
    world.write("big", seq(1, 5000));
    let mut client = Client::start(&world, "codex-mcp-client", &[]);
    let flood = client.bash("seq -f %099g 9000");
    assert!(flood.len() <= 12_000 && flood.contains("(codex 11500B reply limit)"));
    assert!(
        client
            .call("read", json!({ "path": "big" }), false)
            .ends_with(" Use offset=2001 to continue.]\n")
    );
    assert_eq!(
        client.call("read", json!({ "path": "big", "offset": "5000", "limit": null }), false),
        "5000\n"
    );
    assert!(
        client.call("grep", json!({ "pattern": "1" }), false).contains("Use limit=200 for more")
    );
    assert_eq!(client.call("find", json!({ "pattern": "b*" }), false), "big\n");
    let huge = "(".repeat(100_000);
    for (tool, arguments) in [
        ("read", json!({ "path": huge })),
        ("grep", json!({ "pattern": huge })),
        ("bash", json!({ "command": [huge] })),
    ] {
        assert!(client.call(tool, arguments, true).len() < 2048);
    }
}

#[test]
fn a_long_command_gives_its_output_so_far_and_a_handle() {
    let world = World::new();
    let mut client = Client::start(&world, "unknown", &["--reply-after", "2"]);
    let first = client.bash("echo early; until [ -e go ]; do sleep .01; done; echo late; exit 2");
    assert!(
        first.starts_with("early\n\n[Still running")
            && first.contains(r#"session action="wait" name="job-1""#),
        "{first}"
    );
    assert!(client.session(json!({ "action": "list" })).starts_with("job-1"));
    world.write("go", "");
    assert_eq!(
        client.session(json!({ "action": "wait", "name": "job-1" })),
        "late\n\n[Exit status 2.]\n"
    );
    client.bash("setsid sleep 1000 & wait");
    client.bash("sleep 1001; true");
    assert!(
        client
            .session(json!({ "action": "signal", "name": "job-3", "signal": "KILL" }))
            .contains("SIGKILL")
    );
    wait_until("its child to die too", || world.count_running("sleep 1001") == 0);
    assert!(client.session(json!({ "action": "stop", "name": "job-2" })).contains("SIGTERM"));
    assert_eq!(world.count_running("sleep 1000"), 0);
}

#[test]
fn calls_run_together_send_progress_and_end_when_cancelled() {
    let world = World::new();
    let mut client = Client::start(&world, "unknown", &[]);
    let slow = json!({ "name": "bash", "arguments": { "command": "setsid sleep 1000 & wait" }, "_meta": { "progressToken": "t" } });
    let id = client.begin("tools/call", slow);
    assert_eq!(client.bash("echo quick"), "quick\n");
    client.next_where(|message| message["params"]["progressToken"] == "t");
    wait_until("the command", || world.count_running("sleep 1000") == 1);
    client.send(json!({ "method": "notifications/cancelled", "params": { "requestId": id } }));
    wait_until("the tree to end", || world.processes().len() == 1);
    assert_eq!(client.bash("echo still here"), "still here\n");
}

#[test]
fn when_the_client_leaves_its_commands_and_sessions_end() {
    for is_killed in [false, true] {
        let world = World::new();
        let mut client = Client::start(&world, "unknown", &[]);
        client.bash("sleep 1000 &");
        client.session(json!({ "action": "start", "name": "s" }));
        assert!(
            client
                .session(json!({ "action": "exec", "name": "s", "command": "read x; echo $x; sleep 1000 &" }))
                .contains("action=\"send\"")
        );
        assert_eq!(
            client
                .session(json!({ "action": "send", "name": "s", "text": "hi", "keys": ["Enter"] })),
            "hi\nhi\n"
        );
        client.begin(
            "tools/call",
            json!({ "name": "bash", "arguments": { "command": "sleep 1000" } }),
        );
        wait_until("the commands", || world.count_running("sleep 1000") == 3);
        if is_killed {
            client.server.kill().unwrap();
        }
        client.server.wait().unwrap();
        wait_until("only the daemon to be left", || world.processes().len() == 1);
    }
}

#[test]
fn with_a_socket_every_tool_runs_in_that_daemon_or_not_at_all() {
    let world = World::new();
    let (mut daemon, socket) = world.daemon(&[]);
    let mut client = Client::start(&world, "unknown", &["--socket", &socket]);
    assert_eq!(
        client.bash("cut -d' ' -f4 /proc/$PPID/stat 2>/dev/null || echo $(ps -o ppid= -p $PPID)"),
        format!("{}\n", daemon.id())
    );
    daemon.kill().unwrap();
    daemon.wait().unwrap();
    for (tool, arguments) in [
        ("bash", json!({ "command": "true" })),
        ("read", json!({ "path": "/etc/passwd" })),
        ("grep", json!({ "pattern": "x" })),
        ("find", json!({ "pattern": "x" })),
        ("session", json!({ "action": "start", "name": "s" })),
    ] {
        assert!(client.call(tool, arguments, true).contains("cannot reach the daemon"), "{tool}");
    }
}

#[test]
fn an_argument_that_would_be_ignored_is_refused() {
    let world = World::new();
    let mut client = Client::start(&world, "any", &[]);
    let refusal = client.call("bash", json!({ "command": "touch ran", "folder": "/" }), true);
    assert!(refusal.contains("`folder`") && refusal.contains("cwd"), "{refusal}");
    client.session(json!({ "action": "start", "name": "s" }));
    client.call(
        "session",
        json!({ "action": "exec", "name": "s", "command": "touch ran", "cwd": "/" }),
        true,
    );
    assert!(!world.path("work/ran").exists());
    let padded = json!({ "command": "echo hi", "description": "Greet", "wait_for_previous": true, "env": null });
    assert_eq!(client.call("bash", padded, false), "hi\n");
}

#[test]
fn paths_may_start_at_the_home_and_hints_name_arguments() {
    let world = World::new();
    world.write("../home/.ignore", "secret\n");
    world.write("../home/secret", "Needle\n");
    let mut client = Client::start(&world, "any", &["--read-paths", "~"]);
    assert_eq!(client.call("read", json!({ "path": "~/secret" }), false), "Needle\n");
    assert_eq!(
        client.call("bash", json!({ "command": "cat secret", "cwd": "~" }), false),
        "Needle\n"
    );
    let mut grep = json!({ "pattern": "needle", "path": "~", "ignore_case": true });
    assert!(client.call("grep", grep.clone(), false).contains("noIgnore=true includes them"));
    grep["noIgnore"] = true.into();
    assert!(client.call("grep", grep, false).contains("secret:1: Needle"));
}

#[test]
fn a_command_that_is_sent_is_typed_and_entered_once() {
    let world = World::new();
    let mut client = Client::start(&world, "any", &[]);
    let numbering = "n=0; while read line; do echo \"$((++n)):$line\"; done";
    client.session(json!({ "action": "start", "name": "s", "command": numbering }));
    for (number, mut call) in (1..).zip([
        json!({ "command": "x" }),
        json!({ "command": "x\n" }),
        json!({ "command": "x", "keys": ["enter"] }),
        json!({ "command": "x", "text": "", "keys": [], "cwd": "" }),
    ]) {
        (call["action"], call["name"]) = ("send".into(), "s".into());
        let reply = client.session(call);
        assert!(reply.starts_with(&format!("x\n{number}:x\n\n{WAITING}")), "{reply}");
    }
}

#[test]
fn an_argument_that_the_action_does_not_use_is_named_in_a_note() {
    let world = World::new();
    let mut client = Client::start(&world, "any", &[]);
    let calls = [
        (
            json!({ "action": "start", "name": "s", "until": "x", "wait": 5 }),
            "start: `until`, `wait`",
        ),
        (
            json!({ "action": "exec", "name": "s", "command": "true", "keys": ["Enter"] }),
            "exec: `keys`",
        ),
        (
            json!({ "action": "send", "name": "s", "text": "true\n", "command": "touch ran" }),
            "send: `command`",
        ),
        (json!({ "action": "wait", "name": "s", "command": "touch ran" }), "wait: `command`"),
        (json!({ "action": "screen", "name": "s", "size": 5 }), "screen: `size`"),
        (
            json!({ "action": "resize", "name": "s", "size": "80x24", "signal": "KILL" }),
            "resize: `signal`",
        ),
        (json!({ "action": "list", "name": "s" }), "list: `name`"),
        (json!({ "action": "stop", "name": "s", "cwd": "/" }), "stop: `cwd`"),
    ];
    for (call, named) in calls {
        let reply = client.session(call);
        assert!(reply.contains(&format!("[Not used by this {named}.]\n")), "{reply}");
    }
    assert!(!world.path("work/ran").exists());
}

#[test]
fn that_note_fits_the_cap_and_leaves_the_footer_last() {
    let world = World::new();
    let mut client = Client::start(&world, "any", &["--reply-max-bytes=1000", "--reply-after=0"]);
    client.bash("until [ -e go ]; do sleep .01; done; seq 9000");
    world.write("go", "");
    wait_until("the job to end", || world.count_running("bash") == 0);
    let mut in_session = Client::start(&world, "any", &["--reply-max-bytes=1000"]);
    in_session.session(json!({ "action": "start", "name": "s" }));
    let replies = [
        in_session
            .session(json!({ "action": "exec", "name": "s", "command": "seq 9000", "text": "x" })),
        client.session(json!({ "action": "stop", "name": "job-1", "text": "x" })),
    ];
    for reply in replies {
        assert!(
            reply.len() <= 1000
                && reply.contains("\n9000\n")
                && reply.contains(": `text`.]\n[Showing"),
            "{reply}"
        );
        assert!(reply.contains(" of 9000 (1000B reply limit). Full output: "), "{reply}");
    }
}
