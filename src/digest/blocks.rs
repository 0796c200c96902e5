//! The failures and warnings of a log, each with the lines that belong to it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::causes::Rank;
use super::facts::{Facts, Kind, Mark};

/// How far a block can reach from its main line, in each direction.
const REACH: usize = 120;

/// How many members of one group get a line each.
pub const LISTED_ERRORS: usize = 40;
const LISTED_WARNINGS: usize = 6;

/// An error, a warning or another remarkable line, and the lines around it that are its own.
pub struct Block {
    /// The index of the main line.
    pub at: usize,
    pub kind: Kind,
    pub lines: Range<usize>,
    /// Whether `lines` starts with the name of the failed test that it reports on.
    pub has_header: bool,
    /// From 1 for the first block of its kind, down towards 0 for one of many that say the same.
    pub novelty: f32,
    /// Its main line is worth showing even if the block is a repeat, since it names another thing
    /// to mend.
    pub is_listed: bool,
}

impl Block {
    /// Whether an earlier block stands for this one. A warning is a repeat sooner than an error is.
    pub fn is_repeat(&self) -> bool {
        self.novelty < if self.kind == Kind::Warning { 0.8 } else { 0.5 }
    }
}

pub fn find(facts: &[Facts]) -> Vec<Block> {
    let mut blocks = Vec::<Block>::new();
    let mut header = None;
    for (at, line) in facts.iter().enumerate() {
        if ends_a_report(line) || header.is_some_and(|header| at - header > REACH) {
            header = None;
        }
        let is_remarkable = matches!(
            line.kind,
            Kind::Error(_) | Kind::Warning | Kind::Finding | Kind::Trouble | Kind::Skipped
        );
        if line.kind == Kind::Error(Rank::FailedTest) {
            header = Some(at);
        } else if !is_remarkable {
            continue;
        }
        let start = header.filter(|_| matches!(line.kind, Kind::Error(_)));
        // A failed test is known by its message, if its report has one.
        if line.kind.is_message() && start.is_some() {
            let of_header = blocks.iter().rev().take_while(|block| Some(block.at) >= start).count();
            if let Some(index) =
                blocks.len().checked_sub(of_header).filter(|it| Some(blocks[*it].at) == start)
            {
                blocks.remove(index);
            }
        }
        let lines = match start {
            Some(start) => start..end_of_report(facts, at),
            None => start_of_lead_in(facts, at)..end_of_continuation(facts, at),
        };
        blocks.push(Block {
            at,
            kind: line.kind,
            lines,
            has_header: start.is_some(),
            novelty: 1.0,
            is_listed: false,
        });
    }
    set_novelty(&mut blocks, facts);
    blocks
}

fn ends_a_report(line: &Facts) -> bool {
    line.is_after_gap
        || matches!(
            line.kind,
            Kind::Passed | Kind::Heading | Kind::Totals | Kind::Error(Rank::FailedTest)
        )
        || (matches!(line.kind, Kind::Progress | Kind::Skipped) && line.indent == 0)
}

fn end_of_report(facts: &[Facts], at: usize) -> usize {
    at + 1 + facts[at + 1..].iter().take(REACH).take_while(|line| !ends_a_report(line)).count()
}

/// The lines after a message belong to it while they are indented further, or are frames or quoted
/// code.
fn end_of_continuation(facts: &[Facts], at: usize) -> usize {
    let mut end = at + 1;
    let indent = facts[at].indent;
    for (index, line) in facts.iter().enumerate().skip(at + 1).take(REACH) {
        let belongs = match line.kind {
            _ if line.is_after_gap || index > end + 1 => break,
            Kind::Blank => continue,
            Kind::OwnFrame | Kind::ForeignFrame => true,
            Kind::Plain | Kind::Trouble | Kind::Finding => line.indent > indent,
            Kind::Error(_) | Kind::Warning => {
                line.indent > indent && facts[at].kind != Kind::Trouble
            }
            Kind::Passed
            | Kind::Progress
            | Kind::Skipped
            | Kind::Introduction
            | Kind::Totals
            | Kind::Heading => false,
        };
        if !belongs {
            break;
        }
        end = index + 1;
    }
    end
}

