//! `--sandbox auto`.

use std::fs;

use serde_json::json;

use super::servers::{ELSEWHERE, Server};
use super::{Kernel, hint};
use crate::mcp_client::Client;
use crate::support::{Ran, Run, World, has, wait_until};

fn in_auto(world: &World, directory: &str, script: &str) -> Ran {
    world.command(&["--sandbox=auto", "-c", script]).current_dir(world.path(directory)).ran()
}

fn wardens(world: &World) -> usize {
    world.count_running("tailcap --internal-helper warden")
}

#[test]
fn each_repository_gets_one_even_from_parallel_calls() {
    let world = World::new();
    for file in ["one/.git/config", "one/sub/file", "../home/one/.git/config", "plain/file"] {
        world.write(file, "");
    }
    let call = |directory| {
        world
            .command(&["--sandbox=auto", "-c", "echo >>~/calls"])
            .current_dir(world.path(directory))
            .start()
    };
    let calls: Vec<_> = ["work/one", "work/one/sub"].repeat(6).into_iter().map(call).collect();
    calls.into_iter().for_each(|call| assert_eq!(Ran::of(call).is(0, "").errors, ""));
    in_auto(&world, "work/one", "wc -l <~/calls").is(0, "12\n");
    assert_eq!(wardens(&world), 1);
    in_auto(&world, "home/one", "test -e ~/calls || test -e ../../work/one").is(1, "");
    in_auto(&world, "work/plain", "ls ..").is(0, "plain\n");
    assert_eq!(world.tailcap(&["sandbox", "list"]).text.lines().count(), 3);
    world.bash("cd one/sub; tailcap sandbox stop auto").says(0, "Stopped");
    wait_until("two to be left", || wardens(&world) == 2);
}

#[test]
fn the_home_its_settings_and_the_system_are_refused() {
    let world = World::new();
    world.write("../home/.git/config", "");
    world.write("../home/.ssh/key", "");
    for directory in ["home", "home/.ssh", "", "/etc", "/"] {
        in_auto(&world, directory, "true").fails(125, "cannot be the workspace of --sandbox auto");
    }
    world.tailcap(&["sandbox", "start", "auto", "--workspace=."]).fails(125, "starts by itself");
    assert_eq!(wardens(&world), 0);
}

#[test]
fn it_ends_when_idle_and_keeps_what_was_allowed_until_it_is_stopped() {
    if !has("curl") {
        return;
    }
    let (world, listed, other) = (World::new(), Server::hello(ELSEWHERE), Server::hello(ELSEWHERE));
    world.configure(format!("[sandboxes]\nidle_exit = 0.3\nallow_host = ['{}']", listed.address));
    // A project's file has no say.
    world.write(".tailcap.toml", "[sandboxes]\nnetwork = true\n");
    let fetch =
        |server: &Server| in_auto(&world, "work", &format!("curl -fs http://{}/", server.address));
    fetch(&listed).is(0, "hello\n");
    let refused = fetch(&other);
    wait_until("it to end", || wardens(&world) == 0);
    world.bash(&format!("cd /; {}", hint(&refused))).says(0, "from its next start");
    for pause in 0..10 {
        // Some of these calls come just as it ends.
        std::thread::sleep(std::time::Duration::from_millis(280 + 4 * pause));
        fetch(&other).is(0, "hello\n");
    }
    world.tailcap(&["sandbox", "stop", "auto"]).says(0, "Stopped");
    fetch(&other).says(22, "not on its list");
}

#[test]
fn it_is_weak_only_if_the_config_accepts_that() {
    let world = World::new();
    let call =
        || Kernel::NoNamespaces.run(&mut world.command(&["--sandbox=auto", "-c", "echo ran"]));
    call().fails(125, "`weak = true` in the table [sandboxes]");
    world.configure("[sandboxes]\nweak = true");
    call().is(0, "ran\n");
    world.tailcap(&["sandbox", "list"]).says(0, ", weak\n");
}

