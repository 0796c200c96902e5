//! Starting, listing and stopping, and what is left when a part is killed.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use nix::sys::signal::{Signal, kill};

use super::{Kernel, Sandbox};
use crate::support::{Run, World, wait_until};

#[test]
fn with_no_manager_it_starts_and_names_the_missing_limits() {
    let sandbox = Sandbox::start(&[]);
    assert!(sandbox.started.errors.contains("there is no limit on memory or on processes"));
    sandbox.write("listed", "");
    sandbox.bash(sandbox.started.text.split_once("Try: ").unwrap().1).is(0, "listed\n");
    sandbox
        .tailcap(&["sandbox", "list"])
        .says(0, "/work, no network, no limit on memory, no limit on tasks\n");
    sandbox.tailcap(&["doctor", "--sandbox=box"]).says(0, "Not stopped here: there is no limit");
    let again = sandbox.tailcap(&["sandbox", "start", "box", "--workspace=."]);
    let stop = again.fails(125, "running already").errors.split_once("To stop it: ").unwrap().1;
    sandbox.bash(stop).is(0, "Stopped the sandbox `box`.\n");
    sandbox.tailcap(&["sandbox", "list", "--json"]).is(0, "{\"sandboxes\":[]}\n");
    sandbox.run("true").fails(125, "no sandbox named `box`");
}

#[test]
fn whichever_part_is_killed_or_stopped_no_process_is_left() {
    for kernel in [Kernel::Own, Kernel::NoNamespaces] {
        for part in ["sandbox", "holder", "warden", "stop"] {
            let sandbox = Sandbox::on(kernel, World::new(), &[]);
            // The mark by which the test knows its processes is its own HOME.
            let sleeper = format!(
                "(trap '' TERM HUP; HOME={} exec setsid sleep 7001) >/dev/null 2>&1 &",
                sandbox.path("home").display()
            );
            sandbox.run(&sleeper).is(0, "");
            wait_until("the sleeper", || sandbox.count_running("sleep 7001") == 1);
            let pid_of = |name: &str| {
                sandbox
                    .processes()
                    .into_iter()
                    .find(|(_, line)| line.contains(&format!("helper {name}")))
                    .unwrap()
                    .0
            };
            let holder = pid_of("holder");
            match part {
                "stop" => _ = sandbox.tailcap(&["sandbox", "stop", "box"]).says(0, "Stopped"),
                "sandbox" => _ = sandbox.bash(&format!("pkill -KILL -P {holder}")).is(0, ""),
                _ => kill(pid_of(part), Signal::SIGKILL).unwrap(),
            }
            wait_until(part, || sandbox.processes().is_empty());
            sandbox.run("true").fails(125, "no sandbox named `box`");
            sandbox.tailcap(&["sandbox", "start", "box", "--workspace=."]).says(0, "Started");
        }
    }
}

#[test]
fn paths_with_spaces_and_signs_stay_text() {
    let world = World::new();
    let odd = "a b%h$HOME:\"q'\\n;é";
    world.write(&format!("../home/{odd}/file"), "shown\n");
    world.write(&format!("{odd}/.envrc"), "");
    let readable = format!("--read-only=~/{odd}");
    let started = world.tailcap(&["sandbox", "start", "box", "--workspace", odd, &readable]);
    let example = started.says(0, "Started").text.split_once("Try: ").unwrap().1;
    world
        .bash(&example.replace("-c ls", "-c 'cat ~/a*/file; : >.envrc'"))
        .says(1, "shown\n")
        .says(1, "it is protected");
}

#[test]
fn a_mistake_in_the_defaults_is_named() {
    let world = World::new();
    for (line, cause) in [
        ("allow_hosts = ['a.org']", "did you mean `allow_host`"),
        ("publish = [70000]", "`sandboxes.publish`"),
        ("read_only = ['docs']", "must start with / or ~/"),
        ("sandbox = 'auto'", "belongs above the first table"),
    ] {
        world.configure(format!("[sandboxes]\n{line}"));
        world.tailcap(&["sandbox", "start", "box", "--workspace=."]).fails(125, cause);
        world.tailcap(&["--sandbox=auto", "-c", "true"]).fails(125, cause);
    }
}

#[test]
fn a_call_to_a_sandbox_that_is_not_running_runs_nothing() {
    let world = World::new();
    world.write("file", "text\n");
    let absent = "no sandbox named `absent` is running";
    world.tailcap(&["--sandbox=absent", "-c", "touch ran"]).fails(125, absent);
    world.tailcap(&["run", "--sandbox=absent", "--", "touch", "ran"]).fails(125, absent);
    world
        .tailcap(&["session", "start", "s", "--sandbox=absent", "--", "touch", "ran"])
        .fails(125, absent);
    world.tailcap(&["read", "file", "--sandbox=absent"]).fails(2, absent);
    world.tailcap(&["sandbox", "stop", "absent"]).fails(125, absent);
    assert!(!world.path("work/ran").exists());
}

#[test]
fn a_name_cannot_be_a_path_or_a_pattern() {
    let world = World::new();
    for name in ["../daemon", "*", "a b", "é", ".", &"n".repeat(33)] {
        world.tailcap(&["--sandbox", name, "-c", "true"]).fails(125, "expected up to 32 letters");
        world.tailcap(&["sandbox", "stop", name]).fails(125, "expected up to 32 letters");
    }
}

#[test]
fn paths_and_limits_that_would_break_a_promise_are_refused() {
    let world = World::new();
    world.write("deep/er/file", "");
    world.configure("");
    fs::create_dir_all(world.path("home/.local/state")).unwrap();
    symlink(world.path("run"), world.path("work/link")).unwrap();
    symlink(world.write("../home/secret", ""), world.path("work/out")).unwrap();
    let refusals: [(&[&str], &str); 17] = [
        (&["missing"], "No such file"),
        (&["deep/er/file"], "not a directory"),
        (&["../home"], "your whole home"),
        (&["/"], "your whole home"),
        (&["link"], "whose sockets lead out"),
        (&["../home/.config"], "whose settings apply outside"),
        (&["../home/.local"], "their homes and logs"),
        (&[".", "--read-only", "../run"], "whose sockets lead out"),
        (&[".", "--read-only", "."], "it is the workspace"),
        (&[".", "--read-only", "out"], "a command could have made the link"),
        (&[".", "--writable", "../home"], "your whole home"),
        (&[".", "--allow-host", "a.org/path"], "with no path"),
        (&[".", "--allow-host", "a.org", "--network"], "does not go with"),
        (&[".", "--publish", "80", "--local-port", "80"], "both in and out"),
        (&[".", "--memory", "1GB"], "--memory cannot be kept"),
        (&[".", "--memory", "512"], "32MB or more"),
        (&[".", "--tasks", "1"], "16.."),
    ];
    for (arguments, reason) in refusals {
        world
            .command(&["sandbox", "start", "box", "--workspace"])
            .args(arguments)
            .ran()
            .fails(125, reason);
    }
    for name in [b"line\nbreak".as_slice(), b"\xff"].map(std::ffi::OsStr::from_bytes) {
        fs::create_dir(world.path("work").join(name)).unwrap();
        world
            .command(&["sandbox", "start", "box", "--workspace"])
            .arg(name)
            .ran()
            .fails(125, "UTF-8 path");
    }
}
