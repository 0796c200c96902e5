//! Keeps a bounded set of distinct error lines, and chooses the few that are shown.

use super::fingerprint::fingerprint;
use super::lines::printable;

use super::reader::Findings;
use super::rules::{ROOT_CAUSE_PHRASES, Rank};
use crate::output::Pointer;

const MAX_CAUSES: usize = 5;
/// The most distinct lines that are kept for each rank.
const MAX_ENTRIES: usize = 64;
/// A message seen this often is more likely an effect than a cause.
const CASCADE_REPEATS: u32 = 8;

#[derive(Default)]
pub(super) struct Shortlist {
    by_rank: [Vec<Entry>; Rank::ALL.len()],
}

struct Entry {
    cause: Pointer,
    fingerprint: u64,
    repeats: u32,
    is_root_cause: bool,
}

impl Findings for Shortlist {
    fn offer(&mut self, rank: Rank, number: u64, line: &[u8]) {
        let fingerprint = fingerprint(line);
        let entries = &mut self.by_rank[rank as usize];
        if let Some(entry) = entries.iter_mut().find(|entry| entry.fingerprint == fingerprint) {
            entry.repeats = entry.repeats.saturating_add(1);
            return;
        }
        let text = printable(line);
        let is_root_cause = rank == Rank::Diagnostic && names_root_cause(&text);
        if entries.len() == MAX_ENTRIES {
            if rank == Rank::Diagnostic && !is_root_cause {
                return;
            }
            // The first and the latest lines matter most, so room is made in the middle.
            let spare = entries[MAX_ENTRIES / 2..].iter().position(|entry| !entry.is_root_cause);
            entries.remove(MAX_ENTRIES / 2 + spare.unwrap_or(0));
        }
        entries.push(Entry {
            cause: Pointer { line: number, text, lead_in: 0 },
            fingerprint,
            repeats: 1,
            is_root_cause,
        });
    }
}

impl Shortlist {
    pub(super) fn into_causes(self) -> Vec<Pointer> {
        let mut chosen: Vec<Entry> = Vec::new();
        let mut best_rank = None;
        for (rank, mut entries) in Rank::ALL.into_iter().zip(self.by_rank) {
            if entries.is_empty() {
                continue;
            }
            let slots = slots_for(rank, *best_rank.get_or_insert(rank));
            entries
                .retain(|entry| !chosen.iter().any(|other| entry.fingerprint == other.fingerprint));
            put_likeliest_first(rank, &mut entries);
            chosen.extend(entries.into_iter().take(slots));
        }
        chosen.truncate(MAX_CAUSES);
        chosen.sort_by_key(|entry| entry.cause.line);
        chosen.into_iter().map(|entry| entry.cause).collect()
    }
}

/// Returns how many lines of `rank` may be shown when the best lines in the log have rank `best`.
fn slots_for(rank: Rank, best: Rank) -> usize {
    match (best, rank) {
        (Rank::Diagnostic, Rank::Diagnostic) => MAX_CAUSES,
        (Rank::Diagnostic, Rank::Runtime) => 2,
        (Rank::Diagnostic, Rank::FailedTest) => 1,
        (Rank::Diagnostic, _) => 0,
        // These may all come from tests that passed, so one slot is left for a line of another
        // rank.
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
        Rank::Diagnostic => rest.sort_by_key(|entry| (!entry.is_root_cause, is_cascade(entry))),
        // A program survived its earlier errors, so the last one is the likeliest cause of its
        // failure.
        Rank::Runtime | Rank::Log => {
            rest.reverse();
            entries.sort_by_key(is_cascade);
        }
        Rank::FailedTest | Rank::Consequence => {}
    }
}

fn names_root_cause(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ROOT_CAUSE_PHRASES.iter().any(|phrase| text.contains(phrase))
}
