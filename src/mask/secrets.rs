//! All that is to be masked, and the search for it in a text.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::hit::{End, Hit, Label};
use super::known::{self, Known};
use super::marker::Relation;
use super::pattern::{self, Pattern};
use super::tally::{Tally, replace};
use super::variables::Secret;
use super::{colour, env_file, forms, wide};

/// How much is masked. Each level includes the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mask {
    #[default]
    Off,
    /// The values of secret variables.
    Env,
    /// Also whatever looks like a secret.
    All,
}

/// All that one call masks.
#[derive(Debug, Default)]
pub struct Secrets {
    pub known: Known,
    pub has_forms: bool,
    pub patterns: Vec<Pattern>,
    /// The lines of the environment files that the command was asked to show.
    pub viewed_lines: Vec<Vec<u8>>,
}

/// What a search must remember about a secret that may go on in the next line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Carry {
    pub wrapped: Option<known::Wrapped>,
    pub key_block: Option<forms::KeyBlock>,
}

/// What a search remembers from one text to the next.
#[derive(Clone, Copy, Debug, Default)]
pub struct Memory {
    pub plain: Carry,
    pub wide: Carry,
    /// The text is that of an environment file, which is the only copy of its secrets.
    pub is_env_file: bool,
}

impl Secrets {
    /// What to mask at a `level` other than `Off`, given the secrets of the call's variables.
    pub fn new(level: Mask, values: Vec<Secret>, patterns: Vec<Pattern>) -> Self {
        Self {
            known: Known::new(values),
            has_forms: level == Mask::All,
            patterns,
            viewed_lines: Vec::new(),
        }
    }

    /// Leaves the secrets of environment files as they are in these lines of those files.
    pub fn viewing(self, viewed_lines: Vec<Vec<u8>>) -> Self {
        Self { viewed_lines, ..self }
    }

    /// Whether no text could be masked, so that searching can be skipped.
    pub fn is_empty(&self) -> bool {
        self.values().is_empty() && !self.has_forms && self.patterns.is_empty()
    }

    pub fn values(&self) -> &[Secret] {
        self.known.values()
    }

    /// Masks only the values of variables, and does not name them. It is for text that a form or a
    /// pattern must not touch, such as a hint with a file's name in it, and for a sandbox that may
    /// not have those variables.
    pub fn without_values<'t>(&self, text: &'t str, tally: &mut Tally) -> Cow<'t, str> {
        let mut hits = Vec::new();
        self.known.find(text.as_bytes(), End::Line, &mut None, &mut hits);
        if hits.is_empty() {
            return text.into();
        }
        for hit in hits.iter_mut() {
            hit.label = Label::Kind(forms::SECRET);
        }
        let masked = replace(text.as_bytes(), 0..text.len(), &merged(hits), tally);
        String::from_utf8_lossy(&masked).into_owned().into()
    }

    /// The secrets in `text`, in order and without overlaps. `text` starts at the start of a line.
    pub fn find(&self, text: &[u8], end: End, memory: &mut Memory) -> Vec<Hit<'_>> {
        let mut hits = self.find_in_plain(text, end, &mut memory.plain, memory.is_env_file);
        if let Some(narrowed) = wide::Narrowed::of(text) {
            let found =
                self.find_in_plain(narrowed.text(), end, &mut memory.wide, memory.is_env_file);
            hits.extend(narrowed.locate(found));
            hits = merged(hits);
        }
        hits
    }

    pub fn find_in_plain(
        &self,
        text: &[u8],
        end: End,
        carry: &mut Carry,
        is_env_file: bool,
    ) -> Vec<Hit<'_>> {
        let uncoloured = colour::Uncoloured::of(text);
        let text = uncoloured.text();
        let mut hits = Vec::new();
        self.known.find(text, end, &mut carry.wrapped, &mut hits);
        hits.retain(|hit| {
            let is_from_file = matches!(hit.label, Label::Variable(_, Relation::EnvFile));
            !is_from_file
                || !(is_env_file || env_file::is_in_view(text, &hit.range, &self.viewed_lines))
        });
        if self.has_forms {
            forms::find(text, end, &mut carry.key_block, &mut hits);
        }
        for pattern in &self.patterns {
            pattern.find(text, end, &mut hits);
        }
        let mut hits = merged(hits);
        uncoloured.locate(hits.iter_mut().map(|hit| &mut hit.range));
        hits
    }
}

/// Sorts `hits`, and joins those that overlap. The most exact label wins.
pub fn merged(mut hits: Vec<Hit<'_>>) -> Vec<Hit<'_>> {
    hits.sort_by_key(|hit| (hit.range.start, std::cmp::Reverse(hit.range.end)));
    let mut merged = Vec::<Hit>::new();
    for hit in hits {
        let Some(last) = merged.last_mut().filter(|last| hit.range.start < last.range.end) else {
            merged.push(hit);
            continue;
        };
        let joined = last.range.start..last.range.end.max(hit.range.end);
        let labels = [&*last, &hit].map(|it| it.label_within(&joined));
        last.label = labels.into_iter().min_by_key(|label| rank(*label)).unwrap_or(last.label);
        last.range = joined;
        last.is_continuation |= hit.is_continuation;
    }
    merged
}

pub fn rank(label: Label) -> u8 {
    match label {
        Label::Variable(_, Relation::Whole) => 0,
        Label::Variable(..) => 1,
        Label::Kind(kind) => {
            2 + u8::from(forms::GENERAL_KINDS.contains(&kind) || kind == pattern::KIND)
        }
    }
}
