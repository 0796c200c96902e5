//! Over MCP, commands run in the client's project, and the tools that need no approval stay there.

use std::os::unix::fs::symlink;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::mcp_client::Client;
use crate::support::{Run, World};

const REFUSAL: &str = "Use the `bash` tool";

/// A server that was started in the home, as editors do it, for a client that has roots.
fn started_at_home(world: &World) -> Client {
    Client::offering(
        world.command(&["mcp"]).current_dir(world.path("home")),
        "",
        json!({ "roots": {} }),
    )
}

/// Makes a call, and answers the server's request for roots with `answer`.
fn call_answering(client: &mut Client, tool: &str, arguments: Value, mut answer: Value) -> String {
    let call = client.begin("tools/call", json!({ "name": tool, "arguments": arguments }));
    answer["id"] = client.next_where(|message| message["method"] == "roots/list")["id"].take();
    client.send(answer);
    let result = client.next_where(|message| message["id"] == call);
    result["result"]["content"][0]["text"].as_str().unwrap().to_owned()
}

fn with_root(uri: &str) -> Value {
    json!({ "result": { "roots": [{ "uri": uri }] } })
}

#[test]
fn a_root_is_followed_in_any_form() {
    let world = World::new();
    let root = world.write("a b#1%20/file", "").parent().unwrap().display().to_string();
    let escaped = root.replace('%', "%25").replace(' ', "%20").replace('#', "%23");
    for uri in [
        root.clone(),
        format!("{root}/"),
        format!("file://{root}"),
        format!("file:{escaped}"),
        format!("FILE://laptop{escaped}"),
        format!("vscode-remote://wsl%2Bubuntu{escaped}"),
    ] {
        let shown = call_answering(
            &mut started_at_home(&world),
            "bash",
            json!({ "command": "pwd" }),
            with_root(&uri),
        );
        assert_eq!(shown, format!("{root}\n"), "{uri}");
    }
}

#[test]
fn a_client_without_a_handshake_is_asked_for_its_roots_in_the_result() {
    let world = World::new();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": { "roots": {} },
    });
    let mut client = Client::connect(
        world.command(&["mcp"]).current_dir(world.path("home")).stdin(Stdio::piped()).start(),
    );
    for root in [world.path("work"), world.path("bin")] {
        let mut call = json!({ "name": "bash", "arguments": { "command": "pwd" }, "_meta": meta });
        let question = client.ask("tools/call", call.clone());
        let (key, request) = question["inputRequests"].as_object().unwrap().iter().next().unwrap();
        assert_eq!(
            (&question["resultType"], &request["method"]),
            (&json!("input_required"), &json!("roots/list"))
        );
        call["inputResponses"] =
            json!({ key: { "roots": [{ "uri": format!("file://{}", root.display()) }] } });
        call["requestState"] = question["requestState"].clone();
        assert_eq!(
            client.ask("tools/call", call)["content"][0]["text"],
            format!("{}\n", root.display())
        );
    }
}

#[test]
fn no_command_runs_in_the_home_because_the_roots_are_missing() {
    let world = World::new();
    let mut client = started_at_home(&world);
    let failure = json!({ "error": { "code": -32603, "message": "not ready" } });
    for answer in [failure.clone(), with_root("file:///not/here")] {
        let shown = call_answering(&mut client, "bash", json!({ "command": "touch made" }), answer);
        assert!(shown.contains("give `cwd`") && !world.path("home/made").exists(), "{shown}");
    }
    let placed = json!({ "command": "echo ran", "cwd": world.path("work") });
    assert_eq!(call_answering(&mut client, "bash", placed, failure), "ran\n");
    let no_folder = json!({ "result": { "roots": [] } });
    assert_eq!(
        call_answering(&mut client, "bash", json!({ "command": "echo ran" }), no_folder),
        "ran\n"
    );
}

