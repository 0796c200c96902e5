//! Making a reply: an excerpt and the facts around it are worded, and fitted to the limits
//! together.

use std::sync::Arc;

use super::ahead::Sequel;
use super::limit::{CapUnit, Limit};
use super::limits::{Limits, Room};
use super::notes::{Note, OutputNote, Words};
use super::outcome::{Exit, Outcome, State};
use super::reply::{
    Extent, NOTES_MAX_BYTES, Reply, Report, Upstream, bracket, count_lines, notes_len,
};
use crate::mask::{Secrets, Tally};
use crate::text::with_visible_cr_and_bs;

/// Output that can be cut down to fit a given room.
pub(crate) trait Excerpt {
    /// Fills at most `room`. If anything is left out, the footer says how to get it.
    fn draft(&self, room: &Room, limits: &Limits) -> Draft;
}

/// What an excerpt would show in one size of room.
#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub output: String,
    /// In the order in which they are shown. They give way to the notes of the [`Context`].
    pub notes: Vec<Note>,
    /// The one note that no cap drops.
    pub footer: Option<Note>,
    /// The secrets that this draft's markers stand for, if the context has not counted them.
    pub masked: Tally,
    pub extent: Extent,
    pub sequel: Sequel,
}

/// Finds notes that depend on what a draft shows.
pub(crate) type Examiner<'a> = &'a (dyn Fn(&Draft) -> Vec<Note> + Sync);

/// The facts of a call, beyond its excerpt.
#[derive(Clone, Default)]
pub(crate) struct Context<'a> {
    pub outcome: Outcome,
    /// They are shown in the order of their priority, and otherwise in this order.
    pub notes: Vec<Note>,
    /// What was masked in the whole output.
    pub masked: Tally,
    /// The values to mask in the notes, which may quote output or name a file.
    pub secrets: Option<Arc<Secrets>>,
    pub unprocessed_path: Option<String>,
    pub upstream: Vec<Upstream>,
    pub examiner: Option<Examiner<'a>>,
}

