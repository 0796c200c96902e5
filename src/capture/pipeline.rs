//! From the bytes that a program wrote to a fitted reply.

use std::path::PathBuf;
use std::sync::Arc;

use super::stages::{MaskingState, Release, Sink, Stages};
use super::unprocessed::Unprocessed;
use super::{Accumulator, Provenance, Replay, causes};
use crate::command::{CommandLine, Source};
use crate::digest::{self, Digest, NoDigest};
use crate::mask::{Masker, Secrets, Tally};
use crate::options::Settings;
use crate::output::notes::{CommandNote, Loss, OutputNote};
use crate::output::{Context, Keep, Limits, NotSaved, Pointer, Reply, Saved, Spill};
use crate::term::{Checkpoint, ESC, Losses, Newline, Size, has_quoted_escape};
use crate::text::count_newlines;

pub struct Pipeline<S> {
    stages: Stages,
    accumulator: Accumulator<S>,
    /// What clean-up has dropped since the last [`Pipeline::restart`].
    losses: Losses,
    /// What has been masked in that time.
    masked: Tally,
    unprocessed: Unprocessed<S>,
    provenance: Provenance,
    /// Where the command started, and so which project's rules apply to its output.
    directory: Option<PathBuf>,
}

impl<S: Replay> Pipeline<S> {
    pub fn new(
        settings: &Settings,
        secrets: Option<Arc<Secrets>>,
        spill: S,
        size: Size,
        newline: Newline,
    ) -> Self {
        Self {
            stages: Stages::new(settings, secrets, size, newline),
            accumulator: new_accumulator(settings, spill),
            losses: Losses::default(),
            masked: Tally::default(),
            unprocessed: Unprocessed::default(),
            provenance: Provenance::default(),
            directory: None,
        }
    }

    /// Says which command writes the output from now on, and where it starts.
    pub fn set_command(&mut self, command: CommandLine, directory: Option<PathBuf>) {
        self.provenance.command = command;
        self.directory = directory;
    }

    /// The spill of the output since the last [`Pipeline::restart`]. It may lack the latest bytes.
    pub fn spill(&self) -> &S {
        self.accumulator.spill()
    }

    /// Takes more bytes. `observe` sees the text as it becomes final.
    pub fn feed(&mut self, bytes: &[u8], observe: impl FnMut(&[u8])) {
        let (stages, mut sink) = self.split(observe);
        stages.feed(bytes, &mut sink);
    }

    /// Treats the text that could still be redrawn as final, in its current state. More bytes may
    /// follow.
    pub fn flush(&mut self, observe: impl FnMut(&[u8])) {
        let (stages, mut sink) = self.split(observe);
        stages.release(Release::Flush, &mut sink);
    }

    /// Marks the end of the stream, or of one command in it.
    pub fn finish(&mut self, observe: impl FnMut(&[u8])) {
        let (stages, mut sink) = self.split(observe);
        stages.release(Release::Finish, &mut sink);
    }

    fn split<O>(&mut self, observe: O) -> (&mut Stages, Stores<'_, S, O>) {
        let Self { stages, accumulator, unprocessed, provenance, losses, .. } = self;
        let command = &provenance.command;
        (stages, Stores { accumulator, unprocessed, command, losses, observe })
    }

    /// See [`Stages::set_secrets`].
    pub fn set_secrets(&mut self, secrets: &Arc<Secrets>) {
        self.stages.set_secrets(secrets);
    }

    /// Whether it has been given these very secrets.
    pub fn masks(&self, secrets: &Arc<Secrets>) -> bool {
        self.stages.secrets().is_some_and(|own| Arc::ptr_eq(own, secrets))
    }

    /// Masks `secrets` in the text that is final already, and replaces any file that holds one. If
    /// the text changes, `observe` sees all of it again.
    ///
    /// If it held a secret and was not all saved, only `newest`, its end, is kept, and the result
    /// is false.
    pub fn mask_again(
        &mut self,
        secrets: &Arc<Secrets>,
        newest: &[u8],
        mut observe: impl FnMut(&[u8]),
    ) -> bool {
        self.unprocessed.mask_again(secrets);
        let Some(spill) = self.spill().another() else { return true };
        let mut masked = self.accumulator.another(spill);
        let mut keep = |text: &[u8]| {
            observe(text);
            masked.push(text);
        };
        let is_held = self.accumulator.unspilled().is_some();
        let is_saved =
            !is_held && matches!(self.accumulator.spill_now().saved(), Saved::Whole { .. });
        let (text, mut tally) =
            Masker::mask(secrets, self.accumulator.unspilled().unwrap_or(newest));
        let is_stored = !is_held && self.spill().replay_masked(secrets, &mut |_| {}).count > 0;
        // A reply can show either end, even where no file has it.
        let mut ends = [Keep::Head, Keep::Tail].into_iter().filter(|_| !is_held && !is_saved);
        let is_at_an_end = ends.any(|keep| {
            let limits = Limits::new(usize::MAX, self.accumulator.max_bytes()).keeping(keep);
            let end = self.accumulator.reply_with(&limits, &Context::default(), &[]);
            Masker::mask(secrets, end.output().as_bytes()).1.count > 0
        });
        if tally.count == 0 && !is_stored && !is_at_an_end {
            return true;
        }
        let is_whole = is_held || is_saved || newest.len() as u64 == self.accumulator.total_bytes();
        if is_saved {
            tally = self.spill().replay_masked(secrets, &mut keep);
        } else {
            keep(&text);
        }
        self.masked.add(tally);
        std::mem::replace(&mut self.accumulator, masked).spill().remove();
        is_whole
    }

