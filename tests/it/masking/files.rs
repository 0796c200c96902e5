//! `read`, `grep` and `find` show parts of files, and no part of a secret.

use serde_json::json;

use super::{Guarded, MARKER, random, token};
use crate::mcp_client::Client;
use crate::support::{Ran, Run, seq};

const KEY_MARKER: &str = "[masked:private-key]";

impl Guarded {
    #[track_caller]
    fn masked(&self, arguments: &[&str]) -> Ran {
        self.tailcap(&[arguments, &["--mask=env"]].concat())
    }

    /// Runs a call with `--mask=all`, and checks that `secret` did not get out.
    #[track_caller]
    fn hiding(&self, secret: &str, arguments: &[&str]) -> Ran {
        let ran = self.tailcap(&[arguments, &["--mask=all"]].concat());
        self.assert_hidden(secret, &format!("{}{}", ran.text, ran.errors));
        ran
    }
}

/// A private key with 30 lines of base64, and those lines.
pub fn private_key() -> (String, String) {
    let body: String = (0..30).map(|_| random(64) + "\n").collect();
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} {} KEY-----\n", "PRIVATE"));
    (format!("{begin}{body}{end}"), body)
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn each_tool_masks_with_a_note_and_a_count() {
    let world = Guarded::new();
    world.write("env", format!("a\nKEY={0} and {0}\n", world.token));
    world.write(&format!("d/{}.txt", world.token), "b\n");
    for (call, output, count) in [
        (&["read", "env", "-n"][..], format!("1\ta\n2\tKEY={MARKER} and {MARKER}\n"), 2),
        (&["grep", "KEY"], format!("env:2: KEY={MARKER} and {MARKER}\n"), 2),
        (&["grep", "^a", "-A1"], format!("env:1: a\nenv-2- KEY={MARKER} and {MARKER}\n"), 2),
        (&["grep", "^b$"], format!("d/{MARKER}.txt:1: b\n"), 1),
        (&["grep", "^b$", "-c"], format!("d/{MARKER}.txt:1\n"), 1),
        (&["find", "*.txt"], format!("d/{MARKER}.txt\n"), 1),
    ] {
        assert_eq!(world.masked(call).says(0, &format!("[Masked {count} secret")).output(), output);
        assert_eq!(world.masked(&[call, &["--json"]].concat()).json()["masked"], count);
    }
    assert_eq!(world.masked(&["read", "env", "--limit=1", "--json"]).json()["masked"], 0);
    world.command(&["read", "env"]).ran().says(0, &world.token);
}

#[test]
fn no_column_or_limit_shows_a_part_of_a_secret() {
    let (world, other) = (Guarded::new(), token());
    world.write("f", format!("first\né {} {other} end\n", world.token));
    for column in (1..88).step_by(3) {
        let column = format!("--column={column}");
        world.hiding(&other, &["read", "f", "--offset=2", &column]).says(0, "d\n");
        world.hiding(&other, &["read", "f", "--offset=2", &column, "--max-bytes=30"]);
    }
    let (mut ran, mut joined) = (
        world.hiding(&other, &["read", "f", "--offset=2", "--column=1", "--max-bytes=25"]),
        String::new(),
    );
    while ran.text.contains("Continue: ") {
        joined += ran.output().trim_end_matches('\n');
        let hinted: Vec<_> =
            ran.after("Continue: tailcap ").split(' ').chain(["--max-bytes=25"]).collect();
        ran = world.hiding(&other, &hinted);
    }
    assert_eq!(joined + ran.output(), format!("é {MARKER} [masked:github-token] end\n"));
}

#[test]
fn the_middle_of_a_private_key_is_masked_however_it_is_reached() {
    let (world, (key, body)) = (Guarded::new(), private_key());
    let part = &body.lines().nth(20).unwrap()[10..30];
    // The first file is small enough to be searched in one piece, and the others are not.
    for (lines, saved) in [(3, 0), (90_000, 0), (3, 1), (90_000, 2)] {
        let text = format!("{}{key}after\n", seq(1, lines));
        world.write(
            "f",
            [text.clone().into(), utf16(&text), text.replace('\n', "\r\n").into()][saved].clone(),
        );
        let (line, hiding) = (lines + 22, |call: &[&str]| world.hiding(&body, call));
        let offset = format!("--offset={line}");
        hiding(&["read", "f", &offset, "--limit=2"])
            .says(0, KEY_MARKER)
            .says(0, "[Masked 1 secret");
        hiding(&["read", "f", &offset, "--column=20"]).says(0, KEY_MARKER);
        hiding(&["read", "f", "--offset=-4"]).says(0, KEY_MARKER).says(0, "after");
        hiding(&["grep", part]).says(0, &format!("f:{line}: {KEY_MARKER}\n"));
        hiding(&["grep", part, "f", "-C3"]).says(0, "[Masked 1 secret");
        hiding(&["grep", "^after", "-B5"]).says(0, KEY_MARKER);
        hiding(&["grep", r"^\w{64}$", "--offset=17", "--limit=2"]).says(0, KEY_MARKER);
        hiding(&["grep", "-U", &format!(r"{part}.*\n.*\n")])
            .says(0, &format!("f:{}: {KEY_MARKER}\n", line + 1));
    }
}

