//! What the log says about a call's settings.

use super::explain::{source_of, source_of_cap};
use super::hosts::Host;
use super::{Config, Via};
use crate::options::{Key, SETTINGS, Settings, Tool};
use crate::output::Limit;
use tracing::debug;

impl Config {
    pub(super) fn log(&self, tool: Tool, via: Via, settings: &Settings, hosts: &[&Host]) {
        self.log_hosts(tool, via, hosts);
        self.log_values(tool, settings, hosts.first().copied());
        log_caps(settings, hosts, via);
    }

    fn log_hosts(&self, tool: Tool, via: Via, hosts: &[&Host]) {
        let named = self.origin(tool, Key::host);
        debug!("settings for the tool {}", tool.name());
        if hosts.is_empty() {
            debug!(
                "host: none, {}",
                named.map_or("since none was detected".to_owned(), |it| format!("from {it}"))
            );
        }
        for Host { name, variable, .. } in hosts {
            match (named, via) {
                (Some(origin), _) => debug!("host: {name}, from {origin}"),
                (None, Via::Mcp { client_name }) => {
                    debug!("host: {name}, since the client is called {client_name}")
                }
                (None, Via::Shell | Via::Description) => {
                    debug!("host: {name}, since {variable} is set")
                }
            }
        }
    }

    /// Logs the settings that shape every reply, and any other that the user gave.
    fn log_values(&self, tool: Tool, settings: &Settings, host: Option<&Host>) {
        const ALWAYS: [Key; 5] = [Key::max_lines, Key::max_bytes, Key::keep, Key::pipe, Key::mask];
        debug!(
            "preset: {}, {}",
            settings.preset,
            source_of(self.preset_origin(host, tool).as_ref())
        );
        let usual = Settings::default();
        let of_preset = settings.preset.defaults();
        for setting in
            SETTINGS.iter().filter(|setting| ![Key::preset, Key::host].contains(&setting.key))
        {
            let value = (setting.to_json)(settings);
            let source = match self.origin(tool, setting.key) {
                Some(origin) => format!("from {origin}"),
                None if !ALWAYS.contains(&setting.key) => continue,
                None if value == (setting.to_json)(&usual) => source_of(None),
                None if value == (setting.to_json)(&of_preset) => "from the preset".to_owned(),
                None => "since another setting or another host's preset calls for it".to_owned(),
            };
            // A pattern may be the very secret that it masks.
            let value = if setting.key == Key::mask_pattern { "given".into() } else { value };
            debug!("{}: {value}, {source}", setting.name);
        }
    }
}

fn log_caps(settings: &Settings, hosts: &[&Host], via: Via) {
    for cap in settings.limits.reply_caps.iter().filter(|cap| !cap.owner.is_empty()) {
        let when = if cap.only_on_failure { " on failure" } else { "" };
        let source = source_of_cap(cap, hosts, matches!(via, Via::Mcp { .. }));
        debug!("cap: {}{when}, {source}", Limit::Reply(cap.clone()));
    }
}
