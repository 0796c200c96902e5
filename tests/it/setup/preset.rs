//! The preset that `setup` stores in tailcap's own config file.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::{PI, Settings};
use crate::mcp_client::Client;
use crate::support::{Run, World};

const CONFIG: &str = ".config/tailcap/config.toml";
const RECORDS: &str = ".local/state/tailcap/setup.json";

/// Prints the preset that it runs under.
const TELL_PRESET: &str = "test -t 1 && echo classic || echo agent";

fn preset_of(world: &World, host: &str) -> String {
    world.tailcap(&["--host", host, "-c", TELL_PRESET]).text.trim().to_owned()
}

fn config_files(world: &World) -> usize {
    fs::read_dir(world.home(".config/tailcap")).map_or(0, Iterator::count)
}

#[test]
fn it_is_shown_and_reaches_only_that_agents_shell() {
    for (host, variable, value) in [
        ("pi", "AI_AGENT", "pi"),
        ("claude-code", "CLAUDECODE", "1"),
        ("opencode", "OPENCODE", "1"),
    ] {
        let world = World::new();
        let diff = format!("+hosts.{host}.preset = \"agent\"\n");
        world.setup(host).says(0, &diff).says(0, "To decline it, use --preset classic.");
        world.setup(&format!("{host} --write")).says(0, &diff);
        let mut shell = world.program(world.path("bin/tailcap-bash"));
        shell.args(["-c", TELL_PRESET]).ran().is(0, "classic\n");
        shell.env(variable, value).ran().is(0, "agent\n");
        assert_eq!(preset_of(&world, "codex"), "classic");
        world.setup(&format!("{host} --undo")).says(0, &format!("-hosts.{host}.preset"));
        assert_eq!(config_files(&world), 0);
    }
}

#[test]
fn it_reaches_each_agents_mcp_calls() {
    for (host, client) in [
        ("pi", "pi"),
        ("claude-code", "claude-code"),
        ("opencode", "opencode"),
        ("codex", "codex-mcp-client"),
        ("gemini-cli", "gemini-cli-mcp-client"),
    ] {
        let world = World::new();
        world.setup(&format!("{host} --via mcp --write")).says(0, "Done");
        assert_eq!(Client::start(&world, client, &[]).bash(TELL_PRESET).trim(), "agent", "{host}");
    }
}

#[test]
fn it_reaches_a_daemon_by_either_route() {
    let world = World::new();
    let (mut daemon, socket) = world.daemon(&[]);
    let command = format!("echo $TAILCAP_SERVED; {TELL_PRESET}");
    world.setup(&format!("pi --socket {socket} --write")).says(0, "Done");
    let mut shell = world.program(world.shell_of_pi());
    shell.env("AI_AGENT", "pi").args(["-c", &command]).ran().is(0, "1\nagent\n");
    assert_eq!(
        Client::start(&world, "pi", &["--socket", &socket]).bash(&command).trim(),
        "1\nagent"
    );
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
}

#[test]
fn the_users_config_keeps_its_text_and_comes_back_byte_for_byte() {
    for before in [
        "",
        "# only a comment",
        "max_lines = 500",
        "\u{feff}# mine\r\nmax_lines = 500 # few\r\n\r\n[read]\r\nlimit = 9\r\n",
        "[hosts]\n",
        "[hosts.claude] # an alias\nmax_bytes = 20000\n\n[grep]\nlimit = 5\n",
        "[hosts.\"Claude-Code\"]\nmax_bytes = 20000",
        "[hosts.CLAUDE]\nmax_lines = 900\n[hosts.claude-code]\nmax_bytes = 20000\n",
        "hosts.claude.max_bytes = 20000\n",
        "hosts = { pi = { max_lines = 900 } }\n",
        "[hosts]\nclaude = { max_bytes = 20000 }\n",
        "[hosts.mine]\nvariable = 'MINE'\n",
    ] {
        let world = World::new();
        world.configure(before);
        world.setup("claude-code --write").says(0, "Done");
        let written = world.text(CONFIG);
        assert_eq!(preset_of(&world, "claude-code"), "agent", "{written}");
        let names = |text: &str| text.to_lowercase().matches("claude").count();
        assert!(
            names(&written) <= names(before).max(1) || before.starts_with("hosts."),
            "{written}"
        );
        assert!(
            before.contains('{')
                || before.lines().all(|line| written.contains(line.trim_start_matches('\u{feff}'))),
            "{written}"
        );
        assert!(
            !before.contains('\r') || !written.replace("\r\n", "").contains('\n'),
            "{written:?}"
        );
        world.setup("claude-code --write").says(0, "Nothing was changed");
        world.setup("claude-code --undo").says(0, "Done");
        assert_eq!((world.text(CONFIG).as_str(), config_files(&world)), (before, 1));
    }
}

