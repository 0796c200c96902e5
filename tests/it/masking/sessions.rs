//! Masking in sessions.

use serde_json::json;

use super::files::private_key;
use super::{Guarded, MARKER, PART, random, token};
use crate::mcp_client::Client;
use crate::support::{Ran, Run, has, wait_until};

const EXPORTED: &str = "[masked:NEW_TOKEN]";
/// `$NEW_TOKEN` would not give this one back.
const NOT_HELD: &str = "[masked:NEW_TOKEN.elsewhere]";

impl Guarded {
    /// The session `s`, in a daemon that does not have the token.
    fn with_session(flags: &[&str]) -> Self {
        let world = Self::new();
        world.world.session(&["start", "first"]).says(0, "Started");
        world.session(&[&["start", "s"], flags].concat()).says(0, "Started");
        world
    }

    #[track_caller]
    fn session(&self, arguments: &[&str]) -> Ran {
        self.tailcap(&[&["session"], arguments].concat())
    }

    #[track_caller]
    fn exec(&self, command: &str) -> Ran {
        self.session(&["exec", "s", command])
    }

    /// Makes a call, and checks that `secret` did not get out either.
    #[track_caller]
    fn keeping(&self, secret: &str, arguments: &[&str]) -> Ran {
        let ran = self.session(arguments);
        self.assert_hidden(secret, &ran.text);
        ran
    }
}

#[test]
fn the_starters_secrets_stay_masked_in_every_way_out() {
    let world = Guarded::with_session(&["--mask=env", "--size=30x10"]);
    let reply = world.session(&["exec", "s", "echo $GITHUB_TOKEN", "--mask=off", "--json"]).json();
    assert_eq!((&reply["output"], &reply["masked"]), (&json!(format!("{MARKER}\n")), &json!(1)));
    let flood = world.exec("for i in {1..9000}; do echo $i $GITHUB_TOKEN; done");
    assert!(
        flood
            .says(0, "Masked 9000 secrets")
            .full_output()
            .starts_with(format!("1 {MARKER}\n").as_bytes())
    );
    world
        .session(&["log", "s", "--grep", "^7 "])
        .says(0, &format!("8: 7 {MARKER}\n\n[Masked 1 secret"));
    world.exec("clear; echo 0123456789012345678901234 $GITHUB_TOKEN end");
    let screen = world.session(&["screen", "s", "--json"]).json();
    assert_eq!(screen["output"], format!("0123456789012345678901234 {MARKER}\n end\n\ns$\n"));
    assert_eq!(screen["masked"], 1);
    world
        .exec("(until [ -e go ]; do sleep .01; done; echo $GITHUB_TOKEN; touch end; sleep 1000) &");
    world.write("go", "");
    world.wait_for_file("end");
    world
        .exec("true")
        .says(0, &format!("still unread: \"{MARKER}\\n\""))
        .says(0, "Masked 1 secret");
    world.session(&["start", "p", "--", "sh", "-c", "read a", &"x".repeat(40), &world.token]);
    world.session(&["list", "--mask=env"]).says(0, "[masked:").says(0, "Masked 1 secret");
    world.session(&["list", "--mask=env", "--json"]).says(0, "\"masked\":1");
}

#[test]
fn a_secret_is_masked_in_both_of_the_replies_that_it_is_split_over() {
    for raw in ["--raw=false", "--raw"] {
        let world = Guarded::with_session(&["--mask=env"]);
        let command = "printf %s ${GITHUB_TOKEN:0:20}; read -s; echo ${GITHUB_TOKEN:20} end";
        world.session(&["exec", "s", command, raw]).says(75, PART);
        world.session(&["send", "s", "--key", "Enter", raw]).says(0, " end");
        world.session(&["log", "s"]).says(0, PART);
    }
}

