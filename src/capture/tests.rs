//! Examples and seeded properties of the accumulator and the fitted reply.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::Accumulator;
use crate::output::*;
use crate::text::*;

#[derive(Default)]
struct Memory(Option<Vec<u8>>);

impl Spill for Memory {
    fn append(&mut self, bytes: &[u8]) {
        self.0.get_or_insert_default().extend_from_slice(bytes);
    }

    fn saved(&self) -> Saved {
        Saved::Whole { path: "/log".into() }
    }
}

/// Asks for a reply after every push when `chunk` is small, so that each one is really scanned.
fn run(input: &[u8], chunk: usize, limits: &Limits) -> (Reply, Option<Vec<u8>>) {
    let mut accumulator = Accumulator::new(limits.clone(), Memory::default());
    for piece in input.chunks(chunk) {
        accumulator.push(piece);
        accumulator.total_lines();
    }
    (accumulator.reply(), accumulator.spill().0.clone())
}

fn reply(input: impl AsRef<[u8]>, limits: &Limits) -> Reply {
    run(input.as_ref(), 4096, limits).0
}

fn seq(last: u32) -> String {
    (1..=last).map(|n| format!("{n}\n")).collect()
}

fn footer(reply: &Reply) -> &str {
    reply.notes().last().map_or("", String::as_str)
}

#[test]
fn output_exactly_at_a_limit_is_whole_and_never_spilled() {
    for input in [seq(2000), "x".repeat(51_200), "x".repeat(51_199) + "\n", String::new()] {
        let (reply, spilled) = run(input.as_bytes(), 999, &Limits::default());
        assert_eq!((reply.to_string(), spilled), (input, None));
    }
}

#[test]
fn the_footer_names_the_limit_that_cut() {
    let limits = Limits::default();
    assert_eq!(
        footer(&reply(seq(2001), &limits)),
        "[Showing lines 2-2001 of 2001 (2000 line limit). Full output: /log]"
    );
    let wide = ("x".repeat(99) + "\n").repeat(4001);
    assert_eq!(
        footer(&reply(&wide, &limits)),
        "[Showing lines 3490-4001 of 4001 (50KB limit). Full output: /log]"
    );
    let capped = reply(&wide, &limits.with_reply_max_bytes(1000));
    assert_eq!(
        footer(&capped),
        "[Showing lines 3993-4001 of 4001 (1000B reply limit). Full output: /log]"
    );
}

#[test]
fn the_head_or_both_ends_can_be_kept() {
    let head = reply(seq(100), &Limits::new(2, 1000).keeping(Keep::Head));
    assert_eq!(
        head.to_string(),
        "1\n2\n\n[Showing lines 1-2 of 100 (2 line limit). Full output: /log]\n"
    );
    let both = reply(seq(100), &Limits::new(5, 1000).keeping(Keep::Both));
    assert_eq!(both.output(), "1\n2\n[... 96 lines omitted ...]\n99\n100\n");
    assert_eq!(
        footer(&both),
        "[Showing lines 1-2 and 99-100 of 100 (5 line limit). Full output: /log]"
    );
}

#[test]
fn giant_lines_hide_none_of_their_neighbours() {
    let giant = "x".repeat(500_000);
    for keep in [Keep::Tail, Keep::Head, Keep::Both] {
        let limits = Limits::default().keeping(keep);
        let one = reply(format!("warning\n{giant}\ndone\n"), &limits);
        assert!(one.output().starts_with("warning\nxxx") && one.output().ends_with("xxx\ndone\n"));
        assert!(one.output().contains(" of 500000 bytes clipped"));
        assert_eq!(
            footer(&one),
            "[Showing lines 1-3 of 3 (50KB limit; line 2 clipped). Full output: /log]"
        );
        let many = reply(format!("between\n{giant}\n").repeat(20), &limits);
        assert_eq!(many.output().matches("between\n").count(), 20);
    }
}

#[test]
fn a_clip_falls_between_characters() {
    for padding in 0..4 {
        let reply =
            reply("a".repeat(padding) + &"😀".repeat(20_000), &Limits::new(9, 51_200 + padding));
        assert!(reply.is_truncated() && !reply.output().contains('\u{FFFD}'));
    }
}

