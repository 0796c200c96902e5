//! The user's directories, by the XDG rules.

use std::path::PathBuf;

use crate::options::paths::{from_variable, home};

pub fn data() -> Option<PathBuf> {
    from_variable("XDG_DATA_HOME").or_else(|| Some(home()?.join(".local/share")))
}

pub fn config() -> Option<PathBuf> {
    from_variable("XDG_CONFIG_HOME").or_else(|| Some(home()?.join(".config")))
}

pub fn state() -> Option<PathBuf> {
    from_variable("XDG_STATE_HOME").or_else(|| Some(home()?.join(".local/state")))
}

/// tailcap's own directory for sockets.
pub fn runtime() -> PathBuf {
    let user = nix::unistd::geteuid();
    if let Some(runtime) = from_variable("XDG_RUNTIME_DIR") {
        return runtime.join("tailcap");
    }
    // Some agents clear the environment but must still find the user's daemon, so try the
    // variable's usual value. Sandboxes hide that directory.
    let usual = crate::sys::login_runtime_directory();
    if usual.is_dir() {
        return usual.join("tailcap");
    }
    from_variable("TMPDIR").unwrap_or_else(|| "/tmp".into()).join(format!("tailcap-{user}"))
}
