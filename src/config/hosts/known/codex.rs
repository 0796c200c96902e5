//! Codex.

use super::parts::*;

const SETTINGS: &[Location] =
    &[at(Variable("CODEX_HOME"), &["config.toml"]), at(Home, &[".codex/config.toml"])];

const CODEX_INSTRUCTIONS: &[&str] = &["AGENTS.override.md", "AGENTS.md"];

pub const HOST: KnownHost = KnownHost {
    name: "codex",
    programs: &["codex"],
    variable: "CODEX_THREAD_ID",
    client_names: &["codex-mcp-client"],
    // Codex allows 40,000 bytes to the models that it knows, but does not say which model is
    // running.
    shell_caps: Caps::bytes(9500),
    mcp_caps: Caps::bytes(11_500),
    probe: Some(Probe {
        matches: |script, is_login| is_login && script.contains("# Snapshot file"),
        sets_variable: false,
    }),
    raised_cap: Some(("tool_output_token_limit", 10_000)),
    format: Format::Toml,
    shell: Some(ShellSetup {
        locations: SETTINGS,
        entrance: Entrance::StartUpFile,
        // It is bash that expands these, in BASH_ENV.
        expands: &["$", "`", "\\", "\""],
        why_only_local: Some(
            "runs its shell in a sandbox of its own, from which no socket can be reached",
        ),
    }),
    mcp: McpSetup {
        locations: SETTINGS,
        servers: "mcp_servers",
        variables: Passing::ByName { key: "env_vars", own: &["CODEX_HOME"] },
        timeout: minutes(5),
        timeout_settings: &[(Key(&["mcp_servers", "tailcap", "tool_timeout_sec"]), SECOND)],
        caution: "MCP commands run outside Codex's own sandbox, whatever its sandbox_mode says.",
        ..MCP_SERVERS
    },
    instructions: InstructionFiles {
        skips_empty: true,
        ..first_of(&[
            at(Variable("CODEX_HOME"), CODEX_INSTRUCTIONS),
            at(UnderHome(".codex"), CODEX_INSTRUCTIONS),
        ])
    },
    cap_files: &[Layer::User(SETTINGS), Layer::Project(Reach::IfTrusted, &[".codex/config.toml"])],
    cap_settings: &[setting(
        Key(&["tool_output_token_limit"]),
        &[
            // Codex counts four bytes to a token. Most models call tools from a script, which gets
            // at most 10,000 tokens whatever the setting, and may print the result as JSON, with
            // its escapes.
            (Slot::SHELL_BYTES, |tokens| bytes_under(tokens.min(10_000) * 4)),
            (Slot::MCP_BYTES, |tokens| bytes_under(tokens.min(10_000) * 37 / 10)),
        ],
    )],
    ..PLAIN
};
