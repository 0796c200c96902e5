//! UTF-16 that nobody has decoded. It is readable between its NULs, so it is searched without them.

use super::Relation;
use super::hit::Hit;

pub struct Narrowed<'t> {
    wide: &'t [u8],
    narrow: Vec<u8>,
}

impl<'t> Narrowed<'t> {
    /// `None` unless every other byte is NUL somewhere in `text`.
    pub fn of(text: &'t [u8]) -> Option<Self> {
        const EVEN: u64 = 0x00ff_00ff_00ff_00ff;
        // Any secret is long enough to fill one of these words.
        let (words, _) = text[memchr::memchr(0, text)?.saturating_sub(1)..].as_chunks();
        let mut words = words.iter().map(|word| u64::from_ne_bytes(*word));
        let is_wide =
            words.any(|word| (word & EVEN == 0) != (word & !EVEN == 0) && nuls_in(word) == 4);
        if is_wide {
            Some(Self {
                wide: text,
                narrow: text.iter().copied().filter(|byte| *byte != 0).collect(),
            })
        } else {
            None
        }
    }

    pub fn text(&self) -> &[u8] {
        &self.narrow
    }

    /// Moves `hits`, which are in order, to their places in the wide text.
    pub fn locate<'a>(&self, hits: Vec<Hit<'a>>) -> Vec<Hit<'a>> {
        let mut places =
            (0..self.wide.len()).filter(|at| self.wide[*at] != 0).enumerate().peekable();
        let mut place = |wanted: usize| {
            while places.next_if(|(index, _)| *index < wanted).is_some() {}
            places.peek().map_or(self.wide.len(), |(_, at)| *at)
        };
        let mut located = Vec::new();
        for hit in hits.into_iter().filter(|hit| !hit.range.is_empty()) {
            let range = place(hit.range.start)..place(hit.range.end - 1) + 1;
            // Any other hit is plain text, or items of a list that were run together.
            if is_wide(&self.wide[range.clone()]) {
                located.push(Hit { range, label: hit.label.narrowed(Relation::Encoded), ..hit });
            }
        }
        located
    }
}

fn nuls_in(word: u64) -> usize {
    word.to_ne_bytes().iter().filter(|byte| **byte == 0).count()
}

/// Whether about every other byte of `secret` is NUL.
pub fn is_wide(secret: &[u8]) -> bool {
    memchr::memchr_iter(0, secret).count() * 3 >= secret.len().max(1)
}

/// `marker` with a NUL between its letters, so that the text round it still decodes.
pub fn widened(marker: &str) -> Vec<u8> {
    marker.bytes().flat_map(|letter| [0, letter]).skip(1).collect()
}
