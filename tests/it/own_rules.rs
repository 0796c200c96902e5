//! A user's and a project's own rules for the digest, `--explain`, and `filter --command`.

use crate::mcp_client::Client;
use crate::support::{Ran, World};

const RULES: &str = "[[rules]]\ncommand = '^acmectl deploy'\nnoise = ['^syncing shard ']\n\
    keep = ['NOGO']\n";

const DIGEST: &str = "start\n[lines 2-151 omitted]\nsyncing shard 7: NOGO\n[lines 153-302 omitted]\n\
    deployed\n";

/// A repository with a tool that tailcap does not know, and that prints 6KB.
fn world() -> World {
    let world = World::new();
    let shards = "seq -f 'syncing shard %g' 150";
    world.bash("mkdir -p .git sub/deeper");
    world.write(
        "tool",
        format!("echo start; {shards}; echo 'syncing shard 7: NOGO'; {shards}; echo deployed"),
    );
    world.bash("(echo '#!/bin/sh'; cat tool) >acmectl; chmod +x acmectl; ./acmectl >saved.log");
    world
}

fn agent(world: &World, script: &str) -> Ran {
    world.tailcap(&["--preset=agent", "-c", script])
}

#[test]
fn a_projects_rules_hold_by_every_route_and_in_its_directories() {
    let world = world();
    world.write(".tailcap.toml", RULES);
    world.session(&["start", "s"]);
    for ran in [
        agent(&world, "./acmectl deploy"),
        agent(&world, "cd sub/deeper && X=1 timeout 60 ../../acmectl deploy --all"),
        world.session(&["exec", "s", "./acmectl deploy", "--keep=digest"]),
        world.bash("cd sub; tailcap filter --keep=digest --command 'acmectl deploy' <../saved.log"),
    ] {
        assert!(ran.text.starts_with(DIGEST) && ran.status == 0, "{ran:?}");
    }
    let over_mcp = Client::start(&world, "any", &["--preset=agent"]).bash("./acmectl deploy");
    assert!(over_mcp.starts_with(DIGEST), "{over_mcp}");
}

#[test]
fn rules_hold_for_no_other_command_and_in_no_other_repository() {
    let world = world();
    let whole = world.bash("cat saved.log").text;
    world.write(".tailcap.toml", RULES);
    agent(&world, "./acmectl status").is(0, &whole);
    agent(&world, "./acmectl deploy && ls").says(0, DIGEST);
    world.bash("mkdir sub/.git");
    agent(&world, "cd sub && ../acmectl deploy").is(0, &whole);
}

#[test]
fn the_users_rules_reach_a_daemon_and_keep_beats_noise() {
    let world = world();
    world.configure("max_lines = 900\n[[rules]]\nkeep = '(?i)\\bnogo\\b'\n");
    world.write(".tailcap.toml", RULES.replace("keep = ['NOGO']", ""));
    let (_daemon, socket) = world.daemon(&[]);
    agent(&world, "./acmectl deploy").says(0, DIGEST);
    world
        .tailcap(&["--keep=digest", "--socket", &socket, "-c", "./acmectl deploy"])
        .says(0, DIGEST);
}

#[test]
fn a_rule_without_a_command_holds_for_builds_and_not_for_data() {
    let world = world();
    world.write(".tailcap.toml", RULES.replace("command = '^acmectl deploy'", ""));
    agent(&world, "cp acmectl build.sh; ./build.sh").says(0, DIGEST);
    agent(&world, "./acmectl").is(0, &world.bash("cat saved.log").text);
}

#[test]
fn a_kept_line_is_left_out_last() {
    let world = world();
    world.write(".tailcap.toml", "[[rules]]\nkeep = ['^row 777 ']");
    let script = "seq -f 'row %g is fine' 40000; seq -f 'a.c:%g:1: error: bad' 99; exit 1";
    world.write("build.sh", script);
    let ran = world.tailcap(&["--preset=agent", "--reply-max-bytes=500", "-c", "bash build.sh"]);
    ran.says(1, "\nrow 777 is fine\n");
}

#[test]
fn no_rule_hides_what_a_viewer_a_search_or_a_diff_prints() {
    let world = world();
    world.bash("seq -f 'syncing shard %g' 9000 >long.log; diff -u /dev/null saved.log >saved.diff");
    world.write("build.sh", "echo checking; cat saved.diff");
    let scripts = [
        "cat saved.log",
        "grep shard long.log",
        "cat long.log",
        "./acmectl deploy; cat long.log",
        "bash build.sh",
    ];
    let outputs = || scripts.map(|script| agent(&world, script).output().to_owned());
    let without_rules = outputs();
    world.write(".tailcap.toml", "[[rules]]\ncommand = '.'\nnoise = ['shard']");
    assert_eq!(outputs(), without_rules);
}

#[test]
fn a_file_as_people_save_it_gives_the_same_digest() {
    let world = world();
    for text in [
        format!("\u{feff}{}", RULES.replace('\n', "\r\n")),
        RULES.replace("[[rules]]", "[rules]").replace("['NOGO']", "\"NOGO\""),
    ] {
        world.write(".tailcap.toml", text);
        agent(&world, "./acmectl deploy").says(0, DIGEST);
    }
}

