//! How much a reader needs each line of a log, from 0 to 1.
//!
//! A line gets the highest weight that anything gives it: the block that it is part of, its
//! nearness to the end or the start, or its own kind. The figures were chosen by trial on labelled
//! logs.

use std::collections::{HashMap, HashSet};

use super::blocks::{Block, LISTED_ERRORS};
use super::causes::Rank;
use super::emphasis::{ALWAYS_WORTH, Emphasis};
use super::facts::{Facts, Kind, Mark};

/// The weight of a line that names one more thing to mend. It stays above the bar even if the line
/// is long.
const LISTED: f32 = 1.1 * ALWAYS_WORTH;

pub fn of_lines(facts: &[Facts], blocks: &[Block], emphasis: &Emphasis) -> Vec<f32> {
    let mut weights = Weights { facts, of_line: vec![0.0; facts.len()] };
    for (block, weight) in blocks.iter().zip(block_weights(facts, blocks, emphasis)) {
        if weight > emphasis.threshold / 2.0 {
            weights.spread_over(block, weight);
        }
    }
    weights.favour_edge((0..facts.len()).rev(), 0.8, emphasis.end_half_life);
    // A run may go on to clean up after its last report of failure.
    if let Some(last) = facts.iter().rposition(|line| line.kind == Kind::Error(Rank::Consequence)) {
        weights.favour_edge((0..=last).rev(), 0.6, emphasis.end_half_life);
    }
    weights.favour_edge(0..facts.len(), emphasis.start, 300.0);
    weights.favour_totals();
    weights.favour_test_names();
    weights.close_small_gaps();
    weights.limit_warnings(blocks, emphasis);
    let is_listed = |block: &&Block| {
        block.is_listed && (block.kind != Kind::Warning || emphasis.warnings > 0.5)
    };
    for block in blocks.iter().filter(is_listed) {
        weights.raise(block.at, LISTED);
    }
    weights.of_line
}

fn block_weights(facts: &[Facts], blocks: &[Block], emphasis: &Emphasis) -> Vec<f32> {
    let is_explained = blocks.iter().any(|block| block.kind == Kind::Error(Rank::Diagnostic));
    let unless_explained = if is_explained { 0.6 } else { 1.0 };
    let base = |block: &Block| match block.kind {
        Kind::Error(Rank::Diagnostic) => 1.0,
        Kind::Error(Rank::FailedTest) => 0.85,
        Kind::Error(Rank::Runtime) => 0.85 * unless_explained,
        Kind::Error(Rank::Consequence) => 0.5,
        Kind::Error(Rank::Log) => 0.7 * unless_explained,
        Kind::Finding => 2.0 * emphasis.doubtful * unless_explained,
        Kind::Trouble if facts[block.at].mark == Mark::Alarm => 2.0 * emphasis.doubtful,
        Kind::Trouble => emphasis.doubtful * unless_explained,
        Kind::Warning if block.is_repeat() => emphasis.repeated_warnings,
        Kind::Warning => emphasis.warnings,
        Kind::Skipped => 0.7 * emphasis.warnings,
        Kind::Blank
        | Kind::Passed
        | Kind::Progress
        | Kind::Introduction
        | Kind::Totals
        | Kind::Heading
        | Kind::OwnFrame
        | Kind::ForeignFrame
        | Kind::Plain => 0.0,
    };
    let mut weights: Vec<_> = blocks.iter().map(|block| base(block) * block.novelty).collect();
    // Among many different errors, the first is the likely cause, and the last is what ended the
    // run.
    let mut by_kind = HashMap::<_, Vec<usize>>::new();
    for (index, block) in blocks.iter().enumerate().filter(|(_, block)| block.novelty > 0.5) {
        let rank = if let Kind::Error(rank) = block.kind { Some(rank) } else { None };
        by_kind.entry((std::mem::discriminant(&block.kind), rank)).or_default().push(index);
    }
    for indices in by_kind.values() {
        for (place, &index) in indices.iter().enumerate() {
            let from_edge = (place as f32).min((indices.len() - place) as f32 - 0.5);
            weights[index] *= 0.35 + 0.65 / (1.0 + from_edge / 12.0);
        }
    }
    weights
}

struct Weights<'a> {
    facts: &'a [Facts],
    of_line: Vec<f32>,
}

