//! The user's directories, by the XDG rules: a variable counts only if it is an absolute path.

use std::path::PathBuf;

fn from_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

pub fn home() -> Option<PathBuf> {
    from_variable("HOME")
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
    // Some agents clear the environment, and must still meet the user's daemon. Sandboxes hide this place.
    let usual = PathBuf::from(format!("/run/user/{user}"));
    if usual.is_dir() {
        return usual.join("tailcap");
    }
    from_variable("TMPDIR").unwrap_or_else(|| "/tmp".into()).join(format!("tailcap-{user}"))
}
