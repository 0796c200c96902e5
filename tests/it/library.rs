//! The public library, as an agent that embeds it would use it.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use tailcap::{Capture, Keep, Limits, Reply, Saved, Spill};

use crate::support::{Run, World, seq};

struct Log(File, PathBuf);

impl Spill for Log {
    fn append(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).unwrap();
    }

    fn saved(&self) -> Saved {
        Saved::Whole { path: self.1.clone() }
    }
}

fn capture(world: &World, output: &str, limits: Limits, status: u8) -> Reply {
    let path = world.path("spill/it's a log");
    let mut capture = Capture::new(limits, Log(File::create(&path).unwrap(), path));
    output.as_bytes().chunks(7).for_each(|chunk| capture.push(chunk));
    capture.finish(status)
}

/// Runs the command that follows `label` in a note, on a machine that has no tailcap.
fn follow(world: &World, reply: &Reply, label: &str) -> String {
    let hint =
        reply.notes().iter().find_map(|note| note.split_once(label)?.1.strip_suffix(']')).unwrap();
    world.program("sh").env("PATH", "/usr/bin:/bin").args(["-c", hint]).ran().text
}

#[test]
fn the_library_cleans_and_cuts_as_the_program_does() {
    let world = World::new();
    let output = format!("\x1b[31mred\x1b[0m\n{} 10%\r100%\n", seq(1, 50));
    let reply = capture(&world, &output, Limits::new(3, 1000), 0);
    let of_program = world.command(&["filter", "--max-lines=3"]).fed(&output);
    assert_eq!((reply.output(), of_program.output()), ("49\n50\n100%\n", "49\n50\n100%\n"));
    assert_eq!(fs::read(world.path("spill/it's a log")).unwrap(), of_program.full_output());
}

#[test]
fn its_hints_need_no_tailcap() {
    let world = World::new();
    let failing = format!("{}a.c:1:1: error: expected ';'\n{}", seq(1, 99), seq(1, 500));
    let reply = capture(&world, &failing, Limits::new(50, 1000), 1);
    assert!(reply.notes()[0].starts_with("[Error at line 100: a.c"), "{reply}");
    let page = follow(&world, &reply, "in context: ");
    assert!(
        page.starts_with("90\n") && page.contains("error: expected") && page.lines().count() == 40,
        "{page}"
    );

    let long = seq(1, 900).replace('\n', " ");
    let reply = capture(&world, &format!("first\n{long}\nlast\n"), Limits::new(50, 1000), 0);
    let (shown, _) = reply.output().strip_prefix("first\n").unwrap().split_once("[...").unwrap();
    assert_eq!(shown.to_owned() + &follow(&world, &reply, "Page through it: "), long + "\n");
}

#[test]
fn the_library_digests_a_log_and_leaves_data_alone() {
    let world = World::new();
    let log = "--- PASS: TestCart (0.00s)\n".repeat(200) + "PASS\n";
    let reply_to = |command| {
        let path = world.path("spill/log");
        let spill = Log(File::create(&path).unwrap(), path);
        let mut capture =
            Capture::new(Limits::default().keeping(Keep::Digest), spill).of_command(command);
        capture.push(log.as_bytes());
        capture.finish(0)
    };
    assert_eq!(reply_to("go test -v").output(), "[lines 1-200 omitted: 200 passing tests]\nPASS\n");
    assert_eq!(reply_to("cat test.log").to_string(), log);
}
