//! What can go wrong with a sandbox.

use crate::failure::{Failure, Kind, Reason};

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error("cannot inspect it: {problem}\n{printed}")]
    CannotInspect { problem: String, printed: String },
    #[error("a sandbox needs UTF-8 paths, and {path} is not one")]
    UnnameablePath { path: String },
    #[error("there is no home to keep the sandbox's logs in: set HOME")]
    NoHome,
    #[error("another `sandbox start` or `stop` has not finished; end it first")]
    Locked,
    #[error("the sandbox `{0}` does not end. Kill its process, `tailcap --internal-helper warden`")]
    Stuck(String),
    #[error(
        "{flag} cannot be kept, since only a systemd user manager can limit a sandbox, and none \
         answers. Leave it out; or, on a machine that boots with systemd, log in as this user or run \
         `loginctl enable-linger`"
    )]
    NoManager { flag: &'static str },
    #[error("cannot stop {unit}.service: {reason}")]
    CannotStop { unit: String, reason: CallFailed },
    #[error("{absence} Nothing was run. To start it: {start}")]
    NotRunning { absence: NoSuch, start: String },
    #[error("the sandbox `{name}` is running already. To stop it: {stop}")]
    Running { name: String, stop: String },
    #[error("the sandbox `{name}` was not started: {failure}")]
    NotStarted { name: String, failure: Failure },
    #[error("not every protection holds.\n- {violations}")]
    Unprotected { violations: String },
    #[error("cannot use {flag} {path}: {reason}")]
    BadPath { flag: String, path: String, reason: String },
    #[error("`sandboxes.{key}` in tailcap's config.toml: {problem}")]
    BadDefault { key: String, problem: String },
    #[error(
        "--network opens the whole network, so it does not go with --allow-host, --local-port or \
         --publish"
    )]
    NetworkAndList,
    #[error("a sandbox can be given at most {limit} {what}")]
    TooMany { what: &'static str, limit: usize },
    #[error("port {0} is that of the sandbox's proxy; choose another")]
    PortOfProxy(u16),
    #[error("port {0} cannot be carried both in and out")]
    PortBothWays(u16),
    #[error("sandboxes need Linux, and this build of tailcap has none. Nothing was run.")]
    NoSandboxes,
    #[error(
        "`{0}` is a system sandbox, which only root can change: see tailcap-sandbox(7). To stop \
         it, as root: systemctl stop tailcap-sandbox@{0}.socket"
    )]
    OfSystem(String),
    #[error(
        "this command runs inside the sandbox `{0}`. Only the user can start, widen or stop a \
         sandbox, from outside"
    )]
    FromInside(String),
    #[error(
        "`auto` starts by itself, at the first call with --sandbox auto. Its flags go in the \
         table [sandboxes] of tailcap's config.toml"
    )]
    AutoByHand,
    #[error(
        "{0} cannot be the workspace of --sandbox auto, so nothing was run. Work in a project's \
         directory, and not in your home, its settings or the system"
    )]
    NoProject(String),
    #[error("name a host, or give --read-only, --writable or --network")]
    NothingToAllow,
    #[error(
        "the workspace of the sandbox `{0}` has been moved or replaced, so nothing was run. The \
         user must stop the sandbox and start it again"
    )]
    WorkspaceReplaced(String),
    #[error(transparent)]
    NoSuch(NoSuch),
    #[error(transparent)]
    Call(CallFailed),
    #[error(
        "it needs user namespaces, and cannot have them here ({problem}): {cause}. With --weak, or \
         `weak = true` in the table [sandboxes] of tailcap's config.toml, it starts with Landlock and \
         seccomp alone, and says what those do not stop"
    )]
    NoNamespaces { problem: String, cause: &'static str },
    #[error(
        "there are no namespaces here, and a weak sandbox needs Landlock from Linux 5.19 or \
         later, which is missing or turned off"
    )]
    NoLandlock,
    #[error(
        "without namespaces it has no network or all of it, so --allow-host, --local-port and \
         --publish cannot be kept; leave them out, or give --network"
    )]
    WeakProxy,
    #[error(
        "without namespaces nothing in the workspace can be protected, so --read-only {0} cannot \
         be kept"
    )]
    WeakProtection(String),
    #[error("its warden ended, or did not answer ({0})")]
    NoWarden(String),
}

impl Reason for SandboxError {
    fn kind(&self) -> Option<Kind> {
        matches!(self, Self::NoNamespaces { .. }).then_some(Kind::NoNamespaces)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("no sandbox named `{name}` is running{}", if suggestion.is_empty() { "." } else { suggestion })]
pub struct NoSuch {
    pub name: String,
    pub suggestion: String,
}

/// Why one of systemd's programs did not do its job.
#[derive(Debug, thiserror::Error)]
#[error("{program}: {reason}")]
pub struct CallFailed {
    pub program: String,
    pub reason: String,
}
