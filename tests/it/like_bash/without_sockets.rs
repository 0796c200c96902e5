//! Under filters that forbid sockets, as the sandboxes of agents do.

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::support::{Ran, Run, World};

/// Codex lets a program make a pair of sockets, but not use `send` on it.
const SENDING: &[i64] = &[libc::SYS_sendto, libc::SYS_sendmsg, libc::SYS_connect, libc::SYS_bind];
const RECEIVING: &[i64] = &[libc::SYS_recvfrom, libc::SYS_recvmsg];
const MAKING: &[i64] = &[libc::SYS_socket, libc::SYS_socketpair];

/// To search a changed `PATH` for bash, the standard library would need sockets.
fn bash(world: &World, script: &str) -> Ran {
    world.program("/bin/bash").args(["-c", script]).ran()
}

/// Runs `test` once for each filter. A filter binds one thread, and the processes that it starts.
fn under_each_filter(test: fn(&World)) {
    for forbidden in [SENDING, RECEIVING, MAKING] {
        let filtered = move || {
            let rules = forbidden.iter().map(|call| (*call, Vec::new())).collect();
            let refusal = SeccompAction::Errno(libc::EPERM.cast_unsigned());
            let machine = std::env::consts::ARCH.try_into().unwrap();
            let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, machine).unwrap();
            seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
            test(&World::new());
        };
        std::thread::spawn(filtered).join().unwrap();
    }
}

#[test]
fn commands_and_file_tools_work() {
    under_each_filter(|world| {
        world.write("notes", "one\ntwo\n");
        for (script, status, text) in [
            ("tailcap -c 'echo hi; exit 3'", 3, "hi\n"),
            ("tailcap --preset agent -c 'seq 100000'", 0, "Full output: "),
            ("trap '' PIPE; tailcap -c 'trap -p PIPE'", 0, "SIGPIPE"),
            ("tailcap run -- echo hi", 0, "hi\n"),
            ("tailcap run -- no-such 2>&1", 127, "no-such: command not found"),
            ("tailcap --timeout 0.1 -c 'sleep 1000'", 124, "imed out"),
            ("tailcap -c 'sleep 1000 &'", 0, "which now goes to"),
            ("tailcap filter <notes", 0, "one\ntwo\n"),
            (
                "tailcap read notes; tailcap grep two; tailcap find 'no*'",
                0,
                "two\nnotes:2: two\nnotes\n",
            ),
        ] {
            bash(world, &format!("timeout -s KILL 60 bash -c \"{script}\"")).says(status, text);
        }
    });
}

#[test]
fn a_signal_still_arrives() {
    under_each_filter(|world| {
        let script =
            "timeout -s KILL 60 tailcap -c 'echo $PPID >pid; touch ready; exec sleep 1000' &
            until [ -e ready ]; do sleep .01; done; kill $(<pid); wait $!";
        bash(world, script).says(143, "Killed by SIGTERM");
    });
}

#[test]
fn a_call_that_needs_a_socket_says_so() {
    under_each_filter(|world| {
        for call in
            [&["session", "start", "s"][..], &["mcp"], &["daemon"], &["--socket=s", "-c", "true"]]
        {
            world.tailcap(call).fails(125, "sockets cannot be used here (Operation not permitted)");
        }
    });
}