#[test]
fn a_linked_config_stays_a_link() {
    let world = World::new();
    world.put("dotfiles/tailcap.toml", "max_lines = 500\n");
    fs::create_dir_all(world.home(".config/tailcap")).unwrap();
    symlink("../../dotfiles/tailcap.toml", world.home(CONFIG)).unwrap();
    world.setup("pi --write").says(0, "backups/");
    assert!(
        world.home(CONFIG).is_symlink() && world.text("dotfiles/tailcap.toml").contains("agent")
    );
    world.setup("pi --undo").says(0, "Done");
    assert!(world.home(CONFIG).is_symlink() && world.text(CONFIG) == "max_lines = 500\n");
}

#[test]
fn agents_that_share_the_config_are_undone_in_any_order() {
    for before in
        [None, Some("max_lines = 500"), Some("# mine\r\n[hosts.pi]\r\nmax_lines = 900\r\n")]
    {
        for [first, second] in [["pi", "codex"], ["codex", "pi"]] {
            let world = World::new();
            before.inspect(|before| world.configure(before));
            world.setup("pi --write").says(0, "Done");
            world.setup("codex --write").says(0, "Done");
            world.setup(&format!("{first} --undo")).says(0, "Done");
            assert_eq!([preset_of(&world, first), preset_of(&world, second)], ["classic", "agent"]);
            world.setup(&format!("{second} --undo")).says(0, "Done");
            assert_eq!(
                fs::read_to_string(world.home(CONFIG)).ok().as_deref(),
                before,
                "{first} first"
            );
            assert_eq!(config_files(&world), usize::from(before.is_some()));
        }
    }
}

#[test]
fn classic_declines_and_takes_an_earlier_change_back() {
    let world = World::new();
    world.setup("pi --preset classic --write").says(0, "pi has the preset classic");
    assert_eq!(config_files(&world), 0);
    world.setup("pi --write").says(0, "already has tailcap as its shell").says(0, ".preset");
    world.tailcap(&["--preset=classic", "setup", "pi", "--write"]).says(0, "-hosts.pi.preset");
    assert_eq!(config_files(&world), 0);
    world.setup("pi --undo").says(0, "Done");
    assert!(!world.home(PI).exists());
}

#[test]
fn classic_holds_against_any_key_that_says_agent() {
    for before in [
        "preset = 'agent'\n",
        "[session]\npreset = 'agent'\n",
        "[hosts.PI]\npreset = 'Agent' # mine\n",
    ] {
        let world = World::new();
        world.configure(before);
        world.setup("pi --write").says(0, "Done");
        world.setup("pi --preset classic --write").says(0, ".preset = \"classic\"");
        assert_eq!(preset_of(&world, "pi"), "classic");
        world.setup("pi --preset classic --write").says(0, "Nothing was changed");
        world.setup("pi --undo").says(0, "Done");
        assert_eq!((world.text(CONFIG).as_str(), config_files(&world)), (before, 1));
    }
}

#[test]
fn the_users_own_classic_gives_way_only_to_the_flag() {
    for before in [
        "preset = 'classic'\n",
        "[hosts.gemini]\npreset = 'classic' # mine\n",
        "[hosts.GEMINI]\npreset = 'agent'\n[hosts.gemini]\npreset = \
         'classic'\n[hosts.gemini-cli]\n",
    ] {
        let world = World::new();
        world.configure(before);
        world
            .setup("gemini --write")
            .says(0, "keeps the preset classic")
            .says(0, "use --preset agent");
        assert_eq!(world.text(CONFIG), before);
        world.setup("gemini --preset agent --write").says(0, ".preset = \"agent\"");
        world.setup("gemini --write").says(0, "Nothing was changed");
        assert_eq!(preset_of(&world, "gemini"), "agent");
        world.setup("gemini --undo").says(0, "Done");
        assert_eq!(world.text(CONFIG), before);
    }
}

#[test]
fn a_variable_is_no_choice_but_what_overrides_the_preset_is_named() {
    let world = World::new();
    let mut setup = world.command(&["setup", "pi", "--write"]);
    setup
        .env("TAILCAP_PRESET", "classic")
        .ran()
        .says(0, "While TAILCAP_PRESET is set, pi gets the preset classic");
    assert_eq!(preset_of(&world, "pi"), "agent");
    world.configure(format!("host = 'none'\n{}", world.text(CONFIG)));
    world.setup("pi").says(0, "While `host` in ");
    world.tailcap(&["doctor"]).says(0, "pi gets the preset classic instead");
}

