//! `--keep digest`: logs get smaller and lose no fact, and data is never hidden.

use serde_json::json;

use crate::labelled::{self, Record};
use crate::mcp_client::Client;
use crate::support::{Ran, Run, World, has, seq};

/// Prints 300 passing tests with one failure among them, as a test runner would.
const RUNNER: &str = "for n in $(seq 300); do
    [ $n = 150 ] && printf -- '--- FAIL: TestTax (0.00s)\\n    tax_test.go:9: got  19,\\twant 20\\n'
    echo \"--- PASS: TestCase$n (0.00s)\"
done; echo FAIL; exit 1";

const DIGEST: &str = "[lines 1-149 omitted: 149 passing tests]\n--- FAIL: TestTax (0.00s)\n    \
    tax_test.go:9: got  19,\twant 20\n[lines 152-302 omitted: 151 passing tests]\nFAIL\n";

fn world_with_runner() -> World {
    let world = World::new();
    world.write("run_tests.sh", RUNNER);
    world.bash("bash run_tests.sh >test.log");
    world
}

fn agent(world: &World, script: &str) -> Ran {
    world.tailcap(&["--preset=agent", "-c", script])
}

fn replies_to(set: &str, flags: &[&str]) -> Vec<(Record, String)> {
    let world = World::new();
    let shell = labelled::replaying_shell(&world.path("")).unwrap();
    let reply = |record: Record| {
        record.stage(&shell).unwrap();
        let call = ["--preset=agent", "--shell", shell.to_str().unwrap(), "-c", &record.command];
        let ran = world.tailcap(&[flags, &call].concat());
        assert_eq!(ran.status, i32::from(record.status), "{}: {}", record.name, ran.errors);
        (record, ran.text)
    };
    let replies: Vec<_> =
        labelled::load(&labelled::own_set(set)).unwrap().into_iter().map(reply).collect();
    assert!(replies.len() > 10);
    replies
}

fn assert_complete(set: &str, mean_bytes: usize) {
    let replies = replies_to(set, &[]);
    for (record, reply) in &replies {
        assert_eq!(record.missing_from(reply), [""; 0], "{}:\n{reply}", record.name);
        assert!(!record.name.ends_with("1000-pass") || reply.len() < 1024, "{reply}");
    }
    assert!(
        replies.iter().map(|(_, reply)| reply.len()).sum::<usize>() < mean_bytes * replies.len()
    );
}

#[test]
fn logs_of_everyday_tools_get_small_and_lose_no_fact() {
    assert_complete("everyday", 3500);
}

#[test]
fn logs_of_many_other_tools_lose_no_fact() {
    assert_complete("logs", 5000);
}

#[test]
fn hard_logs_and_long_ones_lose_no_fact() {
    assert_complete("hard", 8000);
    assert_complete("long", 8000);
}

#[test]
fn under_a_tight_cap_hard_logs_keep_most_facts() {
    let replies = replies_to("hard", &["--reply-max-bytes=4000"]);
    let lost = |(record, reply): &(Record, String)| {
        record.missing_from(reply).len() as f64 / record.want.len() as f64
    };
    assert!(replies.iter().map(lost).sum::<f64>() < 0.1 * replies.len() as f64);
}

#[test]
fn recorded_data_comes_back_byte_for_byte() {
    for (record, reply) in replies_to("data", &[]) {
        assert!(reply == record.output, "{}:\n{reply}", record.name);
    }
}

#[test]
fn what_was_asked_for_comes_back_byte_for_byte() {
    let world = world_with_runner();
    world.write(
        "errors.c",
        "if (error) return fail(\"error: cannot open\");  /* FAILED */\n".repeat(200),
    );
    world.write(
        "report",
        "for n in $(seq 200); do printf '%s\\tcheck_%s\\tFAILED\\t error: none\\n' $n $n; done",
    );
    for script in [
        "cat test.log",
        "cat test.log; exit 1",
        "cd . && tail -n 250 test.log 2>&1",
        "sed -n '2,$p' <test.log | nl",
        "awk 1 test.log",
        "ssh() { sh -c \"$4\"; }; ssh -p 22 box 'grep PASS test.log'",
        "docker() { shift 2; \"$@\"; }; docker exec web cat test.log",
        "bash run_tests.sh | grep PASS",
        "bash run_tests.sh 2>&1 | head -n 280",
        "bash run_tests.sh >out; cat out",
        "eval 'grep -n error errors.c' </dev/null && pwd -P >|cwd",
        "find . -name '*.c' -exec cat {} +",
        "while IFS= read -r line; do echo \"$line\"; done <test.log",
        "echo \"$(cat test.log)\"",
        "diff test.log errors.c",
        "diff -u errors.c test.log",
        "echo \"$(grep PASS test.log)\"",
        "gzip -c test.log | gzip -dc",
        "for n in $(seq 150); do echo \"host$n.example.org ... ok\"; done; echo '0 errors'",
        "seq -f 'customer %g owes nothing at all' 150 >rows; printf 'cat rows; exit 1' \
         >check_rows; sh check_rows",
        "bash report; echo 'ZeroDivisionError: division by zero'; exit 1",
        "bash report",
        "bash report; exit 3",
        "seq 200 | sed 's/.*/{\"level\":\"error\",\"message\":\"test & failed\"}/' >j; bash -c \
         'cat j'",
    ] {
        let ours = world.tailcap(&["--preset=agent", "--upstream=false", "-c", script]);
        let plain = world.bash(script);
        assert!(plain.text.len() > 2048 && ours == plain, "{script}\n{}", ours.text);
    }
}

