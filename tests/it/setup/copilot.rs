//! Copilot CLI's hook, run as Copilot CLI runs it.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::Settings;
use crate::support::{Run, World, seq};

const HOOKS: &str = ".copilot/hooks/tailcap.json";
const FAILED: &str = "<shellId: 0 completed with exit code 101>";
const TOKEN: &str = "f3Kq9-lighthouse-Zr81xW";

fn set_up() -> World {
    let world = World::new();
    world.setup("copilot --write").says(0, "Done");
    world
}

fn answer(world: &World, event: &Value) -> Option<String> {
    let hooks: Value = serde_json::from_slice(&fs::read(world.home(HOOKS)).unwrap()).unwrap();
    let mut hook = world.program("bash");
    hook.env("API_TOKEN", TOKEN)
        .args(["-c", hooks["hooks"]["postToolUse"][0]["bash"].as_str().unwrap()]);
    let ran = hook.fed(event.to_string());
    assert_eq!((ran.status, ran.errors.as_str()), (0, ""));
    if ran.text.is_empty() {
        return None;
    }
    let modified = &ran.json()["modifiedResult"];
    assert_eq!(modified["resultType"], "success");
    Some(modified["textResultForLlm"].as_str().unwrap().to_owned())
}

/// What the hook puts in place of `text`.
fn replaced(world: &World, command: &str, text: &str) -> Option<String> {
    let result = json!({ "resultType": "success", "textResultForLlm": text });
    answer(
        world,
        &json!({ "toolName": "bash", "toolArgs": { "command": command }, "toolResult": result }),
    )
}

fn log(tests: u32) -> String {
    let passes: String = (0..tests).map(|number| format!("test t{number} ... ok\n")).collect();
    format!("{passes}error: boom {TOKEN}\n")
}

fn pointer_to(path: &std::path::Path) -> String {
    let preview = "Preview (first 500 chars):\ntest t0 ... ok";
    format!(
        "Output too large to read at once (64.6 KB). Saved to: {}\n\n{preview}\n{FAILED}",
        path.display()
    )
}

#[test]
fn a_log_becomes_a_digest_and_other_results_stay() {
    let world = set_up();
    let digest = replaced(&world, "cargo test", &(log(400) + FAILED)).unwrap();
    assert!(
        digest.starts_with("[lines 1-400 omitted: 400 passing tests]\nerror: boom [masked:"),
        "{digest}"
    );
    assert!(digest.ends_with(&format!(".log]\n{FAILED}")), "{digest}");
    for text in ["", "\n", "no newline\n", "a  b\n\n"] {
        assert_eq!(replaced(&world, "cat a", &format!("{text}{FAILED}")), None, "{text:?}");
    }
    assert_eq!(
        replaced(&world, "sleep 9", "<command started in background with shellId: 1>"),
        None
    );
    let plain = seq(1, 2002) + &log(400).replace(TOKEN, "") + FAILED;
    assert_eq!(replaced(&world, "tailcap --keep=tail -c 'cargo test'", &plain), None);
    assert_eq!(
        answer(&world, &json!({ "tool_name": "run_in_terminal", "tool_response": log(400) })),
        None
    );
}

#[test]
fn the_hosts_file_is_read_only_if_the_host_can_have_made_it() {
    let world = set_up();
    let saved = world.write("../spill/1798723504157-copilot-tool-output-3-abc.txt", log(4000));
    let digest = replaced(&world, "cargo test", &pointer_to(&saved)).unwrap();
    let full = digest.split_once("Full output: ").unwrap().1.split_once(']').unwrap().0;
    assert_eq!(fs::read_to_string(full).unwrap(), log(4000).replace(TOKEN, "[masked:API_TOKEN]"));

    let original = world.write("../spill/original-output-1798-f89f.txt", log(400));
    let compacted = format!(
        "Shell output was automatically compacted. Compacted output below. Original at {}; only \
         use if needed.\n\n[omitted]\n{FAILED}",
        original.display()
    );
    assert!(replaced(&world, "cargo test", &compacted).unwrap().contains("400 passing tests"));
    fs::remove_file(original).unwrap();
    assert_eq!(replaced(&world, "cargo test", &compacted), None);

    let linked = world.path("spill/1-copilot-tool-output-link.txt");
    symlink(&saved, &linked).unwrap();
    for forged in [
        linked,
        world.write("../spill/private.txt", log(4000)),
        world.write("2-copilot-tool-output-elsewhere.txt", log(4000)),
        world.write("../spill/3-copilot-tool-output-short.txt", log(1)),
        world.path("spill/4-copilot-tool-output-gone.txt"),
    ] {
        assert_eq!(replaced(&world, "cargo test", &pointer_to(&forged)), None, "{forged:?}");
    }
}

#[test]
fn what_the_host_has_cut_is_masked_and_never_called_the_full_output() {
    let world = set_up();
    let cut = format!(
        "{}{}<shell output truncated; original output unavailable>\n{FAILED}",
        seq(1, 2500),
        log(400)
    );
    let masked = replaced(&world, "cargo test", &cut).unwrap();
    assert!(
        masked.starts_with(&seq(1, 2500))
            && !masked.contains("Full output")
            && !masked.contains(TOKEN)
    );
}

#[test]
fn without_the_config_file_it_masks_as_setup_found_and_without_the_binary_it_does_nothing() {
    let world = World::new();
    world.configure("mask_pattern = [\"it's-[0-9]+\"]\n");
    world.setup("copilot --write").says(0, "Done");
    let text = format!("it's-42\n{FAILED}");
    world.configure("");
    assert_eq!(replaced(&world, "cat a", &text), None);
    fs::remove_dir_all(world.home(".config")).unwrap();
    assert!(replaced(&world, "cat a", &text).unwrap().starts_with("[masked:pattern]\n"));
    fs::remove_file(world.path("bin/tailcap")).unwrap();
    assert_eq!(replaced(&world, "cat a", &text), None);
}

#[test]
fn undo_removes_the_hooks_file_with_or_without_the_record() {
    for has_record in [true, false] {
        let world = set_up();
        world.setup("copilot --write").says(0, "Nothing was changed");
        if !has_record {
            fs::remove_dir_all(world.home(".local/state")).unwrap();
        }
        world.tailcap(&["doctor"]).says(0, "copilot-cli via shell, in ");
        world.setup("copilot --undo").says(0, "Done");
        assert!(!world.home(HOOKS).exists());
    }
}
