//! Recordings of real programs (`.raw`), against what tmux shows for them at 120x40 (`.txt`).

use std::fs;
use std::path::Path;

use super::clean_as;
use crate::term::Newline;

/// The recordings in which a person deleted text or paged through it. The others lose only progress
/// frames.
const EDITED: [&str; 5] = ["gdb-readline", "less-inline", "node-repl", "python-repl", "vim-edit"];

/// Expands tabs and trims trailing blanks, as tmux does.
fn as_tmux_shows(text: &[u8]) -> String {
    let mut shown = String::new();
    for line in String::from_utf8_lossy(text).lines() {
        let mut expanded = String::new();
        for piece in line.trim_end().split_inclusive('\t') {
            expanded.push_str(piece.trim_end_matches('\t'));
            if piece.ends_with('\t') {
                expanded.push_str(&" ".repeat(8 - expanded.chars().count() % 8));
            }
        }
        shown.push_str(&expanded);
        shown.push('\n');
    }
    shown.trim_end().to_owned()
}

#[test]
fn every_recording_reads_as_it_does_in_tmux() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings");
    let mut compared = 0;
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "raw") {
            continue;
        }
        let raw = fs::read(&path).unwrap();
        let expected = as_tmux_shows(&fs::read(path.with_extension("txt")).unwrap());
        for newline in [Newline::Bare, Newline::Translated] {
            let (text, losses) = clean_as(newline, &raw);
            let is_edited = EDITED.iter().any(|name| path.file_stem().unwrap() == *name);
            assert_eq!(losses.is_certain(), is_edited, "{path:?}, {newline:?}");
            assert_eq!(as_tmux_shows(&text), expected, "{path:?}, {newline:?}");
        }
        compared += 1;
    }
    assert!(compared >= 12);
}
