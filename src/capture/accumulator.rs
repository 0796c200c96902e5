//! The streaming accumulator: exact counts and both ends of a stream, with the rest sent to a
//! spill.

#[cfg(feature = "cli")]
pub mod running;

use std::ops::RangeInclusive;

use crate::command::CommandLine;
use crate::digest::causes::Rules;
use crate::digest::{Digest, NoDigest, Output, RuleFile, Subject};
use crate::output::ahead::{Ahead, Occasion};
use crate::output::framing::Framing;
use crate::output::stream::{Pointer, Stream};
use crate::output::window::Window;
use crate::output::{
    CapUnit, Context, Excerpt, Keep, LimitKind, Limits, ReadAt, Reply, Saved, Spill,
};
use crate::text::count_newlines;

/// The spill is given whole blocks of this size where it can be. A file takes those about a tenth
/// faster, since the kernel can then use large pages.
const BLOCK: usize = 128 * 1024;

/// A push of at least this size is scanned in place. Smaller ones are buffered first.
const LARGE_PUSH: usize = 32 * 1024;

/// What writes an output, and the user's own rules for its lines.
#[derive(Default)]
pub(crate) struct Provenance {
    pub command: CommandLine,
    pub own_rules: Vec<RuleFile>,
}

/// Takes a stream of any length in bounded memory, and gives a [`Reply`] that fits the limits.
///
/// Pushes may be split anywhere, even inside a character.
#[derive(Debug)]
pub struct Accumulator<S> {
    limits: Limits,
    keep_escapes: bool,
    window: Window,
    /// The bytes that have not been given to the spill yet. Until spilling starts, this is the
    /// whole output.
    held: Vec<u8>,
    /// How much of `held` the counts and the window have seen.
    scanned: usize,
    /// How much the spill has been given. `None` for as long as it might all fit.
    spilled: Option<u64>,
    spill: S,
    newlines: u64,
    bytes: u64,
    pub(super) ahead: Ahead,
}

impl<S: Spill> Accumulator<S> {
    /// An empty accumulator.
    pub fn new(limits: Limits, spill: S) -> Self {
        Self {
            window: Window::new(limits.room().bytes),
            limits,
            keep_escapes: false,
            held: Vec::new(),
            scanned: 0,
            spilled: None,
            spill,
            newlines: 0,
            bytes: 0,
            ahead: Ahead::default(),
        }
    }

    /// Adds the next bytes of the output.
    pub fn push(&mut self, bytes: &[u8]) {
        let (small, large) = bytes.split_at(if bytes.len() < LARGE_PUSH { bytes.len() } else { 0 });
        self.held.extend_from_slice(small);
        if large.is_empty() && self.held.len() < BLOCK {
            return;
        }
        self.scan_held();
        self.scan(large);
        if self.spilled.is_none() && self.might_fit() {
            self.held.extend_from_slice(large);
        } else {
            self.spill_blocks(large);
        }
        self.scanned = self.held.len();
    }

    /// The reply for the output so far. More may be pushed afterwards.
    pub fn reply(&mut self) -> Reply {
        let limits = self.limits.clone();
        let context = Context::default();
        match limits.keep {
            // The spill cannot be read back, so a long output is judged by its two ends.
            Keep::Digest => {
                self.digest_with(&limits, &context, &Provenance::default(), |_| &(&[] as &[u8])).0
            }
            Keep::Tail | Keep::Head | Keep::Both => self.reply_with(&limits, &context, &[]),
        }
    }

    /// An empty accumulator with the same limits.
    pub(crate) fn another(&self, spill: S) -> Self {
        Self::new(self.limits.clone(), spill).keeping_escapes(self.keep_escapes)
    }

    /// Lets ESC through to the reply.
    pub(crate) fn keeping_escapes(self, keep_escapes: bool) -> Self {
        Self { keep_escapes, ..self }
    }

