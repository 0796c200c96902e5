//! `setup --instructions`: tailcap's text in an agent's instruction file.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{PI, Settings};
use crate::support::{Run, World};

const PI_TEXT: &str = ".pi/agent/AGENTS.md";
const CLAUDE_TEXT: &str = ".claude/CLAUDE.md";
const OPENCODE_TEXT: &str = ".config/opencode/AGENTS.md";
const CODEX_TEXT: &str = ".codex/AGENTS.md";

const BEGIN: &str = "<!-- tailcap begin: pi via shell -->";
const END: &str = "<!-- tailcap end: pi via shell -->";

fn has_backup(world: &World, file: &str) -> bool {
    world.backup(file).exists()
}

#[test]
fn each_agents_file_is_shown_written_once_and_removed() {
    for (host, file) in [
        ("pi", PI_TEXT),
        ("claude-code", CLAUDE_TEXT),
        ("opencode", OPENCODE_TEXT),
        ("codex", CODEX_TEXT),
        ("gemini-cli", ".gemini/GEMINI.md"),
    ] {
        let world = World::new();
        world.setup(&format!("{host} --write")).says(0, "Done");
        world
            .setup(&format!("{host} --instructions"))
            .says(0, &format!("{file}:\n+"))
            .says(0, "Add --write");
        assert!(!world.home(file).exists());
        world.setup(&format!("{host} --instructions --write")).says(0, "Done");
        assert!(world.text(file).contains("comes back as a digest"));
        world.setup(&format!("{host} --instructions --write")).says(0, "Nothing was changed");
        world.setup(&format!("{host} --undo")).says(0, "-the text between tailcap's markers");
        assert!(!world.home(file).exists() && !has_backup(&world, file));
    }
}

#[test]
fn each_agents_own_variable_moves_the_file() {
    for (variable, host, file) in [
        ("PI_CODING_AGENT_DIR", "pi", "there/AGENTS.md"),
        ("CLAUDE_CONFIG_DIR", "claude-code", "there/CLAUDE.md"),
        ("CODEX_HOME", "codex", "there/AGENTS.md"),
        ("GEMINI_CLI_HOME", "gemini-cli", "there/.gemini/GEMINI.md"),
        ("OPENCODE_CONFIG_DIR", "opencode", "there/AGENTS.md"),
        ("XDG_CONFIG_HOME", "opencode", "there/opencode/AGENTS.md"),
        ("OPENCODE_CONFIG", "opencode", OPENCODE_TEXT),
    ] {
        let world = World::new();
        let mut setup = world.command(&["setup", host, "--instructions", "--write"]);
        setup.env(variable, world.home("there")).ran().says(0, "Done");
        assert!(world.home(file).exists(), "{variable}");
        setup.arg("--undo").ran().says(0, "Done");
        assert!(!world.home(file).exists(), "{variable}");
    }
}

#[test]
fn undo_leaves_the_text_of_an_agents_other_settings() {
    let world = World::new();
    let mut elsewhere = world.command(&["setup", "pi", "--instructions", "--write"]);
    elsewhere.env("PI_CODING_AGENT_DIR", world.home("there")).ran().says(0, "Done");
    world.setup("pi --instructions --write").says(0, "Done");
    assert!(!world.setup("pi --undo").text.contains("preset"));
    assert!(world.home("there/AGENTS.md").exists() && !world.home(PI_TEXT).exists());
}

#[test]
fn the_shell_text_is_that_of_describe_wherever_setup_runs() {
    let world = World::new();
    world.configure("[read]\nmax_lines = 77\n");
    let nested = "tailcap setup claude --instructions --write > /dev/null";
    world.command(&["--max-lines=5", "-c", nested]).env("AI_AGENT", "pi").ran().is(0, "");
    let described = world.tailcap(&["describe", "--host", "claude-code"]);
    assert!(world.text(CLAUDE_TEXT).contains(&described.says(0, "77 lines").says(0, "9500B").text));
}

#[test]
fn the_shell_text_names_no_sandbox_since_commands_already_run_there() {
    let world = World::new();
    world.setup("pi --sandbox work --instructions --write").says(0, "Done");
    assert!(!world.text(PI_TEXT).contains("--sandbox"));
}

