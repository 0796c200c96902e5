//! The paths that `find` gathers, or the files in which `grep` found matches, as an excerpt.

use std::path::Path;

use super::listing::Listing;
use super::{Naming, Paging};
use crate::mask::Tally;
use crate::output::notes::Noun;
use crate::output::{Draft, Excerpt, Limits, Reply, Room};

#[derive(Clone, Debug)]
pub struct Names {
    pub listing: Listing,
}

impl Names {
    pub fn new(noun: Noun, paging: Paging, naming: Naming, limits: &Limits) -> Self {
        Self { listing: Listing::new(noun, paging, naming, limits) }
    }

    /// Adds a path with `suffix` after it. One that cannot be shown is only counted.
    pub fn add(&mut self, path: &Path, suffix: &str) {
        if self.listing.wants_next() && !self.listing.is_full() {
            let name = self.listing.coverage.naming.of(path);
            self.listing.start_entry();
            self.listing.add_row(&[&name.text, suffix, "\n"].concat(), name.markers);
        } else {
            self.listing.seen += 1;
        }
    }

    /// Builds the reply. If the offset is past the last result, returns the number of results as
    /// the error.
    pub fn reply(&self, limits: &Limits) -> Result<Reply, u64> {
        self.listing.total_before_offset().map_or_else(|| Ok(self.listing.reply(self, limits)), Err)
    }
}

impl AsMut<Listing> for Names {
    fn as_mut(&mut self) -> &mut Listing {
        &mut self.listing
    }
}

impl Excerpt for Names {
    fn draft(&self, room: &Room, limits: &Limits) -> Draft {
        let shown = self.listing.fitting(room);
        let output = self.listing.text_of(shown).to_owned();
        let masked = Tally::of(self.listing.markers_in(0..output.len()));
        let draft =
            Draft { output, notes: self.listing.nothing_found(), masked, ..Draft::default() };
        self.listing.complete(draft, shown, room, limits)
    }
}
