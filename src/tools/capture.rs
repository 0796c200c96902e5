//! The path that all terminal output takes: clean-up, the accumulator, a spill file, a reply.

use std::path::PathBuf;

use super::causes;
use crate::output::{Accumulator, Context, Keep, Limits, Reply, Saved, Spill, count_newlines, notes};
use crate::sys::spill::{SpillConfig, SpillFile};
use crate::term::{Losses, Newline, Size, Transcript};

/// How output is turned into a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shaping {
    pub limits: Limits,
    pub spill: SpillConfig,
    /// No terminal clean-up.
    pub raw: bool,
    /// Point at the errors in the hidden part of a failed command's output.
    pub error_notes: bool,
    /// State a failing status in a note, for a caller that sees only the text.
    pub state_status: bool,
}

impl Default for Shaping {
    fn default() -> Self {
        let (limits, spill) = Default::default();
        Self { limits, spill, raw: false, error_notes: true, state_status: false }
    }
}

impl Shaping {
    /// A reply for text that tailcap itself made. It keeps the head.
    pub fn reply_to_text(&self, text: &str, context: &Context) -> Reply {
        let limits = self.limits.clone().keeping(Keep::Head);
        let mut accumulator = Accumulator::new(limits.clone(), SpillFile::new(self.spill.clone()));
        accumulator.push(text.as_bytes());
        accumulator.reply_with(&limits, context, &[])
    }
}

pub struct Capture {
    transcript: Option<Transcript>,
    accumulator: Accumulator<SpillFile>,
    losses: Losses,
}

impl Capture {
    pub fn new(shaping: &Shaping, size: Size, newline: Newline) -> Self {
        Self {
            transcript: (!shaping.raw).then(|| Transcript::new(size, newline)),
            accumulator: new_accumulator(shaping),
            losses: Losses::default(),
        }
    }

    /// Where the output since the last [`Capture::restart`] spills to.
    pub fn spill(&self) -> &SpillConfig {
        self.accumulator.spill().config()
    }

    /// `observe` sees the text as it becomes final.
    pub fn feed(&mut self, bytes: &[u8], observe: impl FnMut(&[u8])) {
        let mut keep = keeper(&mut self.accumulator, observe);
        match &mut self.transcript {
            Some(transcript) => transcript.feed(bytes, &mut keep),
            None => keep(bytes),
        }
    }

    /// Takes the text that could still be redrawn as it now stands. The stream goes on.
    pub fn flush(&mut self, observe: impl FnMut(&[u8])) {
        if let Some(transcript) = &mut self.transcript {
            transcript.flush(&mut keeper(&mut self.accumulator, observe));
        }
    }

    /// Marks the end of the stream, or of one command in it.
    pub fn finish(&mut self, observe: impl FnMut(&[u8])) {
        if let Some(transcript) = &mut self.transcript {
            transcript.finish(&mut keeper(&mut self.accumulator, observe));
        }
    }

    pub fn resize(&mut self, size: Size) {
        if let Some(transcript) = &mut self.transcript {
            transcript.resize(size);
        }
    }

    /// The lines and bytes so far, the text that is not final yet included.
    pub fn totals(&mut self) -> (u64, u64) {
        let pending = self.pending();
        (
            self.accumulator.total_lines() + count_newlines(&pending),
            self.accumulator.total_bytes() + pending.len() as u64,
        )
    }

    pub fn is_empty(&self) -> bool {
        self.accumulator.total_bytes() == 0 && self.pending().is_empty()
    }

    /// The text that could still be redrawn.
    pub fn pending(&self) -> Vec<u8> {
        self.transcript.as_ref().map(Transcript::pending).unwrap_or_default()
    }

    /// Brings the spill file up to date, whether or not the output fits, and gives its path.
    pub fn save(&mut self) -> Result<PathBuf, String> {
        let pending = self.pending();
        let spill = self.accumulator.spill_now();
        spill.preview(&pending);
        match spill.saved() {
            Saved::Whole { path } | Saved::Start { path, .. } => Ok(path),
            Saved::Nothing { reason } => Err(reason),
        }
    }

    /// The reply for what has been flushed since the last [`Capture::restart`].
    pub fn reply(&mut self, shaping: &Shaping, mut context: Context) -> Reply {
        self.collect_losses();
        let losses = [
            (self.losses.redrawn, notes::REDRAWN),
            (self.losses.full_screen, notes::FULL_SCREEN),
            (self.losses.control_strings, notes::CONTROL_STRINGS),
        ];
        let failure = context.outcome.exit_code.filter(|code| *code != 0);
        if let Some(code) = failure.filter(|_| shaping.state_status && context.outcome.is_plain_exit()) {
            context.notes.insert(0, notes::exit_status(code));
        }
        context
            .notes
            .extend(losses.iter().filter(|(happened, _)| *happened).map(|(_, note)| (*note).to_owned()));
        if shaping.limits.max_bytes > self.accumulator.max_bytes() {
            self.accumulator.widen(shaping.limits.room().bytes, |spill, push| {
                spill.replay(|bytes| {
                    push(bytes);
                    true
                })
            });
        }
        // Where the file is not whole, no more can be shown than was held.
        let max_bytes = shaping.limits.max_bytes.min(self.accumulator.max_bytes());
        let limits = Limits { max_bytes, ..shaping.limits.clone() };
        let reply = self.accumulator.reply_with(&limits, &context, &[]);
        if failure.is_none() || !shaping.error_notes || !reply.is_truncated() {
            return reply;
        }
        let pointers = causes::find(&mut self.accumulator, &limits);
        self.accumulator.reply_with(&limits, &context, &pointers)
    }

    /// Forgets what has been replied, so that the next reply holds only what is new.
    pub fn restart(&mut self, shaping: &Shaping) {
        self.collect_losses();
        self.losses = Losses::default();
        self.accumulator = new_accumulator(shaping);
    }

    fn collect_losses(&mut self) {
        let new = self.transcript.as_mut().map(Transcript::take_losses).unwrap_or_default();
        self.losses.redrawn |= new.redrawn;
        self.losses.full_screen |= new.full_screen;
        self.losses.control_strings |= new.control_strings;
    }

    /// All the finished text, if it is UTF-8 and no longer than `most`.
    pub fn short_text(&mut self, most: usize) -> Option<String> {
        String::from_utf8(self.accumulator.unspilled().filter(|text| text.len() <= most)?.to_vec()).ok()
    }

    /// Passes the text that no reply has held yet to `see`, for as long as it wants more.
    pub fn replay(&mut self, mut see: impl FnMut(&[u8]) -> bool) {
        match self.accumulator.unspilled() {
            Some(text) => see(text),
            None => self.accumulator.spill_now().replay(see),
        };
    }
}

fn new_accumulator(shaping: &Shaping) -> Accumulator<SpillFile> {
    Accumulator::new(shaping.limits.clone(), SpillFile::new(shaping.spill.clone()))
        .keeping_escapes(shaping.raw)
}

fn keeper(accumulator: &mut Accumulator<SpillFile>, mut observe: impl FnMut(&[u8])) -> impl FnMut(&[u8]) {
    move |text| {
        observe(text);
        accumulator.push(text);
    }
}

/// For a caller that observes nothing.
pub fn unobserved(_: &[u8]) {}