#[test]
fn after_setup_an_agents_commands_are_confined_in_every_project() {
    let world = World::new();
    let read_secret = format!("cat {}", world.write("../home/secret", "").display());
    world
        .tailcap(&["setup", "pi", "--sandbox=auto", "--write"])
        .says(0, "the sandbox of each project");
    for project in ["one", "two"] {
        world.write(&format!("{project}/.git/config"), "");
        let launcher = "~/.local/share/tailcap/pi/*bash";
        world
            .bash(&format!("cd {project}; {launcher} -c 'touch made; {read_secret}'"))
            .says(1, "The sandbox refuses");
    }
    // Over MCP, the model's choice of a directory does not choose the sandbox.
    let mut client = Client::of(
        world.command(&["mcp", "--sandbox=auto"]).current_dir(world.path("work/one")),
        "test",
    );
    assert_eq!(client.bash("ls"), "made\n");
    assert!(
        client
            .call("bash", json!({ "command": "ls", "cwd": "../two" }), true)
            .contains("cannot see")
    );
}

#[test]
fn it_starts_for_a_user_who_has_no_account() {
    if has("unshare") {
        let world = World::new();
        world
            .bash("unshare --map-user=61234 --map-group=61234 tailcap --sandbox=auto -c 'id -u'")
            .is(0, "61234\n");
    }
}

/// Runs `command` as Claude Code does, from a process in the work directory, with the shell in
/// `directory`. Returns the reply, and the directory that the next command would get.
fn from_claude_code(world: &World, directory: &str, command: &str) -> (Ran, Option<String>) {
    let file = world.path("it's temporary/claude-1a2b-cwd");
    let _ = fs::remove_file(&file);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let host = r#"(cd "$1" && exec ~/.local/share/tailcap/claude-code/tailcap-bash -c \
        "source ~/snapshot 2>/dev/null || true && eval ${2@Q} && pwd -P >| ${3@Q}"); exit $?"#;
    let mut bash = world.program("bash");
    bash.args(["-c", host, "claude", directory, command]).arg(&file);
    let ran = bash.env("CLAUDECODE", "1").env("CLAUDE_CODE_TMPDIR", file.parent().unwrap()).ran();
    (ran, fs::read_to_string(file).ok())
}

#[test]
fn claude_codes_own_shell_is_confined_and_a_cd_carries_over() {
    let world = World::new();
    world.write(".claude/settings.json", "{}");
    world.write("../home/other/.git/config", "");
    world.tailcap(&["setup", "claude-code", "--sandbox=auto", "--write"]).says(0, "as its shell");
    let (ran, next) =
        from_claude_code(&world, ".", "mkdir 'a b' && cd 'a b' && test ! -e ../../home/other");
    ran.is(0, "");
    assert_eq!(next, Some(format!("{}\n", world.path("work/a b").display())));
    let (ran, next) = from_claude_code(&world, "a b", "basename \"$PWD\"; cd ..; false");
    ran.is(1, "a b\n");
    assert_eq!(next, None);

    // Wherever a command has left the shell, the next one gets the same sandbox.
    from_claude_code(&world, ".claude", "echo >settings.json").0.says(1, "Read-only file system");
    from_claude_code(&world, "../home/other", "touch planted").0.fails(125, "cannot see");
    assert_eq!(wardens(&world), 1);
}

#[test]
fn a_script_that_ends_like_claude_codes_writes_no_other_file_outside() {
    let world = World::new();
    world.tailcap(&["setup", "pi", "--sandbox=auto", "--write"]).says(0, "Done");
    let launcher = world.path("home/.local/share/tailcap/pi/tailcap-bash");
    for file in ["home/.profile", "home/claude-1-cwd"].map(|file| world.path(file)) {
        let script = format!("true && pwd -P >| {}", file.display());
        world.program(&launcher).args(["-c", &script]).env("CLAUDECODE", "1").ran();
        assert!(!file.exists());
    }
}
