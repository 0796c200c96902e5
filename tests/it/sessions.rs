//! Sessions, as an agent drives them.

use std::fs;

use nix::sys::signal::Signal;

use crate::support::{IS_PORTABLE, Ran, Run, WAITING, World, has, seq, signal, wait_until};

mod faults;
mod guide;
mod history;
mod jobs;
mod news;
mod overview;
mod patterns;
mod projects;
mod prompts;
mod remote;
mod several;
mod shell;
mod sshd;
mod start_up;
mod waiting;
mod watchers;

const MAY_WANT_INPUT: &str = "[Still running, and it may want input.";

#[test]
fn state_lasts_and_a_reply_holds_the_commands_output_alone() {
    let world = World::with_session();
    world.exec("export A=1; cd /usr; f() { echo in f; }; declare B=2").is(0, "");
    world.exec("echo $A $B $PWD; f").is(0, "1 2 /usr\nin f\n");
    world.exec("(exit 7)").is(7, "");
    world
        .exec("echo $? $LINENO 'wow!x' \"a!b\"; printf 'x\\r\\n\\ty '")
        .is(0, "7 1 wow!x a!b\nx\r\n\ty ");
    world.exec("").is(0, "");
}

#[test]
fn a_session_has_its_starters_directory_environment_and_umask() {
    let world = World::with_session();
    world
        .bash("mkdir sub; umask 027; ONLY=mine tailcap session start t --cwd sub --size 90x20")
        .says(0, "Started");
    world
        .session(&["exec", "t", "echo ${PWD##*/} $ONLY; umask; stty size"])
        .is(0, "sub mine\n0027\n20 90\n");
    world
        .session(&["start", "u", "--cwd", "missing"])
        .fails(125, "cannot enter the working directory");
    world.session(&["start", "u", "--", "no-such-program"]).fails(127, "command not found");
    world.session(&["start", "t"]).fails(125, "exists already");
}

#[test]
fn commands_still_end_whatever_was_done_to_the_shell() {
    for meddling in [
        r#"PROMPT_COMMAND='PS1="x> "'"#,
        r#"PS1="(venv) $PS1"; export PS1"#,
        "unset PROMPT_COMMAND",
        "set -u -o noclobber; PATH=; IFS=x",
        "printf() { :; }; alias .=false",
        "trap : INT EXIT",
        "set -o vi",
        "set -a; ulimit -n 64",
        "stty raw -echo",
    ] {
        let world = World::with_session();
        world.exec(meddling).is(0, "");
        world.exec("echo ok; (exit 3)").is(3, "ok\n");
    }
    let world = World::with_session();
    world.exec("set -x; echo a").is(0, "++ echo a\na\n");
    world.exec("echo b").is(0, "++ echo b\nb\n");
    world.exec("set +x");
}

#[test]
fn a_redirected_standard_error_gets_no_marks_and_delays_none() {
    let world = World::with_session();
    let note = "[The shell's standard error is redirected. To undo that, run `exec 2>/dev/tty`.]\n";
    world.exec(
        "exec 2> >(while sleep .2; read -rd '' -n 99 text; do echo -n \"$text\" >/dev/tty; done)",
    );
    for _ in 0..5 {
        world.exec("echo one").is(0, &format!("one\n\n{note}"));
    }
    world.exec("exec 2>errors");
    world.enter("echo typed; false").is(1, &format!("echo typed; false\ntyped\n\n{note}"));
    world.exec("cat errors").is(0, note);
}

#[test]
fn a_command_that_removed_the_hook_and_was_interrupted_still_ends() {
    let world = World::with_session();
    world.exec("unset PROMPT_COMMAND; cat").says(75, WAITING);
    world.session(&["send", "s", "--key", "C-c"]).says(130, "^C");
    world.exec("export PS1; bash --norc").says(75, WAITING);
    world.enter("exit 4").says(4, "exit");
}

#[test]
fn ctrl_c_gets_past_input_that_nobody_reads() {
    let world = World::with_session();
    world.session(&["exec", "s", "sleep 1000", "--wait", "0"]);
    wait_until("the command", || world.count_running("sleep 1000") == 1);
    world.session(&["send", "s", &"touch x\n".repeat(9000), "--wait", "0"]);
    world.session(&["send", "s", "--key", "C-c"]).says(130, "");
    assert_eq!(world.exec("ls").status, 0);
    assert!(!world.path("work/x").exists());
}

