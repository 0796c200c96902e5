//! The fast path for text whose only control sequences are colour codes. It strips them 64 bytes at
//! a time, without the parser.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x64};

use super::glyph;
use super::parser::{BACKSPACE, ESC};
use super::plain::BATCH;

const BLOCK: usize = 64;

/// Passes the start of `bytes` to `out` with colour codes removed, and returns how many bytes it
/// used. It stops before anything that needs the parser, and may stop sooner.
pub fn strip(bytes: &[u8], out: &mut impl FnMut(&[u8])) -> usize {
    let mut text = [0; BATCH + BLOCK];
    let mut used = 0;
    // An incomplete character at the end is left for the parser to hold, so that a flush cannot
    // split it.
    let whole_characters = &bytes[..bytes.len() - glyph::unfinished_len(bytes)];
    loop {
        let (more, len) =
            dispatch!(Level::new(), simd => fill(simd, &whole_characters[used..], &mut text));
        out(&text[..len]);
        used += more;
        if len < BATCH {
            return used;
        }
    }
}

/// Copies `bytes` to `text` without colour codes. Returns how many bytes were read and how many
/// written.
#[inline(always)]
fn fill<S: Simd>(simd: S, bytes: &[u8], text: &mut [u8; BATCH + BLOCK]) -> (usize, usize) {
    let mut used = 0;
    let mut len = 0;
    let mut open = OpenCode::default();
    for block in bytes.as_chunks().0 {
        let block = u8x64::load_array_ref(simd, block);
        let Some((codes, next)) = find_codes(block, open).filter(|_| len < BATCH) else { break };
        block
            .compress(mask8x64::from_bitmask(simd, !codes))
            .store_slice(&mut text[len..len + BLOCK]);
        used += BLOCK;
        len += codes.count_zeros() as usize;
        open = next;
    }
    // An unfinished code does not count as used, so the caller sees it again from its ESC.
    let opener = if open.is_any() { memchr::memrchr(ESC, &bytes[..used]) } else { None };
    (opener.unwrap_or(used), len)
}

/// The state of a colour code that continues past the end of a block. At most one field is 1, and
/// the others are 0.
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

/// Returns a mask with a bit set for each byte of a colour code, and the state for the next block.
/// Returns `None` if the block has anything else that needs the parser.
#[inline(always)]
fn find_codes<S: Simd>(block: u8x64<S>, open: OpenCode) -> Option<(u64, OpenCode)> {
    let escapes = block.simd_eq(ESC).to_bitmask();
    let parameters = (block - b'0').simd_le(b';' - b'0').to_bitmask();
    let brackets = escapes << 1 | open.after_escape;
    let bodies = brackets << 1 | open.after_bracket;
    // Adding a bit at the first parameter byte carries through all the parameter bytes, and so sets
    // the bit of the code's final byte.
    let (carried, runs_over) = (bodies | open.in_parameters).overflowing_add(parameters);
    let actions = carried & !parameters;

    // grep follows each colour code with `ESC [ K` (erase to end of line). After plain text that
    // erases nothing, so it is stripped too.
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
