//! The rows that may become the context before `grep`'s next match.

use std::collections::VecDeque;

use super::snippet::{Flaws, Row};
use crate::mask::Marker;

/// A queue of rows in one buffer, since there can be millions.
#[derive(Clone, Debug, Default)]
pub(super) struct RecentRows {
    text: VecDeque<u8>,
    rows: VecDeque<(u32, Flaws)>,
    /// Each marker, with how many rows were added before its own.
    markers: VecDeque<(usize, Marker)>,
    added: usize,
}

impl RecentRows {
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// Adds a row. The oldest go while there are more than `most_rows`, or the others exceed
    /// `most_bytes`.
    pub fn push(&mut self, row: Row, most_rows: usize, most_bytes: usize) {
        self.text.extend(row.text.as_bytes());
        self.rows.push_back((row.text.len() as u32, row.flaws));
        self.markers.extend(row.markers.into_iter().map(|marker| (self.added, marker)));
        self.added += 1;
        while let Some(&(len, _)) = self.rows.front()
            && (self.rows.len() > most_rows || self.text.len() - len as usize > most_bytes)
        {
            self.rows.pop_front();
            self.text.drain(..len as usize);
            self.take_old_markers();
        }
    }

    pub fn pop_oldest(&mut self) -> Option<Row> {
        let (len, flaws) = self.rows.pop_front()?;
        // The rows move into the listing, and must not take their room twice.
        if self.text.capacity() - self.text.len() > (self.text.capacity() / 4).max(1 << 20) {
            self.text.shrink_to_fit();
            self.rows.shrink_to_fit();
        }
        let text = String::from_utf8(self.text.drain(..len as usize).collect()).unwrap_or_default();
        Some(Row { text, flaws, markers: self.take_old_markers() })
    }

    /// Takes the markers of the rows that have left the queue.
    fn take_old_markers(&mut self) -> Vec<Marker> {
        let old = self.markers.partition_point(|(row, _)| row + self.rows.len() < self.added);
        self.markers.drain(..old).map(|(_, marker)| marker).collect()
    }
}
