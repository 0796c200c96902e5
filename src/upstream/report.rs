//! What a reply says of the producers behind its filters.

use super::tap::{End, Ending};
use crate::capture::FilePipeline;
use crate::options::Settings;
use crate::output::notes::{CommandNote, Note, OutputNote, UpstreamEnd};
use crate::output::{Pointer, Upstream};

/// For the notes that quote errors, of all producers together.
const ERROR_BYTES: usize = 1024;

/// The status of a process that SIGPIPE ended, and Python's when it cannot flush its output.
const OF_A_CLOSED_PIPE: [u8; 2] = [128 + libc::SIGPIPE as u8, 120];

#[derive(Default)]
pub struct Findings {
    pub producers: Vec<Upstream>,
    pub notes: Vec<Note>,
    quoted_bytes: usize,
}

impl Findings {
    /// `command` has the output of the whole command line, which is what the filters let through.
    pub fn of(endings: Vec<Ending>, command: &mut FilePipeline, settings: &Settings) -> Self {
        let shown = command.short_text(usize::MAX).unwrap_or_default();
        let mut findings = Self::default();
        for mut ending in endings {
            let errors = findings.add(&mut ending, &shown, settings);
            // The reply then says what a marker is.
            if errors.iter().any(|error| error.text.contains("[masked")) {
                command.count_masked_in(&mut ending.output);
            }
            findings.quote(errors, settings);
        }
        findings
    }

    /// Returns the first errors that the filter removed.
    fn add(&mut self, ending: &mut Ending, shown: &str, settings: &Settings) -> Vec<Pointer> {
        let Ending { end, status, output } = ending;
        let mut end = judge(*end, *status);
        let (lines, _) = output.totals();
        let mut producer = Upstream { status: *status, lines, spill_path: None, cut_short: false };
        let is_all_shown = output.short_text(shown.len()).is_some_and(|text| shown.contains(&text));
        if end == UpstreamEnd::Status(0) && is_all_shown {
            self.producers.push(producer);
            return Vec::new();
        }
        let may_have_failed = !matches!(end, UpstreamEnd::Status(0) | UpstreamEnd::CutShort);
        let mut errors = if may_have_failed { output.errors() } else { Vec::new() };
        if let UpstreamEnd::PerhapsCutShort(status) = end
            && errors.is_empty()
        {
            end = UpstreamEnd::ProbablyCutShort(status);
        }
        producer.cut_short =
            !matches!(end, UpstreamEnd::Status(_) | UpstreamEnd::PerhapsCutShort(_));
        let saved = if lines > 0 { Some(output.saved()) } else { None };
        let path = saved.as_ref().and_then(|saved| saved.path());
        producer.spill_path = path.map(|path| path.display().to_string());
        self.producers.push(producer);
        self.notes.push(CommandNote::Upstream { end, lines, saved }.into());
        let is_shown = |error: &Pointer| shown.contains(error.text.trim_end_matches('…').trim());
        errors.retain(|error| settings.error_notes && !is_shown(error));
        errors
    }

    fn quote(&mut self, errors: Vec<Pointer>, settings: &Settings) {
        for Pointer { line, text, .. } in errors {
            let note = Note::from(OutputNote::HiddenError { line, text });
            self.quoted_bytes += note.text(&settings.limits.hints).len() + "[]\n".len();
            if self.quoted_bytes <= ERROR_BYTES {
                self.notes.push(note);
            }
        }
    }
}

fn judge(end: End, status: Option<u8>) -> UpstreamEnd {
    match (end, status) {
        (End::Interrupted, _) | (_, None) => UpstreamEnd::Interrupted,
        (End::Whole, Some(status)) | (End::Closed, Some(status @ 0)) => UpstreamEnd::Status(status),
        (End::Closed, Some(status)) if !OF_A_CLOSED_PIPE.contains(&status) => {
            UpstreamEnd::PerhapsCutShort(status)
        }
        (End::Closed | End::Cut, Some(_)) => UpstreamEnd::CutShort,
    }
}