    /// Counts the secrets that `earlier` has masked, because a note of the next reply quotes its
    /// text.
    pub fn count_masked_in(&mut self, earlier: &mut Self) {
        self.masked.add(std::mem::take(&mut earlier.masked));
        self.masked.add(earlier.stages.take_tally());
    }

    /// What has been masked since the last [`Pipeline::restart`].
    pub fn masked(&mut self) -> Tally {
        self.masked.add(self.stages.take_tally());
        self.masked.clone()
    }

    pub fn masking_state(&self) -> MaskingState {
        self.stages.masking_state()
    }

    /// See [`Stages::resume_masking`].
    pub fn resume_masking(&mut self, settings: &Settings, state: MaskingState) {
        self.stages.resume_masking(settings, state);
    }

    pub fn resize(&mut self, size: Size) {
        self.stages.resize(size);
    }

    /// The lines and the bytes so far, including text that is not final yet.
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
        self.stages.pending()
    }

    /// Brings the spill file up to date, whether or not the output fits a reply. Returns the file's
    /// path, or the reason why there is no file.
    pub fn save(&mut self) -> Result<PathBuf, NotSaved> {
        let pending = self.pending();
        let spill = self.accumulator.spill_now();
        spill.preview(&pending);
        match spill.saved() {
            Saved::Whole { path } | Saved::Start { path, .. } => Ok(path),
            Saved::Nothing { reason } => Err(NotSaved::Other(reason)),
        }
    }

    /// Saves the output so far, whether or not it fits a reply.
    pub fn saved(&mut self) -> Saved {
        self.accumulator.spill_now().saved()
    }

    /// The few lines of the whole output that best explain a failure.
    pub fn errors(&mut self) -> Vec<Pointer> {
        causes::find_among(&mut self.accumulator, 1..=u64::MAX, &Limits::default())
    }

    /// The reply for what has been flushed since the last [`Pipeline::restart`].
    pub fn reply(&mut self, settings: &Settings, mut context: Context) -> Reply {
        if let Some(note) = self.report_losses() {
            if let OutputNote::Dropped { copy: Some(copy), .. } = &note {
                context.unprocessed_path = copy.path().map(|path| path.display().to_string());
            }
            context.add(note);
        }
        context.masked.add(self.masked());
        context.secrets = self.stages.secrets().cloned();
        let failure = context.outcome.exit_code.filter(|code| *code != 0);
        if let Some(code) =
            failure.filter(|_| settings.state_status && context.outcome.is_plain_exit())
        {
            context.notes.insert(0, CommandNote::ExitStatus(code).into());
        }
        #[cfg(feature = "cli")]
        context.notes.extend(self.load_own_rules(settings).map(Into::into));
        let limits = self.widen_to(&settings.limits);
        let (reply, digest) = if limits.keep == Keep::Digest {
            self.accumulator.digest_with(&limits, &context, &self.provenance, |spill| spill)
        } else {
            let is_searched = failure.is_some() && settings.error_notes;
            let pointers =
                if is_searched { causes::find(&mut self.accumulator, &limits) } else { Vec::new() };
            (self.accumulator.reply_with(&limits, &context, &pointers), Err(NoDigest::NotAsked))
        };
        if !settings.explain {
            return reply;
        }
        let shown = reply.extent().ranges.as_deref().unwrap_or_default();
        let total_lines = self.accumulator.total_lines();
        let judgement = digest.as_ref().map(Digest::judgement).map_err(|why| *why);
        let rows = digest::explain(judgement, shown, total_lines);
        let Some(spill) = self.spill().another() else { return reply };
        // The explanation is an output like any other, so it keeps to the limits too.
        let mut explanation = self.accumulator.another(spill);
        explanation.push(rows.as_bytes());
        context
            .notes
            .extend(reply.extent().spill_path.clone().map(|it| OutputNote::Explained(it).into()));
        explanation.reply_with(&limits.keeping(Keep::Head), &context, &[])
    }

    /// Returns what is wrong with the project's file, if anything is.
    #[cfg(feature = "cli")]
    fn load_own_rules(&mut self, settings: &Settings) -> Option<OutputNote> {
        if settings.limits.keep != Keep::Digest {
            return None;
        }
        let (files, fault) = super::rule_files::for_command(
            &self.provenance.command,
            self.directory.as_deref(),
            settings,
        );
        self.provenance.own_rules = files;
        fault
    }

    /// See [`Accumulator::piece`].
    #[cfg(feature = "cli")]
    pub fn piece(
        &mut self,
        settings: &Settings,
        most: crate::output::ahead::Size,
        pause: super::Pause,
    ) -> Option<super::Piece> {
        self.load_own_rules(settings);
        self.accumulator.piece(&self.stages.pending(), &self.provenance, most, pause)
    }

    /// The newline that must come before a notice, if a piece was printed without one.
    pub fn close_line(&mut self) -> &'static str {
        self.accumulator.ahead.close_line()
    }

    /// If clean-up has lost something, saves the unprocessed copy and returns the note that names
    /// it.
    pub fn report_losses(&mut self) -> Option<OutputNote> {
        self.losses = self.losses.and(self.stages.take_losses());
        let is_file = || self.provenance.command.source() == Source::File;
        self.losses.overwritten |= self.losses.bare_counter && self.provenance.command.only_views();
        self.losses.sequences |= self.losses.decoration && is_file();
        if !self.unprocessed.is_partial() || is_file() {
            self.losses.sequences |= has_quoted_escape(self.unprocessed.held(), is_file);
        }
        let loss = match self.losses {
            Losses { full_screen: true, .. } => Loss::FullScreen,
            Losses { overwritten: true, .. } => Loss::Overwritten,
            Losses { sequences: true, .. } => Loss::Sequences,
            Losses { .. } => return None,
        };
        let copy = self.unprocessed.save(|| self.accumulator.spill().another());
        Some(OutputNote::Dropped { loss, copy, is_partial: self.unprocessed.is_partial() })
    }

    /// Forgets the output so far, so that the next reply holds only what is new.
    pub fn restart(&mut self, settings: &Settings, spill: S) {
        self.stages.take_losses();
        self.stages.take_tally();
        (self.losses, self.masked, self.unprocessed) = Default::default();
        self.accumulator = new_accumulator(settings, spill);
    }

    /// All the final text, if it is UTF-8 and no longer than `max_bytes`.
    pub fn short_text(&mut self, max_bytes: usize) -> Option<String> {
        String::from_utf8(
            self.accumulator.unspilled().filter(|text| text.len() <= max_bytes)?.to_vec(),
        )
        .ok()
    }

    /// Enlarges the accumulator by reading the spill again, if a session's call asks for more bytes
    /// than it holds. Returns `wanted`, with the byte limit lowered if that was not possible.
    fn widen_to(&mut self, wanted: &Limits) -> Limits {
        if wanted.max_bytes > self.accumulator.max_bytes() {
            let total = self.accumulator.total_bytes();
            self.accumulator.widen(wanted.room().bytes, |spill, push| {
                spill.replay(&mut |bytes| {
                    push(bytes);
                    true
                }) == total
            });
        }
        Limits { max_bytes: wanted.max_bytes.min(self.accumulator.max_bytes()), ..wanted.clone() }
    }
}

