//! Sessions whose reader, keeper or view of processes fails.

use nix::sys::signal::{Signal, kill};

use crate::support::{IS_PORTABLE, World, wait_until};
#[cfg(not(portable))]
use crate::support::{Run, has, report_skipped};

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "a pipe's writer cannot see what is unread")]
fn a_reply_that_its_reader_left_alone_is_still_unread() {
    let world = World::with_session();
    // The reader leaves before the reply is written, and then once it has been.
    world.bash(
        "tailcap session exec s 'until [ -e gone ]; do sleep .01; done; echo one' | { exec \
                <&-; touch gone; }",
    );
    world.session(&["wait", "s"]).is(0, "one\n");
    world.bash("tailcap session exec s 'echo two' | until read -t 0; do :; done");
    world.session(&["wait", "s"]).is(0, "two\n");
    world.bash("tailcap session exec s 'seq 2000' | head -n 1").is(0, "1\n");
    world.session(&["wait", "s"]).says(0, "[Nothing is running.");
}

#[test]
fn processes_are_ended_whatever_happened_to_their_keeper() {
    for blow in [Signal::SIGKILL, Signal::SIGSTOP] {
        let world = World::with_session();
        world.exec(
            "(setsid sleep 1000 &); (env -i HOME=$HOME nohup sleep 1000 &>/dev/null &); \
                    (trap '' TERM HUP; sleep 1000) &",
        );
        wait_until("the jobs", || world.count_running("sleep 1000") == 3);
        let keeper = world
            .processes()
            .into_iter()
            .find(|(_, line)| line.contains("helper keeper"))
            .unwrap()
            .0;
        world.session(&["start", "other", "--", "sleep", "2000"]);
        let socket = format!("--socket={}", world.path("run/tailcap/daemon.sock").display());
        world.tailcap(&[&socket, "-c", "setsid sleep 2000 &>/dev/null &"]);
        wait_until("the bystanders", || world.count_running("sleep 2000") == 2);
        kill(keeper, blow).unwrap();
        let ran = world.session(&["stop", "s"]);
        let is_sure = blow == Signal::SIGSTOP && !IS_PORTABLE;
        assert_eq!(
            ran.says(0, "Stopped session s").text.contains("and all its"),
            is_sure,
            "{ran:?}"
        );
        assert_eq!(ran.text.contains("may still be running"), !is_sure, "{ran:?}");
        assert_eq!((world.count_running("sleep 1000"), world.count_running("sleep 2000")), (0, 2));
    }
}

#[test]
#[cfg(not(portable))]
fn a_session_works_where_proc_lists_another_namespace_or_nothing() {
    let script = r#"
        tailcap session start s >/dev/null
        tailcap session exec s '(setsid sh -c "echo \$\$ >pid; exec sleep 1000" &); until [ -s pid ]; do sleep .01; done'
        tailcap session exec s 'if then'
        tailcap session exec s read --wait 0
        tailcap session stop s
        ! kill -0 $(<pid) 2>/dev/null"#;
    for mount in ["true", "mount -t tmpfs none /proc"] {
        let world = World::new();
        let unshared = |script: &str| {
            let flags = ["--user", "--map-root-user", "--mount", "--pid", "--fork", "bash", "-c"];
            world.program("unshare").args(flags).arg(format!("{mount} || exit; {script}")).ran()
        };
        if !has("unshare") || unshared("true").status != 0 {
            return report_skipped("namespaces cannot be made");
        }
        let ran = unshared(script);
        ran.says(0, "bash: -c: line 1: syntax error")
            .says(0, "cannot tell whether it is waiting for input");
        ran.says(0, "Stopped session s, and all its processes.");
    }
}
