//! Zed, with its own agent.

use super::parts::*;

/// On macOS, Zed ignores `XDG_CONFIG_HOME`.
const fn in_config(files: &'static [&'static str]) -> [Location; 2] {
    [at(UnderMacHome(".config"), files), at(Config, files)]
}

const INSTRUCTIONS: &[Location] = &in_config(&["zed/AGENTS.md"]);

pub const HOST: KnownHost = KnownHost {
    name: "zed",
    programs: &["zed", "zeditor"],
    client_names: &["Zed"],
    shell_caps: Caps::bytes(16_000),
    // Zed has no known cap on an MCP result, so this is what it allows its own terminal tool.
    mcp_caps: Caps::bytes(16_000),
    mcp: McpSetup {
        locations: &in_config(&["zed/settings.json"]),
        servers: "context_servers",
        caution: "Zed's sandbox and permission rules for its terminal tool do not cover MCP commands.",
        ..MCP_SERVERS
    },
    instructions: first_of(INSTRUCTIONS),
    ..PLAIN
};
