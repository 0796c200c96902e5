//! A page of a session's history as an excerpt: a run of its lines, or the lines that match a
//! pattern.

use crate::mask::{self, Tally};
use crate::output::notes::{HistoryNote, Note, OutputNote};
use crate::output::{Draft, Excerpt, Extent, Limit, LimitKind, Limits, Room};
use crate::text::Text;

pub struct HistoryPage {
    /// The lines that were wanted, with their numbers. There is one more than can be shown, if
    /// there are more.
    pub lines: Vec<(u64, Vec<u8>)>,
    /// The caller's `--limit`.
    pub most_lines: Option<u64>,
    pub total_lines: u64,
    /// Whether the lines are matches. Each is then shown with its number.
    pub is_search: bool,
    /// The first line that was not searched, if time ran out.
    pub stopped_at: Option<u64>,
    pub is_masked: bool,
}

impl HistoryPage {
    fn text_of(&self, (number, line): &(u64, Vec<u8>)) -> Text {
        let mut text = Text::default();
        if self.is_search {
            text.string = format!("{number}: ");
        }
        text.push(line, false);
        text
    }

    fn footer(&self, shown: usize, limit: Option<Limit>) -> Option<HistoryNote> {
        let total = self.total_lines;
        match (self.lines.get(shown).zip(limit), self.stopped_at) {
            (Some((&(next, _), limit)), _) if self.is_search => {
                Some(HistoryNote::Matches { shown, next, limit })
            }
            (Some((&(next, _), limit)), _) => {
                Some(HistoryNote::Lines { first: self.lines[0].0, next, total, limit })
            }
            (None, Some(next)) => Some(HistoryNote::OutOfTime { next, total }),
            (None, None) if shown > 0 => None,
            (None, None) if self.is_search => Some(HistoryNote::NoMatch),
            (None, None) => Some(HistoryNote::Empty),
        }
    }
}

impl Excerpt for HistoryPage {
    fn draft(&self, room: &Room, _: &Limits) -> Draft {
        let most = self.most_lines.map_or(usize::MAX, |most| most as usize);
        let mut text = Text::default();
        let mut shown = 0;
        for line in self.lines.iter().take(room.lines.min(most)).map(|line| self.text_of(line)) {
            if text.string.len() + line.string.len() > room.bytes {
                break;
            }
            text.string += &line.string;
            text.replaced += line.replaced;
            shown += 1;
        }
        let cut = if shown < self.lines.len() {
            Some(match shown {
                _ if shown == most => (Limit::Lines(most), LimitKind::Count),
                _ if shown == room.lines => (room.line_limit.clone(), room.line_limit.kind()),
                _ => (room.byte_limit.clone(), room.byte_limit.kind()),
            })
        } else {
            None
        };
        let mut ranges = Vec::<[u64; 2]>::new();
        for (number, _) in &self.lines[..shown] {
            match ranges.last_mut().filter(|range| range[1] + 1 == *number) {
                Some(range) => range[1] = *number,
                None => ranges.push([*number; 2]),
            }
        }
        let count =
            if self.is_masked { mask::markers(text.string.as_bytes()).count() as u64 } else { 0 };
        let mut notes = Vec::new();
        if text.replaced > 0 {
            notes.push(OutputNote::Replaced { bytes: text.replaced, saved: None }.into());
        }
        let extent = Extent {
            truncated: cut.is_some() || self.stopped_at.is_some(),
            limit: cut.as_ref().map(|(_, kind)| *kind),
            first_line: ranges.first().map(|range| range[0]),
            last_line: ranges.last().map(|range| range[1]),
            ranges: Some(ranges),
            total_lines: Some(self.total_lines),
            ..Extent::default()
        };
        let footer = self.footer(shown, cut.map(|(limit, _)| limit)).map(Note::from);
        Draft {
            output: text.string,
            notes,
            footer,
            masked: Tally { count, ..Tally::default() },
            extent,
            ..Draft::default()
        }
    }
}
