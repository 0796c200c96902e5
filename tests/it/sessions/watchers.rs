//! `--settle`, and the note on output that is newer than a match.

use super::MAY_WANT_INPUT;
use crate::support::{World, await_file, wait_until};

/// A watcher that runs twice for one edit, and clears its screen each time.
fn begin_watcher(world: &World) {
    let runs = r"printf '\ec225 passed\nWatching\n'; sleep .3; printf '\ec33 failed\nWatching\n'";
    world.begin("s", &format!("{}; {runs}; sleep 1000", await_file("edit")));
    world.write("edit", "");
}

#[test]
fn settle_returns_after_the_last_run() {
    for goal in [&["--until=Watching", "--settle=3"][..], &["--settle=3"]] {
        let world = World::new();
        begin_watcher(&world);
        let ran = world.session(&[&["wait", "s", "--ok-on-match"], goal].concat());
        assert_eq!((ran.status, ran.output()), (0, "225 passed\nWatching\n33 failed\nWatching\n"));
        assert!(!ran.text.contains("overwritten") && !ran.text.contains("Newer"), "{ran:?}");
    }
}

#[test]
fn without_it_a_note_says_that_newer_output_is_there() {
    let world = World::new();
    begin_watcher(&world);
    wait_until("the second run", || world.session(&["log", "s"]).text.contains("failed"));
    world
        .session(&["wait", "s", "--until=passed"])
        .says(75, "33 failed")
        .says(75, "[Newer output follows the first match");
}

#[test]
fn a_program_that_never_settles_is_said_not_to_and_an_end_does_not_wait() {
    let world = World::with_session();
    world.session(&["exec", "s", "echo hi", "--settle=1000"]).is(0, "hi\n");
    let chatter = "while :; do echo tick; sleep .01; done";
    world
        .session(&["exec", "s", chatter, "--settle=100", "--wait=1", "--ok-on-match"])
        .says(75, "not been silent for long enough");
}

#[test]
fn a_watcher_that_takes_keys_is_not_said_to_wait_for_them() {
    if !crate::support::has("python3") {
        return;
    }
    let world = World::with_session();
    world.write(
        "watch.py",
        "import os, select, tty\ntty.setcbreak(0)\nprint('press q')\nselect.select([0, \
                 os.pipe()[0]], [], [])\n",
    );
    world.exec("python3 watch.py").says(75, MAY_WANT_INPUT);
    world.session(&["list"]).says(0, "may_want_input");
}