fn new_accumulator<S: Spill>(settings: &Settings, spill: S) -> Accumulator<S> {
    Accumulator::new(settings.limits.clone(), spill).keeping_escapes(settings.raw)
}

/// Where the stages' output goes.
struct Stores<'a, S, O> {
    accumulator: &'a mut Accumulator<S>,
    unprocessed: &'a mut Unprocessed<S>,
    command: &'a CommandLine,
    losses: &'a mut Losses,
    observe: O,
}

impl<S: Replay, O: FnMut(&[u8])> Sink for Stores<'_, S, O> {
    fn text(&mut self, text: &[u8]) {
        (self.observe)(text);
        self.accumulator.push(text);
    }

    fn unprocessed(&mut self, bytes: &[u8], checkpoint: impl FnOnce() -> Option<Checkpoint>) {
        let checkpoint = |held: &[u8]| {
            let checkpoint = checkpoint();
            let possible = checkpoint.as_ref().map(Checkpoint::possible_losses).unwrap_or_default();
            if self.command.source() == Source::File {
                let may_quote =
                    [held, bytes].iter().any(|part| memchr::memchr(ESC, part).is_some());
                self.losses.sequences |= possible.decoration
                    || (may_quote && has_quoted_escape(&[held, bytes].concat(), || true));
            }
            let has_lost_rows = possible.bare_counter && self.command.only_views();
            checkpoint.filter(|_| !has_lost_rows && !self.losses.sequences)
        };
        self.unprocessed.push(bytes, checkpoint, || self.accumulator.spill().another());
    }
}

/// The `observe` of a caller that does not need to see the text.
pub fn unobserved(_: &[u8]) {}
