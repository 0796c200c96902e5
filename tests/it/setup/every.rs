//! `setup` with no host, and with `--all`.

use std::fs;
use std::os::unix::fs::symlink;

use super::{CLAUDE, CODEX, GEMINI, PI, Settings};
use crate::support::{Ran, Run, World};

/// With none of this machine's agents on `PATH`.
fn setup(world: &World, arguments: &str) -> Ran {
    world
        .command(&["setup"])
        .args(arguments.split_whitespace())
        .env("PATH", world.path("bin"))
        .ran()
}

#[test]
fn agents_are_found_by_their_programs_and_their_settings() {
    let world = World::new();
    setup(&world, "").says(0, "No agent was found");
    setup(&world, "--all --write").says(0, "No agent was found");
    assert_eq!(fs::read_dir(world.path("home")).unwrap().count(), 0);
    symlink("/bin/sh", world.path("bin/codex")).unwrap();
    world.put(".claude.json", "{}");
    world.put(".cline/rules/mine.md", "");
    let listed = setup(&world, "--instructions");
    listed.says(0, "/bin/codex\n  Would get tailcap as its shell, in ");
    listed
        .says(0, "/.claude.json\n  Would get tailcap as its shell, in ")
        .says(0, "cline, found at ");
    listed.says(0, "Not found: pi, opencode, gemini-cli,");
    listed.says(0, "To make them: tailcap setup --all --instructions --write\n");
    setup(&world, "--all").says(0, "== codex ==\nThis gives codex");
    assert!(!world.home(CODEX).exists() && !world.home(".config").exists());
}

#[test]
fn all_are_set_up_and_undone_and_one_failure_stops_no_other() {
    let world = World::new();
    let config = "# mine\nmax_lines = 7\n";
    world.configure(config);
    for (file, text) in [(CLAUDE, "{}"), (CODEX, "model = "), (GEMINI, "{}")] {
        world.put(file, text);
    }
    setup(&world, "").says(0, "Cannot be set up: cannot parse");
    let done = setup(&world, "--all --write");
    assert!(
        done.says(125, "== codex ==\nFailed: cannot parse")
            .errors
            .contains("setup failed for codex")
    );
    assert!(world.text(CLAUDE).contains("tailcap-bash") && world.text(GEMINI) == "{}");
    done.says(125, "== gemini-cli ==\nLeft as it is: ")
        .says(125, "outside Gemini CLI's own sandbox");
    let command = done.text.split_once("To add that: ").unwrap().1.lines().next().unwrap();
    world.bash(command).says(0, "Done");
    assert!(world.text(GEMINI).contains("BIN/tailcap"));
    setup(&world, "").says(0, "Already has tailcap as an MCP server");
    assert!(!world.home(PI).exists());
    setup(&world, "").says(0, "Already has tailcap as its shell");
    setup(&world, "--all --undo").says(0, "Done");
    assert_eq!(
        [CLAUDE, GEMINI, ".config/tailcap/config.toml"].map(|file| world.text(file)),
        ["{}", "{}", config]
    );
    setup(&world, "--all --undo").says(0, "Nothing to undo");
}

#[test]
fn all_keeps_an_agents_route_and_its_sandbox() {
    let world = World::new();
    setup(&world, "pi --via mcp --write").says(0, "Done");
    setup(&world, "codex --sandbox work --write").says(0, "Done");
    setup(&world, "--all --write").says(0, "Left as it is: it is set up with --sandbox=work");
    assert!(!world.home(PI).exists() && world.text(CODEX).contains("--sandbox"));
}

#[test]
fn nothing_is_changed_unless_a_host_or_all_is_named() {
    let world = World::new();
    setup(&world, "--write").fails(125, "--write needs a HOST, or --all");
    setup(&world, "--undo").fails(125, "--undo needs a HOST, or --all");
    setup(&world, "pi --all").fails(125, "cannot be used with");
}
