//! `setup`, `doctor`, and the launches that agents parse.

mod binary;
mod caps;
mod codex;
mod copilot;
mod every;
mod further;
mod harmless;
mod instructions;
mod preset;
mod server;
mod shell;
mod slips;
mod yaml;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Ran, Run, World, seq};

const PI: &str = ".pi/agent/settings.json";
const CLAUDE: &str = ".claude/settings.json";
const OPENCODE: &str = ".config/opencode/opencode.json";
const CODEX: &str = ".codex/config.toml";
const GEMINI: &str = ".gemini/settings.json";
const GOOSE: &str = ".config/goose/config.yaml";

trait Settings {
    fn home(&self, name: &str) -> PathBuf;
    fn put(&self, name: &str, text: &str) -> PathBuf;
    fn text(&self, name: &str) -> String;
    fn value(&self, name: &str, pointer: &str) -> Value;
    fn shell_of_pi(&self) -> PathBuf;
    fn backup(&self, name: &str) -> PathBuf;
    fn setup(&self, arguments: &str) -> Ran;
}

impl Settings for World {
    fn home(&self, name: &str) -> PathBuf {
        self.path("home").join(name)
    }

    fn put(&self, name: &str, text: &str) -> PathBuf {
        self.write(&format!("../home/{name}"), text)
    }

    /// With the world's own directory of programs as `BIN`, and that of any agent's launcher as
    /// `OWN`.
    fn text(&self, name: &str) -> String {
        let launchers = format!(
            "{}/[a-z-]+/",
            regex::escape(self.home(".local/share/tailcap").to_str().unwrap())
        );
        let text = fs::read_to_string(self.home(name))
            .unwrap()
            .replace(self.path("bin").to_str().unwrap(), "BIN");
        regex::Regex::new(&format!("{launchers}(tailcap-bash|zsh)"))
            .unwrap()
            .replace_all(&text, "OWN/$1")
            .into_owned()
    }

    /// The shell that Pi starts.
    fn shell_of_pi(&self) -> PathBuf {
        let settings: Value = serde_json::from_slice(&fs::read(self.home(PI)).unwrap()).unwrap();
        settings["shellPath"].as_str().unwrap().into()
    }

    fn backup(&self, name: &str) -> PathBuf {
        self.home(".local/state/tailcap/backups").join(self.home(name).strip_prefix("/").unwrap())
    }

    fn value(&self, name: &str, pointer: &str) -> Value {
        let settings: Value = serde_json::from_str(&self.text(name)).unwrap();
        settings.pointer(pointer).cloned().unwrap_or_default()
    }

    fn setup(&self, arguments: &str) -> Ran {
        self.command(&["setup"]).args(arguments.split(' ')).ran()
    }
}

#[test]
fn without_write_the_change_is_shown_and_nothing_is_made() {
    let world = World::new();
    world.setup("pi").says(0, "+shellPath = \"/").says(0, "Add --write");
    assert_eq!(fs::read_dir(world.path("home")).unwrap().count(), 0);
}

