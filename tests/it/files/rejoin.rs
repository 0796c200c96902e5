//! Properties: under any limits, every reply fits and the hints alone lead to everything.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use super::{follow, joined};
use crate::support::World;

#[derive(Debug)]
struct Caps {
    lines: usize,
    bytes: usize,
    reply_lines: usize,
    reply_bytes: usize,
}

impl Caps {
    fn flags(&self) -> String {
        let Self { lines, bytes, reply_lines, reply_bytes } = self;
        format!(
            "--max-lines={lines} --max-bytes={bytes} --reply-max-lines={reply_lines} \
             --reply-max-bytes={reply_bytes}"
        )
    }

    fn hold(&self, reply: &Value) -> bool {
        let output = reply["output"].as_str().unwrap();
        let notes: Vec<_> =
            reply["notes"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        let (lines, note_bytes) =
            (output.lines().count(), notes.iter().map(|note| note.len() + 1).sum::<usize>());
        (lines <= self.lines && lines + notes.len() <= self.reply_lines)
            && (output.len() <= self.bytes && output.len() + note_bytes <= self.reply_bytes)
    }
}

fn caps() -> impl Strategy<Value = Caps> {
    (1..30usize, 60..900usize, 5..30usize, 240..900usize).prop_map(
        |(lines, bytes, reply_lines, reply_bytes)| Caps { lines, bytes, reply_lines, reply_bytes },
    )
}

fn text() -> impl Strategy<Value = String> {
    let line = prop_oneof![5 => "[ab \té😀]{0,20}(\n|\r\n)", 1 => "[ab \té😀]{100,600}\n"];
    (prop::collection::vec(line, 1..20), "[ab😀]{0,3}")
        .prop_map(|(lines, end)| lines.concat() + &end)
}

fn config() -> Config {
    let cases =
        std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(16);
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn pages_rejoin_to_the_file(text in text(), caps in caps(), limit in 1..40u32) {
        let world = World::new();
        world.write("a file", &text);
        let replies = follow(&world, "tailcap read 'a file'", &format!("{} --limit={limit}", caps.flags()));
        prop_assert!(replies.iter().all(|reply| caps.hold(reply)));
        prop_assert_eq!(joined(&replies), text);
    }

    #[test]
    fn pages_of_matches_show_each_match_once(text in text(), caps in caps(), context in 0..4u32) {
        let world = World::new();
        let text = text + "ab";
        world.write("f", &text);
        let replies = follow(&world, &format!("tailcap grep ab -C{context}"), &caps.flags());
        prop_assert!(replies.iter().all(|reply| caps.hold(reply)));
        let rows = joined(&replies);
        let shown: Vec<usize> = rows.lines().filter_map(|row| row.split(':').nth(1)?.parse().ok()).collect();
        let matching: Vec<_> = (1..).zip(text.lines()).filter(|(_, line)| line.contains("ab")).collect();
        prop_assert_eq!(shown, matching.iter().map(|(number, _)| *number).collect::<Vec<_>>());
    }
}
