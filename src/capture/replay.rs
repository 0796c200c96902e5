//! Reading a spill back.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use crate::mask::{Masker, Secrets, Tally};
use crate::output::{ReadAt, Spill};

/// A spill that can be read back, to search it for errors or to make a wider reply.
pub trait Replay: Spill + ReadAt + Sized {
    /// Passes what was stored to `see`, with `secrets` masked.
    fn replay_masked(&self, secrets: &Arc<Secrets>, mut see: &mut dyn FnMut(&[u8])) -> Tally {
        let mut masker = Masker::new(secrets.clone());
        self.replay(&mut |bytes| {
            masker.feed(bytes, &mut see);
            true
        });
        masker.finish(&mut see);
        masker.take_tally()
    }

    /// Deletes what was stored.
    fn remove(&self) {}

    /// Writes `text` provisionally after what was appended. The next append replaces it.
    fn preview(&mut self, _text: &[u8]) {}

    /// A new, empty spill of the same kind, if there can be more than one.
    fn another(&self) -> Option<Self> {
        None
    }
}

/// [`ReadAt`] for a file whose first `len` bytes are the output. If something has shortened the
/// file, it reads as empty from there on.
pub(super) fn read_stored(file: &File, len: u64, offset: u64, buffer: &mut [u8]) -> usize {
    let wanted = len.saturating_sub(offset).min(buffer.len() as u64) as usize;
    file.read_exact_at(&mut buffer[..wanted], offset).map_or(0, |()| wanted)
}