#[test]
fn each_route_is_written_once_and_undone_without_a_trace() {
    for (arguments, file, part) in [
        ("pi", PI, r#""shellPath": "OWN/tailcap-bash""#),
        ("claude", CLAUDE, r#""CLAUDE_CODE_SHELL": "OWN/tailcap-bash""#),
        ("opencode", OPENCODE, r#""shell": "OWN/tailcap-bash""#),
        ("pi --via mcp", ".pi/agent/mcp.json", r#""exposure": "direct""#),
        ("claude-code --via mcp", ".claude.json", r#""command": "BIN/tailcap""#),
        (
            "opencode --via mcp",
            OPENCODE,
            r#""command": ["BIN/tailcap", "mcp", "--host", "opencode"]"#,
        ),
        (
            "codex --via mcp",
            CODEX,
            "[mcp_servers.tailcap]\ncommand = \"BIN/tailcap\"\nargs = [\"mcp\", \"--host\", \
             \"codex\"]\n",
        ),
        ("Gemini", GEMINI, r#""args": ["mcp", "--host", "gemini-cli"]"#),
    ] {
        let world = World::new();
        world.setup(&format!("{arguments} --write")).says(0, "Done");
        let written = world.text(file);
        assert!(written.contains(part), "{written}");
        world.setup(&format!("{arguments} --write")).says(0, "Nothing was changed");
        assert_eq!(world.text(file), written);
        world.setup(&format!("{arguments} --undo")).says(0, "Done");
        assert!(!world.home(file).exists() && !world.backup(file).exists());
        world.setup(&format!("{arguments} --undo")).says(0, "Nothing to undo");
    }
}

#[test]
fn json_keeps_its_comments_indentation_line_endings_and_mark() {
    for (before, after) in [
        (
            "{\n\t\"b\": 1.50, // é\n\t\"a\": 2 // why\n}",
            "{\n\t\"b\": 1.50, // é\n\t\"a\": 2, // why\n\t@\n}",
        ),
        ("\u{feff}{\r\n    \"a\": [],\r\n}\r\n", "\u{feff}{\r\n    \"a\": [],\r\n    @,\r\n}\r\n"),
        ("{\"a\":1}", "{\"a\":1, @}"),
        ("{\n}\n", "{\n  @\n}\n"),
        ("{ // none\n}", "{ // none\n  @\n}"),
        ("// none", "// none\n{\n  @\n}\n"),
        ("", "{\n  @\n}\n"),
        ("{\"shell\": \"\\/bin/bash\" /* mine */}", "{@ /* mine */}"),
    ] {
        let world = World::new();
        world.put(OPENCODE, before);
        world.setup("opencode --write").says(0, world.backup(OPENCODE).to_str().unwrap());
        assert_eq!(world.text(OPENCODE), after.replace('@', r#""shell": "OWN/tailcap-bash""#));
        assert_eq!(fs::read_to_string(world.backup(OPENCODE)).unwrap(), before);
        world.setup("opencode --undo").says(0, "Done");
        assert_eq!(world.text(OPENCODE), before);
    }
}

#[test]
fn toml_keeps_every_line_and_undo_keeps_later_ones() {
    for before in [
        "\u{feff}a.x = 1 # one\r\nb = 'two'\na.y = 3\r\n\r\n[mcp_servers.other]\r\ncommand = \
         'o'\r\n# end\r\n",
        "approval_policy = \"untrusted\"\nmcp_servers = { other = { command = 'o' } }\n",
        "mcp_servers.other.command = 'o'\n",
        "[mcp_servers.tailcap]\ncommand = 'mine' # old\ndefault_tools_approval_mode = 'prompt'\n",
    ] {
        let world = World::new();
        let file = world.put(CODEX, before);
        world.setup("codex --via mcp --write").says(0, "outside Codex's own sandbox");
        let written: toml::Table =
            world.text(CODEX).trim_start_matches('\u{feff}').parse().unwrap();
        assert_eq!(written["mcp_servers"]["tailcap"]["command"].as_str(), Some("BIN/tailcap"));
        let later = "\n[later]\nkey = 1\n";
        fs::write(&file, fs::read_to_string(&file).unwrap() + later).unwrap();
        world.setup("codex --undo").says(0, "Done");
        assert_eq!(world.text(CODEX), format!("{before}{later}"));
    }
}

#[test]
fn undo_restores_the_replaced_value_among_later_edits_and_later_setups() {
    let world = World::new();
    let file = world.put(PI, "{\n  \"shellPath\": \"/bin/zsh\",\n  \"theme\": \"dark\"\n}\n");
    world.setup("pi --write").says(0, "in place of its present value");
    world.setup("pi --write --sandbox work").says(0, "Done");
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("dark", "light")).unwrap();
    world.configure("broken");
    world.setup("pi --undo").says(0, "Removed");
    assert_eq!(world.text(PI), "{\n  \"shellPath\": \"/bin/zsh\",\n  \"theme\": \"light\"\n}\n");
}

#[test]
fn undo_keeps_what_the_user_put_in_a_table_that_setup_made() {
    let world = World::new();
    world.setup("claude-code --write").says(0, "Done");
    let edited = fs::read_to_string(world.home(CLAUDE))
        .unwrap()
        .replace("bash\"", "bash\",\n    \"A\": \"b\"");
    world.put(CLAUDE, &edited);
    world.setup("claude-code --undo").says(0, "Done");
    assert_eq!(world.text(CLAUDE), "{\n  \"env\": {\n    \"A\": \"b\"\n  }\n}\n");
}

#[test]
fn undo_leaves_a_value_that_the_user_has_changed_since() {
    let world = World::new();
    world.setup("pi --write").says(0, "Done");
    world.put(PI, r#"{"shellPath": "/bin/dash"}"#);
    world.setup("pi --undo").says(0, "has been changed or removed since");
    assert_eq!(world.value(PI, "/shellPath"), "/bin/dash");
}

#[test]
fn two_routes_in_one_file_are_undone_apart_or_together() {
    let world = World::new();
    let before = "{\n  \"permission\": {\"bash\": \"ask\"}\n}\n";
    world.put(OPENCODE, before);
    for arguments in ["--write", "--write --via mcp", "--undo --via shell"] {
        world.setup(&format!("opencode {arguments}")).says(0, "Done");
    }
    assert_eq!(world.value(OPENCODE, "/shell"), Value::Null);
    assert_eq!(world.value(OPENCODE, "/mcp/tailcap/type"), "local");
    world.setup("opencode --write").says(0, "Done");
    world.setup("opencode --undo").says(0, "Done");
    assert_eq!(world.text(OPENCODE), before);
}

#[test]
fn a_file_that_cannot_be_parsed_is_refused_and_left_alone() {
    let deep = "[".repeat(100_000);
    for (host, file, text) in [
        ("pi", PI, "{\"a\": 1 \"b\": 2}"),
        ("pi", PI, "[]"),
        ("pi", PI, &deep),
        ("claude-code", CLAUDE, "{\"env\": 3}"),
        ("codex", CODEX, "model = "),
        ("codex --via mcp", CODEX, "mcp_servers = 3"),
        ("codex", CODEX, "shell_environment_policy = 3"),
    ] {
        let world = World::new();
        let path = world.put(file, text);
        world.setup(&format!("{host} --write")).fails(125, "is left as it is");
        assert_eq!(world.text(file), text);
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }
}

#[test]
fn too_many_values_are_refused_but_punctuation_in_a_string_does_not_count() {
    let world = World::new();
    let zeros = "0,".repeat(600_000);
    world.put(PI, &format!("// \"\n{{\"a\": [{zeros}0]}}"));
    world.setup("pi").fails(125, "limit of 500000 values");
    world.put(CODEX, &format!("a = [{zeros}0]"));
    world.setup("codex").fails(125, "limit of 500000 values");
    world.put(PI, &format!("{{\"a\": \"\\\"{zeros}\"}}"));
    world.setup("pi").says(0, "Add --write");
}

#[test]
fn a_fifo_or_a_read_only_file_is_refused() {
    let world = World::new();
    let file = world.put(PI, "{}");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();
    world.setup("pi --write").fails(125, "read-only");
    fs::remove_file(&file).unwrap();
    nix::unistd::mkfifo(&file, nix::sys::stat::Mode::S_IRWXU).unwrap();
    world.setup("pi --write").fails(125, "not a regular file");
}

#[test]
fn a_linked_file_stays_a_link_and_keeps_its_mode() {
    let world = World::new();
    let real = world.put("dotfiles/gemini.json", "{}");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(world.home(".gemini")).unwrap();
    symlink("../dotfiles/gemini.json", world.home(GEMINI)).unwrap();
    world.setup("gemini-cli --write").says(0, "Done");
    assert!(
        world.home(GEMINI).is_symlink() && world.text("dotfiles/gemini.json").contains("tailcap")
    );
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn each_agents_own_variable_names_its_settings() {
    for (variable, arguments, file) in [
        ("PI_CODING_AGENT_DIR", "pi", "there/settings.json"),
        ("CLAUDE_CONFIG_DIR", "claude-code", "there/settings.json"),
        ("CLAUDE_CONFIG_DIR", "claude-code --via=mcp", "there/.claude.json"),
        ("CODEX_HOME", "codex", "there/config.toml"),
        ("GEMINI_CLI_HOME", "gemini-cli", "there/.gemini/settings.json"),
        ("OPENCODE_CONFIG_DIR", "opencode", "there/opencode.json"),
        ("OPENCODE_CONFIG", "opencode", "there"),
        ("XDG_CONFIG_HOME", "opencode", "there/opencode/opencode.json"),
        ("COPILOT_HOME", "copilot", "there/hooks/tailcap.json"),
        ("COPILOT_HOME", "copilot --via=mcp", "there/mcp-config.json"),
        ("QWEN_HOME", "qwen", "there/settings.json"),
        ("CRUSH_GLOBAL_CONFIG", "crush", "there/crush.json"),
        ("CLINE_DIR", "cline", "there/data/settings/cline_mcp_settings.json"),
        ("CLINE_DATA_DIR", "cline", "there/settings/cline_mcp_settings.json"),
        ("CLINE_MCP_SETTINGS_PATH", "cline", "there"),
        ("GOOSE_PATH_ROOT", "goose", "there/config/config.yaml"),
    ] {
        let world = World::new();
        let mut command = world.command(&["setup", "--write"]);
        command.args(arguments.split(' ')).env(variable, world.home("there")).ran().says(0, "Done");
        assert!(world.text(file).contains("/tailcap"), "{variable}");
    }
}

#[test]
fn a_launcher_is_made_and_doctor_notices_when_it_is_gone() {
    let world = World::new();
    let data = world.home("it's \"$(odd)\" \\");
    world
        .command(&["setup", "pi", "--write"])
        .env("XDG_DATA_HOME", &data)
        .ran()
        .says(0, "A script at");
    let link = data.join("tailcap/pi/tailcap-bash");
    assert_eq!(world.value(PI, "/shellPath"), link.to_str().unwrap());
    world.program(&link).args(["-c", "seq 3000"]).ran().says(0, "[Showing lines 1001-3000");
    world.tailcap(&["doctor"]).says(0, "ok   agent   pi via shell");
    fs::remove_file(link).unwrap();
    let doctor = world.tailcap(&["doctor"]);
    let hint = doctor
        .says(1, "is gone")
        .text
        .lines()
        .find_map(|line| line.split_once("again: "))
        .unwrap()
        .1;
    world.bash(hint).says(0, "Done");
    world.tailcap(&["doctor"]).says(0, "ok   agent");
}

#[test]
fn an_agent_whose_shell_cannot_reach_a_sandbox_has_the_mcp_route() {
    let world = World::new();
    world.put(CLAUDE, r#"{"sandbox": {"enabled": true}}"#);
    world.setup("claude-code --sandbox work").fails(125, "turn off sandbox.enabled");
    world.setup("claude-code --via mcp --sandbox work --env KEY --write").says(0, "stay outside");
    let arguments = json!(["mcp", "--host", "claude-code", "--sandbox", "work", "--env", "KEY"]);
    assert_eq!(world.value(".claude.json", "/mcpServers/tailcap/args"), arguments);
    world.tailcap(&["doctor"]).says(0, "claude-code via mcp --sandbox=work --env=KEY");
    world.setup("claude-code --via mcp").says(0, "This drops --sandbox=work");
    world.setup("codex --via shell --sandbox work").fails(125, "use --via mcp");
}

#[test]
fn a_shell_that_is_pointed_at_a_socket_runs_its_commands_there_or_nowhere() {
    let world = World::new();
    let socket = world.path("run/it's $(touch x)");
    world
        .command(&["setup", "pi", "--write", "--socket"])
        .arg(&socket)
        .ran()
        .says(0, "stay outside");
    let run = || world.program(world.shell_of_pi()).args(["-c", "echo $TAILCAP_SERVED."]).ran();
    run().fails(125, "$(touch x)");
    let mut daemon = world.command(&["daemon", "--socket"]).arg(&socket).start();
    world.wait_for_file("../run/it's $(touch x)");
    run().is(0, "1.\n");
    assert!(!world.path("work/x").exists());
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
}

#[test]
fn a_path_that_the_agent_would_expand_is_refused() {
    let world = World::new();
    world.setup("gemini-cli --write --socket /run/$USER").fails(125, "would expand `$`");
    world.setup("opencode --via mcp --write --socket /run/{env:A}").fails(125, "would expand");
}

#[test]
fn doctor_passes_on_a_sound_machine_and_leaves_no_file() {
    let world = World::new();
    world.tailcap(&["doctor"]).says(0, "2000 line limit: the default").says(0, "ok   pty");
    assert_eq!(world.tailcap(&["doctor", "--json"]).json()["ok"], true);
    assert!(world.spill_files().is_empty());
}

#[test]
fn doctor_says_which_limit_will_cut_and_where_it_came_from() {
    let world = World::new();
    world.configure("[read]\nmax_bytes = 100\n[hosts.claude-code]\nmax_bytes = 20000\n");
    let doctor =
        world.command(&["doctor"]).env("CLAUDECODE", "1").env("TAILCAP_MAX_LINES", "7").ran();
    doctor.says(0, "detected by CLAUDECODE=1").says(0, "7 line limit: from TAILCAP_MAX_LINES");
    doctor.says(0, "20000B reply limit: from `hosts.claude-code` in");
    doctor.says(0, "on failure, claude-code 9500B reply limit: from the built-in profile");
    doctor.says(0, "100B limit: from `read.max_bytes` in");
}

#[test]
fn doctor_reports_each_fault_and_goes_on() {
    let world = World::new();
    let doctor = |flag, value| world.tailcap(&["doctor", flag, value]);
    doctor("--shell", "/bin/false").says(1, "FAIL shell").says(1, "ok   spill");
    doctor("--spill-dir", "missing").says(1, "FAIL spill");
    doctor("--socket", "missing").says(1, "FAIL socket");
    world.configure("max_line = 3");
    world.tailcap(&["doctor"]).says(1, "did you mean `max_lines`").says(1, "ok   shell");
}

#[test]
fn an_agents_own_probes_pass_untouched_and_a_models_lookalikes_are_capped() {
    let world = World::new();
    let is_capped = |variables: &[(&str, &str)], flags: &str, script: &str| {
        let mut shell = world.program(world.path("bin/tailcap-bash"));
        shell.env("BULK", seq(1, 3000)).envs(variables.iter().copied());
        shell.args(flags.split(' ')).arg(script).ran().text.contains("[Showing lines")
    };
    let claude = [("CLAUDECODE", "1")];
    let snapshot =
        "\n \\builtin echo '--- claude-code-snapshot-started ---'\n SNAPSHOT_FILE=x; env";
    let probe = "{ 'eval' ':' 2>/dev/null || :; } && env";
    assert!(!is_capped(&claude, "-c -l", snapshot) && !is_capped(&claude, "-c", probe));
    assert!(!is_capped(&[], "-lc", "echo '# Snapshot file'; env"));

    let wrapped = "{ :; } && eval 'SNAPSHOT_FILE=x; { :; } && env # Snapshot file' < /dev/null && \
                   pwd -P >| cwd";
    assert!(is_capped(&claude, "-c -l", wrapped));
    assert!(is_capped(&[("CODEX_THREAD_ID", "1")], "-lc", "echo '# Snapshot file'; env"));
    for variables in [&[("AI_AGENT", "pi")][..], &[("OPENCODE", "1"), ("CLAUDECODE", "1")]] {
        assert!(is_capped(variables, "-c", "env") && is_capped(variables, "-c", probe));
    }
}

#[test]
fn a_route_that_goes_around_the_socket_is_named() {
    let world = World::new();
    assert!(!world.setup("pi --via mcp --write").text.contains("both routes"));
    world.setup("pi --socket /run/x.sock --write").says(0, "tailcap setup pi --undo --via mcp\n");
    world
        .tailcap(&["doctor"])
        .says(0, "To try where its commands run: tailcap doctor --socket=/run/x.sock\n");
    world.setup("pi --undo --via mcp").says(0, "Done.");
    assert!(!world.setup("pi --socket /run/x.sock").text.contains("both routes"));
}

#[test]
fn a_route_that_could_never_work_is_not_recorded() {
    let world = World::new();
    world.setup("pi --sandbox a/b --write").fails(125, "bad value `a/b` for --sandbox");
    assert!(!world.home(PI).exists());
    world.setup("pi --env FOO --write").says(0, "Done.");
    assert!(!world.setup("pi").text.contains("This drops"));
}

#[test]
fn a_record_from_a_later_version_is_left_alone() {
    let (world, later) = (World::new(), r#"{"version":2,"records":[{"other":"form"}]}"#);
    world.put(".local/state/tailcap/setup.json", later);
    world.setup("pi --write").fails(125, "has version 2");
    assert_eq!(world.text(".local/state/tailcap/setup.json"), later);
}
