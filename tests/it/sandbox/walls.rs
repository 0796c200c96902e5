//! What is out of a command's reach, on each kind of kernel.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use super::servers::Server;
use super::{Kernel, Sandbox, without};
use crate::support::{Run, World, has};

fn connect_to(address: &str) -> String {
    format!("python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"{address}\")'")
}

#[test]
fn files_outside_are_hidden_or_read_only_and_the_reply_says_so() {
    for kernel in Kernel::all() {
        let world = World::new();
        world.write("../home/secret", "hunter2");
        world.write("../home/shown/file", "shown\n");
        let sandbox = Sandbox::on(kernel, world, &["--read-only=../home/shown"]);
        sandbox
            .run("touch made ~/own \"${TMPDIR:-/tmp}/own\"; cat ~/shown/file; test -r /etc/passwd")
            .is(0, "shown\n");
        let home = sandbox.at("home");
        sandbox
            .stops(&format!("cat {home}/secret"))
            .says(1, &format!("[The sandbox refuses access to {home}/secret,"));
        sandbox
            .stops(&format!("touch {home}/shown/new"))
            .says(1, "it is outside the workspace. Only the user");
        sandbox.stops(&format!("touch {home}/planted")).says(1, "Only the user can do that");
        sandbox.stops(&format!("ln -sf {home}/secret link; cat link"));
        sandbox.stops(&format!("cat /proc/{}/root{home}/secret", std::process::id()));
        sandbox.tailcap(&["read", "--sandbox=box", "../home/secret"]).fails(2, "--read-only");
        assert!(sandbox.path("work/made").exists());
    }
}

#[test]
fn each_hint_on_a_path_works() {
    let world = World::new();
    for file in ["../home/a file", "../home/.toolrc", "../home/data/file", ".vscode/settings.json"]
    {
        world.write(file, "text\n");
    }
    let sandbox = Sandbox::on(Kernel::Own, world, &["--read-only=~/data"]);
    let home = sandbox.at("home");
    sandbox.explains(&format!("cat '{home}/a file'"), "refuses access to");
    sandbox.explains("cat ~/.toolrc", "has a home of its own");
    sandbox.explains(&format!("echo >{home}/data/new"), "outside the workspace");
    sandbox.explains("echo >.vscode/settings.json", "it is protected");
    sandbox
        .bash("mkdir -p ~/py/bin ~/py/lib; cp /bin/sh ~/py/bin/python3; ln -s ~/py/bin/python3 .")
        .is(0, "");
    sandbox.write("tool", format!("#!{}\ncd {home}/py/lib", sandbox.at("work/python3")));
    sandbox.explains("chmod +x tool; ./tool", "/py/bin/python3");
    if has("git") {
        sandbox
            .run("git init -q; git -c user.name=a -c user.email=a@b commit -qm a --allow-empty")
            .says(0, "");
        sandbox.explains("git worktree add --detach ../beside", "outside the workspace");
    }
    let outside = tempfile::NamedTempFile::new_in("/tmp").unwrap();
    sandbox.explains(&format!("cat {}", outside.path().display()), "its own temporary files");
    assert!(
        !sandbox
            .run("cat missing /usr/missing; rmdir .; echo ok: handles network is unreachable")
            .text
            .contains("sandbox")
    );
}

#[test]
fn the_users_sockets_and_network_are_out_of_reach() {
    let server = Server::hello("127.0.0.1");
    for kernel in Kernel::all().filter(|_| has("python3")) {
        let world = World::new();
        world.write("../home/shown/file", "");
        let places = ["run/bus.sock", "home/shown/in sight.sock", "work/own.sock"];
        let _listeners = places.map(|place| UnixListener::bind(world.path(place)).unwrap());
        let name = format!("tailcap-test{}", world.path("").display());
        let _abstract =
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        let sandbox = Sandbox::on(kernel, world, &["--read-only=~/shown"]);
        for place in places
            .iter()
            .chain(&["run/tailcap/sandboxes/box.ctl", "run/tailcap/sandboxes/box.sock"])
        {
            sandbox.stops(&connect_to(&sandbox.at(place)));
        }
        sandbox.stops(&connect_to(&format!("\\0{name}")));
        sandbox
            .stops(&format!("exec 3<>/dev/tcp/127.0.0.1/{}", server.address.port()))
            .says(1, "[The sandbox ");
        // A socket that is made later is stopped, or else `start` has said that it is not.
        let _later = UnixListener::bind(sandbox.path("work/later.sock")).unwrap();
        assert_eq!(
            sandbox.run(&connect_to("later.sock")).status == 0,
            sandbox.started.errors.contains("that you make later"),
            "{kernel:?}"
        );
        let own = "python3 -c 'import socket as s; l = s.socket(s.AF_UNIX); l.bind(\"in\"); \
                 l.listen(); s.socket(s.AF_UNIX).connect(\"in\")'";
        assert_eq!(
            sandbox.run(own).status != 0,
            sandbox.started.errors.contains("cannot use Unix sockets"),
            "{kernel:?}"
        );
    }
}

