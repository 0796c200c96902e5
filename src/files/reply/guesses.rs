//! What had to be guessed to read a file as text, and the notes that say so.

use crate::output::notes::{FileNote, Note};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Guesses {
    /// The name of the encoding, if it had to be guessed because there was no byte order mark.
    pub encoding: Option<&'static str>,
    /// Lines end in a lone CR, which is shown as LF.
    pub cr_line_ends: bool,
}

impl Guesses {
    /// `file` is named where a reply shows several.
    pub(super) fn notes(self, file: Option<String>) -> Vec<Note> {
        let mut notes = Vec::new();
        if let Some(encoding) = self.encoding {
            notes.push(FileNote::EncodingGuessed { file: file.clone(), encoding }.into());
        }
        if self.cr_line_ends {
            notes.push(FileNote::CrLineEnds { file }.into());
        }
        notes
    }
}
