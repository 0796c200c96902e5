//! Searching a failed command's output for the errors that its reply hides.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::accumulator::Accumulator;
use super::replay::Replay;
use crate::digest::causes::{CauseFinder, Rules};
use crate::output::{CapUnit, Limits, Pointer, ReadAt};

/// The search reads no further than this, so that the reply does not depend on the machine's speed.
const SEARCHED_BYTES: usize = 128 << 20;

const MOST_LEAD_IN: usize = 10;

pub fn find(accumulator: &mut Accumulator<impl Replay>, limits: &Limits) -> Vec<Pointer> {
    let hidden = accumulator.hidden_on_failure(limits);
    find_among(accumulator, hidden, limits)
}

pub fn find_among(
    accumulator: &mut Accumulator<impl Replay>,
    hidden: RangeInclusive<u64>,
    limits: &Limits,
) -> Vec<Pointer> {
    if hidden.is_empty() {
        return Vec::new();
    }
    let finder = CauseFinder::new(Rules::built_in(), hidden);
    match accumulator.unspilled() {
        Some(output) => find_in(&output, finder, limits),
        None => find_in(accumulator.spill_now(), finder, limits),
    }
}

fn find_in(output: &impl ReadAt, mut finder: CauseFinder, limits: &Limits) -> Vec<Pointer> {
    let mut searched = 0;
    output.replay(&mut |bytes| {
        finder.feed(bytes);
        searched += bytes.len();
        !finder.is_done() && searched < SEARCHED_BYTES
    });
    let mut pointers = finder.pointers();
    add_lead_ins(&mut pointers, output, limits);
    pointers
}

/// Works out how many lines before each error a `read` hint can include. They may fill at most a
/// third of a page, so that the page always reaches the error itself.
fn add_lead_ins(pointers: &mut [Pointer], output: &impl ReadAt, limits: &Limits) {
    let page_lines = limits.max_lines.min(limits.cap_left(CapUnit::Lines, true));
    let page_bytes = limits.max_bytes.min(limits.cap_left(CapUnit::Bytes, true));
    let most_lines = (page_lines / 3).min(MOST_LEAD_IN);
    let most_bytes = page_bytes as u64 / 3;
    let mut waiting = pointers.iter_mut().filter(|pointer| pointer.line > 1).peekable();
    let mut line = 1;
    let mut offset = 0;
    let mut starts = VecDeque::from([0]);
    output.replay(&mut |bytes| {
        for newline in memchr::memchr_iter(b'\n', bytes) {
            let start = offset + newline as u64 + 1;
            line += 1;
            if starts.len() > most_lines {
                starts.pop_front();
            }
            if let Some(pointer) = waiting.next_if(|pointer| pointer.line == line) {
                pointer.lead_in =
                    starts.iter().filter(|earlier| start - **earlier <= most_bytes).count() as u64;
            }
            starts.push_back(start);
        }
        offset += bytes.len() as u64;
        waiting.peek().is_some()
    });
}