#[test]
fn terminals_and_processes_are_out_of_reach_unless_start_says_otherwise() {
    for kernel in Kernel::all() {
        let sandbox = Sandbox::on(kernel, World::with_session(), &[]);
        // The sandbox's own terminals have the lowest numbers, and none is open on a pipe.
        let terminal = sandbox.exec("tty").text;
        let shell = sandbox.exec("echo $$").text;
        for (script, warning) in [
            (format!(": >{terminal}"), "open your terminals"),
            (format!("kill -0 {shell}"), "can signal"),
            (format!("cat /proc/{}/cmdline", shell.trim()), "list your processes"),
            (format!("chmod 700 {}", sandbox.at("home")), "change the mode"),
        ] {
            sandbox.bash(&script).says(0, "");
            assert_eq!(
                sandbox.run(&script).status == 0,
                sandbox.started.errors.contains(warning),
                "{kernel:?}: {script}"
            );
        }
        assert!(kernel.is_weak() || !sandbox.started.errors.contains("terminals"));
        sandbox.stops(&format!("cat /proc/{}/environ", shell.trim()));
    }
}

#[test]
fn commands_gain_no_rights_and_get_no_variables() {
    for kernel in Kernel::all() {
        let sandbox = Sandbox::with(
            kernel,
            World::new(),
            &[],
            &[("API_KEY", "hunter2"), ("https_proxy", "http://u:hunter2@127.0.0.1:1")],
        );
        sandbox.stops("unshare --user true").says(1, "refuses sudo, mounts and new namespaces");
        sandbox.stops("touch program; chmod u+s program");
        sandbox.stops("grep 'NoNewPrivs:.0' /proc/self/status");
        sandbox
            .run(
                "grep -c 'Cap\\(Eff\\|Prm\\):.0*$' /proc/self/status; [ -e /dev/kmsg ] && : \
                 </dev/kmsg; echo",
            )
            .says(0, "2\n");
        // Its own value is written back, in case that should succeed.
        assert_ne!(
            sandbox
                .run("v=$(</proc/sys/kernel/domainname); echo \"$v\" >/proc/sys/kernel/domainname")
                .status,
            0
        );
        assert!(!sandbox.run("env; cat /proc/[0-9]*/environ").text.contains("hunter2"));
        for action in ["allow box example.org", "stop box", "start other --workspace=. --weak"] {
            sandbox.run(&format!("tailcap sandbox {action}")).says(125, "Only the user can");
        }
        let (runtime, state) = (sandbox.at("run"), sandbox.at("home/.local/state"));
        sandbox
            .run(&format!(
                "env -u TAILCAP_IN_SANDBOX XDG_RUNTIME_DIR={runtime} XDG_STATE_HOME={state} \
                 tailcap sandbox allow box example.org"
            ))
            .says(125, "");
        sandbox.tailcap(&["sandbox", "list"]).says(0, "no network");
    }
}

#[test]
fn a_log_opens_on_both_sides_and_cannot_be_made_a_link() {
    // Under /tmp, which the sandbox has of its own, Landlock could not tell the logs apart.
    let state = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for kernel in Kernel::all() {
        let sandbox = Sandbox::with(
            kernel,
            World::new(),
            &[],
            &[("XDG_STATE_HOME", state.path().to_str().unwrap())],
        );
        let flood = sandbox.run("seq 5000");
        assert_eq!(flood.full_output(), crate::support::seq(1, 5000).as_bytes());
        let log = flood.after("Full output: ");
        sandbox.run(&format!("sed -n 17p {log}")).is(0, "17\n");
        let is_open =
            kernel == Kernel::NoLandlock || (state.path().starts_with("/tmp") && !kernel.is_weak());
        assert_eq!(sandbox.started.errors.contains("swap a log"), is_open);
        assert_eq!(sandbox.run(&format!("ln -sf /etc/passwd {log}")).status == 0, is_open);
        sandbox.tailcap(&["sandbox", "stop", "box"]).says(0, "Stopped");
    }
}

#[test]
fn where_namespaces_are_forbidden_start_names_the_cause_and_offers_weak() {
    let world = World::new();
    world.write("file", "");
    let start = |flags: &[&str]| {
        let mut command = world.command(&["sandbox", "start", "box", "--workspace=."]);
        command.args(flags);
        command
    };
    Kernel::NoNamespaces.run(&mut start(&[])).fails(125, "as in most containers. With --weak");
    without(&[libc::SYS_mount_setattr], &mut start(&[])).fails(125, "forbids these mounts");
    Kernel::NoNamespaces
        .run(&mut start(&["--weak", "--allow-host=a.org"]))
        .fails(125, "no network or all of it");
    Kernel::NoNamespaces
        .run(&mut start(&["--weak", "--read-only=file"]))
        .fails(125, "cannot be kept");
    without(&[libc::SYS_unshare, libc::SYS_landlock_create_ruleset], &mut start(&["--weak"]))
        .fails(125, "needs Landlock");
    without(&[libc::SYS_seccomp], &mut start(&[])).fails(125, "cannot apply Landlock and seccomp");
    assert_eq!(world.processes(), []);
    assert!(
        !start(&["--weak"]).ran().says(0, "Started").text.contains("weak"),
        "it is not needed here"
    );
}

#[test]
fn the_whole_network_can_be_asked_for() {
    let server = Server::hello("127.0.0.1");
    for kernel in Kernel::all().filter(|_| has("curl")) {
        let sandbox = Sandbox::on(kernel, World::new(), &["--network"]);
        sandbox.run(&format!("curl -sS http://{}", server.address)).is(0, "hello\n");
    }
}
