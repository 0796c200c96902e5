//! What the portable back end does in place of Linux's guarantees, and what it says about that.

use crate::like_bash::confined::{SCATTER, unshared};
use crate::support::{World, wait_until};

const NOT_SURE: &str =
    "(status 124).]\n[The processes that could be found were ended. On this system one";

/// Each of these orphans can be recognised by one sign alone: its variable, its output, or having
/// been seen. `HOME` lets the test find them.
const ORPHANS: &str =
    "(setsid sleep 1000 &>/dev/null &); (env -i HOME=$HOME $(which setsid sleep) 1000 &)
    (env -i HOME=$HOME $(which setsid sleep) 1000 &>/dev/null & sleep 3)";

#[test]
fn a_timeout_finds_orphans_by_each_sign_and_spares_a_stranger() {
    let world = World::new();
    let mut stranger = world.program("sleep").arg("2000").spawn().unwrap();
    world.write("scatter", SCATTER);
    world
        .tailcap(&["--timeout", "6", "-c", &format!("{ORPHANS}; . ./scatter")])
        .says(124, NOT_SURE);
    assert!(world.path("work/trapped").exists());
    assert_eq!((world.count_running("sleep 2000"), world.processes().len()), (1, 1));
    stranger.kill().and_then(|()| stranger.wait()).unwrap();
}

#[test]
fn stopping_a_session_finds_orphans_by_each_sign_and_claims_no_more() {
    let world = World::with_session();
    world.exec(ORPHANS).is(0, "");
    let orphans =
        || world.processes().iter().filter(|(_, line)| line.contains("sleep 1000 ")).count();
    wait_until("the orphans", || orphans() == 3);
    world
        .session(&["stop", "s"])
        .says(0, "[Stopped session s.]\n[tailcap could not follow all its processes");
    assert_eq!(orphans(), 0);
}

#[test]
fn with_no_list_of_processes_a_timeout_ends_the_commands_group() {
    let script = "mount -t tmpfs none /proc; mkfifo alive; cat alive & reader=$!; sleep 1000 & stranger=$!
        setsid -w tailcap --timeout 2 -c 'exec 5>alive; (trap \"\" TERM; sleep 1000) & (sleep 1000 &); sleep 1000'
        wait $reader; kill -0 $stranger && echo stranger lives; tailcap doctor";
    if let Some(ran) = unshared(&World::new(), script) {
        ran.says(1, NOT_SURE)
            .says(1, "stranger lives\n")
            .says(1, "FAIL procs   the list of processes is missing");
    }
}

#[test]
fn doctor_names_the_limits_and_does_not_fail_for_them() {
    World::new()
        .tailcap(&["doctor"])
        .says(0, "ok   procs   the portable back end")
        .says(0, "may outlive");
}

#[test]
fn nothing_runs_where_confinement_was_asked_for() {
    let world = World::new();
    for call in ["--sandbox web -c 'touch ran'", "sandbox start web --workspace .", "sandbox list"]
    {
        world.bash(&format!("tailcap {call}")).fails(125, "sandboxes need Linux");
    }
    assert!(!world.path("work/ran").exists());
}