#[test]
fn a_later_call_may_search_and_show_more_than_was_held_in_memory() {
    let world = World::with_session();
    world.session(&[
        "exec",
        "s",
        "until [ -e go ]; do sleep .01; done; echo READY; seq 200000; touch end; sleep 1000",
        "--wait",
        "0",
    ]);
    world.write("go", "");
    world.wait_for_file("end");
    let ran = world.session(&[
        "wait",
        "s",
        "--until",
        "READY",
        "--max-lines",
        "40000",
        "--max-bytes",
        "1MB",
    ]);
    assert_eq!(ran.says(75, "(40000 line limit)").output(), seq(160_001, 200_000));
    assert!(!ran.text.contains("has not appeared"));
}

#[test]
fn a_new_shell_starts_even_if_the_first_ones_directory_is_gone() {
    let world = World::new();
    world.bash("mkdir gone; tailcap session start s --cwd gone; rmdir gone");
    world.exec("exit");
    world.exec("pwd").says(0, "/\n\n[This is a new shell, in /:");
}

#[test]
fn after_the_shells_exit_the_next_command_gets_a_new_one_and_a_note() {
    let world = World::with_session();
    for (command, status) in
        [("set -euo pipefail; false", 1), ("exit 3", 3), ("kill -KILL $$", 137)]
    {
        world.exec("A=set");
        world.exec(command).says(status, "The shell itself ended");
        world.exec("echo ${A-unset}").says(0, "unset\n\n[This is a new shell");
    }
}

#[test]
fn a_long_heredoc_arrives_whole_and_a_syntax_error_returns() {
    let world = World::with_session();
    let text = format!("\t{}\t!x\n", "a".repeat(5000)).repeat(4);
    world.exec(&format!("cat <<'EOF'\n{text}EOF")).is(0, &text);
    world.exec("echo \"open").says(2, "line 1: unexpected EOF");
    world.exec("echo fine # comment").is(0, "fine\n");
}

#[test]
fn waiting_for_input_is_told_from_running() {
    let world = World::with_session();
    let quiet = world.session(&[
        "exec",
        "s",
        "printf 'collecting ... '; sleep 1000",
        "--wait",
        "1",
        "--json",
    ]);
    assert_eq!((quiet.status, &quiet.json()["state"]), (75, &"running".into()));
    let refusal = world.exec("echo no");
    refusal.fails(125, "still running").fails(125, "`tailcap session wait s`");
    world.bash(refusal.errors.rsplit('`').nth(1).unwrap()).says(130, "^C");
    let prompt = world
        .session(&["exec", "s", "read -p 'Name? ' n; echo hi $n", "--wait", "1000", "--json"])
        .json();
    assert_eq!([&prompt["state"], &prompt["output"]], ["waiting_for_input", "Name? "]);
    world.enter("-bob").is(0, "-bob\nhi -bob\n");
    world.session(&["wait", "s"]).says(0, "Nothing is running");
}

#[test]
fn a_password_prompt_is_named_and_the_password_is_stored_nowhere() {
    let world = World::with_session();
    world
        .exec("read -rsp 'Password: ' p; seq 3000; echo ${#p}")
        .says(75, "[Waiting for a password.");
    assert!(!world.enter("hunter2").says(0, "3000\n7\n").text.contains("hunter2"));
    world.session(&["screen", "s"]).says(0, "3000\n7\ns$\n");
    world.bash("grep -rl hunter2 ..").is(1, "");
}

#[test]
fn each_reply_holds_what_is_new_and_its_footer_is_true_of_its_file() {
    let world = World::with_session();
    world.exec("seq 3000; read; seq 3001 9000; false").says(75, "[Showing lines 1001-3000 of 3000");
    let ran = world.session(&["send", "s", "--key", "Enter"]);
    assert_eq!(ran.says(1, "[Showing lines 4002-6001 of 6001").output(), seq(7001, 9000));
    assert_eq!(ran.full_output(), format!("\n{}", seq(3001, 9000)).as_bytes());
}

