//! Picking lines one at a time, while keeping count of the room that they and the gaps between them
//! take.

use std::collections::BTreeMap;
use std::ops::Range;

use super::gaps::Gaps;
use super::sample::Sample;
use crate::output::ranges::Ranges;
use crate::output::selection::Shown;
use crate::output::{Limit, Room};

/// Lines and bytes.
#[derive(Clone, Copy, Default)]
struct Size(usize, usize);

pub struct Picker<'a> {
    sample: &'a Sample,
    gaps: &'a Gaps,
    room: &'a Room,
    keep_escapes: bool,
    /// By index in the sample.
    picked: BTreeMap<usize, Shown<'a>>,
    used: Size,
    /// The limit that refused a line, if one did.
    pub refused_by: Option<Limit>,
}

impl<'a> Picker<'a> {
    pub fn new(sample: &'a Sample, gaps: &'a Gaps, room: &'a Room, keep_escapes: bool) -> Self {
        let mut picker = Self {
            sample,
            gaps,
            room,
            keep_escapes,
            picked: BTreeMap::new(),
            used: Size::default(),
            refused_by: None,
        };
        picker.used = picker.size_of_gap(0..sample.len());
        picker
    }

    pub fn used_bytes(&self) -> usize {
        self.used.1
    }

    pub fn has(&self, index: usize) -> bool {
        self.picked.contains_key(&index)
    }

    /// Picks a line, clipped if it is over `longest` bytes, unless the reply would then be over its
    /// room or over `budget` bytes. Returns whether the line is now picked.
    pub fn pick(&mut self, index: usize, longest: usize, budget: usize) -> bool {
        if self.has(index) {
            return true;
        }
        let Some(shown) = Shown::within(self.sample.line(index), longest, self.keep_escapes) else {
            self.refused_by = Some(self.room.byte_limit.clone());
            return false;
        };
        let start = self.picked.range(..index).next_back().map_or(0, |(before, _)| before + 1);
        let end = self.picked.range(index..).next().map_or(self.sample.len(), |(after, _)| *after);
        let [old, before, after] =
            [start..end, start..index, index + 1..end].map(|gap| self.size_of_gap(gap));
        let lines = self.used.0 + before.0 + 1 + after.0 - old.0;
        let bytes = self.used.1 + before.1 + shown.text.string.len() + after.1 - old.1;
        if bytes > budget && budget < self.room.bytes {
            return false;
        } else if lines > self.room.lines || bytes > self.room.bytes {
            let limit =
                if bytes > self.room.bytes { &self.room.byte_limit } else { &self.room.line_limit };
            self.refused_by.get_or_insert_with(|| limit.clone());
            return false;
        }
        self.used = Size(lines, bytes);
        self.picked.insert(index, shown);
        true
    }

    /// Picks all of these lines as [`Picker::pick`] does, or none of them.
    pub fn pick_together(
        &mut self,
        indices: impl Iterator<Item = usize>,
        longest: usize,
        budget: usize,
    ) -> bool {
        let used = self.used;
        let mut added = Vec::new();
        for index in indices {
            if !self.has(index) {
                added.push(index);
            }
            if !self.pick(index, longest, budget) {
                added.iter().for_each(|index| _ = self.picked.remove(index));
                self.used = used;
                return false;
            }
        }
        true
    }

    /// Picks all of these lines unclipped, or none of them.
    pub fn pick_all(&mut self, indices: &[usize], budget: usize) -> bool {
        // No limit is to blame for lines that the budget alone would keep out.
        self.sample.bytes_of(indices.iter().filter(|index| !self.has(**index))) <= budget
            && self.pick_together(indices.iter().copied(), usize::MAX, budget)
    }

    /// A gap is its marker, or its own lines where those are shorter.
    fn size_of_gap(&self, indices: Range<usize>) -> Size {
        match self.gaps.marker(self.sample, indices.clone(), None) {
            Some(marker) => Size(1, marker.len()),
            None => {
                Size(indices.len(), indices.map(|index| self.whole(index).text.string.len()).sum())
            }
        }
    }

    fn whole(&self, index: usize) -> Shown<'a> {
        Shown::whole(self.sample.line(index), self.keep_escapes)
    }

    /// The lines that are shown, with a marker for each gap.
    pub fn finish(mut self, total_lines: u64) -> Ranges<'a> {
        let mut ranges = Ranges::none_of(total_lines);

        let mut next = 0;
        if self.picked.is_empty() {
            return ranges;
        }
        let indices: Vec<_> = self.picked.keys().copied().collect();
        let is_shown = |index: usize| indices.binary_search(&index).is_ok();
        let picked =
            std::mem::take(&mut self.picked).into_iter().map(|(index, shown)| (index, Some(shown)));
        for (index, shown) in picked.chain([(self.sample.len(), None)]) {
            let marker = self.gaps.marker(self.sample, next..index, Some(&is_shown));
            let short_gap = if marker.is_none() { next..index } else { 0..0 };
            let short_gap = short_gap.map(|index| (index, self.whole(index)));
            if let Some(marker) = marker {
                ranges.push_marker(marker);
            }
            for (index, shown) in short_gap.chain(shown.map(|shown| (index, shown))) {
                ranges.push(self.sample.number(index), vec![shown]);
            }
            next = index + 1;
        }
        ranges
    }
}
