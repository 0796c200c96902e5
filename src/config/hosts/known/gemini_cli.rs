//! Gemini CLI.

use super::parts::*;

const SETTINGS: &[Location] = &[
    at(Variable("GEMINI_CLI_HOME"), &[".gemini/settings.json"]),
    at(Home, &[".gemini/settings.json"]),
];

/// Gemini CLI keeps from a server each variable with `AUTH` or `CERT` in its name, or a password in
/// its URL.
const WITHHELD: &[&[&str]] = &[
    &[
        "SSH_AUTH_SOCK",
        "GIT_AUTHOR_NAME",
        "GIT_AUTHOR_EMAIL",
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
        "NODE_EXTRA_CA_CERTS",
    ],
    variables::PROXIES,
];

pub const HOST: KnownHost = KnownHost {
    name: "gemini-cli",
    aliases: &["gemini"],
    programs: &["gemini"],
    variable: "GEMINI_CLI=1",
    client_names: &["gemini-cli-mcp-client"],
    shell_caps: Caps::bytes(39_000),
    mcp_caps: Caps::bytes(39_000),
    readable: Some(Readable {
        root: || Some(directory_of(SETTINGS)?.join("tmp")),
        part: Part::OfProject(project_in),
    }),
    mcp: McpSetup {
        locations: SETTINGS,
        expands: &["$"],
        timeout: minutes(10),
        timeout_settings: &[(Key(&["mcpServers", "tailcap", "timeout"]), MILLISECOND)],
        caution: "MCP commands run outside Gemini CLI's own sandbox for tools, and its shell rules \
                  do not cover them.",
        variables: Passing::ByReference { table: "env", names: WITHHELD },
        parses_text: true,
        reminder: Some(
            "Gemini CLI starts MCP servers only in a folder that you have told it to trust.",
        ),
        ..MCP_SERVERS
    },
    instructions: first_of(&[
        at(Variable("GEMINI_CLI_HOME"), &[".gemini/GEMINI.md"]),
        at(Home, &[".gemini/GEMINI.md"]),
    ]),
    cap_files: &[Layer::User(SETTINGS), Layer::Project(Reach::Here, &[".gemini/settings.json"])],
    cap_settings: &[switchable(Key(&["tools", "truncateToolOutputThreshold"]), ALL_BYTES)],
    ..PLAIN
};

/// Gemini CLI names each project's directory in a list beside the root.
fn project_in(root: &Path) -> Option<PathBuf> {
    let list = crate::sys::small_file::read(&root.with_file_name("projects.json"), 1 << 20).ok()?;
    let list: serde_json::Value = serde_json::from_slice(&list).ok()?;
    let here = std::env::current_dir().ok()?;
    let name =
        here.ancestors().find_map(|directory| list["projects"][directory.to_str()?].as_str())?;
    Some(root.join(Path::new(name).file_name()?))
}
