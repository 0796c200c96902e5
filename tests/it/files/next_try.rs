//! Globs and paths as models type them, and help when nothing is found.

use crate::support::World;

fn world_with(names: &[&str]) -> World {
    let world = World::new();
    for name in names {
        world.write(name, "Needle\n");
    }
    world
}

#[test]
fn brackets_are_plain_where_the_glob_matches_nothing_or_cannot_be_parsed() {
    let page = "src/app/[id]/(auth)/page.tsx";
    let world = world_with(&[page, "src/app/[user-id]/a.ts", "{{name}}/b.ts", "i.c", "[i].c"]);
    world.tailcap(&["find", page]).is(0, &format!("{page}\n"));
    world.tailcap(&["find", "**/[user-id]/*.{ts,js}"]).is(0, "src/app/[user-id]/a.ts\n");
    world.tailcap(&["find", "{{name}}/*"]).is(0, "{{name}}/b.ts\n");
    world.tailcap(&["find", "[i].c"]).is(0, "i.c\n");
    world.tailcap(&["grep", "-l", "e", "--glob", "src/app/[id]/**"]).is(0, &format!("{page}\n"));
    world.tailcap(&["grep", "-l", "e", "src", "--glob", "![id]"]).is(0, "src/app/[user-id]/a.ts\n");
}

#[test]
fn a_list_of_globs_may_have_commas() {
    let world = world_with(&["a.ts", "b.js", "c.d.ts", "d.rs", "x,y", "x"]);
    world.tailcap(&["grep", "-l", "e", "--glob", "*.ts,*.js"]).is(0, "a.ts\nb.js\nc.d.ts\n");
    world.tailcap(&["grep", "-l", "e", "--glob", "*.{ts,rs}, !*.d.ts"]).is(0, "a.ts\nd.rs\n");
    world.tailcap(&["find", "*.js,*.rs"]).is(0, "b.js\nd.rs\n");
    world.tailcap(&["find", "x,y"]).is(0, "x,y\n");
}

#[test]
fn a_link_that_the_glob_names_is_followed() {
    let world = world_with(&["real/a.c"]);
    world.bash("ln -s real linked; ln -s .. real/up").is(0, "");
    world.tailcap(&["find", "linked/*.c"]).is(0, "linked/a.c\n");
    world.tailcap(&["find", "linked/**"]).is(0, "linked/a.c\nlinked/up\n");
    world.tailcap(&["grep", "Needle", "--glob=linked/*.c"]).is(0, "linked/a.c:1: Needle\n");
    world.tailcap(&["find", "*/*.c"]).is(0, "real/a.c\n");
}

#[test]
fn an_empty_search_says_what_would_match() {
    let world = world_with(&["img/LOGO.PNG", "src/config.rs"]);
    world.write(".gitignore", "out/\n");
    world.write("out/deep/made.js", "thread\n");
    world.tailcap(&["find", "*.png"]).says(1, "another case, as in img/LOGO.PNG");
    world.tailcap(&["find", "SRC/*.rs"]).says(1, "another case, as in src/config.rs");
    for typo in ["confg.rs", "config.ts", "**/config"] {
        world.tailcap(&["find", typo]).says(1, "The nearest name is src/config.rs");
    }
    world.tailcap(&["find", "*.js"]).says(1, "An ignored path matches: out/deep/made.js");
    world.tailcap(&["grep", "needle"]).says(1, "matches in another case: add -i");
    world.tailcap(&["grep", "needle", "src/config.rs", "-c"]).says(1, "matches in another case");
    world.tailcap(&["grep", "thread"]).says(1, "An ignored path matches: out/deep/made.js");
    world.tailcap(&["grep", "Needle", "--glob=*.py"]).says(1, "the globs select none");
    for call in [["grep", "zebra"], ["find", "zebra"]] {
        let text = world.tailcap(&call).text;
        assert!(
            !["case", "path matches", "nearest"].iter().any(|claim| text.contains(claim)),
            "{text}"
        );
    }
    world.write("large", "text\n".repeat(8 << 20));
    world
        .tailcap(&["grep", "zebra", "large"])
        .is(1, "[To match in any case, add -i.]\n[No matches.]\n");
}

#[test]
fn a_path_is_taken_as_it_was_meant_when_only_one_file_fits() {
    for (name, typed) in [
        ("notes.md", "@notes.md"),
        ("@notes.md", "@notes.md"),
        ("my notes.md", r"my\ notes.md"),
        ("a\u{a0}b/Shot 9.41\u{202f}AM.txt", "a b/Shot 9.41 AM.txt"),
        ("a b.txt", "a\u{a0}b.txt"),
        ("Capture d\u{2019}e\u{301}cran", "Capture d'écran"),
        ("écran", "e\u{301}cran"),
        ("a b#.txt", "file://WORK/a%20b%23.txt"),
    ] {
        let world = world_with(&[name]);
        let typed = typed.replace("WORK", world.path("work").to_str().unwrap());
        world.tailcap(&["read", &typed]).is(0, "Needle\n");
        world.tailcap(&["grep", "Needle", &typed]).says(0, &format!("{name}:1: Needle\n"));
    }
}

#[test]
fn any_other_path_gets_the_nearest_names() {
    let world = world_with(&["a\u{a0}b", "a\u{202f}b", "src/main.rs", "README.md"]);
    world.tailcap(&["read", "a b"]).fails(2, "Nearest: 'a\u{a0}b', 'a\u{202f}b'");
    world.tailcap(&["read", "scr/main.rs"]).fails(2, "Nearest: src/main.rs");
    world.tailcap(&["read", "readme.md"]).fails(2, "Nearest: README.md");
    world.tailcap(&["find", "*", "scr"]).fails(2, "Nearest: src");
    world
        .tailcap(&["grep", "Needle", "src/mian.rs", "README.md"])
        .says(0, "README.md:1:")
        .says(0, "Nearest: src/main.rs");
    world
        .tailcap(&["grep", "zebra", "absent", "README.md"])
        .says(2, "Left out 1 path: cannot read absent");
}
