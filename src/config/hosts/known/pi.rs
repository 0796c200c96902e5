//! Pi.

use super::parts::*;

/// `AGENTS.md` is repeated at the end because it is the one to create.
const PI_INSTRUCTIONS: &[&str] =
    &["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD", "AGENTS.md"];

const SERVERS: &[Location] =
    &[at(Variable("PI_CODING_AGENT_DIR"), &["mcp.json"]), at(Home, &[".pi/agent/mcp.json"])];

pub const HOST: KnownHost = KnownHost {
    name: "pi",
    programs: &["pi"],
    variable: "AI_AGENT=pi",
    client_names: &["pi"],
    shell_caps: LINES_AND_BYTES,
    mcp_caps: Caps::bytes(20_000),
    shell: Some(ShellSetup {
        locations: &[
            at(Variable("PI_CODING_AGENT_DIR"), &["settings.json"]),
            at(Home, &[".pi/agent/settings.json"]),
        ],
        entrance: Entrance::Setting { table: &[], key: "shellPath", own_sandbox: None },
        expands: &[],
        why_only_local: None,
    }),
    mcp: McpSetup {
        locations: SERVERS,
        // Without `exposure`, Pi offers the tools only to scripts.
        entry: &[("command", Program), ("args", Arguments), ("exposure", Text("direct"))],
        timeout: minutes(1),
        timeout_settings: &[(Key(&["mcpServers", "tailcap", "timeout"]), SECOND)],
        caution: "Pi has no sandbox of its own, and extensions that guard its bash tool do not see \
                  MCP commands.",
        ..MCP_SERVERS
    },
    instructions: first_of(&[
        at(Variable("PI_CODING_AGENT_DIR"), PI_INSTRUCTIONS),
        at(UnderHome(".pi/agent"), PI_INSTRUCTIONS),
    ]),
    cap_files: &[Layer::User(SERVERS)],
    ..PLAIN
};
