//! Sessions whose shell is behind `--via`.

use std::fs;

use serde_json::json;

use super::MAY_WANT_INPUT;
use super::sshd::{PASSPHRASE, Sshd};
use crate::mcp_client::Client;
use crate::support::{IS_PORTABLE, Run, World, has, report_skipped, seq};

pub fn sshd_in(world: &World) -> Option<Sshd> {
    Sshd::start(&world.path("home"))
        .inspect_err(|error| report_skipped(&format!("no sshd: {error}")))
        .ok()
}

/// A world whose session `s` is behind ssh, in the working directory.
fn connected() -> Option<(World, Sshd)> {
    let world = World::new();
    let sshd = sshd_in(&world)?;
    world.session(&["start", "s", "--via", &sshd.via("box")]).says(0, "[Connected.");
    world.exec("cd ~/../work").is(0, "");
    Some((world, sshd))
}

#[test]
fn statuses_are_true_and_state_lasts() {
    let Some((world, _sshd)) = connected() else { return };
    world.exec("false").is(1, "");
    world.exec("A=1; f() { echo in f; }; cd /usr; (exit 75)").is(75, "");
    world
        .exec("echo $? $A $PWD ${SSH_TTY:+far}; f; printf 'a!b\\t '")
        .is(0, "75 1 /usr far\nin f\na!b\t ");
    world.exec("nosuch").is(127, "bash: nosuch: command not found\n");
    world.exec("if").says(2, "syntax error");
    world.exec("echo it's").says(2, "unexpected EOF");
    world.exec("set -x; echo next").is(0, "++ echo next\nnext\n");
    world.exec("set +x").is(0, "++ set +x\n");
    world
        .session(&["exec", "s", "true", "--start", "--via=env"])
        .fails(125, "not behind that `via`");
    world.exec("printf 'building ... '; sleep 1.5; echo done").is(0, "building ... done\n");
    world.session(&["list"]).says(0, "-t box  /usr  $ printf");
    world.exec("exit 3").says(3, "The shell itself ended, with status 3.");
    world.exec("pwd").says(0, "/usr\n\n[This is a new shell");
}

#[test]
fn a_command_of_any_length_and_any_bytes_arrives_whole() {
    let Some((world, _sshd)) = connected() else { return };
    let text =
        format!("{}\n~.\n\t'\"\\ ü \x03\x04\x15\x1a\r\n{}", "x".repeat(120_000), seq(1, 999));
    world.exec(&format!("cat >copy <<'EOF'\n{text}EOF\necho written")).is(0, "written\n");
    assert_eq!(fs::read_to_string(world.path("work/copy")).unwrap(), text);
}

#[test]
fn a_far_command_is_answered_interrupted_and_restarted() {
    let Some((world, _sshd)) = connected() else { return };
    world.exec("read -p 'Name? ' n; echo hi $n").says(75, MAY_WANT_INPUT);
    world.enter("bob").is(0, "bob\nhi bob\n");
    world.exec("read -sp 'Password: ' p").says(75, "session attach s");
    world.enter("hidden").is(0, "");
    world
        .session(&["exec", "s", "echo run >>runs; wc -l <runs; sleep 1000", "--until=1"])
        .says(75, "Matched");
    world.session(&["restart", "s", "--until=2"]).says(75, "Restarted.");
    world.session(&["signal", "s", "KILL"]).fails(125, "run `kill` there");
    world.session(&["send", "s", "--key", "C-c"]).says(130, "");
    world
        .session(&["exec", "s", "trap '' INT QUIT; echo deaf; sleep 1000", "--until=deaf"])
        .says(75, "Matched");
    world.session(&["restart", "s", "--until=deaf"]).says(75, "It may still be running there.");
    world.session(&["exec", "s", "true", "--port=80"]).fails(125, "port");
    let stopped = world.session(&["stop", "s"]);
    stopped.says(0, "[Stopped session s.]\n");
    assert_eq!(stopped.text.contains("may still be running"), IS_PORTABLE);
}

