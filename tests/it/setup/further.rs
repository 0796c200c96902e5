//! The MCP route of further agents, each in its own files.

use serde_json::json;

use super::{GOOSE, Settings};
use crate::mcp_client::Client;
use crate::support::{Run, World};

fn vscode(file: &str) -> String {
    let base = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    format!("{base}/Code/User/{file}")
}

/// Each agent that keeps JSON, with its file and its table of servers.
fn in_json() -> [(&'static str, String, &'static str); 7] {
    [
        ("copilot-cli", ".copilot/mcp-config.json".into(), "mcpServers"),
        ("qwen-code", ".qwen/settings.json".into(), "mcpServers"),
        ("crush", ".config/crush/crush.json".into(), "mcp"),
        ("cline", ".cline/data/settings/cline_mcp_settings.json".into(), "mcpServers"),
        ("cursor", ".cursor/mcp.json".into(), "mcpServers"),
        ("vscode", vscode("mcp.json"), "servers"),
        ("zed", ".config/zed/settings.json".into(), "context_servers"),
    ]
}

#[test]
fn each_gets_a_server_and_the_preset_and_loses_them_again() {
    for (host, file, servers) in in_json() {
        let world = World::new();
        world.setup(&format!("{host} --via mcp --write")).says(0, "Done");
        let entry = world.value(&file, &format!("/{servers}/tailcap"));
        assert_eq!(
            (&entry["command"], &entry["args"]),
            (&json!("BIN/tailcap"), &json!(["mcp", "--host", host]))
        );
        world.setup(&format!("{host} --via mcp --write")).says(0, "Nothing was changed");
        let doctor = world.tailcap(&["doctor", "--host", host]);
        doctor.says(0, &format!("ok   agent   {host} via mcp")).says(0, "Preset: agent");
        world.tailcap(&["describe", "--host", host]).says(0, "comes back as a digest");
        world.setup(&format!("{host} --via shell --sandbox work")).fails(125, "use --via mcp");
        world.setup(&format!("{host} --undo")).says(0, "Done");
        assert!(!world.home(&file).exists() && !world.home(".config/tailcap/config.toml").exists());
    }
}

#[test]
fn a_file_with_a_mark_comments_and_crlf_loses_nothing() {
    for (host, file, servers) in in_json() {
        let world = World::new();
        let (start, end) = (
            format!("\u{feff}// é\r\n{{\r\n\t\"{servers}\": {{\r\n\t\t\"a\": {{}}, // mine\r\n"),
            "\t},\r\n}",
        );
        world.put(&file, &format!("{start}{end}"));
        world.setup(&format!("{host} --via mcp --write")).says(0, "Done");
        let written = world.text(&file);
        assert!(
            written.starts_with(&start)
                && written.ends_with(end)
                && written.contains("BIN/tailcap")
        );
        assert!(!written.replace("\r\n", "").contains('\n'), "{written:?}");
        world.setup(&format!("{host} --undo")).says(0, "Done");
        assert_eq!(world.text(&file), format!("{start}{end}"));
    }
}

#[test]
fn instructions_go_where_each_reads_them() {
    for (host, file, start) in [
        ("copilot-cli", ".copilot/copilot-instructions.md", "<!--"),
        ("qwen-code", ".qwen/QWEN.md", "<!--"),
        ("crush", ".config/crush/CRUSH.md", "<!--"),
        ("cline", ".cline/rules/tailcap.md", "<!--"),
        ("cursor", ".cursor/rules/tailcap.mdc", "---\nalwaysApply: true\n---\n\n<!--"),
        (
            "vscode",
            ".copilot/instructions/tailcap.instructions.md",
            "---\napplyTo: \"**\"\n---\n\n<!--",
        ),
        ("zed", ".config/zed/AGENTS.md", "<!--"),
        ("goose", ".config/goose/.goosehints", "<!--"),
    ] {
        let world = World::new();
        world.setup(&format!("{host} --via mcp --instructions --write")).says(0, "Done");
        let written = world.text(file);
        assert!(
            written.starts_with(start) && written.contains("The MCP server `tailcap`"),
            "{written}"
        );
        world
            .setup(&format!("{host} --via mcp --instructions --write"))
            .says(0, "Nothing was changed");
        world.setup(&format!("{host} --undo")).says(0, "Done");
        assert!(!world.home(file).exists() && !world.home(GOOSE).exists(), "{host}");
    }
}

#[test]
fn each_is_known_by_its_client_name_and_its_variable() {
    let world = World::new();
    for (host, client, variable, cap) in [
        ("copilot-cli", "copilot-cli", Some(("COPILOT_CLI", "1")), 20_480),
        ("qwen-code", "qwen-cli-mcp-client-tailcap", Some(("QWEN_CODE", "1")), 25_000),
        ("crush", "crush", Some(("CRUSH", "1")), 30_000),
        ("cline", "@cline/core", None, 8000),
        ("cursor", "cursor-vscode", Some(("CURSOR_AGENT", "1")), 40_000),
        ("vscode", "Visual Studio Code", Some(("AI_AGENT", "github_copilot_vscode_agent")), 8192),
        ("zed", "Zed", None, 16_384),
    ] {
        let (flood, footer) = ("seq -f %099g 1000", format!("({host} "));
        let reply = Client::start(&world, client, &[]).bash(flood);
        assert!(
            reply.len() < cap && reply.len() > cap / 2 && reply.contains(&footer),
            "{host}: {}",
            reply.len()
        );
        if let Some((name, value)) = variable {
            world.command(&["-c", flood]).env(name, value).ran().says(0, &footer);
        }
    }
    world.command(&["doctor"]).env("AGENT_SESSION_ID", "1").ran().says(0, "Host: goose");
}

#[test]
fn a_second_setup_keeps_the_users_choice_of_tools() {
    let (world, file) = (World::new(), ".copilot/mcp-config.json");
    world.setup("copilot --via mcp --write").says(0, "Done");
    world.put(file, &world.text(file).replace("\"*\"", "\"read\""));
    world.setup("copilot --via mcp --write").says(0, "Done");
    assert_eq!(world.value(file, "/mcpServers/tailcap/tools"), json!(["read"]));
}
