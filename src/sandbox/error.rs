//! What can go wrong with a sandbox.

use crate::failure::Failure;
use crate::failure::Reason;

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error("cannot inspect it: {problem}\n{printed}")]
    CannotInspect { problem: String, printed: String },
    #[error("systemd needs UTF-8 paths with no control characters, and {path} is not one")]
    UnnameablePath { path: String },
    #[error("there is no home to keep the sandbox's logs in: set HOME")]
    NoHome,
    #[error("another `sandbox start` or `stop` has not finished; end it first")]
    Locked,
    #[error(
        "a sandbox needs a systemd user manager, and none answers ({reason}). Nothing was run. \
         Most containers have none; on a machine that boots with systemd, log in as this user, or \
         run `loginctl enable-linger`."
    )]
    NoManager { reason: CallFailed },
    #[error("cannot stop {unit}.service: {reason}")]
    CannotStop { unit: String, reason: CallFailed },
    #[error("{absence} Nothing was run. To start it: {start}")]
    NotRunning { absence: NoSuch, start: String },
    #[error("the sandbox `{name}` is running already. To stop it: {stop}")]
    Running { name: String, stop: String },
    #[error("the sandbox `{name}` was not started: {failure}{cleanup_error}")]
    NotStarted { name: String, failure: Failure, cleanup_error: String },
    #[error(
        "systemd did not apply every protection.\n- {violations}\nA system sandbox needs less of \
         the user manager: see tailcap-sandbox(7)."
    )]
    Unprotected { violations: String },
    #[error("cannot use {flag} {path}: {reason}")]
    BadPath { flag: String, path: String, reason: String },
    #[error(
        "sandboxes need Linux with systemd, and this build of tailcap has none. Nothing was run."
    )]
    NoSandboxes,
    #[error(
        "`{0}` is a system sandbox. To stop it, as root: systemctl stop tailcap-sandbox@{0}.socket"
    )]
    OfSystem(String),
    #[error(transparent)]
    NoSuch(NoSuch),
    #[error(transparent)]
    Call(CallFailed),
    #[error(
        "systemd could not set up its namespaces (status {status}). This machine may forbid user \
         namespaces, as Ubuntu 24.04 does through AppArmor. A system sandbox does not need them \
         from you: see tailcap-sandbox(7). For the log: journalctl --user --unit {service}"
    )]
    NoNamespaces { status: String, service: String },
    #[error(
        "its daemon ended with status {status}. For the log: journalctl --user --unit {service}"
    )]
    DaemonEnded { status: String, service: String },
}

impl Reason for SandboxError {}

#[derive(Debug, thiserror::Error)]
#[error("no sandbox named `{name}` is running{}", if suggestion.is_empty() { "." } else { suggestion })]
pub struct NoSuch {
    pub name: String,
    pub suggestion: String,
}

/// Why one of systemd's programs did not do its job.
#[derive(Debug, thiserror::Error)]
pub enum CallFailed {
    #[error("{0} is not installed")]
    NotInstalled(String),
    #[error("{program}: {reason}")]
    Failed { program: String, reason: String },
}