    /// Returns the reply under `limits`, which may differ from the accumulator's own but must not
    /// be wider.
    pub(crate) fn reply_with(
        &mut self,
        limits: &Limits,
        context: &Context,
        pointers: &[Pointer],
    ) -> Reply {
        if self.unspilled().is_some() {
            let stream = self.stream(None, pointers);
            let reply = Reply::fit(&stream, limits, context);
            if !reply.is_truncated() && stream.draft(&limits.room(), limits).footer.is_none() {
                return reply;
            }
        }
        let saved = self.spill_now().saved();
        Reply::fit(&self.stream(Some(&saved), pointers), limits, context)
    }

    /// Like [`Accumulator::reply_with`], for [`Keep::Digest`]. `read_back` gives what the spill has
    /// stored. Also returns the digest that the reply shows, or why it is a plain reply.
    pub(crate) fn digest_with(
        &mut self,
        limits: &Limits,
        context: &Context,
        provenance: &Provenance,
        read_back: impl Fn(&S) -> &dyn ReadAt,
    ) -> (Reply, Result<Digest, NoDigest>) {
        let digested = self.digested(limits, context, provenance, read_back);
        let plain = self.reply_with(limits, context, &[]);
        match digested {
            Ok((reply, digest)) => (reply.with_saving_over(&plain), Ok(digest)),
            Err(why) => {
                tracing::debug!("digest: none: {why}");
                (plain, Err(why))
            }
        }
    }

    fn digested(
        &mut self,
        limits: &Limits,
        context: &Context,
        provenance: &Provenance,
        read_back: impl Fn(&S) -> &dyn ReadAt,
    ) -> Result<(Reply, Digest), NoDigest> {
        self.scan_held();
        let plain = Reply::fit(&self.stream(None, &[]), limits, context);
        let fits = !plain.is_truncated();
        if fits && self.bytes <= Digest::SMALL_BYTES {
            return Err(NoDigest::Short);
        } else if plain.extent().limit == Some(LimitKind::Binary) {
            return Err(NoDigest::Binary);
        }
        let is_held = self.unspilled().is_some();
        if !is_held {
            self.spill_now();
        }
        let held = self.held.as_slice();
        let subject = Subject {
            output: Output {
                window: &self.window,
                total_lines: self.lines_scanned(),
                total_bytes: self.bytes,
            },
            saved: if is_held { &held } else { read_back(&self.spill) },
            rules: Rules::built_in(),
            own_rules: &provenance.own_rules,
            command: &provenance.command,
            outcome: &context.outcome,
            fits,
        };
        let fitted = |digest: &Digest, framing: Framing| {
            let reply = Reply::fit(&digest.excerpt(framing), limits, context);
            // An output that fits is cut only for a clear gain, and never to make room for the
            // digest's footer.
            let is_gain = reply.len() + plain.len() / 8 < plain.len()
                && reply.extent().limit == Some(LimitKind::Digest);
            (reply.extent().first_line.is_some() && (!fits || is_gain)).then_some(reply)
        };
        let digest = Digest::of(&subject, &limits.room())?;
        // The trial without a file keeps an output that is shown whole from being spilled.
        if fits && fitted(&digest, self.framing(None)).is_none() {
            return Err(NoDigest::NoGain);
        }
        let saved = self.spill_now().saved();
        if fits && !matches!(saved, Saved::Whole { .. }) && !self.spill.is_off() {
            return Err(NoDigest::NotSaved);
        }
        let reply = fitted(&digest, self.framing(Some(&saved))).ok_or(NoDigest::NoGain)?;
        Ok((reply, digest))
    }

    /// The lines that a failed command's reply may hide once its notes have taken their room.
    pub(crate) fn hidden_on_failure(&mut self, limits: &Limits) -> RangeInclusive<u64> {
        const NOTE_LINES: usize = 12;
        const NOTE_BYTES: usize = 2048;
        self.scan_held();
        let mut room = limits.room();
        room.lines =
            room.lines.min(limits.cap_left(CapUnit::Lines, true).saturating_sub(NOTE_LINES));
        room.bytes =
            room.bytes.min(limits.cap_left(CapUnit::Bytes, true).saturating_sub(NOTE_BYTES));
        self.stream(None, &[]).hidden(&room, limits.keep)
    }

