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
    readable: Some(Readable { root: temporary_root, part: Part::OfProject(project_in) }),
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
        entrance: Entrance::Setting {
            table: &["env"],
            key: "CLAUDE_CODE_SHELL",
            own_sandbox: Some(&["sandbox", "enabled"]),
        },
        expands: &[],
        why_only_local: None,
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
        timeout: minutes(24 * 60),
        timeout_settings: &[
            (Key(&["env", "MCP_TOOL_TIMEOUT"]), MILLISECOND),
            (Source::Variable("MCP_TOOL_TIMEOUT"), MILLISECOND),
        ],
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

/// Whether `path` is a file in which Claude Code keeps its shell's working directory.
pub fn is_directory_file(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let places = [
        from_variable("CLAUDE_CODE_TMPDIR"),
        Some(std::env::temp_dir()),
        Some("/tmp".into()),
        temporary_root(),
    ];
    name.starts_with("claude-")
        && name.ends_with("-cwd")
        && places.iter().flatten().any(|place| path.parent() == Some(place))
}

fn temporary_root() -> Option<PathBuf> {
    let name = format!("claude-{}", nix::unistd::geteuid());
    let base = from_variable("CLAUDE_CODE_TMPDIR").unwrap_or_else(std::env::temp_dir);
    // In its sandbox, the variables name that directory itself.
    Some(if base.ends_with(&name) { base } else { base.join(name) })
}

/// The project is the directory in which Claude Code started, which a command may have left. Its
/// directory is the one that holds the session's.
fn project_in(root: &Path) -> Option<PathBuf> {
    let notes = from_variable("CLAUDE_CODE_CHILD_NOTES_DIR");
    if let Some(project) =
        notes.as_ref().and_then(|notes| notes.strip_prefix(root).ok()?.iter().next())
    {
        return Some(root.join(project));
    }
    let here = std::env::current_dir().ok()?;
    let of = |directory: &Path| {
        root.join(directory.to_string_lossy().replace(|it: char| !it.is_ascii_alphanumeric(), "-"))
    };
    let session = std::env::var_os("CLAUDE_CODE_SESSION_ID").unwrap_or_default();
    let started_in = here.ancestors().map(of).find(|project| project.join(&session).is_dir());
    Some(started_in.unwrap_or_else(|| of(&here)))
}
