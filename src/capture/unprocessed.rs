//! The way back to what clean-up drops: a copy of the bytes as the program wrote them.
//!
//! The bytes wait in memory, and reach a file only once something is lost. When too many are
//! waiting and nothing has been lost, a checkpoint takes their place.

use std::sync::Arc;

use super::Replay;
use crate::mask::{Masker, Secrets};
use crate::output::Saved;
use crate::term::Checkpoint;

/// An output of up to this size is held from its first byte.
const MOST_HELD: usize = 256 * 1024;

pub struct Unprocessed<S> {
    /// The newest bytes, for as long as there is no file.
    held: Vec<u8>,
    /// Stands for the bytes before `held`, if there were any.
    checkpoint: Option<Checkpoint>,
    is_partial: bool,
    file: File<S>,
    /// Secrets that were not yet known when some of the held bytes came.
    late_secrets: Option<Arc<Secrets>>,
}

enum File<S> {
    NotNeeded,
    Open(S),
    /// The pipeline's owner offers no second file.
    Unavailable,
}

impl<S> Default for Unprocessed<S> {
    fn default() -> Self {
        Self {
            held: Vec::new(),
            checkpoint: None,
            is_partial: false,
            file: File::NotNeeded,
            late_secrets: None,
        }
    }
}

impl<S: Replay> Unprocessed<S> {
    /// Adds bytes that clean-up has just been given. `checkpoint` is given the bytes that are held,
    /// and returns `None` if something has been lost.
    pub fn push(
        &mut self,
        bytes: &[u8],
        checkpoint: impl FnOnce(&[u8]) -> Option<Checkpoint>,
        new_file: impl FnOnce() -> Option<S>,
    ) {
        if let File::NotNeeded = self.file {
            // Past the first checkpoint the start is gone anyway, and holding less saves copying a
            // flood.
            let most = if self.is_partial { 4 * Checkpoint::OVERLAP } else { MOST_HELD };
            if self.held.len() + bytes.len() <= most {
                return self.held.extend_from_slice(bytes);
            }
            if let Some(checkpoint) = checkpoint(&self.held) {
                let newest = &bytes[bytes.len().saturating_sub(Checkpoint::OVERLAP)..];
                self.held
                    .drain(..(self.held.len() + newest.len()).saturating_sub(Checkpoint::OVERLAP));
                self.held.extend_from_slice(newest);
                self.checkpoint = Some(checkpoint);
                self.is_partial = true;
                return;
            }
            self.save(new_file);
        }
        if let File::Open(file) = &mut self.file {
            file.append(bytes);
        }
    }

    /// Masks `secrets` in the bytes so far.
    pub fn mask_again(&mut self, secrets: &Arc<Secrets>) {
        self.late_secrets = Some(secrets.clone());
        if let File::Open(file) = &mut self.file
            && file.replay_masked(secrets, &mut |_| {}).count > 0
            && let Some(mut masked) = file.another()
        {
            file.replay_masked(secrets, &mut |bytes| masked.append(bytes));
            std::mem::replace(file, masked).remove();
        }
    }

    /// The bytes that are in memory: all of them, unless there is a file or the copy is partial.
    pub fn held(&self) -> &[u8] {
        &self.held
    }

    /// Whether the copy starts later than the output does.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// Starts the file if that has not happened yet, and says what it holds.
    pub fn save(&mut self, new_file: impl FnOnce() -> Option<S>) -> Option<Saved> {
        if let File::NotNeeded = self.file {
            let mut start = self.checkpoint.take().map(Checkpoint::into_text).unwrap_or_default();
            if start.last().is_some_and(|last| *last != b'\n') {
                start.push(b'\n');
            }
            start.extend(std::mem::take(&mut self.held));
            if let Some(secrets) = &self.late_secrets {
                start = Masker::mask(secrets, &start).0;
            }
            self.file = new_file().map_or(File::Unavailable, |mut file| {
                file.append(&start);
                File::Open(file)
            });
        }
        match &self.file {
            File::Open(file) => Some(file.saved()),
            File::NotNeeded | File::Unavailable => None,
        }
    }
}
