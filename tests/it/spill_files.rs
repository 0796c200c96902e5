//! Spill files: their making, their limits and their removal.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::support::{Ran, Run, World, seq, wait_until};

fn age(path: impl AsRef<Path>, days: u64) {
    File::open(path)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(days * 86_400))
        .unwrap();
}

#[test]
fn a_file_is_private_whatever_the_umask() {
    let world = World::new();
    for umask in ["000", "777"] {
        let ran = world.bash(&format!("umask {umask}; tailcap --stats=off -c 'seq 5000'"));
        assert_eq!(
            fs::metadata(ran.after("Full output: ")).unwrap().permissions().mode() & 0o7777,
            0o600
        );
    }
    assert_eq!(world.spill_files().len(), 2);
}

#[test]
fn output_that_fits_makes_no_file() {
    let world = World::new();
    world.c("seq 2000").is(0, &seq(1, 2000));
    assert!(world.spill_files().is_empty());
}

#[test]
fn a_full_file_stops_and_the_counting_goes_on() {
    let world = World::new();
    let ran = world.tailcap(&["--spill-max", "100KB", "-c", "seq 500000"]);
    ran.says(
        0,
        "500000\n\n[Showing lines 498001-500000 of 500000 (2000 line limit). Only the first 100KB \
         was saved",
    );
    assert_eq!(
        fs::read(ran.after("(100KB spill limit): ")).unwrap(),
        seq(1, 500_000).as_bytes()[..102_400]
    );
}

#[test]
fn a_failed_spill_costs_neither_tail_nor_status() {
    let world = World::new();
    for dir in ["missing", if cfg!(target_os = "linux") { "/proc" } else { "/dev/fd" }] {
        let ran = world.tailcap(&["--spill-dir", dir, "-c", "seq 5000; exit 3"]);
        ran.says(
            3,
            "5000\n\n[Showing lines 3001-5000 of 5000 (2000 line limit). The rest was not \
                     saved: cannot create",
        );
        assert!(!ran.footer().contains('/'));
    }
    let limited = world.bash("ulimit -f 16; tailcap -c 'seq 50000; exit 3'");
    limited
        .says(3, "50000\n")
        .says(3, "Only the first 16KB was saved (file size limit, ulimit -f): ");
    world.bash("ulimit -f 0; tailcap -c 'seq 50000; exit 3'").says(3, "not saved: file size limit");
    world.c("seq 900000; rm $TMPDIR/*").says(0, "not saved: something removed the spill file");
}

#[test]
fn cleaning_takes_only_our_own_finished_files() {
    let world = World::new();
    let running = world.command(&["-c", "seq 900000; until [ -e go ]; do sleep .01; done"]).start();
    wait_until("the live file", || {
        world.spill_files().iter().any(|file| file.metadata().unwrap().len() > 0)
    });
    let foreign = ["pi-output-3f9a1c07.log", "pi-output-0123456789abcdef.log"]
        .map(|name| world.write(&format!("../spill/{name}"), "x"));
    let (old, new) = (world.c("seq 3000"), world.c("seq 3000"));
    foreign.iter().for_each(|path| age(path, 99));
    age(old.after("Full output: "), 8);
    world.tailcap(&["clean"]).says(0, "removed 1 spill file (");
    assert_eq!(new.full_output(), seq(1, 3000).as_bytes());
    world.tailcap(&["clean", "--all"]).says(0, "removed 1 spill file (");
    world.write("go", "");
    assert!(Ran::of(running).full_output() == seq(1, 900_000).as_bytes());
    assert!(foreign.iter().all(|path| path.exists()));
}

#[test]
fn the_quota_takes_the_oldest_but_never_the_file_just_named() {
    let world = World::new();
    let spill = |quota| {
        world.tailcap(&["--spill-quota", quota, "-c", "seq 3000"]).after("Full output: ").to_owned()
    };
    let (oldest, older) = (spill("1G"), spill("1G"));
    age(&oldest, 1);
    spill("30KB");
    wait_until("the oldest to go", || !Path::new(&oldest).exists());
    assert!(Path::new(&older).exists());
    let last = spill("0");
    wait_until("all others to go", || world.spill_files() == [Path::new(&last)]);
}

/// The log that a reply names for its background processes.
fn log_of(ran: &Ran) -> PathBuf {
    let word = ran.text.split_whitespace().find(|word| word.contains("/pi-output-"));
    word.unwrap_or_else(|| panic!("no log in {ran:?}")).trim_end_matches([']', '.']).into()
}

fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}

const UNTIL_GO: &str = "until [ -e go ]; do sleep .01; done";

#[test]
fn a_fresh_file_outlives_the_next_calls_beside_a_live_log_that_is_over_the_quota() {
    let world = World::new();
    let old = world.c("seq 3000");
    age(old.after("Full output: "), 1);
    world.configure("spill_quota = '100KB'");
    let log = log_of(&world.c(&format!("({UNTIL_GO}; seq 100000; sleep 1000) &")));
    world.write("go", "");
    wait_until("the log to push the old file out", || {
        !Path::new(old.after("Full output: ")).exists()
    });
    // A log that stops early ends in a note.
    wait_until("the log's end", || {
        ["\n100000\n", "]\n"].iter().any(|end| text_of(&log).ends_with(end))
    });
    assert_eq!(text_of(&log).lines().last(), Some("100000"));
    let replies = [(); 4].map(|()| world.c("seq 50000"));
    assert!(replies.iter().all(|reply| reply.full_output() == seq(1, 50_000).as_bytes()));
    (0..6).for_each(|_| drop(world.c("seq 50000")));
    wait_until("the first to go", || !Path::new(replies[0].after("Full output: ")).exists());
    assert!(log.exists());
}