    /// Enlarges the window to hold `max_bytes`. Nothing changes unless `replay` passes on every
    /// spilled byte.
    pub(crate) fn widen(
        &mut self,
        max_bytes: usize,
        replay: impl FnOnce(&S, &mut dyn FnMut(&[u8])) -> bool,
    ) {
        let mut window = Window::new(max_bytes);
        let is_whole = match self.unspilled() {
            Some(unspilled) => {
                window.push(unspilled);
                true
            }
            None => replay(self.spill_now(), &mut |bytes| window.push(bytes)),
        };
        if is_whole {
            self.window = window;
            self.limits.max_bytes = max_bytes;
        }
    }

    pub(crate) fn max_bytes(&self) -> usize {
        self.limits.max_bytes
    }

    /// Sends everything so far to the spill, whether or not it fits.
    pub(crate) fn spill_now(&mut self) -> &mut S {
        self.scan_held();
        if self.spilled.is_none() || !self.held.is_empty() {
            self.spill_held(self.held.len());
        }
        &mut self.spill
    }

    /// Returns the spill, which may lack the latest bytes: see [`Accumulator::spill_now`].
    pub(crate) fn spill(&self) -> &S {
        &self.spill
    }

    /// All the bytes so far, unless they must go to the spill.
    pub(crate) fn unspilled(&mut self) -> Option<&[u8]> {
        self.scan_held();
        (self.spilled.is_none() && self.might_fit()).then_some(&self.held)
    }

    pub(crate) fn total_bytes(&self) -> u64 {
        self.bytes + (self.held.len() - self.scanned) as u64
    }

    pub(crate) fn total_lines(&mut self) -> u64 {
        self.scan_held();
        self.lines_scanned()
    }

    fn lines_scanned(&self) -> u64 {
        self.newlines + u64::from(self.window.has_open_line())
    }

    fn stream<'a>(&'a self, saved: Option<&'a Saved>, pointers: &'a [Pointer]) -> Stream<'a> {
        Stream { window: &self.window, framing: self.framing(saved), pointers }
    }

    fn framing<'a>(&'a self, saved: Option<&'a Saved>) -> Framing<'a> {
        Framing {
            total_lines: self.lines_scanned(),
            total_bytes: self.bytes,
            keep_escapes: self.keep_escapes,
            saved,
            ahead: &self.ahead,
            occasion: Occasion::Reply,
        }
    }

    fn might_fit(&self) -> bool {
        let room = self.limits.room();
        self.bytes <= room.bytes as u64 && self.lines_scanned() <= room.lines as u64
    }

    fn scan_held(&mut self) {
        let held = std::mem::take(&mut self.held);
        self.scan(&held[self.scanned..]);
        self.scanned = held.len();
        self.held = held;
    }

    fn scan(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.newlines += count_newlines(bytes);
        self.window.push(bytes);
    }

    /// Spills what is held and then `bytes`, up to the last block's end, and holds the rest.
    fn spill_blocks(&mut self, bytes: &[u8]) {
        let past_block = |this: &Self| {
            ((this.spilled.unwrap_or(0) + this.held.len() as u64) % BLOCK as u64) as usize
        };
        let (filling, rest) = bytes.split_at(bytes.len().min((BLOCK - past_block(self)) % BLOCK));
        self.held.extend_from_slice(filling);
        self.spill_held(self.held.len().saturating_sub(past_block(self)));
        let (blocks, rest) = rest.split_at(rest.len() - rest.len() % BLOCK);
        if !blocks.is_empty() {
            self.spill.append(blocks);
            self.spilled = self.spilled.map(|spilled| spilled + blocks.len() as u64);
        }
        self.held.extend_from_slice(rest);
    }

    fn spill_held(&mut self, len: usize) {
        self.spill.append(&self.held[..len]);
        self.spilled = Some(self.spilled.unwrap_or(0) + len as u64);
        self.held.drain(..len);
        self.scanned = self.held.len();
    }
}