#[test]
fn it_stays_until_the_last_route_is_undone() {
    let world = World::new();
    for arguments in ["--write", "--via mcp --write", "--via shell --undo"] {
        world.setup(&format!("pi {arguments}")).says(0, "Done");
        assert_eq!(preset_of(&world, "pi"), "agent");
    }
    world.setup("pi --via mcp --undo").says(0, "-hosts.pi.preset");
    assert_eq!(config_files(&world), 0);
}

#[test]
fn undo_keeps_later_edits_and_a_preset_that_the_user_changed() {
    let world = World::new();
    world.setup("pi --write").says(0, "Done");
    world.configure(world.text(CONFIG) + "max_lines = 900\n");
    world.setup("pi --undo").says(0, "Done");
    assert_eq!(world.text(CONFIG), "max_lines = 900\n");

    world.setup("pi --write").says(0, "Done");
    let changed = world.text(CONFIG).replace("agent", "classic");
    world.configure(&changed);
    world.setup("pi --undo").says(0, "`hosts.pi.preset` in").says(0, "is left so");
    assert_eq!(world.text(CONFIG), changed);
}

#[test]
fn undo_goes_on_past_a_broken_config_and_finishes_later() {
    let world = World::new();
    world.setup("pi --write").says(0, "Done");
    let written = "[hosts.pi]\npreset = 'agent'\n";
    world.configure(format!("{written}[oops"));
    let undone = world.setup("pi --undo");
    let hint =
        undone.says(0, "Not taken back: cannot parse").footer().split_once("mended: ").unwrap().1;
    assert!(!world.home(PI).exists());
    world.configure(format!("no_such_key = 1\n{written}"));
    world.bash(hint).says(0, "Done");
    assert_eq!(world.text(CONFIG), "no_such_key = 1\n");
}

#[test]
fn a_config_that_cannot_be_edited_stops_only_a_chosen_preset() {
    let utf16: Vec<_> =
        "\u{feff}max_lines = 500\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (before, mode) in
        [(&b"max_lines = 500\n"[..], 0o444), (b"# caf\xe9\n", 0o644), (&utf16, 0o644)]
    {
        let world = World::new();
        world.configure(before);
        fs::set_permissions(world.home(CONFIG), fs::Permissions::from_mode(mode)).unwrap();
        world.setup("pi --preset agent --write").fails(125, "is: hosts.pi.preset = \"agent\"");
        assert!(!world.home(PI).exists());
        world.setup("pi --write").says(0, "The preset agent is not turned on").says(0, "Done");
        world.setup("pi --preset classic --write").says(0, "Nothing was changed");
        assert_eq!(fs::read(world.home(CONFIG)).unwrap(), before);
    }
}

#[test]
fn a_set_up_from_before_presets_stays_as_it_is_and_then_gains_the_preset() {
    let world = World::new();
    let shell = world.path("bin/tailcap-bash");
    let settings = json!({ "shellPath": shell }).to_string();
    let file = world.home(PI);
    world.put(PI, &settings);
    let assignment = json!({ "key": "shellPath", "value": shell, "replaced": "\"/bin/zsh\"" });
    let records = json!([{
        "agent": "pi", "way": "shell", "file": file, "made_file": false,
        "change": { "table": [], "assignments": [assignment], "is_own_table": false, "levels_found": 0 },
        "launcher": null, "binary": world.path("bin/tailcap"), "route_flags": "",
    }]);
    world.put(RECORDS, &json!({ "version": 1, "records": records }).to_string());
    world.tailcap(&["doctor"]).says(0, "settings.json, with the preset classic\n");

    let shown = world.setup("pi --write");
    shown.says(0, "+hosts.pi.preset = \"agent\"");
    let stored: serde_json::Value =
        serde_json::from_slice(&fs::read(world.home(RECORDS)).unwrap()).unwrap();
    assert_eq!(stored["version"], 1);
    world.tailcap(&["doctor"]).says(0, "settings.json, with the preset agent\n");

    world.setup("pi --undo").says(0, "Done");
    assert_eq!((world.value(PI, "/shellPath"), config_files(&world)), (json!("/bin/zsh"), 0));
}

#[test]
fn doctors_command_to_set_up_again_keeps_the_choices() {
    for (flags, state) in [
        ("--write", "with the preset agent\n"),
        ("--write --preset classic --instructions", "with the preset classic and instructions\n"),
    ] {
        let world = World::new();
        world.setup(&format!("pi {flags}")).says(0, "Done");
        fs::remove_file(world.home(".local/share/tailcap/pi/tailcap-bash")).unwrap();
        let doctor = world.tailcap(&["doctor"]);
        let hint = doctor.text.lines().find_map(|line| line.split_once("again: ")).unwrap().1;
        assert!(!world.bash(hint).says(0, "A script at").text.contains("\n+"));
        world.tailcap(&["doctor"]).says(0, state);
    }
}
