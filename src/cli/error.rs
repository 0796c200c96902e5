//! What can be wrong with a command line.

use crate::failure::Reason;

#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error(
        "a shell without -c, or with -i, would run outside{flag}, so nothing was run; use -c or a \
         session"
    )]
    ShellOutsideDaemon { flag: String },
    #[error("--{flag} needs -c COMMAND and no -i; for a script, use `run -- bash FILE`")]
    NeedsCommand { flag: String },
    #[error(
        "the output goes to a file or another program and would have {flaw}, so nothing was \
         written; use cat, grep or sed there"
    )]
    Diverted { flaw: &'static str },
    #[error("attach is for a person at their own terminal; to see the screen, use `{screen}`")]
    AttachWithoutTerminal { screen: String },
    #[error("a session cannot be attached from inside itself")]
    AttachFromInside,
    #[error("setup does not pass --{flag} on; set `{key}` in tailcap's config.toml")]
    NotPassedOn { flag: String, key: String },
    #[error("{flag} needs a HOST, or --all; `setup` alone lists the agents")]
    NeedsHost { flag: String },
    #[error("setup failed for {agents}; the reasons are above")]
    SetupFailed { agents: String },
    #[error("unknown option `--{name}`{suggestion}")]
    UnknownOption { name: String, suggestion: String },
    #[error("--{flag} needs a value: {value_name}")]
    NeedsValue { flag: String, value_name: &'static str },
    #[error("{}", .0.to_string().trim_start_matches("error: "))]
    Arguments(clap::Error),
}

impl Reason for UsageError {}
