//! Launches whose output the agent itself parses. They must reach the real shell untouched.

use std::ffi::{OsStr, OsString};

use super::hosts;

/// `arguments` are all of the shell's, and `script` is the one that `-c` runs.
pub fn is_parsed_by_host(arguments: &[OsString], script: &OsStr) -> bool {
    let script = script.to_string_lossy();
    let script = script.trim();
    let is_login = arguments.iter().any(|argument| argument == "-l" || argument == "-lc");
    let is_claudes = is_environment_probe(script) || (is_login && is_claude_snapshot(script));
    let is_codex_snapshot = is_login && script.contains("# Snapshot file");
    if !is_claudes && !is_codex_snapshot {
        return false;
    }
    // Other agents set their variables only for the model's commands, whose text may have any shape.
    let present: Vec<_> = hosts::built_in().into_iter().filter(hosts::Host::is_in_environment).collect();
    match present.as_slice() {
        [] => true,
        [host] => host.name == "claude-code" && is_claudes,
        _ => false,
    }
}

/// Claude Code puts the model's text in the middle of a script of its own, so the ends tell.
fn is_claude_snapshot(script: &str) -> bool {
    ["\\builtin echo '--- claude-code-snapshot-started", "SNAPSHOT_FILE="]
        .iter()
        .any(|start| script.starts_with(start))
}

fn is_environment_probe(script: &str) -> bool {
    let last_command = script.rsplit_once("} && ").map_or(script, |(_, last)| last);
    matches!(last_command, "env" | "env -0")
}
