//! opencode.

use super::parts::*;

const OPENCODE_FILES: &[Location] = &[
    at(Variable("OPENCODE_CONFIG_DIR"), &["opencode.jsonc", "opencode.json"]),
    at(Variable("OPENCODE_CONFIG"), &[]),
    at(Config, &["opencode/opencode.jsonc", "opencode/opencode.json"]),
];

pub const HOST: KnownHost = KnownHost {
    name: "opencode",
    programs: &["opencode"],
    variable: "OPENCODE=1",
    client_names: &["opencode"],
    shell_caps: LINES_AND_BYTES,
    mcp_caps: LINES_AND_BYTES,
    readable: Some(Readable {
        root: || Some(std::env::temp_dir().join("opencode")),
        part: Part::All,
    }),
    hides_status: true,
    shell: Some(ShellSetup {
        locations: OPENCODE_FILES,
        entrance: Entrance::Setting { table: &[], key: "shell", own_sandbox: None },
        expands: &["{env:", "{file:"],
        why_only_local: None,
    }),
    mcp: McpSetup {
        locations: OPENCODE_FILES,
        servers: "mcp",
        entry: &[("command", ProgramAndArguments), ("type", Text("local"))],
        expands: &["{env:", "{file:"],
        timeout: minutes(1),
        timeout_settings: &[
            (Key(&["experimental", "mcp_timeout"]), MILLISECOND),
            (Key(&["mcp", "tailcap", "timeout"]), MILLISECOND),
        ],
        caution: "opencode has no sandbox of its own, and its bash permission rules do not cover \
                  MCP commands.",
        ..MCP_SERVERS
    },
    instructions: InstructionFiles {
        borrowed: Some(BorrowedFile {
            location: at(Home, &[".claude/CLAUDE.md"]),
            disabled_by: &["OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT"],
        }),
        ..first_of(&[
            at(Variable("OPENCODE_CONFIG_DIR"), &["AGENTS.md"]),
            at(Config, &["opencode/AGENTS.md"]),
        ])
    },
    cap_files: &[
        Layer::User(&[at(
            Config,
            &["opencode/opencode.jsonc", "opencode/opencode.json", "opencode/config.json"],
        )]),
        Layer::User(&[at(Variable("OPENCODE_CONFIG"), &[])]),
        Layer::Project(Reach::Repository, &["opencode.jsonc", "opencode.json"]),
        Layer::Project(Reach::Repository, &[".opencode/opencode.jsonc", ".opencode/opencode.json"]),
        Layer::User(&[at(Variable("OPENCODE_CONFIG_DIR"), &["opencode.jsonc", "opencode.json"])]),
        Layer::Inline("OPENCODE_CONFIG_CONTENT"),
    ],
    cap_settings: &[
        setting(Key(&["tool_output", "max_bytes"]), ALL_BYTES),
        setting(
            Key(&["tool_output", "max_lines"]),
            &[(Slot::SHELL_LINES, lines_under), (Slot::MCP_LINES, lines_under)],
        ),
    ],
    ..PLAIN
};
