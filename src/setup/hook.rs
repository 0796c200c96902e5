//! The route into Copilot CLI's shell: a hook that replaces each result with tailcap's reply.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::agents::Agent;
use super::change::{Assignment, Change};
use super::document::Document;
use crate::command::CommandLine;
use crate::mask::Mask;
use crate::options::Settings;
use crate::text::quote;

const HOOKS: &str = "hooks";
const EVENT: &str = "postToolUse";

/// The hook cannot read the config file from inside the agent's sandbox, so it is given the preset
/// and the masking of `settings` as flags.
pub fn change(agent: Agent, binary: &Path, settings: &Settings) -> Change {
    let mut flags = format!("--preset={}", settings.preset);
    if settings.mask != settings.preset.defaults().mask {
        flags += match settings.mask {
            Mask::Off => " --mask=off",
            Mask::Env => " --mask=env",
            Mask::All => " --mask=all",
        };
    }
    for name in &settings.mask_env {
        flags += &format!(" --mask-env={}", quote(name));
    }
    for pattern in &settings.mask_pattern {
        flags += &format!(" --mask-pattern={}", quote(String::from(pattern.clone())));
    }
    let binary = quote(binary);
    let command = format!("test ! -x {binary} || exec {binary} hook {} {flags}", agent.name());
    let hook = json!({ "type": "command", "matcher": "bash|read_bash", "bash": command });
    with_hooks(json!([hook]))
}

fn with_hooks(hooks: serde_json::Value) -> Change {
    let version = Assignment::new(None, "version", 1.into());
    Change::of_table(&[], vec![Assignment::new(Some(HOOKS), EVENT, hooks), version])
}

/// Our change in `document`, and the binary that it starts, if our hook is all that is there.
pub fn found_in(document: &Document) -> Option<(Change, PathBuf)> {
    let hooks = document.get(&[HOOKS, EVENT])?;
    let [hook] = hooks.as_array()?.as_slice() else { return None };
    let commands = CommandLine::of_script(hook["bash"].as_str()?).simple_commands();
    let binary = commands.iter().find_map(|command| command.strip_prefix("test ! -x "))?;
    Some((with_hooks(hooks.clone()), binary.into()))
}
