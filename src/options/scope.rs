//! The commands and tools that an option can apply to.

/// A command, or a group of commands that take the same settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// `-c`, `run` and the MCP tool `bash`. `describe` and `doctor` take the same flags.
    Run,
    Filter,
    Read,
    Grep,
    Find,
    /// `start`, and `exec`, which may start a session too.
    SessionStart,
    /// Every other session action except `attach`.
    SessionCall,
    Attach,
    /// `tailcap mcp`, which also takes the flags of [`Scope::Run`] except `--json`.
    McpServer,
    Daemon,
    Clean,
    Setup,
    /// `stats` and `sandbox list`.
    Report,
}

/// A tool that can have settings of its own, in a config table or in variables such as
/// `TAILCAP_READ_LIMIT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// `-c`, `run` and the MCP tool `bash`.
    Bash,
    Filter,
    Read,
    Grep,
    Find,
    Session,
}

impl Scope {
    /// Every scope, at the index that `as` converts it to.
    pub const ALL: [Self; 13] = [
        Self::Run,
        Self::Filter,
        Self::Read,
        Self::Grep,
        Self::Find,
        Self::SessionStart,
        Self::SessionCall,
        Self::Attach,
        Self::McpServer,
        Self::Daemon,
        Self::Clean,
        Self::Setup,
        Self::Report,
    ];

    /// The tool whose settings this command reads.
    pub fn tool(self) -> Tool {
        match self {
            Self::Run | Self::McpServer | Self::Clean | Self::Setup | Self::Report => Tool::Bash,
            Self::Filter => Tool::Filter,
            Self::Read => Tool::Read,
            Self::Grep => Tool::Grep,
            Self::Find => Tool::Find,
            Self::SessionStart | Self::SessionCall | Self::Attach | Self::Daemon => Tool::Session,
        }
    }
}

impl Tool {
    pub const ALL: [Self; 6] =
        [Self::Bash, Self::Filter, Self::Read, Self::Grep, Self::Find, Self::Session];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Filter => "filter",
            Self::Read => "read",
            Self::Grep => "grep",
            Self::Find => "find",
            Self::Session => "session",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let name = if name == "run" { "bash" } else { name };
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }
}

const _: () = {
    let mut index = 0;
    while index < Scope::ALL.len() {
        assert!(
            Scope::ALL[index] as usize == index,
            "`Scope::ALL` must be in the order of the variants"
        );
        index += 1;
    }
};
