//! Which real shell an agent gets.

use std::path::PathBuf;

use super::{CLAUDE, OPENCODE, PI, Settings};
use crate::support::{Ran, Run, World, has};

const WHICH: &str = "echo ${ZSH_VERSION:+zsh}${BASH_VERSION:+bash}";

fn setup_as(world: &World, shell: &str, arguments: &str) -> Ran {
    world.command(&["setup"]).args(arguments.split(' ')).env("SHELL", shell).ran()
}

fn launcher(world: &World, file: &str, pointer: &str) -> PathBuf {
    let settings: serde_json::Value =
        serde_json::from_slice(&std::fs::read(world.home(file)).unwrap()).unwrap();
    settings.pointer(pointer).unwrap().as_str().unwrap().into()
}

#[test]
fn a_zsh_user_keeps_zsh_and_its_start_up_files() {
    if !has("zsh") {
        return;
    }
    for (host, file, pointer) in
        [("claude-code", CLAUDE, "/env/CLAUDE_CODE_SHELL"), ("opencode", OPENCODE, "/shell")]
    {
        let world = World::new();
        world.put(".zshenv", "greet() { print hello }\n");
        world.put(".zprofile", "export FROM=profile\n");
        setup_as(&world, "/bin/zsh", &format!("{host} --write")).says(0, "Commands run in zsh");
        let shell = launcher(&world, file, pointer);
        assert_eq!(shell.file_name().unwrap(), "zsh");
        // Claude Code puts its shell in `$SHELL`.
        let run = |flags: &[&str]| world.program(&shell).env("SHELL", &shell).args(flags).ran();
        run(&["-c", "-l", "greet; print $FROM; exit 3"]).is(3, "hello\nprofile\n");
        run(&["-c", "print -l {1..3000}"]).says(0, "[Showing lines 1001-3000");
        world.tailcap(&["doctor"]).says(0, &format!("{host} via shell (zsh), in"));
        run(&["--version"]).says(0, "zsh 5");
        setup_as(&world, "/bin/zsh", &format!("{host} --write")).says(0, "Nothing was changed");
        world.setup(&format!("{host} --undo")).says(0, "Done");
        assert!(!shell.exists());
    }
}

#[test]
fn the_config_file_beats_the_agents_setting_which_beats_the_variable() {
    if !has("zsh") {
        return;
    }
    let world = World::new();
    world.put(PI, r#"{"shellPath": "/bin/zsh"}"#);
    let set_up = || {
        setup_as(&world, "/bin/bash", "pi --write").says(0, "pi");
        launcher(&world, PI, "/shellPath")
    };
    let zsh = set_up();
    world.program(set_up()).args(["-c", WHICH]).ran().is(0, "zsh\n");
    world.configure("shell = \"bash\"\n");
    world.program(set_up()).args(["-c", WHICH]).ran().is(0, "bash\n");
    assert!(!zsh.exists());
}

#[test]
fn zsh_is_kept_behind_a_socket() {
    if !has("zsh") {
        return;
    }
    let world = World::new();
    let (mut daemon, socket) = world.daemon(&[]);
    setup_as(&world, "/bin/zsh", &format!("pi --socket {socket} --write")).says(0, "Done");
    world.program(launcher(&world, PI, "/shellPath")).args(["-c", WHICH]).ran().is(0, "zsh\n");
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
}

#[test]
fn any_other_shell_is_warned_of() {
    let world = World::new();
    let warning = "Warning: your shell is /usr/bin/fish, and tailcap supports bash and zsh.";
    for arguments in ["gemini", "pi --write", "--preset classic"] {
        setup_as(&world, "/usr/bin/fish", arguments).says(0, warning);
    }
    assert_eq!(world.value(PI, "/shellPath"), "OWN/tailcap-bash");
    setup_as(&world, "/bin/zsh", "gemini").says(0, "the MCP tool `bash` runs commands in bash");
    assert!(!setup_as(&world, "/bin/bash", "opencode").text.contains("our shell"));
}

#[test]
fn a_path_that_claude_codes_sandbox_would_split_is_refused() {
    let world = World::new();
    let setup =
        || world.command(&["setup", "claude"]).env("XDG_DATA_HOME", world.home("a b")).ran();
    setup().says(0, "This gives");
    world.put(CLAUDE, r#"{"sandbox": {"enabled": true}}"#);
    setup().fails(125, "whose path needs quotes");
    world.setup("claude").says(0, "This gives");
}
