//! Systems that withhold something: the list of processes, the adoption of orphans, PTYs, or
//! memory.

use serde_json::json;

use crate::support::{Ran, Run, World, has, report_skipped};

/// Leaves processes that ignore TERM, detach, or both. Each has the FIFO `alive` open.
pub const SCATTER: &str = "exec 5>alive; (trap '' TERM; sleep 1000) & setsid sleep 1000 & (setsid \
    sleep 1000 &); sh -c 'trap \"touch trapped; exit\" TERM; sleep 1000 & wait' & touch ready; \
    sleep 1000";

/// Runs `script` in namespaces of its own, as their root. Every process in them ends with it.
pub fn unshared(world: &World, script: &str) -> Option<Ran> {
    let run = |script| {
        world.program("unshare").args(["-rmpf", "--kill-child", "bash", "-c", script]).ran()
    };
    if has("unshare") && run("mount -t tmpfs none /proc").status == 0 {
        return Some(run(script));
    }
    report_skipped("namespaces cannot be made here");
    None
}

/// A script that times [`SCATTER`] out, and prints `none left` once all its processes are gone.
#[cfg(not(portable))]
fn timeout_script(world: &World) -> &'static str {
    world.write("scatter", SCATTER);
    "mkfifo alive; cat alive & reader=$!; sleep 1000 & stranger=$!
    tailcap --timeout 2 -c '. ./scatter'; wait $reader; echo none left; kill -0 $stranger && echo stranger lives
    tailcap doctor"
}

#[test]
#[cfg(not(portable))]
fn a_timeout_ends_everything_without_a_usable_list_of_processes() {
    // A new pid namespace keeps the old `/proc` until something is mounted there.
    for preparation in ["true", "mount -t tmpfs none /proc"] {
        let world = World::new();
        let Some(ran) = unshared(&world, &format!("{preparation}; {}", timeout_script(&world)))
        else {
            return;
        };
        ran.says(1, "All the command's processes were ended.]\nnone left\nstranger lives\n");
        ran.says(1, "FAIL procs   the list of processes is missing");
        assert!(world.path("work/trapped").exists());
    }
}

#[test]
fn signals_helpers_and_links_work_without_proc() {
    let world = World::new();
    let script = "mount -t tmpfs none /proc
        tailcap -c 'touch ready; exec sleep 1000' & until [ -e ready ]; do sleep .01; done; kill $!; wait $!
        tailcap -c 'sleep 1000 &'
        ln -s tailcap ../bin/bash; tailcap -c 'echo real'";
    if let Some(ran) = unshared(&world, script) {
        ran.says(0, "Killed by SIGTERM").says(0, "which now goes to").says(0, "]\nreal\n");
    }
}

#[test]
#[cfg(not(portable))]
fn where_orphans_cannot_be_adopted_they_are_found_and_nothing_is_claimed() {
    if !has("strace") {
        return;
    }
    let world = World::new();
    world.write("scatter", SCATTER);
    let refusing = "strace -o /dev/null -e trace=prctl -e inject=prctl:error=EINVAL tailcap";
    if world.bash(&format!("{refusing} -c true")).status != 0 {
        return report_skipped("strace cannot trace here");
    }
    let ran = world.bash(&format!("{refusing} --timeout 2 -c '. ./scatter'"));
    ran.says(124, "(status 124).]\n[The processes that could be found were ended.");
    assert_eq!(world.processes(), []);
    world.bash(&format!("{refusing} doctor")).says(1, "FAIL procs   orphans cannot be adopted");
}

#[test]
fn a_stop_does_not_search_the_pids_for_a_child_that_has_ended() {
    let world = World::new();
    if !has("strace") || world.bash("strace -o /dev/null true").status != 0 {
        return report_skipped("strace cannot trace here");
    }
    // Once the pids have gone round, such a search takes millions of calls.
    let script = "mount -t proc proc /proc; tailcap session start s -- sleep 1000 >/dev/null
        strace -e trace=waitid -o calls -p $(pgrep -f 'helper [k]eeper') 2>said &
        until [ -s said ]; do sleep .01; done; tailcap session stop s >/dev/null; wait $!; cat calls";
    if let Some(ran) = unshared(&world, script) {
        ran.says(0, "waitid(P_ALL");
        assert!(!ran.output().contains("waitid(P_PID"), "{}", ran.output());
    }
}

