//! How a reply names a file, and a call that reads it. A path can hold a secret too.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use crate::mask::{Finder, Marker, Secrets, Span};
use crate::output::Hints;
use crate::output::notes::ReadOn;
use crate::text::{quote, shorten};

/// Formats a path so that it can be passed to `read` from the same working directory.
pub fn display_path(path: &Path) -> String {
    let bytes = path.as_os_str().as_bytes();
    let below = || path.strip_prefix(".").ok().filter(|rest| !rest.as_os_str().is_empty());
    let path = match bytes.strip_prefix(b"./") {
        Some(rest @ [first, ..]) if !b"./".contains(first) => Path::new(OsStr::from_bytes(rest)),
        Some(_) => below().unwrap_or(path),
        None => path,
    };
    let guard = if path.as_os_str().as_bytes().starts_with(b"-") { "./" } else { "" };
    match path.to_str() {
        Some(name) if !name.contains(char::is_control) => [guard, name].concat(),
        _ => format!("{guard}{}", quote(path)),
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Name {
    pub text: String,
    pub markers: Vec<Marker>,
}

#[derive(Clone, Debug, Default)]
pub struct Naming {
    pub secrets: Option<Arc<Secrets>>,
    /// The arguments of this call that a hinted `read` must repeat, each with a leading space.
    pub carried: String,
}

impl Naming {
    /// `text` with markers, if it holds a secret.
    fn with_markers(&self, text: &[u8]) -> Option<(Vec<u8>, Vec<Marker>)> {
        let spans = Some(Finder::new(self.secrets.as_ref()?).find(text, false))
            .filter(|it| !it.is_empty())?;
        let (masked, spans) = Span::replace(text, &spans);
        Some((masked, spans.into_iter().map(|span| span.marker.counted_each_time()).collect()))
    }

    pub(super) fn of(&self, path: &Path) -> Name {
        match self.with_markers(path.as_os_str().as_bytes()) {
            Some((masked, markers)) => {
                Name { text: display_path(Path::new(OsStr::from_bytes(&masked))), markers }
            }
            None => Name { text: display_path(path), markers: Vec::new() },
        }
    }

    /// For a text that has paths in it.
    pub(super) fn masked(&self, text: &str) -> Name {
        let (masked, markers) =
            self.with_markers(text.as_bytes()).unwrap_or_else(|| (text.into(), Vec::new()));
        Name { text: String::from_utf8_lossy(&masked).into_owned(), markers }
    }

    pub(super) fn short(&self, path: &Path, longest: usize) -> Name {
        let name = self.of(path);
        Name { text: shorten(&name.text, longest), ..name }
    }

    /// The way to a place in a file. It has no call if the path holds a secret, because a masked
    /// one would not work.
    pub(super) fn read_on(
        &self,
        path: &Path,
        line: u64,
        column: Option<u64>,
        hints: &Hints,
    ) -> ReadOn {
        if self.with_markers(path.as_os_str().as_bytes()).is_some() {
            return ReadOn { line, column, call: None };
        }
        let mut arguments = vec![("offset", line)];
        arguments.extend(column.map(|column| ("column", column)));
        ReadOn { line, column, call: Some(hints.read(path, &arguments) + &self.carried) }
    }
}
