//! What the MCP server gets from its host: variables, and a directory to work in.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use super::{CODEX, GEMINI, Settings};
use crate::mcp_client::Client;
use crate::support::{Run, World};

fn codex_variables(world: &World) -> Vec<toml::Value> {
    let settings: toml::Table = world.text(CODEX).parse().unwrap();
    settings["mcp_servers"]["tailcap"]["env_vars"].as_array().unwrap().clone()
}

#[test]
fn codex_passes_the_terminals_variables_and_those_that_the_user_listed() {
    for list in [
        "['MINE']",
        "[\n  'MINE', # why\n]",
        "[\n  'MINE' # why\n]",
        "['MINE', { name = 'FAR', source = 'remote' }]",
    ] {
        let world = World::new();
        let before = format!("[mcp_servers.tailcap]\ncommand = 'tailcap'\nenv_vars = {list}\n");
        world.put(CODEX, &before);
        world.setup("codex --via mcp --write").says(0, "Done");
        let names = codex_variables(&world);
        for name in
            ["MINE", "SSH_AUTH_SOCK", "https_proxy", "NO_PROXY", "VIRTUAL_ENV", "CODEX_HOME"]
        {
            assert!(names.contains(&name.into()), "{name}");
        }
        assert!(
            ["# why", "source = 'remote'"]
                .iter()
                .all(|it| world.text(CODEX).contains(it) == list.contains(it))
        );
        world.setup("codex --undo").says(0, "Done");
        assert_eq!(world.text(CODEX), before);
    }
}

#[test]
fn a_second_setup_keeps_a_variable_that_the_user_added() {
    let world = World::new();
    world.setup("codex --via mcp --write").says(0, "Done");
    let file = world.home(CODEX);
    fs::write(
        &file,
        fs::read_to_string(&file).unwrap().replace("env_vars = [", "env_vars = [\"MINE\", "),
    )
    .unwrap();
    world.setup("codex --via mcp --write").says(0, "Nothing was changed");
    world.setup("codex --write --sandbox work --env KEY").says(0, "Done");
    assert!(["MINE", "KEY"].iter().all(|&name| codex_variables(&world).contains(&name.into())));
}

#[test]
fn gemini_is_asked_for_what_it_withholds_and_the_users_values_stay() {
    let world = World::new();
    let before = r#"{"mcpServers": {"tailcap": {"command": "x", "env": {"HTTP_PROXY": "mine"}}}}"#;
    world.put(GEMINI, before);
    world.setup("gemini-cli --write").says(0, "only in a folder that you have told it to trust");
    world.tailcap(&["doctor"]).says(0, "only in a folder that you have told it to trust");
    let env = world.value(GEMINI, "/mcpServers/tailcap/env");
    assert_eq!(
        (&env["SSH_AUTH_SOCK"], &env["HTTP_PROXY"]),
        (&json!("$SSH_AUTH_SOCK"), &json!("mine"))
    );
    world.setup("gemini-cli --undo").says(0, "Done");
    assert_eq!(world.text(GEMINI), before);
}

#[test]
fn what_gemini_puts_for_an_unset_variable_does_not_reach_a_command() {
    let world = World::new();
    let mut server = world.command(&["mcp", "--host", "gemini-cli"]);
    server
        .env("https_proxy", "")
        .env("SSL_CERT_FILE", "$SSL_CERT_FILE")
        .env("SSH_AUTH_SOCK", "/s")
        .env("OWN", "");
    let reply = Client::of(&mut server, "")
        .bash("echo ${https_proxy-a} ${SSL_CERT_FILE-b} $SSH_AUTH_SOCK ${OWN-c}");
    assert_eq!(reply, "a b /s\n");
}

#[test]
fn commands_run_in_the_clients_root_unless_the_server_is_already_in_one() {
    let world = World::new();
    let [work, odd] = [world.write("f", ""), world.write("../é x/f", "")]
        .map(|file| file.parent().unwrap().canonicalize().unwrap());
    let uri =
        |path: &std::path::Path| format!("file://{}", path.display()).replace("é x", "%C3%A9%20x");
    let mut client = Client::offering(
        &mut world.command(&["mcp"]),
        "",
        json!({ "roots": { "listChanged": true } }),
    );
    for (roots, wanted) in [
        (vec![uri(&odd), uri(&work)], &work),
        (vec!["https://example.org/".to_owned(), "file:///missing".to_owned(), uri(&odd)], &odd),
        (vec![], &odd),
    ] {
        let call = client
            .begin("tools/call", json!({ "name": "bash", "arguments": { "command": "pwd -P" } }));
        let asked = client.next_where(|message| message["method"] == "roots/list");
        let roots: Vec<_> = roots.iter().map(|uri| json!({ "uri": uri })).collect();
        client.send(json!({ "id": asked["id"], "result": { "roots": roots } }));
        let answer = client.next_where(|message| message["id"] == call);
        assert_eq!(answer["result"]["content"][0]["text"], format!("{}\n", wanted.display()));
        client.send(json!({ "method": "notifications/roots/list_changed" }));
        client.ask("ping", json!({}));
    }
    // This time the client never answers.
    assert_eq!(client.bash("echo still"), "still\n");
}

#[test]
fn gemini_gets_a_structured_result_only_where_it_would_make_a_wrong_one() {
    let world = World::new();
    for (host, text, structured) in [
        ("gemini-cli", "7", json!({})),
        ("gemini-cli", "[1]", json!({})),
        ("gemini-cli", "7 files", json!(null)),
        ("codex", "7", json!(null)),
    ] {
        let call = json!({ "name": "bash", "arguments": { "command": format!("echo '{text}'") } });
        let result = Client::start(&world, "", &["--host", host]).ask("tools/call", call);
        assert_eq!(result["content"][0]["text"], format!("{text}\n"));
        assert_eq!(result["structuredContent"], structured, "{host} {text}");
    }
}

#[test]
fn a_client_may_leave_before_it_has_begun() {
    let world = World::new();
    let discover = json!({ "jsonrpc": "2.0", "id": 1, "method": "server/discover", "params": {} });
    world.command(&["mcp"]).fed(format!("{discover}\n")).says(0, "\"id\":1");
    world.command(&["mcp"]).stdin(Stdio::null()).ran().is(0, "");
}

#[test]
fn a_call_waits_as_long_as_its_host_allows() {
    let world = World::new();
    let wait_of = |flags: &[&str]| {
        let mut client = crate::mcp_client::Client::start(&world, "unknown", flags);
        let description =
            client.ask("tools/list", json!({}))["tools"][0]["description"].to_string();
        description.split_once("still runs after ").unwrap().1.split_once(',').unwrap().0.to_owned()
    };
    assert_eq!(wait_of(&[]), "45s");
    assert_eq!(wait_of(&["--host", "codex", "--reply-after", "7"]), "7s");
    for (host, wait) in [("codex", "290s"), ("gemini", "590s"), ("claude", "600s"), ("pi", "50s")] {
        assert_eq!(wait_of(&["--host", host]), wait);
    }
    world.put(super::CODEX, "[mcp_servers.tailcap]\ntool_timeout_sec = 20.0\n");
    world.put(super::GEMINI, r#"{"mcpServers": {"tailcap": {"timeout": 120000}}}"#);
    assert_eq!(wait_of(&["--host", "codex"]), "15s");
    assert_eq!(wait_of(&["--host", "gemini"]), "110s");
}
