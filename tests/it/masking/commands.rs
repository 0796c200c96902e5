//! Every way in which the output of a one-shot command gets out.

use serde_json::json;

use super::{Guarded, MARKER, PART, random, token};
use crate::mcp_client::Client;
use crate::support::{Run, wait_until};

#[test]
fn a_secret_becomes_a_marker_and_one_note_explains_it() {
    let world = Guarded::new();
    world.c("echo a $GITHUB_TOKEN b; env | grep ^GITHUB_TOKEN; exit 3").is(
        3,
        &format!(
            "a {MARKER} b\nGITHUB_TOKEN={MARKER}\n\n[Masked 2 secrets: a marker is not the real \
             text, and must not be written back. Where it names a variable, $NAME gives a command \
             the value, as in $GITHUB_TOKEN.]\n"
        ),
    );
    world.c("echo $GITHUB_TOKEN >saved; wc -c <saved").is(0, "41\n");
    assert_eq!(
        world.tailcap(&["--mask=env", "--json", "-c", "set -x; echo $GITHUB_TOKEN"]).json()["masked"],
        2
    );
    assert_eq!(world.tailcap(&["--json", "-c", "true"]).json()["masked"], 0);
}

#[test]
fn a_secret_stays_masked_however_it_is_split_coloured_or_encoded() {
    let world = Guarded::new();
    for (script, marker) in [
        ("T=$GITHUB_TOKEN; printf ${T:0:9}; sleep .1; echo ${T:9}", MARKER),
        ("echo $GITHUB_TOKEN | grep --color=always -E '[0-9]'", MARKER),
        ("echo $GITHUB_TOKEN | base64", "[masked:GITHUB_TOKEN.encoded]"),
        (r"echo $GITHUB_TOKEN | sed 's/./&\x08&/g'", MARKER),
        ("printf ${GITHUB_TOKEN:0:12}", PART),
    ] {
        assert_eq!(world.c(script).output().trim_end(), marker, "{script}");
    }
    let wide = world.c("seq 3000; echo $GITHUB_TOKEN | iconv -t utf-16");
    let saved: Vec<_> = wide.full_output().into_iter().filter(|byte| *byte != 0).collect();
    assert!(saved.ends_with(b"[masked:GITHUB_TOKEN.encoded]\n"));
}

#[test]
fn spill_files_and_the_notes_that_quote_them_are_masked() {
    let world = Guarded::new();
    let ran = world.c("echo \"error: bad token $GITHUB_TOKEN\"; seq 5000; exit 1");
    assert!(ran.says(1, &format!("bad token {MARKER}")).full_output().ends_with(b"\n5000\n"));
    let long_line = world.c("for i in {1..9000}; do printf '%s,' $GITHUB_TOKEN; done");
    assert!(
        long_line.says(0, "Masked 9000 secrets").full_output()
            == format!("{MARKER},").repeat(9000).as_bytes()
    );
    world.c("cat /bin/ls; echo $GITHUB_TOKEN").says(0, "binary output");
}

#[test]
fn overwritten_text_and_its_unprocessed_copy_are_masked() {
    let (world, other) = (Guarded::new(), token());
    world.write("other", &other);
    let script =
        r#"printf '%s\rdone\n\e]0;%s\a\e[?1049h%s\e[?1049l' $(<other) $GITHUB_TOKEN $GITHUB_TOKEN"#;
    let ran = world.tailcap(&["--mask", "-c", script]);
    world.assert_hidden(&other, &ran.says(0, "as it was written").text);
}

#[test]
fn raw_output_run_and_filter_are_masked() {
    let world = Guarded::new();
    let coloured = r"printf '\e[1m%s\e[0m%s\r\n' ${GITHUB_TOKEN:0:7} ${GITHUB_TOKEN:7}";
    world
        .tailcap(&["--raw", "--mask=env", "-c", coloured])
        .says(0, &format!("\x1b[1m{MARKER}\x1b[0m\r\n"));
    world.tailcap(&["run", "--mask=env", "printenv", "GITHUB_TOKEN"]).says(0, MARKER);
    world.command(&["filter", "--mask=env"]).fed(&world.token).says(0, MARKER);
}

