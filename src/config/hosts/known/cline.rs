//! Cline.

use super::parts::*;

pub const HOST: KnownHost = KnownHost {
    name: "cline",
    programs: &["cline"],
    client_names: &["@cline/core", "Cline"],
    shell_caps: Caps::bytes(47_000),
    // Cline allows 8000 characters, and counts them in JSON, where a newline, a tab or a quote
    // takes two.
    mcp_caps: Caps { max_lines: Some(500), ..Caps::bytes(6000) },
    cap_settings: &[setting(
        Source::Variable("CLINE_MESSAGE_BUILDER_MAX_TOOL_RESULT_CHARS"),
        &[
            (Slot::MCP_BYTES, |chars| bytes_under(chars / 5 * 4)),
            (Slot::MCP_LINES, |chars| lines_under(chars / 16)),
        ],
    )],
    mcp: McpSetup {
        locations: &[
            at(Variable("CLINE_MCP_SETTINGS_PATH"), &[]),
            at(Variable("CLINE_DATA_DIR"), &["settings/cline_mcp_settings.json"]),
            at(Variable("CLINE_DIR"), &["data/settings/cline_mcp_settings.json"]),
            at(UnderHome(".cline"), &["data/settings/cline_mcp_settings.json"]),
        ],
        caution: "Cline's rules and approvals for shell commands do not cover MCP commands.",
        ..MCP_SERVERS
    },
    instructions: first_of(&[
        at(Variable("CLINE_DIR"), &["rules/tailcap.md"]),
        at(Home, &[".cline/rules/tailcap.md"]),
    ]),
    ..PLAIN
};
