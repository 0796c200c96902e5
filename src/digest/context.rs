//! Corrects the kinds of lines that can only be told from the lines around them.

use std::collections::HashMap;

use super::causes::Rank;
use super::facts::{Facts, Kind, Mark};
use super::passes;
use super::sample::Sample;
use crate::command::Source;

pub fn refine(facts: &mut [Facts], sample: &Sample, source: Source) {
    join_tagged_lines(facts, sample);
    mark_noisy_lists(facts);
    passes::mark(facts, sample, source);
    mark_routine(facts);
}

/// Some tools put a tag such as `[error]` on every line of a message, and those are not errors of
/// their own.
fn join_tagged_lines(facts: &mut [Facts], sample: &Sample) {
    let tag = |index: usize| sample.line(index).start.split(|byte| *byte == b' ').next();
    let mut message = None;
    for index in 0..facts.len() {
        let line = facts[index];
        match message.filter(|message| !line.is_after_gap && tag(*message) == tag(index)) {
            Some(message) if line.kind == Kind::Error(Rank::Log) => {
                facts[index] =
                    Facts { kind: Kind::Plain, indent: facts[message].indent + 1, ..line };
            }
            Some(_) if !line.kind.is_message() => {}
            Some(_) | None => message = line.kind.is_message().then_some(index),
        }
    }
}

fn mark_noisy_lists(facts: &mut [Facts]) {
    let mut is_in_list = false;
    for line in facts {
        is_in_list = line.mark == Mark::TitleOfNoise
            || (is_in_list && line.indent > 0 && !line.is_after_gap);
        if is_in_list {
            line.kind = Kind::Progress;
        }
    }
}

fn mark_routine(facts: &mut [Facts]) {
    const FEWEST: u32 = 12;
    let mut counts = HashMap::<u32, u32>::new();
    for line in facts.iter() {
        *counts.entry(line.template).or_default() += 1;
    }
    for line in facts {
        let is_plain = line.mark == Mark::LogEntry
            || (line.kind == Kind::Plain && line.indent == 0 && line.len > 24);
        line.is_routine = is_plain && counts[&line.template] >= FEWEST;
        if line.is_routine {
            line.kind = Kind::Plain;
        }
    }
}
