//! Which limit will cut, and where its value came from.

use crate::config::explain::{source_of, source_of_cap};
use crate::config::hosts::{CapSource, Slot};
use crate::config::{Config, Via};
use crate::options::{Key, Settings, Tool};
use crate::output::{CapUnit, Limit};
use crate::setup::Installed;

/// The settings as one caller gets them.
pub struct View {
    /// `None` for whoever runs `doctor`.
    pub agent: Option<&'static str>,
    config: Config,
    is_mcp: bool,
}

/// Outside an agent, what matters is what each agent that is set up will get.
pub fn views(config: &Config, agents: &[Installed]) -> Vec<View> {
    let is_for_a_host = config.origin(Tool::Bash, Key::host).is_some()
        || !config.hosts_in_force(Tool::Bash, Via::Shell).is_empty();
    if is_for_a_host || agents.is_empty() {
        return vec![View { agent: None, config: config.clone(), is_mcp: false }];
    }
    let view = |it: &Installed| View {
        agent: Some(it.agent),
        config: config.for_host(it.agent),
        is_mcp: it.is_mcp,
    };
    agents.iter().map(view).collect()
}

impl View {
    fn via(&self) -> Via<'static> {
        if self.is_mcp { Via::Mcp { client_name: "" } } else { Via::Shell }
    }

    pub fn settings(&self) -> Settings {
        self.config.settings(Tool::Bash, self.via())
    }

    pub fn limits(&self) -> Vec<String> {
        let Some(agent) = self.agent else { return limits(&self.config) };
        let target = if self.is_mcp { "over MCP" } else { "as its shell" };
        let mut lines =
            vec![format!("For {agent}, {target}, output is cut at whichever comes first:")];
        lines.extend(effective_limits(&self.config, Tool::Bash, self.via()));
        lines.push(format!("  {}", preset(&self.config, &self.settings())));
        lines
    }
}

fn limits(config: &Config) -> Vec<String> {
    let settings = config.settings(Tool::Bash, Via::Shell);
    let named_by = config.origin(Tool::Bash, Key::host);
    let profile = settings.host.as_deref().and_then(|name| config.host_named(name).ok());
    let host = match (profile, named_by) {
        (Some(host), Some(origin)) => format!("{}, from {origin}", host.name),
        (Some(_), None) => {
            let detected = config.hosts_in_force(Tool::Bash, Via::Shell).into_iter();
            let detected =
                detected.map(|host| format!("{}, detected by {}", host.name, host.variable));
            detected.collect::<Vec<_>>().join("; and ")
        }
        (None, Some(origin)) => format!("none, from {origin}"),
        (None, None) => {
            "none detected; add --host NAME to see the limits behind an agent".to_owned()
        }
    };
    let mut lines =
        vec![format!("Host: {host}"), "Output is cut at whichever comes first:".to_owned()];
    let commands = effective_limits(config, Tool::Bash, Via::Shell);
    lines.extend(commands.clone());
    let mut add_if_other = |title: String, effective_limits: Vec<String>| {
        if effective_limits != commands {
            lines.push(title);
            lines.extend(effective_limits);
        }
    };
    if let Some(host) = profile {
        add_if_other(
            "Over MCP:".to_owned(),
            effective_limits(
                config,
                Tool::Bash,
                Via::Mcp { client_name: host.client_names.first().map_or("", String::as_str) },
            ),
        );
    }
    for tool in Tool::ALL {
        add_if_other(format!("For {}:", tool.name()), effective_limits(config, tool, Via::Shell));
    }
    lines.push(preset(config, &settings));
    lines
}

fn preset(config: &Config, settings: &Settings) -> String {
    let host = settings.host.as_deref().and_then(|name| config.host_named(name).ok());
    let source = source_of(config.preset_origin(host, Tool::Bash).as_ref());
    let keep = serde_json::json!(settings.limits.keep);
    let output = if settings.pipe { "a pipe" } else { "a PTY" };
    format!(
        "Preset: {}, {source}. Commands write to {output}, and --keep is {}.",
        settings.preset,
        keep.as_str().unwrap_or_default()
    )
}

/// Describes the tightest limit in each unit: the name that a footer gives it, and where it was
/// set.
fn effective_limits(config: &Config, tool: Tool, via: Via) -> Vec<String> {
    let lines = tightest_limit(config, tool, via, CapUnit::Lines, false);
    let bytes = tightest_limit(config, tool, via, CapUnit::Bytes, false);
    let on_failure = tightest_limit(config, tool, via, CapUnit::Bytes, true);
    let mut described = vec![format!("  {lines}"), format!("  {bytes}")];
    if on_failure != bytes {
        described.push(format!("  on failure, {on_failure}"));
    }
    described
}

/// The limit or cap that cuts first, with its source.
fn tightest_limit(
    config: &Config,
    tool: Tool,
    via: Via,
    unit: CapUnit,
    has_failed: bool,
) -> String {
    let limits = config.settings(tool, via).limits;
    let hosts = config.hosts_in_force(tool, via);
    let over_mcp = matches!(via, Via::Mcp { .. });
    let (max, limit, key, cap_key) = match unit {
        CapUnit::Lines => {
            (limits.max_lines, Limit::Lines(limits.max_lines), Key::max_lines, Key::reply_max_lines)
        }
        CapUnit::Bytes => {
            (limits.max_bytes, Limit::Bytes(limits.max_bytes), Key::max_bytes, Key::reply_max_bytes)
        }
    };
    if let Some(cap) = limits.cap(unit, has_failed)
        && cap.max <= max
    {
        let source = if cap.owner.is_empty() {
            source_of(config.origin(tool, cap_key))
        } else {
            source_of_cap(cap, &hosts, over_mcp)
        };
        return format!("{}: {source}; it comes before the {limit}", Limit::Reply(cap.clone()));
    }
    let described = format!("{limit}: {}", source_of(config.origin(tool, key)));
    let slot = Slot { over_mcp, unit, only_on_failure: false };
    for host in hosts {
        if let CapSource::Host(origin) = host.cap(slot).1 {
            return format!("{described}; it comes before the cap of {}, from {origin}", host.name);
        }
    }
    described
}
