//! Codex's own shell, started as Codex starts it.

use std::fs;
use std::process::Command;

use super::{CODEX, Settings};
use crate::support::{Run, World, has, seq};

const FOOTER: &str = "(digest";

/// `shell`, with the variables that Codex's settings give it.
fn shell_of_codex(world: &World, shell: &str) -> Command {
    let settings: toml_edit::DocumentMut =
        fs::read_to_string(world.home(CODEX)).unwrap().parse().unwrap();
    let mut command = world.program(shell);
    for (name, value) in settings["shell_environment_policy"]["set"].as_table_like().unwrap().iter()
    {
        command.env(name, value.as_str().unwrap());
    }
    command.env("CODEX_THREAD_ID", "thread").env("CODEX_TOOL_CALL_ID", "call_1");
    command
}

fn shells() -> impl Iterator<Item = &'static str> {
    ["bash", "zsh"].into_iter().filter(|shell| has(shell))
}

#[test]
fn a_command_gets_a_reply_and_the_users_own_start_up_files() {
    let world = World::new();
    world.put(".bashrc", "from_rc() { echo rc; }\n");
    let own = world.put("it's mine/env.sh", "own() { echo own; }\n");
    world.put("it's mine/.zshenv", "own() { echo own; }; from_rc() { echo rc; }\n");
    let directory = own.parent().unwrap();
    let mut setup = world.command(&["setup", "codex", "--write"]);
    setup.env("BASH_ENV", &own).env("ZDOTDIR", directory).ran().says(0, "Done");
    world.setup("codex --write").says(0, "Nothing was changed");
    let variables = format!("{} {}", own.display(), directory.display());
    for shell in shells() {
        let run = |script: &str| shell_of_codex(&world, shell).args(["-c", script]).ran();
        run("seq 90000; exit 3").says(3, FOOTER);
        run("own; from_rc; echo $0 $BASH_ENV $ZDOTDIR")
            .is(0, &format!("own\nrc\n{shell} {variables}\n"));
        run(&format!("{shell} -c 'seq 90000' | wc -l")).is(0, "90000\n");
        run("set | grep -a -e ^tailcap_ -e '^TAILCAP_[FO][RW]'").is(1, "");
        let wrapper = format!("__CODEX_SNAPSHOT_0=; exec {shell} -c 'seq 90000'");
        assert_eq!(run(&wrapper).text.matches(FOOTER).count(), 1);
        run("ls /shell_snapshots/ 2>/dev/null; seq 90000").says(0, FOOTER);
    }
}

#[test]
fn under_a_terminal_bash_gets_the_functions_of_the_snapshot_and_reads_no_bashrc() {
    let world = World::new();
    world.put(".bashrc", "cd /\n");
    world.put(
        ".codex/shell_snapshots/thread.1.sh",
        "greet() { echo hello; }\nbasename() { echo no; }\n",
    );
    world.setup("codex --write").says(0, "Done");
    let mut bash = shell_of_codex(&world, "bash");
    let wrapper = "__CODEX_SNAPSHOT_0=; exec bash -c 'greet; basename $PWD'";
    bash.env("_", "/usr/bin/codex").args(["-c", wrapper]).ran().is(0, "hello\nwork\n");
}

#[test]
fn a_script_a_pipeline_of_sh_and_a_missing_binary_get_the_plain_shell() {
    let world = World::new();
    let own = world.put("env.sh", "own() { seq 3000; }\n");
    world.put(".zshenv", "own() { seq 3000; }\n");
    world.put(CODEX, &format!("[shell_environment_policy.set]\nBASH_ENV = '{}'\n", own.display()));
    world.setup("codex --write").says(0, "Done");
    for shell in shells() {
        let mut of_script = shell_of_codex(&world, shell);
        of_script
            .env("CODEX_TOOL_CALL_ID", "exec-1")
            .args(["-c", "own"])
            .ran()
            .is(0, &seq(1, 3000));
        if !crate::support::IS_PORTABLE {
            let pipeline = format!("{shell} -c own | wc -l; {shell} -ec 'false; echo on'; true");
            shell_of_codex(&world, "sh").args(["-c", &pipeline]).ran().is(0, "3000\n");
        }
    }
    fs::remove_file(world.path("bin/tailcap")).unwrap();
    for shell in shells() {
        shell_of_codex(&world, shell).args(["-c", "own"]).ran().is(0, &seq(1, 3000));
    }
}

#[test]
fn the_settings_come_back_exactly_with_or_without_the_record() {
    for before in [
        "model = \"m\" # mine\r\n\r\n[tui]\r\nx = 1\r\n",
        "[shell_environment_policy]\ninclude_only = [\"PATH\"]\nset = { ZDOTDIR = '/z', CI = \
         \"1\" }\n",
        "shell_environment_policy.inherit = \"core\"\ntool_output_token_limit = 3000\n",
    ] {
        let world = World::new();
        world.put(CODEX, before);
        world.setup("codex --write").says(0, "Done");
        let written = world.text(CODEX);
        assert_eq!(written.contains("limit = 10000"), !before.contains("limit"), "{written}");
        assert_eq!(written.contains("\"SHLVL\"]"), before.contains("include_only"), "{written}");
        shell_of_codex(&world, "bash").args(["-c", "seq 90000"]).ran().says(0, FOOTER);
        world.setup("codex --undo").says(0, "Done");
        assert_eq!(world.text(CODEX), before);
        assert!(!world.home(".codex/tailcap").exists());
    }
    let world = World::new();
    world.setup("codex --write").says(0, "Done");
    fs::remove_dir_all(world.home(".local/state")).unwrap();
    world.setup("codex --undo").says(0, "Done");
    assert_eq!(world.text(CODEX).trim(), "tool_output_token_limit = 10000");
}

#[test]
fn an_mcp_set_up_keeps_its_route_and_the_raised_cap_goes_with_the_last_route() {
    let world = World::new();
    world.put(CODEX, "model = \"m\"\n");
    world.setup("codex --via mcp --instructions --write").says(0, "at most 36000B");
    world
        .setup("codex --write")
        .says(0, "Nothing was changed")
        .says(0, "The shell route is better");
    let doctor = world.tailcap(&["doctor"]);
    let advice = doctor.text.split_once("To move: ").unwrap().1.lines().next().unwrap();
    world.bash(advice).says(0, "Done");
    let moved = world.text(CODEX);
    assert!(moved.contains("limit = 10000") && !moved.contains("mcp_servers"), "{moved}");
    assert!(!world.tailcap(&["doctor"]).says(0, "codex 39000B").text.contains("To move"));
    let mut doctor = world.command(&["doctor"]);
    doctor.env("ZDOTDIR", "/elsewhere").ran().says(1, "when you had no ZDOTDIR");
    world.setup("codex --undo").says(0, "Done");
    assert_eq!(world.text(CODEX), "model = \"m\"\n");
}

#[test]
fn a_binary_that_the_sandbox_could_replace_is_copied() {
    let world = World::new();
    world.write(".git/HEAD", "");
    let installed = world.write("node_modules/tailcap/tailcap", "");
    world.bash(&format!("rm {0}; cp ../bin/tailcap {0}", installed.display())).is(0, "");
    world.program(installed).args(["setup", "codex"]).ran().says(0, "A copy of tailcap at ");
}
