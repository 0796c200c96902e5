//! Each project has its own names for sessions.

use crate::support::{Ran, Run, World};

fn from(world: &World, directory: &str, arguments: &[&str]) -> Ran {
    let directory = world.path("work").join(directory);
    std::fs::create_dir_all(&directory).unwrap();
    world.command(&["session"]).args(arguments).current_dir(directory).ran()
}

#[test]
fn a_call_that_may_start_a_session_never_gets_another_projects() {
    let world = World::new();
    world.write("repo/.git/HEAD", "");
    world.write("repo/vendored/.git", "");
    let start_and_tell = ["exec", "dev", "--start", "echo in ${PWD#*/work/}."];
    for (directory, session) in [
        ("one", "one"),
        ("two", "two"),
        ("one/below", "one"),
        ("repo/src", "repo/src"),
        ("repo/tests", "repo/src"),
        ("repo/vendored", "repo/vendored"),
    ] {
        from(&world, directory, &start_and_tell).says(0, &format!("in {session}.\n"));
    }
    from(&world, "two", &["stop", "dev"]).says(0, "Stopped");
    from(&world, "one", &["exec", "dev", "echo alive"]).is(0, "alive\n");
    from(&world, "two", &["exec", "dev", "true"]).fails(125, "belongs to another project");
    let listed = from(&world, "one", &["list"]);
    assert_eq!(
        (listed.text.lines().count(), listed.text.matches("  (in /").count()),
        (3, 2),
        "{listed:?}"
    );
}

#[test]
fn the_only_session_of_a_name_is_found_after_a_cd_but_not_from_another_repository() {
    let world = World::new();
    world.write("one/.git/HEAD", "");
    world.write("two/.git/HEAD", "");
    from(&world, "one", &["start", "dev"]).says(0, "Started");
    from(&world, "../home", &["exec", "dev", "echo found"]).is(0, "found\n");
    from(&world, "scratch", &["exec", "dev", "echo found"]).is(0, "found\n");
    let root = world.path("work/one");
    from(&world, "two", &["stop", "dev"]).fails(125, &format!("call from {}.", root.display()));
}

#[test]
fn a_session_that_was_started_in_the_home_serves_every_project() {
    let world = World::new();
    from(&world, "../home", &["exec", "box", "--start", "where=box"]).says(0, "Started");
    from(&world, "one", &["exec", "box", "--start", "echo $where"]).is(0, "box\n");
}
