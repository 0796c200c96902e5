//! The variables that commands need from the user's terminal, and that some hosts keep from an MCP
//! server.

/// How a host is told to pass variables to a server.
#[derive(Clone, Copy, Debug)]
pub enum Passing {
    /// It passes them all without being told.
    Inherited,
    /// It passes only those in the list at `key`. `own` are the ones that move its settings.
    ByName { key: &'static str, own: &'static [&'static str] },
    /// It withholds these `names`, unless `table` has `NAME = "$NAME"`.
    ByReference { table: &'static str, names: &'static [&'static [&'static str]] },
}

pub const PROXIES: &[&str] =
    &["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"];

/// They say where things are. None is a token or a key, though a proxy's URL may hold its password.
pub const OF_A_TERMINAL: &[&[&str]] = &[
    // tailcap's config, daemon and sandboxes.
    &["XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"],
    &["SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "GNUPGHOME"],
    &["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"],
    // The keyring, for git's credential helpers.
    &["DBUS_SESSION_BUS_ADDRESS"],
    PROXIES,
    &["NO_PROXY", "no_proxy"],
    &[
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
        "CURL_CA_BUNDLE",
        "REQUESTS_CA_BUNDLE",
        "NODE_EXTRA_CA_CERTS",
    ],
    &["GIT_SSL_CAINFO"],
    &["VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "PYTHONPATH", "PYENV_ROOT", "NVM_DIR"],
    &["CARGO_HOME", "RUSTUP_HOME", "GOPATH", "JAVA_HOME", "DOCKER_HOST", "KUBECONFIG"],
];

impl Passing {
    /// The variables that this process has only because the host expanded a reference to an unset
    /// one. Programs take an empty `https_proxy` or `SSL_CERT_FILE` for a choice.
    pub fn stand_ins(self) -> Vec<&'static str> {
        let Self::ByReference { names, .. } = self else { return Vec::new() };
        let is_stand_in = |name: &&str| {
            std::env::var(name).is_ok_and(|value| value.is_empty() || value == format!("${name}"))
        };
        names.concat().into_iter().filter(is_stand_in).collect()
    }
}
