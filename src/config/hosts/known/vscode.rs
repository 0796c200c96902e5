//! Visual Studio Code, with its default profile.

use super::parts::*;

const fn in_profile(files: &'static [&'static str]) -> [Location; 2] {
    [at(UnderMacHome("Library/Application Support"), files), at(Config, files)]
}

const INSTRUCTIONS: &[Location] = &[at(Home, &[".copilot/instructions/tailcap.instructions.md"])];

pub const HOST: KnownHost = KnownHost {
    name: "vscode",
    aliases: &["vs-code"],
    programs: &["code"],
    variable: "AI_AGENT=github_copilot_vscode_agent",
    client_names: &["Visual Studio Code", "Visual Studio Code - Insiders"],
    shell_caps: Caps::bytes(7800),
    mcp_caps: Caps::bytes(7800),
    cap_files: &[
        Layer::User(&in_profile(&["Code/User/settings.json"])),
        Layer::Project(Reach::Here, &[".vscode/settings.json"]),
    ],
    cap_settings: &[setting(
        Key(&["github.copilot.chat.agent.largeToolResultsToDisk.thresholdBytes"]),
        ALL_BYTES,
    )],
    mcp: McpSetup {
        locations: &in_profile(&["Code/User/mcp.json"]),
        servers: "servers",
        entry: &[("command", Program), ("args", Arguments), ("type", Text("stdio"))],
        expands: &["${"],
        caution: "VS Code's sandbox and approval rules for the terminal do not cover MCP commands.",
        ..MCP_SERVERS
    },
    instructions: InstructionFiles {
        header: "---\napplyTo: \"**\"\n---\n",
        ..first_of(INSTRUCTIONS)
    },
    ..PLAIN
};
