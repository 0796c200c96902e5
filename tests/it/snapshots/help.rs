//! What tailcap says about itself: `--help`, `describe`, `doctor`, and refusals of a wrong call.

use super::Transcript;
use crate::support::World;

#[test]
fn help_of_every_command() {
    let world = World::new();
    let mut transcript = Transcript::new(&world);
    for path in world.command_paths() {
        transcript.run(&format!("tailcap {path} --help").replace("  ", " "));
    }
    transcript.matches("help");
}

#[test]
fn describe() {
    let script = "
        tailcap describe
        tailcap describe --host claude-code
        tailcap describe --host pi --keep both --timeout 5m --socket /some.sock
        TAILCAP_SESSION_MAX_LINES=7 TAILCAP_GREP_LIMIT=5 tailcap describe --keep head
        tailcap --max-lines 50 -c 'tailcap describe'";
    Transcript::new(&World::new()).run_each(script).matches("describe");
}

#[test]
fn doctor() {
    let world = World::new();
    let mut transcript = Transcript::new(&world);
    transcript.run_each(
        "tailcap doctor
        tailcap doctor --json --max-lines 9
        CLAUDECODE=1 tailcap doctor
        tailcap doctor --host opencode --reply-max-bytes 4000
        tailcap doctor --shell /bin/false --spill-dir /nowhere --socket /nowhere.sock
        TAILCAP_MAX_LINES=many tailcap doctor",
    );
    world.configure(
        "max_bytes = \"30KB\"\n[read]\nmax_lines = 5\n[hosts.codex]\nmcp_max_bytes = 20000\n",
    );
    transcript.run("tailcap doctor --host codex").matches("doctor");
}

#[test]
fn refusals_of_a_wrong_call() {
    let script = "
        tailcap --max-line 3 -c true
        tailcap --max-lines
        tailcap --max-lines 0 -c true
        tailcap --max-bytes 1TB -c true
        tailcap --keep tial -c true
        tailcap --host claud -c true
        tailcap --reply-max-bytes 10 -c true
        tailcap --reply-max-lines 1 -c true
        tailcap --timeout soon -c true
        tailcap --pipe=maybe -c true
        tailcap --size 1x1 -c true
        tailcap --spill-max lots -c true
        tailcap --spill-expiry never -c true
        tailcap --env A=1 -c true
        tailcap --shell /nowhere -c true
        tailcap --socket /nowhere.sock -c true
        tailcap --pipe -i
        TAILCAP_MAX_LINE=3 tailcap -c true
        tailcap run -- no-such-program
        tailcap raed file
        tailcap read
        tailcap read ''
        tailcap read file --offset first
        tailcap grep x -C many
        tailcap session exec s
        tailcap session wait s --wait soon
        tailcap session attach s
        tailcap setup emacs
        tailcap --pipe setup pi";
    Transcript::new(&World::new()).run_each(script).matches("refusals");
}

#[test]
fn refusals_of_a_wrong_config_file() {
    let world = World::new();
    let mut transcript = Transcript::new(&world);
    for config in [
        "max_line = 3",
        "max_lines = \"many\"",
        "[gerp]\nlimit = 3",
        "[hosts.codx]\nmax_bytes = 9000",
        "[hosts.codex]\nmax_byte = 9000",
    ] {
        world.configure(config);
        transcript.record("config.toml:", config).run("tailcap -c true");
    }
    transcript.matches("config-refusals");
}

#[test]
fn housekeeping_reports() {
    let script = "
        tailcap stats
        tailcap --max-lines 1 -c 'seq 3'
        tailcap stats
        tailcap stats --json
        tailcap clean
        tailcap clean --all --json";
    Transcript::new(&World::new()).run_each(script).matches("housekeeping");
}

#[test]
#[cfg(not(portable))]
fn with_no_sandbox() {
    let script = "tailcap sandbox list\ntailcap --sandbox absent -c true";
    Transcript::new(&World::new()).run_each(script).matches("no-sandbox");
}
