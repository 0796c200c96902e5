//! Set-up shows no secret, leaves no copy of one, can always be undone, and never costs an agent
//! its shell.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use super::{CLAUDE, CODEX, GOOSE, OPENCODE, PI, Settings};
use crate::masking::token;
use crate::support::{BINARY, Run, World, has};

const RECORD: &str = ".local/state/tailcap/setup.json";

#[test]
fn nothing_of_the_users_is_printed() {
    let token = token();
    for (agent, file, text) in [
        ("claude-code", CLAUDE, "{\n  \"env\": {\n    \"KEY\": \"@\"\n  }\n}\n"),
        ("claude-code", CLAUDE, r#"{"env":{"KEY":"@"}}"#),
        ("claude-code", CLAUDE, r#"{"env":{"KEY": @}}"#),
        ("claude-code --instructions", ".claude/CLAUDE.md", "my key is @"),
        (
            "codex",
            CODEX,
            "[mcp_servers.tailcap]\ncommand = 'x'\nargs = ['@']\nenv_vars = ['A=@']\n",
        ),
        ("codex", CODEX, "mcp_servers = { other = { env = { KEY = '@' } } }\n"),
        ("codex", CODEX, "key = @ # tailcap\n"),
        ("goose", GOOSE, "extensions: {other: {key: @}}\n"),
        ("goose", GOOSE, "key: [@\n"),
    ] {
        let world = World::new();
        world.put(file, &text.replace('@', &token));
        for flags in ["--via mcp --undo", "--preset agent", "--write", "--undo"] {
            let ran = world.setup(&format!("{agent} {flags}"));
            assert!(
                !format!("{}{}", ran.text, ran.errors).contains(&token[8..20]),
                "{text}: {ran:?}"
            );
        }
    }
}

#[test]
fn a_backup_is_private_and_never_beside_its_file() {
    let (world, text) = (World::new(), r#"{"env": {"KEY": "hunter2"}}"#);
    world.put(CLAUDE, text);
    world.put(".codex/config.toml.tailcap-backup", "left by the first release");
    world.setup("claude-code --write").says(0, "Moved ");
    assert_eq!(world.bash("ls -A ~/.claude ~/.codex | grep -v :").text.trim(), "settings.json");
    assert_eq!(fs::read_to_string(world.backup(CLAUDE)).unwrap(), text);
    assert_eq!(fs::read_to_string(world.backup(CODEX)).unwrap(), "left by the first release");
    assert_eq!(world.backup(CLAUDE).metadata().unwrap().mode() & 0o777, 0o600);
    if has("git") {
        world
            .bash("cd; git init -q; git add -A; git grep -l hunter2")
            .is(0, ".claude/settings.json\n");
    }
}

#[test]
fn a_hard_link_stays_one_file() {
    let world = World::new();
    let twin = world.put("dotfiles/pi.json", "{\n  \"theme\": \"dark\"\n}\n");
    fs::create_dir_all(world.home(".pi/agent")).unwrap();
    fs::hard_link(&twin, world.home(PI)).unwrap();
    world.setup("pi --write").says(0, "Done");
    assert!(world.text("dotfiles/pi.json").contains("shellPath"));
    world.setup("pi --undo").says(0, "Done");
    assert_eq!(world.text("dotfiles/pi.json"), "{\n  \"theme\": \"dark\"\n}\n");
    assert_eq!(twin.metadata().unwrap().nlink(), 2);

    world.setup("codex --write").says(0, "Done");
    fs::hard_link(world.home(CODEX), world.home("dotfiles/codex.toml")).unwrap();
    world.setup("codex --undo").says(0, "Done");
    assert!(!world.text("dotfiles/codex.toml").contains("tailcap"));
}

#[test]
fn undo_keeps_the_comments_in_a_table_that_it_removes() {
    for (arguments, file, after, comments) in [
        (
            "opencode --via mcp",
            OPENCODE,
            "\"tailcap\": {",
            &[" // see http://wiki/a", "\n/* two\nlines */"][..],
        ),
        ("codex --via mcp", CODEX, "[mcp_servers.tailcap]", &[" # beside", "\n# alone, é"]),
        ("codex --via mcp", CODEX, "\"codex\"]", &[" # after a value"]),
        ("goose", GOOSE, "tailcap:", &[" # beside", "\n    # alone"]),
        ("pi", ".config/tailcap/config.toml", "\"agent\"", &[" # why"]),
    ] {
        let world = World::new();
        world.setup(&format!("{arguments} --write")).says(0, "Done");
        let written = fs::read_to_string(world.home(file)).unwrap();
        world.put(file, &written.replacen(after, &format!("{after}{}", comments.concat()), 1));
        world.setup(&format!("{arguments} --undo")).says(0, "Done");
        let left = world.text(file);
        assert!(comments.iter().all(|it| left.matches(it.trim()).count() == 1), "{left}");
        assert!(!left.contains("tailcap") && !left.contains("preset"), "{left}");
    }
}

#[test]
fn what_is_plainly_ours_is_undone_without_a_record() {
    for damage in [None, Some("{\"version\": 1, \"rec")] {
        let world = World::new();
        world.put(CLAUDE, "{\"theme\": \"dark\"}");
        world.put(PI, "{\"shellPath\": \"/opt/tailcap/my-bash\"}");
        for arguments in
            ["claude-code --instructions", "codex", "goose", "opencode --via mcp --sandbox work"]
        {
            world.setup(&format!("{arguments} --write")).says(0, "Done");
        }
        fs::remove_dir_all(world.home(".local")).unwrap();
        world
            .tailcap(&["doctor"])
            .says(1, "FAIL agent   claude-code via shell")
            .says(1, "--sandbox=work");
        damage.map(|text| world.put(RECORD, text));
        world.setup("--all --undo").says(0, "-env.CLAUDE_CODE_SHELL");
        assert_eq!(world.text(CLAUDE), "{\"theme\": \"dark\"}");
        world
            .bash("cd; grep -rl 'tailcap\\|preset' . --exclude-dir=.local")
            .is(0, "./.pi/agent/settings.json\n");
    }
}

#[test]
fn setting_up_again_without_a_record_does_not_take_our_shell_for_the_users() {
    let world = World::new();
    world
        .put(PI, "{\"a\": 1, \"shellPath\": \"/home/other/.local/share/tailcap/pi/tailcap-bash\"}");
    world.setup("pi --write").says(0, "Done");
    world.setup("pi --undo").says(0, "Done");
    assert_eq!(world.text(PI), "{\"a\": 1}");
    world.put(PI, "{\"shellPath\": \"/usr/bin/tailcap-bash\" oops}");
    world.setup("--all --undo").says(125, "cannot parse");
}

#[test]
fn an_agent_has_its_plain_shell_once_the_binary_is_gone() {
    let world = World::new();
    world.write("start-up", "echo read >>times");
    world.setup("pi --write").says(0, "Done");
    let shell = world.shell_of_pi();
    let call = |variables: &str| {
        let script = format!(
            "my-own() {{ echo mine; }}; exec() {{ :; }}; export -f my-own exec; rm -f times
            BASH_ENV=./start-up {variables} '{}' -c 'my-own; echo $1 $SHLVL; cat times; seq 3000 >&2; exit 3' - arg",
            shell.display()
        );
        world.bash(&format!("{script}; exit"))
    };
    call("").says(3, "[Showing lines");
    call("TAILCAP_KEEP=head").says(3, "mine\narg 2\nread\n1\n");
    fs::remove_file(world.path("bin/tailcap")).unwrap();
    call("").is(3, "mine\narg 2\nread\n");
    call("TAILCAP_SANDBOX=").is(3, "mine\narg 2\nread\n");
    for variable in ["TAILCAP_SANDBOX=work", "TAILCAP_BASH_SOCKET=/run/s"] {
        call(variable).fails(125, "nothing was run");
    }
    world.configure("# sandbox = 'old'\nmax_lines = 5");
    call("").says(3, "mine");
    world.configure("[bash]\n\"sandbox\" = 'work'");
    call("").fails(125, "nothing was run");

    world.configure("");
    symlink(BINARY, world.path("bin/tailcap")).unwrap();
    world.setup("pi --sandbox work --write").says(0, "Done");
    fs::remove_file(world.path("bin/tailcap")).unwrap();
    call("").fails(125, "nothing was run");
}

#[test]
fn a_zsh_user_keeps_zsh_with_or_without_the_binary() {
    let world = World::new();
    if !has("zsh") {
        return;
    }
    world.command(&["setup", "pi", "--write"]).env("SHELL", "/bin/zsh").ran().says(0, "Done");
    let shell = world.shell_of_pi();
    // An agent may put its shell in `SHELL`.
    let call = || world.program(&shell).env("SHELL", &shell).args(["-c", "echo $ZSH_NAME"]).ran();
    call().is(0, "zsh\n");
    fs::remove_file(world.path("bin/tailcap")).unwrap();
    call().is(0, "zsh\n");
}

#[test]
fn masking_stays_on_whichever_variables_are_inherited() {
    let (world, token) = (World::new(), token());
    world.setup("pi --write").says(0, "Done");
    let shells = [world.path("bin/tailcap-bash"), world.shell_of_pi()];
    for (shell, variables) in [
        (&shells[0], &[("AI_AGENT", "pi"), ("CODEX_THREAD_ID", "1")][..]),
        (&shells[0], &[("AI_AGENT", "pi"), ("TAILCAP_HOST", "codex")]),
        (&shells[1], &[("AI_AGENT", "github_copilot_vscode_agent")]),
    ] {
        let mut call = world.program(shell);
        call.envs(variables.iter().copied()).env("GH_TOKEN", &token).args(["-c", "echo $GH_TOKEN"]);
        call.ran().says(0, "[masked:GH_TOKEN]");
    }
}

#[test]
fn doctor_says_what_each_agent_gets() {
    let world = World::new();
    world.setup("claude-code --write").says(0, "Done");
    world.setup("codex --write").says(0, "Done");
    let doctor = world.tailcap(&["doctor"]);
    doctor
        .says(0, "mask    env: ")
        .says(0, "(for claude-code, codex)")
        .says(0, "codex 39000B reply limit");
    assert!(
        doctor.text.matches("Preset: agent").count() == 2 && !doctor.text.contains("classic"),
        "{doctor:?}"
    );
    world.setup("pi --preset classic --write").says(0, "Done");
    world.tailcap(&["doctor"]).says(0, "off; --mask=env would mask no variable (for pi)");
}

/// What the first release stored for Pi: a link as its shell, a table for its preset, and a backup
/// beside its file.
#[test]
fn a_set_up_of_the_first_release_is_upgraded_and_undone() {
    for is_upgraded in [false, true] {
        let world = World::new();
        let (link, config) = (world.path("bin/tailcap-bash"), ".config/tailcap/config.toml");
        let change = |table: &[&str], key, value: &str, replaced: Option<&str>| {
            let assignment =
                serde_json::json!({ "key": key, "value": value, "replaced": replaced });
            serde_json::json!({ "table": table, "assignments": [assignment], "is_own_table": false, "levels_found": 0 })
        };
        let record = serde_json::json!({
            "version": 1,
            "records": [{
                "agent": "pi", "way": "shell", "file": world.home(PI), "made_file": false, "launcher": null,
                "change": change(&[], "shellPath", link.to_str().unwrap(), Some("\"/bin/bash\"")),
                "binary": world.path("bin/tailcap"), "route_flags": "",
            }],
            "presets": [{
                "agent": "pi", "file": world.home(config), "made_file": true,
                "change": change(&["hosts", "pi"], "preset", "agent", None),
            }],
        });
        world.put(RECORD, &record.to_string());
        world.put(PI, &format!("{{\"shellPath\": \"{}\"}}", link.display()));
        world.put(&format!("{PI}.tailcap-backup"), "{\"shellPath\": \"/bin/bash\"}");
        world.put(config, "[hosts.pi]\npreset = \"agent\"\n");
        world.tailcap(&["doctor"]).says(0, "no shell if tailcap were removed");
        if is_upgraded {
            world.setup("pi --write").says(0, "Done");
            assert_eq!(world.text(config), "hosts.pi.preset = \"agent\"\n");
            assert_eq!(world.value(PI, "/shellPath"), "OWN/tailcap-bash");
        }
        world.setup("pi --undo").says(0, "Done");
        assert_eq!(world.text(PI), "{\"shellPath\": \"/bin/bash\"}");
        assert!(!world.home(config).exists() && link.exists());
        world.bash("ls -A ~/.pi/agent").is(0, "settings.json\n");
    }
}
