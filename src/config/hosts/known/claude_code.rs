//! Claude Code.

use super::parts::*;

const SETTINGS: &[Location] =
    &[at(Variable("CLAUDE_CONFIG_DIR"), &["settings.json"]), at(Home, &[".claude/settings.json"])];

/// This variable only lowers the caps: a longer output is still moved to a file.
const OUTPUT_LENGTH: &[Effect] = &[
    (Slot::SHELL_BYTES, |chars| bytes_under(chars.min(30_000))),
    (Slot::SHELL_BYTES_ON_FAILURE, |chars| bytes_under(chars.min(10_000))),
];

/// Dense text takes a token for every two characters.
const OUTPUT_TOKENS: &[Effect] =
    &[(Slot::MCP_BYTES, |tokens| bytes_under(tokens.min(250_000) * 2))];

pub const HOST: KnownHost = KnownHost {
    name: "claude-code",
    aliases: &["claude"],
    programs: &["claude"],
    variable: "CLAUDECODE=1",
    client_names: &["claude-code"],
    shell_caps: Caps { max_bytes_on_failure: Some(9500), ..Caps::bytes(29_000) },
    mcp_caps: Caps::bytes(48_000),
    probe: Some(Probe {
        // Claude Code wraps the model's command in a script of its own, so only the start and the
        // end of the script are checked.
        matches: |script, is_login| {
            let snapshot_starts =
                ["\\builtin echo '--- claude-code-snapshot-started", "SNAPSHOT_FILE="];
            let last_command = script.rsplit_once("} && ").map_or(script, |(_, last)| last);
            matches!(last_command, "env" | "env -0")
                || (is_login && snapshot_starts.iter().any(|start| script.starts_with(start)))
        },
        sets_variable: true,
    }),
    shell: Some(ShellSetup {
        locations: SETTINGS,
        table: &["env"],
        key: "CLAUDE_CODE_SHELL",
        expands: &[],
        why_only_local: Some(
            "shares snapshot and directory files with its shell, and a sandbox cannot see them",
        ),
    }),
    mcp: McpSetup {
        locations: &[
            at(Variable("CLAUDE_CONFIG_DIR"), &[".claude.json"]),
            at(Home, &[".claude.json"]),
        ],
        // Without `alwaysLoad`, Claude Code hides the tools until the model searches for them.
        entry: &[("command", Program), ("args", Arguments), ("alwaysLoad", True)],
        expands: &["${"],
        caution: "MCP commands run outside Claude Code's own sandbox, and its Bash(...) permission \
                  rules do not cover them.",
        size_key: Some("anthropic/maxResultSizeChars"),
        ..MCP_SERVERS
    },
    instructions: first_of(&[
        at(Variable("CLAUDE_CONFIG_DIR"), &["CLAUDE.md"]),
        at(Home, &[".claude/CLAUDE.md"]),
    ]),
    cap_files: &[
        Layer::User(SETTINGS),
        Layer::Project(
            Reach::Repository,
            &[".claude/settings.local.json", ".claude/settings.json"],
        ),
    ],
    cap_settings: &[
        setting(Key(&["env", "BASH_MAX_OUTPUT_LENGTH"]), OUTPUT_LENGTH),
        setting(Source::Variable("BASH_MAX_OUTPUT_LENGTH"), OUTPUT_LENGTH),
        setting(
            Key(&["bashOutputMaxChars"]),
            &[
                (Slot::SHELL_BYTES, |chars| bytes_under(chars.clamp(4000, 128_000))),
                (Slot::SHELL_BYTES_ON_FAILURE, |chars| bytes_under(chars.clamp(4000, 10_000))),
            ],
        ),
        setting(Key(&["env", "MAX_MCP_OUTPUT_TOKENS"]), OUTPUT_TOKENS),
        setting(Source::Variable("MAX_MCP_OUTPUT_TOKENS"), OUTPUT_TOKENS),
    ],
    ..PLAIN
};
