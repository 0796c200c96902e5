//! Crush.

use super::parts::*;

pub const HOST: KnownHost = KnownHost {
    name: "crush",
    programs: &["crush"],
    variable: "CRUSH=1",
    client_names: &["crush"],
    shell_caps: Caps::bytes(29_000),
    // Crush does not cut an MCP result, so this is what it allows its own shell tool.
    mcp_caps: Caps::bytes(29_000),
    mcp: McpSetup {
        locations: &[
            at(Variable("CRUSH_GLOBAL_CONFIG"), &["crush.json"]),
            at(Config, &["crush/crush.json"]),
        ],
        servers: "mcp",
        entry: &[("command", Program), ("args", Arguments), ("type", Text("stdio"))],
        expands: &["$", "`"],
        // It waits at least this long.
        timeout: minutes(5),
        caution: "Crush's list of banned commands does not cover MCP commands.",
        ..MCP_SERVERS
    },
    instructions: first_of(&[
        at(Variable("CRUSH_GLOBAL_CONFIG"), &["CRUSH.md"]),
        at(Config, &["crush/CRUSH.md"]),
    ]),
    ..PLAIN
};
