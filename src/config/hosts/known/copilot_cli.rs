//! GitHub Copilot CLI.

use super::parts::*;

pub const HOST: KnownHost = KnownHost {
    name: "copilot-cli",
    aliases: &["copilot"],
    programs: &["copilot"],
    variable: "COPILOT_CLI=1",
    client_names: &["copilot-cli"],
    shell_caps: Caps::bytes(20_000),
    mcp_caps: Caps::bytes(20_000),
    cap_settings: &[setting(Source::Variable("COPILOT_LARGE_OUTPUT_THRESHOLD_BYTES"), ALL_BYTES)],
    mcp: McpSetup {
        locations: &[
            at(Variable("COPILOT_HOME"), &["mcp-config.json"]),
            at(Home, &[".copilot/mcp-config.json"]),
        ],
        defaults: &[("type", Text("local")), ("tools", List(&["*"]))],
        expands: &["$"],
        caution: "Copilot CLI's shell(...) rules and its checks on paths do not cover MCP commands.",
        ..MCP_SERVERS
    },
    instructions: first_of(&[
        at(Variable("COPILOT_HOME"), &["copilot-instructions.md"]),
        at(Home, &[".copilot/copilot-instructions.md"]),
    ]),
    ..PLAIN
};