#[test]
fn the_mcp_text_names_the_tools_and_their_cap() {
    let world = World::new();
    world.setup("codex --via mcp --instructions --write").says(0, "Done");
    let text = world.text(CODEX_TEXT);
    for part in ["The MCP server `tailcap`", "36000B", "`keep=\"tail\"`", " offset=N"] {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert!(!text.contains("Shell commands run through") && !text.contains("--offset"));
}

#[test]
fn the_users_text_is_kept_and_comes_back_byte_for_byte() {
    for before in [
        "",
        "\n",
        "Mine.",
        "Mine.\n",
        "Mine.\n\n\n",
        "\u{feff}",
        "\u{feff}# é\r\n\r\nMine.",
        "a\r\nb\n",
        "a\rb\r",
    ] {
        let world = World::new();
        world.put(PI_TEXT, before);
        world.setup("pi --instructions --write").says(0, "backups/");
        let written = world.text(PI_TEXT);
        let added = written.strip_prefix(before).unwrap();
        assert!(
            written.trim_start_matches('\u{feff}').lines().any(|line| line == BEGIN),
            "{written:?}"
        );
        assert_eq!(
            added.replace("\r\n", "").contains('\n'),
            !before.contains("\r\n"),
            "{written:?}"
        );
        world.setup("pi --instructions --write").says(0, "Nothing was changed");
        world.setup("pi --undo").says(0, "Done");
        assert!(world.text(PI_TEXT) == before && !has_backup(&world, PI_TEXT), "{before:?}");
    }
}

#[test]
fn a_later_setup_rewrites_the_block_in_its_place_and_nothing_else() {
    let world = World::new();
    world.put(PI_TEXT, "Above.");
    world.setup("pi --instructions --write").says(0, "Done");
    world.put(PI_TEXT, &(world.text(PI_TEXT) + "Below."));
    world.setup("pi --via mcp --preset classic --write").says(0, "Done");
    let text = world.text(PI_TEXT);
    assert!(
        text.starts_with(&format!("Above.\n\n{BEGIN}\n"))
            && text.ends_with(&format!("{END}\nBelow."))
    );
    assert!(
        text.contains("cut to its last") && !text.contains("digest") && !text.contains("MCP"),
        "{text}"
    );
    world.setup("pi --undo").says(0, "Done");
    assert_eq!(world.text(PI_TEXT), "Above.\nBelow.");
}

#[test]
fn a_block_that_the_user_removed_stays_away() {
    let world = World::new();
    world.setup("pi --instructions --write").says(0, "Done");
    world.put(PI_TEXT, "Mine.\n");
    world.setup("pi --write").says(0, "Nothing was changed");
    world.setup("pi --undo").says(0, "is left so");
    assert_eq!(world.text(PI_TEXT), "Mine.\n");
}

#[test]
fn routes_and_agents_that_share_a_file_are_undone_in_any_order() {
    let blocks = ["pi --via shell", "pi --via mcp", "codex --via mcp"];
    for before in ["", "Mine.", "Mine.\r\n"] {
        for order in [[0, 1, 2], [2, 1, 0], [1, 0, 2]] {
            let world = World::new();
            let shared = world.put("dotfiles/AGENTS.md", before);
            for link in [PI_TEXT, CODEX_TEXT].map(|file| world.home(file)) {
                fs::create_dir_all(link.parent().unwrap()).unwrap();
                symlink(&shared, link).unwrap();
            }
            for block in blocks {
                world.setup(&format!("{block} --instructions --write")).says(0, "Done");
            }
            for (index, left) in order.into_iter().zip([2, 1, 0]) {
                world.setup(&format!("{} --undo", blocks[index])).says(0, "Done");
                assert_eq!(world.text(PI_TEXT).matches("tailcap begin").count(), left);
            }
            assert!(world.home(PI_TEXT).is_symlink() && world.home(CODEX_TEXT).is_symlink());
            assert_eq!(world.text(PI_TEXT), before, "{order:?}");
        }
    }
}

#[test]
fn markers_that_are_not_one_pair_are_refused_before_anything_changes() {
    for (text, lines) in [
        (format!("{BEGIN}\nMine.\n"), "(line 1)"),
        (format!("Mine.\n{END}\n"), "(line 2)"),
        (format!("{END}\nMine.\n{BEGIN}\n"), "(line 1, line 3)"),
        (format!("{BEGIN}\n{END}\nMine.\n{BEGIN}\n{END}\n"), "(line 1, line 2, line 4, line 5)"),
        (format!("{BEGIN}\n<!-- tailcap begin: codex via mcp -->\n{END}\n"), "(line 1, line 3)"),
    ] {
        let world = World::new();
        world.put(PI_TEXT, &text);
        world
            .setup("pi --instructions --write")
            .fails(125, lines)
            .fails(125, "AGENTS.md is left as it is");
        assert!(world.text(PI_TEXT) == text && !world.home(PI).exists());
    }
}

#[test]
fn damaged_markers_hold_up_neither_another_setup_nor_the_rest_of_an_undo() {
    let world = World::new();
    world.setup("pi --instructions --write").says(0, "Done");
    let written = world.text(PI_TEXT);
    let damaged = written.replace(END, "Mine.");
    world.put(PI_TEXT, &damaged);
    world
        .setup("pi --preset classic --write")
        .says(0, "The instructions are not updated")
        .says(0, "Done");
    world.setup("pi --undo").says(0, "Not taken back: ").says(0, "are not one pair");
    assert!(world.text(PI_TEXT) == damaged && !world.home(PI).exists());
    world.put(PI_TEXT, &(written + "Mine.\n"));
    world.setup("pi --undo").says(0, "Done");
    assert_eq!(world.text(PI_TEXT), "Mine.\n");
}

#[test]
fn a_file_that_is_read_only_or_not_utf8_is_refused() {
    let world = World::new();
    let file = world.put(PI_TEXT, "");
    fs::write(&file, b"caf\xe9\n").unwrap();
    world.setup("pi --instructions --write").fails(125, "UTF-8");
    fs::write(&file, "Mine.\n").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();
    world.setup("pi --instructions --write").fails(125, "read-only");
    assert!(!world.home(PI).exists());
    world.setup("pi --write").says(0, "Done");
}

#[test]
fn the_text_goes_into_the_file_that_the_agent_reads_today() {
    for (host, files, chosen) in [
        ("pi", &[(".pi/agent/CLAUDE.md", "Mine.")][..], ".pi/agent/CLAUDE.md"),
        ("pi", &[(".pi/agent/CLAUDE.md", "Mine."), (PI_TEXT, "")], PI_TEXT),
        (
            "pi",
            &[(".pi/agent/AGENTS.override.md", ""), (PI_TEXT, "Mine.")],
            ".pi/agent/AGENTS.override.md",
        ),
        (
            "codex",
            &[(".codex/AGENTS.override.md", "Mine."), (CODEX_TEXT, "")],
            ".codex/AGENTS.override.md",
        ),
        ("codex", &[(".codex/AGENTS.override.md", "\n"), (CODEX_TEXT, "Mine.")], CODEX_TEXT),
        ("opencode", &[(CLAUDE_TEXT, "Mine."), (OPENCODE_TEXT, "")], OPENCODE_TEXT),
    ] {
        let world = World::new();
        for (file, text) in files {
            world.put(file, text);
        }
        world.setup(&format!("{host} --instructions --write")).says(0, "Done");
        for (file, _) in files {
            assert_eq!(world.text(file).contains("tailcap begin"), *file == chosen, "{file}");
        }
    }
}

#[test]
fn opencode_does_not_lose_the_instructions_that_it_borrows_from_claude_code() {
    let world = World::new();
    world.setup("claude --instructions --write").says(0, "Done");
    world.setup("opencode --instructions").says(0, "Add --write");
    world.put(CLAUDE_TEXT, &(world.text(CLAUDE_TEXT) + "Mine.\n"));
    world.setup("opencode --instructions --write").fails(125, "CLAUDE.md only while there is no");
    assert!(!world.home(OPENCODE_TEXT).exists());
    let mut setup = world.command(&["setup", "opencode", "--instructions", "--write"]);
    setup.env("OPENCODE_DISABLE_CLAUDE_CODE", "1").ran().says(0, "Done");
}
