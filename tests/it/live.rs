//! Output that is printed while a command runs, under the preset and a host.

use std::io::Read;
use std::process::Child;

use crate::support::{Ran, Run, World, seq};

const TOKEN: &str = "f3Kq9-lighthouse-Zr81xW";

/// A command that stops at each `pause` until the test lets it go on.
struct Running<'a> {
    world: &'a World,
    child: Child,
    text: String,
}

impl<'a> Running<'a> {
    fn start(world: &'a World, flags: &[&str], script: &str) -> Self {
        world.write("pause", "until [ -e go ]; do sleep 0.02; done; rm go\n");
        let mut command = world.command(&["--preset", "agent"]);
        command.env("CLAUDECODE", "1").env("API_TOKEN", TOKEN).args(flags);
        let child = command.args(["-c", &script.replace("pause", "sh pause")]).start();
        Self { world, child, text: String::new() }
    }

    fn read_until(&mut self, part: &str) -> &str {
        let mut buffer = [0; 4096];
        while !self.text.contains(part) {
            let len = self.child.stdout.as_mut().unwrap().read(&mut buffer).unwrap();
            assert!(len > 0, "no `{part}` in {:?}", self.text);
            self.text += str::from_utf8(&buffer[..len]).unwrap();
        }
        &self.text
    }

    fn go_on(&self) {
        self.world.write("go", "");
    }

    /// All that was printed, without the notices that a slow machine may add.
    fn finish(self) -> Ran {
        self.go_on();
        let rest = Ran::of(self.child);
        let notice = regex::Regex::new(r"\[Still running after .*\]\n").unwrap();
        Ran { text: notice.replace_all(&(self.text + &rest.text), "").into_owned(), ..rest }
    }
}

#[test]
fn a_ready_line_and_a_prompt_arrive_early_masked_and_once() {
    let world = World::new();
    let script = "echo ready $API_TOKEN; pause; printf 'Name? '; pause; echo Ada; exit 3";
    let mut running = Running::start(&world, &[], script);
    running.read_until("ready [masked:API_TOKEN]\n");
    running.go_on();
    running.read_until("Name? ");
    let ran = running.finish();
    ran.says(3, "Ada\n\n[Masked 1 secret");
    assert_eq!((ran.text.matches("ready").count(), ran.text.matches("Showing").count()), (1, 0));
}

#[test]
fn pieces_and_reply_together_are_the_output_of_a_quick_command() {
    let world = World::new();
    let mut running = Running::start(&world, &[], "seq 3; pause; seq 4 2000");
    running.read_until("3\n");
    running.finish().is(0, &seq(1, 2000));
}

#[test]
fn passing_tests_are_left_out_and_the_footer_counts_what_came_early() {
    let world = World::new();
    let script = "for n in $(seq 400); do echo \"test t$n ... ok\"; done";
    world.write(
        "../bin/cargo",
        format!("{script}; echo listening; sh pause; {script}; echo 'error: boom'; exit 1"),
    );
    world.bash("chmod +x ../bin/cargo").is(0, "");
    let mut running = Running::start(&world, &[], "cargo test");
    let early = running.read_until("Live log: ");
    assert!(early.starts_with("[lines 1-400 omitted: 400 passing tests]\nlistening\n"), "{early}");
    let ran = running.finish();
    ran.says(1, "listening\n[lines 402-801 omitted: 400 passing tests]\nerror: boom\n\n");
    ran.says(1, "[Showing lines 401-401 and 802-802 of 802 (digest)");
    assert_eq!(ran.text.matches("omitted").count(), 2);
}

#[test]
fn what_had_no_room_early_is_in_the_reply_and_all_of_it_fits_the_cap() {
    let world = World::new();
    let mut running = Running::start(&world, &[], "seq 1000; pause; seq 1001 1005");
    assert!(running.read_until("1000\n").starts_with("[lines 1-992 not shown yet]\n993\n"));
    let rest = format!("[Going back to line 1.]\n{}[lines 993-1000 shown above]\n", seq(1, 992));
    running.finish().says(0, &format!("1000\n{rest}{}", seq(1001, 1005)));

    let mut running = Running::start(&world, &[], "seq 200; pause; seq 201 90000; false");
    running.read_until("200\n");
    let ran = running.finish();
    assert!((8500..=9500).contains(&ran.text.len()), "{}", ran.text.len());
    let numbers: Vec<u32> = ran.text.lines().filter_map(|line| line.parse().ok()).collect();
    assert!(numbers.is_sorted_by(|one, next| one < next));
    let listed = ran.footer().split(" of ").next().unwrap();
    let ranges = regex::Regex::new(r"(\d+)-(\d+)").unwrap();
    let claimed =
        ranges.captures_iter(listed).flat_map(|it| it[1].parse().unwrap()..=it[2].parse().unwrap());
    assert_eq!(claimed.collect::<Vec<u32>>(), numbers);
}

#[test]
fn a_redrawn_line_is_shown_again_as_it_ended() {
    let world = World::new();
    let mut running = Running::start(&world, &[], r"printf '10%%'; pause; printf '\r100%%\n'");
    running.read_until("10%");
    running.finish().says(0, "\n100%\n");
}

#[test]
fn it_works_through_a_daemon_and_is_off_without_the_preset() {
    let world = World::new();
    let (mut daemon, socket) = world.daemon(&[]);
    let mut running = Running::start(&world, &["--socket", &socket], "echo one; pause; echo two");
    running.read_until("one\n");
    running.finish().is(0, "one\ntwo\n");
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
    let mut running = Running::start(&world, &["--preset", "classic"], "echo one; pause");
    assert!(running.read_until("Live log").starts_with("[Still running after 5s"));
    running.finish().is(0, "one\n");
}