#[test]
fn masking_that_is_turned_on_late_covers_what_is_still_unread() {
    for (lines, flag) in
        [(1, "--raw=false"), (90_000, "--raw=false"), (200_000, "--spill-max=100KB")]
    {
        let world = Guarded::with_session(&[flag]);
        let command = format!(
            "until [ -e go ]; do sleep .01; done; printf '\\e[?1049h%s\\e[?1049l' $GITHUB_TOKEN; \
             echo $GITHUB_TOKEN; seq {lines}; echo $GITHUB_TOKEN; touch end; read"
        );
        world.session(&["exec", "s", &command, "--wait=0", flag]);
        world.write("go", "");
        world.wait_for_file("end");
        let ran = world.session(&["wait", "s", "--mask=env", flag]);
        ran.says(75, &format!("{lines}\n{MARKER}\n"));
        assert_eq!(
            ran.text.contains("could not be masked"),
            flag.contains("spill"),
            "{}",
            ran.footer()
        );
        world.session(&["log", "s", "--offset=-1"]).says(0, MARKER);
    }
}

#[test]
fn a_later_caller_adds_its_own_secrets_names_and_level() {
    let (world, [other, customer]) = (Guarded::new(), [random(30), random(30)]);
    world.command(&["session", "start", "s"]).env("CUSTOMER", &customer).ran();
    world.write("f", format!("{other} {customer} {}\n", token()));
    let call = ["session", "exec", "s", "cat f", "--mask-env=CUSTOMER"];
    world
        .command(&call)
        .env("NEW_TOKEN", &other)
        .ran()
        .says(0, &format!("{NOT_HELD} [masked:CUSTOMER] ghp_"));
    world.session(&["wait", "s", "--mask=all"]);
    let ran = world.session(&["exec", "s", "cat f", "--mask=env"]);
    ran.says(0, &format!("{NOT_HELD} [masked:CUSTOMER] [masked:github-token]\n"));
}

#[test]
fn an_exported_secret_is_masked_from_its_own_command_on() {
    for shell in ["bash", "zsh"].into_iter().filter(|shell| has(shell)) {
        let world = Guarded::with_session(&["--mask=env", "--shell", shell]);
        // The `echo` of zsh would take the backslash for an escape.
        let export = r#"export NEW_TOKEN=$(<key); printf '%s\n' "$NEW_TOKEN""#;
        let mut secrets = Vec::new();
        for (rest, status) in
            [("", 0), ("; seq 90000; printenv NEW_TOKEN", 0), ("; exit 3", 3), ("; cat", 75)]
        {
            let secret = format!("{}'\"$\\{}", random(15), random(15));
            world.write("key", &secret);
            world
                .keeping(&secret, &["exec", "s", &format!("{export}{rest}")])
                .says(status, EXPORTED);
            secrets.push(secret);
        }
        world.session(&["send", "s", "--key", "C-d"]);
        world.write("old", secrets.join("\n"));
        world.exec("unset NEW_TOKEN; cat old").says(0, &[NOT_HELD; 4].join("\n"));
        let typed = random(24);
        world
            .keeping(&typed, &["send", "s", &format!("export NEW_TOKEN={typed}\n")])
            .says(0, EXPORTED);
        world.keeping(&typed, &["screen", "s"]).says(0, EXPORTED);
        world.keeping(&typed, &["log", "s", "--offset=-9"]).says(0, EXPORTED);
    }
}

#[test]
fn the_history_hides_a_secret_that_was_printed_before_it_was_one() {
    let (world, secret) = (Guarded::with_session(&["--mask=env"]), random(30));
    world.write("key", format!("{secret}\n"));
    world.exec("cat key").is(0, &format!("{secret}\n"));
    world.exec("seq 90000");
    world.exec("export NEW_TOKEN=$(<key)");
    world.session(&["log", "s", "--limit=1"]).says(0, &format!("{EXPORTED}\n"));
    world.session(&["log", "s", "--grep", &secret]).is(0, "[No line matches.]\n");
}

#[test]
fn a_screen_hides_a_secret_whose_start_has_scrolled_away() {
    let (world, (key, body)) =
        (Guarded::with_session(&["--mask=all", "--size=30x4"]), private_key());
    let other = token();
    world.write("key", key);
    world.write("other", format!("{other}\n"));
    world.exec("cat other; echo; echo");
    world.keeping(&other, &["screen", "s"]).says(0, "[masked:github-token]\n");
    world.session(&["resize", "s", "80x4"]);
    world.exec("cat key");
    world.keeping(&body, &["screen", "s"]).says(0, "[masked:private-key]\n");
}