#[test]
fn a_cancelled_call_loses_nothing_and_output_is_read_with_nobody_attached() {
    let world = World::with_session();
    let command = "echo first; touch begun; until [ -e go ]; do sleep .01; done; seq 200000; touch \
                   end; (exit 4)";
    let call = world.command(&["session", "exec", "s", command]).start();
    world.wait_for_file("begun");
    signal(&call, Signal::SIGKILL);
    Ran::of(call);
    world.write("go", "");
    world.wait_for_file("end");
    let ran = world.session(&["wait", "s"]);
    assert!(
        ran.says(4, "of 200001").full_output() == format!("first\n{}", seq(1, 200_000)).as_bytes()
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "there is no /dev/full")]
fn a_reply_that_could_not_be_printed_comes_again() {
    let world = World::with_session();
    world.bash("tailcap session exec s 'echo once; false' >/dev/full").fails(125, "cannot write");
    world.session(&["wait", "s"]).is(1, "once\n");
}

#[test]
fn until_finds_text_from_a_background_job_and_exec_sets_unread_text_aside() {
    let world = World::with_session();
    world.exec(
        "{ until [ -e go ]; do sleep .01; done; echo Listening; until [ -e on ]; do sleep \
                .01; done; echo later; touch end; sleep 1000; } &",
    );
    world.write("go", "");
    world.session(&["wait", "s", "--until", "^Listen.*g$"]).says(0, "Listening\n");
    world.write("on", "");
    world.wait_for_file("end");
    world
        .exec("echo mine")
        .is(0, "mine\n\n[Output from before this command was still unread: \"later\\n\"]\n");
    world.session(&["wait", "s", "--until", "("]).fails(125, "bad pattern");
}

#[test]
fn no_line_of_a_background_job_falls_between_commands() {
    let world = World::with_session();
    let mut seen = String::new();
    let mut collect = |ran: Ran| {
        let aside = ran
            .text
            .contains("still unread (")
            .then(|| fs::read_to_string(ran.after("): ")).unwrap());
        seen += &(aside.unwrap_or_default() + &ran.text);
    };
    collect(
        world.exec("(for ((i = 0; i < 400; i++)); do echo t''ick; sleep .001; done; touch end) &"),
    );
    while !world.path("work/end").exists() {
        collect(world.exec("true"));
    }
    collect(world.exec("true"));
    assert_eq!(seen.matches("tick").count(), 400);
}

#[test]
fn stop_enters_no_half_typed_line_and_leaves_no_process() {
    let world = World::with_session();
    world.exec(
        "(setsid sleep 1000 &); (trap '' TERM HUP; sleep 1000) & nohup sleep 1000 \
                >/dev/null 2>&1 &",
    );
    wait_until("the jobs", || world.count_running("sleep 1000") == 3);
    world.session(&["send", "s", "touch y"]).says(75, WAITING);
    world.exec("echo clean").is(0, "clean\n");
    world.session(&["send", "s", "touch x"]);
    world.session(&["stop", "s"]).says(0, "Stopped session s");
    assert_eq!(world.processes().len(), 1, "only the daemon: {:?}", world.processes());
    world.bash("ls").is(0, "");
    world.exec("true").fails(125, "there is no session s");
}

#[test]
fn a_terminal_query_is_answered() {
    World::with_session()
        .exec(r"stty -echo; printf '\e[5;7H\e[6n'; read -rd R at; echo ${at#*[}")
        .says(0, "5;7\n");
}

#[test]
fn signal_resize_and_list_act_on_the_running_program() {
    let world = World::new();
    world.session(&["list"]).is(0, "[No sessions.]\n");
    world.session(&[
        "start",
        "s",
        "--",
        "bash",
        "-c",
        "trap 'stty size' WINCH; echo up; while :; do sleep .05; done",
    ]);
    world.session(&["wait", "s", "--until", "up"]).says(75, "up\n\n[Still running");
    world.session(&["resize", "s", "100x30"]).is(0, "");
    world.session(&["wait", "s", "--until", "30 100"]).says(75, "30 100\n");
    let listed = &world.session(&["list", "--json"]).json()["sessions"][0];
    assert_eq!([&listed["name"], &listed["state"], &listed["size"]], ["s", "running", "100x30"]);
    world.exec("true").fails(125, "runs a program");
    world.session(&["signal", "s", "term"]).is(0, "");
    world.session(&["wait", "s"]).says(143, "SIGTERM");
    world.enter("x").fails(125, "has ended");
}