#[test]
fn a_replaced_byte_is_noted_and_kept() {
    let (reply, spilled) = run(b"caf\xe9\n", 1, &Limits::default());
    assert_eq!(reply.output(), "caf\u{FFFD}\n");
    assert_eq!(footer(&reply), "[Replaced 1 byte of NUL, ESC or invalid UTF-8. Full output: /log]");
    assert_eq!(spilled.as_deref(), Some(&b"caf\xe9\n"[..]));
}

#[test]
fn text_on_both_sides_of_binary_output_is_shown() {
    let blob = [&[0, 1, 2, 0xff].repeat(100)[..], b"\n"].concat().repeat(1000);
    let reply = reply([b"START\n", &blob[..], &[0; 100], b"END\n"].concat(), &Limits::default());
    assert!(reply.output().starts_with("START\n") && reply.output().ends_with("]END\n"), "{reply}");
    assert!(reply.output().len() < 300 && footer(&reply).contains("(binary output;"), "{reply}");
}

#[test]
fn binary_output_at_the_end_hides_not_the_text_just_before_it() {
    let blob = [&[0, 1, 2, 0xff].repeat(20)[..], b"\n"].concat().repeat(10);
    let reply = reply([seq(3000).as_bytes(), &blob].concat(), &Limits::default());
    assert!(
        reply.output().starts_with("1003\n")
            && reply.output().contains("\n3000\n[... 9 lines omitted")
    );
    assert!(
        footer(&reply).starts_with(
            "[Showing lines 1003-3000 and 3010-3010 of 3010 (2000 line limit; line 3010"
        )
    );
}

#[test]
fn the_line_limit_is_not_blamed_for_output_within_it() {
    let wide = "x".repeat(30_000) + "\n";
    let reply = reply(seq(999) + &wide + &wide + &seq(999), &Limits::default().keeping(Keep::Both));
    assert!(footer(&reply).contains("of 2000 (50KB limit)"), "{}", footer(&reply));
}

#[test]
fn under_a_tight_cap_notes_go_before_output_does() {
    let mut accumulator = Accumulator::new(Limits::default(), Memory::default());
    accumulator.push(seq(5000).as_bytes());
    let context = Context::with_notes([notes::CommandNote::FromClient("n".repeat(100))]);
    let reply = accumulator.reply_with(&Limits::default().with_reply_max_bytes(200), &context, &[]);
    assert_eq!(reply.notes().len(), 1);
    assert!(reply.output().ends_with("4999\n5000\n"));
}

#[test]
fn the_spill_gets_every_byte_and_floods_in_whole_blocks() {
    #[derive(Default)]
    struct Writes(Vec<Vec<u8>>);
    impl Spill for Writes {
        fn append(&mut self, bytes: &[u8]) {
            self.0.push(bytes.to_vec());
        }

        fn saved(&self) -> Saved {
            Saved::Whole { path: "/file".into() }
        }
    }
    let flood = seq(200_000).into_bytes();
    for len in [1000, 40_000, 131_072, 300_000] {
        let mut accumulator = Accumulator::new(Limits::default(), Writes::default());
        for push in flood.chunks(len) {
            accumulator.push(push);
        }
        assert!(accumulator.reply().output().ends_with("\n200000\n"));
        assert_eq!(accumulator.total_lines(), 200_000);
        let writes = &accumulator.spill().0;
        assert!(writes.concat() == flood, "pushes of {len}");
        assert!(
            writes.iter().rev().skip(1).all(|write| write.len() % (128 << 10) == 0),
            "pushes of {len}"
        );
    }
}

#[test]
fn a_report_from_elsewhere_is_held_to_the_limits() {
    let report = Report { output: seq(50), ..Report::default() };
    assert_eq!(Reply::received(report, &Limits::new(10, 1000), false).output(), "");
    let report = Report { output: "\0\x1b[2J".to_owned(), ..Report::default() };
    assert_eq!(Reply::received(report.clone(), &Limits::default(), false).output(), "␀␛[2J");
    assert_eq!(Reply::received(report, &Limits::default(), true).output(), "␀\x1b[2J");
}