#[test]
fn far_output_is_digested_masked_and_saved_here() {
    let Some((world, _sshd)) = connected() else { return };
    assert_eq!(world.exec("seq 5000").full_output(), seq(1, 5000).as_bytes());
    let exec = |command| world.session(&["exec", "s", command, "--preset=agent"]);
    world.write("secret", "q7Zp4Lk29XvB81mWc5Rt");
    exec("export FAR_TOKEN=$(<secret)").is(0, "");
    exec("echo $FAR_TOKEN").says(0, "[masked:FAR_TOKEN]\n");
    world.write("run_tests.sh", "seq -f '--- PASS: Test%g (0.00s)' 500; echo FAIL; exit 1");
    exec("bash run_tests.sh").says(1, "passing tests]").says(1, "(digest)");
    assert!(!world.session(&["log", "s"]).text.contains("q7Zp4"));
}

#[test]
fn a_dropped_connection_is_reported_and_its_command_is_not_run_again() {
    let Some((world, _sshd)) = connected() else { return };
    // The far shell's parent is the sshd of this connection.
    world.exec("export KEPT=1").is(0, "");
    world
        .exec("echo run >>runs; kill -KILL $PPID; sleep 1000")
        .says(255, "The connection dropped before the command ended");
    world.session(&["list"]).says(0, "(connection dropped ");
    world.exec("echo $KEPT; cat runs").says(0, "1\nrun\n\n[This is a new shell");
}

#[test]
fn the_questions_of_ssh_are_answered_and_no_command_is_typed_at_them() {
    let world = World::new();
    let Some(sshd) = sshd_in(&world) else { return };
    world
        .session(&["exec", "s", "touch ~/ran", "--start", "--via", &sshd.via("stranger")])
        .says(75, "(yes/no")
        .says(75, "[The command was not run.]");
    world.enter("yes").says(75, "session attach s").says(75, "[Not connected yet.]");
    assert!(!world.enter(PASSPHRASE).says(0, "[Connected.").text.contains(PASSPHRASE));
    world.exec("[ -e ~/ran ]").is(1, "");
}

#[test]
fn a_connection_that_fails_says_why_and_leaves_no_session() {
    let world = World::new();
    let Some(sshd) = sshd_in(&world) else { return };
    for (via, status, cause) in [
        (sshd.via("box").replace(" -t ", " "), 125, "Give ssh the flag -t"),
        (sshd.via("-l nosuchuser box"), 255, "Permission denied"),
        ("nosuch".into(), 127, "nosuch: command not found"),
    ] {
        world
            .session(&["start", "s", "--via", &via])
            .says(status, cause)
            .says(status, "there is no session.");
        world.session(&["list"]).is(0, "[No sessions.]\n");
    }
    world.session(&["start", "s", "--via=env", "--", "cat"]).fails(125, "is a shell");
}

#[test]
fn a_relay_that_passes_words_on_needs_only_bash_behind_it() {
    if !has("python3") {
        return;
    }
    let world = World::new();
    // As `docker exec -it` does, it gives the words to a program on another terminal.
    world.write(
        "relay.py",
        "import os, pty, sys\nos.environ['PATH'] = 'only'\npty.spawn(sys.argv[1:])\n",
    );
    world.bash("mkdir only; ln -s $(command -v bash) only/").is(0, "");
    let mut client = Client::start(&world, "test", &[]);
    let call = json!({ "action": "exec", "name": "s", "via": "python3 relay.py", "command": "type -t ls || (exit 9)" });
    // The shell may be ready before the command comes, or after.
    for _ in 0..10 {
        assert_eq!(client.session(call.clone()), "[Started session s.]\n[Exit status 9.]\n");
        client.session(json!({ "action": "stop", "name": "s" }));
    }
}

#[test]
fn without_via_a_relay_gets_no_claim_that_is_a_guess() {
    let world = World::with_session();
    let Some(sshd) = sshd_in(&world) else { return };
    world.write("../home/rc", "PS1='➜  app '");
    world.exec(&format!("{} 'bash --rcfile ~/rc'", sshd.via("box"))).says(75, "➜  app");
    world.exec("echo $((6 * 7))").says(75, "\n42\n");
    let building = world.exec("printf 'building ... '; sleep 1.5; echo done");
    building.says(75, "building ... done\n");
    world.exec("read -sp '[sudo] password for dev: '").says(75, "session attach s");
    world.enter("x");
    let asked =
        world.command(&["session", "exec", "s", "printf 'Name: '; sleep 1000", "--json"]).ran();
    assert!(
        !asked.text.contains("Waiting for input") && asked.json()["guess"] == true,
        "{asked:?}"
    );
}
