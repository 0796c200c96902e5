//! Arguments, paths and data that need not be UTF-8, in a form that JSON can carry.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

/// A JSON string where the bytes are UTF-8, and `{"base64": "..."}` where they are not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct OsText(pub OsString);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a string, or {\"base64\": \"...\"}")]
enum Written {
    Text(String),
    Bytes { base64: String },
}

impl From<OsText> for Written {
    fn from(text: OsText) -> Self {
        text.0.into_string().map_or_else(
            |bytes| Self::Bytes { base64: STANDARD.encode(bytes.as_bytes()) },
            Self::Text,
        )
    }
}

impl TryFrom<Written> for OsText {
    type Error = base64::DecodeError;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        Ok(Self(match written {
            Written::Text(text) => text.into(),
            Written::Bytes { base64 } => OsString::from_vec(STANDARD.decode(base64)?),
        }))
    }
}

impl OsText {
    pub fn of(text: impl AsRef<OsStr>) -> Self {
        Self(text.as_ref().to_owned())
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::of(OsStr::from_bytes(bytes))
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    pub fn as_path(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl AsRef<OsStr> for OsText {
    fn as_ref(&self) -> &OsStr {
        &self.0
    }
}
