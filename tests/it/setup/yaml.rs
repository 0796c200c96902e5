//! goose's settings, which are YAML.

use std::fs;

use super::{GOOSE, Settings};
use crate::support::World;

const ENTRY: &str = r#"tailcap:
  cmd: "BIN/tailcap"
  args: ["mcp", "--host", "goose"]
  type: "stdio"
  enabled: true
  name: "tailcap"
  description: "A shell with bounded output"
"#;

/// Puts a line above the rest, so that an undo cannot just bring back the backup.
fn edit_later(world: &World) {
    let text = fs::read_to_string(world.home(GOOSE)).unwrap();
    let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    world.put(GOOSE, &format!("{mark}# later\n{}", &text[mark.len()..]));
}

#[test]
fn every_line_is_kept_and_the_entry_is_laid_out_like_its_neighbours() {
    for (before, indent, after) in [
        ("", 2, "extensions:\n@"),
        ("# only a comment\n", 2, "# only a comment\nextensions:\n@"),
        (
            "---\nGOOSE_MODE: auto # é 語\n...\n",
            2,
            "---\nGOOSE_MODE: auto # é 語\nextensions:\n@...\n",
        ),
        ("extensions: {} # none\nb: 1\n", 2, "extensions: # none\n@b: 1\n"),
        (
            "'extensions':\n    a: &a\n        args:\n        - x\n\n# about b\nb: *a\n",
            4,
            "'extensions':\n    a: &a\n        args:\n        - x\n@\n# about b\nb: *a\n",
        ),
        (
            "extensions:\n  a: |\n    é\n    # text\n",
            2,
            "extensions:\n  a: |\n    é\n    # text\n@",
        ),
        (
            "\u{feff}extensions:\r\n  a: \"b\" # c\r\nd: 1\r\n",
            2,
            "\u{feff}extensions:\r\n  a: \"b\" # c\r\n@d: 1\r\n",
        ),
    ] {
        let world = World::new();
        world.put(GOOSE, before);
        world.setup("goose --write").says(0, "Done");
        let newline = if before.contains('\r') { "\r\n" } else { "\n" };
        let entry: String =
            ENTRY.lines().map(|line| format!("{:indent$}{line}{newline}", "")).collect();
        assert_eq!(world.text(GOOSE), after.replace('@', &entry));
        world.setup("goose --write").says(0, "Nothing was changed");
        edit_later(&world);
        world.setup("goose --undo").says(0, "Done");
        assert_eq!(world.text(GOOSE).replace("# later\n", ""), before);
    }
}

#[test]
fn other_layouts_are_set_up_and_undone_exactly() {
    for before in [
        "a: 1",
        "---\n",
        "extensions:\n",
        "extensions:   # none yet\n  # old: {}\nb: 1\n",
        "extensions: null\n",
        "extensions: {a: {enabled: true}} # flow\n",
        "{\"extensions\": {}, \"b\": [1]}\n",
        "{}\n",
        "extensions:\n  tailcap:\n    cmd: mine # old\n    args:\n    - mcp\n    enabled: \
         false\n    name: Mine\n",
    ] {
        let world = World::new();
        world.put(GOOSE, before);
        world.setup("goose --write").says(0, "Done");
        let written = world.text(GOOSE);
        let mut comments = before.lines().filter_map(|line| Some(line.split_once('#')?.1));
        assert!(comments.all(|comment| written.contains(comment)), "{written}");
        world.tailcap(&["doctor"]).says(0, "goose via mcp");
        world.setup("goose --undo").says(0, "Done");
        assert_eq!(world.text(GOOSE), before);
    }
}

#[test]
fn undo_works_after_goose_has_rewritten_the_file() {
    let world = World::new();
    world.setup("goose --write").says(0, "Done");
    let binary = world.path("bin/tailcap");
    let entry = format!(
        "    cmd: {}\n    args:\n    - mcp\n    - --host\n    - goose\n    envs: {{}}\n",
        binary.display()
    );
    world.put(GOOSE, &format!("extensions:\n  tailcap:\n{entry}  b:\n    enabled: true\nc: 1\n"));
    world.setup("goose --undo").says(0, "Done");
    assert_eq!(world.text(GOOSE), "extensions:\n  b:\n    enabled: true\nc: 1\n");
}

#[test]
fn what_cannot_be_edited_is_refused_with_its_cause() {
    for (text, cause) in [
        ("a: [1\n", "line 2"),
        ("a: 1\rb: 2\r", "a carriage return alone"),
        ("- a\n", "does not hold an object"),
        ("a: 1\n---\nb: 2\n", "more than one document"),
        ("extensions: [a]\n", "`extensions` is not a mapping"),
        ("a: &a {}\nextensions: *a\n", "`extensions` is not a mapping"),
        (&"- ".repeat(5000), "nested more than"),
    ] {
        let world = World::new();
        world.put(GOOSE, text);
        world.setup("goose --write").fails(125, cause);
        assert_eq!(world.text(GOOSE), text);
    }
}