#[test]
fn the_file_tools_stay_in_the_project() {
    let world = World::new();
    let key = world.write("../home/.ssh/id_key", "hidden words\n");
    world.write("../work-too/id_key", "hidden words\n");
    world.write("src/own", "own words\n");
    symlink(&key, world.path("work/file-link")).unwrap();
    symlink(key.parent().unwrap(), world.path("work/folder-link")).unwrap();
    symlink("src", world.path("work/inner-link")).unwrap();
    let mut client = Client::start(&world, "", &[]);
    let footer = client.bash("seq 3000");
    let spill = footer.rsplit(' ').next().unwrap().trim_end().trim_end_matches(']');
    let disguised = world.path("work").join(spill.rsplit('/').next().unwrap());
    symlink(&key, &disguised).unwrap();
    let (key, disguised) = (key.to_str().unwrap(), disguised.to_str().unwrap());
    let url = format!("file://{key}");
    for path in [
        key,
        &url,
        disguised,
        "~/.ssh/id_key",
        "~/.ssh/id_kez",
        "@~/.ssh/id_key",
        "../work-too/id_key",
        "src/../../home/.ssh",
        "file-link",
        "folder-link/id_key",
        "folder-link/id_kez",
        "/no/such/file",
        "..",
    ] {
        for (tool, arguments) in [
            ("read", json!({ "path": path })),
            ("grep", json!({ "pattern": "words", "path": path })),
            ("find", json!({ "pattern": "*", "path": path })),
        ] {
            let refusal = client.call(tool, arguments, true);
            assert!(
                refusal.contains(REFUSAL) && !refusal.contains("Nearest"),
                "{tool} {path}: {refusal}"
            );
        }
    }
    for (tool, arguments) in [
        ("grep", json!({ "pattern": "hidden", "glob": "folder-link/*" })),
        ("find", json!({ "pattern": "folder-link/*" })),
    ] {
        let shown = client.call(tool, arguments, false);
        assert!(!shown.contains("id_key") && shown.contains("`bash`"), "{shown}");
    }
    assert_eq!(client.call("read", json!({ "path": "inner-link/own" }), false), "own words\n");
    assert_eq!(client.call("read", json!({ "path": "../work/src/own" }), false), "own words\n");
    assert!(client.call("read", json!({ "path": spill, "limit": 1 }), false).starts_with("1\n"));
    std::fs::remove_file(spill).unwrap();
    assert!(client.call("read", json!({ "path": spill }), true).contains("has expired"));
    assert_eq!(world.tailcap(&["read", key]).text, "hidden words\n");

    let (_daemon, socket) = world.daemon(&[]);
    let mut routed = Client::start(&world, "", &["--socket", &socket]);
    assert!(routed.call("read", json!({ "path": key }), true).contains(REFUSAL));
}

#[test]
fn the_home_is_reached_only_where_the_user_allows_it() {
    let world = World::new();
    world.write("../home/.netrc", "hidden\n");
    world.write("../home/notes/today", "allowed\n");
    world.configure("read_paths = ['~/notes']");
    let mut in_home = Client::of(world.command(&["mcp"]).current_dir(world.path("home")), "");
    let mut in_root = started_at_home(&world);
    call_answering(
        &mut in_root,
        "find",
        json!({ "pattern": "*" }),
        with_root(world.path("work").to_str().unwrap()),
    );
    for client in [&mut in_home, &mut in_root] {
        assert!(client.call("read", json!({ "path": "~/.netrc" }), true).contains(REFUSAL));
        assert_eq!(client.call("read", json!({ "path": "~/notes/today" }), false), "allowed\n");
    }
}

#[test]
fn two_projects_never_share_a_session_by_its_name() {
    let world = World::new();
    let roots =
        ["one", "two"].map(|name| world.write(&format!("{name}/file"), "").with_file_name(""));
    let mut clients =
        roots.each_ref().map(|root| Client::of(world.command(&["mcp"]).current_dir(root), ""));
    let pwd = json!({ "action": "exec", "name": "dev", "command": "echo $PWD/" });
    assert!(clients[0].session(pwd.clone()).contains("/one/\n"));
    let refusal = clients[1].call("session", json!({ "action": "stop", "name": "dev" }), true);
    assert!(refusal.contains("there is no session dev"), "{refusal}");
    assert!(clients[1].session(pwd.clone()).contains("/two/\n"));
    for (client, root) in clients.iter_mut().zip(&roots) {
        assert_eq!(client.session(pwd.clone()), format!("{}\n", root.display()));
    }
}
