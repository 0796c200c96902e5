//! Which ignore files apply, and what happens to one that cannot be used.

use super::with_memory;
use crate::support::{World, has};

#[test]
fn an_ignore_file_that_is_endless_or_huge_is_skipped_with_a_note() {
    let places = [
        "repo/sub/.gitignore",
        "repo/sub/deep/.ignore",
        "repo/.gitignore",
        ".ignore",
        "repo/.git/info/exclude",
        "../home/.config/git/ignore",
        "../home/.gitconfig",
    ];
    for place in places {
        let world = World::new();
        world.write("repo/sub/deep/a.txt", "needle\n");
        world.write("repo/.git/HEAD", "");
        world.write(place, "");
        for (make, reason) in [
            ("ln -s /dev/zero", "not a regular file"),
            ("mkfifo", "not a regular file"),
            ("truncate -s 8G", "over the limit of 4MB"),
        ] {
            world.bash(&format!("rm {place}; {make} {place}")).is(0, "");
            for call in ["grep needle repo/sub --glob '*.txt'", "find '*.txt' repo/sub"] {
                let ran = with_memory(&world, 100, call);
                ran.says(0, "repo/sub/deep/a.txt")
                    .says(0, "Skipped the ignore rules of")
                    .says(0, reason);
            }
        }
    }
}

#[test]
fn too_many_patterns_are_skipped_and_the_other_files_still_apply() {
    let world = World::new();
    world.write(".ignore", "b.txt\n");
    world.write("a.txt", "");
    world.write("b.txt", "");
    let wild: String = (0..20_000).map(|number| format!("*a*{number}*b?\n")).collect();
    for (patterns, reason) in [
        (wild, "128KB of patterns with wildcards"),
        ("x\n".repeat(300_000), "100000 patterns"),
        ("{".repeat(5000), "4096 bytes"),
    ] {
        world.write(".gitignore", patterns);
        assert_eq!(with_memory(&world, 100, "find '*.txt'").says(0, reason).output(), "a.txt\n");
    }
}

#[test]
fn the_files_that_are_left_out_are_those_that_git_leaves_out() {
    if !has("git") {
        return;
    }
    let world = World::new();
    world.bash("git init -q . && git config --global core.excludesFile '~/my ignore'").is(0, "");
    world.write("../home/my ignore", "*.swp\n/top.bak\n");
    world.write(".git/info/exclude", "private*\n");
    world.write(
        ".gitignore",
        "\u{feff}*.log\r\n# comment\n/build/\n!private.ok\ndoc/**/*.pdf\n\\#x\n",
    );
    world.write("sub/.gitignore", "!keep.log\n/only\n");
    for directory in ["", "sub/", "sub/in/", "sub2/", "build/", "sub/build/", "doc/", "doc/a/"] {
        for name in [
            "a.log",
            "keep.log",
            "only",
            "private.ok",
            "private1",
            "x.swp",
            "top.bak",
            "m.pdf",
            "#x",
        ] {
            world.write(&format!("{directory}{name}"), "");
        }
    }
    for root in [".", "sub", "sub/in", "doc"] {
        let by_git = world.bash(&format!("cd {root}; git ls-files -o --exclude-standard | sort"));
        world
            .bash(&format!("cd {root}; tailcap find '*' | grep -v '/$' | sort"))
            .is(0, &by_git.text);
    }
}
