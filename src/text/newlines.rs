//! Counts the newlines in large amounts of output, in about half the time that memchr takes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

pub(crate) fn count_newlines(bytes: &[u8]) -> u64 {
    let (blocks, rest) = bytes.as_chunks();
    let mut count = rest.iter().filter(|byte| **byte == b'\n').count() as u64;
    dispatch!(Level::new(), simd => {
        for block in blocks {
            count += u64::from(u8x64::load_array_ref(simd, block).simd_eq(b'\n').to_bitmask().count_ones());
        }
        count
    })
}
