//! Shows each line to [`Frames`](crate::term::frames::Frames) before any of its text is changed or
//! removed.

use std::ops::{Range, RangeInclusive};

use super::{Ending, Row, Window};
use crate::term::Newline;
use crate::term::frames::Fate;
use crate::term::overdrawn::{self, Surroundings};
use crate::term::progress::{Counter, Signs};

impl Window {
    /// Returns a row whose text in `cols` is about to be overwritten, erased or moved.
    #[inline(always)]
    pub(super) fn row_to_change(&mut self, index: usize, cols: Range<usize>) -> &mut Row {
        if self.row_mut(index).has_fresh_text_in(cols) {
            self.drop_line(index, None);
        }
        &mut self.rows[index]
    }

    /// Reports the line that a row is part of as pushed off the screen.
    pub(super) fn push_out(&mut self, index: usize) {
        if self.rows.get(index).is_some_and(|row| row.has_fresh_text_in(0..usize::MAX)) {
            self.drop_line(index, Some(Fate::PushedOut));
        }
    }

    /// Records that the cursor's row has new text, up to the cursor.
    #[inline(always)]
    pub(super) fn note_printed(&mut self) {
        let row = &mut self.rows[self.row];
        row.fresh_len = row.fresh_len.max(self.col);
        row.written_at = self.frames.clock();
    }

    /// Offers the line that a row is part of as the successor of a dropped one.
    #[inline(always)]
    pub(super) fn offer_line(&mut self, index: usize) {
        if self.frames.is_waiting() && index < self.rows.len() {
            self.offer_rows(self.rows_of_line(index));
        }
    }

    /// Judges all that is still open, since the screen's text is about to be emitted and so is
    /// safe.
    pub(super) fn settle_frames(&mut self) {
        for index in 0..self.rows.len() {
            if !self.is_continuation(index) {
                self.offer_line(index);
            }
        }
        self.frames.stop_waiting();
        for row in self.rows.iter_mut() {
            row.fresh_len = 0;
        }
    }

    /// Returns the length of a prefix of `bytes`, which must start with a CR, that need not be
    /// drawn because the rest draws over it.
    pub fn overdrawn_len(&mut self, bytes: &[u8], newline: Newline) -> usize {
        let is_usual = self.region == (0..self.height) && !self.insert_mode;
        let is_redrawn = |index: &usize| {
            let row = &self.rows[*index];
            row.redrawn && row.ending != Ending::Wrap && !self.is_continuation(*index)
        };
        if !is_usual || self.row >= self.rows.len() || !is_redrawn(&self.row) {
            return 0;
        }
        if self.frames.is_waiting() {
            return self.overdrawn_counter_len(bytes, newline);
        }
        if self.frames.awaits_first_frame() {
            return 0;
        }
        let reach = if self.frames.has_seen_display() { Surroundings::REACH } else { 0 };
        let above = (0..self.row).rev().take(reach).take_while(is_redrawn).count();
        let below = (self.row + 1..self.rows.len()).take(reach).take_while(is_redrawn).count();
        let rows = self.row - above..=self.row + below;
        let is_ended = self.rows.range(rows.clone()).map(|row| row.ending != Ending::Open);
        let mut around = Surroundings::new(self.width, above, is_ended);
        around.may_see_rows = self.frames.may_see_rows();
        let (len, drawn_on) = overdrawn::find(bytes, &around, newline);
        // Any other text would have to wait for a successor, which might be among the skipped
        // frames.
        let holds_frame = |(index, is_drawn_on): (usize, bool)| {
            !is_drawn_on || {
                let signs = self.signs_in(index..=index);
                signs.is_frame() || !signs.content
            }
        };
        if len > 0 && rows.zip(drawn_on).all(holds_frame) { len } else { 0 }
    }

    /// Like [`Window::overdrawn_len`], for a line whose earlier frame waits for a successor.
    fn overdrawn_counter_len(&mut self, bytes: &[u8], newline: Newline) -> usize {
        let mut text = Vec::new();
        self.rows[self.row].render_fresh(&mut text);
        let signs = Signs::of(&text);
        let counter = Counter::of(&text);
        if signs.progress
            || self.rows[self.row].ending != Ending::Open
            || !self.frames.waits_only_for(&counter)
        {
            return 0;
        }
        let mut around = Surroundings::new(self.width, 0, [false].into_iter());
        around.counter = Some(counter);
        overdrawn::find(bytes, &around, newline).0
    }

    #[inline(never)]
    fn drop_line(&mut self, index: usize, fate: Option<Fate>) {
        let line = self.rows_of_line(index);
        self.offer_line(index);
        if !self.frames.has_lost()
            && (!self.frames.is_redrawing || !self.signs_in(line.clone()).is_frame())
        {
            let fate = fate.unwrap_or(match self.rows[*line.end()].ending {
                Ending::Open | Ending::Wrap => Fate::ChangedWhileOpen,
                Ending::Lf | Ending::CrLf => Fate::ChangedAfterEnd,
            });
            self.render_line(line.clone(), Row::render_fresh);
            self.frames.drop_line(&self.line, Signs::of(&self.line), fate, self.height);
        }
        for index in line {
            self.rows[index].fresh_len = 0;
        }
    }

    fn signs_in(&mut self, line: RangeInclusive<usize>) -> Signs {
        self.line.clear();
        self.rows[*line.start()].render_fresh_start(&mut self.line);
        Some(Signs::of(&self.line)).filter(|signs| signs.is_frame()).unwrap_or_else(|| {
            self.render_line(line, Row::render_fresh);
            Signs::of(&self.line)
        })
    }

    #[inline(never)]
    fn offer_rows(&mut self, line: RangeInclusive<usize>) {
        let started_at = self.rows[*line.start()].written_at;
        let written_at = self.rows.range(line.clone()).map(|row| row.written_at).max().unwrap_or(0);
        self.render_line(line.clone(), Row::render_fresh);
        if self.frames.offer(&self.line, started_at, written_at)
            || self.rows.range(line.clone()).all(|row| row.fresh_len >= row.len())
        {
            return;
        }
        self.render_line(line.clone(), |row, text| row.render(0, text));
        if self.frames.offer(&self.line, started_at, written_at) {
            // What made it a successor is a remnant of the old line, which is now at risk once
            // more.
            for row in self.rows.range_mut(line) {
                row.fresh_len = row.len();
            }
        }
    }

    fn render_line(&mut self, line: RangeInclusive<usize>, render: impl Fn(&Row, &mut Vec<u8>)) {
        self.line.clear();
        for row in self.rows.range(line) {
            render(row, &mut self.line);
        }
    }

    fn rows_of_line(&self, index: usize) -> RangeInclusive<usize> {
        let first = (0..=index).rfind(|&row| !self.is_continuation(row)).unwrap_or(0);
        first
            ..=index
                + (index + 1..self.rows.len()).take_while(|&row| self.is_continuation(row)).count()
    }
}
