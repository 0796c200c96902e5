//! goose. It takes its shell only from the variable `GOOSE_SHELL`, which setup has no place to set.

use super::parts::*;

const SETTINGS: &[Location] =
    &[at(Variable("GOOSE_PATH_ROOT"), &["config/config.yaml"]), at(Config, &["goose/config.yaml"])];

const RESPONSE_SIZE: &[Effect] =
    &[(Slot::SHELL_BYTES, |chars| bytes_under(chars.min(50_000))), (Slot::MCP_BYTES, bytes_under)];

pub const HOST: KnownHost = KnownHost {
    name: "goose",
    programs: &["goose"],
    variable: "AGENT_SESSION_ID",
    client_names: &["goose-cli", "goose-desktop", "goose"],
    shell_caps: Caps { max_lines: Some(1990), ..Caps::bytes(49_000) },
    mcp_caps: Caps::bytes(199_000),
    cap_files: &[Layer::User(SETTINGS)],
    cap_settings: &[
        setting(Key(&["GOOSE_MAX_TOOL_RESPONSE_SIZE"]), RESPONSE_SIZE),
        setting(Source::Variable("GOOSE_MAX_TOOL_RESPONSE_SIZE"), RESPONSE_SIZE),
    ],
    format: Format::Yaml,
    mcp: McpSetup {
        locations: SETTINGS,
        servers: "extensions",
        entry: &[("cmd", Program), ("args", Arguments), ("type", Text("stdio")), ("enabled", True)],
        defaults: &[
            ("name", Text("tailcap")),
            ("description", Text("A shell with bounded output")),
        ],
        timeout: minutes(5),
        timeout_settings: &[(Key(&["extensions", "tailcap", "timeout"]), SECOND)],
        caution: "goose's permissions for its own shell tool do not cover MCP commands.",
        ..MCP_SERVERS
    },
    instructions: first_of(&[
        at(Variable("GOOSE_PATH_ROOT"), &["config/.goosehints"]),
        at(Config, &["goose/.goosehints"]),
    ]),
    ..PLAIN
};
