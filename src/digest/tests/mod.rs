//! Whole digests of made-up logs, in which the kind of each line is known.

mod choosing;
mod properties;
mod redundant;
mod runs;

use regex::Regex;

use crate::capture::{Accumulator, Provenance};
use crate::command::CommandLine;
use crate::output::{ReadAt, *};

const TOOL: &str = "make test";
const SCRIPT: &str = "./ci.sh";
const UNKNOWN: &str = "./job";

#[derive(Default)]
struct Memory(Vec<u8>);

impl Spill for Memory {
    fn append(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn saved(&self) -> Saved {
        Saved::Whole { path: "/log".into() }
    }
}

impl ReadAt for Memory {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> usize {
        self.0.as_slice().read_at(offset, buffer)
    }
}

#[derive(Clone, Debug)]
struct Case {
    text: String,
    command: &'static str,
    status: u8,
    limits: Limits,
}

impl Case {
    fn of(text: String, command: &'static str, status: u8) -> Self {
        Self { text, command, status, limits: Limits::default().keeping(Keep::Digest) }
    }

    fn capped(mut self, bytes: usize) -> Self {
        self.limits.reply_caps.push(ReplyCap::new("host", CapUnit::Bytes, bytes));
        self
    }

    /// The digest's text, which is checked against the output.
    fn shown(&self) -> String {
        let reply = self.reply();
        check_against_output(&reply, &self.text);
        reply.output().to_owned()
    }

    fn reply(&self) -> Reply {
        self.reply_to_pushes_of(usize::MAX)
    }

    fn reply_to_pushes_of(&self, len: usize) -> Reply {
        let mut accumulator = Accumulator::new(self.limits.clone(), Memory::default());
        for piece in self.text.as_bytes().chunks(len) {
            accumulator.push(piece);
        }
        let context = Context::of(Outcome::exited(Exit::Code(self.status)));
        let provenance =
            Provenance { command: CommandLine::of_script(self.command), ..Provenance::default() };
        let reply = accumulator.digest_with(&self.limits, &context, &provenance, |spill| spill).0;
        assert!(!reply.is_truncated() || accumulator.spill().0 == self.text.as_bytes());
        reply
    }
}

fn passes(count: usize) -> String {
    (0..count).map(|n| format!("tests/test_shop.py::test_case_{n} PASSED\n")).collect()
}

/// A word that is different for each number, and has no digit.
fn word(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

#[track_caller]
fn assert_has(shown: &str, wanted: &str) {
    assert!(shown.contains(wanted), "{wanted}\nis not in\n{shown}");
}

/// Walks through a digest beside the output, and checks each line that it shows and each gap.
fn check_against_output(reply: &Reply, text: &str) {
    let gap = Regex::new(r"^\[lines? (\d+)(?:-(\d+))? omitted(.*)\]\n$").unwrap();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let mut shown = Vec::new();
    let mut next = 1;
    for line in reply.output().split_inclusive('\n') {
        let Some(found) = gap.captures(line) else {
            let original = lines[next - 1];
            let (start, end) = line
                .split_once("[...")
                .map_or((line, ""), |(start, rest)| (start, rest.split_once(']').unwrap().1));
            let is_clip = line != start && original.starts_with(start) && original.ends_with(end);
            assert!(line == original || is_clip, "{line}");
            shown.push(next as u64);
            next += 1;
            continue;
        };
        let last: usize = found.get(2).or(found.get(1)).unwrap().as_str().parse().unwrap();
        assert_eq!(found[1], next.to_string());
        let hidden = &lines[next - 1..last];
        assert!(line.len() <= hidden.concat().len(), "{line}");
        check_remark(&found[3], hidden, &lines, &shown);
        next = last + 1;
    }
    assert_eq!(next, lines.len() + 1);
    let ranges = reply.extent().ranges.iter().flatten().flat_map(|[first, last]| *first..=*last);
    assert_eq!(ranges.collect::<Vec<_>>(), shown);
}

/// Checks what a gap's marker says of the `hidden` lines.
fn check_remark(remark: &str, hidden: &[&str], lines: &[&str], shown: &[u64]) {
    if remark.contains("same as") || remark.contains("repeats of") {
        let digits = remark.split(|letter: char| !letter.is_ascii_digit());
        let mut numbers: Vec<usize> = digits.filter_map(|it| it.parse().ok()).collect();
        let times = if remark.contains("same as") { 1 } else { numbers.remove(0) };
        let original = numbers[0]..=numbers[numbers.len() - 1];
        assert!(shown.contains(&(numbers[0] as u64)), "{remark}");
        let original = lines[original.start() - 1..*original.end()].concat();
        assert_eq!(original.repeat(times).trim_end(), hidden.concat().trim_end(), "{remark}");
        return;
    }
    let holding = |part: &str| hidden.iter().filter(|line| line.contains(part)).count();
    let said = |noun: &str| -> usize {
        let counts = remark.split([':', ',']).filter(|claim| claim.contains(noun));
        counts.map(|it| it.split_whitespace().next().unwrap().parse::<usize>().unwrap()).sum()
    };
    // Other forms of line are counted too, so only logs that have these forms are checked.
    for (noun, form) in
        [("passing test", " PASSED"), ("warning", ": warning: "), ("error line", ": error: ")]
    {
        if !remark.is_empty() && lines.iter().any(|line| line.contains(form)) {
            assert_eq!(said(noun), holding(form), "{remark}");
        }
    }
}

#[test]
fn every_shape_compiles() {
    let source = include_str!("../shapes.rs");
    let patterns = Regex::new(r##"(?s)Pattern::new\(\s*(?:r#"(.*?)"#|r"(.*?)"),?\s*\);"##).unwrap();
    let found: Vec<_> = patterns.captures_iter(source).map(|it| it.extract::<1>().1[0]).collect();
    assert_eq!(found.len(), source.matches("pub static ").count());
    for pattern in found {
        assert!(super::pattern::Pattern::new(pattern).regex().is_some(), "{pattern}");
    }
    assert!(super::search::ERROR_WORDS.regex().is_some());
}
