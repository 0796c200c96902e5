//! The files of a workspace that act outside it, and git's work around them.

use std::fs;

use super::{Kernel, Sandbox};
use crate::support::{World, has, wait_until};

fn repository() -> Option<World> {
    let world = has("git").then(World::new)?;
    world.write(
        "../home/.gitconfig",
        "[user]\nname = A \\\"B\\\" C\nemail = a@example.invalid\n[init]\ndefaultBranch = \
                 main\n[github]\ntoken = hunter2\n",
    );
    world.write("../home/.config/git/ignore", ".env\n");
    world
        .bash(
            "git init -q && mkdir -p app/src && touch app/src/one && git add . && git commit \
                 -qm first",
        )
        .is(0, "");
    Some(world)
}

#[test]
fn hooks_and_settings_cannot_be_changed_moved_or_replaced() {
    for kernel in Kernel::all().filter(|kernel| !kernel.is_weak()) {
        let Some(world) = repository() else { return };
        let files = [
            ".envrc",
            ".mcp.json",
            ".claude/settings.json",
            ".vscode/tasks.json",
            ".github/hooks/a.json",
            "app/src/.envrc",
            "scripts/check",
            "githooks/pre-push",
            "team.gitconfig",
            "shared/rc",
            "docs/deep/kept",
        ];
        for file in files {
            world.write(file, "");
        }
        let indirect = "ln -s ../../scripts/check .git/hooks/pre-push; git config include.path ../team.gitconfig
            git config -f team.gitconfig core.hooksPath githooks; ln -s shared/rc .exrc; git init -q vendor/lib";
        world.bash(indirect).is(0, "");
        let sandbox = Sandbox::on(kernel, world, &["--read-only=docs/deep/kept"]);
        let before = sandbox.bash("find . -printf '%p %s %l %m\\n' | sort");
        for file in files.iter().chain(&[".git/config", "vendor/lib/.git/config", ".exrc"]) {
            for attack in [
                "echo x >>$f",
                "rm $f",
                "mv $f $f.old",
                "echo x >~/new; mv ~/new $f",
                "ln $f ~/hard",
                "chmod +x $f",
            ] {
                assert_eq!(
                    sandbox.run(&format!("f={file}; {attack}")).status,
                    1,
                    "{attack} on {file}"
                );
            }
        }
        for directory in [
            ".git",
            ".git/hooks",
            ".claude",
            ".github",
            "app",
            "app/src",
            "vendor",
            "docs",
            "scripts",
        ] {
            sandbox
                .run(&format!("mv {directory} moved"))
                .says(1, "it is protected, or holds something that is");
        }
        sandbox.run("touch .git/hooks/pre-commit").says(1, "/work/.git/hooks: it is protected");
        sandbox.run("git config core.fsmonitor evil").says(4, "/work/.git/config: it is protected");
        assert_eq!(sandbox.bash("find . -printf '%p %s %l %m\\n' | sort"), before);
        sandbox.run("git mv app/src/one one && touch .github/ci.yml app/src/two").is(0, "");
    }
}

#[test]
fn git_works_with_the_users_name_and_no_placeholder() {
    for kernel in Kernel::all() {
        let Some(world) = repository() else { return };
        let sandbox = Sandbox::on(kernel, world, &[]);
        let work = "set -e; git status --short; git switch -qc topic; echo 1 >a; echo k >.env; git add .; git commit -qm a
            git switch -q main; echo 2 >b; git add b; git stash -q; git stash pop -q; git commit -qm b
            git rebase -q main topic; git branch other; git worktree add -q tree other
            (cd tree; touch c; git add c; git commit -qm c)";
        sandbox.run(work).is(0, "");
        sandbox.run("git worktree remove tree && git branch -qD other; git gc -q").says(0, "");
        sandbox.bash("git log --format='%s %an'; git branch; git ls-files; git status --short").is(
            0,
            "a A \"B\" C\nb A \"B\" C\nfirst A \"B\" C\n  main\n* topic\na\napp/src/one\nb\n",
        );
        assert!(!sandbox.run("git config --list").text.contains("hunter2"));
    }
}