#[test]
fn a_live_log_is_masked_while_it_ends_in_the_middle_of_a_secret() {
    let world = Guarded::new();
    let script = "trap '' TERM; printf 'a %s' ${GITHUB_TOKEN:0:20}; touch begun; until [ -e go ]; \
                  do sleep .05; done";
    let running = world.command(&["--mask=env", "--host=pi", "-c", script]).start();
    world.wait_for_file("begun");
    // A TERM makes the live log start at once.
    crate::support::signal(&running, nix::sys::signal::Signal::SIGTERM);
    let log = || world.spill_files().first().and_then(|path| std::fs::read_to_string(path).ok());
    wait_until("the live log", || log().is_some_and(|text| text.starts_with(&format!("a {PART}"))));
    world.write("go", "");
    world.assert_hidden(&world.token, &crate::support::Ran::of(running).text);
}

#[test]
fn a_background_log_is_masked_and_its_reader_shows_no_secret_to_ps() {
    let (world, other) = (Guarded::new(), token());
    world.write("other", &other);
    let script = "T=$(<other); (printf ${T:0:15}; until [ -e go ]; do sleep .05; done; echo \
                  ${T:15} $GITHUB_TOKEN) &";
    let ran = world.tailcap(&["--mask", "-c", script]);
    let listed = world
        .bash("cat /proc/[0-9]*/cmdline 2>/dev/null | tr -cd '[:print:]'; [ -d /proc ] || ps axww");
    assert!(listed.text.contains("drainer") && !listed.text.contains(&world.token));
    world.write("go", "");
    let has_ended = |path: &_| {
        std::fs::read_to_string(path).is_ok_and(|log| log.ends_with(&format!(" {MARKER}\n")))
    };
    wait_until("the log", || world.spill_files().iter().any(has_ended));
    world.assert_hidden(&other, &ran.text);
}

#[test]
fn a_command_that_holds_a_marker_is_refused() {
    let world = Guarded::new();
    let script = format!("echo 'KEY={MARKER}' >.env");
    world.c(&script).fails(125, "is a marker and not the real text, so nothing was run");
    world.tailcap(&["run", "--mask", "touch", "[masked:github-token]"]).fails(125, "is a marker");
    assert_eq!(std::fs::read_dir(world.path("work")).unwrap().count(), 0);
    world.c("grep -cF '[masked:' /dev/null").is(1, "0\n");
    world.tailcap(&["-c", &script]).is(0, "");
}

#[test]
fn a_daemon_masks_with_its_callers_variables() {
    let world = Guarded::new();
    let (mut daemon, socket) = world.daemon(&[]);
    world
        .tailcap(&["--socket", &socket, "--mask=env", "-c", "echo $GITHUB_TOKEN; seq 5000"])
        .says(0, "Masked 1");
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
}

#[test]
fn mcp_masks_replies_and_errors_and_has_no_way_round() {
    let world = Guarded::new();
    let mut client = Client::of(&mut world.command(&["mcp", "--preset=agent"]), "test");
    assert!(client.bash("echo $GITHUB_TOKEN").starts_with(MARKER));
    assert!(
        client
            .call("bash", json!({ "command": "true", "cwd": world.token }), true)
            .contains(MARKER)
    );
    assert!(
        client
            .call("bash", json!({ "command": format!("echo {MARKER}") }), true)
            .contains("is a marker")
    );
    for (name, value) in [("mask", "off"), ("preset", "classic")] {
        let refusal =
            client.call("bash", json!({ "command": "echo $GITHUB_TOKEN", name: value }), true);
        world.assert_hidden(&world.token, &refusal);
    }
}

#[test]
fn all_masks_what_no_variable_holds() {
    let (world, other, password) = (Guarded::new(), token(), random(14));
    let text = format!("{other}\nurl=postgres://app:{password}@db/app\n");
    world.write(".env", &text);
    world.c("cat .env").is(0, &text);
    let ran = world.tailcap(&["--mask", "-c", "cat .env"]);
    assert_eq!(
        ran.output(),
        "[masked:github-token]\nurl=postgres://app:[masked:password]@db/app\n"
    );
}
