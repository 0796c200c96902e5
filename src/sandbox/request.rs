//! The flags of `sandbox start` and `sandbox allow`, and their defaults in the config file.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, FromArgMatches};
use serde::{Deserialize, Serialize};

use super::error::SandboxError;
use crate::config::Config;
use crate::failure::Failure;
use crate::options::paths::expand_home;
use crate::options::{suggestion, values};
use crate::proxy::HostRule;
use crate::text::{BadValue, expected, size};

/// The daemon, a worker and a shell need this much before any command runs.
const LEAST_MEMORY: u64 = 32 << 20;
const LEAST_TASKS: i64 = 16;
/// The kernel's own limits.
const MOST_MEMORY: u64 = 1 << 60;
const MOST_TASKS: i64 = 1 << 22;

#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    /// Most memory for all its processes together [default: 4GB]
    #[arg(long, value_name = "SIZE", value_parser = memory)]
    pub memory: Option<u64>,
    /// Most processes and threads [default: 1024]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(LEAST_TASKS..=MOST_TASKS))]
    pub tasks: Option<u32>,
    /// A host that commands can reach through the proxy; *.example.org covers subdomains; repeat
    /// for more
    #[arg(long, value_name = "HOST[:PORT]", value_delimiter = ',')]
    pub allow_host: Vec<HostRule>,
    /// A port on this machine's loopback that commands can reach at the same address
    #[arg(long, value_name = "N", value_delimiter = ',')]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    pub local_port: Vec<u16>,
    /// A port on the sandbox's loopback that you can reach on this machine's
    #[arg(long, value_name = "N", value_delimiter = ',')]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    pub publish: Vec<u16>,
    #[command(flatten)]
    pub openings: Openings,
    /// Where namespaces are forbidden, accept Landlock and seccomp alone
    #[arg(long)]
    pub weak: bool,
    /// End after this long with no call and no process; 0 is never [default: 10m for auto, else 0]
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    pub idle_exit: Option<Duration>,
}

/// What a sandbox can be given only as it starts.
#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Openings {
    /// Share this machine's network, and the services on its loopback
    #[arg(long)]
    pub network: bool,
    /// A further path that commands can read, or one in the workspace that they cannot change;
    /// repeat for more
    #[arg(long, value_name = "PATH")]
    pub read_only: Vec<PathBuf>,
    /// A further path that commands can change, or a protected one in the workspace; repeat for
    /// more
    #[arg(long, value_name = "PATH")]
    pub writable: Vec<PathBuf>,
}

fn memory(text: &str) -> Result<u64, BadValue> {
    let bytes =
        Some(size::parse(text)?).filter(|bytes| (LEAST_MEMORY..=MOST_MEMORY).contains(bytes));
    bytes.ok_or_else(|| {
        expected(format!("a size of {} or more, such as 2GB", size::exact(LEAST_MEMORY)))
    })
}

impl Openings {
    pub fn add(&mut self, more: Self) {
        self.network |= more.network;
        add_new(&mut self.read_only, more.read_only);
        add_new(&mut self.writable, more.writable);
    }
}

pub fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

impl Request {
    /// The table `[sandboxes]`, read as if its keys were flags.
    pub fn of_config(config: &Config) -> Result<Self, Failure> {
        let command =
            Self::augment_args(clap::Command::new("").no_binary_name(true).disable_help_flag(true));
        let bad =
            |key: &str, problem: String| SandboxError::BadDefault { key: key.to_owned(), problem };
        let mut defaults = Self::default();
        for (key, values) in config.sandbox_defaults() {
            let name = key.replace('-', "_");
            let Some(flag) = command.get_arguments().find(|flag| *flag.get_id() == name) else {
                let known = command.get_arguments().map(|flag| flag.get_id().as_str());
                return Err(bad(key, format!("unknown key{}", suggestion(&name, known))).into());
            };
            let mut words = Vec::new();
            for value in values.lines() {
                let long = format!("--{}", name.replace('_', "-"));
                if flag.get_action().takes_values() {
                    words.push(format!("{long}={value}"));
                } else if values::boolean(value).map_err(|problem| bad(key, problem.to_string()))? {
                    words.push(long);
                }
            }
            let parsed = command
                .clone()
                .try_get_matches_from(words)
                .and_then(|found| Self::from_arg_matches(&found));
            let parsed = parsed.map_err(|error| {
                bad(key, error.to_string().lines().next().unwrap_or("").replace("error: ", ""))
            })?;
            // A relative path would be up to whichever project the sandbox is for.
            if parsed
                .openings
                .read_only
                .iter()
                .chain(&parsed.openings.writable)
                .any(|path| expand_home(path).is_relative())
            {
                return Err(bad(key, "a path here must start with / or ~/".to_owned()).into());
            }
            defaults.add(parsed);
        }
        Ok(defaults)
    }

    /// Lists add up. For the rest, `more` wins.
    fn add(&mut self, more: Self) {
        self.memory = more.memory.or(self.memory);
        self.tasks = more.tasks.or(self.tasks);
        self.idle_exit = more.idle_exit.or(self.idle_exit);
        self.weak |= more.weak;
        add_new(&mut self.allow_host, more.allow_host);
        add_new(&mut self.local_port, more.local_port);
        add_new(&mut self.publish, more.publish);
        self.openings.add(more.openings);
    }

    /// Like `add`, and if `more` chooses between the whole network and a part, that choice stands.
    pub fn overridden_by(mut self, more: Self) -> Self {
        if more.openings.network {
            (self.allow_host, self.local_port, self.publish) = Default::default();
        } else if more.needs_proxy() {
            self.openings.network = false;
        }
        self.add(more);
        self
    }

    /// The ports of this machine's loopback that commands can reach, by either flag.
    pub fn local_ports(&self) -> impl Iterator<Item = u16> {
        self.allow_host
            .iter()
            .filter_map(HostRule::local_port)
            .chain(self.local_port.iter().copied())
    }

    pub fn needs_proxy(&self) -> bool {
        !(self.allow_host.is_empty() && self.local_port.is_empty() && self.publish.is_empty())
    }
}