#[test]
fn a_worktree_can_be_the_workspace_and_a_forged_one_opens_nothing() {
    let Some(world) = repository() else { return };
    world.bash("git worktree add -q ../tree; mkdir ../forged; cp ../tree/.git ../forged").is(0, "");
    let inside = |directory: &str, script: &str| {
        world.bash(&format!("cd ../{directory}; tailcap --sandbox=auto -c '{script}'"))
    };
    inside("tree", "touch new; git add new; git commit -qm new").is(0, "");
    for attack in [
        "echo >>.git",
        "echo >>../work/.git/config",
        "echo >>../work/.git/worktrees/tree/commondir",
        "ls ../work/app/src/one",
    ] {
        assert_ne!(inside("tree", attack).status, 0, "{attack}");
    }
    inside("forged", "cat ../work/.git/HEAD").says(1, "No such file");
}

#[test]
fn a_reply_names_each_new_file_of_that_kind_once() {
    for kernel in [Kernel::Own, Kernel::NoNamespaces] {
        let Some(world) = repository() else { return };
        world.bash("git config include.path ../not/yet").is(0, "");
        let sandbox = Sandbox::on(kernel, world, &[]);
        for (script, named) in [
            ("touch .envrc", ".envrc"),
            ("echo more >>.envrc", ".envrc"),
            ("mkdir .claude; touch .claude/settings.json", ".claude"),
            ("echo more >.claude/settings.json", ".claude/settings.json"),
            ("mkdir -p a/b/c; touch a/b/c/.mcp.json", "a/b/c/.mcp.json"),
            ("mkdir not; touch not/yet", "not/yet"),
            ("echo .. >.git/commondir", ".git/commondir"),
            ("echo 'gitdir: ../a' >app/.git", "app/.git"),
            ("touch HEAD config; mkdir objects refs", "config"),
            ("rm .git/commondir; git init -q inner", "inner/.git/config, inner/.git/hooks"),
        ] {
            sandbox.run(script).says(0, &format!("[New or changed: {named}"));
            sandbox.run("touch plain").is(0, "");
        }
        let session =
            |command| sandbox.session(&["exec", "s", command, "--start", "--sandbox=box"]);
        session("touch app/.envrc").says(0, "[New or changed: app/.envrc.");
        session("true").is(0, "");
        sandbox.run("(sleep .2; touch .exrc) >/dev/null 2>&1 &");
        sandbox.wait_for_file(".exrc");
        wait_until("the note", || sandbox.run("true").text.contains("New or changed: .exrc"));
        assert_eq!(
            sandbox.run("echo >>.git/config").text.contains("New or changed: .git/config"),
            kernel.is_weak()
        );
    }
}

#[test]
fn protection_follows_what_the_user_changes_outside() {
    let Some(world) = repository() else { return };
    let sandbox = Sandbox::on(Kernel::Own, world, &[]);
    sandbox.session(&["start", "s", "--sandbox=box"]).says(0, "Started");
    for round in 0..3 {
        // Git replaces the file, and a mount on the old one goes with it.
        sandbox.bash(&format!("git config user.round {round}")).is(0, "");
        sandbox.run("echo x >>.git/config").says(1, "it is protected");
    }
    sandbox.session(&["stop", "s", "--sandbox=box"]).says(0, "Stopped");
    // It is taken for the user's only once the last call's processes have gone.
    wait_until("a new file to be protected", || {
        let _ = fs::remove_file(sandbox.path("work/.envrc"));
        sandbox.write(".envrc", "");
        sandbox.run("test -w .envrc").status == 1
    });
}

#[test]
fn worktrees_out_of_sight_are_not_pruned_and_those_in_sight_can_be_removed() {
    let Some(world) = repository() else { return };
    world
        .bash("git worktree add -q ../before; git worktree add -q within; git worktree add -q led")
        .is(0, "");
    let sandbox = Sandbox::on(Kernel::Own, world, &[]);
    sandbox.session(&["start", "s", "--sandbox=box"]).says(0, "Started");
    sandbox.bash("git worktree add -q ../after").is(0, "");
    sandbox.run("git worktree remove within").is(0, "");
    sandbox.run("git worktree prune");
    sandbox
        .bash("git worktree list | wc -l; git -C ../before status -s; git -C ../after status -s")
        .is(0, "4\n");
    sandbox.run("echo 'gitdir: ../app' >led/.git").says(0, "[New or changed: led/.git.");
}

#[test]
fn a_workspace_that_is_replaced_is_not_used_any_more() {
    let sandbox = Sandbox::start(&[]);
    let auto = || sandbox.tailcap(&["--sandbox=auto", "-c", "ls"]);
    auto().is(0, "");
    fs::rename(sandbox.path("work"), sandbox.path("old")).unwrap();
    sandbox.write("new", "");
    auto().is(0, "new\n");
    sandbox.run("ls").fails(125, "has been moved or replaced");
}
