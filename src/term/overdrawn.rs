//! The fast path for progress displays: finds frames that need not be drawn, because later frames
//! in the same read cover them completely.
//!
//! The stream is taken in cycles. A cycle starts with a CR on the cursor's row, and ends before the
//! next one that follows some drawing.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::parser::{Csi, ESC, whole_csi};
use super::progress::{Counter, Signs, has_fields};
use super::{Newline, Size};

const BLOCK: usize = 64;
const ROWS: usize = 32;

/// The search ends after this many cycles in a row that do not cover the earlier ones.
const MOST_UNCOVERED: usize = 64;

/// The rows around the cursor on which frames may be skipped.
pub struct Surroundings<'a> {
    /// For a display that is one line with no sign of progress: what all its frames must look like.
    pub counter: Option<Counter<'a>>,
    /// Whether a frame that has fields is a row of data.
    pub may_see_rows: bool,
    width: usize,
    /// The cursor's row, counted from the first of these rows.
    home: usize,
    count: usize,
    /// A bit for each row that a newline has ended already, so that another newline only moves the
    /// cursor.
    ended: u32,
}

impl Surroundings<'_> {
    /// The most rows above the cursor, and the most below it.
    pub const REACH: usize = (ROWS - 2) / 2;

    pub fn new(width: usize, home: usize, is_ended: impl ExactSizeIterator<Item = bool>) -> Self {
        let count = is_ended.len();
        let ended =
            is_ended.enumerate().fold(0, |bits, (row, is_ended)| bits | u32::from(is_ended) << row);
        Self { counter: None, may_see_rows: false, width, home, count, ended }
    }
}

/// How many columns of each row were drawn on or erased. The last element is 1 if the cursor
/// changed rows.
type Cover = [u16; ROWS];

/// Returns the length of a prefix of `bytes` that leaves no trace once the rest has been drawn, and
/// for each row whether it is drawn on. `bytes` must start with a CR.
pub fn find(bytes: &[u8], around: &Surroundings, newline: Newline) -> (usize, [bool; ROWS]) {
    dispatch!(Level::new(), simd => {
            let mut frame = [0; 3 * Size::LONGEST_SIDE as usize + BLOCK];
            let mut start = 0;
    let mut overdrawn = 0;
    let mut needed = [0; ROWS];
    let mut uncovered = 0;
            while uncovered < MOST_UNCOVERED
                && let Some((end, cover)) = cycle(simd, bytes, start, around, newline, &mut frame)
            {
                if cover.iter().zip(&needed).fold(true, |all, (cover, needed)| all & (cover >= needed)) {
                    overdrawn = start;
    uncovered = 0;
                }
                for (needed, cover) in needed.iter_mut().zip(cover) { *needed = cover.max(*needed); }
                start = end;
    uncovered += 1;
            }
            (overdrawn, needed.map(|columns| columns > 0))
        })
}

/// Follows the cycle that starts at `at`, and returns its end. Returns `None` if it does anything
/// but draw frames.
#[inline(always)]
fn cycle<S: Simd>(
    simd: S,
    bytes: &[u8],
    mut at: usize,
    around: &Surroundings,
    newline: Newline,
    frame: &mut [u8],
) -> Option<(usize, Cover)> {
    let mut cover = [0; ROWS];
    let mut row = around.home;
    let mut has_drawn = false;
    // `None` while the cursor's column is not known.
    let mut col = None;
    let mut frame_len = 0;
    loop {
        let first = *bytes.get(at)?;
        if first >= b' ' {
            let (len, width) =
                narrow_text(simd, bytes.get(at..)?.first_chunk()?, frame.get_mut(frame_len..)?)?;
            let end = Some(col? + width).filter(|end| *end <= around.width)?;
            at += len;
            frame_len += len;
            col = Some(end);
            has_drawn = true;
            cover[row] = cover[row].max(end as u16);
            continue;
        }
        let csi = if first == ESC { Some(whole_csi(&bytes[at + 1..])?) } else { None };
        match csi {
            Some(Csi { action: b'm', .. }) => {}
            Some(Csi { action: b'K', parameters: b"" | b"0" }) => {
                cover[row] = col.and(Some(u16::MAX))?
            }
            _ => {
                if let text @ [_, ..] = &frame[..std::mem::take(&mut frame_len)] {
                    let is_frame = match &around.counter {
                        Some(counter) => counter.matches(text),
                        None => {
                            Signs::of(text).is_frame() && !(around.may_see_rows && has_fields(text))
                        }
                    };
                    if !is_frame {
                        return None;
                    }
                }
                match (first, csi) {
                    (b'\r', _)
                        if has_drawn && row == around.home && *bytes.get(at + 1)? != b'\n' =>
                    {
                        return Some((at, cover));
                    }
                    (b'\r', _) => col = Some(0),
                    (b'\n', _) if around.ended >> row & 1 == 1 && row + 1 < around.count => {
                        col =
                            (newline == Newline::Bare || bytes[..at].ends_with(b"\r")).then_some(0);
                        row += 1;
                        cover[ROWS - 1] = 1;
                    }
                    (_, Some(Csi { action: b'K', parameters: b"2" })) => {
                        col = col.filter(|col| *col == 0);
                        cover[row] = u16::MAX;
                    }
                    (_, Some(csi @ Csi { action: b'A', .. })) if csi.is_standard() => {
                        row = row.checked_sub(csi.count(0))?;
                        cover[ROWS - 1] = 1;
                        col = col.filter(|col| *col == 0);
                    }
                    _ => return None,
                }
            }
        }
        at += csi.map_or(1, |csi| csi.parameters.len() + 3);
    }
}

/// Measures the text at the start of `block`, and copies it to `frame`. Returns its bytes and its
/// columns, or `None` unless it is all ASCII and the narrow characters that bars and spinners are
/// made of.
#[inline(always)]
fn narrow_text<S: Simd>(simd: S, block: &[u8; BLOCK], frame: &mut [u8]) -> Option<(usize, usize)> {
    frame.get_mut(..BLOCK)?.copy_from_slice(block);
    let block = u8x64::load_array_ref(simd, block);
    let leads = block.simd_eq(0xe2).to_bitmask();
    // A character that runs over the end of the block is left for the next one.
    let len = (block.simd_lt(b' ').to_bitmask() | leads & 0b11 << (BLOCK - 2)).trailing_zeros();
    let within = u64::MAX.unbounded_shr(BLOCK as u32 - len);
    let leads = leads & within;
    let seconds =
        ((block - 0x94).simd_le(0x96 - 0x94) | (block - 0xa0).simd_le(0xa3 - 0xa0)).to_bitmask();
    let continuations = (block - 0x80).simd_lt(0x40).to_bitmask() & within;
    let others = block.simd_ge(0x7f).to_bitmask() & within & !(leads | continuations);
    let is_narrow =
        others == 0 && continuations == leads << 1 | leads << 2 && leads << 1 & !seconds == 0;
    is_narrow.then_some((len as usize, (len - continuations.count_ones()) as usize))
}
