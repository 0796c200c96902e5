//! When a running command's output is printed ahead of the reply, and how much of it.

use std::time::Duration;

use crate::capture::{FilePipeline, Pause, Piece};
use crate::options::Settings;
use crate::output::CapUnit;
use crate::output::ahead::Size;

/// A command that ends sooner has only its reply.
const FIRST_AFTER: Duration = Duration::from_millis(1200);

const SHORT_PAUSE: Duration = Duration::from_millis(700);
const LONG_PAUSE: Duration = Duration::from_secs(5);

/// How often a command that never pauses is looked at.
const BUSY_EVERY: Duration = Duration::from_secs(5);

/// All pieces together take at most this much, and at most a quarter of any limit.
const MOST_BYTES: usize = 8 << 10;

/// All times count from the command's start.
pub struct Live {
    left: Size,
    /// These last bytes are spent only after a long pause, so that a build with many short ones
    /// leaves room for the line that its server then prints.
    reserve: usize,
    last_output: Option<Duration>,
    last_look: Duration,
    /// The pause that had followed `last_output` when it was looked at.
    looked_after: Option<Pause>,
}

impl Live {
    pub fn new(settings: &Settings) -> Option<Self> {
        let limits = &settings.limits;
        let left = Size {
            lines: limits.cap_left(CapUnit::Lines, true).min(limits.max_lines) / 4,
            bytes: (limits.cap_left(CapUnit::Bytes, true).min(limits.max_bytes) / 4)
                .min(MOST_BYTES),
        };
        settings.live.then_some(Self {
            left,
            reserve: left.bytes / 4,
            last_output: None,
            last_look: Duration::ZERO,
            looked_after: None,
        })
    }

    pub fn note_output(&mut self, elapsed: Duration) {
        if self.last_output.is_none() || self.looked_after > Some(Pause::None) {
            self.last_look = elapsed;
        }
        self.last_output = Some(elapsed);
        self.looked_after = None;
    }

    pub fn next_due(&self) -> Option<Duration> {
        let last_output = self.last_output?;
        let paused = (last_output + SHORT_PAUSE).max(FIRST_AFTER);
        match self.looked_after {
            None => Some(paused.min(self.last_look + BUSY_EVERY)),
            Some(Pause::None) => Some(paused),
            Some(Pause::Short) => Some(last_output + LONG_PAUSE),
            Some(Pause::Long) => None,
        }
    }

    /// Call it once [`Live::next_due`] has passed.
    pub fn take(
        &mut self,
        elapsed: Duration,
        pipeline: &mut FilePipeline,
        settings: &Settings,
    ) -> Option<Piece> {
        let pause = match elapsed.saturating_sub(self.last_output?) {
            silence if silence >= LONG_PAUSE => Pause::Long,
            silence if silence >= SHORT_PAUSE => Pause::Short,
            _ => Pause::None,
        };
        self.last_look = elapsed;
        self.looked_after = Some(pause);
        // A command that is busy has nothing urgent to say.
        let reserve = match pause {
            Pause::None => 2 * self.reserve,
            Pause::Short => self.reserve,
            Pause::Long => 0,
        };
        let bytes = self.left.bytes.checked_sub(reserve).filter(|bytes| *bytes > 0)?;
        let piece = pipeline.piece(settings, Size { bytes, ..self.left }, pause)?;
        let size = Size::of(&piece.text);
        self.left =
            Size { lines: self.left.lines - size.lines, bytes: self.left.bytes - size.bytes };
        Some(piece)
    }
}
