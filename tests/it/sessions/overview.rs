//! Finding one's jobs again: `list`, `restart` and `stop --all`.

use serde_json::json;

use super::waiting::{free_port, quiet_server};
use crate::mcp_client::Client;
use crate::support::{IS_PORTABLE, Ran, Run, World, await_file, has, wait_until};

#[test]
fn the_list_has_the_last_command_its_status_the_directory_and_the_age() {
    let world = World::with_session();
    world.exec("cd /usr\n(exit 3)").is(3, "");
    world
        .session(&["list"])
        .says(0, "bash  /usr  $ cd /usr")
        .says(0, "(exit 3)  (status 3, ")
        .says(0, "s ago)\n");
    world.begin("s", "sleep 1000");
    let listed = &world.session(&["list", "--json"]).json()["sessions"][0];
    assert_eq!(
        [&listed["state"], &listed["command"], &listed["directory"], &listed["exit_code"]],
        [&json!("running"), &json!("sleep 1000"), &json!("/usr"), &json!(null)]
    );
}

#[test]
fn a_listed_command_is_masked() {
    let world = World::new();
    let secret = "q7Zp4Lk29XvB81mWc5Rt";
    let mut client = Client::of(
        world.command(&["mcp", "--mask", "--reply-after=0"]).env("API_TOKEN", secret),
        "test",
    );
    let command = format!("sleep 1000 # {secret}");
    client.bash(&command);
    client.session(json!({ "action": "exec", "name": "s", "command": command }));
    let list = client.session(json!({ "action": "list" }));
    assert_eq!(list.matches("sleep 1000 # [masked:API_TOKEN]").count(), 2, "{list}");
}

#[test]
fn restart_frees_the_port_of_a_server_that_ignores_signals() {
    if !has("python3") {
        return;
    }
    let (world, port) = (World::with_session(), free_port());
    let wait = format!("--port={port}");
    world.write("sub/serve", format!("trap '' INT TERM; echo run >>runs; {}", quiet_server(port)));
    world
        .session(&["exec", "s", "cd sub && bash serve; touch went-on", &wait])
        .says(75, "Listening");
    world.session(&["restart", "s", &wait]).says(75, "[Restarted.]").says(75, "Listening");
    assert_eq!(world.count_running("python3"), 1);
    world.bash("cat sub/runs; ls sub").is(0, "run\nrun\nruns\nserve\n");
}

#[test]
fn restart_runs_an_ended_command_a_program_and_a_job_again() {
    let world = World::with_session();
    world.session(&["restart", "s"]).fails(125, "session exec s COMMAND");
    world.exec("echo $((++runs))").is(0, "1\n");
    world.session(&["restart", "s"]).is(0, "2\n\n[Restarted.]\n");
    let counted = |file: &str| format!("echo run >>{file}; echo runs=$(wc -l <{file}); sleep 1000");
    world
        .session(&["start", "p", "--until=runs=1", "--", "bash", "-c", &counted("p")])
        .says(75, "Matched");
    world.session(&["restart", "p", "--until=runs=2"]).says(75, "Matched");
    let mut client = Client::start(&world, "test", &["--reply-after=1"]);
    client.bash(&counted("job"));
    world.wait_for_file("job");
    assert!(client.session(json!({ "action": "restart", "name": "job-1" })).contains("as job-2"));
    wait_until("its second run", || world.bash("wc -l <job").text == "2\n");
    wait_until("one sleep for each", || world.count_running("sleep") == 2);
}

#[test]
fn stop_all_ends_this_projects_sessions_and_gives_their_unread_output() {
    let world = World::new();
    world
        .bash("git init -q .; git init -q ../other; cd ../other; tailcap session start far")
        .says(0, "Started");
    world.begin("a", "sleep .1; echo unread; touch printed; sleep 1000");
    world.begin("b", "sleep 1000");
    world.wait_for_file("printed");
    world.session(&["stop", "a", "--all"]).fails(125, "nothing was stopped");
    world
        .session(&["stop", "--all"])
        .says(0, "== a ==\nunread\n")
        .says(0, "Stopped session b")
        .says(0, "in other projects: 1 session");
    assert_eq!(world.count_running("sleep"), 0);
    world.bash("cd; tailcap session stop --all").says(0, "Stopped session far");
    world.session(&["stop", "--all"]).is(0, "[No sessions.]\n");
}

#[test]
fn over_mcp_stop_all_ends_jobs_too() {
    let world = World::new();
    let mut client = Client::start(&world, "test", &["--reply-after=0"]);
    client.bash("sleep 1000");
    client.session(json!({ "action": "exec", "name": "s", "command": "sleep 1000" }));
    let reply = client.session(json!({ "action": "stop", "all": true }));
    assert!(reply.contains("job-1") && reply.contains("Stopped session s"), "{reply}");
    assert_eq!(world.count_running("sleep"), 0);
}

#[test]
fn a_call_that_stop_cuts_short_gets_the_true_signal() {
    for (script, status) in
        [("touch up; exec sleep 1000", 143), ("trap '' TERM HUP; touch up; exec sleep 1000", 137)]
    {
        let world = World::with_session();
        let call =
            world.command(&["session", "exec", "s", &format!("bash -c \"{script}\"")]).start();
        world.wait_for_file("up");
        world.session(&["stop", "s"]);
        let cut = Ran::of(call);
        // The portable back end is not the parent of a process whose shell has gone.
        cut.says(if IS_PORTABLE { cut.status } else { status }, "The session was stopped.");
    }
}

#[test]
fn restart_runs_in_the_first_directory_with_its_hooks_or_not_at_all() {
    let world = World::new();
    world.write("../home/.bashrc", "PROMPT_COMMAND='HERE=${PWD##*/}'");
    world.write("keep.o", "");
    world.session(&["exec", "s", "mkdir build; cd build", "--start", "--rc"]);
    world.exec("echo \"$HERE's\"\nrm -f *.o; cd ..").is(0, "build's\n");
    world.session(&["restart", "s"]).says(0, "build's\n");
    world.bash("rmdir build");
    world.session(&["restart", "s"]).says(1, "No such file");
    assert!(world.path("work/keep.o").exists());
}

#[test]
fn restart_does_not_take_a_server_in_the_background_for_the_new_one() {
    if !has("python3") {
        return;
    }
    let (world, port) = (World::with_session(), free_port());
    let wait = format!("--port={port}");
    world.session(&["exec", "s", &format!("{} &", quiet_server(port)), &wait]).says(0, "Listening");
    world.session(&["restart", "s", &wait]).fails(125, "still listens");
}

#[test]
fn a_restarted_job_loses_nothing_and_one_that_was_read_can_be_restarted() {
    let world = World::new();
    let mut client = Client::start(&world, "test", &["--reply-after=1"]);
    client.bash(&format!("{}; rm go; echo last words; exit 2", await_file("go")));
    world.write("go", "");
    wait_until("its end", || client.session(json!({ "action": "list" })).contains("(status 2"));
    let reply = client.session(json!({ "action": "restart", "name": "job-1" }));
    assert!(
        reply.contains("[Restarted. The command before this one ended with status 2.")
            && reply.contains("last words"),
        "{reply}"
    );
    client.session(json!({ "action": "stop", "name": "job-2" }));
    assert!(
        client
            .session(json!({ "action": "wait", "names": ["job-1", "job-2"] }))
            .contains("Nothing is running")
    );
    assert!(client.session(json!({ "action": "restart", "name": "job-2" })).contains("as job-3"));
}
