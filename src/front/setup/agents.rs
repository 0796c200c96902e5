//! What each agent must be told, where it keeps that, and what the user should know about it.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::change::Change;
use super::document::Format;
use crate::front::directories;
use crate::tools::Failure;

/// Codex clears a server's environment. These lead to the user's config, daemon and sandboxes.
const DIRECTORY_VARIABLES: [&str; 3] = ["XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    Pi,
    #[value(alias = "claude")]
    ClaudeCode,
    Opencode,
    Codex,
    #[value(alias = "gemini")]
    GeminiCli,
}

/// How the agent reaches tailcap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Way {
    /// As the shell behind the agent's own command tool
    Shell,
    /// As an MCP server, beside the agent's own tools
    Mcp,
}

impl Way {
    pub fn name(self) -> &'static str {
        match self {
            Self::Shell => "shell",
            Self::Mcp => "mcp",
        }
    }
}

fn from_variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(directories::expand_home(std::env::var_os(name)?.as_ref())).ok()
}

fn opencode_files() -> Option<Vec<PathBuf>> {
    let within = |directory: PathBuf| vec![directory.join("opencode.jsonc"), directory.join("opencode.json")];
    let named = from_variable("OPENCODE_CONFIG_DIR").map(within);
    let named = named.or_else(|| Some(vec![from_variable("OPENCODE_CONFIG")?]));
    named.or_else(|| Some(within(directories::config()?.join("opencode"))))
}

impl Agent {
    /// As in the host profiles.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pi => "pi",
            Self::ClaudeCode => "claude-code",
            Self::Opencode => "opencode",
            Self::Codex => "codex",
            Self::GeminiCli => "gemini-cli",
        }
    }

    pub fn format(self) -> Format {
        if self == Self::Codex { Format::Toml } else { Format::Json }
    }

    /// The user's own settings files, the one that wins first. The last is made if none exists.
    pub fn files(self, way: Way) -> Option<Vec<PathBuf>> {
        let file = |variable, usual: &str, name: &str| {
            let directory = from_variable(variable).or_else(|| Some(directories::home()?.join(usual)))?;
            Some(vec![directory.join(name)])
        };
        match (self, way) {
            (Self::Pi, Way::Shell) => file("PI_CODING_AGENT_DIR", ".pi/agent", "settings.json"),
            (Self::Pi, Way::Mcp) => file("PI_CODING_AGENT_DIR", ".pi/agent", "mcp.json"),
            (Self::ClaudeCode, Way::Shell) => file("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
            (Self::ClaudeCode, Way::Mcp) => file("CLAUDE_CONFIG_DIR", "", ".claude.json"),
            (Self::Codex, _) => file("CODEX_HOME", ".codex", "config.toml"),
            (Self::GeminiCli, _) => file("GEMINI_CLI_HOME", "", ".gemini/settings.json"),
            (Self::Opencode, _) => opencode_files(),
        }
    }

    /// Why tailcap cannot be this agent's shell, if it cannot.
    pub fn objection_to_shell(self, is_routed: bool) -> Option<&'static str> {
        match self {
            Self::Codex | Self::GeminiCli => Some("has no setting for its shell"),
            Self::ClaudeCode if is_routed => {
                Some("shares snapshot and directory files with its shell, and a sandbox cannot see them")
            }
            _ => None,
        }
    }

    pub fn shell_change(self, shell: &Path) -> Result<Change, Failure> {
        let shell = self.verbatim(shell, Way::Shell)?;
        Ok(match self {
            Self::Pi => Change::setting(&[], "shellPath", shell),
            Self::ClaudeCode => Change::setting(&["env"], "CLAUDE_CODE_SHELL", shell),
            _ => Change::setting(&[], "shell", shell),
        })
    }

    /// `wanted` are the variables that the server is asked to send into a sandbox.
    pub fn mcp_change(
        self,
        program: &Path,
        arguments: &[PathBuf],
        wanted: &[String],
    ) -> Result<Change, Failure> {
        let program = self.verbatim(program, Way::Mcp)?;
        let arguments: Vec<_> =
            arguments.iter().map(|word| self.verbatim(word, Way::Mcp)).collect::<Result<_, _>>()?;
        let with = |extra| {
            [("command", json!(program)), ("args", json!(arguments))].into_iter().chain(extra).collect()
        };
        Ok(match self {
            // Pi would otherwise offer the tools only to scripts.
            Self::Pi => Change::server("mcpServers", with(Some(("exposure", json!("direct"))))),
            // Claude Code would otherwise hide them until the model searches for them.
            Self::ClaudeCode => Change::server("mcpServers", with(Some(("alwaysLoad", json!(true))))),
            Self::GeminiCli => Change::server("mcpServers", with(None)),
            Self::Codex => {
                let names = DIRECTORY_VARIABLES.into_iter().chain(wanted.iter().map(String::as_str));
                Change::server("mcp_servers", with(Some(("env_vars", names.collect()))))
            }
            Self::Opencode => {
                let command = std::iter::once(program).chain(arguments).collect();
                Change::server("mcp", vec![("command", command), ("type", json!("local"))])
            }
        })
    }

    /// `word` as text, unless the agent would read a part of it as a variable or a file's name.
    fn verbatim(self, word: &Path, way: Way) -> Result<&str, Failure> {
        let expanded: &[&str] = match (self, way) {
            (Self::Opencode, _) => &["{env:", "{file:"],
            (Self::ClaudeCode, Way::Mcp) => &["${"],
            (Self::GeminiCli, _) => &["$"],
            _ => &[],
        };
        let refuse = |why: String| {
            let word = crate::output::quote(word);
            Failure::own(format!(
                "{word} cannot go into the settings of {}: {why}; use another path",
                self.name()
            ))
        };
        let text = word.to_str().ok_or_else(|| refuse("it is not UTF-8".to_owned()))?;
        match expanded.iter().find(|mark| text.contains(**mark)) {
            Some(mark) => Err(refuse(format!("the agent would expand `{mark}`"))),
            None => Ok(text),
        }
    }

    /// Which of the agent's own protections do not reach commands that come over MCP.
    pub fn mcp_caution(self) -> &'static str {
        match self {
            Self::Pi => {
                "Pi has no sandbox of its own, and extensions that guard its bash tool do not see MCP commands."
            }
            Self::ClaudeCode => {
                "MCP commands run outside Claude Code's own sandbox, and its Bash(...) permission rules do not cover them."
            }
            Self::Opencode => {
                "opencode has no sandbox of its own, and its bash permission rules do not cover MCP commands."
            }
            Self::Codex => "MCP commands run outside Codex's own sandbox, whatever its sandbox_mode says.",
            Self::GeminiCli => {
                "MCP commands run outside Gemini CLI's own sandbox for tools, and its shell rules do not cover them."
            }
        }
    }
}
