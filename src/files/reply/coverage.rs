//! What a search did not look at, and the notes that say so.

use std::path::Path;
use std::time::Duration;

use super::naming::{Name, Naming};
use crate::mask::Marker;
use crate::output::notes::{LikelyMistake, NearMiss, Note, Noun, SearchNote, SkipReason};
use crate::text::shorten;

const LONGEST_NAME: usize = 120;

/// All that `grep` has found, whether it is shown or not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    matches: u64,
    files: u64,
}

impl Totals {
    pub fn add(&mut self, matches: u64, are_first_of_file: bool) {
        self.matches += matches;
        self.files += u64::from(are_first_of_file);
    }
}

#[derive(Clone, Debug)]
struct Tally {
    gap: SkipReason,
    first: Name,
    count: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub(super) naming: Naming,
    /// One entry for each kind of reason for which something was not searched.
    tallies: Vec<Tally>,
    /// Whether ignore files may have left something out.
    pub obeys_ignore_files: bool,
    /// Likely mistakes in the call. They are mentioned only if nothing is found.
    likely_mistakes: Vec<LikelyMistake>,
    near_misses: Vec<(NearMiss, Name)>,
    /// Whether there was too much text for a quick look at whether another case would match.
    pub is_other_case_untried: bool,
    pub stopped_after: Option<Duration>,
    pub totals: Totals,
    /// Whether there may be more than was counted.
    pub is_count_partial: bool,
}

impl Coverage {
    pub(super) fn new(naming: Naming) -> Self {
        Self { naming, ..Self::default() }
    }

    pub fn record_skip(&mut self, path: &Path, gap: SkipReason) {
        tracing::debug!(reason = ?gap, "skipped {}", path.display());
        let kind = std::mem::discriminant(&gap);
        match self.tallies.iter_mut().find(|tally| std::mem::discriminant(&tally.gap) == kind) {
            Some(tally) => tally.count += 1,
            None => self.tallies.push(Tally {
                gap,
                first: self.naming.short(path, LONGEST_NAME),
                count: 1,
            }),
        }
    }

    /// Records the `error` for one of several paths that the caller gave.
    pub fn record_bad_path(&mut self, error: &str) {
        const LONGEST_ERROR: usize = 400;
        let Name { text, markers } = self.naming.masked(error);
        self.record_skip(Path::new(""), SkipReason::BadPath(shorten(&text, LONGEST_ERROR)));
        if let Some(tally @ Tally { gap: SkipReason::BadPath(_), count: 1, .. }) =
            self.tallies.last_mut()
        {
            tally.first.markers = markers;
        }
    }

    pub fn suspect(&mut self, applies: bool, mistake: LikelyMistake) {
        if applies && !self.likely_mistakes.contains(&mistake) {
            self.likely_mistakes.push(mistake);
        }
    }

    /// `path` is the one that nearly matches, if it is about one.
    pub fn record_near_miss(&mut self, miss: NearMiss, path: Option<&Path>) {
        let name = path.map(|path| self.naming.short(path, LONGEST_NAME));
        self.near_misses.push((miss, name.unwrap_or_default()));
    }

    /// Whether a search that found nothing cannot say that there is nothing.
    pub(super) fn is_inconclusive(&self) -> bool {
        self.stopped_after.is_some()
            || self.tallies.iter().any(|it| matches!(it.gap, SkipReason::BadPath(_)))
    }

    /// The markers in the names that the notes give.
    pub(super) fn markers(&self) -> impl Iterator<Item = &Marker> {
        let names =
            self.tallies.iter().map(|it| &it.first).chain(self.near_misses.iter().map(|it| &it.1));
        names.flat_map(|name| &name.markers)
    }

    pub(super) fn skip_notes(&self) -> impl Iterator<Item = Note> {
        self.tallies.iter().map(|tally| {
            SearchNote::Skipped {
                reason: tally.gap.clone(),
                first: tally.first.text.clone(),
                paths: tally.count,
            }
            .into()
        })
    }

    /// The notes for a search that found nothing.
    pub(super) fn nothing_found(&self, noun: Noun) -> Vec<Note> {
        let mut notes =
            vec![SearchNote::NothingFound { noun, obeys_ignore_files: self.obeys_ignore_files }];
        for (miss, name) in &self.near_misses {
            notes.push(SearchNote::NearMiss { miss: *miss, name: name.text.clone() });
        }
        if self.is_other_case_untried {
            notes.push(SearchNote::OtherCaseUntried);
        }
        notes.extend(self.likely_mistakes.iter().copied().map(SearchNote::LikelyMistake));
        notes.into_iter().map(Note::from).collect()
    }

    /// For a search that was cut.
    pub(super) fn totals_note(&self, entries: u64, noun: Noun) -> Note {
        let Totals { matches, files } = self.totals;
        let is_partial = self.is_count_partial || self.stopped_after.is_some();
        SearchNote::Totals { noun, entries, matches, files, is_partial }.into()
    }
}
