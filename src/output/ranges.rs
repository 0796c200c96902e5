//! The lines of an output that a reply shows, as a list of ranges.

use std::ops::RangeInclusive;

use super::Limit;
use super::notes::Summary;
use super::selection::{Form, Shown};

/// Lines that follow one another in the output.
struct Run<'a> {
    first: u64,
    lines: Vec<Shown<'a>>,
}

impl Run<'_> {
    fn numbers(&self) -> RangeInclusive<u64> {
        self.first..=self.first + self.lines.len() as u64 - 1
    }
}

/// The runs are in order, none is empty, and there is a gap between any two.
pub(crate) struct Ranges<'a> {
    runs: Vec<Run<'a>>,
    /// The number of lines in the whole output.
    total: u64,
}

impl<'a> Ranges<'a> {
    pub fn none_of(total: u64) -> Self {
        Self { runs: Vec::new(), total }
    }

    /// Adds lines that start at line number `first`, which must come after those added before.
    pub fn push(&mut self, first: u64, mut lines: Vec<Shown<'a>>) {
        match self.runs.last_mut() {
            _ if lines.is_empty() => {}
            Some(last) if last.numbers().end() + 1 == first => last.lines.append(&mut lines),
            Some(_) | None => self.runs.push(Run { first, lines }),
        }
    }

    pub fn shown(&self) -> impl Iterator<Item = RangeInclusive<u64>> {
        self.runs.iter().map(Run::numbers)
    }

    /// The ranges that are left out, including any at the start and at the end.
    pub fn gaps(&self) -> impl Iterator<Item = RangeInclusive<u64>> {
        let starts = [1].into_iter().chain(self.shown().map(|range| range.end() + 1));
        let ends = self.shown().map(|range| range.start() - 1).chain([self.total]);
        starts.zip(ends).map(|(start, end)| start..=end).filter(|gap| !gap.is_empty())
    }

    pub fn hides(&self, number: u64) -> bool {
        self.gaps().any(|gap| gap.contains(&number))
    }

    /// Each line that is shown, with its number.
    pub fn numbered(&self) -> impl Iterator<Item = (u64, &Shown<'a>)> {
        self.runs.iter().flat_map(|run| run.numbers().zip(&run.lines))
    }

    /// The text of the lines, with a `marker` for each gap between two runs.
    pub fn text(&self, marker: impl Fn(RangeInclusive<u64>) -> String) -> String {
        let mut text = String::new();
        let mut next = None;
        for run in &self.runs {
            text.extend(next.map(|next| marker(next..=run.first - 1)));
            text.extend(run.lines.iter().map(|shown| shown.text.string.as_str()));
            next = Some(run.numbers().end() + 1);
        }
        text
    }

    /// The first and the last line of each range that is shown.
    pub fn bounds(&self) -> Vec<[u64; 2]> {
        self.shown().map(|range| [*range.start(), *range.end()]).collect()
    }

    pub fn summary(&self, limit: Limit) -> Summary {
        let clipped = self.numbered().filter(|(_, shown)| shown.form != Form::Whole);
        let clipped = clipped.map(|(number, _)| number).collect();
        Summary { ranges: self.bounds(), clipped, total: self.total, limit }
    }
}
