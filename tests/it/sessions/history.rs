//! `session log`.

use crate::support::{World, seq, wait_until};

#[test]
fn following_the_footers_gives_all_that_was_printed() {
    let world = World::with_session();
    world.session(&["log", "s"]).is(0, "[The session has printed nothing.]\n");
    for command in ["seq 50000", "printf 50001", "seq 50002 90000; printf open; read"] {
        world.exec(command);
    }
    let (mut read, mut offset) = (String::new(), "--offset=0".to_owned());
    loop {
        let page = world.session(&["log", "s", &offset, "--max-lines=20000", "--max-bytes=1MB"]);
        read += page.output();
        let Some((_, hint)) = page.footer().split_once("Use ") else { break };
        offset = hint.split(' ').next().unwrap().to_owned();
    }
    assert!(read == seq(1, 90_000) + "open");
    world.session(&["log", "s", "--offset=-2"]).is(0, "90000\nopen");
    world.session(&["log", "s", "--offset=90002"]).fails(125, "has printed 90001 lines");
    let found = world.session(&["log", "s", "--grep", "^7.000$", "--limit=2", "--offset=71000"]);
    let footer =
        "[Showing 2 of the matching lines (2 line limit). Use --offset=73000 to continue.]";
    found.is(0, &format!("71000: 71000\n72000: 72000\n\n{footer}\n"));
    world.session(&["log", "s", "--grep", "("]).fails(125, "unclosed group");
}

#[test]
fn reading_the_history_leaves_new_output_unread() {
    let world = World::new();
    world.session(&["start", "s", "--", "echo", "once"]);
    wait_until("the output", || world.session(&["log", "s"]).text == "once\n");
    world.session(&["wait", "s"]).says(0, "once\n");
}

#[test]
fn the_history_keeps_within_the_spill_limits_and_says_what_is_gone() {
    for (limit, most) in
        [("--spill-max=400KB", 400 << 10), ("--spill-quota=1MB", 256 << 10), ("--spill-max=0", 0)]
    {
        let world = World::new();
        world.session(&["start", "s", limit]);
        world.session(&["exec", "s", "seq 300000", "--spill-max=0"]);
        let bytes: u64 =
            world.spill_files().iter().map(|path| path.metadata().unwrap().len()).sum();
        assert!((most / 2..=most + 100).contains(&bytes), "{limit}: {bytes}");
        let page = world.session(&["log", "s", "--limit=1"]);
        page.says(0, &format!("It now begins at line {}.", page.output().trim()))
            .says(0, "of 300000");
        world.session(&["log", "s", "--offset=299999"]).is(0, "299999\n300000\n");
        world.session(&["stop", "s"]);
        wait_until("the history to be removed", || world.spill_files().is_empty());
    }
}

#[test]
fn a_history_whose_file_was_removed_says_so_and_goes_on() {
    let world = World::with_session();
    world.exec("seq 100000");
    world.exec("rm $TMPDIR/pi-output-*; seq 100001 200000");
    let page = world.session(&["log", "s", "--limit=1"]);
    page.says(0, &format!("It now begins at line {}.", page.output().trim()));
}

#[test]
fn a_line_that_fits_no_reply_is_in_a_file() {
    let world = World::with_session();
    world.exec("printf '%060000d\\nnext\\n' 1");
    let page = world.session(&["log", "s"]);
    assert_eq!(page.says(0, "Use --offset=2 to continue.").full_output().len(), 60_001);
}

#[test]
fn the_history_never_holds_a_password() {
    let world = World::with_session();
    world.exec("read -rsp 'Password: ' p; echo ${#p}");
    world.exec("hunter2").fails(125, "still running");
    world.enter("hunter2");
    world.session(&["log", "s"]).is(0, "Password: 7\n");
}
