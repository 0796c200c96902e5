//! What kind of line each line of a sample is.

use std::hash::{DefaultHasher, Hasher};

use super::causes::{self, Rank, Rules, fingerprint};
use super::facts::{Facts, Kind, Mark};
use super::sample::Sample;
use super::{context, shapes};
use crate::command::Source;

pub fn classify(rules: &Rules, sample: &Sample, source: Source) -> Vec<Facts> {
    let mut facts = Vec::with_capacity(sample.len());
    let lines = (0..sample.len()).map(|index| sample.line(index).start);
    let ranks = causes::rank_lines(rules, lines, |line| {
        facts.push(by_shape(line, !sample.follows_previous(facts.len())))
    });
    for (index, rank, fingerprint) in ranks {
        let line = &mut facts[index];
        // A test's name may say anything, and a count of failures is no failure of its own.
        let is_known_otherwise =
            line.kind == Kind::Passed || (line.kind == Kind::Totals && rank != Rank::Diagnostic);
        if !is_known_otherwise && !matches!(line.kind, Kind::Error(better) if better < rank) {
            line.kind = Kind::Error(rank);
            line.template = fingerprint as u32;
        }
    }
    context::refine(&mut facts, sample, source);
    facts
}

fn by_shape(line: &[u8], is_after_gap: bool) -> Facts {
    let text = line.trim_ascii();
    let len = line.len() as u16;
    let line = line.trim_ascii_end();
    let indent =
        line[..line.len() - text.len()].iter().map(|byte| if *byte == b'\t' { 4 } else { 1 }).sum();
    let indent = if indent == 0 { shapes::CONTINUATION.is_match(line).into() } else { indent };
    let kind = kind_by_shape(line);
    let mark = match kind {
        _ if text.starts_with(b"^") => Mark::Caret,
        Kind::Trouble | Kind::Totals if shapes::ALARM.is_match(line) => Mark::Alarm,
        Kind::Trouble if shapes::FAILED_STEP.is_match(line) => Mark::Alarm,
        Kind::Plain | Kind::Finding | Kind::Totals if shapes::LOG_ENTRY.is_match(line) => {
            Mark::LogEntry
        }
        Kind::Totals if shapes::VERDICT.is_match(line) => Mark::Verdict,
        Kind::Plain if text.ends_with(b":") && shapes::TITLE_OF_NOISE.is_match(line) => {
            Mark::TitleOfNoise
        }
        Kind::Blank
        | Kind::Passed
        | Kind::Progress
        | Kind::Skipped
        | Kind::Error(_)
        | Kind::Warning
        | Kind::Introduction
        | Kind::Totals
        | Kind::Heading
        | Kind::OwnFrame
        | Kind::ForeignFrame
        | Kind::Finding
        | Kind::Trouble
        | Kind::Plain => Mark::None,
    };
    let template = if kind == Kind::Warning { fingerprint(text) as u32 } else { template(text) };
    Facts {
        kind,
        indent,
        len,
        is_after_gap,
        mark,
        is_routine: false,
        template,
        wording: wording(text),
        text: hash(text),
    }
}

fn kind_by_shape(line: &[u8]) -> Kind {
    let shapes = [
        (&shapes::PROGRESS, Kind::Progress),
        (&shapes::PASSED, Kind::Passed),
        (&shapes::SKIPPED, Kind::Skipped),
        (&shapes::TOTALS, Kind::Totals),
        (&shapes::WARNING, Kind::Warning),
        (&shapes::INTRODUCTION, Kind::Introduction),
        (&shapes::HEADING, Kind::Heading),
        (&shapes::FRAME, Kind::OwnFrame),
        (&shapes::FINDING, Kind::Finding),
        (&shapes::DIFF, Kind::Finding),
        (&shapes::ALARM, Kind::Trouble),
        (&shapes::TROUBLE, Kind::Trouble),
    ];
    if line.is_empty() {
        return Kind::Blank;
    }
    match shapes.into_iter().find(|(shape, _)| shape.is_match(line)).map(|(_, kind)| kind) {
        Some(Kind::OwnFrame) if shapes::FOREIGN_FRAME.is_match(line) => Kind::ForeignFrame,
        Some(Kind::Progress) if shapes::FAILED_STEP.is_match(line) => Kind::Trouble,
        kind => kind.unwrap_or(Kind::Plain),
    }
}

fn hash(text: &[u8]) -> u32 {
    let mut hasher = DefaultHasher::new();
    hasher.write(text);
    hasher.finish() as u32
}

/// A hash of the line's plain words and punctuation. Any word with a digit in it, and any path or
/// identifier, counts as the same word.
fn template(text: &[u8]) -> u32 {
    hash_of_words(text, b"/_.\\")
}

/// Like [`template`], but identifiers count.
fn wording(text: &[u8]) -> u32 {
    hash_of_words(text, b"/\\")
}

/// All words that have a digit, or one of `separators` before their end, hash alike.
fn hash_of_words(text: &[u8], separators: &[u8]) -> u32 {
    let is_variable = |word: &[u8]| {
        let inner = &word[..word.len() - 1];
        word.iter().any(u8::is_ascii_digit) || inner.iter().any(|byte| separators.contains(byte))
    };
    let words = text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let bytes = words.flat_map(|word| if is_variable(word) { b"*" } else { word });
    // FNV-1a, which is quick for short input.
    bytes.fold(0x811c_9dc5, |hash: u32, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193))
}
