//! Notes on what a sandbox has refused, and on what a command has left in its workspace.

use serde::{Deserialize, Serialize};

use super::words::{Priority, Words, say};
use crate::output::hints::Hints;
use crate::text::quote;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SandboxNote {
    /// `allow` is the start of the command that widens this sandbox. A system sandbox has none.
    Refused { what: Refused, allow: Option<String> },
    /// Files that tell git, an agent or an editor what to run, and how many more there are.
    Changed { paths: Vec<String>, more: usize },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refused {
    /// Each is `HOST:PORT`.
    Hosts(Vec<String>),
    /// A host that is on the list leads to an address that is not.
    LocalAddress {
        host: String,
        address: String,
    },
    /// A connection that did not go through the proxy.
    Direct,
    /// In a weak sandbox, which has no proxy.
    Network,
    Loopback(u16),
    /// `directory` is what would have to be opened. If it `may_be_missing`, it is hidden.
    Write {
        path: String,
        directory: String,
        may_be_missing: bool,
    },
    /// The user's home itself, or the kernel's files.
    Never(String),
    /// In a weak sandbox, which cannot have a `/tmp` of its own.
    Temporary(String),
    Guarded(String),
    /// `wanted` is the path, or the installation that it belongs to.
    Hidden {
        path: String,
        wanted: String,
    },
    /// `path` is in the sandbox's own home or `/tmp`, and `outside` is the user's file of that
    /// name.
    Elsewhere {
        path: String,
        outside: String,
    },
    Rights,
}

impl SandboxNote {
    pub fn words(&self, _: &Hints) -> Words {
        let words = match self {
            Self::Refused { what, allow } => {
                say(what.statement()).and(what.advice(allow.as_deref()))
            }
            Self::Changed { paths, more } => {
                let paths: Vec<_> = paths.iter().map(quote).collect();
                let more = if *more > 0 { format!(" and {more} more") } else { String::new() };
                say(format!("New or changed: {}{more}.", paths.join(", "))).and(
                    "Such files make git, agents or editors run commands outside the sandbox, \
                         so tell the user.",
                )
            }
        };
        words.with_priority(Priority::Loss)
    }
}

impl Refused {
    fn statement(&self) -> String {
        match self {
            Self::Hosts(hosts) => {
                format!("The sandbox refused to connect to {}: not on its list.", hosts.join(", "))
            }
            Self::LocalAddress { host, address } => format!(
                "The sandbox refused to connect to {host}: it leads to the local address \
                 {address}."
            ),
            Self::Direct => {
                "The sandbox refuses direct connections and DNS. Its only way out is the proxy in \
                 $HTTPS_PROXY, which also speaks SOCKS5."
                    .into()
            }
            Self::Network => {
                "The sandbox refuses all use of the network, loopback included.".into()
            }
            Self::Loopback(port) => format!(
                "The sandbox has a loopback of its own, on which nothing listens at port {port}. \
                 It refuses a server that runs outside."
            ),
            Self::Temporary(path) => format!("The sandbox refused to change {}.", quote(path)),
            Self::Write { path, .. } => format!(
                "The sandbox refused to change {}: it is outside the workspace.",
                quote(path)
            ),
            Self::Guarded(path) => format!(
                "The sandbox refused to change, move or remove {}: it is protected, or holds \
                 something that is.",
                quote(path)
            ),
            Self::Never(path) => format!(
                "The sandbox refused that use of {}, which is outside the workspace.",
                quote(path)
            ),
            Self::Hidden { path, .. } => {
                format!("The sandbox refuses access to {}, whether or not it exists.", quote(path))
            }
            Self::Elsewhere { path, outside } if path == outside => format!(
                "The sandbox has its own temporary files, and refuses access to any {} that was \
                 made outside.",
                quote(path)
            ),
            Self::Elsewhere { outside, .. } => format!(
                "The sandbox has a home of its own, and refuses access to the user's {}.",
                quote(outside)
            ),
            Self::Rights => "The sandbox refuses sudo, mounts and new namespaces.".into(),
        }
    }

    fn advice(&self, allow: Option<&str>) -> String {
        let arguments = match self {
            Self::Hosts(hosts) => hosts.iter().map(quote).collect::<Vec<_>>().join(" "),
            Self::LocalAddress { address, .. } => quote(address),
            Self::Loopback(port) => format!("127.0.0.1:{port}"),
            Self::Direct | Self::Network => "--network".into(),
            Self::Write { directory: path, .. } | Self::Guarded(path) => {
                format!("--writable {}", quote(path))
            }
            Self::Hidden { wanted: path, .. } | Self::Elsewhere { outside: path, .. } => {
                format!("--read-only {}", quote(path))
            }
            Self::Temporary(_) => return "Keep temporary files in $TMPDIR.".into(),
            Self::Rights | Self::Never(_) => {
                return "Only the user can do that, outside it.".into();
            }
        };
        let first = if let Self::Write { directory, may_be_missing: true, .. } = self {
            format!("mkdir -p {} && ", quote(directory))
        } else {
            String::new()
        };
        match allow {
            Some(allow) => {
                format!("Only the user can allow that, from outside: `{first}{allow} {arguments}`")
            }
            None => "Only root can allow that, with a drop-in: see tailcap-sandbox(7).".into(),
        }
    }
}
