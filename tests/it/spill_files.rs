//! Spill files: their making, their limits and their removal.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::support::{Ran, Run, World, seq, wait_until};

fn age(path: impl AsRef<Path>, days: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
}

#[test]
fn a_file_is_private_whatever_the_umask() {
    let world = World::new();
    for umask in ["000", "777"] {
        let ran = world.bash(&format!("umask {umask}; tailcap --stats=off -c 'seq 5000'"));
        assert_eq!(fs::metadata(ran.after("Full output: ")).unwrap().permissions().mode() & 0o7777, 0o600);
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
        "500000\n\n[Showing lines 498001-500000 of 500000 (2000 line limit). Only the first 100KB was saved",
    );
    assert_eq!(fs::read(ran.after("(100KB spill limit): ")).unwrap(), seq(1, 500_000).as_bytes()[..102_400]);
}

#[test]
fn a_failed_spill_costs_neither_tail_nor_status() {
    let world = World::new();
    for dir in ["missing", "/proc"] {
        let ran = world.tailcap(&["--spill-dir", dir, "-c", "seq 5000; exit 3"]);
        ran.says(3, "5000\n\n[Showing lines 3001-5000 of 5000 (2000 line limit). The rest was not saved: cannot create");
        assert!(!ran.footer().contains('/'));
    }
    let limited = world.bash("ulimit -f 16; tailcap -c 'seq 50000; exit 3'");
    limited.says(3, "50000\n").says(3, "Only the first 16KB was saved (file size limit, ulimit -f): ");
    world.bash("ulimit -f 0; tailcap -c 'seq 50000; exit 3'").says(3, "not saved: file size limit");
    world.c("seq 900000; rm $TMPDIR/*").says(0, "not saved: something removed the spill file");
}

#[test]
fn cleaning_takes_only_our_own_finished_files() {
    let world = World::new();
    let running = world.command(&["-c", "seq 900000; until [ -e go ]; do sleep .01; done"]).start();
    wait_until("the live file", || world.spill_files().iter().any(|file| file.metadata().unwrap().len() > 0));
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
    let spill =
        |quota| world.tailcap(&["--spill-quota", quota, "-c", "seq 3000"]).after("Full output: ").to_owned();
    let (oldest, older) = (spill("1G"), spill("1G"));
    age(&oldest, 1);
    spill("30KB");
    wait_until("the oldest to go", || !Path::new(&oldest).exists());
    assert!(Path::new(&older).exists());
    let last = spill("1");
    wait_until("all others to go", || world.spill_files() == [Path::new(&last)]);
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
