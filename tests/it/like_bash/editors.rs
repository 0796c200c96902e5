//! git's editor: a scripted one runs, and one for a person never hangs.

use std::process::Stdio;

use crate::support::{Ran, Run, World, has};

const REWORD: &str = "sed -i 1s/old/new/";
const AMEND: &str = "git commit -q --amend; git log --format=%s";

/// A world with one commit, called `old`.
fn repository() -> Option<World> {
    let world = has("git").then(World::new)?;
    let setup = "git init -q; git config user.name n; git config user.email e; touch f; git add f; \
                 git commit -qm old";
    world.bash(setup).is(0, "");
    Some(world)
}

/// Runs `script` with an input that stays open and silent, as some agents leave it.
fn call(world: &World, variables: &[(&str, &str)], script: &str) -> Ran {
    let mut command = world.command(&["--pipe", "-c", script]);
    let mut child = command.envs(variables.iter().copied()).stdin(Stdio::piped()).start();
    let _held_open = child.stdin.take();
    Ran::of(child)
}

#[test]
fn a_scripted_editor_runs_however_it_is_named_and_beats_the_persons_own() {
    let personal = [("VISUAL", "code --wait"), ("EDITOR", "vim")];
    for (variables, prefix) in [
        (&personal[..], format!("export EDITOR='{REWORD}'")),
        (&personal, format!("export VISUAL='{REWORD}'")),
        (&personal, format!("git config core.editor '{REWORD}'")),
        (&personal, format!("git() {{ command git -c core.editor='{REWORD}' \"$@\"; }}")),
        (&[], format!("git config --global core.editor nano; export EDITOR='{REWORD}'")),
        (&[("EDITOR", "sed -i '1s/old/new/'")], "true".to_owned()),
        (&[("GIT_EDITOR", REWORD)], "export EDITOR=false".to_owned()),
    ] {
        let Some(world) = repository() else { return };
        call(&world, variables, &format!("{prefix}; {AMEND}")).is(0, "new\n");
    }
}

#[test]
fn a_failing_editor_fails_git_and_one_can_read_the_commands_input() {
    let Some(world) = repository() else { return };
    call(&world, &[("EDITOR", "false")], "git commit --amend").says(1, "problem with the editor");
    call(&world, &[], &format!("export EDITOR='cat >'; echo piped | {AMEND}")).is(0, "piped\n");
}

#[test]
fn a_persons_editor_is_passed_over_and_the_default_text_accepted() {
    let Some(world) = repository() else { return };
    for variables in [&[][..], &[("EDITOR", "vim")], &[("VISUAL", "/opt/bin/subl -w")]] {
        call(&world, variables, AMEND).is(0, "old\n");
    }
    call(&world, &[], &format!("git config core.editor 'emacs -nw'; {AMEND}")).is(0, "old\n");
    call(&world, &[], &format!("EDITOR='code --wait' {AMEND}")).is(0, "old\n");
}

#[test]
fn an_editor_that_waits_for_keys_is_ended_whatever_it_is_called() {
    let Some(world) = repository() else { return };
    world.write("own-editor", "read -r key");
    let mut scripts = vec![
        "EDITOR='sh own-editor' git commit --amend",
        "git -c sequence.editor='sh own-editor' rebase -i --root",
    ];
    scripts.extend(has("vim").then_some("EDITOR=vim git commit --amend"));
    for script in scripts {
        let ran = call(&world, &[], script);
        assert!(ran.status != 0 && ran.text.contains("waited for keys"), "{script}: {ran:?}");
    }
}

#[test]
fn an_unknown_editor_that_the_command_did_not_name_has_a_time_limit() {
    let Some(world) = repository() else { return };
    call(&world, &[("EDITOR", "sleep 1000; :")], "git commit --amend").says(1, "GIT_EDITOR=true");
    assert_eq!(world.count_running("sleep 1000"), 0);
}
