//! Caps that the user has changed in the agent's own settings.

use std::fs;

use serde_json::json;

use super::{CLAUDE, CODEX, GEMINI, GOOSE, OPENCODE, Settings};
use crate::mcp_client::Client;
use crate::support::{Ran, Run, World};

const FLOOD: &str = "seq -f %099g 1000";

fn doctor(world: &World, host: &str) -> Ran {
    world.tailcap(&["doctor", "--host", host])
}

#[test]
fn a_cap_in_the_agents_file_is_fitted_and_doctor_names_it() {
    let gemini = r#"{"tools": {"truncateToolOutputThreshold": 5000}}"#;
    for (host, file, text, key) in [
        (
            "claude-code",
            CLAUDE,
            r#"{"env": {"MAX_MCP_OUTPUT_TOKENS": "2500"}}"#,
            "env.MAX_MCP_OUTPUT_TOKENS",
        ),
        (
            "opencode",
            OPENCODE,
            "\u{feff}{ // mine\r\n\"tool_output\": {\"max_bytes\": 5e3,},}",
            "tool_output.max_bytes",
        ),
        (
            "codex",
            CODEX,
            "\u{feff}tool_output_token_limit = 1_250 # mine\r\n",
            "tool_output_token_limit",
        ),
        ("gemini-cli", GEMINI, gemini, "tools.truncateToolOutputThreshold"),
        ("qwen-code", ".qwen/settings.json", gemini, "tools.truncateToolOutputThreshold"),
        ("goose", GOOSE, "GOOSE_MAX_TOOL_RESPONSE_SIZE: 5000\n", "GOOSE_MAX_TOOL_RESPONSE_SIZE"),
    ] {
        let world = World::new();
        world.put(file, text);
        let reply = Client::start(&world, "", &["--host", host]).bash(FLOOD);
        assert!((4000..5000).contains(&reply.len()), "{host}: {}", reply.len());
        doctor(&world, host)
            .says(0, &format!("reply limit: from `{key}` in {}", world.home(file).display()));
    }
}

#[test]
fn claude_codes_variable_lowers_its_caps_and_only_its_key_raises_one() {
    let world = World::new();
    let run = |length, arguments: &[&str]| {
        world.command(arguments).env("CLAUDECODE", "1").env("BASH_MAX_OUTPUT_LENGTH", length).ran()
    };
    run("5000", &["-c", FLOOD]).says(0, "claude-code 4750B reply limit");
    run("5000", &["-c", &format!("{FLOOD}; false")]).says(1, "claude-code 4750B reply limit");
    run("5000", &["doctor"]).says(0, "4750B reply limit: from BASH_MAX_OUTPUT_LENGTH");
    run("5000", &["describe"]).says(0, "is at most 4750B");
    for ignored in ["90000", "0", "-5", "many", "1e999"] {
        run(ignored, &["-c", FLOOD]).says(0, "claude-code 29000B reply limit");
    }
    assert!(run("1", &["-c", FLOOD]).text.len() <= 150);
    world.put(CLAUDE, r#"{"bashOutputMaxChars": 40000}"#);
    run("5000", &["-c", FLOOD]).says(0, "claude-code 39000B reply limit");
    run("5000", &["-c", &format!("{FLOOD}; false")]).says(1, "claude-code 9500B reply limit");
}

#[test]
fn the_nearest_project_file_wins_but_stays_out_of_the_instructions() {
    let world = World::new();
    world.put(OPENCODE, r#"{"tool_output": {"max_lines": 100, "max_bytes": 10000}}"#);
    world.write("opencode.json", r#"{"tool_output": {"max_lines": 300}}"#);
    let inner = world.write("inner/file", "").with_file_name("");
    let run = || world.command(&["doctor", "--host", "opencode"]).current_dir(&inner).ran();
    run().says(0, "opencode 290 line reply limit").says(0, "opencode 9500B reply limit");
    world.setup("opencode --instructions").says(0, "is at most 95 lines, 9500B");
    fs::create_dir(inner.join(".git")).unwrap();
    run().says(0, "opencode 95 line reply limit");
}

#[test]
fn a_project_that_codex_may_not_trust_can_only_lower_its_cap() {
    let world = World::new();
    world.write(".codex/config.toml", "tool_output_token_limit = 9000");
    doctor(&world, "codex").says(0, "11500B reply limit: from the built-in profile");
    world.put(CODEX, "tool_output_token_limit = 50000");
    doctor(&world, "codex").says(0, "/work/.codex/config.toml");
    world.write(".codex/config.toml", "");
    doctor(&world, "codex").says(0, "36000B reply limit: from `tool_output_token_limit`");
}

#[test]
fn a_cap_can_be_off_and_the_smaller_of_two_holds() {
    let world = World::new();
    world.put(GEMINI, r#"{"tools": {"truncateToolOutputThreshold": -1}}"#);
    doctor(&world, "gemini")
        .says(0, "50KB limit: the default; it comes before the cap of gemini-cli, from `tools.");
    world.configure("[hosts.gemini-cli]\nmax_bytes = 8000\n");
    doctor(&world, "gemini").says(0, "8000B reply limit: from `hosts.gemini-cli`");
    world.put(GEMINI, r#"{"tools": {"truncateToolOutputThreshold": 2000}}"#);
    assert!(!doctor(&world, "gemini").says(0, "1900B reply limit").text.contains("8000B"));
}

#[test]
fn settings_that_cannot_be_read_stop_no_command() {
    let world = World::new();
    let file = world.put(GEMINI, r#"{"tools": {"truncateToolOutputThreshold": "#);
    world.tailcap(&["--host", "gemini", "-c", FLOOD]).says(0, "39000B reply limit");
    fs::remove_file(&file).unwrap();
    nix::unistd::mkfifo(&file, nix::sys::stat::Mode::S_IRWXU).unwrap();
    world.tailcap(&["--host", "gemini", "-c", FLOOD]).says(0, "39000B reply limit");
}

#[test]
fn each_tool_tells_claude_code_its_longest_result() {
    let world = World::new();
    for (client, meta) in
        [("claude-code", json!({ "anthropic/maxResultSizeChars": 48_000 })), ("pi", json!(null))]
    {
        let listed = Client::start(&world, client, &[]).ask("tools/list", json!({}));
        assert!(
            listed["tools"].as_array().unwrap().iter().all(|tool| tool["_meta"] == meta),
            "{listed}"
        );
    }
}
