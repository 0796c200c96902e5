//! Qwen Code.

use super::parts::*;

const SETTINGS: &[Location] =
    &[at(Variable("QWEN_HOME"), &["settings.json"]), at(Home, &[".qwen/settings.json"])];

pub const HOST: KnownHost = KnownHost {
    name: "qwen-code",
    aliases: &["qwen"],
    programs: &["qwen"],
    variable: "QWEN_CODE=1",
    client_names: &["qwen-cli-mcp-client-tailcap"],
    shell_caps: Caps { max_lines: Some(990), ..Caps::bytes(24_000) },
    mcp_caps: Caps::bytes(24_000),
    cap_files: &[Layer::User(SETTINGS), Layer::Project(Reach::Here, &[".qwen/settings.json"])],
    cap_settings: &[
        switchable(Key(&["tools", "truncateToolOutputThreshold"]), ALL_BYTES),
        switchable(Key(&["tools", "truncateToolOutputLines"]), &[(Slot::SHELL_LINES, lines_under)]),
    ],
    readable: Some(Readable { root: || directory_of(SETTINGS), part: Part::Named("tmp") }),
    mcp: McpSetup {
        locations: SETTINGS,
        // Without `alwaysLoadTools`, Qwen Code hides the tools until the model searches for them.
        defaults: &[("alwaysLoadTools", True)],
        expands: &["$"],
        timeout: minutes(10),
        timeout_settings: &[(Key(&["mcpServers", "tailcap", "timeout"]), MILLISECOND)],
        caution: "Qwen Code's rules for shell commands do not cover MCP commands.",
        ..MCP_SERVERS
    },
    instructions: first_of(&[
        at(Variable("QWEN_HOME"), &["QWEN.md"]),
        at(Home, &[".qwen/QWEN.md"]),
    ]),
    ..PLAIN
};
