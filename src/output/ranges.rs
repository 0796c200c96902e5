//! The lines of an output that a reply shows, as a list of ranges.

use std::collections::BTreeMap;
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
    /// The line that stands for a gap, by the number of the gap's first line. A gap may have none.
    markers: BTreeMap<u64, String>,
    /// The number of lines in the whole output.
    total: u64,
}

impl<'a> Ranges<'a> {
    pub fn none_of(total: u64) -> Self {
        Self { runs: Vec::new(), markers: BTreeMap::new(), total }
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    /// Gives a marker to the gap after the lines that have been added so far.
    pub fn push_marker(&mut self, marker: String) {
        self.markers.insert(self.runs.last().map_or(1, |run| run.numbers().end() + 1), marker);
    }

    /// Gives a marker to each gap between two runs.
    pub fn mark_inner_gaps(&mut self, marker: impl Fn(RangeInclusive<u64>) -> String) {
        let inner = self.gaps().filter(|gap| *gap.start() > 1 && *gap.end() < self.total);
        self.markers = inner.map(|gap| (*gap.start(), marker(gap))).collect();
    }

    /// The marker of exactly this gap.
    pub fn marker_of(&self, gap: &RangeInclusive<u64>) -> Option<&str> {
        self.markers
            .get(gap.start())
            .filter(|_| self.gaps().any(|own| own == *gap))
            .map(String::as_str)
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

    /// The text of the lines and the markers.
    pub fn text(&self) -> String {
        let mut text = self.markers.get(&1).cloned().unwrap_or_default();
        for run in &self.runs {
            text.extend(run.lines.iter().map(|shown| shown.text.string.as_str()));
            text.extend(self.markers.get(&(run.numbers().end() + 1)).map(String::as_str));
        }
        text
    }

    /// The first and the last line of each range that is shown.
    pub fn bounds(&self) -> Vec<[u64; 2]> {
        self.shown().map(|range| [*range.start(), *range.end()]).collect()
    }

    /// `bounds` are those of all that is shown, which may be more than these lines.
    pub fn summary(&self, bounds: Vec<[u64; 2]>, limit: Limit) -> Summary {
        let clipped = self.numbered().filter(|(_, shown)| shown.form != Form::Whole);
        let clipped = clipped.map(|(number, _)| number).collect();
        Summary { ranges: bounds, clipped, total: self.total, limit }
    }
}

pub(crate) fn line_numbers(first: u64, last: u64) -> String {
    if first == last { format!("line {first}") } else { format!("lines {first}-{last}") }
}
