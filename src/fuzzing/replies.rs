//! What must hold of every reply and every error, measured without the code that fits them.

use std::cell::RefCell;

use crate::capture::{Accumulator, Provenance};
use crate::command::CommandLine;
use crate::digest::causes::{CauseFinder, Rules};
use crate::failure::Failure;
use crate::output::notes::CommandNote;
use crate::output::{CapUnit, Context, Exit, Keep, Limits, Outcome, ReadAt, Reply, Saved, Spill};

const SPILL_PATH: &str = "/tmp/pi-output-3f9a1c0791f2774f.log";

struct MemorySpill<'a>(&'a RefCell<Vec<u8>>);

impl Spill for MemorySpill<'_> {
    fn append(&mut self, bytes: &[u8]) {
        self.0.borrow_mut().extend_from_slice(bytes);
    }

    fn saved(&self) -> Saved {
        Saved::Whole { path: SPILL_PATH.into() }
    }
}

impl ReadAt for MemorySpill<'_> {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> usize {
        self.0.borrow().as_slice().read_at(offset, buffer)
    }
}

/// Makes and checks the reply for a command that printed `pushes` and ended with `status`.
pub fn checked_reply(pushes: &[&[u8]], limits: &Limits, status: u8, raw: bool) -> Reply {
    let spilled = RefCell::default();
    let mut accumulator =
        Accumulator::new(limits.clone(), MemorySpill(&spilled)).keeping_escapes(raw);
    for push in pushes.iter() {
        accumulator.push(push);
    }
    let mut context = Context::of(Outcome::exited(Exit::Code(status)));
    let mut pointers = Vec::new();
    if status != 0 {
        context.add(CommandNote::ExitStatus(status));
        let mut finder = CauseFinder::new(Rules::built_in(), accumulator.hidden_on_failure(limits));
        for push in pushes.iter() {
            finder.feed(push);
        }
        pointers = finder.pointers();
    }
    let reply = if limits.keep == Keep::Digest {
        let command = CommandLine::of_script(["make", "./job", "cat x"][pushes.len() % 3]);
        let provenance = Provenance { command, ..Provenance::default() };
        accumulator.digest_with(limits, &context, &provenance, |spill| spill).0
    } else {
        accumulator.reply_with(limits, &context, &pointers)
    };
    assert_within(&reply, limits);
    assert_clean(&reply.to_string(), raw);
    assert_eq!(reply.outcome().status(), status);
    assert_true_to(&reply, &pushes.concat(), &spilled.borrow(), limits.keep);
    reply
}

/// Checks replies under `limits` for lines of several kinds, after success and after failure.
pub fn exercise(limits: &Limits) {
    let text = format!("error: first\n{}{}\n\u{0}last", "a line\n".repeat(20), "é".repeat(200));
    for status in [0, 1] {
        checked_reply(&[text.as_bytes()], limits, status, false);
    }
}

pub fn assert_within(reply: &Reply, limits: &Limits) {
    let output = reply.output();
    let text = reply.to_string();
    assert!(output.len() <= limits.max_bytes, "over the byte limit: {text:?}");
    assert!(output.lines().count() <= limits.max_lines, "over the line limit: {text:?}");
    assert!(text.len() - output.len() < 2048, "notes over 2KB: {text:?}");
    let failed = reply.outcome().status() != 0;
    for cap in limits.reply_caps.iter().filter(|cap| failed || !cap.only_on_failure) {
        match cap.unit {
            CapUnit::Bytes => assert!(text.len() <= cap.max, "over {cap:?}: {text:?}"),
            // Even a cap of no lines lets the footer through.
            CapUnit::Lines => {
                assert!(text.lines().count() <= cap.max.max(1), "over {cap:?}: {text:?}")
            }
        }
    }
}

pub fn assert_bounded(failure: Failure) {
    let message = failure.bounded().message;
    assert!(!message.is_empty() && message.len() < 2048, "{message:?}");
    assert_clean(&message, false);
}

fn assert_clean(text: &str, raw: bool) {
    assert!(!text.contains('\0') && (raw || !text.contains('\x1b')), "NUL or ESC: {text:?}");
}

fn assert_true_to(reply: &Reply, printed: &[u8], spilled: &[u8], keep: Keep) {
    let extent = reply.extent();
    let lines: Vec<_> = printed.split_inclusive(|byte| *byte == b'\n').collect();
    assert_eq!(extent.total_bytes, Some(printed.len() as u64));
    assert_eq!(extent.total_lines, Some(lines.len() as u64));
    if extent.spill_path.is_some() {
        assert!(spilled == printed, "the spill is not the output");
    }
    if reply.output().as_bytes() == printed {
        return;
    }
    assert_eq!(
        extent.spill_path.as_deref(),
        Some(SPILL_PATH),
        "a loss with no way back: {reply:?}"
    );
    let (Some(first), Some(last)) = (extent.first_line, extent.last_line) else {
        return assert!(reply.output().is_empty() && reply.is_truncated(), "{reply:?}");
    };
    let footer = reply.notes().last().expect("a loss has a footer");
    assert!(footer.ends_with(&format!("Full output: {SPILL_PATH}]")), "{footer}");
    if extent.digest_saved_bytes.is_some() {
        return assert_shows_its_ranges(reply, &lines);
    }
    assert!(
        if keep == Keep::Head { first == 1 } else { first == 1 || last == lines.len() as u64 },
        "{reply:?}"
    );
    let is_marked = [" clipped", " and ", "binary"].iter().any(|mark| footer.contains(mark));
    let named = lines[first as usize - 1..last as usize].concat();
    if let Ok(named) = str::from_utf8(&named)
        && !is_marked
        && !named.contains(['\0', '\x1b'])
    {
        assert_eq!(reply.output(), named, "not the lines that {footer} names");
    }
}

/// Without its gap markers, a digest is the lines that its ranges name.
fn assert_shows_its_ranges(reply: &Reply, lines: &[&[u8]]) {
    let ranges = reply.extent().ranges.iter().flatten();
    let named = ranges.flat_map(|[first, last]| &lines[*first as usize - 1..*last as usize]);
    let mut shown = reply.output().split_inclusive('\n');
    for line in named
        .filter_map(|line| str::from_utf8(line).ok())
        .filter(|line| !line.contains(['\0', '\x1b']))
    {
        let is_it = |shown: &str| shown == line || shown.contains("...");
        assert!(shown.any(is_it), "{line:?} is not in {reply:?}");
    }
}