/// A traceback stands before its message: frames, each perhaps with a few lines of code under it.
fn start_of_lead_in(facts: &[Facts], at: usize) -> usize {
    let is_attached =
        |index: &usize| facts[*index].kind != Kind::Blank && !facts[index + 1].is_after_gap;
    if facts[at].mark == Mark::Caret {
        return (0..at)
            .rev()
            .take(8)
            .take_while(is_attached)
            .find(|it| facts[*it].kind == Kind::OwnFrame)
            .unwrap_or(at);
    }
    let introductions = (0..at)
        .rev()
        .take(REACH)
        .take_while(|it| is_attached(it) && facts[*it].kind == Kind::Introduction);
    if let Some(first) = introductions.last() {
        return first;
    }
    let mut start = at;
    for index in (at.saturating_sub(REACH)..at).rev().filter(|_| facts[at].kind.is_message()) {
        let line = &facts[index];
        if line.indent <= facts[at].indent || facts[index + 1].is_after_gap || index + 4 < start {
            // The line above the first frame is the traceback's title.
            return if start == index + 1 && start < at && line.kind == Kind::Plain {
                index
            } else {
                start
            };
        }
        if matches!(line.kind, Kind::OwnFrame | Kind::ForeignFrame) {
            start = index;
        }
    }
    start
}

#[derive(Default)]
struct Group {
    size: u32,
    /// How many of its members have been passed so far, and how many of those had a new wording.
    seen: u32,
    worded: u32,
}

/// Blocks that say the same thing form a group. The members of a small group are probably separate
/// faults, which each need their place shown. A large group is a cascade, and one member stands for
/// it.
fn set_novelty(blocks: &mut [Block], facts: &[Facts]) {
    let group = |block: &Block| {
        // The names of tests have nothing in common, so failed ones form one group and skipped ones
        // another.
        let by_kind = [Kind::Error(Rank::FailedTest), Kind::Skipped]
            .iter()
            .position(|kind| *kind == block.kind);
        by_kind.map_or(facts[block.at].template, |group| group as u32)
    };
    let mut groups = HashMap::<u32, Group>::new();
    for block in blocks.iter() {
        groups.entry(group(block)).or_default().size += 1;
    }
    let mut texts = HashSet::new();
    let mut wordings = HashSet::new();
    let mut reports = HashSet::new();
    for block in blocks {
        let Group { size, seen, worded } = groups.entry(group(block)).or_default();
        let is_copy = !texts.insert(facts[block.at].text);
        let earlier = *seen as f32;
        let most = if block.kind == Kind::Warning { LISTED_WARNINGS } else { LISTED_ERRORS };
        let is_new_wording = (*worded as usize) < most && wordings.insert(facts[block.at].wording);
        *worded += u32::from(is_new_wording);
        block.is_listed = (block.kind.is_message() || block.kind == Kind::Warning)
            && (is_new_wording || (*size as usize <= most && !is_copy));
        block.novelty = match *size {
            _ if *seen == 0 => 1.0,
            ..=6 => 0.85,
            7..=15 => 0.7 / (1.0 + earlier / 10.0),
            _ => 0.65 / (1.0 + earlier / 6.0),
        };
        let has_own_details =
            matches!(block.kind, Kind::Error(_)) && reports.insert(details(facts, block.at));
        if is_copy && !has_own_details {
            // Under another test's name, the same message is still another failure.
            block.novelty *=
                if block.has_header && block.lines.start < block.at { 0.7 } else { 0.25 };
        }
        *seen += 1;
    }
}

/// The texts of a message and of the next few lines, where its values or its place usually are.
fn details(facts: &[Facts], at: usize) -> Vec<u32> {
    let is_detail = |line: &&Facts| !line.kind.is_noise() && !line.is_routine && !line.is_after_gap;
    let later = facts[at + 1..]
        .iter()
        .take(6)
        .take_while(is_detail)
        .filter(|line| line.kind != Kind::Blank);
    [facts[at].text].into_iter().chain(later.take(3).map(|line| line.text)).collect()
}
