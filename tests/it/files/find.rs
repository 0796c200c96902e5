//! `find`: globs, ignore files, order and limits.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::{follow, joined};
use crate::support::World;

fn world_with(names: &[&str]) -> World {
    let world = World::new();
    for name in names {
        world.write(name, "text\n");
    }
    world
}

#[test]
fn a_glob_with_a_slash_is_anchored_inside_and_outside_a_repository() {
    let world =
        world_with(&["z.rs", "src/b.rs", "src/a.rs", "src/deep/c.rs", "x/src/d.rs", "target/e.rs"]);
    world.write(".gitignore", "target/\n");
    let absolute = format!("{}/src/*.rs", world.path("work").display());
    for _ in ["outside", "inside"] {
        world
            .tailcap(&["find", "*.rs"])
            .is(0, "src/a.rs\nsrc/b.rs\nsrc/deep/c.rs\nx/src/d.rs\nz.rs\n");
        for glob in ["./src/*.rs", "src/*.rs", &absolute] {
            world.tailcap(&["find", glob]).is(0, "src/a.rs\nsrc/b.rs\n");
        }
        world.tailcap(&["find", "./*.rs"]).is(0, "z.rs\n");
        world.tailcap(&["find", "**/src/*.rs"]).is(0, "src/a.rs\nsrc/b.rs\nx/src/d.rs\n");
        world.tailcap(&["find", "deep/*", "src"]).is(0, "src/deep/c.rs\n");
        world.tailcap(&["find", "src/"]).is(0, "src/\nx/src/\n");
        world.write(".git/hook.rs", "");
    }
    world.tailcap(&["find", "deep/*"]).says(1, "No results").says(1, "Put **/ before it");
}

#[test]
fn an_ignore_file_above_a_repository_does_not_reach_into_it() {
    let world = world_with(&["project/.git/HEAD", "project/a.rs"]);
    world.write(".gitignore", "*.rs\n");
    world.tailcap(&["find", "*.rs", "project"]).is(0, "project/a.rs\n");
}

#[test]
fn exactly_1000_files_have_no_notice_and_one_more_has() {
    let world = World::new();
    world.bash("touch {1000..1999}").is(0, "");
    let all = crate::support::seq(1000, 1999);
    world.tailcap(&["find", "*"]).is(0, &all);
    world.write("2000", "");
    let ran = world.tailcap(&["find", "*"]);
    assert_eq!(ran.says(0, "1001 results").output(), all);
    assert_eq!(
        ran.footer(),
        "[1000 results limit reached. Use --limit=2000 for more, or refine pattern.]"
    );
    assert_eq!(joined(&follow(&world, "tailcap find '*'", "--max-bytes=1KB")), all + "2000\n");
}

#[test]
fn a_symlink_loop_is_listed_and_not_followed() {
    let world = world_with(&["d/f"]);
    world.bash("ln -s .. d/up; ln -s self self").is(0, "");
    world.tailcap(&["find", "*"]).is(0, "d/\nd/f\nd/up\nself\n");
    world.tailcap(&["find", "*", "self"]).fails(2, "symbolic links");
}

#[test]
fn awkward_names_are_printed_so_that_read_takes_them() {
    let world = world_with(&["-n", "two\nlines", "-/x"]);
    // macOS allows only UTF-8.
    let name = if cfg!(target_os = "linux") { &b"caf\xe9"[..] } else { "café".as_bytes() };
    std::fs::write(world.path("work").join(OsStr::from_bytes(name)), "text\n").unwrap();
    let ran = world.tailcap(&["find", "*"]);
    assert_eq!(ran.text.lines().count(), 5);
    for name in ran.text.lines().filter(|name| !name.ends_with('/')) {
        world.bash(&format!("tailcap read {name}")).is(0, "text\n");
    }
    world.tailcap(&["find", "x", "-"]).is(0, "./-/x\n");
}

#[test]
fn a_bad_glob_or_path_is_an_error() {
    let world = world_with(&["f"]);
    world.tailcap(&["find", "*", "absent"]).fails(2, "No such file");
    for glob in ["[a".to_owned(), "{a,".repeat(1000) + &"}".repeat(1000), "*".repeat(100_000)] {
        world.tailcap(&["find", &glob]).fails(2, "glob");
    }
}

#[test]
fn a_glob_that_leaves_the_root_is_an_error_and_not_an_empty_result() {
    for glob in ["/usr/bin/l*", "../work/*"] {
        World::new().tailcap(&["find", glob]).fails(2, "give the directory as the path");
    }
}
