//! Programs that do worse on a terminal, where the comparison with bash does not reach.

use serde_json::json;

use crate::mcp_client::Client;
use crate::support::{World, has, seq};

#[test]
fn the_note_names_a_remedy_that_works() {
    let world = World::new();
    let ran = world.c("echo a | gzip");
    let hint = ran.says(1, "refused to write binary data").after("For a pipe, use ");
    world.c(&hint.replace("COMMAND", "'echo a | gzip'")).says(0, "Full output: ");
    let mut client = Client::start(&world, "any", &[]);
    assert!(client.bash("echo a | gzip; true").contains("For a pipe, use tty=false]"));
    assert!(
        client
            .call("bash", json!({ "command": "echo a | gzip", "tty": false }), false)
            .contains("Full output: ")
    );
}

#[test]
fn a_command_that_only_mentions_a_symptom_gets_no_note() {
    let world = World::new();
    let log = "gzip: compressed data not written to a terminal.\nnohup: appending output to \
               'nohup.out'\n";
    world.write("log", log);
    world.c("cat log").is(0, log);
    for script in
        ["grep -Hn terminal log", "exit 23", "printf '%0120d\\n' 1", "echo less ps curl nohup rg"]
    {
        let bash = world.bash(script);
        world.c(script).is(bash.status, &bash.text);
    }
    world
        .c("command -v less ps >/dev/null; echo 'ps; less'; stty size <&2")
        .is(0, "ps; less\n40 120\n");
}

#[test]
fn ps_gives_whole_lines_or_a_note() {
    if !has("ps") {
        return;
    }
    let world = World::new();
    let long = format!("{}END", "x".repeat(3000));
    let whole = format!(": {long}; ps u -p $$; true");
    world.c(&whole).says(0, "END; ps u");
    world.tailcap(&["run", "--", "ps", "-o", &format!("pid={long}"), "-p", "1"]).says(0, "END");
    world.write("status.sh", "ps u -p $$; true");
    let cut = world.c(&format!("bash status.sh {long}"));
    cut.says(0, "cut at the terminal's 120 columns. For a pipe, use tailcap --pipe");
    world.tailcap(&["--size=90x30", "-c", &whole]).says(0, "90 columns");
    world.tailcap(&["--preset=agent", "--pipe=false", "-c", &whole]).says(0, "120 columns");
}

#[test]
fn a_pager_prints_its_file_however_it_is_started() {
    let world = World::new();
    world.write("file", seq(1, 500));
    for pager in ["less", "more"].into_iter().filter(|pager| has(pager)) {
        world.c(&format!("eval '{pager} file' </dev/null")).says(0, &seq(1, 500));
        world.tailcap(&["run", "--", pager, "file"]).says(0, &seq(1, 500));
        world
            .tailcap(&["--shell=sh", "-c", &format!("cat file | env {pager}")])
            .says(0, &seq(1, 500));
    }
}

#[test]
fn nohup_in_another_directory_still_gets_its_note() {
    World::new()
        .c("mkdir d; cd d; nohup echo a")
        .says(0, "nohup sends the output to nohup.out. For a pipe");
}
