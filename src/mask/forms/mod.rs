//! Finding what looks like a secret, without knowing its value.
//!
//! Every kind has three bytes that it must start with or hold. One pass looks each three bytes of
//! the text up in a table that is made at compile time, and only the few places that pass are
//! examined.

mod assigned;
mod http;
mod key_block;
mod kinds;
mod login;
pub(super) mod table;
mod token;
pub(super) mod url;

pub use self::key_block::KeyBlock;
pub use self::kinds::{GENERAL_KINDS, SECRET, is_lookup};
use super::hit::{End, Hit};

const VENDOR: u8 = 1;
const NAME: u8 = 2;
const OTHER: u8 = 4;
const HTTP: u8 = 8;

const SLOT_BITS: u32 = 14;

/// For each slot, the kinds whose three bytes fall in it.
static TRIGGERS: [u8; 1 << SLOT_BITS] = {
    const fn add(triggers: &mut [u8], mut starts: &[&str], kind: u8) {
        while let [start, rest @ ..] = starts {
            let start = start.as_bytes();
            triggers[slot([start[0], start[1], start[2], 0])] |= kind;
            starts = rest;
        }
    }
    let mut triggers = [0; 1 << SLOT_BITS];
    let mut forms = table::FORMS;
    while let [form, rest @ ..] = forms {
        add(&mut triggers, form.prefixes, VENDOR);
        forms = rest;
    }
    add(&mut triggers, &assigned::KEYWORDS, NAME);
    add(&mut triggers, &login::STARTS, NAME);
    add(&mut triggers, &["eyJ", "://", "BEGIN"], OTHER);
    add(&mut triggers, &url::DRIVER_SIGNS, OTHER);
    add(&mut triggers, &http::STARTS, HTTP);
    triggers
};

/// Hashes the first three bytes, without regard to case.
#[inline(always)]
const fn slot(bytes: [u8; 4]) -> usize {
    (((u32::from_le_bytes(bytes) | 0x0020_2020).wrapping_mul(0x9e37_79b1 << 8)) >> (32 - SLOT_BITS))
        as usize
}

pub fn find(text: &[u8], end: End, key_block: &mut Option<KeyBlock>, hits: &mut Vec<Hit>) {
    key_block::follow(text, 0, end, key_block, hits);
    // Each kind skips what it has examined. The others may still find something there, with a more
    // exact label.
    let mut at = 0;
    let mut name_end = 0;
    let mut token_end = 0;
    let mut http_end = 0;
    while let Some((place, kinds)) = next_trigger(text, at) {
        at = place + 1;
        if kinds & NAME != 0
            && place >= name_end
            && let Some(hit) = assigned::find(text, place, end, &mut name_end)
                .or_else(|| login::find(text, place, end))
        {
            name_end = hit.range.end;
            hits.push(hit);
        }
        if kinds & OTHER != 0 {
            hits.extend(
                url::password(text, place, end).or_else(|| url::password_for_driver(text, place)),
            );
            at = key_block::begin(text, place, end, key_block, hits).unwrap_or(at);
        }
        if kinds & HTTP != 0 && place >= http_end {
            http_end = http::find(text, place, end, hits);
        }
        let of_vendor =
            || if kinds & VENDOR != 0 { token::of_vendor(text, place, end) } else { None };
        if place >= token_end
            && let Some(hit) = of_vendor().or_else(|| token::jwt(text, place, end))
        {
            token_end = hit.range.end;
            hits.push(hit);
        }
    }
}

#[inline(always)]
fn next_trigger(text: &[u8], mut at: usize) -> Option<(usize, u8)> {
    const BATCH: usize = 8;
    let kinds = |bytes: &[u8]| bytes.first_chunk().map_or(0, |bytes| TRIGGERS[slot(*bytes)]);
    // One branch for a batch of places is much quicker than one for each.
    while let Some(batch) = text[at..].first_chunk::<{ BATCH + 3 }>()
        && (0..BATCH).fold(0, |any, offset| any | kinds(&batch[offset..])) == 0
    {
        at += BATCH;
    }
    (at..text.len()).map(|at| (at, kinds(&text[at..]))).find(|(_, kinds)| *kinds != 0)
}
