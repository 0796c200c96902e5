//! The rest of the first step: finding the lines that exactly repeat earlier ones.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use super::log::{Kind, Log, hash};
use super::standing::Standing;
use super::ties::Ties;

/// A shorter repeat is easier to read again than to look up.
const SHORTEST_BYTES: u64 = 200;

/// Lines that equal those `distance` before them. If there are more than `distance` of them, they
/// repeat the same few lines several times.
#[derive(Clone, Debug)]
pub struct Repeat {
    pub lines: Range<usize>,
    pub distance: usize,
}

/// Returns the repeats that make up a whole gap, in order, so that its marker can name the
/// original.
pub fn mark_whole_gaps(log: &Log, standings: &mut [Standing]) -> Vec<Repeat> {
    let mut earlier = HashMap::<u32, [usize; 2]>::new();
    let mut repeats = Vec::new();
    let mut index = 0;
    while index < standings.len() {
        if standings[index] == Standing::Needed && !log.is_blank(index) {
            let first_and_last = earlier.entry(log[index].hash).or_insert([index; 2]);
            let found =
                first_and_last.iter().filter_map(|it| repeat_at(log, standings, *it, index));
            if let Some(repeat) = found.max_by_key(|repeat| repeat.lines.len()) {
                for standing in &mut standings[repeat.lines.clone()] {
                    if *standing == Standing::Needed {
                        *standing = Standing::Repeat;
                    }
                }
                // Blank lines beside it would otherwise become part of its gap.
                let is_blank = |index: &usize| log.is_blank(*index);
                let before = log.before(index).take_while(is_blank);
                for blank in before.chain(log.after(repeat.lines.end - 1).take_while(is_blank)) {
                    standings[blank] = Standing::Needed;
                }
                index = repeat.lines.end;
                repeats.push(repeat);
                continue;
            }
            first_and_last[1] = index;
        }
        index += 1;
    }
    repeats
}

fn are_equal(log: &Log, one: usize, other: usize) -> bool {
    let lines = [one, other].map(|index| log.sample.line(index));
    lines[0].is_whole() && lines[1].is_whole() && lines[0].start == lines[1].start
}

/// The repeat of the lines from `original` on that starts at `start`.
fn repeat_at(log: &Log, standings: &[Standing], original: usize, start: usize) -> Option<Repeat> {
    let distance = start - original;
    // A gap's marker can speak of a repeat only if nothing else is left out next to it.
    let is_shown = |index: Option<usize>| index.is_none_or(|index| standings[index].is_needed());
    if distance == 0 || !is_shown(log.before(start).find(|index| !log.is_blank(*index))) {
        return None;
    }
    let is_copy = |index: &usize| {
        let earlier = index - distance;
        are_equal(log, *index, earlier)
            && (*index == start || (log.has_previous(*index) && log.has_previous(earlier)))
            && (earlier >= start
                || log.is_blank(earlier)
                || standings[earlier] == standings[*index])
            && !matches!(standings[*index], Standing::Kept(_))
            && log[*index].kind != Kind::Diff
    };
    let mut len = (start..standings.len()).take_while(is_copy).count();
    let is_end = |len: usize| {
        let next = (start + len..standings.len()).take(8).find(|it| !log.is_blank(*it));
        (len <= distance || len.is_multiple_of(distance))
            && is_shown(next)
            && next.is_none_or(|next| log[next].kind != Kind::Decoration || log.is_blank(next - 1))
    };
    while len > 0 && !is_end(len) {
        len -= 1;
    }
    let lines = start..start + len;
    let bytes: u64 = lines.clone().map(|index| log.sample.line(index).len).sum();
    (bytes >= SHORTEST_BYTES).then_some(Repeat { lines, distance })
}

/// What stands between two passes or steps is redundant if the same stood between two earlier ones.
pub fn mark_amid_routine(log: &Log, ties: &Ties, standings: &mut [Standing]) {
    let filled: Vec<_> = log.indices().filter(|index| !log.is_blank(*index)).collect();
    let is_routine = |index: &usize| log[*index].kind.is_routine();
    let mut earlier = HashMap::<u32, &[usize]>::new();
    for stretch in filled.chunk_by(|one, other| is_routine(one) == is_routine(other)) {
        let is_failure = stretch.iter().any(|index| log[*index].kind.is_failed_test());
        let is_plain = |index: &usize| standings[*index] == Standing::Needed;
        if is_routine(&stretch[0]) || is_failure || !stretch.iter().all(is_plain) {
            continue;
        }
        // The same error in another directory is another error.
        let is_error = stretch.iter().any(|index| matches!(log[*index].kind, Kind::Error(_)));
        let heading = stretch.iter().filter_map(|index| ties.heading(*index)).min();
        let seed = heading.filter(|_| is_error).map_or(0, |heading| log[heading].hash);
        let key =
            stretch.iter().fold(seed, |key, index| hash(key, &log[*index].hash.to_le_bytes()));
        match earlier.entry(key) {
            Entry::Vacant(entry) => _ = entry.insert(stretch),
            Entry::Occupied(entry) => {
                let mut pairs = stretch.iter().zip(*entry.get());
                if pairs.all(|(one, other)| are_equal(log, *one, *other)) {
                    stretch.iter().for_each(|index| standings[*index] = Standing::Repeat);
                }
            }
        }
    }
}
