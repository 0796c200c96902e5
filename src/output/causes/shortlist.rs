//! Keeps a bounded set of distinct error lines, and chooses the few that are shown.

use super::Cause;
use super::fingerprint::fingerprint;
use super::forms::{ORIGIN_PHRASES, Rank};
use super::lines::printable;

const MAX_CAUSES: usize = 5;
/// Distinct lines kept for each rank.
const MAX_ENTRIES: usize = 64;
/// A message seen this often is more likely an effect than a cause.
const CASCADE_REPEATS: u32 = 8;

#[derive(Default)]
pub(super) struct Shortlist {
    by_rank: [Vec<Entry>; Rank::ALL.len()],
}

struct Entry {
    cause: Cause,
    fingerprint: u64,
    repeats: u32,
    is_origin: bool,
}

impl Shortlist {
    pub(super) fn offer(&mut self, rank: Rank, number: u64, line: &[u8]) {
        let fingerprint = fingerprint(line);
        let entries = &mut self.by_rank[rank as usize];
        if let Some(entry) = entries.iter_mut().find(|entry| entry.fingerprint == fingerprint) {
            entry.repeats = entry.repeats.saturating_add(1);
            return;
        }
        let text = printable(line);
        let is_origin = rank == Rank::Diagnostic && names_an_origin(&text);
        if entries.len() == MAX_ENTRIES {
            if rank == Rank::Diagnostic && !is_origin {
                return;
            }
            // The first and the latest lines matter most, so room is made in the middle.
            let spare = entries[MAX_ENTRIES / 2..].iter().position(|entry| !entry.is_origin);
            entries.remove(MAX_ENTRIES / 2 + spare.unwrap_or(0));
        }
        entries.push(Entry { cause: Cause { line: number, text }, fingerprint, repeats: 1, is_origin });
    }

    pub(super) fn into_causes(self) -> Vec<Cause> {
        let mut chosen: Vec<Entry> = Vec::new();
        let mut best_rank = None;
        for (rank, mut entries) in Rank::ALL.into_iter().zip(self.by_rank) {
            if entries.is_empty() {
                continue;
            }
            let places = places_for(rank, *best_rank.get_or_insert(rank));
            entries.retain(|entry| !chosen.iter().any(|other| entry.fingerprint == other.fingerprint));
            put_likeliest_first(rank, &mut entries);
            chosen.extend(entries.into_iter().take(places));
        }
        chosen.truncate(MAX_CAUSES);
        chosen.sort_by_key(|entry| entry.cause.line);
        chosen.into_iter().map(|entry| entry.cause).collect()
    }
}

/// How many places lines of `rank` may take in a log whose best lines are of rank `best`.
fn places_for(rank: Rank, best: Rank) -> usize {
    match (best, rank) {
        (Rank::Diagnostic, Rank::Diagnostic) => MAX_CAUSES,
        (Rank::Diagnostic, Rank::Runtime) => 2,
        (Rank::Diagnostic, Rank::FailedTest) => 1,
        (Rank::Diagnostic, _) => 0,
        // These may all be the noise of passing tests, so a place is left for other evidence.
        (Rank::Runtime, Rank::Runtime) => MAX_CAUSES - 1,
        (Rank::Runtime, _) => 1,
        (_, Rank::Log) => MAX_CAUSES,
        _ => 3,
    }
}

fn put_likeliest_first(rank: Rank, entries: &mut [Entry]) {
    let is_cascade = |entry: &Entry| entry.repeats >= CASCADE_REPEATS;
    let Some((_first, rest)) = entries.split_first_mut() else {
        return;
    };
    match rank {
        Rank::Diagnostic => rest.sort_by_key(|entry| (!entry.is_origin, is_cascade(entry))),
        // A program survives its early errors and dies of its last.
        Rank::Runtime | Rank::Log => {
            rest.reverse();
            entries.sort_by_key(is_cascade);
        }
        Rank::FailedTest | Rank::Consequence => {}
    }
}

fn names_an_origin(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ORIGIN_PHRASES.iter().any(|phrase| text.contains(phrase))
}
