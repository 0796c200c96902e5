//! A mistake in the config file or in a variable does not take the agent's shell away.

use serde_json::json;

use super::Settings;
use crate::masking::token;
use crate::mcp_client::Client;
use crate::support::{Ran, Run, World};

const CONFIG: &str = ".config/tailcap/config.toml";
const NOTE: &str = "[A mistake in tailcap's settings was passed over";

/// A world in which Pi is set up, and `lines` were then added to the config file.
fn with_added(lines: &str) -> World {
    let world = World::new();
    world.setup("pi --write").says(0, "Done");
    world.put(CONFIG, &(world.text(CONFIG) + lines));
    world
}

fn as_pi(world: &World, variables: &[(&str, &str)], script: &str) -> Ran {
    let mut shell = world.program(world.path("bin/tailcap-bash"));
    shell.env("AI_AGENT", "pi").env("GH_TOKEN", token()).envs(variables.iter().copied());
    shell.args(["-c", script]).ran()
}

#[test]
fn a_command_runs_masked_and_with_a_note() {
    for (lines, cause) in [
        ("max_line = 500", "did you mean `max_lines`"),
        ("max_lines = 'many'", "bad value `many`"),
        ("timeout = 10m\nmask = 'all'", "line 2, column"),
        ("max_lines = 9\nmax_lines = 8", "duplicate key"),
        ("[bsah]\ntimeout = 5", "unknown table"),
        ("[bash\ntimeout = 5", "the rest of the file cannot be read"),
        ("env = [\n'A'\n'B']", "the file cannot be read"),
        ("[hosts.pi]\ntimeout = 5", "belongs above the first table"),
        ("shell = '/opt/gone/zsh'", "cannot find the shell"),
        ("reply_max_bytes = 20", "at least 150"),
    ] {
        let world = with_added(lines);
        as_pi(&world, &[], "echo $GH_TOKEN; exit 3")
            .says(3, "[masked:GH_TOKEN]")
            .says(3, NOTE)
            .says(3, cause);
        world.tailcap(&["doctor"]).says(1, "FAIL config");
    }
    for config in [
        "hosts.pi.preset = 'agnet'",
        "hosts.pi.prest = 'agent'",
        "preset = agent",
        "[host.pi]\npreset='agent'",
    ] {
        let world = World::new();
        world.configure(config);
        as_pi(&world, &[], "echo $GH_TOKEN").says(0, "[masked:GH_TOKEN]").says(0, NOTE);
    }
    for variable in
        [("TAILCAP_HOST", "claud"), ("TAILCAP_MAX_LINE", "5"), ("TAILCAP_TIMEOUT", "soon")]
    {
        as_pi(&with_added(""), &[variable], "echo $GH_TOKEN")
            .says(0, "[masked:GH_TOKEN]")
            .says(0, variable.0);
    }
}

#[test]
fn the_rest_of_the_file_holds_and_every_tool_has_the_note_within_its_cap() {
    let world = with_added("timeout = 10m\nreply_max_bytes = 2000\n");
    let flood = as_pi(&world, &[], "seq 9000");
    assert!(flood.says(0, NOTE).text.len() <= 2000 && flood.footer().contains("2000B reply limit"));
    world.write("f", "text\n");
    world.tailcap(&["read", "f"]).says(0, "text\n").says(0, NOTE);
    world.command(&["filter"]).fed("text\n").says(0, NOTE);
    world.session(&["exec", "s", "--start", "echo text"]).says(0, "text\n").says(0, NOTE);
    assert!(
        Client::start(&world, "", &[])
            .call("bash", json!({ "command": "echo text" }), false)
            .contains(NOTE)
    );
}

#[test]
fn a_slip_that_may_concern_a_protection_is_still_refused() {
    for lines in [
        "maks = 'all'",
        "mask = 'al'",
        "mask = all",
        "mask_pattern = ['(']",
        "mask_pattern = [\n'a'\n'b']",
        "redact = true",
        "sandbx = 'work'",
        "sandbox = work",
        "sandbox: work",
        "[sandbox]\nname = 'work'",
        "[bsah]\nsocket = '/run/s'",
        "[bash\nsandbox = 'work'",
        "[read]\nbash]\nsandbox = 'work'",
        "[hosts.pi]\nsandbox = 'work'",
        "max_line = 5\nsocket = []",
        "max_lines = 5\rmask = 'all'",
        "max_lines = 5, sandbox = 'work'",
    ] {
        as_pi(&with_added(lines), &[], "echo ran").fails(125, "so nothing was run");
    }
    for variable in [("TAILCAP_SANDBX", "work"), ("TAILCAP_MASK", "al"), ("TAILCAP_SANDBOX", "a/b")]
    {
        as_pi(&with_added(""), &[variable], "echo ran").fails(125, "so nothing was run");
    }
    as_pi(&with_added("shell = '/opt/gone/confined'"), &[], "echo ran")
        .fails(125, "cannot find the shell");
    World::new().tailcap(&["--max-lines=many", "-c", "echo ran"]).fails(125, "bad value");
}

#[test]
fn a_key_that_is_added_at_the_end_lands_at_the_top_level() {
    let world = with_added("timeout = '100ms'\nmax_bytes = '100KB'\n");
    as_pi(&world, &[], "sleep 1000").says(124, "imed out");
    as_pi(&world, &[("TAILCAP_KEEP", "tail")], "seq -f %0100g 900")
        .says(0, "pi 50000B reply limit");
    world.setup("codex --write").says(0, "Done");
    world.setup("--all --undo").says(0, "Done");
    assert_eq!(world.text(CONFIG), "timeout = '100ms'\nmax_bytes = '100KB'\n");
}

#[test]
fn a_hosts_table_can_be_added_below_the_line_that_setup_wrote() {
    let table = "[hosts.pi]\nmax_lines = 5\n";
    let world = with_added(table);
    let ran = as_pi(&world, &[], "seq 9; echo $GH_TOKEN");
    assert!(!ran.says(0, "pi 5 line reply limit").text.contains(NOTE));
    world.tailcap(&["doctor"]).says(0, "Preset: agent");
    world.setup("pi --undo").says(0, "Done");
    assert_eq!(world.text(CONFIG), table);
}
