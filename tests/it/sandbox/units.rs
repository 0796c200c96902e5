//! The systemd units, as far as they can be tried without a systemd manager.
//! `tests/guest/run.sh` tries the rest.

use std::fs;
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;

use crate::support::{BINARY, Ran, Run, World, has, report_skipped, signal, wait_until};

const SANDBOX: &str = "tailcap-sandbox@someone.service";

fn shipped(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("systemd").join(name)
}

/// Copies a folder of units into the working directory, with the built binary as their program.
fn install_units(world: &World, folder: &str) {
    for unit in fs::read_dir(shipped(folder)).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(unit.path()).unwrap();
        let program = world.path("bin/tailcap");
        world.write(
            unit.file_name().to_str().unwrap(),
            text.replace("/usr/bin/tailcap", program.to_str().unwrap()),
        );
    }
}

fn analyze(world: &World, arguments: &[&str]) -> Ran {
    let units = format!("{}:", world.path("work").display());
    world.program("systemd-analyze").env("SYSTEMD_UNIT_PATH", units).args(arguments).ran()
}

fn verify(world: &World, arguments: &[&str]) -> Ran {
    analyze(world, &[&["verify", "--recursive-errors=no", "--man=no"], arguments].concat())
}

#[track_caller]
fn assert_verifies(world: &World, arguments: &[&str]) {
    assert_eq!(verify(world, arguments).is(0, "").errors, "");
}

#[test]
fn the_user_units_verify() {
    if has("systemd-analyze") {
        let world = World::new();
        install_units(&world, "user");
        assert_verifies(&world, &["--user", "tailcap.socket", "tailcap.service"]);
    }
}

#[test]
fn the_system_template_verifies_alone_and_with_each_example_drop_in() {
    if has("systemd-analyze") {
        let world = World::new();
        install_units(&world, "system");
        assert_verifies(&world, &["tailcap-sandbox@someone.socket", SANDBOX]);
        let drop_in = format!("{SANDBOX}.d/example.conf");
        for example in fs::read_dir(shipped("examples")).unwrap() {
            world.write(&drop_in, fs::read(example.unwrap().path()).unwrap());
            assert_verifies(&world, &[SANDBOX]);
        }
        world.write(&drop_in, "[Service]\nPrivateNetwrok=no\n");
        assert!(verify(&world, &[SANDBOX]).errors.contains("PrivateNetwrok"));
    }
}

#[test]
fn the_system_template_scores_1_2_or_lower_and_the_plain_daemon_does_not() {
    if has("systemd-analyze") {
        let world = World::new();
        install_units(&world, "system");
        install_units(&world, "user");
        let score = |unit| analyze(&world, &["security", "--offline=true", "--threshold=12", unit]);
        score(SANDBOX).says(0, "Overall exposure level");
        score("tailcap.service").says(1, "UNSAFE");
    }
}

#[test]
fn a_socket_activated_daemon_serves_the_call_that_woke_it_and_hides_systemds_variables() {
    if has("systemd-socket-activate") {
        let world = World::new();
        let socket = world.path("run/activated.sock");
        let mut activator = world.program("systemd-socket-activate");
        activator.args(["-E", "HOME", "-E", "PATH", "-E", "OF_DAEMON=1", "--listen"]).arg(&socket);
        let mut daemon = activator
            .args([BINARY, "daemon", "--confined", "--spill-dir"])
            .arg(world.path("spill"))
            .start();
        wait_until("the socket to listen", || {
            fs::read_to_string("/proc/net/unix")
                .unwrap()
                .lines()
                .any(|line| line.ends_with(socket.to_str().unwrap()) && line.contains(" 00010000 "))
        });
        let script = "echo $OF_DAEMON ${OF_CLIENT-unsent} ${LISTEN_FDS-stripped}";
        let mut client = world.command(&["--socket", socket.to_str().unwrap(), "-c", script]);
        client.env("OF_CLIENT", "key").ran().is(0, "1 unsent stripped\n");
        signal(&daemon, Signal::SIGTERM);
        assert!(daemon.wait().unwrap().success());
        assert!(socket.exists(), "the socket is systemd's to remove");
    }
}

#[test]
fn a_confined_command_signals_only_its_own_where_the_kernel_can_see_to_it() {
    use landlock::{CompatLevel, Compatible, Ruleset, RulesetAttr, Scope};
    if Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .scope(Scope::Signal)
        .is_err()
    {
        return report_skipped("this kernel cannot keep signals inside a sandbox");
    }
    let world = World::new();
    let (_daemon, socket) = world.daemon(&["--confined"]);
    let inside =
        |script: &str| world.command(&["--socket"]).arg(&socket).args(["-c", script]).ran();
    let probe = format!("kill -0 {}", std::process::id());
    world.c(&probe).is(0, "");
    inside(&probe).says(1, "Operation not permitted");
    inside("sleep 60 & kill -0 $! && kill -KILL $!; wait $! 2>/dev/null; echo $?").says(0, "137");
}
