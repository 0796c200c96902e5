//! Every note that a reply can have. Other code says which notes apply, and this folder words them.
//!
//! To add a note, add a variant in the file for its subject. The compiler then asks for its words.

mod call;
mod command;
mod files;
mod history;
mod output;
mod sandbox;
mod search;
mod session;
mod words;

pub use self::call::CallNote;
pub use self::command::{CommandNote, Symptom, UpstreamEnd, in_log};
pub use self::files::{Count, FileNote, ReadOn};
pub use self::history::HistoryNote;
pub use self::output::{Loss, OutputNote, Summary};
pub use self::sandbox::{Refused, SandboxNote};
pub use self::search::{CutPart, LikelyMistake, NearMiss, Noun, SearchNote, SkipReason};
pub use self::session::{Finding, SessionCalls, SessionNote};
pub use self::words::Words;
use super::hints::Hints;

macro_rules! subjects {
    ($($variant:ident($type:ty)),*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Note {
            $($variant($type)),*
        }

        impl Note {
            pub fn words(&self, hints: &Hints) -> Words {
                match self {
                    $(Self::$variant(note) => note.words(hints)),*
                }
            }
        }

        $(impl From<$type> for Note {
            fn from(note: $type) -> Self {
                Self::$variant(note)
            }
        })*
    };
}

subjects!(
    Call(CallNote),
    Command(CommandNote),
    File(FileNote),
    History(HistoryNote),
    Output(OutputNote),
    Sandbox(SandboxNote),
    Search(SearchNote),
    Session(SessionNote)
);

impl Note {
    /// All of its words, without brackets.
    pub fn text(&self, hints: &Hints) -> String {
        self.words(hints).to_string()
    }
}
