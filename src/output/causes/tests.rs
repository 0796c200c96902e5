//! The finder as a whole, on logs of real tools and on single lines.

use std::fs;
use std::path::Path;

use super::forms::{FORMS, QUOTED_SOURCE, WRAPPER};
use super::matcher::{KEY_BYTES, Pattern};
use super::{Cause, CauseFinder};

fn causes_of(log: impl AsRef<[u8]>) -> Vec<Cause> {
    let mut finder = CauseFinder::new(1..=u64::MAX);
    finder.feed(log.as_ref());
    finder.causes()
}

fn lines_of(log: impl AsRef<[u8]>) -> Vec<u64> {
    causes_of(log).iter().map(|cause| cause.line).collect()
}

#[test]
fn every_pattern_compiles_and_every_clue_is_long_enough() {
    let previous = FORMS.iter().filter_map(|form| form.previous);
    let patterns = FORMS.iter().map(|form| form.pattern).chain(previous);
    for pattern in patterns.chain([WRAPPER, QUOTED_SOURCE]) {
        assert!(Pattern::new(pattern).regex().is_some(), "{pattern}");
    }
    for clue in FORMS.iter().flat_map(|form| form.clues) {
        assert!(clue.len() >= KEY_BYTES, "{clue:?}");
    }
}

#[test]
fn the_root_cause_of_every_real_log_is_found() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/failing-logs");
    let index = fs::read_to_string(folder.join("index.tsv")).unwrap();
    for row in index.lines().skip(1) {
        let fields: Vec<_> = row.split('\t').collect();
        let (name, line) = (fields[0], fields[1].parse().unwrap());
        let log = fs::read(folder.join(format!("{name}.log"))).unwrap();
        assert!(
            lines_of(&log).contains(&line),
            "{name}: {:#?}",
            causes_of(&log)
        );
    }
}