#[test]
fn a_faulty_project_file_gets_a_note_and_changes_nothing() {
    let world = world();
    let many = format!("[[rules]]\nnoise = [{}]", "'a',".repeat(201));
    let large = format!("[[rules]]\nnoise = [\n{}]", "'\\w{40}',\n".repeat(99));
    for (text, fault) in [
        ("[[rules]]\n\nnoise = ['a',\n '(b']", "line 4: bad regular expression: unclosed group"),
        ("[[rules]]\nnoize = ['a']", "line 2: unknown key `noize` in a rule"),
        ("[[rules]]\nnoise = [3]", "line 2: a pattern must be a string"),
        ("[[rules]]\nkeep = ''", "line 2: an empty pattern"),
        ("[[rules]\n", "line 1: "),
        ("[[rules]]\nkeep = '(?i)[✓✔]'", "line 2: a pattern with `(?i)`"),
        ("shell = '/bin/false'\nmax_lines = 1", "cannot be set here"),
        (&many, "line 2: a file can have at most 200 patterns"),
        (&large, "more than 1MB when compiled"),
        (&"#".repeat(70_000), "over the limit of 64KB"),
    ] {
        world.write(".tailcap.toml", text);
        let ran = agent(&world, "echo one; echo two; exit 3");
        ran.says(3, "one\ntwo\n\n[Rules for the digest were not used: ");
        ran.says(3, "/.tailcap.toml: ").says(3, fault);
    }
    world.bash("rm .tailcap.toml; mkfifo .tailcap.toml");
    agent(&world, "echo one").says(0, "it is not a regular file");
    world.c("echo one").is(0, "one\n");
}

#[test]
fn a_costly_pattern_is_given_up_and_hides_nothing_more() {
    let world = world();
    world.write(".tailcap.toml", "[[rules]]\ncommand = 'job'\nnoise = ['[a-f][0-9a-f]{40}x']");
    world.write("job", "head -c 200000 /dev/urandom | od -An -v -tx1 -w50 | tr -d ' '; echo over");
    agent(&world, "bash job").says(0, "over\n").says(0, ".tailcap.toml are too complex");
}

#[test]
fn a_bad_rule_of_the_users_names_its_line_and_the_others_hold() {
    let world = world();
    world.configure(format!("{RULES}[[rules]]\nnoise = ['[z']\n"));
    let ran = agent(&world, "./acmectl deploy");
    ran.says(0, DIGEST).says(0, "config.toml: line 6: bad regular expression");
    // A key that was added at the end of the file has landed in the last rule.
    world.configure(format!("{RULES}mask = 'all'\n"));
    let ran = agent(&world, "echo hi");
    assert!(ran.status == 125 && ran.errors.contains("`rules.mask`"), "{ran:?}");
}

#[test]
fn explain_gives_each_range_its_reason_or_its_rule() {
    let world = world();
    let file = world.write(".tailcap.toml", RULES).canonicalize().unwrap();
    let file = file.display();
    let rows = format!(
        "line 1 shown: not redundant | start\n\
         lines 2-151 omitted: noise rule `^syncing shard ` ({file}, line 3) | syncing shard 1\n\
         line 152 shown: keep rule `NOGO` ({file}, line 4) | syncing shard 7: NOGO\n"
    );
    world.tailcap(&["--explain", "-c", "./acmectl deploy"]).says(0, &rows);
    world.bash("tailcap filter --explain --command 'acmectl deploy' <saved.log").says(0, &rows);
    world
        .tailcap(&["--explain", "-c", "cat saved.log; exit 4"])
        .says(4, "lines 1-303 shown: it is data");
    let ran = world.tailcap(&["--explain", "--keep=tail", "-c", "seq 2500"]);
    ran.says(0, "lines 1-500 omitted: no room\nlines 501-2500 shown: no digest was asked for\n");
}

#[test]
fn an_explanation_keeps_to_the_limits_and_masks_secrets() {
    let world = World::new();
    world.write(
        "build.sh",
        "for n in $(seq 99); do seq -f 'test t%g ... ok' 9; echo \"saw $n $API_TOKEN\"; done",
    );
    let ran = world.bash(
        "API_TOKEN=hx81JdkWq7Zp03Lm tailcap --preset=agent --explain --reply-max-bytes=900 -c 'bash build.sh'",
    );
    let all = String::from_utf8(ran.full_output()).unwrap();
    assert!(
        ran.text.len() <= 900 && all.contains("omitted: passing tests | test t1 ... ok"),
        "{ran:?}"
    );
    assert!(!all.contains("hx81JdkWq7Zp03Lm") && all.contains("[masked:API_TOKEN]"), "{all}");
}

#[test]
fn filter_judges_its_input_as_the_named_commands_output() {
    let world = World::new();
    world.bash("(seq -f 'test t%g ... ok' 200; echo 'error: boom'; echo '200 passed') >test.log");
    let filter = |flags: &str| world.bash(&format!("tailcap filter {flags} <test.log"));
    filter("--keep=digest --command 'grep ok x'").is(0, &world.bash("cat test.log").text);
    filter("--keep=digest --command 'touch ran; cargo test' --status 101")
        .says(0, "200 passing tests]\n");
    assert!(!world.path("work/ran").exists());
    filter("--max-lines=1 --status=2").says(0, "[Error at line 201: error: boom]");
    assert_eq!(filter("--json --status=2").json()["exit_code"], 2);
    assert!(filter("--status=256").errors.contains("--status"));
}
