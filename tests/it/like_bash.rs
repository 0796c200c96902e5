//! Differential runs against real bash, and the cases in which tailcap becomes it.

mod comparison;
pub mod confined;
mod editors;
mod launch;
mod nesting;
mod terminal;
#[cfg(target_os = "linux")]
mod without_sockets;

use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use crate::support::{Ran, Run, World, has, wait_until};

#[test]
fn text_and_status_are_those_of_bash() {
    let cases: &[&[&str]] = &[
        &["-c", r#"printf '%s\n' 'a != b' "wow!x""#],
        &["-c", "cat <<EOF\n\ttab  \n\nEOF"],
        &["-c", "echo x # a comment"],
        &["-c", "cat <<EOF\nunterminated"],
        &["-c", "echo \"open"],
        &["-c", r#"printf '<%s>' "$0" "$@""#, "name", "a b", "", "--json", "-c"],
        &["-c", "echo $0 $#; no-such-command"],
        &["-c", "/etc/passwd"],
        &["-c", ""],
        &["-c"],
        &["-c", "--", "echo dashes"],
        &["-ec", "false; echo no"],
        &["-c", "-x", "echo traced"],
        &["-euo", "pipefail", "-c", "false | true; echo no"],
        &["-O", "extglob", "+O", "sourcepath", "-c", "shopt extglob sourcepath"],
        &["--norc", "--noprofile", "-lc", "shopt login_shell"],
        &["--posix", "-c", "shopt -o posix"],
        &["-c", "read a; read b; echo $b$a; wc -l"],
        &["-c", "yes | head -n 2; echo ${PIPESTATUS[@]}"],
        &["-c", "umask; trap -p; grep -s SigBlk /proc/self/status; ls /dev/fd/ | cat"],
        &["-c", "printf 'a\\r\\nb\\t \\n\\n\\nno newline'; exit 255"],
    ];
    let world = World::new();
    for arguments in cases {
        let input = "x\ny\nz\n";
        let bash = world
            .program("sh")
            .args(["-c", "exec bash \"$@\" 2>&1", "sh"])
            .args(*arguments)
            .fed(input);
        assert_eq!(world.command(arguments).fed(input), bash, "{arguments:?}");
        assert_eq!(
            world.command(&["--pipe"]).args(*arguments).fed(input),
            bash,
            "--pipe {arguments:?}"
        );
    }
}

#[test]
fn extra_descriptors_unread_input_and_ignored_signals_pass_through() {
    let world = World::new();
    world.bash("tailcap -c 'cat <&3 >&4' 3<<<state 4>out; cat out").is(0, "state\n");
    world.bash("printf 'a\\nb\\n' | { tailcap -c 'read x'; cat; }").is(0, "b\n");
    world.bash("trap '' HUP; tailcap -c 'kill -HUP $$; echo alive'").is(0, "alive\n");
    for call in ["-c", "run -- bash -c"] {
        let probe = format!("tailcap {call} 'yes 2>/dev/null | true; echo ${{PIPESTATUS[0]}}'");
        world.bash(&format!("{probe}; trap '' PIPE; {probe}")).is(0, "141\n1\n");
    }
}

#[test]
fn a_nested_call_cuts_no_pipeline() {
    let world = World::new();
    for shell in ["bin/tailcap", "bin/tailcap-bash"] {
        world
            .command(&["-c", "$SHELL -c 'seq 9000' | wc -l"])
            .env("SHELL", world.path(shell))
            .ran()
            .is(0, "9000\n");
    }
    world.c("tailcap --timeout .1 -c 'sleep 1000'").says(124, "Timed out");
}

#[test]
fn without_a_command_the_link_is_the_real_shell() {
    let world = World::new();
    world.write("script", "seq $1");
    world
        .bash("tailcap-bash script 9000 | wc -l; echo 'seq 8000' | tailcap-bash | wc -l")
        .is(0, "9000\n8000\n");
    world.bash("tailcap-bash --version").says(0, "GNU bash");
}

#[test]
fn launches_that_an_agent_parses_pass_through() {
    let world = World::new();
    world.bash("tailcap-bash -c env | grep -c -e ^TAILCAP -e ^TERM=").is(1, "0\n");
    world.bash("tailcap-bash -c -l 'SNAPSHOT_FILE=x; seq 9000' | wc -l").is(0, "9000\n");
    let from_model = "eval 'SNAPSHOT_FILE=x; seq 9000' < /dev/null && pwd -P >| cwd";
    world.program("tailcap-bash").args(["-c", "-l", from_model]).ran().says(0, "(2000 line limit)");
}

#[test]
fn a_link_named_bash_does_not_call_itself() {
    let world = World::new();
    symlink(crate::support::BINARY, world.path("bin/bash")).unwrap();
    world.c("bash -c 'echo real'").is(0, "real\n");
}

#[test]
fn another_shell_or_none_can_be_chosen() {
    let world = World::new();
    world.tailcap(&["--shell", "sh", "-c", "echo $0"]).is(0, "sh\n");
    world
        .tailcap(&["--shell", "/no/shell", "-c", "true"])
        .fails(125, "cannot find the shell /no/shell");
    world.tailcap(&["run", "--", "echo", "$HOME", "--json"]).is(0, "$HOME --json\n");
    world
        .bash("echo 'echo no shebang' >plain; chmod +x plain; tailcap run -- ./plain")
        .is(0, "no shebang\n");
    world
        .tailcap(&["run", "--", "no-such-program"])
        .fails(127, "no-such-program: command not found");
    world.tailcap(&["run", "--", "/etc/passwd"]).fails(126, "Permission denied");
}

#[test]
fn ctrl_c_stops_the_script_that_called_tailcap() {
    if has("script") {
        let world = World::new();
        world.write(
            "loop",
            "for i in 1 2; do tailcap -c 'echo so far; sleep 1000'; touch went-on; done",
        );
        let arguments = ["--default-signal", "script", "-qec", "bash loop", "/dev/null"];
        let mut terminal = world.program("env").args(arguments).stdin(Stdio::piped()).start();
        wait_until("the command", || world.count_running("sleep 1000") == 1);
        let mut keyboard = terminal.stdin.take().unwrap();
        keyboard.write_all(b"\x03").unwrap();
        wait_until("its end", || {
            world.path("work/went-on").exists() || terminal.try_wait().unwrap().is_some()
        });
        assert!(!world.path("work/went-on").exists());
        Ran::of(terminal).says(130, "so far");
    }
}