#[test]
fn live_logs_that_fill_the_quota_together_end_and_say_why() {
    let world = World::new();
    world.configure("spill_quota = '400KB'");
    let quiet = log_of(&world.c(&format!("({UNTIL_GO}; seq 9000; sleep 1000) &")));
    world.write("go", "");
    wait_until("the quiet log", || text_of(&quiet).ends_with("\n9000\n"));
    fs::remove_file(world.path("work/go")).unwrap();
    let flood = log_of(&world.c(&format!("({UNTIL_GO}; seq 900000; touch done) &")));
    world.write("go", "");
    world.wait_for_file("done");
    assert!(text_of(&flood).ends_with("(running commands fill the 400KB spill quota).]\n"));
    assert!(flood.metadata().unwrap().len() < 1 << 20);
    assert_eq!(text_of(&quiet), seq(1, 9000));
}

#[test]
fn a_file_that_the_command_tampers_with_is_not_called_the_full_output() {
    let world = World::new();
    for tampering in [
        ": >$f",
        ": >$f; seq 900000",
        "truncate -s 1000 $f; seq 900000",
        "echo more >>$f",
        "printf XXXX | dd of=$f bs=1 seek=100000 conv=notrunc status=none",
        "rm $f; seq 900000",
        "cp $f copy; mv copy $f",
    ] {
        let script = format!("seq 900000; f=$(echo $TMPDIR/*); {tampering}; echo last; exit 3");
        let ran = world.c(&script);
        ran.says(3, "last\n").says(3, "The rest was not saved: something ");
        assert!(!ran.text.contains("Full output"), "{tampering}");
        world.spill_files().iter().for_each(|file| fs::remove_file(file).unwrap());
    }
    let harmless =
        world.c("seq 900000; touch $TMPDIR/*; chmod 400 $TMPDIR/*; cat $TMPDIR/* >/dev/null");
    assert!(harmless.full_output() == seq(1, 900_000).as_bytes());
}

#[test]
fn a_crowded_directory_is_listed_only_when_a_sweep_is_due() {
    let world = World::new();
    let old = world.c("seq 3000");
    let old = Path::new(old.after("Full output: "));
    (0..300).for_each(|number| drop(world.write(&format!("../spill/other-{number}"), "")));
    world.tailcap(&["clean"]).says(0, "removed 0 ");
    age(old, 8);
    world.c("seq 3000");
    assert!(old.exists(), "only a listing could have found that it has expired");
    world.tailcap(&["--spill-quota", "20KB", "-c", "seq 3000"]);
    wait_until("the sweep", || !old.exists());
}

#[test]
fn an_unprocessed_copy_starts_a_sweep_and_is_spared_by_it() {
    let world = World::with_session();
    world.configure("spill_quota = '0'");
    for (script, count) in
        [("printf 'alpha,1\\rb\\n'", 1), ("printf 'alpha,1\\rb\\n'; seq 3000", 2)]
    {
        for call in [
            &["run", "--json", "--", "sh", "-c", script][..],
            &["session", "exec", "--json", "s", script],
        ] {
            world.tailcap(&["--spill-quota", "1G", "-c", "seq 3000"]);
            let reply = world.tailcap(call).json();
            wait_until("the sweep", || world.spill_files().len() <= count);
            let copy = Path::new(reply["unprocessed_path"].as_str().unwrap());
            assert!(text_of(copy).contains("alpha,1\rb") && world.spill_files().len() == count);
        }
    }
}

#[test]
fn a_background_log_that_lost_text_ends_by_naming_the_unprocessed_copy() {
    let world = World::new();
    let log = log_of(&world.c(&format!("({UNTIL_GO}; printf 'alpha,1\\rbeta\\n') &")));
    world.write("go", "");
    wait_until("the note", || text_of(&log).ends_with("]\n"));
    let text = text_of(&log);
    let (_, hint) = text.trim_end_matches("]\n").split_once("as it was written: ").unwrap();
    world.bash(hint).says(0, "alpha,1");
}

#[test]
fn clean_reports_every_directory_in_one_object() {
    let world = World::new();
    world.c("seq 5000");
    world.configure("[session]\nspill_dir = '/no/such/directory'");
    let report = world.tailcap(&["clean", "--all", "--json"]).json();
    let removed: Vec<_> =
        report["directories"].as_array().unwrap().iter().map(|one| &one["removed_files"]).collect();
    assert_eq!(removed, [1, 0]);
}

#[test]
fn a_directory_may_start_at_the_home_wherever_it_is_named() {
    let world = World::new();
    let by_flag = world.tailcap(&["--spill-dir=~", "-c", "seq 5000"]);
    let by_variable = world.command(&["-c", "seq 5000"]).env("TAILCAP_SPILL_DIR", "~/").ran();
    for ran in [by_flag, by_variable] {
        ran.says(0, &format!("Full output: {}/pi-output-", world.path("home").display()));
    }
}
