//! GitHub Copilot CLI.

use super::parts::*;

const SERVERS: &[Location] =
    &[at(Variable("COPILOT_HOME"), &["mcp-config.json"]), at(Home, &[".copilot/mcp-config.json"])];

pub const HOST: KnownHost = KnownHost {
    name: "copilot-cli",
    aliases: &["copilot"],
    programs: &["copilot"],
    variable: "COPILOT_CLI=1",
    client_names: &["copilot-cli"],
    shell_caps: Caps::bytes(20_000),
    mcp_caps: Caps::bytes(20_000),
    cap_files: &[Layer::User(SERVERS)],
    cap_settings: &[setting(Source::Variable("COPILOT_LARGE_OUTPUT_THRESHOLD_BYTES"), ALL_BYTES)],
    shell: Some(ShellSetup {
        locations: &[
            at(Variable("COPILOT_HOME"), &["hooks/tailcap.json"]),
            at(Home, &[".copilot/hooks/tailcap.json"]),
        ],
        entrance: Entrance::Hook,
        expands: &[],
        why_only_local: Some("runs its commands itself, and gives tailcap only their output"),
    }),
    mcp: McpSetup {
        locations: SERVERS,
        defaults: &[("type", Text("local")), ("tools", List(&["*"]))],
        expands: &["$"],
        // It waits at least this long.
        timeout: minutes(5),
        timeout_settings: &[(Key(&["mcpServers", "tailcap", "timeout"]), MILLISECOND)],
        caution: "Copilot CLI's shell(...) rules and its checks on paths do not cover MCP commands.",
        ..MCP_SERVERS
    },
    instructions: first_of(&[
        at(Variable("COPILOT_HOME"), &["copilot-instructions.md"]),
        at(Home, &[".copilot/copilot-instructions.md"]),
    ]),
    ..PLAIN
};
