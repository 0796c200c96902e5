//! Which binary `setup` records, wherever a package manager has put it.

use std::fs;
use std::path::PathBuf;

use super::Settings;
use crate::support::{BINARY, Ran, Run, World};

const COPY: &str = ".local/share/tailcap/bin/tailcap";

/// Puts the binary at `name` under the home, and a launcher for it on `PATH`, as npm does.
fn install(world: &World, name: &str) -> PathBuf {
    let binary = world.home(name);
    let script = r#"rm ../bin/* && mkdir -p "${2%/*}" && { ln "$1" "$2" || cp "$1" "$2"; } 2>/dev/null &&
        printf '#!/bin/sh\n"%s" "$@"\n' "$2" > ../bin/tailcap && chmod +x ../bin/tailcap"#;
    world.program("bash").args(["-c", script, "install", BINARY]).arg(&binary).ran().is(0, "");
    binary
}

fn run_shell_of_pi(world: &World) -> Ran {
    world.program(world.shell_of_pi()).args(["-c", "seq 3000"]).ran()
}

#[test]
fn the_binary_behind_a_launcher_is_recorded() {
    for name in ["npm/lib/node_modules/tailcap-linux-x64/tailcap", "tools/venv/bin/tailcap"] {
        let world = World::new();
        world.put("tools/venv/CACHEDIR.TAG", "Signature");
        world.put("tools/venv/pyvenv.cfg", "");
        let binary = install(&world, name);
        world.setup("pi --via mcp --write").says(0, "Done");
        assert_eq!(
            world.value(".pi/agent/mcp.json", "/mcpServers/tailcap/command"),
            binary.to_str().unwrap()
        );
    }
}

#[test]
fn a_binary_in_a_runners_cache_would_be_copied() {
    for name in [
        ".cache/pipx/1f/bin",
        "moved-uv/archive-v0/1f/bin",
        "t/bunx-0-tailcap@latest/bin",
        "t/dlx-7/bin",
    ] {
        let world = World::new();
        world.put("moved-uv/CACHEDIR.TAG", "Signature");
        install(&world, &format!("{name}/tailcap"));
        world.setup("pi").says(0, "A copy of tailcap at");
        assert!(!world.home(COPY).exists());
    }
}

#[test]
fn the_copy_outlasts_the_cache_and_goes_with_the_last_agent() {
    let world = World::new();
    install(&world, ".npm/_npx/1f/node_modules/tailcap-linux-x64/tailcap");
    world.setup("codex --write").says(0, "Done");
    let done = world.setup("pi --instructions --write");
    assert!(!done.text.contains("A copy of"), "{done:?}");
    fs::remove_dir_all(world.home(".npm")).unwrap();
    fs::remove_file(world.path("bin/tailcap")).unwrap();

    run_shell_of_pi(&world).says(0, "Full output: ");
    assert!(world.text(".pi/agent/AGENTS.md").contains(&format!("{COPY} read FILE")));
    let undo = done.text.split_once("To take it back: ").unwrap().1;
    world.bash(undo).says(0, "Done");
    assert!(world.home(COPY).exists());
    world.bash(&undo.replace(" pi ", " codex ")).says(0, "Done");
    assert!(!world.home(COPY).exists());
}
