//! Splits a fuzzer's bytes into choices and a payload. The choices come first, so that a seed stays
//! readable.

/// The bytes that have not been used yet. When they run out, every choice picks its first option.
pub struct Input<'a>(pub &'a [u8]);

impl Input<'_> {
    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[usize::from(self.byte()) % choices.len()]
    }

    /// Returns a number from 1 to about 4000. Small numbers are the most finely covered, for the
    /// edge cases.
    pub fn amount(&mut self) -> usize {
        let byte = usize::from(self.byte());
        1 + byte.max(byte * byte / 16)
    }
}

/// `bytes` in reads whose lengths follow from `seed`: mostly short, sometimes longer than a batch.
pub fn reads(mut bytes: &[u8], seed: u8) -> impl Iterator<Item = &[u8]> {
    const LENGTHS: [usize; 13] = [1, 1, 1, 2, 2, 3, 5, 8, 13, 63, 257, 2049, 40_000];
    let choices = 1 + usize::from(seed) % LENGTHS.len();
    let mut state = u32::from(seed);
    std::iter::from_fn(move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let len = LENGTHS[(state >> 16) as usize % choices].min(bytes.len());
        bytes.split_off(..len).filter(|read| !read.is_empty())
    })
}