#[test]
fn a_marker_is_refused_wherever_it_would_be_run_or_typed() {
    let (world, command) =
        (Guarded::with_session(&["--mask=env"]), format!("echo {MARKER} >file\n"));
    for call in [
        &["exec", "s", &command][..],
        &["send", "s", &command],
        &["start", "t", "--mask=env", "--", "sh", "-c", &command],
        &["exec", "t", &command, "--start", "--mask=env"],
    ] {
        world.session(call).fails(125, "is a marker");
    }
    world.exec("ls").is(0, "");
    world.session(&["wait", "t"]).fails(125, "there is no session");
}

#[test]
fn no_argument_or_file_holds_an_exported_secret() {
    let (world, secret) = (Guarded::with_session(&["--mask=env"]), random(30));
    world.write("key", &secret);
    world.exec("export NEW_TOKEN=$(<key); rm key; exit");
    world.exec("echo ${#NEW_TOKEN}").says(0, "30\n");
    world.assert_hidden(&secret, &format!("{:?}", world.processes()));
    world.bash(&format!("grep -rl {secret} ..")).is(1, "");
}

#[test]
#[cfg(not(portable))]
fn a_sandboxed_session_masks_what_it_has_and_its_client_the_rest() {
    let (world, given) = (Guarded::new(), random(30));
    world.write("f", &world.token);
    let (mut daemon, socket) = world.daemon(&["--confined"]);
    let command = "export OWN_TOKEN=a1B$(echo $NEW_TOKEN | md5sum | head -c 30); echo $NEW_TOKEN \
                   $OWN_TOKEN; cat f";
    let call = [
        "session",
        "exec",
        "s",
        command,
        "--start",
        "--mask=env",
        "--env=NEW_TOKEN",
        "--socket",
        &socket,
    ];
    let ran = world.command(&call).env("NEW_TOKEN", &given).ran();
    ran.says(0, &format!("{EXPORTED} [masked:OWN_TOKEN]\n[masked:secret]\n"));
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
}

#[test]
fn sessions_and_jobs_are_masked_over_mcp() {
    let world = Guarded::new();
    world.world.session(&["start", "first"]);
    let mut client =
        Client::of(&mut world.command(&["mcp", "--preset=agent", "--reply-after=1"]), "test");
    let mut replies = vec![client.bash("echo $GITHUB_TOKEN; sleep 1000")];
    wait_until("the job's output", || {
        replies[0] += &client.session(json!({ "action": "wait", "name": "job-1" }));
        replies[0].contains(MARKER)
    });
    client.session(
        json!({ "action": "exec", "name": "s", "command": "echo $GITHUB_TOKEN; touch end" }),
    );
    world.wait_for_file("end");
    replies.extend(
        ["screen", "log"].map(|action| client.session(json!({ "action": action, "name": "s" }))),
    );
    for reply in replies {
        assert!(reply.contains(MARKER), "{reply}");
        world.assert_hidden(&world.token, &reply);
    }
    let refusal =
        client.call("session", json!({ "action": "exec", "name": "s", "command": MARKER }), true);
    assert!(refusal.contains("is a marker"), "{refusal}");
}

#[test]
fn a_variable_for_one_program_is_masked_however_soon_that_ends() {
    let world = Guarded::with_session(&["--mask=env"]);
    for value in ["LITERAL", "$(cat key)", "\"$(<key)\""] {
        let secret = random(24);
        world.write("key", format!("{secret}\n"));
        let command = format!("NEW_TOKEN={} printenv NEW_TOKEN", value.replace("LITERAL", &secret));
        world.keeping(&secret, &["exec", "s", &command]).says(0, NOT_HELD);
    }
}

#[test]
fn the_env_file_of_the_sessions_directory_is_masked_except_in_a_view_of_it() {
    let (world, secret) = (Guarded::with_session(&["--mask=env"]), random(24));
    world.write("api/.env", format!("API_TOKEN={secret}\n"));
    world.write("api/app.log", format!("API_TOKEN={secret}\n"));
    world.exec("cd api");
    world.keeping(&secret, &["exec", "s", "cat app.log"]).says(0, "=[masked:API_TOKEN.dotenv]");
    world.exec("cat .env").is(0, &format!("API_TOKEN={secret}\n"));
    world.keeping(&secret, &["exec", "s", "cat app.log"]).says(0, "=[masked:API_TOKEN.dotenv]");
}
