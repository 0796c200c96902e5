//! Everything that changes the bytes before they are counted, shown or saved.
//!
//! A new stage goes here, and nowhere else. The preview in a live log is made by flushing a copy of
//! all the stages, so it cannot miss one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::mask::{Masker, Secret, Secrets, Tally};
use crate::options::Settings;
use crate::term::{Checkpoint, Losses, Newline, Size, Transcript};

/// Takes what comes out of the stages.
pub trait Sink {
    /// Text that can no longer change.
    fn text(&mut self, text: &[u8]);

    /// Bytes that clean-up has just been given. See [`Transcript::checkpoint`].
    fn unprocessed(&mut self, _bytes: &[u8], _checkpoint: impl FnOnce() -> Option<Checkpoint>) {}
}

impl Sink for Vec<u8> {
    fn text(&mut self, text: &[u8]) {
        self.extend_from_slice(text);
    }
}

/// What another process needs in order to go on masking a stream.
#[derive(Default, Serialize, Deserialize)]
pub struct MaskingState {
    values: Vec<Secret>,
    open_line: Vec<u8>,
}

/// Masking comes both before and after clean-up. Before it, a secret is still whole even if a
/// redraw will overwrite a part of it, and the unprocessed copy is made from those bytes. After it,
/// a secret that was drawn in pieces has been put together.
#[derive(Clone)]
pub struct Stages {
    masker: Option<Masker>,
    /// `None` with `--raw`.
    cleaning: Option<Cleaning>,
}

#[derive(Clone)]
struct Cleaning {
    transcript: Transcript,
    /// Starts with the first byte that makes clean-up change something, so that plain text is
    /// searched once.
    masker: Option<Masker>,
}

/// How far the stages empty themselves.
#[derive(Clone, Copy)]
pub enum Release {
    /// The text that is held back is passed on as it stands now, and the stream goes on.
    Flush,
    /// The stream is over, or one command in it.
    Finish,
}

impl Stages {
    pub fn new(
        settings: &Settings,
        secrets: Option<Arc<Secrets>>,
        size: Size,
        newline: Newline,
    ) -> Self {
        let cleaning = || Cleaning { transcript: Transcript::new(size, newline), masker: None };
        Self { masker: secrets.map(Masker::new), cleaning: (!settings.raw).then(cleaning) }
    }

    /// Takes more bytes, and passes on the text that can no longer change.
    pub fn feed(&mut self, bytes: &[u8], sink: &mut impl Sink) {
        let Some(masker) = &mut self.masker else { return clean(&mut self.cleaning, bytes, sink) };
        if let Some(Cleaning { masker: second @ None, .. }) = &mut self.cleaning
            && memchr::memchr3(b'\x1b', b'\r', b'\x08', bytes).is_some()
        {
            *second = Some(Masker::new(masker.secrets().clone()));
        }
        masker.feed(bytes, &mut |masked| clean(&mut self.cleaning, masked, sink));
    }

    pub fn release(&mut self, release: Release, sink: &mut impl Sink) {
        if let Some(masker) = &mut self.masker {
            release.of(masker, &mut |masked| clean(&mut self.cleaning, masked, sink));
        }
        let Some(Cleaning { transcript, masker }) = &mut self.cleaning else { return };
        let mut out = |text: &[u8]| mask(masker, text, sink);
        match release {
            Release::Flush => transcript.flush(&mut out),
            Release::Finish => transcript.finish(&mut out),
        }
        if let Some(masker) = masker {
            release.of(masker, &mut |text| sink.text(text));
        }
    }

    /// What a flush would pass on now.
    pub fn pending(&self) -> Vec<u8> {
        let mut pending = Vec::new();
        self.clone().release(Release::Flush, &mut pending);
        pending
    }

    pub fn resize(&mut self, size: Size) {
        if let Some(cleaning) = &mut self.cleaning {
            cleaning.transcript.resize(size);
        }
    }

    /// What clean-up has dropped since the last call.
    pub fn take_losses(&mut self) -> Losses {
        self.cleaning.as_mut().map(|cleaning| cleaning.transcript.take_losses()).unwrap_or_default()
    }

    pub fn secrets(&self) -> Option<&Arc<Secrets>> {
        self.masker.as_ref().map(Masker::secrets)
    }

    /// Masks these from now on, also in the text that clean-up is still holding back.
    pub fn set_secrets(&mut self, secrets: &Arc<Secrets>) {
        for masker in self.maskers() {
            masker.get_or_insert_with(|| Masker::new(secrets.clone())).set_secrets(secrets.clone());
        }
    }

    /// What has been masked since the last call.
    pub fn take_tally(&mut self) -> Tally {
        let mut tally = Tally::default();
        for masker in self.maskers().flatten() {
            tally.add(masker.take_tally());
        }
        tally
    }

    pub fn masking_state(&self) -> MaskingState {
        let state = |masker: &Masker| MaskingState {
            values: masker.secrets().values().to_vec(),
            open_line: masker.open_line().to_vec(),
        };
        self.masker.as_ref().map(state).unwrap_or_default()
    }

    /// Goes on from where the stages of another process stopped. Call it before the first bytes.
    pub fn resume_masking(&mut self, settings: &Settings, state: MaskingState) {
        self.masker = settings.secrets_with(state.values).map(Masker::new);
        if let Some(masker) = &mut self.masker {
            masker.resume(state.open_line);
        }
    }

    fn maskers(&mut self) -> impl Iterator<Item = &mut Option<Masker>> {
        self.cleaning.iter_mut().map(|cleaning| &mut cleaning.masker).chain([&mut self.masker])
    }
}

impl Release {
    fn of(self, masker: &mut Masker, out: &mut impl FnMut(&[u8])) {
        match self {
            Self::Flush => masker.flush(out),
            Self::Finish => masker.finish(out),
        }
    }
}

fn clean(cleaning: &mut Option<Cleaning>, bytes: &[u8], sink: &mut impl Sink) {
    let Some(Cleaning { transcript, masker }) = cleaning else { return sink.text(bytes) };
    transcript.feed(bytes, &mut |text| mask(masker, text, sink));
    sink.unprocessed(bytes, || transcript.checkpoint());
}

fn mask(masker: &mut Option<Masker>, text: &[u8], sink: &mut impl Sink) {
    match masker {
        Some(masker) => masker.feed(text, &mut |masked| sink.text(masked)),
        None => sink.text(text),
    }
}
