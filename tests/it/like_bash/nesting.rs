//! Calls from inside a tailcap command: a script's are left whole, and an agent's are capped.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Run, World, has, wait_until};

const COUNT: &str = "tailcap -c 'seq 9000' | wc -l";

fn lines_in(world: &World, name: &str) -> usize {
    let text = || fs::read_to_string(world.path("work").join(name)).unwrap_or_default();
    wait_until(name, || text().ends_with('\n'));
    text().trim().parse().unwrap()
}

#[test]
fn a_host_that_the_outer_call_did_not_see_is_capped() {
    let world = World::new();
    world.configure("[hosts.mine]\nvariable = 'MINE'\nmax_lines = 50");
    world.c(&format!("CLAUDECODE=1 {COUNT}")).is(0, "2002\n");
    world.c(&format!("MINE=1 {COUNT}")).is(0, "50\n");
    let under = |name, script: &str| world.command(&["-c", script]).env(name, "1").ran();
    under("CLAUDECODE", &format!("OPENCODE=1 {COUNT}")).is(0, "1990\n");
    under("CODEX_THREAD_ID", "CODEX_THREAD_ID=2 tailcap -c 'seq 9000' | tail -n 1")
        .says(0, "codex 9500B");
    for name in ["CLAUDECODE", "MINE", "TMUX"] {
        under(name, COUNT).is(0, "9000\n");
    }
    // The inner agent's own scripts are nested in its call.
    world.c(&format!("CLAUDECODE=1 tailcap -c \"{COUNT}\"")).is(0, "9000\n");
}

#[test]
fn a_daemons_commands_see_their_clients_hosts() {
    let world = World::new();
    world.configure("[hosts.mine]\nvariable = 'MINE'");
    let (_daemon, socket) = world.daemon(&[]);
    let call = |arguments: &[&str]| {
        world
            .command(&["--socket", &socket])
            .args(arguments)
            .envs([("MINE", "1"), ("OPENCODE", "1")])
            .ran()
    };
    call(&["session", "start", "s"]);
    for start in [&["-c"][..], &["session", "exec", "s"]] {
        call(&[start, &[COUNT]].concat()).is(0, "9000\n");
        call(&[start, &[&format!("CLAUDECODE=1 {COUNT}")]].concat()).is(0, "1990\n");
    }
}

#[test]
fn an_agent_started_by_one_of_its_own_kind_is_capped() {
    let world = World::new();
    symlink("/bin/sh", world.path("bin/claude")).unwrap();
    let script = format!("claude -c \"{COUNT}\"");
    world.command(&["-c", &script]).env("CLAUDECODE", "1").ran().is(0, "2002\n");
    if has("python3") {
        let agent = "import socket, subprocess\n\
                     ours, theirs = socket.socketpair()\n\
                     subprocess.Popen(['tailcap', '-c', 'seq 9000'], stdout=theirs, \
                     start_new_session=True)\n\
                     theirs.close()\n\
                     print(len(ours.makefile().readlines()))";
        world
            .command(&["run", "--", "python3", "-c", agent])
            .env("AI_AGENT", "pi")
            .ran()
            .is(0, "1990\n");
    }
}

#[test]
fn a_background_job_that_outlives_the_call_is_still_nested() {
    let world = World::new();
    world.write("job", "until [ -e go ]; do sleep .01; done; $SHELL -c 'seq 9000' | wc -l >count");
    let mut call = world.command(&["-c", "setsid bash job >/dev/null 2>&1 &"]);
    call.env("SHELL", world.path("bin/tailcap-bash")).env("CLAUDECODE", "1").ran().is(0, "");
    world.write("go", "");
    assert_eq!(lines_in(&world, "count"), 9000);
}

#[test]
fn in_tmux_a_call_is_capped_and_the_shell_is_still_a_shell() {
    if !has("tmux") {
        return;
    }
    for shell in ["bin/tailcap", "bin/tailcap-bash"] {
        let world = World::new();
        let window = format!(
            "{COUNT} >called; $SHELL -c 'seq 9000' | wc -l >as-shell; echo live; sleep 1000"
        );
        let mut call = world.command(&["-c", "tmux -S socket -f /dev/null new -d \"$0\"", &window]);
        call.env("SHELL", world.path(shell)).ran().says(0, "");
        assert_eq!(
            [lines_in(&world, "called"), lines_in(&world, "as-shell")],
            [2002, 9000],
            "{shell}"
        );
        wait_until("the window's text", || {
            world.bash("tmux -S socket capture-pane -p").text.contains("live")
        });
    }
}

#[test]
fn a_reply_fits_every_host_that_is_detected() {
    let world = World::new();
    let both = [("OPENCODE", "1"), ("CLAUDECODE", "1")];
    let call = |arguments: &[&str]| world.command(arguments).envs(both).ran();
    let ran = call(&["-c", "seq 3000"]);
    assert_eq!(ran.says(0, "(opencode 1990 line reply limit)").text.lines().count(), 1990);
    call(&["-c", "seq -f %099g 3000; exit 3"])
        .says(3, "[Exit status 3.]")
        .says(3, "(claude-code 9500B");
    call(&["--host=claude-code", "-c", "seq 3000"]).says(0, "(2000 line limit)");
    call(&["doctor"])
        .says(0, "; and opencode, detected by")
        .says(0, "from the built-in profile of opencode");
    let snapshot = "tailcap-bash -c -l 'SNAPSHOT_FILE=x; seq 9000' | wc -l";
    world.program("bash").args(["-c", snapshot]).envs(both).ran().is(0, "9000\n");
}
