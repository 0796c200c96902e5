//! The socket as other clients and other builds meet it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use serde_json::{Value, json};

use crate::masking::Guarded;
use crate::support::{Ran, Run, World};

/// Runs a client against a stand-in daemon that sends `greeting`. Also returns the request, if one
/// was sent.
fn call_stand_in(greeting: &Value, arguments: &[&str]) -> (Ran, Option<Value>) {
    let world = World::new();
    let listener = UnixListener::bind(world.path("run/other.sock")).unwrap();
    let client =
        world.command(arguments).env("TAILCAP_SOCKET", world.path("run/other.sock")).start();
    let (mut stream, _) = listener.accept().unwrap();
    writeln!(stream, "{greeting}").unwrap();
    let request = BufReader::new(&stream)
        .lines()
        .next()
        .map(|line| serde_json::from_str(&line.unwrap()).unwrap());
    let _ = writeln!(stream, "{}", json!({ "reply": { "output": "served\n", "notes": [] } }));
    (Ran::of(client), request)
}

/// Sends one request, and returns the greeting and the answer.
fn exchange(socket: &str, request: &Value) -> [Value; 2] {
    let mut stream = UnixStream::connect(socket).unwrap();
    writeln!(stream, "{request}").unwrap();
    let mut lines = BufReader::new(stream).lines();
    [(); 2].map(|()| serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap())
}

fn real_greeting() -> Value {
    let world = World::new();
    let (_daemon, socket) = world.daemon(&[]);
    let [greeting, _] = exchange(&socket, &json!({ "protocol": 1, "op": "list" }));
    greeting
}

#[test]
fn a_daemon_of_another_build_can_only_be_listed_and_stopped() {
    let real = real_greeting();
    let mut other = real.clone();
    other["build"] = json!("another");
    for greeting in [other, json!({ "protocol": 1, "tailcap": "0.1.0", "pid": 1 })] {
        for call in [&["-c", "env"][..], &["read", "file"], &["session", "wait", "s"]] {
            call_stand_in(&real, call).0.is(0, "served\n");
            let (refused, request) = call_stand_in(&greeting, call);
            assert!(
                refused.errors.contains("so nothing was run; restart the daemon"),
                "{refused:?}"
            );
            assert!(refused.status != 0 && request.is_none());
        }
        for call in [&["session", "list"][..], &["session", "stop", "s"]] {
            call_stand_in(&greeting, call).0.is(0, "served\n");
        }
    }
}

#[test]
fn a_sandbox_is_not_sent_the_secrets_and_its_reply_is_masked_all_the_same() {
    let world = Guarded::new();
    let listener = UnixListener::bind(world.path("run/other.sock")).unwrap();
    let socket = format!("--socket={}", world.path("run/other.sock").display());
    let client = world.command(&["read", "--mask=env", &socket, ".env"]).start();
    let (mut stream, _) = listener.accept().unwrap();
    writeln!(
        stream,
        "{}",
        json!({ "protocol": 1, "confined": true, "build": real_greeting()["build"] })
    )
    .unwrap();
    let request = BufReader::new(&stream).lines().next().unwrap().unwrap();
    writeln!(stream, "{}", json!({ "reply": { "output": world.token, "notes": [] } })).unwrap();
    world.assert_hidden(&world.token, &request);
    Ran::of(client).says(0, "[masked:secret]\n\n[Masked 1 secret");
}

#[test]
fn a_request_has_the_documented_fields() {
    let greeting = json!({ "protocol": 1, "confined": true, "build": real_greeting()["build"] });
    let flags = [
        "--pipe",
        "--raw",
        "--timeout=2",
        "--size=80x24",
        "--shell=sh",
        "--keep=head",
        "--spill-max=9",
    ];
    let (ran, request) = call_stand_in(&greeting, &[&flags[..], &["-c", "true"]].concat());
    ran.is(0, "served\n");
    let request = request.unwrap();
    let fields = [
        "protocol",
        "op",
        "shell_args",
        "pipe",
        "raw",
        "timeout",
        "size",
        "shell",
        "error_notes",
        "env",
    ];
    assert_eq!(
        json!(fields.map(|name| &request[name])),
        json!([1, "run", ["-c", "true"], true, true, 2.0, "80x24", "sh", true, {}])
    );
    assert_eq!(
        json!([request["limits"]["keep"], request["spill"]["max_bytes"]]),
        json!(["head", 9])
    );
}

#[test]
fn a_null_or_an_unknown_field_counts_as_missing() {
    let world = World::new();
    world.write("file", "one\nTwo\nthree\n");
    let (_daemon, socket) = world.daemon(&[]);
    let common = json!({
        "protocol": 1, "cwd": world.path("work"), "env": null, "umask": null, "spill": null,
        "limits": { "max_lines": 9, "max_bytes": 999, "keep": "tail", "reply_caps": [] },
        "raw": false, "error_notes": null, "state_status": false, "acknowledges": false, "from_the_future": [1],
    });
    let calls = [
        (
            json!({ "op": "run", "command": "stty size <&2", "argv": null, "shell": null, "timeout": 0, "size": "9x8" }),
            "8 9\n",
        ),
        (json!({ "op": "read", "path": "file", "offset": 2, "limit": 1, "column": null }), "Two\n"),
        (
            json!({ "op": "grep", "pattern": "two", "path": null, "ignore_case": true, "limit": null }),
            "file:2: Two\n",
        ),
        (json!({ "op": "start", "name": "s", "argv": null, "shell": null, "size": null }), ""),
        (json!({ "op": "resize", "name": "s", "size": "50x7" }), ""),
        (
            json!({ "op": "exec", "name": "s", "command": { "base64": "c3R0eSBzaXpl" }, "wait": null }),
            "7 50\n",
        ),
        (
            json!({ "op": "send", "name": "s", "text": null, "keys": null, "wait": 0, "until": null }),
            "",
        ),
        (json!({ "op": "stop", "name": "s", "timeout": "of no use here" }), ""),
    ];
    for (own, output) in calls {
        let mut request = common.clone();
        request.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        let [_, answer] = exchange(&socket, &request);
        assert_eq!(answer["reply"]["output"], output, "{own} gave {answer}");
    }
}
