//! Which shell a session runs, and what that shell starts with.

use crate::mcp_client::Client;
use crate::support::{Run, WAITING, World, has};

/// All that such a file does to a terminal and a prompt.
pub const BASHRC: &str = r#"
case $- in *i*) ;; *) return;; esac
[ -z "$PS1" ] && return
echo Welcome; read -p 'Update now? ' answer
PATH=~/tools:$PATH HISTFILE=~/.history
declare -a kept=(yes)
greet() { echo hello; }
alias ll='echo listed' printf=false
PS1='\[\e]0;title\a\]\u$(echo git) > ' PS0=zero PROMPT_COMMAND='PS1="mine> "; echo hook; history -a'
trap 'echo debug' DEBUG
set -o vi -o history
"#;

const ZSHRC: &str = r#"
echo Welcome; read 'answer?Update now? '
path=(~/tools $path) HISTFILE=~/.history SAVEHIST=99
typeset -a kept=(yes)
greet() { echo hello }
alias ll='echo listed' printf=false
setopt prompt_subst correct share_history no_unset ksh_arrays
PROMPT='%n$(echo git) > ' RPROMPT=right
precmd() { echo hook }; theme() { PS1='mine> ' }; precmd_functions+=(theme); preexec() { echo before }
bindkey -v
"#;

fn shells() -> impl Iterator<Item = &'static str> {
    ["bash", "zsh"].into_iter().filter(|shell| has(shell))
}

#[test]
fn start_up_files_are_read_only_when_asked_and_break_nothing() {
    for shell in shells() {
        let world = World::new();
        world.write("../home/.bashrc", BASHRC);
        world.write("../home/.zshrc", ZSHRC);
        world
            .session(&["exec", "plain", "greet", "--start", "--shell", shell])
            .says(127, "not found");
        world.session(&["start", "s", "--rc", "--shell", shell]).says(0, "Started");
        for _ in 0..2 {
            world
                .exec("greet; ll; echo ${kept[0]} ${PATH%%:*} | sed s,$HOME,,")
                .says(0, "hello\nlisted\nyes /tools\n");
            world.exec("(exit 3)").is(3, "");
            world.enter("greet; false").is(1, "greet; false\nhello\n");
            world.exec("exit");
        }
        assert!(!world.path("home/.history").exists());
    }
}

#[test]
fn a_start_up_file_that_takes_the_shell_or_its_hook_away_is_dealt_with() {
    let world = World::new();
    world.write("../home/.bashrc", "exec sh");
    world.session(&["start", "s", "--rc"]).fails(125, "`exec` in a start-up file");
    world.write("../home/.bashrc", "readonly PROMPT_COMMAND=: TMOUT=0");
    world.session(&["start", "s", "--rc"]).says(0, "Started");
    world.exec("echo a; false").is(1, "a\n");
}

