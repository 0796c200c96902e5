//! The agents that may stand in front of tailcap, and what each lets through to its model.

use crate::output::{CapUnit, ReplyCap};

/// A cap on the whole reply. The built-in ones sit a little under the host's own, which also counts
/// the lines that the host adds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caps {
    pub max_bytes: Option<usize>,
    pub max_bytes_on_failure: Option<usize>,
    pub max_lines: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Host {
    pub name: String,
    /// `NAME` or `NAME=VALUE`: what the host sets in its commands' environment.
    pub variable: String,
    /// Its `clientInfo.name` over MCP.
    pub client_name: String,
    pub shell: Caps,
    pub mcp: Caps,
    /// It never shows the model a command's exit status.
    pub hides_status: bool,
}

const fn bytes(max: usize) -> Caps {
    Caps { max_bytes: Some(max), max_bytes_on_failure: None, max_lines: None }
}

const LINES_AND_BYTES: Caps = Caps { max_lines: Some(1990), ..bytes(50_000) };

/// The tightest first: an agent that another one started has the variables of both.
pub fn built_in() -> Vec<Host> {
    let host = |name: &str, variable: &str, client_name: &str, shell, mcp| Host {
        name: name.to_owned(),
        variable: variable.to_owned(),
        client_name: client_name.to_owned(),
        shell,
        mcp,
        hides_status: false,
    };
    let claude_shell = Caps { max_bytes_on_failure: Some(9500), ..bytes(29_000) };
    vec![
        // Codex allows 40,000 bytes to the models that it knows, but does not say which one runs.
        host("codex", "CODEX_THREAD_ID", "codex-mcp-client", bytes(9500), bytes(11_500)),
        host("claude-code", "CLAUDECODE=1", "claude-code", claude_shell, bytes(48_000)),
        host("gemini-cli", "GEMINI_CLI=1", "gemini-cli-mcp-client", bytes(39_000), bytes(39_000)),
        Host {
            hides_status: true,
            ..host("opencode", "OPENCODE=1", "opencode", LINES_AND_BYTES, LINES_AND_BYTES)
        },
        host("pi", "AI_AGENT=pi", "pi", LINES_AND_BYTES, bytes(20_000)),
    ]
}

/// The name that profiles use for what a person may have typed.
pub fn canonical_name(name: &str) -> String {
    match name.to_ascii_lowercase().as_str() {
        "claude" => "claude-code".to_owned(),
        "gemini" => "gemini-cli".to_owned(),
        other => other.to_owned(),
    }
}

impl Host {
    pub fn is_in_environment(&self) -> bool {
        let (name, wanted) =
            self.variable.split_once('=').map_or((&*self.variable, None), |(n, v)| (n, Some(v)));
        std::env::var_os(name).is_some_and(|value| wanted.map_or(!value.is_empty(), |wanted| value == wanted))
    }
}

impl Caps {
    pub fn reply_caps(&self, owner: &str) -> impl Iterator<Item = ReplyCap> + use<> {
        let cap = |unit, max: Option<usize>| max.map(|max| ReplyCap::new(owner, unit, max));
        let on_failure = cap(CapUnit::Bytes, self.max_bytes_on_failure).map(ReplyCap::on_failure);
        [cap(CapUnit::Bytes, self.max_bytes), on_failure, cap(CapUnit::Lines, self.max_lines)]
            .into_iter()
            .flatten()
    }
}
