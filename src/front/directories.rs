//! The user's directories, by the XDG rules: a variable counts only if it is an absolute path.

use std::path::{Path, PathBuf};

pub fn from_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

pub fn home() -> Option<PathBuf> {
    from_variable("HOME")
}

/// For a path that no shell has seen, such as one in a file or after `--flag=`.
pub fn expand_home(path: &Path) -> PathBuf {
    let in_home = || Some(home()?.join(path.strip_prefix("~").ok()?).components().collect());
    in_home().unwrap_or_else(|| path.to_owned())
}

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
    // Some agents clear the environment, and must still meet the user's daemon. Sandboxes hide this place.
    let usual = PathBuf::from(format!("/run/user/{user}"));
    if usual.is_dir() {
        return usual.join("tailcap");
    }
    from_variable("TMPDIR").unwrap_or_else(|| "/tmp".into()).join(format!("tailcap-{user}"))
}
