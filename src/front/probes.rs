//! Launches whose output the agent itself parses. They must reach the real shell untouched.

use std::ffi::{OsStr, OsString};

/// `arguments` are all of the shell's, and `script` is the one that `-c` runs.
pub fn is_parsed_by_host(arguments: &[OsString], script: &OsStr) -> bool {
    let script = script.to_string_lossy();
    // Claude Code wraps each of the model's commands like this, and none of its own.
    let is_from_model = script.contains("eval ") && script.contains("pwd -P >|");
    let is_login = arguments.iter().any(|argument| argument == "-l" || argument == "-lc");
    let is_snapshot = is_login && (script.contains("SNAPSHOT_FILE=") || script.contains("# Snapshot file"));
    let is_environment_probe = matches!(script.trim(), "env" | "env -0");
    let is_model_wrapped =
        is_from_model && script.trim_end().lines().last().is_some_and(|line| line.contains("pwd -P >|"));
    !is_model_wrapped && (is_snapshot || is_environment_probe)
}
