//! The fast path for lines that have colour and nothing else: 64 bytes at a time, without the parser.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x64};

use super::glyph;
use super::parser::{BACKSPACE, ESC};
use super::plain::BATCH;

const BLOCK: usize = 64;

/// Passes on the text at the start of `bytes`, less its colour codes, and returns the bytes used.
/// It stops before anything that needs the parser, and may stop sooner.
pub fn strip(bytes: &[u8], out: &mut impl FnMut(&[u8])) -> usize {
    let (mut text, mut used) = ([0; BATCH + BLOCK], 0);
    // The rest of a character that the end cuts off must not come after a flush.
    let whole_characters = &bytes[..bytes.len() - glyph::unfinished_len(bytes)];
    loop {
        let (more, len) = dispatch!(Level::new(), simd => fill(simd, &whole_characters[used..], &mut text));
        out(&text[..len]);
        used += more;
        if len < BATCH {
            return used;
        }
    }
}

/// Returns the bytes used, and the length of the text that they gave.
#[inline(always)]
fn fill<S: Simd>(simd: S, bytes: &[u8], text: &mut [u8; BATCH + BLOCK]) -> (usize, usize) {
    let (mut used, mut len, mut open) = (0, 0, OpenCode::default());
    for block in bytes.as_chunks().0 {
        let block = u8x64::load_array_ref(simd, block);
        let Some((codes, next)) = find_codes(block, open).filter(|_| len < BATCH) else { break };
        block.compress(mask8x64::from_bitmask(simd, !codes)).store_slice(&mut text[len..len + BLOCK]);
        (used, len, open) = (used + BLOCK, len + codes.count_zeros() as usize, next);
    }
    // An unfinished code is given back.
    let opener = open.is_any().then(|| memchr::memrchr(ESC, &bytes[..used])).flatten();
    (opener.unwrap_or(used), len)
}

/// How far a code had come when its block ended. At most one of these is 1.
#[derive(Clone, Copy, Default)]
struct OpenCode {
    after_escape: u64,
    after_bracket: u64,
    in_parameters: u64,
}

impl OpenCode {
    #[inline(always)]
    fn is_any(self) -> bool {
        self.after_escape | self.after_bracket | self.in_parameters == 1
    }
}

/// A bit for each byte that is part of a colour code. `None` if the block has any other control.
#[inline(always)]
fn find_codes<S: Simd>(block: u8x64<S>, open: OpenCode) -> Option<(u64, OpenCode)> {
    let escapes = block.simd_eq(ESC).to_bitmask();
    let parameters = (block - b'0').simd_le(b';' - b'0').to_bitmask();
    let brackets = escapes << 1 | open.after_escape;
    let bodies = brackets << 1 | open.after_bracket;
    // The carry runs through the parameters, and stops at the byte after them.
    let (carried, runs_over) = (bodies | open.in_parameters).overflowing_add(parameters);
    let actions = carried & !parameters;

    // grep follows each colour with an erasure, and after plain text there is nothing to erase.
    let known = block.simd_eq(b'm').to_bitmask() | (block.simd_eq(b'K').to_bitmask() & bodies);
    let moves = (block.simd_eq(b'\r') | block.simd_eq(BACKSPACE)).to_bitmask();
    let others = moves | (brackets & !block.simd_eq(b'[').to_bitmask()) | (actions & !known);
    let may_be_oversized = runs_over && parameters == u64::MAX;

    let codes = actions.wrapping_sub(escapes | u64::from(open.is_any())) | actions;
    let next = OpenCode {
        after_escape: escapes >> 63,
        after_bracket: brackets >> 63,
        in_parameters: runs_over.into(),
    };
    (others == 0 && !may_be_oversized).then_some((codes, next))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_go_wherever_blocks_divide_them_and_on_any_processor() {
        // An odd length moves the codes through every position in a block.
        let line = "\x1b[01;38;5;208m\x1b[Kname\x1b[m: [12m\n";
        assert_eq!(line.len() % 2, 1);
        let bytes = line.repeat(BLOCK) + &"\r".repeat(BLOCK);
        for level in [Level::new(), Level::baseline()] {
            let mut text = [0; BATCH + BLOCK];
            let (used, len) = dispatch!(level, simd => fill(simd, bytes.as_bytes(), &mut text));
            assert_eq!(used, line.len() * BLOCK);
            assert_eq!(&text[..len], "name: [12m\n".repeat(BLOCK).as_bytes());
        }
    }
}
