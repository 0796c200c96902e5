//! All the limits on a reply.

use serde::{Deserialize, Serialize};

use super::Hints;
use super::limit::{CapUnit, Limit, ReplyCap};
use super::notes::CallNote;

/// Which part of a long output is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Keep {
    /// The last lines.
    #[default]
    Tail,
    /// The first lines.
    Head,
    /// The first and the last lines, with a marker between them.
    Both,
    /// A log without what is redundant, such as passing tests, progress and repeats. Any other
    /// output is shown whole if it fits.
    Digest,
}

/// How much of an output is shown. The first limit that is hit applies.
///
/// The default is the last 2000 lines or 50KB.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub(crate) max_lines: usize,
    pub(crate) max_bytes: usize,
    pub(crate) keep: Keep,
    pub(crate) reply_caps: Vec<ReplyCap>,
    #[serde(skip_serializing_if = "Hints::is_default")]
    pub(crate) hints: Hints,
    /// Whether the reply is printed inside another call, and so will pass through its terminal
    /// clean-up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_cleaned_again: bool,
    /// What the caller has to say about its call. The reply puts it ahead of the other notes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) call_notes: Vec<CallNote>,
}

impl Default for Limits {
    fn default() -> Self {
        Self::new(2000, 50 * 1024)
    }
}

impl Limits {
    /// The largest byte limit: a reply is held in memory and sent in one message.
    pub(crate) const MOST_BYTES: usize = 64 << 20;

    /// Limits on the output shown. Notes and footer come on top, and stay under 2KB.
    pub fn new(max_lines: usize, max_bytes: usize) -> Self {
        Self {
            max_lines,
            max_bytes,
            keep: Keep::Tail,
            reply_caps: Vec::new(),
            hints: Hints::default(),
            is_cleaned_again: false,
            call_notes: Vec::new(),
        }
    }

    /// Chooses the part that is shown.
    #[must_use]
    pub fn keeping(mut self, keep: Keep) -> Self {
        self.keep = keep;
        self
    }

    /// Caps the whole reply, notes and footer included.
    #[must_use]
    pub fn with_reply_max_bytes(mut self, max: usize) -> Self {
        self.reply_caps.push(ReplyCap::new("", CapUnit::Bytes, max));
        self
    }

    /// Counts text that is sent separately from the reply against the caps on the whole reply.
    pub(crate) fn spend(&mut self, lines: usize, bytes: usize) {
        for cap in &mut self.reply_caps {
            cap.spent = cap.spent.saturating_add(match cap.unit {
                CapUnit::Lines => lines,
                CapUnit::Bytes => bytes,
            });
        }
    }

    /// For a command that has outlived its call. That call's notes have been said, and a later call
    /// gets a reply that may be made before it comes, so room is left for its notes.
    pub(crate) fn make_way_for_later_calls(&mut self) {
        self.call_notes.clear();
        self.leave_room_for_notes();
    }

    /// Leaves room for a few short notes that are added once the reply has been made.
    pub(crate) fn leave_room_for_notes(&mut self) {
        const NOTE_LINES: usize = 2;
        const NOTE_BYTES: usize = 200;
        let lines = NOTE_LINES.min(self.cap_left(CapUnit::Lines, true) / 4);
        self.spend(lines, NOTE_BYTES.min(self.cap_left(CapUnit::Bytes, true) / 4));
    }

    /// Returns the caps for a reply that is printed inside a call with these limits. They leave
    /// enough margin that the outer call does not cut it again, even if the command then fails and
    /// a few notes are added.
    pub(crate) fn caps_for_inner_reply(&self) -> Vec<ReplyCap> {
        let own = [(CapUnit::Lines, self.max_lines), (CapUnit::Bytes, self.max_bytes)];
        let inherited = self.reply_caps.iter().map(|cap| {
            let notes = if cap.unit == CapUnit::Lines { 3 } else { 256 };
            let spent = cap.spent.saturating_add(notes.min(cap.left() / 10));
            ReplyCap { only_on_failure: false, spent, ..cap.clone() }
        });
        own.map(|(unit, max)| ReplyCap::new("outer", unit, max))
            .into_iter()
            .chain(inherited)
            .collect()
    }

    /// The call's notes, which share one pair of brackets.
    pub(super) fn call_note(&self) -> Option<String> {
        let notes: Vec<_> =
            self.call_notes.iter().map(|note| note.words(&self.hints).to_string()).collect();
        if notes.is_empty() { None } else { Some(notes.join(" ")) }
    }

    /// The tightest cap on the whole reply in one unit.
    pub(crate) fn cap(&self, unit: CapUnit, failed: bool) -> Option<&ReplyCap> {
        let in_force = |cap: &&ReplyCap| cap.unit == unit && (failed || !cap.only_on_failure);
        self.reply_caps.iter().filter(in_force).min_by_key(|cap| cap.left())
    }

    /// Returns what is left of the tightest cap, or `usize::MAX` if there is none.
    pub(crate) fn cap_left(&self, unit: CapUnit, failed: bool) -> usize {
        self.cap(unit, failed).map_or(usize::MAX, ReplyCap::left)
    }

    /// The room for output before any cap on the whole reply is counted.
    pub(crate) fn room(&self) -> Room {
        let bytes = self.max_bytes.min(Self::MOST_BYTES);
        Room {
            lines: self.max_lines,
            bytes,
            line_limit: Limit::Lines(self.max_lines),
            byte_limit: Limit::Bytes(bytes),
        }
    }
}

/// The space that an excerpt may fill, and the limits to name when its lines or its bytes run out.
#[derive(Clone, Debug)]
pub(crate) struct Room {
    pub lines: usize,
    pub bytes: usize,
    pub line_limit: Limit,
    pub byte_limit: Limit,
}
