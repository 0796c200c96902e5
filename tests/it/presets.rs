//! `--preset agent`: what it changes, and what beats it.

use serde_json::json;

use crate::mcp_client::Client;
use crate::support::{Run, World};

const PROBE: &str = "[ -t 1 ] && echo pty || echo pipe $PYTHONUNBUFFERED";
const HELD_BACK: &str = "Output may be missing";

#[test]
fn the_preset_gives_a_pipe_and_any_other_setting_beats_it() {
    let world = World::new();
    let probe = |flags: &[&str]| world.tailcap(&[flags, &["-c", PROBE]].concat()).text;
    assert_eq!(
        [probe(&[]), probe(&["--pipe"]), probe(&["--preset=agent"])],
        ["pty\n", "pipe\n", "pipe 1\n"]
    );
    assert_eq!(probe(&["--pipe=false", "--preset=agent"]), "pty\n");
    world
        .command(&["--preset=agent", "-c", PROBE])
        .env("PYTHONUNBUFFERED", "")
        .ran()
        .is(0, "pipe\n");
    world.configure("pipe = false\nkeep = 'head'\n");
    assert_eq!(probe(&["--preset=agent"]), "pty\n");
    world
        .tailcap(&["--preset=agent", "-c", "seq 3000"])
        .says(0, "[Showing lines 1-2000 of 3000 (2000 line limit)");
    world.tailcap(&["--preset=agnet", "-c", "true"]).fails(125, "did you mean `agent`?");
}

#[test]
fn a_hosts_preset_beats_the_general_key_but_not_a_variable_or_a_flag() {
    let world = World::new();
    let under_pi = |flags: &[&str]| {
        let mut command = world.command(&[flags, &["-c", PROBE]].concat());
        command.env("AI_AGENT", "pi");
        command
    };
    under_pi(&[]).ran().is(0, "pty\n");
    world.configure("preset = 'classic'\n[hosts.pi]\npreset = 'agent'\n");
    world.c(PROBE).is(0, "pty\n");
    under_pi(&[]).ran().is(0, "pipe 1\n");
    under_pi(&["--preset=classic"]).ran().is(0, "pty\n");
    under_pi(&[]).env("TAILCAP_PRESET", "classic").ran().is(0, "pty\n");
    assert_eq!(Client::start(&world, "pi", &[]).bash(PROBE), "pipe 1\n");
    assert_eq!(Client::start(&world, "other", &[]).bash(PROBE), "pty\n");
}

#[test]
fn a_session_keeps_its_terminal() {
    let world = World::new();
    world.configure("preset = 'agent'");
    world.session(&["start", "s"]);
    world.exec(PROBE).is(0, "pty\n");
}

#[test]
fn a_command_that_was_cut_short_on_the_pipe_gets_a_hint_that_works() {
    let world = World::new();
    world.configure("preset = 'agent'");
    let ran = world.tailcap(&["--timeout=0.2", "-c", "sleep 600"]);
    let hint = ran.says(124, HELD_BACK).after("For a terminal, use ");
    world.c(&hint.replace("COMMAND", &format!("'{PROBE}'"))).is(0, "pty\n");
    world.c("kill -SEGV $$").says(139, HELD_BACK);
    world.c("sh -c 'kill -KILL $$'; exit $?").says(137, HELD_BACK);
    world.c("exit 1").is(1, "");
    assert!(!world.tailcap(&["--pipe=false", "-c", "kill -SEGV $$"]).text.contains(HELD_BACK));
    let running = Client::start(&world, "any", &["--reply-after=0"]).bash("sleep 600");
    assert!(running.contains(HELD_BACK) && running.contains("use tty=true"), "{running}");
}

#[test]
fn one_mcp_call_can_choose_its_terminal_and_its_limits_within_the_hosts_cap() {
    let world = World::new();
    let mut client = Client::start(&world, "codex-mcp-client", &["--preset=agent"]);
    let mut bash = |arguments| client.call("bash", arguments, false);
    assert_eq!(bash(json!({ "command": PROBE, "tty": "true" })), "pty\n");
    assert_eq!(
        bash(json!({ "command": PROBE, "tty": false, "keep": "", "max_lines": null })),
        "pipe 1\n"
    );
    assert!(
        bash(json!({ "command": "seq 9", "keep": "Head", "max_lines": "2" }))
            .starts_with("1\n2\n\n[Showing")
    );
    assert!(
        bash(json!({ "command": "seq 9", "keep": "tail", "max_bytes": 4 }))
            .starts_with("8\n9\n\n[Showing")
    );
    let capped = bash(
        json!({ "command": "seq 99999", "keep": "tail", "max_bytes": "1MB", "max_lines": 1e6 }),
    );
    assert!((11_000..=11_500).contains(&capped.len()) && capped.contains("codex"), "{capped}");
    let refused = client.call("bash", json!({ "command": "touch ran", "keep": "all" }), true);
    assert!(
        refused.contains("expected tail, head, both or digest") && !world.path("work/ran").exists()
    );
}

#[test]
fn the_model_is_told_of_the_digest_and_how_to_get_plain_text() {
    let world = World::new();
    world.configure("preset = 'agent'");
    let described = world.tailcap(&["describe"]);
    described.says(0, "do not pipe into tail").says(0, "`tailcap --keep=tail -c COMMAND`");
    world.write("run_tests.sh", "seq -f '--- PASS: Test%g (0.00s)' 200; echo FAIL; exit 1");
    world
        .c("tailcap --keep=tail -c 'bash run_tests.sh'")
        .is(1, &world.bash("bash run_tests.sh").text);
    let tools = Client::start(&world, "claude-code", &[]).ask("tools/list", json!({})).to_string();
    assert!(
        tools.contains("do not pipe into tail") && tools.len() <= 6500,
        "{}: {tools}",
        tools.len()
    );
}

#[test]
fn a_status_that_no_death_gives_is_not_taken_for_one() {
    let world = World::new();
    for (status, is_death) in [(129, false), (141, false), (147, false), (137, true), (139, true)] {
        let ran = world.tailcap(&["--preset", "agent", "-c", &format!("exit {status}")]);
        assert_eq!((ran.status, ran.text.contains(HELD_BACK)), (status, is_death));
    }
}
