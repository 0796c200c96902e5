//! Recognising the markers that stand in place of secrets.

use serde::{Deserialize, Serialize};

use std::ops::Range;

use super::scan::run_len;

pub const MARKER_START: &str = "[masked:";

/// Where the whole markers in `text` are.
pub fn markers(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text, MARKER_START).filter_map(|start| {
        let name = start + MARKER_START.len();
        let end = name + run_len(&text[name..], is_label_byte);
        (end > name && text.get(end) == Some(&b']')).then_some(start..end + 1)
    })
}

/// The markers in a command, also those that are escaped as `\[masked:NAME\]`.
pub fn markers_in_command(word: &str) -> Vec<String> {
    if !word.contains(&MARKER_START[1..MARKER_START.len() - 1]) {
        return Vec::new();
    }
    let plain = word.replace('\\', "");
    markers(plain.as_bytes()).map(|marker| plain[marker].to_owned()).collect()
}

pub fn is_label_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// A command holds this marker, and might write it where the secret was.
#[derive(Debug, thiserror::Error)]
#[error(
    "the command holds {0}, which is a marker and not the real text, so nothing was run: writing \
     it to a file would destroy the secret. Use $NAME where the marker is a variable's name and no \
     more, or edit around that text. grep and sed may search for a marker"
)]
pub struct Refusal(pub String);

/// How a masked text is related to the variable that its marker names. Only for the first does
/// `$NAME` give the text back. Where two apply, the later one is said.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Relation {
    Whole,
    /// Such as the password in a URL, or one line of a key.
    Part,
    /// Escaped, in base64 or in UTF-16.
    Encoded,
    /// The variable has had this value, but the next command will not find it so.
    Elsewhere,
    /// The variable is set in a file such as `.env`.
    EnvFile,
}

impl Relation {
    /// What follows the variable's name in a marker.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Whole => "",
            Self::Part => ".part",
            Self::Encoded => ".encoded",
            Self::Elsewhere => ".elsewhere",
            Self::EnvFile => ".dotenv",
        }
    }
}