#[test]
fn a_line_that_the_terminal_would_cut_is_refused() {
    let world = World::with_session();
    world.exec("wc -c").says(75, WAITING);
    let (limit, part) = if IS_PORTABLE { ("1023 bytes", 700) } else { ("4095 bytes", 3000) };
    world.enter(&"x".repeat(5000)).fails(125, limit);
    world.session(&["send", "s", &"x".repeat(part)]).says(75, WAITING);
    world.enter(&"x".repeat(part)).fails(125, limit);
    world.session(&["send", "s", "--key", "Ener"]).fails(125, "Enter");
    world
        .session(&["send", "s", "--key", "Enter", "--key", "C-d"])
        .is(0, &format!("\n{}\n", part + 1));
}

#[test]
fn repls_say_when_they_want_the_next_line() {
    for (program, prompt, line) in
        [("python3 -q", ">>> ", "6*7"), ("node", "> ", "6*7"), ("gdb -q", "(gdb) ", "p 6*7")]
    {
        if has(program.split(' ').next().unwrap()) {
            let world = World::with_session();
            world.exec(program).says(75, prompt).says(75, "[Waiting for input.");
            world.enter(line).says(75, &format!("42\n{prompt}"));
            assert_eq!(world.session(&["send", "s", "--key", "C-d"]).status, 0, "{program}");
        }
    }
}

#[test]
fn full_screen_programs_are_seen_and_driven() {
    let world = World::with_session();
    world.write("numbers", seq(1, 500));
    if has("less") {
        world.exec("less numbers").says(75, "39\nnumbers\n");
        let scrolled = world.session(&["send", "s", "--key", "Down", "--key", "Down"]);
        assert!(scrolled.says(75, "cursor at row 40").text.starts_with("3\n4\n"));
        assert_eq!(scrolled.text.lines().filter(|line| line.starts_with('[')).count(), 2);
        assert!(
            world.session(&["screen", "s"]).says(0, "cursor at row 40").text.starts_with("3\n4\n")
        );
        assert_eq!(world.session(&["send", "s", "q"]).status, 0);
    }
    if has("top") {
        world.exec("top -d 100").says(75, MAY_WANT_INPUT);
        world.session(&["send", "s", "M"]).says(75, "COMMAND").says(75, "[Screen 120x40");
        assert_eq!(world.session(&["send", "s", "q"]).status, 0);
    }
    if has("vim") && has("git") {
        let history = "git init -q; git config user.name n; git config user.email e; for m in a b \
                       c; do git commit -q --allow-empty -m $m; done";
        world.exec(history).is(0, "");
        world.exec("GIT_EDITOR=vim git rebase -i HEAD~2").says(75, "pick");
        world
            .session(&["send", "s", "cwdrop", "--key", "Escape"])
            .says(75, MAY_WANT_INPUT)
            .says(75, "drop ");
        world.enter(":wq").says(0, "Successfully rebased");
        world.exec("git log --format=%s").is(0, "c\na\n");
    }
}

#[test]
fn a_flood_starves_no_other_session() {
    let world = World::with_session();
    world.session(&["start", "flood", "--spill-max", "1MB", "--", "yes"]).says(0, "Started");
    for round in 0..20 {
        world.exec(&format!("echo {round}")).is(0, &format!("{round}\n"));
    }
    world.session(&["stop", "flood"]).says(0, "Stopped");
}

#[test]
fn an_idle_shell_is_not_said_to_want_an_answer() {
    let world = World::with_session();
    world.session(&["send", "s", "echo half"]).says(75, WAITING);
    world.session(&["send", "s", "--key", "C-c"]).says(0, "Nothing is running.");
    world.session(&["send", "s", "--key", "Enter"]).says(0, "Nothing is running.");
}
