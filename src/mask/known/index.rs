//! Finds the places where a needle may be, at a cost that does not depend on the number of needles.
//!
//! Any twelve bytes of a text include five that start at a multiple of eight. So only those groups
//! of five are looked up, among all such groups in the needles. For a needle of eight bytes, it
//! must be a multiple of four.

use super::needle::Needle;
use crate::mask::words::{SHORTEST_ALONE, SHORTEST_RANDOM};

const STRIDE: usize = 8;
const GROUP: usize = SHORTEST_ALONE - STRIDE + 1;

/// A place in a needle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    group: u64,
    pub needle: usize,
    pub offset: usize,
}

#[derive(Debug, Default)]
pub struct Index {
    /// Has a bit for each hash of a group, and rules out nearly all places with one look.
    filter: Vec<u64>,
    entries: Vec<Entry>,
    has_short_needle: bool,
}

impl Index {
    pub fn new(needles: &[Needle]) -> Self {
        let mut entries = Vec::new();
        for (index, needle) in needles.iter().enumerate() {
            // The first offsets find the whole needle, and the others find parts of it.
            let offsets = (0..=needle.text.len() - GROUP)
                .filter(|at| *at < STRIDE || needle.is_random_at(*at));
            entries.extend(offsets.map(|offset| Entry {
                group: group(&needle.text[offset..]),
                needle: index,
                offset,
            }));
        }
        entries.sort_unstable();
        let mut filter = vec![0; (entries.len() * 4).next_power_of_two().min(1 << 14)];
        for entry in &entries {
            let (word, bit) = place(entry.group, filter.len());
            filter[word] |= bit;
        }
        let has_short_needle = needles.iter().any(|needle| needle.text.len() < SHORTEST_ALONE);
        Self { filter, entries, has_short_needle }
    }

    /// The first place in `text`, from `start` on, that has a needle's group, and the places in
    /// needles that have it.
    pub fn next_candidates(&self, text: &[u8], start: usize) -> Option<(usize, &[Entry])> {
        if self.has_short_needle {
            self.next_at_multiple::<{ SHORTEST_RANDOM - GROUP + 1 }>(text, start)
        } else {
            self.next_at_multiple::<STRIDE>(text, start)
        }
    }

    fn next_at_multiple<const STEP: usize>(
        &self,
        text: &[u8],
        start: usize,
    ) -> Option<(usize, &[Entry])> {
        let may_have = |group: u64| {
            let (word, bit) = place(group, self.filter.len());
            self.filter[word] & bit != 0
        };
        let mut at = start.next_multiple_of(STEP);
        while !self.entries.is_empty() && at + GROUP <= text.len() {
            while let Some(word) = text[at..].first_chunk::<STRIDE>()
                && !may_have(group(word))
            {
                at += STEP;
            }
            let wanted = group(text.get(at..at + GROUP)?);
            let rest = &self.entries[self.entries.partition_point(|entry| entry.group < wanted)..];
            match rest.iter().take_while(|entry| entry.group == wanted).count() {
                0 => at += STEP,
                len => return Some((at, &rest[..len])),
            }
        }
        None
    }
}

#[inline(always)]
fn group(bytes: &[u8]) -> u64 {
    let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    u64::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(padded))
        << (8 * (STRIDE - GROUP))
}

/// The word and the bit for a group, in a filter whose length is a power of two.
#[inline(always)]
fn place(group: u64, filter_len: usize) -> (usize, u64) {
    let hash = group.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash >> 44) as usize & (filter_len - 1), 1 << (hash >> 58))
}