#[test]
fn the_digest_is_the_same_by_every_route() {
    let world = world_with_runner();
    let footer = "\n[Showing lines 150-151 and 303-303 of 303 (digest). Full output: ";
    let (_daemon, socket) = world.daemon(&[]);
    world.session(&["start", "s"]);
    for ran in [
        world.tailcap(&["--keep=digest", "-c", "bash run_tests.sh"]),
        world.tailcap(&["run", "--keep=digest", "--", "bash", "run_tests.sh"]),
        world.tailcap(&["--keep=digest", "--socket", &socket, "-c", "bash run_tests.sh"]),
        world.session(&["exec", "s", "bash run_tests.sh", "--preset=agent"]),
    ] {
        assert!(ran.text.starts_with(&format!("{DIGEST}{footer}")) && ran.status == 1, "{ran:?}");
        assert_eq!(ran.full_output(), world.bash("cat test.log").text.as_bytes());
    }
    world
        .command(&["filter", "--keep=digest"])
        .fed(world.bash("cat test.log").text)
        .says(0, DIGEST);
    let over_mcp = Client::start(&world, "any", &["--preset=agent"]).bash("bash run_tests.sh");
    assert!(over_mcp.starts_with(DIGEST) && over_mcp.contains("[Exit status 1.]"), "{over_mcp}");
    world
        .session(&["exec", "s", "cat test.log", "--keep=digest"])
        .is(0, &world.bash("cat test.log").text);
}

#[test]
fn a_failure_is_shown_although_the_status_hides_it() {
    agent(&world_with_runner(), "bash run_tests.sh; echo exit=$?")
        .says(0, &format!("{DIGEST}exit=1\n"));
}

#[test]
fn one_line_of_trouble_among_passing_tests_is_never_lost() {
    let world = World::new();
    let troubles = [
        "error: boom",
        "checking database... ERROR: connection refused",
        "Downloading model.bin failed: HTTP 404",
        " ---> System.IO.IOException: disk full",
        "bash: line 3: foo: command not found",
        "npm ERR! code E404",
        "cp: cannot stat x: No such file or directory",
        "warning: x is deprecated",
    ];
    for (trouble, (count, status)) in
        troubles.into_iter().zip([(200, 1), (30_000, 1), (3000, 0)].into_iter().cycle())
    {
        let passes = format!("seq -f 'test t%g ... ok' {count}");
        let ran = agent(
            &world,
            &format!("{passes}; echo '{trouble}'; {passes}; echo '{count} passed'; exit {status}"),
        );
        assert!(ran.says(status, &format!("\n{trouble}\n")).text.len() < 600, "{ran:?}");
    }
    agent(&world, "(seq 5000; echo 'error: boom'; seq 5000) | cut -b1-; exit 1")
        .says(1, "\nerror: boom\n");
}

#[test]
fn each_name_to_mend_gets_a_line() {
    let world = World::new();
    world.write(
        "build.sh",
        "for n in {a..t}{x,y}; do printf \"w.c:1:2: error: '%s' undeclared\\n%80s\\n\" $n ^; done; \
         exit 1",
    );
    assert_eq!(agent(&world, "bash build.sh").text.matches("undeclared").count(), 40);
}

#[test]
fn a_listing_beside_a_build_is_kept_and_the_noise_is_not() {
    agent(&world_with_runner(), "ls; bash run_tests.sh")
        .says(1, "run_tests.sh\ntest.log\n[lines 3-151 omitted: 149 passing");
}

#[test]
fn json_gives_the_ranges() {
    let reply =
        world_with_runner().tailcap(&["--json", "--keep=digest", "-c", "bash run_tests.sh"]).json();
    assert_eq!(
        (&reply["limit"], &reply["ranges"]),
        (&json!("digest"), &json!([[150, 151], [303, 303]]))
    );
    assert_eq!(reply["output"], DIGEST);
}

#[test]
fn a_spill_file_is_always_data() {
    let world = world_with_runner();
    let (path, log) = (
        agent(&world, "bash run_tests.sh").after("Full output: ").to_owned(),
        world.bash("cat test.log"),
    );
    world.write("make_test.sh", "cat \"$1\"; exit 1");
    agent(&world, &format!("bash make_test.sh {path}")).is(1, &log.text);
    agent(&world, &format!("tailcap read {path}")).is(0, &log.text);
}

#[test]
fn long_data_shows_its_start_and_each_hint_gives_the_next_part() {
    let world = World::new();
    let ran = agent(&world, "seq 5000");
    assert!(
        ran.text.starts_with(&seq(1, 1500)) && ran.output().ends_with(&seq(4800, 5000)),
        "{ran:?}"
    );
    let first_hidden =
        ran.text.lines().take_while(|line| !line.starts_with('[')).count() as u32 + 1;
    assert!(
        agent(&world, ran.after("Next part: "))
            .text
            .starts_with(&seq(first_hidden, first_hidden + 1000))
    );
}

