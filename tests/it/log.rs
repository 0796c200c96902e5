//! `TAILCAP_LOG=debug`.

use crate::masking::Guarded;
use crate::support::{Ran, Run, World};

fn logged(world: &World, arguments: &[&str]) -> Ran {
    world.command(arguments).env("TAILCAP_LOG", "debug").env("CLAUDECODE", "1").ran()
}

#[track_caller]
fn assert_logs(ran: &Ran, lines: &[&str]) {
    for line in lines {
        assert!(ran.errors.contains(line), "wanted `{line}` in {}", ran.errors);
    }
}

#[test]
fn the_log_says_what_was_decided_and_why() {
    let world = World::new();
    world.write(
        "../home/.config/tailcap/config.toml",
        "hosts.claude-code.preset = 'agent'\nmax_lines = 900\n",
    );
    world.write(
        "build",
        "for i in $(seq 500); do echo \"test t$i ... ok\"; done; echo 'error: no'; exit 1",
    );
    assert_logs(
        &logged(&world, &["--max-bytes=9KB", "-c", "bash build"]),
        &[
            "host: claude-code, since CLAUDECODE=1 is set",
            "preset: agent, from `hosts.claude-code.preset` in ",
            "max_lines: 900, from `max_lines` in ",
            "max_bytes: 9216, from --max-bytes",
            "keep: \"digest\", from the preset",
            "cap: claude-code 9500B reply limit on failure, from the built-in profile",
            "output: a pipe, since the setting `pipe` is on",
            "digest: a log",
        ],
    );
    assert_logs(&logged(&world, &["-c", "seq 5000 | cat"]), &["digest: data"]);
    assert_logs(
        &logged(&world, &["--preset=classic", "-c", "true"]),
        &["output: a PTY", "keep: \"tail\", the default"],
    );
    assert_logs(&logged(&world, &["--preset=classic", "-c", "ps"]), &["since ps does worse"]);
}

#[test]
fn every_command_logs_and_prints_what_it_otherwise_would() {
    let world = World::new();
    world.write("f", "text\n");
    for call in [
        "run true",
        "filter",
        "read f",
        "grep text",
        "find f",
        "session list",
        "describe",
        "setup",
        "clean",
    ] {
        let arguments: Vec<_> = call.split(' ').collect();
        let plain = world.command(&arguments).env("CLAUDECODE", "1").ran();
        let ran = logged(&world, &arguments);
        assert_logs(ran.is(plain.status, &plain.text), &["host: claude-code"]);
        assert_eq!(plain.errors, "");
    }
}

#[test]
fn the_log_holds_no_secret() {
    let world = Guarded::new();
    let token = &world.token;
    world.write(&format!("{token}/.env"), "A=1");
    let (directory, pattern) = (format!("--spill-dir={token}"), "--mask-pattern=hunter2");
    let ran =
        logged(&world, &[&directory, pattern, "-c", &format!("cd {token}; echo typed-secret")]);
    let with_token = world.command(&[&directory, "-c", "true"]).env("TAILCAP_LOG", "debug").ran();
    assert_logs(&with_token, &["spill_dir: ", "[masked:"]);
    world.assert_hidden(token, &with_token.errors);
    assert!(!ran.errors.contains("hunter2") && !ran.errors.contains("typed-secret"), "{ran:?}");
}