#[test]
fn the_window_of_a_long_line_never_cuts_a_secret_open() {
    let (world, other) = (Guarded::new(), token());
    let line = |gap| {
        format!("{0} {1} {2}NEEDLE{2} {other} {0}\n", "-".repeat(900), world.token, ".".repeat(gap))
    };
    world.write("f", (195..260).map(line).collect::<String>());
    world.hiding(&other, &["grep", "NEEDLE"]).says(0, MARKER).says(0, "f:65: ...");
    world.hiding(&other, &["grep", "NEEDLE", "--max-bytes=480"]).says(0, "NEEDLE");
    for pattern in
        [&other[20..30], &format!("{}.*", &world.token[25..28]), r"\w{9} \.", r"\w{12} -"]
    {
        world.hiding(&other, &["grep", pattern]).says(0, "[masked:");
        world.hiding(&other, &["grep", pattern, "--max-bytes=60"]).says(0, "f:1: ");
    }
}

#[test]
fn a_secret_is_masked_in_every_encoding() {
    let world = Guarded::new();
    let text = format!("name\ncafé {}\n", world.token);
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    let appended = [seq(1, 3000).into_bytes(), utf16(&text)].concat();
    for saved in [
        utf16(&format!("\u{feff}{text}")),
        utf16(&text),
        latin1,
        text.replace('\n', "\r").into(),
        appended,
    ] {
        world.write("f", saved);
        for encoding in ["auto", "latin1", "utf-8"] {
            for call in [&["read", "f", "--offset=-2"][..], &["grep", "c.?a.?f", "f"]] {
                let ran = world.masked(&[call, &["--encoding", encoding]].concat());
                let letters = ran
                    .says(0, "[masked:GITHUB_TOKEN")
                    .text
                    .replace(|c: char| !c.is_ascii_graphic(), "");
                world.assert_hidden(&world.token, &letters);
            }
        }
    }
}

#[test]
fn notes_hints_and_errors_do_not_quote_a_secret() {
    let world = Guarded::new();
    let name = format!("{}{}", "n".repeat(90), world.token);
    world.write(&name, "x".repeat(60_000) + "\nend\n");
    world.write(&format!("{name}.bin"), b"\0\x01\x02\x03\0\0");
    world.masked(&["read", &name]).says(2, "Use --offset=1 --column=1");
    world.masked(&["read", &format!("{name}.bin")]).fails(2, MARKER);
    world.masked(&["read", &name[1..]]).fails(2, "Nearest");
    world.masked(&["grep", "x"]).says(0, "Read the file with --offset=1").says(0, "1 binary file");
    world.masked(&["grep", "end", ".", &name[1..]]).says(0, "Left out 1 path");
    world.masked(&["grep", "x", "--glob", &format!("[{name}")]).fails(2, MARKER);
    world.masked(&["find", &name[1..]]).says(1, "The nearest name");
}

#[test]
fn a_spill_file_that_was_written_without_masking_is_masked_when_read() {
    let world = Guarded::new();
    let ran = world.command(&["-c", "echo $GITHUB_TOKEN; seq 3000"]).ran();
    for call in [&["read", "--limit=1"][..], &["grep", "ghp_"]] {
        let shown = world.command(call).args([ran.after("Full output: "), "--preset=agent"]).ran();
        assert!(!shown.says(0, MARKER).text.contains(&world.token[4..12]));
    }
}

#[test]
fn mcp_and_the_socket_mask_too() {
    let (world, (key, body)) = (Guarded::new(), private_key());
    world.write("f", format!("{} end\n{key}", world.token));
    let (mut daemon, socket) = world.daemon(&[]);
    world.hiding(&body, &["read", "f", "--offset=9", "--socket", &socket]).says(0, KEY_MARKER);
    for route in [&[][..], &["--socket", &socket]] {
        let mut client = Client::of(world.command(&["mcp", "--mask=all"]).args(route), "any");
        for (tool, arguments, marker) in [
            ("read", json!({ "path": "f", "column": 31 }), "[masked:"),
            ("read", json!({ "path": "f", "offset": -5 }), KEY_MARKER),
            ("grep", json!({ "pattern": "end$" }), "[masked:"),
            ("grep", json!({ "pattern": "END", "before": 2 }), KEY_MARKER),
        ] {
            let text = client.call(tool, arguments, false);
            assert!(text.contains(marker), "{text}");
            [&body, &world.token].into_iter().for_each(|secret| world.assert_hidden(secret, &text));
        }
    }
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
}

#[test]
#[cfg(not(portable))]
fn a_confined_daemon_masks_forms_and_its_client_the_values_that_it_kept_back() {
    let (world, (key, body)) = (Guarded::new(), private_key());
    world.write("f", format!("{} end\n{key}", world.token));
    let (mut daemon, socket) = world.daemon(&["--confined"]);
    world.hiding(&body, &["read", "f", "--offset=9", "--socket", &socket]).says(0, KEY_MARKER);
    for call in [&["read", "f", "--column=20"][..], &["grep", "end$"]] {
        world.masked(&[call, &["--socket", &socket]].concat()).says(0, "[masked:secret] end\n");
    }
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
}