impl Weights<'_> {
    fn raise(&mut self, index: usize, weight: f32) {
        self.of_line[index] = self.of_line[index].max(weight);
    }

    fn spread_over(&mut self, block: &Block, weight: f32) {
        let is_sure =
            matches!(block.kind, Kind::Error(Rank::Diagnostic | Rank::Runtime | Rank::FailedTest));
        let context = weight * block.novelty.sqrt() * if is_sure { 0.9 } else { 0.7 };
        self.raise(block.at, weight);
        let after = self.fade(block.at + 1..block.lines.end, context, 0.95);
        let before = self.fade((block.lines.start..block.at).rev(), context, 0.92);
        if block.has_header {
            self.raise(block.lines.start, 0.95 * weight);
            self.fade(block.lines.start + 1..block.at, 0.7 * context, 0.8);
        }
        if is_sure || self.facts[block.at].mark == Mark::Alarm {
            self.spread_to_neighbours(block, before, after);
        }
        if let Some(parent) = self.parent_of(block.lines.start) {
            self.raise(parent, 0.9 * weight);
        }
    }

    /// A tool that is not known may indent nothing, so the lines next to an error count for
    /// something too.
    fn spread_to_neighbours(&mut self, block: &Block, before: f32, after: f32) {
        let facts = self.facts;
        // One routine line by itself may be a ruler.
        let is_routine = |index: usize| facts.get(index).is_some_and(|line| line.is_routine);
        let is_in_routine = |index: usize| {
            is_routine(index) && (is_routine(index + 1) || is_routine(index.wrapping_sub(1)))
        };
        let is_near = |index: &usize| {
            facts
                .get(*index)
                .is_some_and(|line| !line.kind.is_noise() && line.kind != Kind::Skipped)
                && !is_in_routine(*index)
        };
        self.fade((block.lines.end..).take(20).take_while(is_near), after * 0.6, 0.82);
        // Where nothing follows a failed test's name, its output came first.
        let mut body =
            (block.at + 1..block.lines.end).filter(|index| facts[*index].kind != Kind::Blank);
        let (share, step) = match (
            block.has_header,
            block.kind.is_message() || body.next().as_ref().is_some_and(is_near),
        ) {
            (true, true) => (0.2, 0.7),
            (false, true) => (0.45, 0.7),
            (_, false) => (0.8, 0.93),
        };
        self.fade((0..block.lines.start).rev().take(40).take_while(is_near), before * share, step);
        // The last step that was reported says what the tool was doing.
        let step =
            block.lines.start.checked_sub(1).filter(|index| facts[*index].kind == Kind::Progress);
        if let Some(step) = step.filter(|_| block.novelty == 1.0 && !block.has_header) {
            self.raise(step, 0.3 * before);
        }
    }

    /// The name of each failed test is a fact of its own, even where the message repeats another's.
    fn favour_test_names(&mut self) {
        let is_name = |line: &Facts| line.kind == Kind::Error(Rank::FailedTest);
        // A summary that lists the names one under another needs no markers between them.
        let list_end =
            self.facts.array_windows().rposition(|lines: &[Facts; 3]| lines.iter().all(is_name));
        let list_start =
            list_end.and_then(|end| self.facts[..end].iter().rposition(|line| !is_name(line)));
        let facts = self.facts;
        let mut seen = HashSet::new();
        let is_new_name =
            |index: &usize| is_name(&facts[*index]) && seen.insert(facts[*index].text);
        for (earlier, index) in (list_start.unwrap_or(0)..facts.len())
            .filter(is_new_name)
            .take(LISTED_ERRORS)
            .enumerate()
        {
            self.raise(index, LISTED.max(0.6 / (1.0 + earlier as f32 / 8.0)));
        }
    }

    /// Gives the lines a weight that falls by `step` with each. Returns the weight that was
    /// reached.
    fn fade(&mut self, indices: impl IntoIterator<Item = usize>, start: f32, step: f32) -> f32 {
        let mut weight = start;
        let mut frames = 0;
        for index in indices {
            let line = &self.facts[index];
            let is_after_foreign_frame = index > 0
                && self.facts[index - 1].kind == Kind::ForeignFrame
                && line.indent > self.facts[index - 1].indent;
            match line.kind {
                Kind::Blank => self.raise(index, weight),
                Kind::ForeignFrame => self.raise(index, 0.3 * weight),
                _ if line.is_routine => {
                    self.raise(index, 0.4 * weight);
                    weight *= step;
                }
                // Python prints each frame's code under it.
                _ if is_after_foreign_frame => self.raise(index, 0.3 * weight),
                Kind::OwnFrame => {
                    self.raise(index, weight.max(0.8 * start) * 0.92_f32.powi(frames));
                    frames += 1;
                }
                // These have blocks of their own, whose weight says whether they repeat.
                Kind::Warning
                | Kind::Error(Rank::Diagnostic | Rank::Runtime | Rank::FailedTest | Rank::Log) => {
                    self.raise(index, 0.4 * weight);
                    weight *= step * 0.7;
                }
                Kind::Passed
                | Kind::Progress
                | Kind::Skipped
                | Kind::Error(Rank::Consequence)
                | Kind::Introduction
                | Kind::Totals
                | Kind::Heading
                | Kind::Finding
                | Kind::Trouble
                | Kind::Plain => {
                    self.raise(index, weight);
                    weight *= step;
                }
            }
        }
        weight
    }

    /// The line under which an indented line is listed, such as the name of its file.
    fn parent_of(&self, index: usize) -> Option<usize> {
        const FURTHEST: usize = 300;
        let indent = Some(self.facts[index].indent).filter(|indent| *indent > 0)?;
        let earlier = (0..index)
            .rev()
            .take(FURTHEST)
            .take_while(|earlier| !self.facts[earlier + 1].is_after_gap);
        // Line numbers may be aligned to the right, so a neighbour of the same kind is never the
        // parent.
        let is_parent =
            |line: &Facts| line.indent < indent && matches!(line.kind, Kind::Plain | Kind::Heading);
        let mut outer = earlier.filter(|earlier| {
            let line = &self.facts[*earlier];
            is_parent(line) || (line.indent == 0 && line.kind != Kind::Blank)
        });
        outer.next().filter(|earlier| !self.facts[*earlier].kind.is_noise())
    }

    /// Favours the lines at one end of the log. Noise and lines that repeat a template get little
    /// weight, and hardly count as distance either.
    fn favour_edge(&mut self, indices: impl Iterator<Item = usize>, start: f32, half_life: f32) {
        let mut distance = 0.0;
        let mut seen = HashMap::<u32, f32>::new();
        for index in indices {
            let line = &self.facts[index];
            let weight = start * 0.5_f32.powf(distance / half_life);
            if weight < 0.02 {
                break;
            }
            // Lines of noise count as repeats of one another, and so do a tool's remarks that it
            // has failed.
            let is_alike = line.kind.is_noise() || line.kind == Kind::Error(Rank::Consequence);
            let repeats = seen
                .entry(if is_alike { line.kind.is_noise().into() } else { line.template })
                .or_default();
            let interest = match line.kind {
                Kind::Blank => 0.0,
                Kind::Passed if index + 1 < self.facts.len() => 0.0,
                _ if distance == 0.0 => 1.0,
                _ if line.is_routine => 1.0 / (1.0 + *repeats).powi(3),
                Kind::Passed | Kind::Progress => 0.2 / (1.0 + *repeats).powi(2),
                Kind::ForeignFrame => 0.1,
                Kind::Warning | Kind::Introduction | Kind::Skipped => {
                    0.5 / (1.0 + *repeats).powf(1.5)
                }
                Kind::Error(_)
                | Kind::Finding
                | Kind::Trouble
                | Kind::Totals
                | Kind::Heading
                | Kind::OwnFrame
                | Kind::Plain => 1.0 / (1.0 + *repeats / 2.0),
            };
            *repeats += 1.0;
            distance += f32::from(line.len) * interest.max(0.05);
            self.raise(index, weight * interest);
        }
    }

    /// A line between two wanted ones costs little more than the marker that would stand for it.
    fn close_small_gaps(&mut self) {
        let around: Vec<_> =
            self.of_line.array_windows().map(|[before, _, after]| before.min(*after)).collect();
        for (index, weight) in (1..).zip(around) {
            if !self.facts[index].kind.is_noise() {
                self.raise(index, 0.6 * weight);
            }
        }
    }

    /// A repeated warning gains nothing from where it stands, unless it is the last line. Quoted
    /// code says nothing without the warning that it belongs to.
    fn limit_warnings(&mut self, blocks: &[Block], emphasis: &Emphasis) {
        for block in blocks.iter().filter(|block| block.kind == Kind::Warning) {
            if block.is_repeat() && block.at + 1 < self.facts.len() {
                self.of_line[block.at] = self.of_line[block.at].min(emphasis.repeated_warnings);
            }
            let most = self.of_line[block.at];
            for index in (block.at + 1..block.lines.end)
                .take_while(|index| self.facts[*index].kind == Kind::Plain)
            {
                self.of_line[index] = self.of_line[index].min(most);
            }
        }
    }

    /// The last totals are those of the whole run.
    fn favour_totals(&mut self) {
        let totals =
            (0..self.facts.len()).rev().filter(|index| self.facts[*index].kind == Kind::Totals);
        let mut seen = HashSet::new();
        for (later, index) in totals.take(30).collect::<Vec<_>>().into_iter().enumerate() {
            let line = &self.facts[index];
            let is_repeat = !seen.insert(line.template) && line.mark != Mark::Alarm;
            self.raise(index, if is_repeat { 0.5 } else { 0.98 } / (1.0 + later as f32 / 4.0));
        }
    }
}
