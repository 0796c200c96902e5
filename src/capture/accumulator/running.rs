//! What can be shown of an output while its command still runs.

use super::{Accumulator, Provenance};
use crate::digest::causes::Rules;
use crate::digest::{Digest, Output, Subject};
use crate::output::ahead::{Occasion, Size};
use crate::output::framing::Framing;
use crate::output::stream::Stream;
use crate::output::{Draft, Excerpt, Keep, Outcome, ReadAt, Room, Spill, State};
use crate::text::count_newlines;

/// The most that is shown of the end, when there is no room for all that is new.
const GLIMPSE: Size = Size { lines: 8, bytes: 500 };

/// A longer output is not digested anew at each pause.
const MOST_DIGESTED: u64 = 4 << 20;

/// How long a command has been silent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pause {
    None,
    Short,
    Long,
}

/// Text to print at once.
pub struct Piece {
    pub text: String,
    pub has_gap: bool,
}

impl<S: Spill + ReadAt> Accumulator<S> {
    /// What is new, in at most `most`. `pending` is the text after what was pushed, which may still
    /// change. Later replies take the piece as printed.
    pub(crate) fn piece(
        &mut self,
        pending: &[u8],
        provenance: &Provenance,
        most: Size,
        pause: Pause,
    ) -> Option<Piece> {
        let is_held = self.unspilled().is_some();
        if !is_held {
            self.spill_now();
        }
        let held = self.held.as_slice();
        let mut window = self.window.clone();
        window.push(pending);
        let total_lines =
            self.newlines + count_newlines(pending) + u64::from(window.has_open_line());
        let total_bytes = self.bytes + pending.len() as u64;
        let framing = Framing { total_lines, total_bytes, ..self.framing(None) };
        let of_end = |room: &Room, occasion| {
            let stream =
                Stream { window: &window, framing: Framing { occasion, ..framing }, pointers: &[] };
            stream.draft(room, &self.limits.clone().keeping(Keep::Tail))
        };

        let room = self.limits.room();
        let stored: &dyn ReadAt = if is_held { &held } else { &self.spill };
        let subject = Subject {
            output: Output { window: &window, total_lines, total_bytes },
            saved: &Joined { stored, stored_len: self.bytes, pending },
            rules: Rules::built_in(),
            own_rules: &provenance.own_rules,
            command: &provenance.command,
            outcome: &Outcome::in_state(State::Running),
            fits: is_held,
        };
        let is_digested = self.limits.keep == Keep::Digest && total_bytes <= MOST_DIGESTED;
        let digest = if is_digested { Digest::of(&subject, &room).ok() } else { None };
        let is_routine =
            digest.as_ref().is_some_and(|it| it.is_routine_after(self.ahead.last_line()));
        if is_routine && pause < Pause::Long {
            return None;
        }
        let all = match digest.filter(|_| total_bytes > Digest::SMALL_BYTES) {
            Some(digest) => {
                let framing = Framing { occasion: Occasion::Running, ..framing };
                digest.excerpt(framing).draft(&room, &self.limits)
            }
            None => of_end(&room, Occasion::Glimpse),
        };
        // Half is kept for what comes later.
        let draft = if fits(&all, Size { lines: most.lines / 2, bytes: most.bytes / 2 }) {
            all
        } else if pause == Pause::None {
            return None;
        } else {
            let bytes = GLIMPSE.bytes.min(most.bytes / 2);
            let lines = GLIMPSE.lines.min(most.lines / 2);
            of_end(&Room { lines, bytes, ..room }, Occasion::Glimpse)
        };
        if draft.output.is_empty() || !fits(&draft, most) {
            return None;
        }
        let has_gap = draft.sequel.has_gap;
        self.ahead.add(&draft.output, draft.sequel);
        Some(Piece { text: draft.output, has_gap })
    }
}

fn fits(draft: &Draft, most: Size) -> bool {
    let size = Size::of(&draft.output);
    size.lines <= most.lines && size.bytes <= most.bytes
}

/// The stored output, and then the pending text.
struct Joined<'a> {
    stored: &'a dyn ReadAt,
    stored_len: u64,
    pending: &'a [u8],
}

impl ReadAt for Joined<'_> {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> usize {
        let len = self.stored.read_at(offset, buffer);
        match (offset + len as u64).checked_sub(self.stored_len) {
            Some(in_pending) => len + self.pending.read_at(in_pending, &mut buffer[len..]),
            None => len,
        }
    }
}
