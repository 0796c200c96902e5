//! How the lines of each file get into `grep`'s reply.
//!
//! A file that is searched ahead of its turn is [`Gathered`]. If too much of it matches for that,
//! it is searched again when its turn comes, [`InTurn`].

use std::io;
use std::path::Path;

use super::file::{Lines, Reading};
use crate::files::call::LONGEST_LINE;
use crate::files::reply::{Listing, Matches, Names, Role, Snippet};
use crate::files::timed::Progress;
use crate::options::GrepOutput;
use crate::output::notes::SkipReason;

/// The most that is gathered of one file.
const MOST_GATHERED: usize = 128 << 10;

#[derive(Clone)]
pub enum Results {
    Lines(Box<Matches>),
    Files(Box<Names>),
}

impl AsMut<Listing> for Results {
    fn as_mut(&mut self) -> &mut Listing {
        match self {
            Self::Lines(matches) => &mut matches.listing,
            Self::Files(names) => &mut names.listing,
        }
    }
}

pub struct Gathered {
    output: GrepOutput,
    pub matches: u64,
    /// `None` if no more lines will be shown.
    lines: Option<Vec<Snippet>>,
    pub weight: usize,
    reading: Reading,
}

impl Gathered {
    pub fn new(output: GrepOutput, wants_lines: bool) -> Self {
        let lines = (wants_lines && output == GrepOutput::Content).then(Vec::new);
        Self { output, matches: 0, lines, weight: 0, reading: Reading::default() }
    }

    /// Whether the search was broken off, because there was too much to keep.
    pub fn has_overflowed(&self) -> bool {
        self.weight > MOST_GATHERED
    }

    pub fn is_empty(&self) -> bool {
        self.matches == 0 && !self.reading.has_cut_line
    }

    pub fn add_to(self, progress: &Progress<Results>, path: &Path) -> io::Result<()> {
        if let Some(lines) = self.lines.filter(|_| !progress.is_answered()) {
            let mut turn = InTurn::new(progress, path);
            turn.learn(self.reading);
            return lines.into_iter().try_for_each(|line| {
                turn.add(line.number, matches!(line.role, Role::Match(_)), || Ok(line)).map(drop)
            });
        }
        progress.update(|results| {
            let coverage = &mut results.as_mut().coverage;
            if self.reading.has_cut_line {
                coverage.record_skip(path, SkipReason::LongLine(LONGEST_LINE));
            }
            if self.matches > 0 && self.output != GrepOutput::Files {
                coverage.totals.add(self.matches, true);
            }
            match results {
                Results::Lines(matches) => matches.skip_matches(self.matches),
                Results::Files(_) if self.matches == 0 => {}
                Results::Files(names) if self.output == GrepOutput::Files => names.add(path, ""),
                Results::Files(names) => names.add(path, &format!(":{}", self.matches)),
            }
        });
        Ok(())
    }
}

impl Lines for Gathered {
    fn add(
        &mut self,
        _: u64,
        is_match: bool,
        snippet: impl FnOnce() -> io::Result<Snippet>,
    ) -> io::Result<bool> {
        self.matches += u64::from(is_match);
        if let Some(lines) = &mut self.lines {
            let line = snippet()?;
            self.weight += line.weight();
            lines.push(line);
        }
        Ok(self.output != GrepOutput::Files && !self.has_overflowed())
    }

    fn learn(&mut self, reading: Reading) {
        self.reading = reading;
    }
}

/// Adds the lines of one file straight to the results.
pub struct InTurn<'a> {
    progress: &'a Progress<Results>,
    path: &'a Path,
    has_match: bool,
    has_cut_line: bool,
}

impl<'a> InTurn<'a> {
    pub fn new(progress: &'a Progress<Results>, path: &'a Path) -> Self {
        let turn = Self { progress, path, has_match: false, has_cut_line: false };
        turn.update(|matches| matches.start_file(path));
        turn
    }

    fn update(&self, change: impl FnOnce(&mut Matches)) {
        self.progress.update(|results| {
            if let Results::Lines(matches) = results {
                change(matches);
            }
        });
    }
}

impl Lines for InTurn<'_> {
    fn add(
        &mut self,
        number: u64,
        is_match: bool,
        snippet: impl FnOnce() -> io::Result<Snippet>,
    ) -> io::Result<bool> {
        let mut is_wanted = false;
        let is_first = !self.has_match;
        self.has_match |= is_match;
        self.update(|matches| {
            is_wanted = matches.wants_line(number, is_match);
            if is_match {
                matches.listing.coverage.totals.add(1, is_first);
                matches.skip_matches(u64::from(!is_wanted));
            }
        });
        if is_wanted {
            let line = snippet()?;
            self.update(|matches| matches.add(line));
        }
        Ok(!self.progress.is_over())
    }

    fn learn(&mut self, Reading { guesses, has_cut_line }: Reading) {
        let is_newly_cut = has_cut_line && !std::mem::replace(&mut self.has_cut_line, true);
        self.update(|matches| {
            matches.set_guesses(guesses);
            if is_newly_cut {
                matches.listing.coverage.record_skip(self.path, SkipReason::LongLine(LONGEST_LINE));
            }
        });
    }
}
