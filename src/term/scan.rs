//! SIMD searches, 64 bytes at a time. They must be fast, because every byte of output goes through
//! them.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::parser::{BACKSPACE, ESC};

const BLOCK: usize = 64;

/// Returns the length of a prefix of `bytes` that has no ESC, CR or BS, and no sign of binary
/// output. It may not be the longest such prefix.
pub fn plain_len(bytes: &[u8]) -> usize {
    const STRIDE: usize = 4 * BLOCK;
    dispatch!(Level::new(), simd => {
        let mut len = 0;
        for stride in bytes.as_chunks::<STRIDE>().0 {
            let mut controls = 0;
            for block in stride.as_chunks().0 {
                let block = u8x64::load_array_ref(simd, block);
                // XOR with 0x10 maps 0x10 to 0x1f, and NUL to BS, onto the lowest values, so one
                // comparison finds both ranges.
                controls |= ((block ^ 0x10).simd_le(BACKSPACE ^ 0x10) | block.simd_eq(b'\r')).to_bitmask();
            }
            if controls != 0 {
                break;
            }
            len += STRIDE;
        }
        len
    })
}

/// Whether `byte` is a control byte that terminal output does not normally contain.
#[inline]
pub fn is_unusual_control(byte: u8) -> bool {
    (byte < 0x07) | ((byte & 0xf0 == 0x10) & (byte != ESC))
}

/// Returns the index of the first unusual control byte for which `is_wanted(index)` is true.
pub fn find_unusual_control(bytes: &[u8], is_wanted: &dyn Fn(usize) -> bool) -> Option<usize> {
    let (blocks, rest) = bytes.as_chunks::<BLOCK>();
    let in_blocks = dispatch!(Level::new(), simd => 'search: {
        for (number, block) in blocks.iter().enumerate() {
            let block = u8x64::load_array_ref(simd, block);
            let mut unusual = ((block ^ 0x10).simd_le(0x06 ^ 0x10) & block.simd_ne(ESC)).to_bitmask();
            while unusual != 0 {
                let index = number * BLOCK + unusual.trailing_zeros() as usize;
                if is_wanted(index) {
                    break 'search Some(index);
                }
                unusual &= unusual - 1;
            }
        }
        None
    });
    let mut in_rest = bytes.len() - rest.len()..bytes.len();
    in_blocks
        .or_else(|| in_rest.find(|&index| is_unusual_control(bytes[index]) && is_wanted(index)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_searches_agree_with_the_exact_tests() {
        for (byte, index) in
            (u8::MIN..=u8::MAX).flat_map(|byte| [(byte, 0), (byte, 300), (byte, 520)])
        {
            let mut bytes = [b'a'; 530];
            bytes[index] = byte;
            assert_eq!(
                find_unusual_control(&bytes, &|_| true),
                is_unusual_control(byte).then_some(index),
                "{byte}"
            );
            assert_eq!(find_unusual_control(&bytes, &|_| false), None);
            if is_unusual_control(byte) || [ESC, b'\r', BACKSPACE].contains(&byte) {
                assert!(plain_len(&bytes) <= index, "{byte}");
            } else if byte != 0x07 {
                assert_eq!(plain_len(&bytes), 512, "{byte}");
            }
        }
    }
}
