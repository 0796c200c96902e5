//! The pipeline as the program itself uses it, with a spill file.

use std::sync::Arc;

use super::pipeline::{Pipeline, unobserved};
use super::spill_file::SpillFile;
use crate::mask::Secrets;
use crate::options::Settings;
use crate::output::notes::SessionNote;
use crate::output::{Context, Keep, Reply};
use crate::term::Newline;

pub type FilePipeline = Pipeline<SpillFile>;

impl FilePipeline {
    /// A pipeline for the output of a one-shot command or of `filter`.
    pub fn to_file(settings: &Settings, secrets: Option<Arc<Secrets>>) -> Self {
        let spill = SpillFile::of_one_shot(settings.spill.clone());
        Pipeline::new(settings, secrets, spill, settings.size, Newline::Bare)
    }

    /// The note that stands for all the output so far, which no reply will show.
    pub fn note_as_unread(&mut self) -> Option<SessionNote> {
        /// Output up to this length, such as bash's message that a job has ended, is quoted in the
        /// note. It is not worth a file and another call.
        const QUOTED_WHOLE: usize = 160;
        if self.is_empty() {
            return None;
        }
        Some(match self.short_text(QUOTED_WHOLE) {
            Some(text) => SessionNote::UnreadText(text),
            None => SessionNote::UnreadOutput { lines: self.totals().0, saved: self.save() },
        })
    }

    /// The reply for a text that tailcap itself made and has masked, such as a screen or a list.
    pub fn reply_to_text(text: &str, settings: &Settings, context: Context) -> Reply {
        let limits = settings.limits.clone().keeping(Keep::Head);
        let settings =
            Settings { limits, error_notes: false, state_status: false, ..settings.clone() };
        let mut pipeline = Self::to_file(&settings, None);
        pipeline.feed(text.as_bytes(), unobserved);
        pipeline.finish(unobserved);
        pipeline.reply(&settings, context)
    }
}