#[test]
fn the_next_shell_has_the_last_ones_directory_and_exports() {
    for shell in shells() {
        let world = World::new();
        world.write("it's/here", "");
        world.command(&["session", "start", "s", "--shell", shell]).env("GONE", "1").ran();
        world.exec(
            r#"set -euo pipefail; cd "it's"; export A=$'1\n"é\e' PATH=/x:$PATH; unset GONE; B=2; umask 027"#,
        );
        for ending in ["false", "export C=3; set -e; false"] {
            world.exec(ending).says(1, "The shell itself ended");
            let ran = world
                .exec(r#"false; ls; [[ $A == $'1\n"é\e' ]] && echo ${PATH%%:*} ${B-no} ${GONE-no} $(umask)"#);
            ran.says(0, "here\n/x no no 0")
                .says(0, "027\n")
                .says(0, r"it'\''s'")
                .says(0, "`set -e` are lost");
        }
        world.exec("echo $C").is(0, "3\n");
    }
}

#[test]
fn zsh_gives_statuses_and_waiting_as_bash_does() {
    if !has("zsh") {
        return;
    }
    let world = World::new();
    world.session(&["start", "s", "--shell=zsh"]);
    world.session(&["list"]).says(0, "unread  zsh  /");
    world.exec("typeset A=1; f() { echo in f }; (exit 7)").is(7, "");
    world
        .exec("echo $? $A 'wow!x' ${ZSH_VERSION:+zsh} # comment\nf; printf open")
        .is(0, "7 1 wow!x zsh\nin f\nopen");
    for (error, status) in
        [("\nnosuch", 127), ("if then fi fi", 1), ("echo *.none", 1), ("echo \"open", 1)]
    {
        assert!(!world.exec(error).says(status, ":").text.contains("/proc"));
    }
    world.exec("read 'n?Name? '; echo hi $n").says(75, &format!("Name? \n\n{WAITING}"));
    world.enter("bob").is(0, "bob\nhi bob\n");
    world.exec("read -s p").says(75, "Waiting for a password");
    world.session(&["send", "s", "--key", "C-c"]).says(130, "");
    world.session(&["exec", "s", "echo up; sleep 1000", "--until=up"]).says(75, "Still running");
    world.session(&["send", "s", "--key", "C-c"]).says(130, "");
    world.enter("(exit 4)").is(4, "(exit 4)\n");
    world.enter("").says(4, "Nothing is running");
    world.exec("set -x");
    assert_eq!(world.exec("echo a; set +x").text.lines().count(), 3);
    for meddling in [
        "precmd_functions=()",
        "PS1='x> '; precmd() { PS1=y }",
        "setopt zle all_export",
        "set -v",
        "set +v",
    ] {
        world.exec(meddling);
        assert!(
            !world.exec("echo ok; (exit 3)").says(3, "ok\n").text.contains("tailcap"),
            "{meddling}"
        );
    }
    world.exec("exec 2>/dev/null").says(0, "standard error is redirected");
    world.enter("false").says(1, "false\n");
}

#[test]
fn only_a_choice_for_sessions_gives_a_zsh() {
    if !has("zsh") {
        return;
    }
    let which = "echo ${ZSH_VERSION:+zsh}${BASH_VERSION:+bash}";
    for (config, flags, shell) in [
        ("shell = 'zsh'", &[][..], "bash\n"),
        ("[session]\nshell = 'zsh'", &[], "zsh\n"),
        ("[session]\nshell = 'zsh'", &["--shell=bash"], "bash\n"),
    ] {
        let world = World::new();
        world.configure(config);
        world
            .command(&["session", "exec", "s", which, "--start"])
            .args(flags)
            .env("TAILCAP_SHELL", "zsh")
            .ran()
            .says(0, shell);
        let call = serde_json::json!({ "action": "exec", "name": "t", "command": which });
        let over_mcp = Client::start(&world, "test", &["--shell=zsh"]).session(call);
        assert_eq!(over_mcp.starts_with("zsh"), config.contains("[session]"), "{over_mcp}");
    }
}

#[test]
fn a_new_session_says_that_it_has_bash_in_place_of_the_shell_that_was_named() {
    let world = World::new();
    world.session(&["start", "a", "--shell=/usr/bin/fish"]).says(0, "shell is bash, not fish.");
    world
        .session(&["exec", "b", "true", "--start", "--shell=sh"])
        .says(0, "shell is bash, not sh.");
    world
        .command(&["session", "start", "c"])
        .env("TAILCAP_SHELL", "zsh")
        .ran()
        .says(0, "[session]");
    for arguments in [&["start", "d"][..], &["start", "e", "--shell=sh", "--", "cat"]] {
        assert!(!world.session(arguments).says(0, "Started").text.contains("is bash"));
    }
}

#[test]
fn direnv_acts_through_its_prompt_hook() {
    for shell in ["bash", "zsh"].into_iter().filter(|shell| has(shell) && has("direnv")) {
        let world = World::new();
        world.write(&format!("../home/.{shell}rc"), format!("eval \"$(direnv hook {shell})\""));
        world.write("app/.envrc", "export STAGE=dev");
        world.session(&["start", "s", "--rc", "--shell", shell]).says(0, "Started");
        world.exec("cd app").says(0, "is blocked");
        world.exec("direnv allow; (exit 3)").says(3, "+STAGE");
        world.exec("echo $? $STAGE").is(0, "3 dev\n");
        world.exec("cd ..");
        world.exec("echo ${STAGE-none}").is(0, "none\n");
    }
}
