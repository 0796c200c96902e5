//! Where the secrets in a file are. `read` and `grep` show parts of a file and count columns in its
//! real text, so they need the places and not a masked stream.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::hit::{End, Label};
use super::secrets::{Memory, Secrets};
use super::{Relation, Tally, env_file};

/// A secret, or the part of it that is on one line.
#[derive(Clone, Debug)]
pub struct Span {
    pub range: Range<usize>,
    pub marker: Marker,
}

#[derive(Clone, Debug)]
pub struct Marker {
    text: Box<str>,
    /// The variable whose exact value it stands for.
    variable: Option<Box<str>>,
    /// The lines of one secret have the same number. With none, the marker always counts.
    pub secret: Option<u64>,
}

impl Marker {
    pub fn counted_each_time(self) -> Self {
        Self { secret: None, ..self }
    }

    pub fn text(&self) -> String {
        self.text.to_string()
    }

    /// The marker for only a part of this one's text.
    fn of_part(&self) -> Self {
        let Some(name) = &self.variable else { return self.clone() };
        let text = Label::Variable(name, Relation::Part).marker().into();
        Self { text, variable: None, secret: self.secret }
    }
}

/// Searches the consecutive parts of one file.
pub struct Finder {
    secrets: Arc<Secrets>,
    memory: Memory,
    found: u64,
}

impl Finder {
    pub fn new(secrets: &Arc<Secrets>) -> Self {
        Self { secrets: Arc::clone(secrets), memory: Memory::default(), found: 0 }
    }

    /// A finder for the text of the file at `path`.
    pub fn in_file(secrets: &Arc<Secrets>, path: &Path) -> Self {
        let memory = Memory { is_env_file: env_file::has_name_of_one(path), ..Memory::default() };
        Self { memory, ..Self::new(secrets) }
    }

    /// How many bytes before a line can decide what is secret in it. A private key is known by its
    /// first line.
    pub fn reach(&self) -> usize {
        if self.secrets.has_forms { 1 << 20 } else { 16 << 10 }
    }

    /// The secrets in `text`, in order. `is_cut` says that its last line goes on.
    pub fn find(&mut self, text: &[u8], is_cut: bool) -> Vec<Span> {
        let end = if is_cut { End::Stream } else { End::Line };
        let spans = self.secrets.find(text, end, &mut self.memory).into_iter().map(|hit| {
            self.found += u64::from(!hit.is_continuation);
            let variable = hit.label.exact_variable().map(Box::from);
            let marker =
                Marker { text: hit.label.marker().into(), variable, secret: Some(self.found) };
            Span { range: hit.range, marker }
        });
        spans.collect()
    }
}

impl Span {
    /// The spans that touch `part` of their text, cut to it and counted from its start.
    pub fn within(spans: &[Self], part: Range<usize>) -> Vec<Self> {
        let rest = &spans[spans.partition_point(|span| span.range.end <= part.start)..];
        let place = |at: usize| at.clamp(part.start, part.end) - part.start;
        let touching =
            rest.iter().take_while(|span| span.range.start < part.end && !part.is_empty());
        let cut = |span: &Self| {
            let range = place(span.range.start)..place(span.range.end);
            let marker = if range.len() == span.range.len() {
                span.marker.clone()
            } else {
                span.marker.of_part()
            };
            Self { range, marker }
        };
        touching.map(cut).collect()
    }

    /// Returns `text` with markers in place of `spans`, and where those markers are in it.
    pub fn replace(text: &[u8], spans: &[Self]) -> (Vec<u8>, Vec<Self>) {
        let mut masked = Vec::with_capacity(text.len());
        let mut markers = Vec::new();
        let mut copied = 0;
        for Self { range, marker } in spans {
            masked.extend_from_slice(&text[copied..range.start]);
            let start = masked.len();
            masked.extend_from_slice(marker.text().as_bytes());
            markers.push(Self { range: start..masked.len(), marker: marker.clone() });
            copied = range.end;
        }
        masked.extend_from_slice(&text[copied..]);
        (masked, markers)
    }
}

impl Tally {
    /// Counts the secrets that `markers` stand for.
    pub fn of<'a>(markers: impl IntoIterator<Item = &'a Marker>) -> Self {
        let mut tally = Self::default();
        let mut last = None;
        for marker in markers {
            tally.count += u64::from(marker.secret.is_none() || marker.secret != last);
            last = marker.secret.or(last);
            tally.note_marker(marker.variable.as_deref());
        }
        tally
    }
}