#[test]
fn no_hint_leads_past_what_was_saved() {
    let world = World::new();
    let has_hint = |most| {
        world
            .tailcap(&["--keep=digest", "--spill-max", most, "-c", "seq 100000"])
            .text
            .contains("Next part")
    };
    assert_eq!([has_hint("1000"), has_hint("100KB")], [false, true]);
}

#[test]
fn one_long_line_of_data_gets_the_room_of_many() {
    let ran = agent(&World::new(), "seq -s, 40000");
    assert!(
        ran.text.starts_with("1,2,3,") && (10_000..17_000).contains(&ran.text.len()),
        "{ran:?}"
    );
}

#[test]
fn a_run_of_files_shows_every_header_or_says_that_it_does_not() {
    let world = World::new();
    world.bash("seq 100 | tee f{1..2000} >/dev/null");
    let ran = agent(&world, "for f in f{1..400}; do echo \"=== $f ===\"; cat $f; done");
    assert!(
        (1..=400).all(|n| ran.text.contains(&format!("=== f{n} ===\n")))
            && !ran.text.contains("room")
    );
    agent(&world, "head f*").says(0, "[There is room for the header lines of only the first ");
}

#[test]
fn a_long_diff_names_every_file_and_a_long_history_starts_with_the_newest_commit() {
    if !has("git") {
        return;
    }
    let world = World::new();
    let commit = "git -c user.name=a -c user.email=a@example.org commit -q";
    world.bash(&format!(
        "git init -q; seq 900 | tee f{{1..9}}; git add .; {commit} -m old; sed -i s/$/x/ f?; \
         {commit} -am new"
    ));
    let ran = agent(&world, "git log -p -1");
    assert!(ran.text.starts_with("commit ") && ran.text.len() < 17_000, "{ran:?}");
    (1..=9).for_each(|n| _ = ran.says(0, &format!("\ndiff --git a/f{n} b/f{n}\n")));
}

#[test]
fn unrecognised_output_of_a_failure_shows_mostly_its_end() {
    let world = World::new();
    world.write("job", "seq 30000; exit 4");
    let ran = agent(&world, "bash job");
    assert!(ran.status == 4 && ran.output().ends_with(&seq(29_000, 30_000)), "{ran:?}");
}

#[test]
fn a_running_server_shows_its_first_lines_and_its_first_error() {
    let world = World::with_session();
    let requests = "seq -f '12:00:00 INFO request %g served' 3000";
    let error = "12:00:01 ERROR database is not reachable";
    world.write(
        "serve",
        format!(
            "echo listening on 8080; {requests}; echo {error}; {requests}; echo idle; sleep 600"
        ),
    );
    let ran = world.session(&["exec", "s", "bash serve", "--until=idle", "--keep=digest"]);
    assert!(ran.text.starts_with("listening on 8080\n") && ran.text.len() < 3000, "{ran:?}");
    ran.says(75, &format!("\n{error}\n")).says(75, "\nidle\n");
}

#[test]
fn memory_does_not_grow_with_templates_or_with_one_endless_line() {
    let world = World::new();
    let words = "seq 1000000 | tr 0-9 a-j";
    for producer in [
        format!("{words} | sed 's/.*/a.c:1:1: error: & is &/'"),
        format!("{words} | tr -d '\\n'; head -c 40M /dev/zero | tr '\\0' x"),
    ] {
        world.write("build.sh", format!("{producer}; exit 2"));
        // The limit is on data, and leaves room for the stacks of two threads.
        let ran = world.bash("ulimit -d 30000; tailcap --preset=agent -c 'bash build.sh'");
        assert!(
            ran.status == 2 && ran.output().len() <= 51_200 && ran.footer().contains("(digest"),
            "{ran:?}"
        );
    }
}

#[test]
fn stats_show_what_digests_saved_and_how_often_one_was_not_enough() {
    let world = world_with_runner();
    world.tailcap(&["stats"]).is(0, "Nothing has been recorded yet.\n");
    let plain = world.c("bash run_tests.sh");
    world.tailcap(&["stats"]).says(0, "No digest has been recorded yet.");
    let digests = [(); 4].map(|()| agent(&world, "bash run_tests.sh"));
    let path = |index: usize| digests[index].after("Full output: ");
    agent(&world, &format!("grep -c PASS {}", path(0)));
    world.tailcap(&["read", path(0)]);
    Client::start(&world, "any", &[]).call("read", json!({ "path": path(2) }), false);
    let saved = 4 * (plain.text.len() - digests[0].text.len());
    let counts = json!({ "replies": 4, "bytes_saved": saved, "followed_up": 2 });
    assert_eq!(world.tailcap(&["stats", "--json"]).json()["digest"], counts);
    world.tailcap(&["stats"]).says(0, "4 digests saved ").says(0, "After 2 of them (50%)");
}