impl Context<'_> {
    pub fn of(outcome: Outcome) -> Self {
        Self { outcome, ..Self::default() }
    }

    pub fn of_status(status: u8) -> Self {
        Self::of(Outcome::exited(Exit::Code(status)))
    }

    pub fn with_notes(notes: impl IntoIterator<Item = impl Into<Note>>) -> Self {
        Self { notes: notes.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn add(&mut self, note: impl Into<Note>) {
        self.notes.push(note.into());
    }

    /// The notes in order, and how many secrets were masked in them and in the output.
    fn words(&self, limits: &Limits) -> (Vec<Words>, u64) {
        let mut masked = self.masked.clone();
        let mut notes: Vec<_> = self.notes.iter().map(|note| note.words(&limits.hints)).collect();
        if let Some(secrets) = &self.secrets {
            for text in notes.iter_mut().flat_map(|note| [&mut note.statement, &mut note.advice]) {
                *text = secrets.without_values(text, &mut masked).into_owned();
            }
        }
        let count = masked.count;
        if count > 0 {
            notes.push(OutputNote::Masked(masked).words(&limits.hints));
        }
        notes.sort_by_key(|note| note.priority);
        (notes, count)
    }
}

impl Reply {
    /// Shrinks the excerpt's room until output, notes and footer fit every cap together.
    pub(crate) fn fit(excerpt: &dyn Excerpt, limits: &Limits, context: &Context) -> Self {
        let failed = context.outcome.status() != 0;
        let (facts, masked) = context.words(limits);
        let mut room = limits.room();
        loop {
            let mut draft = excerpt.draft(&room, limits);
            if limits.is_cleaned_again && !escape_for_outer_call(&mut draft, &mut room, limits) {
                continue;
            }
            if draft.masked.count > 0 {
                draft.notes.insert(0, OutputNote::Masked(draft.masked.clone()).into());
            }
            if let Some(examine) = context.examiner {
                draft.notes.splice(..0, examine(&draft));
            }
            let notes = choose_notes(&draft, &facts, limits, failed);
            if draft.output.is_empty() && draft.sequel.follows_open_line && !notes.is_empty() {
                draft.output.push('\n');
            }
            let extent = Extent {
                masked: masked + draft.masked.count,
                unprocessed_path: context.unprocessed_path.clone(),
                upstream: context.upstream.clone(),
                ..draft.extent
            };
            let report = Report { output: draft.output, notes, outcome: context.outcome, extent };
            if !shrink(&mut room, &report, &draft.sequel, limits, failed) {
                return Self::checked(report, limits);
            }
        }
    }

    /// Text that is printed ahead of the reply, and any notes after it.
    pub(crate) fn ahead(output: String, limits: &Limits, note: Option<Note>) -> Self {
        let notes = note.map(|note| bracket(&note.text(&limits.hints)));
        let outcome = Outcome::in_state(State::Running);
        Self::checked(
            Report { output, notes: Vec::from_iter(notes), outcome, ..Report::default() },
            limits,
        )
    }

    /// A reply of notes alone.
    pub(crate) fn notice(
        limits: &Limits,
        notes: impl IntoIterator<Item = impl Into<Note>>,
    ) -> Self {
        struct Empty;
        impl Excerpt for Empty {
            fn draft(&self, _: &Room, _: &Limits) -> Draft {
                Draft::default()
            }
        }
        Self::fit(&Empty, limits, &Context::with_notes(notes))
    }
}

/// Makes carriage returns and backspaces visible, since an outer call's clean-up would act on them.
/// If the result is too long, shrinks `room` and returns false.
fn escape_for_outer_call(draft: &mut Draft, room: &mut Room, limits: &Limits) -> bool {
    let Some(escaped) = with_visible_cr_and_bs(&draft.output) else { return true };
    let excess = escaped.len().saturating_sub(limits.room().bytes);
    if excess > 0 && room.bytes > 0 {
        room.bytes = draft.output.len().min(room.bytes).saturating_sub(excess.div_ceil(3));
        return false;
    }
    draft.output = escaped;
    draft.notes.push(OutputNote::VisibleControls.into());
    true
}

/// Shrinks `room` by the amount that `report` is over a cap, or over a limit together with what was
/// printed ahead of it. Returns false if it fits, or if the room cannot shrink any further.
fn shrink(
    room: &mut Room,
    report: &Report,
    sequel: &Sequel,
    limits: &Limits,
    failed: bool,
) -> bool {
    let mut has_shrunk = false;
    let whole = limits.room();
    for (unit, most, space, named_limit) in [
        (CapUnit::Bytes, whole.bytes, &mut room.bytes, &mut room.byte_limit),
        (CapUnit::Lines, whole.lines, &mut room.lines, &mut room.line_limit),
    ] {
        let output = report.output_size(unit);
        let over_limit = (output + sequel.earlier.in_unit(unit)).saturating_sub(most);
        let over_cap = report.size(unit).saturating_sub(limits.cap_left(unit, failed));
        let excess = over_limit.max(over_cap);
        let smaller = (output + sequel.skipped.in_unit(unit)).min(*space).saturating_sub(excess);
        if excess > 0 && smaller < *space {
            *space = smaller;
            has_shrunk = true;
            if let Some(cap) = limits.cap(unit, failed).filter(|_| over_cap >= over_limit) {
                *named_limit = Limit::Reply(cap.clone());
            }
        }
    }
    has_shrunk
}

/// Chooses the notes that fit. The footer is always kept, and the call's own notes whenever they
/// fit beside it. The others share the space that the output leaves, or a third of the cap if that
/// is more. The most important of the `facts` may use two thirds, and loses its advice if it still
/// does not fit.
fn choose_notes(draft: &Draft, facts: &[Words], limits: &Limits, failed: bool) -> Vec<String> {
    let footer = draft.footer.as_ref().map(|note| bracket(&note.text(&limits.hints)));
    let mut space = NoteSpace::new(&draft.output, limits, failed);
    if let Some(footer) = &footer {
        space.set_aside(footer);
    }
    let call_note =
        limits.call_note().map(|note| bracket(&note)).filter(|note| space.fits(note, 3));
    if let Some(note) = &call_note {
        space.set_aside(note);
    }
    if let Some(first) = facts.first()
        && !space.offer(&first.to_string(), 2)
    {
        space.offer(&first.statement, 2);
    }
    for note in facts.iter().skip(1) {
        space.offer(&note.to_string(), 1);
    }
    for note in &draft.notes {
        space.offer(&note.text(&limits.hints), 1);
    }
    call_note.into_iter().chain(space.chosen).chain(footer).collect()
}

/// What the caps leave for output and notes together, and the notes that have been given a part of
/// it.
struct NoteSpace {
    bytes: usize,
    lines: usize,
    output_bytes: usize,
    output_lines: usize,
    most_note_bytes: usize,
    chosen: Vec<String>,
}

impl NoteSpace {
    fn new(output: &str, limits: &Limits, failed: bool) -> Self {
        let blank_lines = usize::from(!output.is_empty());
        Self {
            bytes: limits.cap_left(CapUnit::Bytes, failed).saturating_sub(2 * blank_lines),
            lines: limits.cap_left(CapUnit::Lines, failed).saturating_sub(blank_lines),
            output_bytes: output.len(),
            output_lines: count_lines(output),
            most_note_bytes: NOTES_MAX_BYTES,
            chosen: Vec::new(),
        }
    }

    fn set_aside(&mut self, note: &str) {
        self.bytes = self.bytes.saturating_sub(note.len() + 1);
        self.most_note_bytes = self.most_note_bytes.saturating_sub(note.len() + 1);
        self.lines = self.lines.saturating_sub(1);
    }

    /// Whether one more note fits, if the notes may take this many `thirds` of the space from the
    /// output.
    fn fits(&self, note: &str, thirds: usize) -> bool {
        let bytes = (self.bytes / 3 * thirds).max(self.bytes.saturating_sub(self.output_bytes));
        let lines = (self.lines / 3 * thirds).max(self.lines.saturating_sub(self.output_lines));
        notes_len(&self.chosen) + note.len() < bytes.min(self.most_note_bytes)
            && self.chosen.len() < lines
    }

    fn offer(&mut self, note: &str, thirds: usize) -> bool {
        let note = bracket(note);
        let fits = self.fits(&note, thirds);
        if fits {
            self.chosen.push(note);
        }
        fits
    }
}
