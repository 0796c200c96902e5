//! Passing quickly over the lines of a flood that differ from earlier ones only in numbers.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32, u16x16};

const WIDTH: usize = 32;
const EMPTY: u32 = u32::MAX;

/// A line's *signature* is the sum of its bytes and of their squares, without hexadecimal digits.
/// Each of the latest signatures is kept in a slot of its own.
pub struct Signatures {
    slots: Vec<u32>,
    last_slot: usize,
}

impl Signatures {
    pub fn new() -> Self {
        Self { slots: vec![EMPTY; 1 << 16], last_slot: 0 }
    }

    /// Lets lines with the signature of the one that was last found be found again.
    pub fn forget_last(&mut self) {
        self.slots[self.last_slot] = EMPTY;
    }

    /// The start of the first line from `start` on whose signature is new, or that is too near the
    /// end of `lines` to be judged here.
    pub fn skip_known(&mut self, lines: &[u8], start: usize) -> usize {
        dispatch!(Level::new(), simd => self.skip_known_with(simd, lines, start))
    }

    #[inline(always)]
    fn skip_known_with<S: Simd>(&mut self, simd: S, lines: &[u8], mut start: usize) -> usize {
        while let Some((len, signature)) = first_line(simd, &lines[start..]) {
            let slot = (signature.wrapping_mul(0x9e37_79b1) >> 16) as usize;
            if std::mem::replace(&mut self.slots[slot], signature) != signature {
                self.last_slot = slot;
                break;
            }
            start += len;
        }
        start
    }
}

/// The length of the first line, with its newline, and its signature.
#[inline(always)]
fn first_line<S: Simd>(simd: S, lines: &[u8]) -> Option<(usize, u32)> {
    let places = u8x32::load_array(simd, std::array::from_fn(|place| place as u8));
    let zeros = u8x32::splat(simd, 0);
    let mut sums = u16x16::splat(simd, 0);
    let mut squares = sums;
    for (nth, block) in lines.as_chunks::<WIDTH>().0.iter().enumerate() {
        let bytes = u8x32::load_array_ref(simd, block);
        let newline = (bytes.simd_eq(b'\n').to_bitmask() as u32).trailing_zeros() as usize;
        let is_digit = (bytes - b'0').simd_lt(10) | ((bytes | 0x20) - b'a').simd_lt(6);
        let counted = (places.simd_lt(newline as u8) & !is_digit).select(bytes, zeros);
        sums += counted.pairwise_widening_add();
        squares += counted.pairwise_dot_product(counted);
        if newline < WIDTH {
            let signature = u32::from(sums.reduce_sum()) << 16 | u32::from(squares.reduce_sum());
            return Some((nth * WIDTH + newline + 1, signature));
        }
    }
    None
}
