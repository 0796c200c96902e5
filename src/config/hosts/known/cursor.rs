//! Cursor, both the editor and its command-line agent.

use super::parts::*;

pub const HOST: KnownHost = KnownHost {
    name: "cursor",
    programs: &["cursor", "cursor-agent"],
    variable: "CURSOR_AGENT=1",
    client_names: &["cursor-vscode"],
    shell_caps: Caps::bytes(19_000),
    mcp_caps: Caps::bytes(39_000),
    mcp: McpSetup {
        locations: &[at(Home, &[".cursor/mcp.json"])],
        defaults: &[("type", Text("stdio"))],
        expands: &["${"],
        caution: "MCP commands run outside Cursor's own sandbox, and its command allowlist does \
                  not cover them.",
        ..MCP_SERVERS
    },
    instructions: InstructionFiles {
        header: "---\nalwaysApply: true\n---\n",
        ..first_of(&[at(Home, &[".cursor/rules/tailcap.mdc"])])
    },
    ..PLAIN
};
