//! A marker, a note or a cut never gets into a user's file through tailcap.

use std::fs;

use super::{Guarded, MARKER, random};
use crate::support::{Run, seq};

#[test]
fn a_marker_may_be_searched_for_but_not_written() {
    let world = Guarded::new();
    world.write("f", format!("key={MARKER}\n"));
    for script in [
        r"sed -i 's/key=.*/key=\[masked:GITHUB_TOKEN\]/' f",
        r"sed -i 's/\[masked:A\]/\[masked:A\]/' f",
        r"sed -i '/key/a [masked:URL.part]' f",
        r"echo \[masked:URL\.part\] >f",
        "grep -c '[masked:A]' f; echo '[masked:A]' >f",
        "rg key -r '[masked:A]' f >g",
        "grep -v x >f <<END\n[masked:A]\nEND",
        "grep x $(echo '[masked:A]' >f)",
    ] {
        world.c(script).fails(125, "is a marker");
    }
    for script in [
        "grep -cF '[masked:GITHUB_TOKEN]' f",
        r#"cd . && eval 'grep -c "\[masked:GITHUB_TOKEN\]" f' </dev/null"#,
        r"sed -n '/\[masked:GITHUB_TOKEN\]/=' f",
    ] {
        world.c(script).is(0, "1\n");
    }
    world.tailcap(&["run", "--mask=env", "--", "grep", "-cF", MARKER, "f"]).is(0, "1\n");
    world.c(r#"sed -i "s|\[masked:GITHUB_TOKEN\]|$GITHUB_TOKEN|" f"#).is(0, "");
    assert_eq!(fs::read_to_string(world.path("work/f")).unwrap(), format!("key={}\n", world.token));
}

#[test]
fn no_note_offers_a_variable_for_a_part_of_its_value() {
    let (world, password) = (Guarded::new(), random(16));
    world.write("settings", format!("password: {password}\n"));
    let mut call = world.command(&["--mask=env", "-c", "cat settings"]);
    let ran = call.env("DATABASE_URL", format!("postgres://app:{password}@db/shop")).ran();
    assert!(
        !ran.says(0, "password: [masked:DATABASE_URL.part]\n")
            .says(0, "edit around")
            .text
            .contains('$')
    );
}

#[test]
fn a_nested_tool_gives_a_file_or_a_program_the_real_whole_text() {
    let world = Guarded::new();
    world.configure("preset = 'agent'");
    let text = format!("KEY={}\r\n{}", world.token, seq(1, 5000));
    world.write("conf", &text);
    world.write("odd", b"\xef\xbb\xbfcaf\xe9 \x1b[1m\0 50%\r60%");
    let without_first = seq(1, 5000);
    let numbered = format!("conf:1: KEY={}\n", world.token);
    for (script, wanted) in [
        ("tailcap read conf | sed s/x/x/ >new", text.as_bytes()),
        ("tailcap read conf >new 2>&1", text.as_bytes()),
        ("echo \"$(tailcap read conf)\" >new", text.as_bytes()),
        ("tailcap filter <conf >new", text.as_bytes()),
        ("tailcap read conf --offset=2 >new", without_first.as_bytes()),
        ("tailcap read conf --offset=2 --limit=2 >new", b"1\n2\n"),
        ("tailcap grep '^[0-9]' conf | cut -d' ' -f2 >new", without_first.as_bytes()),
        ("tailcap grep KEY conf | tr -d '\\r' >new", numbered.as_bytes()),
        (
            "tailcap read odd | cmp - odd && tailcap filter <odd | cmp - odd && echo same >new",
            b"same\n",
        ),
    ] {
        for start in [&["-c"][..], &["session", "exec", "--start", "s"]] {
            world.write("new", "");
            assert_eq!(world.tailcap(&[start, &[script]].concat()).status, 0, "{script}");
            assert!(fs::read(world.path("work/new")).unwrap() == wanted, "{script}");
        }
    }
    world.tailcap(&["-c", "tailcap read conf"]).says(0, MARKER).says(0, "--offset=");
    world.tailcap(&["-c", "tailcap read conf | head -1"]).says(0, MARKER);
    world
        .tailcap(&["-c", "tailcap filter --mask=env --keep=head <conf >new; grep -c masked: new"])
        .says(0, "1\n");
}

#[test]
fn a_text_that_cannot_be_given_whole_and_real_is_refused() {
    let world = Guarded::new();
    world.write("conf", format!("KEY={}\n{}\n\x1b\n", world.token, "long ".repeat(200)));
    for script in [
        "tailcap grep long conf >new",
        "tailcap read conf --offset=3 >new",
        // The outer call would not mask what the inner one let through.
        "TAILCAP_MASK=env tailcap read conf --limit=1 | cat >new",
    ] {
        let ran = world.tailcap(&["-c", script]);
        assert!(ran.text.contains("nothing was written"), "{script}: {ran:?}");
        assert_eq!(fs::read(world.path("work/new")).unwrap(), b"");
    }
    // An agent's own shell is no outer call.
    for script in ["tailcap read conf | cat >new; true", "exec tailcap read conf >new"] {
        let mut shell = world.program("bash");
        shell.envs([
            ("GITHUB_TOKEN", world.token.as_str()),
            ("TAILCAP_MASK", "env"),
            ("CODEX_THREAD_ID", "1"),
        ]);
        assert!(
            shell.args(["-c", script]).ran().errors.contains("nothing was written"),
            "{script}"
        );
        assert_eq!(fs::read(world.path("work/new")).unwrap(), b"");
    }
}