fn any_output() -> impl Strategy<Value = Vec<u8>> {
    // A bare string as a strategy would be compiled again for every value.
    let matching =
        |pattern| prop::string::string_regex(pattern).unwrap().prop_map(String::into_bytes);
    let piece = prop_oneof![
        8 => matching("[a-z \t]{0,30}\n"),
        2 => matching("[é€😀x\r]{0,9}"),
        1 => (1..1500usize).prop_map(|len| "wé".repeat(len).into_bytes()),
        1 => prop::collection::vec(any::<u8>(), 0..120),
    ];
    prop::collection::vec(piece, 0..120).prop_map(|pieces| pieces.concat())
}

fn any_limits() -> impl Strategy<Value = Limits> {
    let keep = prop::sample::select(&[Keep::Tail, Keep::Head, Keep::Both][..]);
    let caps = (prop::option::of(0..1500usize), prop::option::of(1..30usize));
    (1..80usize, 1..3000usize, keep, caps).prop_map(|(lines, bytes, keep, (byte_cap, line_cap))| {
        let mut limits = Limits::new(lines, bytes).keeping(keep);
        limits.reply_caps.extend(byte_cap.map(|max| ReplyCap::new("host", CapUnit::Bytes, max)));
        limits.reply_caps.extend(line_cap.map(|max| ReplyCap::new("host", CapUnit::Lines, max)));
        limits
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(2), failure_persistence: None, cases: 400, ..Config::default() })]

    #[test]
    fn no_reply_exceeds_its_limits(input in any_output(), limits in any_limits()) {
        let reply = reply(&input, &limits);
        let text = reply.to_string();
        prop_assert!(reply.output().len() <= limits.max_bytes);
        prop_assert!(reply.output().lines().count() <= limits.max_lines);
        prop_assert!(text.len() <= limits.cap_left(CapUnit::Bytes, false));
        prop_assert!(text.lines().count() <= limits.cap_left(CapUnit::Lines, false));
        prop_assert!(!text.contains(['\0', '\x1b']));
        // The last resort of `Reply::checked` is for a cap that the footer alone is over.
        let is_roomy = limits.cap_left(CapUnit::Bytes, false) > 160;
        prop_assert!(!is_roomy || !reply.is_truncated() || footer(&reply).starts_with("[Showing"), "{}", text);
    }

    #[test]
    fn where_pushes_were_split_changes_nothing(input in any_output(), limits in any_limits(), chunk in 1..700usize) {
        prop_assert_eq!(run(&input, chunk, &limits), run(&input, usize::MAX, &limits));
    }

    #[test]
    fn the_lines_shown_are_the_footers_range_of_the_spill(input in any_output(), limits in any_limits()) {
        let (reply, spilled) = run(&input, 100, &limits);
        let Some(spilled) = spilled else {
            prop_assert_eq!(reply.to_string().into_bytes(), input);
            return Ok(());
        };
        prop_assert_eq!(&spilled, &input);
        let lines: Vec<_> = spilled.split_inclusive(|byte| *byte == b'\n').collect();
        prop_assert_eq!(reply.extent().total_lines, Some(lines.len() as u64));
        let Some((ranges, _)) = footer(&reply).strip_prefix("[Showing lines ").and_then(|rest| rest.split_once(" of ")) else {
            return Ok(());
        };
        let mut shown = reply.output().split_inclusive('\n').filter(|line| !line.ends_with("omitted ...]\n"));
        for (first, last) in ranges.split(" and ").filter_map(|range| range.split_once('-')) {
            for line in &lines[first.parse::<usize>()? - 1..last.parse()?] {
                let shown = shown.next().unwrap_or("a missing line");
                let is_marked = shown.contains("...") && footer(&reply).contains("clipped");
                prop_assert!(is_marked || shown == Text::of(line, false).string, "{}", shown);
            }
        }
        prop_assert_eq!(shown.next(), None);
    }
}