#[test]
fn a_stranger_on_a_terminal_with_the_same_number_is_spared() {
    let world = World::new();
    let client = json!({ "name": "test", "version": "1" });
    let opening =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let command = "tty <&1; sleep 1000 &>/dev/null & echo $! >ours";
    let call = json!({ "name": "bash", "arguments": { "command": command } });
    let requests = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": opening }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call }),
    ];
    world.write("requests", requests.map(|request| format!("{request}\n")).concat());
    // With terminals of its own, the second command is sure to get the number that the first has
    // given back.
    let script = "mount -t devpts -o newinstance,ptmxmode=666 devpts /dev/pts
        mount --bind /dev/pts/ptmx /dev/ptmx; mount -t proc proc /proc
        mkfifo calls; tailcap mcp <calls >answers & exec 5>calls; cat requests >&5
        until grep -qs /dev/pts/0 answers && [ ! -e /dev/pts/0 ]; do sleep .01; done
        tailcap -c 'tty <&1; sleep 1000 & echo $! >stranger' 5>&-
        exec 5>&-; while pgrep -f 'helper [w]orker' >/dev/null; do sleep .01; done
        for name in ours stranger; do ps -o state= $(<$name) | grep -q S && echo $name lives; done; true";
    if let Some(ran) = unshared(&world, script) {
        ran.says(0, "/dev/pts/0\n").says(0, "]\nstranger lives\n");
    }
}

#[test]
fn with_no_pty_left_commands_get_a_pipe_and_sessions_a_plain_sentence() {
    let script = "mount -t devpts -o newinstance,max=1,ptmxmode=666 devpts /dev/pts
        mount --bind /dev/pts/ptmx /dev/ptmx; mount -t proc proc /proc; exec 7<>/dev/ptmx
        tailcap -c '[ -t 1 ] || echo pipe'; tailcap session start s 2>&1; tailcap doctor | grep pty";
    if let Some(ran) = unshared(&World::new(), script) {
        ran.says(
            0,
            "pipe\ntailcap: cannot open a terminal: every PTY that the system allows is in use; \
             end a",
        );
        ran.says(0, "FAIL pty     cannot open a PTY, which sessions need: every PTY");
    }
}

#[test]
fn a_config_file_of_any_kind_is_read_or_refused_in_little_memory() {
    let world = World::new();
    let with_config = |making: &str| {
        let place = "mkdir -p ~/.config/tailcap; cd ~/.config/tailcap; rm -rf config.toml";
        world.bash(&format!(
            "{place}; {making}; ulimit -v 300000 2>/dev/null; tailcap -c 'echo ran'"
        ))
    };
    for (making, problem) in [
        ("ln -s /dev/zero config.toml", "not a regular file"),
        ("truncate -s 50G config.toml", "over the limit of 1MB"),
        ("mkfifo config.toml", "not a regular file"),
        ("mkdir config.toml", "not a regular file"),
    ] {
        with_config(making).fails(125, problem);
    }
    for (making, problem) in [
        ("seq -f $'[hosts.h%g]\\nvariable=\"V\"' 30000 >config.toml", "at most 100 hosts"),
        ("{ printf a=; head -c 1000000 /dev/zero | tr '\\0' '['; } >config.toml", "config.toml"),
        ("{ printf 'a=['; yes '{a=1},' | head -n 140000; echo ']'; } >config.toml", "unknown key"),
    ] {
        with_config(making).says(0, "ran\n").says(0, problem);
    }
    with_config("ln -s /dev/null config.toml").is(0, "ran\n");
}
