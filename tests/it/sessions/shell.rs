//! What a session's bash shows of itself.

use crate::support::{WAITING, World};

#[test]
fn errors_name_their_line_as_bash_does() {
    let world = World::with_session();
    world.write("lib.sh", "\n\nnosuch\n");
    let unnamed = |text: &str| {
        text.lines()
            .map(|line| line.split_once("bash: ").map_or(line, |it| it.1))
            .collect::<Vec<_>>()
            .join("\n")
    };
    for script in
        ["true\nnosuch", "true\nif then", "\n\necho \"open", "\n'no such' 2>&1 | cat", ". ./lib.sh"]
    {
        let (ours, bash) = (world.exec(script), world.bash(script));
        assert_eq!(
            (ours.status, unnamed(&ours.text)),
            (bash.status, unnamed(&(bash.text + &bash.errors)))
        );
    }
    world.exec("nosuch 2>/dev/null").is(127, "");
    world.enter("nosuch").says(127, "bash: nosuch: command not found\n");
    assert!(!world.exec("set -ux; nosuch").says(127, "line 1: nosuch").text.contains("place"));
    world.exec("set +x; command_not_found_handle() { echo mine; }");
    world.exec("nosuch").is(0, "mine\n");
}

#[test]
fn a_verbose_shell_shows_only_the_users_lines() {
    let world = World::with_session();
    world.exec("set -v").is(0, "");
    world.exec("echo a\n").is(0, "echo a\na\n");
    world.enter("echo b").is(0, "echo b\necho b\nb\n");
    world.exec("cat\n").says(75, WAITING);
    assert!(
        !world.session(&["send", "s", "--key", "C-c"]).says(130, "^C").text.contains("tailcap")
    );
}

#[test]
fn a_redirected_shell_is_named_with_a_way_back() {
    let world = World::with_session();
    for (redirection, streams) in
        [(">/dev/null", "output is"), ("2>log", "error is"), (">&- 2>&-", "output and error are")]
    {
        world.exec(&format!("exec {redirection}")).says(0, "redirected");
        let ran = world.exec("false");
        ran.says(1, &format!("[The shell's standard {streams} redirected."));
        world.exec(ran.text.split('`').nth(1).unwrap()).is(0, "");
        world.exec("echo out; echo error >&2").is(0, "out\nerror\n");
    }
}
